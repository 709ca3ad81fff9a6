"""Other people's messages as quotations for the model, within a budget. Whatever is left out is said to be."""

from collections.abc import Collection, Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from axonx_bot.conversation.context import BYTES_PER_TOKEN, tokens
from axonx_bot.conversation.file_readers import both_ends
from axonx_bot.conversation.protocols import Quote
from axonx_bot.conversation.tags import news, tag
from axonx_bot.store.inbox import File

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def local_time(at: float, timezone: str) -> str:
    """`at` is Slack's time for a message, so a turn that is late, or runs again, reads the same words."""
    zone = timezone or "UTC"
    time = datetime.fromtimestamp(at, ZoneInfo(zone))
    return f"{_WEEKDAYS[time.weekday()]} {time.isoformat(' ', 'minutes')} {zone}"


def first_and_newest[T](messages: Sequence[T], limit: int) -> list[T]:
    return [*messages[:1], *messages[1:][1 - limit :]]


def quotations(quotes: Sequence[Quote], max_tokens: int, read: Collection[File] = (), left_out: int = 0) -> str:
    """The first, which is what a thread is about, and the newest that fit. `read` are the files that the model gets."""
    if not quotes:
        return ""
    longest = max_tokens * BYTES_PER_TOKEN // min(len(quotes), 3) - 200  # leaves room for the tag
    first, *others = (_tagged(quote, max(longest, 200), read) for quote in quotes)
    kept, left = list[str](), max_tokens - tokens(first)
    while others and (left := left - tokens(others[-1])) >= 0:
        kept.insert(0, others.pop())
    gap = [news(f"{count} message(s) are left out here.")] if (count := left_out + len(others)) else []
    return "\n".join([first, *gap, *kept])


def _tagged(quote: Quote, limit: int, read: Collection[File]) -> str:
    files = [f"(file{'' if file in read else ', not read'}: {file.name})" for file in quote.files]
    return tag("quoted", both_ends("\n".join([quote.text, *files]).strip(), limit), name=quote.name, note=quote.note)
