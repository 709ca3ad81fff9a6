"""What it costs to watch for endings and to search among many finished Tasks. It has an AxonX of its own.

The watcher and its index are off and then on, beside 50,000 finished Tasks that were written to disk. A bot with no
alerts then makes five searches with `find_runs`.
"""

import asyncio
import gc
import json
import os
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import aiohttp
import psutil

from axonx_bot.runs.index import RunIndex
from axonx_bot.runs.watcher import LISTED_A_SECOND, Watcher
from axonx_bot.sandbox.model import Request, Step, call
from axonx_bot.sandbox.run_records import write_run
from axonx_bot.sandbox.service import ScratchService
from axonx_bot.service import Service, Status
from axonx_bot.store import Store
from axonx_bot.support.redaction import Redactor
from axonx_bot.wording import Words
from benchmarks.report import Row
from benchmarks.rig import WAIT_SECONDS, Rig, answer

TASKS = 50_000
TICK_SECONDS = 0.005


class _Listener:
    def __init__(self) -> None:
        self.delays: dict[str, float] = {}

    def is_wanted(self) -> bool:
        return True

    def on_ended(self, status: Status) -> None:
        assert status.finished_at
        self.delays[status.run_id] = time.time() - status.finished_at.timestamp()

    async def delay(self, run_id: str) -> float:
        await asyncio.wait_for(_until(lambda: run_id in self.delays, 0.5), WAIT_SECONDS)
        return self.delays[run_id]


@dataclass(frozen=True)
class _Cost:
    bot: float
    axonx: float
    """Both are shares of one core."""
    longest_stall: float
    seconds: float


async def measure(rig: Rig) -> list[Row]:
    tasks, seconds = (500, 3) if rig.is_quick else (TASKS, 15)
    folder = rig.folder / "watching"
    axonx, listener = ScratchService(folder), _Listener()
    for number in range(tasks):
        state = "succeeded" if number % 20 else "failed"
        write_run(axonx.workspace, f"base#demo#run-{number}", state, **_as_a_worker_leaves_it(folder, number, state))
    await asyncio.to_thread(os.sync)  # Otherwise the bot's first wait for the disk would be for all these files.
    with axonx, Store.open(folder / "bot.sqlite3") as store:
        async with aiohttp.ClientSession() as http, asyncio.TaskGroup() as group:
            service = Service(http, axonx.url, axonx.token, Redactor([]), Words("en"))
            index = RunIndex(store, service, Redactor([]))
            gc.freeze()  # The bot does the same once it has loaded.
            off = await _cost(axonx, asyncio.sleep(seconds))
            watching = group.create_task(Watcher(store, service, index, [listener]).lanes.run())
            first_look = await _cost(axonx, _until(store.seen_runs.watched_targets))
            indexing = await _cost(axonx, _until(lambda: not store.ended_runs.count_untraced("", 1)))
            assert store.ended_runs.holder("", "base#demo#run-1").inputs == {"x": 1, "y": 2}
            # The second is written just after the IDs were read, so it waits for one whole round of the watcher.
            await listener.delay(write_run(axonx.workspace, "base#demo#first", "succeeded"))
            unseen = write_run(axonx.workspace, "base#demo#second", "succeeded")
            short = await asyncio.to_thread(axonx.call, "submit", task="demo", x=1, y=1)
            polling = await _cost(axonx, listener.delay(unseen))
            delays = [await listener.delay(run_id) for run_id in (short["run_id"], unseen)]
            listing = await _cost(axonx, index.read_listing("", "succeeded"))
            watching.cancel()
        search = await _search(Rig(folder, rig.model, axonx, rig.is_quick), tasks)
    # The longest list is read too seldom to wait for, so one reading is spread over the time between two.
    share = listing.seconds / (tasks / LISTED_A_SECOND)
    bot, service_cpu = polling.bot + share * listing.bot, polling.axonx + share * listing.axonx
    stall = max(cost.longest_stall for cost in (first_look, indexing, polling, listing))
    at = f"Watching at {tasks:,} finished Tasks"
    return [
        Row(f"{at}: the bot's CPU", f"{bot:.1%}", f"off: {off.bot:.1%}", "≤ 2% more", bot - off.bot <= 0.02),
        Row(f"{at}: AxonX's CPU", f"{service_cpu:.1%}", f"off: {off.axonx:.1%}"),
        Row(
            f"{at}: longest stall of the event loop",
            f"{1000 * stall:.0f} ms",
            f"off: {1000 * off.longest_stall:.0f} ms",
            "≤ 100 ms",
            stall <= 0.1,
        ),
        Row(f"{at}: the first look", f"{first_look.seconds:.1f} s"),
        Row(f"{at}: until the first index is whole", f"{first_look.seconds + indexing.seconds:.1f} s"),
        Row(f"{at}: from a short Task's success until it is seen", f"{delays[0]:.1f} s"),
        Row(f"{at}: the same for one that AxonX never listed as active", f"{delays[1]:.1f} s"),
        Row(f"`find_runs` at {tasks:,} finished Tasks: slowest search", f"{search:.2f} s", "", "< 1 s", search < 1),
    ]


async def _search(rig: Rig, tasks: int) -> float:
    """Times each search through a real bot, from the model's call until the model has the result."""
    searches: list[tuple[dict[str, Any], int]] = [
        ({}, tasks + 3),
        ({"inputs": {"x": 7}}, 1),
        ({"inputs": {"y": 2}, "task": "run-", "state": "failed"}, tasks // 20),
        ({"who": "me"}, 0),
        ({"task": "nothing-like-it"}, 0),
    ]
    times: list[float] = []

    def respond(request: Request) -> Step:
        times.append(time.perf_counter())
        if (done := len(request.results)) < len(searches):
            return call("find_runs", **searches[done][0])
        return answer(request)

    async with rig.bot(rate_limits=False) as bot:
        with Store.read_only(bot.database) as store:
            await _until(lambda: store.ended_runs.last_id() == tasks + 3 and not store.ended_runs.count_untraced("", 1))
        rig.model.respond = respond
        try:
            await bot.deliver(message := await bot.say("UALICE"))
            await bot.answered(message)
        finally:
            rig.model.respond = answer
    totals = [json.loads(result)["total"] for result in rig.model.requests[-1].results]
    assert totals == [total for _, total in searches], totals
    return max(later - earlier for earlier, later in pairwise(times))


async def _until(condition: Callable[[], object], seconds: float = 0.05) -> None:
    while not condition():  # noqa: ASYNC110 - the watcher signals nothing
        await asyncio.sleep(seconds)


def _as_a_worker_leaves_it(folder: Path, number: int, state: str) -> dict[str, object]:
    """Gives the fields that make a listing as long as a real one."""
    return {
        "input_params": {"x": number, "y": 2},
        "pid": 10_000 + number,
        "machine_id": "0" * 64,
        "process_started_at": "2026-01-01T00:00:00.000000Z",
        "log_path": str(folder / "logs" / f"2026-01-01_00-00-00_{number}.log"),
        "error": "RuntimeError: The model diverged." if state == "failed" else "",
        "steps": [{"name": "compute", "state": "done"}],
    }


async def _cost(axonx: ScratchService, work: Awaitable[object]) -> _Cost:
    """The bot's share includes the ticks that time the event loop, with the watcher on or off."""
    children = psutil.Process().children()
    service = next(child for child in children if str(axonx.config_path) in child.cmdline())
    before = time.process_time(), sum(service.cpu_times()[:2])
    began = last = time.monotonic()
    stall, working = 0.0, asyncio.ensure_future(work)
    while not working.done():
        await asyncio.sleep(TICK_SECONDS)
        stall, last = max(stall, time.monotonic() - last - TICK_SECONDS), time.monotonic()
    await working
    spent = time.process_time() - before[0], sum(service.cpu_times()[:2]) - before[1]
    return _Cost(spent[0] / (last - began), spent[1] / (last - began), stall, last - began)
