"""Proposing, reading, editing and approving a plan. Hardly a Task runs here."""

import asyncio

import pytest

from axonx_bot.sandbox.model import call
from axonx_bot.slack.output import sender
from tests.features.plans.common import held_before_second_task, mentions, propose, refusal, show_all, step
from tests.features.tasks.helpers import command, command_card, release
from tests.gate.common import DAVE, EVE, REFUSED, click, edit, events, open_form, told
from tests.world import ALICE, BOB, CAROL

UNRUNNABLE = {"features": REFUSED["features"]}
FIT = step("fit", inputs=UNRUNNABLE, sweep={"epochs": [5, 50]})
TEST = step("test", "stock_backtest", sources=["fit"], inputs={"days": 30}, sweep={"holding_days": [1, 2, 5]})


async def test_one_card_says_what_will_run_and_every_argument_can_be_read(bot):
    root, card = await propose(bot, FIT, TEST)
    assert card.content.startswith(
        "✋ *Approval needed* · request 1\nA plan of 8 Tasks, at most 2 at a time, asked for by @Alice.\nA study\n"
        '*1.* `fit` · 2 × `train` on `local`\nfeatures: ["value", "value"]\nepochs: each of [5, 50]\n'
        "*2.* `test` · 6 × `stock_backtest` on `local` · reads `fit`\ndays: 30\nholding_days: each of [1, 2, 5]\n"
    )
    shown = await show_all(bot, card)
    actions = bot.store.requests.get(1).actions
    assert all(f'task_name: "{action.arguments["task_name"]}"' in shown for action in actions)
    assert len({action.task_id for action in actions}) == 8 and "learning_rate: 0.01" in shown
    assert [shown.count(f'source_tasks: "{fit.task_id}"') for fit in actions[:2]] == [3, 3]

    await propose(bot, FIT, TEST, thread=root)
    assert bot.cards(root) == [card]


@pytest.mark.slow
async def test_the_largest_plans_fit_slacks_limits_on_the_card_in_its_forms_and_on_the_board(bot):
    steps = [step(f"step-{n}", inputs=UNRUNNABLE | {"comment": f"{n}\n" + "字" * 700}) for n in range(50)]
    root, card = await propose(bot, *steps, max_parallel=50)
    assert "and 40 more" in card.content and "Press *Show all*" in card.content
    assert (await show_all(bot, card)).count("字") == 50 * 700
    assert await edit(bot, ALICE, card) is None
    await click(bot, ALICE, card, "Approve")
    await bot.quiet(tasks=True)
    assert "❌ Refused 50" in card.content and len(mentions(bot, root)) == 2
    assert not [call for call in bot.slack.calls if call.error]


async def test_all_faults_come_back_at_once_and_one_denied_task_refuses_the_plan(world):
    await world.start(approvals={"rules": [{"match": {"arguments": {"holding_days": 5}}, "deny": "Too long."}]})
    typo, lost = step("typo", "trian"), step("lost", sources=["train#train#never"])
    result = await refusal(world, step("fit", sweep={"epochs": [0, 5, 2000]}, inputs={"modle": 1}), TEST, typo, lost)
    for fault in (
        "0 is less than",
        "2000 is greater",
        "modle: There is no such input. The inputs are: ",
        "test: A rule forbids this: Too long.",
    ):
        assert fault in result
    assert "typo: " in result and "lost: source_tasks: There is no Task train#train#never on local." in result
    result = await refusal(world, step("a", after=["a"], inputs={"epochs": 0}))
    assert "wait for each other" in result and "0 is less than" in result
    assert "steps[0].sweeps: unknown key" in await refusal(world, step("a", sweeps={}))
    assert world.store.requests.last_id() == 0


async def test_the_votes_must_meet_every_steps_terms_and_the_card_says_whose_are_lacking(world, proxy):
    risky = {"match": {"arguments": {"epochs": 50}}, "approvers": ["SRISK"], "required": 2}
    await world.start(approvals={"rules": [risky], "max_per_turn": 1})
    _, card = await propose(world, FIT)
    await click(world, EVE, card, "Approve")
    await told(world, EVE, "not one of the people")
    for user in (BOB, CAROL, DAVE):
        await click(world, user, card, "Approve")
    assert "*Still lacking:* 0 of 1 approvals · Can approve: @Alice\n✅ 3 of 2 approvals" in card.content
    assert not proxy.received["submit"]
    await click(world, ALICE, card, "Approve")
    assert sorted(sent["epochs"] for sent in proxy.received["submit"]) == [5, 50]
    rows = [(row.event, row.proposal, row.arguments["epochs"]) for row in world.store.audit.between(0, float("inf"))]
    assert {(event, 1, epochs) for event in ("approved", "sending", "failed") for epochs in (5, 50)} <= set(rows)


async def test_an_edit_changes_values_or_drops_a_step_and_clears_the_votes(world, proxy):
    await world.start(approvals={"approvers": ["SRISK"], "required": 2})
    _, card = await propose(world, FIT, TEST)
    await click(world, BOB, card, "Approve")
    assert (await edit(world, ALICE, card, test="days: 1")).keys() == {"test"}
    assert await edit(world, ALICE, card, **{"fit:sweep": "epochs: 7, 8, 9", ":drop": "test"}) is None
    assert "A plan of 3 Tasks" in card.content and "0 of 2 approvals" in card.content
    for user in (BOB, CAROL):
        await click(world, user, card, "Approve")
    assert sorted(sent["epochs"] for sent in proxy.received["submit"]) == [7, 8, 9]


async def test_a_saved_plan_runs_from_a_command_with_overrides_and_no_model(world):
    fit = step("fit", inputs={"validation": {"folds": 3}, "comment": 7}, sweep={"epochs": [5, 50]})
    await world.start(plans={"saved": {"Nightly": {"steps": [fit, TEST]}}, "max_tasks": 9})
    _, card = await command_card(world, "run nightly test.holding_days=3,4 test.days=40")
    assert 'validation: {"folds": 3}\ncomment: "7"\nepochs: each of [5, 50]' in card.content
    assert "days: 40\nholding_days: each of [3, 4]" in card.content
    assert "already waits" in await command(world, "run nightly test.holding_days=[3,4] test.days=40")
    assert "The plan has 10 Tasks" in await command(world, "run nightly test.holding_days=1,2,3,4")
    assert "The steps are: fit, test" in await command(world, "run nightly days=40")
    assert "with no spaces" in await command(world, "run nightly test.holding_days=1 2")
    assert "The machines are: local" in await command(world, "run nightly target=nowhere")
    assert "saved plans: Nightly" in await command(world, "run")
    assert not world.model.requests


async def test_typed_values_keep_their_meaning_and_a_fault_is_in_chinese_under_its_own_box(world):
    fit = step("fit", inputs={"comment": "x"}, sweep={"features": [["a"]]})
    await world.start(axonx_config={"language": "zh"}, plans={"saved": {"p": {"steps": [fit]}}})
    await world.slack.command(ALICE, "/axonx", "run p fit.comment=1.10 fit.features=[Mean($close, 5), 2.0], [ON]")
    [root] = await world.until(lambda: world.slack.channel("CRESEARCH"))
    card = await world.shown(root, "等待批准")
    assert 'comment: "1.10"\nfeatures: 分别取 [["Mean($close, 5)", "2.0"], ["ON"]]' in card.content
    form = await open_form(world, ALICE, card, "编辑")
    assert 'epochs: 10 · learning_rate: 0.01 · model: "lightgbm"' in form["blocks"][1]["hint"]["text"]
    ack = await world.slack.submit(ALICE, {"fit": "learning_rate: 1e400", "fit:sweep": "epochs: 5, 0"})
    assert ack["errors"] == {"fit": 'learning_rate: "1e400" 这个数太大了。', "fit:sweep": "epochs: 0 小于最小值 1。"}


async def test_stop_holds_back_a_step_that_is_in_its_last_check_and_so_does_the_end_of_the_week(bot, proxy):
    for ending in ("The plan was stopped.", "seven days were over"):
        card, second = await held_before_second_task(bot, proxy, FIT)
        bot.advance(2 * 86400)
        if "stopped" in ending:
            await bot.until(lambda card=card: "Stop" in card.buttons)
            await asyncio.gather(bot.click(EVE, card, "Stop"), told(bot, EVE, "Only the requester and the approvers"))
            await bot.click(ALICE, card, "Stop")
            await bot.until(lambda: "stopped" in events(bot))
        else:
            bot.advance(6 * 86400)
        second.release.set()
        await bot.quiet(tasks=True)
        assert ending in card.content and card.buttons == ["Run the rest", "Show all"]
    assert [sent["epochs"] for sent in proxy.received["submit"]] == [5, 5]


async def test_what_depends_on_an_unknown_outcome_is_never_sent(bot, proxy):
    _, card = await propose(bot, step("fit"), step("next", sources=["fit"]))
    proxy.spoil("submit", forward=False, then=500)
    await bot.click(ALICE, card, "Approve")
    await bot.until(lambda: "unconfirmed" in events(bot))
    bot.advance(60)
    await bot.quiet(tasks=True)
    assert "❓ Outcome unknown 1 · 🚫 Skipped 1" in card.content and len(proxy.received["submit"]) == 1


async def test_a_lone_submit_needs_its_source_and_is_skipped_if_the_request_for_that_ends(bot, proxy):
    assert "There is no Task" in (await bot.use("submit", task="train", source_tasks="train#train#never"))[1]
    _, source = await bot.propose(task="train")
    task_id = bot.store.requests.get(1).action.task_id
    _, card = await bot.propose(task="train", source_tasks=task_id)
    await click(bot, ALICE, card, "Approve")
    assert f"It is sent only after `{task_id}` has succeeded" in card.content and "not sent yet" in card.content
    await click(bot, ALICE, source, "Reject")
    assert f"It needs {task_id}, which did not succeed." in card.content and not proxy.received["submit"]


async def test_a_source_whose_request_cannot_be_read_holds_up_only_what_waits_for_it(bot, proxy):
    await bot.propose(task="train", task_name="unreadable")
    _, waiting = await bot.propose(task="train", source_tasks="train#train#unreadable")
    await click(bot, ALICE, waiting, "Approve")
    with bot.store.write():
        bot.store.db.execute("UPDATE requests SET votes = '{' WHERE id = 1")
    _, card = await bot.propose(**REFUSED)
    await click(bot, ALICE, card, "Approve")
    assert [sent["features"] for sent in proxy.received["submit"]] == [REFUSED["features"]]


async def test_a_plan_stops_offering_reject_as_soon_as_its_first_task_is_sent(bot, proxy, monkeypatch):
    monkeypatch.setattr(sender, "PROGRESS_SECONDS", 3600)
    _, card = await propose(bot, FIT, max_parallel=1)
    checking = proxy.spoil("get_task_definition", hold=True)
    sending = proxy.spoil("submit", hold=True)
    await bot.click(ALICE, card, "Approve")
    await bot.until(lambda: "not sent yet" in card.content and "Reject" in card.buttons)
    checking.release.set()
    await bot.until(lambda: "*Running.*" in card.content and "Reject" not in card.buttons)
    sending.release.set()


async def test_a_step_that_is_being_sent_is_not_watched_as_somebody_elses(bot, proxy, axonx, name):
    root, card = await propose(bot, step("first", "slow", inputs={"seconds": 170, "until_file": name}))
    sending = proxy.spoil("submit", hold=True)
    await bot.click(ALICE, card, "Approve")
    await sending.reached.wait()
    bot.model.on("watch it", call("watch_task", task_id=proxy.runs[0]["task_id"]), "Tried.")
    await bot.slack.say(ALICE, "watch it", thread=root)
    await bot.shown(root, "Tried.")
    assert "Request 1 is starting that Task" in bot.model.requests[-1].results[0]
    release(axonx, name)
    sending.release.set()
    await bot.until(lambda: bot.store.requests.get(1).runs)
