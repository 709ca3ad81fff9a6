"""Slack, as a conversation sees it."""

import logging
from collections.abc import Collection, Mapping
from typing import Any

from axonx_bot.conversation import Quote
from axonx_bot.ops.recording import Recorder
from axonx_bot.slack.api import Api, Identity, SlackError
from axonx_bot.slack.directory import SlackDirectory
from axonx_bot.slack.history import History
from axonx_bot.slack.intake.decoding import decode, text_of
from axonx_bot.slack.intake.files import download, file_of
from axonx_bot.slack.output.page import Streams
from axonx_bot.slack.output.poster import Poster
from axonx_bot.slack.output.reply import SlackReply
from axonx_bot.store import Store
from axonx_bot.store.inbox import File
from axonx_bot.store.threads import Thread
from axonx_bot.store.turns import Turn
from axonx_bot.support.redaction import Redactor

log = logging.getLogger(__name__)


class SlackChat:
    def __init__(self, api: Api, me: Identity, store: Store, redactor: Redactor, recorder: Recorder) -> None:
        self.directory = SlackDirectory(api, me, recorder)
        self.poster = Poster(api, History(api, me), store)
        self._api, self._me, self._redactor = api, me, redactor
        self._streams = Streams(api, self.directory)

    def reply(self, thread: Thread, turn: Turn, asked_at: float | None) -> SlackReply:
        return SlackReply(self.poster, self._streams, self._redactor, thread, turn, asked_at)

    async def name(self, user: str) -> str:
        return await self.directory.name(user)

    async def decode(self, text: str) -> str:
        return await decode(text, self.directory)

    async def history(self, thread: Thread, skip: Collection[str], limit: int) -> list[Quote] | None:
        try:
            messages = await self.poster.history.after(thread, thread.read_after_ts)
        except SlackError as error:
            log.warning("Could not read the thread's earlier messages: %s", error)
            return None
        wanted = [message for message in messages if message["ts"] not in skip and not message.get("hidden")]
        quotes = [await self._quote(message) for message in wanted[-limit:]]
        return [quote for quote in quotes if quote.text]

    async def _quote(self, message: Mapping[str, Any]) -> Quote:
        user = message.get("user")
        name = await self.name(user) if user else "a bot"
        files = [f"(file, not read: {file_of(file).name})" for file in message.get("files") or ()]
        text = "\n".join([await self.decode(text_of(message)), *files]).strip()
        return Quote("you" if user == self._me.user else name, text)

    async def download(self, file: File, limit: int) -> tuple[File, bytes]:
        return await download(self._api, file, limit)
