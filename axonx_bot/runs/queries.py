"""What the slash command asks about Tasks and machines. `machine` is one that the person named, or else all."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from axonx_bot.runs.axonx_schedules import OwnSchedule, axonx_schedules
from axonx_bot.runs.progress import progress_of, state_of
from axonx_bot.runs.task_log import TaskLogs
from axonx_bot.runs.telling_inputs import details, inputs_line
from axonx_bot.service import LOCAL, Service, ServiceError, Status, TooLarge
from axonx_bot.service.answers import MachineStatus
from axonx_bot.service.client import CALL_SECONDS, LOOK_SECONDS
from axonx_bot.store import Store
from axonx_bot.store.runs import Progress, RunState
from axonx_bot.support.redaction import Redactor
from axonx_bot.support.refusals import Refusal
from axonx_bot.wording import Words

STATES = ("queued", "running", "succeeded", "failed", "cancelled")
LOG_LINES = 30
MENU_SECONDS = 1.5  # for another machine to list its Tasks: a form must open within three seconds of the command

type ByTarget[T] = dict[str, T | ServiceError]


@dataclass(frozen=True)
class Found:
    target: str
    status: Status
    state: RunState
    progress: Progress


class TaskQueries:
    """Its coroutines raise ServiceError where the only machine that is asked gives no answer."""

    def __init__(self, store: Store, service: Service, logs: TaskLogs, redactor: Redactor, words: Words) -> None:
        self._store, self._service, self._logs, self._redactor, self._words = store, service, logs, redactor, words

    async def tasks(self, state: str, machine: str | None) -> ByTarget[list[Status]] | Refusal:
        if state and state not in STATES:
            return Refusal(self._words("command.bad_state", states=", ".join(STATES)))
        query = {"state": state} if state else {}
        answers = await self._ask(lambda target, timeout: self._service.statuses(target, timeout, **query), machine)
        too_large = (Refusal(str(answer)) for answer in answers.values() if isinstance(answer, TooLarge))
        return next(too_large, answers)

    async def inputs(self, runs: list[tuple[str, Status]]) -> dict[str, str]:
        """A line of telling inputs for each run ID."""
        found = await details(self._service, runs)
        return {run_id: inputs_line(detail.inputs, self._redactor) for run_id, detail in found.items()}

    async def schedules(self) -> ByTarget[list[OwnSchedule]]:
        return await axonx_schedules(self._service)

    async def machines(self, machine: str | None) -> ByTarget[MachineStatus]:
        return await self._ask(self._service.machine_status, machine)

    async def find(self, task_id: str, machine: str | None) -> Found | Refusal:
        """An ID is unique only on one machine, so none is chosen while another has not answered."""
        answers = await self._ask(lambda target, _: self._service.status(task_id, target), machine)
        found = {target: answer for target, answer in answers.items() if isinstance(answer, Status)}
        silent = {target: answer for target, answer in answers.items() if isinstance(answer, ServiceError)}
        if len(answers) == 1 and silent:
            raise silent.popitem()[1]
        if len(found) > 1:
            return Refusal(self._words("command.ambiguous", machines=", ".join(target or LOCAL for target in found)))
        unheard = ", ".join(target or LOCAL for target in silent)
        if not found:
            return Refusal(self._words("command.maybe_there" if silent else "command.no_task", silent=unheard))
        target, status = found.popitem()
        if silent:
            return Refusal(self._words("command.maybe_twin", machine=target or LOCAL, silent=unheard))
        return Found(target, status, state_of(status), progress_of(status, self._store.now(), self._redactor))

    async def log_tail(self, found: Found) -> str:
        tail = await self._logs.tail(found.target, found.status, LOG_LINES, with_bookkeeping=True)
        return tail or self._words("log.empty")

    async def choices(self, machine: str | None) -> tuple[list[str], list[str]]:
        """The Tasks of the chosen machine and of each other one that answers in time, and the machines."""
        chosen = await self._service.resolve_target(machine)
        others = [target for target in await self._service.targets(math.inf) if target != chosen]

        async def names(target: str, timeout: float = LOOK_SECONDS) -> set[str]:
            return {task.name for task in await self._service.definitions(target, timeout, with_schemas=False)}

        async def names_in_time(target: str) -> set[str]:
            try:
                return await names(target, MENU_SECONDS)
            except ServiceError:
                return set()

        tasks = set[str]().union(*await asyncio.gather(names(chosen), *map(names_in_time, others)))
        return sorted(tasks), [target or LOCAL for target in (chosen, *others)]

    async def _ask[T](self, ask: Callable[[str, float], Awaitable[T]], machine: str | None) -> ByTarget[T]:
        if not machine:
            return await self._service.on_every_machine(lambda target: ask(target, LOOK_SECONDS))
        target = await self._service.resolve_target(machine)
        return {target: await ask(target, CALL_SECONDS)}
