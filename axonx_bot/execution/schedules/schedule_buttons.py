"""Pause, Resume, End and Renew, for a schedule's requesters and approvers. Renew only makes another request."""

from datetime import timedelta

from axonx_bot.approvals import Click, Decisions, RequestMaker
from axonx_bot.execution.plans import PlanMaker
from axonx_bot.execution.schedules.changes import change
from axonx_bot.execution.schedules.times import day_at
from axonx_bot.store import Store
from axonx_bot.store.requests import Request
from axonx_bot.store.schedules import ScheduleState
from axonx_bot.support.refusals import Refusal
from axonx_bot.wording import Words


class ScheduleButtons:
    def __init__(
        self, store: Store, decisions: Decisions, maker: RequestMaker, plans: PlanMaker, words: Words, longest: float
    ) -> None:
        self._store, self._decisions, self._maker, self._plans = store, decisions, maker, plans
        self._words, self._longest = words, longest

    async def set_state(self, click: Click, to: ScheduleState) -> Request | Refusal:
        async def set_state(request: Request, user: str) -> Refusal | None:
            if not await self._decisions.is_involved(request, user):
                return Refusal(self._words("click.not_stopper"))
            is_resuming = to is ScheduleState.ACTIVE
            is_approver = is_resuming and await self._decisions.is_approver(request, user)
            schedule = self._store.schedules.of_request(request.id)
            if schedule is None or schedule.state in (to, ScheduleState.ENDED):
                return Refusal(self._words("schedule.has_changed"))
            if is_resuming and not (is_approver or schedule.changed_by in ("", user)):
                return Refusal(self._words("schedule.not_resumer"))
            change(self._store, self._words, schedule, to, user)
            return None

        return await self._decisions.guarded(click, set_state, admits_requester=to is not ScheduleState.ACTIVE)

    async def renew(self, click: Click) -> Request | Refusal:
        """For as long again, as far as `plans.max_schedule` allows."""

        async def renew(request: Request, user: str) -> Refusal | None:
            plan, when = request.plan, request.schedule
            if not await self._decisions.is_involved(request, user):
                return Refusal(self._words("click.not_stopper"))
            if not (plan and when and when.until and self._store.schedules.of_request(request.id)):
                return Refusal(self._words("schedule.has_changed"))
            today, length = (
                day_at(self._store.now(), when.timezone),
                when.until - day_at(request.created_at, when.timezone),
            )
            until = min(max(when.until, today) + max(length, timedelta(1)), today + timedelta(seconds=self._longest))
            renewed = plan.model_copy(update={"schedule": when.model_copy(update={"until": until})})
            thread = self._store.threads.get(request.thread_id)
            return await self._maker.expect_new(self._plans.propose(thread, None, user, renewed, continues=request.id))

        return await self._decisions.guarded(click, renew)
