"""Records the runs that threads follow, and the ended runs that the watcher has dealt with."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from axonx_bot.service import RunRef
from axonx_bot.store.outbox import Kind
from axonx_bot.store.run_names import RunNames
from axonx_bot.store.steps import Step
from axonx_bot.store.table import Connection, Table

LATEST_RUNS = 1000
"""Only this many of the newest runs are searched for recent endings, so that a long history costs nothing."""
_GIVEN = "SELECT json_extract(value, '$[0]') AS run_id, json_extract(value, '$[1]') AS task_id FROM json_each(?)"


class RunState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DETACHED = "detached"
    """Its worker outlived a crash of the service that started it."""
    UNREACHABLE = "unreachable"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"
    INTERRUPTED = "interrupted"
    """A stop or restart of the service ended it."""
    REPLACED = "replaced"
    DELETED = "deleted"
    UNKNOWN = "unknown"
    """A person gave up on it while nothing could show how it was doing."""

    @property
    def is_out_of_sight(self) -> bool:
        """AxonX calls a detached run running even after it has died."""
        return self in (RunState.UNREACHABLE, RunState.DETACHED)

    @property
    def has_ended(self) -> bool:
        return self not in (RunState.QUEUED, RunState.RUNNING, RunState.DETACHED, RunState.UNREACHABLE)


@dataclass(frozen=True)
class Progress:
    """Holds all that a card shows of a run, so that two equal values need no redraw."""

    step: str = ""
    metrics: str = ""
    seconds: int | None = None
    error: str = ""
    log_tail: str = ""
    outputs: str = ""
    replaced_inputs: str = ""
    """The run has these inputs in place of those that its card showed."""
    can_cancel: bool = True
    """AxonX cancels only a run that it manages, and no child of a composite Task."""


@dataclass(frozen=True)
class Run:
    id: int
    thread_id: int
    request_id: int | None
    step_id: int | None
    """Both are None for a Task that was started elsewhere."""
    target: str
    task_id: str
    run_id: str
    requester: str
    state: RunState
    progress: Progress
    ended_at: float | None
    news: str
    """This keeps the outcome until the agent is told."""
    told: bool
    short_name: str

    @property
    def ref(self) -> RunRef:
        return RunRef(self.target, self.task_id, self.run_id)

    @property
    def card(self) -> tuple[Kind, int]:
        """Gives the outbox's name for the card that shows this run."""
        return (Kind.REQUEST, self.request_id) if self.request_id else (Kind.WATCH, self.id)


class FollowedRuns(Table[Run]):
    name = "runs"
    json_columns = ("progress",)

    def __init__(self, connection: Connection, names: RunNames) -> None:
        super().__init__(connection)
        self._names = names

    def add(self, thread_id: int, step: Step | None, run: RunRef, user: str) -> int:
        """Gives the new row's ID, or 0 if the thread already follows this run."""
        return self._insert(
            "DO NOTHING",
            thread_id=thread_id,
            request_id=step.request_id if step else None,
            step_id=step.id if step else None,
            target=run.target,
            task_id=run.task_id,
            run_id=run.run_id,
            short_name=self._names.of(run, step.id if step else None),
            requester=user,
            state=RunState.QUEUED,
        )

    def set_progress(self, id: int, state: RunState, progress: Progress) -> None:
        """A person may have given up on the run while it was being polled."""
        self._update("id = ? AND ended_at IS NULL", [id], state=state, progress=progress)

    def end(self, id: int, state: RunState, progress: Progress, news: str) -> None:
        self._set(id, state=state, progress=progress, ended_at=self._now(), news=news)

    def mark_told(self, id: int) -> None:
        self._set(id, told=True, news="")

    def of_request(self, request_id: int) -> list[Run]:
        return self._select("request_id = ?", request_id)

    def step_of(self, run: RunRef) -> int | None:
        """Gives the step that started the run, if one did."""
        where = "run_id = ? AND task_id = ? AND target = ? AND step_id IS NOT NULL"
        found = self._first(where, run.run_id, run.task_id, run.target)
        return found.step_id if found else None

    def owner(self, run: RunRef) -> str:
        where = "run_id = ? AND task_id = ? AND target = ? AND request_id IS NOT NULL"
        found = self._first(where, run.run_id, run.task_id, run.target)
        return found.requester if found else ""

    def is_part(self, run: RunRef) -> bool:
        """Tells whether a part of a standing approval started it. Such a run is no news to anyone."""
        is_shown_elsewhere = "(SELECT shown_on FROM requests WHERE requests.id = request_id) IS NOT NULL"
        return self._exists(f"run_id = ? AND task_id = ? AND {is_shown_elsewhere}", run.run_id, run.task_id)

    def named_or_latest(self, run_ids: list[str], latest: int) -> list[Run]:
        where = "run_id IN (SELECT value FROM json_each(?)) OR id > ?"
        return self._select(where, json.dumps(run_ids), self.last_id() - latest)

    def targets(self) -> list[str]:
        return self._column("SELECT DISTINCT target FROM runs WHERE told = 0")

    def out_of_sight(self) -> list[Run]:
        return self._select("told = 0 AND state IN (?, ?)", RunState.UNREACHABLE, RunState.DETACHED)

    def was_given_up(self, thread_id: int, run: RunRef) -> bool:
        return self._exists("thread_id = ? AND run_id = ? AND state = ?", thread_id, run.run_id, RunState.UNKNOWN)

    def active(self) -> list[Run]:
        return self._select("told = 0 AND ended_at IS NULL")

    def active_on(self, target: str) -> list[Run]:
        return self._select("told = 0 AND target = ? AND ended_at IS NULL", target)

    def active_since(self, user: str, since: float) -> list[Run]:
        """Gives the person's runs that are still going, and then those that have ended since that time."""
        active = self._select("told = 0 AND requester = ? AND ended_at IS NULL", user)
        where = "id > ? AND +requester = ? AND ended_at >= ? ORDER BY ended_at DESC"
        return active + self._select(where, self.last_id() - LATEST_RUNS, user, since)

    def versions(self) -> tuple[int, list[Any]]:
        """This changes whenever a run is added or changes its state."""
        return self.last_id(), self._query("SELECT id, state FROM runs WHERE told = 0")

    def has_active(self, thread_id: int, user: str) -> bool:
        return bool(self._count("thread_id = ? AND requester = ? AND ended_at IS NULL", thread_id, user))

    def untold(self) -> list[Run]:
        return self._select("told = 0 AND ended_at IS NOT NULL")

    def in_thread(self, thread_id: int, limit: int) -> list[Run]:
        """Gives the runs that are still going, and then the newest."""
        return self._select("thread_id = ? ORDER BY ended_at IS NOT NULL, id DESC LIMIT ?", thread_id, limit)


@dataclass(frozen=True)
class WatchedMachine:
    id: int
    target: str
    since: float


class SeenRuns(Table[WatchedMachine]):
    """A seen run is stored without its machine, since machines can share a workspace or copy Tasks to each other."""

    name = "watched_machines"

    def watched_since(self, target: str) -> float | None:
        machine = self._first("target = ?", target)
        return machine.since if machine else None

    def start_watching(self, target: str) -> None:
        self._insert("DO NOTHING", target=target, since=self._now())

    def watched_targets(self) -> list[str]:
        return self._column("SELECT target FROM watched_machines")

    def stop_watching(self, target: str) -> None:
        self._execute("DELETE FROM watched_machines WHERE target = ?", target)

    def unseen(self, runs: Sequence[RunRef]) -> set[RunRef]:
        seen = "SELECT 1 FROM seen_runs WHERE run_id = given.run_id AND task_id = given.task_id"
        found = set(self._query(f"SELECT * FROM ({_GIVEN}) AS given WHERE NOT EXISTS ({seen})", _keys(runs)))
        return {run for run in runs if (run.run_id, run.task_id) in found}

    def mark_seen(self, runs: Sequence[RunRef]) -> int:
        """Gives how many of them were new."""
        return self._execute(f"INSERT OR IGNORE INTO seen_runs {_GIVEN}", _keys(runs))


def _keys(runs: Sequence[RunRef]) -> str:
    return json.dumps([(run.run_id, run.task_id) for run in runs])
