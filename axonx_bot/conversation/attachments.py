"""Turns attached files into something that the model can read, and says what was left out."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from axonx_bot.actions.attachments import MAX_MEGABYTES, size_in_units
from axonx_bot.conversation.context import BYTES_PER_TOKEN
from axonx_bot.conversation.file_readers import (
    MAX_READ_MEGABYTES,
    START_BYTES,
    WHOLE_TABLES,
    Reading,
    read_file,
    read_image,
)
from axonx_bot.conversation.protocols import Chat
from axonx_bot.conversation.tags import tag
from axonx_bot.gate.attachments import FileSkipped
from axonx_bot.store.inbox import File
from axonx_bot.support.isolated import ChildFailed, Isolated, OutOfMemory, OutOfTime, scratch_folder
from axonx_bot.support.slots import FairSemaphore
from axonx_bot.support.text import visible
from axonx_bot.wording import Words

log = logging.getLogger(__name__)

MAX_FILES = 10
READ_SECONDS = 20
"""This is processor time, so that other people's work does not use it up."""
STALLED_SECONDS = 120
READ_MEGABYTES = 768
DOWNLOADS_AT_ONCE = 50
"""Downloads share 100 connections with every other call to Slack."""
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_ONLY_UNREAD = ("file.not_text", "file.too_long", "file.too_many", "file.too_slow", "file.out_of_memory")
_ELSEWHERE = "not of this thread, so a Task can take it only once it is attached here"


@dataclass(frozen=True)
class Attachment:
    file: File
    reading: Reading
    image: bytes = b""
    """The image is always a JPEG."""
    reference: str = ""
    """A Task takes the file by this name. It is empty for a file of another thread."""

    @property
    def tagged(self) -> str:
        kind = {"content": self.reading.kind} if self.reading.kind else {}
        text = self.reading.text if self.reading.kind else self._reasons(Words("en"))
        size = {"size": size_in_units(self.file.size)} if self.file.size else {}
        use = {"input": self.reference} if self._is_input else {} if self.reference else {"note": _ELSEWHERE}
        return tag("file", text, name=self.file.name, **size, **use, **kind)

    @property
    def _is_input(self) -> bool:
        return bool(self.reference) and self.reading.problem not in ("file.too_large", "file.external")

    def remark(self, words: Words) -> str:
        """Gives a line for the thread if the file was cut or skipped, or may be misread."""
        return f"{visible(self.file.name)}: {reasons}" if (reasons := self._reasons(words)) else ""

    def _reasons(self, words: Words) -> str:
        facts = {
            "megabytes": MAX_MEGABYTES,
            "readable": MAX_READ_MEGABYTES,
            "files": MAX_FILES,
            "encoding": self.reading.encoding,
        }
        is_usable = self._is_input and self.reading.problem in _ONLY_UNREAD
        keys = filter(None, (self.reading.problem, self.reading.doubt, "file.still_input" if is_usable else ""))
        return " ".join(words(key, seconds=READ_SECONDS, memory=READ_MEGABYTES, **facts) for key in keys)


class Attachments:
    def __init__(self, chat: Chat, scratch: Path) -> None:
        self._chat, self._downloads, self._scratch = chat, FairSemaphore(DOWNLOADS_AT_ONCE), scratch
        self._isolated = Isolated(STALLED_SECONDS, READ_MEGABYTES, scratch, processor_seconds=READ_SECONDS)

    async def read(self, files: Sequence[File], max_tokens: int) -> list[Attachment]:
        """Gives one attachment for each file, in order."""
        taken = files[:MAX_FILES]
        share = max_tokens * BYTES_PER_TOKEN // max(sum(file.mimetype not in IMAGE_TYPES for file in taken), 1)
        read = await asyncio.gather(*(self._read(file, share) for file in taken))
        return [*read, *(Attachment(file, Reading(problem="file.too_many")) for file in files[MAX_FILES:])]

    async def _read(self, file: File, limit: int) -> Attachment:
        try:
            with scratch_folder(self._scratch) as folder:
                file = await self._save(file, path := folder / "file")
                if file.mimetype in IMAGE_TYPES and file.size <= MAX_READ_MEGABYTES * 2**20:
                    image = await self._isolated.run(read_image, path)
                    return Attachment(file, Reading("The image is attached.", "an image"), image)
                return Attachment(file, await self._isolated.run(read_file, path, file.name, file.size, limit))
        except OSError:
            return Attachment(file, Reading(problem="file.no_room"))
        except FileSkipped as skipped:
            return Attachment(file, Reading(problem=str(skipped)))
        except OutOfTime:
            return Attachment(file, Reading(problem="file.too_slow"))
        except OutOfMemory:
            return Attachment(file, Reading(problem="file.out_of_memory"))
        except ChildFailed as error:
            log.info("Could not read file %s: %s", file.id, str(error).partition("(")[0])  # The rest may quote it.
            problem = "file.bad_image" if file.mimetype in IMAGE_TYPES else "file.damaged"
            return Attachment(file, Reading(problem=problem))

    async def _save(self, file: File, path: Path) -> File:
        """Of a large file only the start is fetched, unless it is a table that cannot be opened without its end."""
        is_large = file.size > MAX_READ_MEGABYTES * 2**20
        only_start = START_BYTES if is_large and not file.name.lower().endswith(WHOLE_TABLES) else 0
        async with self._downloads.slot():
            file = await self._chat.save(file, MAX_MEGABYTES * 2**20, path, only_start)
        return file if only_start else replace(file, size=path.stat().st_size)
