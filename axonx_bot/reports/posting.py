"""A report that is ready, and how it is put into a thread."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256

from axonx_bot.store import Store
from axonx_bot.store.outbox import Notice


@dataclass(frozen=True)
class Picture:
    name: str
    png: bytes


@dataclass(frozen=True)
class Report:
    messages: Sequence[Notice | Picture]
    figures: str
    """All that the messages say, in English, for the model."""


def post_report(store: Store, thread_id: int, key: str, report: Report) -> None:
    """The same report is posted once for each key, such as a turn's. It joins the caller's transaction."""
    key = f"{key}-{sha256(report.figures.encode()).hexdigest()[:16]}"
    with store.write():
        for index, message in enumerate(report.messages):
            if isinstance(message, Picture):
                store.outbox.file(thread_id, f"{key}/{index}", message.name, message.png)
            else:
                store.outbox.notice(thread_id, f"{key}/{index}", message)
