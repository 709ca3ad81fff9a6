"""Reads the body of an answer, up to a limit and without holding the event loop."""

import asyncio
import json
import json.scanner
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import aiohttp
import ijson
from ijson.common import JSONError
from ijson.utils import sendable_list

MAX_ANSWER_MB = 16
QUICK_BYTES = 2**21
"""Up to this size, the parser in C takes about 0.1 s at worst."""
BATCH_BYTES = 2**16
_PARSER = ThreadPoolExecutor(1, "parser")
"""Two would be no faster, and would pass the interpreter's lock to each other while the event loop waits for it."""


class OverLimit(Exception):
    """No more of the body is fetched."""


async def read_body(response: aiohttp.ClientResponse) -> bytearray:
    limit, body = MAX_ANSWER_MB * 2**20, bytearray()
    if (response.content_length or 0) > limit:
        raise OverLimit
    async for chunk in response.content.iter_any():
        body += chunk
        if len(body) > limit:
            raise OverLimit
    return body


async def read_start(response: aiohttp.ClientResponse) -> tuple[bytearray, bool]:
    """Gives the first bytes of a body, and whether they are all of it."""
    try:
        return bytearray(await response.content.readexactly(BATCH_BYTES)), False
    except asyncio.IncompleteReadError as end:
        return bytearray(end.partial), True


async def read_items(start: bytearray, response: aiohttp.ClientResponse) -> AsyncIterator[list[Any]]:
    """Gives the items of the list under `answer` as they arrive. Raises ValueError for JSON that is broken or cut."""
    items = sendable_list()
    parser = ijson.items_coro(items, "answer.item", use_float=True)
    chunk, item_bytes = bytes(start), 0
    try:
        while chunk:
            parser.send(chunk)
            item_bytes = 0 if items else item_bytes + len(chunk)
            if item_bytes > MAX_ANSWER_MB * 2**20:
                raise OverLimit
            if items:
                yield list(items)
                items.clear()
            await asyncio.sleep(0)  # Reading what has already arrived would not let other work in.
            chunk = await response.content.read(BATCH_BYTES)
        parser.close()
    except JSONError as error:
        raise ValueError("The listing is not whole JSON") from error
    finally:
        with suppress(JSONError):  # A parser that is stopped early complains that its JSON is not whole.
            parser.close()


async def parse_body[T](body: bytearray, interpret: Callable[[Any], T]) -> T:
    """Raises ValueError or RecursionError for what is not JSON that can be read."""
    if len(body) <= QUICK_BYTES:
        return interpret(json.loads(body))
    return await asyncio.wrap_future(_PARSER.submit(lambda: interpret(json.loads(body, cls=_PythonDecoder))))


class _PythonDecoder(json.JSONDecoder):
    """The parser in C keeps the interpreter's lock until it is done, so in a thread it would still stop the loop."""

    def __init__(self) -> None:
        super().__init__()
        self.scan_once = json.scanner.py_make_scanner(self)  # type: ignore[attr-defined]
