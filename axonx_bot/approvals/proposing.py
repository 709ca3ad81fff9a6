"""Makes a proposal out of a request from the model or a person. Nothing here runs anything."""

import asyncio
import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from hashlib import sha256
from itertools import count
from secrets import token_hex
from typing import Any
from weakref import WeakValueDictionary

from axonx_bot.access import LookupFailed
from axonx_bot.approvals.ledger import Ledger
from axonx_bot.approvals.planner import Planner
from axonx_bot.approvals.policy import Policy
from axonx_bot.approvals.schemas import with_defaults
from axonx_bot.approvals.states import Refusal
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
        """A request that this turn has made before, or that is unfinished in the thread, gives the same proposal."""
        proposals = self._store.proposals
        async with self._locks.setdefault(thread.id, asyncio.Lock()):
            outline = await self._planner.outline(job, machine, arguments)
            if isinstance(outline, Refusal):
                return outline
            fingerprint = _fingerprint(outline)
            for earlier in proposals.known_to_turn(thread.id, turn_id):
                is_same = fingerprint == earlier.fingerprint or _asks_for(outline, earlier.plan)
                if is_same and self._serves(earlier, user):
                    return earlier
            plan = await self._checked(outline, thread.channel, thread, (user,))
            if isinstance(plan, Refusal):
                return plan
            for earlier in proposals.open_in(thread.id):
                if _repeats(plan, earlier.plan) and self._serves(earlier, user):
                    return earlier
            if sum(not made.plan.is_tool for made in proposals.of_turn(thread.id, turn_id)) >= self._max_per_turn:
                return Refusal(self._words("plan.too_many", limit=self._max_per_turn))
            return self.add(thread, turn_id, user, plan, fingerprint)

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
        return outline if isinstance(outline, Refusal) else await self._checked(outline, channel, thread, requesters)

    def pending_twin(self, channel: str, user: str, plan: Plan) -> Proposal | None:
        """This person's request for the same thing, in any of the channel's threads."""
        for earlier in self._store.proposals.pending():
            is_twin = earlier.requesters[0] == user and _repeats(plan, earlier.plan)
            if is_twin and self._store.threads.get(earlier.thread_id).channel == channel:
                return earlier
        return None

    def add(self, thread: Thread, turn_id: int | None, user: str, plan: Plan, fingerprint: str = "") -> Proposal:
        return self._ledger.add(thread.id, turn_id, fingerprint, plan, user, self._policy.terms(plan).expires_after)

    def _serves(self, earlier: Proposal, user: str) -> bool:
        """A card that only its own requester can decide would leave anyone else waiting for them."""
        is_private = earlier.state is State.PENDING and not self._policy.terms(earlier.plan).approvers
        return not is_private or earlier.requesters[0] == user

    async def _checked(
        self, outline: Plan, channel: str, thread: Thread | None, requesters: tuple[str, ...]
    ) -> Plan | Refusal:
        plan = await self._planner.complete(outline, self._names(thread))
        if isinstance(plan, Refusal):
            # A rule's reason comes first, so that nobody repairs a request that would be denied anyway.
            return self._denial(outline, channel, thread, requesters[-1]) or plan
        return await self._refusal(plan, channel, thread, requesters) or plan

    async def _refusal(
        self, plan: Plan, channel: str, thread: Thread | None, requesters: tuple[str, ...]
    ) -> Refusal | None:
        if denial := self._denial(plan, channel, thread, requesters[-1]):
            return denial
        if doubt := self._policy.doubt(plan, self._words):
            return doubt
        if not self._policy.can_be_met(plan, requesters):
            return Refusal(self._words("plan.no_quorum"))
        try:
            # In a direct message, nobody else would ever see the card.
            if channel.startswith("D") and not await self._policy.is_enough_alone(requesters[0], plan):
                return Refusal(self._words("plan.needs_channel"))
        except LookupFailed:
            return Refusal(self._words("click.no_group"))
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
        proposals = self._store.proposals
        stem = sha256(f"{thread.channel}/{thread.ts}".encode()).hexdigest()[:8]
        taken = [proposal.plan.arguments.get("task_name") for proposal in proposals.open_in(thread.id)]
        names = (f"slack-{stem}-{number}" for number in count(proposals.count_in(thread.id) + 1))
        return (name for name in names if name not in taken)


def _repeats(plan: Plan, earlier: Plan) -> bool:
    asked = {key: value for key, value in plan.arguments.items() if key != "task_name" or not plan.is_named_by_bot}
    return plan.run_id == earlier.run_id and _asks_for(replace(plan, arguments=asked), earlier)


def _asks_for(outline: Plan, plan: Plan) -> bool:
    """Whether the request is for this plan, with or without what the bot filled in."""
    if (outline.job, outline.target) != (plan.job, plan.target):
        return False
    if plan.job == "cancel":
        return all(outline.arguments.get(key, value) == value for key, value in plan.arguments.items())
    asked, planned = _whole(outline), _whole(plan)
    if plan.is_named_by_bot and "task_name" not in asked:
        del planned["task_name"]
    return asked == planned


def _whole(plan: Plan) -> dict[str, Any]:
    """A default means the same whether it is stated or not, and so does a blank name."""
    whole = with_defaults(plan.arguments, plan.schema)
    return {key: value for key, value in whole.items() if value or key != "task_name"}


def _fingerprint(outline: Plan) -> str:
    """What was first asked for, which an edit does not change."""
    return sha256(json.dumps([outline.job, outline.target, _whole(outline)], sort_keys=True).encode()).hexdigest()
