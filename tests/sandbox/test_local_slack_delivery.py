"""What the local Slack sends to a bot, as the real Socket Mode client and Bolt receive it."""

import asyncio

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.async_app import AsyncApp
from slack_sdk.errors import SlackApiError
from slack_sdk.socket_mode.aiohttp import SocketModeClient
from slack_sdk.socket_mode.response import SocketModeResponse
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.webhook.async_client import AsyncWebhookClient

from axonx_bot.sandbox.slack import LocalSlack


def plain(text):
    return {"type": "plain_text", "text": text}


CARD = [
    {"type": "actions", "elements": [{"type": "button", "text": plain("Approve"), "action_id": "ok", "value": "7"}]}
]
SIZES = [{"text": plain("Small"), "value": "s"}, {"text": plain("Large"), "value": "l"}]
FORM = {
    "type": "modal",
    "callback_id": "form",
    "title": plain("Edit"),
    "submit": plain("Save"),
    "blocks": [
        {
            "type": "input",
            "block_id": "name",
            "label": plain("Name"),
            "element": {"type": "plain_text_input", "action_id": "v", "initial_value": "etl"},
        },
        {
            "type": "input",
            "block_id": "size",
            "label": plain("Size"),
            "element": {"type": "static_select", "action_id": "v", "options": SIZES},
        },
    ],
}


class Bot:
    """Keeps what it is sent, and acknowledges it unless told not to."""

    def __init__(self, slack, ping_interval):
        self.web = AsyncWebClient(slack.bot_token, base_url=slack.api_url)
        self.socket = SocketModeClient(slack.app_token, web_client=self.web, ping_interval=ping_interval)
        self.socket.proxy = None
        self.socket.socket_mode_request_listeners.append(self.receive)
        self.requests = []
        self.acks = True
        self.answer = None

    async def receive(self, socket, request):
        self.requests.append(request)
        if self.acks:
            await socket.send_socket_mode_response(SocketModeResponse(request.envelope_id, self.answer))

    @property
    def events(self):
        return [request.payload["event"] for request in self.requests if request.type == "events_api"]


@pytest.fixture
async def slack():
    async with LocalSlack() as slack:
        # Only `advance` may make an ack late, however slow the machine.
        slack.ack_deadline = 40
        yield slack


@pytest.fixture
async def connect(slack):
    bots = []

    async def connect(ping_interval=30):
        before = slack.connections
        bots.append(Bot(slack, ping_interval))
        await bots[-1].socket.connect()
        await slack.until(lambda: slack.connections > before)
        return bots[-1]

    yield connect
    for bot in bots:
        await bot.socket.close()


@pytest.fixture
async def bot(connect):
    return await connect()


@pytest.fixture
async def card(slack, bot):
    root = await slack.say("UALICE", "hi")
    await bot.web.chat_postMessage(channel=root.channel, thread_ts=root.ts, text="card", blocks=CARD)
    await slack.acked()
    return slack.thread(root)[1]


async def trigger(slack, bot):
    await slack.command("UALICE", "/axonx")
    return bot.requests[-1].payload["trigger_id"]


async def test_a_mention_makes_twins_in_a_channel_and_one_event_in_a_dm(slack, bot):
    await slack.say("UALICE", "<@UBOT> hi")
    await slack.say("UALICE", "<@UBOT> hi", channel="DALICE")
    await slack.say("UALICE", "never sent", deliver=False)
    await slack.acked()
    kinds = [(event["type"], event.get("channel_type")) for event in bot.events]
    assert kinds == [("message", "channel"), ("app_mention", None), ("message", "im")]
    assert bot.events[0]["client_msg_id"] == bot.events[1]["client_msg_id"]
    assert len({ack.payload["event_id"] for ack in slack.acks}) == 3


async def test_an_outsiders_mention_carries_the_local_team(slack, bot):
    slack.add_user("UOUT", "Olga", team="TOTHER")
    await slack.say("UOUT", "<@UBOT> hi")
    await slack.acked()
    assert (bot.events[1]["team"], bot.events[1]["user_team"]) == ("TLOCAL", "TOTHER")
    assert bot.requests[1].payload["is_ext_shared_channel"]


async def test_an_edit_mentions_again_and_a_deleted_root_leaves_a_placeholder(slack, bot, card):
    root = slack.thread(card)[0]
    await slack.edit(root, "<@UBOT> now")
    await slack.delete(root)
    await slack.delete(card)
    await slack.acked()
    changed, mention, placeholder, deleted = bot.events[2:]
    assert (changed["previous_message"]["text"], changed["message"]["text"]) == ("hi", "<@UBOT> now")
    assert (mention["type"], mention["ts"], "edited" in mention) == ("app_mention", root.ts, True)
    assert placeholder["message"]["user"] == "USLACKBOT"
    assert deleted["deleted_ts"] == card.ts


async def test_the_bots_own_writes_echo_unless_switched_off(slack, bot, card):
    await bot.web.chat_update(channel=card.channel, ts=card.ts, text="new", blocks=[])
    slack.echo = False
    await bot.web.chat_postMessage(channel=card.channel, text="quiet")
    await slack.acked()
    _, posted, changed = bot.events
    assert (posted["bot_id"], changed["subtype"]) == (slack.bot_id, "message_changed")


async def test_an_unacknowledged_event_is_retried_three_times_and_then_lost(slack, bot):
    bot.acks = False
    await slack.say("UALICE", "hi")
    for wait in (40, 40, 60, 40, 300, 40):
        slack.advance(wait)
    await slack.until(lambda: len(bot.requests) == 4)
    assert [request.retry_attempt for request in bot.requests] == [0, 1, 2, 3]
    assert slack.lost == [bot.requests[0].payload]


async def test_an_event_raised_with_no_socket_arrives_only_as_a_retry(slack, connect):
    await slack.say("UALICE", "hi")
    bot = await connect()
    await slack.acked()
    assert [(request.retry_attempt, request.retry_reason) for request in bot.requests] == [(1, "timeout")]


async def test_a_dropped_socket_costs_the_click_but_not_the_event(slack, bot, card, connect):
    bot.acks = False
    await slack.click("UALICE", card, "Approve")
    await slack.say("UALICE", "again")
    await slack.drop_sockets()
    restarted = await connect()
    await slack.acked()
    assert [request.type for request in restarted.requests] == ["events_api"]
    assert [payload["type"] for payload in slack.lost] == ["block_actions"]


async def test_nothing_is_lost_across_a_refresh(slack, bot):
    await slack.disconnect()
    await slack.say("UALICE", "meanwhile")
    await slack.acked()
    assert (slack.connections, [event["text"] for event in bot.events]) == (2, ["meanwhile"])


async def test_pings_are_answered_until_switched_off(slack, connect):
    bot = await connect(ping_interval=0.1)
    first = await slack.until(lambda: bot.socket.last_ping_pong_time)
    await slack.until(lambda: (bot.socket.last_ping_pong_time or 0) > first)
    before, slack.answer_pings = slack.connections, False
    assert await slack.until(lambda: slack.connections > before)


async def test_two_connections_split_the_events(slack, connect):
    bots = [await connect(), await connect()]
    await slack.say("UALICE", "<@UBOT> hi")
    await slack.acked()
    assert [len(bot.events) for bot in bots] == [1, 1]


async def test_only_a_stale_press_reaches_a_button_that_is_gone(slack, bot, card):
    await asyncio.gather(slack.click("UALICE", card, "Approve"), slack.click("UBOB", card, "ok"))
    await bot.web.chat_update(channel=card.channel, ts=card.ts, text="done", blocks=[])
    with pytest.raises(KeyError):
        await slack.click("UALICE", card, "Approve")
    await slack.press("UCAROL", card, "ok", "7")
    await slack.acked()
    clicks = [request.payload for request in bot.requests if request.type == "interactive"]
    assert [click["user"]["id"] for click in clicks] == ["UALICE", "UBOB", "UCAROL"]
    assert {(click["actions"][0]["value"], click["container"]["message_ts"]) for click in clicks} == {("7", card.ts)}


async def test_a_response_url_answers_privately_five_times(slack, bot, card):
    await slack.click("UBOB", card, "Approve")
    await slack.acked()
    hook = AsyncWebhookClient(bot.requests[-1].payload["response_url"])
    assert [(await hook.send(text="No.")).status_code for _ in range(6)] == [200] * 5 + [404]
    assert [message.only_for for message in slack.thread(card)[2:]] == ["UBOB"] * 5


async def test_a_trigger_works_once_and_for_three_seconds(slack, bot):
    used = await trigger(slack, bot)
    await bot.web.views_open(trigger_id=used, view=FORM)
    with pytest.raises(SlackApiError, match="exchanged_trigger_id"):
        await bot.web.views_open(trigger_id=used, view=FORM)
    late = await trigger(slack, bot)
    slack.advance(3)
    with pytest.raises(SlackApiError, match="expired_trigger_id"):
        await bot.web.views_open(trigger_id=late, view=FORM)


async def test_a_form_stays_open_on_errors_is_replaced_on_update_and_otherwise_closes(slack, bot):
    await bot.web.views_open(trigger_id=await trigger(slack, bot), view=FORM)
    with pytest.raises(ValueError, match="size is required"):
        await slack.submit("UALICE", {})
    bot.answer = {"response_action": "errors", "errors": {"name": "Taken"}}
    assert await slack.submit("UALICE", {"size": "l"}) == bot.answer
    values = bot.requests[-1].payload["view"]["state"]["values"]
    assert (values["name"]["v"]["value"], values["size"]["v"]["selected_option"]) == ("etl", SIZES[1])
    bot.answer = {"response_action": "update", "view": FORM | {"title": plain("Again")}}
    await slack.submit("UALICE", {"size": "s"})
    assert slack.modals["UALICE"]["title"] == plain("Again")
    bot.answer = None
    await slack.submit("UALICE", {"size": "s"})
    assert slack.modals == {}


async def test_home_is_checked_published_and_clickable(slack, bot):
    await slack.open_home("UALICE")
    with pytest.raises(SlackApiError, match="invalid_arguments"):
        await bot.web.views_publish(
            user_id="UALICE", view={"type": "home", "blocks": [{"type": "markdown", "text": "a"}]}
        )
    await bot.web.views_publish(user_id="UALICE", view={"type": "home", "blocks": CARD})
    await slack.click("UALICE", slack.homes["UALICE"], "Approve")
    await slack.acked()
    assert bot.events[0]["type"] == "app_home_opened"
    assert bot.requests[1].payload["container"] == {"type": "view", "view_id": slack.homes["UALICE"]["id"]}


async def test_bolt_accepts_events_clicks_and_commands_over_http(slack):
    client = AsyncWebClient(slack.bot_token, base_url=slack.api_url)
    app = AsyncApp(client=client, signing_secret=slack.signing_secret, process_before_response=True)
    retries = []

    @app.event("message")
    async def answer(say, request):
        retries.append(request.headers.get("x-slack-retry-reason"))
        if len(retries) == 1:
            raise RuntimeError("the first delivery fails")
        await say(text="card", blocks=CARD)

    @app.action("ok")
    async def approve(ack, respond):
        await ack()
        await respond(text="Approved", replace_original=True)

    @app.command("/axonx")
    async def command(ack, body):
        await ack(f"You said {body['text']}")

    async def dispatch(request):
        return await to_aiohttp_response(await app.async_dispatch(await to_bolt_request(request)))

    site = web.Application()
    site.router.add_post("/slack/events", dispatch)
    async with TestServer(site) as server:
        slack.deliver_to(str(server.make_url("/slack/events")))
        await slack.say("UALICE", "hi")
        await slack.acked()
        await slack.click("UALICE", slack.channel("CRESEARCH")[1], "Approve")
        await slack.command("UALICE", "/axonx", "任务 & more")
        await slack.acked()
    assert retries == [None, ["http_error"]]
    shown = [(message.content, message.only_for) for message in slack.channel("CRESEARCH")[1:]]
    assert shown == [("Approved", None), ("You said 任务 & more", "UALICE")]
