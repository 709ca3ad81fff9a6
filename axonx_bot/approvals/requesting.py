"""Makes a request out of what the model or a person asks for. Nothing here runs anything."""

import asyncio
from collections.abc import Iterator, Mapping
from hashlib import sha256
from itertools import count
from secrets import token_hex
from typing import Any
from weakref import WeakValueDictionary

from axonx_bot.actions import Action, Preparer, ToolCall
from axonx_bot.approvals.access import LookupFailed
from axonx_bot.approvals.ledger import Ledger
from axonx_bot.approvals.policy import Policy
from axonx_bot.store import Store
from axonx_bot.store.requests import Request, RequestState
from axonx_bot.store.threads import Thread
from axonx_bot.support.refusals import Refusal
from axonx_bot.support.slack_ids import is_direct
from axonx_bot.wording import Words


class RequestMaker:
    """Its coroutines raise ServiceError where AxonX gives no answer."""

    def __init__(
        self, store: Store, ledger: Ledger, preparer: Preparer, policy: Policy, words: Words, max_per_turn: int
    ) -> None:
        self._store, self._ledger, self._preparer, self._policy, self._words = store, ledger, preparer, policy, words
        self._max_per_turn = max_per_turn
        self._locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()

    async def propose(
        self, thread: Thread, turn_id: int | None, user: str, job: str, machine: object, arguments: Mapping[str, Any]
    ) -> Request | Refusal:
        """What this turn has asked for before, or what is unfinished in the thread, gives the same request."""
        requests = self._store.requests
        async with self._locks.setdefault(thread.id, asyncio.Lock()):
            draft = await self._preparer.draft(job, machine, arguments)
            if isinstance(draft, Refusal):
                return draft
            for earlier in requests.known_to_turn(thread.id, turn_id):
                is_same = draft.fingerprint == earlier.fingerprint or draft.repeats(earlier.action)
                if is_same and self._can_share(earlier, user):
                    return earlier
            action = await self._checked(draft, thread.channel, thread, (user,))
            if isinstance(action, Refusal):
                return action
            for earlier in requests.open_in(thread.id):
                if action.repeats(earlier.action) and self._can_share(earlier, user):
                    return earlier
            if sum(not made.action.runs_in_turn for made in requests.of_turn(thread.id, turn_id)) >= self._max_per_turn:
                return Refusal(self._words("refusal.too_many", limit=self._max_per_turn))
            return self.add(thread, turn_id, user, action, draft.fingerprint)

    async def propose_new(
        self, thread: Thread, user: str, job: str, machine: object, arguments: Mapping[str, Any]
    ) -> Refusal | None:
        """For a person's click, which would seem to do nothing if it only found an earlier card."""
        last = self._store.requests.last_id()
        request = await self.propose(thread, None, user, job, machine, arguments)
        if isinstance(request, Refusal):
            return request
        return None if request.id > last else Refusal(self._words("click.already_pending", number=request.id))

    async def propose_tool(self, thread: Thread, turn_id: int, user: str, call: ToolCall) -> Request | Refusal:
        refusal = self._preparer.check_arguments(call.job, call.arguments)
        return (
            refusal
            or await self._refusal(call, thread.channel, thread, (user,))
            or self.add(thread, turn_id, user, call)
        )

    async def checked_action(
        self,
        channel: str,
        thread: Thread | None,
        requesters: tuple[str, ...],
        job: str,
        machine: object,
        arguments: Mapping[str, Any],
    ) -> Action | Refusal:
        """A prepared action that the policy allows the last of `requesters` to ask for."""
        draft = await self._preparer.draft(job, machine, arguments)
        return draft if isinstance(draft, Refusal) else await self._checked(draft, channel, thread, requesters)

    def add(self, thread: Thread, turn_id: int | None, user: str, action: Action, fingerprint: str = "") -> Request:
        lasts = self._policy.terms(action).expires_after
        return self._ledger.add(thread.id, turn_id, fingerprint, [action], user, lasts)

    def _can_share(self, earlier: Request, user: str) -> bool:
        """A card that only its own requester can decide would leave anyone else waiting for them."""
        is_private = earlier.state is RequestState.PENDING and not self._policy.terms(earlier.action).approvers
        return not is_private or earlier.requesters[0] == user

    async def _checked(
        self, draft: Action, channel: str, thread: Thread | None, requesters: tuple[str, ...]
    ) -> Action | Refusal:
        action = await self._preparer.prepare(draft, self._names(thread))
        if isinstance(action, Refusal):
            # A rule's reason comes first, so that nobody repairs a request that would be denied anyway.
            return self._denial(draft, channel, thread, requesters[-1]) or action
        return await self._refusal(action, channel, thread, requesters) or action

    async def _refusal(
        self, action: Action, channel: str, thread: Thread | None, requesters: tuple[str, ...]
    ) -> Refusal | None:
        if refusal := self._denial(action, channel, thread, requesters[-1]) or self._policy.ambiguity(
            action, self._words
        ):
            return refusal
        if not self._policy.can_be_met(action, requesters):
            return Refusal(self._words("refusal.no_quorum"))
        try:
            # In a direct message, nobody else would ever see the card.
            if is_direct(channel) and not await self._policy.is_enough_alone(requesters[0], action):
                return Refusal(self._words("refusal.needs_channel"))
        except LookupFailed:
            return Refusal(self._words("click.no_group"))
        return None

    def _denial(self, action: Action, channel: str, thread: Thread | None, user: str) -> Refusal | None:
        if not (reason := self._policy.denial(action)):
            return None
        self._store.audit.add_denied(user, channel, thread.ts if thread else "", action, reason)
        return Refusal(self._words("refusal.denied", reason=reason))

    def _names(self, thread: Thread | None) -> Iterator[str]:
        """A thread's names follow from the thread, so a replayed conversation gets the same ones."""
        if thread is None:
            return (f"slack-{token_hex(5)}" for _ in count())
        requests = self._store.requests
        stem = sha256(f"{thread.channel}/{thread.ts}".encode()).hexdigest()[:8]
        taken = [request.action.arguments.get("task_name") for request in requests.open_in(thread.id)]
        names = (f"slack-{stem}-{number}" for number in count(requests.count_in(thread.id) + 1))
        return (name for name in names if name not in taken)
