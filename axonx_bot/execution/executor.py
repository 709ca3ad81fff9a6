"""Sends the steps of approved requests, one at a time for a Task name.

`sending` is on disk before the call leaves. Whatever is found in that state later is looked for in AxonX, and never
sent again.
"""

import logging
from collections.abc import Iterator
from dataclasses import replace

from axonx_bot.actions import Accepted, Outcome, Preparer, Unknown
from axonx_bot.actions.action import SourceRunning
from axonx_bot.approvals import Ledger, LookupFailed, Policy
from axonx_bot.approvals.states import StepEvent
from axonx_bot.service import ErrorAnswer, NoAnswer, Service, ServiceError, Unreachable
from axonx_bot.store import Store
from axonx_bot.store.readiness import DueStep, due_steps
from axonx_bot.store.requests import Request
from axonx_bot.store.steps import Step, StepState
from axonx_bot.support.redaction import Redactor
from axonx_bot.support.refusals import Refusal
from axonx_bot.support.text import shorten
from axonx_bot.support.workers import Lanes, RetryAfter
from axonx_bot.wording import Words

log = logging.getLogger(__name__)

SEARCH_SECONDS = 45.0  # a submit whose connection dropped can take 30 s to show
RETRY_SECONDS = 2.0
MAX_OUTPUT_CHARS = 8000


class Executor:
    def __init__(
        self,
        store: Store,
        ledger: Ledger,
        preparer: Preparer,
        policy: Policy,
        service: Service,
        redactor: Redactor,
        words: Words,
    ) -> None:
        self._store, self._ledger, self._preparer, self._policy = store, ledger, preparer, policy
        self._service, self._redactor, self._words = service, redactor, words
        self.lanes = Lanes(self.due, self.work, store.listen())

    def due(self) -> Iterator[str]:
        for request in self._store.requests.lapsed():
            self._ledger.expire(request)
        return (_lane(due.step) for due in self._due_steps())

    async def work(self, lane: str) -> None:
        if not (due := next((due for due in self._due_steps() if _lane(due.step) == lane), None)):
            return
        if due.step.state is StepState.WAITING:
            await self.send(due)
        elif due.step.state is StepState.SENDING:  # no send is in hand in this lane, so it was cut off
            self._ledger.move_step(due.step, StepEvent.NO_ANSWER)
        else:
            await self._recover(due.request, due.step)

    async def send(self, due: DueStep) -> None:
        """Check a waiting step once more, and send it. Raises RetryAfter while it cannot be checked or sent."""
        if not await self._start(due):
            return
        step = replace(due.step, state=StepState.SENDING)
        try:
            self._record(step, await self._outcome(step), StepEvent.ACCEPTED)
        except Unreachable as error:
            self._ledger.move_step(step, StepEvent.NOT_SENT, delay=self._words("run.waiting", error=error))
            raise RetryAfter(RETRY_SECONDS) from error
        except NoAnswer as error:
            log.warning("Request %d: %s", step.request_id, error)
            self._ledger.move_step(step, StepEvent.NO_ANSWER)
        except ErrorAnswer as error:
            self._ledger.move_step(step, StepEvent.FAIL, error=str(error))

    async def _outcome(self, step: Step) -> Outcome:
        try:
            return await step.action.send(self._service, self._words)
        finally:
            await self._store.unlocked()  # what AxonX answered is only in memory until it is written

    def _due_steps(self) -> list[DueStep]:
        """Those that were perhaps sent come before those that were not."""
        ours = [due for due in due_steps(self._store.requests, self._store.now()) if not due.action.runs_in_turn]
        return sorted(ours, key=lambda due: due.step.state is StepState.WAITING)

    async def _start(self, due: DueStep) -> bool:
        try:
            refusal = (
                self._no_longer_wanted(due)
                or await self._policy_refusal(due.request, due.step)
                or await self._preparer.recheck(due.action)
            )
        except SourceRunning as delay:
            self._ledger.explain_delay(due.step, str(delay))
            raise RetryAfter(RETRY_SECONDS / 2) from delay
        except (ServiceError, LookupFailed) as error:
            key = "run.no_group" if isinstance(error, LookupFailed) else "run.waiting"
            self._ledger.explain_delay(due.step, self._words(key, error=error))
            raise RetryAfter(RETRY_SECONDS) from error
        # During the check the request may have been stopped, or other steps may have taken its place.
        all_due = due_steps(self._store.requests, self._store.now())
        if not (now := next((one for one in all_due if one.step.id == due.step.id), None)):
            return False
        if now.request.is_revocable and now.request.expires_at <= self._store.now():
            self._ledger.expire(now.request)
        elif refusal := refusal or self._no_longer_wanted(now):
            self._ledger.move_step(due.step, StepEvent.SKIP, error=refusal.reason)
        else:
            return self._ledger.move_step(due.step, StepEvent.SEND) is not None
        return False

    def _no_longer_wanted(self, due: DueStep) -> Refusal | None:
        if due.request.stopped_by:
            return Refusal(self._words("recheck.stopped"))
        if due.failed_source:
            return Refusal(self._words("recheck.source_failed", task_id=due.failed_source))
        return Refusal(self._words("recheck.too_late")) if due.request.expires_at <= self._store.now() else None

    async def _policy_refusal(self, request: Request, step: Step) -> Refusal | None:
        policy, action = self._policy, step.action
        if reason := policy.denial(action):
            return Refusal(self._words("refusal.denied", reason=reason))
        if ambiguity := policy.ambiguity(action, self._words):
            return ambiguity
        quorum = policy.quorum([action], request.requesters)
        return None if quorum.is_met(await quorum.tally(request.votes)) else Refusal(self._words("recheck.no_quorum"))

    async def _recover(self, request: Request, step: Step) -> None:
        """Look in AxonX for what a send with no answer did."""
        now = self._store.now()
        is_overdue = now > step.changed_at + SEARCH_SECONDS
        try:
            outcome = await step.action.recover(self._service, self._words)
        except ServiceError as error:
            if not is_overdue or now < request.expires_at:
                raise RetryAfter(RETRY_SECONDS) from error
            outcome = None
        if outcome is None and not is_overdue:
            raise RetryAfter(RETRY_SECONDS / 2)
        self._record(step, outcome or Unknown(), StepEvent.FOUND)

    def _record(self, step: Step, outcome: Outcome, on_success: StepEvent) -> None:
        match outcome:
            case Accepted():
                output = shorten(self._redactor.output(outcome.output[: 10 * MAX_OUTPUT_CHARS]), MAX_OUTPUT_CHARS)
                self._ledger.move_step(step, on_success, output=output, started_run=outcome.started_run)
            case Refusal():
                self._ledger.move_step(step, StepEvent.FAIL, error=outcome.reason)
            case Unknown():
                self._ledger.move_step(step, StepEvent.GIVE_UP)


def _lane(step: Step) -> str:
    """By name and not by ID, since the children of a composite Task take its name."""
    name = step.action.task_id.rpartition("#")[2].casefold()
    return f"{step.action.target} {name}" if name else f"#{step.id}"
