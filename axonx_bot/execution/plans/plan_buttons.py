"""What the buttons on a plan's card do. Only Stop acts by itself: the others make a revision or another request."""

from collections import Counter
from collections.abc import Mapping

from axonx_bot.actions import Action, Cancel
from axonx_bot.actions.submit import source_ids
from axonx_bot.approvals import Click, Decisions, Ledger, RequestMaker
from axonx_bot.execution.plans.plan_requests import PlanMaker
from axonx_bot.execution.plans.plan_text import with_boxes
from axonx_bot.settings.plan_format import Plan, PlanStep
from axonx_bot.store import Store
from axonx_bot.store.requests import Content, Request, RequestState
from axonx_bot.store.steps import NewStep, StepState
from axonx_bot.store.threads import Thread
from axonx_bot.support.refusals import Refusal
from axonx_bot.wording import Words


def can_be_stopped(request: Request) -> bool:
    is_going = request.state is RequestState.APPROVED and not request.stopped_by
    return is_going and any(step.state is StepState.WAITING for step in request.steps)


def has_rest(request: Request) -> bool:
    is_of_tasks = bool(request.plan and request.plan.steps)
    return is_of_tasks and request.concluded_at is not None and not all(map(request.has_succeeded, request.steps))


class PlanButtons:
    def __init__(
        self, store: Store, decisions: Decisions, ledger: Ledger, maker: RequestMaker, plans: PlanMaker, words: Words
    ) -> None:
        self._store, self._decisions, self._ledger = store, decisions, ledger
        self._maker, self._plans, self._words = maker, plans, words

    async def edit(self, click: Click, boxes: Mapping[str, str]) -> Request | Refusal:
        async def edited(seen: Request, user: str) -> Content | Refusal | None:
            schemas = {step.name: step.action.schema for step in seen.steps}
            plan = with_boxes(seen.plan, schemas, boxes, self._words) if seen.plan else None
            if not isinstance(plan, Plan):
                return plan
            if plan == seen.plan:
                return None
            thread = self._store.threads.get(seen.thread_id)
            return await self._plans.content(plan, thread.channel, thread, (*seen.requesters, user))

        return await self._decisions.revise(click, edited)

    async def stop(self, click: Click) -> Request | Refusal:
        async def stop(seen: Request, user: str) -> Refusal | None:
            if not await self._decisions.is_involved(seen, user):
                return Refusal(self._words("click.not_stopper"))
            now = self._store.requests.get(seen.id)
            return None if can_be_stopped(now) and self._ledger.stop(now, user) else self._no("click.nothing_waits")

        return await self._decisions.guarded(click, stop, admits_requester=True)

    async def cancel_running(self, click: Click) -> Request | Refusal:
        async def cancel(seen: Request, user: str) -> Refusal | None:
            return await self._maker.expect_new(self._cancelling(seen, self._store.threads.get(seen.thread_id), user))

        return await self._decisions.guarded(click, cancel)

    async def run_the_rest(self, click: Click) -> Request | Refusal:
        async def run(seen: Request, user: str) -> Refusal | None:
            if not (seen.plan and has_rest(seen)):
                return self._no("click.no_rest")
            if later := self._store.requests.continuation(seen):
                return Refusal(self._words("click.rest_has_run", number=later.id))
            thread, plan = self._store.threads.get(seen.thread_id), _rest(seen, seen.plan)
            return await self._maker.expect_new(self._plans.propose(thread, None, user, plan, continues=seen.id))

        return await self._decisions.guarded(click, run)

    async def _cancelling(self, request: Request, thread: Thread, user: str) -> Request | Refusal:
        steps = []
        async with self._maker.lock(thread):
            for step in request.steps:
                if not ((run := request.runs.get(step.id)) and request.is_active(step)):
                    continue
                ids = {"task_id": run.task_id, "run_id": run.run_id}
                action = await self._maker.checked_action(thread.channel, thread, (user,), Cancel.job, run.target, ids)
                if isinstance(action, Action):
                    steps.append(NewStep(action, step.name, step.swept))
                elif action != self._no("refusal.not_running"):
                    return action
            if not steps:
                return self._no("refusal.not_running")
            plan = Plan(title=self._words("plan.cancel_title", number=request.id), max_parallel=len(steps), steps=())
            return self._maker.add_unless_open(
                thread, None, user, Content(steps, plan=plan), lambda one: one.plan == plan
            )

    def _no(self, key: str) -> Refusal:
        return Refusal(self._words(key))


def _rest(request: Request, plan: Plan) -> Plan:
    """A step for each Task that did not succeed. A source that did is named by its ID, and so is not run again."""
    left = {place: step for place, step in enumerate(request.steps) if not request.has_succeeded(step)}
    counts = Counter(step.name for step in left.values())
    names = {
        place: f"{step.name[:35]}-{place + 1}" if counts[step.name] > 1 else step.name for place, step in left.items()
    }
    renamed = {left[place].action.task_id: name for place, name in names.items()}
    steps = []
    for place, step in left.items():
        arguments = step.action.arguments
        sources = tuple(renamed.get(task_id, task_id) for task_id in source_ids(arguments))
        after = tuple(names[at] for at in step.waits_for if at in left and names[at] not in sources)
        inputs = {key: value for key, value in arguments.items() if key not in ("task", "task_name", "source_tasks")}
        where = {"task": arguments["task"], "target": step.action.target}
        steps.append(PlanStep(name=names[place], inputs=inputs, sources=sources, after=after, **where))
    return Plan(title=plan.title, max_parallel=plan.max_parallel, steps=tuple(steps))
