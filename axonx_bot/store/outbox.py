"""What Slack has yet to show, apart from the agent's own words. A row is written with the change that it reports.

A row is due while `wanted` is ahead of `drawn`. A card's row holds no content: it is drawn from its proposal or run.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from axonx_bot.store.table import Table

_IS_NEW_MESSAGE = "(ts IS NULL AND kind IN ('proposal', 'watch', 'notice', 'file'))"
# A row that failed rests for 1, 2, 4… seconds, up to about four minutes.
_IS_DUE = "wanted > drawn AND (failures = 0 OR tried_at + (1 << min(failures - 1, 8)) <= ?)"


class Kind(StrEnum):
    PROPOSAL = "proposal"
    WATCH = "watch"
    NOTICE = "notice"
    FILE = "file"
    STATUS = "status"
    TITLE = "title"
    REACTION = "reaction"


@dataclass(frozen=True)
class Notice:
    text: str
    """The bot's own wording."""
    detail: str = ""
    """Anybody's text, shown as it is."""
    table: Sequence[Sequence[str]] = ()
    mention: Sequence[str] = ()
    only_for: str = ""
    in_channel: bool = False
    """For a private notice under a message with no replies, where Slack would not show it."""


@dataclass(frozen=True)
class Post:
    id: int
    thread_id: int
    kind: Kind
    key: str
    body: dict[str, Any]
    data: bytes | None
    ts: str | None
    wanted: int
    urgent: bool
    tried: bool
    """Whether Slack may already have it, though no `ts` came back."""
    failures: int
    created_at: float


@dataclass(frozen=True)
class Due:
    id: int
    thread_id: int
    is_new_message: bool
    urgent: bool
    tried_at: float


class Outbox(Table[Post]):
    name = "outbox"
    json_columns = ("body",)

    def notice(self, thread_id: int, key: str, notice: Notice) -> bool:
        """Say something once: False if the thread already has a notice under this key."""
        return self._add(thread_id, Kind.NOTICE, key, body=notice)

    def file(self, thread_id: int, key: str, name: str, data: bytes) -> None:
        self._add(thread_id, Kind.FILE, key, body={"name": name}, data=data)

    def draw(self, thread_id: int, kind: Kind, key: int | str = "", *, urgent: bool = True) -> None:
        """Ask for a thing to be drawn or redrawn. Progress is not urgent, and waits for spare rate budget."""
        again = "DO UPDATE SET urgent = excluded.urgent OR (urgent AND wanted > drawn), wanted = wanted + 1"
        self._insert(again, thread_id=thread_id, kind=kind, key=str(key), urgent=urgent, created_at=self._now())

    def due(self) -> list[Due]:
        sql = f"SELECT id, thread_id, {_IS_NEW_MESSAGE}, urgent, tried_at FROM outbox WHERE {_IS_DUE} ORDER BY id"
        return [Due(*row) for row in self._connection.db.execute(sql, [self._now()])]

    def next_message(self, thread_id: int) -> Post:
        where = f"{_IS_DUE} AND {_IS_NEW_MESSAGE} AND +thread_id = ? ORDER BY id LIMIT 1"
        return self._select(where, self._now(), thread_id)[0]

    def card_ts(self, thread_id: int, kind: Kind, key: int) -> str | None:
        post = self._first("thread_id = ? AND kind = ? AND key = ?", thread_id, kind, str(key))
        return post.ts if post else None

    def timestamps(self, thread_id: int) -> set[str]:
        return set(self._column("SELECT ts FROM outbox WHERE thread_id = ? AND ts IS NOT NULL", thread_id))

    def settle(self, post: Post, ts: str | None) -> None:
        """Slack has it, so its text and data need not be kept."""
        self.update(post.id, ts=ts, drawn=post.wanted, failures=0, tried_at=self._now(), body={}, data=None)

    def fail(self, post: Post) -> None:
        self.update(post.id, failures=post.failures + 1, tried_at=self._now())

    def _add(self, thread_id: int, kind: Kind, key: str, **values: Any) -> bool:
        return bool(
            self._insert("DO NOTHING", thread_id=thread_id, kind=kind, key=key, created_at=self._now(), **values)
        )
