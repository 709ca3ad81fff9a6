"""Each turn has a row. Its answer is stored before it is delivered, so delivery never needs the model again.

running -> answered -> done. Only the turn queue moves a turn.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum

from axonx_bot.store.faults import CannotWrite
from axonx_bot.store.table import Connection, Table


class TurnState(StrEnum):
    RUNNING = "running"
    ANSWERED = "answered"
    DONE = "done"


class Ending(StrEnum):
    ANSWERED = "answered"
    EMPTY = "empty"
    STOPPED = "stopped"
    TIMED_OUT = "timed_out"
    CRASHED = "crashed"
    MODEL_ERROR = "model_error"
    TURN_CAP = "turn_cap"
    REQUEST_CAP = "request_cap"
    CONTEXT_FULL = "context_full"
    REFUSED = "refused"
    DAY_CAP = "day_cap"
    UNDELIVERED = "undelivered"


@dataclass(frozen=True)
class Turn:
    id: int
    thread_id: int
    user: str
    state: TurnState
    attempts: int
    ending: Ending | None
    error: str
    started_at: float
    finished_at: float | None
    session_id: str | None
    question: str
    answer: str
    steps: tuple[str, ...]
    input_tokens: int
    output_tokens: int
    cost_usd: float


@dataclass(frozen=True)
class Answer:
    """Says how a turn's work ended, and what there is to deliver."""

    ending: Ending
    error: str = ""
    question: str = ""
    text: str = ""
    steps: Sequence[str] = ()
    session_id: str | None = None
    """This is the session that heard the question, if any did."""
    context_tokens: int = 0


class Turns(Table[Turn]):
    name = "turns"
    json_columns = ("steps",)

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self._unsaved_usage: list[tuple[Turn, int, int, float]] = []

    def begin(self, thread_id: int, user: str) -> Turn:
        return self.get(self._insert(thread_id=thread_id, user=user, state=TurnState.RUNNING, started_at=self._now()))

    def add_aside(self, thread_id: int, user: str) -> Turn:
        """Adds a row that only carries the cost of what the model does for a thread outside its turns."""
        done = {"state": TurnState.DONE, "ending": Ending.ANSWERED, "finished_at": self._now()}
        return self.get(self._insert(thread_id=thread_id, user=user, started_at=self._now(), **done))

    def count_attempt(self, turn: Turn) -> None:
        self._set(turn.id, attempts=turn.attempts + 1)

    def take_back_attempt(self, turn: Turn) -> None:
        self._set(turn.id, attempts=turn.attempts)

    def ask_to_stop(self, turn: Turn) -> None:
        """The stop is stored, so that the turn neither runs nor is delivered after a crash."""
        self._update("id = ? AND state != 'done'", [turn.id], ending=Ending.STOPPED)

    def store_answer(self, turn: Turn, answer: Answer) -> None:
        self._set(
            turn.id,
            state=TurnState.ANSWERED,
            ending=answer.ending,
            error=answer.error,
            question=answer.question,
            answer=answer.text,
            steps=answer.steps,
            session_id=answer.session_id,
        )

    def finish(self, turn: Turn, ending: Ending) -> None:
        self._set(turn.id, state=TurnState.DONE, ending=ending, finished_at=self._now())

    def threads_with_open_turn(self) -> list[int]:
        return self._column("SELECT thread_id FROM turns WHERE state != 'done'")

    def wanting_the_model(self) -> dict[int, str]:
        """Gives each thread whose next work is the model's, and the person that it is for."""
        waiting = "inbox INDEXED BY inbox_waiting WHERE state = 'waiting'"
        wanting = {
            row[0]: row[1] for row in self._query(f"SELECT thread_id, user, min(position) FROM {waiting} GROUP BY 1")
        }
        sql = "SELECT thread_id, user, state = 'running' AND ending IS NULL FROM turns WHERE state != 'done'"
        for thread_id, user, wants in self._query(sql):
            wanting[thread_id] = user
            if not wants:
                del wanting[thread_id]
        return wanting

    def open_in(self, thread_id: int) -> Turn | None:
        return self._first("thread_id = ? AND state != 'done'", thread_id)

    def latest(self, thread_id: int, limit: int) -> list[Turn]:
        """Gives the finished turns that still have their text, the newest first."""
        return self._select(
            "thread_id = ? AND state = 'done' AND question != '' ORDER BY id DESC LIMIT ?", thread_id, limit
        )

    def first_of_kept_sessions(self, before: float) -> list[Turn]:
        """Gives the turn that began each session that is still stored, where it began before this time."""
        kept = "SELECT id AS thread_id, session_id FROM threads WHERE session_id IS NOT NULL AND created_at < ?"
        kept += " UNION ALL SELECT thread_id, session_id FROM other_sessions"
        first = f"SELECT min(id) FROM ({kept}) CROSS JOIN turns USING (thread_id, session_id) GROUP BY session_id"
        return self._select(f"id IN ({first}) AND +started_at < ?", before, before)

    def add_usage(self, turn: Turn, input_tokens: int, output_tokens: int, cost_usd: float) -> None:
        """A turn does not fail for this write. If it must wait, it goes with the next one."""
        self._unsaved_usage.append((turn, input_tokens, output_tokens, cost_usd))
        with suppress(CannotWrite):
            self.save_usage()

    def save_usage(self) -> None:
        if not self._unsaved_usage:
            return
        added = "input_tokens = input_tokens + ?, output_tokens = output_tokens + ?, cost_usd = cost_usd + ?"
        with self._connection.write():
            for turn, *usage in self._unsaved_usage:
                for table, id in (("turns", turn.id), ("threads", turn.thread_id)):
                    self._execute(f"UPDATE {table} SET {added} WHERE id = ?", *usage, id)
        self._unsaved_usage.clear()

    def cost_since(self, time: float) -> float:
        return float(self._column("SELECT total(cost_usd) FROM turns WHERE started_at >= ?", time)[0])

    def erase_thread(self, thread_id: int) -> None:
        self._erase("thread_id = ?", thread_id)

    def erase_before(self, time: float) -> None:
        self._erase("question != '' AND started_at < ?", time)

    def _erase(self, where: str, parameter: float) -> None:
        self._update(f"{where} AND +state = 'done'", [parameter], question="", answer="", error="", steps=())
