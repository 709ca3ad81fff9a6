"""Makes one request out of a plan, and gives the model a tool for it. Each Task is checked as a `submit` would be."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from hashlib import sha256
from typing import Any

from pydantic import BaseModel, Field

from axonx_bot.actions import Action
from axonx_bot.actions.attachments import Attached
from axonx_bot.actions.preparer import MAX_ARGUMENT_CHARS
from axonx_bot.actions.submit import source_ids
from axonx_bot.conversation.tools.tool import Caller, OwnTool
from axonx_bot.features import Context
from axonx_bot.features.plans.settings import File, Plan, PlanStep
from axonx_bot.features.plans.sources import with_sources_resolved
from axonx_bot.features.plans.sweep import (
    RESERVED,
    SWEEP_SUFFIX,
    Fault,
    PlannedTask,
    expand,
    outside_sources,
    sample,
    structure_faults,
    sweep_box,
    without_number,
)
from axonx_bot.gate.kinds import Asker
from axonx_bot.store.requests import Content, Request
from axonx_bot.store.steps import NewStep
from axonx_bot.store.threads import Thread
from axonx_bot.support.refusals import Refusal
from axonx_bot.support.text import literal, shorten

PLAN = "plan"

type Swept = Mapping[str, Mapping[str, Any]]
"""For each step of a plan that continues another, these are the values that the first plan's sweeps gave it."""


def content_of(plan: Plan, steps: Sequence[NewStep] = (), kind: str = PLAN) -> Content:
    return Content(steps, kind, plan.model_dump(mode="json"), plan.max_parallel)


class PlanMaker:
    def __init__(self, context: Context) -> None:
        self._store, self._runs, self._words = context.store, context.runs, context.words
        self._preparer, self._maker = context.gate.preparer, context.gate.maker
        self.limits = context.file(File).plans

    async def propose(
        self,
        thread: Thread,
        turn_id: int | None,
        user: str,
        plan: Plan,
        continues: int | None = None,
        swept: Swept | None = None,
        attachments: Sequence[Attached] = (),
    ) -> Request:
        draft = content_of(plan)
        draft = replace(draft, fingerprint=sha256(literal(draft.spec).encode()).hexdigest(), continues=continues)
        prepare = partial(self.continued_content, swept or {}) if continues else self.new_content
        kept = self._store.requests.get(continues).attachments if continues else attachments
        asker = Asker.in_thread(thread, user, attachments=kept)
        return await self._maker.propose(thread, turn_id, user, draft, partial(prepare, plan, asker))

    async def new_content(self, plan: Plan, asker: Asker) -> Content:
        """Prepares a plan that neither edits nor continues an earlier request. A subclass can add checks here."""
        return await self.content(plan, asker)

    async def continued_content(self, swept: Swept, plan: Plan, asker: Asker) -> Content:
        """Each Task keeps its label, which follows any edit of the inputs that it names."""
        content, steps = await self.content(plan, asker), list[NewStep]()
        for step in content.steps:
            now = dict(step.action.meaning)
            for source in (steps[at] for at in step.waits_for):
                stem = without_number(source.name)
                now |= {name if "." in name else f"{stem}.{name}": value for name, value in source.swept.items()}
            kept = {name: now.get(name, value) for name, value in swept.get(step.name, {}).items()}
            steps.append(replace(step, swept=kept | step.swept))
        return replace(content, steps=steps)

    async def content(self, plan: Plan, asker: Asker) -> Content:
        """Prepares the plan's Tasks, or refuses with all of its faults at once, under the names of their steps."""
        max_tasks, words = self.limits.max_tasks, self._words
        if not max_tasks:
            raise words.refusal("plan.off")
        if not 0 < len(plan.steps) <= max_tasks:
            raise words.refusal("plan.too_many", count=len(plan.steps), limit=max_tasks)
        self._preparer.check_arguments("submit_plan", plan.model_dump(mode="json"))
        plan = await self.resolved(plan)
        faults = structure_faults(plan, max_tasks, words)
        tasks = sample(plan) if faults else expand(plan)
        blanks = await self.blanks(plan, faults)
        faults += [
            (step.name, words("plan.other_machine", name=source))
            for step in plan.steps
            for source in step.sources
            if {step.name, source} <= blanks.keys() and blanks[source].target != blanks[step.name].target
        ]
        steps = await self._steps(plan, tasks, blanks, asker, faults)
        varying = [literal([step.swept, step.action.task_id, source_ids(step.action.arguments)]) for step in steps]
        if sum(map(len, varying)) > MAX_ARGUMENT_CHARS:
            faults.append(("", words("refusal.too_large", limit=MAX_ARGUMENT_CHARS)))
        if faults:
            raise _refusal(faults)
        return content_of(plan, steps)

    async def resolved[P: Plan](self, plan: P) -> P:
        faults: list[Fault] = []
        names = {step.name for step in plan.steps}
        steps = [await with_sources_resolved(step, names, self._runs, faults) for step in plan.steps]
        if faults:
            raise _refusal(faults)
        return plan.model_copy(update={"steps": tuple(steps)})

    async def blanks(self, plan: Plan, faults: list[Fault]) -> dict[str, Action]:
        """Finds each step's machine and schema, as a submit with no inputs. What it cannot find goes to `faults`."""
        found = {}
        for step in plan.steps:
            try:
                found[step.name] = await self._preparer.blank_submit(step.task, step.target)
            except Refusal as refusal:
                faults.append((step.name, refusal.reason))
        return found

    async def _steps(
        self, plan: Plan, tasks: Sequence[PlannedTask], blanks: Mapping[str, Action], asker: Asker, faults: list[Fault]
    ) -> list[NewStep]:
        """Prepares each Task, or adds to `faults`. A Task whose source has a fault is checked without that source."""
        names, requested = self._maker.names(asker.thread), self._store.requests.requested_tasks()
        steps: dict[int, NewStep] = {}
        for place, task in enumerate(tasks):
            if not (blank := blanks.get(task.step.name)):
                continue
            planned = [steps[at].action for at in task.sources if at in steps]
            ids = [action.task_id for action in planned if action.target == blank.target]
            arguments = {**blank.arguments, **{key: value for key, value in task.inputs.items() if key not in RESERVED}}
            if ids := [*ids, *outside_sources(task.step, plan)]:
                arguments["source_tasks"] = ",".join(dict.fromkeys([*ids, *source_ids(task.inputs)]))
            try:
                draft = await self._preparer.filled(blank, arguments)
                action = await self._maker.prepared(draft, asker, names, requested)
            except Refusal as refusal:
                faults += _placed(task.step, refusal)
                continue
            requested[action.ref] = None
            # A source that was given by its ID can be an earlier Task of this very plan.
            named = [at for at, step in steps.items() if step.action.task_id in source_ids(action.arguments)]
            waits_for = tuple(sorted({*task.sources, *task.after, *named}))
            steps[place] = NewStep(action, task.step.name, task.swept, waits_for)
        return list(steps.values())


class TitledPlan(Plan):
    title: str = Field(max_length=200)


class ProposingTool[A: BaseModel](OwnTool[A]):
    """A refusal lists every fault, so that one more call can mend them all."""

    async def call(self, arguments: dict[str, Any], caller: Caller) -> str:
        try:
            return await super().call(arguments, caller)
        except Refusal as refusal:
            raise Refusal(f"Nothing was proposed. Correct all of this, then call again:\n{refusal.reason}") from None


class SubmitPlan(ProposingTool[Plan]):
    name = "submit_plan"
    description = (
        "Propose several Tasks under one approval: a chain or a sweep. Use it in place of repeated `submit`. "
        "A person decides later. Once approved, the bot runs the steps, posts one result (for backtests a ranking) "
        "and then tells you, so add no step for comparing."
    )
    arguments: type[Plan] = TitledPlan
    job = "submit"
    unpublished = ("pattern", "minLength", "maxLength", "minimum", "format")

    def __init__(self, context: Context, plans: PlanMaker) -> None:
        self._kinds, self._plans = context.gate.kinds, plans

    async def run(self, arguments: Plan, caller: Caller) -> str:
        request = await self._plans.propose(caller.thread, caller.turn.id, caller.turn.user, arguments)
        caller.trace.add("request", number=request.id, job=self.name)
        return self._kinds.describe_with_remarks(request)


def _placed(step: PlanStep, refusal: Refusal) -> list[Fault]:
    """Puts each fault of one Task where its input was written. A rule's denial is of no single input."""
    if not refusal.fields:
        return [("", f"{step.name}: {refusal.reason}")]
    return [
        (sweep_box(step) if name in step.sweep else step.name, f"{name}: {fault}" if name else fault)
        for name, fault in refusal.fields.items()
    ]


def _refusal(faults: Sequence[Fault]) -> Refusal:
    """The reason names each fault's step, and the fields are the boxes of the Edit form."""
    by_place = defaultdict(list)
    for place, fault in dict.fromkeys(faults):
        by_place[place].append(fault)
    boxes = {place: shorten((" " if place else "\n").join(found), 1000) for place, found in by_place.items()}
    lines = [f"{place.removesuffix(SWEEP_SUFFIX)}: {text}" if place else text for place, text in boxes.items()]
    return Refusal("\n".join(lines), boxes)
