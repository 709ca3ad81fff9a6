"""Handles the buttons on a Task's card. Cancel, Run again and a correction only make another request."""

from collections.abc import Mapping, Sequence
from typing import Any
from uuid import uuid4

from axonx_bot.actions import Action, Cancel, Submit
from axonx_bot.actions.attachments import Attached
from axonx_bot.actions.cancel import cancel_arguments
from axonx_bot.actions.schemas import with_defaults
from axonx_bot.actions.submit import with_pinned_sources
from axonx_bot.actions.typed_text import with_edits
from axonx_bot.blockkit import forms
from axonx_bot.blockkit.blocks import Block
from axonx_bot.blockkit.interactions import Form, Press
from axonx_bot.features import Context
from axonx_bot.features.tasks.cards import can_be_corrected
from axonx_bot.features.tasks.forms import TaskForm, input_boxes
from axonx_bot.store.requests import Request
from axonx_bot.store.runs import Run
from axonx_bot.support.refusals import Refusal, from_reason
from axonx_bot.support.text import literal

SAME_LOG_SECONDS = 5
"""Clicks on Log that come this close together get one file, unless the run's state has changed."""


class TaskButtons:
    def __init__(self, context: Context) -> None:
        self._store, self._service, self._logs = context.store, context.service, context.runs.logs
        self._gate, self._redactor, self._words = context.gate, context.redactor, context.words

    async def post_log(self, press: Press) -> None:
        run = await self._clicked(press)
        text = await self._logs.whole(run.ref) or self._words("log.empty")
        outbox, key = self._store.outbox, f"log-{run.id}-{run.state}-"
        if not outbox.has_fresh_file(run.thread_id, key, SAME_LOG_SECONDS):
            outbox.file(run.thread_id, f"{key}{uuid4()}", f"{run.ref.file_stem}.log", text.encode())

    async def propose_cancel(self, press: Press) -> None:
        run = await self._clicked(press)
        await self._propose(run.thread_id, press.user, Cancel.job, run.target, cancel_arguments(run.ref))

    async def propose_again(self, press: Press) -> None:
        run = await self._clicked(press)
        old = self._store.steps.get(run.step_id).action if run.step_id else None
        arguments = with_pinned_sources(old.arguments, old) if old else await self._inputs_of(run)
        # Under the same name it would erase the results of the run that it repeats.
        unnamed = {key: value for key, value in arguments.items() if key != "task_name"}
        await self._propose(run.thread_id, press.user, Submit.job, run.target, unnamed, old.attachments if old else ())

    async def open_correction(self, press: Press) -> Block:
        async with self._gate.decisions.clicked(press) as request:
            boxes = input_boxes(self._refused_action(request), self._redactor, self._words)
        refusal = from_reason(request.steps[0].error, request.action.schema.get("properties", ()))
        return forms.with_faults(forms.modal(TaskForm.CORRECT, press.about, boxes, self._words), refusal)

    async def save_correction(self, form: Form) -> None:
        """Makes a new request from the values of one that AxonX refused."""
        async with self._gate.decisions.clicked(form.opened_by) as request:
            old = self._refused_action(request)
            arguments = with_pinned_sources(with_edits(old.arguments, old.schema, form.values), old)
            await self._propose(request.thread_id, form.user, old.job, old.target, arguments, old.attachments)

    def _refused_action(self, request: Request) -> Action:
        if not can_be_corrected(request):
            raise self._words.refusal("click.closed")
        return request.action.without_chosen_name()

    async def _inputs_of(self, run: Run) -> dict[str, Any]:
        """The run was started elsewhere. Nobody has shown its inputs in Slack, and a card would show them whole."""
        if not (status := await self._service.status_of(run.ref)):
            raise self._words.refusal("click.run_gone")
        if status.unread:
            raise Refusal(status.unread)
        draft = await self._gate.preparer.blank_submit(status.reg_name, run.target)
        defaults = with_defaults({}, draft.schema).items()
        inputs = dict(item for item in status.input_params.items() if item not in defaults)
        shown = literal(inputs)
        if self._redactor.log(shown) != shown:
            raise self._words.refusal("click.private_inputs")
        return {**draft.arguments, **inputs}

    async def _propose(
        self,
        thread_id: int,
        user: str,
        job: str,
        target: str,
        arguments: Mapping[str, Any],
        files: Sequence[Attached] = (),
    ) -> None:
        maker, draft = self._gate.maker, await self._gate.preparer.draft(job, target, arguments)
        await maker.expect_new(maker.propose_action(self._store.threads.get(thread_id), None, user, draft, files))

    async def _clicked(self, press: Press) -> Run:
        run = self._store.runs.find(int(press.value))
        if run is None or not self._store.threads.get(run.thread_id).is_at(press.channel, press.thread_ts):
            raise self._words.refusal("click.unknown")
        try:
            await self._gate.access.check(press.user, press.channel, self._words)
        except Refusal as refusal:
            if run.request_id:
                self._store.audit.add("refused", self._store.requests.get(run.request_id), press.user, refusal.reason)
            raise
        return run
