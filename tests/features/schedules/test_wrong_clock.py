"""`leap` moves only the host's clock. `advance` moves Slack's too, as real time does."""

import json
import time

import pytest

from axonx_bot.features.schedules.store import Schedules
from axonx_bot.sandbox.service import free_port
from tests.features.plans.common import propose
from tests.features.schedules.test_schedules import DAY, FAILING, daily, firings, next_firing
from tests.gate.common import REFUSED, click, events
from tests.ops.test_running import get
from tests.world import ALICE


async def scheduled(world):
    root, card = await propose(world, FAILING, schedule=daily(world))
    await click(world, ALICE, card, "Approve")
    return root, card


@pytest.mark.slow
async def test_a_wrong_clock_fires_ends_expires_and_deletes_nothing_and_a_real_downtime_does(world, proxy, caplog):
    port = free_port()
    await world.start(monitor={"port": port}, keep_text_for="10d")
    root, schedule = await scheduled(world)
    _, pending = await world.propose(**REFUSED)

    async def reported(words):
        await world.until(lambda: words in caplog.text)
        status, text = await get(port, "/readyz")
        assert status == 503 and words in json.loads(text)["problems"]["clock"]
        caplog.clear()

    def assert_unharmed():
        assert not firings(world) and events(world) == ["proposed", "approved", "scheduled", "proposed"]
        assert world.store.threads.at(*root.thread_key).session_id

    world.slack.fail("auth.test", 503, times=None)
    world.leap(10 * DAY)
    await reported("is 10 days, 0:00:00 ahead of the last known time")
    world.slack.heal()
    await reported("so Slack's time is used")
    assert_unharmed()

    world.leap(355 * DAY)
    await world.restart()
    await reported("is 365 days, 0:00:00 ahead of Slack's")
    await world.ask("still there?", thread=root)
    assert_unharmed()
    assert "Active" in schedule.content and "Approve" in pending.buttons

    world.leap(-365 * DAY)
    await world.stop()
    world.advance(20 * DAY)
    await world.start()
    await world.until(lambda: proxy.received["submit"] and "expired" in events(world))
    assert (await get(port, "/readyz"))[0] == 200 and len(firings(world)) == 1


@pytest.mark.slow
async def test_after_a_suspend_nothing_is_sent_until_slack_confirms_the_time(bot, proxy):
    _, card = await bot.propose(**REFUSED)
    check = proxy.spoil("get_task_definition", hold=True)
    await bot.click(ALICE, card, "Approve")
    await check.reached.wait()
    bot.slack.fail("*", 503, times=None)
    bot.leap(2 * DAY)
    bot.slack.date = lambda: time.time() + 2 * DAY
    before = len(bot.slack.calls)
    check.release.set()
    await bot.until(lambda: sum(call.method == "auth.test" for call in bot.slack.calls[before:]) > 1)
    assert events(bot) == ["proposed", "approved"]
    bot.slack.heal()
    await bot.until(lambda: "expired" in events(bot))
    assert not proxy.received["submit"]


@pytest.mark.slow
async def test_what_a_clock_that_was_believed_left_in_the_future_is_mended_and_no_time_runs_twice(bot, proxy):
    root, _ = await scheduled(bot)
    early = await next_firing(bot, 2 * DAY)
    await bot.propose(**REFUSED)
    bot.store.outbox.fail(bot.store.outbox.last_id())
    with bot.store.write():
        bot.store.db["silent_machines"].insert({"target": "gone", "since": bot.store.now(), "error": ""})
    bot.advance(-2 * DAY)
    assert (await bot.shown(root, "may have missed times")).pinged == {ALICE}
    await bot.until(lambda: bot.store.requests.get(3).expires_at < bot.store.now() + DAY)
    assert bot.store.requests.get(3).expires_at > bot.store.now() + DAY - 300
    assert Schedules(bot.store).get(1).fired_until <= bot.store.now()
    ahead = {
        f"{table.name}.{column.name}"
        for table in bot.store.db.tables
        for column in table.columns
        if column.type == "REAL" and table.count_where(f"{column.name} > ?", [bot.store.now() + 300])
    }
    assert ahead == {"audit.at", "firings.at", "outbox.created_at", "requests.expires_at"}

    await next_firing(bot)
    again = await next_firing(bot)
    assert early.content.splitlines()[0] == again.content.splitlines()[0]
    await bot.shown(again, "it has already run, too early")
    assert len({sent["comment"] for sent in proxy.received["submit"]}) == len(proxy.received["submit"]) == 2
