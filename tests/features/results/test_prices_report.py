"""The report of `import_prices`."""

import polars as pl

from axonx_bot.features.results.prices_sheet import prices_sheets
from axonx_bot.plugin.prices.task import ImportPrices
from axonx_bot.sandbox.prices import synthetic_prices
from axonx_bot.service import Status
from axonx_bot.wording import Words
from tests.features.results.sheets import notices, run_of
from tests.plugin.running import run_task

PRICES = synthetic_prices(4, 60)


def report(workspace, prices, language="en"):
    prices.write_csv(workspace / "prices.csv")
    task = run_task(ImportPrices, workspace, file="prices.csv")
    status = Status(task_id=task.task_id, run_id="1", state="succeeded", output_params=task.output)
    return prices_sheets(status, str)(Words(language))[0].lines[1:]


def warnings(lines):
    return [line for line in lines if line.startswith("⚠️")]


def test_sound_prices_get_their_counts_and_no_warning(tmp_path):
    day = pl.col("date").rank("dense")
    prices = PRICES.filter((pl.col("symbol") != "S0002") | ~day.is_in([7, 8]) & (day < 50))
    assert report(tmp_path, prices.with_columns(sector=pl.lit("Banks"))) == [
        "4 stocks (`S0001` `S0002` `S0003` +1) over 60 days, 2015-01-05 to 2015-03-27.",
        "Fields for formulas: `$open` `$high` `$low` `$close` `$volume`",
        "Gaps: 2 days in 1 stock, treated as suspensions. Listed late: 0. Delisted: 1. Prices are taken as already "
        "adjusted. No move looks like a split. Columns not read as numbers: `sector`",
    ]


def test_survivors_a_split_a_needless_factor_a_hole_and_weekly_prices_are_warned_of(tmp_path):
    month = pl.col("date").dt.month()
    factor = pl.when((pl.col("symbol") == "S0003") & (month == 3)).then(4.0).otherwise(1.0)
    survivors, split = warnings(report(tmp_path, PRICES.with_columns(pl.col("close") / factor)))
    assert "Every stock lasts to the end" in survivors
    assert "1 move is as large as a split" in split and "`S0003` -7" in split and "2015-03-02" in split
    assert "Adjusting added jumps" in report(tmp_path, PRICES.with_columns(factor=factor))[-1]
    assert "the 31 days before 2015-03-02" in report(tmp_path, PRICES.filter(month != 2))[-1]
    assert "约为 7 天" in report(tmp_path, PRICES.filter(pl.col("date").dt.weekday() == 5), "zh")[-1]


async def test_a_plan_s_result_comes_under_the_report_of_its_prices(reports, research):
    PRICES.write_csv(research.service.workspace / "plan-prices.csv")
    runs = [
        run_of(research, research.run("import_prices", file="plan-prices.csv")),
        run_of(research, research.backtest),
    ]
    ending = await reports.of_ending([run.ref for run in runs], with_outputs=True)
    prices, backtest = notices(ending)[:2]
    assert "· Prices" in prices.text and "`file=plan-prices.csv`" in prices.text and "· Backtest" in backtest.text
    assert "Every stock lasts to the end" in ending.figures and "verdict: " in ending.figures
