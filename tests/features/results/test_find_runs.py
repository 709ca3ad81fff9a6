import json
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from axonx_bot.features.results.find_runs import read_period
from axonx_bot.features.results.index_search import IndexSearch
from axonx_bot.sandbox.model import Step, call
from axonx_bot.service import Status
from axonx_bot.store import Store
from axonx_bot.store.ended_runs import Details
from axonx_bot.support.refusals import Refusal
from tests.features.tasks.helpers import approve, command, held, home, job, release, unique
from tests.world import ALICE, BOB

NOW = datetime(2026, 3, 10, 1, 30, tzinfo=ZoneInfo("Asia/Shanghai"))


async def find(bot, *searches, user=ALICE, **where):
    words = f"find {len(bot.model.requests)}."
    bot.model.on(words, Step(calls=[("find_runs", search) for search in searches]))
    await bot.ask(words, user, **where)
    return [json.loads(result) for result in bot.model.requests[-1].results]


@pytest.mark.slow
async def test_a_run_is_found_with_its_inputs_and_its_thread_only_where_that_can_be_seen(bot, research):
    name = unique("private")
    bot.slack.add_channel("CDESK", "desk", "group").members = [ALICE]
    bot.model.on("try it", call("submit", **held(name)))
    root = await bot.ask("try it", channel="CDESK")
    [card] = bot.cards(root)
    await bot.click(ALICE, card, "Approve")
    await bot.until(lambda: "Log" in card.buttons)
    inputs = f"seconds=170 until_file={name}"
    try:
        assert f"`base#slow#{name}` · `{inputs}`" in await home(bot, ALICE)
        await bot.until(lambda: "Running" in card.content)
        assert f"`base#slow#{name}` · `seconds=170.0 until_file={name}`" in await command(bot, "tasks running", BOB)
    finally:
        release(bot.axonx, name)
    await bot.quiet(tasks=True)

    mine, misspelt, by_inputs, tomorrow = await find(
        bot,
        {"who": "@alice", "since": "7d"},
        {"who": "Alise"},
        {"inputs": {"until_file": name, "seconds": "170"}, "state": "succeeded"},
        {"who": "me", "since": "2999-01-01"},
        channel="DALICE",
    )
    [run] = mine["runs"]
    assert (run["task_id"], run["who"], run["state"]) == (f"base#slow#{name}", "Alice", "succeeded")
    assert f"/archives/CDESK/p{card.ts.replace('.', '')}?thread_ts={root.ts}" in run["thread"]
    assert (misspelt["total"], misspelt["people_with_such_runs"]) == (0, ["Alice"])
    assert (by_inputs["runs"], tomorrow["runs"]) == ([run], [])

    # Bob cannot see the channel. Alice can, but not everyone in the one where she asks.
    for user, channel in ((BOB, "DBOB"), (ALICE, "CRESEARCH")):
        hers, nobodys, by_name = await find(
            bot, {"who": "Alice"}, {"who": "Zoe"}, {"task": name}, user=user, channel=channel
        )
        assert hers | {"now": ""} == nobodys | {"now": ""}
        assert "people_with_such_runs" not in hers
        assert by_name["runs"] == [{key: value for key, value in run.items() if key not in ("who", "thread")}]

    await job(bot.axonx, "delete_tasks", task_ids=[run["task_id"]])
    [deleted] = await find(bot, {"task": name}, channel="CDESK")
    assert (deleted["runs"][0]["inputs"], deleted["runs"][0]["thread"]) == (inputs, run["thread"])
    assert "does not list this run now" in deleted["runs"][0]["note"]
    assert (await find(bot, {"task": name}))[0]["total"] == 0

    [chain] = await find(bot, {"task": "#shared"})
    results = {row["task_id"]: row.get("result") for row in chain["runs"]}
    daily = research.table(research.backtest, "all_daily")
    net, benchmark = daily["top10_net_value"][-1] - 1, (daily["benchmark_universe_return"] + 1).product() - 1
    window = f"{daily['trade_date'][0]} to {daily['trade_date'][-1]}"
    assert results[research.chain] == results[research.backtest]
    assert results[research.backtest] == (
        f"Top 10 {net:+.2%} net of costs, benchmark {benchmark:+.2%}, {window}. It also has Top 5"
    )
    [misspelt, latest] = await find(bot, {"task": "sharde"}, {"task": "shared", "limit": 1})
    assert (misspelt["runs"], misspelt["similar_task_ids"][0].rpartition("#")[2]) == ([], "shared")
    assert (len(latest["runs"]), latest["next_offset"]) == (1, 1)
    factors = research.table(research.factors, "factor_analysis").rows()
    assert max(factors, key=lambda row: abs(row[1]))[0] in results[research.factors]
    assert {"daily", "summary", "positions"} <= set(chain["tables"]["backtest_model"])


async def test_a_large_index_is_searched_as_it_is_and_says_what_it_may_lack(bot, monkeypatch):
    monkeypatch.setattr("axonx_bot.runs.index.SMALL_INDEX", -1)
    name = unique("short")
    await approve(bot, task="demo", x=1, y=2, task_name=name)
    await bot.quiet(tasks=True)

    [found] = await find(bot, {"inputs": {"task_name": name, "y": 2.0}})

    assert [(run["name"], run["inputs"], "note" in run) for run in found["runs"]] == [("R1", "x=1 y=2", False)]
    assert list(found["index_is_behind"]) == ["local"]


@pytest.mark.slow
async def test_a_composites_children_belong_to_the_person_who_started_it(bot):
    name = unique("chain")
    await approve(bot, user=BOB, task="research_chain", task_name=name, days=200, epochs=5)
    await bot.quiet(tasks=True)

    [found] = await find(bot, {"who": "UBOB", "task": "train"})

    assert [(run["task_id"], run["who"]) for run in found["runs"]] == [(f"train#fit_model#{name}", "Bob")]
    assert found["runs"][0]["inputs"] == "epochs=5 days=200 source_tasks=R2"
    assert f"etl#build_dataset#{name}" in await command(bot, "status R2")


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("Today", "03-10 00:00", None),
        ("yesterday..yesterday", "03-09 00:00", "03-10 00:00"),
        ("2w", "02-24 01:30", None),
        ("20260301 .. 2026-03-07", "03-01 00:00", "03-08 00:00"),
        ("2026-03-01T00:00Z..12h", "03-01 08:00", "03-09 13:30"),
    ],
)
def test_a_period_is_read_in_the_askers_time_zone(text, start, end):
    moments = [moment and f"{moment.astimezone(NOW.tzinfo):%m-%d %H:%M}" for moment in read_period(text, NOW)]

    assert moments == [start, end]


@pytest.mark.parametrize("text", ["last week", "2026-13-01", "99999999999d", "today..yesterday", "..today"])
def test_a_period_that_cannot_be_read_is_refused(text):
    with pytest.raises(Refusal, match="`since`"):
        read_period(text, NOW)


def test_an_input_matches_however_it_is_spelt_and_only_if_the_run_had_it(tmp_path):
    had = [{"n": 5, "file": "Data/A.csv", "on": True, "cv": {"folds": 3}, "窗口": "动量", "sizes": [5, 10]}, {"n": 6}]
    searches = {"n": "5.0", "file": "data//a.CSV", "on": "yes", "cv.folds": 3, "窗口": "动量", "sizes": "10,5"}
    with Store.open(tmp_path / "bot.sqlite3") as store:
        for number, inputs in enumerate(had):
            [id] = store.ended_runs.add([Status(task_id=f"a#b#{number}", run_id="1", state="failed")]).values()
            store.ended_runs.describe(id, Details(inputs=inputs))
        search = IndexSearch(store)

        assert {name: search.with_input(name, value) for name, value in searches.items()} == {n: {1} for n in searches}
        assert not any(search.with_input(*pair) for pair in [("file", "a.csv"), ("lacking", None), ('"', 1), ("", 1)])
