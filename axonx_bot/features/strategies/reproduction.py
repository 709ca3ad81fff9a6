"""Runs a recipe again as one plan, and says whether the result is the same."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from axonx_bot.features import Context, Lines
from axonx_bot.features.plans.requests import PlanMaker
from axonx_bot.features.results.backtest import USUAL_YEAR, Backtest, Backtests, has_backtest
from axonx_bot.features.results.comparison_sheet import FIGURES
from axonx_bot.features.results.figures import Day, figures_of
from axonx_bot.features.results.sheet import quoted
from axonx_bot.features.strategies.proposals import Proposal
from axonx_bot.features.strategies.recipes import Recipe, RecipeReader, hashes_of, plan_of
from axonx_bot.features.strategies.subjects import Subject, Subjects
from axonx_bot.runs.changed_inputs import differing_inputs, shown_input
from axonx_bot.service import RunRef, ServiceError, Status, read_patiently
from axonx_bot.store.requests import Request
from axonx_bot.support.outline import Clean, one_line
from axonx_bot.support.refusals import Refusal
from axonx_bot.wording import Words

TOLERANCE = 1e-10
"""A sum that is made in another order differs by far less than this, and a trade that differs by far more."""
MOST_NAMED = 8
_MARK = "reproduces "
"""The request's fingerprint is this and the short name of the original, so it lasts through an edit."""
_OF_A_DAY = ("net_return", "gross_return", "benchmark_return", "turnover", "rank_ic")
_OF_THE_RUN_ITSELF = ("artifacts", "protocol", "children")


class Reproductions:
    def __init__(self, context: Context) -> None:
        self._context, self._store, self._runs = context, context.store, context.runs
        self._subjects, self._backtests, self._plans = Subjects(context), Backtests(context), PlanMaker(context)

    async def proposal(self, typed: str, machine: str | None) -> Proposal:
        subject = await self._subjects.find(typed, machine)
        plan = plan_of(subject.recipe, self._context.words("reproduced.title", name=subject.name))
        return Proposal(self._context, subject, plan, self._plans, _MARK + self._runs.short_name(subject.run))

    async def remark(self, request: Request) -> Lines:
        """It raises neither Refusal nor ServiceError, since the plan's result waits for it."""
        first = request
        while first.continues:
            first = self._store.requests.get(first.continues)
        if not first.fingerprint.startswith(_MARK):
            return lambda _: []
        name, last = first.fingerprint.removeprefix(_MARK), request.steps[-1]
        if not request.has_succeeded(last):
            return lambda words: [words("reproduced.unfinished", name=name)]
        try:
            return await read_patiently(partial(self._compare, name, request.runs[last.id].ref))
        except (Refusal, ServiceError) as error:
            reason = quoted(one_line(str(error), 300, self._context.redactor.output))
            return lambda words: [words("reproduced.unread", name=name, reason=reason)]

    async def _compare(self, name: str, run: RunRef) -> Lines:
        original, clean = await self._subjects.find(name, None), self._context.redactor.output
        again = await self._runs.find(self._runs.short_name(run), None)
        recipe, old = await RecipeReader(self._context).read(again), await self._backtests.of(original.results)
        if has_backtest(old):
            before = await self._backtests.read(old)
            after = await self._backtests.read(await self._backtests.of(again), before.top_n)
            outcome = partial(compare_days, original.name, before, after)
        else:
            outcome = partial(_compare_outputs, original, again, recipe, clean)
        return lambda words: [*outcome(words), *_other_causes(original.recipe, recipe, clean, words)]


def compare_days(name: str, before: Backtest, after: Backtest, words: Words) -> list[str]:
    """Days after the original's last are no difference, since a file of prices may have grown."""
    last_day = before.days[-1].date
    old, new = {day.date: day for day in before.days}, {day.date: day for day in after.days if day.date <= last_day}
    differing = [day for day in sorted(old.keys() | new.keys()) if not _is_same_day(old.get(day), new.get(day))]
    about = {"name": name, "top_n": before.top_n, "days": len(old.keys() | new.keys())}
    added = len(after.days) - len(new)
    later = [words("reproduced.later_days", count=added, end=last_day)] if added else []
    if not differing:
        return [words("reproduced.identical", **about), *later]
    lines = [words("reproduced.differs", first=differing[0], count=len(differing), **about)]
    if new:
        year, rate = before.days_a_year or USUAL_YEAR, before.risk_free_rate
        then, now = figures_of(before.days, year, rate), figures_of(list(new.values()), year, rate)
        pairs = {key: (show(getattr(then, key)), show(getattr(now, key))) for key, show in FIGURES.items()}
        changed = [
            f"{words(f'figure.{key}')} {was} → {is_now}" for key, (was, is_now) in pairs.items() if was != is_now
        ]
        lines.append(" · ".join(changed) or words("reproduced.same_figures"))
    return lines + later


def _is_same_day(old: Day | None, new: Day | None) -> bool:
    return bool(old and new) and all(_is_same(getattr(old, name), getattr(new, name)) for name in _OF_A_DAY)


def _is_same(old: Any, new: Any) -> bool:
    if isinstance(old, float) and isinstance(new, float):
        return math.isclose(old, new, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return all(map(_is_same, old, new))
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
        return all(_is_same(old[key], new[key]) for key in old)
    return bool(old == new)


def _compare_outputs(original: Subject, again: Status, recipe: Recipe, clean: Clean, words: Words) -> list[str]:
    outputs = [_own_outputs(original.results, original.recipe), _own_outputs(again, recipe)]
    if not any(outputs):
        return [words("reproduced.no_outputs", name=original.name)]
    if changes := _changes(outputs, clean):
        return [words("reproduced.other_outputs", name=original.name, changes=changes)]
    return [words("reproduced.same_outputs", name=original.name)]


def _own_outputs(run: Status, recipe: Recipe) -> dict[str, Any]:
    """Leaves out whatever names a run, since that differs each time."""
    ids = [id for step in recipe for id in (step.run.task_id, step.run.run_id)]
    outputs = {name: value for name, value in run.output_params.items() if name not in _OF_THE_RUN_ITSELF}
    return {
        name: value for name, value in outputs.items() if value is not None and all(id not in str(value) for id in ids)
    }


def _other_causes(old: Recipe, new: Recipe, clean: Clean, words: Words) -> list[str]:
    """Names the inputs that were edited or replaced, and the data that has changed."""
    inputs = [{f"{step.name}.{key}": value for step in one for key, value in step.inputs.items()} for one in (old, new)]
    lines = [words("reproduced.other_inputs", changes=changes)] if (changes := _changes(inputs, clean)) else []
    hashes = hashes_of(new)
    if changed := [name for name, value in hashes_of(old).items() if hashes.get(name, value) != value]:
        lines.append(words("reproduced.other_data", names=_some(changed, lambda name: one_line(name, 80, clean))))
    return lines


def _changes(pair: Sequence[Mapping[str, Any]], clean: Clean) -> str:
    found = {name: values for name, values in differing_inputs(pair).items() if not _is_same(*values)}

    def change(name: str) -> str:
        return f"{one_line(name, 80, clean)}: {' → '.join(shown_input(value, 40, clean) for value in found[name])}"

    return _some(list(found), change)


def _some(names: Sequence[str], show: Callable[[str], str]) -> str:
    more = [f"+{len(names) - MOST_NAMED}"] if len(names) > MOST_NAMED else []
    return ", ".join([*(quoted(show(name)) for name in names[:MOST_NAMED]), *more])
