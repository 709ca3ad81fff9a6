"""Each way in which a study ends, and what it lives through on the way."""

import asyncio
import re

import pytest

from axonx_bot.features.studies import requests, runner, search
from axonx_bot.sandbox.model import Step, call
from tests.features.plans.common import mentions
from tests.features.studies.common import (
    answers,
    begin,
    ending,
    holding,
    keep_busy,
    on_turn,
    openings,
    row,
    searches,
    states,
    study,
    table,
)
from tests.features.tasks.helpers import files, home, shows
from tests.gate.common import EVE, button_value, events, told
from tests.gate.test_waits import ten_minutes_after
from tests.world import ALICE, BOB


async def test_stop_sends_no_further_trial_and_leaves_the_holdout_sealed(world, proxy):
    await world.start()
    on_turn(world, 0, holding(1, 2, 3), "Wait.")
    first = proxy.spoil("submit", hold=True)
    root, card = await begin(world, max_parallel=1)
    await first.reached.wait()
    await shows(world, card, "3 under way")
    assert "Searching" in await home(world, ALICE)
    value = button_value(card)
    await world.click(EVE, card, "Stop")
    await world.until(lambda: world.told(EVE))
    assert not row(world).ending

    await world.click(ALICE, world.slack.homes[ALICE], "Stop")
    await world.shown(root, "was stopped")
    first.release.set()
    await world.slack.press(ALICE, card, "stop_study", value)
    await told(world, ALICE, "cannot be stopped")
    message = await ending(world, root)

    assert "The holdout was not opened" in message.content and "run on" in message.content
    assert len(proxy.received["submit"]) == 1 and "holdout_opened" not in events(world)
    assert [one["state"] for one in table(world, root)] == ["unfinished", "skipped", "skipped"]
    assert "@Alice stopped it" in card.content and "It is sealed" in card.content and "Stop" not in card.buttons


async def test_searches_leave_people_their_turns_and_stop_interrupts_the_model(world):
    await world.start(turns={"max_concurrent": 1})
    keep_busy(world, 0, asyncio.Event())
    root, card = await begin(world)
    await begin(world, title="Another")
    await world.until(lambda: len(searches(world)) == 2)
    await world.ask("how is it going?", thread=root)
    assert world.answers(root)[-1] == "OK." and "It runs by itself" in world.model.requests[-1].prompt
    await world.click(ALICE, card, "Stop")
    assert "It ran 0 of" in (await world.shown(root, "was stopped")).content and not row(world, 2).ending


@pytest.mark.slow
async def test_a_study_outlives_a_muted_thread_and_a_model_that_is_down_for_an_hour(world, proxy, monkeypatch):
    monkeypatch.setattr(search, "LONGEST_PAUSE", 0.5)
    await world.start(agent={"env": {"CLAUDE_CODE_MAX_RETRIES": 0}}, tasks={"max_running": 1})
    most = []
    proxy.on_call = lambda job, _: job == "submit" and most.append(len(world.store.runs.active()))
    on_turn(world, 0, Step(error=(529, "Overloaded")))
    root, card = await begin(world)
    await world.ask("mute", thread=root)
    await shows(world, card, "The model does not answer")
    await ten_minutes_after(world, ("study", "1"))
    await world.shown(root, "study 1 is held up")
    world.advance(3000)
    on_turn(world, 0, holding(1, 5), "Wait.")
    on_turn(world, 2, "I have no more ideas.")
    message = await ending(world, root)

    assert (row(world).ending, states(world), most) == ("silent", ["scored"] * 2, [0, 0, 0])
    best = max(table(world, root), key=lambda one: float(one["t_value"]))
    assert best["chosen"] == "yes" and [one["holding_days"] for one in openings(proxy)] == [int(best["holding_days"])]
    assert "started no new trial" in message.content and "does not answer" not in card.content


@pytest.mark.slow
async def test_the_deadline_ends_the_search_and_the_best_so_far_is_judged(world, proxy):
    await world.start()
    on_turn(world, 0, holding(5), "Wait.")
    keep_busy(world, 1, asyncio.Event())
    root, _ = await begin(world, deadline="1h")
    await world.until(lambda: len(searches(world)) == 2)
    world.advance(3600)
    message = await ending(world, root)
    assert "The deadline ended the search" in message.content
    assert row(world).verdict and len(openings(proxy)) == 1


async def test_the_cost_ends_the_search_and_counts_for_the_day_and_failed_trials_find_nothing(world, proxy):
    await world.start(studies={"max_cost": 0.015})
    on_turn(world, 0, call("run_trials", trials=[{"top_ns": [0]}, {"top_ns": [-1]}]), "Wait.")
    root, card = await begin(world, inputs={}, vary={"top_ns": [[0], [-1]]})
    before = world.store.turns.get(1).cost_usd
    message = await ending(world, root)

    assert (row(world).ending, states(world), len(searches(world))) == ("cost", ["failed"] * 2, 1)
    assert 0 < row(world).cost_usd == pytest.approx(world.store.turns.cost_since(0) - before)
    assert "nothing found" in message.content and "No trial gave figures" in message.content
    assert mentions(world, root) == [message.content] and "2 failed" in card.content and not openings(proxy)


async def test_a_run_that_passes_the_boundary_ends_the_study_before_the_agent_hears_a_figure(world, monkeypatch):
    monkeypatch.setattr(requests, "as_input", lambda *_: "20240501")  # The Task now runs one day too far.
    await world.start()
    on_turn(world, 0, holding(1), "Wait.")
    root, _ = await begin(world)
    message = await ending(world, root)
    assert "does not obey as_of_date" in message.content and "was not opened" in message.content
    assert len(searches(world)) == 1 and [(one["state"], one["alpha"]) for one in table(world, root)] == [
        ("failed", "")
    ]


async def test_a_step_that_fails_ends_the_study_with_its_error(world):
    await world.start()
    root, card = await begin(world, steps=[{"name": "first", "task": "demo", "inputs": {"x": 1, "y": 1, "fail": True}}])
    message = await ending(world, root)
    assert "The step first did not succeed" in message.content and "not all went well" in card.content
    assert not searches(world) and not files(world, root) and mentions(world, root) == [message.content]


@pytest.mark.slow
@pytest.mark.parametrize("rule", [{"deny": "Not two."}, {"approvers": [BOB]}])
async def test_a_rule_that_came_after_the_approval_holds(world, proxy, rule):
    await world.start()
    keep_busy(world, 0, asyncio.Event())
    root, _ = await begin(world)
    await world.until(lambda: searches(world))
    on_turn(world, 0, holding(2, 3), call("finish_study"), "Done.")
    await world.restart(approvals={"rules": [{"match": {"arguments": {"holding_days": 2}}, **rule}]})
    await ending(world, root)
    refused, started, _ = answers(world)[0].splitlines()
    assert refused.startswith('refused {"holding_days": 2}') and started.startswith("trial 1 ")
    assert [one["holding_days"] for one in proxy.received["submit"]] == [3, 3]


@pytest.mark.slow
async def test_a_backtest_of_a_model_can_be_studied_and_the_result_warns_of_its_training(world, research):
    await world.start()
    on_turn(world, 0, holding(1, 5), "Wait.")
    on_turn(world, 2, lambda request: call("finish_study", trial=1 if "far: trial 2" in request.prompt else 2))
    trial = {"task": "backtest_model", "inputs": {}, "sources": [research.predictions], "max_trials": 2}
    _, outside = await world.use("submit_study", **study(**trial, holdout_from="2026-06-01"))
    assert "the holdout must begin inside that" in outside
    root, card = await begin(world, **trial, holdout_from="2025-06-01")
    message = await ending(world, root)
    assert "2025-06-01 to 2025-12-01" in card.content and "which the agent chose" in message.content
    assert "does not state its last day" in message.content
    assert "nothing found" in message.content and "was not blind" in message.content
    await world.click(ALICE, message, "Judge")
    assert "does not state its last day" in (await world.shown(root, "Verdict on")).content


@pytest.mark.slow
async def test_days_that_were_searched_or_seen_do_not_support_a_variant_either(world):
    await world.start()
    variant = {"task": "stock_backtest", "days": 900, "top_ns": [4], "holding_days": 2}
    root, card = await world.propose(**variant)
    await world.click(ALICE, card, "Approve")
    await world.shown(root, "Supported")
    trial = {"inputs": {"days": 900, "top_ns": [5]}, "max_trials": 1}
    on_turn(world, 0, holding(1), "Wait.")
    root, _ = await begin(world, **trial, holdout_from="2026-06-01")
    ended = (await ending(world, root)).content
    assert "needed after 1 try" in ended and "was not tested blind" in ended and row(world, 2).verdict == "supported"
    _, verdict = await world.use("judge_backtest", thread=root, task_id=table(world, root)[0]["run"])
    assert "verdict: unproven" in verdict and "searched these very days" in verdict

    root, card = await world.propose(**variant)
    await world.click(ALICE, card, "Approve")
    report = await world.shown(root, "A study searched some of these days")
    assert "Supported" in report.content
    root, card = await world.propose(**variant, as_of_date="20260531")
    await world.click(ALICE, card, "Approve")
    assert "Unproven" in (await world.shown(root, "searched these very days")).content

    trial["inputs"]["top_ns"] = [3]
    root, card = await world.propose("submit_study", **study(**trial, holdout_from="2024-06-01"))
    assert "not tested blind" in card.content
    await world.click(ALICE, card, "Approve")
    message = await ending(world, root)
    assert all(text in message.content for text in ("searched some of these days", "was not blind"))
    assert int(re.search(r"after (\d+) tries", message.content)[1]) >= 3


@pytest.mark.slow
async def test_stop_keeps_the_holdout_sealed_while_its_run_waits_for_axonx(world, proxy):
    await world.start()
    on_turn(world, 0, holding(1), "Wait.")
    keep_busy(world, 1, hold := asyncio.Event())
    root, card = await begin(world)
    await world.until(lambda: len(searches(world)) == 2)
    await proxy.down()
    hold.set()
    await shows(world, card, "Opening the holdout")
    await world.click(ALICE, card, "Stop")
    await world.shown(root, "was stopped")
    await proxy.up()
    message = await ending(world, root)
    assert "was not opened" in message.content and "holding_days: 1" in message.content and not openings(proxy)
    _, second = await world.propose("submit_study", **study())
    assert "0 studies have opened" in second.content


@pytest.mark.slow
async def test_the_days_cap_pauses_the_search_until_midnight(world):
    await world.start(spending={"per_day_usd": 0.001})
    root, card = await begin(world, deadline="72h")
    await shows(world, card, "The search goes on after midnight UTC")
    assert not searches(world) and "Stop" in card.buttons
    world.advance(86400)
    await ending(world, root)
    assert len(searches(world)) == 1 and "midnight" not in card.content


@pytest.mark.slow
async def test_a_study_whose_thread_is_deleted_sends_its_verdict_to_its_owner(world):
    await world.start()
    on_turn(world, 0, holding(1), "Wait.")
    keep_busy(world, 1, hold := asyncio.Event())
    root, _ = await begin(world)
    await world.until(lambda: len(searches(world)) == 2)
    for message in [*world.slack.replies(root), root]:
        await world.slack.delete(message)
    await world.until(lambda: world.store.threads.get(1).deleted)
    hold.set()
    await world.until(lambda: row(world).state == "ended")
    await world.quiet(tasks=True)
    [message] = [one for one in world.slack.messages.values() if "study 1 has ended" in one.text]
    assert message.channel.startswith("D") and not message.buttons
    assert "holdout alone" in message.content and "holding_days: 1" in message.content


@pytest.mark.slow
async def test_giving_up_on_a_holdout_that_may_have_run_ends_the_study_and_opens_no_second(world, proxy):
    await world.start()
    on_turn(world, 0, holding(1), "Wait.")
    keep_busy(world, 1, hold := asyncio.Event())
    root, card = await begin(world)
    await world.until(lambda: len(searches(world)) == 2)
    proxy.outage = lambda *_: openings(proxy) and 503
    hold.set()
    await world.until(lambda: "Give up" in card.buttons)
    assert "Stop" not in card.buttons
    await world.click(ALICE, card, "Give up")
    await world.shown(root, "has ended")
    proxy.outage = lambda *_: None
    message = await ending(world, root)
    assert "may have been sent" in message.content and "holding_days: 1" in message.content
    assert len(openings(proxy)) == 1 and not {"Stop", "Give up"} & set(card.buttons)
    _, second = await world.propose("submit_study", **study())
    assert "1 study has opened" in second.content


@pytest.mark.slow
async def test_a_fault_of_the_bots_own_shows_on_the_board_until_it_passes(world, monkeypatch):
    await world.start()
    with monkeypatch.context() as patch:
        patch.setattr(runner, "read_data", None)
        root, card = await begin(world)
        await shows(world, card, "a fault of my own")
    await ending(world, root)
    assert "a fault of my own" not in card.content
