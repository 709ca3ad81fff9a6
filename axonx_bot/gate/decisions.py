"""Handles the buttons that every card has. A click names a revision, so it applies only to what was shown."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from axonx_bot.blockkit import blocks, forms
from axonx_bot.blockkit.blocks import Block, plain_text
from axonx_bot.blockkit.interactions import Form, Handler, Press
from axonx_bot.gate.access import Access, LookupFailed
from axonx_bot.gate.cards import Button, Cards, Click
from axonx_bot.gate.kinds import Asker, Kinds
from axonx_bot.gate.policy import Policy
from axonx_bot.gate.transitions import Transitions
from axonx_bot.store import Store
from axonx_bot.store.outbox import Notice
from axonx_bot.store.requests import Content, Request, RequestState
from axonx_bot.store.steps import StepState
from axonx_bot.support.redaction import Redactor
from axonx_bot.support.refusals import Refusal
from axonx_bot.wording import Words

REASON_FORM = "reason"


class Decisions:
    """Other clicks land while Slack or AxonX is being asked, so a decision reads the row again after its last await."""

    def __init__(
        self,
        store: Store,
        transitions: Transitions,
        kinds: Kinds,
        cards: Cards,
        policy: Policy,
        access: Access,
        redactor: Redactor,
        words: Words,
    ) -> None:
        self._store, self._transitions, self._kinds, self._cards = store, transitions, kinds, cards
        self._policy, self._access, self._redactor, self._words = policy, access, redactor, words
        self.buttons: dict[str, Handler[Press]] = {
            Button.APPROVE: self.approve,
            Button.REJECT: self.reject,
            Button.EDIT: self.open_edit,
            Button.REASON: self.open_reason,
            Button.DETAILS: self.open_details,
        }

    @asynccontextmanager
    async def clicked(self, press: Press, admits_requester: bool = False) -> AsyncIterator[Request]:
        """Gives the request that the button shows, if this person may press it. A refusal inside is audited."""
        click = Click.of(press)
        id = self._find(click).id
        try:
            if not (admits_requester and press.user in self._store.requests.get(id).requesters):
                await self._access.check(press.user, click.channel, self._words)
            if (seen := self._read(id)).revision != click.revision:
                raise self._words.refusal("click.edited")
            try:
                yield seen
            except LookupFailed as error:
                raise self._words.refusal("click.no_group") from error
        except Refusal as refusal:
            self._audit_refusal(click, press.user, refusal)
            raise

    async def is_approver(self, request: Request, user: str) -> bool:
        return await self._policy.quorum_of(request).is_approver(user)

    async def check_involved(self, request: Request, user: str, otherwise: str) -> None:
        """Refuses with the phrase `otherwise`, unless this person is a requester or an approver."""
        if user not in request.requesters and not await self.is_approver(request, user):
            raise self._words.refusal(otherwise)

    async def approve(self, press: Press) -> None:
        # This is asked before any `await` too. If that edit is refused meanwhile, the click was not for the old values.
        was_being_edited = self._store.interactions.is_editing(Click.of(press).request_id)
        async with self.clicked(press) as seen:
            if was_being_edited:
                raise self._words.refusal("click.being_edited")
            if seen.state is not RequestState.PENDING:
                raise self._closed(seen)
            if reason := next(filter(None, map(self._policy.denial, self._kinds.judged(seen))), ""):
                denial = self._words.refusal("refusal.denied", reason=reason)
                self._transitions.skip(seen, denial.reason)
                raise denial
            await self._vote(seen, press.user)

    async def _vote(self, seen: Request, user: str) -> None:
        quorum = self._policy.quorum_of(seen)
        if not await quorum.is_approver(user):
            raise self._words.refusal("click.not_approver")
        tally = await quorum.tally(dict.fromkeys((*seen.votes, user)))
        if user not in tally:
            raise self._words.refusal("click.own_request")
        now = self._read_again(seen)
        if self._store.interactions.is_editing(now.id):
            raise self._words.refusal("click.being_edited")
        # The executor expires any other request that proves to have lapsed, but nothing would take a grant back.
        if self._kinds.of(now).is_grant and not self._store.clock.is_trusted():
            raise self._words.refusal("click.clock_in_doubt")
        tally = {voter: keys for voter, keys in now.counted_for.items() if voter not in seen.votes} | tally
        if not quorum.is_met(tally) and tally.keys() == set(now.votes):
            raise self._words.refusal("click.voted")
        voted = self._transitions.vote(now, user, tally, is_quorum=quorum.is_met(tally))
        if voted and voted.state is RequestState.SKIPPED:
            raise Refusal(voted.steps[0].error)

    async def reject(self, press: Press) -> None:
        # A requester can withdraw whatever Slack says about them, and also while it says nothing.
        async with self.clicked(press, admits_requester=True) as seen:
            if not seen.is_revocable:
                raise self._closed(seen)
            await self.check_involved(seen, press.user, "click.not_approver")
            now = self._read_again(seen, may_be_approved=True)
            # With no approvers, the requester is the one who decides.
            is_withdrawal = press.user == seen.requesters[0] and bool(self._policy.quorum_of(seen).named_approvers)
            self._transitions.reject(now, press.user, is_withdrawal=is_withdrawal)

    async def stop(self, press: Press) -> None:
        """No further step of an approved request is sent."""
        async with self.clicked(press, admits_requester=True) as seen:
            await self.check_involved(seen, press.user, "click.not_stopper")
            now = self._store.requests.get(seen.id)
            # A send that finds no connection goes back to waiting, so it must be stopped too.
            is_sending = not now.stopped_by and any(step.state is StepState.SENDING for step in now.steps)
            if not ((now.can_be_stopped or is_sending) and self._transitions.stop(now, press.user)):
                raise self._words.refusal("click.nothing_waits")

    async def open_edit(self, press: Press) -> Block:
        async with self.clicked(press) as seen:
            await self._check_editor(seen, press.user)
            kind = self._kinds.of(seen)
            return forms.modal(kind.edit_form_id, press.about, kind.edit_form(seen), self._words)

    async def save_edit(self, form: Form) -> None:
        async with self.clicked(form.opened_by) as seen:
            await self._check_editor(seen, form.user)
            thread = self._store.threads.get(seen.thread_id)
            asker = Asker.in_thread(thread, *seen.requesters, form.user, attachments=seen.attachments)
            if content := await self._kinds.of(seen).edited(seen, form.values, asker):
                self._revise(self._read_again(seen), form.user, content)

    async def open_reason(self, press: Press) -> Block:
        async with self.clicked(press) as seen:
            self._check_rejecter(seen, press.user)
        element = forms.text_input("", is_multiline=True) | {"max_length": 1000}
        box = forms.box("reason", self._words("form.reason_label"), element)
        return forms.modal(REASON_FORM, press.about, [box], self._words)

    async def save_reason(self, form: Form) -> None:
        async with self.clicked(form.opened_by) as seen:
            self._check_rejecter(seen, form.user)
            if not (reason := self._redactor.secrets(form.values["reason"]).strip()):
                raise Refusal(blank := self._words("click.blank_reason"), {"reason": blank})
            self._transitions.give_reason(seen, reason)

    async def open_details(self, press: Press) -> Block:
        async with self.clicked(press) as seen:
            title = plain_text(self._words("form.details", number=seen.id, revision=seen.revision), 24)
            warnings = self._cards.warnings(seen)
            drawn = (blocks.long_markup(warnings) if warnings else []) + self._kinds.of(seen).details(seen)
            return {"type": "modal", "title": title, "blocks": drawn[: forms.MAX_BLOCKS]}

    def _find(self, click: Click) -> Request:
        """A restored database gives out old numbers again, so the place and the digest must match too."""
        request = self._store.requests.find(click.request_id)
        if request and self._store.threads.get(request.thread_id).is_at(click.channel, click.thread_ts):
            if not self._kinds.is_available(request):
                raise self._words.refusal("refusal.unavailable")
            is_as_shown = (click.revision, click.digest) == (request.revision, self._kinds.digest(request))
            if is_as_shown or click.revision < request.revision:
                return request
        raise self._words.refusal("click.unknown")

    def _audit_refusal(self, click: Click, user: str, refusal: Refusal) -> None:
        request = self._store.requests.get(click.request_id)
        seen_as = "" if request.revision == click.revision else f" (revision {click.revision})"
        with self._store.write():
            self._store.audit.add("refused", request, user, refusal.reason + seen_as)
            if seen_as or request.state is not RequestState.PENDING:
                self._store.outbox.redraw_card(request.thread_id, request.id, urgent=False)

    async def _check_editor(self, seen: Request, user: str) -> None:
        if seen.state is not RequestState.PENDING or not self._kinds.of(seen).is_editable(seen):
            raise self._closed(seen)
        await self.check_involved(seen, user, "click.not_editor")

    def _check_rejecter(self, seen: Request, user: str) -> None:
        if seen.decided_by != user or seen.reason:
            raise self._words.refusal("click.not_rejecter")

    def _revise(self, old: Request, user: str, content: Content) -> None:
        quorum = self._policy.quorum(self._kinds.judged(content), (*old.requesters, user))
        with self._store.write(durable=True):
            new = self._transitions.edit(old, user, content, quorum.expires_after) or old
            news = f"{user} edited the arguments. {self._kinds.describe(new)}"
            self._store.inbox.add_news(old.thread_id, old.requesters[0], news)
            # A redrawn card notifies nobody.
            before = self._policy.quorum_of(old).named_approvers
            if added := [who for who in quorum.named_approvers if who not in before]:
                notice = Notice(self._words("card.new_approvers"), mention=added)
                self._store.outbox.notice(old.thread_id, f"approvers-{new.id}-{new.revision}", notice)

    def _read(self, request_id: int) -> Request:
        """A request whose time is up is expired here, without waiting for the executor's next round."""
        request = self._store.requests.get(request_id)
        if request.is_revocable and request.expires_at <= self._store.now():
            return self._transitions.expire(request) or request
        return request

    def _read_again(self, seen: Request, may_be_approved: bool = False) -> Request:
        now = self._read(seen.id)
        if now.revision != seen.revision:
            raise self._words.refusal("click.edited")
        if now.state is not RequestState.PENDING and not (may_be_approved and now.is_revocable):
            raise self._closed(now)
        return now

    def _closed(self, request: Request) -> Refusal:
        return self._words.refusal("click.expired" if request.state is RequestState.EXPIRED else "click.closed")
