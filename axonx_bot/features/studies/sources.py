"""Reads what a trial's sources say of their dates and fields, and finds those that may have seen the holdout."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from typing import Any

from axonx_bot.actions.submit import source_ids
from axonx_bot.features import Context
from axonx_bot.features.results.prices_sheet import is_import, price_warnings
from axonx_bot.features.studies.store import Data
from axonx_bot.service import Status
from axonx_bot.support.outline import one_line

FITTED = ("train", "analysis")
"""Data and predictions have to cover the holdout. Only a run of these types learns from the dates that it reads."""
MAX_UPSTREAM, MAX_FIELDS = 100, 100
_DAY = re.compile(r"(19|20)\d\d-?\d\d-?\d\d")
_IS_AN_END = re.compile(r"end|last|until|as_of|cutoff", re.IGNORECASE)


def period(sources: Sequence[Status]) -> tuple[date | None, date | None]:
    """Gives the first and last day that all the sources cover, as far as they state them."""
    stated = [pair for source in sources for pair in _days(source.output_params.get("date_range"))]
    starts, ends = ([day for name, day in stated if name == wanted] for wanted in ("start", "end"))
    return max(starts, default=None), min(ends, default=None)


async def read_data(context: Context, sources: Sequence[Status], holdout_from: date, description: str) -> Data:
    names = [name for source in sources for name in _listed(source.output_params)][:MAX_FIELDS]
    fields = tuple(dict.fromkeys(one_line(str(name), 60, context.redactor.output) for name in names))
    fitted_until: dict[str, date | None] = {}
    for run in await _with_upstream(context, sources):
        stated = list(_days([run.input_params, run.output_params])) if run.task_type in FITTED else None
        if stated and (last := max(day for _, day in stated)) >= holdout_from:
            fitted_until[run.task_id] = last
        elif stated is not None and not any(_IS_AN_END.search(name) for name, _ in stated):
            fitted_until[run.task_id] = None
    runs = {source.task_id: source.run_id for source in sources}
    findings = [source.output_params["findings"] for source in sources if is_import(source)]
    warnings = [line for found in findings for line in price_warnings(found, context.words, context.redactor.output)]
    return Data(runs, fields, *period(sources), fitted_until, description, tuple(warnings))


async def _with_upstream(context: Context, sources: Sequence[Status]) -> list[Status]:
    found, asked = list(sources), {source.task_id for source in sources}
    for run in found:  # The list grows as it is read.
        for task_id in [*source_ids(run.input_params), *(child.task_id for child in run.children)]:
            if task_id and task_id not in asked and len(asked) < MAX_UPSTREAM:
                asked.add(task_id)
                found += filter(None, [await context.service.status(task_id, run.target)])
    return found


def _listed(outputs: dict[str, Any]) -> list[Any]:
    names = outputs.get("fields") or outputs.get("feature_columns")
    return names if isinstance(names, list) else []


def _days(value: Any, name: str = "") -> Iterator[tuple[str, date]]:
    """Finds each date at any depth, with the name that it stands under."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _days(item, str(key))
    elif isinstance(value, list):
        for item in value:
            yield from _days(item, name)
    elif isinstance(value, str) and _DAY.fullmatch(value):
        with suppress(ValueError):
            yield name, date.fromisoformat(value)
