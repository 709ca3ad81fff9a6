"""What the end of a run sets off: the card, one mention, a report, and news for the agent, in one transaction."""

import logging
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

from axonx_bot.reports import Report, Reports, has_report, post_report
from axonx_bot.runs.task_log import TaskLogs
from axonx_bot.service import LOCAL, ServiceError, Status
from axonx_bot.store import Store
from axonx_bot.store.outbox import Notice
from axonx_bot.store.runs import Progress, Run, RunState
from axonx_bot.support.refusals import Refusal
from axonx_bot.wording import Words

log = logging.getLogger(__name__)

LOG_LINES = 8
TOGETHER_SECONDS = 2.5
"""Endings this close together reach the agent in one turn."""
POSTING_SECONDS = 10.0
"""How long the agent's turn waits for the ending and the report to be posted above it."""


class Endings:
    def __init__(self, store: Store, reports: Reports, logs: TaskLogs, words: Words, follow_up: bool) -> None:
        self._store, self._reports, self._logs, self._words, self._follow_up = store, reports, logs, words, follow_up

    async def record(self, run: Run, state: RunState, progress: Progress, status: Status | None) -> None:
        """A log or a report that cannot be read never holds back the ending itself."""
        report: Report | Refusal | None = None
        if state is RunState.FAILED:
            with suppress(ServiceError):
                log_tail = await self._logs.tail(run.target, run, LOG_LINES, with_bookkeeping=False)
                progress = replace(progress, log_tail=log_tail)
        is_in_plan = bool(run.request_id and self._store.requests.get(run.request_id).plan)
        if not is_in_plan and status and status.run_id == run.run_id and has_report(status):
            try:
                report = await self._reports.report((run.target, status))
            except Exception:
                log.exception("Could not make the report of %s", run.task_id)
                report = Refusal(self._words("report.failed"))
            # A composite's report is about its children, so its own outputs stay on the card.
            if isinstance(report, Report) and not status.children:
                progress = replace(progress, outputs="")
        with self._store.write():
            self._store.runs.end(run.id, state, progress, _news(run, state, progress, report))
            self._store.outbox.draw(run.thread_id, *run.card, urgent=not is_in_plan)
            self._audit(run, state, progress)
            if is_in_plan:  # which has one mention, one result and one turn for all its runs
                self._store.runs.mark_told(run.id)
            else:
                self._announce(run, state, report)
        log.info("Task %s: %s", run.task_id, state)

    def tell_agent(self) -> None:
        """One person's endings in a thread go to the inbox together, where they make one turn."""
        store = self._store
        groups: defaultdict[tuple[int, str], list[Run]] = defaultdict(list)
        for run in store.runs.untold():
            groups[run.thread_id, run.requester].append(run)
        posting = {row.destination for row in store.outbox.due() if row.is_new_message} if groups else set()
        for (thread_id, user), runs in groups.items():
            waited = store.now() - max(run.ended_at or 0 for run in runs)
            if thread_id in posting and waited < POSTING_SECONDS:
                continue
            if waited < TOGETHER_SECONDS and store.runs.has_active(thread_id, user):
                continue
            with store.write():
                for run in runs:
                    outcome, _, facts = run.news.partition("\n")  # only the first line is the bot's own
                    store.inbox.add_news(thread_id, user, outcome, quoted=facts, starts_turn=self._follow_up)
                    store.runs.mark_told(run.id)

    def _announce(self, run: Run, state: RunState, report: Report | Refusal | None) -> None:
        text = f"`{run.task_id}` {self._words(f'ended.{state}')}"
        notice = Notice(text, report.reason if isinstance(report, Refusal) else "", mention=[run.requester])
        self._store.outbox.notice(run.thread_id, f"ended-{run.id}", notice)
        if isinstance(report, Report):
            post_report(self._store, run.thread_id, f"run-{run.id}", report)

    def _audit(self, run: Run, state: RunState, progress: Progress) -> None:
        if run.request_id and run.step_id:
            request, step = self._store.requests.get(run.request_id), self._store.steps.get(run.step_id)
            self._store.audit.add_for_step(
                f"task_{state}", request, step, detail=progress.error, started_run=run.run_id
            )


def _news(run: Run, state: RunState, progress: Progress, report: Report | Refusal | None) -> str:
    outcome = f"Task {run.task_id} on {run.target or LOCAL} {Words('en')(f'ended.{state}')}"
    facts = {
        "Step": progress.step,
        "Error": progress.error,
        "Last log lines": progress.log_tail,
        "Outputs": progress.outputs,
        "Report, already posted": report.figures if isinstance(report, Report) else "",
        "No report": report.reason if isinstance(report, Refusal) else "",
    }
    return "\n".join([outcome, *(f"{name}: {fact}" for name, fact in facts.items() if fact)])
