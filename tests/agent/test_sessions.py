"""A thread is one session, which is counted, listed, resumed, and replaced only when it has to be."""

import asyncio
import json

import pytest
from axonx import Application

from axonx_bot.agent import agent_config
from axonx_bot.sandbox.model import Step, call
from tests.agent.helpers import agent_of, job, row, transcript_path, write
from tests.world import ALICE, BOB

NEW_SESSION = "so I started a new one"
AWKWARD = "a\u2028b\u2029c\x85d\x0be\x0cf\x1cg\x00h\ri\ufeffj\U0001f4c8"


async def test_studio_lists_one_session_for_each_thread_and_sqlite_has_its_figures(world, shared):
    before = {session["session_id"] for session in await job(world, "list_agent_sessions", limit=200)}
    await world.start(env=shared)
    first = await world.ask("how is the backtest?")
    await world.ask("and now?", user=BOB, thread=first)
    spent = [request.size // 4 for request in world.model.requests]
    world.model.on("break", Step(error=(400, "no")))
    world.model.on("a check of the connection", Step(error=(400, "no")))
    second = await world.ask("break", user=BOB)
    await world.stop()
    await world.start()

    listed = {s["session_id"]: s["summary"] for s in await job(world, "list_agent_sessions", limit=200)}
    assert {key: title for key, title in listed.items() if key not in before} == {
        row(world, first).session_id: "Slack: how is the backtest?",
        row(world, second).session_id: "Slack: break",
    }
    thread = row(world, first)
    assert (thread.started_by, thread.channel, thread.ts, thread.turns) == (ALICE, "CRESEARCH", first.ts, 2)
    assert thread.created_at < thread.active_at
    assert (thread.input_tokens, thread.output_tokens) == (sum(spent), 2)
    assert thread.cost_usd == pytest.approx((3 * sum(spent) + 15 * 2) / 1e6)


async def test_no_character_makes_a_session_unreadable(world, axonx, shared, tmp_path):
    path = axonx.workspace / f"{tmp_path.name}.txt"
    write(path, f"file {AWKWARD}")
    await world.start(env=shared)
    odd_call = call("status", task_id=f"call {AWKWARD} \ud83d")
    world.model.on("message a", call("preview_file", path=path.name), odd_call, f"answer {AWKWARD} \udc00 end")
    root = await world.ask(f"message {AWKWARD} \ud800")
    path.unlink()
    session_id = row(world, root).session_id
    await world.restart()
    await world.ask("again", thread=root)

    assert row(world, root).session_id == session_id
    assert world.answers(root)[-1] == "OK."
    in_studio = json.dumps(await job(world, "get_agent_session", session_id=session_id), ensure_ascii=False)
    for source in ("message", "file", "call", "answer"):
        assert f"{source} a\u2028b\u2029c\x85d" in world.model.requests[-1].text
        assert f"{source} a\u2028b\u2029c\x85d" in in_studio


@pytest.mark.parametrize(
    "content",
    [
        None,
        '{"type": "user", "mess',
        pytest.param('{"type": "queue-operation"}\n', marks=pytest.mark.slow),
    ],
)
async def test_a_session_that_cannot_be_resumed_is_replaced_from_the_thread(bot, workspace, content):
    bot.model.on("alpha", "Noted as 0.37.")
    root = await bot.ask("remember alpha")
    await bot.propose(task="demo", x=1, y=2, thread=root)
    old = row(bot, root).session_id
    path = transcript_path(workspace, old)
    path.unlink() if content is None else path.write_text(content)

    bot.model.on("what was it?", "Still here.")
    await bot.ask("what was it?", thread=root)
    prompt = bot.model.requests[-1].prompt
    assert all(words in prompt for words in ("remember alpha", "Noted as 0.37.", "Request 1 (submit"))
    assert row(bot, root).session_id not in (old, None)
    assert bot.answers(root)[-1] == "Still here."
    await bot.ask("thanks", thread=root)
    assert "remember alpha" not in bot.model.requests[-1].prompt
    assert bot.transcript().count(NEW_SESSION) == 1


async def test_a_turn_that_studio_added_is_seen_by_the_next_one(bot):
    root = await bot.ask("from Slack")
    settings = bot.bot.settings
    studio = Application(
        workspace_dir=str(settings.axonx.workspace),
        log_to_console=False,
        log_to_file=False,
        components={"agent": {"default": agent_config(settings).component}},
    )
    await studio.start()
    await studio.context.components["agent"]["default"].reply("from Studio", session_id=row(bot, root).session_id)
    await studio.close()

    await bot.ask("back in Slack", thread=root)
    assert all(words in bot.model.requests[-1].text for words in ("from Slack", "from Studio"))
    assert NEW_SESSION not in bot.transcript()


async def test_a_stopped_turn_keeps_its_session_and_its_process(bot):
    bot.model.on("ramble", Step(["The first words.", " The rest."], hold=asyncio.Event(), thinking=""))
    root = await bot.mention("ramble")
    await bot.shown(root, "The first words")
    process = agent_of(bot, root)
    await bot.ask("stop", thread=root)
    await bot.ask("next", thread=root)
    assert bot.answers(root) == ["The first words.", "OK."]
    assert "ramble" in bot.model.requests[-1].text
    assert agent_of(bot, root) == process
    assert row(bot, root).cost_usd == pytest.approx(sum(3 * (r.size // 4) + 15 for r in bot.model.requests) / 1e6, 0.01)
