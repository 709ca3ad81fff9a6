"""Approved plans, with real Tasks."""

import re

import pytest

from axonx_bot.sandbox.service import ScratchService
from axonx_bot.sandbox.transcript import steady
from tests.features.plans.common import mentions, propose, refusal, step
from tests.features.tasks.helpers import command_card, files, held, job, release, unique
from tests.gate.common import button_value, click, edit, events, run_elsewhere
from tests.sandbox.replay.test_round_trip import replayed
from tests.world import ALICE


def waiting(name, file, **inputs):
    return step(name, "slow", inputs={"seconds": 170, "until_file": file, **inputs})


async def test_a_sweep_on_an_existing_source_ends_in_one_ranking_one_mention_and_one_turn(bot, research):
    sweep = step("test", "backtest_model", sources=[research.predictions], sweep={"holding_days": [1, 5]})
    root, card = await propose(bot, sweep)
    asked = len(bot.model.requests)
    await bot.click(ALICE, card, "Approve")
    await bot.quiet(tasks=True)
    assert "*Finished.*" in card.content and "✅ Succeeded · `test holding_days=5`" in card.content
    assert mentions(bot, root) == ["@Alice request 1 has ended: 2 of 2 Tasks succeeded."]
    assert [file.name for file in files(bot, root)] == ["comparison.png"]
    [turn] = bot.model.requests[asked:]
    assert "The plan has ended." in turn.prompt and "Net Sharpe" in turn.prompt
    assert events(bot).count("task_succeeded") == 2


@pytest.mark.slow
async def test_a_failure_skips_its_dependants_the_rest_goes_on_and_run_the_rest_reuses_what_exists(bot, proxy):
    fit = step("fit", "slow", sources=["data"], inputs={"seconds": 0}, sweep={"fail": [True, False]})
    root, card = await propose(bot, step("data"), fit, step("test", sources=["fit"]))
    await bot.click(ALICE, card, "Approve")
    await bot.quiet(tasks=True)
    assert "✅ Succeeded 3 · ❌ Failed 1 · 🚫 Skipped 1" in card.content and len(proxy.runs) == 4
    first, last = mentions(bot, root)
    assert "`R2` did not succeed" in first and "The model diverged" in first and "3 of 5" in last

    await click(bot, ALICE, card, "Run the rest")
    rest = bot.cards(root)[-1]
    assert "`fit` · 1 × `slow` on `local` · reads `R1`" in rest.content and "A plan of 2 Tasks" in rest.content
    await bot.click(ALICE, rest, "Edit")
    await bot.until(lambda: ALICE in bot.slack.modals)
    await bot.slack.submit(ALICE, {"fit": "seconds: 0"})
    await bot.quiet()
    await bot.click(ALICE, rest, "Approve")
    await bot.quiet(tasks=True)
    assert "✅ Succeeded 2" in rest.content and len(proxy.runs) == 6
    table = [m.content for m in bot.slack.thread(root) if bot.has_key(m, "notice")][-1]
    assert "`fit fail=false`" in rest.content, "the label follows the edit"
    assert len(set(re.findall(r"\bR\d+", table))) >= 3, "the result counts the first plan's Tasks too"
    assert card.buttons == ["Show all"] and "Request 2 has taken over the rest" in card.content
    await bot.slack.press(ALICE, card, "rest", button_value(card))
    await bot.quiet()
    assert "Request 2 has taken over the rest" in bot.told(ALICE)[-1] and bot.cards(root)[-1] is rest


@pytest.mark.slow
async def test_no_more_than_max_parallel_run_and_after_stop_one_request_cancels_them(bot, proxy):
    root, card = await propose(bot, waiting("wait", unique("never")) | {"sweep": {"note": list("abcd")}})
    await bot.click(ALICE, card, "Approve")
    await bot.until(lambda: "▶️ Running 2 · 🕒 Waiting 2" in card.content)
    await click(bot, ALICE, card, "Stop")
    await bot.until(lambda: "Cancel running Tasks" in card.buttons)
    await click(bot, ALICE, card, "Cancel running Tasks")
    assert not proxy.received["cancel"]
    await bot.click(ALICE, bot.cards(root)[-1], "Approve")
    await bot.quiet(tasks=True)
    assert "*Stopped* by @Alice" in card.content and "🛑 Cancelled 2 · 🚫 Skipped 2" in card.content
    assert (len(proxy.received["submit"]), len(proxy.received["cancel"]), len(bot.cards(root))) == (2, 2, 2)


@pytest.mark.slow
async def test_a_cancels_card_shows_how_each_task_is_doing_and_a_commands_plan_never_calls_the_model(world):
    gate = unique("gate")
    await world.start(plans={"saved": {"p": {"steps": [waiting("soon", gate), waiting("late", unique("never"))]}}})
    root, card = await command_card(world, "run p")
    await world.click(ALICE, card, "Approve")
    await world.until(lambda: "▶️ Running 2" in card.content)
    await click(world, ALICE, card, "Cancel running Tasks")
    cancel = world.cards(root)[-1]
    assert "▶️ Running · `soon" in cancel.content and "▶️ Running · `late" in cancel.content
    release(world.axonx, gate)
    await world.until(lambda: "✅ Succeeded · `soon" in cancel.content)
    await world.click(ALICE, cancel, "Approve")
    await world.quiet(tasks=True)
    assert "*Finished.*" in cancel.content and "✅ Succeeded 1 · 🛑 Cancelled 1" in cancel.content
    assert "has ended: 1 of 2" in world.transcript() and not world.model.requests


@pytest.mark.slow
async def test_a_step_is_not_sent_once_another_run_has_replaced_its_source(bot, proxy, axonx):
    gate = unique("gate")
    _, card = await propose(bot, step("data"), waiting("gate", gate), step("use", sources=["data"], after=["gate"]))
    await bot.click(ALICE, card, "Approve")
    await bot.until(lambda: "task_succeeded" in events(bot))
    await run_elsewhere(axonx, **bot.store.requests.get(1).action.arguments)
    release(axonx, gate)
    await bot.quiet(tasks=True)
    assert "has been deleted or replaced by another run" in card.content and len(proxy.runs) == 2


@pytest.mark.slow
async def test_a_lone_submit_waits_for_a_source_that_is_running_or_requested(bot, proxy, axonx):
    name = unique("source")
    running = (await job(axonx, "submit", **held(name)))["task_id"]
    _, second = await bot.propose(task="train", source_tasks=running)
    _, third = await bot.propose(task="train", source_tasks=bot.store.requests.get(1).action.task_id)
    for card in (third, second):
        await bot.click(ALICE, card, "Approve")
    await bot.until(lambda: "is still running" in second.content)
    assert not proxy.received["submit"]
    release(axonx, name)
    await bot.quiet(tasks=True)
    assert [event for event in events(bot) if event in ("sending", "task_succeeded")] == [
        "sending",
        "task_succeeded",
    ] * 2


@pytest.mark.slow
async def test_a_plan_runs_across_two_machines_and_outlives_a_kill_but_no_source_crosses(world, axonx, tmp_path):
    with ScratchService(tmp_path / "front", targets=[axonx]) as front:
        await world.spawn(env={"AXONX_URL": front.url, "AXONX_SERVICE_TOKEN": front.token})
        there = step("there", target=axonx.url, after=["here"])
        assert "runs on another machine" in await refusal(world, step("here"), there | {"sources": ["here"]})
        gate = unique("gate")
        root, card = await propose(
            world, waiting("here", gate), there, step("last", target=axonx.url, sources=["there"])
        )
        await world.click(ALICE, card, "Approve")
        await world.until(lambda: "done" in events(world))
        await world.process.kill()
        release(front, gate)
        await world.process.start()
        await world.quiet(tasks=True)
        here, *remote = [action.task_id for action in world.store.requests.get(1).actions]
        assert front.call("list_task_ids") == [here] and set(remote) <= set(axonx.call("list_task_ids"))
        assert mentions(world, root) == ["@Alice request 1 has ended: 3 of 3 Tasks succeeded."]
        assert events(world).count("sending") == 3


@pytest.mark.slow
async def test_a_plan_with_an_edit_records_and_replays(world):
    path = world.folder / "plan.jsonl"
    await world.spawn("--record", str(path), plans={"saved": {"two": {"steps": [step("a"), step("b", sources=["a"])]}}})
    _, card = await propose(
        world, step("fit", sweep={"epochs": [1, 2, 3]}), step("next", sources=["fit"]), max_parallel=1
    )
    await edit(world, ALICE, card, **{"fit:sweep": "epochs: 4, 5", ":drop": "next"})
    await world.click(ALICE, card, "Approve")
    await world.quiet(tasks=True)
    await command_card(world, "run two b.epochs=2")
    await world.quiet()
    assert "2 of 2 Tasks succeeded" in world.transcript()
    assert await replayed(path) == steady(world.transcript())
