"""Decides when each schedule fires, reminds and lapses. A firing is written down before anything runs."""

import asyncio
import logging
import math
from dataclasses import dataclass
from itertools import takewhile

from axonx_bot.features import Context
from axonx_bot.features.schedules.cards import ScheduleButton
from axonx_bot.features.schedules.conditions import phrases
from axonx_bot.features.schedules.grant import audit, change_state, owner_destination
from axonx_bot.features.schedules.runner import FiringRunner
from axonx_bot.features.schedules.settings import When, plan_of
from axonx_bot.features.schedules.store import Firing, Firings, Schedule, Schedules, ScheduleState
from axonx_bot.features.schedules.times import ends_at, local_time, next_time, times_after
from axonx_bot.gate.access import LookupFailed
from axonx_bot.service import ServiceError
from axonx_bot.slack.threads import thread_under
from axonx_bot.store.outbox import Kind, Notice
from axonx_bot.store.requests import Request
from axonx_bot.store.threads import Thread
from axonx_bot.support.workers import Lanes, RetryAfter

log = logging.getLogger(__name__)

REMIND_SECONDS = 3 * 86400
RETRY_SECONDS = 5
REST_SECONDS = 0.25
HOLD_SECONDS = 86400
"""The owner is told when a firing has run this long while a later success waits for it."""


@dataclass(frozen=True)
class _Alarm:
    """While its row stays like this, a schedule has nothing to do before `at`."""

    schedule: Schedule | None
    at: float


_AT_ONCE = _Alarm(None, -math.inf)


class Scheduler:
    def __init__(self, context: Context) -> None:
        self._store, self._words = context.store, context.words
        self._context, self._schedules, self._firings = context, Schedules(context.store), Firings(context.store)
        self._runner = FiringRunner(context)
        self._committed, self._alarms = context.store.listen(), dict[int, _Alarm]()
        self._committed.set()
        self.lanes = Lanes(self._due, self._work, asyncio.Event())

    def _due(self) -> list[int]:
        """Between commits this only reads the clock, which is how a clock that jumps is noticed."""
        if self._committed.is_set():
            self._reset_alarms()
            self._committed.clear()
        now = self._store.now()
        return [id for id, alarm in self._alarms.items() if alarm.at <= now or self._is_from_future(alarm.schedule)]

    def _is_from_future(self, schedule: Schedule | None) -> bool:
        return schedule is not None and self._store.clock.is_future(schedule.fired_until)

    def _reset_alarms(self) -> None:
        """A schedule is due at once if its row has changed, or if it has a firing, which any commit may have ended."""
        alarms = {firing.schedule_id: _AT_ONCE for firing in self._firings.unfinished()}
        for schedule in self._schedules.standing():
            alarm = self._alarms.get(schedule.id, _AT_ONCE)
            alarms.setdefault(schedule.id, alarm if alarm.schedule == schedule else _AT_ONCE)
        self._alarms = alarms

    def _set_alarm(self, id: int, looked_at: float) -> None:
        """Notes the first time at which the clock alone would give this schedule something to do."""
        schedule, last = self._schedules.get(id), self._firings.last_of(id)
        request = self._store.requests.get(schedule.request_id)
        _, when = plan_of(request)
        times = []
        if schedule.state is not ScheduleState.ENDED:
            times += [ends_at(when), *_if_after(looked_at, _reminder_at(request, when))]
        if last and not last.is_over:
            times += _if_after(looked_at, _held_back_at(schedule, last, when)) if last.request_id else [-math.inf]
        elif schedule.state is ScheduleState.ACTIVE and when.cron:
            times.append(next_time(when, schedule.fired_until) or math.inf)
        elif schedule.triggers:
            times.append(-math.inf)
        self._alarms[id] = _Alarm(schedule, min(times, default=math.inf))

    async def _work(self, id: int) -> None:
        store, looked_at = self._store, self._store.now()
        schedule, last = self._schedules.get(id), self._firings.last_of(id)
        request = store.requests.get(schedule.request_id)
        _, when = plan_of(request)
        if store.must_wait(request.id):
            raise RetryAfter(2 * REST_SECONDS)
        if self._is_from_future(schedule):
            self._put_back(schedule, request, when)
            return
        try:
            if last and not last.is_over and last.request_id is None:
                await self._runner.begin(last, request, when)
            elif last and last.request_id and not last.is_over:
                fired = store.requests.get(last.request_id)
                await self._runner.follow(last, fired)
                if not fired.is_all_over:
                    self._tell_if_held_back(schedule, last, fired, when)
            elif schedule.state is ScheduleState.ACTIVE and store.now() < ends_at(when):
                await self._fire_if_due(schedule, request, when)
        except (ServiceError, LookupFailed) as error:
            raise RetryAfter(RETRY_SECONDS) from error
        finally:
            self._end_or_remind(self._schedules.get(id))
        self._set_alarm(id, looked_at)
        await asyncio.sleep(REST_SECONDS)

    def _put_back(self, schedule: Schedule, request: Request, when: When) -> None:
        """A clock that was ahead has left a time in the future, before which nothing would fire."""
        store = self._store
        with store.write(durable=True):
            self._schedules.put_back(schedule)
            store.outbox.redraw_card(request.thread_id, request.id)
            if when.cron and schedule.state is ScheduleState.ACTIVE:
                text = self._words("schedule.put_back", number=request.id, time=local_time(schedule.fired_until, when))
                notice = Notice(text, mention=request.requesters[:1])
                store.outbox.notice(
                    owner_destination(store, request), f"put-back-{request.id}-{schedule.fired_until}", notice
                )
        self._alarms[schedule.id] = _AT_ONCE
        log.warning("The schedule of request %d had a time in the future, which is mended", request.id)

    async def _fire_if_due(self, schedule: Schedule, request: Request, when: When) -> None:
        """Only the latest of several missed times is made up. Successes fire one by one, unless they merge."""
        store, now = self._store, self._store.now()
        if when.cron and (next_time(when, schedule.fired_until) or now + 1) <= now:
            times = await asyncio.to_thread(
                list, takewhile(lambda at: at <= now, times_after(when, schedule.fired_until))
            )
            times[:-1] = sorted(set(times[:-1]) - self._firings.times_run(schedule.id))
        else:
            times = [now] * (schedule.triggers if schedule.merges else min(schedule.triggers, 1))
        if not times or self._schedules.get(schedule.id) != schedule or store.must_wait(request.id):
            return
        text = self._words("schedule.fires", number=request.id, time=local_time(times[-1], when))
        heading = text
        if missed := len(times) - 1:
            first, last = local_time(times[0], when), local_time(times[-2], when)
            key = "schedule.missed_times" if when.cron else "schedule.missed_triggers"
            text += "\n" + (note := self._words(key, count=missed, first=first, last=last))
        if still_waiting := max(schedule.triggers - len(times), 0):
            text += "\n" + self._words("schedule.backlog", count=still_waiting)
        if schedule.dropped:
            text += "\n" + self._words("schedule.dropped", count=schedule.dropped)
        with store.write(durable=True):
            self._schedules.mark_fired(schedule, times[-1], still_waiting)
            shared = self._shared_thread(schedule, request) if when.notify_if else None
            firing = self._firings.add(schedule, times[-1])
            if missed:
                audit(store, "schedule_missed", request, detail=note)
            if when.notify_if:
                self._firings.share(firing, shared[0] if shared else firing)
            if not shared:
                text += (
                    "\n" + self._words("quiet.thread", **phrases(when.notify_if, self._words)) if when.notify_if else ""
                )
                store.outbox.notice(self._channel(request), f"firing-{firing}", Notice(text, plan_of(request)[0].title))
            elif text != heading:
                store.outbox.notice(shared[1].id, f"firing-{firing}", Notice(text))

    def _shared_thread(self, schedule: Schedule, request: Request) -> tuple[int, Thread] | None:
        """Gives the firing that opened a quiet schedule's thread, and that thread, unless it is gone."""
        if (last := self._firings.last_of(schedule.id)) and last.shares_with:
            thread = thread_under(self._store, self._channel(request), last.thread_key, request.requesters[0])
            if isinstance(thread, Thread) and not thread.deleted:
                return last.shares_with, thread
        return None

    def _tell_if_held_back(self, schedule: Schedule, firing: Firing, request: Request, when: When) -> None:
        store = self._store
        is_held = _held_back_at(schedule, firing, when) <= store.now()
        if is_held and not store.outbox.has(
            place := owner_destination(store, request), Kind.NOTICE, f"held-{firing.id}"
        ):
            text = self._words("schedule.held_back", number=schedule.request_id, fired=request.id)
            store.outbox.notice(place, f"held-{firing.id}", Notice(text, mention=request.requesters[:1]))

    def _end_or_remind(self, schedule: Schedule) -> None:
        store, request = self._store, self._store.requests.get(schedule.request_id)
        if schedule.state is ScheduleState.ENDED or not store.clock.is_trusted():
            return
        _, when = plan_of(request)
        left, key, place = ends_at(when) - store.now(), f"renew-{request.id}", owner_destination(store, request)
        if left <= 0:
            is_missed = schedule.state is ScheduleState.ACTIVE and (
                schedule.triggers or (when.cron and next_time(when, schedule.fired_until))
            )
            reason = self._words("schedule.lapsed_unfired" if is_missed else "schedule.lapsed", until=when.until)
            change_state(self._context, schedule, ScheduleState.ENDED, reason=reason)
        elif _reminder_at(request, when) <= store.now() and not store.outbox.has(place, Kind.NOTICE, key):
            value = self._context.gate.cards.button_value(request)
            renew = (self._words("button.renew"), ScheduleButton.RENEW, value)
            text = self._words("schedule.lapses_soon", number=request.id, until=when.until)
            buttons = [renew] if place == request.thread_id else []  # A renewal's card needs the thread.
            store.outbox.notice(place, key, Notice(text, mention=request.requesters[:1], buttons=buttons))

    def _channel(self, request: Request) -> str:
        return self._store.threads.get(request.thread_id).channel


def _held_back_at(schedule: Schedule, running: Firing, when: When) -> float:
    """Gives the time from which a firing that has not ended counts as holding back the next."""
    if schedule.state is ScheduleState.ACTIVE and when.cron:
        return next_time(when, schedule.fired_until) or math.inf
    return running.at + HOLD_SECONDS if schedule.triggers else math.inf


def _reminder_at(request: Request, when: When) -> float:
    return ends_at(when) - min(REMIND_SECONDS, (ends_at(when) - request.created_at) / 4)


def _if_after(moment: float, time: float) -> list[float]:
    return [time] if time > moment else []
