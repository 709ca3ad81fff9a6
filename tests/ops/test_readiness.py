"""`/readyz` names each fault, and the bot carries on around it or after it."""

import asyncio
import json
import sqlite3

import pytest

from axonx_bot.conversation import Reception
from axonx_bot.ops import monitor
from axonx_bot.sandbox.service import free_port
from axonx_bot.store import Store, database
from axonx_bot.store.faults import CannotWrite, UnreadableRow
from axonx_bot.store.outbox import Notice
from axonx_bot.support.errors import SetupError
from tests.conversation.helpers import said
from tests.gate.common import REFUSED
from tests.ops.test_running import get
from tests.world import ALICE, BOB


@pytest.fixture
async def problems(world):
    """Starts the bot. `await problems("disk")` waits until `/readyz` names just these, and gives their causes."""
    port = free_port()
    await world.start(monitor={"port": port})

    async def named(*names):
        async with asyncio.timeout(30):
            while True:
                status, text = await get(port, "/readyz")
                body = json.loads(text)
                if body.get("problems", {}).keys() == set(names):
                    assert (status, body["slack"], body["axonx"]) == (503 if names else 200, True, True)
                    return body.get("problems") or body.get("waiting")
                await asyncio.sleep(0.05)

    return named


@pytest.mark.slow
async def test_an_idle_bot_notices_a_dead_token_and_its_repair_but_a_closed_channel_leaves_it_ready(
    world, problems, monkeypatch
):
    monkeypatch.setattr(monitor, "TOKEN_SECONDS", 0)
    monkeypatch.setattr(monitor, "DEAD_TOKEN_SECONDS", 0)
    world.slack.fail("*", "token_revoked", times=None)
    assert await problems("token") == {"token": "token_revoked"}
    world.slack.heal()
    await problems()

    world.slack.fail("chat.postMessage", "is_archived", times=None)
    world.store.outbox.notice("CRESEARCH", "news", Notice("News."))
    await world.until(lambda: sum(call.error == "is_archived" for call in world.slack.calls) == 2)
    assert await problems() == {"CRESEARCH": "is_archived"}


async def test_a_full_disk_is_named_and_what_was_missed_meanwhile_is_caught_up(world, problems):
    root, db = await world.ask("hello"), world.store.db
    world.slack.retry_delays = ()
    db.execute("VACUUM")
    db.execute("PRAGMA max_page_count = 1")  # which SQLite raises to the present size
    await world.slack.say(ALICE, "a long message " * 2000, thread=root)
    assert await problems("disk") == {"disk": "database or disk is full"}
    with pytest.raises(CannotWrite):
        world.store.try_disk()
    assert said(world, root) == ["OK."]

    db.execute("PRAGMA max_page_count = 1000000")
    await problems()
    await world.until(lambda: said(world, root) == ["OK.", "OK."])


@pytest.mark.slow
async def test_a_worker_that_keeps_failing_is_named_until_it_works_and_is_logged_once(
    world, problems, monkeypatch, caplog
):
    with monkeypatch.context() as broken:
        broken.setattr(Reception, "_next", lambda *_: 1 / 0)
        root = await world.mention("hello")
        assert await problems("workers") == {"workers": "Reception keeps failing with ZeroDivisionError"}
        assert caplog.text.count("Reception failed") == 1
    await problems()
    await world.shown(root, "OK.")


@pytest.mark.slow
async def test_unreadable_rows_are_named_and_logged_once_and_stop_nobody_else(world, problems, caplog):
    store = world.store
    await world.propose(**REFUSED, epochs=1)
    await world.propose(**REFUSED, epochs=2)
    root, card = await world.propose(**REFUSED, epochs=3, user=BOB)
    with store.write():
        store.db.execute("UPDATE requests SET votes = 'private {', state = 'approved' WHERE id = 1")
        store.db.execute("UPDATE requests SET state = 'approved' WHERE id = 2")
        store.db.execute('UPDATE steps SET action = \'{"kind": "private"}\' WHERE id = 2')
        store.outbox.notice(3, "broken", Notice("Lost."))
        broken = store.outbox.last_id()
        store.db.execute("UPDATE outbox SET body = CAST(x'ff' AS TEXT) WHERE id = ?", [broken])

    await world.click(BOB, card, "Approve")
    await world.until(lambda: store.requests.get(3).status == "failed")
    await world.until(lambda: any(message.pinged == {BOB} for message in world.slack.thread(root)))
    named = (await problems("rows"))["rows"].split(", ")
    assert sorted(named) == [f"outbox {broken}", "requests 1", "steps 2"]
    assert caplog.text.count("row 1 of requests cannot be read") == 1 and "private" not in caplog.text
    with pytest.raises(UnreadableRow):
        store.requests.get(2)

    with store.write():
        store.db.execute("UPDATE requests SET votes = '[]', state = 'pending' WHERE id = 1")
        store.db.execute("DELETE FROM steps WHERE id = 2")
        store.db.execute('UPDATE outbox SET body = \'{"text": "Mended."}\' WHERE id = ?', [broken])
    await problems()
    await world.shown(root, "Mended.")


@pytest.mark.slow
async def test_a_corrupt_database_is_named(world, problems):
    await world.ask("hello")
    store = world.store
    [(page,)] = store.db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'audit'")
    store.purge()
    shell = (
        f"dd if=/dev/zero of=.axonx/agent/slack-bot.sqlite3 bs=4096 seek={page - 1} count=1 conv=notrunc status=none"
    )
    await (await asyncio.create_subprocess_exec(*shell.split())).wait()  # closing it here would drop SQLite's locks
    await store.check_integrity()
    assert await problems("database") == {"database": "corrupt; restore it from a backup"}

    store.faults.corruption = ""
    store.db.execute("PRAGMA shrink_memory")
    with pytest.raises(sqlite3.DatabaseError):
        store.audit.last_id()
    await problems("database")


def test_an_sqlite_that_is_too_old_is_refused_by_name(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "OLDEST_SQLITE", (99, 0))
    wanted = f"has SQLite {sqlite3.sqlite_version}; use a Python that has SQLite 99.0 or later"
    with pytest.raises(SetupError, match=wanted), Store.open(tmp_path / "bot.sqlite3"):
        pass
