"""Handles the slash command's verbs that list, read, submit and cancel Tasks, and list machines."""

import asyncio
import math
import re
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from axonx_bot.actions import Cancel
from axonx_bot.actions.cancel import cancel_arguments
from axonx_bot.actions.typed_text import from_text, with_edits
from axonx_bot.blockkit import blocks, forms
from axonx_bot.blockkit.blocks import Block, code
from axonx_bot.blockkit.interactions import Command, Form
from axonx_bot.features import Context
from axonx_bot.features.tasks.cards import run_blocks, run_line, with_inputs
from axonx_bot.features.tasks.forms import TaskForm, choose_task, input_boxes
from axonx_bot.gate.kinds import Asker
from axonx_bot.runs.changed_inputs import Detail
from axonx_bot.runs.progress import progress_of, state_of
from axonx_bot.runs.runs import STATES
from axonx_bot.service import ByTarget, RunRef, ServiceError, Status, TooLarge, machine_name
from axonx_bot.service.answers import MachineStatus
from axonx_bot.service.client import ACTIVE_STATES, LOOK_SECONDS
from axonx_bot.store.requests import Content
from axonx_bot.store.steps import NewStep
from axonx_bot.support.refusals import Refusal
from axonx_bot.wording import Words

LOG_LINES = 30
MENU_SECONDS = 1.5
"""Another machine has this long to list its Tasks, since a form must open within three seconds of the command."""

MAX_TASKS = 30
LONGEST_LISTING = 10_000
"""AxonX takes seconds to list more ended runs than this, and answers nobody meanwhile, so they come from the index."""


class TaskCommands:
    def __init__(self, context: Context) -> None:
        self._context, self._service, self._runs = context, context.service, context.runs
        self._gate, self._redactor, self._words = context.gate, context.redactor, context.words

    async def tasks(self, command: Command) -> list[Block]:
        if (state := "".join(command.words).lower()) and state not in STATES:
            raise self._words.refusal("command.bad_state", states=", ".join(STATES))
        typed = command.options.get("page", "1")
        if command.options.keys() - {"page"} or not re.fullmatch("[1-9][0-9]{0,5}", typed):
            raise self._words.refusal("command.bad_page")
        query, page = {"state": state} if state else {}, int(typed)
        index, unlisted = self._context.store.ended_runs, dict[str, int]()

        async def statuses(target: str, seconds: float) -> list[Status]:
            if state in ACTIVE_STATES or index.count_listed(target) <= LONGEST_LISTING:
                return await self._service.statuses(target, seconds, **query)
            active = [run for run in await self._context.index.active(target) if state in ("", run.state)]
            ended = index.newest(target, state, page * MAX_TASKS)
            unlisted[target] = index.count_listed(target, state) - len(ended)
            return list({status.ref: status for status in (*active, *ended)}.values())

        answers = await self._runs.ask(statuses, command.machine)
        if too_large := next((answer for answer in answers.values() if isinstance(answer, TooLarge)), None):
            raise Refusal(str(too_large))
        shown = shown_tasks(answers, page)
        names = {status.ref: self._runs.short_name(status.ref) for status in reversed(shown)}
        details = await self._runs.details([status.ref for status in shown])
        machine = [f"target={command.machine}"] if command.machine else []
        verb = " ".join(["tasks", *query.values(), *machine])
        return task_listing(answers, names, details, self._words, page, verb, unlisted)

    async def machines(self, command: Command) -> list[Block]:
        return machine_listing(await self._runs.ask(self._service.machine_status, command.machine), self._words)

    async def status(self, command: Command) -> list[Block]:
        run = await self._runs.find(command.words[0], command.machine)
        progress = progress_of(run, self._context.store.now(), self._redactor)
        return run_blocks(self._runs.short_name(run.ref), run.ref, state_of(run), progress, self._words)

    async def logs(self, command: Command) -> list[Block]:
        run = await self._runs.find(command.words[0], command.machine)
        tail = await self._runs.logs.tail(run.ref, LOG_LINES, with_bookkeeping=True)
        return blocks.long_preformatted(tail or self._words("log.empty"))

    async def cancel(self, command: Command) -> None:
        run = await self._runs.find(command.words[0], command.machine)
        await self._ask(command.channel, command.user, Cancel.job, run.task_id, run.target, cancel_arguments(run.ref))

    async def submit(self, command: Command) -> Block | None:
        if not command.words and not command.options:
            return choose_task(*await self._choices(command.machine), {"channel": command.channel}, self._words)
        if not command.words:
            raise self._words.refusal("command.not_understood")
        if "task" in command.options:
            raise self._words.refusal("command.given_twice")
        blank = await self._gate.preparer.blank_submit(task := command.words[0], command.machine)
        inputs = from_text(dict(command.options), blank.schema, blank.schema)
        await self._ask(
            command.channel, command.user, blank.job, task, command.machine or None, blank.arguments | inputs
        )
        return None

    async def task_chosen(self, form: Form) -> Block:
        blank = await self._gate.preparer.blank_submit(task := form.values["task"], form.values.get("target"))
        about = {"channel": form.about["channel"], "task": task, "target": blank.target}
        boxes = [blocks.markup(code(task)), *input_boxes(blank, self._redactor, self._words)]
        return forms.modal(TaskForm.SUBMIT, about, boxes, self._words)

    async def form_filled(self, form: Form) -> None:
        channel, task, target = (form.about[key] for key in ("channel", "task", "target"))
        await self._gate.access.check(form.user, channel, self._words)
        blank = await self._gate.preparer.blank_submit(task, target)
        arguments = with_edits(blank.arguments, blank.schema, form.values)
        await self._ask(channel, form.user, blank.job, task, blank.target, arguments)

    async def _ask(
        self, channel: str, user: str, job: str, subject: str, target: str | None, arguments: Mapping[str, Any]
    ) -> None:
        async def prepare(asker: Asker) -> Content:
            draft = await self._gate.preparer.draft(job, target, arguments)
            return Content([NewStep(await self._gate.maker.prepared(draft, asker))])

        await self._context.threads.ask(channel, user, job, subject, prepare)

    async def _choices(self, machine: str | None) -> tuple[list[str], list[str]]:
        """Gives the Tasks of the chosen machine and of each other one that answers in time, and the machines."""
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
        return sorted(tasks), [machine_name(target) for target in (chosen, *others)]


def shown_tasks(answers: ByTarget[list[Status]], page: int) -> list[Status]:
    """Those that have not ended come first, then the newest."""
    found = [status for statuses in _heard(answers).values() for status in statuses]
    found.sort(key=lambda status: (state_of(status).has_ended, -_created(status)))
    return found[(page - 1) * MAX_TASKS : page * MAX_TASKS]


def task_listing(
    answers: ByTarget[list[Status]],
    names: Mapping[RunRef, str],
    details: Mapping[RunRef, Detail],
    words: Words,
    page: int = 1,
    verb: str = "tasks",
    unlisted: Mapping[str, int] = MappingProxyType({}),
) -> list[Block]:
    """`verb` is the command as it was asked, which a last line repeats with the next page's number.

    For each machine whose ended runs come from the index, `unlisted` counts those that its answer leaves out.
    """
    heard, lines = _heard(answers), []
    for status in shown_tasks(answers, page):
        detail = details.get(status.ref)
        line = run_line(
            names[status.ref],
            status.task_id,
            status.ref.machine if len(answers) > 1 else status.target,
            state_of(detail.status if detail else status),
            words,
        )
        lines.append(with_inputs(line, detail.inputs if detail else ""))
    total = sum(map(len, heard.values())) + sum(unlisted.values())
    if (left := total - page * MAX_TASKS) > 0:
        lines.append(words("list.next_page", count=left, command=code(f"/axonx {verb} page={page + 1}")))
    if heard and not lines:
        lines.append(words("list.no_page", page=math.ceil(total / MAX_TASKS)) if total else words("list.no_tasks"))
    lines += [words("list.from_index", machine=code(machine_name(target))) for target in unlisted]
    return _listing(lines, answers, words)


def machine_listing(answers: ByTarget[MachineStatus], words: Words) -> list[Block]:
    lines = [
        words(
            "list.machine",
            machine=code(machine_name(target)),
            cores=answer.cpu.total_cores,
            cpu=answer.cpu.usage_percent,
            memory=answer.memory.usage_percent,
            gpus=len(answer.gpus),
        )
        for target, answer in _heard(answers).items()
    ]
    return _listing(lines, answers, words)


def _heard[T](answers: ByTarget[T]) -> dict[str, T]:
    return {target: answer for target, answer in answers.items() if not isinstance(answer, ServiceError)}


def _listing(lines: list[str], answers: Mapping[str, Any], words: Words) -> list[Block]:
    silent = [machine_name(target) for target, answer in answers.items() if isinstance(answer, ServiceError)]
    text = "\n".join([*lines, *(words("list.silent", machine=code(machine)) for machine in silent)])
    return blocks.long_markup(text)


def _created(status: Status) -> float:
    """Each machine writes this in its own time zone."""
    return status.created_at.timestamp() if status.created_at else 0.0
