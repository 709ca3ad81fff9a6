"""Read a finished stock backtest's curves and figures from its Parquet artifacts, through `preview_file`."""

import math
import statistics
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import accumulate
from operator import mul
from typing import Any

from axonx_bot.service.answers import Status, TablePage

# A preview cannot choose columns, and each daily row carries thirty holdings, so a page is megabytes.
PAGE_ROWS = 500
USUAL_TOP_N = 10

type Preview = Callable[[str, int, int], Awaitable[TablePage]]
"""Given a path, an offset and a limit."""
type Row = dict[str, Any]


class NoReport(Exception):
    """The Task has nothing to report from. The message says why, in words fit to show."""


@dataclass(frozen=True)
class Backtest:
    """One portfolio size of one backtest. Returns are fractions, curves start from 1 and drawdowns are negative."""

    task_id: str
    top_n: int
    start: date
    end: date
    days: int
    dates: tuple[date, ...]
    equity: tuple[float, ...]
    drawdown: tuple[float, ...]
    benchmark: tuple[float, ...] | None
    benchmark_name: str | None
    net_return: float | None
    annual_return: float | None
    volatility: float | None
    max_drawdown: float | None
    net_sharpe: float | None
    gross_sharpe: float | None
    turnover: float | None
    incomplete: bool


async def read_backtest(status: Status, preview: Preview, top_n: int | None = None) -> Backtest:
    """Report on the default universe. With no `top_n`, take the evaluated size that is nearest to ten."""
    if status.state != "succeeded":
        raise NoReport(f"The Task has not succeeded: its state is {status.state}.")
    output = status.output_params
    try:
        universe = output["universes"][output["default_universe"]]
        sizes, benchmarks = universe["dimensions"]["top_ns"], universe["dimensions"]["benchmarks"]
        daily_path, summary_path = (
            f"{status.task_type}/{status.task_id}/{output['artifacts'][universe['artifacts'][name]]['path']}"
            for name in ("daily", "summary")
        )
    except (KeyError, TypeError):
        raise NoReport("The Task has no backtest results.") from None
    top_n = _choose_size(sizes, top_n)
    top = f"top{top_n}_"

    names = {f"benchmark_{benchmark['key']}_return": benchmark["label"] for benchmark in benchmarks}
    daily = await _read_rows(preview, daily_path, ["trade_date", f"{top}net_value", f"{top}net_return"], list(names))
    figures = {
        "net_return": f"{top}net_cumulative_return",
        "annual_return": f"{top}net_annualized_return",
        "volatility": f"{top}net_annualized_volatility",
        "max_drawdown": f"{top}net_max_drawdown",
        "gross_sharpe": f"{top}gross_sharpe",
        "turnover": f"{top}average_turnover",
    }
    summary = await _read_rows(preview, summary_path, ["period_type"], list(figures.values()))
    overall = next((row for row in summary if row["period_type"] == "overall"), None)
    if not daily or overall is None:
        raise NoReport("The backtest's tables have no daily rows or no overall row.")

    dates = tuple(date.fromisoformat(str(row["trade_date"])) for row in daily)
    equity = tuple(row[f"{top}net_value"] for row in daily)
    # The starting capital counts as a peak, as it does in AxonX's maximum drawdown.
    peaks = (max(1.0, peak) for peak in accumulate(equity, max))
    column = next((name for name in names if any(row[name] is not None for row in daily)), None)
    return Backtest(
        task_id=status.task_id,
        top_n=top_n,
        start=dates[0],
        end=dates[-1],
        days=len(dates),
        dates=dates,
        equity=equity,
        drawdown=tuple(value / peak - 1 for value, peak in zip(equity, peaks, strict=True)),
        # A day without a benchmark return, such as the first, keeps the level.
        benchmark=tuple(accumulate((1.0 + (row[column] or 0) for row in daily), mul)) if column else None,
        benchmark_name=names[column] if column else None,
        net_sharpe=_sharpe([row[f"{top}net_return"] for row in daily], output.get("protocol", {}).get("settings", {})),
        incomplete=universe.get("evaluation_status") == "incomplete_market_data",
        **{figure: overall[name] for figure, name in figures.items()},
    )


def _choose_size(sizes: Sequence[int], wanted: int | None) -> int:
    if not sizes:
        raise NoReport("The backtest evaluated no Top N portfolio.")
    if wanted is None:
        return min(sizes, key=lambda size: abs(size - USUAL_TOP_N))
    if wanted not in sizes:
        raise NoReport(f"The backtest has no Top {wanted}. It has Top {', '.join(map(str, sizes))}.")
    return wanted


async def _read_rows(preview: Preview, path: str, required: list[str], optional: list[str]) -> list[Row]:
    """Every row of a table, cut down to the named columns. A missing optional value is None."""
    rows: list[Row] = []
    while True:
        page = await preview(path, len(rows), PAGE_ROWS)
        if page.kind != "parquet":
            raise NoReport("The backtest's results are not Parquet tables.")
        for values in page.rows:
            row = dict(zip(page.columns, values, strict=True))
            if missing := [name for name in required if row.get(name) is None]:
                raise NoReport(f"The backtest's results lack {', '.join(missing)}, which AxonX's stock engine writes.")
            rows.append({name: row.get(name) for name in required + optional})
        if not page.has_more:
            return rows


def _sharpe(returns: Sequence[float], settings: Mapping[str, Any]) -> float | None:
    """AxonX's formula for its gross Sharpe, with the run's own settings. None where it is undefined."""
    rate, year = settings.get("annual_risk_free_rate"), settings.get("annualization_days")
    if rate is None or year is None or len(returns) < 2 or not (spread := statistics.stdev(returns)):
        return None
    daily_rate = math.pow(1 + rate, 1 / year) - 1
    return (statistics.fmean(returns) - daily_rate) / spread * math.sqrt(year)
