"""Recipes, and what a reproduction says."""

from dataclasses import replace
from datetime import date, timedelta

import polars as pl
import pytest

from axonx_bot.actions.attachments import Attached
from axonx_bot.features.results.backtest import Backtest
from axonx_bot.features.results.figures import Day
from axonx_bot.features.strategies.recipes import _with_own_references
from axonx_bot.features.strategies.reproduction import compare_days
from axonx_bot.wording import Words
from tests.features.strategies.common import ended, run_plan
from tests.features.strategies.conftest import PRICES
from tests.features.tasks.helpers import command, command_card, finish, job, unique

DAYS = [Day(date(2024, 1, 1) + timedelta(at), 0.01 * (-1) ** at, 0.001, 0.5) for at in range(10)]


def compared(days):
    before = Backtest(10, tuple(DAYS), 0, "universe", ("All", {}), (0, 0), 252, 0, False)
    return "\n".join(compare_days("old", before, replace(before, days=tuple(days)), Words("en")))


def test_rounding_and_added_days_are_no_difference():
    rounded = [replace(day, net_return=day.net_return + 1e-15) for day in DAYS]
    said = compared([*rounded, Day(date(2024, 2, 1), 0.3)])
    assert "*identical*" in said and "all 10 days" in said and "grown by 1 day after 2024-01-10" in said


@pytest.mark.parametrize(
    ("days", "expected"),
    [
        ([*DAYS[:3], replace(DAYS[3], net_return=0.09), *DAYS[4:]], ["2024-01-04", "1 of 10", "-0.05% → 10.05%"]),
        ([*DAYS[:9], replace(DAYS[9], turnover=0.5 + 1e-7)], ["2024-01-10", "too small to show"]),
        ([replace(day, benchmark_return=None) for day in DAYS], ["2024-01-01", "10 of 10", "1.00% → –"]),
        (DAYS[:8], ["2024-01-09", "2 of 10"]),
        ([Day(date(2023, 12, 29), 0.0), *DAYS], ["2023-12-29", "1 of 11"]),
        ([Day(date(2025, 1, 1), 0.0)], ["2024-01-01", "10 of 10"]),
    ],
)
def test_any_other_change_gives_its_first_day_and_its_figures(days, expected):
    said = compared(days)
    assert "*differs*" in said and all(part in said for part in expected), said


def test_two_attachments_of_one_name_keep_their_own_bytes():
    first = Attached("attachment:prices.csv", "prices.csv", 1, "a" * 64, "C1")
    second = replace(first, name="Prices.csv", sha256="b" * 64)
    files = _with_own_references([second, first], [first])
    assert [file.reference for file in files] == ["attachment:bbbbbbbb-Prices.csv", "attachment:prices.csv"]


@pytest.mark.slow
async def test_what_is_missing_or_hidden_is_named_and_there_is_no_card(bot, desk, axonx, tmp_path):
    moved = (axonx.workspace / "desk.csv").rename(tmp_path / "desk.csv")
    try:
        said = await command(bot, "reproduce five")
    finally:
        moved.rename(axonx.workspace / "desk.csv")
    assert 'import_prices: The file "desk.csv" is missing from the workspace on local.' in said

    await command(bot, "save kept five")
    with bot.store.write():
        bot.store.db.execute("UPDATE strategies SET recipe = replace(recipe, '#formula_backtest#', '#retired#')")
    assert "formula_backtest: " in (said := await command(bot, "reproduce kept")) and "retired" in said

    (done := tmp_path / "done").touch()
    task_id = (await job(axonx, "submit", task="slow", seconds=1, until_file=str(done)))["task_id"]
    await finish(axonx, task_id)
    said = await command(bot, f"reproduce {task_id}")
    assert "I did not keep until_file" in said and str(tmp_path) not in said
    assert not bot.store.requests.last_id()


@pytest.mark.slow
async def test_a_changed_price_gives_its_day_even_after_the_source_was_deleted(bot, axonx):
    PRICES.write_csv(path := axonx.workspace / f"{unique('prices')}.csv")
    root = await run_plan(bot, path.name, holding_days=3)
    await job(axonx, "delete_tasks", task_ids=[bot.store.requests.get(1).action.task_id])
    day = PRICES["date"].unique().sort()[100]
    PRICES.with_columns(close=pl.col("close") * pl.when(pl.col("date") == day).then(1.01).otherwise(1)).write_csv(path)

    await bot.use("use_strategy", name="R2", action="reproduce", thread=root)
    card = bot.cards(root)[-1]
    assert "holding_days: 3" in card.content
    said = await ended(bot, root, card)
    assert f"*differs* from `R2`, first on {day}" in said and "→" in said
    assert f"first on {day}" in bot.model.requests[-1].prompt

    path.write_text("not prices")
    assert "R2 was not reproduced" in await ended(bot, *await command_card(bot, "reproduce R2"))


@pytest.mark.slow
async def test_a_composite_is_one_step_and_its_child_has_a_lineage_of_its_own(bot, research):
    assert (
        "1. research_chain" in (saved := await command(bot, f"save chain {research.chain}"))
        and "2." not in saved.split("1. research_chain")[1]
    )
    assert "4. backtest_model ← predict_returns" in await command(bot, f"save child {research.backtest}")
    assert "*identical* to `chain`" in await ended(bot, *await command_card(bot, "reproduce chain"))
    said = await ended(bot, *await command_card(bot, f"reproduce {research.model}"))
    assert "2 of 2" in said and "The outputs are *identical*" in said
