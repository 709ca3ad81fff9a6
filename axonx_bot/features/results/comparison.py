"""Ranks the backtests that make a fair race on the days that they share, and sets the others apart."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from statistics import median
from typing import Any

from axonx_bot.features.results.backtest import USUAL_YEAR, Backtest
from axonx_bot.features.results.figures import Figures, figures_of, merged
from axonx_bot.runs.changed_inputs import given_inputs
from axonx_bot.service import Status
from axonx_bot.wording import Words

RANKINGS = ("net_sharpe", "net_return", "net_excess", "max_drawdown", "rank_ic")
"""These are fields of `Figures`, the default first. Higher is better in each, since a drawdown is negative."""
LEAST_OVERLAP = 0.5
"""The shared window must be at least this much of each ranked run's own."""
_COST_INPUT = re.compile(r"(^|_)(costs?|fees?|commission|slippage)(_rate|_bps)?$")
_DATE_INPUT = re.compile(r"_date$")


@dataclass(frozen=True, eq=False)
class Candidate:
    run: Status
    """This run's name and inputs are shown."""
    backtest: Backtest

    @property
    def window(self) -> tuple[date, date]:
        return self.backtest.days[0].date, self.backtest.days[-1].date

    @property
    def span(self) -> int:
        return (self.window[1] - self.window[0]).days


@dataclass(frozen=True)
class Entry:
    candidate: Candidate
    backtest: Backtest
    """It has only the days that the figures cover."""
    figures: Figures


@dataclass(frozen=True)
class Comparison:
    ranked: Sequence[Entry]
    """The best comes first. There are none, or at least two."""
    other_dates: Sequence[Entry]
    """Each of these is on its own dates."""
    other_costs: Sequence[Entry]
    """Each of these differs from another run only in its costs."""
    rank_by: str
    days_a_year: float
    risk_free_rate: float

    @property
    def entries(self) -> list[Entry]:
        return [*self.ranked, *self.other_dates, *self.other_costs]


def compare(candidates: Sequence[Candidate], rank_by: str, words: Words) -> Comparison:
    years = {each.backtest.days_a_year for each in candidates}
    year = (years.pop() if len(years) == 1 else None) or USUAL_YEAR
    # All use one rate, or a run could win by assuming a lower one. The highest flatters none.
    rate = max((rate for each in candidates if (rate := each.backtest.risk_free_rate) is not None), default=0.0)

    def on_own_dates(group: Sequence[Candidate]) -> list[Entry]:
        in_order = sorted(group, key=lambda each: (each.window, _cost(each)))
        return [Entry(each, each.backtest, figures_of(each.backtest.days, year, rate)) for each in in_order]

    dearest = _at_highest_costs(candidates)
    if len(dearest) == 1:
        return Comparison([], [], on_own_dates(candidates), rank_by, year, rate)
    race = _on_like_dates(dearest)
    ranked = _on_shared_days(race, year, rate) if race else []
    if ranked and all(getattr(entry.figures, rank_by) is None for entry in ranked):
        if rank_by != RANKINGS[0]:
            raise words.refusal("noreport.no_ranking", rank_by=rank_by)
        rank_by = "net_return"
    ranked.sort(key=lambda entry: ((value := getattr(entry.figures, rank_by)) is None, -(value or 0)))
    other_dates = on_own_dates([each for each in dearest if each not in race])
    other_costs = on_own_dates([each for each in candidates if each not in dearest])
    return Comparison(ranked, other_dates, other_costs, rank_by, year, rate)


def differences(backtests: Sequence[Backtest]) -> list[str]:
    """Says what makes them less than a fair race, as keys of the wording."""
    aspects: dict[str, Sequence[Any]] = {
        "compare.windows": [[day.date for day in backtest.days] for backtest in backtests],
        "compare.costs": [backtest.costs for backtest in backtests],
        "compare.universes": [backtest.universe for backtest in backtests],
        "compare.sizes": [backtest.top_n for backtest in backtests],
        "compare.years": [backtest.days_a_year for backtest in backtests],
        "compare.rates": [backtest.risk_free_rate for backtest in backtests],
    }
    return [key for key, values in aspects.items() if any(value != values[0] for value in values)]


def _at_highest_costs(candidates: Sequence[Candidate]) -> list[Candidate]:
    """A lower cost is an assumption and not a better strategy, so only a strategy's dearest run may race."""

    def strategy(each: Candidate) -> object:
        return _inputs_but(_COST_INPUT, each), each.window

    kept = set[Candidate]()
    for group in _grouped(candidates, strategy):
        dearest = max(group, key=_cost)
        kept |= {each for each in group if _assumed_costs(each) == _assumed_costs(dearest)}
    return [each for each in candidates if each in kept]


def _on_like_dates(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Gives the runs that cover mostly the same dates, if they are a majority. A run cut short is not among them."""
    shorter = {
        each
        for group in _grouped(candidates, lambda each: _inputs_but(_DATE_INPUT, each))
        for each in group
        if each.window != (longest := max(group, key=lambda one: one.span)).window
        and _inputs_like(_DATE_INPUT, each) != _inputs_like(_DATE_INPUT, longest)
    }
    race = [each for each in candidates if each not in shorter and not any(_is_start_of(each, o) for o in candidates)]
    while len(race) > 1 and not _overlap_enough(race):
        race.remove(_oddest(race))
    return race if len(race) > max(len(candidates) / 2, 1) and len(_shared_dates(race)) > 1 else []


def _is_start_of(short: Candidate, long: Candidate) -> bool:
    """Finds a run that only ends sooner than another, whichever input made it do so."""
    days, others = short.backtest.days, long.backtest.days
    return len(days) < len(others) and all(
        (day.date, day.net_return) == (other.date, other.net_return) for day, other in zip(days, others, strict=False)
    )


def _overlap_enough(race: Sequence[Candidate]) -> bool:
    shared = min(each.window[1] for each in race) - max(each.window[0] for each in race)
    return shared.days >= LEAST_OVERLAP * max(each.span for each in race)


def _oddest(race: Sequence[Candidate]) -> Candidate:
    start, end = (median(each.window[side].toordinal() for each in race) for side in (0, 1))
    return max(race, key=lambda each: abs(each.window[0].toordinal() - start) + abs(each.window[1].toordinal() - end))


def _shared_dates(race: Sequence[Candidate]) -> set[date]:
    return set.intersection(*({day.date for day in each.backtest.days} for each in race))


def _on_shared_days(race: Sequence[Candidate], year: float, rate: float) -> list[Entry]:
    """A day that another run lacks is compounded into the next shared one, so that no gain or loss is dropped."""
    shared = _shared_dates(race)
    start, end = max(each.window[0] for each in race), max(shared)
    inside = [[day for day in each.backtest.days if start <= day.date <= end] for each in race]
    # Where days were merged, fewer of them make a year.
    year *= len(shared) / max(map(len, inside))
    entries = []
    for each, own in zip(race, inside, strict=True):
        ends = [index + 1 for index, day in enumerate(own) if day.date in shared]
        days = tuple(merged(own[first:last]) for first, last in zip([0, *ends], ends, strict=False))
        entries.append(Entry(each, replace(each.backtest, days=days), figures_of(days, year, rate)))
    return entries


def _grouped(candidates: Sequence[Candidate], key: Callable[[Candidate], object]) -> list[list[Candidate]]:
    groups: dict[object, list[Candidate]] = defaultdict(list)
    for each in candidates:
        groups[key(each)].append(each)
    return list(groups.values())


def _inputs_but(pattern: re.Pattern[str], each: Candidate) -> str:
    """Identifies a Task with all its inputs but those whose names match."""
    inputs = given_inputs(each.run).items()
    kept = sorted((name, repr(value)) for name, value in inputs if name != "task_name" and not pattern.search(name))
    return repr([each.run.target, each.run.ref.type_and_task, kept])


def _inputs_like(pattern: re.Pattern[str], each: Candidate) -> Mapping[str, Any]:
    return {name: value for name, value in each.run.input_params.items() if pattern.search(name)}


def _assumed_costs(each: Candidate) -> object:
    return each.backtest.costs, _inputs_like(_COST_INPUT, each)


def _cost(each: Candidate) -> tuple[float, float]:
    """Orders runs by the engine's rates, and then by any other costs that their Task takes."""
    others = [value for value in _inputs_like(_COST_INPUT, each).values() if isinstance(value, int | float)]
    return sum(rate or 0 for rate in each.backtest.costs), sum(others)
