"""The first word where a warm process cannot be counted on: eight new threads at once, and a resumed thread.

It is timed as in first_word.py, for the slowest of eight mentions that are sent together, and for replies with
`turns.warm_threads: 0`. Slack's rate limits are off.
"""

import asyncio
from collections import defaultdict

from benchmarks.baselines import agent_chat
from benchmarks.report import Row, compared, timing
from benchmarks.rig import Rig, settle

AT_ONCE = 8


async def measure(rig: Rig) -> list[Row]:
    rounds = 2 if rig.is_quick else 6
    return [await _new_threads(rig, rounds), await _resumed(rig, 3 * rounds)]


async def _new_threads(rig: Rig, rounds: int) -> Row:
    slowest: dict[str, list[float]] = defaultdict(list)
    async with rig.bot(rate_limits=False) as bot:
        await bot.first_word("UALICE")
        for _ in range(rounds):
            await bot.rested()
            words = await asyncio.gather(*(bot.first_word(f"UPERSON{number}") for number in range(AT_ONCE)))
            slowest["bot"].append(max(word.seconds for word in words))
            await bot.rested()
            turns = await asyncio.gather(*(agent_chat(rig) for _ in range(AT_ONCE)))
            slowest["baseline"].append(max(seconds for seconds, _ in turns))
    measure = f"The slowest of {AT_ONCE} new threads at once"
    return compared(measure, slowest["bot"], slowest["baseline"], "`agent_chat`", 1 / 2)


async def _resumed(rig: Rig, rounds: int) -> Row:
    ours, baseline = [], []
    async with rig.bot(rate_limits=False, warm_threads=0) as bot:
        root, (_, session_id) = (await bot.first_word("UALICE")).message, await agent_chat(rig)
        await bot.rested()
        for _ in range(rounds):
            await settle()
            ours.append((await bot.first_word("UALICE", root)).seconds)
            await settle()
            baseline.append((await agent_chat(rig, session_id))[0])
    return Row("Follow-up whose process has gone", timing(ours), f"`agent_chat`: {timing(baseline)}")
