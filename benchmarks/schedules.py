"""What schedules cost while none of them is due.

It takes the CPU of an idle bot with no schedule, with 25 that are not due, and with 25 more that wait for a Task.
"""

import asyncio
import time
from datetime import UTC, datetime, timedelta
from typing import Any

import psutil

from axonx_bot.sandbox.model import call
from benchmarks.report import Row
from benchmarks.rig import Bot, Rig, answer

SCHEDULES = 25
TASKS = 48


async def measure(rig: Rig) -> list[Row]:
    """Each figure is of the bot's whole process. The second includes the watcher, which `watching` measures alone."""
    seconds, cron = 10 if rig.is_quick else 60, f"0 {(datetime.now(UTC) + timedelta(hours=12)).hour} * * *"
    rig.model.respond = rig.model.follow_script
    async with rig.bot(rate_limits=False) as bot:
        none = await _idle_share(bot, seconds)
        await _approve(rig, bot, {"cron": cron, "timezone": "UTC"})
        by_time = await _idle_share(bot, seconds)
        await _approve(rig, bot, {"after_task": "demo"})
        by_task = await _idle_share(bot, seconds)
    rig.model.respond = answer
    what = f"{SCHEDULES} idle schedules of {TASKS} Tasks: the bot's CPU"
    return [
        Row(what, f"{by_time:.1%}", f"none: {none:.1%}", "< 1% more", by_time - none < 0.01),
        Row(f"The same, with {SCHEDULES} more that wait for a Task", f"{by_task:.1%}", f"none: {none:.1%}"),
    ]


async def _approve(rig: Rig, bot: Bot, schedule: dict[str, Any]) -> None:
    """Two people take turns, since one may send only so many messages a minute."""
    for first in range(0, SCHEDULES, 5):
        user, words = ("UALICE", "UBOB")[first % 2], f"schedules {time.monotonic()}"
        sweeps = [{"epochs": list(range(number + 1, number + 1 + TASKS))} for number in range(first, first + 5)]
        plans = [{"title": "Idle", "steps": [{"name": "fit", "task": "train", "sweep": sweep}]} for sweep in sweeps]
        rig.model.on(words, *(call("submit_plan", **plan, schedule=schedule) for plan in plans), "Proposed.")
        root = await bot.slack.say(user, f"<@{bot.slack.bot_user}> {words}")
        await bot.quiet()
        cards = [message for message in bot.slack.thread(root) if "Approve" in message.buttons]
        for card in cards:
            await bot.slack.click(user, card, "Approve")
        await bot.quiet()
        assert sum("Pause" in card.buttons for card in cards) == len(plans), [card.content for card in cards]


async def _idle_share(bot: Bot, seconds: float) -> float:
    """Gives the share of one core that the bot's process takes once it has nothing left to do."""
    await bot.quiet()
    await bot.rested()
    assert bot.process.process
    process, began = psutil.Process(bot.process.process.pid), time.monotonic()
    before = sum(process.cpu_times()[:2])
    await asyncio.sleep(seconds)
    return (sum(process.cpu_times()[:2]) - before) / (time.monotonic() - began)
