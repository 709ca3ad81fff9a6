"""However a second copy of a schedule or of a plan's rest comes about, only one of them runs."""

import asyncio

import pytest

from axonx_bot.features.schedules.store import Schedules
from axonx_bot.service import RunRef
from tests.features.plans.common import propose, refusal, step
from tests.features.schedules.test_schedules import FAILING
from tests.features.tasks.helpers import unique
from tests.gate.common import click, edit, events, run_elsewhere, told
from tests.world import ALICE

WEEKDAYS = {"cron": "0 9 * * 1-5"}
REPEATS_1 = "Request 1 already has this schedule in this channel"


def standing(world):
    return [schedule.request_id for schedule in Schedules(world.store).standing()]


async def test_of_two_threads_that_ask_for_one_schedule_in_other_words_only_one_gets_it(bot):
    chain = [step("data"), step("fit", sources=["data"], sweep={"epochs": [1, 2]})]
    _, first = await propose(bot, *chain, schedule=WEEKDAYS)
    default = bot.store.requests.get(1).action.schema["properties"]["epochs"]["default"]
    reworded = [
        step("b", sources=["a"], sweep={"epochs": [2, 1]}),
        step("a", inputs={"epochs": default}, target="local"),
    ]
    _, second = await propose(bot, *reworded, schedule={"cron": "0 9 * * MON-FRI", "timezone": "Etc/UTC"})

    await asyncio.gather(*(bot.click(ALICE, card, "Approve") for card in (first, second)))
    await bot.quiet()

    assert standing(bot) == [1] and events(bot).count("scheduled") == 1
    assert "*Not run*" in second.content and REPEATS_1 in second.content and "Approve" not in second.buttons
    await told(bot, ALICE, REPEATS_1)
    await click(bot, ALICE, first, "Pause")
    assert f"{REPEATS_1}, and is paused" in await refusal(bot, *chain, schedule=WEEKDAYS)

    _, other_zone = await propose(bot, *chain, schedule=WEEKDAYS | {"timezone": "Asia/Shanghai"})
    assert "Request 1 already has a schedule of the same Tasks" in other_zone.content
    await click(bot, ALICE, other_zone, "Approve")
    assert standing(bot) == [3, 1]


@pytest.mark.slow
async def test_neither_a_renewal_nor_an_edit_makes_a_twin_but_another_channel_may_have_one(bot):
    root, ended = await propose(bot, step("fit"), schedule=WEEKDAYS)
    for button in ("Approve", "End", "Ask to renew"):
        await click(bot, ALICE, ended, button)
    renewal = bot.cards(root)[-1]
    _, again = await propose(bot, step("fit"), schedule=WEEKDAYS)
    await click(bot, ALICE, again, "Approve")

    await bot.until(lambda: "⚠️ Request 3 already has this schedule" in renewal.content)
    await click(bot, ALICE, renewal, "Approve")
    assert "*Not run*" in renewal.content and "Request 3 already has this schedule" in renewal.content
    await click(bot, ALICE, ended, "Ask to renew")
    assert len(bot.cards(root)) == 2 and len(bot.told(ALICE)) == 2 and "Request 3 already" in bot.told(ALICE)[-1]

    _, longer = await propose(bot, step("fit", inputs={"epochs": 77}), schedule=WEEKDAYS)
    assert "already has" not in longer.content
    assert "Request 3 already has this schedule" in await edit(bot, ALICE, longer, fit="")

    elsewhere = await bot.ask("Hello", channel="COTHER")
    await bot.use("submit_plan", thread=elsewhere, title="Ours", steps=[step("fit")], schedule=WEEKDAYS)
    [card] = bot.cards(elsewhere)
    assert "Both would run" in card.content
    await click(bot, ALICE, card, "Approve")
    assert standing(bot) == [5, 3]


@pytest.mark.slow
async def test_a_source_makes_a_twin_under_any_of_its_names_until_its_run_is_replaced(bot, axonx):
    async def run():
        handle = await run_elsewhere(axonx, task="demo", x=1, y=2, task_name=name)
        return handle["task_id"], bot.store.run_names.of(RunRef("", handle["task_id"], handle["run_id"]))

    name = unique("source")
    task_id, short_name = await run()
    _, card = await propose(bot, step("fit", sources=[short_name]), schedule=WEEKDAYS)
    await click(bot, ALICE, card, "Approve")
    for source in (task_id, short_name.lower()):
        assert REPEATS_1 in await refusal(bot, step("fit", sources=[source]), schedule=WEEKDAYS)

    _, successor = await run()
    await propose(bot, step("fit", sources=[successor]), schedule=WEEKDAYS)


async def test_of_two_cards_for_the_rest_of_a_plan_only_one_runs(bot, proxy):
    root, card = await propose(bot, FAILING)
    await click(bot, ALICE, card, "Approve")
    await click(bot, ALICE, card, "Run the rest")
    await edit(bot, ALICE, bot.cards(root)[-1], fit='features: ["value", "value"]')
    await click(bot, ALICE, card, "Run the rest")
    _, edited, second = bot.cards(root)

    for rest in (edited, second):
        await click(bot, ALICE, rest, "Approve")

    assert len(proxy.received["submit"]) == 2
    assert "*Not run*" in second.content and "Request 2 has taken over the rest" in second.content
