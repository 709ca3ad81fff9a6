"""Figures that could mislead, from the real engine on markets whose truth is known."""

import csv
import io
import math
import re
from datetime import date
from functools import partial

import polars as pl
import pytest

from axonx_bot.features.results import reports as reports_module
from axonx_bot.features.results.figures import Day, figures_of
from axonx_bot.features.results.headlines import headlines
from tests.assembly import refusal_of
from tests.features.results.engine import backtest, market, rising
from tests.features.results.sheets import records, reports_of

DAY = pl.col("day")


@pytest.fixture
async def reports(axonx, tmp_path, monkeypatch):
    monkeypatch.setattr(reports_module, "draw_chart", lambda chart, fallback: chart)
    async with reports_of(axonx, workspace=tmp_path) as reports:
        yield reports


@pytest.fixture
def run(tmp_path):
    return partial(backtest, tmp_path)


async def report(reports, run, **options):
    """Gives the lines besides the heading and the verdict, the figures, and the line that `find_runs` has."""
    notice = (await reports.report(run, **options)).messages[0]
    notes = [line for line in notice.text.splitlines()[1:] if not line.startswith(tuple("✅❔🚩➖"))]
    return notes, dict(notice.table), (await headlines(reports._backtests, [run]))[run.ref]


async def ranking(reports, runs, **options):
    notice = (await reports.comparison(runs, **options)).messages[0]
    return notice.text, records(notice)


def daily_returns(quotes):
    """Gives the equal-weight market's return on each day after the first."""
    changes = quotes.with_columns(change=pl.col("price").pct_change().over("ts_code")).drop_nulls()
    return changes.group_by("day").agg(pl.col("change").mean()).sort("day")["change"]


def total(returns):
    return f"{(returns + 1).product() - 1:.2%}"


async def test_monthly_scores_get_no_benchmark_figure_anywhere(reports, run):
    quotes = rising(127)
    monthly = run("monthly", quotes, quotes.filter(DAY % 21 == 0), holding_days=21)
    daily = run("daily", quotes)

    [note], figures, line = await report(reports, monthly)
    assert "on only 6 of 126 days" in note and note in line and "no benchmark," in line
    assert {value for name, value in figures.items() if "benchmark" in name.lower()} == {"–"}
    text, rows = await ranking(reports, [monthly, daily], rank_by="net_excess")
    assert [(row["Run"].split()[1], row["Net excess"] == "–") for row in rows] == [("daily", False), ("monthly", True)]
    assert f"{note} (`R1 monthly" in text


async def test_a_benchmark_has_its_own_sharpe_and_drawdown_and_a_gap_is_left_out_of_both_sides(reports, run):
    quotes = rising(100)
    _, figures, _ = await report(reports, run("whole", quotes))
    returns = pl.concat([pl.Series([0.0]), daily_returns(quotes)])
    level = (returns + 1).cum_prod()
    assert figures["Benchmark return (universe)"] == total(returns)
    assert figures["Benchmark Sharpe"] == f"{returns.mean() / returns.std() * math.sqrt(252):.2f}"
    assert figures["Benchmark maximum drawdown"] == f"{(level / level.cum_max() - 1).min():.2%}"

    # The only stock is the market, so there is no excess, even if it leaps on the day without a benchmark.
    alone = market([[0.5 if day == 50 else 0.01 * (-1) ** day] for day in range(99)])
    [note], figures, _ = await report(reports, run("gap", alone, alone.filter(DAY != 50), holding_days=200))
    assert (figures["Net excess over the benchmark"], "on 98 of 99 days" in note) == ("0.00%", True)


async def test_a_day_that_one_calendar_lacks_is_compounded_into_the_next(reports, run):
    quotes = market([[0.01], [-0.2], [0.01], [0.01]])
    runs = [run("all", quotes, holding_days=9), run("lacks", quotes.filter(DAY != 2), holding_days=9)]

    text, rows = await ranking(reports, runs)

    assert [(row["Net return"], row["Net excess"]) for row in rows] == [("-17.58%", "0.00%")] * 2
    assert "ranked by: Net return" in text and "Fewer than 60 days" in text

    # The later run opens on the very day that the other lacks, and its benchmark still moves with it.
    _, rows = await ranking(reports, [runs[1], run("later", quotes.filter(DAY > 1), holding_days=8)])
    assert [row["Net excess"] for row in rows] == ["0.00%"] * 2


async def test_separate_windows_each_get_a_row_and_one_odd_run_is_set_apart(reports, run):
    markets = [rising(70, seed, first=70 * seed) for seed in range(3)]
    folds = [run(f"fold{n}", quotes, inputs={"fold": n}) for n, quotes in enumerate(markets)]

    text, rows = await ranking(reports, folds[::-1])
    assert "not ranked" in text and list(rows[0])[:4] == ["Run", "Window", "Net return", "Benchmark"]
    assert [row["Benchmark"] for row in rows] == [total(daily_returns(quotes)) for quotes in markets]
    assert rows[1]["Window"] == "2020-03-11 to 2020-05-19"

    text, rows = await ranking(reports, [folds[2], folds[0], run("weekly", markets[0], holding_days=5)])
    assert [(row["#"], row["Run"].split()[1] == "fold2") for row in rows] == [("1", False), ("2", False), ("–", True)]
    assert "their windows differ: `R1 fold2" in text and "2020-01-01 to 2020-03-10, 70 days" in text


async def test_runs_that_differ_only_in_their_dates_keep_their_own(reports, run):
    quotes = rising(100)
    whole = run("whole", quotes)
    others = [
        run("ends", quotes, as_of_date="20200331"),
        run("fewer", quotes.filter(DAY < 91), inputs={"days": 91}),
        run("starts", quotes.filter(DAY > 5), inputs={"start_date": "20200107"}),
    ]
    for other in others:
        _, rows = await ranking(reports, [whole, other])
        own = {each.ref.name: (await report(reports, each))[1]["Net return"] for each in (whole, other)}
        assert "#" not in rows[0] and {row["Run"].split()[1]: row["Net return"] for row in rows} == own


async def test_a_lower_cost_never_wins(reports, run):
    quotes = rising(70)
    swept = [run(f"cost{n}", quotes, buy_cost_rate=n / 1000) for n in (2, 0, 1)]

    text, rows = await ranking(reports, swept)
    assert "has no winner" in text and "⚠️" not in text
    assert [(next(iter(row)), row["Costs"][:4]) for row in rows] == [("Run", "0% t"), ("Run", "0.1%"), ("Run", "0.2%")]

    weekly = [run(f"weekly{n}", quotes, buy_cost_rate=n / 1000, holding_days=5) for n in (0, 2)]
    text, rows = await ranking(reports, [*swept, *weekly])
    assert {row["Run"].split()[1] for row in rows if row["#"] != "–"} == {"cost2", "weekly2"}
    assert "The costs differ" not in text


async def test_signals_that_stop_idle_days_and_a_scheduled_run_on_old_data_are_said_first(reports, run):
    quotes = rising(100)
    fired = {"created_at": "2020-06-08T09:00:00Z", "source": {"schedule": {"name": "nightly"}}}
    fresh = run("fresh", quotes, holding_days=2, status=fired | {"created_at": "2020-04-10T09:00:00Z"})
    by_hand = run("by-hand", quotes, status=fired | {"source": {}})
    assert [(await report(reports, each))[0] for each in (fresh, by_hand)] == [[], []]

    for stale, start in (
        (run("stops", quotes, quotes.filter(DAY < 31)), "The signals stop on 2020-01-31. The last 69 of 100 days"),
        (run("idle", quotes, quotes.filter(DAY % 10 == 0)), "It holds no stock on 90 of 100 days"),
        (run("old", quotes, status=fired), "The data ends on 2020-04-09, 60 days before this scheduled run"),
    ):
        notes, _, line = await report(reports, stale)
        text, _ = await ranking(reports, [stale, fresh])
        assert all(first.startswith(f"⚠️ {start}") for first in (notes[0], line, text.splitlines()[1]))


@pytest.mark.parametrize(("days", "change", "annual"), [(30, 0.0001, "–"), (3, 0.3, "–"), (253, 0.0001, "2.54%")])
async def test_a_short_or_steady_run_has_no_sharpe_ratio(reports, run, days, change, annual):
    [note], figures, _ = await report(reports, run("steady", market([[change]] * (days - 1))))

    assert {value for name, value in figures.items() if "Sharpe" in name} == {"–"}
    assert figures["Net return, annualised"] == annual and "no Sharpe ratio" in note


async def test_a_benchmark_can_be_chosen_and_the_others_are_named(reports, run):
    quotes = rising(70)
    signals = quotes.with_columns(index_weight_csi=(pl.col("ts_code") == "S0").cast(pl.Float64))
    runs = [run(f"hold{days}", quotes, signals, holding_days=days) for days in (1, 5)]
    index = total(daily_returns(quotes.filter(ts_code="S0")))

    notes, _, line = await report(reports, runs[0])
    assert notes == ["`benchmark=` chooses another benchmark: `csi`"] and "also has benchmark csi" in line
    notes, figures, _ = await report(reports, runs[0], benchmark="CSI")
    assert (figures["Benchmark return (csi)"], notes[0].endswith("`universe`")) == (index, True)
    assert f"benchmark `csi` {index}, Sharpe " in (await ranking(reports, runs, benchmark="csi"))[0]
    assert "It has: universe, csi" in (await refusal_of(reports.report(runs[0], benchmark="spx"))).reason


async def test_the_cost_of_buying_back_kept_stocks_is_said(reports, run):
    rates = {"buy_cost_rate": 0.001, "sell_cost_rate": 0.001}
    # Of eleven buys and ten sells of the only stock, all but the first buy are needless.
    notes, _, _ = await report(reports, run("kept", market([[0.0]] * 10), **rates))
    assert notes[-1].startswith("95% of the costs come from selling kept stocks")

    quotes = market([[0.0, 0.0]] * 10)
    in_turn = quotes.with_columns(pred=((pl.col("ts_code") == "S0") == (DAY % 2 == 0)).cast(pl.Float64))
    notes, _, _ = await report(reports, run("swapped", quotes, in_turn, **rates))
    assert not any("kept stocks" in note for note in notes)


async def test_two_hundred_runs_are_ranked_with_the_best_in_a_table_and_all_in_a_file(reports, run, tmp_path):
    quotes, runs = rising(70), []
    models = [run(f"hold{days}", quotes, holding_days=days) for days in (1, 2, 3, 4)]
    for number in range(200):
        model, task_id = models[number % 4], f"backtest#backtest_model#n{number}"
        (tmp_path / "backtest" / task_id).symlink_to(model.task_id)
        runs.append(model.model_copy(update={"task_id": task_id, "input_params": model.input_params | {"n": -number}}))

    notice, _, file = (await reports.comparison(runs)).messages

    rows = list(csv.DictReader(io.StringIO(file.data.decode("utf-8-sig"))))
    sharpes = [float(row["Net Sharpe"]) for row in rows]
    assert (file.name, len(rows), sharpes) == ("comparison.csv", 200, sorted(sharpes, reverse=True))
    assert sorted(int(row["n"]) for row in rows) == list(range(-199, 1))
    assert [row["Run"] for row in records(notice)] == [row["Run"] for row in rows[:20]]
    assert "first 20 of the 200 runs" in notice.text
    table, file = (await reports.metrics(runs)).messages
    assert (len(table.table), len(file.data.splitlines())) == (21, 201)


@pytest.mark.parametrize("yearly", [0.01, -0.1])
def test_the_annualised_excess_does_not_grow_with_the_market(yearly):
    """The market grows 180-fold in 30 years, so the two returns differ by +6,200 or by -17,000 points."""
    net = 1.000687 * (1 + yearly) ** (1 / 252) - 1
    figures = figures_of([Day(date.min, net, 0.000687)] * 30 * 252, 252, 0)
    assert figures.annual_excess == pytest.approx(yearly)


async def test_a_run_that_opens_on_the_first_shared_day_keeps_its_reports_excess_and_the_ranking_says_why(reports, run):
    quotes = market([[0.1, 0.1], [0.1, 0.1], *[[0.01 * (-1) ** day, 0.002] for day in range(70)]])
    runs = [run("early", quotes, holding_days=99), run("late", quotes, quotes.filter(DAY > 1), holding_days=98)]

    text, rows = await ranking(reports, runs)

    _, figures, _ = await report(reports, runs[1])
    assert next(row for row in rows if "late" in row["Run"])["Net excess"] == figures["Net excess over the benchmark"]
    assert re.search(r"The benchmark of `R\d+ late[^`]*` starts a day after", text), text
    assert all(row["Gross Sharpe"] != "–" for row in rows)
