"""Deletes stored text, on request and by age. Audit rows stay, and so do the keys that stop a second answer."""

import asyncio
import logging
from decimal import Decimal

from axonx_bot.agent import Pool
from axonx_bot.conversation.prompt import MAX_QUOTED
from axonx_bot.conversation.queue import TurnQueue
from axonx_bot.store import Store
from axonx_bot.store.threads import Thread
from axonx_bot.store.turns import Turn
from axonx_bot.support.workers import retried, wait

log = logging.getLogger(__name__)

PRUNE_SECONDS = 3600
RETRY_SECONDS = 2
PURGE_PAUSES = (0.05, 0.1, 0.2)  # These outlast a brief reader of the database.


class _BeingRead(Exception):
    """Another program is reading the database, which keeps deleted text in its files."""


class Retention:
    def __init__(self, store: Store, pool: Pool, queue: TurnQueue, keep_text_for: float) -> None:
        self._store, self._pool, self._queue, self._keep_text_for = store, pool, queue, keep_text_for
        self._wake = asyncio.Event()

    async def forget(self, thread_id: int, read_after_ts: str | None = None) -> bool:
        """The thread must have no turn.

        Gives False if a reader keeps the text in the database's files, until `run` wipes it.
        """
        with self._queue.paused(thread_id):
            await self._queue.compacted(thread_id)
            await self._erase(self._store.threads.get(thread_id), read_after_ts)
        try:
            await retried(self._purge, after=_BeingRead, pauses=PURGE_PAUSES)
        except _BeingRead:
            self._wake.set()
            return False
        return True

    async def _purge(self) -> None:
        if not self._store.purge():
            raise _BeingRead

    async def run(self) -> None:
        """Prune at the start and every hour, and again soon while a turn, a reader or the clock is in the way."""
        while True:
            self._wake.clear()
            try:
                seconds = PRUNE_SECONDS if await self.prune() else RETRY_SECONDS
            except Exception:
                log.exception("Could not delete old text")
                seconds = 60
            await wait(self._wake, seconds)

    async def prune(self) -> bool:
        """Says whether all that is older than `keep_text_for` has gone."""
        store = self._store
        if not store.clock.is_trusted():
            return False
        cutoff = store.now() - self._keep_text_for
        store.inbox.erase_before(cutoff)
        store.thread_files.erase_before(cutoff)
        store.turns.erase_before(cutoff)
        store.interactions.prune()
        for idle in store.threads.with_text_idle_since(cutoff):
            thread = store.threads.get(idle.id)  # It may have become active while the last one was being forgotten.
            if thread.active_at < cutoff and not self._queue.has_turn(thread.id):
                await self.forget(thread.id)
        ended = [await self._end_session(turn, cutoff) for turn in store.turns.first_of_kept_sessions(cutoff)]
        await self._pool.delete_logs_before(cutoff)
        return store.purge() and all(ended)

    async def _end_session(self, first: Turn, cutoff: float) -> bool:
        """A session cannot lose its start, so it goes whole. The next one is given the thread's last exchanges."""
        store = self._store
        if self._queue.has_turn(first.thread_id):
            return False
        with self._queue.paused(first.thread_id):
            await self._queue.compacted(first.thread_id)
            thread = store.threads.get(first.thread_id)
            is_current = first.session_id == thread.session_id
            await self._delete_sessions(thread, is_current)
            if is_current:
                with store.write():
                    store.threads.forget(thread.id, self._last_expired_ts(thread, cutoff))
                    if thread.route:
                        store.threads.set_route(thread.id, thread.route)
        return True

    def _last_expired_ts(self, thread: Thread, cutoff: float) -> str:
        """A thread in use must not read its old text straight back from Slack. One that has long been quiet may."""
        if thread.active_at < cutoff + self._keep_text_for / 2:
            return thread.read_after_ts
        turns = self._store.turns.latest(thread.id, MAX_QUOTED)
        items = [item for turn in turns for item in self._store.inbox.of_turn(turn.id) if item.received_at >= cutoff]
        just_before = [str(Decimal(item.ts) - Decimal("0.000001")) for item in items if item.ts]
        last = min(just_before, key=Decimal, default=thread.answered_ts or "0")
        return max(last, thread.read_after_ts, key=Decimal)

    async def _erase(self, thread: Thread, read_after_ts: str | None) -> None:
        store = self._store
        await self._delete_sessions(thread, with_current=True)
        with store.write():
            store.threads.forget(thread.id, read_after_ts or thread.read_after_ts)
            store.inbox.erase_thread(thread.id)
            store.thread_files.erase_thread(thread.id)
            store.turns.erase_thread(thread.id)
            store.interactions.erase_thread(thread.channel, thread.ts)

    async def _delete_sessions(self, thread: Thread, with_current: bool) -> None:
        current = thread.session_id if with_current else None
        for session_id in filter(None, (current, *self._store.sessions.of_thread(thread.id))):
            await self._pool.delete(session_id)
        self._store.sessions.remove_thread(thread.id)
