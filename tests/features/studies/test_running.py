"""Whole studies, from the card to the ending."""

import json

from axonx_bot.sandbox.model import Step, call
from axonx_bot.sandbox.prices import synthetic_prices
from tests.features.plans.common import mentions
from tests.features.studies.common import answers, ending, is_search, on_turn, openings, searches, table
from tests.features.tasks.helpers import files
from tests.gate.common import events
from tests.world import ALICE

SURVIVORS = "hold no delisted stock"
REVERSAL, NOISE = "Ref($close, 5) / $close", "Std($volume, 5)"


async def test_a_price_file_and_one_approval_give_a_verdict_on_dates_that_the_search_never_saw(world, proxy):
    world.slack.add_channel("CALERTS", "alerts")
    await world.start(alerts=[{"channel": "CALERTS", "states": ["succeeded", "failed"]}])
    demo = {"name": "sum", "task": "demo", "inputs": {"x": 1, "y": 2}}
    _, card = await world.propose("submit_plan", title="t", steps=[demo], schedule={"after_task": "formula_backtest"})
    await world.click(ALICE, card, "Approve")
    prices = synthetic_prices(stocks=20, days=300, reversal=0.0016).write_csv().encode()
    root = await world.ask("the word pineapple", files=[world.slack.add_file("prices.csv", prices, "text/csv")])
    vary = {"formula": "any", "holding_days": [1, 5]}
    _, card = await world.propose(
        "submit_study",
        thread=root,
        title="Reversal",
        goal="Find a reversal signal.",
        steps=[{"name": "data", "task": "import_prices", "inputs": {"file": "attachment:prices.csv"}}],
        trial={"task": "formula_backtest", "sources": ["data"], "inputs": {"top_ns": [5]}, "vary": vary},
        holdout_from="2015-07-01",
        max_trials=4,
    )
    for text in ("Find a reversal signal.", "top_ns: [5]", "formula: any formula", "holding_days: one of [1, 5]"):
        assert text in card.content
    for text in ("at most 4 trials", "12h after approval", "$10.00", "2015-07-01 to the end", "0 studies have opened"):
        assert text in card.content
    assert not proxy.received["submit"]

    first = [
        {"formula": NOISE},
        {"formula": REVERSAL, "holding_days": 1},
        {"formula": "$missing"},
        {"formula": "Ref($close, -1)"},
        {"formula": "$close", "holding_days": 2},
        {"formula": "$close", "as_of_date": "20160101"},
    ]
    on_turn(world, 0, call("run_trials", trials=first), "Next, hold it longer.")
    second = [{"formula": "Ref($close,5)/$close"}, {"formula": REVERSAL, "holding_days": 5.0}, {"formula": "$open"}]
    on_turn(world, 3, Step(calls=[("Bash", {"command": "ls"})]), call("run_trials", trials=second), "Now choose.")
    on_turn(world, 4, call("finish_study", trial=3), call("finish_study", trial=2), "It is the simplest.")
    await world.click(ALICE, card, "Approve")
    message = await ending(world, root)

    started, no_shell, again, no_figures, _ = answers(world)
    assert [line.split()[0] for line in started.splitlines()] == ["trial"] * 3 + ["refused"] * 3 + ["Trials"]
    assert "2 is out of bounds. It must be one of [1, 5]" in started and "Trials used: 3 of 4" in started
    assert "Bash" in no_shell and "Trial 3 has no figures" in no_figures
    assert again.startswith("repeat of trial 2") and "alpha" in again and "budget of trials is spent" in again
    told = searches(world)[1].prompt
    assert "correlation with trial 2" in told and "failed: " in told and "Next, hold it longer." in told
    for request in filter(is_search, world.model.requests):
        assert sorted(request.tools) == ["mcp__axonx_bot__finish_study", "mcp__axonx_bot__run_trials"]
        assert not [
            text for text in ("pineapple", "2016-0", "20160226", "prices.csv") if text in json.dumps(request.body)
        ]
        assert request.position or [one["role"] for one in request.body["messages"]].count("user") == 1
    assert "from 2015-01-" in told and "Top 5, benchmark " in told
    assert "fields: open, high, low, close, volume" in told and "Qlib's notation" in told

    _, *trials, last = proxy.received["submit"]
    assert [trial["as_of_date"] for trial in trials] == ["20150630"] * 4
    assert openings(proxy) == [last] and (last["formula"], last["holding_days"]) == (REVERSAL, 1)
    order = [event for event in events(world) if event in ("search_ended", "holdout_opened", "study_ended")]
    assert order == ["search_ended", "holdout_opened", "study_ended"]

    assert (
        "held up on the holdout" in message.content and REVERSAL in message.content and "2015-07-01" in message.content
    )
    assert "Every stock lasts" not in message.content
    assert SURVIVORS in message.content and not [r for r in searches(world) if "delisted" in r.prompt]
    assert mentions(world, root) == [message.content] and world.cards(root) == [card]
    assert not [m for channel in ("CALERTS", "CRESEARCH") for m in world.slack.channel(channel) if m.is_bot]
    assert "4 of 4" in card.content and "Stop" not in card.buttons
    assert [file.name for file in files(world, root)[1:]] == ["study-2.png", "study-2-trials.csv"]
    rows = table(world, root)
    assert [(one["state"], one["chosen"]) for one in rows[:3]] == [("scored", ""), ("scored", "yes"), ("failed", "")]

    holdout = f"backtest#formula_backtest#{last['task_name']}"
    _, verdict = await world.use("judge_backtest", thread=root, task_id=holdout)
    assert "verdict: supported\ntries: 1" in verdict and "holdout alone" in verdict
    news = world.model.requests[-1].text
    assert "It is the simplest." in news and "The best 4 of 4 trials" in news and f"{rows[1]['run']} trial 2 " in news
    _, verdict = await world.use("judge_backtest", thread=root, task_id=rows[1]["run"])
    assert "tries: 3\n(A try is" in verdict and SURVIVORS in verdict
    _, saved = await world.use("save_strategy", thread=root, name="reversal", task_id=holdout)
    assert "after 1 try: ✅ *Supported.* Top 5, holdout 2015-07-01 to" in saved
    assert 'file: "attachment:prices.csv"' in saved and REVERSAL in saved and "⚠️" not in saved
    await world.use("use_strategy", thread=root, name="reversal", action="memo")
    memo = files(world, root)[-1].data.decode()
    assert "holdout alone" in memo and "include the days before 2015-07-01" in memo and "Not on record" not in memo

    trial = {"task": "formula_backtest", "sources": ["R1"], "vary": {"formula": "any", "delay": {"min": 0, "max": 2}}}
    again = {"title": "Again", "goal": "More.", "trial": trial, "holdout_from": "2016-01-01", "max_trials": 2}
    _, card = await world.propose("submit_study", thread=root, **again)
    for text in ("2016-01-01 to 2016-02-26", "1 study has opened", "too short to show anything", "With `delay` 0"):
        assert text in card.content
