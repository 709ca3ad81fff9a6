"""Says what a conversation needs of Slack, as two protocols, so that no Slack type gets in here."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Protocol

from axonx_bot.gate.attachments import SlackFiles
from axonx_bot.store.inbox import File
from axonx_bot.store.threads import Thread
from axonx_bot.store.turns import Turn


class Undeliverable(Exception):
    """Slack will not take this answer, and trying again will not help."""


@dataclass(frozen=True)
class Quote:
    name: str
    text: str
    note: str
    """This tells the model where it was said."""
    files: tuple[File, ...] = ()


@dataclass(frozen=True)
class Past:
    quotes: list[Quote]
    left_out: int = 0
    """This many messages stand between the first quote and the second."""
    files: Mapping[float, Sequence[File]] = field(default_factory=dict)
    """These are all that people attached in this very thread, by the time of their message."""


class Reply(Protocol):
    """A reply is one turn's answer, as it grows in Slack."""

    def while_slack_can_show(self) -> AbstractAsyncContextManager[None]:
        """Wraps the model's work. Raises Postponed, at once or at a tool call, while Slack waits for a repair."""

    def show(self, text: str) -> None:
        """`text` is the whole answer so far."""

    async def begin_step(self, title: str) -> int: ...

    def end_step(self, step: int, succeeded: bool) -> None: ...

    async def finish(self, text: str) -> str | None:
        """Return once Slack shows exactly this, with the timestamp of its last message. May raise Postponed."""

    def stop(self) -> None:
        """Begin no further message."""

    def too_long_for_messages(self) -> str | None:
        """Gives the whole answer, if Slack shows only its start."""


class Chat(SlackFiles, Protocol):
    def reply(self, thread: Thread, turn: Turn, asked_at: float | None) -> AbstractAsyncContextManager[Reply]:
        """With no `asked_at`, an earlier attempt may have left messages, and those are taken over."""

    async def name(self, user: str) -> str: ...

    async def timezone(self, user: str) -> str: ...

    async def decode(self, text: str) -> str: ...

    async def history(self, thread: Thread, skip: Collection[str], limit: int) -> Past | None:
        """Gives the thread's first and last messages, oldest first, or None if Slack would not give them."""

    async def linked(self, texts: Sequence[str], user: str, thread: Thread) -> list[Quote]:
        """Quotes each linked Slack message if this person may show it here, or else says why not."""
