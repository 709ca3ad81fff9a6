"""Downloads an attached file. The bot's token goes to Slack's own hosts and no others, redirects included."""

import asyncio
import shutil
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any

import aiohttp
from yarl import URL

from axonx_bot.conversation import FileSkipped
from axonx_bot.slack.api import Api, SlackError
from axonx_bot.slack.intake.message_text import attachments_of
from axonx_bot.store.inbox import File
from axonx_bot.support.workers import retried

# Enterprise Grid redirects to files-origin, which wants the token too.
FILE_HOSTS = ("files.slack.com", "files-origin.slack.com", "files.slack-gov.com")
RETRY_PAUSES = (0.5, 1.5)
MAX_REDIRECTS = 3
SPARE_MEGABYTES = 64
"""A download leaves this much of the disk to the database."""
_TIMEOUT = aiohttp.ClientTimeout(total=900, sock_connect=30, sock_read=60)

type _Take[T] = Callable[[File, AsyncIterator[bytes]], Awaitable[T]]


class _NotReady(Exception):
    """Slack announces a file before it has scanned it, and meanwhile gives an error or its sign-in page."""


def files_of(message: Mapping[str, Any]) -> tuple[File, ...]:
    """Gives the message's own files, and those of the messages that it forwards."""
    return tuple(file_of(file) for holder in (message, *attachments_of(message)) for file in holder.get("files") or ())


def file_of(file: Mapping[str, Any]) -> File:
    return File(
        id=file.get("id", ""),
        name=file.get("name") or file.get("title") or "file",
        mimetype=file.get("mimetype") or "",
        size=file.get("size") or 0,
        url=file.get("url_private_download") or file.get("url_private") or "",
        is_external=bool(file.get("is_external")) or file.get("mode") == "external",
    )


def is_slacks(url: URL, api_url: str) -> bool:
    if not url.is_absolute():
        return False
    return url.origin() == URL(api_url).origin() or (
        url.scheme == "https" and url.host in FILE_HOSTS and url.port == 443
    )


async def download(api: Api, file: File, limit: int) -> tuple[File, bytes]:
    async def gather(file: File, chunks: AsyncIterator[bytes]) -> tuple[File, bytes]:
        return file, b"".join([chunk async for chunk in chunks])

    return await _patiently(api, file, limit, gather)


async def save(api: Api, file: File, limit: int, path: Path, only_start: int = 0) -> File:
    """Streams the file to the path. With `only_start`, it stops once it has so many bytes."""

    async def write(file: File, chunks: AsyncIterator[bytes]) -> File:
        if shutil.disk_usage(path.parent).free < (only_start or file.size) + SPARE_MEGABYTES * 2**20:
            raise FileSkipped("file.no_room")
        with path.open("wb") as saved:
            async for chunk in chunks:
                await asyncio.to_thread(saved.write, chunk)
                if 0 < only_start <= saved.tell():
                    break
        return file

    return await _patiently(api, file, limit, write)


async def _patiently[T](api: Api, file: File, limit: int, take: _Take[T]) -> T:
    try:
        return await retried(lambda: _fetch(api, file, limit, take), after=_NotReady, pauses=RETRY_PAUSES)
    except _NotReady:
        raise FileSkipped("file.unavailable") from None


async def _fetch[T](api: Api, file: File, limit: int, take: _Take[T]) -> T:
    try:
        if not file.url:
            file = file_of((await api.retrying("files.info", file=file.id))["file"])
        if not file.url:
            raise _NotReady
        if file.size > limit:
            raise FileSkipped("file.too_large")
        url, headers = URL(file.url), {"Authorization": f"Bearer {api.settings.bot_token}"}
        if file.is_external or not is_slacks(url, api.settings.api_url):
            raise FileSkipped("file.external")
        for _ in range(MAX_REDIRECTS):
            if not is_slacks(url, api.settings.api_url):
                break
            async with api.http.get(
                url, headers=headers, allow_redirects=False, proxy=api.proxy, timeout=_TIMEOUT
            ) as response:
                if "Location" not in response.headers:
                    return await take(file, _chunks(response, file, limit))
                url = url.join(URL(response.headers["Location"]))
    except (TimeoutError, ValueError) as error:
        raise FileSkipped("file.unavailable") from error
    except (SlackError, aiohttp.ClientError) as error:
        raise _NotReady from error
    raise FileSkipped("file.unavailable")


async def _chunks(response: aiohttp.ClientResponse, file: File, limit: int) -> AsyncIterator[bytes]:
    is_login_page = response.content_type == "text/html" and "html" not in file.mimetype
    if response.status != 200 or is_login_page:
        raise _NotReady
    size = 0
    async for chunk in response.content.iter_any():
        if max(size := size + len(chunk), response.content_length or 0) > limit:
            raise FileSkipped("file.too_large")
        yield chunk
