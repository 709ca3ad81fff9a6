"""Deletes stored text, on request and by age. Audit rows stay, and so do the keys that stop a second answer."""

from axonx_bot.conversation.parts import Parts
from axonx_bot.conversation.queue import TurnQueue
from axonx_bot.store.threads import Thread


async def forget(parts: Parts, thread: Thread, read_after_ts: str | None = None) -> None:
    store = parts.store
    for session_id in filter(None, (thread.session_id, *store.sessions.of_thread(thread.id))):
        await parts.pool.delete(session_id)
    with store.write():
        store.threads.set_session(thread.id, None)
        store.threads.update(thread.id, title="", route=None, read_after_ts=read_after_ts or thread.read_after_ts)
        store.sessions.remove_thread(thread.id)
        store.inbox.erase_thread(thread.id)
        store.turns.erase_thread(thread.id)
    store.purge()


async def prune(parts: Parts, queue: TurnQueue) -> None:
    """A session cannot lose its start, so it goes whole, once its thread has been idle for `keep_text_for`."""
    store = parts.store
    cutoff = store.now() - parts.settings.file.keep_text_for
    store.inbox.erase_before(cutoff)
    store.turns.erase_before(cutoff)
    store.purge()
    for idle in store.threads.with_text_idle_since(cutoff):
        thread = store.threads.get(idle.id)  # it may have woken while the last one was forgotten
        if thread.active_at < cutoff and not queue.has_turn(thread.id):
            with queue.paused(thread.id):
                await forget(parts, thread)
