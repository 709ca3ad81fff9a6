"""A failure of a few seconds costs no step and no result, and never makes a submit go twice."""

import pytest

from axonx_bot.features.results.store import TRY_SECONDS
from axonx_bot.service import client
from tests.features.plans.common import mentions, propose, step
from tests.features.schedules.test_schedules import DAY, FAILING, daily
from tests.features.tasks.helpers import approve, command, command_card, files, shows, unique
from tests.gate.common import REFUSED, button_value, click, events, told
from tests.gate.test_waits import ten_minutes_after
from tests.world import ALICE, BOB


def fail_first(proxy, job, *statuses):
    left = list(statuses)
    proxy.outage = lambda called, _: left.pop() if called == job and left else None
    return left


@pytest.mark.slow
async def test_a_wrong_token_only_delays_a_step_and_only_axonxs_own_401_lets_a_submit_go_again(bot, proxy, name):
    _, card = await propose(bot, step("fit", inputs={"features": REFUSED["features"]}))
    proxy.is_token_wrong = lambda job: True
    await bot.click(ALICE, card, "Approve")
    await shows(bot, card, "Not sent yet: The bot's token")
    proxy.is_token_wrong = lambda job: job == "submit" and len(proxy.received["submit"]) == 1
    await bot.quiet()
    assert events(bot)[2:] == ["sending", "not_sent", "sending", "failed"], "AxonX judged the second for itself"

    before = len(events(bot))
    proxy.spoil("submit", then=401)  # A gateway passes it on, and then answers 401.
    await approve(bot, task="demo", x=1, y=2, task_name=name)
    assert events(bot)[before + 2 : before + 5] == ["sending", "unconfirmed", "adopted"]
    assert len(proxy.runs) == 1 and len(proxy.received["submit"]) == 3


async def test_a_stop_during_the_last_send_holds_though_that_send_must_be_tried_again(bot, proxy):
    _, card = await propose(bot, step("fit", inputs={"features": REFUSED["features"]}))
    value, sending = button_value(card), proxy.spoil("submit", hold=True)
    proxy.is_token_wrong = lambda job: job == "submit"
    await bot.click(ALICE, card, "Approve")
    await sending.reached.wait()
    await bot.slack.press(ALICE, card, "stop", value)
    await bot.slack.acked()
    sending.release.set()
    await bot.quiet()
    assert events(bot)[2:] == ["sending", "stopped", "not_sent", "skipped"]
    assert len(proxy.received["submit"]) == 1


@pytest.mark.slow
async def test_the_agents_read_outlasts_each_kind_of_passing_failure(bot, proxy):
    for status in (503, 502, 429, 401, "drop"):
        left = fail_first(proxy, "get_task_definition", status)
        _, result = await bot.use("get_task_definition", task="demo")
        assert "input_schema" in result and not left


async def test_a_proposal_and_a_command_outlast_a_passing_failure_and_a_lasting_one_is_asked_about_briefly(bot, proxy):
    left = fail_first(proxy, "get_task_definition", 503, 401)
    root, _ = await bot.propose(task="demo", x=1, y=2)
    assert not left
    left = fail_first(proxy, "status", 503, 401)
    await bot.propose("submit_plan", thread=root, title="Fit", steps=[step("fit")])
    assert not left
    left = fail_first(proxy, "status", 503, 401)
    await command_card(bot, "submit demo x=3 y=4")
    assert not left and bot.store.requests.last_id() == 3 and not proxy.received["submit"]
    left = fail_first(proxy, "machine_status", 503, 401)
    assert "CPU" in await command(bot, "machines") and not left

    proxy.outage = lambda job, _: 503 if job == "status" else None
    assert "503" in await command(bot, "report a#b#c")
    assert sum(asked["task_id"] == "a#b#c" for asked in proxy.received["status"]) <= len(client.READ_PAUSES) + 1


@pytest.mark.slow
async def test_a_ranking_comes_after_a_blip_after_an_outage_with_a_restart_and_from_its_button(world, proxy, research):
    await world.start(tasks={"follow_up": False})

    async def ended(*days):
        sweep = step("test", "backtest_model", sources=[research.predictions], sweep={"holding_days": list(days)})
        root, card = await propose(world, sweep)
        await world.click(ALICE, card, "Approve")
        await world.shown(root, "has ended: 2 of 2")
        await world.quiet()
        return root

    def charts(root):
        return [file.name for file in files(world, root) if file.name.endswith(".png")]

    left = fail_first(proxy, "preview_file", 401, 503)
    root = await ended(1, 2)
    assert not left and charts(root) == ["comparison.png"] and "could not" not in mentions(world, root)[0]

    proxy.outage = lambda job, _: job == "preview_file" and 503
    root = await ended(3, 4)
    assert "I will keep trying" in mentions(world, root)[0] and not charts(root)
    await world.stop()
    proxy.outage = lambda *_: None
    await world.start()
    await world.quiet(tasks=True)
    assert mentions(world, root)[1:] == ["@Alice Here are the results that I could not read earlier."]
    assert charts(root) == ["comparison.png"]

    proxy.outage = lambda job, _: job == "preview_file" and 503
    root = await ended(5, 6)
    world.advance(TRY_SECONDS)
    given_up = await world.shown(root, "I have stopped trying")
    assert ALICE in given_up.pinged and "HTTP 503" in given_up.content
    proxy.outage = lambda *_: None
    await world.click(BOB, given_up, "Try again")
    await world.quiet(tasks=True)
    assert charts(root) == ["comparison.png"]
    await click(world, BOB, given_up, "Try again")
    await told(world, BOB, "no longer waiting")


@pytest.mark.slow
async def test_a_wrong_token_pauses_no_schedule_and_its_owner_hears_if_that_lasts(bot, proxy):
    root, card = await propose(bot, FAILING, schedule=daily(bot))
    await click(bot, ALICE, card, "Approve")
    proxy.is_token_wrong = lambda job: True
    bot.advance(DAY)
    await ten_minutes_after(bot, ("firing", ""))
    await bot.shown(root, "has been unable to fire")
    proxy.is_token_wrong = lambda job: False
    await bot.shown(root, "has fired again")
    await bot.quiet(tasks=True)
    assert len(proxy.received["submit"]) == 1 and "Active" in card.content


@pytest.mark.slow
async def test_a_single_runs_report_and_its_alerts_come_late_and_once(world, proxy, research):
    world.slack.add_channel("CALERTS", "alerts")
    name = unique("late")
    alerts = [{"channel": "CALERTS", "states": ["succeeded"], "match": {"task_name": name}}]
    await world.start(alerts=alerts, tasks={"follow_up": False})
    await world.until(world.store.seen_runs.watched_targets)
    proxy.outage = lambda job, _: job == "preview_file" and 502
    root, _ = await approve(world, task="backtest_model", task_name=name, source_tasks=research.predictions)
    [alert] = await world.until(lambda: world.slack.channel("CALERTS"))
    for thread in (root, alert):
        await world.shown(thread, "I will keep trying")
    proxy.outage = lambda *_: None
    await world.quiet(tasks=True)
    assert [[file.name[-4:] for file in files(world, thread)].count(".png") for thread in (root, alert)] == [1, 1]
