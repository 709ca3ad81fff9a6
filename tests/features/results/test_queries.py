"""`query_tables`, on the results of real Tasks."""

import csv
import io
import json
import sys
from contextlib import AsyncExitStack
from dataclasses import replace
from datetime import date

import aiohttp
import polars as pl
import pytest

from axonx_bot.app import load_settings
from axonx_bot.features.results.query_posts import chart_of
from axonx_bot.features.results.query_tables import TableQueries
from axonx_bot.runs import table_cache
from axonx_bot.runs.index import RunIndex
from axonx_bot.runs.runs import Runs
from axonx_bot.runs.sql import Rows
from axonx_bot.sandbox.model import Step
from axonx_bot.service import Service
from axonx_bot.store import Store
from axonx_bot.support.isolated import Isolated
from axonx_bot.support.refusals import Refusal
from axonx_bot.support.slots import person
from axonx_bot.support.text import csv_cell
from axonx_bot.wording import Words
from tests.features.tasks.helpers import files
from tests.world import ALICE


def table(task_id, artifact):
    return {"task_id": task_id, "artifact": artifact}


async def results(bot, *calls):
    """Several queries in one turn. Gives the thread's root, and what each returned."""
    words = f"query {len(bot.model.requests)}."
    bot.model.on(words, Step(calls=[("query_tables", arguments) for arguments in calls]))
    return await bot.ask(words), bot.model.requests[-1].results


@pytest.fixture
async def direct(world, research):
    """The queries with no bot around them, in a workspace of their own, and each preview's offset."""
    world.configure()
    settings, previews = load_settings(), []

    class Counting(Service):
        async def ask(self, kind, job, arguments=None, *rest):
            previews.extend([arguments["offset"]] if job == "preview_file" else [])
            return await super().ask(kind, job, arguments, *rest)

    async with aiohttp.ClientSession() as http, AsyncExitStack() as stack:
        store = stack.enter_context(Store.open(world.folder / "names.sqlite3"))
        service = Counting(http, world.axonx.url, world.axonx.token, settings.redactor(), Words("en"))
        runs = Runs(
            store, service, RunIndex(store, service, settings.redactor()), settings, settings.redactor(), Words("en")
        )
        yield TableQueries(runs.tables, settings.redactor()), runs, previews


async def path(runs, table, most_copied=None):
    async with runs.tables.local_file(table, most_copied) as file:
        return file


def share(world, research, kind):
    (world.folder / ".axonx").mkdir(exist_ok=True)
    (world.folder / ".axonx" / kind).symlink_to(research.service.workspace / kind)


@pytest.mark.slow
async def test_the_model_learns_the_columns_mends_its_mistakes_and_posts_its_answer(bot, research):
    share(bot, research, "backtest")
    daily = {"d": table(research.backtest, "daily")}
    both = daily | {"p": table(research.backtest, "all_positions")}
    joined = "SELECT count(*) FROM d JOIN p USING (trade_date) WHERE top_n = 5 AND top5_net_return < 0"
    root, (described, column, artifact, task, counted) = await results(
        bot,
        {"tables": {"s": table(research.backtest, "Summary")}},
        {"tables": daily, "sql": "SELECT top10_netreturn FROM d"},
        {"tables": {"d": table(research.backtest, "position")}},
        {"tables": {"d": table(research.backtest[:-1] + "t", "daily")}},
        {"tables": both, "sql": joined},
    )

    assert json.loads(described)["tables"]["s"]["columns"]["period_type"] == "VARCHAR: month, overall, quarter, year"
    assert '"top10_net_return"' in column
    assert "nearest first: positions" in artifact
    assert f"Nearest: {research.backtest}" in task
    days, held = (research.table(research.backtest, name) for name in ("all_daily", "all_positions"))
    losing = days.filter(pl.col("top5_net_return") < 0).join(held.filter(top_n=5), on="trade_date")
    assert json.loads(counted)["rows"] == [[losing.height]]
    assert len(bot.slack.thread(root)) == 2  # the question and the answer: no card, and no post

    awkward = (
        f"SELECT '=1+1' AS \"@a\", -0.5 AS b, '<!channel> 平安' AS c, '{bot.axonx.token}' AS d, '/srv/data/x.csv' AS e"
    )
    root, (wide, _, _, line, empty) = await results(
        bot,
        {"tables": daily, "sql": "FROM d", "post": "table"},
        {"tables": daily, "sql": awkward, "post": "csv"},
        {"tables": daily, "sql": awkward, "post": "table"},
        {"tables": daily, "sql": "SELECT trade_date, top5_net_value, top10_net_value FROM d", "post": "line"},
        {"tables": daily, "sql": "FROM d WHERE false", "post": "bar"},
    )

    posted = await bot.shown(root, "FROM d\n")
    assert f"of {days.height} rows. Only the first 20 of {days.width} columns fit." in posted.content
    assert f"-- d: daily of {research.backtest}\nFROM d" in posted.content
    assert f"{days['top5_net_value'][1]:.6g}" in posted.content
    assert json.loads(wide)["posted"] in posted.content
    assert json.loads(wide)["rows"][-1].endswith(f"OFFSET by {len(json.loads(wide)['rows']) - 1}]")
    *read, gap = json.loads(line)["rows"]
    assert (len(line) <= 4000, json.loads(line)["posted"][-4:]) == (True, ".png")
    assert gap.startswith(f"[…{days.height - len(read)} more items: only your copy is cut here; to read on, leave out")
    assert "no rows" in json.loads(empty)["posted"]
    sheet, chart = sorted(files(bot, root), key=lambda file: file.name[-3:])
    assert list(csv.reader(io.StringIO(sheet.data.decode("utf-8-sig")))) == [
        ["'@a", "b", "c", "d", "e"],
        ["'=1+1", "-0.5", "<!channel> 平安", "[secret]", "…/x.csv"],
    ]
    assert chart.data.startswith(b"\x89PNG")
    assert not bot.slack.pings

    long = f"SELECT repeat('x', 49) AS a, repeat('y', 49) AS b FROM range(99) -- {'z' * 3800} end"
    root, _ = await results(bot, {"tables": daily, "sql": long, "post": "table"})
    assert (await bot.shown(root, "Rows: 99")).content.count("x" * 49) == 99
    await bot.shown(root, "z end")
    assert bot.axonx.token not in bot.transcript()


async def test_a_table_is_paged_once_for_each_revision_or_else_read_in_place(world, research, direct):
    queries, runs, previews = direct
    tables = {
        "d": await runs.table(research.backtest, "daily", None),
        "f": await runs.table(research.factors, "factor_analysis.csv", "local"),
    }
    everything = "FROM d POSITIONAL JOIN f"

    copied = await queries.select(tables, everything, 1000)
    assert previews == [0, 100, 0]
    assert len(copied.rows) == research.table(research.backtest, "all_daily").height
    await path(runs, tables["d"])
    assert len(previews) == 3
    await path(runs, replace(tables["f"], revision="1:2"))
    assert len(previews) == 4

    share(world, research, "backtest")
    share(world, research, "analysis")
    assert (await path(runs, tables["d"])).samefile(research.path(research.backtest, "all_daily"))
    assert await queries.select(tables, everything, 1000) == copied

    # The same name on this host, but another run: the folder is not the service's.
    other = replace(tables["f"], status=tables["f"].status.model_copy(update={"run_id": "another"}))
    with pytest.raises(Refusal, match="replaced or deleted"):
        await path(runs, other)
    assert len(list((world.folder / ".axonx/agent/tables").iterdir())) == 3


async def test_copies_have_limits(world, research, direct, monkeypatch):
    queries, runs, previews = direct
    factors, daily = (
        await runs.table(research.factors, "factor_analysis", None),
        await runs.table(research.backtest, "daily", None),
    )
    with pytest.raises(Refusal, match="too large to fetch: the limit is 200 rows"):
        await path(runs, daily, 200)
    assert previews == [0]

    monkeypatch.setattr(table_cache, "MAX_KEPT_BYTES", 1)
    both = await queries.describe({"a": factors, "b": replace(factors, revision="2")})
    assert both["a"].rows == both["b"].rows > 0

    queries.isolated.seconds = 0.001
    with pytest.raises(Refusal, match=r"Copying the table daily of .* took over"):
        await runs.tables.read(daily, ["trade_date"])
    assert [*(world.folder / ".axonx/agent").glob("tables/*"), *(world.folder / ".axonx/agent").glob("scratch/*")] == []


async def test_what_cannot_be_queried_is_refused_with_the_reason(world, research, direct):
    queries, runs, _ = direct
    factors = await runs.table(research.factors, "factor_analysis", None)

    with pytest.raises(Refusal, match="one of its children"):
        await runs.table(research.chain, "daily", None)
    with pytest.raises(Refusal, match="plain SQL name"):
        await queries.describe({"../x": factors})
    if sys.platform == "linux":
        with pytest.raises(Refusal, match="more than its 2048 MB"):
            await queries.select({"f": factors}, "SELECT len(repeat('x', 3000000000))", 1)
    queries.isolated.seconds = 0.5
    with pytest.raises(Refusal, match=r"stopped at its limit of 0\.5 s"):
        await queries.select({"f": factors}, "SELECT sum(hash(range)) FROM range(100000000000)", 1)

    folder = world.folder / ".axonx" / factors.folder
    folder.mkdir(parents=True)
    (folder / "metadata.json").write_text(json.dumps({"run_id": factors.status.run_id}))
    (folder / factors.inside).symlink_to(world.folder / ".env")
    with pytest.raises(Refusal, match="leads out of its Task's folder"):
        await queries.describe({"f": factors})


async def test_files_and_queries_come_out_of_the_askers_own_share(bot, research, monkeypatch):
    served, run = [], Isolated.run

    async def noting(isolated, function, *arguments):
        served.append((function.__name__, person.get()))
        return await run(isolated, function, *arguments)

    monkeypatch.setattr(Isolated, "run", noting)
    query = {"tables": {"f": table(research.factors, "factor_analysis")}, "sql": "SELECT 1"}
    bot.model.on("count these", Step(calls=[("query_tables", query)]))
    await bot.ask("count these", files=[bot.slack.add_file("a.txt", b"12345678", "text/plain")])

    assert served == [("read_file", ALICE), ("select", ALICE)]


def test_a_line_puts_axonxs_dates_in_order_and_leaves_gaps():
    chart = chart_of(Rows(["day", "ic"], [[20240103, "inf"], [20240102, 0.5]], False), "line", "")

    assert (chart.x, chart.series) == ([date(2024, 1, 2), date(2024, 1, 3)], {"ic": [0.5, None]})


@pytest.mark.parametrize(
    ("found", "reason"),
    [
        (Rows(["x", "y"], [[1, 2]], True), "at most 1 rows"),
        (Rows(["x"], [[1]], False), "a column for x"),
        (Rows(["x", "y", "y"], [[1, 2, 3]], False), "its own name"),
        (Rows(["x", "y"], [[1, "up"]], False), "y does not"),
        (Rows(["x", "y"], [[1, 2], [1, 3]], False), "one row for each x"),
    ],
)
def test_a_chart_that_would_mislead_is_refused(found, reason):
    with pytest.raises(Refusal, match=reason):
        chart_of(found, "line", "")


def test_a_negative_number_stays_a_number_in_a_spreadsheet_and_a_sum_does_not():
    cells = [csv_cell(value) for value in (-3, -1.5e-07, "-1+1", "-1\n=A1", None)]

    assert cells == ["-3", "-1.5e-07", "'-1+1", "'-1\\n=A1", ""]
