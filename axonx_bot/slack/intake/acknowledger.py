"""Commits each click, form and command, and only then acknowledges it. A worker hands it to its handler.

A handler that is quick finishes before the acknowledgement, so a form can show its faults. A slow one goes on, also
after a restart, and answers privately. Slack sends none of them again, so if the commit fails a click is held, and a
form or a command is refused.
"""

import asyncio
import json
import logging
import sqlite3
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any

import aiohttp
from slack_bolt.async_app import AsyncAck, AsyncRespond

from axonx_bot.blockkit import blocks, forms
from axonx_bot.blockkit.blocks import Block
from axonx_bot.blockkit.interactions import Form, Handler, Outcome, Press
from axonx_bot.conversation.reception import MAX_A_MINUTE
from axonx_bot.ops.recording import Recorder
from axonx_bot.service import PassingFailure, ServiceError, read_patiently
from axonx_bot.slack.api import Api, SlackErrorAnswer
from axonx_bot.slack.home import MORE, NEWEST, Home
from axonx_bot.slack.intake.click_holder import ClickHolder
from axonx_bot.store import Store
from axonx_bot.store.faults import CannotWrite
from axonx_bot.store.held_clicks import HeldClick
from axonx_bot.store.interactions import Interaction
from axonx_bot.store.outbox import Notice
from axonx_bot.support.refusals import Refusal
from axonx_bot.support.workers import Lanes, RetryAfter, retried
from axonx_bot.wording import Words

log = logging.getLogger(__name__)

ACK_SECONDS = 2.3
REOPEN = "reopen"
_COMMAND = "command"


type Body = dict[str, Any]
type Listener = Callable[..., Awaitable[None]]
type Answer = Outcome | Refusal


class _Outage(Refusal):
    """Its reason may soon be untrue."""


class Acknowledger:
    def __init__(self, store: Store, api: Api, home: Home, words: Words, recorder: Recorder) -> None:
        self._store, self._api, self._words, self._recorder = store, api, words, recorder
        self._home = home
        self._handlers: dict[str, Handler[Interaction]] = {}
        self._waiting: dict[int, asyncio.Future[Answer]] = {}  # These listeners have yet to acknowledge.
        self.holder = ClickHolder(store, api, words)
        self.lanes = Lanes(store.interactions.unhandled, self._handle, store.listen())

    def buttons(self, handlers: Mapping[str, Handler[Press]]) -> Listener:
        """One listener takes every button, so that one of a feature that this bot lacks is answered too."""

        async def handler(handle: Handler[Press], row: Interaction) -> Outcome:
            press = Press(row.user, row.channel, row.thread_ts, row.payload["value"], "response_url" in row.payload)
            return await self._opened(row, await handle(press))

        async def listener(body: Body, ack: AsyncAck) -> None:
            user, action_id, value = body["user"]["id"], body["actions"][0]["action_id"], body["actions"][0]["value"]
            thread_ts = body["container"].get("thread_ts") or body.get("message", {}).get("thread_ts")
            if body.get("view", {}).get("type") == "home":
                self._home.pressed(user, body["view"]["blocks"], value)
            payload = {"value": value, "trigger": body["trigger_id"]}
            if body["container"].get("is_ephemeral"):  # Only this address can change such a message.
                payload["response_url"] = body["response_url"]
            channel = body.get("channel", {}).get("id", "")
            id = self.holder.store_or_hold(HeldClick(user, f"button:{action_id}", channel, thread_ts, value, payload))
            if action_id in handlers and action_id not in (MORE, NEWEST):  # These change nothing, and are on no card.
                self._recorder.write("click", user=user, button=action_id, number=int(value.split(":")[0]))
            if id:
                await self._outcome_in_time(id)
            await ack()

        self._handlers |= {f"button:{action_id}": partial(handler, handle) for action_id, handle in handlers.items()}
        return listener

    def form(self, callback_id: str, handle: Handler[Form], edits: Callable[[Form], int] | None = None) -> Listener:
        """`edits` names the request that must not be approved until this form has been checked."""

        async def listener(body: Body, ack: AsyncAck) -> None:
            view = body["view"]
            values = {name: _value(*inputs.values()) for name, inputs in view["state"]["values"].items()}
            payload = {"view": forms.as_typed(view, values), "values": values}
            form = _form(body["user"]["id"], payload)
            place = (form.about["channel"], form.about.get("thread_ts"))
            try:
                id = self._commit(form.user, f"form:{callback_id}", *place, payload, edits(form) if edits else None)
            except Refusal as refusal:
                await ack(**forms.answer_to(payload["view"], refusal))
                return
            self._recorder.write("form", user=form.user, values=values)
            match outcome := await self._outcome_in_time(id):
                case Refusal():
                    await ack(**forms.answer_to(payload["view"], outcome))
                case dict():
                    await ack(response_action="update", view=outcome)
                case _:
                    await ack()

        self._handlers[f"form:{callback_id}"] = lambda row: handle(_form(row.user, row.payload))
        return listener

    def command(self, handle: Callable[[str, str, str], Awaitable[Outcome]]) -> Listener:
        async def handler(row: Interaction) -> Outcome:
            return await self._opened(row, await handle(row.user, row.channel, row.payload["text"]))

        async def listener(body: Body, ack: AsyncAck) -> None:
            user, channel, text = body["user_id"], body["channel_id"], body.get("text", "")
            if self._store.interactions.in_last_minute(user, _COMMAND) >= MAX_A_MINUTE:
                await ack(text=self._words("limit.rate", limit=MAX_A_MINUTE))
                return
            payload = {"text": text, "trigger": body["trigger_id"], "response_url": body["response_url"]}
            try:
                self._commit(user, _COMMAND, channel, None, payload)
            except Refusal as refusal:
                await ack(text=refusal.reason)
                return
            self._recorder.write("command", user=user, channel=channel, text=text)
            await ack()

        self._handlers[_COMMAND] = handler
        return listener

    async def reopen(self, press: Press) -> Outcome:
        """Opens a form again that was refused after it had closed, with what was typed."""
        row = self._store.interactions.find(int(press.value))
        kept: Block | None = row.payload.get("view") if row and row.user == press.user else None
        if not kept:
            raise self._words.refusal("click.form_gone")
        return kept

    def _commit(
        self, user: str, name: str, channel: str, thread_ts: str | None, payload: Body, edits: int | None = None
    ) -> int:
        try:
            with self._store.write(durable=True):
                self._redraw(edits)
                return self._store.interactions.add(user, name, channel, thread_ts, payload, edits)
        except sqlite3.DatabaseError as error:
            log.warning("A form or a command was refused, because it cannot be stored: %s", error)
            raise self._words.refusal("click.not_stored") from error

    async def _outcome_in_time(self, id: int) -> Answer:
        waiting = self._waiting[id] = asyncio.get_running_loop().create_future()
        try:
            await asyncio.wait([waiting], timeout=ACK_SECONDS)
        finally:
            del self._waiting[id]
        return waiting.result() if waiting.done() else None

    async def _handle(self, id: int) -> None:
        row = self._store.interactions.get(id)
        outcome: Answer
        try:
            if row.name not in self._handlers:
                raise self._words.refusal("refusal.unavailable")
            outcome = await self._patiently(row)
        except Refusal as refusal:
            outcome = refusal
        except ServiceError as error:
            kind = _Outage if isinstance(error, PassingFailure) else Refusal
            outcome = kind(self._words("click.axonx", error=error))
        except Exception:
            log.exception("An interaction failed")
            outcome = Refusal(self._words("click.failed"))
        if row.name == _COMMAND and isinstance(outcome, list | Refusal) and await self._responded(row, outcome):
            outcome = None
        elif row.name != _COMMAND and isinstance(outcome, list) and "response_url" in row.payload:
            is_replaced = await self._responded(row, outcome, replaces=True)
            outcome = None if is_replaced else self._words.refusal("click.not_redrawn")
        await self._store.patiently(lambda: self._finish(row, outcome))

    async def _patiently(self, row: Interaction) -> Outcome:
        """Runs the handler again through a brief failure of AxonX, and until the database takes its writes.

        If the disk is full, the person is told once.
        """
        handle = partial(read_patiently, partial(self._handlers[row.name], row))
        try:
            return await handle()
        except RetryAfter as later:
            if isinstance(later, CannotWrite) and self._store.faults.disk_error:
                await self.holder.tell(row, "click.held")
            await asyncio.sleep(later.seconds)
        return await retried(handle)

    def _finish(self, row: Interaction, outcome: Answer) -> None:
        is_shown_in_form = "view" in row.payload and row.id in self._waiting
        with self._store.write():
            self._redraw(row.edits_request)
            self._store.interactions.finish(
                row.id, self._tell(row, outcome) if outcome and not is_shown_in_form else {}
            )
        if row.id in self._waiting:
            self._waiting[row.id].set_result(outcome)

    def _tell(self, row: Interaction, outcome: Answer) -> Body:
        """Gives what must be kept for the notice's button."""
        refusal = outcome if isinstance(outcome, Refusal) else self._words.refusal("click.too_slow")
        reason = refusal.reason
        if not row.channel and (number := row.payload.get("value", "").partition(":")[0]).isdecimal():
            if self._home.explain(row.user, int(number), reason, is_passing=isinstance(refusal, _Outage)):
                return {}
            reason = self._words("home.refused", number=number, reason=reason)
        only_for = row.user if row.channel else ""  # A click on Home is in no channel, and gets a direct message.
        notice, kept = Notice(reason, only_for=only_for, is_plain=True), {}
        if "view" in row.payload:
            reopen = (self._words("button.reopen"), REOPEN, str(row.id))
            notice = Notice(self._words("click.not_saved"), reason, only_for=only_for, buttons=[reopen])
            kept = {"view": forms.with_faults(row.payload["view"], refusal)}
        thread = self._store.threads.at(row.channel, row.thread_ts or "")
        self._store.outbox.notice(thread.id if thread else row.channel or row.user, f"interaction-{row.id}", notice)
        return kept

    async def _responded(self, row: Interaction, outcome: list[Block] | Refusal, replaces: bool = False) -> bool:
        """A command's own address works in a channel that the bot is not in, but only for half an hour."""
        shown = [blocks.plain(outcome.reason)] if isinstance(outcome, Refusal) else outcome
        respond = AsyncRespond(response_url=row.payload["response_url"], proxy=self._api.proxy)
        try:
            answer = await respond(text="AxonX", blocks=shown, replace_original=replaces or None, **blocks.NO_UNFURLING)
            return answer.status_code == 200
        except (aiohttp.ClientError, TimeoutError) as error:
            log.warning("Could not answer a command or a click: %s", type(error).__name__)
            return False

    async def _opened(self, row: Interaction, outcome: Outcome) -> Outcome:
        if not isinstance(outcome, dict):
            return outcome
        try:
            await self._api.call("views.open", trigger_id=row.payload["trigger"], view=outcome)
        except SlackErrorAnswer as error:
            if error.code not in ("expired_trigger_id", "exchanged_trigger_id"):
                raise
            raise self._words.refusal("click.too_slow") from error
        return None

    def _redraw(self, request_id: int | None) -> None:
        if request_id and (request := self._store.requests.find(request_id)):
            self._store.outbox.redraw_card(request.thread_id, request.id)


def _form(user: str, payload: Body) -> Form:
    return Form(user, json.loads(payload["view"]["private_metadata"]), payload["values"])


def _value(field: Mapping[str, Any]) -> str:
    return str((field.get("selected_option") or field).get("value") or "")
