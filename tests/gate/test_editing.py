"""The Edit form, and what happens when an edit races a click or the clock."""

import asyncio

import pytest

from tests.gate.common import (
    DAVE,
    EVE,
    REFUSED,
    TWO_OF_RISK,
    button_value,
    click,
    drawn_faults,
    edit,
    events,
    open_form,
    told,
    typed,
)
from tests.world import ALICE, BOB, CAROL


async def test_an_edit_clears_the_votes_kills_the_old_buttons_and_makes_the_editor_a_requester(world, proxy):
    await world.start(approvals=TWO_OF_RISK)
    root, card = await world.propose(**REFUSED, epochs=3)
    old, asked = button_value(card), world.store.requests.get(1).action.arguments
    await click(world, CAROL, card, "Approve")
    await click(world, EVE, card, "Edit")
    await told(world, EVE, "Only the requester and the approvers")
    assert await edit(world, ALICE, card) is None
    assert "1 of 2 approvals" in card.content, "a form that was saved unchanged changes nothing"

    await open_form(world, ALICE, card, "Edit")
    changes = {"epochs": "7", "model": "mlp", "early_stopping": "false", "validation": "{“folds”: 3}"}
    assert await edit(world, BOB, card, **changes) is None
    assert "Revision 2, edited by @Bob" in card.content
    assert "0 of 2 approvals" in card.content
    assert "validation.gap_days: 1" in card.content

    assert "has changed" in str(await world.slack.submit(ALICE, {"epochs": "900"}))
    for action in ("approve", "reject", "edit", "details"):
        await world.slack.press(DAVE, card, action, old)
    await world.until(lambda: len(world.told(DAVE)) == 4)
    assert all("has changed" in text for text in world.told(DAVE))
    for user in (BOB, CAROL):
        await click(world, user, card, "Approve")
    await told(world, BOB, "someone else has to approve")
    assert not proxy.received["submit"]

    await click(world, DAVE, card, "Approve")
    typed = {"epochs": 7, "model": "mlp", "early_stopping": False, "validation": {"folds": 3}}
    assert proxy.received["submit"] == [asked | typed]
    await world.ask("and?", thread=root)
    assert f"{BOB} edited the arguments" in world.model.requests[-1].prompt


async def test_an_edit_is_checked_like_a_request_and_falls_under_its_new_rule(world, proxy):
    rules = [
        {"match": {"arguments": {"task_name": "prod-*"}}, "deny": "Use the scheduler."},
        {"match": {"arguments": {"model": "mlp"}}, "approvers": [CAROL]},
    ]
    await world.start(approvals={"rules": rules})
    root, card = await world.propose(**REFUSED)
    assert "maximum of 1000" in (await edit(world, ALICE, card, epochs="1001"))["epochs"]
    assert "is not a whole number" in (await edit(world, ALICE, card, epochs="many"))["epochs"]
    assert "letters, digits" in (await edit(world, ALICE, card, task_name="my run"))["task_name"]
    assert "Use the scheduler." in str(await edit(world, ALICE, card, task_name=" PROD-1"))
    assert "secret" in str(await edit(world, ALICE, card, comment=world.axonx.token))
    assert world.store.requests.get(1).revision == 1
    assert "denied" in events(world)

    await edit(world, ALICE, card, model="mlp", task_name="")
    assert (await world.shown(root, "needs your approval")).pinged == {CAROL}
    assert 'task_name: "slack-' in card.content
    await click(world, ALICE, card, "Approve")
    await told(world, ALICE, "not one of the people")
    assert not proxy.received["submit"]


async def _saving(world, proxy, card, **answers):
    """Begin to save an edit, and hold it while it asks AxonX."""
    await open_form(world, ALICE, card, "Edit")
    held = proxy.spoil("get_task_definition", hold=True)
    saving = asyncio.create_task(world.slack.submit(ALICE, answers or {"epochs": "900"}))
    await held.reached.wait()
    return held, saving


async def test_an_edit_that_is_overtaken_by_expiry_changes_nothing(bot, proxy):
    _, card = await bot.propose(**REFUSED, epochs=4)
    held, saving = await _saving(bot, proxy, card)
    bot.advance(25 * 3600)
    held.release.set()
    await saving
    await bot.until(lambda: "Expired" in card.content)
    assert "edited" not in events(bot)


async def test_clicks_that_are_overtaken_by_an_edit_do_not_apply_to_it(world):
    await world.start(approvals={"approvers": ["SRISK"], "notify": False})  # or the group is known before the click
    _, card = await world.propose(**REFUSED, epochs=3)
    await open_form(world, ALICE, card, "Edit")
    looking_up = asyncio.Event()
    world.slack.fail("usergroups.users.list", "hang", when=lambda _: looking_up.set() or True)
    await world.slack.click(BOB, card, "Approve")
    await world.slack.click(CAROL, card, "Reject")
    await looking_up.wait()
    await world.slack.submit(ALICE, {"epochs": "900"})
    await world.until(lambda: "edited" in events(world))
    world.slack.heal()
    await told(world, BOB, "has changed")
    await told(world, CAROL, "has changed")
    assert events(world) == ["proposed", "edited", "refused", "refused"]


async def test_the_old_values_cannot_run_while_an_edit_is_being_checked(bot, proxy):
    _, card = await bot.propose(**REFUSED, epochs=13)
    old = button_value(card)
    held, saving = await _saving(bot, proxy, card, epochs="99")
    await bot.until(lambda: "An edit is being checked" in card.content)
    assert card.buttons == ["Reject"]
    await bot.slack.press(ALICE, card, "approve", old)
    await told(bot, ALICE, "your approval was not counted")
    held.release.set()
    await saving
    await bot.until(lambda: "epochs: 99" in card.content and "Approve" in card.buttons)
    await click(bot, ALICE, card, "Approve")
    assert [sent["epochs"] for sent in proxy.received["submit"]] == [99]


@pytest.mark.slow
async def test_a_form_that_was_acknowledged_outlives_a_restart_and_a_late_refusal_keeps_what_was_typed(bot, proxy):
    root, card = await bot.propose(**REFUSED, epochs=13)
    _, saving = await _saving(bot, proxy, card, epochs="5000", model="mlp", comment="a long thought")
    assert await saving == {}
    await bot.restart()
    notice = await bot.shown(root, "Your form was not saved")
    assert "epochs: 5000 is greater than the maximum" in notice.content and notice.only_for == ALICE
    await open_form(bot, ALICE, notice, "Open the form again")
    assert typed(bot, ALICE).items() >= {"epochs": "5000", "model": "mlp", "comment": "a long thought"}.items()
    await bot.slack.submit(ALICE, {"epochs": "99"})
    await bot.until(lambda: 'comment: "a long thought"' in card.content and "epochs: 99" in card.content)


async def test_a_form_marks_every_bad_box_at_once_and_blames_none_for_a_fault_of_the_whole(world):
    await world.start(approvals={"rules": [{"match": {"arguments": {"model": "mlp"}}, "deny": "No nets."}]})
    _, card = await world.propose(task="train")
    errors = await edit(world, ALICE, card, epochs="0", learning_rate="fast", task_name="my run")
    assert errors.keys() == {"epochs", "learning_rate", "task_name"}
    assert await edit(world, ALICE, card, model="mlp", epochs="7") == "⚠️ A rule forbids this: No nets."
    assert typed(world, ALICE).items() >= {"model": "mlp", "epochs": "7"}.items()
    await world.slack.submit(ALICE, {"model": "linear", "learning_rate": "1e400"})
    assert drawn_faults(world, ALICE) == {"learning_rate": '"1e400" is too large a number.'}


async def test_an_approver_who_edits_and_then_rejects_has_rejected_it_and_the_requester_hears(world):
    await world.start(approvals={"approvers": [BOB]})
    root, card = await world.propose(task="train")
    await edit(world, BOB, card, epochs="7")
    await click(world, BOB, card, "Reject")
    assert "*Rejected* by @Bob" in card.content
    assert (await world.shown(root, "request 1 was rejected")).pinged == {ALICE}


async def test_values_that_only_the_task_refuses_get_a_line_each_and_can_be_corrected(bot):
    root, card = await bot.propose(task="stock_backtest", as_of_date="2024-02-01", top_ns=[0], days=30)
    await click(bot, ALICE, card, "Approve")
    faults = "top_ns: top_ns must contain positive integers\nas_of_date: 必须是有效 YYYYMMDD: 2024-02-01"
    assert card.content.endswith(faults)
    await open_form(bot, ALICE, card, "Correct and ask again")
    assert drawn_faults(bot, ALICE) == dict(line.split(": ", 1) for line in faults.splitlines())
    assert typed(bot, ALICE) == {"as_of_date": "2024-02-01", "top_ns": "[0]", "days": "30"}
    await bot.slack.submit(ALICE, {"as_of_date": "20240201", "top_ns": "5 10"})
    assert drawn_faults(bot, ALICE) == {
        "top_ns": 'Item 1: "5 10" is not a whole number. Put commas between the values.'
    }
    await bot.slack.submit(ALICE, {"top_ns": "5"})
    await bot.quiet()
    assert 'as_of_date: "20240201"\ntop_ns: [5]\ndays: 30' in bot.cards(root)[1].content
