"""What each button on a card does. Those on a running or finished Task can only make another proposal."""

from collections.abc import Mapping
from typing import Any
from uuid import uuid4

from axonx_bot.access import Access
from axonx_bot.approvals import Click, Decisions, Refusal
from axonx_bot.approvals.schemas import with_defaults
from axonx_bot.conversation import Parts
from axonx_bot.slack.api import Api, SlackRefused
from axonx_bot.slack.intake.interactions import Form, Press
from axonx_bot.slack.output import forms
from axonx_bot.slack.output.blocks import Block
from axonx_bot.slack.output.buttons import value_of
from axonx_bot.store.proposals import Proposal
from axonx_bot.store.runs import Run
from axonx_bot.text import literal
from axonx_bot.wording import Words


class Clicks:
    def __init__(self, parts: Parts, decisions: Decisions, access: Access, api: Api) -> None:
        self._parts, self._store, self._words = parts, parts.store, parts.words
        self._decisions, self._access, self._api = decisions, access, api

    async def approve(self, press: Press) -> Refusal | None:
        return await self._decisions.approve(click) if (click := self._click(press)) else self._unknown()

    async def reject(self, press: Press) -> Refusal | None:
        return await self._decisions.reject(click) if (click := self._click(press)) else self._unknown()

    async def open_edit(self, press: Press) -> Refusal | None:
        if not (click := self._click(press)):
            return self._unknown()
        view = forms.edit_form(self._proposal(click).plan, _about(press), self._parts.redactor, self._words)
        return await self._decisions.may_edit(click) or await self._open(press, view)

    async def save_edit(self, form: Form) -> Refusal | None:
        if not (click := self._click(_opened_by(form))):
            return self._unknown()
        return await self._decisions.edit(click, forms.read_arguments(self._proposal(click).plan, form.values))

    async def open_reason(self, press: Press) -> Refusal | None:
        if not (click := self._click(press)):
            return self._unknown()
        view = forms.reason_form(_about(press), self._words)
        return await self._decisions.may_give_reason(click) or await self._open(press, view)

    async def save_reason(self, form: Form) -> Refusal | None:
        if not (click := self._click(_opened_by(form))):
            return self._unknown()
        return await self._decisions.give_reason(click, self._parts.redactor.secrets(form.values["reason"]))

    async def open_details(self, press: Press) -> Refusal | None:
        if not (click := self._click(press)):
            return self._unknown()
        view = forms.details(self._proposal(click), self._parts.redactor, self._words)
        return await self._decisions.may_read(click) or await self._open(press, view)

    async def post_log(self, press: Press) -> Refusal | None:
        run = await self._run(press)
        if isinstance(run, Refusal):
            return run
        await self._parts.results.post_log(run.thread_id, f"log-{uuid4()}", run.task_id, run.run_id, run.target)
        return None

    async def propose_cancel(self, press: Press) -> Refusal | None:
        run = await self._run(press)
        if isinstance(run, Refusal):
            return run
        return await self._propose(run, press.user, "cancel", {"task_id": run.task_id, "run_id": run.run_id})

    async def propose_again(self, press: Press) -> Refusal | None:
        run = await self._run(press)
        if isinstance(run, Refusal):
            return run
        proposals = self._store.proposals
        arguments = proposals.get(run.proposal_id).plan.arguments if run.proposal_id else await self._inputs_of(run)
        if isinstance(arguments, Refusal):
            return arguments
        # Under the same name it would erase the results of the run that it repeats.
        unnamed = {key: value for key, value in arguments.items() if key != "task_name"}
        return await self._propose(run, press.user, "submit", unnamed)

    async def _inputs_of(self, run: Run) -> dict[str, Any] | Refusal:
        """Of a run that was started elsewhere. Nobody has shown them in Slack, and a card would show them whole."""
        status = await self._parts.service.status(run.task_id, run.target)
        if not status or status["run_id"] != run.run_id:
            return Refusal(self._words("click.run_gone"))
        outline = await self._parts.planner.outline("submit", run.target, {"task": status["reg_name"]})
        if isinstance(outline, Refusal):
            return outline
        defaults = with_defaults({}, outline.schema).items()
        inputs = dict(item for item in status["input_params"].items() if item not in defaults)
        shown = literal(inputs)
        if self._parts.redactor.log(shown) != shown:
            return Refusal(self._words("click.private_inputs"))
        return {**outline.arguments, **inputs}

    async def _propose(self, run: Run, user: str, job: str, arguments: Mapping[str, Any]) -> Refusal | None:
        thread, last = self._store.threads.get(run.thread_id), self._store.proposals.last_id()
        proposal = await self._parts.proposer.propose(thread, None, user, job, run.target, arguments)
        if isinstance(proposal, Refusal):
            return proposal
        return None if proposal.id > last else Refusal(self._words("click.already_pending", number=proposal.id))

    def _click(self, press: Press) -> Click | None:
        """A restored database gives out old numbers again, so a button must also be for the very same plan."""
        number, revision, _ = press.value.split(":")
        proposal = self._store.proposals.find(int(number))
        if proposal is None or not self._is_here(press, proposal.thread_id):
            return None
        is_edited = int(revision) < proposal.revision
        return Click(proposal.id, int(revision), press.user) if is_edited or press.value == value_of(proposal) else None

    async def _run(self, press: Press) -> Run | Refusal:
        run = self._store.runs.find(int(press.value))
        if run is None or not self._is_here(press, run.thread_id):
            return self._unknown()
        if not (key := await self._access.refusal(press.user, press.channel)):
            return run
        refusal = Refusal(self._words(key))
        if run.proposal_id:
            self._store.audit.add("refused", self._store.proposals.get(run.proposal_id), press.user, refusal.reason)
        return refusal

    def _is_here(self, press: Press, thread_id: int) -> bool:
        thread = self._store.threads.get(thread_id)
        return (thread.channel, thread.ts) == (press.channel, press.thread_ts)

    def _proposal(self, click: Click) -> Proposal:
        return self._store.proposals.get(click.proposal_id)

    async def _open(self, press: Press, view: Block) -> Refusal | None:
        return await open_view(self._api, press.trigger, view, self._words)

    def _unknown(self) -> Refusal:
        return Refusal(self._words("click.unknown"))


async def open_view(api: Api, trigger: str, view: Block, words: Words) -> Refusal | None:
    try:
        await api.call("views.open", trigger_id=trigger, view=view)
    except SlackRefused as refusal:
        if refusal.code != "expired_trigger_id":
            raise
        return Refusal(words("click.too_slow"))
    return None


def _about(press: Press) -> dict[str, Any]:
    return {"channel": press.channel, "thread_ts": press.thread_ts, "button": press.value}


def _opened_by(form: Form) -> Press:
    """A form is checked like the button that opened it."""
    return Press(form.user, form.about["channel"], form.about["thread_ts"], form.about["button"], trigger="")
