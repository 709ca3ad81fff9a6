"""Routes what Slack sends to its handler."""

import logging
import re
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from slack_bolt import BoltResponse
from slack_bolt.async_app import AsyncApp, AsyncBoltRequest
from slack_bolt.authorization import AuthorizeResult
from slack_bolt.error import BoltUnhandledRequestError
from slack_sdk.web.async_client import AsyncWebClient

from axonx_bot.blockkit.interactions import Form, Handler, Press
from axonx_bot.gate import Gate
from axonx_bot.gate.cards import Click
from axonx_bot.gate.decisions import REASON_FORM
from axonx_bot.slack.api import Api, Identity
from axonx_bot.slack.home import MORE, NEWEST, Home
from axonx_bot.slack.intake.acknowledger import REOPEN, Acknowledger
from axonx_bot.slack.intake.commands import COMMAND, Commands
from axonx_bot.slack.intake.event_holder import EventHolder
from axonx_bot.slack.intake.events import Events
from axonx_bot.store import Store
from axonx_bot.store.faults import CannotWrite

log = logging.getLogger(__name__)

type Body = dict[str, Any]


def bolt_app(
    api: Api,
    me: Identity,
    store: Store,
    acknowledger: Acknowledger,
    events: Events,
    holder: EventHolder,
    home: Home,
    gate: Gate,
    commands: Commands,
    buttons: Mapping[str, Handler[Press]],
    forms: Mapping[str, Handler[Form]],
) -> AsyncApp:
    """`buttons` and `forms` are the features' handlers, by action ID and by callback ID."""
    app, decisions = _acking_last(api, me), gate.decisions

    async def wait_for_database(body: Body, next_: Callable[[], Awaitable[object]]) -> None:
        """Waits while another process has locked the database. A click goes on, so that it is held where it counts."""
        if body.get("type") != "block_actions":
            await store.unlocked()
        await next_()

    async def message(event: Body, request: AsyncBoltRequest) -> None:
        is_retry = request.headers.get("x-slack-retry-num", ["0"])[0] != "0"
        with holder.holding(event):
            await events.take(event, is_retry)
            await events.synced()

    async def stop_pressed(event: Body) -> None:
        events.stop_pressed(event)
        await events.synced()

    async def home_opened(event: Body) -> None:
        if event.get("tab") == "home":
            home.open(event["user"])

    app.event("message")(message)
    app.event("app_mention")(message)
    app.event("agent_session_stopped")(stop_pressed)
    app.event("app_home_opened")(home_opened)
    app.command(COMMAND)(acknowledger.command(commands.run))
    own_buttons = {**decisions.buttons, MORE: home.turn_page, NEWEST: home.turn_page, REOPEN: acknowledger.reopen}
    app.block_action(re.compile(".+"))(acknowledger.buttons({**own_buttons, **buttons}))
    for callback_id, save in {REASON_FORM: decisions.save_reason, **forms}.items():
        app.view(callback_id)(acknowledger.form(callback_id, save))
    for callback_id in {kind.edit_form_id for kind in gate.kinds}:
        edit = acknowledger.form(callback_id, decisions.save_edit, lambda form: Click.of(form.opened_by).request_id)
        app.view(callback_id)(edit)
    app.use(wait_for_database)
    return app


def _acking_last(api: Api, me: Identity) -> AsyncApp:
    """Bolt acknowledges first by default, and drops an event when its own `auth.test` fails. This app does neither."""

    async def authorize() -> AuthorizeResult:
        return AuthorizeResult(
            enterprise_id=me.enterprise,
            team_id=me.team,
            bot_token=api.settings.bot_token,
            bot_id=me.bot,
            bot_user_id=me.user,
        )

    async def on_error(error: Exception, body: Body) -> BoltResponse:
        if isinstance(error, BoltUnhandledRequestError):
            return BoltResponse(status=200)
        trace = None if isinstance(error, CannotWrite) else error
        if "event" in body:
            log.error("An event was not committed (%s). Slack retries it for five minutes", error, exc_info=trace)
        else:
            log.error("A click, a form or a command failed (%s). Slack will not send it again", error, exc_info=trace)
        return BoltResponse(status=500)

    bolt_log = logging.getLogger("slack_bolt")
    bolt_log.setLevel(logging.ERROR)
    app = AsyncApp(
        name="axonx-bot",
        logger=bolt_log,
        client=AsyncWebClient(base_url=api.settings.api_url, session=api.http),
        authorize=authorize,
        signing_secret=api.settings.signing_secret,
        process_before_response=True,
        raise_error_for_unhandled_request=True,
        attaching_conversation_kwargs_enabled=False,
    )
    app.error(on_error)
    return app
