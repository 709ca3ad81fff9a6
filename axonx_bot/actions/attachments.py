"""An input that reads `attachment:NAME` stands for a file of the thread, whose bytes are kept under their hash."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from axonx_bot.support.text import fold

PREFIX = "attachment:"
MAX_MEGABYTES = 200
UPLOADS = "tmp/attachments"
"""In AxonX's workspace, an upload is below a folder named for its hash, in folders whose names are made up."""
_UPLOADED = re.compile(rf"(?:.*/)?{UPLOADS}/(?P<sha256>[0-9a-f]{{64}})/(?:[0-9a-f]+/)+(?P<name>[^/]+)")
_NAMED = re.compile(rf"{PREFIX}.+ sha256:[0-9a-f]{{12}}")


@dataclass(frozen=True)
class Attached:
    reference: str
    """This is the input's value, as it was written."""
    name: str
    size: int
    sha256: str
    channel: str
    """The file was attached in this channel."""
    number: int = 1
    namesakes: int = 1
    """When it was kept, its thread had this many files of its name, among which it has the place `number`."""

    @property
    def folder(self) -> str:
        return f"{UPLOADS}/{self.sha256}"

    @property
    def upload_name(self) -> str:
        """Gives a name that any file system takes. It keeps the suffix, from which a Task may tell the format."""
        return re.sub(r"[^\w.() -]", "_", self.name)[-60:].strip(". ") or "file"


class StoredFiles:
    """Keeps bytes under their hash, so that what was shown is what is sent."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def path(self, sha256: str) -> Path:
        return self._folder / sha256

    def move_in(self, file: Path, sha256: str) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.replace(self.path(sha256))

    def is_whole(self, sha256: str) -> bool:
        """Tells whether the bytes are there, and still have this hash. It blocks while it reads them."""
        with suppress(OSError):
            return synced_hash(self.path(sha256)) == sha256
        return False


def synced_hash(path: Path) -> str:
    """Gives a file's hash once its bytes are on the disk. It blocks while it reads them."""
    with path.open("rb") as file:
        os.fsync(file.fileno())
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_reference(text: str) -> bool:
    return fold(text[:100]).startswith(PREFIX)


def references(value: Any) -> Iterator[str]:
    """Finds each `attachment:NAME`, at any depth."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from references(item)
    elif isinstance(value, str) and is_reference(value):
        yield value


def with_texts(value: Any, change: Callable[[str], str]) -> Any:
    """Changes each text in a value, at any depth."""
    if isinstance(value, dict):
        return {key: with_texts(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [with_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def without_upload_folders(value: Any) -> Any:
    """Names each uploaded file by its name and hash, so that two runs on the same bytes have equal inputs."""

    def named(text: str) -> str:
        found = UPLOADS in text and _UPLOADED.fullmatch(text)
        return f"{PREFIX}{found['name']} sha256:{found['sha256'][:12]}" if found else text

    return with_texts(value, named)


def by_hash_alone(value: Any) -> Any:
    """Takes the names out of what `without_upload_folders` gave, so that a renamed file is the same file."""
    return with_texts(value, lambda text: text.rpartition(" ")[2] if _NAMED.fullmatch(text) else text)


def size_in_units(size: int) -> str:
    if size < 2**10:
        return f"{size} B"
    return f"{size / 2**10:.1f} KB" if size < 2**20 else f"{size / 2**20:.1f} MB"
