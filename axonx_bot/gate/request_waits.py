"""Lists the requests that something outside the bot holds back, so that their requesters are told."""

from collections.abc import Iterator
from enum import StrEnum
from typing import ClassVar

from axonx_bot.ops.waits import Wait
from axonx_bot.store import Store
from axonx_bot.store.requests import Request, RequestState
from axonx_bot.store.runs import RunState
from axonx_bot.store.steps import Step, StepState
from axonx_bot.wording import Words


class Cause(StrEnum):
    APPROVERS = "approvers"
    """Slack does not say whom to notify."""
    UNCONFIRMED = "unconfirmed"
    CHECK = "check"
    """AxonX or Slack does not answer the last check before a send."""
    SOURCE = "source"
    ROOM = "room"


class RequestWaits:
    name: ClassVar[str] = "request"

    def __init__(self, store: Store, words: Words) -> None:
        self._requests, self._words = store.requests, words

    def waits(self) -> Iterator[Wait]:
        """Only a request's gravest cause is listed, and none while a silent machine under its run is told of."""
        unannounced = filter(None, map(self._requests.readable, self._requests.to_notify()))
        for request in (*unannounced, *self._requests.in_flight()):
            causes = self._causes(request)
            if causes and not any(run.state is RunState.UNREACHABLE for run in request.runs.values()):
                cause = next(cause for cause in Cause if cause in causes)
                text, key = self._words(f"held.{cause}", number=request.card_number), f"{request.id} {cause}"
                owner, is_routine = request.requesters[0], cause in (Cause.SOURCE, Cause.ROOM)
                yield Wait(key, request.thread_id, owner, text, causes[cause], is_told_only_once=is_routine)

    def ending(self, key: str) -> str | None:
        """A request that was stopped or has ended needs no word more."""
        number, _, cause = key.partition(" ")
        request = self._requests.readable(int(number))
        if request is None or cause in self._causes(request):
            return None
        is_open = request.state in (RequestState.PENDING, RequestState.APPROVED) and not request.stopped_by
        goes_on = is_open and not request.is_all_over
        return self._words("wait.request_over", number=request.card_number) if goes_on else ""

    def _causes(self, request: Request) -> dict[Cause, str]:
        """Gives each cause with its details."""
        if request.state is RequestState.PENDING:
            return {Cause.APPROVERS: ""} if request.notified < request.revision else {}
        causes = {}
        for step in request.steps:
            if step.state is StepState.UNCONFIRMED:
                causes[Cause.UNCONFIRMED] = step.delay
            elif step.state is StepState.WAITING and (source := self._awaited_source(step)):
                causes[Cause.SOURCE] = source
            elif step.state is StepState.WAITING and step.delay:
                causes[Cause.CHECK] = step.delay
            elif step.is_queued and not request.shown_on and not any(map(request.is_active, request.steps)):
                causes[Cause.ROOM] = step.action.ref.machine
        return causes

    def _awaited_source(self, step: Step) -> str:
        """Names a Task outside the step's own request that has yet to end."""
        for source in step.action.sources:
            if step.delay == self._words("run.source_running", task_id=source.task_id):
                return source.task_id
            other = self._requests.readable(source.request_id) if source.request_id else None
            if other and any(one.action.task_id == source.task_id and not other.is_over(one) for one in other.steps):
                return source.task_id
        return ""
