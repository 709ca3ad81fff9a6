"""Judges a backtest that has been read, against the tries that the desk has made."""

import asyncio
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from axonx_bot.features import Context
from axonx_bot.features.results.backtest import USUAL_YEAR, Backtest
from axonx_bot.features.results.verdicts.holdouts import Holdouts
from axonx_bot.features.results.verdicts.likeness import daily_alphas, searched_days
from axonx_bot.features.results.verdicts.tries import Tries, count_tries
from axonx_bot.features.results.verdicts.verdict import Returns, Verdict, Word, after_search, judge, judge_holdout
from axonx_bot.service import Status

USUAL_RISK_FREE_RATE = 0.012
"""This is AxonX's default, and stands in where a run records no rate."""


@dataclass(frozen=True)
class Judgement:
    run: Status
    backtest: Backtest
    tries: Tries
    verdict: Verdict
    row_id: int
    """This is the run's row in the index of ended runs."""
    holdout_from: date | None = None
    """If this is set, the verdict is on the days from this one on, and the tries are the openings of those dates."""
    was_seen: bool = False
    """If true, this strategy had been backtested on its holdout before, so all the desk's tries there count."""

    @property
    def is_blind(self) -> bool:
        return bool(self.holdout_from) and not self.was_seen

    @property
    def judged(self) -> Backtest:
        """Gives the part of the backtest that the verdict is on."""
        days = self.backtest.days
        return replace(self.backtest, days=tuple(day for day in days if day.date >= (self.holdout_from or day.date)))


async def judge_run(context: Context, run: Status, backtest: Backtest) -> Judgement:
    first_day, last_day = backtest.days[0].date, backtest.days[-1].date
    row_id, holdouts = context.store.ended_runs.add([run])[run.ref], Holdouts(context.store)
    holdout, portfolio = holdouts.of_run(run.ref), (backtest.top_n, backtest.benchmark_name)
    if holdout and portfolio == (holdout.top_n, holdout.benchmark) and holdout.first_day <= last_day:
        first_day, openings = holdout.first_day, holdouts.count_openings(holdout.first_day, last_day)
        tries = await count_tries(context.index, context.store.ended_runs, run, first_day, last_day)
        was_seen = holdouts.was_run_before(row_id, first_day, last_day)
        tries = replace(tries, count=max(tries.count, openings)) if was_seen else Tries(openings)
        verdict = judge_holdout(returns_of(backtest), days_before(backtest, first_day), tries.count)
        judgement = Judgement(run, backtest, tries, verdict, row_id, first_day, was_seen)
    else:
        tries = await count_tries(context.index, context.store.ended_runs, run, first_day, last_day)
        judgement = Judgement(run, backtest, tries, judge(returns_of(backtest), tries.count), row_id)
    return await _after_searches(judgement, holdouts) if judgement.verdict.word is Word.SUPPORTED else judgement


async def _after_searches(judgement: Judgement, holdouts: Holdouts) -> Judgement:
    judged, searched = judgement.judged, set[int]()
    alphas = daily_alphas(judged, judgement.verdict).tobytes()
    for trials in holdouts.searches_before(judgement.row_id):
        searched |= await asyncio.to_thread(searched_days, alphas, trials)
    is_searched = np.array([day.date.toordinal() in searched for day in judged.days])
    return replace(judgement, verdict=after_search(judgement.verdict, returns_of(judged), is_searched))


def days_before(backtest: Backtest, boundary: date) -> int:
    return sum(day.date < boundary for day in backtest.days)


def returns_of(backtest: Backtest) -> Returns:
    days, rate = backtest.days, backtest.risk_free_rate
    return Returns(
        net=np.array([day.net_return for day in days]),
        benchmark=np.array([day.benchmark_return for day in days], dtype=float),  # None becomes NaN.
        rank_ic=np.array([day.rank_ic for day in days], dtype=float),
        days_a_year=backtest.days_a_year or USUAL_YEAR,
        risk_free_rate=USUAL_RISK_FREE_RATE if rate is None else rate,
    )
