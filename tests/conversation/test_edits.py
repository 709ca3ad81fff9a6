"""Edits, the two events of one mention, and the time at which a message was sent."""

from datetime import UTC, datetime

from tests.conversation.helpers import calls, heard, hold, prompts, sorted_out
from tests.world import ALICE, BOB


async def edit(world, message, text):
    await world.slack.edit(message, text)
    await world.quiet()


async def test_a_waiting_message_is_heard_as_last_edited_and_a_later_edit_is_only_quoted(bot):
    gate = hold(bot, "essay", "Once upon", " a time")
    root = await bot.mention("an essay")
    await heard(bot, "essay")
    waiting = await bot.slack.say(ALICE, "train for 5000 epochs", thread=root)
    await bot.slack.edit(waiting, "train for 500 epochs")
    stale = bot.slack.events_for(waiting)[0]
    await bot.slack.edit(waiting, "train for 50")
    await bot.slack.send_event(stale, retry=1)
    await sorted_out(bot)
    gate.set()
    await bot.quiet()
    assert prompts(bot)[1:] == ['<message name="Alice" user="UALICE">\ntrain for 50\n</message>']

    await edit(bot, root, "<@UBOT> a poem")
    await edit(bot, root, "<@UBOT> a sonnet")
    await bot.ask("go on", thread=root)
    assert prompts(bot)[2:] == [
        '<quoted name="Alice" note="an earlier message, as it has since been edited">\na sonnet\n</quoted>\n'
        '<message name="Alice" user="UALICE">\ngo on\n</message>'
    ]


async def test_a_message_whose_turn_waits_for_axonx_is_heard_as_edited(bot):
    pool = bot.bot._pool
    tools, pool.tools = pool.tools, None
    root = await bot.mention("train for 500")
    await bot.shown(root, "not reachable")
    await bot.slack.edit(root, "<@UBOT> train for 50")
    await sorted_out(bot)
    pool.tools = tools
    await bot.quiet()
    [prompt] = prompts(bot)
    assert prompt.endswith('user="UALICE">\ntrain for 50\n</message>') and "500" not in prompt


async def test_an_edit_that_adds_the_mention_starts_one_turn_wherever_the_message_was(bot):
    root = await bot.slack.say(ALICE, "which ran last?")
    await bot.slack.say(BOB, "ask the bot", thread=root)
    await edit(bot, root, "<@UBOT> which ran last?")
    await edit(bot, root, "<@UBOT> which one ran last?")
    assert [prompt.split("\n")[1::3] for prompt in prompts(bot)] == [["ask the bot", "which ran last?"]]

    waiting_aside = await bot.ask("<@UBOB> and first?", thread=root)
    await edit(bot, waiting_aside, "<@UBOT> and first?")
    heard_aside = await bot.ask("<@UBOB> and best?", thread=root)
    await bot.ask("hello", thread=root)
    await edit(bot, heard_aside, "<@UBOT> and best?")
    await bot.slack.disconnect()  # catching up reads the edited messages again
    await bot.ask("bye", thread=root)
    await bot.until(lambda: len(calls(bot, "conversations.replies")) >= 3)
    await bot.quiet()
    assert [prompt.split("\n")[-2] for prompt in prompts(bot)[1:]] == ["and first?", "hello", "and best?", "bye"]


async def test_a_mention_that_comes_first_and_without_its_files_gets_them_with_or_without_its_twin(bot):
    for is_twin_lost in (False, True):
        file = bot.slack.add_file("run.log", f"KeyError {is_twin_lost}".encode(), "text/plain")
        root = await bot.mention("why?", files=[file], deliver=False)
        message, mention = bot.slack.events_for(root)
        del mention["files"]
        for event in [mention] if is_twin_lost else [mention, message]:
            await bot.slack.send_event(event)
        await bot.quiet()
        assert f"KeyError {is_twin_lost}" in prompts(bot)[-1]
        assert bot.answers(root) == ["OK."]


async def test_the_model_is_given_each_speakers_own_date_and_nothing_before_it_changes(bot):
    bot.slack.users[ALICE].timezone, bot.slack.users[BOB].timezone = "Pacific/Honolulu", "Not/A_Zone"
    at = datetime(2026, 3, 2, 4, 30, tzinfo=UTC).timestamp()
    for user, ts in ((ALICE, f"{at:.6f}"), (BOB, f"{at + 60:.6f}")):
        await bot.slack.inject(
            {"type": "message", "channel": "CRESEARCH", "user": user, "ts": ts, "text": "<@UBOT> hi"}
        )
        await bot.quiet()
    first, second = bot.model.requests
    assert 'time="Sunday 2026-03-01 18:30-10:00 Pacific/Honolulu"' in first.prompt
    assert 'time="Monday 2026-03-02 04:31+00:00 UTC"' in second.prompt
    assert all(first.body[key] == second.body[key] for key in ("system", "tools"))
