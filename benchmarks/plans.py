"""How soon a plan's next step is sent, and a sweep beside a bare script that submits and waits.

The first is timed in a chain of eleven Tasks. The sweep and the script both run two Tasks at a time. Slack's rate
limits are on.
"""

import asyncio
import time
from datetime import datetime
from statistics import median
from typing import Any

from axonx_bot.sandbox.model import call
from axonx_bot.sandbox.service import ScratchService
from axonx_bot.store import Store
from benchmarks.report import Row
from benchmarks.rig import WAIT_SECONDS, Bot, Rig, answer, settle

USER = "UALICE"
PARALLEL = 2
VALUES = list(range(1, 13))


async def measure(rig: Rig) -> list[Row]:
    ours, bare = [], []
    rig.model.respond = rig.model.follow_script
    async with rig.bot(rate_limits=True) as bot:
        chain = [{"name": f"s{n}", "task": "train", "sources": [f"s{n - 1}"] if n else []} for n in range(11)]
        await _run(rig, bot, chain[: 3 if rig.is_quick else None])
        gaps = _gaps(bot, rig.axonx)
        for _ in range(1 if rig.is_quick else 3):
            sweep = {"name": "test", "task": "stock_backtest", "sweep": {"holding_days": VALUES}}
            ours.append(await _run(rig, bot, [sweep]))
            bare.append(await bare_script(rig.axonx, [{"task": "stock_backtest", "holding_days": n} for n in VALUES]))
    rig.model.respond = answer
    ended, ranked = (median(sample[at] for sample in ours) for at in (0, 1))
    ratio, baseline = ended / median(bare), f"bare script: {median(bare):.1f} s"
    gap = f"{median(gaps):.2f} s (slowest {max(gaps):.2f}, n={len(gaps)})"
    return [
        Row("A source's end to its dependant's send", gap, "–", "< 2 s", max(gaps) < 2),
        Row("A sweep of 12, to its last Task's end", f"{ended:.1f} s: {ratio:.2f}×", baseline, "≤ 1.2×", ratio <= 1.2),
        Row("The same, to its ranking in Slack", f"{ranked:.1f} s"),
    ]


async def timed_approval(bot: Bot, words: str) -> tuple[float, float]:
    """Asks and approves. Gives the time of the click, and the seconds from then until the ending is in Slack."""
    slack = bot.slack
    root = await slack.say(USER, f"<@{slack.bot_user}> {words}")
    card = await slack.until(lambda: next((m for m in slack.thread(root) if "Approve" in m.buttons), None), 60)
    await bot.quiet()
    await settle()
    began = time.time()
    await slack.click(USER, card, "Approve")
    await slack.until(lambda: any("has ended" in message.content for message in slack.thread(root)[2:]), WAIT_SECONDS)
    shown = time.time() - began
    await bot.quiet()
    return began, shown


async def _run(rig: Rig, bot: Bot, steps: list[dict[str, Any]]) -> tuple[float, float]:
    """Seconds from the click until the bot has seen the last Task end, and until the result is in Slack."""
    words = f"plan {time.monotonic()}"
    rig.model.on(words, call("submit_plan", title="Timed", max_parallel=PARALLEL, steps=steps), "Proposed.")
    began, shown = await timed_approval(bot, words)
    with Store.read_only(bot.database) as store:
        request = store.requests.get(store.requests.last_id())
    assert all(map(request.has_succeeded, request.steps))
    return max(run.ended_at or 0 for run in request.runs.values()) - began, shown


def _gaps(bot: Bot, axonx: ScratchService) -> list[float]:
    """From AxonX's own record of a Task's end to the audit row that is written just before the next is sent."""
    with Store.read_only(bot.database) as store:
        sends = [row for row in store.audit.between(0, float("inf")) if row.event == "sending"]
    ends = [axonx.call("status", task_id=row.task_id)["finished_at"] for row in sends]
    return [row.at - datetime.fromisoformat(end).timestamp() for end, row in zip(ends, sends[1:], strict=False)]


async def bare_script(axonx: ScratchService, tasks: list[dict[str, Any]]) -> float:
    left = iter(tasks)

    def work() -> None:
        for task in left:
            run = axonx.call("submit", **task)
            axonx.call("wait_task", task_id=run["task_id"], run_id=run["run_id"])

    await settle()
    began = time.time()
    await asyncio.gather(*(asyncio.to_thread(work) for _ in range(PARALLEL)))
    return time.time() - began
