"""How often a search of many tries ends in `supported`, in simulated markets whose truth is known.

A desk's tries are judged on the seven years on which they were tried. A study searches seven years too, and its one
survivor is judged on a holdout of three more. Beside that stands what the same survivor would get with no holdout.
"""

import asyncio
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from axonx_bot.features.results.verdicts.alpha import Series
from axonx_bot.features.results.verdicts.verdict import Returns, Word, judge, judge_holdout
from benchmarks.report import Row
from benchmarks.rig import Rig

SEED = 1
SEARCHES, TRIES, YEAR = 1000, 40, 252
DAYS, HOLDOUT_DAYS = 7 * YEAR, 3 * YEAR
STUDIES = 2000
"""This many give a share of 5% a standard error of half a point."""
MOST_BY_LUCK, LEAST_WITH_EDGE = 0.065, 0.90
# These four are rates for a year. A try's own risk is what the market does not explain.
RISK_FREE, MARKET_RETURN, MARKET_RISK, OWN_RISK = 0.012, 0.15, 0.20, 0.10


@dataclass(frozen=True)
class Market:
    """Every market rises, and has the fat tails of Student's t with four degrees of freedom."""

    name: str
    betas: tuple[float, float] = (1.0, 1.0)
    correlation: float = 0.0
    autocorrelation: float = 0.0
    has_clusters: bool = False
    information_ratio: float = 0.0
    """Only the first try has this edge."""
    shared_ratio: float = 0.0
    """Whatever a study tries has this information ratio, even a blend."""


MARKETS = (
    Market("no edge, rising, with fat tails"),
    Market("no edge, betas from 0.7 to 1.5", betas=(0.7, 1.5)),
    Market("no edge, tries correlated at 0.5", correlation=0.5),
    Market("no edge, an autocorrelation of 0.2", autocorrelation=0.2),
    Market("no edge, clustered volatility", has_clusters=True),
    Market("one try has an information ratio of 2", information_ratio=2.0),
)
STUDY_MARKETS = (*MARKETS, Market("whatever is tried has an information ratio of 2", shared_ratio=2.0))


type Searcher = Callable[[Series, Callable[[Series], float]], Series]
"""It gets each signal's returns, and a trial that tells a t-value before the boundary. It returns what it chooses."""


def take_the_best(signals: Series, trial: Callable[[Series], float]) -> Series:
    best: Series = max(signals, key=trial)
    return best


def climb(signals: Series, trial: Callable[[Series], float]) -> Series:
    """Adds each signal to its best blend so far, and keeps it if the t-value rises. That fits noise very well."""
    total, count, best = signals[0], 1, trial(signals[0])
    for signal in signals[1:]:
        if (t_value := trial((total + signal) / (count + 1))) > best:
            total, count, best = total + signal, count + 1, t_value
    blend: Series = total / count
    return blend


SEARCHERS: dict[str, Searcher] = {"the best of 40": take_the_best, "a greedy climb": climb}


async def measure(rig: Rig) -> list[Row]:
    rows = [await asyncio.to_thread(row_of, market, 20 if rig.is_quick else SEARCHES) for market in MARKETS]
    for market in STUDY_MARKETS:
        rows += await asyncio.to_thread(study_rows, market, 20 if rig.is_quick else STUDIES)
    return rows


def row_of(market: Market, searches: int) -> Row:
    share = supported_share(market, searches)
    name = f"Searches that end `supported`: {market.name}"
    return Row(name, f"{share:.1%} of {searches:,}", "–", *_target(market, share))


def study_rows(market: Market, studies: int) -> list[Row]:
    rows = []
    for searcher, (sealed, unsealed) in study_shares(market, studies).items():
        name = f"Studies that end `supported`, by {searcher}: {market.name}"
        # The target is for a survivor with the whole edge. A climb blends the one good signal with lucky ones.
        is_diluted = market.information_ratio and SEARCHERS[searcher] is climb
        target = ("–", None) if is_diluted else _target(market, sealed)
        rows.append(Row(name, f"{sealed:.1%} of {studies:,}", f"with no holdout: {unsealed:.1%}", *target))
    return rows


def _target(market: Market, share: float) -> tuple[str, bool]:
    if market.information_ratio or market.shared_ratio:
        return f"≥ {LEAST_WITH_EDGE:.0%}", share >= LEAST_WITH_EDGE
    return f"≤ {MOST_BY_LUCK:.1%}", share <= MOST_BY_LUCK


def supported_share(market: Market, searches: int) -> float:
    """With no edge, a search counts if any of its tries is supported. With one, only the try that has it counts."""
    chance, supported = np.random.default_rng([SEED, MARKETS.index(market)]), 0
    for _ in range(searches):
        tries, benchmark = _search(market, chance, DAYS)
        verdicts = (
            judge(_backtest(market, benchmark, net), TRIES)
            for net in (tries[:1] if market.information_ratio else tries)
        )
        supported += any(verdict.word is Word.SUPPORTED for verdict in verdicts)
    return supported / searches


def study_shares(market: Market, studies: int) -> dict[str, tuple[float, float]]:
    """Gives the share of each searcher's choices that is supported on the holdout, and on the search's own days."""
    chance = np.random.default_rng([SEED, STUDY_MARKETS.index(market), HOLDOUT_DAYS])
    words: dict[str, list[tuple[Word, Word]]] = {name: [] for name in SEARCHERS}
    for _ in range(studies):
        tries, benchmark = _search(market, chance, DAYS + HOLDOUT_DAYS)
        chance.shuffle(tries)  # A searcher does not know which try has the edge.
        for name, searcher in SEARCHERS.items():
            chosen = _backtest(market, benchmark, searcher(tries, partial(_t_value, market, benchmark)))
            words[name].append((judge_holdout(chosen, DAYS, 1).word, judge(chosen.between(0, DAYS), TRIES).word))
    return {name: tuple((np.array(pairs) == Word.SUPPORTED).mean(axis=0)) for name, pairs in words.items()}


def _t_value(market: Market, benchmark: Series, net: Series) -> float:
    evidence = judge(_backtest(market, benchmark, net).between(0, DAYS), 1).evidence
    assert evidence
    return evidence.regression.t_value


def _backtest(market: Market, benchmark: Series, net: Series) -> Returns:
    if market.shared_ratio:
        net = net + market.shared_ratio * (net - benchmark).std() / math.sqrt(YEAR)
    return Returns(net, benchmark, days_a_year=YEAR, risk_free_rate=RISK_FREE)


def _search(market: Market, chance: np.random.Generator, days: int) -> tuple[Series, Series]:
    """Gives a row of daily returns for each try, and the benchmark's."""
    shocks = chance.standard_t(4, (TRIES + 2, days)) / math.sqrt(2 * YEAR)
    if market.has_clusters:
        shocks *= _garch_volatility(shocks[0] * math.sqrt(YEAR))
    own = math.sqrt(market.correlation) * shocks[1] + math.sqrt(1 - market.correlation) * shocks[2:]
    if carried := market.autocorrelation:
        memory = math.sqrt(1 - carried**2) * carried ** np.arange(10)
        own = np.array([np.convolve(row, memory)[:days] for row in own])
    interest = (1 + RISK_FREE) ** (1 / YEAR) - 1
    benchmark = MARKET_RETURN / YEAR + MARKET_RISK * shocks[0]
    tries = interest + chance.uniform(*market.betas, (TRIES, 1)) * (benchmark - interest) + OWN_RISK * own
    tries[0] += market.information_ratio * OWN_RISK / YEAR
    return tries, benchmark


def _garch_volatility(shocks: Series) -> Series:
    """This is GARCH(1, 1) with weights usual for stocks, and a long-run variance of one."""
    variances = [1.0]
    for shock in shocks[:-1].tolist():
        variances.append(0.02 + (0.08 * shock**2 + 0.90) * variances[-1])
    return np.sqrt(variances)
