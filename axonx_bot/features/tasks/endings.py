"""Records the end of a run in one transaction with its card, one mention, a report and news for the agent."""

import logging
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import partial

from axonx_bot.features import Context
from axonx_bot.features.results.posting import Report, post_report
from axonx_bot.features.results.reports import Reports, has_report
from axonx_bot.features.results.store import Debt
from axonx_bot.features.tasks.settings import File
from axonx_bot.runs.progress import facts_of
from axonx_bot.service import ServiceError, Status, read_patiently
from axonx_bot.store.outbox import Notice
from axonx_bot.store.runs import Progress, Run, RunState
from axonx_bot.wording import Words

log = logging.getLogger(__name__)

TOGETHER_SECONDS = 2.5
"""Endings this close together reach the agent in one turn."""
POSTING_SECONDS = 10.0
"""The agent's turn waits this long for the ending and the report to be posted above it."""


class Endings:
    def __init__(self, context: Context) -> None:
        self._store, self._kinds, self._logs = context.store, context.gate.kinds, context.runs.logs
        self._reports, self._words = Reports(context), context.words
        self._follow_up = context.file(File).tasks.follow_up

    async def record(
        self, run: Run, state: RunState, progress: Progress, status: Status | None, missed: ServiceError | None = None
    ) -> None:
        """A log or a report that cannot be read never cancels the ending. `missed` says why the outputs are unread."""
        report = Report()
        if state is RunState.FAILED:
            with suppress(ServiceError):
                progress = replace(progress, log_tail=await read_patiently(partial(self._logs.before_failure, run.ref)))
        is_one_of_many = self._is_one_of_many(run)
        if not is_one_of_many and status and has_report(status):
            report = await self._reports.of_ending([run.ref])
            # A composite's report is about its children, so its own outputs stay on the card.
            if report.messages and not status.children:
                progress = replace(progress, outputs="")
        elif not is_one_of_many and missed and (state is RunState.SUCCEEDED or run.ref.task_type == "composite"):
            report = Report(problem=self._words("late.promised", error=missed), debt=Debt([run.ref], with_outputs=True))
        self.write(run, state, progress, report)

    def write(self, run: Run, state: RunState, progress: Progress, report: Report | None = None) -> None:
        store, report, is_one_of_many = self._store, report or Report(), self._is_one_of_many(run)
        if store.runs.get(run.id).state.has_ended:  # A person gave up on it while its report was being made.
            return
        with store.write():
            store.runs.end(run.id, state, progress, _news(run, state, progress, report))
            store.outbox.draw(run.thread_id, *run.card, urgent=not is_one_of_many)
            self._audit(run, state, progress)
            if is_one_of_many:  # Its request has one mention, one result and one turn for all its runs.
                store.runs.mark_told(run.id)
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
                    outcome, _, facts = run.news.partition("\n")  # Only the first line is the bot's own.
                    store.inbox.add_news(thread_id, user, outcome, quoted=facts, starts_turn=self._follow_up)
                    store.runs.mark_told(run.id)

    def _is_one_of_many(self, run: Run) -> bool:
        return bool(run.request_id and self._kinds.of(self._store.requests.get(run.request_id)).has_own_ending)

    def _announce(self, run: Run, state: RunState, report: Report) -> None:
        text = f"{run.short_name} `{run.task_id}` {self._words(f'ended.{state}')}"
        notice = Notice(text, report.problem, mention=[run.requester])
        self._store.outbox.notice(run.thread_id, f"ended-{run.id}", notice)
        post_report(self._store, run.thread_id, f"run-{run.id}", report, run.requester)

    def _audit(self, run: Run, state: RunState, progress: Progress) -> None:
        if run.request_id and run.step_id:
            request, step = self._store.requests.get(run.request_id), self._store.steps.get(run.step_id)
            self._store.audit.add_for_action(
                f"task_{state}", request, step.action, detail=progress.error, started_run=run.run_id
            )


def _news(run: Run, state: RunState, progress: Progress, report: Report) -> str:
    facts = facts_of(progress, {"Report, already posted": report.figures, "No report": report.problem})
    return f"Task {run.ref} {Words('en')(f'ended.{state}')} Its short name is {run.short_name}.\n{facts}".strip()
