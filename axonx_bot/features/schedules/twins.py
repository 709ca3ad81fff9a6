"""Finds a standing schedule that already does what another asks for, however differently the two are written."""

import json
from datetime import date, timedelta
from hashlib import sha256
from itertools import islice

from axonx_bot.actions.schemas import with_defaults
from axonx_bot.actions.submit import source_ids
from axonx_bot.features.plans.settings import Plan
from axonx_bot.features.plans.sweep import PlannedTask, expand, outside_sources
from axonx_bot.features.schedules.cron_words import in_words
from axonx_bot.features.schedules.settings import When, plan_of
from axonx_bot.features.schedules.store import Schedule, Schedules, ScheduleState
from axonx_bot.features.schedules.times import day_at, times_after
from axonx_bot.service import RunRef
from axonx_bot.service.run_ref import is_short_name
from axonx_bot.store import Store
from axonx_bot.store.requests import Content, Request
from axonx_bot.support.refusals import Refusal
from axonx_bot.support.text import fold
from axonx_bot.wording import Words

COMPARED_TIMES = 10
"""Two time zones count as one if so many of the next times are the same in both."""


class Twins:
    """A twin runs the same Tasks at the same times, in the same channel, and watches them for the same thing."""

    def __init__(self, store: Store, words: Words) -> None:
        self._store, self._schedules, self._words = store, Schedules(store), words
        self._tasks_by_approval: dict[int, list[str]] = {}

    def repetition(self, content: Content, channel: str) -> str:
        """Gives a sentence that names its twin, or nothing if it has none."""
        when, renewed = plan_of(content)[1], self._schedules.renewed_by(content)
        for schedule, other in self._with_same_tasks(content):
            theirs = plan_of(other)[1]
            lasts_longer = (when.until or date.min) > (theirs.until or date.min)
            if schedule == renewed and (other.id == content.continues or lasts_longer):
                continue  # A renewal is no twin of what it renews, nor of a shorter renewal.
            is_alike = (when.notify_if, when.figures_after) == (theirs.notify_if, theirs.figures_after)
            if is_alike and self._channel(other) == channel and self._fire_together(when, theirs):
                key = "schedule.exists_paused" if schedule.state is ScheduleState.PAUSED else "schedule.exists"
                return self._words(key, number=other.id)
        return ""

    def check(self, content: Content, channel: str) -> None:
        if reason := self.repetition(content, channel):
            raise Refusal(reason)

    def warning(self, pending: Request) -> str:
        """Names a twin, or else a schedule of the same Tasks in this channel or for this person."""
        channel, renewed = self._channel(pending), self._schedules.renewed_by(pending)
        if reason := self.repetition(pending, channel):
            return f"⚠️ {reason}"
        for schedule, other in self._with_same_tasks(pending):
            if schedule != renewed and (self._channel(other) == channel or other.requesters[0] in pending.requesters):
                return self._words("schedule.similar", number=other.id)
        return ""

    def _with_same_tasks(self, content: Content) -> list[tuple[Schedule, Request]]:
        """An approved plan never changes, so its Tasks are worked out once."""
        known, requests, ours = self._tasks_by_approval, self._store.requests, self._tasks(content)
        standing = self._schedules.standing()
        for one in standing:
            if one.request_id not in known and (approval := requests.readable(one.request_id)):
                known[one.request_id] = self._tasks(approval)
        same = [(one, requests.get(one.request_id)) for one in standing if known.get(one.request_id) == ours]
        return [(one, other) for one, other in same if not self._reads_replaced_run(other, content)]

    def _reads_replaced_run(self, standing: Request, new: Content) -> bool:
        """A schedule that reads a run by its short name can no longer fire once another run has that Task ID."""
        plan = plan_of(standing)[0]
        names = [name for task in expand(plan) for name in _outside(task, plan)]
        holders = {
            RunRef(action.target, source.task_id): source.run_id for action in new.actions for source in action.sources
        }
        runs = filter(None, map(self._named_run, names))
        return any(holders.get(RunRef(run.target, run.task_id)) != run.run_id for run in runs)

    def _named_run(self, name: str) -> RunRef | None:
        return self._store.run_names.run(name) if is_short_name(name) else None

    def _fire_together(self, ours: When, theirs: When) -> bool:
        if not (ours.cron and theirs.cron):
            return fold(ours.after_task) == fold(theirs.after_task)
        if in_words(ours.cron, self._words) != in_words(theirs.cron, self._words):
            return False
        now = self._store.now()
        for_a_year = {"until": day_at(now, "UTC") + timedelta(366)}
        first, second = (
            islice(times_after(one.model_copy(update=for_a_year), now), COMPARED_TIMES) for one in (ours, theirs)
        )
        return list(first) == list(second)

    def _channel(self, request: Request) -> str:
        return self._store.threads.get(request.thread_id).channel

    def _tasks(self, content: Content) -> list[str]:
        """Gives a digest of each Task, which ignores the names of steps and runs, their order, and stated defaults."""
        digests: list[str] = []
        plan = plan_of(content)[0]
        for task, action in zip(expand(plan), content.actions, strict=False):
            outside = [run.task_id if (run := self._named_run(name)) else name for name in _outside(task, plan)]
            sources = sorted([*(digests[place] for place in task.sources), *outside])
            inputs = with_defaults(task.inputs, action.schema) | {"source_tasks": ""}
            parts = [
                action.target,
                action.arguments["task"],
                inputs,
                sources,
                [file.sha256 for file in action.attachments],
            ]
            digests.append(sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest())
        return sorted(digests)


def _outside(task: PlannedTask, plan: Plan) -> list[str]:
    """Gives the names of the runs that a Task reads from outside its plan."""
    return [*outside_sources(task.step, plan), *source_ids(task.inputs)]
