"""Makes an action out of a Job's name and arguments, with the checks that every kind shares."""

import json
from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from axonx_bot.actions.action import Action, Requested, Resolved, Resources
from axonx_bot.actions.attachments import UPLOADS
from axonx_bot.actions.cancel import Cancel
from axonx_bot.actions.faults import schema_faults
from axonx_bot.actions.job import CallJob
from axonx_bot.actions.private import PrivatePaths
from axonx_bot.actions.submit import Submit
from axonx_bot.service import ErrorAnswer
from axonx_bot.support.nesting import is_too_deep
from axonx_bot.support.redaction import Redactor
from axonx_bot.support.refusals import Refusal, of_fields
from axonx_bot.support.text import literal, well_formed

MAX_ARGUMENT_CHARS = 50_000  # One modal can show this many.
_KINDS: dict[str, type[Action]] = {Submit.job: Submit, Cancel.job: Cancel}

type Resolve = Callable[[str, object, Mapping[str, Any]], Awaitable[Resolved]]


class Preparer:
    def __init__(self, resources: Resources, private: PrivatePaths, redactor: Redactor, resolve: Resolve) -> None:
        self.resources, self._private, self._redactor = resources, private, redactor
        self._service, self._words, self._resolve = resources.service, resources.words, resolve

    def check_arguments(self, job: str, arguments: Mapping[str, Any]) -> None:
        """Refuses arguments that could not be shown whole and safely, or that reach what no tool may."""
        if is_too_deep(arguments):
            raise self._words.refusal("command.too_deep")
        try:
            text = json.dumps(arguments, ensure_ascii=False, allow_nan=False)
        except ValueError:
            raise self._words.refusal("refusal.unreadable") from None
        if len(text) > MAX_ARGUMENT_CHARS or len(literal(arguments)) > MAX_ARGUMENT_CHARS:
            raise self._words.refusal("refusal.too_large", limit=MAX_ARGUMENT_CHARS)
        if well_formed(text) != text:
            raise self._words.refusal("refusal.unreadable")
        if self._redactor.holds_secret(text):
            raise self._words.refusal("refusal.secret")
        if self._private.reached_by(job, arguments):
            raise self._words.refusal("attachment.by_path" if UPLOADS in text else "refusal.private")

    async def draft(self, job: str, machine: object, arguments: Mapping[str, Any]) -> Action:
        """A draft has enough to look up a rule: the machine's one spelling, and the schema with the defaults.

        If `machine` is None, it is that of the runs which the arguments name, or else the service's own.
        """
        try:
            self.check_arguments(job, arguments)
            resolved = await self._resolve(job, machine, arguments)
            target, arguments = await self._service.resolve_target(resolved.machine), resolved.arguments
            known = (await self._service.catalog(target)).get(job)
            if known is None:
                raise self._words.refusal("refusal.no_job", job=job)
            if faults := schema_faults(arguments, known.input_schema, self._words):
                raise of_fields(faults)
            kind = _KINDS.get(job, CallJob)
            action = kind(
                job=job, target=target, arguments=arguments, schema=known.input_schema, sources=resolved.sources
            )
            return await action.with_schema(self._service)
        except ErrorAnswer as error:
            raise Refusal(str(error).removeprefix("ValueError: ")) from error

    async def blank_submit(self, task: str, machine: object) -> Action:
        """Gives a draft with no inputs yet, which has the machine and the Task's schema."""
        return await self.draft(Submit.job, machine, {"task": task})

    async def filled(self, blank: Action, arguments: Mapping[str, Any]) -> Action:
        """Gives a blank draft its arguments, without asking AxonX for its schema again."""
        self.check_arguments(blank.job, arguments)
        resolved = await self._resolve(blank.job, blank.target, arguments)
        return replace(blank, arguments=resolved.arguments, sources=resolved.sources)

    async def prepare(self, draft: Action, names: Iterator[str], requested: Requested) -> Action:
        try:
            return await draft.prepare(self.resources, names, requested)
        except ErrorAnswer as error:
            raise Refusal(str(error)) from error

    async def recheck(self, action: Action) -> None:
        """Refuses if sending the action now would do something that the card did not show."""
        if action.is_in_catalog:
            today = await self.draft(action.job, action.target, action.arguments)
            if today.meaning != action.meaning:
                raise self._words.refusal("recheck.changed")
        # This comes last, to leave the least time for a Task's name to change hands before the send.
        await action.recheck(self.resources)
