"""Following goes on beside the endings, and its pace suits the number of runs."""

import asyncio
from collections import Counter

import pytest

from axonx_bot.features.tasks import follower
from axonx_bot.features.tasks.endings import Endings
from axonx_bot.service import RunRef
from tests.features.tasks.helpers import endings, follower_of, held, job, release, unique
from tests.gate.proxy import Proxy
from tests.world import ALICE


async def watch(world, task_id):
    root = await world.slack.say(ALICE, "Watch it", deliver=False)
    thread = world.store.threads.open(root.channel, root.ts, ALICE, root.ts)
    await follower_of(world).watch(thread.id, ALICE, RunRef("", task_id))
    return root


@pytest.mark.slow
async def test_an_ending_that_hangs_or_fails_holds_up_no_other_run_and_is_recorded_once(world, axonx, monkeypatch):
    record, tries = Endings.record, Counter()

    async def fail_around_the_write(self, run, *ending):
        tries[run.task_id] += 1
        if run.task_id == stuck:
            return await record(self, run, *ending)
        if tries[run.task_id] > 1:
            await record(self, run, *ending)
        raise OSError("The first try fails before the write, and the second after it")

    monkeypatch.setattr(Endings, "record", fail_around_the_write)
    names = unique("stuck"), unique("free")
    stuck = (await job(axonx, "submit", **held(names[0], fail=True)))["task_id"]
    free = (await job(axonx, "submit", **held(names[1])))["task_id"]
    async with Proxy(axonx) as proxy:
        await world.start(env={"AXONX_URL": proxy.url}, tasks={"follow_up": False})
        stuck_root, free_root = await watch(world, stuck), await watch(world, free)
        reading_log = proxy.spoil("read_task_log", hold=True)
        release(axonx, names[0])
        await asyncio.wait_for(reading_log.reached.wait(), 60)

        release(axonx, names[1])
        await world.until(lambda: endings(world, free_root), 30)
        assert endings(world, stuck_root) == []
        reading_log.release.set()
        await world.quiet(tasks=True)
        await world.until(lambda: not follower_of(world)._ended)

    assert endings(world, stuck_root) == [f"@Alice `{stuck}` failed."]
    assert endings(world, free_root) == [f"@Alice `{free}` succeeded."]
    assert tries == {stuck: 1, free: 2}


@pytest.mark.slow
async def test_a_run_whose_status_never_comes_still_ends_and_its_outputs_follow(world, axonx):
    name = unique("heavy")
    task_id = (await job(axonx, "submit", **held(name)))["task_id"]
    async with Proxy(axonx) as proxy:
        await world.start(env={"AXONX_URL": proxy.url}, tasks={"follow_up": False})
        root = await watch(world, task_id)
        proxy.on_call = lambda *_: proxy.spoil("status", forward=False, then="drop")
        release(axonx, name)
        await world.shown(root, "I could not read this Task's outputs")
        [ending] = await world.until(lambda: endings(world, root))
        assert ending.startswith(f"@Alice `{task_id}` succeeded.") and "I will keep trying" in ending
        await world.until(lambda: not world.store.silent_machines.all())
        proxy.on_call = lambda *_: None
        await world.shown(root, "Here are the results")


def test_few_runs_are_polled_quickly_and_many_no_more_than_once_a_second():
    assert follower.pause(followed=2, everywhere=2) <= 0.3
    assert follower.pause(followed=1, everywhere=200) >= 1
    assert follower.pause(followed=200, everywhere=200) >= 3
