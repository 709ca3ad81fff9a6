"""No order of events, second connection, failing Slack or wrong clock leaves a message unanswered."""

import time
from itertools import pairwise, permutations

import aiohttp
import pytest

from axonx_bot.slack.intake import transport
from axonx_bot.store import Store
from axonx_bot.store.inbox import Addressee, Message
from tests.conversation.helpers import calls, heard, said, sorted_out
from tests.world import ALICE, BOB

DAY = 86400


async def test_in_every_order_of_arrival_each_message_from_the_first_mention_on_is_answered_once(bot):
    """The lines are `help`, which is answered like any message but starts no agent process."""
    slack, slack.rate_limits = bot.slack, False
    roots = {}
    for order in permutations(range(4)):
        asker, other = f"UASKER{len(roots)}", f"UOTHER{len(roots)}"
        root = roots[order] = await slack.say(other, "morning", deliver=False)
        lines = [(other, "trace"), (asker, "<@UBOT> help"), (other, "help"), (asker, "<@UBOT> help")]
        messages = [await slack.say(user, text, thread=root, deliver=False) for user, text in lines]
        for at in order:
            await slack.send_event(slack.events_for(messages[at])[0])
            await sorted_out(bot)
    await bot.until(lambda: all(len(said(bot, root)) >= 3 for root in roots.values()), 30)
    await bot.quiet()
    for order, root in roots.items():
        assert [text[:10] for text in said(bot, root)] == ["Mention me"] * 3, order


async def test_a_reply_between_two_mentions_that_arrive_last_first_gets_the_models_answer(bot):
    root = await bot.mention("first", deliver=False)
    await bot.slack.say(BOB, "between", thread=root)
    await bot.ask("<@UBOT> second", thread=root)
    await bot.slack.send_event(bot.slack.events_for(root)[0])
    await heard(bot, 'user="UBOB"')
    await bot.quiet()
    assert bot.answers(root) == ["OK."] * 3


async def test_a_second_connection_is_warned_of_and_the_replies_that_it_took_are_caught_up(world, monkeypatch, caplog):
    monkeypatch.setattr(transport, "SHARED_CATCH_UP_SECONDS", 0.3)
    slack = world.slack
    slack.socket_tickets.add("other")
    async with aiohttp.ClientSession() as http, http.ws_connect(f"{slack.url}/link?ticket=other"):
        await world.start()
        await world.until(lambda: "Slack counts 1 other connection" in caplog.text)
    root = await world.ask("help")
    await slack.say(ALICE, "trace", thread=root, deliver=False)
    await world.shown(root, "no finished turn")


@pytest.mark.slow
async def test_catching_up_rests_longer_after_each_refusal_and_succeeds_once_slack_is_back(bot, caplog):
    root = await bot.ask("help")
    await bot.slack.say(ALICE, "trace", thread=root, deliver=False)
    bot.slack.fail("conversations.replies", "channel_not_found", times=2)
    await bot.slack.disconnect()
    await bot.shown(root, "no finished turn")
    first, second = (b.at - a.at for a, b in pairwise(calls(bot, "conversations.replies")))
    assert first >= 1 and second >= 2
    assert "other connection" not in caplog.text


def test_a_clock_that_was_ahead_hides_no_thread_however_long_ago_it_was_corrected(tmp_path):
    start = time.time()
    with Store.open(tmp_path / "bot.sqlite3") as store:
        for channel, age, error in (("COLD", 5 * DAY, 0), ("CBEFORE", 60, 0), ("CDURING", 0, 30 * DAY)):
            ts, store.now = f"{start - age:.6f}", lambda at=start - age + error: at
            thread = store.threads.open(channel, ts, ALICE, ts)
            store.inbox.add(thread.id, Message(channel, ts, ts, ALICE, "hello", Addressee.BOT))
        for later in (1, 3 * DAY, 60 * DAY):
            store.now = lambda at=start + later: at
            assert {thread.channel for thread in store.threads.recently_active(DAY, 10)} == {"CBEFORE", "CDURING"}
        store.now = lambda: start
        assert [thread.channel for thread in store.threads.recently_active(DAY, 1)] == ["CBEFORE"]
