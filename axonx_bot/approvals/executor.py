"""Sends approved proposals, one at a time for a Task name.

`sending` is on disk before the request leaves. Whatever is found in that state later is looked for in AxonX, and
never sent again.
"""

import logging
from collections.abc import Iterator
from typing import Any

from axonx_bot.access import Access, LookupFailed
from axonx_bot.approvals.ledger import Ledger
from axonx_bot.approvals.planner import Planner, is_active
from axonx_bot.approvals.policy import Policy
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
JOB_SECONDS = 330.0  # above the longest run that AxonX's `python` Job allows


class Executor:
    def __init__(
        self,
        store: Store,
        ledger: Ledger,
        planner: Planner,
        policy: Policy,
        access: Access,
        service: Service,
        redactor: Redactor,
        words: Words,
    ) -> None:
        self._store, self._ledger, self._planner, self._policy, self._access = store, ledger, planner, policy, access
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
            plan = await self._planner.recheck(proposal.plan)
            refusal = plan if isinstance(plan, Refusal) else await self._breach(proposal, plan)
        except (ServiceError, LookupFailed) as error:
            key = "run.no_group" if isinstance(error, LookupFailed) else "run.waiting"
            self._ledger.explain_delay(proposal, self._words(key, error=error))
            raise Later(RETRY_SECONDS) from error
        if refusal:
            self._ledger.move(proposal, State.SKIPPED, detail=refusal.reason)
        elif proposal.expires_at <= self._store.now():
            self._ledger.move(proposal, State.EXPIRED)
        else:
            return self._ledger.move(proposal, State.SENDING, detail="")
        return None

    async def _breach(self, proposal: Proposal, plan: Plan) -> Refusal | None:
        if reason := self._policy.denial(plan):
            return Refusal(self._words("plan.denied", reason=reason))
        valid = 0
        for user in set(proposal.votes):
            refused = await self._access.refusal(user, None)
            if refused == "access.unknown":
                raise LookupFailed
            valid += not refused and await self._policy.vote_counts(user, plan, proposal.requesters)
        return None if valid >= self._policy.terms(plan).required else Refusal(self._words("recheck.no_quorum"))

    async def _send(self, approved: Proposal) -> None:
        plan = approved.plan
        if not plan.task_id and not await self._service.is_up():
            self._ledger.explain_delay(approved, self._words("run.waiting", error="AxonX is not reachable"))
            raise Later(RETRY_SECONDS)
        if not (proposal := await self.start(approved)):
            return
        try:
            answer = await self._service.call(plan.job, plan.arguments, plan.target, JOB_SECONDS)
        except Unreachable as error:
            self._ledger.move(proposal, State.APPROVED, event="not_sent")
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
        plan, now = proposal.plan, self._store.now()
        is_overdue = now > proposal.changed_at + SEARCH_SECONDS
        if plan.task_id:
            try:
                status = await self._service.status(plan.task_id, plan.target)
            except ServiceError as error:
                if not is_overdue or now < proposal.expires_at:
                    raise Later(RETRY_SECONDS) from error
                status = None
            if status and plan.job == "submit" and _is_ours(status, plan):
                return self._started(proposal, status["run_id"], "adopted")
            if status and plan.job == "cancel" and (status["run_id"], status["state"]) == (plan.run_id, "cancelled"):
                self._ledger.move(proposal, State.DONE, event="adopted")
                return None
            if not is_overdue and (plan.job == "submit" or is_active(status)):
                raise Later(RETRY_SECONDS / 2)
        self._ledger.move(proposal, State.UNKNOWN)
        return None

    def _started(self, proposal: Proposal, run_id: str, event: str) -> None:
        plan = proposal.plan
        with self._store.write(durable=True):
            self._ledger.move(proposal, State.DONE, event=event, run_id=run_id)
            self._store.runs.add(
                proposal.thread_id, proposal.id, plan.target, plan.task_id, run_id, proposal.requesters[0]
            )


def _lane(proposal: Proposal) -> str:
    return f"{proposal.plan.target} {proposal.plan.task_id or proposal.id}"


def _is_ours(status: Status, plan: Plan) -> bool:
    """Nobody else knows a name that the bot made up. Under any other, the run must have our arguments."""
    if status["run_id"] == plan.run_id:
        return False
    inputs = status["input_params"]
    return plan.is_named_by_bot or all(
        inputs.get(key) == value for key, value in plan.arguments.items() if key != "task"
    )
