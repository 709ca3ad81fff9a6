"""The read-only Jobs, which run at once."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from axonx_bot.actions import PrivatePaths
from axonx_bot.agent import ToolSpec
from axonx_bot.conversation.tools.fitting import Fitter, NoSuchPart, Path, as_json, by_part
from axonx_bot.conversation.tools.result_size import FULL, result_limit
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
_DEFINITIONS = ("get_task_definition", "list_installed_task_definitions")
_ONE_OR_ALL = {"type": "string", "description": "Machine address or local, never a user ID. Omit for all."}
# With no description, since only the note in a result that was too large gives the model a reason to use it.
_PART = {"part": {"type": "string"}}
_OFFSET = {"offset": {"type": "integer", "minimum": 0}}
_PAGED_BY_AXONX = {"preview_file": ("rows", "has_more"), "list_entries": ("entries", "truncated")}
"""The list that a Job's own `offset` moves through, and the flag which says that there is more of it."""


@dataclass(frozen=True)
class ReadJob(Tool):
    service: Service
    private: PrivatePaths
    redactor: Redactor
    words: Words

    @classmethod
    def specs(cls, jobs: Mapping[str, Job], settings: Settings) -> list[ToolSpec]:
        return [_spec(job) for job in jobs.values() if job.name in READ_ONLY]

    async def run(self, arguments: dict[str, Any], caller: Caller) -> str | Refusal:
        job, machine = self.spec.name, arguments.pop("target", None)
        part, offset = arguments.pop("part", ""), int(arguments.get("offset", 0))
        if job in ACROSS_MACHINES:  # AxonX would ignore it
            arguments.pop("offset", None)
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
        if job in _DEFINITIONS:
            for definition in answer if isinstance(answer, list) else [answer]:
                definition.pop("output_schema", None)  # half of the answer, and a proposal needs none of it
        if job in ACROSS_MACHINES:
            answer = _from_offset(answer, offset)
        try:
            fitted = await asyncio.to_thread(self._fit, answer, part, offset, result_limit(caller.gauge))
        except NoSuchPart as error:
            return Refusal(str(error))
        return fitted if isinstance(answer, str) else as_json(fitted)

    def _fit(self, answer: Any, part: str, offset: int, limit: int) -> Any:
        job = self.spec.name
        paged, flag = _PAGED_BY_AXONX.get(job, ("", ""))

        def how(path: Path, position: int) -> str:
            if path == (paged,) or (job in ACROSS_MACHINES and not path):
                return f"call again with offset={offset + position}"
            if job in ACROSS_MACHINES and isinstance(answer, dict) and len(path) == 1:
                return f"call again with target={path[0]} offset={offset + position}"
            return by_part(path, position)

        if part:
            return Fitter(self.redactor.prose).part(answer, part, limit)
        fitted = Fitter(self.redactor.prose, how).fit(answer, limit)
        if paged and fitted.get(paged) != answer.get(paged):
            fitted[flag] = True
        return fitted

    async def _from_every_machine(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Machines that did not answer come first, where a cut cannot hide them."""
        service, job = self.service, self.spec.name
        answers = await service.on_every_machine(lambda target: service.call(job, arguments, target, LOOK_SECONDS))
        silent = {t or LOCAL: f"did not answer: {a}" for t, a in answers.items() if isinstance(a, ServiceError)}
        return silent | {t or LOCAL: a for t, a in answers.items() if not isinstance(a, ServiceError)}


def _spec(job: Job) -> ToolSpec:
    is_listing = job.name in ACROSS_MACHINES
    spec = job_spec(job, target=_ONE_OR_ALL if is_listing else TARGET)
    properties = spec.schema["properties"] | (_OFFSET if is_listing else {}) | _PART
    return replace(spec, schema=spec.schema | {"properties": properties})


def _from_offset(answer: Any, offset: int) -> Any:
    """Of one machine's list, or of each machine's."""
    if isinstance(answer, dict):
        return {machine: _from_offset(listing, offset) for machine, listing in answer.items()}
    return answer[offset:] if isinstance(answer, list) else answer
