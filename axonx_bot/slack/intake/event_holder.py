"""Holds messages in memory while the disk is full, tells their authors, and stores them afterwards.

Slack gives up on an event after five minutes, and a mention that starts a thread leaves no thread to catch up on.
"""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from axonx_bot.slack.api import Api, Identity
from axonx_bot.slack.intake.click_holder import tell_directly
from axonx_bot.slack.intake.events import Events
from axonx_bot.slack.intake.messages import as_it_stands, message_of
from axonx_bot.store import Store
from axonx_bot.store.faults import CannotWrite
from axonx_bot.store.inbox import Addressee, Message
from axonx_bot.support.workers import POLL_SECONDS, Lanes, RetryAfter
from axonx_bot.wording import Words

MAX_HELD = 1000

type Event = Mapping[str, Any]


class EventHolder:
    def __init__(self, store: Store, api: Api, me: Identity, events: Events, words: Words) -> None:
        self._store, self._api, self._me, self._events, self._words = store, api, me, events, words
        self._held: dict[tuple[str, str], list[Event]] = {}
        self._untold: list[tuple[Message, str]] = []
        self.lanes = Lanes(lambda: ["held messages"] if self._held else [], self._release, asyncio.Event())

    @contextmanager
    def holding(self, event: Event) -> Iterator[None]:
        """The error still rises, so that Slack retries too, which can outlast a restart."""
        if _key(event) in self._held:  # It may edit or delete a held message, which the database knows nothing of.
            self._hold(event)
        try:
            yield
        except CannotWrite:
            if self._store.faults.disk_error:
                self._hold(event)
            raise

    def _hold(self, event: Event) -> None:
        if (key := _key(event)) not in self._held:
            has_room = len(self._held) < MAX_HELD
            message = message_of(as_it_stands(event), self._me.user, self._me.bot)
            if message and self._expects_answer(message):
                self._untold.append((message, "click.held_in_memory" if has_room else "click.not_stored"))
            if not has_room:
                return
        if event not in (events := self._held.setdefault(key, [])):
            events.append(event)

    def _expects_answer(self, message: Message) -> bool:
        thread = self._store.threads.at(message.channel, message.thread_ts)
        is_follow_up = bool(thread and thread.following) and message.addressee is Addressee.UNSTATED
        return not message.app and (message.addressee is Addressee.BOT or is_follow_up)

    async def _release(self, _: str) -> None:
        while self._untold:
            message, phrase = self._untold.pop(0)
            # Slack does not show a private notice under a message that has no replies.
            thread_ts = None if message.ts == message.thread_ts else message.thread_ts
            await tell_directly(self._api, message.user, message.channel, thread_ts, self._words(phrase))
        if self._store.faults.disk_error:
            raise RetryAfter(POLL_SECONDS)
        key, events = next(iter(self._held.items()))
        for event in events:
            await self._events.take(event, is_retry=True)
        await self._events.synced()
        del self._held[key]


def _key(event: Event) -> tuple[str, str]:
    """A message, its twin, its edits and its deletion all give the same."""
    return event.get("channel", ""), event.get("deleted_ts") or as_it_stands(event).get("ts", "")
