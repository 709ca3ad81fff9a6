"""`tasks.max_running` bounds the Tasks of all plans on a machine."""

import asyncio
from collections import Counter
from types import SimpleNamespace

import pytest

from axonx_bot.features.plans.endings import PlanEndings
from axonx_bot.gate.due_steps import without_room
from axonx_bot.gate.kinds import Kinds
from tests.features.plans.common import mentions, propose, step
from tests.features.tasks.helpers import approve, held, job, release, shows, unique
from tests.gate.common import click
from tests.gate.test_waits import ten_minutes_after
from tests.world import ALICE


def sent(limit, ready, active):
    """Each ready step is its request's number and its machine. A lower number has waited longer."""
    line = [
        SimpleNamespace(
            request=SimpleNamespace(card_number=number, kind="plan", changed_at=number),
            step=SimpleNamespace(id=id),
            action=SimpleNamespace(starts_task=True, target=target),
        )
        for id, (number, target) in enumerate(ready)
    ]
    requests = SimpleNamespace(active_steps=lambda kind, target: Counter(active.get(target, {})))
    kinds = Kinds(None, None)
    kinds.add(SimpleNamespace(name="plan", max_running=limit))
    left_out = without_room(line, requests, kinds)
    return [one for id, one in enumerate(ready) if id not in left_out]


def test_free_places_are_shared_out_on_each_machine_and_zero_lifts_the_bound():
    greedy = [(1, "")] * 1000 + [(2, "")] * 1000 + [(3, "")] + [(3, "far")] * 9
    assert Counter(sent(8, greedy, {})) == {(1, ""): 4, (2, ""): 3, (3, ""): 1, (3, "far"): 8}
    assert sent(8, greedy, {"": {1: 7}, "far": {4: 9}}) == [(2, "")]
    assert sent(1, [(2, ""), (1, "")], {}) == [(1, "")]
    assert sent(0, greedy, {"": {1: 70}}) == greedy


@pytest.mark.slow
async def test_plans_take_turns_say_why_they_wait_and_hold_back_no_single_submit(world, proxy):
    await world.start(tasks={"max_running": 1, "follow_up": False})
    file, single, most = unique("go"), unique("single"), []
    proxy.on_call = lambda job, _: (
        job == "submit" and most.append(world.store.requests.active_steps(["plan"], "").total())
    )

    async def approved(*notes):
        wait = step("wait", "slow", inputs={"seconds": 170, "until_file": file}, sweep={"note": list(notes)})
        root, card = await propose(world, wait, max_parallel=1000)
        await click(world, ALICE, card, "Approve")
        return root, card

    _, first = await approved("a1", "a2")
    await shows(world, first, "▶️ Running 1 · 🕒 Waiting for room 1")
    lapsing_root, lapsing = await approved("never")
    await shows(world, lapsing, "Waiting for room on local")
    assert "together run at most 1 Task at once" in lapsing.content
    await ten_minutes_after(world, ("request", "2 room"))
    await world.shown(lapsing_root, "for room on this machine")
    world.advance(86400)
    await shows(world, lapsing, "The approval lapsed while it waited for room")
    await world.quiet()
    assert mentions(world, lapsing_root)[-1] == "@Alice request 2 expired, and did not run."

    await approved("b1", "b2")
    await approve(world, **held(single, note="single"))
    await world.restart()
    release(world.axonx, single)
    release(world.axonx, file)
    await world.quiet(tasks=True)
    assert [one["note"] for one in proxy.received["submit"]] == ["a1", "single", "a2", "b1", "b2"]
    assert max(most) == 1


@pytest.mark.slow
async def test_a_step_that_waits_for_its_source_takes_no_place_and_then_waits_its_turn(world, proxy):
    await world.start(tasks={"max_running": 1, "follow_up": False})
    source, file = unique("source"), unique("go")
    task_id = (await job(world.axonx, "submit", **held(source)))["task_id"]
    _, first = await propose(world, step("fit", sources=[task_id]))
    _, second = await propose(world, step("wait", "slow", inputs={"seconds": 170, "until_file": file}))
    for card in (first, second):
        await world.click(ALICE, card, "Approve")
    await shows(world, second, "Running 1")
    release(world.axonx, source)
    await shows(world, first, "Waiting for room")
    assert len(proxy.runs) == 1
    release(world.axonx, file)
    await shows(world, first, "Succeeded 1")


@pytest.mark.slow
async def test_a_plan_that_waits_is_not_read_again_until_something_is_committed(bot, monkeypatch):
    await propose(bot, step("fit"))
    _, waiting = await propose(bot, step("next", sources=[bot.store.requests.get(1).action.task_id]))
    looks, commits, redraw = [], [], PlanEndings._redraw_related
    monkeypatch.setattr(PlanEndings, "_redraw_related", lambda self, one: looks.append(one.id) or redraw(self, one))
    await bot.click(ALICE, waiting, "Approve")
    await bot.until(lambda: looks)
    committed = bot.store.listen()
    looks.clear()
    for _ in range(20):
        await asyncio.sleep(0.1)
        commits.append(committed.is_set())
        committed.clear()
    assert len(looks) <= 2 * sum(commits) + 1 < 15
