"""Events that bring a message. Each is committed before its handler returns, and so before Slack is acknowledged."""

from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from axonx_bot.conversation import Reception
from axonx_bot.conversation.controls import Control
from axonx_bot.ops.recording import Recorder
from axonx_bot.slack.api import Api, Identity
from axonx_bot.slack.history import History
from axonx_bot.slack.intake.catch_up import CatchUp
from axonx_bot.slack.intake.messages import message_of
from axonx_bot.store import Store
from axonx_bot.store.inbox import Addressee, Message

MAX_EARLY_REPLIES = 1000
_RECORDED = ("type", "subtype", "channel", "user", "ts", "thread_ts", "text", "attachments", "files")


class Events:
    def __init__(self, reception: Reception, store: Store, api: Api, me: Identity, recorder: Recorder) -> None:
        self._reception, self._store, self._api, self._me, self._recorder = reception, store, api, me, recorder
        self._catch_up = CatchUp(store, api, History(api, me), self.message)
        self.lanes = self._catch_up.lanes
        # Threads with a reply but no mention yet.
        self._early_replies: deque[tuple[str, str]] = deque(maxlen=MAX_EARLY_REPLIES)
        self._started_at = store.now()

    def message(self, event: Mapping[str, Any], is_retry: bool = False) -> None:
        if event.get("subtype") == "message_deleted":
            self._deleted(event)
        elif message := message_of(event, self._me.user):
            self._receive(event, message, is_retry)

    def stop_pressed(self, event: Mapping[str, Any]) -> None:
        """The same as typing `stop`, so it obeys `access` and survives a crash."""
        if self._store.threads.at(event.get("channel", ""), event.get("thread_ts", "")):
            text = f"<@{self._me.user}> {Control.STOP}"
            typed = {**event, "type": "message", "ts": event.get("event_ts"), "text": text}
            if message := message_of(typed, self._me.user):
                self._receive(typed, replace(message, addressee=Addressee.STOP_BUTTON), is_retry=False)

    def reconnected(self) -> None:
        """Slack retries for five minutes at most, so whatever came during a longer gap is only in history."""
        self._catch_up.recent_threads()

    def _receive(self, event: Mapping[str, Any], message: Message, is_retry: bool) -> None:
        place = (message.channel, message.thread_ts)
        before = self._store.threads.at(*place)
        if thread := self._reception.receive(message):
            self._recorder.write("event", event={key: event[key] for key in _RECORDED if key in event})
            # Events can come out of order, and a reply that came before its mention was not kept.
            is_late = is_retry or float(message.ts) < self._started_at
            if thread.since_ts != before.since_ts if before else is_late or place in self._early_replies:
                self._catch_up.urgently(thread.id)
        elif not before and message.ts != message.thread_ts:
            self._early_replies.append(place)

    def _deleted(self, event: Mapping[str, Any]) -> None:
        ts = event.get("deleted_ts", "")
        thread_ts = (event.get("previous_message") or {}).get("thread_ts") or ts
        if thread := self._store.threads.at(event.get("channel", ""), thread_ts):
            with self._store.write(durable=True):
                self._store.inbox.withdraw(thread.id, ts)
                if ts == thread.ts:
                    self._store.threads.mark_deleted(thread.id)
