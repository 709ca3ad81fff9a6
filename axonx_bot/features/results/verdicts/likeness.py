"""Tells how alike two backtests are, by their daily alphas: the returns that the benchmark leaves unexplained.

The returns themselves would make any two portfolios of one market look alike.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from axonx_bot.features.results.backtest import Backtest
from axonx_bot.features.results.verdicts.alpha import LEAST_DEVIATION
from axonx_bot.features.results.verdicts.verdict import Verdict

DAILY = np.dtype([("day", "<i4"), ("alpha", "<f4")])
"""A day is an ordinal. The store keeps the bytes of such arrays."""
FEWEST_SHARED = 20
RELATED = 0.2
"""A backtest inherits a trial's lucky t-value times their correlation. Below this, that is under 1 of a t of 5."""


@dataclass(frozen=True)
class Likeness:
    correlation: float
    days: NDArray[np.int32]
    """These are the days that both have."""


def daily_alphas(backtest: Backtest, verdict: Verdict) -> NDArray[np.void]:
    """Takes the verdict on this very backtest, and gives each day that it measured."""
    if not (evidence := verdict.evidence):
        return np.array([], DAILY)
    days = np.array([day.date.toordinal() for day in backtest.days])[evidence.has_benchmark]
    return np.array(list(zip(days, evidence.regression.daily_alphas, strict=True)), DAILY)


def likeness(first: bytes, second: bytes, fewest_days: int = FEWEST_SHARED) -> Likeness | None:
    one, other = np.frombuffer(first, DAILY), np.frombuffer(second, DAILY)
    shared, here, there = np.intersect1d(one["day"], other["day"], return_indices=True)
    pair = np.array([one["alpha"][here], other["alpha"][there]], dtype=float)
    if len(shared) < fewest_days or pair.std(axis=1).min() <= LEAST_DEVIATION:
        return None
    return Likeness(float(np.corrcoef(pair)[0, 1]), shared)


def searched_days(alphas: bytes, trials: Iterable[bytes]) -> set[int]:
    """Gives the days on which a search tried something related. The opposite of a bad trial is as fitted as a good."""
    days = set[int]()
    for trial in trials:
        if (found := likeness(alphas, trial)) and abs(found.correlation) >= RELATED:
            days.update(found.days.tolist())
    return days
