"""Formulas against Qlib, and `formula_backtest` against AxonX's bare engine. Every run is a process of its own.

Qlib needs an environment of its own, whose Python the variable QLIB_PYTHON names. A plain `pip install pyqlib` spends
over ten minutes resolving, so make it like this:

    python -m venv ../qlib && ../qlib/bin/pip install --no-deps pyqlib==0.9.7
    ../qlib/bin/pip install 'pandas<3' numpy scipy pyyaml ruamel.yaml redis python-redis-lock dill fire tqdm loguru \\
        joblib filelock pydantic-settings mlflow-skinny setuptools-scm requests packaging pyarrow
    QLIB_PYTHON=../qlib/bin/python python -m benchmarks alpha158

Both sides get two cores and the same float32 prices, and each computes only once a part that formulas share.
They take turns three times, and each side's median counts.
"""

import asyncio
import json
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import median

import numpy as np
import polars as pl
from numpy.typing import NDArray

from axonx_bot.sandbox.prices import synthetic_prices
from benchmarks.report import Row
from benchmarks.rig import Rig

# This is read on import, because the benchmarks then clear their environment.
QLIB_PYTHON = os.environ.get("QLIB_PYTHON") and Path(os.environ["QLIB_PYTHON"]).absolute()
ROOT = Path(__file__).parents[1]
DAYS = 2500
TOLERANCE = 1e-4
"""Two values are equal within this share of the value or of the formula's spread."""
OTHER_OPERATORS = [
    *(f"{name}($close, {days})" for name in ("EMA", "WMA", "Med", "Var", "Skew", "Kurt", "Count") for days in (5, 20)),
    *(f"{name}($close, 0)" for name in ("Mean", "Std", "Max", "Rank", "IdxMin", "Slope")),
    "EMA($close, 0.1)",
    "Cov($close, $volume, 10)",
    "Sign(Delta($close, 3))",
    "Power($close, 0.5)",
    "If(($close >= $open) & ($close != $high), $high, $low)",
    "If(($close <= $open) | ($close == $high), $high, $low)",
]

type Figures = dict[str, float]


async def alpha158(rig: Rig) -> list[Row]:
    if not QLIB_PYTHON:
        return [Row("Alpha158 against Qlib", "**skipped**: set QLIB_PYTHON, as benchmarks/formulas.py says")]
    stocks, days = (20, 300) if rig.is_quick else (300, DAYS)
    agreement, ours, theirs = await _against_qlib(rig.folder / "qlib", _prices(stocks, days), "Alpha158's formulas")
    others, _, _ = await _against_qlib(rig.folder / "qlib", _prices(20, 300), "Other operators", OTHER_OPERATORS)
    times, cpu_times = (theirs[key] / ours[key] for key in ("seconds", "cpu_seconds"))
    speed = f"{_time(ours)}: {times:.1f}× as fast, {cpu_times:.1f}× by CPU"
    measure = f"Alpha158 on {stocks} stocks by {days:,} days"
    return [agreement, others, Row(measure, speed, f"Qlib: {_time(theirs)}", "≥ 5×", times >= 5)]


async def _against_qlib(
    folder: Path, prices: pl.DataFrame, what: str, formulas: Sequence[str] = ()
) -> tuple[Row, Figures, Figures]:
    """Where a step cancels most digits, Qlib's float32 shows. Such a value must agree once ours are rounded too."""
    assert QLIB_PYTHON
    folder.mkdir()
    rows_for_qlib(prices).write_parquet(folder / "rows.parquet")
    if formulas:
        (folder / "formulas.json").write_text(json.dumps(formulas))
    samples = []
    for _ in range(1 if formulas else 3):
        await _run(QLIB_PYTHON, ROOT / "benchmarks" / "qlib_side.py", folder)
        shutil.rmtree(folder / "store")
        samples.append((json.loads((folder / "qlib.json").read_text()), await _measured("exact", folder)))
    theirs, ours = ({key: median(one[key] for one in side) for key in side[0]} for side in zip(*samples, strict=True))
    await _measured("rounded", folder)
    names, by_rounding, wrong = list(pl.read_parquet_schema(folder / "qlib.parquet")), 0, 0
    for place, name in enumerate(names):
        expected, exact, rounded = (
            pl.read_parquet(folder / f"{side}.parquet", columns=[place]).to_series()
            for side in ("qlib", "exact", "rounded")
        )
        differs = unequal(exact, expected)
        if count := int((differs & unequal(rounded, expected)).sum()):
            print(f"{count:,} of {len(expected):,} values differ from Qlib's in {name}", file=sys.stderr)
        wrong, by_rounding = wrong + bool(count), by_rounding + int(differs.sum()) - count
    shutil.rmtree(folder)
    equal = f"{len(names) - wrong} of {len(names)}; {by_rounding:,} values only after rounding to float32"
    return Row(f"{what} that equal Qlib's, on prices with gaps", equal, "–", "all", not wrong), ours, theirs


async def engine(rig: Rig) -> list[Row]:
    """Both hold the Top 10 and read the same source. The bare engine gets the formula's scores in a file."""
    rows = []
    for stocks, days in [(100, 500)] if rig.is_quick else [(500, DAYS), (5000, DAYS)]:
        (folder := rig.folder / "formula-engine").mkdir()
        _prices(stocks, days).write_parquet(folder / "prices.parquet")
        await _measured("prepare", folder)
        bare, ours = await _measured("bare", folder), await _measured("formula", folder)
        shutil.rmtree(folder)
        for what, key, unit, limit in (("time", "seconds", "s", 1.2), ("memory", "gigabytes", "GB", 1.3)):
            ratio = ours[key] / bare[key]
            measure = f"`formula_backtest` on {stocks:,} stocks by {days:,} days: {what}"
            shown, baseline = f"{ours[key]:.1f} {unit}: {ratio:.2f}×", f"bare engine: {bare[key]:.1f} {unit}"
            rows.append(Row(measure, shown, baseline, f"≤ {limit}×", ratio <= limit))
    return rows


def rows_for_qlib(prices: pl.DataFrame) -> pl.DataFrame:
    """Gives each stock a row on every day from its first quote to its last, in float32 as Qlib stores them."""
    quoted = prices.with_columns(vwap=pl.mean_horizontal("high", "low", "close"))
    spans = quoted.group_by("symbol").agg(first=pl.col("date").min(), last=pl.col("date").max())
    days = spans.join(quoted.select("date").unique(), how="cross").filter(pl.col("date").is_between("first", "last"))
    rows = days.select("symbol", "date").join(quoted, on=["symbol", "date"], how="left").sort("symbol", "date")
    fields = pl.exclude("symbol", "date").cast(pl.Float32)
    return rows.select(fields, ts_code="symbol", trade_date=pl.col("date").dt.strftime("%Y%m%d"))


def unequal(found: pl.Series, expected: pl.Series) -> NDArray[np.bool_]:
    """A value that only one side has is unequal."""
    ours, theirs = found.to_numpy(), expected.cast(pl.Float64).to_numpy()
    spread = theirs[np.isfinite(theirs)].std()
    return ~np.isclose(ours, theirs, rtol=TOLERANCE, atol=TOLERANCE * spread, equal_nan=True)


def _prices(stocks: int, days: int) -> pl.DataFrame:
    return synthetic_prices(stocks, days, gaps=0.01, late=0.05, delisted=0.05)


def _time(figures: Figures) -> str:
    return f"{figures['seconds']:.1f} s ({figures['cpu_seconds']:.1f} s of CPU)"


async def _measured(work: str, folder: Path) -> Figures:
    return json.loads((await _run(sys.executable, "-m", "benchmarks.formula_runs", work, folder)).splitlines()[-1])


async def _run(*command: str | Path) -> str:
    pipe, env = asyncio.subprocess.PIPE, {**os.environ, "POLARS_MAX_THREADS": "2"}
    process = await asyncio.create_subprocess_exec(*command, cwd=ROOT, env=env, stdout=pipe, stderr=pipe)
    output, errors = await process.communicate()
    assert process.returncode == 0, errors.decode()
    return output.decode()
