"""Short names and task names, as people and the model use them."""

import json
import re

import pytest

from axonx_bot.runs.labels import Lineage, labels_of
from axonx_bot.sandbox.model import call
from axonx_bot.service import RunRef, Status
from axonx_bot.store import Store
from axonx_bot.store.ended_runs import EndedRun
from tests.features.results.test_find_runs import find
from tests.features.tasks.helpers import approve, command, command_card, finish, held, job, release, unique
from tests.world import ALICE


async def run_elsewhere(bot, **arguments):
    task_id = (await job(bot.axonx, "submit", **arguments))["task_id"]
    await finish(bot.axonx, task_id)
    return task_id


async def result(bot, tool, **arguments):
    return (await bot.use(tool, **arguments))[1]


def test_names_follow_a_requests_order_and_outlive_a_restart(tmp_path):
    first, second, other = (RunRef("", "base#demo#a", run_id) for run_id in "123")
    with Store.open(tmp_path / "bot.sqlite3") as store:
        store.run_names.reserve([7, 8])
        assert store.run_names.run("R1") is None
        assert [store.run_names.of(*run) for run in [(second, 8), (other,), (first, 7)]] == ["R2", "R3", "R1"]
    with Store.open(tmp_path / "bot.sqlite3") as store:
        store.run_names.reserve([7, 8])
        assert (store.run_names.of(second), store.run_names.run("r1")) == ("R2", first)
        assert store.run_names.of(RunRef("http://gpu", "base#demo#a", "1")) == "R4"


@pytest.mark.slow
async def test_a_short_name_works_everywhere_and_never_means_the_runs_successor(bot):
    name = unique("Named")
    task_id = f"base#slow#{name}"
    root, card = await approve(bot, **held(name))
    await bot.until(lambda: "Running" in card.content)
    assert "R1 · " in card.content and task_id in card.content
    status = json.loads(await result(bot, "status", task_id="r1"))
    assert (status["short_name"], status["task_id"]) == ("R1", task_id)
    assert "content" in json.loads(await result(bot, "read_task_log", task_id=name.upper()))
    listed = json.loads(await result(bot, "list_task_statuses", state="running"))
    assert [run["short_name"] for run in listed if run["task_id"] == task_id] == ["R1"]
    _, asked = await bot.propose("cancel", task_id="R1")
    assert task_id in asked.content and status["run_id"] in asked.content
    assert task_id in await command(bot, f"status {name.lower()}")
    release(bot.axonx, name)
    await bot.quiet(tasks=True)
    assert f"R1 `{task_id}` succeeded" in "".join(message.content for message in bot.slack.thread(root))
    assert any("Its short name is R1." in request.prompt for request in bot.model.requests)

    await bot.restart()
    assert task_id in await command(bot, "status `r1`")
    assert (await result(bot, "post_report", task_id="R1")).startswith("Posted.")
    _, reader = await command_card(bot, "submit demo x=1 y=2 source_tasks=r1")
    assert f"source_tasks: {task_id}" in reader.content.replace('"', "")
    steps = [
        {"name": "short", "task": "demo", "inputs": {"x": 1, "y": 2}, "sources": ["r1"]},
        {"name": "long", "task": "demo", "inputs": {"x": 2, "y": 2}, "sources": [name.upper()]},
        {"name": "swept", "task": "demo", "inputs": {"x": 3, "y": 2}, "sweep": {"source_tasks": ["R1"]}},
    ]
    _, plan = await bot.propose("submit_plan", title="Readers", steps=steps)
    assert plan.content.count(task_id) == 3
    request = bot.bot.store.requests.get(bot.bot.store.requests.last_id())
    assert {action.arguments["source_tasks"] for action in request.actions} == {task_id}

    await run_elsewhere(bot, task="slow", task_name=name, seconds=0)
    replaced = await command(bot, "logs R1")
    successor = re.search(rf"R1 was replaced: {task_id} was run again, and is now (R\d+)", replaced)[1]
    for tool, arguments in [
        ("status", {"task_id": "R1"}),
        ("cancel", {"task_id": "R1"}),
        ("watch_task", {"task_id": "R1"}),
        ("query_tables", {"tables": {"t": {"task_id": "R1", "artifact": "daily"}}}),
        ("submit", {"task": "demo", "x": 1, "y": 2, "source_tasks": "R1"}),
        ("submit_plan", {"title": "Again", "steps": steps[:1]}),
    ]:
        assert "R1 was replaced" in await result(bot, tool, **arguments), tool

    twin = await run_elsewhere(bot, task="demo", task_name=name.lower(), x=1, y=2)
    candidates = await command(bot, f"status {name}")
    assert "several runs" in candidates and f"{successor} {task_id}" in candidates and twin in candidates
    await job(bot.axonx, "delete_tasks", task_ids=[task_id])
    assert f"{successor} ({task_id}) has been deleted" in await command(bot, f"status {successor}")
    assert "No Task has the short name, task_name or ID R999" in await command(bot, "status R999")


async def test_run_the_rest_keeps_the_labels(bot):
    steps = [
        {"name": "signal", "task": "demo", "inputs": {"y": 1, "fail": True}, "sweep": {"x": [21, 126]}},
        {"name": "test", "task": "demo", "inputs": {"x": 0, "y": 1}, "sources": ["signal"]},
    ]
    root, board = await bot.propose("submit_plan", title="Lookbacks", steps=steps)
    await bot.click(ALICE, board, "Approve")
    await bot.until(lambda: "Run the rest" in board.buttons)
    assert "R1 · ❌ Failed · `signal x=21`" in board.content and "It needs R2, which" in board.content
    assert "slack-" not in board.content

    await bot.click(ALICE, board, "Run the rest")
    rest = await bot.until(lambda: next((card for card in bot.cards(root) if "Approve" in card.buttons), None))
    assert "`test-4` (`test signal.x=126`)" in rest.content
    await bot.click(ALICE, rest, "Approve")
    await bot.until(lambda: "Run the rest" in rest.buttons)
    assert "R6 · ❌ Failed · `signal x=126`" in rest.content and "`test signal.x=126`" in rest.content


@pytest.mark.slow
async def test_a_sweep_of_a_sources_input_labels_the_ranking_and_can_be_searched(bot, research):
    steps = [
        {"name": "fit", "task": "fit_model", "sources": [research.dataset], "sweep": {"epochs": [1, 47]}},
        {"name": "predict", "task": "predict_returns", "sources": ["fit"]},
        {"name": "test", "task": "backtest_model", "sources": ["predict"]},
    ]
    bot.slack.add_channel("CDESK", "desk", "group").members = [ALICE]
    bot.model.on("sweep it", call("submit_plan", title="Training lengths", steps=steps))
    root = await bot.ask("sweep it", channel="CDESK")
    await bot.click(ALICE, bot.cards(root)[0], "Approve")
    await bot.quiet(tasks=True)

    ranking = (await bot.shown(root, "2 runs of")).content
    assert "R5 epochs=1 " in ranking and "R6 epochs=47 " in ranking and re.search(r"Turnover +epochs\n", ranking)
    assert "sources of" not in ranking and "slack-" not in ranking
    assert "R6 test" in bot.model.requests[-1].prompt
    assert "`epochs=47 source_tasks=R4`" in await command(bot, "tasks succeeded")

    [of_plan, of_no_plan] = await find(
        bot, *({"task": "backtest", "plan": plan} for plan in ("training", "other")), channel="CDESK"
    )
    assert (of_plan["total"], of_no_plan["total"]) == (2, 0)
    by_input, by_step, best, worst = await find(
        bot,
        {"inputs": {"epochs": "47"}},
        {"task": "r6", "inputs": {"fit.epochs": 47}},
        {"task": "training LENGTHS", "sort": "result"},
        {"task": "training lengths", "sort": "-net_return", "limit": 1},
        channel="CDESK",
    )
    assert [run["name"] for run in by_input["runs"]] == ["R6", "R4", "R2"]
    assert [(run["name"], run["plan"]) for run in by_step["runs"]] == [("R6", "Training lengths")]
    first, second = best["runs"][:2]
    made = [research.table(run["task_id"], "all_daily")["top10_net_value"][-1] - 1 for run in (first, second)]
    assert made[0] > made[1] and float(first["sorted_figure"]) == pytest.approx(made[0], rel=1e-4)
    assert (best["total"], worst["runs"]) == (6, [second])
    by_title, by_name = await find(bot, {"task": "Training lengths"}, {"task": "R6"})
    assert by_title["total"] == 0 and by_name["runs"][0].keys().isdisjoint({"plan", "who", "thread"})


def test_sources_that_were_run_again_with_the_same_inputs_still_differ():
    def source(id, task, strategy, upstream=(), **inputs):
        names = {"target": "", "task_id": f"etl#{task}#n{id}", "run_id": str(id), "parent_run_id": ""}
        times = dict.fromkeys(("created_at", "started_at", "finished_at"))
        rest = {"state": "succeeded", "is_gone": False, "upstream": list(upstream), "strategy": strategy}
        return EndedRun(id=id, inputs=inputs, **names, **times, **rest)

    def labels(*pairs):
        runs = [
            Status(
                task_id="backtest#b#b", run_id=one.run_id, state="succeeded", input_params={"source_tasks": one.task_id}
            )
            for one, _ in pairs
        ]
        return labels_of([Lineage(run, f"R{run.run_id}", pair) for run, pair in zip(runs, pairs, strict=True)], str)

    prices, later_prices = source(1, "prices", "p"), source(2, "prices", "p")
    short = source(3, "signal", "a", [1], lookback=21), prices
    swept = labels(short, (source(4, "signal", "b", [1], lookback=126), prices))
    assert (list(swept.of.values()), swept.explain_sources) == (["R3 lookback=21", "R4 lookback=126"], True)
    assert not labels(short, (source(4, "signal", "b", [2], lookback=126), later_prices)).explain_sources
