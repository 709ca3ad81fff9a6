"""Each thing that people are asked to decide has a row. Only the gate moves one, through moves.py."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from pydantic import InstanceOf

from axonx_bot.actions import Action
from axonx_bot.actions.attachments import Attached
from axonx_bot.service import RunRef
from axonx_bot.store.runs import FollowedRuns, Run, RunState
from axonx_bot.store.steps import IS_OPEN, NewStep, Step, Steps, StepState
from axonx_bot.store.table import Connection, Table

_HAS_OPEN_STEP = f"id IN (SELECT request_id FROM steps INDEXED BY steps_open WHERE {IS_OPEN})"
NOTHING_WAS_SENT = "NOT EXISTS (SELECT 1 FROM steps WHERE request_id = requests.id AND state != 'waiting')"
ONE_ACTION = "action"


class RequestState(StrEnum):
    PENDING = "pending"
    APPROVED = "approved"
    REJECTED = "rejected"
    WITHDRAWN = "withdrawn"
    EXPIRED = "expired"
    SKIPPED = "skipped"
    """The bot closed it before anyone had decided, because it could no longer run."""


@dataclass(frozen=True)
class Content:
    """Holds what a request asks for."""

    steps: Sequence[NewStep]
    kind: str = ONE_ACTION
    """This is the name of its RequestKind."""
    spec: dict[str, Any] | None = None
    """This is what was written to ask for it, as JSON. Only its kind reads this."""
    max_parallel: int = 1
    fingerprint: str = ""
    """This identifies what was first asked for, and an edit does not change it."""
    continues: int | None = None
    """This is the number of an earlier request that this one carries on."""

    @property
    def action(self) -> Action:
        """Gives the first step's action."""
        return self.steps[0].action

    @property
    def actions(self) -> list[Action]:
        return [step.action for step in self.steps]

    @property
    def attachments(self) -> tuple[Attached, ...]:
        return tuple(dict.fromkeys(file for step in self.steps for file in step.action.attachments))


@dataclass(frozen=True, kw_only=True)
class Request(Content):
    id: int
    thread_id: int
    turn_id: int | None
    revision: int
    requesters: tuple[str, ...]
    """The person who asked comes first, and then whoever edited."""
    votes: tuple[str, ...]
    state: RequestState
    decided_by: str
    """This person rejected or withdrew it."""
    reason: str
    """This is the reason that they gave."""
    created_at: float
    changed_at: float
    expires_at: float
    steps: tuple[InstanceOf[Step], ...]
    runs: dict[int, InstanceOf[Run]]
    """The key is the ID of the step that started the run."""
    counted_for: dict[str, tuple[str, ...]]
    """Each vote has the keys of the terms that it counted for when it was last checked."""
    granted_by: int | None
    """This is the number of the standing approval that it rests on, if it does."""
    shown_on: int | None
    """A part of a standing approval has no card of its own. This is the number of the one that shows it."""
    stopped_by: str
    notified: int
    reminded: int
    """These are the last revisions for which approvers were sent a copy and a reminder."""
    concluded_at: float | None
    """This is when its result was posted, for a kind that has its own ending."""
    news: str
    """This keeps that result until the agent is told."""

    @property
    def card_number(self) -> int:
        """People know the request by this number."""
        return self.shown_on or self.id

    @property
    def is_revocable(self) -> bool:
        """It can still be rejected or expire while it is open and nothing has been sent."""
        return all(step.state is StepState.WAITING for step in self.steps)

    @property
    def can_be_stopped(self) -> bool:
        is_going = self.state is RequestState.APPROVED and not self.stopped_by
        return is_going and any(step.state is StepState.WAITING for step in self.steps)

    @property
    def is_all_over(self) -> bool:
        return all(map(self.is_over, self.steps))

    @property
    def successes(self) -> int:
        return sum(map(self.has_succeeded, self.steps))

    def is_active(self, step: Step) -> bool:
        """Tells whether AxonX may be working on the step."""
        run = self.runs.get(step.id)
        return not run.state.has_ended if run else step.state in (StepState.SENDING, StepState.UNCONFIRMED)

    def is_over(self, step: Step) -> bool:
        return step.state.has_ended and not self.is_active(step)

    def has_succeeded(self, step: Step) -> bool:
        run = self.runs.get(step.id)
        return run.state is RunState.SUCCEEDED if run else step.state is StepState.DONE and not step.action.starts_task

    @property
    def status(self) -> RequestState | StepState:
        """Sums up a one-step request: its decision or, once that is carried out, how it went."""
        return self.steps[0].state if self.state is RequestState.APPROVED and not self.is_revocable else self.state


class Requests(Table[Request]):
    name = "requests"
    json_columns = ("requesters", "votes", "counted_for", "plan")  # The column `plan` holds the spec.

    def __init__(self, connection: Connection, steps: Steps, runs: FollowedRuns) -> None:
        super().__init__(connection)
        self._steps, self._runs = steps, runs

    def conclude(self, id: int, news: str) -> None:
        self._set(id, concluded_at=self._now(), news=news)

    def mark_told(self, id: int) -> None:
        self._set(id, told=True, news="")

    def mark_notified(self, seen: Request) -> None:
        self._set(seen.id, notified=seen.revision)

    def mark_reminded(self, seen: Request) -> None:
        self._set(seen.id, reminded=seen.revision)

    def to_notify(self) -> list[int]:
        return self._column("SELECT id FROM requests WHERE state = 'pending' AND notified < revision")

    def to_remind(self, within: float) -> list[int]:
        """Gives the requests that lapse within this many seconds, and have had three quarters of their time."""
        soon = "expires_at - ? < min(?, (expires_at - created_at) / 4)"
        sql = f"SELECT id FROM requests WHERE state = 'pending' AND reminded < revision AND {soon}"
        return self._column(sql, self._now(), within)

    def awaiting_conclusion(self, kind: str) -> list[int]:
        """Gives the approved requests of this kind whose result the agent has not been told."""
        sql = "SELECT id FROM requests WHERE plan != 'null' AND state = 'approved' AND told = 0 AND kind = ?"
        return self._column(sql, kind)

    def requested_tasks(self) -> dict[RunRef, int | None]:
        """Gives the request that is to run, or is running, each Task."""
        has_run = "id IN (SELECT request_id FROM runs WHERE told = 0 AND ended_at IS NULL)"
        return {
            step.action.ref: request.id
            for request in (*self._select(_HAS_OPEN_STEP), *self._select(has_run))
            for step in request.steps
            if step.action.starts_task and not request.is_over(step)
        }

    def continuation(self, seen: Request) -> Request | None:
        return self._first("thread_id = ? AND continues = ? AND state = 'approved'", seen.thread_id, seen.id)

    def readable(self, id: int) -> Request | None:
        """Gives None for an unreadable row, which must not stop work on many requests."""
        return next(iter(self._select("id = ?", id)), None)

    def pending(self) -> list[Request]:
        return self._select("state = 'pending' ORDER BY expires_at")

    def pending_versions(self) -> list[Any]:
        return self._query("SELECT id, revision, votes FROM requests WHERE state = 'pending' ORDER BY expires_at")

    def versions(self, ids: list[int]) -> list[Any]:
        sql = "SELECT id, changed_at FROM requests WHERE id IN (SELECT value FROM json_each(?))"
        return self._query(sql, json.dumps(ids))

    def lapsed(self) -> list[Request]:
        return self._select(f"{_HAS_OPEN_STEP} AND expires_at <= ? AND {NOTHING_WAS_SENT}", self._now())

    def in_flight(self) -> list[Request]:
        """Gives the approved requests that have a step that has not ended."""
        return self._select(f"{_HAS_OPEN_STEP} AND state = 'approved' ORDER BY changed_at")

    def active_steps(self, kinds: Sequence[str], target: str) -> Counter[int]:
        """Counts, for each card of these kinds of request, the Tasks that this machine may be working on."""
        running = "SELECT request_id FROM runs WHERE told = 0 AND target = ? AND ended_at IS NULL"
        unanswered = f"""SELECT request_id FROM steps WHERE {IS_OPEN} AND state != 'waiting'
            AND CASE WHEN json_valid(action) THEN json_extract(action, '$.target') END = ?"""
        sql = f"""SELECT coalesce(shown_on, id) FROM ({running} UNION ALL {unanswered})
            CROSS JOIN requests ON id = request_id WHERE kind IN (SELECT value FROM json_each(?))"""
        return Counter(self._column(sql, target, target, json.dumps(kinds)))

    def open_parts(self, id: int) -> list[Request]:
        """Gives the parts of a standing approval that have a step to send or a Task at work."""
        running = "SELECT request_id FROM runs WHERE told = 0 AND ended_at IS NULL"
        return self._select(f"shown_on = ? AND ({_HAS_OPEN_STEP} OR id IN ({running})) ORDER BY id", id)

    def open_in(self, thread_id: int) -> list[Request]:
        return self._select(f"thread_id = ? AND {_HAS_OPEN_STEP}", thread_id)

    def of_kind_in(self, thread_id: int, kind: str) -> list[Request]:
        return self._select("thread_id = ? AND kind = ?", thread_id, kind)

    def of_turn(self, thread_id: int, turn_id: int | None) -> list[Request]:
        return self._select("thread_id = ? AND turn_id = ?", thread_id, turn_id)

    def known_to_turn(self, thread_id: int, turn_id: int | None) -> list[Request]:
        """Gives what a turn asked for, and what has moved since it began: an earlier try may have reused one."""
        return self._select("thread_id = ? AND ? IN (turn_id, moved_in_turn) ORDER BY id DESC", thread_id, turn_id)

    def first_in(self, thread_id: int) -> Request | None:
        return self._first("thread_id = ? ORDER BY id", thread_id)

    def count_steps_in(self, thread_id: int) -> int:
        sql = "SELECT count(*) FROM steps JOIN requests ON requests.id = request_id WHERE thread_id = ?"
        return int(self._column(sql, thread_id)[0])

    def _with_related(self, row: dict[str, Any]) -> dict[str, Any]:
        runs = self._runs.of_request(row["id"]) if row["state"] == RequestState.APPROVED else []
        steps = self._steps.of_request(row["id"])
        return row | {"spec": row["plan"], "steps": steps, "runs": {run.step_id: run for run in runs}}
