"""Formulas as a researcher meets them in Slack, through a real AxonX."""

import pytest

from axonx_bot.sandbox.prices import synthetic_prices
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
    assert not bot.cards(root)

    _, card = await bot.propose(formula="$close", delay=0, start_date="20150302", as_of_date="2016-06-30", **asked)
    assert "At character 1" in (await edit(bot, ALICE, card, formula="Maen($close, 5)"))["formula"]
    assert await edit(bot, ALICE, card, formula=LONG) is None
    assert LONG in card.content
    await bot.click(ALICE, card, "Approve")
    report = await bot.shown(root, "Net Sharpe")
    assert LONG in report.content and "2015-03-02 to 2016-06-30" in report.content
    assert "trades at the close that it has just seen" in report.content
    assert "no delisted stock" in report.content and "buying it back" not in report.content
    assert "after 1 try" in report.content

    # The same formula in another spelling is no new try, and the two others are.
    step = {"name": "test", "task": "formula_backtest", "sources": [PRICES], "sweep": {"formula": ["$low", "$high"]}}
    step["inputs"] = {"delay": 0}
    await bot.use("submit_plan", title="Three", steps=[step], thread=root)
    card, swept = bot.cards(root)[-1], f"formula: {LONG.upper()}, Mean($close, 5), Mean($close, 20)"
    assert "future" in (await edit(bot, ALICE, card, **{"test:sweep": swept + ", Ref($close, -2)"}))["test:sweep"]
    assert await edit(bot, ALICE, card, **{"test:sweep": swept}) is None
    assert "A plan of 3 Tasks" in card.content and LONG.upper() in card.content
    await bot.click(ALICE, card, "Approve")
    ranking = await bot.shown(root, "after 3 tries")
    assert LONG.upper() in ranking.content and "benchmarks differ" not in ranking.content
