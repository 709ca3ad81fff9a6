"""A backtest's report, checked against the Parquet files that AxonX's real engine wrote."""

import math
import os

import polars as pl
import pytest

from tests.assembly import refusal_of
from tests.features.results.sheets import reports_of, run_of

DAYS = 530


@pytest.fixture(scope="module")
def long_run(research):
    inputs = {"annual_risk_free_rate": 0.03, "annualization_days": 244, "top_ns": [1, 8, 20]}
    return research.run("stock_backtest", days=DAYS, gaps=True, **inputs)


@pytest.fixture
def rewrite(research, long_run):
    """Changes the daily table for one test."""
    path = research.path(long_run, "all_daily")
    original, stat = path.read_bytes(), path.stat()
    yield lambda change: change(pl.read_parquet(original)).write_parquet(path)
    path.write_bytes(original)
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))


async def test_the_figures_are_the_engines_own_whether_read_in_place_or_by_pages(reports, research, long_run, tmp_path):
    notice = (await reports.report(run_of(research, long_run))).messages[0]
    # Another workspace, which has a different table under the same name.
    twin = tmp_path / research.path(long_run, "all_daily").relative_to(research.service.workspace)
    twin.parent.mkdir(parents=True)
    research.table(long_run, "all_daily").head(5).write_parquet(twin)
    async with reports_of(research.service, workspace=tmp_path) as from_afar:
        assert (await from_afar.report(run_of(research, long_run))).messages[0] == notice

    daily, overall = research.table(long_run, "all_daily"), research.table(long_run, "all_summary").row(0, named=True)
    net, benchmark = overall["top8_net_cumulative_return"], (daily["benchmark_universe_return"] + 1).product() - 1
    matched = daily.filter(pl.col("benchmark_universe_return").is_not_null() | (pl.int_range(pl.len()) == 0))
    market = matched["benchmark_universe_return"].fill_null(0)
    level = (market + 1).cum_prod()
    relative = (matched["top8_net_return"] + 1).product() / (1 + benchmark)

    def sharpe(returns):
        return (returns.mean() - (1.03 ** (1 / 244) - 1)) / returns.std() * math.sqrt(244)

    # The gross figure is the engine's own, so this shows that both use its formula.
    assert sharpe(daily["top8_gross_return"]) == pytest.approx(overall["top8_gross_sharpe"])
    assert dict(notice.table[1:]) == {
        "Window": f"2024-01-02 to 2026-01-12, {DAYS} days",
        "Universe": "All market",
        "Top N": "8",
        "Costs": "0.05% to buy, 0.15% to sell",
        "Net return": f"{net:.2%}",
        "Benchmark return (universe)": f"{benchmark:.2%}",
        "Net excess over the benchmark": f"{(relative - 1) * (1 + benchmark):.2%}",
        "Net excess, annualised": f"{relative ** (244 / matched.height) - 1:.2%}",
        "Net return, annualised": f"{overall['top8_net_annualized_return']:.2%}",
        "Net volatility, annualised": f"{overall['top8_net_annualized_volatility']:.2%}",
        "Net maximum drawdown": f"{overall['top8_net_max_drawdown']:.2%}",
        "Net Sharpe, over 3.00% risk-free": f"{sharpe(daily['top8_net_return']):.2f}",
        "Benchmark maximum drawdown": f"{(level / level.cum_max() - 1).min():.2%}",
        "Benchmark Sharpe": f"{sharpe(market):.2f}",
        "Gross Sharpe (before costs)": f"{overall['top8_gross_sharpe']:.2f}",
        "RankIC, daily mean": f"{overall['rank_ic_mean']:.4f}",
        "Daily turnover, two-way": f"{overall['top8_average_turnover']:.1%}",
    }
    heading, verdict, *notes = notice.text.splitlines()
    assert " a year" in verdict
    assert [heading, *notes[:2]] == [
        f"R1 · Backtest `{long_run}` · `top_ns=[1, 8, 20]` `annual_risk_free_rate=0.03` `annualization_days=244` "
        f"`days={DAYS}` `gaps=true`",
        "⚠️ The market data was incomplete, so treat these figures with care.",
        "⚠️ The benchmark has a return on 527 of 529 days. Its figures and the excess cover only those days.",
    ]


async def test_a_missing_benchmark_and_blank_days_are_said(reports, research, long_run, rewrite):
    blank = pl.when(pl.int_range(pl.len()) > 1).then("top8_net_return")
    rewrite(lambda daily: daily.head(9).drop("benchmark_universe_return").with_columns(blank))

    figures = (await reports.report(run_of(research, long_run))).figures

    assert "There is no benchmark" in figures and "Net excess over the benchmark: –" in figures
    assert "Days with no net return are left out" in figures and "2024-01-04 to 2024-01-12, 7 days" in figures


async def test_each_reason_for_no_report_is_in_the_threads_language(axonx, research, long_run, rewrite):
    async with reports_of(axonx, "zh") as reports:

        async def reason(top_n=None, **changes):
            return (await refusal_of(reports.report(run_of(research, long_run, **changes), top_n))).reason.replace(
                long_run, "X"
            )

        assert await reason(7) == "X 没有 Top 7，只有 Top 1, 8, 20。"
        assert (await reason(state="running")).startswith("X 尚未成功")
        assert await reason(output_params={}) == "X 没有回测结果。"
        rewrite(lambda daily: daily.drop("top8_net_return"))
        assert await reason() == "X 的结果缺少 top8_net_return。"
        rewrite(lambda daily: daily.head(2).with_columns(trade_date=pl.lit("soon")))
        assert await reason() == "X 的结果中有不是日期的 trade_date。"
        rewrite(lambda daily: daily.head(0))
        assert await reason() == "X 没有任何带净收益的交易日。"
        research.path(long_run, "all_daily").unlink()
        assert (await reason()).startswith("AxonX 无法读取结果")
