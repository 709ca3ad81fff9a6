"""Which messages make a turn, for whom, and in what order."""

import asyncio
import time

import pytest

from axonx_bot.conversation.reception import LEFT_OUT
from axonx_bot.sandbox.model import Step
from axonx_bot.store import Store
from tests.conversation.helpers import heard, hold, is_at_rest, prompts, said, sorted_out
from tests.world import ALICE, BOB, CAROL

REFUSED = "Sorry, you are not allowed to use this bot. Ask whoever runs it to add you to access.users."


async def test_a_mention_or_a_direct_message_begins_a_session_that_replies_continue(bot):
    await bot.slack.say(ALICE, "lunch, anyone?")
    root = await bot.ask("the code word is heron")
    await bot.ask("what was it?", BOB, thread=root)
    assert prompts(bot)[-1] == '<message name="Bob" user="UBOB">\nwhat was it?\n</message>'
    assert "heron" in bot.model.requests[-1].text

    direct = await bot.slack.say(ALICE, "in private", channel="DALICE")
    await bot.quiet()
    await bot.ask("<@UBOB> said so", thread=direct)
    assert "in private" in bot.model.requests[-1].text
    assert "heron" not in bot.model.requests[-1].text
    assert said(bot, root) == said(bot, direct) == ["OK.", "OK."]
    assert len(prompts(bot)) == 4


async def test_a_group_message_needs_a_mention_and_works_without_an_app_mention_event(bot):
    bot.slack.add_channel("CGROUP", "mpdm-alice--bob-1", kind="mpim")
    await bot.slack.say(ALICE, "between us", "CGROUP")
    root = await bot.mention("hello", channel="CGROUP", deliver=False)
    [event] = [event for event in bot.slack.events_for(root) if event["type"] == "message"]
    await bot.slack.send_event(event)
    await bot.quiet()
    await bot.ask("and then?", BOB, thread=root)
    assert said(bot, root) == ["OK.", "OK."]
    assert len(bot.model.requests) == 2


async def test_twins_and_redeliveries_make_one_turn_even_after_a_restart(bot):
    slack, roots = bot.slack, []
    for order in ([0, 1], [1, 0], [0], [1]):
        roots.append(await bot.mention(f"order {order}", deliver=False))
        for twin in order:
            await slack.send_event(slack.events_for(roots[-1])[twin], retry=2 - len(order))
        await bot.quiet()
    await bot.mention("order [1]", client_msg_id=roots[-1].extra["client_msg_id"])  # one send, two timestamps

    await bot.restart()
    for root in roots:
        for event in slack.events_for(root):
            await slack.send_event(event, retry=2)
    await bot.quiet()
    assert [said(bot, root) for root in roots] == [["OK."]] * 4
    assert len(prompts(bot)) == 4


async def test_bots_edits_system_messages_and_unknown_events_are_acknowledged_and_make_no_turn(bot):
    slack, root = bot.slack, await bot.ask("hello")
    await slack.edit(root, "<@UBOT> hello again")
    await slack.edit(await slack.say(BOB, "no mention at first"), "nor now")
    await slack.say("UOTHER", "<@UBOT> beep", thread=root, bot_id="BOTHER")
    await slack.say("USLACK", "a channel was archived", channel="DALICE")
    await slack.say(BOB, "<@UBOT> has joined", thread=root, subtype="channel_join")
    await slack.send_event({"type": "invented_tomorrow"})
    await slack.send_event({"type": "message"})
    await slack.send_event({"type": "agent_session_stopped"})
    await bot.quiet()
    assert len(prompts(bot)) == 1
    assert slack.lost == []


async def test_an_event_that_cannot_be_committed_is_not_acknowledged_and_its_retry_is_answered(bot):
    bot.slack.ack_deadline, bot.slack.retry_delays = 1000, (0,)
    failures = []
    bot.store.db.conn.create_function("note", 0, lambda: failures.append(1))
    bot.store.db.execute(
        "CREATE TEMP TRIGGER full BEFORE INSERT ON inbox BEGIN SELECT note(), RAISE(ABORT, 'full'); END"
    )
    root = await bot.slack.say(ALICE, "hello", channel="DALICE")
    await bot.until(lambda: failures)
    await bot.slack.send_event({"type": "barrier"})
    await bot.until(lambda: bot.slack.acks)
    assert [ack.payload["event"]["type"] for ack in bot.slack.acks] == ["barrier"]

    bot.store.db.execute("DROP TRIGGER full")
    bot.slack.advance(1000)
    await bot.quiet()
    assert said(bot, root) == ["OK."]


async def test_messages_that_come_together_share_a_wait_for_the_disk_before_they_are_acknowledged(bot):
    slack, statements = bot.slack, []
    slack.add_user("UGUEST", "Guest", guest=True)  # refused, so that no turn runs
    messages = [await slack.say("UGUEST", f"hello {n}", channel="DGUEST", deliver=False) for n in range(20)]
    bot.store.db.conn.set_trace_callback(lambda sql: statements.append((time.perf_counter(), sql)))
    await asyncio.gather(*(slack.send_event(*slack.events_for(message)) for message in messages))
    await bot.quiet()
    bot.store.db.conn.set_trace_callback(None)

    syncs = [at for at, sql in statements if sql == "PRAGMA synchronous = FULL"]
    assert len(syncs) < len(messages)
    for message in messages:
        stored = next(at for at, sql in statements if sql.startswith("INSERT INTO inbox") and message.ts in sql)
        acked = next(ack.acked for ack in slack.acks if ack.payload["event"].get("ts") == message.ts)
        assert any(stored < at < acked for at in syncs)


def test_a_sync_writes_to_the_log_so_that_sqlite_cannot_skip_it(tmp_path):
    log = tmp_path / "bot.sqlite3-wal"
    with Store.open(tmp_path / "bot.sqlite3") as store:
        assert store.purge() and not log.stat().st_size
        store.sync()
        assert log.stat().st_size


async def test_guests_and_outsiders_are_refused_unless_listed(bot):
    slack = bot.slack
    slack.add_user("UGUEST", "Guest", guest=True)
    slack.add_user("UOUT", "Outsider", team="TELSEWHERE")
    slack.groups["SQUANT"] = ["UOUT"]
    await bot.ask("let me in", "UGUEST")
    root = await bot.ask("hello")
    await bot.ask("forget", "UOUT", thread=root)
    await bot.ask("<@UALICE> psst", "UOUT", thread=root)
    slack.fail("users.info", "missing_scope")
    await bot.ask("and me?", CAROL, thread=root)
    await bot.ask("go on", thread=root)
    assert bot.told("UGUEST") == bot.told("UOUT") == [REFUSED]
    assert "Please try again" in bot.told(CAROL)[0]
    assert slack.unseen == []
    assert [prompt.split("\n")[1::3] for prompt in prompts(bot)[1:]] == [[LEFT_OUT, "go on"]]

    await bot.restart(access={"users": ["UGUEST", "SQUANT"], "channels": ["CRESEARCH"]})
    assert said(bot, await bot.ask("now?", "UGUEST")) == said(bot, await bot.ask("now?", "UOUT")) == ["OK."]
    await bot.ask("and I?", BOB)
    await bot.ask("here?", "UGUEST", channel="CRANDOM")
    assert bot.told(BOB) == [REFUSED]
    assert bot.told("UGUEST")[-1] == "Sorry, I am not set up to work in this conversation."


async def test_waiting_messages_are_marked_and_answered_in_order_with_one_persons_run_joined(bot):
    gate = hold(bot, "slow")
    root = await bot.mention("slow")
    await heard(bot, "slow")
    texts = [(ALICE, "one"), (ALICE, "two"), (BOB, "three"), (BOB, "regretted"), (ALICE, "four")]
    waiting = [await bot.slack.say(user, text, thread=root, deliver=False) for user, text in texts]
    for message in reversed(waiting):
        await bot.slack.send_event(bot.slack.events_for(message)[0])
    await bot.until(lambda: all(message.reactions == ["eyes"] for message in waiting))
    await bot.slack.delete(waiting[3])
    await bot.slack.acked()
    assert (len(prompts(bot)), root.reactions) == (1, [])

    gate.set()
    await bot.quiet()
    assert [prompt.split("\n")[1::3] for prompt in prompts(bot)[1:]] == [["one", "two"], ["three"], ["four"]]


async def test_threads_run_side_by_side_up_to_the_limit_and_a_waiting_one_can_be_stopped(world):
    await world.start(turns={"max_concurrent": 2})
    gate = hold(world, "slow", "Working", ".")
    for root in [await world.mention("slow a"), await world.mention("slow b", BOB)]:
        await world.shown(root, "Working")
    third, fourth = await world.mention("third"), await world.mention("fourth")
    await world.until(lambda: third.reactions and fourth.reactions)
    await world.slack.say(ALICE, "stop", thread=fourth)
    await world.shown(fourth, "Stopped")
    assert len(prompts(world)) == 2

    gate.set()
    await world.quiet()
    assert said(world, third) == ["OK."]
    assert len(prompts(world)) == 3


async def test_a_flood_is_refused_clearly_and_stop_still_gets_through(bot):
    hold(bot, "slow")
    root = await bot.mention("slow")
    await heard(bot, "slow")
    for number in range(60):
        await bot.slack.say(ALICE, f"message {number}.", thread=root)
    await sorted_out(bot)
    await bot.slack.say(ALICE, "stop", thread=root)
    await bot.quiet()
    *too_many_waiting, too_fast = bot.told(ALICE)
    assert ["50 are already waiting" in text for text in too_many_waiting] == [True] * 9
    assert "the limit is 60 a minute" in too_fast
    taken = [line for prompt in prompts(bot)[1:] for line in prompt.split("\n")[1::3]]
    assert taken == [f"message {number}." for number in range(50)]


@pytest.mark.slow
async def test_a_wrong_model_key_is_called_that_in_the_thread_and_the_log(world, caplog):
    world.model.otherwise = [Step(error=(401, "invalid x-api-key"))]
    await world.start()
    [error] = said(world, await world.ask("hello"))
    assert "check CLAUDE_CODE_API_KEY" in error and "/login" not in error
    assert "refused the key" in caplog.text


async def test_a_model_error_or_a_time_out_tells_the_thread_and_the_queue_moves_on(world):
    await world.start()
    gate = asyncio.Event()
    world.model.on("break", Step(error=(400, "no such model"), hold=gate))
    world.model.on("a check of the connection", Step(error=(400, "no such model")))
    root = await world.mention("break")
    await heard(world, "break")
    await world.slack.say(BOB, "next", thread=root)
    await sorted_out(world)
    gate.set()
    await world.quiet()
    [error] = set(said(world, root)) - {"OK."}
    assert error.startswith("The model returned an error")
    assert "no such model" in error
    assert world.answers(root) == ["OK."]

    hold(world, "slow", "Working", ".")
    await world.restart(turns={"timeout": "1s"})
    await world.ask("slow", thread=root)
    assert said(world, root)[-1].startswith("That took too long")
    assert is_at_rest(world, root)
