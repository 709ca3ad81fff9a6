"""Deletes kept attachments once nothing needs them, and has their copies in AxonX deleted too."""

import asyncio

from axonx_bot.actions import Resources
from axonx_bot.gate.kinds import Kinds
from axonx_bot.gate.transitions import Transitions
from axonx_bot.store import Store
from axonx_bot.store.attachments import Hold
from axonx_bot.store.requests import Request, RequestState
from axonx_bot.store.steps import StepState
from axonx_bot.support.workers import Lanes

AFTER_END_SECONDS = 7 * 86400
"""An approved request's files stay for so long after it has ended, so that it can be run again."""
LOOK_SECONDS = 3600
FORGOTTEN_LOOK_SECONDS = 10


class KeptFiles:
    def __init__(
        self, store: Store, transitions: Transitions, kinds: Kinds, resources: Resources, keep_text_for: float
    ) -> None:
        self._store, self._transitions, self._kinds = store, transitions, kinds
        self._files, self._words = resources.files, resources.words
        self._after_end = min(AFTER_END_SECONDS, keep_text_for)
        self.lanes = Lanes(self._due, self._work, asyncio.Event())

    def forget(self, thread_id: int) -> list[str]:
        """Deletes the thread's files now, and closes each card that waits with one. What was approved goes on.

        It gives sentences that say what became of the files.
        """
        store = self._store
        hashes = {hold.sha256 for hold in store.holds.in_thread(thread_id)}
        if not hashes:
            return []
        with store.write(durable=True):
            for request in store.requests.open_in(thread_id):
                if request.attachments and request.state is RequestState.PENDING:
                    self._transitions.skip(request, self._words("attachment.forgotten"))
            store.holds.forget_thread(thread_id)
        for hold in store.holds.in_thread(thread_id):
            self._review(hold)
        left = [hold for sha256 in hashes for hold in store.holds.of_bytes(sha256)]
        needing = sorted({hold.request_id for hold in left if hold.request_id and hold.thread_id == thread_id})
        notes = [self._words("attachment.still_needed", number=number) for number in needing]
        if any(hold.thread_id != thread_id for hold in left):
            notes.append(self._words("attachment.held_elsewhere"))
        return notes or [self._words("attachment.deleted")]

    def _due(self) -> list[int]:
        due = self._store.holds.due()
        return [hold.id for hold in due] if due and self._store.clock.is_trusted() else []

    async def _work(self, id: int) -> None:
        for hold in self._store.holds.due():
            if hold.id == id:
                self._review(hold)

    def _review(self, hold: Hold) -> None:
        store, now = self._store, self._store.now()
        request = store.requests.get(hold.request_id) if hold.request_id else None
        if request and self._is_needed(request):
            pause = FORGOTTEN_LOOK_SECONDS if hold.is_forgotten else min(LOOK_SECONDS, self._after_end)
            store.holds.look_later(hold.id, now, now + pause)
            return
        if request and request.state is RequestState.APPROVED and not hold.is_forgotten:
            ended_at = max(hold.needed_at, request.changed_at, *(run.ended_at or 0 for run in request.runs.values()))
            if now < ended_at + self._after_end:
                store.holds.look_later(hold.id, ended_at, min(ended_at + self._after_end, now + LOOK_SECONDS))
                return
        # The bytes go before their last hold, so that a kill leaves none that nothing would delete.
        if len(store.holds.of_bytes(hold.sha256)) == 1:
            self._files.path(hold.sha256).unlink(missing_ok=True)
        with store.write():
            store.holds.remove(hold.id)
            if request:
                store.uploads.discard_of_request(request.id)

    def _is_needed(self, request: Request) -> bool:
        if request.status is StepState.STANDING:
            return self._kinds.of(request).stands(request)
        return not request.is_all_over
