"""Every route from Slack, on one screen."""

import logging
from functools import partial
from typing import Any

from slack_bolt import BoltResponse
from slack_bolt.async_app import AsyncApp, AsyncBoltRequest
from slack_bolt.authorization import AuthorizeResult
from slack_bolt.error import BoltUnhandledRequestError
from slack_sdk.web.async_client import AsyncWebClient

from axonx_bot.slack.api import Api, Identity
from axonx_bot.slack.intake.acknowledging import Acknowledger, Form, Handler, Press
from axonx_bot.slack.intake.clicks import Clicks
from axonx_bot.slack.intake.commands import COMMAND, Commands
from axonx_bot.slack.intake.events import Events
from axonx_bot.slack.output import buttons, forms
from axonx_bot.slack.output.home import Home
from axonx_bot.store.schedules import ScheduleState

log = logging.getLogger(__name__)

type Body = dict[str, Any]


def bolt_app(
    api: Api,
    me: Identity,
    acknowledger: Acknowledger,
    events: Events,
    clicks: Clicks,
    commands: Commands,
    home: Home,
) -> AsyncApp:
    app = _acking_last(api, me)

    async def message(event: Body, request: AsyncBoltRequest) -> None:
        is_retry = request.headers.get("x-slack-retry-num", ["0"])[0] != "0"
        if event["type"] == "app_mention":
            await events.mention(event, is_retry)
        else:
            events.message(event, is_retry)
        await events.synced()

    async def stop_pressed(event: Body) -> None:
        events.stop_pressed(event)
        await events.synced()

    async def home_opened(event: Body) -> None:
        if event.get("tab") == "home":
            await home.publish(event["user"])

    app.event("message")(message)
    app.event("app_mention")(message)
    app.event("agent_session_stopped")(stop_pressed)
    app.event("app_home_opened")(home_opened)
    app.command(COMMAND)(acknowledger.command(commands.run))

    on_button: dict[str, Handler[Press]] = {
        buttons.APPROVE: clicks.approve,
        buttons.REJECT: clicks.reject,
        buttons.EDIT: clicks.open_edit,
        buttons.REASON: clicks.open_reason,
        buttons.DETAILS: clicks.open_details,
        buttons.CORRECT: clicks.open_correction,
        buttons.STOP: clicks.stop_plan,
        buttons.CANCEL_RUNNING: clicks.cancel_running,
        buttons.REST: clicks.run_the_rest,
        buttons.PAUSE: partial(clicks.set_schedule, ScheduleState.PAUSED),
        buttons.RESUME: partial(clicks.set_schedule, ScheduleState.ACTIVE),
        buttons.END: partial(clicks.set_schedule, ScheduleState.ENDED),
        buttons.RENEW: clicks.renew,
        buttons.MORE: lambda press: home.publish(press.user, int(press.value)),
        buttons.LOG: clicks.post_log,
        buttons.CANCEL: clicks.propose_cancel,
        buttons.AGAIN: clicks.propose_again,
        buttons.REOPEN: acknowledger.reopen,
    }
    on_form: dict[str, Handler[Form]] = {
        forms.REASON: clicks.save_reason,
        forms.CORRECT: clicks.save_correction,
        forms.CHOOSE_TASK: commands.task_chosen,
        forms.SUBMIT: commands.form_filled,
    }
    for action_id, press in on_button.items():
        app.action(action_id)(acknowledger.button(action_id, press))
    for callback_id, save in on_form.items():
        app.view(callback_id)(acknowledger.form(callback_id, save))
    for callback_id, save in {forms.EDIT: clicks.save_edit, forms.EDIT_PLAN: clicks.save_plan}.items():
        app.view(callback_id)(acknowledger.form(callback_id, save, edits=clicks.request_of))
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
