"""The size of a thread's first request to the model, and whether a prompt cache could serve the next ones.

A prompt cache needs an unchanged prefix, so two threads, two people and a restart are compared. No cache hit is
measured.
"""

import json
from typing import Any

from axonx_bot.sandbox.model import Request
from benchmarks.baselines import agent_chat
from benchmarks.report import Row
from benchmarks.rig import Rig


async def measure(rig: Rig) -> list[Row]:
    requests = rig.model.requests
    await agent_chat(rig)
    baseline = max(request.size for request in requests)
    requests.clear()
    async with rig.bot(rate_limits=True) as bot:
        root = (await bot.first_word("UALICE")).message
        await bot.first_word("UBOB", root)
        await bot.first_word("UBOB")
        await bot.process.stop()
        await bot.start()
        await bot.first_word("UALICE", root)
    first, follow_up, _, resumed = requests
    is_stable = len({_prefix(request) for request in requests}) == 1
    is_extended = _extends(follow_up, first) and _extends(resumed, follow_up)
    size = f"{first.size / 1000:.1f} KB: 1/{baseline / first.size:.1f}"
    return [
        Row(
            "First model request",
            size,
            f"`agent_chat`: {baseline / 1000:.1f} KB",
            "< 18 KB",
            first.size < 18_000,
        ),
        _yes("Same tools and system prompt across threads and a restart", is_stable),
        _yes("A follow-up's request begins with the one before", is_extended),
    ]


def _yes(measure: str, is_so: bool) -> Row:
    return Row(measure, "yes" if is_so else "no", target="yes", is_met=is_so)


def _prefix(request: Request) -> str:
    return json.dumps([request.body["tools"], request.body["system"]])


def _extends(later: Request, earlier: Request) -> bool:
    before = _blocks(earlier)
    return _blocks(later)[: len(before)] == before


def _blocks(request: Request) -> list[Any]:
    """Without the cache marker, which moves to the end of each request and is no part of what is cached."""
    found = []
    for message in request.body["messages"]:
        content = message["content"]
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            found.append(block | {"role": message["role"], "cache_control": None})
    return found
