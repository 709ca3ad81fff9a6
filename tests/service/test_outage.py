"""The service at AXONX_URL is down when the bot starts, or goes down later."""

import asyncio

import pytest

from axonx_bot.sandbox.service import ScratchService, free_port
from axonx_bot.support.errors import SetupError
from tests.features.tasks.helpers import approve, command, endings, held, shows


@pytest.mark.slow
@pytest.mark.timeout(400)
async def test_the_thread_is_told_of_each_outage_and_the_bot_carries_on(world, tmp_path_factory):
    world.axonx = service = ScratchService(tmp_path_factory.mktemp("down"))
    await world.start()
    root = await world.mention("Anyone there?")
    await world.shown(root, "AxonX is not reachable. I have your message")

    with service:
        await world.quiet()
        assert world.answers(root) == ["OK."]
        _, card = await approve(world, thread=root, **held("cut-off"))
        await shows(world, card, "loss")
        _, waiting = await world.propose(thread=root, task="demo", task_name="later", x=1, y=2)

        await asyncio.to_thread(service.stop)
        assert (await world.use("list_task_ids", thread=root))[1] == "AxonX is not reachable"
        await world.shown(root, "AxonX is not reachable, so I could not look")
        await world.click(root.user, waiting, "Approve")
        await shows(world, waiting, "Not sent yet")

        await asyncio.to_thread(service.start)
        await world.quiet(tasks=True)
        assert "Ended by a stop or restart of AxonX" in card.content
        assert sorted(endings(world, root)) == [
            "@Alice `base#demo#later` succeeded.",
            "@Alice `base#slow#cut-off` was ended by a stop or restart of the AxonX service.",
        ]
        assert "base#demo#later" in (await world.use("list_task_ids", thread=root))[1]


@pytest.mark.slow
async def test_commands_say_in_the_bots_language_that_axonx_is_down(world):
    await world.start(env={"AXONX_URL": f"http://127.0.0.1:{free_port()}"}, axonx_config={"language": "zh"})
    for text in ("tasks", "status a", "machines", "submit", "submit demo"):
        assert await command(world, text) == "操作未成功：AxonX 无法连接"


async def test_a_wrong_token_stops_start_up_with_its_name(world):
    with pytest.raises(SetupError, match="AXONX_SERVICE_TOKEN"):
        await world.start(env={"AXONX_SERVICE_TOKEN": "not-the-token"})
