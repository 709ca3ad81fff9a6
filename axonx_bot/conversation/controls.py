"""Obeys the control words. Each is a whole message, works in either language, and never calls the model."""

from enum import StrEnum

from axonx_bot.conversation.direct_messages import MAX_THREADS
from axonx_bot.conversation.queue import TurnQueue
from axonx_bot.conversation.retention import Retention
from axonx_bot.gate.kept_files import KeptFiles
from axonx_bot.store import Store
from axonx_bot.store.inbox import Addressee, Item, ItemState
from axonx_bot.store.outbox import Kind, Notice
from axonx_bot.store.threads import Thread
from axonx_bot.store.turns import Ending
from axonx_bot.support.text import fold
from axonx_bot.support.workers import RetryAfter
from axonx_bot.wording import LANGUAGES, Words

CONFIRM_SECONDS = 3600
_QUESTION = "forget-all"  # The outbox keeps the question under this key, so it can be confirmed after a restart.


class Control(StrEnum):
    STOP = "stop"
    MUTE = "mute"
    FORGET = "forget"
    FORGET_ALL = "forget_all"
    TRACE = "trace"
    HELP = "help"


_SPELLINGS = {
    word: control
    for control in Control
    for language in LANGUAGES
    for word in Words(language)(f"word.{control}").split(", ")
}


def control_in(text: str) -> Control | None:
    return _SPELLINGS.get(" ".join(fold(text).strip(" \n.,:!?。`*_").split()))


class Controls:
    def __init__(self, store: Store, queue: TurnQueue, retention: Retention, files: KeptFiles, words: Words) -> None:
        self._files = files
        self._store, self._queue, self._retention, self._words = store, queue, retention, words

    async def obey(self, control: Control, thread: Thread, item: Item) -> None:
        """The word is discarded last, so after a crash it is obeyed again."""
        others = self._main_box_threads(thread, item)
        is_muting = control is Control.MUTE and others is None
        match control:
            case Control.STOP:
                notice = self._stop(thread, item) if others is None else self._stop_all(others, item)
            case Control.FORGET_ALL if question := self._question_answered_by(thread, item):
                notice = await self._forget_all(question, item)
            case Control.FORGET | Control.FORGET_ALL if others is not None:
                notice = self._ask_to_forget_all(thread, others)
            case Control.FORGET_ALL:
                notice = Notice(self._words("control.forget_all_where" if thread.is_direct else "control.forget_where"))
            case Control.FORGET:
                notice = await self._forget(thread, item)
            case Control.HELP if others is not None:
                notice = Notice(self._words("control.help_main_box"))
            case Control.TRACE:
                notice = self._trace(others or [thread])
            case Control.MUTE if not is_muting:
                notice = Notice(self._words("control.mute_where"))
            case Control.MUTE | Control.HELP:
                notice = Notice(self._words(f"control.{control}"))
        with self._store.write():
            self._store.inbox.discard(item.id)
            if is_muting or item.addressee is Addressee.BOT:
                self._store.threads.set_following(thread.id, not is_muting)
            if notice:
                self._store.outbox.notice(thread.id, f"message-{item.id}", notice)

    def _main_box_threads(self, thread: Thread, item: Item) -> list[Thread] | None:
        """A word in the main box of a direct message acts on the threads before it. None for a word said elsewhere."""
        if not (thread.is_direct and item.ts == thread.ts):
            return None
        others = [other for other in self._store.threads.in_channel(thread.channel) if other.ts < thread.ts]
        if {other.id for other in others} & set(self._store.inbox.threads_with(ItemState.NEW)):
            # Each thread is dispatched by itself, and the earlier message is still waiting for that.
            raise RetryAfter(0.05)
        return others

    def _stop(self, thread: Thread, item: Item) -> Notice | None:
        """A turn that is stopped says so itself."""
        if self._queue.has_turn(thread.id):
            self._queue.stop(thread.id, said_at=item.position)
            return None
        self._store.outbox.draw(thread.id, Kind.STATUS)  # Slack's Stop button shows only while the status is wrong.
        return Notice(self._words("control.nothing_to_stop"))

    def _stop_all(self, threads: list[Thread], item: Item) -> Notice:
        is_stopping = False
        for thread in self._busy(threads):
            self._queue.stop(thread.id, said_at=item.position)
            turn = self._store.turns.open_in(thread.id)
            is_stopping |= turn is None or turn.ending is Ending.STOPPED
        return Notice(self._words("control.stopping" if is_stopping else "control.nothing_to_stop"))

    async def _forget(self, thread: Thread, item: Item) -> Notice:
        if item.ts == thread.ts:
            return Notice(self._words("control.forget_where"))
        if self._busy([thread]):
            return Notice(self._words("control.forget_busy"))
        text = self._words("control.forget") + await self._erase([thread], item.ts)
        if thread.is_direct and self._store.threads.in_channel(thread.channel)[0].id != thread.id:
            text += " " + self._words("control.forget_copies")
        return Notice(text)

    def _ask_to_forget_all(self, thread: Thread, others: list[Thread]) -> Notice | None:
        if self._busy(others):
            return Notice(self._words("control.forget_busy"))
        if not (count := sum(map(self._has_text, others))):
            return Notice(self._words("control.forget_nothing"))
        self._store.outbox.notice(thread.id, _QUESTION, Notice(self._words("control.forget_all_ask", count=count)))
        return None

    def _question_answered_by(self, thread: Thread, item: Item) -> Thread | None:
        """Gives the thread in which this person was last asked whether to forget all, if that was within the hour."""
        if not thread.is_direct or item.app:
            return None
        for other in self._store.threads.in_channel(thread.channel):
            is_recent = 0 < item.position - float(other.ts) <= CONFIRM_SECONDS
            if is_recent and other.started_by == item.user and self._store.outbox.notice_under(other.id, _QUESTION):
                return other
        return None

    async def _forget_all(self, question: Thread, confirmation: Item) -> Notice:
        """A session cannot lose only its start, so a thread in which the person has written since is kept whole."""
        everything = self._store.threads.in_channel(question.channel)
        newer = {each.id for each in everything if self._store.inbox.has_text_after(each.id, question.ts, confirmation)}
        threads = [each for each in everything if each.ts < question.ts and each.id not in newer]
        threads, kept = list(filter(self._has_text, threads)), len(newer)
        if self._busy(threads):
            return Notice(self._words("control.forget_busy"))
        done = self._words("control.forget_all_but", count=kept) if kept else self._words("control.forget_all")
        return Notice(done + await self._erase(threads, question.ts))

    async def _erase(self, threads: list[Thread], read_after_ts: str | None) -> str:
        """Gives sentences to add to the answer, which say what remains for now."""
        is_wiped, notes = True, []
        for thread in threads:
            if self._queue.has_turn(thread.id):  # It woke while the last one was erased, so `obey` begins again.
                raise RetryAfter(0)
            notes += self._files.forget(thread.id)
            is_wiped = await self._retention.forget(thread.id, read_after_ts)
        notes += [] if is_wiped else [self._words("control.forget_later")]
        return "".join(f" {note}" for note in dict.fromkeys(notes))

    def _has_text(self, thread: Thread) -> bool:
        return bool(thread.title or thread.session_id) or self._store.inbox.has_text(thread.id)

    def _busy(self, threads: list[Thread]) -> list[Thread]:
        ids = {*self._store.turns.threads_with_open_turn(), *self._store.inbox.threads_with(ItemState.WAITING)}
        return [thread for thread in threads if thread.id in ids]

    def _trace(self, threads: list[Thread]) -> Notice:
        recent = sorted(threads, key=lambda thread: thread.active_at)[-MAX_THREADS:]
        turns = [turn for thread in recent for turn in self._store.turns.latest(thread.id, 1)]
        if not turns:
            return Notice(self._words("trace.none"))
        last = max(turns, key=lambda turn: turn.id)
        return Notice(self._words("trace.title", turn=last.id), detail="\n".join(last.steps))
