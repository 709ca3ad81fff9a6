"""What a person can do to a card. A click names a revision, so it can only ever apply to what was shown."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from axonx_bot.access import Access, LookupFailed
from axonx_bot.approvals.ledger import Ledger
from axonx_bot.approvals.policy import Policy
from axonx_bot.approvals.proposing import Proposer
from axonx_bot.approvals.states import Refusal, is_open_to_clicks
from axonx_bot.store import Store
from axonx_bot.store.outbox import Kind, Notice
from axonx_bot.store.proposals import Plan, Proposal, State
from axonx_bot.wording import Words


@dataclass(frozen=True)
class Click:
    proposal_id: int
    revision: int
    user: str


def can_be_edited(plan: Plan) -> bool:
    return not plan.is_tool and plan.job != "cancel"


class Decisions:
    """Each action gives None once it is recorded, or a Refusal, which is audited too."""

    def __init__(
        self, store: Store, ledger: Ledger, proposer: Proposer, policy: Policy, access: Access, words: Words
    ) -> None:
        self._store, self._ledger, self._proposer = store, ledger, proposer
        self._policy, self._access, self._words = policy, access, words

    async def approve(self, click: Click) -> Refusal | None:
        return await self._guarded(click, self._approve)

    async def reject(self, click: Click) -> Refusal | None:
        return await self._guarded(click, self._reject)

    async def may_edit(self, click: Click) -> Refusal | None:
        return await self._guarded(click, self._may_edit)

    async def edit(self, click: Click, arguments: Mapping[str, Any]) -> Refusal | None:
        async def edit(seen: Proposal, user: str) -> Refusal | None:
            return await self._may_edit(seen, user) or await self._edit(seen, user, arguments)

        return await self._guarded(click, edit)

    async def give_reason(self, click: Click, reason: str) -> Refusal | None:
        async def add(seen: Proposal, user: str) -> Refusal | None:
            if refusal := await self._may_give_reason(seen, user):
                return refusal
            detail = self._words("card.reason", reason=reason)
            return self._unless_stale(self._ledger.move(seen, seen.state, event="reason", user=user, detail=detail))

        return await self._guarded(click, add)

    async def may_give_reason(self, click: Click) -> Refusal | None:
        return await self._guarded(click, self._may_give_reason)

    async def _guarded(self, click: Click, act: Callable[[Proposal, str], Awaitable[Refusal | None]]) -> Refusal | None:
        proposal = self._store.proposals.get(click.proposal_id)
        refused = await self._access.refusal(click.user, self._store.threads.get(proposal.thread_id).channel)
        proposal = self._store.proposals.get(click.proposal_id)
        if is_open_to_clicks(proposal.state) and proposal.expires_at <= self._store.now():
            proposal = self._ledger.move(proposal, State.EXPIRED) or proposal
        try:
            if refused or proposal.revision != click.revision:
                refusal: Refusal | None = self._no(refused or "click.edited")
            else:
                refusal = await act(proposal, click.user)
        except LookupFailed:
            refusal = self._no("click.no_group")
        if refusal:
            with self._store.write():
                self._store.audit.add("refused", proposal, click.user, refusal.reason)
                if proposal.revision != click.revision or not is_open_to_clicks(proposal.state):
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
        lapsed = [vote for vote in seen.votes if not await self._policy.vote_counts(vote, seen.plan, seen.requesters)]
        # Other clicks may have landed during the look-ups. From here to the write, nothing yields.
        now = self._store.proposals.get(seen.id)
        if now.state is not State.PENDING:
            return self._closed(now)
        votes = tuple(dict.fromkeys(vote for vote in (*now.votes, user) if vote not in lapsed))
        to = State.APPROVED if len(votes) >= terms.required else State.PENDING
        if votes == now.votes and to is State.PENDING:
            return self._no("click.voted")
        event = "approved" if to is State.APPROVED else "vote"
        return self._unless_stale(self._ledger.move(seen, to, event=event, user=user, votes=votes))

    async def _reject(self, seen: Proposal, user: str) -> Refusal | None:
        if not is_open_to_clicks(seen.state):
            return self._closed(seen)
        if user in seen.requesters:
            # No look-up, so that the requester can withdraw even while Slack's groups cannot be read.
            to = State.WITHDRAWN if self._policy.terms(seen.plan).approvers else State.REJECTED
        elif await self._policy.is_approver(user, seen.plan, seen.requesters):
            to = State.REJECTED
        else:
            return self._no("click.not_approver")
        now = self._store.proposals.get(seen.id)
        if not is_open_to_clicks(now.state):
            return self._closed(now)
        return self._unless_stale(self._ledger.move(now, to, user=user, decided_by=user, detail=""))

    async def _may_edit(self, seen: Proposal, user: str) -> Refusal | None:
        if seen.state is not State.PENDING or not can_be_edited(seen.plan):
            return self._closed(seen)
        if user in seen.requesters or await self._policy.is_approver(user, seen.plan, seen.requesters):
            return None
        return self._no("click.not_editor")

    async def _edit(self, seen: Proposal, user: str, arguments: Mapping[str, Any]) -> Refusal | None:
        old = seen.plan
        if arguments == old.arguments:
            return None
        thread = self._store.threads.get(seen.thread_id)
        # No thread is given, since its next generated name belongs to its next proposal.
        plan = await self._proposer.plan(thread.channel, None, (*seen.requesters, user), old.job, old.target, arguments)
        if isinstance(plan, Refusal):
            return plan
        if old.is_named_by_bot and plan.task_id == old.task_id and not plan.run_id:
            plan = replace(plan, is_named_by_bot=True)
        terms = self._policy.terms(plan)
        with self._store.write(durable=True):
            edited = self._ledger.move(
                seen,
                State.PENDING,
                event="edited",
                user=user,
                plan=plan,
                revision=seen.revision + 1,
                votes=(),
                requesters=tuple(dict.fromkeys((*seen.requesters, user))),
                expires_at=self._store.now() + terms.expires_after,
            )
            if edited:
                news = f"{user} edited request {seen.id}; its arguments are now {plan.arguments}."
                self._store.inbox.add_news(thread.id, seen.requesters[0], news)
                # A redrawn card notifies nobody.
                if added := [who for who in terms.approvers if who not in self._policy.terms(old).approvers]:
                    notice = Notice(self._words("card.new_approvers"), mention=added)
                    self._store.outbox.notice(thread.id, f"approvers-{seen.id}-{edited.revision}", notice)
        return self._unless_stale(edited)

    async def _may_give_reason(self, seen: Proposal, user: str) -> Refusal | None:
        is_theirs = seen.state in (State.REJECTED, State.WITHDRAWN) and seen.decided_by == user and not seen.detail
        return None if is_theirs else self._no("click.not_rejecter")

    def _unless_stale(self, moved: Proposal | None) -> Refusal | None:
        return None if moved else self._no("click.edited")

    def _closed(self, proposal: Proposal) -> Refusal:
        return self._no("click.expired" if proposal.state is State.EXPIRED else "click.closed")

    def _no(self, key: str) -> Refusal:
        return Refusal(self._words(key))
