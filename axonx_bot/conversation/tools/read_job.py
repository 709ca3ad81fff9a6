"""The read-only Jobs, which run at once."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from axonx_bot.actions import PrivatePaths
from axonx_bot.agent import ToolSpec
from axonx_bot.conversation.tools.result_size import FULL
from axonx_bot.conversation.tools.tool import TARGET, Caller, Tool, job_spec
from axonx_bot.service import LOCAL, Job, Service, ServiceError
from axonx_bot.service.client import LOOK_SECONDS
from axonx_bot.settings import Settings
from axonx_bot.support.redaction import Redactor
from axonx_bot.support.refusals import Refusal
from axonx_bot.wording import Words

# The catalog has no read-only flag, so a Job that is not named here is gated.
READ_ONLY = frozenset(
    {
        *("help", "version", "diagnose", "get_update_status", "list_plugins", "inspect_plugin"),
        *("list_machines", "machine_status", "list_installed_task_definitions", "get_task_definition"),
        *("list_task_ids", "list_task_statuses", "list_task_runs", "status", "wait_task", "stream_task"),
        *("read_task_log", "get_task_context", "get_task_graph", "list_schedules", "list_studio_pages"),
        *("task_sync_index", "list_entries", "preview_file"),
    }
)
ACROSS_MACHINES = ("list_task_ids", "list_task_statuses")
_ONE_OR_ALL = {"type": "string", "description": "One machine, or local. Default: all."}


@dataclass(frozen=True)
class ReadJob(Tool):
    service: Service
    private: PrivatePaths
    redactor: Redactor
    words: Words

    @classmethod
    def specs(cls, jobs: Mapping[str, Job], settings: Settings) -> list[ToolSpec]:
        readers = [job for job in jobs.values() if job.name in READ_ONLY]
        return [job_spec(job, target=_ONE_OR_ALL if job.name in ACROSS_MACHINES else TARGET) for job in readers]

    async def run(self, arguments: dict[str, Any], caller: Caller) -> str | Refusal:
        job, machine = self.spec.name, arguments.pop("target", None)
        if self.private.reached_by(job, arguments):
            return Refusal(self.words("refusal.private"))
        if not caller.gauge.allows_read():
            return Refusal(FULL)
        if job in ACROSS_MACHINES and not machine and len(await self.service.targets()) > 1:
            answer: Any = await self._from_every_machine(arguments)
        else:
            answer = await self.service.call(job, arguments, await self.service.resolve_target(machine))
        if job == "read_task_log":  # a traceback there shows the value of every variable
            answer["content"] = self.redactor.log(answer["content"])
        return answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False, separators=(",", ":"))

    async def _from_every_machine(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Machines that did not answer come first, where a cut cannot hide them."""
        service, job = self.service, self.spec.name
        answers = await service.on_every_machine(lambda target: service.call(job, arguments, target, LOOK_SECONDS))
        silent = {t or LOCAL: f"did not answer: {a}" for t, a in answers.items() if isinstance(a, ServiceError)}
        return silent | {t or LOCAL: a for t, a in answers.items() if not isinstance(a, ServiceError)}
