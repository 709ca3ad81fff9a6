"""Whether a long history slows the bot. Two bots with databases of different sizes take turns.

One real conversation with an approved Task is copied to 10,000 and to 100,000 turns. Slack's rate limits are off.
"""

import sqlite3
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from axonx_bot.sandbox.model import Request, Step, call
from benchmarks.report import Row, compared
from benchmarks.rig import WAIT_SECONDS, Bot, Rig, answer, settle

USER = "UALICE"
SIZES = (10_000, 100_000)
_TABLES = ("threads", "turns", "inbox", "requests", "steps", "audit", "runs", "outbox")
_IDS = ("id", "thread_id", "turn_id", "request_id", "step_id", "proposal", "destination")
_STRIDE = 1000  # between one copy's IDs and the next's

type Samples = dict[str, list[float]]


async def measure(rig: Rig) -> list[Row]:
    small: Samples = defaultdict(list)
    large: Samples = defaultdict(list)
    async with rig.bot(rate_limits=False) as first, rig.bot(rate_limits=False) as second:
        pairs = ((first, small), (second, large))
        for (bot, _), turns in zip(pairs, SIZES, strict=True):
            await _hold_one_conversation(rig, bot)
            await bot.process.stop()
            _copy_it(bot.database, turns)
        for _ in range(1 if rig.is_quick else 5):
            for bot, samples in pairs:
                samples["Start-up"].append(await _start_up(bot))
        roots = [(await bot.first_word(USER)).message for bot, _ in pairs]
        for _ in range(5 if rig.is_quick else 30):
            for (bot, samples), root in zip(pairs, roots, strict=True):
                await settle()
                samples["Follow-up"].append((await bot.first_word(USER, root)).seconds)
                await settle()
                samples["App Home"].append(await _open_home(bot))
    return [
        compared(f"{name} at {SIZES[1]:,} stored turns", large[name], small[name], f"at {SIZES[0]:,}", 1.2)
        for name in ("Follow-up", "App Home", "Start-up")
    ]


async def _hold_one_conversation(rig: Rig, bot: Bot) -> None:
    """Four turns and an approved Task, so that every table has real rows to copy."""

    def propose(request: Request) -> Step:
        return answer(request) if request.position else call("submit", task="demo", x=1, y=2)

    root = (await bot.first_word(USER)).message
    await bot.first_word(USER, root)
    rig.model.respond = propose
    await bot.deliver(await bot.say(USER, root))
    await bot.quiet()
    rig.model.respond = answer
    card = await bot.slack.until(lambda: next((m for m in bot.slack.thread(root) if "Approve" in m.buttons), None))
    await bot.slack.click(USER, card, "Approve")
    await bot.slack.until(lambda: "Succeeded" in card.content, WAIT_SECONDS)
    await bot.quiet()


def _copy_it(database: Path, turns: int) -> None:
    """Each copy is a thread of the same person's, a minute older than the last."""
    with closing(sqlite3.connect(database)) as db, db:
        copies = turns // db.execute("SELECT count(*) FROM turns").fetchone()[0] - 1
        numbers = f"WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < {copies})"
        for table in _TABLES:
            columns = [row[1] for row in db.execute(f"PRAGMA table_info({table})")]
            db.execute(f"INSERT INTO {table} {numbers} SELECT {', '.join(map(_shifted, columns))} FROM copies, {table}")


def _shifted(column: str) -> str:
    if column in _IDS:
        return f"{column} + n * {_STRIDE}"
    if column == "ts":
        return "iif(ts IS NULL, NULL, printf('%.6f', ts - n * 60))"
    return f"{column} - n * 60" if column.endswith("_at") else column


async def _start_up(bot: Bot) -> float:
    await bot.process.stop()
    await settle()
    began = time.perf_counter()
    await bot.start()
    return time.perf_counter() - began


async def _open_home(bot: Bot) -> float:
    slack = bot.slack
    seen, began = len(slack.calls), time.perf_counter()
    await slack.open_home(USER)
    published = await slack.until(lambda: next((c for c in slack.calls[seen:] if c.method == "views.publish"), None))
    return published.at - began
