"""Surrounds each tool call with its step in the reply, the limits of the route and of its size, and the trace."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from axonx_bot.actions import PrivatePaths, ToolCall
from axonx_bot.agent import ToolResult, Tools
from axonx_bot.conversation.tools.tool import Caller, Tool
from axonx_bot.gate import Gate
from axonx_bot.ops import logs
from axonx_bot.service import ServiceError, Unreachable, read_patiently
from axonx_bot.store import Store
from axonx_bot.store.outbox import Notice
from axonx_bot.store.requests import Request
from axonx_bot.store.turns import Turn
from axonx_bot.support.redaction import Redactor
from axonx_bot.support.refusals import Refusal
from axonx_bot.support.slots import person
from axonx_bot.support.workers import retried
from axonx_bot.wording import Words

SEARCHES = ("Grep", "Glob")  # With no path, these search the whole working directory.
LAST_REQUEST = "\n[This turn can call no more tools. Answer now with what you have, and say what is left.]"
NO_REQUESTS = "This was not run, because the turn had reached its limit."


class Toolbox:
    def __init__(
        self,
        store: Store,
        gate: Gate,
        private: PrivatePaths,
        redactor: Redactor,
        words: Words,
        safe_tools: Sequence[str],
    ) -> None:
        self._store, self._kinds, self._tool_approval, self._private = store, gate.kinds, gate.tool_approval, private
        self._redactor, self._words, self._safe_tools = redactor, words, safe_tools
        self.tools: dict[str, Tool] = {}
        """This is empty until AxonX has given its catalog."""

    def for_caller(self, caller: Caller) -> Tools:
        return _CallersTools(self, caller, self._tool_approval.decided_in(caller.turn))

    async def close_approvals(self, turn: Turn) -> None:
        self._tool_approval.close(turn.thread_id)

    async def call(self, name: str, arguments: dict[str, Any], caller: Caller) -> ToolResult:
        tool, allowed, started = self.tools[name], caller.route.job_tools, time.monotonic()
        title = f"step.{name}" if f"step.{name}" in self._words else tool.step_title
        step = await caller.reply.begin_step(self._words(title, name=name))
        is_error = True
        try:
            if tool.job and allowed is not None and tool.job not in allowed:
                raise Refusal(f"{name} is not available on this thread's route.")
            call = partial(retried, lambda: tool.call(dict(arguments), caller))  # The database may be locked.
            text = await read_patiently(call)
            is_error = False
        except (Refusal, ServiceError) as error:
            text = str(error)
            if isinstance(error, Unreachable):
                notice = Notice(self._words("turn.axonx_down"))
                self._store.outbox.notice(caller.thread.id, f"down-{caller.turn.id}", notice)
        finally:
            _end_step(caller, step, name, started, not is_error)
        return ToolResult(caller.fit(self._redactor.prose(text)), is_error)

    async def objection(self, call: ToolCall, cwd: Path, caller: Caller, decided: Sequence[Request]) -> str | None:
        """Says why one of the SDK's own tools may not run, or None once it may."""
        name, arguments = call.job, call.arguments
        reach = {**arguments, "path": arguments.get("path") or "."} if name in SEARCHES else arguments
        if self._private.reached_by(name, reach, cwd):
            caller.trace.add("tool_failed", name=name, ms=0)
            return self._words("refusal.private")
        if name in self._safe_tools:
            caller.trace.add("safe_tool", name=name)
            return None
        for earlier in decided:
            if call.repeats(earlier.action):
                return f"This call was already decided before the turn was cut off. {self._kinds.describe(earlier)}"
        started = time.monotonic()
        step = await caller.reply.begin_step(self._words("step.propose", name=name))
        objection: str | None = "Interrupted."
        try:
            objection = await self._tool_approval.objection(caller.thread, caller.turn, call)
        finally:
            _end_step(caller, step, name, started, objection is None)
        return objection


class _CallersTools:
    """The SDK calls from a task that began with its process, so each call first says whose turn it serves."""

    def __init__(self, toolbox: Toolbox, caller: Caller, decided: Sequence[Request]) -> None:
        self._toolbox, self._caller, self._decided = toolbox, caller, decided

    async def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        logs.turn_id.set(self._caller.turn.id)
        person.set(self._caller.turn.user)
        if self._caller.context_usage.requests_left <= 0:
            return ToolResult(NO_REQUESTS, is_error=True)
        result = await self._toolbox.call(name, arguments, self._caller)
        is_last = self._caller.context_usage.requests_left <= 1
        return replace(result, text=result.text + LAST_REQUEST) if is_last else result

    async def objection(self, name: str, arguments: dict[str, Any], cwd: Path) -> str | None:
        logs.turn_id.set(self._caller.turn.id)
        if self._caller.context_usage.requests_left <= 0:
            return NO_REQUESTS
        return await self._toolbox.objection(ToolCall(job=name, arguments=arguments), cwd, self._caller, self._decided)


def _end_step(caller: Caller, step: int, name: str, started: float, succeeded: bool) -> None:
    caller.reply.end_step(step, succeeded)
    caller.trace.add("tool" if succeeded else "tool_failed", name=name, ms=1000 * (time.monotonic() - started))
