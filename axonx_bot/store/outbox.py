"""The outbox holds what Slack has yet to show, apart from replies. A row is written with the change it reports.

A row is due while `wanted` is ahead of `drawn`. A card's row holds no content: it is drawn from its request or run.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from axonx_bot.store.table import Table

_IS_NEW_MESSAGE = "(ts IS NULL AND kind IN ('request', 'copy', 'watch', 'notice', 'file'))"
# A row that failed rests for 1, 2, 4… seconds, up to about four minutes.
_IS_DUE = "wanted > drawn AND (failures = 0 OR tried_at + (1 << min(failures - 1, 8)) <= ?)"


type Destination = int | str
"""This is a thread's row ID, a channel's ID for the top of that channel, or a person's ID for direct messages."""


class Kind(StrEnum):
    REQUEST = "request"
    COPY = "copy"
    """A copy of a request's card goes to an approver's direct messages."""
    WATCH = "watch"
    NOTICE = "notice"
    FILE = "file"
    STATUS = "status"
    TITLE = "title"
    REACTION = "reaction"


@dataclass(frozen=True)
class Notice:
    text: str
    """This is the bot's own wording."""
    detail: str = ""
    """This can be anybody's text, and is shown as it is."""
    table: Sequence[Sequence[str]] = ()
    mention: Sequence[str] = ()
    only_for: str = ""
    link: Sequence[str] = ()
    """This is an address and its label, which are shown last."""
    is_plain: bool = False
    """If true, `text` may hold anybody's words too, and so is drawn with no markup."""
    buttons: Sequence[tuple[str, str, str]] = ()
    """Each button is its label, its action ID and its value."""


@dataclass(frozen=True)
class Post:
    id: int
    destination: Destination
    kind: Kind
    key: str
    body: dict[str, Any]
    data: bytes | None
    channel: str | None
    ts: str | None
    """The channel and the timestamp say where Slack put it."""
    wanted: int
    drawn: int
    urgent: bool
    tried: bool
    """If true, Slack may already have it, though no `ts` came back."""
    failures: int
    created_at: float


@dataclass(frozen=True)
class Due:
    id: int
    destination: Destination
    is_new_message: bool
    urgent: bool
    tried_at: float
    channel: str
    """For a direct message, this is the person."""


class Outbox(Table[Post]):
    name = "outbox"
    json_columns = ("body",)

    def notice(self, to: Destination, key: str, notice: Notice) -> bool:
        """Says something once. Gives False if the destination already has a notice under this key."""
        return self._add(to, Kind.NOTICE, key, body=notice)

    def file(self, thread_id: int, key: str, name: str, data: bytes) -> None:
        self._add(thread_id, Kind.FILE, key, body={"name": name}, data=data)

    def draw(self, to: Destination, kind: Kind, key: int | str = "", *, urgent: bool = True) -> None:
        """Asks for a thing to be drawn or redrawn. Progress is not urgent, and waits for spare rate budget."""
        key = self._shown_on(kind, key)
        again = "urgent = excluded.urgent OR (urgent AND wanted > drawn), wanted = wanted + 1"
        on_conflict = f"(destination, kind, key) DO UPDATE SET {again}"
        self._insert(on_conflict, destination=to, kind=kind, key=str(key), urgent=urgent, created_at=self._now())

    def redraw_card(self, thread_id: int, request_id: int, *, urgent: bool = True) -> None:
        """Asks for a request's card, and every copy of it, to be drawn again."""
        self.draw(thread_id, Kind.REQUEST, request_id, urgent=urgent)
        for person in self.holders_of_copy(request_id):
            self.draw(person, Kind.COPY, request_id, urgent=urgent)

    def holders_of_copy(self, request_id: int) -> list[str]:
        return self._column("SELECT destination FROM outbox WHERE kind = 'copy' AND key = ?", str(request_id))

    def due(self) -> list[Due]:
        channel = "coalesce((SELECT channel FROM threads WHERE threads.id = destination), destination)"
        columns = f"id, destination, {_IS_NEW_MESSAGE}, urgent, CAST(tried_at AS REAL), {channel}"
        return [
            Due(*row) for row in self._query(f"SELECT {columns} FROM outbox WHERE {_IS_DUE} ORDER BY id", self._now())
        ]

    def is_behind(self, *, urgent_only: bool) -> bool:
        return self._exists("wanted > drawn AND urgent >= ?", urgent_only)

    def next_message(self, to: Destination) -> int:
        where = f"{_IS_DUE} AND {_IS_NEW_MESSAGE} AND +destination = ? ORDER BY id LIMIT 1"
        return int(self._column(f"SELECT id FROM outbox WHERE {where}", self._now(), to)[0])

    def has(self, to: Destination, kind: Kind, key: str) -> bool:
        return self._exists("destination = ? AND kind = ? AND key = ?", to, kind, key)

    def has_fresh_file(self, thread_id: int, key_start: str, seconds: float) -> bool:
        """Tells whether such a file is still on its way, or was asked for within this many seconds."""
        where = "destination = ? AND kind = 'file' AND key GLOB ? AND (wanted > drawn OR created_at > ?)"
        return self._exists(where, thread_id, f"{key_start}*", self._now() - seconds)

    def card_ts(self, to: Destination, kind: Kind, key: int) -> str | None:
        post = self._first("destination = ? AND kind = ? AND key = ?", to, kind, str(self._shown_on(kind, key)))
        return post.ts if post else None

    def notice_under(self, to: Destination, key: str) -> Post | None:
        return self._first("destination = ? AND kind = ? AND key = ?", to, Kind.NOTICE, key)

    def timestamps(self, thread_id: int) -> set[str]:
        return set(self._column("SELECT ts FROM outbox WHERE destination = ? AND ts IS NOT NULL", thread_id))

    def channel_of(self, person: str) -> str | None:
        """Slack names a person's direct messages only in its reply to a post."""
        post = self._first("destination = ? AND channel IS NOT NULL", person)
        return post.channel if post else None

    def mark_tried(self, post: Post) -> None:
        self._set(post.id, tried=True)

    def mark_posted(self, post: Post, channel: str, ts: str) -> None:
        self._set(post.id, channel=channel, ts=ts)

    def post_anew(self, post: Post) -> None:
        """Forgets where a card is, so that it is posted again."""
        self._set(post.id, ts=None, tried=False)

    def settle(self, post: Post) -> None:
        """Slack has it, so its text and data need not be kept."""
        self._set(post.id, drawn=post.wanted, failures=0, tried_at=self._now(), body={}, data=None)

    def fail(self, id: int) -> None:
        """This takes an ID, since the row may be one that cannot be read."""
        self._execute("UPDATE outbox SET failures = failures + 1, tried_at = ? WHERE id = ?", self._now(), id)

    def _shown_on(self, kind: Kind, key: int | str) -> int | str:
        """A request that has no card of its own is drawn on that of its standing approval."""
        found = self._column("SELECT shown_on FROM requests WHERE id = ?", key) if kind is Kind.REQUEST else []
        return found[0] if found and found[0] else key

    def _add(self, to: Destination, kind: Kind, key: str, **values: Any) -> bool:
        return bool(self._insert("DO NOTHING", destination=to, kind=kind, key=key, created_at=self._now(), **values))
