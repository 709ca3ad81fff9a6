"""Notes each success of a Task that a schedule waits for. The scheduler then fires the schedule."""

from axonx_bot.features import Context
from axonx_bot.features.schedules.grant import audit, change_state, owner_destination
from axonx_bot.features.schedules.store import MAX_BACKLOG, Firings, Schedule, Schedules, ScheduleState
from axonx_bot.service import Status
from axonx_bot.store.outbox import Notice
from axonx_bot.store.requests import Request
from axonx_bot.support.text import fold


class Triggers:
    def __init__(self, context: Context) -> None:
        self._context, self._store, self._words = context, context.store, context.words
        self._schedules, self._firings = Schedules(context.store), Firings(context.store)

    def is_wanted(self) -> bool:
        return self._schedules.any_waits_for_task()

    def on_ended(self, status: Status) -> None:
        if status.state != "succeeded" or self._store.runs.is_part(status.ref):
            return
        for schedule in self._schedules.waiting_for_tasks():
            is_awaited = fold(schedule.after_task) == fold(status.ref.task)
            if is_awaited and (request := self._store.requests.readable(schedule.request_id)):
                self._note(schedule, request, status)

    def _note(self, schedule: Schedule, request: Request, status: Status) -> None:
        store, cause = self._store, self._firings.that_named(status.ref.name)
        led_here = (*cause.triggered_by, cause.schedule_id) if cause else ()
        if schedule.id in led_here:
            reason = self._words("schedule.loop", task_id=status.task_id)
            change_state(self._context, schedule, ScheduleState.PAUSED, reason=reason)
        elif schedule.merges or schedule.triggers < MAX_BACKLOG:
            self._schedules.trigger(schedule, led_here)
            store.outbox.redraw_card(request.thread_id, request.id, urgent=False)
        else:
            self._drop(schedule, request, status)

    def _drop(self, schedule: Schedule, request: Request, status: Status) -> None:
        """The owner is told of the first at once. The next firing gives the count, and the audit trail names each."""
        store, text = self._store, self._words("schedule.backlog_full", number=request.id, backlog=MAX_BACKLOG)
        self._schedules.count_dropped(schedule)
        audit(store, "schedule_missed", request, detail=f"{text} {status.ref}")
        if not schedule.dropped:
            notice = Notice(text, str(status.ref), mention=request.requesters[:1])
            store.outbox.notice(owner_destination(store, request), f"backlog-{store.audit.last_id()}", notice)
