"""A row for each action that a request would have code execute. `approvals.states` says how a row may move."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache
from typing import Annotated, Any

from pydantic import Field, InstanceOf, TypeAdapter
from pydantic_core import to_jsonable_python

from axonx_bot.actions import Action, AnyAction
from axonx_bot.store.table import Table

IS_OPEN = "state IN ('waiting', 'sending', 'unconfirmed')"
_ACTION: TypeAdapter[AnyAction] = TypeAdapter(Annotated[AnyAction, Field(discriminator="kind")])


class StepState(StrEnum):
    WAITING = "waiting"
    SENDING = "sending"
    UNCONFIRMED = "unconfirmed"
    DONE = "done"
    """AxonX accepted it. A Task that it started has a state of its own."""
    FAILED = "failed"
    UNKNOWN = "unknown"
    SKIPPED = "skipped"
    SCHEDULED = "scheduled"
    """It is never sent. Each firing of its schedule makes steps like it."""

    @property
    def has_ended(self) -> bool:
        return self not in (StepState.WAITING, StepState.SENDING, StepState.UNCONFIRMED)


@dataclass(frozen=True)
class NewStep:
    action: InstanceOf[Action]
    name: str = ""
    """Of the step as the plan has it, which a sweep turns into several."""
    swept: dict[str, Any] = field(default_factory=dict)
    """The values that tell it from the others of that name."""
    waits_for: tuple[int, ...] = ()
    """The places in its request of the steps that must succeed first."""


@dataclass(frozen=True, kw_only=True)
class Step(NewStep):
    id: int
    request_id: int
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
    json_columns = ("swept", "waits_for")

    def of_request(self, request_id: int) -> list[Step]:
        return self._select("request_id = ? ORDER BY id", request_id)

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
        notes = {"delay": delay, "error": error, "output": output}
        return bool(self._update(guard, [seen.id, seen.state], state=to, changed_at=self._now(), **notes))

    def skip_all(self, request_id: int, error: str) -> None:
        self._update("request_id = ?", [request_id], state=StepState.SKIPPED, delay="", error=error)

    def any_unanswered(self) -> bool:
        return self._exists(f"{IS_OPEN} AND state != 'waiting'")

    def _with_related(self, row: dict[str, Any]) -> dict[str, Any]:
        return row | {"action": _action(row["action"])}


@lru_cache(maxsize=1000)
def _action(text: str) -> Action:
    """Every commit has a running plan's steps read again, and each holds its Task's whole schema."""
    return _ACTION.validate_python(json.loads(text))
