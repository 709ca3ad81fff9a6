"""What a person can do to a card. A click names a revision, so it can only ever apply to what was shown."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from axonx_bot.access import Access, LookupFailed
from axonx_bot.approvals.ledger import Ledger, describe
from axonx_bot.approvals.policy import Policy
from axonx_bot.approvals.proposing import Proposer
from axonx_bot.approvals.schemas import fields
from axonx_bot.approvals.states import Refusal, is_open_to_clicks
from axonx_bot.store import Store
from axonx_bot.store.outbox import Kind, Notice
from axonx_bot.store.proposals import Plan, Proposal, State
from axonx_bot.wording import Words

type Action = Callable[[Proposal, str], Awaitable[Refusal | None]]


@dataclass(frozen=True)
class Click:
    proposal_id: int
    revision: int
    user: str


def can_be_edited(plan: Plan) -> bool:
    return not plan.is_tool and plan.job != "cancel" and bool(fields(plan.schema))


class Decisions:
    """Each action gives None once it is recorded, or a Refusal, which is audited too.

    Other clicks land while Slack or AxonX is being asked. So an action reads the row again after its last `await`.
    """

    def __init__(
        self, store: Store, ledger: Ledger, proposer: Proposer, policy: Policy, access: Access, words: Words
    ) -> None:
        self._store, self._ledger, self._proposer = store, ledger, proposer
        self._policy, self._access, self._words = policy, access, words

    async def approve(self, click: Click) -> Refusal | None:
        return await self._guarded(click, self._approve)

    async def reject(self, click: Click) -> Refusal | None:
        # A requester can withdraw whatever Slack says about them, and also while it says nothing.
        is_requester = click.user in self._store.proposals.get(click.proposal_id).requesters
        return await self._guarded(click, self._reject, needs_access=not is_requester)

    async def may_edit(self, click: Click) -> Refusal | None:
        return await self._guarded(click, self._may_edit)

    async def edit(self, click: Click, arguments: Mapping[str, Any]) -> Refusal | None:
        async def edit(seen: Proposal, user: str) -> Refusal | None:
            return await self._may_edit(seen, user) or await self._edit(seen, user, arguments)

        return await self._guarded(click, edit)

    async def may_give_reason(self, click: Click) -> Refusal | None:
        return await self._guarded(click, self._may_give_reason)

    async def give_reason(self, click: Click, reason: str) -> Refusal | None:
        async def add(seen: Proposal, user: str) -> Refusal | None:
            if refusal := await self._may_give_reason(seen, user):
                return refusal
            if not reason.strip():
                return self._no("click.blank_reason")
            detail = self._words("card.reason", reason=reason.strip())
            self._ledger.move(seen, seen.state, event="reason", user=user, detail=detail)
            return None

        return await self._guarded(click, add)

    async def may_read(self, click: Click) -> Refusal | None:
        return await self._guarded(click, None)

    async def _guarded(self, click: Click, act: Action | None, *, needs_access: bool = True) -> Refusal | None:
        channel = self._store.threads.get(self._store.proposals.get(click.proposal_id).thread_id).channel
        refusal = None
        if needs_access and (key := await self._access.refusal(click.user, channel)):
            refusal = self._no(key)
        elif (seen := self._read(click.proposal_id)).revision != click.revision:
            refusal = self._no("click.edited")
        elif act:
            try:
                refusal = await act(seen, click.user)
            except LookupFailed:
                refusal = self._no("click.no_group")
        if refusal:
            proposal = self._store.proposals.get(click.proposal_id)
            seen_as = "" if proposal.revision == click.revision else f" (revision {click.revision})"
            with self._store.write():
                self._store.audit.add("refused", proposal, click.user, refusal.reason + seen_as)
                if proposal.revision != click.revision or proposal.state is not State.PENDING:
                    self._store.outbox.draw(proposal.thread_id, Kind.PROPOSAL, proposal.id, urgent=False)
        return refusal

    async def _approve(self, seen: Proposal, user: str) -> Refusal | None:
        if seen.state is not State.PENDING:
            return self._closed(seen)
        if reason := self._policy.denial(seen.plan):
            denial = Refusal(self._words("plan.denied", reason=reason))
            self._ledger.move(seen, State.SKIPPED, detail=denial.reason)
            return denial
        if not await self._policy.is_approver(user, seen.plan, seen.requesters):
            return self._no("click.not_approver")
        terms = self._policy.terms(seen.plan)
        if user in seen.requesters and not terms.allow_self:
            return self._no("click.own_request")
        lapsed = set(seen.votes) - await self._policy.counted(seen.votes, seen.plan, seen.requesters)
        now = self._read_again(seen, State.PENDING)
        if isinstance(now, Refusal):
            return now
        votes = tuple(vote for vote in dict.fromkeys((*now.votes, user)) if vote not in lapsed)
        if len(votes) >= terms.required:
            self._ledger.move(now, State.APPROVED, user=user, votes=votes)
        elif votes != now.votes:
            self._ledger.move(now, State.PENDING, event="vote", user=user, votes=votes)
        else:
            return self._no("click.voted")
        return None

    async def _reject(self, seen: Proposal, user: str) -> Refusal | None:
        if not is_open_to_clicks(seen.state):
            return self._closed(seen)
        if user in seen.requesters:
            # With no approvers, the requester is the one who decides.
            to = State.WITHDRAWN if self._policy.terms(seen.plan).approvers else State.REJECTED
        elif await self._policy.is_approver(user, seen.plan, seen.requesters):
            to = State.REJECTED
        else:
            return self._no("click.not_approver")
        now = self._read_again(seen, State.PENDING, State.APPROVED)
        if isinstance(now, Refusal):
            return now
        self._ledger.move(now, to, user=user, decided_by=user)
        return None

    async def _may_edit(self, seen: Proposal, user: str) -> Refusal | None:
        if seen.state is not State.PENDING or not can_be_edited(seen.plan):
            return self._closed(seen)
        if user in seen.requesters or await self._policy.is_approver(user, seen.plan, seen.requesters):
            return None
        return self._no("click.not_editor")

    async def _edit(self, seen: Proposal, user: str, arguments: Mapping[str, Any]) -> Refusal | None:
        old, thread = seen.plan, self._store.threads.get(seen.thread_id)
        if arguments == old.arguments:
            return None
        plan = await self._proposer.plan(
            thread.channel, thread, (*seen.requesters, user), old.job, old.target, arguments
        )
        if isinstance(plan, Refusal):
            return plan
        if old.is_named_by_bot and plan.task_id == old.task_id and not plan.run_id:
            plan = replace(plan, is_named_by_bot=True)
        now = self._read_again(seen, State.PENDING)
        if isinstance(now, Refusal):
            return now
        self._revise(now, user, plan)
        return None

    def _revise(self, old: Proposal, user: str, plan: Plan) -> None:
        terms = self._policy.terms(plan)
        with self._store.write(durable=True):
            self._ledger.move(
                old,
                State.PENDING,
                event="edited",
                user=user,
                plan=plan,
                revision=old.revision + 1,
                votes=(),
                requesters=tuple(dict.fromkeys((*old.requesters, user))),
                expires_at=self._store.now() + terms.expires_after,
            )
            new = self._store.proposals.get(old.id)
            self._store.inbox.add_news(
                old.thread_id, old.requesters[0], f"{user} edited the arguments. {describe(new)}"
            )
            # A redrawn card notifies nobody.
            if added := [who for who in terms.approvers if who not in self._policy.terms(old.plan).approvers]:
                notice = Notice(self._words("card.new_approvers"), mention=added)
                self._store.outbox.notice(old.thread_id, f"approvers-{new.id}-{new.revision}", notice)

    async def _may_give_reason(self, seen: Proposal, user: str) -> Refusal | None:
        return None if seen.decided_by == user and not seen.detail else self._no("click.not_rejecter")

    def _read(self, proposal_id: int) -> Proposal:
        """A proposal whose time is up is expired here, without waiting for the executor's next round."""
        proposal = self._store.proposals.get(proposal_id)
        if is_open_to_clicks(proposal.state) and proposal.expires_at <= self._store.now():
            return self._ledger.move(proposal, State.EXPIRED) or proposal
        return proposal

    def _read_again(self, seen: Proposal, *states: State) -> Proposal | Refusal:
        now = self._read(seen.id)
        if now.revision != seen.revision:
            return self._no("click.edited")
        return now if now.state in states else self._closed(now)

    def _closed(self, proposal: Proposal) -> Refusal:
        return self._no("click.expired" if proposal.state is State.EXPIRED else "click.closed")

    def _no(self, key: str) -> Refusal:
        return Refusal(self._words(key))
