"""Resolves the names of the runs that a plan reads, before the plan is stored.

A `task_name` becomes a Task ID, since it could come to mean another Task. A short name stays, so that an edit or a
later use of the plan reads that very run or none.
"""

from collections.abc import Collection

from axonx_bot.features.plans.settings import PlanStep
from axonx_bot.features.plans.sweep import Fault
from axonx_bot.runs.runs import NoSuchRun, Runs
from axonx_bot.service import ErrorAnswer
from axonx_bot.service.run_ref import is_task_id
from axonx_bot.support.refusals import Refusal

MAX_SWEPT = 200


async def with_sources_resolved(step: PlanStep, steps: Collection[str], runs: Runs, faults: list[Fault]) -> PlanStep:
    """A step that names no machine runs where its sources are. A name that no run has is left for later checks."""
    target = step.target

    async def resolved(name: str) -> str:
        nonlocal target
        if is_task_id(name) or not name.strip():
            return name
        try:
            run = await runs.source(name, target or None)
        except (NoSuchRun, ErrorAnswer):
            return name
        except Refusal as refusal:
            faults.append((step.name, refusal.reason))
            return name
        target = target or run.target
        return runs.short_name(run) if run.run_id else run.task_id

    async def each_resolved(names: object) -> object:
        return ",".join([await resolved(name) for name in names.split(",")]) if isinstance(names, str) else names

    sources = tuple([name if name in steps else await resolved(name) for name in step.sources])
    inputs, sweep = dict(step.inputs), dict(step.sweep)
    if "source_tasks" in inputs:
        inputs["source_tasks"] = await each_resolved(inputs["source_tasks"])
    if 0 < len(sweep.get("source_tasks", ())) <= MAX_SWEPT:  # A longer sweep is refused for its length.
        sweep["source_tasks"] = [await each_resolved(names) for names in sweep["source_tasks"]]
    return step.model_copy(update={"sources": sources, "inputs": inputs, "sweep": sweep, "target": target})
