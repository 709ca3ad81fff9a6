"""Which of a run's inputs are worth showing: those that were set, or those in which several runs differ."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from axonx_bot.support.outline import Clean, one_line, outline
from axonx_bot.support.redaction import HIDDEN
from axonx_bot.support.text import shorten

# The run may have been started elsewhere, by someone who never meant its inputs for Slack.
_SECRET_NAME = re.compile(r"(token|secret|password|api_?key)$", re.IGNORECASE)

type Inputs = Mapping[str, Any]


def set_inputs(inputs: Inputs, schema: Mapping[str, Any]) -> dict[str, Any]:
    """AxonX records every input that a run had, so one counts as set if it is not the schema's default."""
    defaults = _flat({name: field.get("default") for name, field in schema.get("properties", {}).items()})
    return {
        name: value
        for name, value in _flat(inputs).items()
        if (value != defaults[name] if defaults.get(name) is not None else value not in (None, "", [], {}))
    }


def differing_inputs(runs: Sequence[Inputs]) -> dict[str, list[Any]]:
    """For each input that is not the same in all runs, its value in each. A run that lacks it has None."""
    flat = [_flat(inputs) for inputs in runs]
    columns = {name: [inputs.get(name) for inputs in flat] for name in dict.fromkeys(n for row in flat for n in row)}
    return {name: values for name, values in columns.items() if any(value != values[0] for value in values)}


def shown_input(value: Any, limit: int, clean: Clean) -> str:
    """Too long a sentence loses its end. Other text loses its start, as Task IDs and paths differ at their ends."""
    if not isinstance(value, str):
        return outline(value, limit, clean)
    text = one_line(value, 1000, clean)
    return shorten(text, limit) if len(text) <= limit or " " in text else "…" + text[1 - limit :]


def _flat(inputs: Inputs) -> dict[str, Any]:
    """An object's fields become inputs of their own, as `validation.folds`. The name is in the Task's ID already."""
    flat: dict[str, Any] = {}
    for name, value in inputs.items():
        if isinstance(value, Mapping) and value:
            flat |= {f"{name}.{field}": item for field, item in value.items()}
        elif name != "task_name":
            flat[name] = value
    secrets = {name for name, value in flat.items() if value and isinstance(value, str) and _SECRET_NAME.search(name)}
    return flat | dict.fromkeys(secrets, HIDDEN)
