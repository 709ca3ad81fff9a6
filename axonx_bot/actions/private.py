"""Keeps every tool away from other threads' transcripts and attachments, the database and tokens, and their copies."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any
from unicodedata import normalize

from axonx_bot.actions.attachments import UPLOADS
from axonx_bot.support.text import fold

_PATH_ENDINGS = ("path", "paths", "_file", "_dir", "deletions")
_LISTS_ONE_FOLDER = "list_entries"
_STATE = ("slack-bot.sqlite3", "session-store", "service-token")
# The service's workspace may be on another host, where a copy can be known only by its name.
_COPY = re.compile(
    r"^agent[\W_]*(old|bak|backup|copy|orig|~)(/|$)"
    rf"|(^|/)({'|'.join(map(re.escape, _STATE))})"
    r"|(^|/)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/transcript\.jsonl"
    rf"|(^|/){UPLOADS}/[0-9a-f]{{64}}"
)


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
            for spelling in self._spellings(text, start or self._workspace):
                if self._is_in_copy(spelling):
                    return True
                path = _comparable(str(spelling))
                if any(path.is_relative_to(folder) for folder in self._folders):
                    return True
                if (
                    is_path
                    and job != _LISTS_ONE_FOLDER
                    and any(folder.is_relative_to(path) for folder in self._folders)
                ):
                    return True
        return False

    def _is_in_copy(self, path: Path) -> bool:
        """A backup, or the state folder under another name, is known by what it holds."""
        top = self._workspace if path.is_relative_to(self._workspace) else Path(path.anchor)
        below = path.relative_to(top)
        if _COPY.search(fold(str(below))):
            return True
        for name in below.parts:
            if not os.path.isdir(top := top / name):  # noqa: PTH112 - Path.is_dir raises for a name that is too long
                return False
            if not self._workspace.is_relative_to(top) and any(os.path.lexists(top / held) for held in _STATE):
                return True
        return False

    @staticmethod
    def _spellings(text: str, start: Path) -> list[Path]:
        """Gives the path as it is written, and with links followed."""
        path = start / normalize("NFKC", text).strip().replace("\\", "/")
        try:
            return [Path(posixpath.normpath(path)), path.resolve()]
        except (OSError, ValueError, RuntimeError):
            return [Path(posixpath.normpath(path))]


def _comparable(path: str) -> PurePosixPath:
    """The service's file system may ignore case."""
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
