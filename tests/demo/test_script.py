"""The demo's script, through the whole bot."""

import pytest

from axonx_bot.sandbox.demo import script
from axonx_bot.sandbox.demo.launch import SETTINGS
from tests.world import BOB


@pytest.mark.slow
async def test_the_script_answers_from_what_the_tools_return(world):
    world.model.respond = script.respond
    await world.start(**SETTINGS)

    async def reply(text):
        await world.ask(text, thread=root)
        return world.answers(root)[-1]

    root = await world.ask("how is the machine?")
    assert f"**{world.axonx.call('machine_status')['cpu']['total_cores']} cores**" in world.answers(root)[-1]
    assert "could not propose `train` for **5000 epochs**" in await reply("train for 5,000 epochs")
    assert "`train` for **10 epochs**" in await reply("Can you train it?")
    assert "I am a script" in await reply("你好")

    await reply("a slow job of 0 seconds that fails")
    await world.click(BOB, world.cards(root)[-1], "Approve")
    await world.quiet(tasks=True)
    assert world.answers(root)[-1] == "Ask me why, and I will read its log."
    assert "failed with **RuntimeError: The model diverged.**" in await reply("why did it fail?")

    await reply("a slow job")
    await world.click(BOB, world.cards(root)[-1], "Approve")
    await world.shown(root, "Running")
    assert "I have proposed cancelling `base#slow#" in await reply("cancel it")
    await world.click(BOB, world.cards(root)[-1], "Approve")
    await world.quiet(tasks=True)
    assert world.answers(root)[-1] == "What would you like to run next?"
