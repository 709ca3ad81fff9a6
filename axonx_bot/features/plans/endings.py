"""Posts a plan's first failure and its result in its thread, and then tells the agent that it has ended."""

import asyncio

from axonx_bot.features import Context, Lines
from axonx_bot.features.plans.cards import has_begun, step_label
from axonx_bot.features.plans.requests import PLAN
from axonx_bot.features.plans.settings import File
from axonx_bot.features.results.posting import Report, post_report
from axonx_bot.features.results.reports import Reports
from axonx_bot.service import RunRef
from axonx_bot.store.outbox import Kind, Notice
from axonx_bot.store.requests import Request, RequestState
from axonx_bot.store.runs import RunState
from axonx_bot.store.steps import Step, StepState
from axonx_bot.support.text import shorten
from axonx_bot.support.workers import Lanes, RetryAfter
from axonx_bot.wording import Words

POSTING_SECONDS = 10.0
"""The agent's turn waits this long for the result to be posted above it."""
MAX_ERRORS = 5
REST_SECONDS = 0.1


class PlanEndings:
    def __init__(self, context: Context) -> None:
        self._store, self._kinds, self._words = context.store, context.gate.kinds, context.words
        self._reports, self._follow_up = Reports(context), context.file(File).tasks.follow_up
        self._remarks = context.remarks
        self._drawn: dict[int, list[RunState]] = {}
        self._committed, self._unchanged = self._store.listen(), set[int]()
        self.lanes = Lanes(self._due, self._follow, self._store.listen())

    def _due(self) -> list[int]:
        """A plan can run or wait for room for days, and only a commit can change how it stands."""
        if self._committed.is_set():
            self._committed.clear()
            self._unchanged.clear()
        return [id for id in self._store.requests.awaiting_conclusion(PLAN) if id not in self._unchanged]

    async def _follow(self, request_id: int) -> None:
        request = self._store.requests.get(request_id)
        if request.state is not RequestState.APPROVED:  # It was rejected or expired since it was found to be due.
            return None
        if request.concluded_at:
            return self._tell_agent(request, request.concluded_at)
        self.show_progress(request)
        if not request.is_all_over:
            self._unchanged.add(request_id)
            return await asyncio.sleep(REST_SECONDS)
        runs = self._succeeded(request) if request.successes else []
        result = await self._reports.of_ending(runs, with_outputs=True)
        return self._conclude(request, result, await self._remarks.on(request))

    def show_progress(self, request: Request) -> None:
        self._redraw_related(request)
        if failed := _failures(request):
            self._say_first_failure(request, failed[0])

    def _redraw_related(self, request: Request) -> None:
        """The plan that this one continues loses Run the rest, and a request to cancel shows its Tasks' states."""
        states = [run.state for run in request.runs.values()]
        if not has_begun(request) or self._drawn.get(request.id) == states:
            return
        is_first_look = request.id not in self._drawn
        for other in self._store.requests.of_kind_in(request.thread_id, PLAN):
            if not other.action.starts_task or (is_first_look and other.id == request.continues):
                self._store.outbox.redraw_card(other.thread_id, other.id)
        self._drawn[request.id] = states

    def _say_first_failure(self, request: Request, step: Step) -> None:
        key = f"plan-failure-{request.id}"
        if request.action.starts_task and not self._store.outbox.has(request.thread_id, Kind.NOTICE, key):
            text = self._words(
                "plan.first_failure",
                number=request.id,
                step=step_label(request, step),
                task_id=_run_name(request, step),
            )
            notice = Notice(text, error_of(request, step), mention=request.requesters[:1])
            self._store.outbox.notice(request.thread_id, key, notice)

    def _succeeded(self, request: Request) -> list[RunRef]:
        """Includes the runs of the plan that this one continues, since a ranking must count every try."""
        earlier = self._succeeded(self._store.requests.get(request.continues)) if request.continues else []
        own = [request.runs.get(step.id) for step in request.steps if request.has_succeeded(step)]
        return earlier + [run.ref for run in own if run]

    def _conclude(self, request: Request, result: Report, remarks: Lines) -> None:
        store, done = self._store, request.successes
        key = "plan.ended" if request.action.starts_task else "plan.cancelled"
        text = self._words(key, number=request.id, done=done, total=len(request.steps))
        skipped = [step.name for step in request.steps if step.state is StepState.SKIPPED]
        if skipped and request.action.starts_task and not request.stopped_by:
            names = shorten(", ".join(dict.fromkeys(skipped)), 200)
            text += " " + self._words("plan.skipped", count=len(skipped), names=names)
        text = "\n".join([text, *remarks(self._words)])
        news = remarks(Words("en")) + [
            f"{_run_name(request, step)}: {shorten(error_of(request, step), 1000)}"
            for step in _failures(request)[:MAX_ERRORS]
        ]
        news.append(f"Result, already posted:\n{result.figures}" if result.messages else result.problem)
        with store.write():
            store.requests.conclude(request.id, "\n".join(news))
            store.outbox.redraw_card(request.thread_id, request.id)
            store.outbox.notice(
                request.thread_id, f"plan-{request.id}", Notice(text, result.problem, mention=request.requesters[:1])
            )
            post_report(store, request.thread_id, f"plan-{request.id}", result, request.requesters[0])

    def _tell_agent(self, request: Request, concluded_at: float) -> None:
        store = self._store
        is_posting = any(row.is_new_message and row.destination == request.thread_id for row in store.outbox.due())
        if is_posting and 0 <= store.now() - concluded_at < POSTING_SECONDS:
            raise RetryAfter(0.05)
        starts_turn = self._follow_up and request.action.starts_task
        with store.write():
            news = f"The plan has ended. {self._kinds.describe(request)}"
            store.inbox.add_news(
                request.thread_id, request.requesters[0], news, quoted=request.news, starts_turn=starts_turn
            )
            store.requests.mark_told(request.id)
        self._drawn.pop(request.id, None)


def _failures(request: Request) -> list[Step]:
    """Leaves out the steps that were skipped because of another, and those that a person stopped or gave up on."""
    lost = [step for step in request.steps if request.is_over(step) and not request.has_succeeded(step)]
    lost_ids = {step.id for step in lost}
    given_up = {run.target for run in request.runs.values() if run.state is RunState.UNKNOWN}

    def is_news(step: Step) -> bool:
        if run := request.runs.get(step.id):
            return run.state not in (RunState.CANCELLED, RunState.UNKNOWN)
        follows_another = any(request.steps[at].id in lost_ids for at in step.waits_for)
        is_consequence = follows_another or request.stopped_by or step.action.target in given_up
        return not (step.state is StepState.SKIPPED and is_consequence)

    return list(filter(is_news, lost))


def _run_name(request: Request, step: Step) -> str:
    run = request.runs.get(step.id)
    return run.short_name if run else step.action.task_id


def error_of(request: Request, step: Step) -> str:
    if run := request.runs.get(step.id):
        return "\n".join(filter(None, [run.progress.error, run.progress.log_tail]))
    return step.error
