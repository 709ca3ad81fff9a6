"""Handles the events that bring a message. Each is committed, and `synced` before Slack is acknowledged."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any
from weakref import WeakValueDictionary

from axonx_bot.conversation import Reception
from axonx_bot.conversation.controls import Control
from axonx_bot.ops.recording import Recorder
from axonx_bot.slack.api import Api, Identity, SlackError
from axonx_bot.slack.history import History, message_at
from axonx_bot.slack.intake.messages import as_it_stands, message_of
from axonx_bot.store import Store
from axonx_bot.store.inbox import Addressee, Message
from axonx_bot.support.workers import Lanes, wait

MAX_EARLY_REPLIES = 1000
TWIN_SECONDS = 0.5  # This and the look-up after it fit well within the three seconds for an acknowledgement.

log = logging.getLogger(__name__)

RECENT_SECONDS = 24 * 3600
MAX_CAUGHT_UP = 200
LONGEST_REST = 900.0
MAX_FAILURES = 100  # This many tries take about a day.


class Events:
    def __init__(self, reception: Reception, store: Store, api: Api, me: Identity, recorder: Recorder) -> None:
        self._reception, self._store, self._api, self._me, self._recorder = reception, store, api, me, recorder
        self._catch_up = CatchUp(store, api, History(api, me), self.message)
        self.lanes = self._catch_up.lanes
        # These threads have a reply but no mention yet.
        self._early_replies: deque[tuple[str, str]] = deque(maxlen=MAX_EARLY_REPLIES)
        self._awaited_twins: WeakValueDictionary[tuple[str, str], asyncio.Event] = WeakValueDictionary()
        self._started_at = store.now()
        self._needs_sync = True  # A bot that was killed may have left a commit that is not on disk.

    async def take(self, event: Mapping[str, Any], is_retry: bool) -> None:
        if event["type"] == "app_mention":
            await self._mention(event, is_retry)
        else:
            self.message(event, is_retry)

    def message(self, event: Mapping[str, Any], is_retry: bool = False) -> None:
        if event.get("subtype") == "message_deleted":
            self._deleted(event)
        elif message := message_of(event := as_it_stands(event), self._me.user, self._me.bot):
            self._receive(event, message, is_retry)
            if twin := self._awaited_twins.get((message.channel, message.ts)):
                twin.set()

    async def _mention(self, event: Mapping[str, Any], is_retry: bool) -> None:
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
        """This counts as typing `stop`, so it obeys `access` and survives a crash."""
        if self._store.threads.at(event.get("channel", ""), event.get("thread_ts", "")):
            text = f"<@{self._me.user}> {Control.STOP}"
            typed = {**event, "type": "message", "ts": event.get("event_ts"), "text": text}
            if message := message_of(typed, self._me.user):
                self._receive(typed, replace(message, addressee=Addressee.STOP_BUTTON), is_retry=False)

    async def synced(self) -> None:
        """Returns once every message so far is on disk. Events that came together share one wait for it."""
        await asyncio.sleep(0)
        if self._needs_sync:
            self._store.sync()
            self._needs_sync = False

    def reconnected(self) -> None:
        """Slack retries for five minutes at most, so whatever came during a longer gap is only in history."""
        self._catch_up.recent_threads()

    def _has(self, message: Message) -> bool:
        """Tells whether the inbox has the message, in this version or a later one."""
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


@dataclass(frozen=True)
class _Wanted:
    is_urgent: bool = False
    """If true, someone may be waiting in the thread."""
    failures: int = 0
    not_before: float = 0.0


class CatchUp:
    """Reads threads back from Slack, for the messages whose events never came or came too early to be kept."""

    def __init__(self, store: Store, api: Api, history: History, receive: Callable[[Mapping[str, Any]], None]) -> None:
        self._store, self._api, self._history, self._receive = store, api, history, receive
        self._wanted: dict[int, _Wanted] = {}
        self._wake = asyncio.Event()
        self.lanes = Lanes(self._due, self._read, self._wake, limit=2)

    def recent_threads(self) -> None:
        for thread in self._store.threads.recently_active(RECENT_SECONDS, MAX_CAUGHT_UP):
            self._wanted.setdefault(thread.id, _Wanted())
        self._wake.set()

    def urgently(self, thread_id: int) -> None:
        self._wanted[thread_id] = _Wanted(is_urgent=True)
        self._wake.set()

    def _due(self) -> list[int]:
        now = time.monotonic()
        rested = [thread_id for thread_id, wanted in self._wanted.items() if wanted.not_before <= now]
        urgent = [thread_id for thread_id in rested if self._wanted[thread_id].is_urgent]
        return urgent or (rested if self._api.spare("conversations.replies", 0.7) else [])

    async def _read(self, thread_id: int) -> None:
        wanted = self._wanted.pop(thread_id)
        try:
            thread = self._store.threads.get(thread_id)
            for event in await self._history.after(thread, max(thread.since_ts, thread.read_after_ts, key=Decimal)):
                self._receive({**event, "channel": thread.channel})
        except Exception as error:
            if wanted.failures >= MAX_FAILURES:
                log.error("Gave up catching up on thread %d: %r", thread_id, error)
                return
            rest = min(2.0**wanted.failures, LONGEST_REST)
            trace = None if isinstance(error, SlackError) else error
            log.warning(
                "Could not catch up on thread %d: %r. Next try in %.0f s", thread_id, error, rest, exc_info=trace
            )
            if not self._wanted.get(thread_id, _Wanted()).is_urgent:
                later = time.monotonic() + rest
                self._wanted[thread_id] = replace(wanted, failures=wanted.failures + 1, not_before=later)
