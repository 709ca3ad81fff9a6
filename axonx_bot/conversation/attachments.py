"""Turns attached files into something that the model can read, and says what was left out."""

from collections.abc import Sequence
from dataclasses import dataclass

from axonx_bot.conversation.context import BYTES_PER_TOKEN
from axonx_bot.conversation.file_readers import as_jpeg
from axonx_bot.conversation.protocols import Chat, FileSkipped
from axonx_bot.conversation.tags import tag
from axonx_bot.store.inbox import File
from axonx_bot.support.isolated import ChildFailed, Isolated
from axonx_bot.support.text import visible
from axonx_bot.wording import Words

MAX_FILE_MEGABYTES = 10
MAX_FILES = 10
_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")


@dataclass(frozen=True)
class Attachments:
    texts: list[str]
    """Tagged, for the prompt."""
    images: list[tuple[str, bytes]]
    """Each with its media type."""
    remarks: list[str]
    """For the thread: a line for each file that was cut or skipped."""


async def read_attachments(chat: Chat, files: Sequence[File], max_tokens: int, words: Words) -> Attachments:
    texts, images, remarks = [], [], []
    limits = {"megabytes": MAX_FILE_MEGABYTES, "files": MAX_FILES}
    budget = max_tokens * BYTES_PER_TOKEN
    share = budget // max(sum(file.mimetype not in _IMAGE_TYPES for file in files[:MAX_FILES]), 1)
    for at, file in enumerate(files):
        try:
            if at >= MAX_FILES:
                raise FileSkipped("file.too_many")
            file, data = await chat.download(file, MAX_FILE_MEGABYTES * 2**20)
            if file.mimetype in _IMAGE_TYPES:
                images.append(await _as_image(data))
                texts.append(tag("file", "The image is attached.", name=file.name))
                continue
            whole = _as_text(data)
            text = _both_ends(whole, share)
            texts.append(tag("file", text, name=file.name))
            if text != whole:
                remarks.append(f"{visible(file.name)}: {words('file.cut')}")
        except FileSkipped as skipped:
            texts.append(tag("file", Words("en")(str(skipped), **limits), name=file.name))
            remarks.append(f"{visible(file.name)}: {words(str(skipped), **limits)}")
    return Attachments(texts, images, remarks)


def _as_text(data: bytes) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeError:
        raise FileSkipped("file.not_text") from None
    if "\0" in text:
        raise FileSkipped("file.not_text")
    return text.replace("\r\n", "\n")


def _both_ends(text: str, limit: int) -> str:
    """A table's header is at the start, and a log's error at the end."""
    data, half = text.encode(), limit // 2
    if len(data) <= limit:
        return text
    gap = f"\n[{len(data) - 2 * half} bytes left out]\n"
    return data[:half].decode(errors="ignore") + gap + data[-half:].decode(errors="ignore")


async def _as_image(data: bytes) -> tuple[str, bytes]:
    try:
        return "image/jpeg", await Isolated(20, 768).run(as_jpeg, data)
    except ChildFailed:
        raise FileSkipped("file.bad_image") from None
