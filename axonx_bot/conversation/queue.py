"""One turn at a time in each thread, in order. Whatever happens to a turn, its thread hears how it ended."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager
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
        self._limit = parts.settings.file.turns.max_concurrent
        self.lanes = Lanes(self._due, self._serve, parts.store.listen(), self._limit)

    def has_turn(self, thread_id: int) -> bool:
        return bool(self._store.turns.open_in(thread_id) or self._store.inbox.in_state(thread_id, ItemState.WAITING))

    def must_wait(self, thread_id: int) -> bool:
        due = self._due()
        return thread_id in due or len(due) >= self._limit

    def stop(self, thread_id: int) -> bool:
        """End the thread's turn, or the one that is about to begin. False if there is none."""
        turn = self._store.turns.open_in(thread_id) or self._begin(thread_id)
        if turn is None or turn.state is not TurnState.RUNNING:
            return False
        self._store.turns.update(turn.id, ending=Ending.STOPPED)
        if run := self._running.get(thread_id):
            run.stop()
        return True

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
        turn = self._store.turns.open_in(thread_id) or self._begin(thread_id)
        if turn is None:
            return
        logs.turn_id.set(turn.id)
        if self._parts.pool.tools is None and turn.ending is None:
            self._store.outbox.notice(thread_id, f"down-{turn.id}", Notice(self._parts.words("turn.waiting_for_axonx")))
            raise Later(1)
        self._parts.held.close(thread_id)
        is_first_try = turn.state is TurnState.RUNNING and not turn.attempts
        asked_at = self._store.inbox.of_turn(turn.id)[-1].received_at if is_first_try else None
        async with self._parts.chat.reply(self._store.threads.get(thread_id), turn, asked_at) as reply:
            if turn.state is TurnState.RUNNING:
                await self._answer(turn, reply)
            await self._deliver(self._store.turns.get(turn.id), reply)
        await tidy(self._parts, turn)

    def _begin(self, thread_id: int) -> Turn | None:
        """Waiting messages in a row from one person make one turn, along with the context so far."""
        store = self._store
        if not (waiting := store.inbox.in_state(thread_id, ItemState.WAITING)):
            return None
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
        store, daily_cap = self._store, self._parts.settings.file.spending.per_day_usd
        ending = turn.ending or (Ending.CRASHED if turn.attempts >= MAX_ATTEMPTS else None)
        if not ending and daily_cap and store.turns.cost_since(store.now() // DAY * DAY) >= daily_cap:
            ending = Ending.DAY_CAP
        if ending:
            return store.turns.update(turn.id, state=TurnState.ANSWERED, ending=ending)
        store.turns.update(turn.id, attempts=turn.attempts + 1)
        run = self._running[turn.thread_id] = TurnRun(self._parts, self._router, turn, reply)
        try:
            await run.run()
        except asyncio.CancelledError:
            store.turns.update(turn.id, attempts=turn.attempts)  # an orderly shutdown is not the turn's fault
            raise
        finally:
            del self._running[turn.thread_id]
            self._parts.held.close(turn.thread_id)
        return None

    async def _deliver(self, turn: Turn, reply: Reply) -> None:
        store, ending, error, last_ts = self._store, turn.ending or Ending.ANSWERED, turn.error, None
        try:
            last_ts = await reply.finish(turn.answer)
        except Undeliverable as refusal:
            ending, error = Ending.UNDELIVERED, str(refusal)
        with store.write():
            store.turns.update(turn.id, state=TurnState.DONE, ending=ending, finished_at=store.now())
            store.outbox.draw(turn.thread_id, Kind.STATUS)
            if last_ts:
                store.threads.update(turn.thread_id, answered_ts=last_ts)
            if turn.session_id is None:
                store.inbox.put_back_news(turn.id)
            if ending is not Ending.ANSWERED:
                spending = self._parts.settings.file.spending
                text = self._parts.words(f"turn.{ending}", per_turn=spending.per_turn_usd, per_day=spending.per_day_usd)
                private = turn.user if ending is Ending.UNDELIVERED else ""
                notice = Notice(text, error, only_for=private, in_channel=bool(private))
                store.outbox.notice(turn.thread_id, f"turn-{turn.id}", notice)
        metrics.turns.labels(ending).inc()
        log.info("ended: %s", ending)
