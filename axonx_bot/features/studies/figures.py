"""Computes the few figures by which trials are compared. They are those of a verdict, so that the two agree."""

from collections.abc import Sequence

import numpy as np

from axonx_bot.features.results.backtest import Backtest
from axonx_bot.features.results.figures import mean
from axonx_bot.features.results.verdicts.verdict import Verdict, Word
from axonx_bot.features.studies.store import Score, Trial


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


def ranked(trials: Sequence[Trial]) -> list[Trial]:
    """Puts the highest t-value first, and trials without figures last."""
    return sorted(trials, key=lambda trial: -trial.figures.t_value if trial.figures else np.inf)


def best(trials: Sequence[Trial]) -> Trial | None:
    return next((trial for trial in ranked(trials) if trial.figures), None)
