"""Eight people at a time, each asking again as soon as they are answered: memory, and how many turns a minute.

They hold threads of four turns in five channels. `memory` is the PSS of the bot and its agent processes, spares
included. `capacity` is the same talk for one minute, including the burst of ten posts that each channel is allowed.
Slack's limit across a workspace is not modelled.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import AsyncExitStack, suppress
from itertools import count

import psutil

from axonx_bot.settings import BotFile
from benchmarks.baselines import bare_client, bare_turn
from benchmarks.report import Row
from benchmarks.rig import Bot, Rig, is_whole_answer, settle

TURNS_A_THREAD = 4
AT_ONCE = BotFile().turns.max_concurrent
WARM = BotFile().turns.warm_threads
PEOPLE = 50  # enough that nobody meets the bot's limit for one person
FLAT = 1.1


async def memory(rig: Rig) -> list[Row]:
    """With the local Slack's rate limits off, so the rate is the machine's."""
    threads = 40 if rig.is_quick else 500
    turns = threads * TURNS_A_THREAD
    service = _megabytes(*psutil.Process().children())
    bare = await _bare_client_megabytes(rig)
    async with rig.bot(rate_limits=False) as bot:
        idle, _ = await _at_rest(bot)
        for _ in range(WARM):
            await bot.first_word("UALICE")
        full, _ = await _at_rest(bot)
        quarters, seconds = [], 0.0
        for _ in range(4):
            began = time.perf_counter()
            await _converse(bot, iter(range(threads // 4)))
            seconds += time.perf_counter() - began
            quarters.append(await _at_rest(bot))
            rig.model.requests.clear()
    each = (full - idle) / WARM
    return [
        Row("Memory, idle", f"{idle:.0f} MB", f"AxonX service: {service:.0f} MB", "≤ 500 MB", idle <= 500),
        Row("Memory for each warm thread", f"{each:.0f} MB", f"bare client: {bare:.0f} MB", "≤ 60 MB", each <= 60),
        _flat(f"Memory by quarter of {turns:,} turns in {threads} threads", [total for total, _ in quarters]),
        _flat("The same, without the agent processes", [own for _, own in quarters]),
        Row("Turns a minute, Slack's rate limits off", f"{60 * turns / seconds:.0f}"),
    ]


def _flat(measure: str, sizes: list[float]) -> Row:
    growth = sizes[-1] / sizes[0]
    shown = f"{', '.join(f'{size:.0f}' for size in sizes)} MB: {growth:.2f}×"
    return Row(measure, shown, "the first quarter", f"≤ {FLAT}×", growth <= FLAT)


async def capacity(rig: Rig) -> list[Row]:
    """The same talk with the limits on. They are counted by the minute, so a quick run overstates the rate."""
    seconds = 10 if rig.is_quick else 60
    async with rig.bot(rate_limits=True) as bot:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await _converse(bot, count())
        answers = list(filter(is_whole_answer, bot.slack.messages.values()))
        refused = Counter(call.method for call in bot.slack.calls if call.error == "ratelimited")
    streamed = sum(answer.stream is not None for answer in answers)
    limited = ", ".join(f"`{method}` {times}" for method, times in refused.most_common())
    return [
        Row("Turns a minute, Slack's rate limits on", f"{60 * len(answers) / seconds:.0f} ({streamed} streamed)"),
        Row("429s met meanwhile", limited or "none"),
    ]


async def _converse(bot: Bot, threads: Iterator[int]) -> None:
    async def one_after_another() -> None:
        for number in threads:
            root = None
            for _ in range(TURNS_A_THREAD):
                message = await bot.say(f"UPERSON{number % PEOPLE}", root)
                await bot.deliver(message)
                await bot.answered(message)
                root = root or message

    await asyncio.gather(*(one_after_another() for _ in range(AT_ONCE)))


async def _at_rest(bot: Bot) -> tuple[float, float]:
    """The bot's memory with its agent processes, and without."""
    await bot.quiet()
    await bot.rested()
    assert bot.process.process
    process = psutil.Process(bot.process.process.pid)
    return _megabytes(process, *process.children(recursive=True)), _megabytes(process)


async def _bare_client_megabytes(rig: Rig) -> float:
    """What one more adds, once the first has paid for the pages that they share."""
    others, sizes = set(psutil.Process().children()), []
    async with AsyncExitStack() as stack:
        for _ in range(5):
            await bare_turn(await stack.enter_async_context(bare_client(rig)))
            await settle()
            sizes.append(_megabytes(*set(psutil.Process().children()) - others))
    return (sizes[-1] - sizes[0]) / (len(sizes) - 1)


def _megabytes(*processes: psutil.Process) -> float:
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total / 1e6
