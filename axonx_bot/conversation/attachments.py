"""Turns attached files into something that the model can read, and says what was left out."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO

from axonx_bot.conversation.context import BYTES_PER_TOKEN
from axonx_bot.conversation.protocols import Chat, FileSkipped
from axonx_bot.conversation.tags import tag
from axonx_bot.store.inbox import File
from axonx_bot.support.text import visible
from axonx_bot.wording import Words

MAX_FILE_MEGABYTES = 10
MAX_FILES = 10
MAX_IMAGE_SIDE = 1568  # the model's API scales anything larger down
MAX_IMAGE_PIXELS = 50_000_000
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
                images.append(await asyncio.to_thread(_as_image, data))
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


def _as_image(data: bytes) -> tuple[str, bytes]:
    """Drawn afresh, because an image that the model's API refuses would fail every later turn of the session."""
    from PIL import Image, ImageOps

    try:
        with Image.open(BytesIO(data), formats=("PNG", "JPEG", "GIF", "WEBP")) as image:
            if image.width * image.height > MAX_IMAGE_PIXELS:
                raise FileSkipped("file.bad_image")
            image.thumbnail((MAX_IMAGE_SIDE, MAX_IMAGE_SIDE))
            upright = ImageOps.exif_transpose(image).convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise FileSkipped("file.bad_image") from None
    on_white = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright)
    drawn = BytesIO()
    on_white.convert("RGB").save(drawn, "JPEG", quality=90)
    return "image/jpeg", drawn.getvalue()
