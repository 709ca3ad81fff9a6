"""Slack's client, as the page needs it: what one person sees, and what they can do."""

import re
from collections.abc import Sequence
from zoneinfo import ZoneInfo

from axonx_bot.blockkit.blocks import escape
from axonx_bot.sandbox.demo.drawing import draw_blocks
from axonx_bot.sandbox.demo.markup import Markup
from axonx_bot.sandbox.slack import LocalSlack
from axonx_bot.sandbox.slack.objects import Message
from axonx_bot.sandbox.slack.wire import Json
from axonx_bot.slack.intake.commands import COMMAND

PEOPLE = ("UALICE", "UBOB")
MAX_TEXT = 40_000
_EMOJI = {"eyes": "👀"}


class Client:
    """Raises LookupError or ValueError, with words for the person, for what Slack's client would not allow."""

    def __init__(self, slack: LocalSlack, user: str, place: str) -> None:
        if user not in PEOPLE or place not in ("channel", "direct", "home"):
            raise LookupError("There is no such person or place.")
        self._slack, self._user = slack, user
        self._channels = {"channel": slack.find_channel("CRESEARCH"), "direct": slack.find_channel(f"D{user}")}
        self._channel = self._channels.get(place, self._channels["direct"])
        self._markup = Markup(slack.names, user, {channel.id: name for name, channel in self._channels.items()})

    def view(self, thread: str) -> Json:
        slack = self._slack
        roots = slack.channel(self._channel.id)
        opened = self._channel.threads.get(thread, [])
        modal = slack.modals.get(self._user)
        return {
            "channel": [self._drawn(root) | {"replies": len(slack.replies(root))} for root in self._visible(roots)],
            "thread": [self._drawn(message) for message in self._visible(opened)],
            "working": bool(opened) and slack.status(opened[0]) == "processing",
            "waiting": any("Approve" in message.buttons for message in opened),
            "home": draw_blocks(slack.homes.get(self._user, {}).get("blocks", []), self._markup),
            "received": {name: self._received(channel.id) for name, channel in self._channels.items()},
            "modal": modal and self._modal(modal),
        }

    async def say(self, text: str, thread: str, files: Sequence[str] = ()) -> Json:
        if not (text.strip() or files) or len(text) > MAX_TEXT:
            raise ValueError(f"A message needs 1 to {MAX_TEXT:,} characters.")
        first, *rest = text.split(maxsplit=1) or [""]
        if first == COMMAND:
            if files:
                raise ValueError("A command cannot carry a file. Remove the file, or mention the bot.")
            await self._slack.command(self._user, COMMAND, escape("".join(rest)), self._channel.id)
            return {"thread": ""}
        text = escape(text)
        for id in (self._slack.bot_user, *PEOPLE):
            text = re.sub(rf"(?i)(?<!\w)@{self._slack.names[id]}\b", f"<@{id}>", text)
        root = self._message(thread) if thread else None
        message = await self._slack.say(self._user, text, self._channel.id, root, [{"id": id} for id in files])
        return {"thread": message.thread_key[1]}

    async def click(self, on: str, action_id: str, value: str) -> Json:
        """`on` is "home", "modal" or a message's ts. As in Slack, the button is the one that the screen showed."""
        views = {"home": self._slack.homes, "modal": self._slack.modals}
        where = views[on].get(self._user) if on in views else self._message(on)
        if where is None:
            raise LookupError("That view is no longer open.")
        await self._slack.press(self._user, where, action_id, value)
        return {}

    async def stop(self, thread: str) -> Json:
        await self._slack.press_stop(self._user, self._message(thread))
        return {}

    async def set_timezone(self, name: str) -> Json:
        """Both people sit at this browser, so "8:30" in a schedule means 8:30 on its clock."""
        for id in PEOPLE:
            self._slack.users[id].timezone = ZoneInfo(name).key
        return {}

    async def submit(self, values: dict[str, str]) -> Json:
        if self._user not in self._slack.modals:
            raise LookupError("That form is no longer open.")
        return {"errors": (await self._slack.submit(self._user, values)).get("errors", {})}

    async def close(self) -> Json:
        self._slack.modals.pop(self._user, None)
        return {}

    async def open_home(self) -> Json:
        await self._slack.open_home(self._user)
        return {}

    def _message(self, ts: str) -> Message:
        for thread in self._channel.threads.values():
            for message in self._visible(thread):
                if message.ts == ts:
                    return message
        raise LookupError("That message is gone.")

    def _received(self, channel: str) -> int:
        return sum(root.user != self._user for root in self._visible(self._slack.channel(channel)))

    def _visible(self, messages: list[Message]) -> list[Message]:
        return [message for message in messages if message.only_for in (None, self._user)]

    def _drawn(self, message: Message) -> Json:
        return {
            "ts": message.ts,
            "user": message.user,
            "name": self._slack.names[message.user],
            "bot": message.is_bot,
            "private": message.only_for is not None,
            "streaming": message.streaming,
            "steps": [{"title": step.title, "status": step.status} for step in message.steps.values()],
            "body": draw_blocks(message.blocks, self._markup) or [self._markup.mrkdwn(message.text)],
            "reactions": [_EMOJI.get(name, f":{name}:") for name in message.reactions],
            "files": [{"id": f.id, "name": f.name, "image": f.mimetype == "image/png"} for f in message.files],
        }

    def _modal(self, view: Json) -> Json:
        return {
            "id": view["id"],
            "hash": view["hash"],
            "title": view["title"]["text"],
            "submit": view.get("submit", {}).get("text", ""),
            "close": view.get("close", {}).get("text", "Close"),
            "body": draw_blocks(view["blocks"], self._markup),
        }
