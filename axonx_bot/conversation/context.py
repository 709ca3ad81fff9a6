"""Keeps a session inside `context.max_tokens`."""

import asyncio
import logging
from collections.abc import Callable, Sequence

from axonx_bot.agent import Broken, CannotResume, Listener, Pool, Prompt, Usage
from axonx_bot.ops import metrics
from axonx_bot.store import Store
from axonx_bot.store.outbox import Notice
from axonx_bot.store.turns import Ending, Turn
from axonx_bot.wording import Words

log = logging.getLogger(__name__)

BYTES_PER_TOKEN = 3  # on the safe side for English, and about right for Chinese and JSON
COMPACT_AT = 0.8
LEAST_ROOM = 0.25  # of the budget, or a large system prompt would force a summary after every turn
SUMMARY_SECONDS = 180


def tokens(text: str) -> int:
    return len(text.encode(errors="replace")) // BYTES_PER_TOKEN


def newest_that_fit(texts: Sequence[str], budget: int) -> list[str]:
    kept: list[str] = []
    for text in reversed(texts):
        if (budget := budget - tokens(text)) < 0:
            break
        kept.insert(0, text)
    return kept


class ContextBudget:
    def __init__(self, store: Store, pool: Pool, words: Words, max_tokens: int) -> None:
        self._store, self._pool, self._words, self._max_tokens = store, pool, words, max_tokens
        self.overhead = 0
        """What every request holds before any conversation: the system prompt and the tools. 0 until measured."""

    @property
    def room(self) -> int:
        """The tokens that a conversation may take up, beside the overhead."""
        return max(self._max_tokens - self.overhead, int(LEAST_ROOM * self._max_tokens))

    def note_overhead(self, overhead: int) -> None:
        if not self.overhead and overhead > (1 - LEAST_ROOM) * self._max_tokens:
            log.warning(
                "The system prompt and tools take about %d tokens, so requests will exceed context.max_tokens (%d)",
                overhead,
                self._max_tokens,
            )
        self.overhead = min(overhead, self.overhead or overhead)

    async def compact_if_nearly_full(self, turn: Turn) -> None:
        """Between turns, while nobody waits."""
        is_due = self._used(turn) > COMPACT_AT * self.room
        if is_due and self._store.turns.get(turn.id).ending is not Ending.DAY_CAP:
            await self.compact(turn)

    async def make_room(self, turn: Turn, prompt: str) -> None:
        """Before a turn, where the last summary failed or the message is large."""
        used = self._used(turn)
        if used > 0 and used + tokens(prompt) > self.room and not await self.compact(turn):
            await self.replace_session(turn)

    async def compact(self, turn: Turn) -> bool:
        thread = self._store.threads.get(turn.thread_id)
        try:
            async with asyncio.timeout(SUMMARY_SECONDS), self._pool.lease(thread.session_id) as session:
                succeeded = await session.compact(Listener(on_usage=usage_counter(self._store, turn)))
        except (Broken, CannotResume, TimeoutError):
            succeeded = False
        if succeeded:
            self._store.threads.mark_compacted(thread.id)
        log.info("Summarising %d tokens %s", thread.context_tokens, "succeeded" if succeeded else "failed")
        return succeeded

    async def replace_session(self, turn: Turn) -> None:
        """Make the thread's next prompt start a new session. One that never finished a turn goes without a notice."""
        store, thread = self._store, self._store.threads.get(turn.thread_id)
        if thread.session_id and not thread.session_turns:
            await self._pool.delete(thread.session_id)
        with store.write():
            store.threads.set_session(thread.id, None)
            if thread.session_id and thread.session_turns:
                store.sessions.add(thread.id, thread.session_id)
                store.outbox.notice(thread.id, f"replaced-{turn.id}", Notice(self._words("turn.new_session")))

    def _used(self, turn: Turn) -> int:
        return self._store.threads.get(turn.thread_id).context_tokens - self.overhead


class Gauge:
    """How full a session is during one prompt: the model's last count, and an estimate of what has come since."""

    def __init__(self, budget: ContextBudget, used: int, prompt: Prompt) -> None:
        self._budget, self._counted = budget, 0
        self._opening = prompt.text if not used and not prompt.images else None
        self._has_read = False
        self.used = (used or budget.overhead) + tokens(prompt.text)

    @property
    def left(self) -> int:
        return self._budget.overhead + self._budget.room - self.used

    def allows_read(self) -> bool:
        """The first read of a turn is allowed however full the session is."""
        is_first, self._has_read = not self._has_read, True
        return is_first or self.left > 0

    def count(self, request_tokens: int) -> None:
        if request_tokens in (0, self._counted):
            return
        if self._opening is not None and not self._counted:
            # The prompt's size is underestimated here, so each measure is too high and the smallest is the best.
            self._budget.note_overhead(max(request_tokens - len(self._opening) // 4, 1))
        self.used = self._counted = request_tokens


def usage_counter(store: Store, turn: Turn) -> Callable[[Usage], None]:
    def count(usage: Usage) -> None:
        metrics.cost.inc(usage.cost_usd)
        store.turns.add_usage(turn, usage.input_tokens, usage.output_tokens, usage.cost_usd)

    return count
