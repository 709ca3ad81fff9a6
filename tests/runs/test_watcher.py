"""The watcher alone, on a real AxonX and a real database."""

import asyncio
import time
from contextlib import asynccontextmanager

import aiohttp
import pytest

from axonx_bot.runs import index, watcher
from axonx_bot.runs.index import RunIndex
from axonx_bot.runs.watcher import Watcher
from axonx_bot.service import RunRef, Service
from axonx_bot.store import Store
from axonx_bot.support.redaction import Redactor
from axonx_bot.wording import Words

REPLICA = {"source_revision": "1", "policy_revision": "1", "files": {}}


class Listener:
    def __init__(self, records, store):
        self.records, self.store = records, store
        self.wanted, self.broken_for, self.heard, self.calls = True, "", [], 0

    def is_wanted(self):
        return self.wanted

    def on_ended(self, status):
        assert self.store.db.conn.in_transaction
        name = status.task_id.rpartition("#")[2]
        if name == self.broken_for:
            raise RuntimeError("broken")
        if status.reg_name == self.records.name:
            self.heard.append((name, status.state))

    @asynccontextmanager
    async def watching(self):
        async def count(*_):
            self.calls += 1

        trace, axonx = aiohttp.TraceConfig(), self.records.service
        trace.on_request_start.append(count)
        async with aiohttp.ClientSession(trace_configs=[trace]) as http:
            service = Service(http, axonx.url, axonx.token, Redactor([]), Words("en"))
            lanes = Watcher(self.store, service, RunIndex(self.store, service, Redactor([])), [self]).lanes
            task = asyncio.create_task(lanes.run())
            try:
                await until(lambda: bool(self.store.seen_runs.watched_targets()) == self.wanted)
                yield lanes
            finally:
                task.cancel()
                await asyncio.wait([task])


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.02)


@pytest.fixture
def listener(records, tmp_path):
    with Store.open(tmp_path / "bot.sqlite3") as store:
        yield Listener(records, store)


@pytest.mark.slow
async def test_each_ending_is_passed_on_once_across_downtime_and_history_never(records, listener):
    records.write("old", "failed")
    going = records.write("going", "running")
    await records.listed()
    listener.store.now = lambda: time.time() + 365 * 86400  # a clock that is ahead at first, and is then corrected
    async with listener.watching() as lanes:
        listener.store.now, listener.broken_for = time.time, "stuck"
        records.write("stuck", "succeeded")
        records.write("restored", "succeeded", finished_at="2020-01-01T00:00:00Z")
        records.write("child", "succeeded", parent_run_id=going)
        await until(lambda: listener.heard and lanes.failures.lasting())
    assert listener.heard == [("child", "succeeded")]

    listener.broken_for = ""
    records.write("going", "cancelled", run_id=going)
    records.write("old", "failed")  # a new run under a used name
    await records.listed()
    async with listener.watching():
        await until(lambda: ("stuck", "succeeded") in listener.heard)
        calls = listener.calls
        await until(lambda: listener.calls > calls + 10)
    assert listener.heard[1:] == [("old", "failed"), ("going", "cancelled"), ("stuck", "succeeded")]


@pytest.mark.slow
async def test_a_run_that_was_seen_active_does_not_wait_for_the_long_list(records, listener, monkeypatch):
    monkeypatch.setattr(watcher, "_next_listing", lambda *_: float("inf"))
    run_id = records.write("fit", "queued")
    await records.listed()
    async with listener.watching():
        records.write("fit", "succeeded", run_id=run_id)
        await until(lambda: listener.heard == [("fit", "succeeded")])


@pytest.mark.slow
async def test_among_many_runs_a_short_one_and_a_rerun_do_not_wait_for_the_long_list(records, listener, monkeypatch):
    monkeypatch.setattr(watcher, "_next_listing", lambda *_: float("inf"))
    monkeypatch.setattr(index, "SMALL_INDEX", -1)
    records.write("nightly", "succeeded")
    going = records.write("going", "running")
    await records.listed()
    async with listener.watching():
        records.write("mirror", "failed", replica=REPLICA)
        records.write("short", "succeeded")
        await until(lambda: listener.heard)
        records.write("nightly", "failed")
        await until(lambda: listener.heard[1:])
        records.write("going", "cancelled", run_id=going, created_at="2020-01-01T00:00:00Z")
        await until(lambda: listener.heard[2:])
    assert listener.heard == [("short", "succeeded"), ("nightly", "failed"), ("going", "cancelled")]


async def test_a_display_replica_is_not_indexed_from_a_full_listing(records, listener, monkeypatch):
    monkeypatch.setattr(index, "BY_NAME", 1)
    records.write("mirror", "succeeded", replica=REPLICA)
    own = RunRef("", records.id("own"), records.write("own", "succeeded"))
    await records.listed()
    async with listener.watching():
        await until(lambda: (row := listener.store.ended_runs.of(own)) and row.strategy)
    assert not listener.store.ended_runs.holder("", records.id("mirror"))


@pytest.mark.slow
async def test_what_ends_while_no_subscriber_wants_it_is_indexed_and_stays_history(records, listener):
    async with listener.watching():
        listener.wanted = False
    async with listener.watching():
        unwanted = RunRef("", records.id("unwanted"), records.write("unwanted", "failed", input_params={"x": 1}))
        await until(lambda: (row := listener.store.ended_runs.of(unwanted)) and row.inputs == {"x": 1})

        listener.wanted = True
        await until(listener.store.seen_runs.watched_targets)
        records.write("wanted", "failed")
        await until(lambda: listener.heard)
    assert listener.heard == [("wanted", "failed")]
