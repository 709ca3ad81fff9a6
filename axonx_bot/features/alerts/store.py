"""Stores each ending that is to be posted in a channel, until its message and its thread are complete."""

from collections.abc import Sequence
from dataclasses import dataclass

from axonx_bot.service import RunRef, Status
from axonx_bot.store.runs import RunState
from axonx_bot.store.table import Table


@dataclass(frozen=True)
class Alert:
    id: int
    channel: str
    target: str
    task_id: str
    run_id: str
    state: RunState
    error: str
    """This is the start of the error, on one line."""
    mention: tuple[str, ...]
    ended_at: float
    seen_at: float
    facts: str
    """This tells the agent what the alert's message says of the run."""
    short_name: str = ""
    inputs: str = ""
    """Neither this line nor the short name is stored. They are filled in when the alert is shown."""

    @property
    def ref(self) -> RunRef:
        return RunRef(self.target, self.task_id, self.run_id)


class Alerts(Table[Alert]):
    name = "alerts"
    json_columns = ("mention",)

    def add(self, channel: str, run: Status, state: RunState, error: str, mention: Sequence[str]) -> None:
        now = self._now()
        self._insert(
            channel=channel,
            target=run.target,
            task_id=run.task_id,
            run_id=run.run_id,
            state=state,
            error=error,
            mention=mention,
            ended_at=run.finished_at.timestamp() if run.finished_at else now,
            seen_at=now,
        )

    def channels_waiting(self) -> list[str]:
        return self._column("SELECT DISTINCT channel FROM alerts WHERE message_id IS NULL")

    def waiting_in(self, channel: str) -> list[Alert]:
        return self._select("message_id IS NULL AND channel = ? ORDER BY id", channel)

    def drop_followed(self, channel: str) -> None:
        """Deletes the alerts whose ending a thread of the same channel reports, and those for a part of a grant."""
        followed = """message_id IS NULL AND channel = ? AND EXISTS (
            SELECT 1 FROM runs JOIN threads ON threads.id = runs.thread_id
            WHERE runs.run_id = alerts.run_id AND runs.task_id = alerts.task_id
                AND ((threads.channel = alerts.channel AND NOT threads.deleted AND runs.state != 'unknown')
                    OR (SELECT shown_on FROM requests WHERE requests.id = runs.request_id) IS NOT NULL)
        )"""
        if self._exists(followed, channel):  # A write wakes every worker, even if it changes nothing.
            self._execute(f"DELETE FROM alerts WHERE {followed}", channel)

    def put_in_message(self, id: int, message_id: int, facts: str) -> None:
        self._set(id, message_id=message_id, facts=facts)

    def messages(self) -> list[tuple[int, str]]:
        """Gives the ID and the channel of each message."""
        return self._query("SELECT DISTINCT message_id, channel FROM alerts WHERE message_id IS NOT NULL")

    def in_message(self, message_id: int) -> list[Alert]:
        return self._select("message_id = ? ORDER BY id", message_id)

    def mark_told(self, message_id: int) -> bool:
        """Gives False if the agent has already been told."""
        return bool(self._update("message_id = ? AND NOT told", [message_id], told=True))

    def remove_message(self, message_id: int) -> None:
        self._execute("DELETE FROM alerts WHERE message_id = ?", message_id)

    def any_left(self) -> bool:
        return self._exists("1")
