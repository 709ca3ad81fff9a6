"""What a running plan says in its thread: its first failure, and at its end one result and one turn of the agent."""

import logging

from axonx_bot.approvals import describe
from axonx_bot.reports import Report, Reports, post_report
from axonx_bot.service import Service, ServiceError, Status
from axonx_bot.store import Store
from axonx_bot.store.outbox import Kind, Notice
from axonx_bot.store.requests import Request
from axonx_bot.store.runs import RunState
from axonx_bot.store.steps import Step, StepState
from axonx_bot.support.refusals import Refusal
from axonx_bot.support.text import shorten
from axonx_bot.support.workers import Lanes, RetryAfter
from axonx_bot.wording import Words

log = logging.getLogger(__name__)

POSTING_SECONDS = 10.0
"""How long the agent's turn waits for the result to be posted above it."""
MAX_ERRORS = 5


class PlanEndings:
    def __init__(self, store: Store, service: Service, reports: Reports, words: Words, follow_up: bool) -> None:
        self._store, self._service, self._reports, self._words = store, service, reports, words
        self._follow_up = follow_up
        self.lanes = Lanes(store.requests.running_plans, self._follow, store.listen())

    async def _follow(self, request_id: int) -> None:
        request = self._store.requests.get(request_id)
        if request.concluded_at:
            return self._tell_agent(request, request.concluded_at)
        if failed := _failures(request):
            self._say_first_failure(request, failed[0])
        if not all(map(request.is_over, request.steps)):
            raise RetryAfter(0.1)
        try:
            result = await self._result(request)
        except ServiceError as error:
            result = Refusal(self._words("plan.no_result", error=error))
        except Exception:
            log.exception("Could not make the result of request %d", request.id)
            result = Refusal(self._words("report.failed"))
        return self._conclude(request, result)

    def _say_first_failure(self, request: Request, step: Step) -> None:
        key = f"plan-failure-{request.id}"
        if request.action.starts_task and not self._store.outbox.has(request.thread_id, Kind.NOTICE, key):
            text = self._words("plan.first_failure", number=request.id, step=step.name, task_id=step.action.task_id)
            notice = Notice(text, _error(request, step), mention=request.requesters[:1])
            self._store.outbox.notice(request.thread_id, key, notice)

    async def _result(self, request: Request) -> Report | Refusal | None:
        """A ranking of backtests, or else a table of the Tasks that are like the last one, or else its report."""
        runs = await self._succeeded(request)
        if not (runs and any(map(request.has_succeeded, request.steps))):
            return None
        backtests = [run for run in runs if _is_backtest(run[1])]
        if len(backtests) > 1:
            return await self._reports.comparison(backtests)
        alike = [run for run in runs if run[1].reg_name == runs[-1][1].reg_name]
        return await (self._reports.metrics(alike) if len(alike) > 1 else self._reports.report(runs[-1]))

    async def _succeeded(self, request: Request) -> list[tuple[str, Status]]:
        """With those of the plan that this one continues, since a ranking must count every try."""
        found = await self._succeeded(self._store.requests.get(request.continues)) if request.continues else []
        for step in filter(request.has_succeeded, request.steps):
            if run := request.runs.get(step.id):
                status = await self._service.status(run.task_id, run.target)
                found += [(run.target, status)] if status and status.run_id == run.run_id else []
        return found

    def _conclude(self, request: Request, result: Report | Refusal | None) -> None:
        store, done = self._store, sum(map(request.has_succeeded, request.steps))
        key = "plan.ended" if request.action.starts_task else "plan.cancelled"
        text = self._words(key, number=request.id, done=done, total=len(request.steps))
        why_none = result.reason if isinstance(result, Refusal) else ""
        news = [
            f"{step.action.task_id}: {shorten(_error(request, step), 1000)}" for step in _failures(request)[:MAX_ERRORS]
        ]
        news.append(f"Result, already posted:\n{result.figures}" if isinstance(result, Report) else why_none)
        with store.write():
            store.requests.conclude(request.id, "\n".join(news))
            store.outbox.redraw_card(request.thread_id, request.id)
            store.outbox.notice(
                request.thread_id, f"plan-{request.id}", Notice(text, why_none, mention=request.requesters[:1])
            )
            if isinstance(result, Report):
                post_report(store, request.thread_id, f"plan-{request.id}", result)

    def _tell_agent(self, request: Request, concluded_at: float) -> None:
        store = self._store
        is_posting = any(row.is_new_message and row.destination == request.thread_id for row in store.outbox.due())
        if is_posting and 0 <= store.now() - concluded_at < POSTING_SECONDS:
            raise RetryAfter(0.05)
        starts_turn = self._follow_up and request.action.starts_task
        with store.write():
            news = f"The plan has ended. {describe(request)}"
            store.inbox.add_news(
                request.thread_id, request.requesters[0], news, quoted=request.news, starts_turn=starts_turn
            )
            store.requests.mark_told(request.id)


def _failures(request: Request) -> list[Step]:
    """Not the steps that were skipped because of another, nor those that a person stopped."""
    failed = []
    for step in request.steps:
        if request.is_over(step) and not request.has_succeeded(step):
            is_consequence = request.stopped_by or not all(
                request.has_succeeded(request.steps[at]) for at in step.waits_for
            )
            run = request.runs.get(step.id)
            was_cancelled = run and run.state is RunState.CANCELLED
            if not (was_cancelled or (step.state is StepState.SKIPPED and is_consequence)):
                failed.append(step)
    return failed


def _error(request: Request, step: Step) -> str:
    if run := request.runs.get(step.id):
        return "\n".join(filter(None, [run.progress.error, run.progress.log_tail]))
    return step.error


def _is_backtest(status: Status) -> bool:
    ids = [status.task_id, *(child.task_id or "" for child in status.children)]
    return any(task_id.startswith("backtest#") for task_id in ids)
