"""A grant is a standing approval. People approve its bounds once, and a draft within them needs no vote."""

from typing import Protocol

from axonx_bot.actions import Action
from axonx_bot.gate.access import Access, LookupFailed
from axonx_bot.gate.kinds import Kinds
from axonx_bot.gate.policy import Policy
from axonx_bot.gate.transitions import Transitions
from axonx_bot.store import Store
from axonx_bot.store.requests import Content, Request
from axonx_bot.store.steps import StepState
from axonx_bot.wording import Words


class Grant(Protocol):
    @property
    def approval(self) -> Request:
        """Gives the request that people approved."""

    @property
    def ends_at(self) -> float: ...

    def covers(self, draft: Content) -> bool:
        """Tells whether the draft lies within what was approved, and the grant is still in force."""

    def record(self, spent: Request) -> None:
        """Notes the new request in the feature's own rows, inside the transaction that makes it."""


class Grants:
    def __init__(
        self, store: Store, transitions: Transitions, kinds: Kinds, policy: Policy, access: Access, words: Words
    ) -> None:
        self._store, self._transitions, self._kinds = store, transitions, kinds
        self._policy, self._access, self._words = policy, access, words

    async def check_owner(self, grant: Grant) -> None:
        """Refuses if its owner has lost access, or a rule now denies it. It raises LookupFailed if Slack is silent."""
        approval = grant.approval
        if key := await self._access.refusal(
            approval.requesters[0], self._store.threads.get(approval.thread_id).channel
        ):
            raise LookupFailed if key == "access.unknown" else self._words.refusal("grant.no_access")
        for action in self._terms_of(approval):
            if reason := self._policy.denial(action):
                raise self._words.refusal("refusal.denied", reason=reason)

    async def check_votes(self, grant: Grant, draft: Content) -> None:
        """Refuses if the votes for the grant are not enough for this draft under today's policy."""
        approval = grant.approval
        actions = [*self._kinds.judged(draft), *self._terms_of(approval)]
        await self._policy.quorum(actions, approval.requesters).check(approval.votes, self._words)

    def spend(self, grant: Grant, draft: Content, thread_id: int) -> Request:
        """Turns the draft into an approved request, in one transaction with its audit row and the grant's record.

        The executor checks the policy and the votes once more before it sends each step.
        """
        with self._store.write(durable=True):
            approval, left = self._store.requests.get(grant.approval.id), grant.ends_at - self._store.now()
            if approval.status is not StepState.STANDING or left <= 0 or not grant.covers(draft):
                raise self._words.refusal("recheck.changed")
            if {file.sha256 for file in draft.attachments} - {file.sha256 for file in approval.attachments}:
                raise self._words.refusal("recheck.changed")
            lasts = self._policy.quorum(self._kinds.judged(draft), approval.requesters).expires_after
            lasts = left if self._kinds.of(draft).is_part else min(lasts, left)
            spent = self._transitions.grant(approval, thread_id, draft, lasts)
            grant.record(spent)
        return spent

    def revoke(self, spent: Request, user: str) -> None:
        """Keeps a request that rests on a grant from starting, unless a Task of it has. With no `user`, it expires."""
        if spent.runs or spent.stopped_by or spent.is_all_over:
            return
        if user:
            self._transitions.stop(spent, user)
        elif spent.is_revocable:
            self._transitions.expire(spent, is_by_clock=False)

    def call_off_parts(self, approval: Request, user: str = "") -> None:
        """No further step of its parts is sent. Tasks that have started run on."""
        for part in self._store.requests.open_parts(approval.id):
            if all(step.state.has_ended for step in part.steps) or part.stopped_by:
                continue
            if user:
                self._transitions.stop(part, user)
            else:
                self._transitions.lapse(part)

    def _terms_of(self, approval: Request) -> list[Action]:
        """Gives what the policy judged beside the steps, which is the standing approval itself."""
        return self._kinds.judged(approval)[len(approval.steps) :]
