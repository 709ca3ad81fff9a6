"""Handles a schedule's buttons, and `/axonx schedules`, which lists the bot's schedules and then AxonX's own."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from axonx_bot.blockkit import blocks
from axonx_bot.blockkit.blocks import Block, code
from axonx_bot.blockkit.interactions import Command, Press
from axonx_bot.features import Context
from axonx_bot.features.schedules.cards import ScheduleList
from axonx_bot.features.schedules.grant import change_state
from axonx_bot.features.schedules.requests import ScheduleMaker
from axonx_bot.features.schedules.settings import plan_of
from axonx_bot.features.schedules.store import Schedules, ScheduleState
from axonx_bot.features.schedules.times import day_at
from axonx_bot.runs.progress import state_of
from axonx_bot.runs.runs import Runs
from axonx_bot.service import ByTarget, RunRef, Service, ServiceError, machine_name
from axonx_bot.service.answers import Answer
from axonx_bot.service.client import LOOK_SECONDS
from axonx_bot.store.runs import RunState
from axonx_bot.support.refusals import Refusal
from axonx_bot.wording import Words


class JobCall(Answer):
    state: str = ""
    """This says how the call went, and not how a Task that it started went."""
    result: Any = None


class ServiceSchedule(Answer):
    name: str
    job: str = ""
    cron: str = ""
    timezone: str = ""
    next_run_at: datetime | None = None
    last_trigger: JobCall | None = None


@dataclass(frozen=True)
class ListedSchedule:
    schedule: ServiceSchedule
    task_id: str = ""
    state: RunState | None = None
    """This is the state of the Task that it last started, if it started one."""
    short_name: str = ""


class SchedulesCommand:
    def __init__(self, context: Context, ours: ScheduleList) -> None:
        self._ours, self._service, self._words = ours, context.service, context.words
        self._runs = context.runs

    async def run(self, command: Command) -> list[Block]:
        return await self.draw(command.user, command.channel)

    async def draw(self, user: str, channel: str) -> list[Block]:
        of_axonx = await _axonx_schedules(self._service, self._runs)
        return self._ours.draw(user, channel) + _draw(of_axonx, self._words)


class _HasChanged(Refusal):
    """The button was drawn for a state that the schedule is no longer in."""


class ScheduleButtons:
    """Only a schedule's requesters and approvers may press these."""

    def __init__(self, context: Context, plans: ScheduleMaker, listing: SchedulesCommand) -> None:
        self._context, self._listing = context, listing
        self._store, self._schedules, self._words = context.store, Schedules(context.store), context.words
        self._decisions, self._maker, self._plans = context.gate.decisions, context.gate.maker, plans

    async def set_state(self, to: ScheduleState, press: Press) -> list[Block] | None:
        """A press in the answer to `/axonx schedules` draws that list again, also if it was out of date."""
        notes = []
        try:
            await self._set_state(to, press)
        except _HasChanged as refusal:
            if not press.is_in_private_message:
                raise
            notes.append(blocks.plain(refusal.reason))
        return await self._listing.draw(press.user, press.channel) + notes if press.is_in_private_message else None

    async def _set_state(self, to: ScheduleState, press: Press) -> None:
        is_resuming = to is ScheduleState.ACTIVE
        async with self._decisions.clicked(press, admits_requester=not is_resuming) as request:
            await self._decisions.check_involved(request, press.user, "click.not_stopper")
            is_approver = is_resuming and await self._decisions.is_approver(request, press.user)
            schedule = self._schedules.of_request(request.id)
            if schedule is None or schedule.state in (to, ScheduleState.ENDED):
                raise _HasChanged(self._words("schedule.has_changed"))
            if is_resuming and not (is_approver or schedule.changed_by in ("", press.user)):
                raise self._words.refusal("schedule.not_resumer")
            change_state(self._context, schedule, to, press.user)

    async def renew(self, press: Press) -> None:
        """Makes a new request for as long again, as far as `plans.max_schedule` allows."""
        async with self._decisions.clicked(press) as request:
            await self._decisions.check_involved(request, press.user, "click.not_stopper")
            if not self._schedules.of_request(request.id):
                raise self._words.refusal("schedule.has_changed")
            plan, when = plan_of(request)
            today = day_at(self._store.now(), when.timezone)
            last = when.until or today
            length = max(last - day_at(request.created_at, when.timezone), timedelta(1))
            until = min(max(last, today) + length, today + timedelta(seconds=self._plans.longest))
            renewed = plan.model_copy(update={"schedule": when.model_copy(update={"until": until})})
            thread = self._store.threads.get(request.thread_id)
            draft = replace(request, spec=renewed.model_dump(mode="json"), continues=request.id)
            self._plans.twins.check(draft, thread.channel)
            await self._maker.expect_new(self._plans.propose(thread, None, press.user, renewed, request.id))


async def _axonx_schedules(service: Service, runs: Runs) -> ByTarget[list[ListedSchedule]]:
    async def on(target: str) -> list[ListedSchedule]:
        query = {"include_history": True, "history_limit": 1}
        found = await service.ask(list[ServiceSchedule], "list_schedules", query, target, LOOK_SECONDS)
        return [await _with_last_task(service, runs, target, schedule) for schedule in found]

    return await service.on_every_machine(on)


async def _with_last_task(service: Service, runs: Runs, target: str, schedule: ServiceSchedule) -> ListedSchedule:
    """AxonX calls its schedule a success once the submit is one, so the outcome is read from the Task."""
    result = schedule.last_trigger.result if schedule.last_trigger else None
    if not (isinstance(result, dict) and result.keys() >= {"task_id", "run_id"}):
        return ListedSchedule(schedule)
    status = await service.status(result["task_id"], target)
    if status and status.ref == RunRef(target, result["task_id"], result["run_id"]):
        return ListedSchedule(schedule, status.task_id, state_of(status), runs.short_name(status.ref))
    return ListedSchedule(schedule, result["task_id"], RunState.REPLACED if status else RunState.DELETED)


def _draw(answers: ByTarget[list[ListedSchedule]], words: Words) -> list[Block]:
    lines = []
    for target, found in answers.items():
        if isinstance(found, ServiceError):
            lines.append(words("list.silent", machine=code(machine_name(target))))
        else:
            lines += [_line(target, listed, words) for listed in found]
    text = "\n".join(lines) or words("home.none")
    return [blocks.header(words("schedule.of_axonx")), *blocks.long_markup(text)[:3]]


def _line(target: str, listed: ListedSchedule, words: Words) -> str:
    schedule = listed.schedule
    parts = [code(schedule.name), code(f"{schedule.cron} {schedule.timezone}"), *([code(target)] if target else [])]
    if schedule.next_run_at:
        parts.append(words("schedule.next", times=blocks.date(schedule.next_run_at.timestamp())))
    if listed.state:
        parts.append(words("schedule.last_task", state=words(f"state.{listed.state}"), task_id=code(listed.task_id)))
        parts += [listed.short_name] if listed.short_name else []
    elif schedule.last_trigger:
        parts.append(words("schedule.last_call", job=code(schedule.job), state=code(schedule.last_trigger.state)))
    return " · ".join(parts)
