"""One measured piece of work for formulas.py, in a process of its own so that its time and memory are its own.

`python -m benchmarks.formula_runs WORK FOLDER` prints the figures as JSON. The time leaves out Python's imports.
"""

import json
import resource
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import polars as pl
from axonx.task.builtins.stock import BaseStockBacktestTask
from axonx.task.runtime.runner import TaskRunner

from axonx_bot.plugin.formula_backtest.inputs import FormulaInput
from axonx_bot.plugin.formula_backtest.signals import signals_of
from axonx_bot.plugin.formula_backtest.task import FormulaBacktest
from axonx_bot.plugin.formulas import parse
from axonx_bot.plugin.formulas.panel import Panel
from axonx_bot.plugin.formulas.syntax import Call
from axonx_bot.plugin.prices.task import ImportPrices

FORMULA = "-($close / Ref($close, 5) - 1) / Std($close / Ref($close, 1) - 1, 20)"
SOURCE = "etl#import_prices#bench"
BACKTEST = {"source_tasks": SOURCE, "top_ns": [10]}


class BareEngine(BaseStockBacktestTask):
    """AxonX's backtest as it comes."""


class RoundedPanel(Panel):
    """Rounds every step to float32. Qlib does so between the steps that need no window."""

    def _apply(self, call: Call, operands: Sequence[pl.Expr]) -> pl.Series:
        return super()._apply(call, operands).cast(pl.Float32).cast(pl.Float64)


def rounded(folder: Path) -> pl.DataFrame:
    return exact(folder, RoundedPanel)


def exact(folder: Path, panel: type[Panel] = Panel) -> pl.DataFrame:
    """As on Qlib's side, the time runs from files on disk to all values in memory."""
    texts = list(pl.read_parquet_schema(folder / "qlib.parquet"))
    rows = pl.read_parquet(folder / "rows.parquet").cast({pl.Float32: pl.Float64})
    return pl.DataFrame(dict(zip(texts, panel(rows).values([parse(text) for text in texts]), strict=True)))


def prepare(folder: Path) -> None:
    """Imports the prices, and writes the scores that the bare engine gets."""
    task = ImportPrices(
        {"file": "prices.parquet", "task_name": "bench"}, workspace_path=folder, reg_name="import_prices"
    )
    TaskRunner().run(task)
    market, prices = pl.read_parquet(task.artifact_path("market")), pl.scan_parquet(task.artifact_path("prices"))
    signals_of(FormulaInput(formula=FORMULA), market, prices).write_parquet(folder / "scores.parquet")


def formula(folder: Path) -> None:
    TaskRunner().run(FormulaBacktest({**BACKTEST, "formula": FORMULA}, workspace_path=folder, reg_name="formula"))


def bare(folder: Path) -> None:
    TaskRunner().run(BareEngine({**BACKTEST, "input_file": "scores.parquet"}, workspace_path=folder, reg_name="bare"))


def main(work: str, folder: Path) -> None:
    began, cpu_before = time.perf_counter(), time.process_time()
    values = {each.__name__: each for each in (exact, rounded, prepare, formula, bare)}[work](folder)
    figures = {"seconds": time.perf_counter() - began, "cpu_seconds": time.process_time() - cpu_before}
    print(json.dumps(figures | {"gigabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9}))
    if values is not None:
        values.write_parquet(folder / f"{work}.parquet", compression="uncompressed")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
