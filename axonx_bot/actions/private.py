"""The folders that no tool may reach: other threads' transcripts, the database and tokens."""

import posixpath
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any
from unicodedata import normalize

from axonx_bot.support.text import fold

_PATH_ENDINGS = ("path", "paths", "_file", "_dir", "deletions")
_LISTS_ONE_FOLDER = "list_entries"


class PrivatePaths:
    def __init__(self, workspace: Path, folders: Iterable[Path]) -> None:
        self._workspace = workspace
        self._folders = [_comparable(str(folder)) for folder in folders]

    def reached_by(self, job: str, arguments: Mapping[str, Any], start: Path | None = None) -> bool:
        """A folder above a private one counts too, since deleting or searching it reaches what is inside."""
        for name, text in _strings("", arguments):
            is_path = name.endswith(_PATH_ENDINGS) or (job, name) == ("list_task_runs", "task_type")
            if not text or not (is_path or "/" in text or "\\" in text):
                continue
            for path in self._spellings(text, start or self._workspace):
                if any(path.is_relative_to(folder) for folder in self._folders):
                    return True
                if (
                    is_path
                    and job != _LISTS_ONE_FOLDER
                    and any(folder.is_relative_to(path) for folder in self._folders)
                ):
                    return True
        return False

    @staticmethod
    def _spellings(text: str, start: Path) -> list[PurePosixPath]:
        """As it is written, and with links followed. The service's file system may ignore case."""
        path = start / normalize("NFKC", text).strip().replace("\\", "/")
        try:
            return [_comparable(str(path)), _comparable(str(path.resolve()))]
        except (OSError, ValueError, RuntimeError):
            return [_comparable(str(path))]


def _comparable(path: str) -> PurePosixPath:
    return PurePosixPath(posixpath.normpath(fold(path)))


def _strings(name: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield from _strings(str(key).lower(), item)
    elif isinstance(value, list):
        for item in value:
            yield from _strings(name, item)
