"""Keeps a tool's result to a size, which shrinks as the turn nears the context budget."""

from axonx_bot.conversation.context import BYTES_PER_TOKEN, Gauge, tokens

MAX_RESULT_BYTES = 20_000
MIN_RESULT_BYTES = 2_000
FULL = "The context is full, so nothing more can be read in this turn. Answer with what you have, and say what is left."


def result_limit(gauge: Gauge) -> int:
    return max(min(MAX_RESULT_BYTES, gauge.left * BYTES_PER_TOKEN // 2), MIN_RESULT_BYTES)


def cut_to_fit(text: str, gauge: Gauge) -> str:
    """For prose. A tool that answers in JSON has fitted it to `result_limit` already."""
    limit, data = result_limit(gauge), text.encode(errors="replace")
    if len(data) > limit:
        text = f"{data[:limit].decode(errors='ignore')}\n[Cut at {limit} of {len(data)} bytes. Ask for less.]"
    gauge.used += tokens(text)
    return text
