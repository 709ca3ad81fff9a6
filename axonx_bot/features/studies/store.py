"""Keeps each approved study and its trials. A study has the number of the request that approved it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from typing import Any

from axonx_bot.store.table import Table

_IS_UNFINISHED = "state IN ('preparing', 'searching', 'closing', 'opening')"
_IS_NOT_CUT_SHORT = "coalesce(ending, '') NOT IN ('stopped', 'halted')"


class StudyState(StrEnum):
    PREPARING = "preparing"
    SEARCHING = "searching"
    CLOSING = "closing"
    """The search has ended, and its last trials may still be running."""
    OPENING = "opening"
    ENDED = "ended"


class Ending(StrEnum):
    FINISHED = "finished"
    BUDGET = "budget"
    DEADLINE = "deadline"
    COST = "cost"
    SILENT = "silent"
    """A turn of the search asked for no new trial."""
    STOPPED = "stopped"
    HALTED = "halted"
    """It could not go on, and `reason` says why."""


class TrialState(StrEnum):
    RUNNING = "running"
    SCORED = "scored"
    FAILED = "failed"
    SKIPPED = "skipped"
    """It was never sent."""
    UNFINISHED = "unfinished"
    """The search ended before its result was read."""


@dataclass(frozen=True)
class Data:
    """Holds what the trial's sources said of themselves, before the search began."""

    runs: dict[str, str] = field(default_factory=dict)
    """Each source's Task ID has its run ID."""
    fields: tuple[str, ...] = ()
    first_day: date | None = None
    last_day: date | None = None
    fitted_until: dict[str, date | None] = field(default_factory=dict)
    """These runs were fitted on dates that reach into the holdout. None means that one does not state its dates."""
    description: str = ""
    """This is the Task's own."""
    warnings: tuple[str, ...] = ()
    """These lines of markup say what is wrong with imported prices. They cover the holdout, so only people see them."""


@dataclass(frozen=True)
class Study:
    id: int
    state: StudyState
    ends_at: float
    steps_request: int | None
    holdout_request: int | None
    data: Data
    cost_usd: float
    last_turn_usd: float
    notes: str
    """These were the search's last words, which its next turn gets."""
    heard: int
    """The search has had a whole turn on this many trials."""
    trouble: str
    """This says what it is waiting for, if that is out of the ordinary."""
    ending: Ending | None
    chosen: int | None
    """This is a trial's number."""
    reason: str
    stopped_by: str
    verdict: str | None

    @property
    def is_cut_short(self) -> bool:
        return self.ending in (Ending.STOPPED, Ending.HALTED)


@dataclass(frozen=True)
class Score:
    """Holds a backtest's figures after costs. Alpha and its ratio are for a year, and turnover is for a day."""

    top_n: int
    benchmark: str
    first_day: date
    last_day: date
    days: int
    alpha: float
    t_value: float
    information_ratio: float
    rank_ic: float | None
    turnover: float | None
    is_suspect: bool
    rank_ic_error: float | None = None


@dataclass(frozen=True)
class Trial:
    id: int
    study_id: int
    number: int
    inputs: dict[str, Any]
    """These are only the varied ones."""
    request_id: int
    place: int
    """This is the index of its step in that request."""
    state: TrialState
    figures: Score | None
    error: str


class Studies(Table[Study]):
    """Stop can land during any `await`, so each move says from where it may be made, and whether it was."""

    name = "studies"
    json_columns = ("data",)

    def start(self, id: int, seconds: float) -> None:
        self._insert(id=id, state=StudyState.PREPARING, ends_at=self._now() + seconds)

    def unfinished(self) -> list[Study]:
        return self._select(f"{_IS_UNFINISHED} ORDER BY id")

    def unfinished_ids(self) -> list[int]:
        return self._column(f"SELECT id FROM studies WHERE {_IS_UNFINISHED}")

    def of_holdout(self, request_id: int) -> Study | None:
        return self._first("id = (SELECT shown_on FROM requests WHERE id = ?)", request_id)

    def set_steps_request(self, id: int, request_id: int) -> None:
        self._set(id, steps_request=request_id)

    def begin_search(self, id: int, data: Data) -> bool:
        return bool(self._update("id = ? AND state = 'preparing'", [id], state=StudyState.SEARCHING, data=data))

    def add_cost(self, id: int, usd: float) -> None:
        self._execute("UPDATE studies SET cost_usd = cost_usd + ? WHERE id = ?", usd, id)

    def end_turn(self, id: int, heard: int, notes: str, usd: float) -> None:
        self._set(id, heard=heard, notes=notes, last_turn_usd=usd)

    def set_trouble(self, id: int, trouble: str) -> bool:
        """A write wakes every worker, so there is none unless something changes."""
        is_new = self.get(id).trouble != trouble
        if is_new:
            self._set(id, trouble=trouble)
        return is_new

    def end_search(self, id: int, ending: Ending, chosen: int | None) -> bool:
        values = {"state": StudyState.CLOSING, "ending": ending, "chosen": chosen, "trouble": ""}
        return bool(self._update("id = ? AND state = 'searching'", [id], **values))

    def cut_short(self, id: int, ending: Ending, *, reason: str = "", user: str = "") -> bool:
        values = {"state": StudyState.CLOSING, "ending": ending, "reason": reason, "stopped_by": user, "trouble": ""}
        return bool(self._update(f"id = ? AND {_IS_UNFINISHED} AND {_IS_NOT_CUT_SHORT}", [id], **values))

    def open_holdout(self, id: int, chosen: int, request_id: int) -> None:
        self._set(id, state=StudyState.OPENING, chosen=chosen, holdout_request=request_id)

    def end(self, seen: Study, verdict: str | None) -> bool:
        values = {"state": StudyState.ENDED, "verdict": verdict, "notes": "", "trouble": ""}
        return bool(self._update(f"id = ? AND {_IS_UNFINISHED} AND ending = ?", [seen.id, seen.ending], **values))


class Trials(Table[Trial]):
    name = "trials"
    json_columns = ("inputs", "figures")

    def of_study(self, study_id: int) -> list[Trial]:
        return list(self._each("study_id = ? ORDER BY number", study_id))

    def add(self, study_id: int, number: int, inputs: Mapping[str, Any], request_id: int, place: int) -> None:
        step = {"request_id": request_id, "place": place}
        self._insert(study_id=study_id, number=number, inputs=inputs, state=TrialState.RUNNING, **step)

    def score(self, id: int, score: Score, alphas: bytes) -> None:
        """The alphas outlive the study, since later verdicts ask whether a backtest is related to a trial."""
        with self._connection.write():
            self._set(id, state=TrialState.SCORED, figures=score)
            sql = "INSERT INTO trial_days SELECT id, study_id, request_id, ? FROM trials WHERE id = ?"
            self._execute(sql, alphas, id)

    def settle(self, id: int, state: TrialState, error: str = "") -> None:
        self._set(id, state=state, error=error)

    def alphas(self, id: int) -> bytes:
        return bytes(self._column("SELECT alphas FROM trial_days WHERE id = ?", id)[0])
