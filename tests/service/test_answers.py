"""Answers that are huge or have changed. A proxy alters what the real service says."""

import asyncio
import json
import threading

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from axonx_bot.runs.logs import cause_of
from axonx_bot.service import NoAnswer, Service, TooLarge, bodies, client
from axonx_bot.support.redaction import Redactor
from axonx_bot.support.text import literal, literal_start
from axonx_bot.wording import Words
from tests.features.tasks.helpers import approve, command, endings, held, release, unique
from tests.gate.proxy import Proxy
from tests.world import ALICE

MB = 2**20
LOG_LINE = "2026-01-05 10:00:00 +08:00 | \x1b[1mINFO    \x1b[0m | axonx | slow.py:45 | fit | epoch=3 loss=0.25"


@pytest.fixture
async def proxied(axonx):
    async with Proxy(axonx) as proxy, aiohttp.ClientSession() as http:
        yield proxy, Service(http, proxy.url, axonx.token, Redactor([]), Words("en"))


@pytest.mark.slow
async def test_a_huge_output_is_shown_cut_and_one_over_the_limit_is_named(world, axonx, proxied):
    proxy, _ = proxied
    name, output = unique("huge"), {"scores": "9" * 20 * MB}
    task_id = f"base#slow#{name}"

    def inflate(job, answer):
        if job == "status" and answer.get("output_params"):
            return answer | {"output_params": output}
        if job == "list_task_statuses" and answer and "steps" in answer[0]:
            return [answer[0] | {"input_params": output}, *answer[1:]]
        return answer

    proxy.rewrite = inflate
    await world.start(env={"AXONX_URL": proxy.url})
    root, card = await approve(world, **held(name))
    await world.until(lambda: world.store.runs.active_on("")[0].state == "running")
    release(axonx, name)
    await world.quiet(tasks=True)

    too_large = "This Task's inputs and outputs are over 16 MB, so I did not read them."
    assert endings(world, root) == [f"@Alice `{task_id}` succeeded."]
    assert too_large in card.content and too_large in world.model.requests[-1].prompt
    assert too_large in await command(world, f"status {task_id}")
    assert "Loaded 1000 rows" in await command(world, f"logs {task_id}")
    assert "over 16 MB" in (await world.use("status", task_id=task_id))[1]
    await world.click(ALICE, card, "Run again")
    await world.until(lambda: len(world.cards(root)) == 2)

    output["scores"] = "9" * 3 * MB
    assert (await command(world, f"status {task_id}")).endswith('999…"')
    assert (
        "more characters: call again with part=output_params/scores" in (await world.use("status", task_id=task_id))[1]
    )


async def test_a_body_of_unknown_length_stops_at_the_limit_and_a_deep_one_is_unreadable():
    async def serve(request):
        response = web.StreamResponse()
        await response.prepare(request)
        if request.match_info["job"] == "deep":
            await response.write(b"[" * 100_000)
            return response
        while True:
            await response.write(b" " * MB)

    app = web.Application()
    app.router.add_post("/jobs/{job}", serve)
    async with TestServer(app, host="127.0.0.1") as server, aiohttp.ClientSession() as http:
        service = Service(http, str(server.make_url("")), "", Redactor([]), Words("en"))
        with pytest.raises(TooLarge):
            await service.call("endless")
        with pytest.raises(NoAnswer, match="cannot read"):
            await service.call("deep")


async def test_the_loop_runs_while_a_large_body_is_parsed():
    value = {"名": [[1, 0.5, "a\n", None]] * 120_000}
    parsing = asyncio.create_task(bodies.parse_body(bytearray(json.dumps(value).encode()), lambda reply: reply))
    rounds = 0
    while not (await asyncio.wait([parsing], timeout=0.001))[0]:
        rounds += 1
    assert parsing.result() == value
    assert rounds > 10


async def test_large_bodies_are_parsed_one_at_a_time(monkeypatch):
    monkeypatch.setattr(bodies, "QUICK_BYTES", 0)
    second_began = threading.Event()
    first = bodies.parse_body(bytearray(b"1"), lambda _: second_began.wait(0.2))
    second = bodies.parse_body(bytearray(b"2"), lambda _: second_began.set())
    overlapped, _ = await asyncio.gather(first, second)
    assert second_began.is_set() and not overlapped


async def test_a_page_of_wide_rows_is_read_in_smaller_ones(proxied, axonx, monkeypatch):
    monkeypatch.setattr(bodies, "MAX_ANSWER_MB", 0.05)
    (axonx.workspace / (name := f"{unique('wide')}.csv")).write_text("text\n" + f"{'a' * 1000}\n" * 100)
    page = await proxied[1].preview(name, 0, 80, "")
    assert (len(page.rows), page.has_more) == (40, True)


async def test_the_catalog_is_asked_for_again_and_kept_while_axonx_is_silent(proxied, monkeypatch):
    proxy, service = proxied
    assert "teleport" not in await service.catalog()
    proxy.rewrite = lambda job, answer: answer | {"items": [{"name": "teleport"}]}
    assert "teleport" not in await service.catalog()
    monkeypatch.setattr(client, "CATALOG_SECONDS", 0)
    assert list(await service.catalog()) == ["teleport"]
    await proxy.down()
    assert list(await service.catalog()) == ["teleport"]


def test_only_the_start_of_a_huge_value_is_written_out():
    small = {"a": ["\u202e", 1.5, None]}
    assert literal_start(small) == literal(small)
    never_reached = object()
    assert literal_start([*range(100), never_reached], 12) == "[0, 1, 2, 3…"


@pytest.mark.parametrize(
    ("code", "stderr", "cause"),
    [
        (-9, f": first\n{LOG_LINE}", ""),
        (-9, ": 45%|████     | 45/100", ""),
        (3, f": {LOG_LINE}", ""),
        (1, "", ""),
        (-6, f": {LOG_LINE}\nwhat(): std::bad_alloc", ": what(): std::bad_alloc"),
        (1, ": ImportError: no lightgbm", ": ImportError: no lightgbm"),
    ],
)
def test_a_dead_workers_error_quotes_only_what_may_be_its_cause(code, stderr, cause):
    died = f"Worker exited without final status (code {code})"
    assert cause_of(died + stderr, Redactor([])) == died + cause
