"""A study of twenty trials, beside a bare script that submits the same Tasks and waits.

Both run two Tasks at a time. The search is timed from the click until it has ended, so it includes reading each trial's
figures and the turn in which the model chooses. Slack's rate limits are on.
"""

import math
import re
from dataclasses import dataclass
from functools import partial
from statistics import median

from axonx_bot.sandbox.model import Request, Step, call
from axonx_bot.store import Store
from benchmarks.plans import PARALLEL, bare_script, timed_approval
from benchmarks.report import Row
from benchmarks.rig import Bot, Rig, answer

TRIALS = 20
BATCHES = (20, 4)
FIXED = {"days": 500}
HOLDOUT_FROM, LAST_SEARCHED = "2025-04-01", "20250331"


@dataclass(frozen=True)
class Times:
    """All are in seconds. The first two are from the click."""

    searched: float
    judged: float
    idle: float
    """For this long in all, the search had no trial that was sent and not yet seen to end."""


async def measure(rig: Rig) -> list[Row]:
    trials = 4 if rig.is_quick else TRIALS
    tasks = [{"task": "stock_backtest", "as_of_date": LAST_SEARCHED, **FIXED, **one} for one in _trials(0, trials)]
    ours: dict[int, list[Times]] = {batch: [] for batch in BATCHES}
    bare = []
    async with rig.bot(rate_limits=True) as bot:
        for _ in range(1 if rig.is_quick else 3):
            for batch in BATCHES:
                ours[batch].append(await _run(rig, bot, trials, batch))
            bare.append(await bare_script(rig.axonx, tasks))
    rig.model.respond = answer
    return [row for batch in BATCHES for row in _rows(trials, batch, ours[batch], median(bare))]


def _rows(trials: int, batch: int, samples: list[Times], bare: float) -> list[Row]:
    searched = median(sample.searched for sample in samples)
    name, ratio = f"A study of {trials} trials in batches of {batch}, to the search's end", searched / bare
    return [
        Row(name, f"{searched:.1f} s: {ratio:.2f}×", f"bare script: {bare:.1f} s", "≤ 1.2×", ratio <= 1.2),
        Row("Of that, with no trial under way", f"{median(sample.idle for sample in samples):.1f} s"),
        Row("The same, to its verdict in Slack", f"{median(sample.judged for sample in samples):.1f} s"),
    ]


def _trials(used: int, wanted: int) -> list[dict[str, int]]:
    return [{"holding_days": number + 1} for number in range(used, wanted)]


def _respond(trials: int, batch: int, request: Request) -> Step:
    if request.position:
        return Step("Done.")
    if found := re.search(r"Trials used: (\d+)", request.prompt):
        used = int(found[1])
        left = _trials(used, min(used + batch, trials))
        return call("run_trials", trials=left) if left else call("finish_study")
    trial = {"task": "stock_backtest", "inputs": FIXED, "vary": {"holding_days": {"min": 1, "max": trials}}}
    limits = {"holdout_from": HOLDOUT_FROM, "max_trials": trials, "max_parallel": PARALLEL}
    return call("submit_study", title="Timed", goal="Find the best holding period.", trial=trial, **limits)


async def _run(rig: Rig, bot: Bot, trials: int, batch: int) -> Times:
    rig.model.respond = partial(_respond, trials, batch)
    began, judged = await timed_approval(bot, "Run a study.")
    with Store.read_only(bot.database) as store:
        events = [(row.event, row.at) for row in store.audit.between(began, math.inf)]
    search = events[: [event for event, _ in events].index("search_ended") + 1]
    assert sum(event == "task_succeeded" for event, _ in search) == trials
    idle, under_way, since = 0.0, 0, began
    for event, at in search:
        idle += (at - since) * (not under_way)
        under_way, since = under_way + (event == "sending") - (event == "task_succeeded"), at
    return Times(search[-1][1] - began, judged, idle)
