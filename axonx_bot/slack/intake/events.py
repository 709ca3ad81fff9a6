"""Events that bring a message. Each is committed by its handler, and `synced` before Slack is acknowledged."""

import asyncio
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from typing import Any
from weakref import WeakValueDictionary

from axonx_bot.conversation import Reception
from axonx_bot.conversation.controls import Control
from axonx_bot.ops.recording import Recorder
from axonx_bot.slack.api import Api, Identity, SlackError
from axonx_bot.slack.history import History
from axonx_bot.slack.intake.catch_up import CatchUp
from axonx_bot.slack.intake.linked import message_at
from axonx_bot.slack.intake.messages import as_it_stands, message_of
from axonx_bot.store import Store
from axonx_bot.store.inbox import Addressee, Message
from axonx_bot.support.workers import wait

MAX_EARLY_REPLIES = 1000
TWIN_SECONDS = 0.5  # with the look-up after it, well within the three seconds for an acknowledgement


class Events:
    def __init__(self, reception: Reception, store: Store, api: Api, me: Identity, recorder: Recorder) -> None:
        self._reception, self._store, self._api, self._me, self._recorder = reception, store, api, me, recorder
        self._catch_up = CatchUp(store, api, History(api, me), self.message)
        self.lanes = self._catch_up.lanes
        # Threads with a reply but no mention yet.
        self._early_replies: deque[tuple[str, str]] = deque(maxlen=MAX_EARLY_REPLIES)
        self._awaited_twins: WeakValueDictionary[tuple[str, str], asyncio.Event] = WeakValueDictionary()
        self._started_at = store.now()
        self._needs_sync = True  # a bot that was killed may have left a commit that is not on disk

    def message(self, event: Mapping[str, Any], is_retry: bool = False) -> None:
        if event.get("subtype") == "message_deleted":
            self._deleted(event)
        elif message := message_of(event := as_it_stands(event), self._me.user, self._me.bot):
            self._receive(event, message, is_retry)
            if twin := self._awaited_twins.get((message.channel, message.ts)):
                twin.set()

    async def mention(self, event: Mapping[str, Any], is_retry: bool) -> None:
        """An `app_mention` may lack the files that its `message` twin has, so it stands in only if that stays away."""
        message = message_of(event, self._me.user, self._me.bot)
        if message and not message.files and not self._has(message):
            twin = self._awaited_twins.setdefault((message.channel, message.ts), asyncio.Event())
            await wait(twin, TWIN_SECONDS)
            if not twin.is_set():
                with suppress(SlackError, TimeoutError):
                    found = await asyncio.wait_for(message_at(self._api, message.channel, message.ts), 2 * TWIN_SECONDS)
                    event = {**event, **{key: found[key] for key in ("files", "attachments") if found and key in found}}
        self.message(event, is_retry)

    def stop_pressed(self, event: Mapping[str, Any]) -> None:
        """The same as typing `stop`, so it obeys `access` and survives a crash."""
        if self._store.threads.at(event.get("channel", ""), event.get("thread_ts", "")):
            text = f"<@{self._me.user}> {Control.STOP}"
            typed = {**event, "type": "message", "ts": event.get("event_ts"), "text": text}
            if message := message_of(typed, self._me.user):
                self._receive(typed, replace(message, addressee=Addressee.STOP_BUTTON), is_retry=False)

    async def synced(self) -> None:
        """Return once every message so far is on disk. Events that came together share one wait for it."""
        await asyncio.sleep(0)
        if self._needs_sync:
            self._store.sync()
            self._needs_sync = False

    def reconnected(self) -> None:
        """Slack retries for five minutes at most, so whatever came during a longer gap is only in history."""
        self._catch_up.recent_threads()

    def _has(self, message: Message) -> bool:
        """In this version or a later one."""
        thread = self._store.threads.at(message.channel, message.thread_ts)
        versions = self._store.inbox.versions(thread.id, message.ts) if thread else []
        return any(Decimal(item.edited_ts) >= Decimal(message.edited_ts) for item in versions)

    def _receive(self, event: Mapping[str, Any], message: Message, is_retry: bool) -> None:
        place = (message.channel, message.thread_ts)
        before = self._store.threads.at(*place)
        is_edit = before is not None and self._store.inbox.has(before.id, message.ts)
        if self._reception.receive(message):
            self._needs_sync = True
            self._record(event, is_edit)
        # Events can come out of order, and a reply that came before its mention was not kept.
        thread = self._store.threads.at(*place)
        if thread is None:
            if message.ts != message.thread_ts:
                self._early_replies.append(place)
        elif before is None:
            if is_retry or float(thread.since_ts) < self._started_at or place in self._early_replies:
                self._catch_up.urgently(thread.id)
        elif thread.since_ts != before.since_ts:
            self._catch_up.urgently(thread.id)

    def _record(self, event: Mapping[str, Any], is_edit: bool) -> None:
        if not is_edit:
            self._recorder.write("event", event=event)
        elif not event.get("bot_id"):
            self._recorder.write("edit", **{key: event.get(key, "") for key in ("user", "channel", "ts", "text")})

    def _deleted(self, event: Mapping[str, Any]) -> None:
        ts = event.get("deleted_ts", "")
        thread_ts = (event.get("previous_message") or {}).get("thread_ts") or ts
        if thread := self._store.threads.at(event.get("channel", ""), thread_ts):
            with self._store.write(durable=True):
                self._store.inbox.withdraw(thread.id, ts)
                if ts == thread.ts:
                    self._store.threads.mark_deleted(thread.id)
