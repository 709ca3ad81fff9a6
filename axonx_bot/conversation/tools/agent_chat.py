"""A nested session of the bot's own, in place of AxonX's `agent_chat`, whose agent has a shell and no gate."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from axonx_bot.agent import Broken, CannotResume, Failure, Pool, Prompt, ToolSpec
from axonx_bot.conversation.context import ContextBudget, Gauge, usage_counter
from axonx_bot.conversation.toolbox import Toolbox
from axonx_bot.conversation.tools.tool import Caller, Tool
from axonx_bot.service import Job
from axonx_bot.settings import Settings
from axonx_bot.store import Store
from axonx_bot.support.refusals import Refusal

AGENT_CHAT = "agent_chat"


@dataclass(frozen=True)
class AgentChat(Tool):
    store: Store
    pool: Pool
    budget: ContextBudget
    toolbox: Toolbox
    settings: Settings

    @classmethod
    def specs(cls, jobs: Mapping[str, Job], settings: Settings) -> list[ToolSpec]:
        return [
            ToolSpec(job.name, job.description, job.input_schema) for job in jobs.values() if job.name == AGENT_CHAT
        ]

    async def run(self, arguments: dict[str, Any], caller: Caller) -> str | Refusal:
        session_id, prompt = arguments.get("session_id"), Prompt(arguments["message"])
        if refusal := self._refusal(session_id, caller):
            return refusal
        depth = caller.depth + 1
        inner = replace(caller, depth=depth, gauge=Gauge(self.budget, 0, prompt, caller.gauge.requests, depth))
        listener = inner.gauge.listener(usage_counter(self.store, caller.turn))
        caller.busy_sessions.add(session_id)
        try:
            async with self.pool.lease(session_id) as session:
                caller.busy_sessions.add(session_id := session.id)
                self.store.sessions.add(caller.thread.id, session.id)
                result = await session.ask(prompt, self.toolbox.for_caller(inner), listener)
        except (Broken, CannotResume):
            return Refusal("The nested session failed.")
        finally:
            caller.busy_sessions.discard(session_id)
        if result.failure is Failure.OUT_OF_REQUESTS:
            return Refusal(f"The nested session reached a limit before it had finished. {result.text()}")
        return Refusal(result.error) if result.failure else f"session_id: {session.id}\n\n{result.text()}"

    def _refusal(self, session_id: str | None, caller: Caller) -> Refusal | None:
        max_depth, cap = self.settings.axonx.max_depth, self.pool.turn_cap_usd
        if caller.depth >= max_depth:
            return Refusal(f"Agent call chain is limited to {max_depth} nested turns.")
        if cap and self.store.turns.get(caller.turn.id).cost_usd >= cap:
            return Refusal("This turn has reached its spending cap.")
        if caller.gauge.requests_left <= 1:
            return Refusal("This turn has no requests left for a nested session.")
        idle = set(self.store.sessions.of_thread(caller.thread.id)) - caller.busy_sessions
        if session_id and session_id not in idle:
            return Refusal("This thread has no such idle session. Leave out session_id to start one.")
        return None
