"""Reads each button and form on a card, and calls its use case."""

from typing import Any

from axonx_bot.approvals import Click, Decisions
from axonx_bot.execution.plans import PlanButtons
from axonx_bot.execution.schedules.schedule_buttons import ScheduleButtons
from axonx_bot.runs import RunButtons, RunClick
from axonx_bot.slack.intake.acknowledging import Form, Press
from axonx_bot.slack.output import forms
from axonx_bot.slack.output.blocks import Block
from axonx_bot.store.requests import Request
from axonx_bot.store.schedules import ScheduleState
from axonx_bot.support.redaction import Redactor
from axonx_bot.support.refusals import Refusal
from axonx_bot.wording import Words


class Clicks:
    """A method that gives a view has it opened."""

    def __init__(
        self,
        decisions: Decisions,
        plans: PlanButtons,
        schedules: ScheduleButtons,
        runs: RunButtons,
        redactor: Redactor,
        words: Words,
    ) -> None:
        self._decisions, self._runs, self._redactor, self._words = decisions, runs, redactor, words
        self._plans, self._schedules = plans, schedules

    async def approve(self, press: Press) -> Refusal | None:
        return _if_refused(await self._decisions.approve(_click(press)))

    async def reject(self, press: Press) -> Refusal | None:
        return _if_refused(await self._decisions.reject(_click(press)))

    async def open_edit(self, press: Press) -> Block | Refusal:
        request = await self._decisions.to_edit(_click(press))
        if isinstance(request, Refusal):
            return request
        if request.plan:
            return forms.plan_form(request.plan, _about(press), self._words)
        return forms.edit_form(request.action, _about(press), self._redactor, self._words)

    async def save_edit(self, form: Form) -> Refusal | None:
        return _if_refused(await self._decisions.edit(_opened_by(form), form.values))

    async def save_plan(self, form: Form) -> Refusal | None:
        return _if_refused(await self._plans.edit(_opened_by(form), form.values))

    async def stop_plan(self, press: Press) -> Refusal | None:
        return _if_refused(await self._plans.stop(_click(press)))

    async def cancel_running(self, press: Press) -> Refusal | None:
        return _if_refused(await self._plans.cancel_running(_click(press)))

    async def run_the_rest(self, press: Press) -> Refusal | None:
        return _if_refused(await self._plans.run_the_rest(_click(press)))

    async def set_schedule(self, to: ScheduleState, press: Press) -> Refusal | None:
        return _if_refused(await self._schedules.set_state(_click(press), to))

    async def renew(self, press: Press) -> Refusal | None:
        return _if_refused(await self._schedules.renew(_click(press)))

    def request_of(self, form: Form) -> int:
        return _opened_by(form).request_id

    async def open_correction(self, press: Press) -> Block | Refusal:
        request = await self._decisions.to_correct(_click(press))
        if isinstance(request, Refusal):
            return request
        return forms.correction_form(request, _about(press), self._redactor, self._words)

    async def save_correction(self, form: Form) -> Refusal | None:
        return _if_refused(await self._decisions.correct(_opened_by(form), form.values))

    async def open_reason(self, press: Press) -> Block | Refusal:
        request = await self._decisions.to_give_reason(_click(press))
        return _if_refused(request) or forms.reason_form(_about(press), self._words)

    async def save_reason(self, form: Form) -> Refusal | None:
        reason = self._redactor.secrets(form.values["reason"])
        return _if_refused(await self._decisions.give_reason(_opened_by(form), reason))

    async def open_details(self, press: Press) -> Block | Refusal:
        request = await self._decisions.to_read(_click(press))
        return request if isinstance(request, Refusal) else forms.details(request, self._redactor, self._words)

    async def post_log(self, press: Press) -> Refusal | None:
        return await self._runs.post_log(_run_click(press))

    async def propose_cancel(self, press: Press) -> Refusal | None:
        return await self._runs.propose_cancel(_run_click(press))

    async def propose_again(self, press: Press) -> Refusal | None:
        return await self._runs.propose_again(_run_click(press))


def _click(press: Press) -> Click:
    number, revision, digest, *thread = press.value.split(":")
    channel, thread_ts = (thread[0], thread[1]) if thread else (press.channel, press.thread_ts)
    return Click(press.user, channel, thread_ts, int(number), int(revision), digest)


def _run_click(press: Press) -> RunClick:
    return RunClick(press.user, press.channel, press.thread_ts, int(press.value))


def _about(press: Press) -> dict[str, Any]:
    return {"channel": press.channel, "thread_ts": press.thread_ts, "button": press.value}


def _opened_by(form: Form) -> Click:
    """A form is checked like the button that opened it."""
    return _click(Press(form.user, form.about["channel"], form.about["thread_ts"], form.about["button"]))


def _if_refused(outcome: Request | Refusal) -> Refusal | None:
    return outcome if isinstance(outcome, Refusal) else None
