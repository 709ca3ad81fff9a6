"""Lets the agent list schedules. It gets only those of channels that everyone who reads its answer can see."""

from axonx_bot.conversation.tools.tool import Arguments, Caller, OwnTool
from axonx_bot.features import Context
from axonx_bot.features.schedules.conditions import first_check
from axonx_bot.features.schedules.cron_words import in_words
from axonx_bot.features.schedules.settings import plan_of
from axonx_bot.features.schedules.store import Firings, Schedule, Schedules, ScheduleState
from axonx_bot.features.schedules.times import local_time, next_time
from axonx_bot.store.requests import Request
from axonx_bot.support.text import literal, shorten
from axonx_bot.wording import Words

MAX_STEP_CHARS = 600
# This is said whether or not anything was left out, or the note itself would give a private schedule away.
_NOTE = (
    "Schedules in channels that someone here cannot see are left out, and so are AxonX's own. "
    "People pause, resume and end a schedule with /axonx schedules."
)


class FindSchedules(OwnTool[Arguments]):
    name = "find_schedules"
    description = "List schedules."
    arguments = Arguments
    job = "list_task_statuses"

    def __init__(self, context: Context) -> None:
        self._store, self._visibility = context.store, context.slack.visibility

    async def run(self, arguments: Arguments, caller: Caller) -> str:
        """This channel's come first, so that a long list loses the others."""
        caller.check_room()
        store, here = self._store, caller.thread.channel
        found = [
            (store.threads.get(request.thread_id).channel, schedule, request)
            for schedule in Schedules(store).listed()
            if (request := store.requests.readable(schedule.request_id))
        ]
        shown = await self._visibility.fit_to_show({channel for channel, _, _ in found}, caller.turn.user, here)
        lines = [self._line(*one) for one in sorted(found, key=lambda one: one[0] != here) if one[0] in shown]
        return caller.fit("\n".join([f"Schedules: {len(lines)}. {_NOTE}", *lines]))

    def _line(self, channel: str, schedule: Schedule, request: Request) -> str:
        (plan, when), last = plan_of(request), Firings(self._store).last_of(schedule.id)
        is_timed = when.cron and schedule.state is ScheduleState.ACTIVE
        coming = is_timed and next_time(when, schedule.fired_until)
        fired = self._store.requests.readable(last.request_id) if last and last.request_id else None
        steps = [step.model_dump(mode="json", exclude_defaults=True) for step in plan.steps]
        facts = {
            "request": request.id,
            "title": plan.title,
            "state": schedule.state,
            "reason": schedule.reason,
            "owner": request.requesters[0],
            "channel": channel,
            "times": when.cron and in_words(when.cron, Words("en")),
            **when.model_dump(mode="json", exclude_defaults=True),
            "condition_first_checked": (first := first_check(when)) and str(first),
            "next": coming and local_time(coming, when),
            "last_fired": last and local_time(last.at, when),
            "last_runs": fired
            and shorten(", ".join(f"{run.short_name} {run.state}" for run in fired.runs.values()), 300),
            "last_reading": when.notify_if and shorten(schedule.reading, MAX_STEP_CHARS),
        }
        known = {name: value for name, value in facts.items() if value}
        return f"{literal(known)} steps: {shorten(literal(steps), MAX_STEP_CHARS)}"
