"""A row for each thing that people are asked to decide. `approvals.states` says how a row may move."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from hashlib import sha256
from typing import Any

from pydantic import InstanceOf

from axonx_bot.actions import Action
from axonx_bot.actions.schedule import Scheduling
from axonx_bot.settings.plan_format import Plan, PlanSchedule
from axonx_bot.store.runs import Run, Runs, RunState
from axonx_bot.store.steps import IS_OPEN, NewStep, Step, Steps, StepState
from axonx_bot.store.table import Connection, Table

_HAS_OPEN_STEP = f"id IN (SELECT request_id FROM steps INDEXED BY steps_open WHERE {IS_OPEN})"
_NOTHING_WAS_SENT = "NOT EXISTS (SELECT 1 FROM steps WHERE request_id = requests.id AND state != 'waiting')"


class RequestState(StrEnum):
    PENDING = "pending"
    APPROVED = "approved"
    REJECTED = "rejected"
    WITHDRAWN = "withdrawn"
    EXPIRED = "expired"
    SKIPPED = "skipped"
    """Closed by the bot before anyone had decided, because it could no longer run."""


@dataclass(frozen=True)
class Content:
    """What a request asks for."""

    steps: Sequence[NewStep]
    fingerprint: str = ""
    plan: Plan | None = None
    continues: int | None = None

    @property
    def actions(self) -> list[Action]:
        return _judged(self.steps, self.plan)


@dataclass(frozen=True)
class Request:
    id: int
    thread_id: int
    turn_id: int | None
    fingerprint: str
    """Of what was first asked for, which an edit does not change."""
    revision: int
    requesters: tuple[str, ...]
    """The person who asked, then whoever edited."""
    votes: tuple[str, ...]
    state: RequestState
    decided_by: str
    """Who rejected or withdrew it."""
    reason: str
    """Why, in their words."""
    created_at: float
    changed_at: float
    expires_at: float
    steps: tuple[InstanceOf[Step], ...]
    runs: dict[int, InstanceOf[Run]]
    """By the ID of the step that started each."""
    counted_for: dict[str, tuple[str, ...]]
    """For each vote, the keys of the terms that it counted for when it was last checked."""
    plan: Plan | None
    """As it was written, unless the request is for one action alone."""
    continues: int | None
    """The plan whose rest this one runs, or whose schedule it renews."""
    stopped_by: str
    notified: int
    reminded: int
    """The revisions of which approvers have had a copy, and a reminder."""
    concluded_at: float | None
    """When a plan's result was posted."""
    news: str
    """That result, until the agent is told."""

    @property
    def action(self) -> Action:
        """The first step's."""
        return self.steps[0].action

    @property
    def digest(self) -> str:
        """Of all that a card shows. Cards in Slack carry it, so how it is computed never changes."""
        shown = [part for step in self.steps for part in (step.action.job, step.action.target, step.action.arguments)]
        if self.plan:
            shown.append(self.plan.model_dump(mode="json", exclude_defaults=True))
        return sha256(json.dumps(shown, sort_keys=True).encode()).hexdigest()[:16]

    @property
    def button_value(self) -> str:
        return f"{self.id}:{self.revision}:{self.digest}"

    @property
    def is_revocable(self) -> bool:
        """Whether it can still be rejected or expire: it is open, and nothing has been sent."""
        return all(step.state is StepState.WAITING for step in self.steps)

    @property
    def actions(self) -> list[Action]:
        return _judged(self.steps, self.plan)

    @property
    def schedule(self) -> PlanSchedule | None:
        return self.plan.schedule if self.plan else None

    @property
    def is_editable(self) -> bool:
        return self.state is RequestState.PENDING and (bool(self.plan.steps) if self.plan else self.action.is_editable)

    def is_for(self, action: Action) -> bool:
        return not self.plan and action.repeats(self.action)

    def is_active(self, step: Step) -> bool:
        """Whether AxonX may be working on it."""
        run = self.runs.get(step.id)
        return not run.state.has_ended if run else step.state in (StepState.SENDING, StepState.UNCONFIRMED)

    def is_over(self, step: Step) -> bool:
        return step.state.has_ended and not self.is_active(step)

    def has_succeeded(self, step: Step) -> bool:
        run = self.runs.get(step.id)
        return run.state is RunState.SUCCEEDED if run else step.state is StepState.DONE and not step.action.starts_task

    @property
    def can_be_corrected(self) -> bool:
        return not self.plan and self.status is StepState.FAILED and self.action.is_editable

    @property
    def status(self) -> RequestState | StepState:
        """One word for a one-step request: the decision, and once that is carried out, how it went."""
        return self.steps[0].state if self.state is RequestState.APPROVED and not self.is_revocable else self.state


def _judged(steps: Sequence[NewStep], plan: Plan | None) -> list[Action]:
    """All that the policy has a say in: each step's action, and then the schedule."""
    actions = [step.action for step in steps]
    if plan and plan.schedule:
        actions.append(Scheduling(arguments=plan.schedule.model_dump(mode="json", exclude_defaults=True)))
    return actions


class Requests(Table[Request]):
    name = "requests"
    json_columns = ("requesters", "votes", "counted_for", "plan")

    def __init__(self, connection: Connection, steps: Steps, runs: Runs) -> None:
        super().__init__(connection, Request)
        self._steps, self._runs = steps, runs

    def add(self, thread_id: int, turn_id: int | None, content: Content, user: str, lasts: float) -> Request:
        now = self._now()
        with self._connection.write():
            id = self._insert(
                thread_id=thread_id,
                turn_id=turn_id,
                fingerprint=content.fingerprint,
                plan=content.plan,
                continues=content.continues,
                requesters=(user,),
                state=RequestState.PENDING,
                created_at=now,
                changed_at=now,
                expires_at=now + lasts,
            )
            self._steps.replace_all(id, content.steps)
        return self.get(id)

    def save(self, seen: Request, new: Request) -> bool:
        """Writes only if the row is in the state and revision that the caller saw. What was sent stays approved."""
        guard = "id = ? AND state = ? AND revision = ?"
        if seen.state is RequestState.APPROVED and new.state is not seen.state:
            guard += f" AND {_NOTHING_WAS_SENT}"
        columns = [
            "state",
            "revision",
            "requesters",
            "votes",
            "counted_for",
            "decided_by",
            "reason",
            "expires_at",
            "plan",
            "stopped_by",
        ]
        values = {column: getattr(new, column) for column in columns}
        if is_saved := bool(self._update(guard, [seen.id, seen.state, seen.revision], **values)):
            self.mark_changed(seen.id)
        return is_saved

    def mark_changed(self, id: int) -> None:
        turn = "SELECT id FROM turns WHERE thread_id = requests.thread_id AND state != 'done'"
        self._execute(f"UPDATE requests SET changed_at = ?, moved_in_turn = ({turn}) WHERE id = ?", self._now(), id)

    def extend(self, id: int, seconds: float) -> None:
        self._set(id, expires_at=self._now() + seconds)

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
        """Those that lapse within this many seconds, and have had three quarters of their time."""
        soon = "expires_at - ? < min(?, (expires_at - created_at) / 4)"
        sql = f"SELECT id FROM requests WHERE state = 'pending' AND reminded < revision AND {soon}"
        return self._column(sql, self._now(), within)

    def running_plans(self) -> list[int]:
        """Until the agent has been told the result."""
        return self._column("SELECT id FROM requests WHERE plan != 'null' AND state = 'approved' AND told = 0")

    def requested_tasks(self) -> dict[tuple[str, str], int | None]:
        """The request that is to run, or is running, each Task."""
        has_run = "id IN (SELECT request_id FROM runs WHERE told = 0 AND ended_at IS NULL)"
        return {
            (step.action.target, step.action.task_id): request.id
            for request in (*self._select(_HAS_OPEN_STEP), *self._select(has_run))
            for step in request.steps
            if step.action.starts_task and not (request.is_over(step) or request.schedule)
        }

    def continuation(self, seen: Request) -> Request | None:
        return self._first("thread_id = ? AND continues = ? AND state = 'approved'", seen.thread_id, seen.id)

    def readable(self, id: int) -> Request | None:
        """For work on many requests, which one unreadable row must not stop."""
        return next(iter(self._select("id = ?", id)), None)

    def pending(self) -> list[Request]:
        return self._select("state = 'pending' ORDER BY expires_at")

    def pending_versions(self) -> list[Any]:
        return self._query("SELECT id, revision, votes FROM requests WHERE state = 'pending' ORDER BY expires_at")

    def lapsed(self) -> list[Request]:
        return self._select(f"{_HAS_OPEN_STEP} AND expires_at <= ? AND {_NOTHING_WAS_SENT}", self._now())

    def in_flight(self) -> list[Request]:
        """Approved, with a step that has not ended."""
        return self._select(f"{_HAS_OPEN_STEP} AND state = 'approved' ORDER BY changed_at")

    def open_in(self, thread_id: int) -> list[Request]:
        return self._select(f"thread_id = ? AND {_HAS_OPEN_STEP}", thread_id)

    def of_turn(self, thread_id: int, turn_id: int | None) -> list[Request]:
        return self._select("thread_id = ? AND turn_id = ?", thread_id, turn_id)

    def known_to_turn(self, thread_id: int, turn_id: int | None) -> list[Request]:
        """What a turn asked for, and what has moved since it began: an earlier try may have reused one of those."""
        return self._select("thread_id = ? AND ? IN (turn_id, moved_in_turn) ORDER BY id DESC", thread_id, turn_id)

    def first_in(self, thread_id: int) -> Request | None:
        return self._first("thread_id = ? ORDER BY id", thread_id)

    def count_steps_in(self, thread_id: int) -> int:
        sql = "SELECT count(*) FROM steps JOIN requests ON requests.id = request_id WHERE thread_id = ?"
        return int(self._column(sql, thread_id)[0])

    def _with_related(self, row: dict[str, Any]) -> dict[str, Any]:
        runs = self._runs.of_request(row["id"]) if row["state"] == RequestState.APPROVED else []
        return row | {"steps": self._steps.of_request(row["id"]), "runs": {run.step_id: run for run in runs}}
