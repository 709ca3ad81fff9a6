"""The audit trail. Triggers refuse any change to a row, and each row is whole without the other tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from axonx_bot import metrics
from axonx_bot.store.proposals import Plan, Proposal
from axonx_bot.store.table import Table


@dataclass(frozen=True)
class AuditRow:
    id: int
    at: float
    event: str
    user: str
    """Empty where the bot or the clock acted."""
    proposal: int | None
    revision: int | None
    channel: str
    thread_ts: str
    job: str
    target: str
    task_id: str
    run_id: str
    arguments: dict[str, Any]
    detail: str


class Audit(Table[AuditRow]):
    name = "audit"
    json_columns = ("arguments",)

    def add(self, event: str, proposal: Proposal, user: str = "", detail: str = "", run_id: str = "") -> None:
        sql = "SELECT channel, ts FROM threads WHERE id = ?"
        channel, thread_ts = self._connection.db.execute(sql, [proposal.thread_id]).fetchone()
        plan = proposal.plan
        self._add(
            event,
            user=user,
            proposal=proposal.id,
            revision=proposal.revision,
            channel=channel,
            thread_ts=thread_ts,
            job=plan.job,
            target=plan.target,
            task_id=plan.task_id,
            run_id=run_id or plan.run_id,
            arguments=plan.arguments,
            detail=detail,
        )

    def add_denied(self, user: str, channel: str, thread_ts: str, plan: Plan, reason: str) -> None:
        """A request that a rule turned away, which never became a proposal."""
        self._add(
            "denied",
            user=user,
            channel=channel,
            thread_ts=thread_ts,
            job=plan.job,
            target=plan.target,
            task_id=plan.task_id,
            run_id=plan.run_id,
            arguments=plan.arguments,
            detail=reason,
        )

    def between(self, since: float, until: float) -> Iterator[AuditRow]:
        return self._each("at >= ? AND at < ? ORDER BY id", since, until)

    def _add(self, event: str, **values: Any) -> None:
        self._insert(at=self._now(), event=event, **values)
        metrics.approvals.labels(event).inc()
