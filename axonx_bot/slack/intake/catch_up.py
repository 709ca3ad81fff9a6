"""Reads threads back from Slack, for the messages whose events never came or came too early to be kept."""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from axonx_bot.slack.api import Api, SlackError
from axonx_bot.slack.history import History
from axonx_bot.store import Store
from axonx_bot.support.workers import Lanes

log = logging.getLogger(__name__)

RECENT_SECONDS = 24 * 3600
MAX_CAUGHT_UP = 200
LONGEST_REST = 900.0
MAX_FAILURES = 100  # about a day


@dataclass(frozen=True)
class _Wanted:
    is_urgent: bool = False
    """Whether someone may be waiting in the thread."""
    failures: int = 0
    not_before: float = 0.0


class CatchUp:
    def __init__(self, store: Store, api: Api, history: History, receive: Callable[[Mapping[str, Any]], None]) -> None:
        self._store, self._api, self._history, self._receive = store, api, history, receive
        self._wanted: dict[int, _Wanted] = {}
        self._wake = asyncio.Event()
        self.lanes = Lanes(self._due, self._read, self._wake, limit=2)

    def recent_threads(self) -> None:
        for thread in self._store.threads.recently_active(RECENT_SECONDS, MAX_CAUGHT_UP):
            self._wanted.setdefault(thread.id, _Wanted())
        self._wake.set()

    def urgently(self, thread_id: int) -> None:
        self._wanted[thread_id] = _Wanted(is_urgent=True)
        self._wake.set()

    def _due(self) -> list[int]:
        now = time.monotonic()
        rested = [thread_id for thread_id, wanted in self._wanted.items() if wanted.not_before <= now]
        urgent = [thread_id for thread_id in rested if self._wanted[thread_id].is_urgent]
        return urgent or (rested if self._api.spare("conversations.replies", 0.7) else [])

    async def _read(self, thread_id: int) -> None:
        wanted = self._wanted.pop(thread_id)
        try:
            thread = self._store.threads.get(thread_id)
            for event in await self._history.after(thread, max(thread.since_ts, thread.read_after_ts, key=Decimal)):
                self._receive({**event, "channel": thread.channel})
        except Exception as error:
            if wanted.failures >= MAX_FAILURES:
                log.error("Gave up catching up on thread %d: %r", thread_id, error)
                return
            rest = min(2.0**wanted.failures, LONGEST_REST)
            trace = None if isinstance(error, SlackError) else error
            log.warning(
                "Could not catch up on thread %d: %r. Next try in %.0f s", thread_id, error, rest, exc_info=trace
            )
            if not self._wanted.get(thread_id, _Wanted()).is_urgent:
                later = time.monotonic() + rest
                self._wanted[thread_id] = replace(wanted, failures=wanted.failures + 1, not_before=later)
