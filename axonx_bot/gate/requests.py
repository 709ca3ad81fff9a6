"""Makes a request out of what the model or a person asks for. Nothing here runs anything."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import replace
from hashlib import sha256
from itertools import count
from secrets import token_hex
from weakref import WeakValueDictionary

from axonx_bot.actions import Action, Preparer, ToolCall
from axonx_bot.actions.action import Requested
from axonx_bot.actions.attachments import Attached
from axonx_bot.gate.access import LookupFailed
from axonx_bot.gate.attachments import Attachments
from axonx_bot.gate.kinds import Asker, Kinds
from axonx_bot.gate.policy import Policy
from axonx_bot.gate.transitions import Transitions
from axonx_bot.settings import ApprovalSettings
from axonx_bot.store import Store
from axonx_bot.store.requests import Content, Request, RequestState
from axonx_bot.store.steps import NewStep
from axonx_bot.store.threads import Thread
from axonx_bot.support.refusals import Refusal
from axonx_bot.support.slack_ids import is_app, is_direct
from axonx_bot.wording import Words

type Prepare = Callable[[], Awaitable[Content]]


class RequestMaker:
    def __init__(
        self,
        store: Store,
        transitions: Transitions,
        kinds: Kinds,
        preparer: Preparer,
        attachments: Attachments,
        policy: Policy,
        words: Words,
        settings: ApprovalSettings,
    ) -> None:
        self._store, self._transitions, self._kinds, self._preparer = store, transitions, kinds, preparer
        self._policy, self._words, self._settings, self._attachments = policy, words, settings, attachments
        self._locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()

    async def propose(
        self, thread: Thread, turn_id: int | None, user: str, draft: Content, prepare: Prepare
    ) -> Request:
        """What this turn has asked for before, or what is unfinished in the thread, gives the same request.

        `draft` is enough to recognise a repeat, and `prepare` makes the whole content.
        """
        requests = self._store.requests
        async with self._locks.setdefault(thread.id, asyncio.Lock()):
            for earlier in requests.known_to_turn(thread.id, turn_id):
                is_same = draft.fingerprint == earlier.fingerprint or self._kinds.repeats(draft, earlier)
                if is_same and self._can_share(earlier, user) and not self._has_newer_files(earlier):
                    return earlier
            content = replace(await prepare(), fingerprint=draft.fingerprint, continues=draft.continues)
            for earlier in requests.open_in(thread.id):
                if self._kinds.repeats(content, earlier) and self._can_share(earlier, user):
                    return earlier
            limit = self._settings.max_per_turn
            if sum(not made.action.runs_in_turn for made in requests.of_turn(thread.id, turn_id)) >= limit:
                raise self._words.refusal("refusal.too_many", limit=limit)
            return self.add(thread, turn_id, user, content)

    async def propose_action(
        self, thread: Thread, turn_id: int | None, user: str, draft: Action, attachments: Sequence[Attached] = ()
    ) -> Request:
        async def prepare() -> Content:
            asker = Asker.in_thread(thread, user, attachments=attachments)
            return Content([NewStep(await self.prepared(draft, asker))])

        return await self.propose(
            thread, turn_id, user, Content([NewStep(draft)], fingerprint=draft.fingerprint), prepare
        )

    async def expect_new(self, proposing: Awaitable[Request]) -> None:
        """A person's click would seem to do nothing if it only found an earlier card, so that is refused."""
        last, request = self._store.requests.last_id(), await proposing
        if request.id <= last:
            raise self._words.refusal("click.already_pending", number=request.id)

    async def propose_tool(self, thread: Thread, turn_id: int, user: str, call: ToolCall) -> Request:
        self._preparer.check_arguments(call.job, call.arguments)
        await self.check(call, Asker.in_thread(thread, user))
        return self.add(thread, turn_id, user, Content([NewStep(call)]))

    def add(self, thread: Thread, turn_id: int | None, user: str, content: Content) -> Request:
        lasts = self._policy.quorum(self._kinds.judged(content), [user]).expires_after
        return self._transitions.add(thread.id, turn_id, content, user, lasts)

    async def prepared(
        self, draft: Action, asker: Asker, names: Iterator[str] | None = None, requested: Requested | None = None
    ) -> Action:
        """Gives a prepared action that the policy allows the last of the requesters to ask for.

        A request of many steps passes its own `names` and `requested`, which carry on from step to step.
        """
        requested = self._store.requests.requested_tasks() if requested is None else requested
        try:
            draft = await self._attachments.pinned(draft, asker)
            action = await self._preparer.prepare(draft, names or self.names(asker.thread), requested)
        except Refusal:
            # A rule's reason comes first, so that nobody repairs a request that would be denied anyway.
            self._check_denial(draft, asker)
            raise
        await self.check(action, asker)
        return action

    async def check(self, action: Action, asker: Asker) -> None:
        """Refuses an action that the policy denies, or that nobody could approve from here."""
        if not self._policy.applies_to(action):
            return
        self._check_denial(action, asker)
        self._policy.check(action, self._words)
        if is_app(asker.requesters[0]) and not self._policy.terms(action).approvers:
            raise self._words.refusal("refusal.app_needs_approver")
        if not self._policy.can_be_met(action, asker.requesters):
            raise self._words.refusal("refusal.no_quorum")
        must_reach = asker.needs_votes and is_direct(asker.channel)
        try:
            if must_reach and not await self._reaches_approvers(action, asker.requesters[0]):
                raise self._words.refusal("refusal.needs_channel")
        except LookupFailed as error:
            raise self._words.refusal("click.no_group") from error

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

    def _has_newer_files(self, earlier: Request) -> bool:
        """The same name may mean other bytes by now."""
        return bool(earlier.attachments) and self._store.thread_files.any_since(earlier.thread_id, earlier.created_at)

    def _can_share(self, earlier: Request, user: str) -> bool:
        """A card that only its own requester can decide would leave anyone else waiting for them."""
        terms = self._policy.quorum_of(earlier).terms.values()
        is_private = earlier.state is RequestState.PENDING and not all(each.approvers for each in terms)
        return not is_private or earlier.requesters[0] == user

    async def _reaches_approvers(self, action: Action, user: str) -> bool:
        """Others see a card in a direct message only if they are sent a copy."""
        quorum = self._policy.quorum([action], [user])
        if quorum.is_met(await quorum.tally([user])):
            return True
        return self._settings.notify and bool(await quorum.people_to_notify())

    def _check_denial(self, action: Action, asker: Asker) -> None:
        if reason := self._policy.denial(action):
            thread_ts = asker.thread.ts if asker.thread else ""
            self._store.audit.add_denied(asker.requesters[-1], asker.channel, thread_ts, action, reason)
            raise self._words.refusal("refusal.denied", reason=reason)
