"""Reads a firing's backtests: only on the days after a date, and against a quiet schedule's condition."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum

from axonx_bot.features import Context
from axonx_bot.features.results.backtest import USUAL_YEAR, Backtest, Backtests
from axonx_bot.features.results.cautions import stale_data
from axonx_bot.features.results.figures import figures_of
from axonx_bot.features.results.reports import Reports
from axonx_bot.features.schedules.conditions import phrases, shown
from axonx_bot.features.schedules.settings import Condition
from axonx_bot.service import Status
from axonx_bot.wording import Words


class Trouble(StrEnum):
    """A quiet schedule's owner is told when one of these begins, and when it ends."""

    FAILED = "failed"
    STALE = "stale"
    UNREAD = "unread"
    HOLDS = "holds"


@dataclass(frozen=True)
class Reading:
    text: str
    found: Mapping[Trouble, bool]
    """A trouble that this firing cannot tell of is left out, and so stands as it did before."""


def reading_of(backtest: Backtest, condition: Condition, after: date | None, was_full: bool, words: Words) -> Reading:
    """A window that is still filling is no trouble, but one that was full before has lost data."""
    window = [day for day in backtest.days if day.date > (after or date.min)][-condition.days :]
    stale, about = stale_data(backtest, words), phrases(condition, words)
    found = {Trouble.STALE: bool(stale), Trouble.UNREAD: False}
    if len(window) < condition.days:
        text = words("quiet.few_days_after" if after else "quiet.few_days", count=len(window), after=after, **about)
        return Reading("\n".join([text, *stale]), found | {Trouble.UNREAD: was_full})
    value = getattr(figures_of(window, backtest.days_a_year or USUAL_YEAR, backtest.risk_free_rate), condition.figure)
    about |= {"start": window[0].date, "end": window[-1].date, "top_n": backtest.top_n}
    if value is None:
        text, found[Trouble.UNREAD] = words("quiet.no_figure", **about), True
    else:
        found[Trouble.HOLDS] = condition.holds(value)
        text = words("quiet.holds" if found[Trouble.HOLDS] else "quiet.clear", value=shown(value, condition), **about)
    return Reading("\n".join([text, *stale, *([words("report.incomplete")] if backtest.incomplete else [])]), found)


class WatchedBacktests(Backtests):
    """An `as_of_date` does not excuse old data here, since a figure that cannot move is not being watched."""

    async def read(self, run: Status, top_n: int | None = None, benchmark: str = "") -> Backtest:
        return replace(await super().read(run, top_n, benchmark), repeated_on=run.created_at and run.created_at.date())


class _BacktestsAfter(WatchedBacktests):
    def __init__(self, context: Context, after: date) -> None:
        super().__init__(context)
        self._after = after

    async def read(self, run: Status, top_n: int | None = None, benchmark: str = "") -> Backtest:
        whole = await super().read(run, top_n, benchmark)
        if not (days := tuple(day for day in whole.days if day.date > self._after)):
            raise self._words.refusal("tracked.no_days", after=self._after, end=whole.days[-1].date)
        return replace(whole, days=days)


class ReportsAfter(Reports):
    """Every figure, chart and verdict of a backtest covers only the days after a date."""

    def __init__(self, context: Context, after: date) -> None:
        super().__init__(context)
        self._backtests = _BacktestsAfter(context, after)
