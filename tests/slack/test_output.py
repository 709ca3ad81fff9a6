"""Replies and the outbox against the local Slack, with no model: many threads at once, and what a crash leaves."""

import asyncio
import itertools
import time
from contextlib import AsyncExitStack
from types import SimpleNamespace

import pytest

from axonx_bot.ops.recording import Recorder
from axonx_bot.sandbox.slack import LocalSlack
from axonx_bot.settings.environment import SlackSettings
from axonx_bot.slack.api import SlackBusy, open_api
from axonx_bot.slack.chat import SlackChat
from axonx_bot.slack.output.sender import OutboxSender
from axonx_bot.store import Store
from axonx_bot.store.outbox import Kind, Notice
from axonx_bot.support.redaction import Redactor
from axonx_bot.wording import Words

THREE_PAGES = "\n".join(letter * 7000 for letter in "abc")


@pytest.fixture
async def desk(tmp_path):
    async with LocalSlack() as slack, AsyncExitStack() as stack:
        slack.echo = False
        store = stack.enter_context(Store.open(tmp_path / "bot.sqlite3"))
        settings = SlackSettings(slack.bot_token, slack.app_token, "", slack.api_url)
        api = await stack.enter_async_context(open_api(settings))
        chat = SlackChat(api, await api.identify(), store, Redactor([]), Recorder(None, Redactor([])))
        yield SimpleNamespace(slack=slack, store=store, api=api, chat=chat)


def begin(desk, channel="CRESEARCH"):
    root = desk.slack.post(channel, "UALICE", None, text="a question")
    thread = desk.store.threads.open(channel, root.ts, "UALICE", root.ts)
    return root, thread, desk.store.turns.begin(thread.id, "UALICE")


def shown(desk, root):
    return [message.content for message in desk.slack.replies(root)]


async def test_a_burst_is_streamed_then_posted_and_updated_then_posted_whole_and_meets_no_429(desk):
    def count(method):
        return sum(call.method == method for call in desk.slack.calls)

    async def answer(number):
        root, thread, turn = begin(desk, f"C{number}")
        async with desk.chat.reply(thread, turn, 1.0) as reply:
            reply.show("First, ")
            await desk.slack.until(lambda: count("chat.startStream") + count("chat.postMessage") >= 18 + 35)
            await reply.finish(f"First, then {number}.")
        return shown(desk, root)

    assert await asyncio.gather(*map(answer, range(80))) == [[f"First, then {number}."] for number in range(80)]
    assert (count("chat.startStream"), count("chat.postMessage"), count("chat.update")) == (18, 62, 35)
    assert [call.error for call in desk.slack.calls if call.error] == []


async def test_after_a_429_a_card_goes_ahead_of_text_that_waited_longer(desk):
    def post(text, **how):
        return desk.api.call("chat.postMessage", channel="CRESEARCH", text=text, **how)

    desk.slack.fail("chat.postMessage", 429)
    with pytest.raises(SlackBusy):
        await post("growing", wait=False)
    await asyncio.gather(post("text"), post("card", urgent=True))
    assert [message.text for message in desk.slack.channel("CRESEARCH")] == ["card", "text"]


@pytest.mark.parametrize("second", ["Shorter.", THREE_PAGES.upper() + "\n" + "D" * 7000, ""], ids=len)
async def test_a_second_attempt_takes_over_the_messages_of_the_first(desk, second):
    root, thread, turn = begin(desk)
    async with desk.chat.reply(thread, turn, 1.0) as reply:
        reply.show(THREE_PAGES + " ")
        await desk.slack.until(lambda: len(shown(desk, root)) == 3)
        desk.slack.fail("chat.stopStream", "dropped")  # as after a crash, the last page is left streaming
    async with desk.chat.reply(thread, turn, None) as reply:
        await reply.finish(second)
    assert shown(desk, root) == second.split()
    assert not any(message.streaming for message in desk.slack.thread(root))


async def test_a_card_is_not_taken_for_an_unfinished_answer_even_if_slack_dropped_its_metadata(desk):
    root, thread, turn = begin(desk)
    card = desk.slack.post(root.channel, desk.slack.bot_user, root.ts, text="A card.")
    desk.store.outbox.draw(thread.id, Kind.REQUEST, 1)
    desk.store.outbox.mark_posted(desk.store.outbox.get(1), card.channel, card.ts)
    async with desk.chat.reply(thread, turn, None) as reply:
        await reply.finish("The answer.")
    assert shown(desk, root) == ["A card.", "The answer."]


async def test_text_that_the_model_takes_back_is_replaced(desk):
    root, thread, turn = begin(desk)
    async with desk.chat.reply(thread, turn, 1.0) as reply:
        reply.show("A reply that broke off, ")
        await desk.slack.until(lambda: shown(desk, root))
        await reply.finish("Its retry.")
    assert shown(desk, root) == ["Its retry."]


async def test_an_answer_is_posted_even_if_slack_will_not_let_us_look_for_a_lost_copy(desk):
    root, thread, turn = begin(desk)
    desk.slack.scopes.remove("channels:history")
    async with desk.chat.reply(thread, turn, None) as reply:
        await reply.finish("Here.")
    assert shown(desk, root) == ["Here."]


async def test_notices_and_files_arrive_once_and_cannot_ping(desk):
    root, thread, _ = begin(desk)
    slack, outbox = desk.slack, desk.store.outbox
    for method, fault in [("chat.postMessage", "lost"), ("upload", 500), ("files.completeUploadExternal", "lost")]:
        slack.fail(method, fault)
    hostile = "<!channel> <@UBOB> @here http://a.invalid"
    outbox.notice(thread.id, "log", Notice("The log:", hostile, table=[["name"], [hostile]]))
    outbox.file(thread.id, "chart", "chart.png", b"a chart")
    sending = asyncio.create_task(OutboxSender(desk.chat.poster, desk.store, {}, False, Words("en")).lanes.run())
    await slack.until(lambda: all(outbox.get(id).ts or outbox.get(id).body == {} for id in (1, 2)))
    sending.cancel()
    await asyncio.wait([sending])
    notice, upload = slack.replies(root)
    assert (notice.content.count(hostile), [file.data for file in upload.files]) == (2, [b"a chart"])
    assert (slack.faults_left, slack.pings, slack.fetches) == (0, [], [])


@pytest.mark.slow
async def test_a_notice_reaches_a_thread_the_top_of_a_channel_or_a_person_once_though_slacks_reply_is_lost(desk):
    root, thread, _ = begin(desk)
    slack, outbox = desk.slack, desk.store.outbox
    sending = asyncio.create_task(OutboxSender(desk.chat.poster, desk.store, {}, False, Words("en")).lanes.run())
    outbox.notice("UBOB", "hello", Notice("Hello."))
    for to in (thread.id, "CRESEARCH", "UBOB"):
        await slack.until(lambda: not outbox.is_behind(urgent_only=False))
        slack.fail("chat.postMessage", "lost")
        outbox.notice(to, "news", Notice("News."))
    await slack.until(lambda: not outbox.is_behind(urgent_only=False))
    sending.cancel()
    await asyncio.wait([sending])
    assert shown(desk, root) == ["News."] and slack.faults_left == 0
    assert [message.content for message in slack.channel("CRESEARCH")] == ["a question", "News."]
    assert [message.content for message in slack.channel("DUBOB")] == ["Hello.", "News."]


async def send_all(desk):
    """With a clock that runs fast, so that a row's rests are over at once."""
    outbox, clock = desk.store.outbox, itertools.count(time.time(), 100)
    desk.store.now = lambda: next(clock)
    sender = OutboxSender(desk.chat.poster, desk.store, {}, False, Words("en"))
    sending = asyncio.create_task(sender.lanes.run())
    await desk.slack.until(lambda: not outbox.is_behind(urgent_only=False))
    sending.cancel()
    await asyncio.wait([sending])


@pytest.mark.parametrize(
    ("method", "error", "tries"),
    [
        ("files.getUploadURLExternal", "storage_limit_reached", 1),
        ("files.getUploadURLExternal", "file_uploads_disabled", 1),
        ("files.completeUploadExternal", "file_type_not_allowed", 1),
        ("files.completeUploadExternal", "invented_tomorrow", 4),
        ("upload", 413, 4),
    ],
)
async def test_a_refused_file_is_soon_given_up_and_its_thread_is_told_why(desk, method, error, tries):
    root, thread, _ = begin(desk)
    desk.slack.fail(method, error, times=None)
    desk.store.outbox.file(thread.id, "chart", "chart.png", b"a chart")
    await send_all(desk)
    [notice] = shown(desk, root)
    assert "would not take the file `chart.png`" in notice and notice.endswith(str(error))
    assert sum(call.method == method for call in desk.slack.calls) == tries


async def test_a_refused_notice_is_told_in_plain_words_or_else_privately_and_slacks_detail_is_logged(desk, caplog):
    root, thread, _ = begin(desk)
    desk.store.outbox.notice(thread.id, "wide", Notice("The figures.", table=[["cell"]]))
    desk.slack.fail("chat.postMessage", "invalid_blocks")
    await send_all(desk)
    [notice] = shown(desk, root)
    assert notice.endswith("invalid_blocks\nThe figures.")

    desk.slack.fail("chat.postMessage", "restricted_action_thread_locked", times=None)
    desk.store.outbox.notice(thread.id, "ended", Notice("It has ended."))
    await send_all(desk)
    [private] = [message for message in desk.slack.channel("CRESEARCH") if message.only_for == "UALICE"]
    assert private.content.endswith("restricted_action_thread_locked\nIt has ended.")

    desk.slack.scopes.remove("files:write")
    desk.store.outbox.file(thread.id, "chart", "chart.png", b"a chart")
    await send_all(desk)
    assert "files.getUploadURLExternal with missing_scope: files:write" in caplog.text


@pytest.mark.parametrize("has_agent_feature", [False, True])
async def test_a_stream_sets_a_status_only_with_the_agents_feature(desk, has_agent_feature):
    root, thread, turn = begin(desk)
    OutboxSender(desk.chat.poster, desk.store, {}, has_agent_feature, Words("en"))
    async with desk.chat.reply(thread, turn, 1.0) as reply:
        reply.show("First, ")
        await desk.slack.until(lambda: shown(desk, root))
        await reply.finish("First, and last.")
    [stop] = [call for call in desk.slack.calls if call.method == "chat.stopStream"]
    assert ("session_status" in stop.args) == has_agent_feature
