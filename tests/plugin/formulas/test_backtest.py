"""`formula_backtest` on markets whose truth is known, from the price file to the verdict."""

from datetime import date
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from axonx_bot.features.results.cautions import of_formula
from axonx_bot.features.results.formula_runs import formula_run
from axonx_bot.features.results.verdicts.verdict import Returns, Word, judge
from axonx_bot.plugin.formula_backtest.task import FormulaBacktest
from axonx_bot.plugin.prices.task import ImportPrices
from axonx_bot.sandbox.prices import synthetic_prices
from axonx_bot.wording import Words
from tests.plugin.running import run_task

REVERSAL = "-($close / Ref($close, 5))"
FREE = {"buy_cost_rate": 0, "sell_cost_rate": 0}


@pytest.fixture
def market(tmp_path_factory):
    """Imports prices, and gives a function that backtests a formula on them."""

    def imported(prices):
        prices.write_parquet((workspace := tmp_path_factory.mktemp("market")) / "prices.parquet")
        source = run_task(ImportPrices, workspace, file="prices.parquet").task_id
        return lambda formula, **inputs: run_task(
            FormulaBacktest, workspace, formula=formula, **{"source_tasks": source, "top_ns": [5]} | inputs
        )

    return imported


def table(task, name):
    return pl.read_parquet(task.artifact_path(f"all_{name}"))


def verdict(task, tries=1):
    columns = table(task, "daily").select("top5_net_return", "benchmark_universe_return", "rank_ic")
    return judge(Returns(*(column.to_numpy() for column in columns)), tries)


def closes(**stocks):
    """The days count from 2020-01-01, and None is a day without a quote."""
    rows = [
        (f"2020-01-{day:02}", name, float(close))
        for name, own in stocks.items()
        for day, close in enumerate(own, start=1)
        if close
    ]
    return pl.DataFrame(rows, schema=["date", "symbol", "close"], orient="row")


def filled(task):
    orders = table(task, "orders").filter(status="filled")
    return [
        f"{int(day[6:])} {side} {code}" for day, side, code in orders.select("trade_date", "side", "ts_code").rows()
    ]


def test_noise_in_a_rising_market_makes_money_and_is_not_supported(market):
    backtest = market(synthetic_prices(20, 500, gaps=0.01, late=0.1, delisted=0.1))
    # Volatility picks the high betas, which gain most from the rise.
    runs = [backtest(formula, **FREE) for formula in (REVERSAL, "Std($close / Ref($close, 1), 60)", "$volume")]
    assert np.mean([table(run, "daily")["top5_net_value"][-1] for run in runs]) > 1
    assert [verdict(run, tries=len(runs)).word for run in runs] == [Word.UNPROVEN] * 3


def test_a_planted_edge_is_supported_after_costs_and_its_opposite_is_not(market):
    backtest = market(synthetic_prices(20, 500, reversal=0.002, gaps=0.01))
    assert verdict(backtest(REVERSAL), tries=2).word == Word.SUPPORTED
    assert verdict(backtest(f"-{REVERSAL}"), tries=2).evidence.alpha < 0


def test_a_score_trades_at_the_next_close_unless_the_delay_is_0(market):
    backtest = market(closes(A=[10, 10, 10, 10, 10], B=[5, 5, 20, 40, 60]))
    late, at_once = (backtest("$close", top_ns=[1], **FREE, **delay) for delay in ({}, {"delay": 0}))
    assert filled(late) == ["2 buy A", "4 sell A", "4 buy B"]
    assert filled(at_once) == ["1 buy A", "3 sell A", "3 buy B"]
    assert [table(run, "daily")["top1_net_value"][-1] for run in (late, at_once)] == pytest.approx([1.5, 3])


def test_a_stock_that_stays_in_the_top_is_kept_and_pays_no_costs(market):
    backtest = market(closes(A=[30] * 9, B=[20, 20, 5, 5, 5, 5, 5, 5, 5], C=[10] * 9))
    run = backtest("$close", top_ns=[2], holding_days=3)
    assert filled(run) == ["2 buy A", "2 buy B", "5 sell B", "5 buy C"]
    assert table(run, "daily").filter(pl.col("top2_transaction_cost") > 0)["trade_date"].len() == 2


def test_every_day_has_the_whole_market_as_its_benchmark_even_if_few_stocks_have_a_score(market):
    prices = synthetic_prices(8, 60)
    # Only a stock that has just risen by 1% has a score.
    daily = table(market(prices)("Log($close / Ref($close, 1) - 1.01)", holding_days=21), "daily")
    returns = prices.with_columns(pl.col("close").pct_change().over("symbol")).group_by("date").agg(pl.mean("close"))
    assert daily["candidate_count"].min() == 0 and daily.height > 50
    np.testing.assert_allclose(
        daily["benchmark_universe_return"][1:], returns.sort("date")["close"][1 - daily.height :]
    )


def test_days_before_the_start_only_warm_the_windows_up(market):
    run = market(closes(A=[90, 10, 10, 10, 10], B=[20] * 5))("Mean($close, 3)", top_ns=[1], start_date="2020-01-04")
    assert table(run, "daily")["trade_date"].to_list() == ["20200104", "20200105"]
    assert filled(run) == ["4 buy A", "5 sell A", "5 buy B"]


def test_as_of_date_gives_what_a_file_that_ends_there_would(market):
    """Whether a stock that has no quote on that day ever trades again is also news from a later day."""
    prices = synthetic_prices(12, 80, gaps=0.2, late=0.2, delisted=0.2)
    last = prices["date"].unique().sort()[59]
    early = prices.filter(pl.col("date") <= last)
    assert set(prices.filter(pl.col("date") > last)["symbol"]) - set(early.filter(date=last)["symbol"])
    formula = "CSZScore(Mean($close, 0) / $close)"
    hidden, absent = market(prices)(formula, as_of_date=str(last)), market(early)(formula)
    for name in ("daily", "summary", "signals", "orders", "positions", "trades"):
        assert_frame_equal(table(hidden, name), table(absent, name))


def test_a_suspended_stock_is_held_until_it_trades_and_a_delisted_one_frees_its_place(market):
    suspended = market(closes(A=[30, 30, None, None, 15, 15], B=[20] * 6))("$close", top_ns=[1], **FREE)
    assert filled(suspended) == ["2 buy A", "5 sell A", "5 buy B"]
    assert table(suspended, "daily")["top1_net_value"][-1] == pytest.approx(0.5)
    assert suspended.output["delisted_holdings"] == {"1": 0}

    backtest = market(closes(A=[30, 30, 24], B=[20] * 12))
    delisted = backtest("$close", top_ns=[1], **FREE)
    assert filled(delisted) == ["2 buy A", "4 buy B"]
    assert table(delisted, "daily")["top1_net_value"][-1] == pytest.approx(0.8)
    assert delisted.output["delisted_holdings"] == {"1": 1}
    assert suspended.output["survivors_only"] and not delisted.output["survivors_only"]
    # A quote that is missing on the last few days is no sign of a delisting.
    assert backtest("$close", top_ns=[1], as_of_date="20200105").output["delisted_holdings"] == {"1": 0}


def test_a_report_warns_of_ties_a_heavy_holding_and_a_delisting(market):
    prices = closes(A=[10, 10] + [120] * 10, B=[10] * 4, **dict.fromkeys("CDEF", [10] * 12))
    run = market(prices)("$close > 5", top_ns=[4, 6], **FREE)
    status = SimpleNamespace(input_params=run.input_params.model_dump(), output_params=run.output)
    ties, delisted, heavy = of_formula(formula_run(status, 4), 4, date.max, Words("en"))
    assert "On 100% of the days" in ties and "quotes of 1 holding ended" in delisted and "grew to 80%" in heavy
    assert formula_run(status, 6).tied_share == 0


@pytest.mark.parametrize(
    ("formula", "inputs", "days"),
    [
        ("Mean($close, 25)", {}, 24),
        ("Mean($close, 25)", {"start_date": "20200121"}, 5),
        ("Std($close / Ref($close, 1), 25)", {"delay": 0}, 23),
        ("Ref($close, 25) + Mean($close, 0)", {}, 0),
    ],
)
def test_a_report_warns_of_a_month_of_trading_on_windows_that_have_not_filled(market, formula, inputs, days):
    run = market(closes(A=[30 + day % 3 for day in range(31)], B=[20] * 31))(formula, **inputs | {"top_ns": [1]})
    status = SimpleNamespace(input_params=run.input_params.model_dump(), output_params=run.output)
    assert run.output["unfilled_days"] == days
    assert (f"first {days} days" in " ".join(of_formula(formula_run(status, 1), 1, date.max, Words("en")))) == (
        days > 21
    )


@pytest.mark.parametrize(
    ("formula", "inputs", "message"),
    [
        ("$close / $Volume", {}, r"character 10, .*no such field. They have \$close\."),
        ("Ref($close, 9)", {}, "no stock a score .* for 4 days"),
        ("$close", {"start_date": "20210101"}, "end on 20200104, before start_date"),
        ("$close", {"as_of_date": "20190101"}, "begin after as_of_date"),
        ("$close", {"start_date": "20200103", "as_of_date": "20200102"}, "must be before as_of_date"),
        ("$close", {"start_date": "20200231"}, r"start_date\n.*day is out of range"),
        ("$close", {"source_tasks": ""}, "must name one finished import_prices"),
    ],
)
def test_a_run_that_cannot_work_says_why(market, formula, inputs, message):
    with pytest.raises(ValueError, match=message):
        market(closes(A=[30] * 4, B=[20] * 4))(formula, **inputs)
