"""Keeps a session inside `context.max_tokens`. What a summary might lose is restated from the database."""

import asyncio
import logging
from collections.abc import Callable, Sequence

from axonx_bot import metrics
from axonx_bot.agent import Broken, CannotResume, Listener, Usage
from axonx_bot.approvals import describe
from axonx_bot.conversation.parts import Parts
from axonx_bot.conversation.tags import tag
from axonx_bot.jobs import LOCAL
from axonx_bot.store.outbox import Notice
from axonx_bot.store.threads import Thread
from axonx_bot.store.turns import Turn

log = logging.getLogger(__name__)

BYTES_PER_TOKEN = 3  # on the safe side for English, and about right for Chinese and JSON
TIDY_AT = 0.8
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


def usage_counter(parts: Parts, turn: Turn) -> Callable[[Usage], None]:
    def count(usage: Usage) -> None:
        metrics.cost.inc(usage.cost_usd)
        parts.store.turns.add_usage(turn, usage.input_tokens, usage.output_tokens, usage.cost_usd)

    return count


async def tidy(parts: Parts, turn: Turn) -> None:
    """Between turns, while nobody waits."""
    if parts.store.threads.get(turn.thread_id).context_tokens > TIDY_AT * parts.settings.file.context.max_tokens:
        await compact(parts, turn)


async def make_room(parts: Parts, turn: Turn, prompt: str) -> None:
    """Before a turn, where tidying failed or the message is large."""
    used, limit = parts.store.threads.get(turn.thread_id).context_tokens, parts.settings.file.context.max_tokens
    if used and used + tokens(prompt) > limit and not await compact(parts, turn):
        await replace_session(parts, turn)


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
    store, budget = parts.store, parts.settings.file.context
    exchanges = [
        f"{turn.question}\n{tag('earlier', turn.answer, name='you')}"
        for turn in reversed(store.turns.latest(thread.id, budget.keep_turns))
    ]
    facts = [
        *map(describe, store.proposals.open_in(thread.id)),
        *(f"Task {r.task_id} on {r.target or LOCAL}: {r.state}." for r in store.runs.in_thread(thread.id, MAX_RUNS)),
    ]
    kept = newest_that_fit(exchanges, budget.max_tokens // 2)
    if kept:
        kept.insert(
            0, tag("news", f"The last {len(kept)} exchange(s) follow, word for word. They are already answered.")
        )
    if facts:
        kept.append(tag("news", "\n".join(["This thread's open requests and Tasks:", *facts])))
    return "\n".join(kept)


def already_proposed(parts: Parts, turn: Turn) -> str:
    made = [describe(proposal) for proposal in parts.store.proposals.of_turn(turn.thread_id, turn.id)]
    return (
        tag("news", "\n".join(["This turn was cut off, and runs again. Do not repeat these:", *made])) if made else ""
    )
