"""Ask for one approval of many Tasks."""

from dataclasses import dataclass
from typing import Any, ClassVar

from axonx_bot.approvals.describing import describe_with_remarks
from axonx_bot.conversation.tools.tool import TARGET, Caller, OwnTool
from axonx_bot.execution.plans import PlanMaker
from axonx_bot.execution.plans.plan_requests import read_plan
from axonx_bot.settings import Settings
from axonx_bot.support.refusals import Refusal

_NAMES = {"type": "array", "items": {"type": "string"}}
_STEP = {
    "name": {"type": "string"},
    "task": {"type": "string", "description": "A registered Task."},
    "inputs": {"type": "object", "description": "No task_name: the bot names every Task."},
    "sweep": {"type": "object", "description": "{input: [values]}. One Task for each combination."},
    "sources": _NAMES
    | {
        "description": "Names of steps, or existing Task IDs. It waits for them to succeed, gets their IDs as "
        "source_tasks, and runs once for each Task of a swept one."
    },
    "after": _NAMES | {"description": "Steps that it only waits for."},
    "target": TARGET,
}
_WHEN = (
    "Only if asked to repeat it. Give cron or after_task. {date} in a text input becomes that day, as YYYYMMDD. "
    "Nothing else varies. People list, pause and end schedules with /axonx schedules."
)
_SCHEDULE = {
    "cron": {"type": "string", "description": "Five fields."},
    "after_task": {
        "type": "string",
        "description": "A registered Task: fire at each of its successes, whoever ran it. That run is not a source.",
    },
    "timezone": {"type": "string", "description": "Default: the speaker's."},
    "until": {"type": "string", "description": "Its last day, as YYYY-MM-DD. Default: 30 days on."},
}


@dataclass(frozen=True)
class SubmitPlan(OwnTool):
    plans: PlanMaker

    name = "submit_plan"
    description = (
        "Propose several Tasks under one approval: a chain, a sweep, or anything on a schedule. "
        "Use it in place of repeated `submit`. "
        "A person decides later. Once approved, the bot runs the steps, posts one result (for backtests a ranking) "
        "and then tells you, so add no step for comparing."
    )
    properties: ClassVar = {
        "title": {"type": "string"},
        "steps": {"type": "array", "items": {"type": "object", "properties": _STEP, "required": ["name", "task"]}},
        "max_parallel": {"type": "integer", "description": "Default 2."},
        "schedule": {"type": "object", "properties": _SCHEDULE, "description": _WHEN},
    }
    required = ("title", "steps")
    needs = "submit"

    @classmethod
    def is_enabled(cls, settings: Settings) -> bool:
        return settings.file.plans.max_tasks > 0

    async def run(self, arguments: dict[str, Any], caller: Caller) -> str | Refusal:
        plan = read_plan(arguments)
        thread, turn = caller.thread, caller.turn
        request = plan if isinstance(plan, Refusal) else await self.plans.propose(thread, turn.id, turn.user, plan)
        if isinstance(request, Refusal):
            return Refusal(f"Nothing was proposed. Correct all of this, then call again:\n{request.reason}")
        caller.trace.add("request", number=request.id, job=self.name)
        return describe_with_remarks(request)
