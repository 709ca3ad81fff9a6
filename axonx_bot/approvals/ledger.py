"""The only way that a proposal moves: one transaction with its audit row, its card's redraw and the agent's news."""

import logging
from typing import Any

from axonx_bot.approvals.states import MOVES, has_ended
from axonx_bot.jobs import LOCAL
from axonx_bot.store import Store
from axonx_bot.store.outbox import Kind, Notice
from axonx_bot.store.proposals import Plan, Proposal, State
from axonx_bot.text import literal, shorten
from axonx_bot.wording import Words

log = logging.getLogger(__name__)

_SURPRISES = (State.FAILED, State.UNKNOWN, State.SKIPPED, State.REJECTED)
_FOR_THE_MODEL = {
    State.PENDING: "is waiting for approval, and has not run",
    State.APPROVED: "is approved, and about to be sent",
    State.SENDING: "is approved, and being sent",
    State.UNCONFIRMED: "was sent, and AxonX has not yet confirmed it",
    State.DONE: "was approved, and AxonX accepted it",
    State.FAILED: "was approved, but AxonX refused it",
    State.UNKNOWN: "was approved and sent, but whether it ran cannot be known",
    State.SKIPPED: "did not run",
    State.REJECTED: "was rejected, and did not run",
    State.WITHDRAWN: "was withdrawn, and did not run",
    State.EXPIRED: "expired, and did not run",
}


def describe(proposal: Proposal) -> str:
    """For the model."""
    plan = proposal.plan
    what = f"{plan.job} {shorten(literal(plan.arguments), 1000)} on {plan.target or LOCAL}"
    sentences = [f"Request {proposal.id} ({what}) {_FOR_THE_MODEL[proposal.state]}."]
    if proposal.decided_by:
        sentences.append(f"Decided by {proposal.decided_by}.")
    elif proposal.votes:
        sentences.append(f"Approvals: {', '.join(proposal.votes)}.")
    if plan.task_id:
        sentences.append(f"Task ID: {plan.task_id}.")
    return " ".join(filter(None, [*sentences, proposal.detail]))


class Ledger:
    def __init__(self, store: Store, words: Words) -> None:
        self._store, self._words = store, words

    def add(
        self, thread_id: int, turn_id: int | None, fingerprint: str, plan: Plan, user: str, lasts: float
    ) -> Proposal:
        with self._store.write(durable=True):
            proposal = self._store.proposals.add(thread_id, turn_id, fingerprint, plan, user, lasts)
            self._store.audit.add("proposed", proposal, user)
            self._redraw(proposal)
        return proposal

    def move(
        self,
        seen: Proposal,
        to: State,
        *,
        event: str = "",
        user: str = "",
        detail: str = "",
        run_id: str = "",
        **changes: Any,
    ) -> Proposal | None:
        """The proposal as it now is, or None if it had changed since the caller read it."""
        if to not in MOVES.get(seen.state, ()):
            raise ValueError(f"A proposal cannot move from {seen.state} to {to}")
        with self._store.write(durable=True):
            if not self._store.proposals.change(seen, state=to, detail=detail, **changes):
                return None
            proposal = self._store.proposals.get(seen.id)
            # The row that is written just before a send names the people whose approval it rests on.
            noted = ", ".join(proposal.votes) if to is State.SENDING else detail
            self._store.audit.add(event or to, proposal, user, noted, run_id)
            self._redraw(proposal)
            if has_ended(to) and not proposal.plan.is_tool:
                self._announce_end(proposal, is_reason=to is seen.state)
        log.info("Request %d: %s%s", seen.id, event or to, f" by {user}" if user else "")
        return proposal

    def explain_delay(self, proposal: Proposal, detail: str) -> None:
        if proposal.detail != detail:
            with self._store.write():
                self._store.proposals.change(proposal, detail=detail)
                self._redraw(proposal)

    def redraw_pending(self) -> None:
        """At start-up, since a card shows its terms and the policy may have changed."""
        with self._store.write():
            for proposal in self._store.proposals.pending():
                self._store.outbox.draw(proposal.thread_id, Kind.PROPOSAL, proposal.id, urgent=False)

    def _announce_end(self, proposal: Proposal, is_reason: bool) -> None:
        requester = proposal.requesters[0]
        self._store.inbox.add_news(proposal.thread_id, requester, describe(proposal), starts_turn=is_reason)
        # A redrawn card notifies nobody, and the requester may have walked away.
        if proposal.state in _SURPRISES and proposal.decided_by != requester:
            notice = Notice(self._words(f"request.{proposal.state}", number=proposal.id), mention=[requester])
            self._store.outbox.notice(proposal.thread_id, f"request-{proposal.id}", notice)

    def _redraw(self, proposal: Proposal) -> None:
        # These two mostly pass in a moment, so they are drawn only while Slack's rate limit has room.
        is_passing = proposal.state in (State.APPROVED, State.SENDING) and not proposal.detail
        self._store.outbox.draw(proposal.thread_id, Kind.PROPOSAL, proposal.id, urgent=not is_passing)
        self._store.outbox.draw(proposal.thread_id, Kind.STATUS)
