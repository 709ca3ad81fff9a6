"""Buttons, forms and commands as values, and their acknowledgement within Slack's three seconds."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from slack_bolt.async_app import AsyncAck, AsyncRespond

from axonx_bot.ops.recording import Recorder
from axonx_bot.service import ServiceError
from axonx_bot.slack.api import Api, SlackError, SlackErrorAnswer
from axonx_bot.slack.output import blocks
from axonx_bot.slack.output.blocks import Block
from axonx_bot.support.refusals import Refusal
from axonx_bot.support.workers import BackgroundTasks
from axonx_bot.wording import Words

log = logging.getLogger(__name__)

ACK_SECONDS = 2.3


@dataclass(frozen=True)
class Press:
    user: str
    channel: str
    thread_ts: str | None
    value: str


@dataclass(frozen=True)
class Form:
    user: str
    about: Mapping[str, Any]
    """What was put in the form when it was opened, with `channel` and `thread_ts` for a late answer."""
    values: Mapping[str, str]


@dataclass(frozen=True)
class Command:
    user: str
    channel: str
    text: str


type Body = dict[str, Any]
type Listener = Callable[[Body, AsyncAck], Awaitable[None]]
type Handler[In, Out] = Callable[[In], Coroutine[Any, Any, Out | Refusal | None]]


class Interactions:
    """A handler that is quick finishes before the acknowledgement. A slow one goes on, and answers privately."""

    def __init__(self, api: Api, background: BackgroundTasks, words: Words, recorder: Recorder) -> None:
        self._api, self._errands, self._words, self._recorder = api, background, words, recorder

    def button(self, handle: Handler[Press, Block]) -> Listener:
        """The handler may return a view to open."""

        async def act(press: Press, trigger: str) -> None:
            if refusal := await self._caught(self._opening_view(handle(press), trigger)):
                await self._tell(press.user, press.channel, press.thread_ts, refusal)

        async def listener(body: Body, ack: AsyncAck) -> None:
            action, user = body["actions"][0], body["user"]["id"]
            thread_ts = body["container"].get("thread_ts") or body.get("message", {}).get("thread_ts")
            self._recorder.write(
                "click", user=user, button=action["action_id"], number=int(action["value"].split(":")[0])
            )
            press = Press(user, body["channel"]["id"], thread_ts, action["value"])
            await asyncio.wait([self._errands.start(act(press, body["trigger_id"]))], timeout=ACK_SECONDS)
            await ack()

        return listener

    def form(self, handle: Handler[Form, Block]) -> Listener:
        """The handler may return the view that comes next."""

        async def tell_late(form: Form, work: Awaitable[Block | Refusal | None]) -> None:
            if outcome := await work:
                refusal = outcome if isinstance(outcome, Refusal) else Refusal(self._words("click.too_slow"))
                await self._tell(form.user, form.about["channel"], form.about.get("thread_ts"), refusal)

        async def listener(body: Body, ack: AsyncAck) -> None:
            view = body["view"]
            values = {name: _value(*inputs.values()) for name, inputs in view["state"]["values"].items()}
            form = Form(body["user"]["id"], json.loads(view["private_metadata"]), values)
            self._recorder.write("form", user=form.user, values=values)
            work = self._errands.start(self._caught(handle(form)))
            await asyncio.wait([work], timeout=ACK_SECONDS)
            if not work.done() or not values:  # a form with no box has nowhere to show an error
                self._errands.start(tell_late(form, work))
                await ack()
            elif isinstance(outcome := work.result(), Refusal):
                field = outcome.field if outcome.field in values else next(iter(values))
                await ack(response_action="errors", errors={field: outcome.reason[:1000]})
            else:
                await (ack(response_action="update", view=outcome) if outcome else ack())

        return listener

    def command(self, handle: Handler[Command, list[Block] | Block], body: Body, respond: AsyncRespond) -> None:
        async def act(command: Command) -> None:
            if outcome := await self._caught(self._opening_view(handle(command), body["trigger_id"])):
                shown = [blocks.plain(outcome.reason)] if isinstance(outcome, Refusal) else outcome
                await respond(text="AxonX", blocks=shown, unfurl_links=False, unfurl_media=False)

        command = Command(body["user_id"], body["channel_id"], body.get("text", ""))
        self._recorder.write("command", user=command.user, channel=command.channel, text=command.text)
        self._errands.start(act(command))

    async def _opening_view[T](self, work: Awaitable[T | Block], trigger: str) -> T | Refusal | None:
        outcome = await work
        if not isinstance(outcome, dict):
            return outcome
        try:
            await self._api.call("views.open", trigger_id=trigger, view=outcome)
        except SlackErrorAnswer as error:
            if error.code != "expired_trigger_id":
                raise
            return Refusal(self._words("click.too_slow"))
        return None

    async def _caught[T](self, work: Awaitable[T]) -> T | Refusal:
        try:
            return await work
        except ServiceError as error:
            return Refusal(self._words("click.axonx", error=error))
        except Exception:
            log.exception("An interaction failed")
            return Refusal(self._words("click.failed"))

    async def _tell(self, user: str, channel: str, thread_ts: str | None, refusal: Refusal) -> None:
        with suppress(SlackError):
            await self._api.retrying(
                "chat.postEphemeral",
                channel=channel,
                thread_ts=thread_ts,
                user=user,
                text=blocks.fallback(refusal.reason),
                blocks=[blocks.plain(refusal.reason)],
            )


def _value(field: Mapping[str, Any]) -> str:
    return str((field.get("selected_option") or field).get("value") or "")
