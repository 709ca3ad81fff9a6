"""What `import_prices` publishes, checked through AxonX's own engine where that decides the outcome."""

import polars as pl
import pytest
from axonx.task.builtins.stock.data import KEYS, fixed_labels
from axonx.task.builtins.stock.engine import BacktestConfig, run_backtest
from polars.testing import assert_frame_equal

from axonx_bot.plugin.prices.problems import PricesError
from axonx_bot.plugin.prices.task import ImportPrices
from axonx_bot.sandbox.prices import synthetic_prices
from tests.plugin.running import run_task


def imported(workspace, text):
    (workspace / "prices.csv").write_text(text)
    return run_task(ImportPrices, workspace, file="prices.csv")


def table(task, name):
    return pl.read_parquet(task.artifact_path(name))


def signals(market, pred=0.0):
    flags = {"is_model_candidate": True, "is_buyable_at_signal": True}
    return market.select(*KEYS, pred=pred, signal_price="price", signal_adjustment_factor="adjustment_factor", **flags)


def always_buying(task, symbol):
    market = table(task, "market")
    scores = signals(market, (pl.col("ts_code") == symbol).cast(pl.Float64))
    config, end = BacktestConfig((1,), buy_cost_rate=0, sell_cost_rate=0), task.output["date_range"]["end"]
    return run_backtest(scores, market, table(task, "calendar"), table(task, "labels"), config, as_of_date=end)


def fills(result):
    return result.frames["orders"].filter(status="filled").select("trade_date", "side").rows()


@pytest.mark.parametrize(("column", "before", "after"), [("Adj Close", 50, 51), ("复权因子", 3, 6)])
def test_a_split_is_adjusted_away_and_no_earlier_price_betrays_it(tmp_path, column, before, after):
    rows = f"2020-03-12,A,98,100,10,{before}\n2020-03-13,A,50,51,30,{after}\n"
    task = imported(tmp_path, f"date,symbol,open,close,volume,{column}\n{rows}")
    assert table(task, "prices").rows() == [("20200312", "A", 98, 100, 10), ("20200313", "A", 100, 102, 15)]
    assert table(task, "labels")["label_return"][0] == pytest.approx(0.02)
    assert (task.output["fields"], task.output["findings"]["jumps"]) == (["open", "close", "volume"], 0)


def test_a_suspended_stock_is_not_traded_and_the_benchmark_gets_its_move_on_resuming(tmp_path):
    task = imported(tmp_path, "date,A,B\n2020-03-09,10,5\n2020-03-10,,5\n2020-03-11,0,5\n2020-03-12,12,5\n")
    result = always_buying(task, "A")
    assert table(task, "prices").filter(ts_code="A")["trade_date"].to_list() == ["20200309", "20200312"]
    assert fills(result) == [("20200309", "buy"), ("20200312", "sell"), ("20200312", "buy")]
    assert result.frames["daily"]["top1_net_return"].to_list() == pytest.approx([0, 0, 0, 0.2])
    assert result.frames["daily"]["benchmark_universe_return"][1:].to_list() == pytest.approx([0, 0, 0.1])
    assert result.status == "done"


def test_a_repeated_close_with_no_volume_is_a_suspension_unless_the_stock_never_has_volume(tmp_path):
    rows = [f"2020-03-1{day},A,10,{volume}\n2020-03-1{day},B,7,0\n" for day, volume in enumerate((5, 0, 5))]
    task = imported(tmp_path, "date,symbol,close,volume\n" + "".join(rows))
    assert table(task, "market")["can_buy"].to_list() == [True, False, True, True, True, True]
    assert task.output["findings"]["skipped_rows"] == {"no_trade": 1}


def test_later_days_change_no_earlier_price_and_the_findings_count_what_was_planted(tmp_path):
    prices = synthetic_prices(10, 60, gaps=0.05, late=0.2, delisted=0.3)
    prices = prices.with_columns(adj_factor=1 + pl.col("date").dt.month() / 100)
    whole = imported(tmp_path, prices.write_csv())
    early = imported(tmp_path, prices.filter(pl.col("date").dt.month() == 1).write_csv())
    assert_frame_equal(table(early, "prices"), table(whole, "prices").filter(pl.col("trade_date") < "20150201"))

    found, day = whole.output["findings"], pl.col("date").rank("dense")
    lives = prices.with_columns(day).group_by("symbol").agg(pl.col("date").max() - pl.col("date").min() + 1)
    assert (found["late_listings"], found["delistings"]) == (2, 3)
    assert found["gaps"] == lives["date"].sum() - len(prices) > 0
    assert always_buying(whole, "S0001").frames["daily"]["benchmark_universe_return"][1:].null_count() == 0


def test_without_gaps_the_labels_are_axonx_s_own(tmp_path):
    task = imported(tmp_path, synthetic_prices(5, 20, late=0.2, delisted=0.2).write_csv())
    market = table(task, "market")
    theirs = fixed_labels(signals(market), market, table(task, "calendar"))
    assert_frame_equal(table(task, "labels").sort(KEYS).drop("label_target_date"), theirs.drop("label_target_date"))


def test_the_digest_follows_the_prices_and_not_the_file(tmp_path):
    prices = synthetic_prices(3, 5)
    changed = prices.with_columns(pl.col("close").reverse())
    clean, same, other = (imported(tmp_path, each.write_csv()).output for each in (prices, prices.reverse(), changed))
    assert clean["digest"] == same["digest"] != other["digest"]
    assert clean["file_sha256"] != same["file_sha256"]


def download(workspace, day, close, datasets=("daily", "adj_factor", "stk_limit"), factor=1, limits=(99.0, 1.0)):
    keys = {"ts_code": "000001.SZ", "trade_date": day}
    tables = {
        "daily": dict.fromkeys(("open", "high", "low", "close"), close) | {"vol": 20.0, "amount": 2 * close},
        "adj_factor": {"adj_factor": factor},
        "stk_limit": dict(zip(("up_limit", "down_limit"), limits, strict=True)),
    }
    (folder := workspace / "tushare" / day[:4] / day).mkdir(parents=True)
    for name in datasets:
        pl.DataFrame(keys | tables[name]).write_parquet(folder / f"{name}.parquet")


def test_from_tushare_a_limit_up_is_not_bought_nor_a_limit_down_sold(tmp_path):
    download(tmp_path, "20191230", 11.0, limits=(11.0, 9.0))
    download(tmp_path, "20191231", 10.0)
    download(tmp_path, "20200102", 4.5, factor=2.0, limits=(5.5, 4.5))
    download(tmp_path, "20200103", 4.6, ("daily", "adj_factor"), factor=2.0)
    task = run_task(ImportPrices, tmp_path, tushare=True)

    assert fills(always_buying(task, "000001.SZ")) == [("20191231", "buy"), ("20200103", "sell"), ("20200103", "buy")]
    prices, found = table(task, "prices"), task.output["findings"]
    assert prices["close"].to_list() == pytest.approx(prices["vwap"].to_list()) == [11, 10, 9, 9.2]
    assert (found["limit_ups"], found["limit_downs"], found["quotes_without_limits"]) == (1, 1, 1)


def test_tushare_s_prices_are_refused_without_their_factors(tmp_path):
    with pytest.raises(PricesError, match="Run download_tushare_task first"):
        run_task(ImportPrices, tmp_path, tushare=True)
    download(tmp_path, "20200102", 10.0)
    download(tmp_path, "20200103", 5.0, ("daily",))
    with pytest.raises(PricesError, match=r"20200103.*adj_factor in `datasets`"):
        run_task(ImportPrices, tmp_path, tushare=True)


def test_only_research_files_in_the_workspace_can_be_read(tmp_path):
    workspace, text = tmp_path / "workspace", synthetic_prices(2, 3).write_csv()
    state = ("agent/p.csv", "Agent/p.csv", "old/slack-bot.sqlite3-wal", "copy/service-token", "copy/p.csv")
    for name in (*state, "../outside.csv", "data/[p].csv"):
        (workspace / name).parent.mkdir(parents=True, exist_ok=True)
        (workspace / name).write_text(text)
    (workspace / "out.csv").symlink_to(tmp_path / "outside.csv")
    (workspace / "in.csv").symlink_to(workspace / "agent" / "p.csv")
    refusals = {
        "own state": (*state, "in.csv", "data/../agent//p.csv"),
        "inside the workspace": ("../outside.csv", str(tmp_path / "outside.csv"), "out.csv"),
        "has no file": ("data", "gone.csv"),
    }
    for message, files in refusals.items():
        for file in files:
            with pytest.raises(PricesError, match=message):
                run_task(ImportPrices, workspace, file=file)
    assert run_task(ImportPrices, workspace, file="data/[p].csv").output["stocks"] == 2


@pytest.mark.parametrize("inputs", [{}, {"file": "p.csv", "tushare": True}])
def test_exactly_one_source_is_needed(tmp_path, inputs):
    with pytest.raises(ValueError, match="either `file` or `tushare: true`"):
        run_task(ImportPrices, tmp_path, **inputs)
