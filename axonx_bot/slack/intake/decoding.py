"""Slack's encoded text, as a person would have typed it."""

import re
from collections.abc import Mapping
from typing import Any

from axonx_bot.slack.directory import SlackDirectory
from axonx_bot.slack.output.blocks import escape

MAX_LOOKUPS = 30
_TOKEN = re.compile(r"<([^<>]+)>")


def unescape(text: str) -> str:
    """Slack encodes exactly these three; `html.unescape` would decode more."""
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


async def decode(text: str, directory: SlackDirectory) -> str:
    names = {}
    for token in list(dict.fromkeys(re.findall(r"<([@#]\w+)(?:\|)?>", text)))[:MAX_LOOKUPS]:
        look_up = directory.name if token[0] == "@" else directory.channel_name
        names[token] = token[0] + escape(await look_up(token[1:]))
    return plain(text, names)


def plain(text: str, names: Mapping[str, str] | None = None) -> str:
    def spell(token: re.Match[str]) -> str:
        address, _, label = token[1].partition("|")
        if address[:1] in ("@", "#"):
            return (names or {}).get(address) or (address[0] + label if label else address)
        if address[:1] == "!":
            return label or f"@{address[1:].removeprefix('subteam^')}"
        # Slack makes a link of anything like a domain, such as the ticker 600000.SH.
        if label.casefold() == re.sub(r"^\w+:(//)?", "", address).casefold():
            return label
        return f"{label} ({address})" if label and label != address else address

    return unescape(_TOKEN.sub(spell, text)).replace("\u00a0", " ")


def text_of(message: Mapping[str, Any]) -> str:
    """A message's encoded text, with what Slack keeps outside `text`.

    That is our own Markdown, a pasted table, a forwarded message, or the body of another app's alert.
    """
    attachments = message.get("attachments") or ()
    blocks = [block for holder in (message, *attachments) for block in holder.get("blocks") or ()]
    markdown = [escape(block["text"]) for block in blocks if block.get("type") == "markdown"]
    own = "\n".join(markdown) or message.get("text") or ""
    if message.get("bot_id") and not markdown and own.endswith("…"):
        # Slack hands our Markdown back as rich text, and `text` is only the start that a notification shows.
        own = "\n".join(escape(_cell(block)) for block in blocks if block.get("type") == "rich_text") or own
    sections = [block["text"]["text"] for block in blocks if block.get("type") == "section" and "text" in block]
    tables = [escape(_table(block.get("rows") or [])) for block in blocks if block.get("type") == "table"]
    parts = [own, *(section for section in sections if section not in own), *tables, *map(_quoted, attachments)]
    return "\n\n".join(filter(None, parts))


def _quoted(attachment: Mapping[str, Any]) -> str:
    lines = "\n".join(attachment.get(key) or "" for key in ("author_name", "pretext", "title", "text")).split("\n")
    return "\n".join(f"&gt; {line}" for line in lines if line)


def _table(rows: list[list[Any]]) -> str:
    cells = [[_cell(cell).replace("|", "\\|").replace("\n", " ") for cell in row] for row in rows]
    ruled = [cells[0], ["---"] * len(cells[0]), *cells[1:]] if cells else []
    return "\n".join(f"| {' | '.join(row)} |" for row in ruled)


def _cell(node: Mapping[str, Any] | None) -> str:
    if not node:
        return ""
    if "elements" in node:
        return "".join(map(_cell, node["elements"]))
    return str(next((node[key] for key in ("text", "value", "url", "user_id", "name") if key in node), ""))
