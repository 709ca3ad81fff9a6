"""Stores a row for each schedule, and one for each time that it fires. A firing becomes a request of its own."""

from dataclasses import dataclass
from enum import StrEnum

from axonx_bot.store.requests import Content
from axonx_bot.store.table import Table

MAX_BACKLOG = 10
"""This many successes of `after_task` can wait for their firings. Cards state it."""
RECENT_FIRINGS = 1000
LISTED_SECONDS = 600
_RENEWALS = """WITH RECURSIVE related(id) AS (
    VALUES (?) UNION SELECT CASE requests.id WHEN related.id THEN continues ELSE requests.id END
    FROM requests JOIN related ON related.id IN (requests.id, continues)
) SELECT id FROM related"""
"""This selects a request, and every request that is tied to it by renewals."""
_WAITS_FOR_TASK = "state != 'ended' AND state != 'paused' AND after_task != ''"
_EMPTY_BACKLOG = {"triggers": 0, "triggered_by": (), "dropped": 0}


class ScheduleState(StrEnum):
    ACTIVE = "active"
    PAUSED = "paused"
    ENDED = "ended"


@dataclass(frozen=True)
class Schedule:
    id: int
    request_id: int
    """This is the approval that it rests on, which a renewal replaces."""
    state: ScheduleState
    changed_by: str
    """This is who paused or ended it, and is empty if the bot did."""
    reason: str
    fired_until: float
    """No time up to this fires again. It goes back only if it lies in the future."""
    after_task: str
    """This repeats the approval's own, so that watching for endings need not read every plan."""
    merges: bool
    """Whether all waiting successes share one firing, as they do in a schedule that was approved before the backlog."""
    triggers: int
    """This counts the successes of `after_task` that wait for a firing."""
    dropped: int
    """This counts the successes that found the backlog full since it last fired."""
    triggered_by: tuple[int, ...]
    """These schedules led to those successes."""
    failures: int
    """This counts the firings in a row that did not succeed."""
    findings: dict[str, bool]
    """For a quiet schedule, this says of each trouble whether it was there when a firing could last tell."""
    reading: str
    """This is the text of the notice that said what its last quiet firing showed."""


@dataclass(frozen=True)
class Firing:
    id: int
    schedule_id: int
    at: float
    triggered_by: tuple[int, ...]
    request_id: int | None
    """This is None until Slack has the firing's thread."""
    is_over: bool
    shares_with: int | None
    """A quiet firing goes in the thread that this one opened, which can be itself."""

    @property
    def thread_key(self) -> str:
        """This names the notice that its thread is under."""
        return f"firing-{self.shares_with or self.id}"


class Schedules(Table[Schedule]):
    name = "schedules"
    json_columns = ("triggered_by", "findings")

    def start(self, request_id: int, after_task: str) -> None:
        self._insert(request_id=request_id, state=ScheduleState.ACTIVE, fired_until=self._now(), after_task=after_task)

    def renew(self, seen: Schedule, request_id: int) -> None:
        """A renewal takes over its schedule's row, so that nothing fires twice or overlaps.

        Successes that came while the schedule merged them still share one firing.
        """
        triggers = min(seen.triggers, 1) if seen.merges else seen.triggers
        self._set(seen.id, request_id=request_id, merges=False, triggers=triggers)
        if seen.state is not ScheduleState.ACTIVE:
            self.set_state(seen, ScheduleState.ACTIVE)

    def renewed_by(self, content: Content) -> Schedule | None:
        """Gives the schedule that this would take over, which another renewal may hold by now."""
        return self._first(f"request_id IN ({_RENEWALS})", content.continues) if content.continues else None

    def set_state(self, seen: Schedule, state: ScheduleState, user: str = "", reason: str = "") -> bool:
        """No time or success from before the change fires afterwards."""
        afresh = {"fired_until": max(seen.fired_until, self._now()), "failures": 0, **_EMPTY_BACKLOG}
        change = {"state": state, "changed_by": user, "reason": reason}
        return bool(self._update("id = ? AND state = ?", [seen.id, seen.state], **change, **afresh))

    def trigger(self, seen: Schedule, by: tuple[int, ...]) -> None:
        self._set(seen.id, triggers=seen.triggers + 1, triggered_by=sorted({*seen.triggered_by, *by}))

    def count_dropped(self, seen: Schedule) -> None:
        self._set(seen.id, dropped=seen.dropped + 1)

    def mark_fired(self, seen: Schedule, at: float, still_waiting: int) -> None:
        backlog = {"triggers": still_waiting, "dropped": 0} if still_waiting else _EMPTY_BACKLOG
        self._set(seen.id, fired_until=max(seen.fired_until, at), **backlog)

    def put_back(self, seen: Schedule) -> None:
        self._set(seen.id, fired_until=self._now())

    def set_failures(self, id: int, failures: int) -> None:
        self._set(id, failures=failures)

    def set_findings(self, id: int, findings: dict[str, bool], reading: str) -> None:
        self._set(id, findings=findings, reading=reading)

    def of_request(self, request_id: int) -> Schedule | None:
        return self._first("request_id = ?", request_id)

    def standing(self) -> list[Schedule]:
        return self._select("state != 'ended' ORDER BY id DESC")

    def waiting_for_tasks(self) -> list[Schedule]:
        return self._select(f"{_WAITS_FOR_TASK} ORDER BY id")

    def any_waits_for_task(self) -> bool:
        return self._exists(_WAITS_FOR_TASK)

    def listed(self) -> list[Schedule]:
        """One that has just ended keeps its place for a while, so that a second click cannot land on the next."""
        where = "state != 'ended' OR abs(fired_until - ?) < ? ORDER BY id DESC"
        return self._select(where, self._now(), LISTED_SECONDS)


class Firings(Table[Firing]):
    name = "firings"
    json_columns = ("triggered_by",)

    def add(self, schedule: Schedule, at: float) -> int:
        return self._insert(schedule_id=schedule.id, at=at, triggered_by=schedule.triggered_by)

    def share(self, id: int, opener_id: int) -> None:
        self._set(id, shares_with=opener_id)

    def begin(self, id: int, request_id: int) -> None:
        self._set(id, request_id=request_id)

    def finish(self, id: int) -> None:
        self._set(id, is_over=True)

    def times_run(self, schedule_id: int) -> set[float]:
        """A time that ran while a clock was ahead comes round again."""
        return set(self._column("SELECT at FROM firings WHERE schedule_id = ? AND request_id IS NOT NULL", schedule_id))

    def last_of(self, schedule_id: int) -> Firing | None:
        return self._first("schedule_id = ? ORDER BY id DESC", schedule_id)

    def unfinished(self) -> list[Firing]:
        return self._select("NOT is_over")

    def that_named(self, task_name: str) -> Firing | None:
        """Finds the firing that gave a Task this name. A composite's children share their parent's name."""
        named = "SELECT 1 FROM steps WHERE request_id = firings.request_id"
        named += " AND json_extract(action, '$.arguments.task_name') = ?"
        return self._first(f"id > ? AND EXISTS ({named})", self.last_id() - RECENT_FIRINGS, task_name)
