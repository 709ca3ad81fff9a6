"""Runs background work, with every task owned by a TaskGroup.

A worker asks what is due and keeps no queue. Where the database gives the answer, a restart needs no recovery step.

A few queues are in memory, and fill again by themselves: threads to catch up on, endings that the follower or the
watcher has just seen, timers that features set, and Home tabs to redraw.
"""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable, Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, repeat

log = logging.getLogger(__name__)

POLL_SECONDS = 0.5
LONGEST_REST = 30.0
LONGEST_BACKOFF = 10.0
LONGEST_SILENCE = 3600.0
LASTING_FAILURES = 3
RECENT_SECONDS = 600.0  # Work that has not been tried for this long no longer counts as failing.


class RetryAfter(Exception):
    """The work cannot go on yet, and should be tried again after `seconds`."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


class Backoff(RetryAfter):
    """Something that the work needs has failed for now. Lanes doubles the pause each time that this is raised."""

    def __init__(self) -> None:
        super().__init__(2.0)


async def wait(event: asyncio.Event, seconds: float) -> None:
    """Wait until the event is set or the time is up."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()


@dataclass
class _Streak:
    since: float
    log_at: float
    last: float = 0
    times: int = 0
    error: str = ""


class Failures:
    """Tracks work that has failed each time that it was tried. It is logged at once, and then ever more seldom."""

    def __init__(self, what: str, *, with_trace: bool = True) -> None:
        self._what, self._with_trace = what, with_trace
        self._streaks: dict[Hashable, _Streak] = {}

    def note(self, key: Hashable, error: Exception) -> None:
        now = time.monotonic()
        streak = self._streaks.setdefault(key, _Streak(now, now))
        streak.last, streak.times, streak.error = now, streak.times + 1, type(error).__name__
        if now >= streak.log_at:
            streak.log_at = now + min(max(now - streak.since, 5), LONGEST_SILENCE)
            trace = error if self._with_trace else None
            log.error("%s failed for %s (try %d): %s", self._what, key, streak.times, error, exc_info=trace)

    def forget(self, key: Hashable) -> None:
        self._streaks.pop(key, None)

    def lasting(self) -> str:
        recent = [streak for streak in self._streaks.values() if time.monotonic() - streak.last < RECENT_SECONDS]
        errors = {streak.error for streak in recent if streak.times >= LASTING_FAILURES}
        return f"{self._what} keeps failing with {', '.join(sorted(errors))}" if errors else ""


class Lanes[K: Hashable]:
    """Calls `work(key)` for as long as `due()` names the key: one call at a time for a key, keys side by side.

    `admit` is given the keys that could start, and those that it gives back do start.
    """

    def __init__(
        self,
        due: Callable[[], Iterable[K]],
        work: Callable[[K], Awaitable[None]],
        wake: asyncio.Event,
        limit: float = math.inf,
        admit: Callable[[list[K]], Iterable[K]] = iter,
    ) -> None:
        self._due, self._work, self._wake, self._limit, self._admit = due, work, wake, limit, admit
        self._busy: dict[K, asyncio.Task[None]] = {}
        # Each key has the end of its rest, and the length of that rest.
        self._resting: dict[K, tuple[float, float]] = {}
        self.failures = Failures(work.__qualname__.partition(".")[0])

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            while True:
                self._wake.clear()
                now = time.monotonic()
                try:
                    self._start_due(group, now)
                    self.failures.forget("what is due")
                except Exception as error:
                    if not isinstance(error, RetryAfter):
                        self.failures.note("what is due", error)
                    await asyncio.sleep(POLL_SECONDS)  # Without this pause, each commit would bring the same failure.
                rests = [until - time.monotonic() for until, _ in self._resting.values() if until > now]
                await wait(self._wake, min([POLL_SECONDS, *rests]))

    async def finished(self, key: K) -> None:
        if key in self._busy:
            await asyncio.wait([self._busy[key]])

    async def drain(self, seconds: float) -> None:
        """Start nothing more, and give the work in hand some time to finish."""
        self._limit = 0
        if self._busy:
            await asyncio.wait(self._busy.values(), timeout=seconds)

    def _start_due(self, group: asyncio.TaskGroup, now: float) -> None:
        due = dict.fromkeys(self._due())
        for key in self._resting.keys() - due.keys() - self._busy.keys():
            del self._resting[key]
            self.failures.forget(key)
        ready = [key for key in due if key not in self._busy and self._resting.get(key, (0, 0))[0] <= now]
        room = max(min(self._limit - len(self._busy), len(ready)), 0)
        for key in islice(self._admit(ready), int(room)):
            self._busy[key] = group.create_task(self._serve(key))

    async def _serve(self, key: K) -> None:
        rest = 0.0
        try:
            await self._work(key)
            self.failures.forget(key)
        except RetryAfter as later:
            doubled = min(2 * self._resting.get(key, (0, 0))[1] + 0.5, LONGEST_BACKOFF)
            rest = doubled if isinstance(later, Backoff) else later.seconds
            self.failures.forget(key)
        except Exception as error:
            rest = min(2 * self._resting.get(key, (0, 0))[1] + 0.5, LONGEST_REST)
            self.failures.note(key, error)
        finally:
            self._resting[key] = (time.monotonic() + rest, rest)
            del self._busy[key]
            self._wake.set()


async def retried[T](
    work: Callable[[], Awaitable[T]], *, after: type[Exception] = RetryAfter, pauses: Iterable[float] | None = None
) -> T:
    """Does the work again each time that it raises `after`: once for each pause, or with no `pauses` without end.

    A RetryAfter names its own pause. When the pauses run out, the last error is raised. This waits in place, so work
    that must not hold up other work belongs in Lanes.
    """
    for pause in repeat(POLL_SECONDS) if pauses is None else pauses:
        try:
            return await work()
        except after as error:
            await asyncio.sleep(error.seconds if isinstance(error, RetryAfter) else pause)
    return await work()


async def every(seconds: float, work: Callable[[], Awaitable[None]]) -> None:
    """Do the work now and at each interval, whether or not the last one failed."""
    failures = Failures("A periodic task")
    while True:
        try:
            await retried(work)
            failures.forget(work.__qualname__)
        except Exception as error:
            failures.note(work.__qualname__, error)
        await asyncio.sleep(seconds)
