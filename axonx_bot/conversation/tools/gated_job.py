"""Every Job that is not read-only. Calling one only makes a request, which a person decides later."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from axonx_bot.actions import Submit
from axonx_bot.agent import ToolSpec
from axonx_bot.approvals import RequestMaker
from axonx_bot.approvals.describing import describe_with_remarks
from axonx_bot.conversation.tools.agent_chat import AGENT_CHAT
from axonx_bot.conversation.tools.read_job import READ_ONLY
from axonx_bot.conversation.tools.tool import Caller, Tool, job_spec
from axonx_bot.service import Job
from axonx_bot.settings import Settings
from axonx_bot.support.refusals import Refusal

_ONLY_PROPOSES = " This only proposes it: a person approves or rejects it later."
_HINTS = {Submit.job: " Put the Task's inputs beside `task`. Leave out task_name unless asked for one."}


@dataclass(frozen=True)
class GatedJob(Tool):
    maker: RequestMaker

    step_title: ClassVar[str] = "step.propose"

    @classmethod
    def specs(cls, jobs: Mapping[str, Job], settings: Settings) -> list[ToolSpec]:
        gated = [job for job in jobs.values() if job.name not in (*READ_ONLY, AGENT_CHAT)]
        return [job_spec(job, _ONLY_PROPOSES + _HINTS.get(job.name, "")) for job in gated]

    async def run(self, arguments: dict[str, Any], caller: Caller) -> str | Refusal:
        job, machine = self.spec.name, arguments.pop("target", None)
        request = await self.maker.propose(caller.thread, caller.turn.id, caller.turn.user, job, machine, arguments)
        if isinstance(request, Refusal):
            return request
        caller.trace.add("request", number=request.id, job=job)
        return describe_with_remarks(request)
