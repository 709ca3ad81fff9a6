"""Makes the request for a schedule, whether the model or a saved plan asks for it."""

import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import ClassVar, Self

from axonx_bot.actions import Action
from axonx_bot.features import Context
from axonx_bot.features.plans.commands import SavedPlans
from axonx_bot.features.plans.requests import PlanMaker, SubmitPlan, TitledPlan, content_of
from axonx_bot.features.plans.settings import Plan
from axonx_bot.features.plans.sweep import Fault
from axonx_bot.features.schedules.settings import File, ScheduledPlan, When, without_schedule
from axonx_bot.features.schedules.times import DATE, completed, dated, next_time
from axonx_bot.features.schedules.twins import Twins
from axonx_bot.gate.kinds import Asker
from axonx_bot.store.requests import Content
from axonx_bot.support.refusals import Refusal
from axonx_bot.support.slack_ids import is_app
from axonx_bot.support.text import literal

SCHEDULE = "schedule"
MAY_BACKTEST = ("backtest", "composite")
WEEKDAY_EVENINGS = "0 19 * * 1-5"
_ANY_DAY = When(timezone="UTC")


def tracking(plan: Plan, after: date, when: When | None = None) -> ScheduledPlan:
    """Gives a schedule whose figures cover only the days after a date. By default it fires on weekday evenings."""
    when = when or When()
    cron = when.cron or ("" if when.after_task else WEEKDAY_EVENINGS)
    schedule = when.model_copy(update={"cron": cron, "figures_after": after})
    return ScheduledPlan(title=plan.title, max_parallel=plan.max_parallel, steps=plan.steps, schedule=schedule)


@dataclass(frozen=True, kw_only=True)
class Scheduling(Action):
    """This is a schedule as the policy and the audit trail see it. It is never a step, and so is never sent."""

    job: str = SCHEDULE

    needs_named_rule: ClassVar[bool] = True

    @classmethod
    def of(cls, when: When) -> Self:
        return cls(arguments=when.model_dump(mode="json", exclude_defaults=True))


class ScheduleMaker(PlanMaker):
    """A plan with no schedule is made as any other."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._service, self._directory = context.service, context.slack.directory
        self.twins = Twins(context.store, context.words)
        self.longest = context.file(File).plans.max_schedule

    async def new_content(self, plan: Plan, asker: Asker) -> Content:
        """A second schedule of the same steps at the same times would run each of them twice."""
        content = await self.content(plan, asker)
        if content.kind == SCHEDULE:
            self.twins.check(content, asker.channel)
        return content

    async def content(self, plan: Plan, asker: Asker) -> Content:
        if not (isinstance(plan, ScheduledPlan) and plan.schedule):
            return await super().content(without_schedule(plan), asker)
        if is_app(asker.requesters[0]):
            raise self._words.refusal("schedule.by_app")
        asked, plan = plan.schedule, await self.resolved(plan)
        now, zone = self._store.now(), asked.timezone or await self._directory.timezone(asker.requesters[0])
        try:
            when = completed(plan, asked, zone, now, self.longest, self._words)
        except Refusal as refusal:
            reasons = [f"schedule: {refusal.reason}"]
            try:  # Its steps are checked too, so that their faults come back in the same answer.
                await super().content(dated(plan, _ANY_DAY, now), asker)
            except Refusal as of_steps:
                reasons.append(of_steps.reason)
            raise Refusal("\n".join(reasons)) from None
        first_plan = dated(plan, when, (when.cron and next_time(when, now)) or now)
        first = await super().content(first_plan, asker)
        if first.spec != content_of(first_plan).spec:  # The date made a run's name, which no firing may look up.
            raise Refusal(f"schedule: {self._words('schedule.dated_name', date=DATE)}")
        if when.notify_if and not any(action.ref.task_type in MAY_BACKTEST for action in first.actions):
            raise Refusal(f"schedule: {self._words('condition.no_backtest')}")
        if when.after_task and not await self._is_installed(when.after_task):
            raise Refusal(f"schedule: {self._words('schedule.no_task', task=literal(when.after_task))}")
        await self._maker.check(Scheduling.of(when), asker)
        return content_of(plan.model_copy(update={"schedule": when}), first.steps, SCHEDULE)

    async def _is_installed(self, task: str) -> bool:
        async def is_on(target: str) -> bool:
            with suppress(Refusal):
                return bool(await self._preparer.blank_submit(task, target))
            return False

        return True in (await self._service.on_every_machine(is_on)).values()


class _TitledPlan(TitledPlan, ScheduledPlan):
    pass


class SubmitScheduledPlan(SubmitPlan):
    description = SubmitPlan.description.replace("a chain or a sweep", "a chain, a sweep, or anything on a schedule")
    arguments = _TitledPlan


class SavedSchedules(SavedPlans):
    def __init__(self, context: Context, plans: ScheduleMaker) -> None:
        super().__init__(context, plans)
        self._longest = plans.longest

    async def faults(self, plan: Plan) -> list[Fault]:
        if not (isinstance(plan, ScheduledPlan) and plan.schedule):
            return await super().faults(plan)
        faults = await super().faults(dated(plan, _ANY_DAY, time.time()))
        try:
            completed(plan, plan.schedule, "", time.time(), self._longest, self._words)
        except Refusal as refusal:
            faults.insert(0, ("schedule", refusal.reason))
        return faults
