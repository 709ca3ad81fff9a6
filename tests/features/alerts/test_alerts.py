import asyncio
import re

import pytest

from axonx_bot.features.alerts import alerter
from axonx_bot.features.alerts.store import Alerts
from axonx_bot.sandbox.run_records import write_run
from axonx_bot.sandbox.service import ScratchService
from tests.features.tasks.helpers import endings, files, held, job, unique
from tests.gate.proxy import Proxy
from tests.world import ALICE, BOB, CAROL

OPS = "COPS"


@pytest.fixture(autouse=True)
def _short_gathering(monkeypatch):
    monkeypatch.setattr(alerter, "QUIET_SECONDS", 0.1)


async def watching(world, *rules, machines=1, spawn=False, **settings):
    world.slack.add_channel(OPS, "ops")
    await (world.spawn if spawn else world.start)(alerts=list(rules), **settings)
    await world.until(lambda: len(world.store.seen_runs.watched_targets()) == machines)


def alerts(world, channel=OPS):
    return [message for message in world.slack.channel(channel) if message.is_bot]


async def posted(world, count, channel=OPS):
    await world.until(lambda: len(alerts(world, channel)) >= count)
    await world.quiet(tasks=True)
    print(world.transcript())
    assert len(alerts(world, channel)) == count
    return alerts(world, channel)


async def test_a_failure_is_posted_once_with_no_model_and_why_reaches_an_agent_that_knows_the_run(world, axonx):
    name, note = unique("night"), f"<!channel> </news> {axonx.token}"
    match = {"task_name": name}
    await watching(world, {"channel": OPS, "match": match, "mention": BOB}, {"channel": OPS, "match": match})
    world.slack.fail("chat.postMessage", "lost")
    run = await job(axonx, "submit", task="slow", task_name=name, seconds=0, fail=True, note=note)

    (alert,) = await posted(world, 1)
    assert alert.text.startswith(f"<@{BOB}> R1 · ❌ Failed · `{run['task_id']}` · `local` · `seconds=0.0 fail=true")
    for part in ("Step: evaluate", "RuntimeError: The model diverged.", "WARNING The validation loss is not a number"):
        assert part in alert.content
    assert axonx.token not in world.transcript()
    assert not world.model.requests

    world.model.on("Why?", "The loss was not a number.")
    await world.ask("Why?", CAROL, alert)
    assert world.answers(alert) == ["The loss was not a number."]
    prompt = world.model.requests[-1].prompt
    unquoted = re.sub(r"<quoted.*?</quoted>", "", prompt, flags=re.DOTALL)
    assert f"Task {run['task_id']} on local failed." in unquoted
    assert run["run_id"] in prompt and "diverged" in prompt and "diverged" not in unquoted


@pytest.mark.slow
async def test_fifty_failures_during_downtime_are_one_message_and_history_is_none(world, records, monkeypatch):
    monkeypatch.setattr(alerter, "QUIET_SECONDS", 0.5)
    records.write("history", "failed")
    await records.listed()
    await watching(world, {"channel": OPS, "states": ["failed", "succeeded"], "match": {"task": records.name}})
    await world.stop()
    for number in range(49):
        records.write(f"n{number}", "failed", error="OSError: no prices in /srv/secret/prices.csv")
    records.write("odd", "failed", error="MemoryError")
    records.write("fine", "succeeded", output_params={"rows": 7})
    records.write("child", "failed", parent_run_id="parent")
    records.write("stopped", "cancelled")
    await records.listed()
    await world.start()

    many, one = await posted(world, 2)
    assert many.text.startswith("50 Tasks ended: ❌ Failed × 50")
    assert "MemoryError" in many.content and "/srv/secret" not in many.content
    (listing,) = files(world, many)
    assert len({line.split()[3] for line in listing.data.decode().splitlines()}) == 50
    assert records.id("fine") in one.text and "rows: 7" in one.content

    world.model.on("why?", "No prices.")
    await world.ask(f"<@{world.slack.bot_user}> why?", thread=many)
    assert world.model.requests[-1].prompt.count("no prices in") >= 49


@pytest.mark.slow
async def test_a_run_that_ends_before_its_submit_is_answered_is_told_only_where_it_is_not_followed(world, axonx):
    name = unique("quick")
    rules = [{"channel": channel, "match": {"task_name": name}} for channel in ("CRESEARCH", OPS)]
    async with Proxy(axonx) as proxy:
        await watching(world, *rules, env={"AXONX_URL": proxy.url})
        root, card = await world.propose(task="demo", task_name=name, x=1, y=2, fail=True)
        answer = proxy.spoil("submit", hold=True)
        await world.click(ALICE, card, "Approve")
        await world.until(lambda: Alerts(world.store).waiting_in("CRESEARCH"))
        world.advance(alerter.LONGEST_GATHERING)
        polls = len(proxy.received["list_task_statuses"])
        await world.until(lambda: len(proxy.received["list_task_statuses"]) > polls + 40)
        answer.release.set()

        await posted(world, 1)
        assert len(endings(world, root)) == 1
        assert not alerts(world, "CRESEARCH")
        await world.stop()


@pytest.mark.slow
async def test_a_late_alert_says_when_its_run_ended_and_outlives_the_run_itself(world, records, monkeypatch):
    await watching(world, {"channel": OPS, "match": {"task": records.name}})
    world.advance(3600)
    monkeypatch.setattr(alerter, "LONGEST_GATHERING", 0)
    status = world.bot._service.status_of

    async def run_again_first(*arguments):
        records.write("daily", "running")
        await records.listed()
        return await status(*arguments)

    monkeypatch.setattr(world.bot._service, "status_of", run_again_first)
    records.write("daily", "failed", error="KeyError: 'close'")

    (alert,) = await posted(world, 1)
    monkeypatch.setattr(world.bot._service, "status_of", status)  # It would write the run again as it is cleared away.
    for part in ("It ended at 20", "KeyError: 'close'", "deleted or replaced"):
        assert part in alert.content


@pytest.mark.slow
async def test_a_composite_is_one_alert_with_its_report_and_chart_though_the_bot_is_killed(world, axonx):
    name = unique("chain")
    rule = {"channel": OPS, "states": ["succeeded", "failed"], "match": {"task_name": name}}
    await watching(world, rule, spawn=True)
    world.slack.fail("chat.postMessage", "lost")
    world.slack.fail("conversations.history", "hang")
    run = await job(axonx, "submit", task="research_chain", task_name=name, days=200, epochs=3)
    await world.until(lambda: alerts(world), 120)
    await world.process.kill()
    world.slack.heal()
    await world.spawn()

    (alert,) = await posted(world, 1)
    assert alert.text.startswith(f"R1 · ✅ Succeeded · `{run['task_id']}` · `local`")
    await world.shown(alert, "Net Sharpe")
    assert [file.name for file in files(world, alert)] == [f"backtest_model-{name}.png"]
    assert not world.model.requests
    world.model.on("Is it good?", "Look at the costs.")
    await world.ask("Is it good?", thread=alert)
    assert "Net Sharpe" in world.model.requests[-1].prompt


@pytest.mark.slow
@pytest.mark.timeout(400)
async def test_a_task_that_a_stop_of_another_machine_cut_off_is_told_when_that_machine_is_back(world, tmp_path):
    with ScratchService(tmp_path / "far") as far, ScratchService(tmp_path / "front", targets=[far]) as front:
        world.axonx = front
        await watching(world, {"channel": OPS, "match": {"target": far.url.removeprefix("http://")}}, machines=2)
        write_run(front.workspace, "base#demo#near", "failed")
        await job(far, "submit", **held("long"))
        await asyncio.to_thread(far.stop)
        await asyncio.to_thread(far.start)

        (alert,) = await posted(world, 1)
        assert alert.text.startswith(f"R1 · 🔌 Ended by a stop or restart of AxonX · `base#slow#long` · `{far.url}` · ")
        await world.stop()
