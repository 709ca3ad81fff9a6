"""What is wrong with a saved plan, for its operator to hear before a researcher does."""

import time

from axonx_bot.actions import Preparer, Submit
from axonx_bot.actions.schemas import schema_faults
from axonx_bot.execution.plans.expanding import structure_faults
from axonx_bot.execution.plans.saved import typed_step
from axonx_bot.execution.schedules.times import completed, dated
from axonx_bot.settings.file import PlanSettings
from axonx_bot.settings.plan_format import Plan, PlanSchedule
from axonx_bot.support.refusals import Refusal
from axonx_bot.wording import Words


async def saved_plan_faults(plan: Plan, limits: PlanSettings, preparer: Preparer, words: Words) -> list[str]:
    """Not the rules, which depend on who asks. Nor a missing input, which the command may give."""
    faults, now = structure_faults(plan, limits.max_tasks, words), time.time()
    if plan.schedule:
        schedule = completed(plan, plan.schedule, "", now, limits.max_schedule, words)
        faults += [("schedule", schedule.reason)] if isinstance(schedule, Refusal) else []
        plan = dated(plan, PlanSchedule(timezone="UTC"), now)
    for written in plan.steps:
        draft = await preparer.draft(Submit.job, written.target, {"task": written.task})
        if isinstance(draft, Refusal):
            faults.append((written.name, draft.reason))
            continue
        step, schema = typed_step(written, draft, {}), {**draft.schema, "required": []}
        for inputs in (step.inputs, *({name: one} for name, values in step.sweep.items() for one in values)):
            faults += [(f"{step.name} {name}".strip(), text) for name, text in schema_faults(inputs, schema).items()]
    return [f"{where}: {fault}" if where else fault for where, fault in dict.fromkeys(faults)]
