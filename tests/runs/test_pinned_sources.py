"""A source that was given by its short name stays that run in every request that is made from an earlier one."""

import re

import pytest

from tests.features.plans.common import propose, step
from tests.features.tasks.helpers import command, unique
from tests.gate.common import click, edit, told
from tests.runs.test_names import run_elsewhere
from tests.world import ALICE

SUM = {"x": 1, "y": 2}


async def source(bot):
    """Gives the arguments that would replace a new run, its Task ID and its short name."""
    arguments = {"task": "demo", "task_name": unique("source"), **SUM}
    task_id = await run_elsewhere(bot, **arguments)
    return arguments, task_id, re.search(r"\bR\d+", await command(bot, f"status {task_id}"))[0]


@pytest.mark.slow
async def test_edit_and_run_again_keep_a_named_run_but_follow_a_task_id(bot):
    again, task_id, name = await source(bot)
    root, ran = await bot.propose(task="demo", source_tasks=name, **SUM)
    assert not await edit(bot, ALICE, ran, x="3")
    await click(bot, ALICE, ran, "Approve")
    await bot.until(lambda: "Run again" in ran.buttons)
    await bot.quiet(tasks=True)
    _, named = await bot.propose(task="demo", source_tasks=name, x=4, y=2, thread=root)
    _, by_id = await bot.propose(task="demo", source_tasks=task_id, x=5, y=2, thread=root)
    _, plan = await propose(bot, step("sum", "demo", inputs=SUM, sources=[name]), thread=root)

    await run_elsewhere(bot, **again)
    await click(bot, ALICE, ran, "Run again")
    await told(bot, ALICE, f"{name} was replaced")
    assert f"{name} was replaced" in (await edit(bot, ALICE, plan, sum="x: 6\ny: 2"))["sum"]
    fault = (await edit(bot, ALICE, named, x="7"))["source_tasks"]
    successor = re.search(rf"{name} was replaced.* is now (R\d+)", fault)[1]
    assert not await edit(bot, ALICE, named, source_tasks=successor)
    assert not await edit(bot, ALICE, by_id, x="8")


@pytest.mark.slow
async def test_run_the_rest_reads_the_runs_that_the_plan_named_or_made(bot):
    again, task_id, name = await source(bot)
    # The second step is named as the first one's run will be, which must not make it its own source.
    steps = step("first", "demo", inputs=SUM), step("R2", "demo", inputs=SUM | {"fail": True}, sources=["first", name])
    root, board = await propose(bot, *steps)
    await click(bot, ALICE, board, "Approve")
    await bot.until(lambda: "Run the rest" in board.buttons)
    assert "R2 · ✅ Succeeded · `first`" in board.content

    await click(bot, ALICE, board, "Run the rest")
    rest = await bot.until(lambda: next((card for card in bot.cards(root) if "Approve" in card.buttons), None))
    own, action = bot.store.requests.get(1).action, bot.store.requests.get(2).action
    assert action.arguments["source_tasks"] == f"{own.task_id},{task_id}"

    await run_elsewhere(bot, **again)
    await run_elsewhere(bot, **own.arguments)
    fault = (await edit(bot, ALICE, rest, **{"R2-2": "x: 1\ny: 2"}))["R2-2"]
    assert f"{name} was replaced" in fault and "R2 was replaced" in fault
    await click(bot, ALICE, board, "Run the rest")
    await told(bot, ALICE, fault)
