"""Fires schedules. A firing is written down first, then gets its thread, and then becomes an approved request."""

import asyncio
from datetime import datetime
from itertools import takewhile
from zoneinfo import ZoneInfo

from axonx_bot.actions.schemas import with_defaults
from axonx_bot.approvals import Access, Ledger, LookupFailed, Policy
from axonx_bot.execution.plans import PlanMaker
from axonx_bot.execution.schedules.changes import change, owners_place
from axonx_bot.execution.schedules.times import dated, ends_at, next_time, times_after
from axonx_bot.service import ServiceError
from axonx_bot.settings.plan_format import Plan, PlanSchedule
from axonx_bot.store import Store
from axonx_bot.store.opening import NoThread, thread_under
from axonx_bot.store.outbox import Kind, Notice
from axonx_bot.store.requests import Content, Request, RequestState
from axonx_bot.store.schedules import Firing, Schedule, ScheduleState
from axonx_bot.support.refusals import Refusal
from axonx_bot.support.workers import Lanes, RetryAfter
from axonx_bot.wording import Words

MAX_FAILURES = 3
REMIND_SECONDS = 3 * 86400
RETRY_SECONDS = 5
HOLD_SECONDS = 86400
"""A firing that holds back a later trigger is usual, until it has run this long."""


class Scheduler:
    def __init__(
        self,
        store: Store,
        ledger: Ledger,
        plans: PlanMaker,
        policy: Policy,
        access: Access,
        words: Words,
        longest: float,
    ) -> None:
        self._store, self._ledger, self._plans, self._policy = store, ledger, plans, policy
        self._access, self._words, self._longest = access, words, longest
        self.lanes = Lanes(self._due, self._work, asyncio.Event())

    def _due(self) -> set[int]:
        unfinished = {firing.schedule_id for firing in self._store.firings.unfinished()}
        return unfinished | {schedule.id for schedule in self._store.schedules.standing()}

    async def _work(self, id: int) -> None:
        store = self._store
        schedule, last = store.schedules.get(id), store.firings.last_of(id)
        request = store.requests.get(schedule.request_id)
        assert request.plan and request.schedule
        try:
            if last and not last.is_over and last.request_id is None:
                await self._begin(last, request, request.plan, request.schedule)
            elif last and last.request_id and not last.is_over:
                fired = store.requests.get(last.request_id)
                if all(map(fired.is_over, fired.steps)):
                    self._count_outcome(schedule, last, fired)
                else:
                    self._tell_if_held_back(schedule, last, fired, request.schedule)
            elif schedule.state is ScheduleState.ACTIVE and store.now() < ends_at(request.schedule):
                await self._fire_if_due(schedule, request, request.schedule)
        except (ServiceError, LookupFailed) as error:
            raise RetryAfter(RETRY_SECONDS) from error
        finally:
            self._mind_the_end(store.schedules.get(id))
        await asyncio.sleep(0.25)

    async def _fire_if_due(self, schedule: Schedule, request: Request, when: PlanSchedule) -> None:
        """Of several times that have passed, only the latest is made up."""
        store, now = self._store, self._store.now()
        if when.cron and (next_time(when, schedule.fired_until) or now + 1) <= now:
            times = await asyncio.to_thread(
                list, takewhile(lambda at: at <= now, times_after(when, schedule.fired_until))
            )
        else:
            times = [now] * schedule.triggers
        if not times or store.schedules.get(schedule.id) != schedule:
            return
        text = self._words("schedule.fires", number=request.id, time=_local(times[-1], when))
        if missed := len(times) - 1:
            first, last = _local(times[0], when), _local(times[-2], when)
            key = "schedule.missed_times" if when.cron else "schedule.missed_triggers"
            text += "\n" + (note := self._words(key, count=missed, first=first, last=last))
        with store.write(durable=True):
            store.schedules.mark_fired(schedule, times[-1])
            firing = store.firings.add(schedule, times[-1])
            if missed:
                store.audit.add_for_schedule("schedule_missed", request, detail=note)
            title = request.plan.title if request.plan else ""
            store.outbox.notice(self._channel(request), f"firing-{firing}", Notice(text, title))

    async def _begin(self, firing: Firing, request: Request, plan: Plan, when: PlanSchedule) -> None:
        store, channel = self._store, self._channel(request)
        thread = thread_under(store, channel, f"firing-{firing.id}", request.requesters[0])
        if thread is NoThread.NOT_YET:
            return
        if isinstance(thread, NoThread):
            content: Content | Refusal = Refusal(self._words("schedule.no_thread"))
        elif store.now() >= ((when.cron and next_time(when, firing.at)) or ends_at(when)):
            self._give_up(firing, request, thread.id)
            return
        else:
            try:
                content = await self._checked(request, dated(plan, when, firing.at), channel)
            except (ServiceError, LookupFailed):
                store.outbox.notice(thread.id, "waiting", Notice(self._words("schedule.waiting")))
                raise
        schedule = store.schedules.get(firing.schedule_id)
        if schedule.request_id != request.id:  # it was renewed meanwhile
            return
        if schedule.state is not ScheduleState.ACTIVE:
            content = Refusal(self._words("schedule.not_active"))
        with store.write(durable=True):
            if isinstance(content, Content) and not isinstance(thread, NoThread):
                lasts = self._policy.quorum(content.actions, request.requesters).expires_after
                self._ledger.fire(request, thread.id, content, min(lasts, ends_at(when) - store.now()))
                store.threads.set_title(thread.id, f"🗓️ {plan.title} {_local(firing.at, when)}")
                store.firings.begin(firing.id, store.requests.last_id())
                store.outbox.redraw_card(request.thread_id, request.id, urgent=False)
            elif isinstance(content, Refusal):
                store.firings.finish(firing.id)
                if not isinstance(thread, NoThread):
                    store.outbox.notice(
                        thread.id, "not-fired", Notice(self._words("schedule.not_fired"), content.reason)
                    )
                if schedule.state is ScheduleState.ACTIVE:
                    change(store, self._words, schedule, ScheduleState.PAUSED, reason=content.reason)

    def _give_up(self, firing: Firing, request: Request, thread_id: int) -> None:
        """It could not begin before the next time came, or before the approval ended."""
        store, text = self._store, self._words("schedule.too_late")
        with store.write(durable=True):
            store.firings.finish(firing.id)
            store.audit.add_for_schedule("schedule_missed", request, detail=text)
            store.outbox.notice(thread_id, "not-fired", Notice(text, mention=request.requesters[:1]))

    async def _checked(self, request: Request, plan: Plan, channel: str) -> Content | Refusal:
        """Access, the policy, the schemas and the votes, as they are today."""
        if not self._longest:
            return Refusal(self._words("schedule.off"))
        if key := await self._access.refusal(request.requesters[0], channel):
            if key == "access.unknown":
                raise LookupFailed
            return Refusal(self._words("schedule.no_access"))
        if reason := self._policy.denial(request.actions[-1]):
            return Refusal(self._words("refusal.denied", reason=reason))
        content = await self._plans.content(plan, channel, None, request.requesters)
        if isinstance(content, Refusal):
            return content
        for approved, today in zip(request.steps, content.steps, strict=True):
            if with_defaults(approved.action.arguments, today.action.schema) != with_defaults(
                approved.action.arguments, approved.action.schema
            ):
                return Refusal(self._words("recheck.changed"))
        quorum = self._policy.quorum([*content.actions, request.actions[-1]], request.requesters)
        return (
            content if quorum.is_met(await quorum.tally(request.votes)) else Refusal(self._words("recheck.no_quorum"))
        )

    def _tell_if_held_back(self, schedule: Schedule, firing: Firing, request: Request, when: PlanSchedule) -> None:
        store = self._store
        due = next_time(when, schedule.fired_until) if when.cron else schedule.triggers and firing.at + HOLD_SECONDS
        is_held = schedule.state is ScheduleState.ACTIVE and due and due <= store.now()
        if is_held and not store.outbox.has(place := owners_place(store, request), Kind.NOTICE, f"held-{firing.id}"):
            text = self._words("schedule.held_back", number=schedule.request_id, fired=request.id)
            store.outbox.notice(place, f"held-{firing.id}", Notice(text, mention=request.requesters[:1]))

    def _count_outcome(self, schedule: Schedule, firing: Firing, request: Request) -> None:
        """Until this is done nothing else fires, so no firing overlaps the one before."""
        was_called_off = request.stopped_by or request.state in (RequestState.REJECTED, RequestState.WITHDRAWN)
        failures = 0 if all(map(request.has_succeeded, request.steps)) else schedule.failures + (not was_called_off)
        with self._store.write(durable=True):
            self._store.firings.finish(firing.id)
            approval = self._store.requests.get(schedule.request_id)
            self._store.outbox.redraw_card(approval.thread_id, approval.id, urgent=False)
            self._store.schedules.set_failures(schedule.id, failures)
            if failures >= MAX_FAILURES and schedule.state is ScheduleState.ACTIVE:
                reason = self._words("schedule.failing", count=MAX_FAILURES)
                change(self._store, self._words, schedule, ScheduleState.PAUSED, reason=reason)

    def _mind_the_end(self, schedule: Schedule) -> None:
        store, request = self._store, self._store.requests.get(schedule.request_id)
        if schedule.state is ScheduleState.ENDED or not (when := request.schedule):
            return
        left, key, place = ends_at(when) - store.now(), f"renew-{request.id}", owners_place(store, request)
        if left <= 0:
            is_missed = schedule.state is ScheduleState.ACTIVE and (
                schedule.triggers or (when.cron and next_time(when, schedule.fired_until))
            )
            reason = self._words("schedule.lapsed_unfired" if is_missed else "schedule.lapsed", until=when.until)
            change(store, self._words, schedule, ScheduleState.ENDED, reason=reason)
        elif left < min(REMIND_SECONDS, (ends_at(when) - request.created_at) / 4) and not store.outbox.has(
            place, Kind.NOTICE, key
        ):
            renew = (self._words("button.renew"), "renew", request.button_value)
            text = self._words("schedule.lapses_soon", number=request.id, until=when.until)
            buttons = [renew] if place == request.thread_id else []  # a renewal's card needs the thread
            store.outbox.notice(place, key, Notice(text, mention=request.requesters[:1], buttons=buttons))

    def _channel(self, request: Request) -> str:
        return self._store.threads.get(request.thread_id).channel


def _local(moment: float, when: PlanSchedule) -> str:
    return f"{datetime.fromtimestamp(moment, ZoneInfo(when.timezone)):%Y-%m-%d %H:%M} {when.timezone}"
