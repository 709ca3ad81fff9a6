"""Says what a schedule's standing approval covers, and holds the only way to pause, resume or end it."""

import logging
from dataclasses import dataclass

from axonx_bot.actions.schemas import with_defaults
from axonx_bot.features import Context
from axonx_bot.features.plans.requests import content_of
from axonx_bot.features.plans.settings import Plan
from axonx_bot.features.schedules.requests import SCHEDULE, Scheduling
from axonx_bot.features.schedules.settings import plan_of
from axonx_bot.features.schedules.store import Firing, Firings, Schedule, Schedules, ScheduleState
from axonx_bot.features.schedules.times import dated, ends_at
from axonx_bot.store import Store
from axonx_bot.store.outbox import Destination, Notice
from axonx_bot.store.requests import Content, Request

log = logging.getLogger(__name__)

_EVENTS = {
    ScheduleState.ACTIVE: "schedule_resumed",
    ScheduleState.PAUSED: "schedule_paused",
    ScheduleState.ENDED: "schedule_ended",
}


@dataclass(frozen=True)
class ScheduleGrant:
    """It covers the approved plan with the date of one firing, once, while the schedule is active."""

    store: Store
    approval: Request
    firing: Firing

    @property
    def ends_at(self) -> float:
        return ends_at(plan_of(self.approval)[1])

    @property
    def plan(self) -> Plan:
        return dated(*plan_of(self.approval), self.firing.at)

    def covers(self, draft: Content) -> bool:
        """A Task whose defaults have changed since the approval would no longer do what the card showed."""
        schedule = Schedules(self.store).of_request(self.approval.id)
        if (
            not (schedule and schedule.state is ScheduleState.ACTIVE)
            or Firings(self.store).get(self.firing.id).request_id
        ):
            return False
        return draft.spec == content_of(self.plan).spec and all(
            with_defaults(approved.arguments, today.schema) == with_defaults(approved.arguments, approved.schema)
            for approved, today in zip(self.approval.actions, draft.actions, strict=True)
        )

    def record(self, spent: Request) -> None:
        Firings(self.store).begin(self.firing.id, spent.id)


def audit(store: Store, event: str, request: Request, user: str = "", detail: str = "") -> None:
    store.audit.add_for_action(event, request, Scheduling.of(plan_of(request)[1]), user, detail)


def change_state(context: Context, seen: Schedule, to: ScheduleState, user: str = "", reason: str = "") -> None:
    """Changes a schedule's state, and tells its owner unless they did it. A queued firing never starts."""
    store, words = context.store, context.words
    request = store.requests.get(seen.request_id)
    with store.write(durable=True):
        now = Schedules(store).get(seen.id)
        if lost := now.triggers + now.dropped:
            reason = f"{reason} {words('schedule.backlog_lost', count=lost)}".strip()
        if not Schedules(store).set_state(seen, to, user, reason):
            return
        audit(store, _EVENTS[to], request, user, reason)
        if to is not ScheduleState.ACTIVE and (last := Firings(store).last_of(seen.id)) and last.request_id:
            context.gate.grants.revoke(store.requests.get(last.request_id), user)
        store.outbox.redraw_card(request.thread_id, request.id)
        redraw_pending(store)
        owner = request.requesters[0]
        store.inbox.add_news(
            request.thread_id, owner, f"The schedule of request {request.id} is now {to}.", quoted=reason
        )
        if user != owner:
            notice = Notice(words(f"schedulenews.{to}", number=request.id), reason, mention=[owner])
            store.outbox.notice(owner_destination(store, request), f"schedule-{store.audit.last_id()}", notice)
    log.info("The schedule of request %d is %s", request.id, to)


def redraw_pending(store: Store) -> None:
    """A pending schedule's card warns of the standing ones that it repeats, and those have just changed."""
    for request in store.requests.pending():
        if request.kind == SCHEDULE:
            store.outbox.redraw_card(request.thread_id, request.id, urgent=False)


def owner_destination(store: Store, request: Request) -> Destination:
    """Gives the request's thread or, if that was deleted, its owner's direct messages."""
    return request.requesters[0] if store.threads.get(request.thread_id).deleted else request.thread_id
