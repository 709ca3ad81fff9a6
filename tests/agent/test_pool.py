"""The agent's processes: kept warm within a bound, replaced when they fail, and never left behind."""

import asyncio
import sys
from pathlib import Path
from subprocess import PIPE, Popen

import psutil
import pytest

from axonx_bot.app import load_settings
from axonx_bot.sandbox.model import Step, call
from axonx_bot.store import Store
from axonx_bot.store.agent_processes import Process
from axonx_bot.support import processes
from tests.agent.helpers import agent_of, agents, is_gone, row
from tests.world import ALICE


async def test_threads_stay_warm_within_the_bound_and_each_turn_has_its_own_cost(world, workspace):
    await world.start(turns={"warm_threads": 1, "spares": 1})
    (spare,) = await world.until(lambda: agents(world))
    first = await world.ask("one")
    await world.ask("two", thread=first)
    assert agent_of(world, first) == spare

    second = await world.ask("another")
    await world.until(lambda: is_gone(spare) and len(agents(world)) == 2)
    assert agent_of(world, second)
    await world.ask("three", thread=first)
    assert r"\ntwo\n" in world.model.requests[-1].text
    assert "another" not in world.model.requests[-1].text
    costs = [world.store.turns.get(number).cost_usd for number in (1, 2, 3, 4)]
    assert costs == pytest.approx([(3 * (request.size // 4) + 15) / 1e6 for request in world.model.requests])

    sessions = {row(world, root).session_id for root in (first, second)}
    running, scratch = agents(world), [p.scratch for p in world.store.processes.all() if p.scratch]
    await world.stop()
    assert all(map(is_gone, running))
    assert [Path(folder).exists() for folder in scratch] == [False]
    assert {path.name for path in workspace.glob("agent/session-store/*/*")} == sessions
    assert {path.stem for path in workspace.glob("agent/claude/*/projects/*/*.jsonl")} == sessions


@pytest.mark.slow
async def test_an_idle_process_is_ended_and_its_thread_goes_on(world):
    await world.start(turns={"warm_for": "0.1s"})
    root = await world.ask("one")
    await world.until(lambda: not agent_of(world, root))
    await world.ask("two", thread=root)
    assert r"\none\n" in world.model.requests[-1].text


async def test_a_process_that_dies_is_replaced_and_nothing_is_proposed_twice(bot):
    root = await bot.ask("one")
    session_id, idle = row(bot, root).session_id, agent_of(bot, root)
    idle.kill()
    await bot.until(lambda: is_gone(idle))

    hold = asyncio.Event()
    bot.model.on("two", call("submit", task="demo", x=1, y=2), Step(["It waits.", " For you."], hold=hold))
    await bot.slack.say(ALICE, "two", thread=root)
    await bot.shown(root, "It waits")
    busy = agent_of(bot, root)
    busy.kill()
    await bot.until(lambda: is_gone(busy))
    hold.set()
    await bot.quiet()

    assert bot.transcript().count("It waits") == bot.transcript().count("It waits. For you.") == 1
    assert len(bot.cards(root)) == 1
    assert r"\none\n" in bot.model.requests[-1].text
    assert row(bot, root).session_id == session_id


async def test_after_two_deaths_the_thread_is_told_and_loses_no_news(bot):
    root, card = await bot.propose(task="demo", x=1, y=2)
    await bot.click(ALICE, card, "Reject")
    await bot.quiet()

    def die(_):
        agent_of(bot, root).kill()
        return Step(hold=asyncio.Event())

    bot.model.on("poison", die)
    await bot.ask("poison", thread=root)
    assert "I was cut off twice" in bot.transcript()
    await bot.ask("hello", thread=root)
    assert bot.answers(root)[-1] == "OK."
    assert "was rejected" in bot.model.requests[-1].text


@pytest.mark.slow
async def test_a_process_that_hangs_is_replaced(bot):
    root = await bot.ask("one")
    hung = agent_of(bot, root)
    hung.suspend()
    await bot.ask("two", thread=root)
    assert bot.answers(root) == ["OK.", "OK."]
    assert r"\none\n" in bot.model.requests[-1].text
    assert is_gone(hung)


@pytest.mark.slow
async def test_no_process_outlives_the_start_after_a_crash_or_a_sigterm(world):
    await world.spawn()
    hold = asyncio.Event()
    world.model.on("stall", Step(hold=hold), "Never reached.")
    root = await world.mention("stall")
    await world.until(lambda: world.model.requests)
    survivor = agent_of(world, root)
    survivor.suspend()  # so that it cannot notice that its parent has gone
    await world.process.kill()
    assert not is_gone(survivor)

    world.model.on("stall", "Answered after all.")
    await world.spawn()
    assert is_gone(survivor)
    await world.quiet()
    assert world.answers(root) == ["Answered after all."]
    assert "new one" not in world.transcript()

    children = psutil.Process(world.process.process.pid).children(recursive=True)
    assert await world.stop() == 0
    assert children
    assert all(map(is_gone, children))


async def test_a_recorded_id_that_another_process_now_has_is_left_alone(world):
    world.configure()
    waiting = [sys.executable, "-c", "input()"]
    with Popen(waiting, stdin=PIPE) as survivor, Popen(waiting, stdin=PIPE) as stranger:
        with Store.open(load_settings().database) as store:
            store.processes.add(Process(survivor.pid, processes.started_at(survivor.pid), ""))
            store.processes.add(Process(stranger.pid, processes.started_at(stranger.pid) - 1, ""))
        await world.start()
        await world.until(lambda: survivor.poll() == -9)
        assert stranger.poll() is None
        stranger.kill()


@pytest.mark.slow
async def test_a_process_that_is_slow_to_close_counts_against_the_pool(world):
    await world.start(turns={"max_concurrent": 1, "warm_threads": 1, "spares": 1})
    most, root = 0, await world.ask("one")
    (stuck := agent_of(world, root)).suspend()  # so that closing it takes seconds

    def count(_):
        nonlocal most
        most = max(most, len(agents(world)))
        return "OK."

    world.model.otherwise = [count]
    for _ in range(3):
        await world.ask("another")
    await world.until(lambda: is_gone(stuck), 5)
    assert most == 3


@pytest.mark.slow
async def test_spares_are_started_after_the_bot_is_ready_and_new_threads_take_them(world):
    await world.start(turns={"spares": 3})
    assert len(agents(world)) == 1
    await world.until(lambda: len(agents(world)) == 3)
    spares = set(agents(world))
    roots = await asyncio.gather(*(world.mention("hello") for _ in spares))
    await world.quiet()
    assert {agent_of(world, root) for root in roots} == spares
    await world.until(lambda: len(agents(world)) == 6)


async def test_a_resumed_threads_process_starts_while_slack_is_still_being_asked(bot):
    root = await bot.ask("one")
    await bot.restart()
    bot.slack.fail("download", "hang")
    await bot.slack.say(ALICE, "two", thread=root, files=[bot.slack.add_file("a.txt", b"notes", "text/plain")])
    early = await bot.until(lambda: agent_of(bot, root), 10)
    assert len(bot.model.requests) == 1
    bot.slack.heal()
    await bot.quiet()
    assert bot.answers(root) == ["OK.", "OK."]
    assert agent_of(bot, root) == early
