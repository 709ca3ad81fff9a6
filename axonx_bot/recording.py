"""Writes what `replay` reads: JSON Lines of what people did and what the model said, with secrets removed."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from axonx_bot.errors import SetupError
from axonx_bot.redact import Redactor
from axonx_bot.settings import Settings

VERSION = 1


class Recorder:
    """Does nothing without a path."""

    def __init__(self, path: Path | None, redactor: Redactor) -> None:
        self._path, self._redactor = path, redactor

    def begin(self, settings: Settings, bot_user: str, last_request: int, last_run: int) -> None:
        """A file that already holds a recording goes on after a restart."""
        header = {
            "bot_user": bot_user,
            "language": settings.axonx.language,
            "last_request": last_request,
            "last_run": last_run,
        }
        if self._path:
            try:
                self._path.touch(mode=0o600)
                self._append({"type": "restart"} if self._path.stat().st_size else {"recording": VERSION, **header})
            except OSError as error:
                raise SetupError(f"--record: cannot write {self._path}: {error.strerror}") from error

    def write(self, type: str, **fields: Any) -> None:
        if self._path:
            self._append({"type": type, **fields})

    def model(self, when: str, replies: Sequence[Mapping[str, Any]]) -> None:
        self.write("model", when=when, replies=replies)

    def _append(self, line: Mapping[str, Any]) -> None:
        assert self._path
        with self._path.open("a", encoding="utf-8", errors="replace") as file:
            file.write(self._redactor.secrets(json.dumps(line, ensure_ascii=False)) + "\n")
