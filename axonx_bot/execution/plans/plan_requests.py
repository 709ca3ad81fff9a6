"""Makes one request out of a plan. Each of its Tasks is checked as the `submit` that it is."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from hashlib import sha256
from typing import Any

from pydantic import ValidationError

from axonx_bot.actions import Action, Preparer, Submit
from axonx_bot.actions.preparing import MAX_ARGUMENT_CHARS
from axonx_bot.actions.submit import source_ids
from axonx_bot.approvals import RequestMaker
from axonx_bot.approvals.access import Directory, LookupFailed
from axonx_bot.execution.plans.expanding import RESERVED, Expanded, Fault, expand, is_task_id, sample, structure_faults
from axonx_bot.execution.schedules.times import completed, dated, next_time
from axonx_bot.settings.file import PlanSettings
from axonx_bot.settings.plan_format import Plan, PlanSchedule
from axonx_bot.settings.problems import problems
from axonx_bot.store import Store
from axonx_bot.store.requests import Content, Request
from axonx_bot.store.steps import NewStep
from axonx_bot.store.threads import Thread
from axonx_bot.support.refusals import Refusal, of_fields
from axonx_bot.support.slack_ids import is_app
from axonx_bot.support.text import literal, shorten
from axonx_bot.wording import Words


def read_plan(written: Mapping[str, Any]) -> Plan | Refusal:
    try:
        return Plan.model_validate(written)
    except ValidationError as error:
        return Refusal("\n".join(problems(error)[:50]))


class PlanMaker:
    """Its coroutines raise ServiceError where AxonX gives no answer."""

    def __init__(
        self,
        store: Store,
        preparer: Preparer,
        maker: RequestMaker,
        directory: Directory,
        words: Words,
        limits: PlanSettings,
    ) -> None:
        self._store, self._preparer, self._maker, self._directory = store, preparer, maker, directory
        self._words, self._max_tasks, self._longest = words, limits.max_tasks, limits.max_schedule

    async def propose(
        self, thread: Thread, turn_id: int | None, user: str, plan: Plan, continues: int | None = None
    ) -> Request | Refusal:
        """What this turn has asked for before, or what is unfinished in the thread, gives the same request."""
        fingerprint = sha256(literal(plan.model_dump(mode="json")).encode()).hexdigest()
        async with self._maker.lock(thread):
            if earlier := self._maker.made_in_turn(thread, turn_id, user, fingerprint, lambda one: one.plan == plan):
                return earlier
            content = await self.content(plan, thread.channel, thread, (user,))
            if isinstance(content, Refusal):
                return content
            if not continues and (refusal := self.already_scheduled(content, thread.channel)):
                return refusal
            content = replace(content, fingerprint=fingerprint, continues=continues)
            return self._maker.add_unless_open(thread, turn_id, user, content, lambda one: one.plan == content.plan)

    def already_scheduled(self, content: Content, channel: str) -> Refusal | None:
        """A second schedule of the same steps at the same times would run each of them twice."""
        for schedule in self._store.schedules.standing():
            other = self._store.requests.readable(schedule.request_id)
            is_here = other and self._store.threads.get(other.thread_id).channel == channel
            if other and is_here and _what_and_when(other.plan) == _what_and_when(content.plan):
                return Refusal(self._words("schedule.exists", number=other.id))
        return None

    async def content(
        self, plan: Plan, channel: str, thread: Thread | None, requesters: tuple[str, ...]
    ) -> Content | Refusal:
        """Or every fault of the plan at once, under the names of their steps."""
        if not plan.schedule:
            return await self._content(plan, channel, thread, requesters)
        if is_app(requesters[0]):
            return Refusal(self._words("schedule.by_app"))
        now, zone = self._store.now(), "" if plan.schedule.timezone else await self._zone(requesters[0])
        schedule = completed(plan, plan.schedule, zone, now, self._longest, self._words)
        if isinstance(schedule, Refusal):
            # Its steps are checked too, so that their faults come back in the same answer.
            rest = await self._content(dated(plan, PlanSchedule(timezone="UTC"), now), channel, thread, requesters)
            return Refusal(
                "\n".join([f"schedule: {schedule.reason}", *([rest.reason] if isinstance(rest, Refusal) else [])])
            )
        first = (schedule.cron and next_time(schedule, now)) or now
        content = await self._content(dated(plan, schedule, first), channel, thread, requesters)
        if isinstance(content, Refusal):
            return content
        content = replace(content, plan=plan.model_copy(update={"schedule": schedule}))
        refusal = await self._unknown_trigger(schedule.after_task)
        return refusal or await self._maker.refusal(content.actions[-1], channel, thread, requesters) or content

    async def _zone(self, user: str) -> str:
        try:
            return (await self._directory.person(user)).timezone
        except LookupFailed:
            return ""  # the card names the zone that was taken

    async def _unknown_trigger(self, task: str) -> Refusal | None:
        if task and not await self._preparer.is_installed(task):
            return Refusal(f"schedule: {self._words('schedule.no_task', task=literal(task))}")
        return None

    async def _content(
        self, plan: Plan, channel: str, thread: Thread | None, requesters: tuple[str, ...]
    ) -> Content | Refusal:
        if not self._max_tasks:
            return Refusal(self._words("plan.off"))
        if not 0 < len(plan.steps) <= self._max_tasks:
            return Refusal(self._words("plan.too_many", count=len(plan.steps), limit=self._max_tasks))
        if refusal := self._preparer.check_arguments("submit_plan", plan.model_dump(mode="json")):
            return refusal
        faults = structure_faults(plan, self._max_tasks, self._words)
        tasks = sample(plan) if faults else expand(plan)
        drafts = await self.drafts(plan)
        faults += [(name, draft.reason) for name, draft in drafts.items() if isinstance(draft, Refusal)]
        blanks = {name: draft for name, draft in drafts.items() if isinstance(draft, Action)}
        faults += [
            (step.name, self._words("plan.other_machine", name=source))
            for step in plan.steps
            for source in step.sources
            if {step.name, source} <= blanks.keys() and blanks[source].target != blanks[step.name].target
        ]
        steps = await self._steps(tasks, blanks, channel, thread, requesters, faults)
        if (
            sum(len(literal([step.swept, step.action.task_id, source_ids(step.action.arguments)])) for step in steps)
            > MAX_ARGUMENT_CHARS
        ):
            faults.append(("", self._words("refusal.too_large", limit=MAX_ARGUMENT_CHARS)))
        return _refusal(faults) if faults else Content(steps, plan=plan)

    async def drafts(self, plan: Plan) -> dict[str, Action | Refusal]:
        """For each step, a submit of its Task with no inputs, which has the machine and the schema."""
        return {
            step.name: await self._preparer.draft(Submit.job, step.target, {"task": step.task}) for step in plan.steps
        }

    async def _steps(
        self,
        tasks: Sequence[Expanded],
        blanks: Mapping[str, Action],
        channel: str,
        thread: Thread | None,
        requesters: tuple[str, ...],
        faults: list[Fault],
    ) -> list[NewStep]:
        """It adds to `faults`. A Task whose source has one is checked without that source."""
        names, requested = self._maker.names(thread), self._store.requests.requested_tasks()
        steps: dict[int, NewStep] = {}
        for place, task in enumerate(tasks):
            if not (blank := blanks.get(task.step.name)):
                continue
            planned = [steps[at].action for at in task.sources if at in steps]
            ids = [action.task_id for action in planned if action.target == blank.target]
            arguments = {**blank.arguments, **{key: value for key, value in task.inputs.items() if key not in RESERVED}}
            if ids := [*ids, *filter(is_task_id, task.step.sources)]:
                arguments["source_tasks"] = ",".join(dict.fromkeys([*ids, *source_ids(task.inputs)]))
            action = self._preparer.check_arguments(blank.job, arguments) or await self._maker.checked(
                replace(blank, arguments=arguments), channel, thread, requesters, names, requested
            )
            if isinstance(action, Refusal):
                faults += [(task.step.name, line) for line in action.reason.splitlines()]
                continue
            requested[action.target, action.task_id] = None
            # A source that was given by its ID can be an earlier Task of this very plan.
            named = [at for at, step in steps.items() if step.action.task_id in source_ids(arguments)]
            waits_for = tuple(sorted({*task.sources, *task.after, *named}))
            steps[place] = NewStep(action, task.step.name, task.swept, waits_for)
        return list(steps.values())


def _what_and_when(plan: Plan | None) -> object:
    return plan and plan.schedule and (plan.steps, plan.schedule.model_copy(update={"until": None}))


def _refusal(faults: Sequence[Fault]) -> Refusal:
    by_step = defaultdict(list)
    for name, fault in dict.fromkeys(faults):
        by_step[name].append(fault)
    return of_fields({name: shorten("; ".join(found), 1000) for name, found in by_step.items()})
