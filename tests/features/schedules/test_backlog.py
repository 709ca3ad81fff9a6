"""An `after_task` schedule fires once for each success. The successes are records written into AxonX's workspace."""

import pytest

from axonx_bot.features.schedules import runner, triggers
from axonx_bot.features.schedules.store import Firings, Schedules
from axonx_bot.sandbox.run_records import write_run
from axonx_bot.sandbox.service import ScratchService
from tests.features.plans.common import propose
from tests.features.schedules.test_schedules import DAY, FAILING, firings
from tests.gate.common import click, events
from tests.world import ALICE


@pytest.fixture(scope="module")
def axonx(tmp_path_factory):
    """On the shared service, the runs of other tests would fire the schedule."""
    with ScratchService(tmp_path_factory.mktemp("axonx")) as service:
        yield service


@pytest.mark.slow
async def test_each_success_fires_in_turn_up_to_the_backlog_unless_the_schedule_merges(bot, proxy, monkeypatch):
    monkeypatch.setattr(triggers, "MAX_BACKLOG", 2)
    monkeypatch.setattr(runner, "MAX_FAILURES", 99)
    schedules = Schedules(bot.store)

    async def succeed_during_a_firing(name, count):
        """The firing cannot begin until Slack takes its message, so the later successes have to wait."""
        bot.slack.fail("chat.postMessage", "hang")
        write_run(bot.axonx.workspace, f"base#demo#{name}", "succeeded")
        await bot.until(lambda: Firings(bot.store).unfinished())
        for number in range(count):
            write_run(bot.axonx.workspace, f"base#demo#{name}-{number}", "succeeded")
        await bot.until(lambda: schedules.get(1).triggers + schedules.get(1).dropped == count)

    async def sent():
        bot.slack.heal()
        await bot.until(lambda: not (schedules.get(1).triggers or Firings(bot.store).unfinished()))
        await bot.quiet()
        return len(proxy.received["submit"])

    root, card = await propose(bot, FAILING, schedule={"after_task": "demo"})
    assert "once for each success, one firing at a time. Up to 10 successes can wait" in card.content
    await click(bot, ALICE, card, "Approve")
    await bot.until(lambda: bot.store.seen_runs.watched_since(""))

    await succeed_during_a_firing("burst", 4)
    assert await sent() == 3
    [warning] = [message for message in bot.slack.thread(root) if "which is its limit" in message.content]
    assert warning.pinged == {ALICE} and "base#demo#burst-" in warning.content
    assert (
        "Successes waiting: 1\nSuccesses that did not fire, because the backlog was full: 2" in firings(bot)[1].content
    )
    assert events(bot).count("schedule_missed") == 2

    with bot.store.write():
        bot.store.db.execute("UPDATE schedules SET merges = 1")  # This is what the migration does to an old one.
    await succeed_during_a_firing("merged", 4)
    assert await sent() == 5 and "this run stands for them all" in firings(bot)[-1].content
    await bot.until(lambda: "share one firing" in card.content)

    bot.advance(29 * DAY)
    await click(bot, ALICE, await bot.shown(root, "ends on"), "Ask to renew")
    renewal = bot.cards(root)[-1]
    assert "Request 1 merges successes into one firing, and this one does not" in renewal.content
    await click(bot, ALICE, renewal, "Approve")
    assert "once for each success" in renewal.content and not schedules.get(1).merges

    await succeed_during_a_firing("paused", 2)
    await bot.click(ALICE, renewal, "Pause")
    await bot.until(lambda: schedules.get(1).state == "paused")
    assert await sent() == 5 and "Successes that were waiting, and will not fire: 2" in renewal.content
