"""A report's figures, checked against the Parquet files that AxonX's real engine wrote."""

import asyncio
import math

import polars as pl
import pytest

from axonx_bot.reports.backtest import PAGE_ROWS, NoReport, read_backtest
from axonx_bot.service.answers import Status, TablePage

DAYS = PAGE_ROWS + 30


def run(axonx, task, **inputs):
    handle = axonx.call("submit", task=task, **inputs)
    axonx.call("wait_task", task_id=handle["task_id"], run_id=handle["run_id"])
    return Status.model_validate(axonx.call("status", task_id=handle["task_id"]))


def table_path(axonx, status, name):
    return axonx.workspace / "backtest" / status.task_id / "universes" / "all" / f"{name}.parquet"


@pytest.fixture
def preview(axonx):
    async def preview(path, offset, limit):
        return TablePage(**await asyncio.to_thread(axonx.call, "preview_file", path=path, offset=offset, limit=limit))

    return preview


@pytest.fixture(scope="module")
def long_run(axonx):
    return run(axonx, "stock_backtest", days=DAYS, annual_risk_free_rate=0.03, annualization_days=244)


async def test_the_curves_hold_every_day_of_every_page(axonx, long_run, preview):
    report = await read_backtest(long_run, preview, top_n=5)

    daily = pl.read_parquet(table_path(axonx, long_run, "daily"))
    assert report.days == DAYS
    assert list(report.dates) == daily["trade_date"].str.to_date("%Y%m%d").to_list()
    assert (report.start, report.end) == (report.dates[0], report.dates[-1])
    assert list(report.equity) == daily["top5_net_value"].to_list()
    assert report.benchmark_name == "universe"
    assert report.benchmark == pytest.approx((daily["benchmark_universe_return"].fill_null(0) + 1).cum_prod().to_list())
    assert not report.incomplete


async def test_the_figures_agree_with_the_daily_returns(axonx, long_run, preview):
    report = await read_backtest(long_run, preview, top_n=5)

    daily = pl.read_parquet(table_path(axonx, long_run, "daily"))
    net, gross = daily["top5_net_return"], daily["top5_gross_return"]

    def sharpe(returns):
        return (returns.mean() - (1.03 ** (1 / 244) - 1)) / returns.std() * math.sqrt(244)

    assert report.net_return == pytest.approx(report.equity[-1] - 1)
    assert report.annual_return == pytest.approx(report.equity[-1] ** (244 / DAYS) - 1)
    assert report.volatility == pytest.approx(net.std() * math.sqrt(244))
    assert report.max_drawdown == pytest.approx(min(report.drawdown))
    assert report.turnover == pytest.approx(daily["top5_turnover"].mean())
    # The gross figure is the engine's own, so this shows that both use its formula.
    assert report.gross_sharpe == pytest.approx(sharpe(gross))
    assert report.net_sharpe == pytest.approx(sharpe(net))
    assert report.net_sharpe < report.gross_sharpe


async def test_the_first_days_fees_are_a_drawdown(long_run, preview):
    report = await read_backtest(long_run, preview)
    assert report.drawdown[0] == pytest.approx(report.equity[0] - 1)
    assert report.drawdown[0] < 0


async def test_a_size_that_was_not_evaluated_is_refused_with_those_that_were(long_run, preview):
    with pytest.raises(NoReport, match=r"no Top 7\. It has Top 5, 10"):
        await read_backtest(long_run, preview, top_n=7)


async def test_gaps_in_the_market_are_flagged_and_the_size_nearest_ten_is_the_default(axonx, preview):
    report = await read_backtest(run(axonx, "stock_backtest", days=10, gaps=True, top_ns=[1, 8, 20]), preview)
    assert (report.incomplete, report.top_n) == (True, 8)


async def test_a_table_can_lack_the_benchmark_but_not_the_curve(axonx, preview):
    status = run(axonx, "stock_backtest", days=10)
    path = table_path(axonx, status, "daily")
    pl.read_parquet(path.read_bytes()).drop("benchmark_universe_return", "top5_net_value").write_parquet(path)

    report = await read_backtest(status, preview, top_n=10)
    assert (report.benchmark, report.benchmark_name) == (None, None)
    with pytest.raises(NoReport, match="lack top5_net_value"):
        await read_backtest(status, preview, top_n=5)


async def test_another_kind_of_task_has_no_report(axonx, preview):
    with pytest.raises(NoReport, match="no backtest results"):
        await read_backtest(run(axonx, "train"), preview)


async def test_an_unfinished_backtest_has_no_report(long_run, preview):
    with pytest.raises(NoReport, match="running"):
        await read_backtest(long_run.model_copy(update={"state": "running"}), preview)
