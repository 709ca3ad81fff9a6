"""Gives a conversation what it needs from Slack: replies, history, names, links and files."""

import logging
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from axonx_bot.conversation import Past, Quote
from axonx_bot.conversation.prompt import first_and_newest
from axonx_bot.ops.recording import Recorder
from axonx_bot.slack.api import Api, Identity, SlackError
from axonx_bot.slack.directory import SlackDirectory
from axonx_bot.slack.history import History, Link, links_in, message_at
from axonx_bot.slack.intake.files import download, files_of, save
from axonx_bot.slack.intake.message_text import decode, text_of
from axonx_bot.slack.intake.messages import app_of
from axonx_bot.slack.output.page import Streams
from axonx_bot.slack.output.poster import Poster
from axonx_bot.slack.output.reply import SlackReply
from axonx_bot.slack.visibility import SlackVisibility
from axonx_bot.store import Store
from axonx_bot.store.inbox import File
from axonx_bot.store.threads import Thread
from axonx_bot.store.turns import Turn
from axonx_bot.support.redaction import Redactor
from axonx_bot.support.slack_ids import is_app

log = logging.getLogger(__name__)

MAX_LINKS = 5


class SlackChat:
    def __init__(self, api: Api, me: Identity, store: Store, redactor: Redactor, recorder: Recorder) -> None:
        self.directory = SlackDirectory(api, me, recorder)
        self.poster = Poster(api, History(api, me), store)
        self._api, self._me, self._redactor = api, me, redactor
        self.visibility = SlackVisibility(api, me, self.directory)
        self._streams = Streams(api, self.directory)

    def reply(self, thread: Thread, turn: Turn, asked_at: float | None) -> SlackReply:
        return SlackReply(self.poster, self._streams, self._redactor, thread, turn, asked_at)

    def link(self, thread: Thread, ts: str | None) -> str:
        """Gives the address of a message in the thread, or of its root. `chat.getPermalink` would cost a call."""
        path = f"archives/{thread.channel}/p{(ts or thread.ts).replace('.', '')}"
        return f"{self._me.url}{path}?thread_ts={thread.ts}&cid={thread.channel}"

    async def name(self, user: str) -> str:
        return await self.directory.name(user)

    async def timezone(self, user: str) -> str:
        return await self.directory.timezone(user)

    async def decode(self, text: str) -> str:
        return await decode(text, self.directory)

    async def history(self, thread: Thread, skip: Collection[str], limit: int) -> Past | None:
        try:
            messages = await self.poster.history.after(thread, thread.read_after_ts)
        except SlackError as error:
            log.warning("Could not read the thread's earlier messages: %s", error)
            return None
        wanted = [message for message in messages if message["ts"] not in skip and not message.get("hidden")]
        quotes = [await self._quote(message, "earlier") for message in first_and_newest(wanted, limit)]
        files = {float(message["ts"]): files_of(message) for message in wanted if message.get("user") != self._me.user}
        return Past([quote for quote in quotes if quote.text or quote.files], len(wanted) - len(quotes), files)

    async def linked(self, texts: Sequence[str], user: str, thread: Thread) -> list[Quote]:
        links = links_in(texts, self._me.url)
        if not links:
            return []
        shown = await self.visibility.fit_to_show({link.channel for link in links[:MAX_LINKS]}, user, thread.channel)
        quotes = [await self._follow(link, link.channel in shown) for link in links[:MAX_LINKS]]
        if len(links) > MAX_LINKS:
            quotes.append(Quote("Slack", f"Only the first {MAX_LINKS} links were followed.", "links"))
        return quotes

    async def _follow(self, link: Link, may_show: bool) -> Quote:
        """The words are the same whatever the cause, so they do not give away that a message exists."""
        note = f"the message at {link.url}"
        with suppress(SlackError):
            if may_show and (message := await message_at(self._api, link.channel, link.ts)):
                replies = message.get("reply_count")
                return await self._quote(message, f"{note}; its {replies} replies were not read" if replies else note)
        return Quote("Slack", "It cannot be read: it is gone, or you or someone who reads here may not see it.", note)

    async def _quote(self, message: Mapping[str, Any], note: str) -> Quote:
        user, app, text = message.get("user"), app_of(message), await self.decode(text_of(message))
        if user == self._me.user:  # Our own charts and logs would use up the turn's files.
            return Quote("you", "\n".join([text, *(f"(file: {file.name})" for file in files_of(message))]), note)
        name = await self.name(user) if user and not is_app(user) else (app and app.name) or "an app"
        return Quote(name, text, note, files_of(message))

    async def download(self, file: File, limit: int) -> tuple[File, bytes]:
        return await download(self._api, file, limit)

    async def save(self, file: File, limit: int, path: Path, only_start: int = 0) -> File:
        return await save(self._api, file, limit, path, only_start)

    async def may_show(self, channel: str, user: str, here: str) -> bool:
        return channel in await self.visibility.fit_to_show([channel], user, here)
