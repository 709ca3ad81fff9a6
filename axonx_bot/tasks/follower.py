"""Polls each machine for the runs that threads follow. An ending is written once, with all that it sets off."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import replace
from itertools import groupby

from axonx_bot.approvals import Refusal
from axonx_bot.approvals.planner import is_active
from axonx_bot.jobs import LOCAL, Refused, Service, ServiceError, Status
from axonx_bot.jobs.client import LOOK_SECONDS
from axonx_bot.redact import Redactor
from axonx_bot.store import Store
from axonx_bot.store.outbox import Kind, Notice
from axonx_bot.store.runs import Progress, Run, RunState
from axonx_bot.tasks.results import Results
from axonx_bot.tasks.status import progress_of, state_of, useful_lines
from axonx_bot.wording import Words
from axonx_bot.workers import Lanes, Later

log = logging.getLogger(__name__)

POLL_SECONDS = 1.0
TOGETHER_SECONDS = 2.5
"""Endings this close together reach the agent in one turn."""
POSTING_SECONDS = 10.0
"""How long the agent's turn waits for the ending and the report to be posted above it."""


class Follower:
    def __init__(
        self, store: Store, service: Service, results: Results, redactor: Redactor, words: Words, follow_up: bool
    ) -> None:
        self._store, self._service, self._results = store, service, results
        self._redactor, self._words, self._follow_up = redactor, words, follow_up
        self.lanes = Lanes(store.runs.targets, self._poll, store.listen())

    async def watch(self, thread_id: int, user: str, target: str, task_id: str) -> Refusal | None:
        """Follow a Task that was started elsewhere. One that has ended is refused: its news would start a turn."""
        status = await self._service.status(task_id, target)
        if status is None or not is_active(status):
            return Refusal(self._words("plan.not_running"))
        with self._store.write():
            if run_id := self._store.runs.add(thread_id, None, target, status["task_id"], status["run_id"], user):
                self._store.outbox.draw(thread_id, Kind.WATCH, run_id)
        return None

    async def _poll(self, target: str) -> None:
        runs = self._store.runs.active_on(target)
        try:
            # One call covers all that still run, however many there are.
            query = {"state": "running", "detail": "full"}
            running = await self._service.call("list_task_statuses", query, target, LOOK_SECONDS) if runs else []
            statuses = {status["task_id"]: status for status in running}
            for run in runs:
                with suppress(Refused):
                    await self._update(run, statuses.get(run.task_id) or await self._status(run))
        except ServiceError:
            for run in self._store.runs.active_on(target):
                self._show(run, RunState.UNREACHABLE, run.progress)
        self._tell_agent()
        raise Later(POLL_SECONDS + len(runs) / 100)

    async def _status(self, run: Run) -> Status | None:
        """A name that is being submitted again is missing for a moment, which is not a deletion."""
        if status := await self._service.status(run.task_id, run.target):
            return status
        await asyncio.sleep(POLL_SECONDS)
        return await self._service.status(run.task_id, run.target)

    async def _update(self, run: Run, status: Status | None) -> None:
        if status is None or status["run_id"] != run.run_id:
            return self._end(run, RunState.REPLACED if status else RunState.DELETED, Progress())
        state, progress = state_of(status), progress_of(status, self._store.now(), self._redactor)
        if not state.has_ended:
            return self._show(run, state, progress)
        if state is RunState.FAILED:
            with suppress(Refused):
                tail = await self._service.call(
                    "read_task_log", {"task_id": run.task_id, "run_id": run.run_id}, run.target
                )
                progress = replace(progress, log_tail=useful_lines(tail, self._redactor))
        figures = ""
        if state is RunState.SUCCEEDED and status["task_type"] == "backtest":
            report = await self._results.post_report(run.thread_id, f"run-{run.id}", status, run.target)
            if not isinstance(report, Refusal):
                progress, figures = replace(progress, outputs=""), report
        return self._end(run, state, progress, figures)

    def _show(self, run: Run, state: RunState, progress: Progress) -> None:
        if (state, progress) != (run.state, run.progress):
            with self._store.write():
                self._store.runs.update(run.id, state=state, progress=progress)
                self._redraw(run, urgent=False)

    def _end(self, run: Run, state: RunState, progress: Progress, figures: str = "") -> None:
        facts = {
            "Step": progress.step,
            "Error": progress.error,
            "Last log lines": progress.log_tail,
            "Outputs": progress.outputs,
            "Report, already posted": figures,
        }
        outcome = f"Task {run.task_id} on {run.target or LOCAL} {Words('en')(f'ended.{state}')}"
        news = "\n".join([outcome, *(f"{name}: {fact}" for name, fact in facts.items() if fact)])
        notice = Notice(f"`{run.task_id}` {self._words(f'ended.{state}')}", mention=[run.requester])
        with self._store.write():
            self._store.runs.update(run.id, state=state, progress=progress, ended_at=self._store.now(), news=news)
            self._redraw(run, urgent=True)
            self._store.outbox.notice(run.thread_id, f"ended-{run.id}", notice)
            if run.proposal_id:
                proposal = self._store.proposals.get(run.proposal_id)
                self._store.audit.add(f"task_{state}", proposal, detail=progress.error, run_id=run.run_id)
        log.info("Task %s: %s", run.task_id, state)

    def _redraw(self, run: Run, urgent: bool) -> None:
        kind, key = (Kind.PROPOSAL, run.proposal_id) if run.proposal_id else (Kind.WATCH, run.id)
        self._store.outbox.draw(run.thread_id, kind, key, urgent=urgent)

    def _tell_agent(self) -> None:
        def whose(run: Run) -> tuple[int, str]:
            return run.thread_id, run.requester

        for (thread_id, user), group in groupby(sorted(self._store.runs.untold(), key=whose), whose):
            runs = list(group)
            waited = self._store.now() - max(run.ended_at or 0 for run in runs)
            more_may_end = any(run.thread_id == thread_id for run in self._store.runs.active_of(user))
            is_posting = any(row.is_new_message and row.thread_id == thread_id for row in self._store.outbox.due())
            if (more_may_end and waited < TOGETHER_SECONDS) or (is_posting and waited < POSTING_SECONDS):
                continue
            with self._store.write():
                for run in runs:
                    self._store.inbox.add_news(thread_id, user, run.news, starts_turn=self._follow_up)
                    self._store.runs.update(run.id, told=True, news="")
