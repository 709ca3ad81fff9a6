"""`kill -9` of the real process in each stage of a study, counting what the real AxonX is sent."""

import asyncio

import pytest

from axonx_bot.sandbox.model import Step, call
from tests.features.studies.common import (
    answers,
    begin,
    ending,
    holding,
    on_turn,
    openings,
    row,
    searches,
    states,
    study,
)
from tests.features.tasks.helpers import files
from tests.gate.common import events
from tests.world import ALICE

pytestmark = [pytest.mark.slow, pytest.mark.timeout(400)]


async def test_a_study_that_is_killed_in_each_stage_runs_each_trial_once_and_opens_once(world, proxy):
    killed_in = []

    async def kill():
        await world.process.kill()
        killed_in.append(row(world).state)

    await world.spawn()
    steps = [{"name": "first", "task": "demo", "inputs": {"x": 1, "y": 1}}]
    root, card = await world.propose("submit_study", **study(steps=steps, max_parallel=1))
    sending = proxy.spoil("submit", hold=True)
    await world.click(ALICE, card, "Approve")
    await sending.reached.wait()
    await kill()

    on_turn(world, 0, holding(1, 2), Step(hold=asyncio.Event()))
    sending = proxy.spoil("submit", hold=True)
    await world.spawn()
    await sending.reached.wait()
    await kill()

    on_turn(world, 2, holding(2), call("finish_study", trial=2), Step(hold=asyncio.Event()))
    await world.spawn()
    await world.until(lambda: row(world).ending and "has ended" in answers(world)[-1])
    await kill()
    assert not openings(proxy)

    sending = proxy.spoil("submit", hold=True)
    await world.spawn()
    await sending.reached.wait()
    await kill()

    await world.spawn()
    await ending(world, root)
    assert killed_in == ["preparing", "searching", "closing", "opening"] and states(world) == ["scored"] * 2
    assert [one.get("holding_days") for one in proxy.received["submit"]] == [None, 1, 2, 2]
    assert len(openings(proxy)) == events(world).count("holdout_opened") == 1
    assert row(world).verdict and len(files(world, root)) == 2


async def test_a_turn_that_is_killed_still_counts_against_the_cost(world):
    await world.spawn(studies={"max_cost": 0.001})
    on_turn(world, 0, Step(["Let me ", "think."], hold=asyncio.Event()))
    root, _ = await begin(world)
    await world.until(lambda: searches(world) and row(world).cost_usd)
    await world.process.kill()
    await world.spawn()
    assert "The limit on cost ended the search" in (await ending(world, root)).content and len(searches(world)) == 1
    assert world.store.turns.cost_since(0) == pytest.approx(world.store.turns.get(1).cost_usd + row(world).cost_usd)
