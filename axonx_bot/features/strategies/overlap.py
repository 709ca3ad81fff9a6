"""Names, on a verdict's sheet, the saved strategy that a backtest is most like.

It correlates daily alphas, which are the returns that the benchmark leaves unexplained. The returns themselves would
make any two portfolios of one market look alike.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from axonx_bot.features import Context, Lines
from axonx_bot.features.results.backtest import Backtest
from axonx_bot.features.results.sheet import decimal
from axonx_bot.features.results.verdicts.alpha import LEAST_DEVIATION
from axonx_bot.features.results.verdicts.judgement import Judgement, returns_of
from axonx_bot.features.results.verdicts.verdict import LEAST_DAYS, judge
from axonx_bot.features.strategies.store import Strategies
from axonx_bot.wording import Words

SAME_IDEA = 0.7
"""From this correlation on, one strategy explains about half of the variance of the other's alpha."""
_STORED = np.dtype([("day", "<i4"), ("alpha", "<f4")])


@dataclass(frozen=True)
class Likeness:
    name: str
    correlation: float
    days: int


def alphas_of(backtest: Backtest) -> bytes:
    """Gives each day's ordinal and its alpha, or nothing where alpha cannot be measured."""
    if not (evidence := judge(returns_of(backtest), tries=1).evidence):
        return b""
    days = np.array([day.date.toordinal() for day in backtest.days])[evidence.has_benchmark]
    return np.array(list(zip(days, evidence.regression.daily_alphas, strict=True)), _STORED).tobytes()


def most_alike(alphas: bytes, saved: Sequence[tuple[str, bytes]]) -> Likeness | None:
    own, found = np.frombuffer(alphas, _STORED), []
    for name, stored in saved:
        other = np.frombuffer(stored, _STORED)
        shared, here, there = np.intersect1d(own["day"], other["day"], return_indices=True)
        pair = np.array([own["alpha"][here], other["alpha"][there]], dtype=float)
        if len(shared) >= LEAST_DAYS and pair.std(axis=1).min() > LEAST_DEVIATION:
            found.append(Likeness(name, float(np.corrcoef(pair)[0, 1]), len(shared)))
    return max(found, key=lambda likeness: likeness.correlation, default=None)


class Overlap:
    def __init__(self, context: Context) -> None:
        self._strategies = Strategies(context.store)

    async def remark(self, judgement: Judgement) -> Lines:
        run = judgement.run.ref
        name, others = self._strategies.name_of(run), self._strategies.alphas_of_others(run)
        alphas = alphas_of(judgement.backtest) if others else b""
        nearest = await asyncio.to_thread(most_alike, alphas, others) if alphas else None

        def lines(words: Words) -> list[str]:
            said = [words("overlap.saved", name=name)] if name else []
            if nearest:
                key = "overlap.same" if nearest.correlation >= SAME_IDEA else "overlap.nearest"
                said.append(words(key, name=nearest.name, value=decimal(nearest.correlation, 2), days=nearest.days))
            elif alphas:
                said.append(words("overlap.unknown", days=LEAST_DAYS))
            return said

        return lines
