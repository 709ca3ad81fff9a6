"""Computes figures from daily returns, for reports, rankings and `find_runs` alike. Returns are fractions.

The definitions are those of Studio's comparison page. A figure that the days cannot support is None.

Below, D is the run's `annualization_days` and r is its `annual_risk_free_rate`.

- The net return compounds the returns after costs. Its annualised form raises that growth to the power of D / days.
- The benchmark's figures are computed as the strategy's are, on the days that the benchmark has.
- The net excess is the net return on those same days, less the benchmark's return, as in Studio. Over many years it
  can read +1,700% for a near tie, so its annualised form is geometric: from the one growth divided by the other.
- Volatility is the sample deviation times the root of D.
- The net Sharpe ratio is (mean - daily r) / sample deviation times the root of D, where daily r is (1 + r)^(1/D) - 1.
- RankIC and turnover are the means of the daily values.
"""

import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import accumulate
from operator import mul

from axonx_bot.features.results.verdicts.alpha import LEAST_DEVIATION
from axonx_bot.features.results.verdicts.verdict import LEAST_COVERAGE, LEAST_DAYS


@dataclass(frozen=True, slots=True)
class Day:
    date: date
    net_return: float
    benchmark_return: float | None = None
    turnover: float | None = None
    rank_ic: float | None = None
    gross_return: float | None = None
    has_signal: bool = True
    is_invested: bool = True
    is_opening: bool = False
    """The strategy and its benchmark both start at this day's close, so the benchmark has not yet moved."""

    @property
    def benchmark_change(self) -> float | None:
        return 0.0 if self.is_opening and self.benchmark_return is None else self.benchmark_return


@dataclass(frozen=True)
class Figures:
    net_return: float
    annual_return: float | None
    volatility: float | None
    max_drawdown: float
    net_sharpe: float | None
    gross_sharpe: float | None
    win_rate: float
    turnover: float | None
    rank_ic: float | None
    benchmark_return: float | None
    benchmark_sharpe: float | None
    benchmark_drawdown: float | None
    net_excess: float | None
    annual_excess: float | None


def figures_of(days: Sequence[Day], days_a_year: float, risk_free_rate: float | None) -> Figures:
    returns = [day.net_return for day in days]
    equity, is_long = compound(returns), len(days) >= LEAST_DAYS
    matched = matched_days(days)
    benchmark_returns = [day.benchmark_return or 0.0 for day in matched]
    benchmark = compound(benchmark_returns)
    gross = [day.gross_return for day in days if day.gross_return is not None]
    beside_benchmark = compound(day.net_return for day in matched)
    relative = beside_benchmark[-1] / benchmark[-1] if matched and benchmark[-1] else None

    def annualised(growth: float | None, count: int) -> float | None:
        return math.pow(growth, days_a_year / count) - 1 if is_long and growth is not None and growth > 0 else None

    def sharpe(values: Sequence[float]) -> float | None:
        """This is AxonX's formula for its gross Sharpe ratio."""
        if risk_free_rate is None or not is_long or not varies(values):
            return None
        daily_rate = math.pow(1 + risk_free_rate, 1 / days_a_year) - 1
        return (statistics.fmean(values) - daily_rate) / _deviation(values) * math.sqrt(days_a_year)

    return Figures(
        net_return=equity[-1] - 1,
        annual_return=annualised(equity[-1], len(days)),
        volatility=_deviation(returns) * math.sqrt(days_a_year) if is_long else None,
        max_drawdown=min(drawdowns(equity)),
        net_sharpe=sharpe(returns),
        gross_sharpe=sharpe(gross) if len(gross) == len(days) else None,
        win_rate=sum(value > 0 for value in returns) / len(days),
        turnover=mean(day.turnover for day in days),
        rank_ic=mean(day.rank_ic for day in days),
        benchmark_return=benchmark[-1] - 1 if matched else None,
        benchmark_sharpe=sharpe(benchmark_returns),
        benchmark_drawdown=min(drawdowns(benchmark)) if matched else None,
        net_excess=beside_benchmark[-1] - benchmark[-1] if matched else None,
        annual_excess=annualised(relative, len(matched)),
    )


def benchmark_days(days: Sequence[Day]) -> int:
    """Counts the days after the first on which the benchmark has a return."""
    return sum(day.benchmark_return is not None for day in days[1:])


def covers_nearly_all(known: int, days: int) -> bool:
    """`known` counts the benchmark's returns after the first day."""
    return known >= max(LEAST_COVERAGE * (days - 1), 1)


def matched_days(days: Sequence[Day]) -> list[Day]:
    """Gives the days on which the strategy is set against its benchmark, or none if the benchmark lacks too many."""
    is_whole = covers_nearly_all(benchmark_days(days), len(days))
    return [day for day in days if day.benchmark_change is not None] if is_whole else []


def benchmark_curve(days: Sequence[Day]) -> dict[date, float]:
    """A day without a benchmark return has no level."""
    matched = matched_days(days)
    return dict(zip((day.date for day in matched), compound(day.benchmark_return or 0 for day in matched), strict=True))


def merged(days: Sequence[Day]) -> Day:
    """Compounds several days into the last of them."""
    if len(days) == 1:
        return days[0]

    def total(returns: Sequence[float | None]) -> float | None:
        known = [value for value in returns if value is not None]
        return compound(known)[-1] - 1 if len(known) == len(returns) else None

    turnover = mean(day.turnover for day in days)
    return Day(
        date=days[-1].date,
        net_return=compound(day.net_return for day in days)[-1] - 1,
        benchmark_return=total([day.benchmark_change for day in days]),
        turnover=None if turnover is None else turnover * len(days),
        rank_ic=mean(day.rank_ic for day in days),
        gross_return=total([day.gross_return for day in days]),
        has_signal=any(day.has_signal for day in days),
        is_invested=any(day.is_invested for day in days),
    )


def compound(returns: Iterable[float]) -> list[float]:
    return list(accumulate((1 + value for value in returns), mul))


def drawdowns(equity: Sequence[float]) -> list[float]:
    """The starting capital counts as a peak, so the first day's fees are a drawdown."""
    return [value / max(1.0, peak) - 1 for value, peak in zip(equity, accumulate(equity, max), strict=True)]


def varies(returns: Sequence[float]) -> bool:
    """The first day is left out, since its opening fees would make any run seem to vary."""
    return len(returns) > 2 and _deviation(returns[1:]) >= LEAST_DEVIATION


def mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return statistics.fmean(known) if known else None


def _deviation(values: Sequence[float]) -> float:
    return math.dist(values, [statistics.fmean(values)] * len(values)) / math.sqrt(len(values) - 1)


def finite(value: object) -> float | None:
    """Reads a number, which in a CSV is text. Anything else, and NaN or infinity, gives None."""
    try:
        as_float = float(value) if isinstance(value, int | float | str) else math.nan
    except (ValueError, OverflowError):
        return None
    return as_float if math.isfinite(as_float) else None
