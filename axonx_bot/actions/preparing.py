"""Makes an action out of a Job's name and arguments, with the checks that every kind shares."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from axonx_bot.actions.action import Action, Requested
from axonx_bot.actions.cancel import Cancel
from axonx_bot.actions.job import CallJob
from axonx_bot.actions.private import PrivatePaths
from axonx_bot.actions.schemas import schema_faults
from axonx_bot.actions.submit import Submit
from axonx_bot.service import ErrorAnswer, Service
from axonx_bot.support.nesting import is_too_deep
from axonx_bot.support.redaction import Redactor
from axonx_bot.support.refusals import Refusal, of_fields
from axonx_bot.support.text import literal, well_formed
from axonx_bot.wording import Words

MAX_ARGUMENT_CHARS = 50_000  # as shown, which is what one modal can hold
_KINDS: dict[str, type[Action]] = {Submit.job: Submit, Cancel.job: Cancel}


class Preparer:
    """Its coroutines raise ServiceError where AxonX gives no answer."""

    def __init__(self, service: Service, private: PrivatePaths, redactor: Redactor, words: Words) -> None:
        self._service, self._private, self._redactor, self._words = service, private, redactor, words

    def check_arguments(self, job: str, arguments: Mapping[str, Any]) -> Refusal | None:
        """Refuses arguments that could not be shown whole and safely, or that reach what no tool may."""
        if is_too_deep(arguments):
            return Refusal(self._words("command.too_deep"))
        try:
            text = json.dumps(arguments, ensure_ascii=False, allow_nan=False)
        except ValueError:
            return Refusal(self._words("refusal.unreadable"))
        if len(text) > MAX_ARGUMENT_CHARS or len(literal(arguments)) > MAX_ARGUMENT_CHARS:
            return Refusal(self._words("refusal.too_large", limit=MAX_ARGUMENT_CHARS))
        if well_formed(text) != text:
            return Refusal(self._words("refusal.unreadable"))
        if self._redactor.holds_secret(text):
            return Refusal(self._words("refusal.secret"))
        return Refusal(self._words("refusal.private")) if self._private.reached_by(job, arguments) else None

    async def draft(self, job: str, machine: object, arguments: Mapping[str, Any]) -> Action | Refusal:
        """Enough to look up a rule: the machine's one spelling, and the schema that has the defaults."""
        try:
            target = await self._service.resolve_target(machine)
            known = (await self._service.catalog(target)).get(job)
            if known is None:
                return Refusal(self._words("refusal.no_job", job=job))
            if refusal := self.check_arguments(job, arguments):
                return refusal
            if faults := schema_faults(arguments, known.input_schema):
                return of_fields(faults)
            kind = _KINDS.get(job, CallJob)
            action = kind(job=job, target=target, arguments=dict(arguments), schema=known.input_schema)
            return await action.with_schema(self._service)
        except ErrorAnswer as error:
            return Refusal(str(error).removeprefix("ValueError: "))

    async def is_installed(self, task: str) -> bool:
        """On any machine that answers."""
        drafts = await self._service.on_every_machine(lambda target: self.draft(Submit.job, target, {"task": task}))
        return any(isinstance(draft, Action) for draft in drafts.values())

    async def prepare(self, draft: Action, names: Iterator[str], requested: Requested) -> Action | Refusal:
        try:
            return await draft.prepare(self._service, self._words, names, requested)
        except ErrorAnswer as error:
            return Refusal(str(error))

    async def recheck(self, action: Action) -> Refusal | None:
        """Whether sending the action now would do something that the card did not show."""
        if not action.runs_in_turn:
            today = await self.draft(action.job, action.target, action.arguments)
            if isinstance(today, Refusal):
                return today
            if today.meaning != action.meaning:
                return Refusal(self._words("recheck.changed"))
        # Last, to leave the least time for a Task's name to change hands before the send.
        return await action.recheck(self._service, self._words)
