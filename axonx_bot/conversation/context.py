"""Keeps a session inside `context.max_tokens`. What a summary might lose is restated from the database."""

import asyncio
import logging
from collections.abc import Callable, Sequence

from axonx_bot import metrics
from axonx_bot.agent import Broken, CannotResume, Listener, Prompt, Usage
from axonx_bot.approvals import describe
from axonx_bot.conversation.parts import Parts
from axonx_bot.conversation.tags import tag
from axonx_bot.jobs import LOCAL
from axonx_bot.store.outbox import Notice
from axonx_bot.store.threads import Thread
from axonx_bot.store.turns import Ending, Turn

log = logging.getLogger(__name__)

BYTES_PER_TOKEN = 3  # on the safe side for English, and about right for Chinese and JSON
TIDY_AT = 0.8
LEAST_ROOM = 0.25  # of the budget, or a large system prompt would force a summary after every turn
SUMMARY_SECONDS = 180
MAX_RUNS = 30


def tokens(text: str) -> int:
    return len(text.encode(errors="replace")) // BYTES_PER_TOKEN


def newest_that_fit(texts: Sequence[str], budget: int) -> list[str]:
    kept: list[str] = []
    for text in reversed(texts):
        if (budget := budget - tokens(text)) < 0:
            break
        kept.insert(0, text)
    return kept


def room(parts: Parts) -> int:
    """The tokens that a conversation may take up, beside the system prompt and the tools."""
    budget = parts.settings.file.context.max_tokens
    return max(budget - parts.pool.overhead_tokens, int(LEAST_ROOM * budget))


class Gauge:
    """How full a session is during one prompt: the model's last count, and an estimate of what has come since."""

    def __init__(self, parts: Parts, used: int, prompt: Prompt) -> None:
        self._parts, self._counted = parts, 0
        self._opening = prompt.text if not used and not prompt.images else None
        self.used = (used or parts.pool.overhead_tokens) + tokens(prompt.text)

    @property
    def left(self) -> int:
        return self._parts.pool.overhead_tokens + room(self._parts) - self.used

    def count(self, request_tokens: int) -> None:
        if request_tokens in (0, self._counted):
            return
        if self._opening is not None and not self._counted:
            # The prompt is guessed low here, so every measure is on the high side and the least is the best.
            self._note_overhead(max(request_tokens - len(self._opening) // 4, 1))
        self.used = self._counted = request_tokens

    def _note_overhead(self, overhead: int) -> None:
        pool, budget = self._parts.pool, self._parts.settings.file.context.max_tokens
        if not pool.overhead_tokens and overhead > (1 - LEAST_ROOM) * budget:
            log.warning(
                "The system prompt and tools take about %d tokens, so requests will exceed context.max_tokens (%d)",
                overhead,
                budget,
            )
        pool.overhead_tokens = min(overhead, pool.overhead_tokens or overhead)


def usage_counter(parts: Parts, turn: Turn) -> Callable[[Usage], None]:
    def count(usage: Usage) -> None:
        metrics.cost.inc(usage.cost_usd)
        parts.store.turns.add_usage(turn, usage.input_tokens, usage.output_tokens, usage.cost_usd)

    return count


async def tidy(parts: Parts, turn: Turn) -> None:
    """Between turns, while nobody waits."""
    is_due = _conversation_tokens(parts, turn) > TIDY_AT * room(parts)
    if is_due and parts.store.turns.get(turn.id).ending is not Ending.DAY_CAP:
        await compact(parts, turn)


async def make_room(parts: Parts, turn: Turn, prompt: str) -> None:
    """Before a turn, where tidying failed or the message is large."""
    used = _conversation_tokens(parts, turn)
    if used > 0 and used + tokens(prompt) > room(parts) and not await compact(parts, turn):
        await replace_session(parts, turn)


def _conversation_tokens(parts: Parts, turn: Turn) -> int:
    return parts.store.threads.get(turn.thread_id).context_tokens - parts.pool.overhead_tokens


async def compact(parts: Parts, turn: Turn) -> bool:
    thread = parts.store.threads.get(turn.thread_id)
    try:
        async with asyncio.timeout(SUMMARY_SECONDS), parts.pool.lease(thread.session_id) as session:
            succeeded = await session.compact(Listener(on_usage=usage_counter(parts, turn)))
    except (Broken, CannotResume, TimeoutError):
        succeeded = False
    if succeeded:
        parts.store.threads.update(thread.id, compacted=True, context_tokens=0)
    log.info("Summarising %d tokens %s", thread.context_tokens, "succeeded" if succeeded else "failed")
    return succeeded


async def replace_session(parts: Parts, turn: Turn) -> None:
    """Make the thread's next prompt start a new session. One that never finished a turn goes without a word."""
    store, thread = parts.store, parts.store.threads.get(turn.thread_id)
    if thread.session_id and not thread.session_turns:
        await parts.pool.delete(thread.session_id)
    with store.write():
        store.threads.set_session(thread.id, None)
        if thread.session_id and thread.session_turns:
            store.sessions.add(thread.id, thread.session_id)
            store.outbox.notice(thread.id, f"replaced-{turn.id}", Notice(parts.words("turn.new_session")))


def recap(parts: Parts, thread: Thread) -> str:
    """For the first turn after a summary, or of a new session in an old thread."""
    if not (thread.compacted or (thread.turns and not thread.session_turns)):
        return ""
    store, keep_turns = parts.store, parts.settings.file.context.keep_turns
    exchanges = [
        f"{turn.question}\n{tag('earlier', turn.answer, name='you')}"
        for turn in reversed(store.turns.latest(thread.id, keep_turns))
    ]
    facts = [
        *map(describe, store.proposals.open_in(thread.id)),
        *(f"Task {r.task_id} on {r.target or LOCAL}: {r.state}." for r in store.runs.in_thread(thread.id, MAX_RUNS)),
    ]
    kept = newest_that_fit(exchanges, room(parts) // 3)
    if kept:
        heading = f"The last {len(kept)} exchange(s) follow, word for word. They are already answered."
        kept.insert(0, tag("news", heading))
    if facts:
        kept.append(tag("news", "\n".join(["This thread's open requests and Tasks:", *facts])))
    return "\n".join(kept)


def already_proposed(parts: Parts, turn: Turn) -> str:
    made = [describe(proposal) for proposal in parts.store.proposals.of_turn(turn.thread_id, turn.id)]
    if not made:
        return ""
    return tag("news", "\n".join(["This turn was cut off, and runs again. Do not repeat these:", *made]))
