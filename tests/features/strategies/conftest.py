from dataclasses import dataclass

import pytest

from axonx_bot.sandbox.prices import synthetic_prices
from tests.research import Research

REVERSAL = "Ref($close, 5) / $close"
PRICES = synthetic_prices(stocks=30, days=160, reversal=0.002)


@dataclass(frozen=True)
class Desk:
    """These Tasks were started outside the bot, and tests only read them."""

    prices: str
    reversal: str
    similar: str


@pytest.fixture(scope="package")
def desk(axonx):
    runner = Research(axonx)
    PRICES.write_csv(axonx.workspace / "desk.csv")
    prices = runner.run("import_prices", file="desk.csv", task_name="desk")
    shared = {"source_tasks": prices, "top_ns": [5, 10]}
    reversal = runner.run("formula_backtest", formula=REVERSAL, task_name="five", **shared)
    similar = runner.run(
        "formula_backtest", formula=f"{REVERSAL} + Ref($close, 4) / $close", task_name="four", **shared
    )
    yield Desk(prices, reversal, similar)
    axonx.call("delete_tasks", task_ids=[prices, reversal, similar])
