"""One turn at a time in each thread, in order. Whatever happens to a turn, its thread hears how it ended."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import takewhile

from axonx_bot import logs, metrics
from axonx_bot.conversation.context import tidy
from axonx_bot.conversation.parts import Parts, Reply, Undeliverable
from axonx_bot.conversation.routes import Router
from axonx_bot.conversation.turn import TurnRun
from axonx_bot.store.inbox import ItemState
from axonx_bot.store.outbox import Kind, Notice
from axonx_bot.store.turns import Ending, Turn, TurnState
from axonx_bot.workers import Lanes, Later

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 2
MAX_JOINED = 20
DAY = 86400


class TurnQueue:
    def __init__(self, parts: Parts, router: Router) -> None:
        self._parts, self._store, self._router = parts, parts.store, router
        self._running: dict[int, TurnRun] = {}
        self._paused: set[int] = set()
        self._tidying: set[int] = set()
        self._limit = parts.settings.file.turns.max_concurrent
        self.lanes = Lanes(self._due, self._serve, parts.store.listen(), self._limit)

    def has_turn(self, thread_id: int) -> bool:
        return bool(self._store.turns.open_in(thread_id) or self._store.inbox.in_state(thread_id, ItemState.WAITING))

    def must_wait(self, thread_id: int) -> bool:
        ahead = {*self._due(), *self._tidying}
        return thread_id in ahead or len(ahead) >= self._limit

    def stop(self, thread_id: int, said_at: float) -> None:
        """End the thread's turn, or the one that is next. A `stop` that arrives late ends no turn asked after it."""
        store = self._store
        turn = store.turns.open_in(thread_id)
        items = store.inbox.of_turn(turn.id) if turn else store.inbox.in_state(thread_id, ItemState.WAITING)
        asking = [item for item in items if item.is_asking or not turn]
        if all(item.ts and item.position > said_at for item in asking):
            return
        if turn is None:  # it has shown nothing, so it need not wait for a free place in order to end
            with store.write():
                self._end(self._begin(thread_id), Ending.STOPPED)
        elif turn.state is TurnState.RUNNING:
            store.turns.update(turn.id, ending=Ending.STOPPED)
            if run := self._running.get(thread_id):
                run.stop()

    @contextmanager
    def paused(self, thread_id: int) -> Iterator[None]:
        self._paused.add(thread_id)
        try:
            yield
        finally:
            self._paused.discard(thread_id)

    async def tidied(self, thread_id: int) -> None:
        """Wait for the summary that may be being written after the thread's last turn."""
        await self.lanes.finished(thread_id)

    def _due(self) -> list[int]:
        threads = (*self._store.turns.threads_with_open_turn(), *self._store.inbox.threads_with(ItemState.WAITING))
        return [thread_id for thread_id in dict.fromkeys(threads) if thread_id not in self._paused]

    async def _serve(self, thread_id: int) -> None:
        store = self._store
        if thread_id in self._paused or not self.has_turn(thread_id):
            return
        begun_earlier = store.turns.open_in(thread_id)
        turn = begun_earlier or self._begin(thread_id)
        logs.turn_id.set(turn.id)
        if self._parts.pool.tools is None and turn.ending is None:
            store.outbox.notice(thread_id, f"down-{turn.id}", Notice(self._parts.words("turn.waiting_for_axonx")))
            raise Later(1)
        self._parts.held.close(thread_id)
        asked_at = None if begun_earlier else store.inbox.of_turn(turn.id)[-1].received_at
        async with self._parts.chat.reply(store.threads.get(thread_id), turn, asked_at) as reply:
            if turn.state is TurnState.RUNNING:
                await self._answer(turn, reply)
            await self._deliver(store.turns.get(turn.id), reply)
        self._tidying.add(thread_id)
        try:
            await tidy(self._parts, turn)
        finally:
            self._tidying.remove(thread_id)

    def _begin(self, thread_id: int) -> Turn:
        """Waiting messages in a row from one person make one turn, along with the context so far."""
        store = self._store
        waiting = store.inbox.in_state(thread_id, ItemState.WAITING)
        user = waiting[0].user
        joined = list(takewhile(lambda item: item.user == user, waiting[:MAX_JOINED]))
        with store.write():
            turn = store.turns.begin(thread_id, user)
            for item in (*store.inbox.in_state(thread_id, ItemState.CONTEXT), *joined):
                store.inbox.update(item.id, state=ItemState.DONE, turn_id=turn.id, is_asking=item in joined)
            store.threads.update(thread_id, active_at=store.now())
            store.outbox.draw(thread_id, Kind.STATUS)
        return turn

    async def _answer(self, turn: Turn, reply: Reply) -> None:
        turns = self._store.turns
        if ending := self._reason_not_to_run(turn):
            turns.update(turn.id, state=TurnState.ANSWERED, ending=ending)
            return
        turns.update(turn.id, attempts=turn.attempts + 1)
        run = self._running[turn.thread_id] = TurnRun(self._parts, self._router, turn, reply)
        try:
            await run.run()
        except asyncio.CancelledError:
            turns.update(turn.id, attempts=turn.attempts)  # an orderly shutdown is not the turn's fault
            raise
        finally:
            del self._running[turn.thread_id]
            self._parts.held.close(turn.thread_id)

    def _reason_not_to_run(self, turn: Turn) -> Ending | None:
        if turn.ending:
            return turn.ending
        if turn.attempts >= MAX_ATTEMPTS:
            return Ending.CRASHED
        cap, midnight = self._parts.settings.file.spending.per_day_usd, self._store.now() // DAY * DAY
        return Ending.DAY_CAP if cap and self._store.turns.cost_since(midnight) >= cap else None

    async def _deliver(self, turn: Turn, reply: Reply) -> None:
        try:
            last_ts = await reply.finish(turn.answer)
        except Undeliverable as refusal:
            self._end(replace(turn, error=str(refusal)), Ending.UNDELIVERED)
            return
        with self._store.write():
            if last_ts:
                self._store.threads.update(turn.thread_id, answered_ts=last_ts)
            self._end(turn, turn.ending or Ending.ANSWERED)

    def _end(self, turn: Turn, ending: Ending) -> None:
        store = self._store
        with store.write():
            store.turns.update(turn.id, state=TurnState.DONE, ending=ending, finished_at=store.now())
            store.outbox.draw(turn.thread_id, Kind.STATUS)
            if turn.session_id is None:
                store.inbox.put_back_context(turn.id)
            if ending is not Ending.ANSWERED:
                store.outbox.notice(turn.thread_id, f"turn-{turn.id}", self._explanation(turn, ending))
        metrics.turns.labels(ending).inc()
        log.info("ended: %s", ending)

    def _explanation(self, turn: Turn, ending: Ending) -> Notice:
        per_turn, per_day = self._parts.pool.turn_cap_usd, self._parts.settings.file.spending.per_day_usd
        text = self._parts.words(f"turn.{ending}", per_turn=f"{per_turn or 0:g}", per_day=f"{per_day or 0:g}")
        if ending is Ending.UNDELIVERED:  # the thread takes no message, so its author hears in the channel
            return Notice(text, turn.error, only_for=turn.user, in_channel=True)
        return Notice(text, turn.error)
