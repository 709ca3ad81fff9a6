"""A finished report, and how it is posted in a thread."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256

from axonx_bot.features.results.store import Debt, OwedReports
from axonx_bot.store import Store
from axonx_bot.store.outbox import Notice


@dataclass(frozen=True)
class File:
    name: str
    data: bytes


@dataclass(frozen=True)
class Report:
    messages: Sequence[Notice | File] = ()
    figures: str = ""
    """This is all that the messages say, in English, for the model."""
    problem: str = ""
    """This says why a run that has ended gets no report, where it should have one."""
    debt: Debt | None = None
    """This is set if a later try could make the report."""


def post_report(store: Store, thread_id: int, key: str, report: Report, owner: str = "") -> bool:
    """Gives False if this report is already posted under the key, such as a turn's. It joins a transaction."""
    key = f"{key}-{sha256(report.figures.encode()).hexdigest()[:16]}"
    with store.write():
        is_new = store.outbox.notice_under(thread_id, f"{key}/0") is None
        if report.debt:
            OwedReports(store).add(thread_id, owner, report.debt)
        for index, message in enumerate(report.messages):
            if isinstance(message, File):
                store.outbox.file(thread_id, f"{key}/{index}", message.name, message.data)
            else:
                store.outbox.notice(thread_id, f"{key}/{index}", message)
    return is_new
