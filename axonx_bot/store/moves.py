"""These writes make or move a request or a step. import-linter lets only the gate's Transitions import them."""

import json
from collections.abc import Sequence

from pydantic_core import to_jsonable_python

from axonx_bot.store.requests import NOTHING_WAS_SENT, Content, Request, Requests, RequestState
from axonx_bot.store.steps import NewStep, Step, Steps, StepState
from axonx_bot.store.table import Table

_DECIDED = (
    "state",
    "revision",
    "requesters",
    "votes",
    "counted_for",
    "decided_by",
    "reason",
    "expires_at",
    "stopped_by",
    "granted_by",
    "shown_on",
    "max_parallel",
)


class RequestMoves(Table[Request]):
    name = Requests.name
    json_columns = Requests.json_columns

    def add(self, thread_id: int, turn_id: int | None, content: Content, user: str, lasts: float) -> int:
        now = self._now()
        return self._insert(
            thread_id=thread_id,
            turn_id=turn_id,
            kind=content.kind,
            plan=content.spec,
            max_parallel=content.max_parallel,
            fingerprint=content.fingerprint,
            continues=content.continues,
            requesters=(user,),
            state=RequestState.PENDING,
            created_at=now,
            changed_at=now,
            expires_at=now + lasts,
        )

    def save(self, seen: Request, new: Request) -> bool:
        """Writes only if the row is in the state and revision that the caller saw. What was sent stays approved."""
        guard = "id = ? AND state = ? AND revision = ?"
        if seen.state is RequestState.APPROVED and new.state is not seen.state:
            guard += f" AND {NOTHING_WAS_SENT}"
        values = {column: getattr(new, column) for column in _DECIDED}
        if is_saved := bool(self._update(guard, [seen.id, seen.state, seen.revision], plan=new.spec, **values)):
            self.mark_changed(seen.id)
        return is_saved

    def mark_changed(self, id: int) -> None:
        turn = "SELECT id FROM turns WHERE thread_id = requests.thread_id AND state != 'done'"
        self._execute(f"UPDATE requests SET changed_at = ?, moved_in_turn = ({turn}) WHERE id = ?", self._now(), id)

    def extend(self, id: int, seconds: float) -> None:
        self._set(id, expires_at=self._now() + seconds)


class StepMoves(Table[Step]):
    name = Steps.name
    json_columns = Steps.json_columns

    def replace_all(self, request_id: int, steps: Sequence[NewStep]) -> None:
        self._execute("DELETE FROM steps WHERE request_id = ?", request_id)
        for step in steps:
            self._insert(
                request_id=request_id,
                action=json.dumps(step.action, default=to_jsonable_python),
                name=step.name,
                swept=step.swept,
                waits_for=step.waits_for,
                state=StepState.WAITING,
                changed_at=self._now(),
            )

    def move(self, seen: Step, to: StepState, *, delay: str = "", error: str = "", output: str = "") -> bool:
        """Writes only if the request is approved, and the step is still in the state that the caller saw."""
        guard = "id = ? AND state = ? AND (SELECT state FROM requests WHERE id = request_id) = 'approved'"
        notes = {"delay": delay, "error": error, "output": output, "is_queued": False}
        return bool(self._update(guard, [seen.id, seen.state], state=to, changed_at=self._now(), **notes))

    def set_queued(self, id: int, is_queued: bool) -> None:
        self._set(id, is_queued=is_queued)

    def skip_all(self, request_id: int, error: str) -> None:
        self._update("request_id = ?", [request_id], state=StepState.SKIPPED, delay="", is_queued=False, error=error)
