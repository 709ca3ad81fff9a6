"""The four verdicts, and the figures behind each. docs/results.md explains the method."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum
from statistics import NormalDist
from typing import Self

import numpy as np

from axonx_bot.features.results.verdicts.alpha import LEAST_DEVIATION, Regression, Series, regress

SIGNIFICANCE = 0.05
LEAST_DAYS = 60
LEAST_COVERAGE = 0.95
"""A true benchmark has a return on at least this share of the days after the first."""
BEST_DAYS = 10

# A figure is too good to be true if it is above its bound by two standard errors, over at least SUSPECT_DAYS.
HIGHEST_RATIO = 5.0
HIGHEST_RANK_IC = 0.3
SUSPECT_DAYS = 20


class Word(StrEnum):
    SUPPORTED = "supported"
    UNPROVEN = "unproven"
    SUSPECT = "suspect"
    CANNOT_JUDGE = "cannot_judge"


class Reason(StrEnum):
    BEATS_LUCK = "beats_luck"
    WITHIN_LUCK = "within_luck"
    NO_ALPHA = "no_alpha"
    SEARCHED = "searched"
    BEYOND_SEARCH = "beyond_search"
    RANK_IC = "rank_ic"
    INFORMATION_RATIO = "information_ratio"
    SHARPE = "sharpe"
    NO_BENCHMARK = "no_benchmark"
    FEW_DAYS = "few_days"
    NO_VARIANCE = "no_variance"


@dataclass(frozen=True)
class Returns:
    """Each series has one value for each day of a backtest. All but `net` have NaN where a day has none."""

    net: Series
    benchmark: Series
    rank_ic: Series | None = None
    days_a_year: float = 252
    risk_free_rate: float = 0.0
    """This is the rate for a year."""

    def between(self, start: int, stop: int | None = None) -> Self:
        return self.on(slice(start, stop))

    def on(self, days: slice | np.typing.NDArray[np.bool_]) -> Self:
        rank_ic = None if self.rank_ic is None else self.rank_ic[days]
        return replace(self, net=self.net[days], benchmark=self.benchmark[days], rank_ic=rank_ic)


@dataclass(frozen=True)
class Evidence:
    """What a backtest shows, before the tries are known. Rates and ratios are for a year."""

    regression: Regression
    has_benchmark: np.typing.NDArray[np.bool_]
    """This marks the days that were regressed."""
    days_a_year: float

    @property
    def days(self) -> int:
        return len(self.regression.residuals)

    @property
    def alpha(self) -> float:
        return self.regression.alpha * self.days_a_year

    @property
    def information_ratio(self) -> float:
        return self.regression.information_ratio * math.sqrt(self.days_a_year)

    @property
    def alpha_without_best_days(self) -> float:
        return float(np.sort(self.regression.daily_alphas)[:-BEST_DAYS].mean()) * self.days_a_year

    def alpha_by_year(self, years: list[int]) -> dict[int, float]:
        """Takes the year of each day of the backtest. A part of a year gets what it earned, and is not scaled up."""
        regressed, alphas = np.array(years)[self.has_benchmark], self.regression.daily_alphas
        return {int(year): float(alphas[regressed == year].sum()) for year in np.unique(regressed)}

    def break_even_cost(self, paid: float, turnover: float) -> float:
        """Gives the fee on each buy and sell that leaves no alpha, from the fee paid and the mean daily turnover."""
        return paid + self.regression.alpha / turnover


@dataclass(frozen=True)
class Verdict:
    word: Word
    reason: Reason
    tries: int
    evidence: Evidence | None = None
    figure: float = math.nan
    """This is what gives a suspect away, the benchmark's coverage, or the number of days that are too few."""

    @property
    def required_t(self) -> float:
        assert self.evidence
        return required_t(self.tries, self.evidence.days)

    @property
    def required_alpha(self) -> float:
        """This much alpha a year would have been supported on the same days."""
        assert self.evidence
        return self.required_t * self.evidence.regression.error * self.evidence.days_a_year

    @property
    def required_years(self) -> float:
        """A positive alpha would be supported if it lasted this long in all, with no more tries."""
        assert self.evidence
        return (
            self.evidence.days / self.evidence.days_a_year * (self.required_t / self.evidence.regression.t_value) ** 2
        )


def judge(returns: Returns, tries: int) -> Verdict:
    """A suspect is named even where alpha cannot be measured."""
    net, has_benchmark = returns.net, np.isfinite(returns.benchmark)
    coverage = float(has_benchmark[1:].mean()) if len(net) > 1 else 0.0
    evidence = _evidence(returns) if coverage >= LEAST_COVERAGE and len(net) > SUSPECT_DAYS else None
    is_long_enough = len(net) >= LEAST_DAYS
    if giveaway := _giveaway(returns, evidence):
        return Verdict(Word.SUSPECT, giveaway[0], tries, evidence if is_long_enough else None, giveaway[1])
    if not is_long_enough:
        return Verdict(Word.CANNOT_JUDGE, Reason.FEW_DAYS, tries, figure=len(net))
    if coverage < LEAST_COVERAGE:
        return Verdict(Word.CANNOT_JUDGE, Reason.NO_BENCHMARK, tries, figure=coverage)
    if evidence is None:
        return Verdict(Word.CANNOT_JUDGE, Reason.NO_VARIANCE, tries)
    if evidence.regression.t_value > required_t(tries, evidence.days):
        return Verdict(Word.SUPPORTED, Reason.BEATS_LUCK, tries, evidence)
    return Verdict(Word.UNPROVEN, Reason.WITHIN_LUCK if evidence.alpha > 0 else Reason.NO_ALPHA, tries, evidence)


def judge_holdout(returns: Returns, first: int, openings: int) -> Verdict:
    """Judges only the days from the index `first` on, which the search that chose this strategy never saw.

    However long that search was, it is one try there. So the tries are the times that these dates have been opened.
    """
    return judge(returns.between(first), openings)


def after_search(verdict: Verdict, returns: Returns, is_searched: np.typing.NDArray[np.bool_]) -> Verdict:
    """A search that builds on its own results passes the bar for its tries most of the time, with no edge at all.

    So a pass that includes days on which a search tried something related stands only if the other days pass too.
    """
    if verdict.word is not Word.SUPPORTED or not is_searched.any():
        return verdict
    if judge(returns.on(~is_searched), verdict.tries).word is Word.SUPPORTED:
        return replace(verdict, reason=Reason.BEYOND_SEARCH)
    return replace(verdict, word=Word.UNPROVEN, reason=Reason.SEARCHED)


def required_t(tries: int, days: int) -> float:
    """Gives the t-value whose one-sided p-value, times the tries, is SIGNIFICANCE.

    Student's quantile comes from the normal one by Fisher's expansion, which is within 0.01 from LEAST_DAYS on.
    """
    z, freedom = -NormalDist().inv_cdf(SIGNIFICANCE / tries), days - 2
    return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)


def _evidence(returns: Returns) -> Evidence | None:
    """A day without a benchmark cannot be regressed. A loss on such days, like the opening fees, still counts."""
    has_benchmark = np.isfinite(returns.benchmark)
    net = returns.net[has_benchmark]
    loss = min(0.0, float(returns.net[~has_benchmark].sum()))
    risk_free = (1 + returns.risk_free_rate) ** (1 / returns.days_a_year) - 1
    regression = regress(net + loss / len(net), returns.benchmark[has_benchmark], risk_free)
    return Evidence(regression, has_benchmark, returns.days_a_year) if regression else None


def _giveaway(returns: Returns, evidence: Evidence | None) -> tuple[Reason, float] | None:
    """Finds a figure that no honest daily signal on stocks reaches."""
    if returns.rank_ic is not None and len(ics := returns.rank_ic[np.isfinite(returns.rank_ic)]) >= SUSPECT_DAYS:
        rank_ic = float(ics.mean())
        if abs(rank_ic) - 2 * ics.std(ddof=1) / math.sqrt(len(ics)) > HIGHEST_RANK_IC:
            return Reason.RANK_IC, rank_ic
    net, year = returns.net, returns.days_a_year
    if evidence:
        reason, ratio = Reason.INFORMATION_RATIO, evidence.information_ratio
    elif len(net) >= SUSPECT_DAYS and net[1:].std() > LEAST_DEVIATION:
        reason, ratio = Reason.SHARPE, float(net.mean() / net.std(ddof=1)) * math.sqrt(year)
    else:
        return None
    return (reason, ratio) if ratio - 2 * math.sqrt(year / len(net)) > HIGHEST_RATIO else None
