"""What each tool call does in one turn. A read-only Job runs at once; any other Job is only proposed."""

import json
import time
from copy import copy
from pathlib import Path
from typing import Any

from axonx_bot import logs
from axonx_bot.agent import Broken, CannotResume, Listener, Prompt, ToolResult
from axonx_bot.approvals import Refusal, describe
from axonx_bot.conversation import catalog
from axonx_bot.conversation.context import BYTES_PER_TOKEN, Gauge, tokens, usage_counter
from axonx_bot.conversation.parts import Parts, Reply
from axonx_bot.conversation.trace import Trace
from axonx_bot.jobs import LOCAL, Refused, ServiceError, Unreachable
from axonx_bot.settings import Route
from axonx_bot.store.outbox import Notice
from axonx_bot.store.threads import Thread
from axonx_bot.store.turns import Turn

MAX_RESULT_BYTES = 20_000
MIN_RESULT_BYTES = 2_000
CUT_HINT = "Ask for less or for the next part: use offset, limit, max_bytes, a filter, or one item by its name."
FULL = "The context is full, so nothing more can be read in this turn. Answer with what you have, and say what is left."
SEARCHES = ("Grep", "Glob")  # with no path, these go through the whole working directory


class Toolbox:
    def __init__(
        self,
        parts: Parts,
        thread: Thread,
        turn: Turn,
        route: Route,
        reply: Reply,
        trace: Trace,
        gauge: Gauge,
        is_follow_up: bool,
    ) -> None:
        self._parts, self._thread, self._turn, self._route = parts, thread, turn, route
        self._reply, self._trace, self._is_follow_up = reply, trace, is_follow_up
        self._gauge = gauge
        self._has_read = False
        self._decided = parts.held.decided_in(turn)
        self._depth = 1
        self._busy_sessions: set[str | None] = set()  # shared with the nested turns

    async def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        logs.turn_id.set(self._turn.id)  # the SDK calls from a task that began with the process, not with the turn
        words, started = self._parts.words, time.monotonic()
        fallback = "step.other" if name in catalog.READ_ONLY else "step.propose"
        step = await self._reply.begin_step(words(f"step.{name}" if f"step.{name}" in words else fallback, name=name))
        answer: str | Refusal = Refusal("Interrupted.")
        try:
            answer = await self._run(name, dict(arguments))
        except ServiceError as error:
            answer = Refusal(str(error))
            if isinstance(error, Unreachable):
                self._parts.store.outbox.notice(
                    self._thread.id, f"down-{self._turn.id}", Notice(words("turn.axonx_down"))
                )
        finally:
            self._end(step, name, started, isinstance(answer, str))
        text = self._parts.redactor.prose(answer if isinstance(answer, str) else answer.reason)
        return ToolResult(self._cut(text), is_error=isinstance(answer, Refusal))

    async def objection(self, name: str, arguments: dict[str, Any], cwd: Path) -> str | None:
        logs.turn_id.set(self._turn.id)
        reach = {**arguments, "path": arguments.get("path") or "."} if name in SEARCHES else arguments
        if self._parts.private.reached_by(name, reach, cwd):
            self._trace.add("tool_failed", name=name, ms=0)
            return self._parts.words("plan.private")
        if name in self._parts.settings.file.approvals.safe_tools:
            self._trace.add("safe_tool", name=name)
            return None
        for earlier in self._decided:
            if (earlier.plan.job, earlier.plan.arguments) == (name, arguments):
                return f"This call was already decided before the turn was cut off. {describe(earlier)}"
        started = time.monotonic()
        step = await self._reply.begin_step(self._parts.words("step.propose", name=name))
        objection: str | None = "Interrupted."
        try:
            objection = await self._parts.held.objection(self._thread, self._turn, name, arguments)
        finally:
            self._end(step, name, started, objection is None)
        return objection

    def _end(self, step: int, name: str, started: float, succeeded: bool) -> None:
        self._reply.end_step(step, succeeded)
        self._trace.add("tool" if succeeded else "tool_failed", name=name, ms=1000 * (time.monotonic() - started))

    async def _run(self, name: str, arguments: dict[str, Any]) -> str | Refusal:
        if name == catalog.ASK_HUMAN.name:
            return self._ask_human(arguments["summary"])
        allowed = self._route.job_tools
        if allowed is not None and catalog.NEEDS.get(name, name) not in allowed:
            return Refusal(f"{name} is not available on this thread's route.")
        if name == catalog.NESTED_CHAT:
            return await self._nested(arguments["message"], arguments.get("session_id"))
        machine = arguments.pop("target", None)
        if name in catalog.READ_ONLY:
            return await self._read(name, machine, arguments)
        if name == catalog.WATCH.name:
            return await self._watch(machine, arguments["task_id"])
        if name == catalog.REPORT.name:
            return await self._report(machine, arguments["task_id"], arguments.get("top_n"))
        proposal = await self._parts.proposer.propose(
            self._thread, self._turn.id, self._turn.user, name, machine, arguments
        )
        if isinstance(proposal, Refusal):
            return proposal
        self._trace.add("proposal", number=proposal.id, job=name)
        return describe(proposal)

    async def _read(self, job: str, machine: object, arguments: dict[str, Any]) -> str | Refusal:
        service = self._parts.service
        if self._parts.private.reached_by(job, arguments):
            return Refusal(self._parts.words("plan.private"))
        if self._has_read and self._gauge.left <= 0:
            return Refusal(FULL)
        self._has_read = True
        if job in catalog.ACROSS_MACHINES and not machine and len(await service.targets()) > 1:
            answers = await service.on_every_machine(job, arguments)
            # Machines that did not answer come first, where a cut cannot hide them.
            silent = {t or LOCAL: f"did not answer: {a}" for t, a in answers.items() if isinstance(a, ServiceError)}
            answer = silent | {t or LOCAL: a for t, a in answers.items() if not isinstance(a, ServiceError)}
        else:
            answer = await service.call(job, arguments, await service.resolve_target(machine))
        if job == "read_task_log":  # a traceback there shows the value of every variable
            answer["content"] = self._parts.redactor.log(answer["content"])
        return answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False, separators=(",", ":"))

    async def _watch(self, machine: object, task_id: str) -> str | Refusal:
        if self._is_follow_up:  # or one ending could lead to the next for ever, with no person involved
            return Refusal("Only a person's message can start a watch.")
        target = await self._parts.service.resolve_target(machine)
        refusal = await self._parts.follower.watch(self._thread.id, self._turn.user, target, task_id)
        return refusal or "Watching. You will be told when it ends."

    async def _report(self, machine: object, task_id: str, top_n: int | None) -> str | Refusal:
        target = await self._parts.service.resolve_target(machine)
        if not (status := await self._parts.service.status(task_id, target)):
            raise Refused(f"No Task has the ID {task_id}")
        key = f"turn-{self._turn.id}-{status['run_id']}-{top_n}"
        figures = await self._parts.results.post_report(self._thread.id, key, status, target, top_n)
        return figures if isinstance(figures, Refusal) else f"Posted. {figures}"

    def _ask_human(self, summary: str) -> str | Refusal:
        store, who = self._parts.store, self._route.escalate_to
        if not who:
            return Refusal("This thread's route has nobody to ask.")
        if self._thread.is_direct:
            return Refusal("Nobody else can see a direct message. Tell the person to ask in a channel.")
        notice = Notice(self._parts.words("turn.escalated"), self._parts.redactor.prose(summary), mention=[who])
        with store.write():
            if not store.outbox.notice(self._thread.id, "escalation", notice):
                return "They have already been asked in this thread, and are not mentioned twice."
            store.threads.update(self._thread.id, following=False)
        return "Asked. Tell the person so; you then stay quiet until you are mentioned."

    async def _nested(self, message: str, session_id: str | None) -> str | Refusal:
        parts = self._parts
        if self._depth >= parts.settings.axonx.max_depth:
            return Refusal(f"Agent call chain is limited to {parts.settings.axonx.max_depth} nested turns.")
        if parts.pool.turn_cap_usd and parts.store.turns.get(self._turn.id).cost_usd >= parts.pool.turn_cap_usd:
            return Refusal("This turn has reached its spending cap.")
        idle = set(parts.store.sessions.of_thread(self._thread.id)) - self._busy_sessions
        if session_id and session_id not in idle:
            return Refusal("This thread has no such idle session. Leave out session_id to start one.")
        prompt, inner = Prompt(message), copy(self)
        inner._depth, inner._gauge = self._depth + 1, Gauge(parts, 0, prompt)
        listener = Listener(on_usage=usage_counter(parts, self._turn), on_request=inner._gauge.count)
        self._busy_sessions.add(session_id)
        try:
            async with parts.pool.lease(session_id) as session:
                self._busy_sessions.add(session_id := session.id)
                parts.store.sessions.add(self._thread.id, session.id)
                result = await session.ask(prompt, inner, listener)
        except (Broken, CannotResume):
            return Refusal("The nested session failed.")
        finally:
            self._busy_sessions.discard(session_id)
        return Refusal(result.error) if result.failure else f"session_id: {session.id}\n\n{result.text()}"

    def _cut(self, text: str) -> str:
        """Results shrink as the turn nears the context budget."""
        limit = max(min(MAX_RESULT_BYTES, self._gauge.left * BYTES_PER_TOKEN // 2), MIN_RESULT_BYTES)
        data = text.encode(errors="replace")
        if len(data) > limit:
            text = f"{data[:limit].decode(errors='ignore')}\n[Cut at {limit} of {len(data)} bytes. {CUT_HINT}]"
        self._gauge.used += tokens(text)
        return text
