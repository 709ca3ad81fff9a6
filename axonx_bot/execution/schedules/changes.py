"""The only way that a schedule is paused, resumed or ended: one transaction with its audit row and its card."""

import logging

from axonx_bot.store import Store
from axonx_bot.store.outbox import Destination, Notice
from axonx_bot.store.requests import Request
from axonx_bot.store.schedules import Schedule, ScheduleState
from axonx_bot.wording import Words

log = logging.getLogger(__name__)

_EVENTS = {
    ScheduleState.ACTIVE: "schedule_resumed",
    ScheduleState.PAUSED: "schedule_paused",
    ScheduleState.ENDED: "schedule_ended",
}


def change(store: Store, words: Words, seen: Schedule, to: ScheduleState, user: str = "", reason: str = "") -> None:
    """Its owner is told, unless they did it themselves."""
    request = store.requests.get(seen.request_id)
    with store.write(durable=True):
        if not store.schedules.set_state(seen, to, user, reason):
            return
        store.audit.add_for_schedule(_EVENTS[to], request, user, reason)
        store.outbox.redraw_card(request.thread_id, request.id)
        owner = request.requesters[0]
        store.inbox.add_news(
            request.thread_id, owner, f"The schedule of request {request.id} is now {to}.", quoted=reason
        )
        if user != owner:
            notice = Notice(words(f"schedulenews.{to}", number=request.id), reason, mention=[owner])
            store.outbox.notice(owners_place(store, request), f"schedule-{store.audit.last_id()}", notice)
    log.info("The schedule of request %d is %s", request.id, to)


def owners_place(store: Store, request: Request) -> Destination:
    """A schedule outlives its thread, and its owner is then told in a direct message."""
    return request.requesters[0] if store.threads.get(request.thread_id).deleted else request.thread_id
