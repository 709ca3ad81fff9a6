"""Deletes stored text, on request and by age. Audit rows stay, and so do the keys that stop a second answer."""

from axonx_bot.agent import Pool
from axonx_bot.conversation.queue import TurnQueue
from axonx_bot.store import Store
from axonx_bot.store.threads import Thread


class Forgetting:
    def __init__(self, store: Store, pool: Pool, queue: TurnQueue, keep_text_for: float) -> None:
        self._store, self._pool, self._queue, self._keep_text_for = store, pool, queue, keep_text_for

    async def forget(self, thread_id: int, read_after_ts: str | None = None) -> None:
        """For a thread with no turn."""
        with self._queue.paused(thread_id):
            await self._queue.compacted(thread_id)
            await self._erase(self._store.threads.get(thread_id), read_after_ts)

    async def prune(self) -> None:
        """A session cannot lose its start, so it goes whole, once its thread has been idle for `keep_text_for`."""
        store = self._store
        cutoff = store.now() - self._keep_text_for
        store.inbox.erase_before(cutoff)
        store.turns.erase_before(cutoff)
        store.interactions.prune()
        store.purge()
        for idle in store.threads.with_text_idle_since(cutoff):
            thread = store.threads.get(idle.id)  # it may have woken while the last one was forgotten
            if thread.active_at < cutoff and not self._queue.has_turn(thread.id):
                await self.forget(thread.id)

    async def _erase(self, thread: Thread, read_after_ts: str | None) -> None:
        store = self._store
        for session_id in filter(None, (thread.session_id, *store.sessions.of_thread(thread.id))):
            await self._pool.delete(session_id)
        with store.write():
            store.threads.forget(thread.id, read_after_ts or thread.read_after_ts)
            store.sessions.remove_thread(thread.id)
            store.inbox.erase_thread(thread.id)
            store.turns.erase_thread(thread.id)
            store.interactions.erase_thread(thread.channel, thread.ts)
        store.purge()
