"""Turns a request into an exact plan, checked against AxonX, and later checks that the plan still means the same."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from axonx_bot.approvals.private import PrivatePaths
from axonx_bot.approvals.schemas import complaint, with_defaults
from axonx_bot.approvals.states import Refusal
from axonx_bot.jobs import Refused, Service, Status
from axonx_bot.redact import Redactor
from axonx_bot.store import Store
from axonx_bot.store.proposals import Plan
from axonx_bot.text import literal, well_formed
from axonx_bot.wording import Words

MAX_ARGUMENT_CHARS = 50_000  # as shown, which is what one modal can hold
_TASK_NAME = re.compile(r"[A-Za-z0-9-]{1,32}")


def is_active(status: Status | None) -> bool:
    return status is not None and status["state"] in ("queued", "running")


class Planner:
    """Its coroutines raise ServiceError where AxonX gives no answer."""

    def __init__(self, service: Service, store: Store, private: PrivatePaths, redactor: Redactor, words: Words) -> None:
        self._service, self._store, self._private = service, store, private
        self._redactor, self._words = redactor, words

    def unfit(self, job: str, arguments: Mapping[str, Any]) -> Refusal | None:
        """Whether these arguments could not be shown whole and safely, or reach what no tool may."""
        try:
            text = json.dumps(arguments, ensure_ascii=False, allow_nan=False)
        except ValueError:
            return Refusal(self._words("plan.unreadable"))
        if len(text) > MAX_ARGUMENT_CHARS or len(literal(arguments)) > MAX_ARGUMENT_CHARS:
            return Refusal(self._words("plan.too_large", limit=MAX_ARGUMENT_CHARS))
        if well_formed(text) != text:
            return Refusal(self._words("plan.unreadable"))
        if self._redactor.holds_secret(text):
            return Refusal(self._words("plan.secret"))
        return Refusal(self._words("plan.private")) if self._private.reached_by(job, arguments) else None

    async def outline(self, job: str, machine: object, arguments: Mapping[str, Any]) -> Plan | Refusal:
        """Enough of a plan to look up its rule: the machine's one spelling, and the schema that has the defaults."""
        try:
            target = await self._service.resolve_target(machine)
            known = (await self._service.catalog(target)).get(job)
            if known is None:
                return Refusal(self._words("plan.no_job", job=job))
            if refusal := self.unfit(job, arguments) or complaint(arguments, known.schema):
                return refusal
            if job != "submit":
                return Plan(job, target, dict(arguments), known.schema)
            definition = await self._service.call("get_task_definition", {"task": arguments["task"]}, target)
        except Refused as refused:
            return Refusal(str(refused).removeprefix("ValueError: "))
        prefix = f"{definition['task_type']}#{arguments['task']}#"
        task_id = prefix + str(arguments.get("task_name") or "")
        return Plan(job, target, dict(arguments), definition["input_schema"], task_id)

    async def complete(self, outline: Plan, names: Iterator[str]) -> Plan | Refusal:
        """Pin the plan to what is in AxonX now. A submit with no name takes the first free one of `names`."""
        try:
            if outline.job == "submit":
                return await self._submit(outline, names)
            return await self._cancel(outline) if outline.job == "cancel" else outline
        except Refused as refused:
            return Refusal(str(refused))

    async def recheck(self, plan: Plan) -> Refusal | None:
        """Whether sending the plan now would do something that the card did not show."""
        if plan.is_tool:
            return None
        today = await self.outline(plan.job, plan.target, plan.arguments)
        if isinstance(today, Refusal):
            return today
        if with_defaults(plan.arguments, today.schema) != with_defaults(plan.arguments, plan.schema):
            return Refusal(self._words("recheck.changed"))
        if not plan.task_id:
            await self._service.check_health()  # or every try would be audited as a send
            return None
        # Last, to leave the least time for the name to change hands before the send.
        status = await self._service.status(plan.task_id, plan.target)
        if status and status["run_id"] != plan.run_id:
            return Refusal(self._words("recheck.replaced" if plan.job == "cancel" else "recheck.name_taken"))
        return Refusal(self._words("recheck.ended")) if plan.job == "cancel" and not is_active(status) else None

    async def _submit(self, plan: Plan, names: Iterator[str]) -> Plan | Refusal:
        inputs = {key: value for key, value in plan.arguments.items() if key != "task"}
        if refusal := complaint(inputs, plan.schema):
            return refusal
        if not inputs.get("task_name"):
            name = next(names)
            while await self._service.status(plan.task_id + name, plan.target):
                name = next(names)
            arguments = {**plan.arguments, "task_name": name}
            return replace(plan, arguments=arguments, task_id=plan.task_id + name, is_named_by_bot=True)
        if not _TASK_NAME.fullmatch(inputs["task_name"]):
            return Refusal(self._words("plan.bad_name"), "task_name")
        status = await self._service.status(plan.task_id, plan.target)
        if is_active(status):
            return Refusal(self._words("plan.name_active", task_id=plan.task_id), "task_name")
        return self._pinned(plan, status) if status else plan

    async def _cancel(self, plan: Plan) -> Plan | Refusal:
        task_id, run_id = plan.arguments.get("task_id"), plan.arguments.get("run_id")
        if task_id:
            status = await self._service.status(task_id, plan.target)
        else:
            statuses = await self._service.call("list_task_statuses", target=plan.target)
            status = next((status for status in statuses if status["run_id"] == run_id), None)
        if status is None or not is_active(status) or run_id not in (None, status["run_id"]):
            return Refusal(self._words("plan.not_running"))
        if status.get("managed_run_id") != status["run_id"]:
            return Refusal(self._words("plan.child" if status.get("managed_run_id") else "plan.unmanaged"))
        arguments = {"task_id": status["task_id"], "run_id": status["run_id"]}
        return self._pinned(replace(plan, arguments=arguments, task_id=status["task_id"]), status)

    def _pinned(self, plan: Plan, status: Status) -> Plan:
        owner = self._store.runs.owner(plan.target, plan.task_id, status["run_id"])
        return replace(plan, run_id=status["run_id"], owner=owner)
