"""Notes each success of a Task that a schedule waits for. The scheduler then fires it."""

from axonx_bot.execution.schedules.changes import change
from axonx_bot.service import Status
from axonx_bot.store import Store
from axonx_bot.store.schedules import Schedule, ScheduleState
from axonx_bot.support.text import fold
from axonx_bot.wording import Words


class Triggers:
    def __init__(self, store: Store, words: Words) -> None:
        self._store, self._words = store, words

    def is_wanted(self) -> bool:
        return bool(self._waiting())

    def on_ended(self, target: str, status: Status) -> None:
        if status.state != "succeeded":
            return
        _, task, name = status.task_id.split("#")
        for schedule, after_task in self._waiting():
            if fold(after_task) != fold(task):
                continue
            cause = self._store.firings.that_named(name)
            led_here = (*cause.triggered_by, cause.schedule_id) if cause else ()
            if schedule.id in led_here:
                reason = self._words("schedule.loop", task_id=status.task_id)
                change(self._store, self._words, schedule, ScheduleState.PAUSED, reason=reason)
            else:
                self._store.schedules.trigger(schedule, led_here)

    def _waiting(self) -> list[tuple[Schedule, str]]:
        active = [schedule for schedule in self._store.schedules.standing() if schedule.state is ScheduleState.ACTIVE]
        requests = [(schedule, self._store.requests.readable(schedule.request_id)) for schedule in active]
        whens = [(schedule, request.schedule) for schedule, request in requests if request]
        return [(schedule, when.after_task) for schedule, when in whens if when and when.after_task]
