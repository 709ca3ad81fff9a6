"""A row for each action that a request would have code execute. `approvals.states` says how a row may move."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

from pydantic import Field

from axonx_bot.actions import Action, AnyAction
from axonx_bot.store.table import Table

IS_OPEN = "state IN ('waiting', 'sending', 'unconfirmed')"


class StepState(StrEnum):
    WAITING = "waiting"
    SENDING = "sending"
    UNCONFIRMED = "unconfirmed"
    DONE = "done"
    """AxonX accepted it. A Task that it started has a state of its own."""
    FAILED = "failed"
    UNKNOWN = "unknown"
    SKIPPED = "skipped"

    @property
    def has_ended(self) -> bool:
        return self not in (StepState.WAITING, StepState.SENDING, StepState.UNCONFIRMED)


@dataclass(frozen=True)
class Step:
    id: int
    request_id: int
    action: Annotated[AnyAction, Field(discriminator="kind")]
    state: StepState
    delay: str
    """Why it has not been sent yet."""
    error: str
    """Why it failed or was skipped."""
    output: str
    """What a Job answered."""
    changed_at: float


class Steps(Table[Step]):
    name = "steps"
    json_columns = ("action",)

    def of_request(self, request_id: int) -> list[Step]:
        return self._select("request_id = ? ORDER BY id", request_id)

    def replace_all(self, request_id: int, actions: Sequence[Action]) -> None:
        self._execute("DELETE FROM steps WHERE request_id = ?", request_id)
        for action in actions:
            self._insert(request_id=request_id, action=action, state=StepState.WAITING, changed_at=self._now())

    def move(self, seen: Step, to: StepState, *, delay: str = "", error: str = "", output: str = "") -> bool:
        """Writes only if the request is approved, and the step is still in the state that the caller saw."""
        guard = "id = ? AND state = ? AND (SELECT state FROM requests WHERE id = request_id) = 'approved'"
        notes = {"delay": delay, "error": error, "output": output}
        return bool(self._update(guard, [seen.id, seen.state], state=to, changed_at=self._now(), **notes))

    def skip_all(self, request_id: int, error: str) -> None:
        self._update("request_id = ?", [request_id], state=StepState.SKIPPED, delay="", error=error)

    def any_unanswered(self) -> bool:
        return self._exists(f"{IS_OPEN} AND state != 'waiting'")
