"""Keeps the audit trail. Triggers refuse any change to a row, and each row is whole without the other tables."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from axonx_bot.actions import Action
from axonx_bot.service import RunRef
from axonx_bot.store.requests import Request
from axonx_bot.store.table import Connection, Table


@dataclass(frozen=True)
class AuditRow:
    id: int
    at: float
    event: str
    user: str
    """This is empty where the bot or the clock acted."""
    proposal: int | None
    """This is the request's number. The column's name is public, so it stays."""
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

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self.on_event: Callable[[str], None] = lambda _: None

    def add(self, event: str, request: Request, user: str = "", detail: str = "") -> None:
        """Records what happened to a request, as a row for each of its steps."""
        for action in request.actions:
            self.add_for_action(event, request, action, user, detail)

    def add_for_action(
        self, event: str, request: Request, action: Action, user: str = "", detail: str = "", started_run: str = ""
    ) -> None:
        sql = "SELECT channel, ts FROM threads WHERE id = ?"
        channel, thread_ts = self._connection.db.execute(sql, [request.thread_id]).fetchone()
        place = {"proposal": request.id, "revision": request.revision, "channel": channel, "thread_ts": thread_ts}
        self._add(event, user, action, detail, started_run, **place)

    def add_denied(self, user: str, channel: str, thread_ts: str, action: Action, reason: str) -> None:
        """Records an action that a rule turned away, and that never became a request."""
        self._add("denied", user, action, reason, "", channel=channel, thread_ts=thread_ts)

    def add_for_watch(self, event: str, user: str, channel: str, thread_ts: str, run: RunRef) -> None:
        """Records what a person did about a run that no request started."""
        action = Action(job="watch_task", target=run.target, arguments={"task_id": run.task_id})
        self._add(event, user, action, "", run.run_id, channel=channel, thread_ts=thread_ts, task_id=run.task_id)

    def between(self, since: float, until: float) -> Iterator[AuditRow]:
        return self._each("at >= ? AND at < ? ORDER BY id", since, until)

    def _add(self, event: str, user: str, action: Action, detail: str, started_run: str, **place: Any) -> None:
        self._insert(
            at=self._now(),
            event=event,
            user=user,
            job=action.job,
            target=action.target,
            run_id=started_run or action.affected_run,
            arguments=action.audited_arguments,
            detail=detail,
            **{"task_id": action.task_id, **place},
        )
        self.on_event(event)
