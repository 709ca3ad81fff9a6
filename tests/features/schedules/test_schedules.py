"""Standing approvals. Most firings here are refused by AxonX, which costs no Task run."""

import asyncio
import re
from datetime import UTC, datetime

import pytest
from croniter import croniter

from axonx_bot.features.schedules import scheduler
from axonx_bot.features.schedules.store import Firings, Schedules
from axonx_bot.gate import policy
from axonx_bot.sandbox.service import ScratchService
from tests.features.plans.common import propose, refusal, step
from tests.features.tasks.helpers import command, home, release, unique
from tests.gate.common import EVE, REFUSED, button_value, click, events, run_elsewhere, told
from tests.world import ALICE, BOB

DAY = 86400
FAILING = step("fit", inputs={"features": REFUSED["features"], "comment": "as of {date}"})


def daily(world):
    """Half a day from now, so that each day added to the clock passes it once."""
    return {"cron": f"0 {datetime.fromtimestamp(world.store.now() + DAY / 2, UTC).hour} * * *"}


def firings(world):
    return [m for m in world.slack.channel("CRESEARCH") if m.is_bot and "fires for" in m.content]


async def next_firing(world, seconds=DAY):
    before = len(firings(world))
    world.advance(seconds)
    await world.until(lambda: len(firings(world)) > before)
    await world.quiet(tasks=True)
    await world.until(lambda: not Firings(world.store).unfinished())
    await world.quiet()
    return firings(world)[-1]


async def test_one_approval_fires_once_a_time_makes_up_the_latest_and_pauses_after_three_failures(bot, proxy):
    root, card = await propose(bot, FAILING, schedule=(when := daily(bot)))
    assert re.search(r"\*When:\* Every day, at \d\d:00, in `UTC`\nNext: [^,]+, [^,]+, [^,]+\nEnds ", card.content)
    await click(bot, ALICE, card, "Approve")
    assert "*Scheduled.*" in card.content and not proxy.received["submit"]

    thread = await next_firing(bot)
    day = re.search(r"\d{4}-\d\d-\d\d", thread.content)[0].replace("-", "")
    assert [sent["comment"] for sent in proxy.received["submit"]] == [f"as of {day}"]
    assert "Approved by @Alice" in bot.cards(thread)[0].content
    await bot.ask("why?", BOB, thread)
    assert "features must not repeat" in bot.model.requests[-1].text

    assert "A study" in bot.store.threads.at("CRESEARCH", thread.ts).title
    assert "Request 1 already has this schedule" in await refusal(bot, FAILING, schedule=when)

    bot.advance(-DAY)
    await bot.restart()
    bot.advance(DAY)
    assert "missed 2 earlier times" in (await next_firing(bot, 3 * DAY)).content
    await next_firing(bot)
    assert "3 firings in a row did not succeed" in (await bot.shown(root, "is paused")).content
    assert len({sent["task_name"] for sent in proxy.received["submit"]}) == len(proxy.received["submit"]) == 3
    audited = [event for event in events(bot) if event.startswith(("schedule", "fired"))]
    assert audited == ["scheduled", "fired", "schedule_missed", "fired", "fired", "schedule_paused"]


@pytest.mark.slow
async def test_a_schedule_meets_its_own_rule_and_pauses_once_the_votes_the_policy_or_the_defaults_change(world, proxy):
    own = {"match": {"job": "schedule"}, "approvers": ["SRISK"]}
    no_nights = {"match": {"job": "schedule", "arguments": {"cron": "7 *"}}, "deny": "Not then."}
    await world.start(approvals={"rules": [no_nights, own]})
    assert "Not then." in await refusal(world, FAILING, schedule={"cron": "7 3 * * *"})
    assert "No machine has a Task" in await refusal(world, FAILING, schedule={"after_task": "nothing"})
    root, card = await propose(world, FAILING, schedule=daily(world))
    await click(world, ALICE, card, "Approve")
    assert "*Still lacking:* 0 of 1 approvals · Can approve: @risk" in card.content
    await click(world, BOB, card, "Approve")

    def new_default(job, answer):
        if job == "get_task_definition":
            answer["input_schema"]["properties"]["epochs"]["default"] = 99
        return answer

    proxy.rewrite = new_default
    await next_firing(world)
    assert "defaults in AxonX have changed" in card.content and "Paused" in card.content
    proxy.rewrite = lambda job, answer: answer
    for rules, reason in (
        ([own | {"approvers": [EVE]}], "no longer meet the policy"),
        ([{"match": {"arguments": {"comment": "as of 2*"}}, "deny": "Frozen."}], "Frozen."),
    ):
        await click(world, ALICE, card, "Resume")
        await world.restart(approvals={"rules": rules})
        await world.shown(await next_firing(world), reason)
        assert reason in card.content
    assert not proxy.received["submit"] and len([m for m in world.slack.thread(root) if "is paused" in m.content]) == 3


async def test_a_firing_in_a_direct_message_outlasts_slacks_silence_about_a_group(world, proxy, monkeypatch):
    monkeypatch.setattr(policy, "GROUP_SECONDS", 0)
    monkeypatch.setattr(scheduler, "RETRY_SECONDS", 0.1)
    await world.start(approvals={"approvers": ["SRISK"]})
    root = await world.ask("Hello", channel="DBOB")
    await world.use("submit_plan", thread=root, title="Mine", steps=[FAILING], schedule=daily(world))
    await click(world, BOB, world.cards(root)[0], "Approve")
    world.slack.fail("usergroups.users.list", "fatal_error", times=None)
    world.advance(DAY)
    thread = await world.until(lambda: next((m for m in world.slack.channel("DBOB") if "fires for" in m.content), None))
    await world.until(lambda: len(world.slack.thread(thread)) > 1)
    assert "I keep trying" in world.slack.thread(thread)[1].content
    world.slack.heal()
    await world.until(lambda: proxy.received["submit"])


async def test_it_is_listed_paused_renewed_and_ended(world, proxy):
    await world.start(approvals={"approvers": [BOB]})
    root, card = await propose(world, FAILING, schedule=daily(world))
    await click(world, BOB, card, "Approve")
    assert "`A study`" in await home(world, ALICE) and "A study" not in await home(world, EVE)
    assert "A study" not in await command(world, "schedules", EVE, channel="COTHER")
    assert "▶️ Active" in await command(world, "schedules", BOB, channel="COTHER")
    listing = world.slack.channel("COTHER")[-1]
    await click(world, EVE, listing, "Pause")
    await told(world, EVE, "Only the requester and the approvers")
    await click(world, BOB, listing, "Pause")
    assert "⏸️ Paused (@Bob)" in listing.content and list(listing.buttons) == ["Resume", "End"]
    await click(world, ALICE, card, "Resume")
    await told(world, ALICE, "only they or an approver")
    assert card.content.startswith("⏸️ *Schedule paused.*")

    world.advance(29 * DAY)
    reminder = await world.shown(root, "ends on")
    await click(world, ALICE, reminder, "Ask to renew")
    renewal, old_button = world.cards(root)[-1], button_value(card)
    await click(world, BOB, renewal, "Approve")
    assert "*Schedule renewed.*" in card.content and "*Scheduled.*" in renewal.content
    assert not firings(world)
    await world.slack.press(BOB, card, "end", old_button)
    await told(world, BOB, "has changed")
    await next_firing(world, 5 * DAY)
    await click(world, ALICE, renewal, "End")
    assert "Ended (@Alice)" in renewal.content and len(proxy.received["submit"]) == 1
    assert renewal.content.startswith("⏹️ *Schedule ended.*") and not Schedules(world.store).standing()


async def test_the_list_follows_its_own_buttons_and_an_ended_schedule_keeps_its_place(bot):
    _, card = await propose(bot, FAILING, schedule=daily(bot))
    await click(bot, ALICE, card, "Approve")
    await command(bot, "schedules", ALICE, channel="COTHER")
    listing = bot.slack.channel("COTHER")[-1]
    await click(bot, ALICE, card, "Pause")

    await click(bot, ALICE, listing, "Pause")
    assert "⏸️ Paused" in listing.content and "has changed since you saw it" in listing.content
    bot.slack.fail("response_url", 500)
    await click(bot, ALICE, listing, "Resume")
    await told(bot, ALICE, "Slack would not let me update that message")
    assert "▶️ Active" in card.content
    await click(bot, ALICE, listing, "End")
    assert "⏹️ Ended (@Alice)" in listing.content and "AxonX's own" in listing.content and not listing.buttons
    bot.advance(3600)
    assert "A study" not in await command(bot, "schedules", ALICE, channel="COTHER")


@pytest.mark.slow
async def test_an_idle_schedule_is_not_looked_at_until_the_clock_reaches_its_time(bot, monkeypatch):
    looks, set_alarm = [], scheduler.Scheduler._set_alarm
    monkeypatch.setattr(scheduler.Scheduler, "_set_alarm", lambda *given: looks.append(set_alarm(*given)))
    _, card = await propose(bot, FAILING, schedule=daily(bot))
    await click(bot, ALICE, card, "Approve")
    await bot.until(lambda: looks)
    for seconds in (-120, 3600):
        bot.advance(seconds)
        await bot.ask("This commits, and so wakes the scheduler.")
    assert len(looks) == 1
    await next_firing(bot)
    await bot.until(lambda: len(looks) > 1)


@pytest.mark.slow
async def test_a_source_whose_name_holds_the_date_must_be_given_by_its_task_id(bot, proxy, axonx):
    when, stem = daily(bot), unique("day")
    day = f"{croniter(when['cron'], datetime.fromtimestamp(bot.store.now(), UTC)).get_next(datetime):%Y%m%d}"
    task_id = (await run_elsewhere(axonx, task="demo", x=1, y=2, task_name=f"{stem}-{day}"))["task_id"]

    def reading(source):
        return step("fit", inputs={"features": REFUSED["features"], "source_tasks": source})

    assert "by its whole Task ID" in await refusal(bot, reading(stem + "-{date}"), schedule=when)
    _, card = await propose(bot, reading(task_id.removesuffix(day) + "{date}"), schedule=when)
    await click(bot, ALICE, card, "Approve")
    await next_firing(bot)
    assert [sent["source_tasks"] for sent in proxy.received["submit"]] == [task_id]


async def test_a_schedule_ends_with_its_last_day_and_says_what_it_missed(bot):
    root, card = await propose(bot, FAILING, schedule=daily(bot))
    await click(bot, ALICE, card, "Approve")
    bot.advance(40 * DAY)
    assert "its last firing was missed" in (await bot.shown(root, "has ended")).content and not firings(bot)
    await bot.until(lambda: card.content.startswith("⏹️ *Schedule ended.*"))
    assert "Scheduled" not in card.content + card.text


@pytest.mark.slow
async def test_a_delayed_firing_outlives_a_restart_but_not_the_next_time_or_the_end(bot, proxy, monkeypatch):
    monkeypatch.setattr(scheduler, "RETRY_SECONDS", 0.1)
    _, card = await propose(bot, FAILING, schedule=daily(bot))
    await click(bot, ALICE, card, "Approve")

    async def held_up():
        before = len(firings(bot))
        await proxy.down()
        bot.advance(DAY)
        thread = (await bot.until(lambda: firings(bot)[before:]))[0]
        await bot.shown(thread, "I keep trying")
        return thread

    async def sent(count):
        await bot.until(lambda: len(proxy.received["submit"]) == count and not Firings(bot.store).unfinished())

    await held_up()
    await bot.stop()
    await proxy.up()
    await bot.start()
    await sent(1)

    stale = await held_up()
    bot.advance(DAY)
    await proxy.up()
    assert (await bot.shown(stale, "nothing ran this time")).pinged == {ALICE}
    await sent(2)

    last = await held_up()
    bot.advance(40 * DAY)
    await proxy.up()
    await bot.shown(last, "nothing ran this time")
    await bot.quiet()
    first, _, latest, _ = (re.search(r"\d{4}-\d\d-\d\d", m.content)[0].replace("-", "") for m in firings(bot))
    assert [sent["comment"] for sent in proxy.received["submit"]] == [f"as of {first}", f"as of {latest}"]


@pytest.mark.parametrize("is_longer_first", [False, True])
@pytest.mark.slow
async def test_two_renewals_of_one_schedule_leave_the_longer(bot, is_longer_first):
    until = f"{datetime.fromtimestamp(bot.store.now() + 90 * DAY, UTC):%Y-%m-%d}"
    root, card = await propose(bot, FAILING, schedule=daily(bot) | {"until": until})
    await click(bot, ALICE, card, "Approve")
    await click(bot, ALICE, card, "Pause")
    bot.advance(88 * DAY)
    reminder = await bot.shown(root, "ends on")
    await click(bot, ALICE, reminder, "Ask to renew")
    bot.advance(DAY - 60)
    await click(bot, ALICE, reminder, "Ask to renew")
    _, shorter, longer = bot.cards(root)
    for renewal in (longer, shorter) if is_longer_first else (shorter, longer):
        await click(bot, ALICE, renewal, "Approve")
    outcome = "Request 3 already has this schedule" if is_longer_first else "A later request has renewed it"
    assert outcome in shorter.content and "▶️ Active" in longer.content
    assert len(Schedules(bot.store).standing()) == 1


@pytest.mark.slow
async def test_a_schedule_pauses_for_a_new_rule_or_lost_access_and_tells_an_owner_whose_thread_is_gone(world, proxy):
    await world.start()
    _, card = await propose(world, FAILING, schedule=daily(world))
    await click(world, ALICE, card, "Approve")
    await world.restart(approvals={"rules": [{"match": {"job": "schedule"}, "deny": "No more schedules."}]})
    await world.shown(await next_firing(world), "No more schedules.")
    await click(world, ALICE, card, "Resume")

    await world.restart(access={"users": [BOB]})
    world.store.threads.mark_deleted(world.store.requests.get(1).thread_id)
    await next_firing(world)
    [message] = world.slack.channel("DUALICE")
    assert "is paused" in message.content and "may no longer use the bot" in message.content
    assert not proxy.received["submit"]


@pytest.mark.slow
async def test_a_firing_waits_for_the_one_before(bot, proxy, axonx):
    gate = unique("gate")
    _, card = await propose(bot, step("wait", "slow", inputs={"seconds": 170, "until_file": gate}), schedule=daily(bot))
    await click(bot, ALICE, card, "Approve")
    bot.advance(DAY)
    await bot.until(lambda: proxy.runs)
    bot.advance(2 * DAY)
    polls = len(proxy.received["list_task_statuses"])
    await bot.until(lambda: len(proxy.received["list_task_statuses"]) > polls + 8)
    [first] = firings(bot)
    assert (await bot.shown(first, "is due, but waits for request 2")).pinged == {ALICE}
    release(axonx, gate)
    await bot.until(lambda: events(bot).count("task_succeeded") == 2)
    assert "missed 1 earlier" in firings(bot)[1].content


@pytest.mark.slow
async def test_a_success_elsewhere_fires_a_schedule_and_two_cannot_set_each_other_off_for_ever(bot, proxy, axonx):
    _, first = await propose(bot, step("a", "demo", inputs={"x": 1, "y": 2}), schedule={"after_task": "train"})
    _, second = await propose(bot, step("b", "train"), schedule={"after_task": "demo"})
    for card in (first, second):
        await click(bot, ALICE, card, "Approve")
    await bot.until(lambda: bot.store.seen_runs.watched_since(""))
    await run_elsewhere(axonx, task="train")
    await bot.until(lambda: "would have set it off again" in first.content, 120)
    assert [sent["task"] for sent in proxy.received["submit"]] == ["demo", "train"]


@pytest.mark.slow
async def test_axonxs_own_schedules_are_listed_with_the_true_outcome_of_their_last_task(world, tmp_path):
    failing = {"job": "submit", "cron": "* * * * * */5", "arguments": {"task": "demo", "x": 1, "y": 2, "fail": True}}
    with ScratchService(tmp_path / "own", config={"schedules": {"nightly": failing}}) as own:
        await world.start(env={"AXONX_URL": own.url, "AXONX_SERVICE_TOKEN": own.token})
        while "Last Task: ❌ Failed `base#demo#" not in (listed := await command(world, "schedules")):
            world.advance(2)
            await asyncio.sleep(0.5)
        assert "`nightly`" in listed


@pytest.mark.slow
async def test_a_firing_on_old_data_says_so_first(bot):
    costs = step("test", task="stock_backtest", inputs={"days": 70}, sweep={"buy_cost_rate": [0, 0.002]})
    _, card = await propose(bot, costs, schedule=daily(bot))
    await click(bot, ALICE, card, "Approve")

    heading, first, *_ = (await bot.shown(await next_firing(bot), "2 runs of")).content.splitlines()

    assert "has no winner" in heading and first.startswith("⚠️ The data ends on 2024-04-08")
