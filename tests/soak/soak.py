"""One soak: rounds of talk and faults, time for the bot to settle, and the count."""

import asyncio
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from axonx_bot.sandbox.idle import has_work_due
from axonx_bot.sandbox.transcript import transcript
from tests.soak.counts import Counts
from tests.soak.crowd import Crowd
from tests.soak.faults import Faults
from tests.soak.schedules import Schedules, saved_plans
from tests.soak.script import Script
from tests.soak.stage import Stage

BACKLOG = 10
BACKLOG_SECONDS = 30
SETTLE_SECONDS = 120


@dataclass(frozen=True)
class Outcome:
    findings: dict[str, list[str]]
    totals: dict[str, int]
    faults: Counter[str]


async def soak(
    folder,
    *,
    seed,
    messages,
    kills,
    schedules=0,
    studies=0,
    only=(),
    breakages=None,
    patience=90,
    progress=lambda _: None,
):
    """`patience` is how long a bot that looks idle gets to put things right: it may be waiting for rate budget.

    With no kills there is one round, which has the faults that `only` names.
    """
    saved = saved_plans(schedules)
    async with Stage(folder, breakages or {}, saved) as stage:
        standing = Schedules(stage)
        script = stage.model.respond = Script(seed)
        async with asyncio.TaskGroup() as group:
            crowd = Crowd(stage.slack, seed, messages, studies, group)
            faults = Faults(stage, crowd, script, seed)
            await standing.start(saved)
            deciding = group.create_task(crowd.keep_deciding())
            ambush = group.create_task(faults.ambush_studies() if kills else asyncio.sleep(0))
            rounds = faults.rounds(kills) or [[getattr(faults, name) for name in only]]
            for number, planned in enumerate(rounds, start=1):
                share = messages * number // len(rounds) - messages * (number - 1) // len(rounds)
                await asyncio.gather(*map(faults.strike, planned), crowd.speak(share))
                await stage.revive_bot()
                await _at_most(BACKLOG_SECONDS, stage, lambda: _backlog(stage) < BACKLOG)
                progress(f"round {number} of {len(rounds)}: {', '.join(fault.__name__ for fault in planned)}")
            await _at_most(SETTLE_SECONDS, stage, lambda: not studies or _is_idle(stage, crowd))
            await faults.call_off(ambush)
            stage.slack.heal()
            script.overloads = 0
            await standing.end(patience)
            came_to_rest = await _at_most(SETTLE_SECONDS, stage, lambda: _is_idle(stage, crowd))
            for task in (deciding, *crowd.followers):
                task.cancel()

        def is_whole():
            return _is_idle(stage, crowd) and not any(Counts(stage, crowd, script, standing).findings().values())

        await _at_most(patience, stage, is_whole)
        unfinished = [] if came_to_rest else ["the bot never came to rest"]
        await stage.stop_bot()
        (folder / "slack.txt").write_text(transcript(stage.slack), encoding="utf-8")
        calls = (f"{time.time() - time.perf_counter() + call.at:.3f} {call}\n" for call in stage.slack.calls)
        (folder / "slack-calls.txt").write_text("".join(calls), encoding="utf-8")
        counts = Counts(stage, crowd, script, standing)
        return Outcome(counts.findings() | {"Work left unfinished": unfinished}, counts.totals(), faults.done)


def _backlog(stage):
    return len(stage.slack.delivery.pending) + stage.store.inbox.depth()


def _is_idle(stage, crowd):
    return not stage.slack.delivery.pending and not has_work_due(stage.store, tasks=True) and not crowd.undecided()


async def _at_most(seconds, stage, condition):
    """Whether the condition came true in time."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while not condition():
                await asyncio.sleep(0.25)
                await asyncio.shield(stage.revive_bot())
            return True
    return False
