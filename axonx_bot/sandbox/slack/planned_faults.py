"""Why a well-formed call may still fail: a fault that a test asked for, or a rate limit."""

import asyncio
import math
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass

from .clock import Clock
from .wire import Json

_WINDOW = 60
_POST_BURST = 10


@dataclass(eq=False)
class Fault:
    method: str
    error: str | int
    times: int | None
    when: Callable[[Json], object] | None
    retry_after: int


class Faults:
    def __init__(self) -> None:
        self.planned: list[Fault] = []
        self.healed = asyncio.Event()

    def take(self, method: str, args: Json) -> Fault | None:
        for fault in self.planned:
            if fault.method in (method, "*") and fault.times != 0 and (fault.when is None or fault.when(args)):
                if fault.times is not None:
                    fault.times -= 1
                return fault
        return None

    def heal(self) -> None:
        self.planned.clear()
        self.healed.set()
        self.healed.clear()


class RateLimits:
    """Each method counts a call and returns 0, or returns the seconds to wait and counts nothing."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._recent: defaultdict[str, deque[float]] = defaultdict(deque)
        self._drained_at: dict[str, float] = {}

    def call(self, method: str, per_minute: int) -> int:
        now, recent = self._clock.now(), self._recent[method]
        while recent and recent[0] <= now - _WINDOW:
            recent.popleft()
        if len(recent) >= per_minute:
            return math.ceil(recent[0] + _WINDOW - now)
        recent.append(now)
        return 0

    def post(self, channel: str) -> int:
        now = self._clock.now()
        backlog = max(self._drained_at.get(channel, now) - now, 0)
        if backlog > _POST_BURST - 1:
            return 1
        self._drained_at[channel] = now + backlog + 1
        return 0
