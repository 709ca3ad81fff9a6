"""A row for each thing that the agent or a person has asked to run. `approvals.states` says how a row may move."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from axonx_bot.store.table import Table


class State(StrEnum):
    PENDING = "pending"
    APPROVED = "approved"
    SENDING = "sending"
    UNCONFIRMED = "unconfirmed"
    DONE = "done"
    FAILED = "failed"
    UNKNOWN = "unknown"
    SKIPPED = "skipped"
    REJECTED = "rejected"
    WITHDRAWN = "withdrawn"
    EXPIRED = "expired"


@dataclass(frozen=True)
class Plan:
    """Exactly what will be sent, and what was true in AxonX when the card was drawn."""

    job: str
    target: str
    """Empty for the service's own machine."""
    arguments: dict[str, Any]
    schema: dict[str, Any] = field(default_factory=dict)
    """The Task's schema for a submit, otherwise the Job's."""
    task_id: str = ""
    run_id: str = ""
    """The run that a cancel stops, or the finished run that a submit erases."""
    owner: str = ""
    is_named_by_bot: bool = False
    is_tool: bool = False
    """A tool of the SDK's, which runs inside the turn that waits for it."""


@dataclass(frozen=True)
class Proposal:
    id: int
    thread_id: int
    turn_id: int | None
    fingerprint: str
    plan: Plan
    revision: int
    requesters: tuple[str, ...]
    """The person who asked, then whoever edited."""
    votes: tuple[str, ...]
    state: State
    decided_by: str
    detail: str
    created_at: float
    changed_at: float
    expires_at: float


class Proposals(Table[Proposal]):
    name = "proposals"
    json_columns = ("plan", "requesters", "votes")

    def add(
        self, thread_id: int, turn_id: int | None, fingerprint: str, plan: Plan, user: str, lasts: float
    ) -> Proposal:
        now = self._now()
        return self.get(
            self._insert(
                thread_id=thread_id,
                turn_id=turn_id,
                fingerprint=fingerprint,
                plan=plan,
                requesters=(user,),
                state=State.PENDING,
                created_at=now,
                changed_at=now,
                expires_at=now + lasts,
            )
        )

    def change(self, seen: Proposal, **values: Any) -> bool:
        """Write only if the row is still in the state and revision that the caller saw."""
        guard = [seen.id, seen.state, seen.revision]
        return bool(self._update("id = ? AND state = ? AND revision = ?", guard, changed_at=self._now(), **values))

    def pending(self) -> list[Proposal]:
        return self._select("state = 'pending' ORDER BY expires_at")

    def lapsed(self) -> list[Proposal]:
        return self._select("state IN ('pending', 'approved') AND expires_at <= ?", self._now())

    def in_flight(self) -> list[Proposal]:
        """Those that were perhaps sent come before those that were not."""
        return self._select("state IN ('approved', 'sending', 'unconfirmed') ORDER BY state = 'approved', changed_at")

    def any_unanswered(self) -> bool:
        return bool(self._count("state IN ('sending', 'unconfirmed')"))

    def open_in(self, thread_id: int) -> list[Proposal]:
        return self._select("thread_id = ? AND +state IN ('pending', 'approved', 'sending', 'unconfirmed')", thread_id)

    def of_turn(self, thread_id: int, turn_id: int | None) -> list[Proposal]:
        return self._select("thread_id = ? AND turn_id = ?", thread_id, turn_id)

    def known_to_turn(self, thread_id: int, turn_id: int | None) -> list[Proposal]:
        """What a turn proposed, and what has moved since it began: an earlier try may have reused one of those."""
        since = "SELECT started_at FROM turns WHERE id = ?"
        where = f"thread_id = ? AND (turn_id = ? OR changed_at > ({since})) ORDER BY id DESC"
        return self._select(where, thread_id, turn_id, turn_id)

    def first_in(self, thread_id: int) -> Proposal | None:
        return self._first("thread_id = ? ORDER BY id", thread_id)

    def count_in(self, thread_id: int) -> int:
        return self._count("thread_id = ?", thread_id)
