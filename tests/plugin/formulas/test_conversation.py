"""Formulas as a researcher meets them in Slack, through a real AxonX."""

from datetime import date

import polars as pl
import pytest

from axonx_bot.sandbox.prices import synthetic_prices
from tests.features.plans.common import propose, show_all, step
from tests.features.strategies.common import run_plan
from tests.gate.common import edit
from tests.world import ALICE

PRICES = "etl#import_prices#formulas"
REVERSAL = "-$close/Ref($close,5)/(1+($low<0&$high>0))"
LONG = REVERSAL + "".join(f" + 0 * Mean($close, {days})" for days in range(2, 30))


@pytest.fixture
def prices(axonx):
    synthetic_prices(20, 400, gaps=0.01).write_csv(axonx.workspace / "formulas.csv")
    run = axonx.call("submit", task="import_prices", task_name="formulas", file="formulas.csv")
    axonx.call("wait_task", task_id=run["task_id"], run_id=run["run_id"])


async def test_a_formula_goes_from_its_card_to_a_verdict(bot, prices):
    root, definition = await bot.use("get_task_definition", task="formula_backtest")
    assert "CSZScore" in definition and "Ref($close, 252)" in definition
    asked = {"task": "formula_backtest", "source_tasks": PRICES, "thread": root}

    _, refusal = await bot.use("submit", formula="Ref($close, -1) / $close", **asked)
    assert "At character 13" in refusal and "would read the future" in refusal
    _, refusal = await bot.use("submit", task="formula_backtest", formula="$close", start_date="20150231", thread=root)
    assert "A formula needs prices" in refusal and 'no day "20150231"' in refusal
    _, refusal = await bot.use("submit_plan", title="None", steps=[{"name": "a", "task": "import_prices"}], thread=root)
    assert "either a file or tushare" in refusal
    assert not bot.cards(root)

    _, card = await bot.propose(formula="$close", delay=0, start_date="20150302", as_of_date="2016-06-30", **asked)
    assert "At character 1" in (await edit(bot, ALICE, card, formula="Maen($close, 5)"))["formula"]
    assert "no day" in (await edit(bot, ALICE, card, as_of_date="2016-02-30"))["as_of_date"]
    assert "before as_of_date" in (await edit(bot, ALICE, card, start_date="20170101"))["start_date"]
    assert await edit(bot, ALICE, card, formula=LONG) is None
    assert LONG in card.content
    await bot.click(ALICE, card, "Approve")
    report = await bot.shown(root, "Net Sharpe")
    assert LONG in report.content and "2015-03-02 to 2016-06-30" in report.content
    assert "trades at the close that it has just seen" in report.content
    assert "no delisted stock up to 2016-06-30" in report.content and "buying it back" not in report.content
    assert "after 1 try" in report.content and "All imported stocks" in report.content

    # The same formula in another spelling is no new try, and the two others are.
    test = {"name": "test", "task": "formula_backtest", "sources": [PRICES], "sweep": {"formula": ["$low", "$high"]}}
    test["inputs"] = {"delay": 0}
    await bot.use("submit_plan", title="Three", steps=[test], thread=root)
    card, swept = bot.cards(root)[-1], f"formula: {LONG.upper()}, Mean($close, 5), Mean($close, 20)"
    assert "future" in (await edit(bot, ALICE, card, **{"test:sweep": swept + ", Ref($close, -2)"}))["test:sweep"]
    assert await edit(bot, ALICE, card, **{"test:sweep": swept}) is None
    assert "A plan of 3 Tasks" in card.content and LONG.upper() in card.content
    await bot.click(ALICE, card, "Approve")
    ranking = await bot.shown(root, "after 3 tries")
    assert LONG.upper() in ranking.content and "benchmarks differ" not in ranking.content


async def test_a_long_plan_shows_its_formulas_whole_or_says_where_they_are(bot):
    formulas = [f"{LONG} + {number}.{'0' * 40}1" for number in range(9)]
    tests = [
        step(f"s{at}", "formula_backtest", sources=["data"], inputs={"formula": formula})
        for at, formula in enumerate(formulas)
    ]
    data = step("data", "import_prices", inputs={"tushare": True})
    root, card = await propose(bot, data, *tests[:6])
    assert len(formulas[0]) > 700 and all(formula in card.content for formula in formulas[:6])
    assert "before you decide" not in card.content

    _, card = await propose(bot, data, *tests, thread=root)
    assert formulas[-1] not in card.content and "Press *Show all* before you decide" in card.content
    whole = await show_all(bot, card)
    assert all(formula in whole for formula in formulas)


@pytest.mark.slow
async def test_the_same_bytes_imported_again_are_the_same_source_and_no_new_try(bot):
    prices = synthetic_prices(12, 90, start=date(1995, 1, 2))
    tables = {"a.csv": prices, "a (1).csv": prices, "b.csv": prices.with_columns(pl.col("close").round(0))}
    files = [bot.slack.add_file(name, table.write_csv().encode(), "text/csv") for name, table in tables.items()]
    root = await bot.ask("here", files=files)
    for name in ("a.csv", "a (1).csv"):
        await run_plan(bot, f"attachment:{name}", thread=root)
    _, same = await bot.use("compare_backtests", task_ids=["R2", "R4"], thread=root)
    assert "after 1 try" in same and "prices differ" not in same

    await run_plan(bot, "attachment:b.csv", thread=root)
    _, other = await bot.use("compare_backtests", task_ids=["R2", "R6"], thread=root)
    assert "after 2 tries" in other and "b.csv" in other
