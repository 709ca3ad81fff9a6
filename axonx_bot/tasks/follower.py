"""Polls each machine for the runs that threads follow, and writes down only what has changed."""

import asyncio
import logging
import time

from axonx_bot.approvals import Refusal
from axonx_bot.jobs import Refused, Service, ServiceError, Status
from axonx_bot.jobs.client import LOOK_SECONDS
from axonx_bot.redact import Redactor
from axonx_bot.store import Store
from axonx_bot.store.outbox import Kind
from axonx_bot.store.runs import Progress, Run, RunState
from axonx_bot.tasks.endings import Endings
from axonx_bot.tasks.results import Results
from axonx_bot.tasks.status import progress_of, state_of
from axonx_bot.wording import Words
from axonx_bot.workers import Lanes, Later

log = logging.getLogger(__name__)

POLL_SECONDS = 1.0
DOUBT_SECONDS = 2.0
# A name that is being reused is missing for a moment, a worker that exits is unmanaged for one, and a call can drop.
_DOUBTFUL = (RunState.DELETED, RunState.DETACHED, RunState.UNREACHABLE)


class Follower:
    def __init__(
        self, store: Store, service: Service, results: Results, redactor: Redactor, words: Words, follow_up: bool
    ) -> None:
        self._store, self._service, self._redactor, self._words = store, service, redactor, words
        self._endings = Endings(store, results, words, follow_up)
        self._doubts: dict[int, tuple[RunState, float]] = {}  # a run's doubtful state, and since when
        self.lanes = Lanes(store.runs.targets, self._poll, store.listen())

    async def watch(self, thread_id: int, user: str, target: str, task_id: str) -> Refusal | None:
        """Follow a Task that was started elsewhere. One that has ended is refused: its news would start a turn."""
        status = await self._service.status(task_id, target)
        if status is None or state_of(status).has_ended:
            return Refusal(self._words("plan.not_running"))
        with self._store.write():
            if run_id := self._store.runs.add(thread_id, None, target, status["task_id"], status["run_id"], user):
                progress = progress_of(status, self._store.now(), self._redactor)
                self._store.runs.update(run_id, state=state_of(status), progress=progress)
                self._store.outbox.draw(thread_id, Kind.WATCH, run_id)
        return None

    async def _poll(self, target: str) -> None:
        runs = self._store.runs.active_on(target)
        try:
            if runs:
                await self._check_all(runs, target)
        except ServiceError:
            for run in self._store.runs.active_on(target):
                self._show(run, RunState.UNREACHABLE, run.progress)
        self._endings.tell_agent()
        raise Later(POLL_SECONDS + len(runs) / 100)

    async def _check_all(self, runs: list[Run], target: str) -> None:
        """One call covers all that still run, however many there are. Only the others are asked for by name."""
        query = {"state": "running", "detail": "full"}
        answer = await self._service.call("list_task_statuses", query, target, LOOK_SECONDS)
        running = {status["task_id"]: status for status in answer}
        for run in runs:
            try:
                await self._check(run, running.get(run.task_id) or await self._service.status(run.task_id, target))
            except Refused as refusal:
                log.warning("AxonX gives no status of %s: %s", run.task_id, refusal)
            except ServiceError:
                raise
            except Exception:
                log.exception("Could not follow %s", run.task_id)
            await asyncio.sleep(0)  # replies get their turn between runs

    async def _check(self, run: Run, status: Status | None) -> None:
        if status is None or status["run_id"] != run.run_id:
            state, progress = RunState.REPLACED if status else RunState.DELETED, Progress()
        else:
            state, progress = state_of(status), progress_of(status, self._store.now(), self._redactor)
            # The bot's own runs were all started by the service, so one that it does not manage has outlived it.
            if state is RunState.RUNNING and run.proposal_id and not status.get("managed_run_id"):
                state = RunState.DETACHED
        if not state.has_ended:
            self._show(run, state, progress)
        elif self._is_sure(run, state):
            await self._endings.record(run, state, progress, status)
            self._doubts.pop(run.id, None)

    def _show(self, run: Run, state: RunState, progress: Progress) -> None:
        if self._is_sure(run, state) and (state, progress) != (run.state, run.progress):
            with self._store.write():
                self._store.runs.update(run.id, state=state, progress=progress)
                self._store.outbox.draw(run.thread_id, *run.card, urgent=False)

    def _is_sure(self, run: Run, state: RunState) -> bool:
        """A doubtful state is believed once it has lasted."""
        doubted, since = self._doubts.pop(run.id, (None, 0.0))
        if state not in _DOUBTFUL:
            return True
        now = time.monotonic()
        since = since if doubted is state else now
        self._doubts[run.id] = (state, since)
        return now - since >= DOUBT_SECONDS
