"""Draws an action's arguments, so that each value's type and its every character can be read."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate
from typing import Any

from axonx_bot.blockkit import blocks
from axonx_bot.blockkit.blocks import Block
from axonx_bot.support.outline import outline
from axonx_bot.support.text import literal, shorten, visible

MAX_LINE = 300
MAX_ARGUMENTS = 1400  # These characters make at most 2,800 of Slack's units.
MAX_TEXT_BLOCKS = 3
_PLAIN_NAME = re.compile(r"[A-Za-z0-9_.-]+")


def brief_arguments(arguments: Mapping[str, Any], uncut: Collection[str] = ()) -> tuple[list[Block], bool]:
    """Gives as much as fits a card, and whether anything is left out. A long text named in `uncut` gets a block."""
    lines, texts = _split(arguments, uncut=uncut)
    shown = whole_entries(_split(arguments, MAX_LINE, uncut)[0], "\n", MAX_ARGUMENTS)
    drawn = [blocks.preformatted(shown)] if shown else []
    for name, text in texts.items():
        drawn += [blocks.small_plain(f"{name}:"), blocks.preformatted(shorten(text, MAX_ARGUMENTS))]
    return drawn, shown != "\n".join(lines) or any(len(text) > MAX_ARGUMENTS for text in texts.values())


def whole_arguments(arguments: Mapping[str, Any]) -> list[Block]:
    lines, texts = _split(arguments)
    drawn = blocks.long_preformatted("\n".join(lines)) if lines else []
    for name, text in texts.items():
        drawn += [blocks.small_plain(f"{name}:"), *blocks.long_preformatted(text)]
    return drawn


def whole_entries(entries: Sequence[str], separator: str, limit: int) -> str:
    """Joins as many entries as fit, so that none is cut inside its JSON."""
    ends = accumulate(len(entry) + len(separator) for entry in entries)
    kept = [entry for entry, end in zip(entries, ends, strict=True) if end - len(separator) <= limit]
    return separator.join([*kept, "…"] if len(kept) < len(entries) else kept)


def _split(
    arguments: Mapping[str, Any], width: int | None = None, uncut: Collection[str] = ()
) -> tuple[list[str], dict[str, str]]:
    """Text of several lines, such as code, gets a block of its own, where no line can pass for another argument."""
    names = [name for name, value in arguments.items() if isinstance(value, str) and _is_block(value, name in uncut)][
        :MAX_TEXT_BLOCKS
    ]
    texts = {_name(name): "\n".join(map(visible, arguments[name].split("\n"))) for name in names}
    return argument_lines({name: value for name, value in arguments.items() if name not in names}, width), texts


def _is_block(text: str, is_uncut: bool) -> bool:
    """A long run of empty lines could push the rest out of sight, so such text stays on one line."""
    needs_room = "\n" in text.strip() or (is_uncut and len(literal(text)) > MAX_LINE)
    return needs_room and not re.search(r"(?:\n *){5}", text)


def _name(name: str) -> str:
    return name if _PLAIN_NAME.fullmatch(name) else literal(name)


def argument_lines(arguments: Mapping[str, Any], width: int | None = None) -> list[str]:
    """`task` comes first, where no cut can hide it. An odd name is quoted, so that it cannot pass for a value."""
    names = sorted(arguments, key=lambda name: name != "task")
    if width:
        return [f"{shorten(_name(name), width)}: {outline(arguments[name], width, str)}" for name in names]
    return [f"{_name(name)}: {literal(arguments[name])}" for name in names]
