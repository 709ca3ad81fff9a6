"""Links to Slack messages, and reading one message by its place."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from yarl import URL

from axonx_bot.slack.api import Api

_LINK = re.compile(r"https://([\w.-]{1,200})/archives/([CGD][A-Z0-9]+)/p([0-9]{10})([0-9]{6})\b")


@dataclass(frozen=True)
class Link:
    url: str
    channel: str
    ts: str


def links_in(texts: Iterable[str], workspace_url: str) -> list[Link]:
    """Each once, in order. The address itself is never fetched."""
    links = (
        Link(found[0], found[2], f"{found[3]}.{found[4]}")
        for text in texts
        for found in _LINK.finditer(text)
        if found[1].endswith((".slack.com", ".slack-gov.com")) or found[1] == URL(workspace_url).host
    )
    return list(dict.fromkeys(links))


async def message_at(api: Api, channel: str, ts: str) -> dict[str, Any] | None:
    page = await api.retrying("conversations.replies", channel=channel, ts=ts, limit=1)
    return next((message for message in page["messages"] if message["ts"] == ts and not message.get("hidden")), None)
