"""A turn ends at `turns.max_requests`, whatever the model does."""

import asyncio

import pytest

from axonx_bot.sandbox.model import Step, call
from tests.agent.helpers import decide
from tests.world import ALICE

LOOK = call("list_machines")
NOTICE = "this turn took too many steps"


async def test_a_model_that_calls_tools_for_ever_is_warned_and_then_stopped(world, caplog):
    await world.start(turns={"max_requests": 3}, agent={"job_tools": ["list_machines", "submit", "agent_chat"]})
    requests = world.model.requests
    world.model.on("loop", LOOK, LOOK, *[call("submit", task="demo", x=1, y=2)] * 9)
    root = await world.ask("loop")
    assert len(requests) == 3
    assert ["no more tools" in result for result in requests[-1].results] == [False, True]
    assert world.transcript().count(NOTICE) == 1
    assert not world.cards(root)
    assert world.store.turns.get(1).input_tokens == sum(request.size // 4 for request in requests)

    world.model.on("invent", *[call("no_such_tool")] * 9)
    await world.ask("invent", thread=root)
    assert (len(requests), world.transcript().count(NOTICE)) == (6, 2)

    world.model.on("delegate", call("agent_chat", message="loop"), "It did not finish.")
    await world.ask("delegate", thread=root)
    assert (len(requests), world.answers(root)[-1]) == (9, "It did not finish.")

    hold = asyncio.Event()
    world.model.on("ponder", Step(["Well, ", "never."], hold=hold))
    await world.slack.say(ALICE, "ponder", thread=root)
    await world.shown(root, "Well,")
    await world.ask("stop", thread=root)
    assert world.transcript().count(NOTICE) == 2
    assert "The model failed" not in caplog.text


@pytest.mark.slow
async def test_a_subagents_requests_count_too(world):
    helper = {"description": "Looks things up.", "prompt": "Look."}
    await world.start(turns={"max_requests": 5}, agent={"tools": ["Agent"], "agents": {"helper": helper}})
    world.model.on("errand", *[LOOK] * 50)
    world.model.on("delegate", call("Agent", subagent_type="helper", description="Look", prompt="errand"))
    root = await world.mention("delegate")
    await decide(world, root, 1, "Approve")
    await world.shown(root, NOTICE)
    assert len(world.model.requests) <= 6
