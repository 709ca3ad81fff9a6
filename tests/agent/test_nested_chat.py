"""`agent_chat` as a tool: a second session inside the bot, under the same gate."""

import re

from axonx_bot.sandbox.model import call
from tests.agent.helpers import row, write

AGENT = {"job_tools": ["agent_chat", "submit"]}


async def test_a_nested_turn_only_proposes_and_stays_in_its_thread(world, workspace):
    write(workspace / "note.txt", "the note's text")
    await world.start(agent=AGENT)
    world.model.on("an errand", call("submit", task="demo", x=1, y=2), "I have proposed it.")
    root, result = await world.use("agent_chat", message="/cost an errand @note.txt")
    nested = re.fullmatch(r"session_id: (\S+)\n\nI have proposed it\.", result)[1]
    assert [(p.state, p.requesters) for p in world.store.requests.open_in(1)] == [("pending", ("UALICE",))]
    assert world.store.turns.get(1).input_tokens == sum(request.size // 4 for request in world.model.requests)
    assert not any("the note's text" in request.text for request in world.model.requests)

    world.model.on("go on", call("agent_chat", message="myself", session_id=nested), lambda request: request.results[0])
    _, result = await world.use("agent_chat", message="go on", session_id=nested, thread=root)
    assert "no such idle session" in result
    assert "an errand" in world.model.requests[-2].text

    other = await world.ask("hello")
    for session_id in (nested, row(world, root).session_id, row(world, other).session_id):
        _, result = await world.use("agent_chat", message="what was said?", session_id=session_id, thread=other)
        assert "no such idle session" in result
    assert not any(request.prompt == "what was said?" for request in world.model.requests)

    await world.ask("forget", thread=root)
    assert not list(workspace.rglob(f"{nested}*"))


async def test_at_the_greatest_depth_it_fails_without_calling_the_model(world):
    await world.start(agent=AGENT)
    for depth in (1, 2, 3):
        world.model.on(f"depth {depth}", call("agent_chat", message=f"depth {depth + 1}"), lambda r: r.results[0])
    root = await world.ask("depth 1")
    assert world.answers(root)[0].endswith("Agent call chain is limited to 3 nested turns.")
    assert [re.search(r"depth (\d)", request.prompt)[1] for request in world.model.requests] == list("123321")
