"""Saving, listing and removing, and a strategy's name in place of a run's."""

import json
import re

import pytest

from axonx_bot import app
from axonx_bot.features import schedules, strategies
from tests.features.strategies.common import ended, private_message, run_plan
from tests.features.strategies.conftest import PRICES, REVERSAL
from tests.features.tasks.helpers import command, command_card, files, home, job
from tests.features.test_features import leave_out
from tests.world import ALICE, BOB, CAROL


async def test_a_saved_name_is_listed_and_works_as_a_runs_until_its_owner_or_an_approver_removes_it(world, desk):
    await world.start(approvals={"approvers": [CAROL]})
    assert "No strategy is saved" in await command(world, "strategies")
    root, saved = await world.use("save_strategy", name="Mom-6m", task_id=desk.reversal, top_n=5)
    assert "saved by Alice" in saved and re.search(r"after \d+ tries", saved) and "Top 5," in saved
    assert f'formula: "{REVERSAL}"' in saved and "sell_cost_rate: 0.0015" in saved and 'file: "desk.csv"' in saved
    imported = await job(world.axonx, "status", task_id=desk.prices)
    assert imported["output_params"]["file_sha256"] in saved
    await world.shown(root, "Saved as `Mom-6m`")
    ours = [tool for tool in world.model.requests[0].body["tools"] if tool["name"].endswith("_strategy")]
    assert len(ours) == 2 and len(json.dumps(ours, separators=(",", ":"))) <= 700

    refused = {
        f"save MOM-6M {desk.similar}": "The name Mom-6m is taken",
        f"save four {desk.reversal}": "four is already the task_name of",
        f"save R41 {desk.similar}": "is not like R41",
        f"save {desk.similar} other": "name comes first",
        f"save data {desk.prices}": "backtest",
        "save other nothing": "nothing:",
        f"save other {desk.reversal} top_n=10": "already saved as Mom-6m, with Top 5",
        f"save other {desk.similar} top_n=7": "5, 10",
        f"track {desk.similar}": "as a strategy first",
        "track mom-6m whenever it is bad": "net_sharpe",
        "track mom-6m until=soon": "until",
    }
    for text, reason in refused.items():
        assert reason in await command(world, text, BOB), text
    assert "Saved as `Mom-6m`" in await command(world, "save mom-6m `five`")

    listed = await command(world, "strategies", BOB)
    assert listed.count("saved by @Alice") == 1 and "`Mom-6m`" in await home(world, BOB)
    assert desk.reversal in (await world.use("status", task_id="mom-6m", thread=root))[1]
    _, verdict = await world.use("judge_backtest", task_id=desk.similar, top_n=5, thread=root)
    assert "Much the same idea as the saved strategy* `Mom-6m`" in verdict
    _, ranking = await world.use("compare_backtests", task_ids=[desk.similar, "mom-6m"], thread=root)
    assert " Mom-6m five | " in ranking and f"| {REVERSAL}" in ranking and "formula=" not in ranking

    for user, answer in ((BOB, "Only the owner of Mom-6m or an approver"), (CAROL, "`Mom-6m` is removed")):
        await command(world, "strategies mom-6m", user)
        await world.click(user, private_message(world, user), "Remove")
        await world.until(lambda: any(answer in text for text in world.told(user)))  # noqa: B023
    assert "Saved as `mom-6m`" in await command(world, f"save mom-6m {desk.similar}", BOB)


async def test_without_schedules_a_strategy_is_saved_and_tracking_says_why_it_cannot(world, desk, monkeypatch):
    leave_out(monkeypatch, schedules)
    assert strategies in app.FEATURES
    await world.start()
    assert "Saved as" in await command(world, f"save kept {desk.reversal}")
    assert await command(world, "track kept") == "This bot has no schedules, so it cannot track a strategy."


@pytest.mark.slow
async def test_a_private_run_on_an_attachment_is_shared_only_by_consent_and_outlives_its_runs(bot, axonx):
    file = bot.slack.add_file("prices.csv", PRICES.write_csv().encode(), "text/csv")
    root = await bot.ask("here", files=[file], channel="DALICE")
    await run_plan(bot, "attachment:prices.csv", root)
    assert "cannot confirm that you can see" in await command(bot, "save theirs R2", BOB)
    assert "nothing was proposed" in await command(bot, "reproduce R2", BOB)

    public, _ = await bot.use("use_strategy", name="R2", action="memo", user=BOB)
    memo = files(bot, public)[-1].data.decode()
    assert "Not on record" in memo and "Alice" not in memo

    _, result = await bot.use("save_strategy", name="mine", task_id="R2", thread=root)
    assert "Not saved yet" in result and "No strategy is saved" in await command(bot, "strategies", BOB)
    await bot.click(ALICE, await bot.shown(root, "shown to everyone"), "Save for everyone")
    await bot.shown(root, "Saved as `mine`")
    assert 'reads the attachment "prices.csv", which never gets new days' in await command(bot, "track mine")
    _, before = await bot.use("judge_backtest", task_id="mine", thread=root)

    await bot.ask("forget", thread=root)
    await job(axonx, "delete_tasks", task_ids=[run.task_id for run in bot.store.requests.get(1).runs.values()])
    await bot.restart()
    assert (await bot.use("judge_backtest", task_id="mine", user=BOB))[1] == before
    thread, card = await command_card(bot, "reproduce mine", BOB)
    assert "prices.csv" in card.content
    assert "*identical* to `mine`" in await ended(bot, thread, card, BOB)
    tries = next(line for line in before.splitlines() if line.startswith("tries:"))
    assert tries in (await bot.use("judge_backtest", task_id="R4"))[1].splitlines()
