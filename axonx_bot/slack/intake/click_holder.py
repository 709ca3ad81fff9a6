"""Holds clicks while the database takes no writes, tells whoever made them, and stores them in order afterwards."""

import logging
import sqlite3
import time

from axonx_bot.slack.api import Api, SlackError
from axonx_bot.store import Store
from axonx_bot.store.faults import LONG_LOCK_SECONDS
from axonx_bot.store.held_clicks import HeldClick
from axonx_bot.store.interactions import Interaction
from axonx_bot.support.workers import Lanes, RetryAfter
from axonx_bot.wording import Words

log = logging.getLogger(__name__)

STORE_SECONDS = 0.5


async def tell_directly(api: Api, user: str, channel: str, thread_ts: str | None, text: str) -> None:
    """This goes straight to Slack, since the outbox is in the database. A click on Home has no channel."""
    try:
        if channel:
            where = {"channel": channel, "thread_ts": thread_ts, "user": user}
            await api.call("chat.postEphemeral", urgent=True, wait=False, text=text, **where)
        else:
            await api.call("chat.postMessage", wait=False, channel=user, text=text)
    except SlackError as error:
        log.warning("Could not tell %s that the database is holding them up: %s", user, error)


class ClickHolder:
    def __init__(self, store: Store, api: Api, words: Words) -> None:
        self._store, self._held, self._api, self._words = store, store.held_clicks, api, words
        self._untold: dict[HeldClick, float] = {}
        self.lanes = Lanes(lambda: ["held clicks"] if self._held.clicks else [], self._release, store.listen())

    def store_or_hold(self, click: HeldClick) -> int | None:
        """Gives the click's row, or None if it is held. No click overtakes one that is held."""
        try:
            if not self._held.clicks:
                with self._store.write(durable=True):
                    return self._add(click)
        except sqlite3.DatabaseError as error:
            log.warning("A click is held until it can be stored: %s", error)
        self._held.add(click)
        self._untold.setdefault(click, time.monotonic())
        return None

    async def tell(self, click: HeldClick | Interaction, phrase: str) -> None:
        await tell_directly(self._api, click.user, click.channel, click.thread_ts, self._words(phrase))

    async def _release(self, _: str) -> None:
        try:
            with self._store.write(durable=True):
                for click in self._held.clicks:
                    self._add(click)
        except sqlite3.DatabaseError as error:
            await self._tell_those_waiting()
            raise RetryAfter(STORE_SECONDS) from error
        self._held.clear()
        self._untold.clear()

    async def _tell_those_waiting(self) -> None:
        """A lock mostly passes in a moment, which is not worth a message."""
        for click, since in list(self._untold.items()):
            if self._store.faults.disk_error or time.monotonic() - since > LONG_LOCK_SECONDS:
                del self._untold[click]
                await self.tell(click, "click.held" if self._held.is_on_disk else "click.held_in_memory")

    def _add(self, click: HeldClick) -> int:
        return self._store.interactions.add(click.user, click.name, click.channel, click.thread_ts, click.payload, None)
