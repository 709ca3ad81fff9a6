"""The inputs that tell a run from others of its Task: those that are not at their defaults."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from axonx_bot.reports.run_inputs import set_inputs, shown_input
from axonx_bot.service import Service, ServiceError, Status
from axonx_bot.service.answers import TaskDefinition
from axonx_bot.service.client import LOOK_SECONDS
from axonx_bot.support.outline import one_line
from axonx_bot.support.redaction import Redactor

VALUE_CHARACTERS = 120


@dataclass(frozen=True)
class Detail:
    status: Status
    """With its inputs and outputs, which a listing leaves out."""
    inputs: dict[str, Any]


def telling_inputs(values: Mapping[str, Any], schema: Mapping[str, Any]) -> dict[str, Any]:
    """Sources come last, because their IDs are long."""
    inputs = set_inputs({name: value for name, value in values.items() if name != "task"}, schema)
    return dict(sorted(inputs.items(), key=lambda pair: pair[0] == "source_tasks"))


def inputs_line(inputs: Mapping[str, Any], redactor: Redactor) -> str:
    hide = redactor.log
    pairs = (
        f"{one_line(name, 40, hide)}={shown_input(value, VALUE_CHARACTERS, hide)}" for name, value in inputs.items()
    )
    return " ".join(pairs)


async def details(service: Service, runs: Sequence[tuple[str, Status]]) -> dict[str, Detail]:
    """For each target and listed run, by run ID. One that was replaced, or whose machine is silent, is left out."""

    async def schema(target: str, task: str) -> Mapping[str, Any]:
        with suppress(ServiceError):  # the Task may have been uninstalled since
            found = await service.ask(TaskDefinition, "get_task_definition", {"task": task}, target, LOOK_SECONDS)
            return found.input_schema
        return {}

    async def status(target: str, listed: Status) -> Status | None:
        with suppress(ServiceError):
            found = await service.status(listed.task_id, target)
            return found if found and found.run_id == listed.run_id else None
        return None

    tasks = list({(target, listed.reg_name) for target, listed in runs})
    found, statuses = await asyncio.gather(
        asyncio.gather(*(schema(*task) for task in tasks)), asyncio.gather(*(status(*run) for run in runs))
    )
    schemas = dict(zip(tasks, found, strict=True))
    return {
        whole.run_id: Detail(whole, telling_inputs(_given(whole), schemas[target, listed.reg_name]))
        for (target, listed), whole in zip(runs, statuses, strict=True)
        if whole
    }


def _given(status: Status) -> dict[str, Any]:
    """Without paths in the Task's own folder, which it can only have filled in itself."""
    return {name: value for name, value in status.input_params.items() if f"/{status.task_id}/" not in str(value)}
