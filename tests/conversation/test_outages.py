"""While a channel or the token waits for a repair, work is kept, and the model does none that nobody could see."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from axonx_bot.app import load_settings
from axonx_bot.ops import outages
from axonx_bot.sandbox.model import Step, call
from axonx_bot.store.outbox import Notice
from tests.conversation.helpers import calls, heard, hold, is_at_rest, prompts, said, sorted_out
from tests.gate.common import REFUSED
from tests.world import ALICE, BOB


def close_channel(world, code, channel="CRESEARCH"):
    world.slack.fail(
        "*", code, times=None, when=lambda given: channel in (given.get("channel"), given.get("channel_id"))
    )


async def refused_again(world, times=2):
    """Until the bot has tried to post this many more times."""
    before = len(calls(world, "chat.postMessage") + calls(world, "conversations.replies"))
    await world.until(
        lambda: len(calls(world, "chat.postMessage") + calls(world, "conversations.replies")) >= before + times
    )


@pytest.mark.parametrize("code", [pytest.param("channel_not_found", marks=pytest.mark.slow), "is_archived"])
@pytest.mark.slow
async def test_a_closed_channels_answer_card_and_notices_arrive_when_it_is_back(bot, code):
    root, card = await bot.propose(task="demo", x=1, y=2)
    gate = hold(bot, "slow", "First, ", "the rest.")
    await bot.slack.say(ALICE, "slow", thread=root)
    await bot.shown(root, "First,")
    earlier, asked = said(bot, root)[:-1], len(prompts(bot))

    close_channel(bot, code)
    await bot.click(ALICE, card, "Reject")
    for number in range(3):
        bot.store.outbox.notice(1, f"note-{number}", Notice(f"Note {number}."))
    gate.set()
    await bot.until(lambda: bot.store.turns.get(2).state == "answered")
    other = await bot.mention("meanwhile", BOB)
    elsewhere = await bot.mention("elsewhere", BOB, channel="CDATA")
    await bot.shown(elsewhere, "OK.")
    await refused_again(bot)
    assert ["elsewhere" in prompt for prompt in prompts(bot)[asked:]] == [True]

    bot.slack.heal()
    await bot.quiet()
    assert said(bot, root)[len(earlier) :] == ["First, the rest.", "Note 0.", "Note 1.", "Note 2."]
    assert "Approve" not in card.buttons and len(bot.cards(root)) == 1
    assert said(bot, other) == ["OK."]
    assert len(prompts(bot)) == asked + 2
    assert is_at_rest(bot, root) and is_at_rest(bot, other)


@pytest.mark.slow
async def test_the_model_is_not_told_of_a_card_while_its_channel_is_closed(bot):
    bot.model.on("run it", call("submit", task="demo", x=1, y=2), "Proposed.")
    close_channel(bot, "is_archived")
    root = await bot.mention("run it")
    await heard(bot, "run it")
    await refused_again(bot, 4)
    assert (len(bot.model.requests), bot.store.requests.last_id()) == (1, 0)

    bot.slack.heal()
    await bot.quiet()
    [card] = bot.cards(root)
    assert "Approve" in card.buttons
    assert [answer.splitlines()[-1] for answer in bot.answers(root)] == ["Proposed."]


@pytest.mark.slow
async def test_with_a_dead_token_a_stored_answer_and_new_messages_wait_and_the_model_rests(bot):
    gate = hold(bot, "slow", "First, ", "the rest.")
    root = await bot.mention("slow")
    await bot.shown(root, "First,")
    bot.slack.fail("*", "token_expired", times=None)
    gate.set()
    await bot.until(lambda: bot.store.turns.get(1).state == "answered")
    await refused_again(bot, 1)
    known, stranger = await bot.mention("one", channel="CDATA"), await bot.mention("two", BOB, channel="CRISK")
    await refused_again(bot, 3)
    assert len(prompts(bot)) == 1

    bot.slack.heal()
    await bot.quiet()
    assert [said(bot, thread) for thread in (root, known, stranger)] == [["First, the rest."], ["OK."], ["OK."]]
    assert len(prompts(bot)) == 3 and not bot.told(BOB)


@pytest.mark.slow
async def test_a_kept_answer_and_a_finished_tasks_card_outlive_a_restart_and_a_stopped_answer_stays_unsent(bot):
    task, card = await bot.propose(task="demo", x=20, y=22)
    gate = hold(bot, "slow", "", "Kept.")
    kept, stopped = await bot.mention("slow a"), await bot.mention("slow b")
    await bot.until(lambda: sum("slow" in prompt for prompt in prompts(bot)) == 2)
    close_channel(bot, "is_archived")
    gate.set()
    await bot.click(ALICE, card, "Approve")
    await bot.until(lambda: any(run.state.has_ended for run in bot.store.runs.of_request(1)))
    await bot.slack.say(ALICE, "stop", thread=stopped)
    await sorted_out(bot)
    await bot.restart()
    await refused_again(bot)

    bot.slack.heal()
    await bot.quiet(tasks=True)
    assert "result: 42" in card.content and bot.cards(task) == [card]
    assert (said(bot, kept), said(bot, stopped)) == (["Kept."], ["Stopped. Any Tasks keep running."])
    assert sum("slow" in prompt for prompt in prompts(bot)) == 2


@pytest.mark.slow
async def test_work_for_a_channel_that_never_comes_back_is_given_up_in_the_end(bot, monkeypatch, caplog):
    monkeypatch.setattr(outages, "GIVE_UP_SECONDS", 0.2)
    for method in ("chat.startStream", "chat.postMessage"):
        bot.slack.fail(method, "is_archived", times=None)
    await bot.mention("hello")
    await bot.quiet()
    assert bot.store.turns.get(1).ending == "undelivered"
    assert "is_archived" in bot.told(ALICE)[0]


async def test_a_locked_database_loses_no_message_click_answer_request_or_cost(bot):
    _, card = await bot.propose(**REFUSED)
    gate = asyncio.Event()
    bot.model.on("write", Step(["First, ", "the rest."], hold=gate))
    bot.model.on("run it", Step("Well. ", [("submit", {"task": "demo", "x": 1, "y": 2})], hold=gate), "Proposed.")
    writing, running = await bot.mention("write"), await bot.mention("run it")
    await bot.shown(writing, "First,")
    await bot.shown(running, "Well.")
    bot.slack.retry_delays = ()

    # The lock is taken in the bot's own event loop, which would never let go of it if the bot waited there.
    with closing(sqlite3.connect(load_settings().database, autocommit=True)) as other:
        other.execute("BEGIN IMMEDIATE")
        gate.set()
        await bot.until(lambda: bot.store.faults.locked_since)
        late = await bot.mention("late", BOB)
        await bot.slack.click(ALICE, card, "Reject")
        await bot.shown(writing, "the rest.")
        await bot.until(lambda: any(message.steps for message in bot.slack.thread(running)))
        assert bot.store.requests.last_id() == 1

    await bot.quiet()
    assert (said(bot, writing), said(bot, late)) == (["First, the rest."], ["OK."])
    assert "Approve" not in card.buttons and "Approve" in bot.cards(running)[0].buttons
    assert len(prompts(bot)) == 4 and not bot.told(ALICE)
    assert all(bot.store.turns.get(id).cost_usd > 0 for id in (2, 3))


async def test_stop_ends_an_answer_that_is_on_its_way_and_that_answer_holds_no_slot(world):
    await world.start(turns={"max_concurrent": 1})
    world.model.on("essay", "\n".join(letter * 7000 for letter in "abcdefghij"))
    world.slack.fail("chat.postMessage", "hang", when=lambda given: "bbb" in str(given["blocks"]))
    root = await world.mention("essay")
    await world.until(lambda: world.slack.faults_left == 0)
    await world.shown(await world.mention("quick", BOB), "OK.")
    assert world.store.turns.get(1).state == "answered"

    await world.slack.say(ALICE, "stop", thread=root)
    await sorted_out(world)
    world.slack.heal()
    await world.quiet()
    assert [text[:8] for text in said(world, root)] == ["aaaaaaaa", "bbbbbbbb", "Stopped."]


@pytest.mark.slow
async def test_a_flood_of_rules_is_one_message_and_a_very_long_answer_goes_on_as_a_file(bot):
    bot.slack.rate_limits = False
    bot.model.on("rules", "Before.\n\n" + "---\n" * 2400 + "After.")
    assert said(bot, await bot.ask("rules")) == ["Before.\n\n---\nAfter."]

    long = "".join(f"# Heading {number}\n" for number in range(2400))
    bot.model.on("headings", long + bot.slack.bot_token)
    *pages, notice, upload = bot.slack.replies(await bot.ask("headings"))
    assert len(pages) == 6 and long.startswith("\n".join(page.content for page in pages))
    assert "follows as a file" in notice.content
    assert [(file.name, file.data.decode()) for file in upload.files] == [("answer-2.md", long + "[secret]")]


@pytest.mark.slow
async def test_one_persons_slow_threads_leave_a_slot_for_the_next_person(world):
    await world.start(turns={"max_concurrent": 3})
    gate = hold(world, "slow", "Working", ".")
    roots = [await world.mention(f"slow {number}") for number in range(4)]
    await world.until(lambda: len(prompts(world)) == 2 and roots[-1].reactions)
    quick = await world.mention("quick", BOB)
    await world.shown(quick, "OK.")
    assert (len(prompts(world)), quick.reactions) == (3, [])
    gate.set()
    await world.quiet()
    assert [said(world, root) for root in roots] == [["Working."]] * 4
