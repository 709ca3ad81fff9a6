"""The demo's script, through the whole bot."""

import asyncio
import re

import polars as pl
import pytest

from axonx_bot.sandbox.demo import sample, script
from axonx_bot.sandbox.demo.launch import SETTINGS
from axonx_bot.sandbox.demo.script_proposals import IDEAS
from axonx_bot.sandbox.service import ScratchService
from tests.features.tasks.helpers import files
from tests.research import Research
from tests.world import BOB


@pytest.mark.parametrize(
    ("words", "formula"),
    [
        ("Try low volatility", IDEAS["low volatility"]),
        ("Backtest these", IDEAS["momentum"]),
        ("@AxonX try -Mean($close, 5) / $close", "-Mean($close, 5) / $close"),
        ("Is `1 / $volume` better than 12-1 momentum?", "1 / $volume"),
    ],
)
def test_the_script_backtests_the_idea_or_formula_in_a_message_on_the_thread_s_file(words, formula):
    [(_, plan)] = script.answer(words, [], "attachment:p.csv").calls
    assert [step["inputs"] for step in plan["steps"]] == [{"file": "attachment:p.csv"}, {"formula": formula}]
    assert script.answer(words, [], "").startswith("Attach a price file")


@pytest.mark.slow
async def test_the_script_answers_from_what_the_tools_return(world):
    world.model.respond = script.respond
    await world.start(**SETTINGS)

    async def reply(text):
        await world.ask(text, thread=root)
        return world.answers(root)[-1]

    root = await world.ask("how is the machine?")
    assert f"**{world.axonx.call('machine_status')['cpu']['total_cores']} cores**" in world.answers(root)[-1]
    assert "could not propose `train` for **5000 epochs**" in await reply("train for 5,000 epochs")
    assert "`train` for **10 epochs**" in await reply("Can you train it?")
    assert "I am a script" in await reply("你好")

    await reply("a slow job of 0 seconds that fails")
    await world.click(BOB, world.cards(root)[-1], "Approve")
    await world.quiet(tasks=True)
    assert world.answers(root)[-1] == "Ask me why, and I will read its log."
    assert "failed with **RuntimeError: The model diverged.**" in await reply("why did it fail?")

    await reply("a slow job")
    await world.click(BOB, world.cards(root)[-1], "Approve")
    await world.shown(root, "Running")
    assert "I have proposed cancelling R" in await reply("cancel it")
    await world.click(BOB, world.cards(root)[-1], "Approve")
    await world.quiet(tasks=True)
    assert world.answers(root)[-1] == "What would you like to run next?"


@pytest.mark.slow
async def test_the_script_s_study_finds_the_momentum_that_is_planted_in_the_sample(world):
    world.model.respond = script.respond
    await world.start(**SETTINGS)
    file = world.slack.add_file(sample.NAME, sample.sample_prices(), "text/csv")
    root = await world.ask(script.ABOUT_PRICES[-1], files=[file])
    await world.click(BOB, world.cards(root)[-1], "Approve")

    ending = (await world.shown(root, "has ended")).content
    assert "Supported" in ending and "It ran 5 of" in ending and IDEAS["momentum"] in ending


@pytest.fixture
def empty_service(tmp_path):
    """The script compares every backtest there is, so it cannot share a workspace with other tests."""
    with ScratchService(tmp_path / "service") as service:
        yield service


@pytest.mark.slow
async def test_the_script_asks_a_table_a_question_and_compares(empty_service, world):
    world.axonx, world.model.respond = empty_service, script.respond
    await world.start(**SETTINGS)

    async def reply(text):
        await world.ask(text, thread=root)
        return world.answers(root)[-1]

    root = await world.ask("Which was the worst month?")
    assert "No backtest has finished yet" in world.answers(root)[-1]
    assert "I need two finished backtests" in await reply("Compare the backtests")
    for days in (1, 5):
        await reply(f"Run the research chain, holding {days} days")
        await world.click(BOB, world.cards(root)[-1], "Approve")
        await world.quiet(tasks=True)
        summary = world.answers(root)[-1]

    newest = max(empty_service.call("list_task_statuses", task_type="backtest"), key=lambda s: s["created_at"])
    daily = Research(empty_service).table(newest["task_id"], "all_daily")
    assert f"it returned **{(daily['top10_net_return'] + 1).product() - 1:.2%}**, and its benchmark" in summary
    months = daily.group_by(pl.col("trade_date").str.head(6)).agg((pl.col("top10_net_return") + 1).product() - 1)
    month, worst = months.sort("top10_net_return").row(0)
    assert f"**{month[:4]}-{month[4:]}**, at **{worst:.2%}**" in await reply("Which was the worst month?")
    best = re.search(r"`(R\d+) holding_days=5` has the best net Sharpe", await reply("Compare the backtests"))[1]
    assert "**momentum**" in await reply("What are the best factors?")
    assert len(files(world, root)) == 5
    assert await reply(f"judge {best.lower()}") == f"Here is {best}."

    long = await asyncio.to_thread(Research(empty_service).run, "stock_backtest", days=3000)
    summary = Research(empty_service).table(long, "all_summary").filter(period_type="month")
    answer = await reply("Which was the worst month?")
    net = f"top{re.search(r'Top (.*)[.]', answer)[1]}_net_cumulative_return"
    month, worst = summary.sort(net).select("period", net).row(0)
    assert len(summary) > 120 and f"**{month}**, at **{worst:.2%}**" in answer
