"""A study's card: who gets one, who approves it, and Edit."""

from datetime import date, timedelta

from axonx_bot.sandbox.model import call
from tests.conversation.test_apps import post
from tests.features.plans.common import show_all
from tests.features.studies.common import study
from tests.features.tasks.helpers import home
from tests.gate.common import DAVE, EVE, click, edit, open_form, typed
from tests.world import ALICE, BOB, CAROL


async def test_a_study_that_could_not_be_kept_within_the_rules_gets_no_card(world):
    rules = [{"match": {"arguments": {"holding_days": 9}}, "deny": "Not nine."}, {"approvers": [BOB], "match": {}}]
    await world.start(approvals={"rules": rules}, studies={"max_trials": 5}, access={"apps": ["AFLOW"]})
    swept = {"name": "data", "task": "build_dataset", "sweep": {"seed": [1, 2]}}
    cases = [
        (study(vary={"holding_days": {"min": 1, "max": 10}}), ["Not nine."]),
        (study(task="train", inputs={}, vary={"epochs": [1]}), ["must be a backtest that has the input as_of_date"]),
        (study(steps=[swept], sources=["data"]), ["a step that has a sweep"]),
        (study(sources=["nothing"]), ["no step has that name"]),
        (study(holdout_from="last year"), ["holdout_from: write a date"]),
        (
            study(
                max_trials=6, deadline="8d", holdout_from="2999-01-01", inputs={"as_of_date": "1"}, vary={"days": "any"}
            ),
            ["at most 5 trials", "at most 7 days", "in the past", "Leave as_of_date out", "Only a formula"],
        ),
    ]
    world.model.on("all of them", *(call("submit_study", **spec) for spec, _ in cases), "None worked.")
    root = await world.ask("all of them")
    for result, (_, reasons) in zip(world.model.requests[-1].results, cases, strict=True):
        assert all(reason in result for reason in ["Nothing was proposed", *reasons]), result

    world.model.on("nightly", call("submit_study", **study()), "Refused.")
    await post(world, "<@UBOT> nightly", root)
    assert "Only a person can ask for a study" in world.model.requests[-1].results[0]
    assert not world.cards(root)


async def test_a_limit_of_no_trials_takes_the_tool_away(world):
    await world.start(studies={"max_trials": 0})
    assert "submit_study" not in [tool.name for tool in world.bot.features.tools]


async def test_the_votes_must_meet_every_rule_that_a_trial_could_match_and_an_edit_changes_them(world, proxy):
    rules = [
        {"match": {"job": "study"}, "approvers": [BOB]},
        {"match": {"arguments": {"holding_days": 5}}, "approvers": [CAROL]},
        {"match": {"arguments": {"holding_days": 8}}, "approvers": [DAVE]},
    ]
    await world.start(approvals={"approvers": [BOB, EVE], "rules": rules})
    _, card = await world.propose("submit_study", **study(holdout_from=str(date.today() - timedelta(30))))
    assert "@Carol" in card.content and "@Dave" not in card.content and "too short" in card.content
    copy = (await world.until(lambda: world.slack.channel(f"D{CAROL}")))[0]
    assert "holding_days: a whole number from 1 to 5" in copy.content and "Holding" in await home(world, BOB)
    assert "buy_cost_rate" in await show_all(world, card)
    await click(world, BOB, card, "Approve")
    assert "Approve" in card.buttons

    await open_form(world, ALICE, card, "Edit")
    assert typed(world, ALICE)[":vary"] == "holding_days: 1 .. 5"
    assert await edit(world, ALICE, card) is None and "Revision" not in card.content
    faults = await edit(world, ALICE, card, **{":vary": "holding_days: 0 .. 3", ":max_trials": "500"})
    assert faults.keys() == {":vary", ":max_trials"}
    assert (await edit(world, ALICE, card, **{":deadline": "soon"})).keys() == {":deadline"}
    changes = {
        ":vary": "\r\nholding_days：2, 8\n",
        ":holdout_from": " 20200101",
        ":deadline": "90m",
        "trial": "days: 99",
    }
    assert await edit(world, ALICE, card, **changes) is None
    for text in ("Revision 2", "one of [2, 8]", "2020-01-01", "90m after", "days: 99", "@Dave", "where the data ends"):
        assert text in card.content
    assert "@Carol" not in card.content and "too short to" not in card.content
    assert world.store.requests.get(1).action.arguments["as_of_date"] == "20191231"

    await click(world, DAVE, card, "Reject")
    assert "Rejected" in card.content and not proxy.received["submit"]
