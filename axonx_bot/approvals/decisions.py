"""What a person can do to a card. A click names a revision, so it can only ever apply to what was shown."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial

from axonx_bot.actions.schemas import with_edits
from axonx_bot.approvals.access import Access, LookupFailed
from axonx_bot.approvals.describing import describe
from axonx_bot.approvals.ledger import Ledger
from axonx_bot.approvals.policy import Policy
from axonx_bot.approvals.quorum import Quorum
from axonx_bot.approvals.requesting import RequestMaker
from axonx_bot.store import Store
from axonx_bot.store.outbox import Notice
from axonx_bot.store.requests import Content, Request, RequestState
from axonx_bot.store.steps import NewStep
from axonx_bot.support.refusals import Refusal
from axonx_bot.wording import Words

type Decision = Callable[[Request, str], Awaitable[Refusal | None]]


@dataclass(frozen=True)
class Click:
    """Who clicked, and the thread and the content of the card that the button stands for."""

    user: str
    channel: str
    thread_ts: str | None
    request_id: int
    revision: int
    digest: str


class Decisions:
    """Each method gives the request once its work is recorded, or a Refusal, which is audited too.

    Other clicks land while Slack or AxonX is being asked. So a decision reads the row again after its last `await`.
    """

    def __init__(
        self, store: Store, ledger: Ledger, maker: RequestMaker, policy: Policy, access: Access, words: Words
    ) -> None:
        self._store, self._ledger, self._maker = store, ledger, maker
        self._policy, self._access, self._words = policy, access, words

    async def approve(self, click: Click) -> Request | Refusal:
        # Asked before any `await` too: if that edit is refused meanwhile, this click was still not for the old values.
        is_being_edited = self._store.interactions.is_editing(click.request_id)

        async def approve(seen: Request, user: str) -> Refusal | None:
            return self._no("click.being_edited") if is_being_edited else await self._approve(seen, user)

        return await self.guarded(click, approve)

    async def reject(self, click: Click) -> Request | Refusal:
        # A requester can withdraw whatever Slack says about them, and also while it says nothing.
        return await self.guarded(click, self._reject, admits_requester=True)

    async def to_edit(self, click: Click) -> Request | Refusal:
        return await self.guarded(click, self._may_edit)

    async def edit(self, click: Click, boxes: Mapping[str, str]) -> Request | Refusal:
        return await self.revise(click, partial(self._edited, boxes=boxes))

    async def revise(
        self, click: Click, edited: Callable[[Request, str], Awaitable[Content | Refusal | None]]
    ) -> Request | Refusal:
        """`edited` gives the new content, or None if nothing was changed."""

        async def revise(seen: Request, user: str) -> Refusal | None:
            content = await self._may_edit(seen, user) or await edited(seen, user)
            if not isinstance(content, Content):
                return content
            now = self._read_again(seen)
            if isinstance(now, Refusal):
                return now
            self._revise(now, user, content)
            return None

        return await self.guarded(click, revise)

    async def to_give_reason(self, click: Click) -> Request | Refusal:
        return await self.guarded(click, self._may_give_reason)

    async def give_reason(self, click: Click, reason: str) -> Request | Refusal:
        async def give(seen: Request, user: str) -> Refusal | None:
            if refusal := await self._may_give_reason(seen, user):
                return refusal
            if not reason.strip():
                return Refusal(blank := self._words("click.blank_reason"), {"reason": blank})
            self._ledger.give_reason(seen, reason.strip())
            return None

        return await self.guarded(click, give)

    async def to_correct(self, click: Click) -> Request | Refusal:
        return await self.guarded(click, self._may_correct)

    async def correct(self, click: Click, boxes: Mapping[str, str]) -> Request | Refusal:
        """Make a new request from the values of one that AxonX refused."""

        async def correct(seen: Request, user: str) -> Refusal | None:
            if refusal := await self._may_correct(seen, user):
                return refusal
            old, thread = seen.action.without_chosen_name(), self._store.threads.get(seen.thread_id)
            return await self._maker.propose_new(
                thread, user, old.job, old.target, with_edits(old.arguments, old.schema, boxes)
            )

        return await self.guarded(click, correct)

    async def to_read(self, click: Click) -> Request | Refusal:
        return await self.guarded(click, None)

    async def guarded(self, click: Click, decide: Decision | None, admits_requester: bool = False) -> Request | Refusal:
        if not (clicked := self._clicked(click)):
            return self._no("click.unknown")
        refusal = None
        needs_access = not (admits_requester and click.user in clicked.requesters)
        if needs_access and (key := await self._access.refusal(click.user, click.channel)):
            refusal = self._no(key)
        elif (seen := self._read(clicked.id)).revision != click.revision:
            refusal = self._no("click.edited")
        elif decide:
            try:
                refusal = await decide(seen, click.user)
            except LookupFailed:
                refusal = self._no("click.no_group")
        request = self._store.requests.get(clicked.id)
        if refusal:
            seen_as = "" if request.revision == click.revision else f" (revision {click.revision})"
            with self._store.write():
                self._store.audit.add("refused", request, click.user, refusal.reason + seen_as)
                if request.revision != click.revision or request.state is not RequestState.PENDING:
                    self._store.outbox.redraw_card(request.thread_id, request.id, urgent=False)
        return refusal or request

    def _clicked(self, click: Click) -> Request | None:
        """A restored database gives out old numbers again, so the place and the digest must match too."""
        request = self._store.requests.find(click.request_id)
        if request is None or not self._store.threads.get(request.thread_id).is_at(click.channel, click.thread_ts):
            return None
        is_as_shown = (click.revision, click.digest) == (request.revision, request.digest)
        return request if is_as_shown or click.revision < request.revision else None

    async def _approve(self, seen: Request, user: str) -> Refusal | None:
        if seen.state is not RequestState.PENDING:
            return self._closed(seen)
        if reason := next(filter(None, map(self._policy.denial, seen.actions)), ""):
            denial = Refusal(self._words("refusal.denied", reason=reason))
            self._ledger.skip(seen, denial.reason)
            return denial
        quorum = self._quorum(seen)
        if not await quorum.is_approver(user):
            return self._no("click.not_approver")
        tally = await quorum.tally(dict.fromkeys((*seen.votes, user)))
        if user not in tally:
            return self._no("click.own_request")
        now = self._read_again(seen)
        if isinstance(now, Refusal):
            return now
        if self._store.interactions.is_editing(now.id):
            return self._no("click.being_edited")
        tally = {voter: keys for voter, keys in now.counted_for.items() if voter not in seen.votes} | tally
        if not quorum.is_met(tally) and tally.keys() == set(now.votes):
            return self._no("click.voted")
        self._ledger.vote(now, user, tally, is_quorum=quorum.is_met(tally))
        return None

    async def _reject(self, seen: Request, user: str) -> Refusal | None:
        if not seen.is_revocable:
            return self._closed(seen)
        if not await self.is_involved(seen, user):
            return self._no("click.not_approver")
        now = self._read_again(seen, may_be_approved=True)
        if isinstance(now, Refusal):
            return now
        # With no approvers, the requester is the one who decides.
        is_withdrawal = user == seen.requesters[0] and bool(self._quorum(seen).named_approvers)
        self._ledger.reject(now, user, is_withdrawal=is_withdrawal)
        return None

    async def is_approver(self, request: Request, user: str) -> bool:
        return await self._quorum(request).is_approver(user)

    async def is_involved(self, request: Request, user: str) -> bool:
        """Whether this is a requester or an approver."""
        return user in request.requesters or await self.is_approver(request, user)

    async def _may_edit(self, seen: Request, user: str) -> Refusal | None:
        if not seen.is_editable:
            return self._closed(seen)
        return None if await self.is_involved(seen, user) else self._no("click.not_editor")

    async def _edited(self, seen: Request, user: str, boxes: Mapping[str, str]) -> Content | Refusal | None:
        old, thread = seen.action, self._store.threads.get(seen.thread_id)
        arguments = with_edits(old.arguments, old.schema, boxes)
        if seen.plan or arguments == old.arguments:
            return None
        requesters = (*seen.requesters, user)
        action = await self._maker.checked_action(thread.channel, thread, requesters, old.job, old.target, arguments)
        return action if isinstance(action, Refusal) else Content([NewStep(action.as_edit_of(old))])

    def _revise(self, old: Request, user: str, content: Content) -> None:
        quorum = self._policy.quorum(content.actions, (*old.requesters, user))
        with self._store.write(durable=True):
            new = self._ledger.edit(old, user, content, quorum.expires_after) or old
            self._store.inbox.add_news(
                old.thread_id, old.requesters[0], f"{user} edited the arguments. {describe(new)}"
            )
            # A redrawn card notifies nobody.
            if added := [who for who in quorum.named_approvers if who not in self._quorum(old).named_approvers]:
                notice = Notice(self._words("card.new_approvers"), mention=added)
                self._store.outbox.notice(old.thread_id, f"approvers-{new.id}-{new.revision}", notice)

    def _quorum(self, request: Request) -> Quorum:
        return self._policy.quorum(request.actions, request.requesters)

    async def _may_correct(self, seen: Request, user: str) -> Refusal | None:
        return None if seen.can_be_corrected else self._no("click.closed")

    async def _may_give_reason(self, seen: Request, user: str) -> Refusal | None:
        return None if seen.decided_by == user and not seen.reason else self._no("click.not_rejecter")

    def _read(self, request_id: int) -> Request:
        """A request whose time is up is expired here, without waiting for the executor's next round."""
        request = self._store.requests.get(request_id)
        if request.is_revocable and request.expires_at <= self._store.now():
            return self._ledger.expire(request) or request
        return request

    def _read_again(self, seen: Request, may_be_approved: bool = False) -> Request | Refusal:
        now = self._read(seen.id)
        if now.revision != seen.revision:
            return self._no("click.edited")
        return now if now.state is RequestState.PENDING or (may_be_approved and now.is_revocable) else self._closed(now)

    def _closed(self, request: Request) -> Refusal:
        return self._no("click.expired" if request.state is RequestState.EXPIRED else "click.closed")

    def _no(self, key: str) -> Refusal:
        return Refusal(self._words(key))
