"""Makes a proposal out of a request from the model or a person. Nothing here runs anything."""

import asyncio
import json
from collections.abc import Iterator, Mapping
from hashlib import sha256
from itertools import count
from secrets import token_hex
from typing import Any
from weakref import WeakValueDictionary

from axonx_bot.approvals.ledger import Ledger
from axonx_bot.approvals.planner import Planner
from axonx_bot.approvals.policy import Policy
from axonx_bot.approvals.states import Refusal
from axonx_bot.jobs import LOCAL
from axonx_bot.store import Store
from axonx_bot.store.proposals import Plan, Proposal, State
from axonx_bot.store.threads import Thread
from axonx_bot.wording import Words


class Proposer:
    """Its coroutines raise ServiceError where AxonX gives no answer."""

    def __init__(
        self, store: Store, ledger: Ledger, planner: Planner, policy: Policy, words: Words, max_per_turn: int
    ) -> None:
        self._store, self._ledger, self._planner, self._policy, self._words = store, ledger, planner, policy, words
        self._max_per_turn = max_per_turn
        self._locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()

    async def propose(
        self, thread: Thread, turn_id: int | None, user: str, job: str, machine: object, arguments: Mapping[str, Any]
    ) -> Proposal | Refusal:
        """A request that this turn has made before, or that is still pending in the thread, gives the same proposal."""
        fingerprint = _fingerprint(job, str(machine or LOCAL).rpartition("://")[2], arguments)
        async with self._locks.setdefault(thread.id, asyncio.Lock()):
            made = self._store.proposals.of_turn(thread.id, turn_id)
            pending = [
                p for p in self._store.proposals.open_in(thread.id) if (p.state, p.revision) == (State.PENDING, 1)
            ]
            if same := next((p for p in (*made, *pending) if p.fingerprint == fingerprint), None):
                return same
            if sum(not proposal.plan.is_tool for proposal in made) >= self._max_per_turn:
                return Refusal(self._words("plan.too_many", limit=self._max_per_turn))
            plan = await self.plan(thread.channel, thread, (user,), job, machine, arguments)
            return plan if isinstance(plan, Refusal) else self.add(thread, turn_id, user, plan, fingerprint)

    async def propose_tool(
        self, thread: Thread, turn_id: int, user: str, name: str, arguments: dict[str, Any]
    ) -> Proposal | Refusal:
        plan = Plan(name, "", arguments, is_tool=True)
        refusal = self._planner.unfit(name, arguments) or await self._refusal(plan, thread.channel, thread, (user,))
        return refusal or self.add(thread, turn_id, user, plan)

    async def plan(
        self,
        channel: str,
        thread: Thread | None,
        requesters: tuple[str, ...],
        job: str,
        machine: object,
        arguments: Mapping[str, Any],
    ) -> Plan | Refusal:
        """A checked plan that the policy allows the last of `requesters` to ask for."""
        outline = await self._planner.outline(job, machine, arguments)
        if isinstance(outline, Refusal):
            return outline
        plan = await self._planner.complete(outline, self._names(thread))
        if isinstance(plan, Refusal):
            # A rule's reason comes first, so that nobody repairs a request that would be denied anyway.
            return self._denial(outline, channel, thread, requesters[-1]) or plan
        return await self._refusal(plan, channel, thread, requesters) or plan

    def add(self, thread: Thread, turn_id: int | None, user: str, plan: Plan, fingerprint: str = "") -> Proposal:
        return self._ledger.add(thread.id, turn_id, fingerprint, plan, user, self._policy.terms(plan).expires_after)

    async def _refusal(
        self, plan: Plan, channel: str, thread: Thread | None, requesters: tuple[str, ...]
    ) -> Refusal | None:
        if denial := self._denial(plan, channel, thread, requesters[-1]):
            return denial
        if not self._policy.can_be_met(plan, requesters):
            return Refusal(self._words("plan.no_quorum"))
        # In a direct message, nobody else would ever see the card.
        if channel.startswith("D") and not await self._policy.is_enough_alone(requesters[0], plan):
            return Refusal(self._words("plan.needs_channel"))
        return None

    def _denial(self, plan: Plan, channel: str, thread: Thread | None, user: str) -> Refusal | None:
        if not (reason := self._policy.denial(plan)):
            return None
        self._store.audit.add_denied(user, channel, thread.ts if thread else "", plan, reason)
        return Refusal(self._words("plan.denied", reason=reason))

    def _names(self, thread: Thread | None) -> Iterator[str]:
        """A thread's names follow from the thread, so a replayed conversation gets the same ones."""
        if thread is None:
            return (f"slack-{token_hex(5)}" for _ in count())
        stem = sha256(f"{thread.channel}/{thread.ts}".encode()).hexdigest()[:8]
        return (f"slack-{stem}-{number}" for number in count(self._store.proposals.count_in(thread.id) + 1))


def _fingerprint(*request: Any) -> str:
    return sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()
