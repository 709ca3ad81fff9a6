"""Nothing is lost or doubled when the connection, or the bot itself, goes away."""

import aiohttp
import pytest

from axonx_bot.sandbox.service import free_port
from axonx_bot.slack.intake import transport
from axonx_bot.support.errors import SetupError
from tests.conversation.helpers import calls, heard, hold, is_at_rest, prompts, said, sorted_out
from tests.world import ALICE, BOB


def asked(world):
    return [line for prompt in prompts(world) for line in prompt.split("\n")[1::3]]


async def test_a_disconnect_in_the_middle_of_a_turn_loses_nothing_and_a_missed_reply_is_caught_up_once(bot):
    gate = hold(bot, "essay", "Once upon", " a time")
    root = await bot.mention("an essay")
    await bot.shown(root, "Once upon")
    missed = await bot.slack.say(BOB, "missed", thread=root, deliver=False)
    await bot.slack.disconnect()
    await bot.until(lambda: missed.reactions)
    await bot.slack.send_event(bot.slack.events_for(missed)[0], retry=3)
    gate.set()
    await bot.quiet()
    assert said(bot, root) == ["Once upon a time", "OK."]
    assert asked(bot) == ["an essay", "missed"]


@pytest.mark.slow
async def test_after_days_away_every_missed_reply_is_answered_and_none_is_taken_for_a_flood(bot):
    bot.advance(-3 * 86400)
    root = await bot.ask("hello")
    await bot.stop()
    bot.advance(3 * 86400)
    for number in range(65):
        ts = f"{float(root.ts) + 10 * (number + 1):.6f}"
        text = f"missed {number}" if number >= 62 else "<@UBOB> an aside"
        bot.slack.post(root.channel, ALICE, root.ts, ts, text=text)
    bot.slack.fail("conversations.replies", 429)
    await bot.start()
    await heard(bot, "missed 64")
    await bot.quiet()
    left_out = "12 messages are left out here."
    assert [text for text in asked(bot) if "aside" not in text] == [
        "hello",
        left_out,
        "missed 62",
        "missed 63",
        "missed 64",
    ]
    assert bot.told(ALICE) == []


async def test_a_reply_that_overtakes_its_mention_is_answered_even_across_a_restart_with_much_to_catch_up(bot):
    for number in range(200):
        bot.store.threads.open("CRESEARCH", f"{1700000000 + number}.000000", ALICE, "0")
    for number in (1, 2):
        root = await bot.mention(f"mention {number}", deliver=False)
        await bot.slack.say(ALICE, f"reply {number}", thread=root)
        await bot.slack.acked()
        if number == 2:
            await bot.restart()
        await bot.slack.send_event(bot.slack.events_for(root)[0])
        await heard(bot, f"reply {number}")
        await bot.quiet()
    assert asked(bot) == ["mention 1", "reply 1", "mention 2", "reply 2"]


async def test_events_sent_while_a_socket_is_being_replaced_are_answered_once(bot):
    bot.slack.retry_delays = (0, 0.5, 2)
    await bot.slack.disconnect("warning")
    roots = [await bot.mention(f"question {number}") for number in range(3)]
    await bot.until(lambda: bot.slack.connections == 2)
    await bot.quiet()
    assert [said(bot, root) for root in roots] == [["OK."]] * 3


async def test_a_socket_that_cannot_be_opened_stops_start_up_with_the_cause(world, monkeypatch):
    monkeypatch.setattr(transport, "CONNECT_SECONDS", 0.5)
    world.slack.failing_handshakes = 1000
    with pytest.raises(SetupError, match="WebSocket cannot be opened"):
        await world.start()


async def start_over_http(world):
    """Gives the address that Slack delivers to."""
    port = free_port()
    slack, url = world.slack, f"http://127.0.0.1:{port}/slack/events"
    slack.deliver_to(url)
    await world.start(env={"SLACK_APP_TOKEN": "", "SLACK_SIGNING_SECRET": slack.signing_secret}, http={"port": port})
    return url


async def test_http_mode_finds_a_missed_reply_without_a_restart(world, monkeypatch):
    monkeypatch.setattr(transport, "HTTP_CATCH_UP_SECONDS", 0.5)
    await start_over_http(world)
    root = await world.ask("hello")
    for words in ("missed once", "missed again"):
        await world.slack.say(ALICE, words, thread=root, deliver=False)
        await heard(world, words)
    await world.quiet()
    assert asked(world) == ["hello", "missed once", "missed again"]


async def test_http_mode_answers_signed_events_and_clicks_and_nothing_else(world):
    slack = world.slack
    slack.scopes.remove("assistant:write")  # as with the manifest that has no Agents feature
    url = await start_over_http(world)
    await slack.send_payload("events_api", {"type": "url_verification", "challenge": "echo me"})
    await slack.send_event({"type": "invented_tomorrow"})
    root, card = await world.propose(task="slow")
    await world.click(ALICE, card, "Reject")
    await world.shown(root, "Rejected")
    assert {"challenge": "echo me"} in [ack.response for ack in slack.acks]
    assert (slack.lost, slack.connections, calls(world, "agents.sessions.setStatus")) == ([], 0, [])

    await world.stop()
    await slack.say(ALICE, "missed", thread=root, deliver=False)
    await world.start()
    await heard(world, "missed")
    await world.quiet()

    slack.signing_secret, slack.retry_delays = "some other secret", ()
    wrong = await world.ask("badly signed")
    body = {"type": "event_callback", "event": slack.events_for(wrong)[0]}
    async with aiohttp.request("POST", url, json=body) as unsigned:
        assert unsigned.status == 401
    assert len(slack.lost) == 2
    assert world.store.threads.at(*wrong.thread_key) is None


@pytest.mark.slow
async def test_a_socket_that_stops_answering_pings_is_replaced_even_if_the_first_handshake_fails(bot):
    root = await bot.ask("hello")
    await bot.slack.say(ALICE, "missed", thread=root, deliver=False)
    bot.slack.answer_pings, bot.slack.failing_handshakes = False, 1
    await bot.until(lambda: bot.slack.connections == 2, 120)
    bot.slack.answer_pings = True
    await heard(bot, "missed")


@pytest.mark.slow
async def test_after_kill_9_a_cut_off_turn_runs_once_more_in_the_same_message_and_the_thread_goes_on(world):
    await world.spawn()
    root = await world.ask("the code word is heron")
    gate = hold(world, "essay", "Once upon", " a time")
    await world.slack.say(ALICE, "an essay", thread=root)
    half = await world.shown(root, "Once upon")
    await world.slack.say(BOB, "acknowledged", thread=root)
    await world.slack.acked()
    await world.process.kill()
    await world.slack.say(ALICE, "while it was down", thread=root)
    gate.set()

    await world.spawn()
    await world.quiet()
    assert half.content == "Once upon a time"
    assert said(world, root) == ["OK.", "Once upon a time", "OK.", "OK."]
    assert asked(world)[-2:] == ["acknowledged", "while it was down"]
    assert "heron" in world.model.requests[-1].text
    assert is_at_rest(world, root)


@pytest.mark.slow
async def test_a_turn_that_is_cut_off_twice_tells_the_thread_and_the_queue_moves_on(world):
    hold(world, "essay", "Once upon", " a time")
    await world.spawn()
    root = await world.mention("an essay")
    await world.shown(root, "Once upon")
    await world.slack.say(BOB, "next", thread=root)
    await sorted_out(world)
    for attempt in (1, 2):
        await world.until(lambda attempt=attempt: len(prompts(world)) == attempt)
        await world.process.kill()
        world.model.on("next", "OK.")
        await world.spawn()
    await world.quiet()
    assert sorted(said(world, root)) == [
        "I was cut off twice while answering that, so I gave up. Please send it again.",
        "OK.",
    ]
    assert is_at_rest(world, root)
