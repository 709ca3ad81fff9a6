"""Events that bring a message. Each is committed before its handler returns, and so before Slack is acknowledged."""

import asyncio
import logging
from collections import deque
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from axonx_bot.conversation import Reception
from axonx_bot.conversation.controls import Control
from axonx_bot.ops.recording import Recorder
from axonx_bot.slack.api import Api, Identity, SlackErrorAnswer
from axonx_bot.slack.history import History
from axonx_bot.slack.intake.messages import message_of
from axonx_bot.store import Store
from axonx_bot.store.inbox import Message
from axonx_bot.support.workers import Lanes

log = logging.getLogger(__name__)

RECENT_SECONDS = 24 * 3600
MAX_CAUGHT_UP = 200
MAX_EARLY_REPLIES = 1000
_RECORDED = ("type", "subtype", "channel", "user", "ts", "thread_ts", "text", "attachments", "files")


class Events:
    def __init__(self, reception: Reception, store: Store, api: Api, me: Identity, recorder: Recorder) -> None:
        self._reception, self._store, self._api, self._me, self._recorder = reception, store, api, me, recorder
        self._history = History(api, me)
        # Threads with a reply but no mention yet.
        self._early_replies: deque[tuple[str, str]] = deque(maxlen=MAX_EARLY_REPLIES)
        self._to_catch_up: dict[int, bool] = {}  # threads to catch up, and whether someone may be waiting there
        self._started_at = store.now()
        self._wake = asyncio.Event()
        self.lanes = Lanes(self._due, self._catch_up, self._wake, limit=2)

    def message(self, event: Mapping[str, Any], is_retry: bool = False) -> None:
        if event.get("subtype") == "message_deleted":
            self._deleted(event)
        elif message := message_of(event, self._me.user):
            self._receive(event, message, is_retry)

    def stop_pressed(self, event: Mapping[str, Any]) -> None:
        """The same as typing `stop`, so it obeys `access` and survives a crash."""
        if self._store.threads.at(event.get("channel", ""), event.get("thread_ts", "")):
            text = f"<@{self._me.user}> {Control.STOP}"
            self.message({**event, "type": "message", "ts": event.get("event_ts"), "text": text})

    def reconnected(self) -> None:
        """Slack retries for five minutes at most, so whatever came during a longer gap is only in history."""
        for thread in self._store.threads.recently_active(RECENT_SECONDS, MAX_CAUGHT_UP):
            self._queue_catch_up(thread.id)

    def _receive(self, event: Mapping[str, Any], message: Message, is_retry: bool) -> None:
        place = (message.channel, message.thread_ts)
        was_known = self._store.threads.at(*place) is not None
        if thread := self._reception.receive(message):
            self._recorder.write("event", event={key: event[key] for key in _RECORDED if key in event})
            # Events can come out of order, and a reply that came before its mention was not kept.
            is_late = is_retry or float(message.ts) < self._started_at
            if not was_known and (is_late or place in self._early_replies):
                self._queue_catch_up(thread.id, urgent=True)
        elif not was_known and message.ts != message.thread_ts:
            self._early_replies.append(place)

    def _deleted(self, event: Mapping[str, Any]) -> None:
        ts = event.get("deleted_ts", "")
        thread_ts = (event.get("previous_message") or {}).get("thread_ts") or ts
        if thread := self._store.threads.at(event.get("channel", ""), thread_ts):
            with self._store.write(durable=True):
                self._store.inbox.withdraw(thread.id, ts)
                if ts == thread.ts:
                    self._store.threads.mark_deleted(thread.id)

    def _queue_catch_up(self, thread_id: int, urgent: bool = False) -> None:
        self._to_catch_up[thread_id] = urgent or self._to_catch_up.get(thread_id, False)
        self._wake.set()

    def _due(self) -> list[int]:
        urgent = [thread_id for thread_id, is_urgent in self._to_catch_up.items() if is_urgent]
        return urgent or (list(self._to_catch_up) if self._api.spare("conversations.replies", 0.7) else [])

    async def _catch_up(self, thread_id: int) -> None:
        urgent = self._to_catch_up.pop(thread_id)
        thread = self._store.threads.get(thread_id)
        try:
            for event in await self._history.after(thread, max(thread.since_ts, thread.read_after_ts, key=Decimal)):
                # An edit is no new message, but a missed message is still missed after it has been edited.
                self.message({**event, "channel": thread.channel, "edited": None})
        except SlackErrorAnswer as refusal:
            log.warning("Could not catch up on a thread in %s: %s", thread.channel, refusal)
        except Exception:
            self._queue_catch_up(thread_id, urgent)
            raise
