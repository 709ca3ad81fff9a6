"""`import_prices` on a long CSV of 500 and of 5,000 stocks by 2,500 days, under AxonX's own runner.

Each import has a process of its own. Its time leaves out Python's imports, and its memory is the peak above what the
process held after them, since that fixed part would flatter the growth. The baseline is Polars reading the same file.
"""

import asyncio
import multiprocessing
import re
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median

import polars as pl
from axonx.task.runtime.runner import TaskRunner
from loguru import logger

from axonx_bot.plugin.prices.task import ImportPrices
from axonx_bot.sandbox.prices import synthetic_prices
from benchmarks.report import Row
from benchmarks.rig import Rig

STOCKS, DAYS = (500, 5000), 2500
MAX_GROWTH = 12


async def measure(rig: Rig) -> list[Row]:
    sizes = [stocks // 10 for stocks in STOCKS] if rig.is_quick else STOCKS
    return await asyncio.to_thread(rows, *sizes, samples=1 if rig.is_quick else 3)


def rows(few: int, many: int, samples: int) -> list[Row]:
    found, costs = [], []
    for stocks in (few, many):
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder).resolve() / "prices.csv"
            quotes = _apart(_write, file, stocks)
            ours, bare = (_medians(work, file, quotes, samples) for work in (_import, _read))
            name = f"import_prices, {stocks:,} stocks by {DAYS:,} days ({file.stat().st_size / 1e6:.0f} MB)"
        found.append(Row(name, _shown(*ours), f"read_csv alone: {_shown(*bare)}"))
        costs.append(ours)
    for name, small, large in zip(("time", "memory"), *costs, strict=True):
        growth, title = large / small, f"Growth of its {name} at ten times the stocks"
        found.append(Row(title, f"{growth:.1f}×", target=f"≤ {MAX_GROWTH}×", is_met=growth <= MAX_GROWTH))
    return found


def _medians(work: Callable[[Path], int], file: Path, quotes: int, samples: int) -> tuple[float, float]:
    seconds, memory = zip(*(_apart(_cost, work, file, quotes) for _ in range(samples)), strict=True)
    return median(seconds), median(memory)


def _apart[T](work: Callable[..., T], *arguments: object) -> T:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def _write(file: Path, stocks: int) -> int:
    prices = synthetic_prices(stocks, DAYS, gaps=0.01, late=0.1, delisted=0.1)
    prices.write_csv(file)
    return prices.height


def _cost(work: Callable[[Path], int], file: Path, quotes: int) -> tuple[float, float]:
    began, before = time.perf_counter(), _peak_bytes()
    assert work(file) == quotes
    return time.perf_counter() - began, _peak_bytes() - before


def _peak_bytes() -> int:
    """`getrusage` would start from the peak of the parent process."""
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def _import(file: Path) -> int:
    task = ImportPrices({"file": file.name}, workspace_path=file.parent, reg_name="import_prices")
    logger.remove()
    TaskRunner().run(task)
    return int(task.output["rows"])


def _read(file: Path) -> int:
    return pl.read_csv(file).height


def _shown(seconds: float, memory: float) -> str:
    return f"{seconds:.1f} s, {memory / 1e9:.2f} GB"
