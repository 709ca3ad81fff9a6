import asyncio
import os
import sys
from pathlib import Path

import psutil
import pytest

from axonx_bot.support.isolated import ChildFailed, Isolated, OutOfMemory, OutOfTime
from tests.support import child_work


async def test_a_child_gets_its_arguments_and_nothing_else_of_the_bots(monkeypatch):
    monkeypatch.setenv("SLACK_BOT_TOKEN", "xoxb-secret")
    data = os.urandom(1_000_000)

    answer, environment, folder, has_bot = await Isolated(30, 200).run(child_work.surroundings, data=data)

    assert answer == data[::-1]
    assert environment.keys() == {"LANG", "OMP_NUM_THREADS", "HOME", "TMPDIR"}
    assert not Path(folder).exists()
    assert not has_bot


async def test_a_raise_and_a_death_are_both_failures():
    with pytest.raises(ChildFailed, match="ValueError"):
        await Isolated(30, 200).run(int, "seven")
    with pytest.raises(ChildFailed, match="code -6"):
        await Isolated(30, 200).run(os.abort)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
async def test_memory_is_capped():
    assert await Isolated(30, 200).run(child_work.take, 50) == 50 << 20
    with pytest.raises(OutOfMemory):
        await Isolated(30, 200).run(child_work.take, 300)


async def test_time_is_capped(tmp_path):
    with pytest.raises(OutOfTime):
        await Isolated(0.2, 200).run(child_work.hang, str(tmp_path / "pid"))


async def test_a_cancelled_call_leaves_no_process(tmp_path):
    file = tmp_path / "pid"
    call = asyncio.create_task(Isolated(30, 200).run(child_work.hang, str(file)))
    while not (file.exists() or call.done()):  # noqa: ASYNC110 - the child can signal in no other way
        await asyncio.sleep(0.01)

    call.cancel()
    await asyncio.wait([call])

    assert not psutil.pid_exists(int(file.read_text()))


async def test_calls_past_the_bound_wait_their_turn():
    isolated = Isolated(30, 200, at_once=1)

    first, second = sorted(await asyncio.gather(isolated.run(child_work.span), isolated.run(child_work.span)))

    assert first[1] <= second[0]
