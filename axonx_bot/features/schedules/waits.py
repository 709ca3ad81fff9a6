"""Lists the firings that cannot begin, so that their schedules' owners are told."""

from collections.abc import Iterator
from typing import ClassVar

from axonx_bot.features import Context
from axonx_bot.features.schedules.store import Firings, Schedules, ScheduleState
from axonx_bot.ops.waits import Wait
from axonx_bot.slack.threads import NoThread, thread_under


class FiringWaits:
    """A wait belongs to the schedule, so it lasts while one firing after another is missed."""

    name: ClassVar[str] = "firing"

    def __init__(self, context: Context) -> None:
        self._store, self._words = context.store, context.words
        self._schedules, self._firings = Schedules(context.store), Firings(context.store)
        self._not_begun: set[int] = set()

    def waits(self) -> Iterator[Wait]:
        """Every firing takes a moment to begin, so one waits only if the survey before this found it too."""
        store, found_before = self._store, self._not_begun
        firings = [firing for firing in self._firings.unfinished() if firing.request_id is None]
        self._not_begun = {firing.id for firing in firings}
        for firing in firings:
            if firing.id in found_before and (
                request := store.requests.readable(self._schedules.get(firing.schedule_id).request_id)
            ):
                channel, owner = store.threads.get(request.thread_id).channel, request.requesters[0]
                has_thread = not isinstance(thread_under(store, channel, firing.thread_key, owner), NoThread)
                text = self._words("schedule.unchecked" if has_thread else "schedule.unposted", number=request.id)
                yield Wait(
                    str(firing.schedule_id),
                    request.thread_id,
                    owner,
                    text,
                    also_mention=() if has_thread else [channel],
                )

    def ending(self, key: str) -> str | None:
        """A schedule that pauses or ends says so itself."""
        schedule = self._schedules.get(int(key))
        if schedule.state is not ScheduleState.ACTIVE:
            return ""
        last = self._firings.last_of(schedule.id)
        return self._words("schedule.fires_again", number=schedule.request_id) if last and last.request_id else None
