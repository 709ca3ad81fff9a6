"""The whole answer arrives once and in order, whatever Slack does meanwhile."""

import asyncio

import pytest

from axonx_bot.sandbox.model import Step, call
from axonx_bot.slack.output import page
from tests.conversation.helpers import calls, hold, is_at_rest, said
from tests.world import ALICE

CHINESE = "\n\n".join(f"第{n}段：" + "这个因子在样本外依然稳定。" * 20 for n in range(40))
LOOK = [("list_task_ids", {})]


async def ask_in_two_parts(world, thread, first="First, ", rest="the rest."):
    """Gives the gate that lets the rest come, once Slack shows the first part."""
    words = f"question {len(world.slack.messages)}."
    gate = hold(world, words, first, rest)
    await world.slack.say(ALICE, words, thread=thread)
    await world.until(lambda: world.slack.thread(thread)[-1].content.startswith(first.strip()))
    return gate


async def test_first_words_show_while_the_model_writes_and_tools_show_as_steps(bot):
    gate = asyncio.Event()
    bot.model.on("how many", Step("Let me check the Tasks!", LOOK), Step(["There are ", "none."], hold=gate))
    root = await bot.mention("how many Tasks are there?")
    reply = await bot.shown(root, "There are")
    assert reply.streaming
    assert bot.slack.status(root) == "processing"

    gate.set()
    await bot.quiet()
    assert said(bot, root) == ["Let me check the Tasks!\n\nThere are none."]
    assert [(step.title, step.status) for step in reply.steps.values()] == [("Listing Tasks", "complete")]
    chunks = [chunk for call in bot.slack.calls for chunk in call.args.get("chunks", ())]
    before_step = chunks[: [chunk["type"] for chunk in chunks].index("task_update")]
    assert "".join(chunk["text"] for chunk in before_step) == "Let me check the Tasks!"
    assert is_at_rest(bot, root)
    assert bot.slack.title(root) == "how many Tasks are there?"
    assert not calls(bot, "chat.update")


async def test_the_status_waits_for_approval_and_a_card_comes_below_its_reply(bot):
    root, card = await bot.propose(task="slow")
    assert bot.slack.thread(root)[-1] is card
    assert bot.slack.status(root) == "suspended"
    await bot.click(ALICE, card, "Reject")
    await bot.quiet()
    assert is_at_rest(bot, root)


FAULTS_AT_THE_START = ["lost", "dropped", "channel_type_not_supported", 429]
FAULTS_AT_THE_END = [
    [("chat.stopStream", "lost")],
    [("chat.stopStream", "dropped")],
    [("chat.stopStream", 429)],
    [("chat.stopStream", "msg_too_long")],
    [("chat.stopStream", "streaming_mode_mismatch"), ("chat.update", "lost")],
    [("chat.stopStream", "msg_too_long"), ("chat.update", "invalid_blocks")],
    [("chat.stopStream", "msg_too_long"), ("chat.update", "block_mismatch")],
    [("chat.stopStream", "msg_too_long")] * 2,  # so the stream stays open, and refuses an update
    [("chat.stopStream", 503)] * 4,
]


@pytest.mark.slow
async def test_an_answer_arrives_once_through_a_fault_at_either_end_of_its_stream(bot):
    bot.slack.rate_limits = False
    root = await bot.ask("hello")
    cases = [([], faults) for faults in FAULTS_AT_THE_END]
    cases += [([("chat.startStream", fault)], []) for fault in FAULTS_AT_THE_START]
    for before, after in cases:
        earlier = said(bot, root)
        for fault in before:
            bot.slack.fail(*fault)
        gate = await ask_in_two_parts(bot, root)
        for fault in after:
            bot.slack.fail(*fault)
        gate.set()
        await bot.quiet()
        assert said(bot, root) == [*earlier, "First, the rest."], (before, after)
        assert is_at_rest(bot, root), (before, after)
        assert bot.slack.faults_left == 0, (before, after)


@pytest.mark.slow
async def test_an_answer_arrives_once_through_a_fault_in_the_middle_of_its_stream(bot):
    root = await bot.ask("hello")
    for number, fault in enumerate(["lost", 429, "msg_too_long", "expiry", "deletion"]):
        first, last = asyncio.Event(), asyncio.Event()
        bot.model.on(f"case {number}", Step(["One ", "two."], LOOK, hold=first), Step(["Three ", "four."], hold=last))
        earlier = said(bot, root)
        await bot.slack.say(ALICE, f"case {number}", thread=root)
        await bot.until(lambda: bot.slack.thread(root)[-1].streaming)
        if fault == "expiry":
            bot.slack.advance(301)
        elif fault == "deletion":
            await bot.slack.delete(bot.slack.thread(root)[-1])
        else:
            bot.slack.fail("chat.appendStream", fault)
        appends = len(calls(bot, "chat.appendStream"))
        first.set()
        await bot.until(lambda appends=appends: len(calls(bot, "chat.appendStream")) > appends)
        assert calls(bot, "chat.appendStream")[appends].error
        last.set()
        await bot.quiet()
        [answer] = said(bot, root)[len(earlier) :]
        assert answer.removeprefix("✓ Listing Tasks\n") == "One two.\n\nThree four.", fault
        assert is_at_rest(bot, root), fault
    assert bot.transcript().count("✓ Listing Tasks") == 5


async def test_a_stream_that_nears_slacks_age_limit_is_closed_and_its_message_updated(bot, monkeypatch):
    root = await bot.ask("hello")
    gate = await ask_in_two_parts(bot, root)
    reply = bot.slack.thread(root)[-1]
    assert reply.streaming
    monkeypatch.setattr(page, "STREAM_SECONDS", 0)
    await bot.until(lambda: not reply.streaming)
    assert bot.slack.status(root) == "processing"
    gate.set()
    await bot.quiet()
    assert said(bot, root) == ["OK.", "First, the rest."]
    assert is_at_rest(bot, root)


async def test_without_streaming_or_statuses_the_answer_is_posted_and_updated(bot):
    bot.slack.fail("chat.startStream", "unknown_method", times=None)
    bot.slack.fail("agents.sessions.setStatus", "feature_disabled", times=None)
    bot.slack.fail("chat.postMessage", "lost")
    root = await bot.ask("hello")
    gate = await ask_in_two_parts(bot, root)
    gate.set()
    await bot.quiet()
    assert said(bot, root) == ["OK.", "First, the rest."]
    assert len(calls(bot, "chat.startStream")) == len(calls(bot, "agents.sessions.setStatus")) == 1


async def test_thirty_kilobytes_of_chinese_with_many_steps_arrive_whole(bot):
    assert len(CHINESE.encode()) > 30_000
    gate = asyncio.Event()
    bot.model.on("报告", Step(calls=LOOK * 15), Step([CHINESE[:2000], CHINESE[2000:]], hold=gate))
    root = await bot.mention("写一份报告")
    await bot.shown(root, "第5段")
    bot.slack.fail("chat.postMessage", 429)
    bot.slack.fail("chat.postMessage", "lost", when=lambda arguments: "第39段" in str(arguments["blocks"]))
    gate.set()
    await bot.quiet()
    assert "\n\n".join(page[page.index("第") :].strip() for page in bot.answers(root)) == CHINESE
    assert is_at_rest(bot, root)
    assert "msg_too_long" not in [call.error for call in bot.slack.calls]


async def test_the_model_cannot_ping_fetch_or_show_a_token_streamed_or_posted(bot):
    rest = f"channel> <@UBOB> @here ![x](http://a.invalid/x.png) http://a.invalid/page {bot.slack.bot_token}"
    root = await bot.ask("hello")
    for _ in range(2):
        gate = hold(bot, "shout", "Hear <!", rest)
        await bot.slack.say(ALICE, "shout", thread=root)
        await bot.until(lambda: bot.slack.thread(root)[-1].content.startswith("Hear"))
        gate.set()
        await bot.quiet()
        bot.slack.fail("chat.startStream", "unknown_method")
    shown = "Hear <!channel> <@UBOB> @here ![x](http://a.invalid/x.png) http://a.invalid/page [secret]"
    assert [text.replace("\u200b", "") for text in said(bot, root)[1:]] == [shown, shown]
    assert bot.slack.pings == bot.slack.fetches == []


async def test_a_reply_to_a_deleted_thread_does_not_stay_in_the_channel(bot):
    for is_told in (True, False):
        gate = asyncio.Event()
        bot.model.on("oops", Step(calls=LOOK, hold=gate), "Too late.")
        requests = len(bot.model.requests)
        root = await bot.mention("oops")
        await bot.until(lambda requests=requests: len(bot.model.requests) > requests)
        if is_told:
            await bot.slack.delete(root)
            await bot.slack.acked()
        else:
            bot.slack.remove(root)
        gate.set()
        await bot.quiet()
        assert bot.slack.channel("CRESEARCH") == []
        assert len(calls(bot, "chat.postMessage")) == (0 if is_told else 1)


async def test_a_locked_thread_is_reported_to_the_asker_and_a_failing_status_fails_nothing(bot):
    bot.slack.fail("agents.sessions.setStatus", "internal_error")
    bot.slack.fail("agents.sessions.rename", "session_not_found")
    root = await bot.ask("hello")
    assert said(bot, root) == ["OK."]

    for method in ("chat.startStream", "chat.postMessage"):
        bot.slack.fail(method, "restricted_action_thread_locked", times=None)
    await bot.ask("and now?", thread=root)
    assert bot.told(ALICE) == ["Slack would not let me post my answer in your thread.\nrestricted_action_thread_locked"]
    assert is_at_rest(bot, root)


async def test_a_card_is_posted_once_if_its_reply_is_lost_and_again_if_it_is_deleted(bot):
    bot.slack.fail("chat.postMessage", "lost", when=lambda arguments: "Approve" in str(arguments["blocks"]))
    bot.model.on("run it", call("submit", task="slow"), "Proposed.")
    root = await bot.ask("run it")
    [card] = bot.cards(root)
    assert bot.slack.faults_left == 0

    bot.slack.remove(card)
    await bot.click(ALICE, card, "Reject")
    await bot.quiet()
    [card] = bot.cards(root)
    assert "Rejected" in card.content


async def test_a_stream_is_closed_while_a_tool_call_waits_for_approval(world):
    await world.start(agent={"tools": ["Bash"], "allowed_tools": ["Bash"]})
    world.model.on("go", Step("I need the shell.", [("Bash", {"command": "true"})]), "Done.")
    root = await world.mention("go")
    card = await world.until(lambda: next(iter(world.cards(root)), None))
    reply = await world.shown(root, "I need the shell.")
    await world.until(lambda: not reply.streaming and reply.content.startswith("…"))
    assert world.slack.status(root) == "suspended"

    await world.click(ALICE, card, "Approve")
    await world.quiet()
    assert reply.content.startswith("✓") and reply.content.endswith("I need the shell.\n\nDone.")
