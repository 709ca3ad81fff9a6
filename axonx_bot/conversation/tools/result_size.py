"""Keeps a tool's result to a size, which shrinks as the turn nears the context budget."""

from axonx_bot.conversation.context import BYTES_PER_TOKEN, Gauge, tokens

MAX_RESULT_BYTES = 20_000
MIN_RESULT_BYTES = 2_000
CUT_HINT = "Ask for less or for the next part: use offset, limit, max_bytes, a filter, or one item by its name."
FULL = "The context is full, so nothing more can be read in this turn. Answer with what you have, and say what is left."


def cut_to_fit(text: str, gauge: Gauge) -> str:
    limit = max(min(MAX_RESULT_BYTES, gauge.left * BYTES_PER_TOKEN // 2), MIN_RESULT_BYTES)
    data = text.encode(errors="replace")
    if len(data) > limit:
        text = f"{data[:limit].decode(errors='ignore')}\n[Cut at {limit} of {len(data)} bytes. {CUT_HINT}]"
    gauge.used += tokens(text)
    return text
