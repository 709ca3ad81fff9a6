"""A grouped mean over a large table in the bot's own workspace, from the model's tool call to its result.

The table is a local Parquet file. Slack's rate limits are off.
"""

import asyncio
import json
import time
from pathlib import Path
from statistics import median

import duckdb

from axonx_bot.sandbox.model import Request, Step, call
from benchmarks.report import Row, compared, timing
from benchmarks.rig import Bot, Rig, answer, settle

SIZES = (5_000_000, 50_000_000)
SQL = "SELECT sector, round(avg(pred), 6) FROM t GROUP BY sector ORDER BY sector"
_ROWS = """SELECT (20150101 + i // 5000)::VARCHAR AS trade_date, printf('%06d.SH', i % 5000) AS ts_code,
    'sector ' || (hash(i % 5000) % 30) AS sector, hash(i) % 1000003 / 1000003 AS pred FROM range({}) AS numbers(i)"""


async def measure(rig: Rig) -> list[Row]:
    sizes = [size // 10 for size in SIZES] if rig.is_quick else SIZES
    task_id, files = await asyncio.to_thread(_finished_task, rig, sizes)
    ours, bare = [], []
    async with rig.bot(rate_limits=False) as bot:
        # This shares the Task's folder with the bot, and keeps the bot's database apart from other measures'.
        (bot.database.parents[1] / "base").symlink_to(rig.axonx.workspace / "base")
        for file in files:
            samples = [await _sample(rig, bot, task_id, file) for _ in range(2 if rig.is_quick else 10)]
            ours.append([sample[0] for sample in samples])
            bare.append([sample[1] for sample in samples])
    rig.model.respond = answer
    for file in files:
        file.unlink()
    small, large = (f"Grouped mean over {size:,} rows" for size in sizes)
    return [
        Row(small, timing(ours[0]), f"bare DuckDB: {timing(bare[0])}", "≤ 1 s", median(ours[0]) <= 1),
        Row(large, timing(ours[1]), f"bare DuckDB: {timing(bare[1])}"),
        compared("Its growth at ten times the rows", ours[1], ours[0], f"at {sizes[0]:,}", 10),
    ]


async def _sample(rig: Rig, bot: Bot, task_id: str, file: Path) -> tuple[float, float]:
    """The bot's time, and that of a new connection in a process that has DuckDB loaded. Both must give one result."""
    heard: list[tuple[float, Request]] = []

    def respond(request: Request) -> Step:
        heard.append((time.perf_counter(), request))
        tables = {"t": {"task_id": task_id, "artifact": file.stem}}
        return answer(request) if request.position else call("query_tables", tables=tables, sql=SQL)

    rig.model.respond = respond
    await settle()
    await bot.deliver(message := await bot.say("UALICE"))
    await bot.answered(message)
    await settle()
    began = time.perf_counter()
    with duckdb.connect() as db:
        db.read_parquet(str(file)).create_view("t")
        expected = db.execute(SQL).fetchall()
    bare = time.perf_counter() - began
    (called, _), (returned, request) = heard
    assert [tuple(row) for row in json.loads(request.results[0])["rows"]] == expected, request.results
    return returned - called, bare


def _finished_task(rig: Rig, sizes: list[int] | tuple[int, ...]) -> tuple[str, list[Path]]:
    """A real run, whose record is then given one large artifact for each size."""
    run = rig.axonx.call("submit", task="demo", x=1, y=2)
    task_id = rig.axonx.call("wait_task", task_id=run["task_id"], run_id=run["run_id"])["task_id"]
    folder = rig.axonx.workspace / "base" / task_id
    files = [folder / f"rows_{size}.parquet" for size in sizes]
    record = json.loads((folder / "metadata.json").read_text("utf-8"))
    for size, file in zip(sizes, files, strict=True):
        duckdb.sql(_ROWS.format(size)).write_parquet(str(file))
        stat = file.stat()
        artifact = {"path": file.name, "size": stat.st_size, "revision": f"{stat.st_size}:{stat.st_mtime_ns}"}
        record["output_params"]["artifacts"][file.stem] = artifact
    (folder / "metadata.json").write_text(json.dumps(record), "utf-8")
    while not rig.axonx.call("status", task_id=task_id)["output_params"]["artifacts"]:
        time.sleep(0.1)
    return task_id, files
