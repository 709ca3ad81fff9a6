"""The event loop's longest stall, seen from outside: the slowest answer of /healthz, asked 100 times a second."""

import asyncio
import http.client
import shutil
import sqlite3
import threading
import time
from collections.abc import Awaitable
from contextlib import closing
from pathlib import Path

from axonx_bot.sandbox.bot import set_up
from axonx_bot.sandbox.model import Request, Step, call
from axonx_bot.sandbox.service import HOST, ScratchService, free_port
from axonx_bot.sandbox.slack import LocalSlack, Message
from benchmarks.report import Row
from benchmarks.rig import WAIT_SECONDS, Bot, Rig, answer, settle

USER = "UALICE"
TARGET_SECONDS = 0.5
LOCK_SECONDS = 20
# An output just under the limit on an answer is read whole, and so costs more than one over it.
OUTPUTS = ((20, "text"), (20, "numbers"), (15, "text"), (15, "numbers"))


async def measure(rig: Rig) -> list[Row]:
    folder, port = rig.folder / "stalls", free_port()
    with ScratchService(folder / "axonx", plugins=[_install_plugin(folder / "site")]) as axonx:
        async with LocalSlack() as slack:
            slack.rate_limits = False
            set_up(folder / "bot", slack, rig.model, axonx, {"monitor": {"port": port}})
            bot = Bot(folder / "bot", slack)
            try:
                await bot.start()
                await settle()
                rows = [
                    await _row(
                        f"a Task's output of {size} MB of {shape}", port, _run_task(rig, axonx, bot, size, shape)
                    )
                    for size, shape in (OUTPUTS[:1] if rig.is_quick else OUTPUTS)
                ]
                seconds = 1 if rig.is_quick else LOCK_SECONDS
                return [*rows, await _row(f"the database locked for {seconds} s", port, _hold_lock(bot, seconds))]
            finally:
                await bot.process.stop()


async def _row(load: str, port: int, work: Awaitable[None]) -> Row:
    done = threading.Event()
    probing = asyncio.create_task(asyncio.to_thread(_slowest_answer, port, done))
    try:
        await work
    finally:
        done.set()
    stall = await probing
    shown, target = f"{1000 * stall:.0f} ms", f"< {1000 * TARGET_SECONDS:.0f} ms"
    return Row(f"Longest stall, with {load}", shown, "Slack's deadline: 3 s", target, stall < TARGET_SECONDS)


def _slowest_answer(port: int, done: threading.Event) -> float:
    slowest = 0.0
    with closing(http.client.HTTPConnection(HOST, port, timeout=WAIT_SECONDS)) as connection:
        while not done.wait(0.01):
            began = time.perf_counter()
            connection.request("GET", "/healthz")
            connection.getresponse().read()
            slowest = max(slowest, time.perf_counter() - began)
    return slowest


async def _run_task(rig: Rig, axonx: ScratchService, bot: Bot, megabytes: int, shape: str) -> None:
    """The bot follows it to its end, the model reads its status, and a person asks for its status and its log."""
    slack, name = bot.slack, f"{shape}-{megabytes}"
    task_id = f"base#bulky#{name}"

    def read_status(request: Request) -> Step:
        return answer(request) if request.position else call("status", task_id=task_id)

    def messages() -> list[Message]:
        return [message for thread in slack.channels["CRESEARCH"].threads.values() for message in thread]

    # AxonX copies a Task's whole output for each call about it, and may still be at work for the one before.
    await asyncio.to_thread(axonx.call, "list_task_ids")
    await settle()
    rig.model.respond = read_status
    await slack.command(USER, "/axonx", f"submit bulky task_name={name} megabytes={megabytes} shape={shape}")
    card = await slack.until(lambda: next((m for m in messages() if "Approve" in m.buttons), None), WAIT_SECONDS)
    await slack.click(USER, card, "Approve")
    await slack.until(lambda: "Run again" in card.buttons, WAIT_SECONDS)
    await bot.deliver(question := await bot.say(USER))
    await bot.answered(question)
    rig.model.respond = answer
    expected = "over 16 MB" if megabytes > 16 else "scores: "
    assert "Succeeded" in card.content and expected in card.content, card.content
    assert ("over 16 MB" if megabytes > 16 else "call again with part=") in rig.model.requests[-1].results[0]
    await slack.command(USER, "/axonx", f"status {task_id}")
    await slack.until(lambda: any(m.only_for and task_id in m.content for m in messages()), WAIT_SECONDS)
    await slack.click(USER, card, "Log")
    await slack.until(lambda: any(message.files for message in slack.thread(card)), WAIT_SECONDS)


async def _hold_lock(bot: Bot, seconds: float) -> None:
    """As a `sqlite3` shell would that was left in a transaction, while ten people ask something."""
    with closing(sqlite3.connect(bot.database, timeout=WAIT_SECONDS)) as other:
        other.execute("BEGIN IMMEDIATE")
        for number in range(10):
            await bot.deliver(await bot.say(f"UPERSON{number}"))
        await asyncio.sleep(seconds)
    await bot.deliver(question := await bot.say(USER))
    await bot.answered(question)


def _install_plugin(site: Path) -> Path:
    shutil.copytree(Path(__file__).parent / "plugin", site / "bench_plugin")
    info = site / "bench_plugin-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: bench-plugin\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[axonx.plugins]\nbench = bench_plugin\n")
    return site
