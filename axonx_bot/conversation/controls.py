"""The control words. Each is a whole message, works in either language, and never calls the model."""

from enum import StrEnum

from axonx_bot.conversation.forgetting import Forgetting
from axonx_bot.conversation.queue import TurnQueue
from axonx_bot.store import Store
from axonx_bot.store.inbox import Addressee, Item
from axonx_bot.store.outbox import Kind, Notice
from axonx_bot.store.threads import Thread
from axonx_bot.support.text import fold
from axonx_bot.wording import LANGUAGES, Words


class Control(StrEnum):
    STOP = "stop"
    MUTE = "mute"
    FORGET = "forget"
    TRACE = "trace"
    HELP = "help"


_SPELLINGS = {
    word: control
    for control in Control
    for language in LANGUAGES
    for word in Words(language)(f"word.{control}").split()
}


def control_in(text: str) -> Control | None:
    return _SPELLINGS.get(fold(text).strip(" \n.,:!?。`*_"))


class Controls:
    def __init__(self, store: Store, queue: TurnQueue, forgetting: Forgetting, words: Words) -> None:
        self._store, self._queue, self._forgetting, self._words = store, queue, forgetting, words

    async def obey(self, control: Control, thread: Thread, item: Item) -> None:
        """The word is discarded last, so after a crash it is obeyed again."""
        match control:
            case Control.STOP:
                notice = self._stop(thread, item)
            case Control.FORGET:
                notice = await self._forget(thread, item)
            case Control.TRACE:
                notice = self._trace(thread)
            case Control.MUTE | Control.HELP:
                notice = Notice(self._words(f"control.{control}"))
        with self._store.write():
            self._store.inbox.discard(item.id)
            if control is Control.MUTE or item.addressee is Addressee.BOT:
                self._store.threads.set_following(thread.id, control is not Control.MUTE)
            if notice:
                self._store.outbox.notice(thread.id, f"message-{item.id}", notice)

    def _stop(self, thread: Thread, item: Item) -> Notice | None:
        """A turn that is stopped says so itself."""
        if self._queue.has_turn(thread.id):
            self._queue.stop(thread.id, said_at=item.position)
            return None
        self._store.outbox.draw(thread.id, Kind.STATUS)  # Slack's Stop button shows only while the status is wrong
        return Notice(self._words("control.nothing_to_stop"))

    async def _forget(self, thread: Thread, item: Item) -> Notice:
        if item.ts == thread.ts:
            return Notice(self._words("control.forget_where"))
        if self._queue.has_turn(thread.id):
            return Notice(self._words("control.forget_busy"))
        is_wiped = await self._forgetting.forget(thread.id, read_after_ts=item.ts)
        return Notice(self._words("control.forget" if is_wiped else "control.forget_later"))

    def _trace(self, thread: Thread) -> Notice:
        turns = self._store.turns.latest(thread.id, 1)
        if not turns:
            return Notice(self._words("trace.none"))
        return Notice(self._words("trace.title", turn=turns[0].id), detail="\n".join(turns[0].steps))
