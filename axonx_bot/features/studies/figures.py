"""Computes the few figures by which trials are compared. They are those of a verdict, so that the two agree."""

from collections.abc import Sequence

import numpy as np

from axonx_bot.features.results.backtest import Backtest
from axonx_bot.features.results.figures import finite, mean
from axonx_bot.features.results.verdicts.verdict import LEAST_DAYS, Verdict, Word
from axonx_bot.features.studies.store import Score, Trial

_DAILY = np.dtype([("day", "<i4"), ("alpha", "<f4")])


def score_of(backtest: Backtest, verdict: Verdict) -> Score | None:
    """Takes the verdict on this very backtest. It gives None where that found no alpha to measure."""
    if not (evidence := verdict.evidence):
        return None
    days = backtest.days
    ics = [day.rank_ic for day in days if day.rank_ic is not None]
    return Score(
        top_n=backtest.top_n,
        benchmark=backtest.benchmark_name or "",
        first_day=days[0].date,
        last_day=days[-1].date,
        days=len(days),
        alpha=evidence.alpha,
        t_value=evidence.regression.t_value,
        information_ratio=evidence.information_ratio,
        rank_ic=mean(ics),
        rank_ic_error=float(np.std(ics, ddof=1) / np.sqrt(len(ics))) if len(ics) > 1 else None,
        turnover=mean(day.turnover for day in days),
        is_suspect=verdict.word is Word.SUSPECT,
    )


def daily_alphas(backtest: Backtest, verdict: Verdict) -> np.typing.NDArray[np.void]:
    """Gives a `day`, as an ordinal, and its `alpha` for each day that the verdict measured."""
    if not (evidence := verdict.evidence):
        return np.array([], _DAILY)
    days = np.array([day.date.toordinal() for day in backtest.days])[evidence.has_benchmark]
    return np.array(list(zip(days, evidence.regression.daily_alphas, strict=True)), _DAILY)


def correlation(first: bytes, second: bytes) -> float | None:
    """Takes the bytes of two `daily_alphas`. Returns themselves would all correlate, through the market."""
    one, other = np.frombuffer(first, _DAILY), np.frombuffer(second, _DAILY)
    shared, in_one, in_other = np.intersect1d(one["day"], other["day"], return_indices=True)
    if len(shared) < LEAST_DAYS - 1:
        return None
    with np.errstate(invalid="ignore"):
        return finite(float(np.corrcoef(one["alpha"][in_one], other["alpha"][in_other])[0, 1]))


def ranked(trials: Sequence[Trial]) -> list[Trial]:
    """Puts the highest t-value first, and trials without figures last."""
    return sorted(trials, key=lambda trial: -trial.figures.t_value if trial.figures else np.inf)


def best(trials: Sequence[Trial]) -> Trial | None:
    return next((trial for trial in ranked(trials) if trial.figures), None)
