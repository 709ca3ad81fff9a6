"""Sends the steps of approved requests, one at a time for a Task name.

`sending` is on disk before the call leaves. Whatever is found in that state later is looked for in AxonX, and never
sent again.
"""

import asyncio
import logging
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace

from axonx_bot.actions import Accepted, Action, Preparer, Unknown
from axonx_bot.actions.action import SourceRunning
from axonx_bot.gate.access import LookupFailed
from axonx_bot.gate.due_steps import DueStep, due_steps, without_room
from axonx_bot.gate.kinds import Kinds
from axonx_bot.gate.policy import Policy
from axonx_bot.gate.states import StepEvent
from axonx_bot.gate.transitions import Transitions
from axonx_bot.gate.uploader import Uploader
from axonx_bot.service import ErrorAnswer, ServiceError
from axonx_bot.store import Store
from axonx_bot.store.requests import Request, RequestState
from axonx_bot.store.steps import Step, StepState
from axonx_bot.support.redaction import Redactor
from axonx_bot.support.refusals import Refusal
from axonx_bot.support.text import shorten
from axonx_bot.support.workers import Backoff, Lanes, RetryAfter
from axonx_bot.wording import Words

log = logging.getLogger(__name__)

SEARCH_SECONDS = 45.0  # A submit whose connection dropped can take 30 s to show.
LOOK_AGAIN_SECONDS = 1.0
OBSOLETE_SECONDS = 2.0
MAX_OUTPUT_CHARS = 8000
GAVE_UP = "gave_up"


class Executor:
    def __init__(
        self,
        store: Store,
        transitions: Transitions,
        kinds: Kinds,
        preparer: Preparer,
        uploader: Uploader,
        policy: Policy,
        redactor: Redactor,
        words: Words,
    ) -> None:
        self._store, self._transitions, self._kinds, self._preparer = store, transitions, kinds, preparer
        self._policy, self._resources, self._redactor, self._words = policy, preparer.resources, redactor, words
        self._uploader = uploader
        self.lanes = Lanes(self.due, self.work, store.listen())
        self.obsolete_lanes = Lanes(self._may_become_obsolete, self._close_if_obsolete, asyncio.Event())

    def due(self) -> Iterator[str]:
        for request in self._store.requests.lapsed():
            self._transitions.expire(request)
        all_due = self._due_steps()
        queued = self._without_room(all_due)
        self._transitions.mark_queued([due.step for due in all_due], queued)
        return (_lane(due.step) for due in all_due if due.step.id not in queued)

    async def work(self, lane: str) -> None:
        in_lane = (due for due in self._due_steps() if _lane(due.step) == lane and not due.step.is_queued)
        if not (due := next(in_lane, None)):
            return
        if due.step.state is StepState.WAITING:
            await self.send(due)
        elif due.step.state is StepState.SENDING:  # No send is in hand in this lane, so it was cut off.
            self._transitions.move_step(due.step, StepEvent.NO_ANSWER)
        else:
            await self._recover(due.request, due.step)

    async def send(self, due: DueStep) -> None:
        """Checks a waiting step once more, and sends it. Raises RetryAfter while it cannot be checked or sent."""
        if not (action := await self._start(due)):
            return
        step = replace(due.step, state=StepState.SENDING)
        try:
            self._record(step, await self._outcome(action), StepEvent.ACCEPTED)
        except (ErrorAnswer, Refusal) as error:
            self._transitions.move_step(step, StepEvent.FAIL, error=str(error))
        except ServiceError as error:
            if not error.may_have_run:
                self._transitions.move_step(step, StepEvent.NOT_SENT, delay=self._words("run.waiting", error=error))
                raise Backoff from error
            log.warning("Request %d: %s", step.request_id, error)
            self._transitions.move_step(step, StepEvent.NO_ANSWER)

    def give_up(self, request: Request, targets: Collection[str], user: str) -> None:
        """Ends the request's steps that wait for these machines. One that was perhaps sent is then unknown."""
        with self._store.write(durable=True):
            for step in request.steps:
                if step.action.target in targets and step.state in (StepState.WAITING, StepState.UNCONFIRMED):
                    self._store.audit.add_for_action(GAVE_UP, request, step.action, user)
                    event = StepEvent.SKIP if step.state is StepState.WAITING else StepEvent.GIVE_UP
                    self._transitions.move_step(step, event, error=self._words("recheck.given_up"))

    async def _outcome(self, action: Action) -> Accepted:
        try:
            return await action.send(self._resources)
        finally:
            await self._store.unlocked()  # What AxonX answered is only in memory until it is written.

    def _due_steps(self) -> list[DueStep]:
        """Those that were perhaps sent come before those that were not."""
        ours = [due for due in due_steps(self._store.requests, self._store.now()) if not due.action.runs_in_turn]
        return sorted(ours, key=lambda due: due.step.state is StepState.WAITING)

    def _without_room(self, all_due: list[DueStep], checked: int = 0) -> set[int]:
        """A step that its last check holds back takes no place from the others, until it is the one `checked`."""
        ready = [
            due
            for due in all_due
            if due.step.state is StepState.WAITING
            and (not due.step.delay or due.step.id == checked)
            and not self._why_unwanted(due)
        ]
        return without_room(ready, self._store.requests, self._kinds)

    async def _start(self, due: DueStep) -> Action | None:
        """Gives what to send, once `sending` is on disk."""
        self._wait_if_held(due)
        reason, paths = self._why_unwanted(due), {}
        try:
            if not reason:
                await self._check(due)
                if due.action.attachments:
                    paths = await self._uploader.upload(due.step)
                    await self._check(due)  # An upload can take minutes.
        except Refusal as refusal:
            reason = refusal.reason
        except SourceRunning as delay:
            self._transitions.explain_delay(due.step, str(delay))
            raise RetryAfter(LOOK_AGAIN_SECONDS) from delay
        except (ServiceError, LookupFailed) as error:
            key = "run.no_group" if isinstance(error, LookupFailed) else "run.waiting"
            self._transitions.explain_delay(due.step, self._words(key, error=error))
            raise Backoff from error
        self._wait_if_held(due)
        # During the check the request may have been stopped, or other steps may have taken its place.
        all_due = list(due_steps(self._store.requests, self._store.now()))
        if not (now := next((one for one in all_due if one.step.id == due.step.id), None)):
            return None
        if now.request.is_revocable and now.request.expires_at <= self._store.now():
            self._transitions.expire(now.request)
        elif reason := reason or self._why_unwanted(now):
            self._transitions.move_step(due.step, StepEvent.SKIP, error=reason)
        elif due.step.id in self._without_room(all_due, checked=due.step.id):
            self._transitions.explain_delay(now.step, "")
        elif self._transitions.move_step(due.step, StepEvent.SEND):
            return due.step.action.with_paths(paths)
        return None

    def _wait_if_held(self, due: DueStep) -> None:
        """A click on the standing approval that a request rests on may be about to revoke it."""
        request = due.request
        if self._store.must_wait(request.id) or (request.granted_by and self._store.must_wait(request.granted_by)):
            raise RetryAfter(LOOK_AGAIN_SECONDS / 2)

    def _why_unwanted(self, due: DueStep) -> str:
        if not self._kinds.is_available(due.request):
            return self._words("refusal.unavailable")
        if due.request.stopped_by:
            return self._words("recheck.stopped")
        if due.failed_source:
            return self._words("recheck.source_failed", task_id=due.failed_source)
        return self._words("recheck.too_late") if due.request.expires_at <= self._store.now() else ""

    async def _check(self, due: DueStep) -> None:
        action, request = due.step.action, due.request
        self._policy.check(action, self._words)
        await self._policy.quorum([action], request.requesters).check(request.votes, self._words)
        await self._preparer.recheck(due.action)

    async def _recover(self, request: Request, step: Step) -> None:
        """Looks in AxonX for what a send with no answer did."""
        now = self._store.now()
        is_overdue = now > step.changed_at + SEARCH_SECONDS
        try:
            outcome = await step.action.recover(self._resources)
        except Refusal as refusal:
            self._transitions.move_step(step, StepEvent.FAIL, error=refusal.reason)
            return
        except ServiceError as error:
            if not is_overdue or now < request.expires_at:
                self._transitions.explain_delay(step, step.delay or self._words("run.cannot_look", error=error))
                raise Backoff from error
            outcome = None
        if outcome is None and not is_overdue:
            raise RetryAfter(LOOK_AGAIN_SECONDS)
        self._record(step, outcome or Unknown(), StepEvent.FOUND)

    def _record(self, step: Step, outcome: Accepted | Unknown, on_success: StepEvent) -> None:
        match outcome:
            case Accepted():
                output = shorten(self._redactor.output(outcome.output[: 10 * MAX_OUTPUT_CHARS]), MAX_OUTPUT_CHARS)
                self._transitions.move_step(step, on_success, output=output, started_run=outcome.started_run)
            case Unknown():
                self._transitions.move_step(step, StepEvent.GIVE_UP)

    def _may_become_obsolete(self) -> list[int]:
        return [request.id for request in self._store.requests.pending() if request.action.can_become_obsolete]

    async def _close_if_obsolete(self, request_id: int) -> None:
        """Closes a pending request whose every step has lost its point, such as the cancel of a run that has ended."""
        request, reasons = self._store.requests.get(request_id), []
        with suppress(ServiceError):
            for action in request.actions:
                try:
                    await action.recheck(self._resources)
                except Refusal as refusal:
                    reasons.append(refusal.reason)
        if len(reasons) == len(request.steps) and request.state is RequestState.PENDING:
            self._transitions.skip(request, reasons[0])
        raise RetryAfter(OBSOLETE_SECONDS)


def _lane(step: Step) -> str:
    """A lane is a Task's name and not its ID, since the children of a composite Task take its name."""
    name = step.action.ref.name.casefold()
    return f"{step.action.target} {name}" if name else f"#{step.id}"
