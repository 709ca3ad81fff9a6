"""Names, on a verdict's sheet, the saved strategy that a backtest is most like."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from axonx_bot.features import Context, Lines
from axonx_bot.features.results.backtest import Backtest
from axonx_bot.features.results.sheet import decimal
from axonx_bot.features.results.verdicts.judgement import Judgement, returns_of
from axonx_bot.features.results.verdicts.likeness import daily_alphas, likeness
from axonx_bot.features.results.verdicts.verdict import LEAST_DAYS, judge
from axonx_bot.features.strategies.store import Strategies
from axonx_bot.wording import Words

SAME_IDEA = 0.7
"""From this correlation on, one strategy explains about half of the variance of the other's alpha."""


@dataclass(frozen=True)
class Nearest:
    name: str
    correlation: float
    days: int


def alphas_of(backtest: Backtest) -> bytes:
    """Gives each day's ordinal and its alpha, or nothing where alpha cannot be measured."""
    return daily_alphas(backtest, judge(returns_of(backtest), tries=1)).tobytes()


def most_alike(alphas: bytes, saved: Sequence[tuple[str, bytes]]) -> Nearest | None:
    compared = ((name, likeness(alphas, stored, LEAST_DAYS)) for name, stored in saved)
    found = [Nearest(name, one.correlation, len(one.days)) for name, one in compared if one]
    return max(found, key=lambda one: one.correlation, default=None)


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
