"""Background work, with every task owned by a TaskGroup.

A worker asks what is due and keeps no queue. Where the database gives the answer, a restart needs no recovery step.
"""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable, Coroutine, Hashable, Iterable
from contextlib import suppress
from typing import Any

log = logging.getLogger(__name__)

POLL_SECONDS = 0.5
LONGEST_REST = 30.0


class RetryAfter(Exception):
    """The work cannot go on yet, and should be tried again after `seconds`."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


async def wait(event: asyncio.Event, seconds: float) -> None:
    """Wait until the event is set or the time is up."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()


class Lanes[K: Hashable]:
    """Calls `work(key)` for as long as `due()` names the key: one call at a time for a key, keys side by side."""

    def __init__(
        self,
        due: Callable[[], Iterable[K]],
        work: Callable[[K], Awaitable[None]],
        wake: asyncio.Event,
        limit: float = math.inf,
    ) -> None:
        self._due, self._work, self._wake, self._limit = due, work, wake, limit
        self._busy: dict[K, asyncio.Task[None]] = {}
        self._resting: dict[K, tuple[float, float]] = {}  # until when, and for how long

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            while True:
                self._wake.clear()
                try:
                    self._start_due(group)
                except Exception:
                    log.exception("Could not read what is due")
                await wait(self._wake, POLL_SECONDS)

    async def finished(self, key: K) -> None:
        if key in self._busy:
            await asyncio.wait([self._busy[key]])

    async def drain(self, seconds: float) -> None:
        """Start nothing more, and give the work in hand some time to finish."""
        self._limit = 0
        if self._busy:
            await asyncio.wait(self._busy.values(), timeout=seconds)

    def _start_due(self, group: asyncio.TaskGroup) -> None:
        due, now = dict.fromkeys(self._due()), time.monotonic()
        self._resting = {key: rest for key, rest in self._resting.items() if key in due}
        for key in due:
            if key not in self._busy and len(self._busy) < self._limit and self._resting.get(key, (0, 0))[0] <= now:
                self._busy[key] = group.create_task(self._serve(key))

    async def _serve(self, key: K) -> None:
        rest = 0.0
        try:
            await self._work(key)
        except RetryAfter as later:
            rest = later.seconds
        except Exception:
            rest = min(2 * self._resting.get(key, (0, 0))[1] + 0.5, LONGEST_REST)
            log.exception("%s failed for %s; trying again in %.1f s", self._work.__qualname__, key, rest)
        finally:
            self._resting[key] = (time.monotonic() + rest, rest)
            del self._busy[key]
            self._wake.set()


class BackgroundTasks:
    """Short tasks that their caller need not wait for. One that fails is logged, and gives None."""

    def __init__(self, group: asyncio.TaskGroup) -> None:
        self._group = group

    def start[T](self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T | None]:
        return self._group.create_task(self._logged(work))

    @staticmethod
    async def _logged[T](work: Coroutine[Any, Any, T]) -> T | None:
        try:
            return await work
        except Exception:
            log.exception("A background task failed")
            return None


async def every(seconds: float, work: Callable[[], Awaitable[None]]) -> None:
    """Do the work now and at each interval, whether or not the last one failed."""
    while True:
        try:
            await work()
        except Exception:
            log.exception("A periodic task failed")
        await asyncio.sleep(seconds)
