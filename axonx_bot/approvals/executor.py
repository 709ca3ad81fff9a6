"""Sends approved proposals, one at a time for a Task name.

`sending` is on disk before the request leaves. Whatever is found in that state later is looked for in AxonX, and
never sent again.
"""

import logging
from collections.abc import Iterator
from typing import Any

from axonx_bot.access import LookupFailed
from axonx_bot.approvals.ledger import Ledger
from axonx_bot.approvals.matching import essence
from axonx_bot.approvals.planner import Planner, is_active
from axonx_bot.approvals.policy import Policy
from axonx_bot.approvals.schemas import with_defaults
from axonx_bot.approvals.states import Refusal
from axonx_bot.jobs import NoAnswer, Refused, Service, ServiceError, Status, Unreachable
from axonx_bot.redact import Redactor
from axonx_bot.store import Store
from axonx_bot.store.proposals import Plan, Proposal, State
from axonx_bot.text import literal, shorten
from axonx_bot.wording import Words
from axonx_bot.workers import Lanes, Later

log = logging.getLogger(__name__)

SEARCH_SECONDS = 45.0  # a submit whose connection dropped can take 30 s to show
RETRY_SECONDS = 2.0
TASK_SECONDS = 60.0  # for a submit or a cancel, whose outcome can be looked up afterwards
JOB_SECONDS = 330.0  # for any other Job: above the longest run that AxonX's `python` allows


class Executor:
    def __init__(
        self,
        store: Store,
        ledger: Ledger,
        planner: Planner,
        policy: Policy,
        service: Service,
        redactor: Redactor,
        words: Words,
    ) -> None:
        self._store, self._ledger, self._planner, self._policy = store, ledger, planner, policy
        self._service, self._redactor, self._words = service, redactor, words
        self.lanes = Lanes(self.due, self.work, store.listen())

    def due(self) -> Iterator[str]:
        for proposal in self._store.proposals.lapsed():
            self._ledger.move(proposal, State.EXPIRED)
        return (_lane(proposal) for proposal in self._store.proposals.in_flight() if not proposal.plan.is_tool)

    async def work(self, lane: str) -> None:
        proposal = next((proposal for proposal in self._store.proposals.in_flight() if _lane(proposal) == lane), None)
        if proposal is None:
            return
        if proposal.state is State.APPROVED:
            await self._send(proposal)
        elif proposal.state is State.SENDING:
            self._ledger.move(proposal, State.UNCONFIRMED)
        else:
            await self._search(proposal)

    async def start(self, proposal: Proposal) -> Proposal | None:
        """Check an approved proposal once more and mark it `sending`. Raises Later while that cannot be checked."""
        try:
            refusal = await self._breach(proposal) or await self._planner.recheck(proposal.plan)
        except (ServiceError, LookupFailed) as error:
            key = "run.no_group" if isinstance(error, LookupFailed) else "run.waiting"
            self._ledger.explain_delay(proposal, self._words(key, error=error))
            raise Later(RETRY_SECONDS) from error
        if refusal:
            self._ledger.move(proposal, State.SKIPPED, detail=refusal.reason)
        elif proposal.expires_at <= self._store.now():
            self._ledger.move(proposal, State.EXPIRED)
        else:
            return self._ledger.move(proposal, State.SENDING)
        return None

    async def _breach(self, proposal: Proposal) -> Refusal | None:
        plan = proposal.plan
        if reason := self._policy.denial(plan):
            return Refusal(self._words("plan.denied", reason=reason))
        if doubt := self._policy.doubt(plan, self._words):
            return doubt
        votes = await self._policy.counted(proposal.votes, plan, proposal.requesters)
        return None if len(votes) >= self._policy.terms(plan).required else Refusal(self._words("recheck.no_quorum"))

    async def _send(self, approved: Proposal) -> None:
        plan = approved.plan
        if not (proposal := await self.start(approved)):
            return
        timeout = TASK_SECONDS if plan.task_id else JOB_SECONDS
        try:
            answer = await self._service.call(plan.job, plan.arguments, plan.target, timeout)
        except Unreachable as error:
            self._ledger.move(
                proposal, State.APPROVED, event="not_sent", detail=self._words("run.waiting", error=error)
            )
            raise Later(RETRY_SECONDS) from error
        except NoAnswer as error:
            log.warning("Request %d: %s", proposal.id, error)
            self._ledger.move(proposal, State.UNCONFIRMED)
        except Refused as error:
            self._ledger.move(proposal, State.FAILED, detail=shorten(str(error), 2000))
        else:
            self._record(proposal, answer)

    def _record(self, proposal: Proposal, answer: Any) -> None:
        if proposal.plan.job == "submit":
            self._started(proposal, answer["run_id"], "done")
        elif proposal.plan.job != "cancel":
            self._ledger.move(proposal, State.DONE, detail=shorten(self._redactor.output(literal(answer)), 2000))
        elif answer:
            self._ledger.move(proposal, State.DONE)
        else:
            self._ledger.move(proposal, State.FAILED, detail=self._words("recheck.ended"))

    async def _search(self, proposal: Proposal) -> None:
        """Look in AxonX for what a send with no answer did."""
        plan, now = proposal.plan, self._store.now()
        is_overdue = now > proposal.changed_at + SEARCH_SECONDS
        try:
            status = await self._service.status(plan.task_id, plan.target) if plan.task_id else None
        except ServiceError as error:
            if not is_overdue or now < proposal.expires_at:
                raise Later(RETRY_SECONDS) from error
            status = None
        is_pinned_run = plan.job == "cancel" and status is not None and status["run_id"] == plan.run_id
        if status and plan.job == "submit" and _is_ours(status, plan):
            self._started(proposal, status["run_id"], "adopted")
        elif status and is_pinned_run and status["state"] == "cancelled":
            self._ledger.move(proposal, State.DONE, event="adopted")
        elif is_pinned_run and not is_active(status):
            self._ledger.move(proposal, State.FAILED, detail=self._words("recheck.ended"))
        elif not is_overdue and (plan.job == "submit" or is_pinned_run):
            raise Later(RETRY_SECONDS / 2)
        else:
            self._ledger.move(proposal, State.UNKNOWN)

    def _started(self, proposal: Proposal, run_id: str, event: str) -> None:
        plan = proposal.plan
        with self._store.write(durable=True):
            self._ledger.move(proposal, State.DONE, event=event, run_id=run_id)
            self._store.runs.add(
                proposal.thread_id, proposal.id, plan.target, plan.task_id, run_id, proposal.requesters[0]
            )


def _lane(proposal: Proposal) -> str:
    """By name and not by ID, since the children of a composite Task take its name."""
    name = proposal.plan.task_id.rpartition("#")[2].casefold()
    return f"{proposal.plan.target} {name}" if name else f"#{proposal.id}"


def _is_ours(status: Status, plan: Plan) -> bool:
    """A run under a name that the bot made up is its own. Under any other, it must have our arguments."""
    if status["run_id"] == plan.run_id:
        return False
    sent = with_defaults(plan.arguments, plan.schema)
    found = {"task": sent["task"], **status["input_params"]}
    return plan.is_named_by_bot or all(essence(found.get(key)) == essence(value) for key, value in sent.items())
