"""Shares a limited number of slots among people, so that one person's work cannot hold up everybody else's."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Hashable, Iterator, Mapping
from contextlib import asynccontextmanager
from contextvars import ContextVar
from itertools import count

person: ContextVar[str] = ContextVar("person", default="")
"""This is whose turn the running code serves. All work outside a turn counts as one more person's."""


class Slots[K: Hashable]:
    """Decides who is next. A key names one piece of work, such as a thread.

    Two slots are kept from any one person, or one slot if there are from two to seven.
    """

    def __init__(self, limit: int) -> None:
        self._limit = limit
        kept_for_others = 2 if limit >= 8 else 1
        self._most_for_one = max(limit - kept_for_others, 1)
        self._holders: dict[K, str] = {}
        self._last_served: dict[str, int] = {}
        self._clock = count(1)

    def is_held_by(self, key: K) -> bool:
        return key in self._holders

    def has_room_for(self, user: str, waiting: Mapping[K, str]) -> bool:
        """Says whether one more piece of work would get a slot at once, though these have asked before it."""
        asked = Counter({**waiting, **self._holders}.values())
        taken = sum(min(pieces, self._most_for_one) for pieces in asked.values())
        return taken < self._limit and asked[user] < self._most_for_one

    def hand_out(self, waiting: Mapping[K, str]) -> Iterator[K]:
        """`waiting` gives each key's person, the longest wait first.

        A free slot goes to the person who holds the fewest, and among those to the one served longest ago.
        """
        left = dict(waiting)
        while len(self._holders) < self._limit:
            held = Counter(self._holders.values())
            allowed = [key for key, user in left.items() if held[user] < self._most_for_one]
            if not allowed:
                return
            key = min(allowed, key=lambda key: (held[left[key]], self._last_served.get(left[key], 0)))
            user = self._holders[key] = left.pop(key)
            self._last_served[user] = next(self._clock)
            yield key

    def release(self, key: K) -> None:
        self._holders.pop(key, None)


class FairSemaphore:
    """Lets a coroutine wait for one of the slots, on behalf of the current `person`."""

    def __init__(self, limit: int) -> None:
        self._slots = Slots[asyncio.Event](limit)
        self._waiting: dict[asyncio.Event, str] = {}

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        admitted = asyncio.Event()
        self._waiting[admitted] = person.get()
        try:
            self._admit()
            await admitted.wait()
            yield
        finally:
            self._waiting.pop(admitted, None)
            self._slots.release(admitted)
            self._admit()

    def _admit(self) -> None:
        for admitted in self._slots.hand_out(self._waiting):
            del self._waiting[admitted]
            admitted.set()
