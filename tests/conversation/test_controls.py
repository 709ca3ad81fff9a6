"""The control words, and how stored text goes away."""

from contextlib import suppress
from io import BytesIO

import pytest
from PIL import Image

from axonx_bot.conversation.controls import Control, control_in
from axonx_bot.sandbox.model import Step, call
from tests.conversation.helpers import heard, hold, is_at_rest, prompts, said, sorted_out
from tests.world import ALICE, BOB

STOPPED = "Stopped. Any Tasks keep running."


def files_of(world):
    """Anywhere that the bot or its agent may write: the workspace, and the home folder with the temporary one."""
    return [path for folder in (world.folder, world.folder.home()) for path in folder.rglob("*") if path.is_file()]


def files_holding(world, text):
    found = []
    for path in files_of(world):
        with suppress(FileNotFoundError):  # the CLI makes and deletes probe files as it starts
            found += [path] if text.encode() in path.read_bytes() else []
    return found


@pytest.mark.parametrize(
    ("text", "control"),
    [
        *((text, Control.STOP) for text in ("stop", "Stop!", "`stop`", "ＳＴＯＰ", "停止！", "停")),
        *((text, Control.HELP) for text in ("help?", "帮助")),
        ("静音", Control.MUTE),
        ("忘记。", Control.FORGET),
        *((text, None) for text in ("stop the backtest", "don't stop", "停止任务", "")),
    ],
)
def test_a_control_word_is_a_whole_message(text, control):
    assert control_in(text) is control


async def test_stop_ends_the_turn_ahead_of_the_queue_and_the_next_message_gets_its_own_answer(bot):
    hold(bot, "essay", "Once upon", " a time")
    bot.model.on("two and two", "Four.")
    root = await bot.mention("write an essay")
    await bot.shown(root, "Once upon")
    await bot.slack.say(BOB, "two and two?", thread=root)
    await bot.slack.say(ALICE, "停止", thread=root)
    await bot.quiet()
    assert bot.answers(root) == ["Once upon", "Four."]
    assert STOPPED in said(bot, root)
    assert len(prompts(bot)) == 2


async def test_the_stop_button_works_with_or_without_a_stream_and_only_for_people_with_access(bot):
    bot.slack.add_user("UGUEST", "Guest", guest=True)
    hold(bot, "think")
    hold(bot, "essay", "Once upon", " a time")
    root = await bot.mention("think")
    await heard(bot, "think")
    await bot.slack.press_stop(ALICE, root)
    await bot.quiet()
    assert is_at_rest(bot, root)

    await bot.slack.say(ALICE, "an essay", thread=root)
    await bot.shown(root, "Once upon")
    await bot.slack.press_stop("UGUEST", root)
    await bot.until(lambda: bot.told("UGUEST"))
    assert said(bot, root) == [STOPPED, "Once upon"]
    await bot.slack.press_stop(ALICE, root)
    await bot.quiet()
    assert said(bot, root) == [STOPPED, "Once upon", STOPPED]
    assert is_at_rest(bot, root)

    bot.slack.set_status(root.thread_key, "processing")
    await bot.slack.press_stop(ALICE, root)
    await bot.quiet()
    assert said(bot, root)[-1].startswith("I am not working on anything")
    assert is_at_rest(bot, root)


async def test_a_stop_that_is_delivered_late_spares_a_later_question(bot):
    root = await bot.ask("hello")
    late = await bot.slack.say(ALICE, "stop", thread=root, deliver=False)
    gate = hold(bot, "essay", "Once upon", " a time")
    await bot.slack.say(ALICE, "an essay", thread=root)
    await bot.shown(root, "Once upon")
    await bot.slack.send_event(bot.slack.events_for(late)[0], retry=2)
    await sorted_out(bot)
    gate.set()
    await bot.quiet()
    assert said(bot, root) == ["OK.", "Once upon a time"]


@pytest.mark.slow
async def test_stop_never_cancels_a_task(bot):
    root, card = await bot.propose(task="slow", until_file="stop-test-over")
    await bot.click(ALICE, card, "Approve")
    hold(bot, "essay", "Once upon", " a time")
    await bot.slack.say(ALICE, "an essay", thread=root)
    await bot.shown(root, "Once upon")
    await bot.ask("stop", thread=root)
    (bot.axonx.workspace / "stop-test-over").touch()
    await bot.quiet(tasks=True)
    assert [run.state for run in bot.store.runs.in_thread(1, 5)] == ["succeeded"]


async def test_help_and_mute_call_no_model_and_a_muted_thread_needs_a_mention(bot):
    root = await bot.ask("help")
    assert all(f"`{word}`" in said(bot, root)[0] for word in Control if word not in (Control.HELP, Control.FORGET_ALL))
    await bot.ask("hello", thread=root)
    await bot.ask("mute", thread=root)
    await bot.ask("so, lunch?", BOB, thread=root)
    assert len(bot.model.requests) == 1

    await bot.ask("<@UBOT> come back", thread=root)
    assert '<quoted name="Bob" note="not addressed to you">\nso, lunch?' in prompts(bot)[-1]
    await bot.ask("still here?", thread=root)
    assert len(bot.answers(root)) == 3


@pytest.mark.slow
async def test_a_mention_unmutes_with_every_control_word_but_mute_and_the_stop_button_does_not(bot):
    root = await bot.ask("mute")
    for word in Control:
        await bot.ask("<@UBOT> mute", thread=root)
        await bot.ask(f"<@UBOT> {word.replace('_', ' ')}", thread=root)
        assert bot.store.threads.at(*root.thread_key).following is (word is not Control.MUTE)
    await bot.ask("no mention", thread=root)
    await bot.ask("mute", thread=root)
    await bot.slack.press_stop(ALICE, root)
    await bot.ask("so, lunch?", thread=root)
    assert len(prompts(bot)) == 1


async def test_forget_outside_a_thread_does_not_claim_to_have_deleted_anything(bot):
    await bot.ask("my alpha is momentum")
    [notice] = said(bot, await bot.ask("forget"))
    assert notice.startswith("I deleted nothing") and files_holding(bot, "my alpha is momentum")


async def test_forget_leaves_the_text_in_no_file_but_keeps_the_audit_trail_and_answers_nothing_twice(bot):
    other = await bot.ask("an unrelated osprey")
    bot.model.on("bittern-question", Step("A bittern-answer.", [("submit", {"task": "slow"})]), "Proposed.")
    notes = bot.slack.add_file("bittern-name.txt", b"bittern-file", "text/plain")
    picture = BytesIO()
    Image.new("RGB", (8, 8)).save(picture, "PNG")
    root = await bot.ask(
        "bittern-question", files=[notes, bot.slack.add_file("a.png", picture.getvalue(), "image/png")]
    )
    session_id = bot.store.threads.at(*root.thread_key).session_id
    await bot.click(ALICE, bot.cards(root)[0], "Reject")
    await bot.ask("<@UBOB> bittern-aside", thread=root)
    await bot.restart()  # a resumed session has files of its own
    gate = hold(bot, "bittern-again", "Still", " here")
    await bot.slack.say(ALICE, "bittern-again", thread=root)
    await bot.shown(root, "Still")
    await bot.slack.say(ALICE, "forget", thread=root)
    await bot.shown(root, "I am still answering")
    gate.set()
    await bot.ask("trace", thread=root)
    assert files_holding(bot, "bittern")
    audit = bot.audit()

    await bot.ask("forget", thread=root)
    assert files_holding(bot, "bittern") == []
    assert files_holding(bot, "osprey")
    assert bot.audit() == audit != []

    await bot.restart()
    await bot.slack.send_event(bot.slack.events_for(root)[0], retry=3)
    await bot.ask("what do you remember?", thread=root)
    assert "bittern" not in bot.model.requests[-1].text
    assert len(bot.answers(root)) == 3
    await bot.ask("and you?", thread=other)
    assert "osprey" in bot.model.requests[-1].text
    await bot.stop()
    assert files_holding(bot, "bittern") == []
    assert [path for path in files_of(bot) if session_id in str(path) and path.suffix == ".jpg"] == []


async def test_old_text_is_pruned_and_an_idle_threads_session_with_it(world):
    await world.start(keep_text_for="10d")
    world.advance(-11 * 86400)
    world.model.on("egret", call("submit", task="slow"), "An egret.")
    idle, active = await world.ask("an egret"), await world.ask("a curlew")
    await world.click(ALICE, world.cards(idle)[0], "Reject")
    await world.quiet()
    world.advance(11 * 86400)
    await world.ask("a plover", thread=active)
    audit = world.audit()

    await world.restart()
    await world.until(lambda: not any(world.store.threads.at(*root.thread_key).session_id for root in (idle, active)))
    assert files_holding(world, "egret") == []
    assert "curlew" not in str(world.store.db.execute("SELECT * FROM inbox, turns").fetchall())
    assert world.audit() == audit != []

    await world.ask("go on", thread=active)
    assert "plover" in world.model.requests[-1].text
    assert files_holding(world, "curlew") == []
    await world.ask("where were we?", thread=idle)
    assert '<quoted name="Alice" note="earlier">\n@AxonX an egret' in prompts(world)[-1]
