"""Makes a request out of what the model or a person asks for. Nothing here runs anything."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Mapping
from hashlib import sha256
from itertools import count
from secrets import token_hex
from typing import Any
from weakref import WeakValueDictionary

from axonx_bot.actions import Action, Preparer, ToolCall
from axonx_bot.actions.action import Requested
from axonx_bot.approvals.access import LookupFailed
from axonx_bot.approvals.ledger import Ledger
from axonx_bot.approvals.policy import Policy
from axonx_bot.store import Store
from axonx_bot.store.requests import Content, Request, RequestState
from axonx_bot.store.steps import NewStep
from axonx_bot.store.threads import Thread
from axonx_bot.support.refusals import Refusal
from axonx_bot.support.slack_ids import is_app, is_direct
from axonx_bot.wording import Words


class RequestMaker:
    """Its coroutines raise ServiceError where AxonX gives no answer."""

    def __init__(
        self,
        store: Store,
        ledger: Ledger,
        preparer: Preparer,
        policy: Policy,
        words: Words,
        max_per_turn: int,
        notifies: bool = False,
    ) -> None:
        self._store, self._ledger, self._preparer, self._policy, self._words = store, ledger, preparer, policy, words
        self._max_per_turn, self._notifies = max_per_turn, notifies
        self._locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()

    async def propose(
        self, thread: Thread, turn_id: int | None, user: str, job: str, machine: object, arguments: Mapping[str, Any]
    ) -> Request | Refusal:
        """What this turn has asked for before, or what is unfinished in the thread, gives the same request."""
        async with self.lock(thread):
            draft = await self._preparer.draft(job, machine, arguments)
            if isinstance(draft, Refusal):
                return draft
            if earlier := self.made_in_turn(thread, turn_id, user, draft.fingerprint, lambda one: one.is_for(draft)):
                return earlier
            action = await self.checked(draft, thread.channel, thread, (user,))
            if isinstance(action, Refusal):
                return action
            content = Content([NewStep(action)], draft.fingerprint)
            return self.add_unless_open(thread, turn_id, user, content, lambda one: one.is_for(action))

    def lock(self, thread: Thread) -> asyncio.Lock:
        """Held from the search for an earlier request until the new one is stored."""
        return self._locks.setdefault(thread.id, asyncio.Lock())

    def made_in_turn(
        self, thread: Thread, turn_id: int | None, user: str, fingerprint: str, is_same: Callable[[Request], bool]
    ) -> Request | None:
        for earlier in self._store.requests.known_to_turn(thread.id, turn_id):
            if (fingerprint == earlier.fingerprint or is_same(earlier)) and self._can_share(earlier, user):
                return earlier
        return None

    def add_unless_open(
        self, thread: Thread, turn_id: int | None, user: str, content: Content, is_same: Callable[[Request], bool]
    ) -> Request | Refusal:
        requests = self._store.requests
        for earlier in requests.open_in(thread.id):
            if is_same(earlier) and self._can_share(earlier, user):
                return earlier
        if sum(not made.action.runs_in_turn for made in requests.of_turn(thread.id, turn_id)) >= self._max_per_turn:
            return Refusal(self._words("refusal.too_many", limit=self._max_per_turn))
        return self.add(thread, turn_id, user, content)

    async def propose_new(
        self, thread: Thread, user: str, job: str, machine: object, arguments: Mapping[str, Any]
    ) -> Refusal | None:
        """For a person's click, which would seem to do nothing if it only found an earlier card."""
        return await self.expect_new(self.propose(thread, None, user, job, machine, arguments))

    async def expect_new(self, proposing: Awaitable[Request | Refusal]) -> Refusal | None:
        last, request = self._store.requests.last_id(), await proposing
        if isinstance(request, Refusal):
            return request
        return None if request.id > last else Refusal(self._words("click.already_pending", number=request.id))

    async def propose_tool(self, thread: Thread, turn_id: int, user: str, call: ToolCall) -> Request | Refusal:
        refusal = self._preparer.check_arguments(call.job, call.arguments)
        return (
            refusal
            or await self.refusal(call, thread.channel, thread, (user,))
            or self.add(thread, turn_id, user, Content([NewStep(call)]))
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
        return draft if isinstance(draft, Refusal) else await self.checked(draft, channel, thread, requesters)

    async def checked(
        self,
        draft: Action,
        channel: str,
        thread: Thread | None,
        requesters: tuple[str, ...],
        names: Iterator[str] | None = None,
        requested: Requested | None = None,
    ) -> Action | Refusal:
        """A plan passes its own `names` and `requested`, which carry on from step to step."""
        requested = self._store.requests.requested_tasks() if requested is None else requested
        action = await self._preparer.prepare(draft, names or self.names(thread), requested)
        if isinstance(action, Refusal):
            # A rule's reason comes first, so that nobody repairs a request that would be denied anyway.
            return self._denial(draft, channel, thread, requesters[-1]) or action
        return await self.refusal(action, channel, thread, requesters) or action

    def add(self, thread: Thread, turn_id: int | None, user: str, content: Content) -> Request:
        lasts = self._policy.quorum(content.actions, [user]).expires_after
        return self._ledger.add(thread.id, turn_id, content, user, lasts)

    def _can_share(self, earlier: Request, user: str) -> bool:
        """A card that only its own requester can decide would leave anyone else waiting for them."""
        terms = self._policy.quorum(earlier.actions, earlier.requesters).terms.values()
        is_private = earlier.state is RequestState.PENDING and not all(each.approvers for each in terms)
        return not is_private or earlier.requesters[0] == user

    async def refusal(
        self, action: Action, channel: str, thread: Thread | None, requesters: tuple[str, ...]
    ) -> Refusal | None:
        if not self._policy.applies_to(action):
            return None
        if refusal := self._denial(action, channel, thread, requesters[-1]) or self._policy.ambiguity(
            action, self._words
        ):
            return refusal
        if is_app(requesters[0]) and not self._policy.terms(action).approvers:
            return Refusal(self._words("refusal.app_needs_approver"))
        if not self._policy.can_be_met(action, requesters):
            return Refusal(self._words("refusal.no_quorum"))
        try:
            if is_direct(channel) and not await self._reaches_approvers(action, requesters):
                return Refusal(self._words("refusal.needs_channel"))
        except LookupFailed:
            return Refusal(self._words("click.no_group"))
        return None

    async def _reaches_approvers(self, action: Action, requesters: tuple[str, ...]) -> bool:
        """From a direct message, whose card others see only as a copy."""
        quorum = self._policy.quorum([action], requesters[:1])
        if quorum.is_met(await quorum.tally(requesters[:1])):
            return True
        return self._notifies and bool(await quorum.people_to_notify())

    def _denial(self, action: Action, channel: str, thread: Thread | None, user: str) -> Refusal | None:
        if not (reason := self._policy.denial(action)):
            return None
        self._store.audit.add_denied(user, channel, thread.ts if thread else "", action, reason)
        return Refusal(self._words("refusal.denied", reason=reason))

    def names(self, thread: Thread | None) -> Iterator[str]:
        """A thread's names follow from the thread, so a replayed conversation gets the same ones."""
        if thread is None:
            return (f"slack-{token_hex(5)}" for _ in count())
        requests = self._store.requests
        stem = sha256(f"{thread.channel}/{thread.ts}".encode()).hexdigest()[:8]
        taken = [
            action.arguments.get("task_name") for request in requests.open_in(thread.id) for action in request.actions
        ]
        names = (f"slack-{stem}-{number}" for number in count(requests.count_steps_in(thread.id) + 1))
        return (name for name in names if name not in taken)
