"""Every route from Slack, on one screen."""

import logging
from typing import Any

from slack_bolt import BoltResponse
from slack_bolt.async_app import AsyncAck, AsyncApp, AsyncBoltRequest, AsyncRespond
from slack_bolt.authorization import AuthorizeResult
from slack_bolt.error import BoltUnhandledRequestError
from slack_sdk.web.async_client import AsyncWebClient

from axonx_bot.slack.api import Api, Identity
from axonx_bot.slack.intake.clicks import Clicks
from axonx_bot.slack.intake.commands import COMMAND, Commands
from axonx_bot.slack.intake.events import Events
from axonx_bot.slack.intake.interactions import Interactions
from axonx_bot.slack.output import buttons, forms
from axonx_bot.slack.output.home import Home
from axonx_bot.support.workers import BackgroundTasks

log = logging.getLogger(__name__)

type Body = dict[str, Any]


def bolt_app(
    api: Api,
    me: Identity,
    background: BackgroundTasks,
    interactions: Interactions,
    events: Events,
    clicks: Clicks,
    commands: Commands,
    home: Home,
) -> AsyncApp:
    app = _acking_last(api, me)

    async def message(event: Body, request: AsyncBoltRequest) -> None:
        events.message(event, is_retry=request.headers.get("x-slack-retry-num", ["0"])[0] != "0")

    async def stop_pressed(event: Body) -> None:
        events.stop_pressed(event)

    async def home_opened(event: Body) -> None:
        if event.get("tab") == "home":
            background.start(home.publish(event["user"]))

    async def command(body: Body, ack: AsyncAck, respond: AsyncRespond) -> None:
        interactions.command(commands.run, body, respond)
        await ack()

    app.event("message")(message)
    app.event("app_mention")(message)
    app.event("agent_session_stopped")(stop_pressed)
    app.event("app_home_opened")(home_opened)
    app.command(COMMAND)(command)
    app.action(buttons.APPROVE)(interactions.button(clicks.approve))
    app.action(buttons.REJECT)(interactions.button(clicks.reject))
    app.action(buttons.EDIT)(interactions.button(clicks.open_edit))
    app.action(buttons.REASON)(interactions.button(clicks.open_reason))
    app.action(buttons.DETAILS)(interactions.button(clicks.open_details))
    app.action(buttons.LOG)(interactions.button(clicks.post_log))
    app.action(buttons.CANCEL)(interactions.button(clicks.propose_cancel))
    app.action(buttons.AGAIN)(interactions.button(clicks.propose_again))
    app.view(forms.EDIT)(interactions.form(clicks.save_edit))
    app.view(forms.REASON)(interactions.form(clicks.save_reason))
    app.view(forms.CHOOSE_TASK)(interactions.form(commands.task_chosen))
    app.view(forms.SUBMIT)(interactions.form(commands.form_filled))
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

    async def on_error(error: Exception) -> BoltResponse:
        if isinstance(error, BoltUnhandledRequestError):
            return BoltResponse(status=200)
        log.error("An event was not committed, so Slack will send it again", exc_info=error)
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
