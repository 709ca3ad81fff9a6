"""Takes from a run's status what the index keeps of it, and decides which inputs make one strategy another."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from hashlib import sha256
from typing import Any

from axonx_bot.actions.attachments import by_hash_alone, without_upload_folders
from axonx_bot.plugin.formulas import canonical
from axonx_bot.service import Status
from axonx_bot.store.ended_runs import Details
from axonx_bot.support.redaction import HIDDEN, Redactor
from axonx_bot.support.text import shorten

EVALUATION_INPUTS = frozenset(
    (
        "top_ns",
        "buy_cost_rate",
        "sell_cost_rate",
        "annual_risk_free_rate",
        "annualization_days",
        "minimum_index_weight_coverage",
    )
)
"""These say how a strategy is evaluated, and not what it is. Each Top N is counted apart from the strategy."""
WINDOW_INPUTS = frozenset(("start_date", "end_date", "as_of_date"))
WINDOWED_TYPES = ("api", "etl", "predict", "backtest")
"""Other dates give the same strategy in these types of Task. In training they give another model."""
KEPT_CHARACTERS = 2000
_SECRET_NAME = re.compile(r"(token|secret|password|api_?key)$", re.IGNORECASE)


def details_of(run: Status, redactor: Redactor) -> Details:
    inputs = without_upload_folders(run.input_params)
    # A path in the Task's own folder is one that the Task filled in itself.
    given = {name: value for name, value in inputs.items() if f"/{run.task_id}/" not in str(value)}
    sources = [task_id for part in str(given.pop("source_tasks", "") or "").split(",") if (task_id := part.strip())]
    given.pop("task_name", None)
    ignored = EVALUATION_INPUTS | WINDOW_INPUTS if run.ref.task_type in WINDOWED_TYPES else EVALUATION_INPUTS
    recipe = by_hash_alone({name: value for name, value in given.items() if name not in ignored and value is not None})
    if isinstance(recipe.get("formula"), str):
        recipe["formula"] = canonical(recipe["formula"])
    revision = _signal_revision(run)
    details = Details(
        inputs={name: _kept(name, value, redactor) for name, value in given.items()},
        sources=sources,
        # A file of signals that was written again under the same name is another strategy.
        recipe=fingerprint(run.ref.type_and_task, recipe, revision if given.get("input_file") else None),
        signal_revision=revision,
    )
    try:
        return _with_portfolios(details, run.output_params["universes"])
    except (KeyError, TypeError, ValueError, AttributeError):  # Only a backtest that keeps AxonX's contract has them.
        return details


def fingerprint(*parts: object) -> str:
    return sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def _signal_revision(run: Status) -> str | None:
    try:
        return str(run.output_params["protocol"]["input_revisions"]["input"])
    except (KeyError, TypeError):
        return None


def _with_portfolios(details: Details, universes: Mapping[str, Any]) -> Details:
    days = [date.fromisoformat(each["date_range"][end]) for each in universes.values() for end in ("start", "end")]
    portfolios = [f"{key}/{top_n}" for key, each in universes.items() for top_n in each["dimensions"]["top_ns"]]
    return replace(details, first_day=min(days), last_day=max(days), portfolios=sorted(portfolios))


def _kept(name: str, value: Any, redactor: Redactor) -> Any:
    shown = cleaned_input(name, value, redactor)
    text = str(shown)
    return shown if len(text) <= KEPT_CHARACTERS else shorten(text, KEPT_CHARACTERS)


def cleaned_input(name: str, value: Any, redactor: Redactor) -> Any:
    """Gives the value without secrets and host paths."""
    if isinstance(value, str):
        return HIDDEN if value and _SECRET_NAME.search(name) else redactor.output(value)
    if isinstance(value, dict):
        return {redactor.log(key): cleaned_input(key, item, redactor) for key, item in value.items()}
    if isinstance(value, list):
        return [cleaned_input(name, item, redactor) for item in value]
    return value
