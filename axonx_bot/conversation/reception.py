"""Takes messages in. `receive` only commits, so that Slack can be acknowledged; each is dispatched afterwards.

Dispatching has its own lane for each thread, which is how `stop` gets ahead of the turns that wait.
"""

from dataclasses import replace
from decimal import Decimal

from axonx_bot.approvals.access import Access
from axonx_bot.conversation.controls import Control, Controls, control_in
from axonx_bot.conversation.queue import TurnQueue
from axonx_bot.store import Store
from axonx_bot.store.inbox import Addressee, Item, ItemState, Message
from axonx_bot.store.outbox import Kind, Notice
from axonx_bot.store.threads import Thread
from axonx_bot.support.slack_ids import is_direct
from axonx_bot.support.workers import Lanes, RetryAfter
from axonx_bot.wording import Words

MAX_A_MINUTE = 60
MAX_WAITING = 50


class Reception:
    def __init__(self, store: Store, access: Access, queue: TurnQueue, controls: Controls, words: Words) -> None:
        self._store, self._words, self._access, self._queue = store, words, access, queue
        self._controls = controls
        self.lanes = Lanes(lambda: store.inbox.threads_with(ItemState.NEW), self._dispatch, store.listen())

    def receive(self, message: Message) -> Thread | None:
        """Commit a message, once however often it comes. Gives its thread if the message is new, and is kept."""
        store = self._store
        thread = store.threads.at(message.channel, message.thread_ts)
        opens_direct = is_direct(message.channel) and not (thread and store.inbox.has_messages(thread.id))
        if opens_direct:
            message = replace(message, addressee=Addressee.BOT)
        is_earlier = thread is None or Decimal(message.ts) < Decimal(thread.since_ts)
        if is_earlier and message.addressee is not Addressee.BOT and not is_direct(message.channel):
            return None  # it is from before the bot was mentioned, as far as the events so far can tell
        if (thread and store.inbox.has(thread.id, message.ts)) or store.inbox.has_copy_of(message):
            return None
        with store.write(durable=True):
            thread = thread or store.threads.open(message.channel, message.thread_ts, message.user, message.ts)
            if is_earlier:
                store.threads.set_since(thread.id, message.ts)
            store.inbox.add(thread.id, message)
            store.threads.mark_active(thread.id)
            if opens_direct:
                store.threads.set_following(thread.id, True)
        return store.threads.get(thread.id)

    async def _dispatch(self, thread_id: int) -> None:
        if not (item := self._next(thread_id)):
            return
        refusal = await self._access.refusal(item.user, self._store.threads.get(thread_id).channel)
        if refusal == "access.unknown" and self._queue.is_token_dead():  # the message waits for the token
            raise RetryAfter(2)
        if item != self._next(thread_id):  # meanwhile it was deleted, or an earlier message has arrived
            return
        thread = self._store.threads.get(thread_id)
        is_for_us = (
            thread.following if item.addressee is Addressee.UNSTATED else item.addressee is not Addressee.SOMEONE_ELSE
        )
        control = None if item.files else control_in(item.text)
        if not is_for_us and refusal:
            self._store.inbox.discard(item.id)
        elif not is_for_us:
            self._store.inbox.keep_as_context(item.id)
        elif refusal:
            self._refuse(thread, item, self._words(refusal))
        elif control is not Control.STOP and self._store.inbox.sent_in_minute_before(item) >= MAX_A_MINUTE:
            self._refuse(thread, item, self._words("limit.rate", limit=MAX_A_MINUTE))
        elif control:
            await self._controls.obey(control, thread, item)
        elif len(self._store.inbox.in_state(thread_id, ItemState.WAITING)) >= MAX_WAITING:
            self._refuse(thread, item, self._words("limit.waiting", limit=MAX_WAITING))
        else:
            self._accept(thread, item)

    def _next(self, thread_id: int) -> Item | None:
        return self._store.inbox.first_in_state(thread_id, ItemState.NEW)

    def _accept(self, thread: Thread, item: Item) -> None:
        with self._store.write():
            if self._queue.must_wait(thread.id):
                self._store.outbox.draw(thread.id, Kind.REACTION, item.ts or "")
            self._store.inbox.accept(item.id)
            self._store.threads.set_following(thread.id, True)

    def _refuse(self, thread: Thread, item: Item, reason: str) -> None:
        # Slack does not show a private notice under a message that has no replies.
        to = thread.channel if item.ts == thread.ts else thread.id
        with self._store.write():
            self._store.inbox.discard(item.id)
            self._store.outbox.notice(to, f"message-{item.id}", Notice(reason, only_for=item.user))
