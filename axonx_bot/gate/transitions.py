"""Moves a request or a step, in one transaction with its audit row, its card's redraw and its news.

Each move takes the row as its caller saw it, and gives the request as it now is, or None if the row had changed.
"""

import logging
from collections.abc import Collection, Sequence
from dataclasses import replace

from axonx_bot.gate.kinds import Kinds, remarks
from axonx_bot.gate.policy import Tally
from axonx_bot.gate.states import REQUEST_MOVES, STEP_MOVES, RequestEvent, StepEvent, next_state
from axonx_bot.store import Store
from axonx_bot.store.moves import RequestMoves, StepMoves
from axonx_bot.store.outbox import Kind, Notice
from axonx_bot.store.requests import Content, Request, RequestState
from axonx_bot.store.steps import NewStep, Step, StepState
from axonx_bot.wording import Words

log = logging.getLogger(__name__)

TOLD_TO_REQUESTER = (
    StepState.FAILED,
    StepState.UNKNOWN,
    StepState.SKIPPED,
    RequestState.REJECTED,
    RequestState.EXPIRED,
)


class Transitions:
    def __init__(self, store: Store, kinds: Kinds, words: Words) -> None:
        self._store, self._kinds, self._words = store, kinds, words
        self._requests, self._steps = RequestMoves(store), StepMoves(store)

    def add(self, thread_id: int, turn_id: int | None, content: Content, user: str, lasts: float) -> Request:
        with self._store.write(durable=True):
            request = self._insert(thread_id, turn_id, content, user, lasts)
            self._store.audit.add("proposed", request, user)
            self._redraw(request)
        return request

    def grant(self, approval: Request, thread_id: int, content: Content, lasts: float) -> Request:
        """Makes an approved request that rests on the votes for a standing approval."""
        with self._store.write(durable=True):
            seen = self._insert(thread_id, None, content, approval.requesters[0], lasts)
            new = replace(seen, requesters=approval.requesters, votes=approval.votes, counted_for=approval.counted_for)
            new = replace(new, granted_by=approval.id, shown_on=approval.id if self._kinds.of(seen).is_part else None)
            self._move(seen, RequestEvent.GRANT, "", new, f"request {approval.id}")
        return self._store.requests.get(seen.id)

    # Deciding

    def vote(self, seen: Request, user: str, tally: Tally, *, is_quorum: bool) -> Request | None:
        new, kind = replace(seen, votes=tuple(tally), counted_for=dict(tally)), self._kinds.of(seen)
        with self._store.write(durable=True):
            if is_quorum and (reason := kind.repetition(seen)):
                return self._move(seen, RequestEvent.SKIP, user, seen, reason)
            request = self._move(seen, RequestEvent.APPROVE if is_quorum else RequestEvent.VOTE, user, new)
            if request and is_quorum:
                request = self._stand(request) if kind.is_grant else request
                kind.approved(request)
        return request

    def edit(self, seen: Request, user: str, content: Content, lasts: float) -> Request | None:
        requesters = tuple(dict.fromkeys((*seen.requesters, user)))
        expires_at = self._store.now() + lasts
        new = replace(seen, revision=seen.revision + 1, votes=(), requesters=requesters, expires_at=expires_at)
        new = replace(new, counted_for={}, spec=content.spec, max_parallel=content.max_parallel)
        return self._move(seen, RequestEvent.EDIT, user, new, steps=content.steps)

    def reject(self, seen: Request, user: str, *, is_withdrawal: bool) -> Request | None:
        event = RequestEvent.WITHDRAW if is_withdrawal else RequestEvent.REJECT
        return self._move(seen, event, user, replace(seen, decided_by=user))

    def give_reason(self, seen: Request, reason: str) -> Request | None:
        detail = self._words("card.reason", reason=reason)
        return self._move(seen, RequestEvent.GIVE_REASON, seen.decided_by, replace(seen, reason=reason), detail)

    def stop(self, seen: Request, user: str) -> Request | None:
        """No step is sent after this. The executor skips those that wait."""
        return self._move(seen, RequestEvent.STOP, user, replace(seen, stopped_by=user))

    def expire(self, seen: Request, *, is_by_clock: bool = True) -> Request | None:
        if is_by_clock and not self._store.clock.is_trusted():
            return None
        reason = self._words("run.no_room_in_time") if any(step.is_queued for step in seen.steps) else ""
        return self._move(seen, RequestEvent.EXPIRE, "", seen, reason)

    def lapse(self, seen: Request) -> None:
        """Ends its time now, so the executor skips the steps that wait."""
        self._requests.extend(seen.id, 0)

    def skip(self, seen: Request, error: str) -> Request | None:
        """Closes a pending request that can no longer run."""
        return self._move(seen, RequestEvent.SKIP, "", seen, error)

    # Executing

    def move_step(
        self, seen: Step, event: StepEvent, *, delay: str = "", error: str = "", output: str = "", started_run: str = ""
    ) -> Request | None:
        store, to = self._store, next_state(STEP_MOVES, seen.state, event)
        with store.write(durable=True):
            if not self._steps.move(seen, to, delay=delay, error=error, output=output):
                return None
            self._requests.mark_changed(seen.request_id)
            request = store.requests.get(seen.request_id)
            kind = self._kinds.of(request)
            # The row that is written just before a send names the people whose approval it rests on.
            detail = ", ".join(request.votes) if event is StepEvent.SEND else delay or error or output
            store.audit.add_for_action(event, request, seen.action, detail=detail, started_run=started_run)
            if started_run:
                store.run_names.reserve([one.id for one in request.steps if one.action.starts_task])
                store.runs.add(request.thread_id, seen, seen.action.ref.with_run(started_run), request.requesters[0])
            # The first step to leave ends the time in which the card can offer Reject, so that redraw cannot wait.
            moved = [step.id for step in request.steps if step.state is not StepState.WAITING]
            if kind.has_own_ending and not (seen.state is StepState.WAITING and moved == [seen.id]):
                store.outbox.draw(request.thread_id, Kind.REQUEST, request.id, urgent=False)
            else:
                self._redraw(request)
            if kind.sending_seconds and to.has_ended and sum(step.state.has_ended for step in request.steps) == 1:
                self._requests.extend(request.id, kind.sending_seconds)
                store.outbox.redraw_card(request.thread_id, request.id, urgent=False)
            if not kind.has_own_ending and all(step.state.has_ended for step in request.steps):
                self._announce_end(request, starts_turn=seen.action.has_output and to is not StepState.SKIPPED)
        log.info("Request %d: %s", request.id, event)
        return request

    def explain_delay(self, seen: Step, delay: str) -> None:
        if seen.delay != delay:
            with self._store.write():
                self._steps.move(seen, seen.state, delay=delay)
                self._redraw(self._store.requests.get(seen.request_id))

    def mark_queued(self, steps: Sequence[Step], queued: Collection[int]) -> None:
        """Notes which of these steps wait for room on their machine, so that their cards can say so."""
        if changed := [step for step in steps if step.is_queued != (step.id in queued)]:
            with self._store.write():
                for step in changed:
                    self._steps.set_queued(step.id, step.id in queued)
                for request in map(self._store.requests.get, {step.request_id for step in changed}):
                    is_urgent = request.is_revocable and not request.shown_on
                    self._store.outbox.redraw_card(request.thread_id, request.id, urgent=is_urgent)

    def _insert(self, thread_id: int, turn_id: int | None, content: Content, user: str, lasts: float) -> Request:
        id = self._requests.add(thread_id, turn_id, content, user, lasts)
        self._steps.replace_all(id, content.steps)
        self._hold(request := self._store.requests.get(id))
        return request

    def _hold(self, request: Request) -> None:
        self._store.holds.add_for_request(request.id, request.thread_id, (file.sha256 for file in request.attachments))

    def _stand(self, request: Request) -> Request:
        """Sets a grant's own steps aside. Its audit row names the last thing that the policy judged."""
        for step in request.steps:
            self._steps.move(step, next_state(STEP_MOVES, step.state, StepEvent.STAND))
        self._store.audit.add_for_action(StepEvent.STAND, request, self._kinds.judged(request)[-1])
        self._store.requests.mark_told(request.id)
        request = self._store.requests.get(request.id)
        self._redraw(request)
        self._announce_end(request)
        return request

    def _move(
        self,
        seen: Request,
        event: RequestEvent,
        user: str,
        new: Request,
        detail: str = "",
        steps: Sequence[NewStep] = (),
    ) -> Request | None:
        store, to = self._store, next_state(REQUEST_MOVES, seen.state, event)
        has_ended = to not in (RequestState.PENDING, RequestState.APPROVED)
        with store.write(durable=True):
            if not self._requests.save(seen, replace(new, state=to)):
                return None
            if steps:
                self._steps.replace_all(seen.id, steps)
            if has_ended and to is not seen.state:
                self._steps.skip_all(seen.id, detail)
            request = store.requests.get(seen.id)
            if steps:
                self._hold(request)
            store.audit.add(event, request, user, detail)
            self._redraw(request)
            if has_ended:
                store.holds.look_now(request.id)
                self._announce_end(request, starts_turn=event is RequestEvent.GIVE_REASON)
        log.info("Request %d: %s%s", seen.id, event, f" by {user}" if user else "")
        return request

    def _announce_end(self, request: Request, starts_turn: bool = False) -> None:
        if request.action.runs_in_turn:  # The turn that waits for it gets the outcome as the tool's result.
            return
        if request.shown_on:
            return
        requester, news = request.requesters[0], self._kinds.describe(request)
        self._store.inbox.add_news(request.thread_id, requester, news, quoted=remarks(request), starts_turn=starts_turn)
        # A redrawn card notifies nobody, and the requester may have walked away.
        if request.status in TOLD_TO_REQUESTER and request.decided_by != requester:
            notice = Notice(self._words(f"request.{request.status}", number=request.id), mention=[requester])
            self._store.outbox.notice(request.thread_id, f"request-{request.id}", notice)

    def _redraw(self, request: Request) -> None:
        if request.shown_on:
            self._store.outbox.draw(request.thread_id, Kind.REQUEST, request.shown_on, urgent=False)
            return
        # These two states mostly pass in a moment, so they are drawn only while Slack's rate limit has room.
        is_passing = request.status in (RequestState.APPROVED, StepState.SENDING) and not request.steps[0].delay
        will_last = self._kinds.of(request).has_own_ending or any(one.is_awaited for one in request.action.sources)
        self._store.outbox.redraw_card(request.thread_id, request.id, urgent=will_last or not is_passing)
        self._store.outbox.draw(request.thread_id, Kind.STATUS)
