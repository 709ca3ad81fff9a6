"""The buttons Cancel running Tasks and Run the rest. Each only makes another request."""

from collections import Counter
from contextlib import suppress
from functools import partial

from axonx_bot.actions import Cancel
from axonx_bot.actions.cancel import NotRunning, cancel_arguments
from axonx_bot.actions.submit import source_ids, with_pinned_sources
from axonx_bot.blockkit.interactions import Press
from axonx_bot.features import Context
from axonx_bot.features.plans.kind import has_rest
from axonx_bot.features.plans.requests import PLAN, PlanMaker, Swept, content_of
from axonx_bot.features.plans.settings import Plan, PlanStep
from axonx_bot.gate.kinds import Asker
from axonx_bot.service.run_ref import is_short_name
from axonx_bot.store.requests import Content, Request
from axonx_bot.store.steps import NewStep


class PlanButtons:
    def __init__(self, context: Context, plans: PlanMaker) -> None:
        self._store, self._gate, self._plans, self._words = context.store, context.gate, plans, context.words

    async def cancel_running(self, press: Press) -> None:
        async with self._gate.decisions.clicked(press) as request:
            maker, thread = self._gate.maker, self._store.threads.get(request.thread_id)
            prepare = partial(self._cancels, request, Asker.in_thread(thread, press.user))
            await maker.expect_new(maker.propose(thread, None, press.user, Content((), PLAN), prepare))

    async def run_the_rest(self, press: Press) -> None:
        async with self._gate.decisions.clicked(press) as request:
            if request.kind != PLAN or not has_rest(request):
                raise self._words.refusal("click.no_rest")
            if later := self._store.requests.continuation(request):
                raise self._words.refusal("click.rest_has_run", number=later.id)
            thread = self._store.threads.get(request.thread_id)
            rest, swept = _rest(request, Plan.model_validate(request.spec))
            await self._gate.maker.expect_new(self._plans.propose(thread, None, press.user, rest, request.id, swept))

    async def _cancels(self, request: Request, asker: Asker) -> Content:
        steps = []
        for step in filter(request.is_active, request.steps):
            if run := request.runs.get(step.id):
                draft = await self._gate.preparer.draft(Cancel.job, run.target, cancel_arguments(run.ref))
                with suppress(NotRunning):
                    steps.append(NewStep(await self._gate.maker.prepared(draft, asker), step.name, step.swept))
        if not steps:
            raise self._words.refusal("refusal.not_running")
        title = self._words("plan.cancel_title", number=request.id)
        return content_of(Plan(title=title, max_parallel=len(steps), steps=()), steps)


def _rest(request: Request, plan: Plan) -> tuple[Plan, Swept]:
    """Makes a step of each Task that did not succeed. A source that did is given by its short name, and is kept."""
    left = {place: step for place, step in enumerate(request.steps) if not request.has_succeeded(step)}
    counts = Counter(step.name for step in left.values())
    names = {
        place: f"{step.name[:35]}-{place + 1}" if counts[step.name] > 1 or is_short_name(step.name) else step.name
        for place, step in left.items()
    }
    renamed = {run.ref.task_id: run.short_name for run in request.runs.values()}
    renamed |= {left[place].action.task_id: name for place, name in names.items()}
    steps = []
    for place, step in left.items():
        arguments = with_pinned_sources(step.action.arguments, step.action)
        sources = tuple(renamed.get(task_id, task_id) for task_id in source_ids(arguments))
        after = tuple(names[at] for at in step.waits_for if at in left and names[at] not in sources)
        inputs = {key: value for key, value in arguments.items() if key not in ("task", "task_name", "source_tasks")}
        where = {"task": arguments["task"], "target": step.action.target}
        steps.append(PlanStep(name=names[place], inputs=inputs, sources=sources, after=after, **where))
    swept = {names[place]: step.swept for place, step in left.items()}
    return Plan(title=plan.title, max_parallel=plan.max_parallel, steps=tuple(steps)), swept
