"""Offers AxonX's Jobs as tools. One that only reads runs at once, and calling any other only makes a request."""

import asyncio
from dataclasses import replace
from typing import Any

from axonx_bot.actions import PrivatePaths, Submit
from axonx_bot.agent import ToolSpec
from axonx_bot.conversation.tools.json_parts import Fitter, NoSuchPart, Path, as_json, by_part
from axonx_bot.conversation.tools.tool import TARGET, Caller, Tool
from axonx_bot.gate import Gate
from axonx_bot.runs.runs import Runs
from axonx_bot.service import Job, RunRef, Service, ServiceError, machine_name
from axonx_bot.service.client import LOOK_SECONDS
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
_ONE_OR_ALL = "Machine address or local, never a user ID. Omit for all."
# `part` has no description, since only the note in a result that was too large gives the model a reason to use it.
_PART = {"part": {"type": "string"}}
_OFFSET = {"offset": {"type": "integer", "minimum": 0}}
_PAGED_BY_AXONX = {"preview_file": ("rows", "has_more"), "list_entries": ("entries", "truncated")}
"""Each pair is the list that a Job's own `offset` moves through, and the flag which says that there is more of it."""
_UNNAMED = "R0000000"
_OWN_DATA = ("input_params", "output_params", "rows", "content")

_ONLY_PROPOSES = " This only proposes it: a person approves or rejects it later."
_HINTS = {Submit.job: " Put the Task's inputs beside `task`. Leave out task_name unless asked for one."}
# AxonX's own descriptions suit a reader who knows that a definition, a Task ID and a run are three things.
_DESCRIPTIONS = {
    "list_entries": "List one workspace folder. A Task's files are in TASK_TYPE/TASK_ID/.",
    "preview_file": "Read a workspace file: text, JSON, or a table's rows. Not for Slack attachments.",
    "list_task_ids": "List the IDs of Tasks that have been run. For their states, use list_task_statuses.",
    "list_task_statuses": "List running and finished Tasks with their states.",
    "status": "One Task's state, inputs, results and error.",
    "read_task_log": "Read one Task's log, by default its end.",
    "get_task_graph": "The Tasks that one Task took data from, and those that use it.",
    "get_task_context": "One Task's state, file paths and related Tasks.",
    "list_installed_task_definitions": "List the kinds of Task that can be submitted. Not their runs.",
    "get_task_definition": "The inputs that one kind of Task takes. Read it before submit.",
    "list_machines": "List the other machines' addresses, and whether each is up.",
    "machine_status": "One machine's CPU, memory and GPU. Not a Task's state.",
    "submit": "Start one new Task.",
    "cancel": "Stop a queued or running Task.",
}
_ARGUMENTS = {
    "task_id": "R41, or type#task#name.",
    "task": "A name from list_installed_task_definitions, not an ID.",
    "run_id": "From status. Usually omit.",
    "task_type": "The part of an ID before the first #.",
    "detail": "summary leaves out inputs, outputs and steps.",
    "include_schemas": "false gives a much shorter list.",
    "state": "Only these.",
    "path": "Relative to the workspace.",
    "max_bytes": "For text and JSON.",
}
_PAGING = {
    "list_entries": {"offset": "Entries to skip."},
    "preview_file": {"offset": "Rows to skip.", "limit": "Rows to return."},
    "read_task_log": {"offset": "In bytes; negative reads the end.", "limit": "In bytes."},
}


class GatedJob(Tool):
    step_title = "step.propose"

    def __init__(self, job: Job, gate: Gate) -> None:
        self.spec, self.job, self._gate = _spec(job, _ONLY_PROPOSES + _HINTS.get(job.name, "")), job.name, gate

    async def call(self, arguments: dict[str, Any], caller: Caller) -> str:
        job, machine = self.spec.name, arguments.pop("target", None) or None
        draft = await self._gate.preparer.draft(job, machine, arguments)
        request = await self._gate.maker.propose_action(caller.thread, caller.turn.id, caller.turn.user, draft)
        caller.trace.add("request", number=request.id, job=job)
        return self._gate.kinds.describe_with_remarks(request)


class ReadJob(Tool):
    def __init__(
        self, job: Job, service: Service, runs: Runs, private: PrivatePaths, redactor: Redactor, words: Words
    ) -> None:
        self.spec, self.job, self._runs = _reading_spec(job), job.name, runs
        self._service, self._private, self._redactor, self._words = service, private, redactor, words

    async def call(self, arguments: dict[str, Any], caller: Caller) -> str:
        job, machine = self.spec.name, arguments.pop("target", None)
        part, offset = arguments.pop("part", ""), int(arguments.get("offset", 0))
        if job in ACROSS_MACHINES:  # AxonX would ignore a target.
            arguments.pop("offset", None)
        if self._private.reached_by(job, arguments):
            raise self._words.refusal("refusal.private")
        caller.check_room()
        resolved = await self._runs.resolve_arguments(job, machine, arguments)
        machine, arguments, target = resolved.machine, resolved.arguments, ""
        if job in ACROSS_MACHINES and not machine and len(await self._service.targets()) > 1:
            answer: Any = await self._from_every_machine(arguments)
        else:
            target = await self._service.resolve_target(machine)
            answer = await self._service.call(job, arguments, target)
        if job == "read_task_log":  # A traceback there shows the value of every variable.
            answer["content"] = self._redactor.log(answer["content"])
        if job in _DEFINITIONS:
            for definition in answer if isinstance(answer, list) else [answer]:
                _trim(definition)
        if job in ACROSS_MACHINES:
            answer = _from_offset(answer, offset)
        try:
            answer = await asyncio.to_thread(_with_room_for_names, answer)
            fitted = await asyncio.to_thread(self._fit, answer, part, offset, caller.result_limit)
        except NoSuchPart as error:
            raise Refusal(str(error)) from None
        self._name_runs(fitted, target)
        return fitted if isinstance(answer, str) else as_json(fitted)

    def _name_runs(self, value: Any, target: str) -> None:
        """This follows the cut, so that a long listing names only the runs that the model gets to see."""
        if isinstance(value, list):
            for item in value:
                self._name_runs(item, target)
        elif isinstance(value, dict):
            if value.get("short_name") == _UNNAMED:
                if _is_run(value):
                    value["short_name"] = self._runs.short_name(RunRef(target, value["task_id"], value["run_id"]))
                else:
                    del value["short_name"]
            is_by_machine = self.spec.name in ACROSS_MACHINES and not _is_run(value)
            for key, item in value.items():
                self._name_runs(item, key if is_by_machine and "://" in key else target)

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
            return Fitter(self._redactor.prose).part(answer, part, limit)
        fitted = Fitter(self._redactor.prose, how).fit(answer, limit)
        if paged and fitted.get(paged) != answer.get(paged):
            fitted[flag] = True
        return fitted

    async def _from_every_machine(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Machines that did not answer come first, where a cut cannot hide them."""
        service, job = self._service, self.spec.name
        answers = await service.on_every_machine(lambda target: service.call(job, arguments, target, LOOK_SECONDS))
        silent = {machine_name(t): f"did not answer: {a}" for t, a in answers.items() if isinstance(a, ServiceError)}
        return silent | {machine_name(t): a for t, a in answers.items() if not isinstance(a, ServiceError)}


def _trim(definition: dict[str, Any]) -> None:
    """A proposal needs neither the outputs' schema, which is half of the answer, nor a title that repeats a name."""
    definition.pop("output_schema", None)
    for name, field in (definition.get("input_schema") or {}).get("properties", {}).items():
        if field.get("title") == name.replace("_", " ").title():
            del field["title"]


def _spec(job: Job, note: str = "", target: str = TARGET) -> ToolSpec:
    properties = dict(job.input_schema.get("properties", {}))
    if job.name in _DESCRIPTIONS:
        described = _ARGUMENTS | _PAGING.get(job.name, {})
        for name in properties.keys() & described.keys():
            properties[name] = {**properties[name], "description": described[name]}
    if job.name != "list_machines":
        properties["target"] = {"type": "string", "description": target}
    description = _DESCRIPTIONS.get(job.name, job.description) + note
    return ToolSpec(job.name, description, {**job.input_schema, "properties": properties})


def _reading_spec(job: Job) -> ToolSpec:
    is_listing = job.name in ACROSS_MACHINES
    spec = _spec(job, target=_ONE_OR_ALL if is_listing else TARGET)
    properties = spec.schema["properties"] | (_OFFSET if is_listing else {}) | _PART
    return replace(spec, schema=spec.schema | {"properties": properties})


def _from_offset(answer: Any, offset: int) -> Any:
    """Skips the start of one machine's list, or of each machine's."""
    if isinstance(answer, dict):
        return {machine: _from_offset(listing, offset) for machine, listing in answer.items()}
    return answer[offset:] if isinstance(answer, list) else answer


def _is_run(value: dict[str, Any]) -> bool:
    return all(value.get(key) and isinstance(value[key], str) for key in ("task_id", "run_id"))


def _with_room_for_names(value: Any) -> Any:
    """Gives each run in an answer a stand-in for its short name, which then counts towards the answer's size."""
    if isinstance(value, list):
        return [_with_room_for_names(item) for item in value]
    if not isinstance(value, dict):
        return value
    name = {"short_name": _UNNAMED} if _is_run(value) else {}
    return name | {key: item if key in _OWN_DATA else _with_room_for_names(item) for key, item in value.items()}
