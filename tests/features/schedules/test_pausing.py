"""Nothing starts on a schedule that has been paused, has ended or has lapsed."""

from datetime import UTC, datetime

import pytest

from axonx_bot.features.schedules.store import Firings, Schedules
from tests.features.plans.common import propose, step
from tests.features.schedules.test_schedules import DAY, FAILING, daily, firings
from tests.features.tasks.helpers import release, unique
from tests.gate.common import click, events, told
from tests.world import ALICE


@pytest.mark.slow
async def test_a_firing_that_waits_for_room_or_for_its_machine_never_starts_after_pause_or_end(world, proxy, axonx):
    await world.start(tasks={"max_running": 1, "follow_up": False})
    gate = unique("gate")
    root, card = await propose(world, FAILING, schedule=daily(world))
    await click(world, ALICE, card, "Approve")
    _, blocker = await propose(world, step("wait", "slow", inputs={"seconds": 170, "until_file": gate}), thread=root)
    await click(world, ALICE, blocker, "Approve")

    async def queued():
        before = len(firings(world))
        world.advance(DAY)
        [thread] = await world.until(lambda: firings(world)[before:])
        return await world.shown(thread, "Waiting for room")

    first = await queued()
    await click(world, ALICE, card, "Pause")
    await world.until(lambda: "*Stopped* by @Alice" in first.content and not Firings(world.store).unfinished())
    await click(world, ALICE, card, "Resume")

    second = await queued()
    check = proxy.spoil("get_task_definition", hold=True)
    release(axonx, gate)
    await check.reached.wait()
    await proxy.down()
    check.release.set()
    await world.until(lambda: world.store.requests.get(4).steps[0].delay)
    await world.click(ALICE, card, "End")
    await world.until(lambda: "schedule_ended" in events(world))
    await proxy.up()
    await world.until(lambda: "*Stopped* by @Alice" in second.content and not Firings(world.store).unfinished())
    assert [sent["task"] for sent in proxy.received["submit"]] == ["slow"]
    assert Schedules(world.store).get(1).failures == 0


async def test_a_lapsed_schedule_cannot_be_approved_whatever_the_clock_says(world):
    await world.start(approvals={"expires_after": "5d"})
    until = f"{datetime.fromtimestamp(world.store.now() + DAY, UTC):%Y-%m-%d}"
    _, card = await propose(world, FAILING, schedule=daily(world) | {"until": until})

    world.slack.fail("*", 503, times=None)
    world.leap(3 * DAY)
    await world.click(ALICE, card, "Approve")
    await world.until(lambda: len(events(world)) > 1)
    assert events(world) == ["proposed", "refused"]
    assert "unsure of the time" in list(world.store.audit.between(0, float("inf")))[-1].detail

    world.leap(-3 * DAY)
    world.advance(3 * DAY)
    world.slack.heal()
    await click(world, ALICE, card, "Approve")
    await told(world, ALICE, f"Its last day, {until}, has passed")
    assert card.content.startswith("🚫 *Not run*") and not Schedules(world.store).last_id()
