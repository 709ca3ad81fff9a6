"""Reads a `message` or `app_mention` event. The two twins of one mention give the same value."""

import re
from collections.abc import Mapping
from typing import Any

from axonx_bot.slack.intake.decoding import text_of
from axonx_bot.slack.intake.files import file_of
from axonx_bot.store.inbox import Addressee, Message
from axonx_bot.support.slack_ids import is_direct

_FROM_A_PERSON = (None, "file_share", "thread_broadcast", "me_message")
_SLACK_ITSELF = ("USLACK", "USLACKBOT")
_OPENS_WITH_MENTION = re.compile(r"\s*<(?:@|!subteam|!here|!channel|!everyone)")


def message_of(event: Mapping[str, Any], bot_user: str) -> Message | None:
    """None for bots, edits and system messages."""
    user, channel, ts = event.get("user"), event.get("channel"), event.get("ts")
    if not (user and channel and ts) or user in (bot_user, *_SLACK_ITSELF):
        return None
    if event.get("subtype") not in _FROM_A_PERSON or event.get("bot_id") or event.get("edited") or event.get("hidden"):
        return None
    typed, thread_ts = event.get("text") or "", event.get("thread_ts") or ts
    mention = rf"<@{bot_user}(?:\|[^>]*)?>"
    if re.search(mention, typed) or (is_direct(channel) and thread_ts == ts):
        addressee = Addressee.BOT
    elif _OPENS_WITH_MENTION.match(typed) and not is_direct(channel):
        addressee = Addressee.SOMEONE_ELSE
    else:
        addressee = Addressee.UNSTATED
    return Message(
        channel=channel,
        thread_ts=thread_ts,
        ts=ts,
        user=user,
        text=re.sub(rf"^\s*{mention}[\s,:，：]*|{mention}\s*$", "", text_of(event)).strip(),
        addressee=addressee,
        client_msg_id=event.get("client_msg_id"),
        files=tuple(map(file_of, event.get("files") or ())),
    )
