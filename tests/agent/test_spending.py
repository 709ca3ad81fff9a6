"""The caps. A request to the scripted model costs a little under a cent."""

import pytest

from axonx_bot.sandbox.model import call
from tests.world import ALICE

LOOK = call("list_machines")


@pytest.mark.parametrize(
    "settings",
    [{"spending": {"per_turn_usd": 0.03}}, {"agent": {"max_budget_usd": 0.03}, "spending": {"per_turn_usd": 5}}],
)
async def test_a_turn_stops_at_its_cap_and_the_next_has_its_own(world, settings):
    await world.start(**settings)
    world.model.on("loop", *[LOOK] * 30)
    root = await world.ask("loop")
    assert "reached its spending cap of $0.03" in world.transcript()
    cost = world.store.turns.get(1).cost_usd
    assert cost - cost / len(world.model.requests) < 0.03 <= cost

    world.model.on("short", LOOK, "Fine.")
    for _ in range(2):
        await world.ask("short", thread=root)
        assert world.answers(root)[-1].endswith("Fine.")
    assert world.transcript().count("spending cap") == 1


async def test_an_answer_that_ends_over_the_cap_is_not_called_stopped(world):
    await world.start(spending={"per_turn_usd": 0.001})
    root = await world.ask("one")
    await world.ask("two", thread=root)
    assert world.answers(root) == ["OK.", "OK."]
    assert "spending cap" not in world.transcript()


async def test_nested_turns_spend_from_the_same_cap(world):
    await world.start(agent={"job_tools": ["agent_chat"]}, spending={"per_turn_usd": 0.03})
    world.model.on("errand", "word " * 5000)
    world.model.on("delegate", *[call("agent_chat", message="errand")] * 2)
    await world.ask("delegate")
    assert sum(request.prompt == "errand" for request in world.model.requests) == 1


async def test_the_days_cap_outlives_a_restart_leaves_cards_working_and_ends_at_midnight(world):
    await world.start(spending={"per_day_usd": 0.01})
    noon = (43_200 - world.store.now()) % 86_400
    world.advance(noon)
    root, card = await world.propose(task="demo", x=1, y=2)
    await world.restart()

    other = await world.ask("hello")
    await world.shown(other, "today's spending cap of $0.01 is used up")
    await world.click(ALICE, card, "Reject")
    await world.shown(root, "Rejected")
    assert len(world.model.requests) == 2

    world.advance(43_200)
    await world.ask("and now?", thread=other)
    assert world.answers(other) == ["OK."]
