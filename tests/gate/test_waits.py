"""Each wait is told once after ten minutes, and once when it is over."""

import json

import pytest

from axonx_bot.ops.outages import Outages
from axonx_bot.ops.waits import PATIENCE_SECONDS, Wait, WaitNotices
from axonx_bot.sandbox.service import ScratchService, free_port
from axonx_bot.store import Store
from axonx_bot.wording import Words
from tests.conversation.test_outages import close_channel
from tests.features.plans.common import mentions, propose, step
from tests.features.schedules.test_schedules import DAY, FAILING, daily
from tests.features.tasks.helpers import approve, held, job, release, shows, unique
from tests.features.tasks.test_following import watch
from tests.gate.common import EVE, REFUSED, button_value, click, told
from tests.gate.proxy import Proxy
from tests.ops.test_running import get
from tests.world import ALICE, BOB


class Source:
    name, listed, outcome = "test", (), "Over"

    def waits(self):
        return self.listed

    def ending(self, key):
        return self.outcome


def test_a_wait_is_told_once_through_restarts_a_brief_one_never_and_a_routine_one_not_again(tmp_path):
    with Store.open(tmp_path / "bot.sqlite3") as store:
        source, outages = Source(), Outages()

        def said_at(now, *listed):
            """Each look is a new process's."""
            store.now, source.listed, before = lambda: now, listed, store.outbox.last_id()
            WaitNotices(store, [source], outages, None, Words("en"))._compare(source)
            posts = map(store.outbox.get, range(before + 1, store.outbox.last_id() + 1))
            return [(post.destination, post.body["text"]) for post in posts]

        wait, routine = Wait("a", "C1", ALICE, "Stuck"), Wait("b", "C1", ALICE, "Queued", is_told_only_once=True)
        assert said_at(0, wait) == said_at(599, wait) == said_at(600) == []
        assert said_at(10**9, wait) == said_at(1000, wait) == [], "a clock that was ahead delays nothing"
        assert (said_at(1600, wait), said_at(9000, wait)) == ([("C1", "Stuck")], [])
        source.outcome = None
        assert said_at(9001) == said_at(9900, wait) == []
        source.outcome = "Over"
        assert (said_at(9901), said_at(9902)) == ([("C1", "Over")], [])

        for start, expected in ((10000, [("C1", "Queued"), ("C1", "Over")]), (20000, [])):
            assert said_at(start, routine) + said_at(start + 600, routine) + said_at(start + 601) == expected

        outages.note_refusal("C1", "not_in_channel")
        assert said_at(30000, wait) + said_at(30600, wait) + said_at(30601) == [(ALICE, "Stuck"), (ALICE, "Over")]


async def ten_minutes_after(world, *waits):
    """Each is a source's name and the start of a key."""
    for source, key in waits:
        await world.until(lambda s=source, k=key: any(one.startswith(k) for one in world.store.waits.of_source(s)))
    world.advance(PATIENCE_SECONDS)


async def direct(world, user, count):
    await world.until(lambda: len(world.slack.channel(f"D{user}")) >= count)
    return [message.content for message in world.slack.channel(f"D{user}")]


@pytest.mark.slow
async def test_slack_keeping_quiet_about_a_group_is_told_before_and_after_the_approval(world):
    await world.start(approvals={"approvers": ["SRISK"]})
    world.slack.fail("usergroups.users.list", "no_such_subteam", times=None)
    root = await world.mention("Go", deliver=False)
    thread = world.store.threads.open(root.channel, root.ts, ALICE, root.ts)
    gate = world.bot._gate
    await gate.maker.propose_action(thread, None, ALICE, await gate.preparer.draft("submit", "", REFUSED))
    await ten_minutes_after(world, ("request", "1 approvers"))
    assert ALICE in (await world.shown(root, "Slack has not said who the approvers")).pinged
    world.slack.heal()
    await world.shown(root, "That wait is over for request 1")

    [card], request = world.cards(root), world.store.requests.get(1)
    world.slack.fail("usergroups.users.list", "no_such_subteam", times=None)
    gate.access._directory._cache.clear()
    gate.decisions._transitions.vote(request, BOB, {BOB: ()}, is_quorum=True)
    await ten_minutes_after(world, ("request", "1 check"))
    assert "Slack would not confirm" in (await world.shown(root, "has been held back")).content
    world.slack.heal()
    await shows(world, card, "features must not repeat")


@pytest.mark.slow
async def test_a_channel_that_removed_the_bot_is_told_by_direct_message_across_a_restart(bot):
    _, schedule = await propose(bot, FAILING, schedule=daily(bot))
    await click(bot, ALICE, schedule, "Approve")
    await bot.propose(user=BOB, **REFUSED)
    close_channel(bot, "not_in_channel")
    bot.advance(DAY)  # The schedule fires, and Bob's request expires.
    await ten_minutes_after(bot, ("firing", ""), ("channel", f"CRESEARCH {BOB}"))
    [to_alice], [to_bob] = await direct(bot, ALICE, 1), await direct(bot, BOB, 1)
    assert to_alice.startswith("#research takes no message from me, so the schedule of request 1 cannot fire")
    assert to_bob.startswith("#research has taken no message from me")
    await bot.restart()
    bot.slack.heal()
    assert (await direct(bot, ALICE, 2))[1:] == ["#research The schedule of request 1 has fired again."]
    assert (await direct(bot, BOB, 2))[1:] == ["#research takes my messages again."]


@pytest.mark.slow
async def test_a_long_source_a_watched_run_and_an_unconfirmed_send_are_told_and_can_be_given_up(world, proxy):
    await world.start(tasks={"follow_up": False})
    name = unique("long")
    task_id = (await job(world.axonx, "submit", **held(name)))["task_id"]
    watched = await watch(world, task_id)
    root, card = await world.propose(task="train", source_tasks=task_id)
    await world.click(ALICE, card, "Approve")
    await ten_minutes_after(world, ("request", "1 source"))
    assert task_id in (await world.shown(root, "for this Task to end")).content
    await world.click(ALICE, card, "Reject")

    root, card = await world.propose(**REFUSED)
    proxy.outage = lambda job, _: len(proxy.received["submit"]) and 503
    await world.click(ALICE, card, "Approve")
    await ten_minutes_after(world, ("request", "2 unconfirmed"), ("run", "watch"))
    await world.shown(root, "unable to see whether it ran")
    await world.until(lambda: "Give up" in card.buttons)
    await click(world, ALICE, card, "Give up")
    await world.shown(root, "I cannot tell whether request 2 ran")

    await world.shown(watched, "has not answered for ten minutes")
    watch_card = await world.shown(watched, "Watching")
    await click(world, BOB, watch_card, "Give up")
    await told(world, BOB, "Only the person who asked")
    await click(world, ALICE, watch_card, "Give up")
    await world.shown(watched, "was given up on")
    assert [row for row in world.audit() if row[0] == "gave_up"] == [("gave_up", ALICE)] * 2
    assert len(proxy.received["submit"]) == 1
    release(world.axonx, name)


@pytest.mark.slow
@pytest.mark.timeout(400)
async def test_a_silent_machine_is_told_everywhere_and_giving_up_ends_its_plan(world, tmp_path_factory):
    port, file = free_port(), unique("go")
    with (
        ScratchService(tmp_path_factory.mktemp("remote")) as remote,
        ScratchService(tmp_path_factory.mktemp("front"), targets=[remote]) as world.axonx,
    ):
        async with Proxy(world.axonx) as front:
            settings = {"alerts": [{"channel": "CRESEARCH"}], "monitor": {"port": port}, "tasks": {"follow_up": False}}
            await world.start(env={"AXONX_URL": front.url}, **settings)
            fit = step("fit", "slow", inputs={"seconds": 170, "until_file": file}, target=remote.url)
            other = step("other", target=remote.url)
            root, card = await propose(world, fit, other, step("test", after=["fit"]), max_parallel=1)
            await click(world, ALICE, card, "Approve")
            single_root, _ = await approve(world, target=remote.url, **held(file))
            await shows(world, card, "Running 1")

            front.outage = lambda _, target: target and 502
            await ten_minutes_after(world, ("run", "request 1"), ("run", "request 2"), ("machine", "CRESEARCH"))
            await world.shown(root, "has not answered")
            await world.shown(single_root, "has not answered")
            status, body = await get(port, "/readyz")
            assert (status, list(json.loads(body)["silent_machines"])) == (200, [remote.url])

            await world.restart()
            await world.until(lambda: "Give up" in card.buttons)
            await click(world, EVE, card, "Give up")
            await told(world, EVE, "Only the requester and the approvers")
            await click(world, ALICE, card, "Give up")
            await world.shown(root, "0 of 3 Tasks succeeded. I skipped 2 Tasks (other, test).")
            assert ("gave_up", ALICE) in world.audit() and ("task_unknown", "") in world.audit()
            await world.slack.press(ALICE, card, "give_up", button_value(card))
            await told(world, ALICE, "nothing to give up on")

            front.outage = lambda *_: None
            await world.shown(single_root, "I can see those Tasks again")
            await world.until(lambda: any("answers again" in m.content for m in world.slack.channel("CRESEARCH")))
            release(remote, file)
            await world.quiet(tasks=True)
            assert len(mentions(world, root)) == len(mentions(world, single_root)) == 3
            assert sum("The machine" in m.content for m in world.slack.channel("CRESEARCH")) == 2
            assert "Unknown (given up on)" in card.content and len(front.runs) == 2
            assert "silent_machines" not in (await get(port, "/readyz"))[1]
            await world.stop()
