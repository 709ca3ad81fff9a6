"""A limit on the size of files makes writes really fail, as on a full disk."""

import resource
import sqlite3
import sys
from contextlib import closing, contextmanager
from unittest.mock import patch

import pytest

from axonx_bot.app import load_settings
from axonx_bot.store import Store
from axonx_bot.store.held_clicks import RESERVED_BYTES, HeldClick
from axonx_bot.support.errors import SetupError
from tests.cli import axonx_bot
from tests.features.plans.common import held_before_second_task, step
from tests.gate.common import EVE, REFUSED, events, form_fault, open_form, told, typed
from tests.world import ALICE, BOB

FIT = step("fit", inputs={"features": ["value", "value"]}, sweep={"epochs": [1, 2, 3]})


@contextmanager
def files_limited_to(size):
    """Python would keep bytecode that the limit had cut short, so it writes none meanwhile."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        with patch.object(sys, "dont_write_bytecode", True):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def full_disk():
    """The database's log is already longer than this limit, so no write fits."""
    return files_limited_to(RESERVED_BYTES)


def test_a_first_start_that_runs_out_of_room_at_any_point_says_so_and_the_next_one_works(tmp_path):
    for size in (0, 5000, 40_000, 150_000, 400_000):
        path = tmp_path / f"{size}.sqlite3"
        with pytest.raises(SetupError, match=r"is full .* Do not restore it"), files_limited_to(size), Store.open(path):
            pass
        with Store.open(path) as store:
            assert store.is_sound()


def test_a_locked_database_is_not_called_corrupt(tmp_path):
    path = tmp_path / "bot.sqlite3"
    with pytest.raises(SetupError, match="is locked by another process"), Store.open(path) as store:
        store.stop_waiting_for_locks()
        with closing(sqlite3.connect(path, autocommit=True)) as other:
            other.execute("BEGIN IMMEDIATE")
            store.sync()


@pytest.mark.slow
@pytest.mark.parametrize("command", ["run", "doctor", "audit"])
async def test_each_command_names_a_full_disk_in_one_line(world, command):
    world.configure()
    with Store.open(load_settings().database):
        pass
    limited = ("sh", "-c", 'ulimit -f 8; exec "$0" -B -m axonx_bot "$@"', sys.executable)
    done = await axonx_bot(world.folder, command, program=limited)
    said = done.out + done.err
    assert done.status == 1 and "is full or cannot be written" in said
    assert "Traceback" not in said and "from a backup" not in said


def test_held_clicks_keep_their_last_order_and_say_when_they_are_only_in_memory(tmp_path):
    pause, resume = (HeldClick(ALICE, name, "C1", None, "1:1:x", {}) for name in ("pause", "resume"))
    with Store.open(path := tmp_path / "bot.sqlite3") as store:
        for held in (pause, resume, pause):
            store.held_clicks.add(held)
        store.held_clicks.add(HeldClick(ALICE, "long", "C1", None, "2" * RESERVED_BYTES, {}))
        assert not store.held_clicks.is_on_disk
    with Store.open(path) as store:
        assert store.held_clicks.clicks == [resume, pause]
        assert store.must_wait(1) and not store.must_wait(11)


@pytest.mark.parametrize("is_restarted", [False, True])
@pytest.mark.slow
async def test_a_stop_that_cannot_be_stored_holds(bot, proxy, caplog, is_restarted):
    card, second = await held_before_second_task(bot, proxy, FIT)
    await bot.until(lambda: "Stop" in card.buttons)
    bot.slack.retry_delays = ()
    with full_disk():
        await bot.click(ALICE, card, "Stop")
        await told(bot, ALICE, "I have kept this")
        if is_restarted:
            second.release.set()
            await bot.stop()
    second.release.set()
    if is_restarted:
        await bot.start()
    await bot.quiet()
    assert len(proxy.received["submit"]) == 1 and "The plan was stopped." in card.content
    assert len(bot.told(ALICE)) == 1 and "send it again" not in caplog.text and "Traceback" not in caplog.text


async def test_on_a_full_disk_an_approval_is_held_and_a_form_and_a_command_are_refused(bot, proxy):
    _, card = await bot.propose(**REFUSED)
    await open_form(bot, ALICE, card, "Edit")
    await bot.quiet()
    with full_disk():
        await bot.slack.submit(ALICE, {"epochs": "7"})
        assert "nothing was done" in form_fault(bot, ALICE) and typed(bot, ALICE)["epochs"] == "7"
        await bot.slack.command(ALICE, "/axonx", "submit train")
        await told(bot, ALICE, "nothing was done")
        for _ in range(2):
            await bot.click(ALICE, card, "Approve")
        await told(bot, ALICE, "I have kept this")
        assert not proxy.received["submit"]
    await bot.quiet()
    assert len(proxy.received["submit"]) == 1 == bot.store.requests.last_id()
    assert "refused" not in events(bot)


async def test_a_click_that_meets_a_full_disk_after_it_was_stored_is_held_aloud_and_holds_its_request(world):
    await world.start(approvals={"approvers": [BOB]})
    _, card = await world.propose(**REFUSED)
    world.slack.fail("users.info", "hang")
    await world.slack.click(EVE, card, "Reject")
    await world.until(lambda: not world.slack.faults_left)
    with full_disk():
        world.slack.heal()
        await told(world, EVE, "I have kept this")
        assert world.store.must_wait(1) and not world.store.held_clicks.clicks
    await told(world, EVE, "not one of the people")
    assert not world.store.must_wait(1)


async def test_a_command_that_meets_a_full_disk_halfway_posts_its_line_once(bot):
    bot.slack.fail("chat.postMessage", "hang")
    await bot.slack.command(ALICE, "/axonx", "submit train")
    await bot.until(lambda: not bot.slack.faults_left)
    with full_disk():
        bot.slack.heal()
        await bot.until(lambda: bot.store.faults.disk_error)
    await bot.quiet()
    [root] = bot.slack.channel("CRESEARCH")
    assert "Approve" in bot.cards(root)[0].buttons


@pytest.mark.slow
async def test_a_mention_on_a_full_disk_is_held_aloud_and_answered_though_slack_has_given_up(bot):
    await bot.ask("hello")  # This makes the database's log long enough.
    bot.slack.retry_delays, bot.slack.ack_deadline = (), 3
    with full_disk():
        withdrawn = await bot.mention("never mind", BOB)
        root = await bot.mention("still there?")
        await told(bot, ALICE, "a restart would lose it")
        await told(bot, BOB, "a restart would lose it")
        await bot.slack.delete(withdrawn)
        await bot.slack.acked()
    await bot.until(lambda: bot.answers(root))
    await bot.quiet()
    assert bot.answers(root) == ["OK."] and len(bot.told(ALICE)) == 1
    assert not any("never mind" in request.prompt for request in bot.model.requests)
