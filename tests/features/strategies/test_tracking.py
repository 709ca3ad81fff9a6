"""Tracking reads fresh data, and counts only the days after the strategy was saved."""

from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from axonx_bot.features.strategies.recipes import RecipeStep
from axonx_bot.features.strategies.tracking import open_ended
from axonx_bot.sandbox.prices import synthetic_prices
from axonx_bot.service import RunRef
from tests.features.schedules.test_quiet import told_once
from tests.features.schedules.test_schedules import daily
from tests.features.strategies.common import run_plan
from tests.features.tasks.helpers import command, unique
from tests.world import ALICE

WINDOW = {"start_date": "20200101", "end_date": "20210101"}


@pytest.mark.parametrize(
    ("task_type", "required", "inputs"),
    [
        ("etl", [], {"start_date": "20200101"}),
        ("api", ["end_date"], WINDOW | {"end_date": "{date}"}),
        ("train", [], WINDOW),
    ],
)
def test_end_dates_are_opened_except_in_training(task_type, required, inputs):
    step = RecipeStep("a", RunRef("", f"{task_type}#a#b"), WINDOW, (), (), (), {}, {}, None)
    assert open_ended(step, required).inputs == inputs


@pytest.mark.slow
async def test_its_owner_is_told_of_the_days_that_came_after_it_was_saved(bot, axonx):
    today, path = datetime.now(UTC).date(), axonx.workspace / f"{unique('prices')}.csv"
    prices = synthetic_prices(stocks=20, days=200, start=today - timedelta(150)).with_columns(pl.col("date").cast(str))
    prices.filter(pl.col("date") <= str(today)).write_csv(path)
    root = await run_plan(bot, path.name, top_ns=[5, 10], as_of_date=f"{today - timedelta(10):%Y%m%d}")
    await command(bot, "save live R2 top_n=5")

    asked = {"name": "live", "action": "track", "notify_if": "60-day Sharpe under 100", "thread": root}
    assert ' · formula "' in (await bot.use("use_strategy", thread=root))[1]
    _, told = await bot.use("use_strategy", **asked)
    assert "Every Monday to Friday" in told and "It is first checked once 60" in told and "renew it" in told
    await bot.shown(root, "something else must add the new days")
    await bot.use("use_strategy", cron=daily(bot)["cron"], **asked)
    card = bot.cards(root)[-1]
    assert f"only the days after {today}" in card.content and "as_of_date" not in card.content
    assert "top_ns: [5]" in card.content and "luck alone moves a Sharpe ratio by about ±2.0" in card.content
    before = card.content
    await bot.click(ALICE, card, "Approve")
    await bot.quiet()
    assert "condition_first_checked" in (await bot.use("find_schedules", thread=root))[1]

    new_days = prices["date"].filter(prices["date"] > str(today)).unique().sort()
    assert f"on {new_days[59]} at the earliest" in before
    prices.filter(pl.col("date") <= new_days[59]).write_csv(path)
    alert = await told_once(bot)
    assert all(part in alert for part in ("condition now holds", "Top 5", new_days[0], new_days[59])), alert
