"""The index of every run that has ended. A row is never deleted, so that a run's try outlives the run.

A row starts with what a listing says. It then gets its details, and is last *traced* through its sources.
"""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

from axonx_bot.service import RunRef, Status
from axonx_bot.store.table import Table

_TRIED = "task_type = 'backtest' AND state = 'succeeded' AND strategy IS NOT NULL"
_LISTED = "is_gone = 0 AND target = ? AND ? IN ('', state) AND ? IN ('', task_type)"


@dataclass(frozen=True, kw_only=True)
class Details:
    inputs: dict[str, Any] = field(default_factory=dict)
    """These have no secret and no host path."""
    sources: list[str] = field(default_factory=list)
    recipe: str | None = None
    """This is a hash of the Task and its own inputs that make a strategy. It is None until they are read."""
    signal_revision: str | None = None
    """This is the size and time of the file of signals that a backtest read."""
    first_day: date | None = None
    last_day: date | None = None
    portfolios: list[str] = field(default_factory=lambda: [""])
    """A backtest has one for each universe and Top N, such as `all/10`. One that does not say has one with no name."""


@dataclass(frozen=True, kw_only=True)
class EndedRun(Details):
    id: int
    target: str
    task_id: str
    run_id: str
    state: str
    parent_run_id: str
    created_at: float | None
    started_at: float | None
    finished_at: float | None
    is_gone: bool
    """AxonX no longer has it: it was deleted, or another run took its Task ID."""
    upstream: list[int]
    """These are the rows of its sources, of their sources, and so on."""
    strategy: str | None
    """This is a hash of its recipe and its sources' strategies, so reruns share it. It is None until it is traced."""

    @property
    def ref(self) -> RunRef:
        return RunRef(self.target, self.task_id, self.run_id)


class EndedRuns(Table[EndedRun]):
    name = "ended_runs"
    json_columns = ("inputs", "sources", "portfolios", "upstream")

    def of(self, run: RunRef) -> EndedRun | None:
        return self._first("target = ? AND task_id = ? AND run_id = ?", run.target, run.task_id, run.run_id)

    def holder(self, target: str, task_id: str) -> EndedRun | None:
        """Gives the run that has this Task ID now, if it has ended."""
        latest = self._first("target = ? AND task_id = ? ORDER BY finished_at DESC", target, task_id)
        return latest if latest and not latest.is_gone else None

    def called(self, task_name: str) -> list[EndedRun]:
        return self._select("task_name = ? COLLATE NOCASE AND NOT is_gone", task_name)

    def count_listed(self, target: str, state: str = "") -> int:
        return self._count(_LISTED, target, state, "")

    def newest(self, target: str, state: str, count: int) -> list[Status]:
        """Gives the last to be created, with no more than a list shows of each. An empty state stands for all."""
        columns = ("target", "task_id", "run_id", "state", "created_at")
        query = f"SELECT {', '.join(columns)} FROM ended_runs WHERE {_LISTED} ORDER BY created_at DESC LIMIT ?"
        rows = self._query(query, target, state, "", count)
        return [Status.model_validate(dict(zip(columns, row, strict=True))) for row in rows]

    def add(self, runs: Sequence[Status]) -> dict[RunRef, int]:
        """Takes runs that one machine has now, and gives the ID of each row. It writes only if one of them is new."""
        if not runs:
            return {}
        target = runs[0].target
        found = self._query(
            "SELECT task_id, run_id, id FROM ended_runs"
            " WHERE target = ? AND task_id IN (SELECT value FROM json_each(?)) AND NOT is_gone",
            target,
            json.dumps([run.task_id for run in runs]),
        )
        known = {RunRef(target, task_id, run_id): id for task_id, run_id, id in found}
        ids = {run.ref: known.get(run.ref, 0) for run in runs}
        if not all(ids.values()):
            with self._connection.write():
                ids |= {run.ref: self._add(run) for run in runs if not ids[run.ref]}
        return ids

    def mark_gone(self, target: str, task_id: str) -> None:
        self._execute("UPDATE ended_runs SET is_gone = 1 WHERE target = ? AND task_id = ?", target, task_id)

    def keep_listed(self, target: str, state: str, task_type: str, listed: Collection[int], last_id: int) -> None:
        """Marks as gone what a whole listing lacked. An empty state or type stands for all.

        `last_id` is the last row from before the listing began, since a later one may have ended after it.
        """
        where, scope = f"{_LISTED} AND id <= ?", (target, state, task_type, last_id)
        if self._count(where, *scope) != sum(id <= last_id for id in listed):
            unlisted = f"{where} AND id NOT IN (SELECT value FROM json_each(?))"
            self._update(unlisted, [*scope, json.dumps(list(listed))], is_gone=True)

    def describe(self, id: int, details: Details) -> None:
        days = {"first_day": _iso(details.first_day), "last_day": _iso(details.last_day)}
        self._update("id = ? AND recipe IS NULL", [id], **vars(details) | days)

    def trace(self, id: int, strategy: str, upstream: Collection[int]) -> None:
        self._update("id = ? AND strategy IS NULL", [id], strategy=strategy, upstream=sorted(upstream))

    def untraced(self, target: str, limit: int) -> list[EndedRun]:
        """Gives the earliest to end first, so that a source comes before the runs that read it."""
        return self._select("target = ? AND strategy IS NULL ORDER BY finished_at LIMIT ?", target, limit)

    def count_untraced(self, target: str, limit: int) -> int:
        first = "SELECT 1 FROM ended_runs WHERE target = ? AND strategy IS NULL LIMIT ?"
        return int(self._column(f"SELECT count(*) FROM ({first})", target, limit)[0])

    def tried_portfolios(self, first_day: date, last_day: date) -> list[tuple[str, str, float]]:
        """Gives each strategy that was backtested on any of these dates, its portfolios as JSON, and their share.

        A backtest whose dates are unknown is taken to cover them all.
        """
        shared = "julianday(min(last_day, ?)) - julianday(max(first_day, ?)) + 1"
        return self._query(
            f"SELECT strategy, portfolios, max(coalesce(({shared}) / ?, 1)) AS share FROM ended_runs"
            f" WHERE {_TRIED} GROUP BY strategy, portfolios HAVING share > 0",
            last_day.isoformat(),
            first_day.isoformat(),
            (last_day - first_day).days + 1,
        )

    def count_unread_backtests(self) -> int:
        """Counts those whose dates and Top Ns are unknown, as when one was deleted before they could be read."""
        return self._count(f"{_TRIED} AND first_day IS NULL")

    def count_changed_reruns(self, first_day: date, last_day: date) -> int:
        """Counts the reruns on any of these dates whose file of signals had another size than the first run's."""
        changed = "count(DISTINCT CAST(signal_revision AS INTEGER)) - 1 AS changed"  # A revision starts with the size.
        each = f"SELECT {changed} FROM ended_runs WHERE {_TRIED} AND first_day <= ? AND last_day >= ?"
        total = f"SELECT total(changed) FROM ({each} GROUP BY strategy, first_day, last_day) WHERE changed > 0"
        return int(self._column(total, last_day.isoformat(), first_day.isoformat())[0])

    def _add(self, run: Status) -> int:
        ref = run.ref
        if run.is_copy and (row := self.of(ref)):
            return row.id
        self.mark_gone(ref.target, ref.task_id)
        self._insert(
            "(target, task_id, run_id) DO UPDATE SET is_gone = 0",
            target=ref.target,
            task_id=ref.task_id,
            run_id=ref.run_id,
            task_type=ref.task_type,
            task=ref.task,
            task_name=ref.name,
            state=run.state,
            parent_run_id=run.parent_run_id,
            created_at=_seconds(run.created_at),
            started_at=_seconds(run.started_at),
            finished_at=_seconds(run.finished_at),
        )
        same = "target = ? AND task_id = ? AND run_id = ?"
        return int(self._column(f"SELECT id FROM ended_runs WHERE {same}", ref.target, ref.task_id, ref.run_id)[0])


def _seconds(moment: datetime | None) -> float | None:
    return moment.timestamp() if moment else None


def _iso(day: date | None) -> str | None:
    return day.isoformat() if day else None
