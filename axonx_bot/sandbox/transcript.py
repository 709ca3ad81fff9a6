"""Prints the local Slack as a person would read it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .slack.objects import Channel, Message
    from .slack.workspace import Workspace

_MARKS = {"complete": "✓", "error": "✗", "in_progress": "…", "pending": "·"}
_PERMALINK = re.compile(r"https://local\.slack\.invalid/archives/[\w/?=.&]+")
_VARYING = {
    r"(?m)(?<= · )\d+ (?:s|min|h \d+ min|秒|分钟|小时 \d+ 分钟)$": "<elapsed>",
    r"(?<=[,，] )\d+(?= ms)|(?<=，)\d+(?= 毫秒)": "<n>",
    r"(?m)(?<=tokens: )\d+ in, .*$|(?<=token：)输入 .*$": "<usage>",
    r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b[0-9a-f]{32}\b": "<id>",
    r"\bslack-[0-9a-f]{10}\b": "slack-<random>",
}


def steady(text: str) -> str:
    """Without what differs between two runs of one conversation: times taken, usage, and session and run IDs."""
    for pattern, placeholder in _VARYING.items():
        text = re.sub(pattern, placeholder, text)
    return text


def transcript(slack: Workspace) -> str:
    """Each channel under a heading, a blank line between threads, and replies indented under their root."""
    parts = []
    for channel in slack.channels.values():
        if channel.threads:
            parts.append(_heading(channel))
        for thread in channel.threads.values():
            parts.append("\n".join(line for message in thread for line in _lines(message)))
    text = "".join(f"{part}\n\n" for part in parts).removesuffix("\n")
    if slack.url:
        text = text.replace(slack.url, "<slack>")
    return _PERMALINK.sub("<link>", text)


def _heading(channel: Channel) -> str:
    if channel.kind != "im":
        return f"#{channel.name}"
    messages = (message for thread in channel.threads.values() for message in thread)
    person = next((message.names[message.user] for message in messages if not message.is_bot), None)
    return f"Direct message with {person}" if person else "Direct message"


def _lines(message: Message) -> list[str]:
    speaker = message.names[message.user]
    if message.only_for:
        speaker += f" (only visible to {message.names[message.only_for]})"
    if message.streaming:
        speaker += " (still writing)"
    body = [f"{_MARKS[step.status]} {step.title}" for step in message.steps.values()]
    body += message.read(buttons=True).strip("\n").splitlines()
    body += [f"(file: {file.name})" for file in message.files]
    # A first line that is a table's heading would lose its columns beside the name.
    if not body or (message.blocks and message.blocks[0]["type"] == "table" and not message.steps):
        body.insert(0, "")
    indent = "  " if message.thread_ts else ""
    lines = [f"{indent}{speaker}: {body[0]}", *(f"{indent}    {line}" for line in body[1:])]
    return [line.rstrip() for line in lines]
