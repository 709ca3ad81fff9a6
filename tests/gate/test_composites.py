"""A composite's children take its name, and so erase the Tasks that already have it."""

import pytest

from tests.features.plans.common import propose, step
from tests.features.tasks.helpers import command, command_card, held, job, release
from tests.gate.common import click, open_form, run_elsewhere
from tests.world import ALICE


@pytest.mark.slow
async def test_the_card_names_what_may_be_erased_and_no_other_run_is(world, axonx, proxy, name):
    await world.start()
    first = await run_elsewhere(axonx, task="demo", task_name=name, x=1, y=2)
    _, plain = await command_card(world, f"submit train task_name={name}")
    assert "erase" not in plain.content

    _, card = await command_card(world, f"submit research_chain task_name={name}")
    assert f"Approving *may erase the results and logs* of `{first['task_id']}`." in card.content

    await run_elsewhere(axonx, task="demo", task_name=name, x=3, y=4)
    await click(world, ALICE, card, "Approve")
    assert f"This could have erased {first['task_id']}" in card.content

    await job(axonx, "submit", **held(name))
    assert f"base#slow#{name}" in await command(world, f"submit research_chain task_name={name}")
    release(axonx, name)
    assert all("state" in query for query in proxy.received["list_task_statuses"]), "a list of all can be too long"
    assert not proxy.received["submit"]


async def test_a_plans_composite_is_not_sent_once_another_task_has_its_name(world, axonx, proxy):
    await world.start()
    _, card = await propose(world, step("chain", task="research_chain"))
    assert "erase" not in card.content
    name = world.store.requests.get(1).action.ref.name
    other = await run_elsewhere(axonx, task="demo", task_name=name, x=1, y=2)
    await click(world, ALICE, card, "Approve")
    assert other["task_id"] in world.store.requests.get(1).steps[0].error
    assert not proxy.received["submit"]


async def test_warnings_that_do_not_fit_the_card_are_all_under_show_all(world, axonx, name, monkeypatch):
    monkeypatch.setattr("axonx_bot.gate.cards.MAX_WARNINGS", 50)
    await world.start()
    other = await run_elsewhere(axonx, task="demo", task_name=name, x=1, y=2)
    _, card = await command_card(world, f"submit research_chain task_name={name}")
    assert "Not all of the warnings fit here" in card.content
    assert other["task_id"] in str(await open_form(world, ALICE, card, "Show all"))
