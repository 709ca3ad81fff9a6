"""Finds the inputs that tell a run from others: those not at their defaults, or in which several runs differ."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from axonx_bot.actions.attachments import without_upload_folders
from axonx_bot.service import Status
from axonx_bot.support.outline import Clean, one_line, outline
from axonx_bot.support.redaction import HIDDEN, Redactor
from axonx_bot.support.text import shorten

VALUE_CHARACTERS = 120
# The run may have been started elsewhere, by someone who never meant its inputs for Slack.
_SECRET_NAME = re.compile(r"(token|secret|password|api_?key)$", re.IGNORECASE)

type Inputs = Mapping[str, Any]


@dataclass(frozen=True)
class Detail:
    status: Status
    """It has the inputs and outputs, which a listing leaves out."""
    inputs: str
    """This line has the inputs that are not defaults, the run's own and then its sources'."""


def changed_inputs(values: Mapping[str, Any], schema: Mapping[str, Any]) -> dict[str, Any]:
    """Sources come last, because their IDs are long."""
    inputs = set_inputs({name: value for name, value in values.items() if name != "task"}, schema)
    return dict(sorted(inputs.items(), key=lambda pair: pair[0] == "source_tasks"))


def inputs_line(inputs: Mapping[str, Any], redactor: Redactor) -> str:
    hide = redactor.log
    pairs = (
        f"{one_line(name, 40, hide)}={shown_input(value, VALUE_CHARACTERS, hide)}" for name, value in inputs.items()
    )
    return " ".join(pairs)


def given_inputs(status: Status) -> dict[str, Any]:
    """Leaves out paths in the Task's own folder, which it can only have filled in itself."""
    inputs = without_upload_folders(status.input_params)
    return {name: value for name, value in inputs.items() if f"/{status.task_id}/" not in str(value)}


def set_inputs(inputs: Inputs, schema: Mapping[str, Any]) -> dict[str, Any]:
    """AxonX records every input that a run had, so one counts as set if it is not the schema's default."""
    defaults = _flat({name: field.get("default") for name, field in schema.get("properties", {}).items()})
    return {
        name: value
        for name, value in _flat(inputs).items()
        if (value != defaults[name] if defaults.get(name) is not None else value not in (None, "", [], {}))
    }


def differing_inputs(runs: Sequence[Inputs]) -> dict[str, list[Any]]:
    """Gives each run's value of every input that is not the same in all. A run that lacks the input has None."""
    flat = [_flat(inputs) for inputs in runs]
    columns = {name: [inputs.get(name) for inputs in flat] for name in dict.fromkeys(n for row in flat for n in row)}
    return {name: values for name, values in columns.items() if any(value != values[0] for value in values)}


def shown_input(value: Any, limit: int, clean: Clean) -> str:
    """Too long a sentence loses its end. Other text loses its start, as Task IDs and paths differ at their ends."""
    if not isinstance(value, str):
        return outline(value, limit, clean)
    text = one_line(value, 1000, clean)
    return shorten(text, limit, keep="start" if " " in text else "end")


def _flat(inputs: Inputs) -> dict[str, Any]:
    """An object's fields become inputs of their own, as `validation.folds`. The name is in the Task's ID already."""
    flat: dict[str, Any] = {}
    for name, value in without_upload_folders(dict(inputs)).items():
        if isinstance(value, Mapping) and value:
            flat |= {f"{name}.{field}": item for field, item in value.items()}
        elif name != "task_name":
            flat[name] = value
    secrets = {name for name, value in flat.items() if value and isinstance(value, str) and _SECRET_NAME.search(name)}
    return flat | dict.fromkeys(secrets, HIDDEN)
