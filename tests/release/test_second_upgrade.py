"""Today's bot starts on what the second release left behind, and its plans, schedules and alerts carry on."""

import re

import pytest

from axonx_bot.sandbox.run_records import write_run
from axonx_bot.sandbox.service import ScratchService
from tests.cli import axonx_bot
from tests.release.upgrade import STORED_SECOND, SecondUpgrade, stored
from tests.world import ALICE, BOB, CAROL

DAY = 86400
REFUSAL = "features must not repeat"


@pytest.fixture
def axonx(tmp_path_factory):
    """On the shared service, the runs of other tests would fire the stored schedules."""
    with ScratchService(tmp_path_factory.mktemp("axonx")) as service:
        yield service


@pytest.fixture
def old(proxy, world, monkeypatch):
    world.slack.rate_limits = False
    world.slack.add_channel("COPS", "ops")
    return SecondUpgrade(world, proxy, monkeypatch)


@pytest.mark.slow
async def test_stored_plans_schedules_copies_alerts_and_sessions_carry_on(old, world):
    """A start is slow, so one serves all of these checks."""
    await old.start()
    runs = world.store.runs.named_or_latest([], 100)
    assert runs and all(world.store.run_names.run(run.short_name) == run.ref for run in runs)
    await check_running_plan(old, world)
    await check_approvers_copy(old, world)
    await check_other_plans(old, world)
    await check_single_run(old, world)
    await check_session(old, world)
    await check_schedules(old, world)
    await check_alert(old, world)

    await world.quiet()
    assert sorted(submitted(old)) == [
        *("last", "paused", "pending_plan", "pending_plan", "pending_schedule", "pending_schedule"),
        *("rest", "standing", "standing", "triggered", "two"),
    ]
    audit = await axonx_bot(world.folder, "audit", "--format", "jsonl")
    assert audit.out.startswith(stored("audit.jsonl", STORED_SECOND))


def submitted(old):
    """The first word of the comment of each Task that has been sent since the upgrade, which names its request."""
    return [arguments.get("comment", arguments["task"]).split()[0] for arguments in old.proxy.received["submit"]]


def stored_run(old, **inputs):
    [run] = [run for run in old.index["runs"] if inputs.items() <= run["input_params"].items()]
    return run


async def click(old, user, name, button, then):
    await old.world.click(user, old[name], button)
    await old.world.until(lambda: then in old[name].read(buttons=True))


async def new_card(old, name, button):
    """Press a button that asks for another request, and give that request's card."""
    await old.world.click(ALICE, old[name], button)
    return await old.world.until(lambda: next((m for m in old.new_in(name) if "Approve" in m.buttons), None))


async def check_running_plan(old, world):
    await world.quiet()
    assert not submitted(old), "the last step waits for the one that still runs"
    write_run(world.axonx.workspace, **stored_run(old, seconds=600) | {"state": "succeeded"})
    await world.shown(old["running_plan"], "3 of 3 Tasks succeeded")
    await world.quiet(tasks=True)

    first, [last] = stored_run(old, comment="first"), old.proxy.received["submit"]
    assert last["source_tasks"] == first["task_id"]
    assert "Finished" in old["running_plan"].content
    ending, result, _answer = old.new_in("running_plan")
    assert ending.pinged == {ALICE}
    assert re.findall(r"(?m)^R\d+ comment=(\w+)", result.content) == ["first", "last"]


async def check_approvers_copy(old, world):
    await click(old, BOB, "bobs_copy", "Approve", REFUSAL)
    for name in ("copied", "carols_copy"):
        await world.until(lambda name=name: REFUSAL in old[name].content)
        assert "Approve" not in old[name].buttons
    assert "@Carol, @Bob" in old["copied"].content, "the vote from before the upgrade counts"
    assert [len(world.slack.channel(f"D{user}")) for user in (BOB, CAROL)] == [1, 1]


async def check_other_plans(old, world):
    await world.click(ALICE, old["pending_plan"], "Approve")
    await world.click(ALICE, await new_card(old, "finished_plan", "Run the rest"), "Approve")
    await world.shown(old["pending_plan"], "has ended: 0 of 2")
    await world.shown(old["finished_plan"], "has ended: 0 of 1")
    sent = old.proxy.received["submit"]
    assert sorted(one["epochs"] for one in sent if one["comment"] == "pending_plan") == [1, 2]
    [rest] = [one for one in sent if one["comment"] == "rest"]
    assert rest["source_tasks"] == stored_run(old, comment="kept")["task_id"]


async def check_single_run(old, world):
    assert 'task: "demo"\nx: 1\ny: 2' in (await new_card(old, "run", "Run again")).content
    await world.click(ALICE, old["run"], "Log")
    [log] = await world.until(lambda: [file for message in old.new_in("run") for file in message.files])
    assert stored_run(old, x=1)["input_params"]["task_name"] in log.name


async def check_session(old, world):
    world.model.on("which bird", "It was the heron.")
    await world.ask("which bird was it?", thread=old["talk"])
    assert world.answers(old["talk"]) == ["I will remember the heron.", "It was the heron."]
    asked = next(request for request in world.model.requests if "which bird" in request.prompt)
    said = [message["content"] for message in asked.body["messages"] if message["role"] == "assistant"]
    assert "I will remember the heron." in str(said), "the old session goes on, and is not replaced by a summary"


async def check_schedules(old, world):
    async def fired(*names):
        await world.until(lambda: all(submitted(old).count(name) >= names.count(name) for name in names))
        await world.quiet()

    corrected = {"standing": "Every day, at", "paused": "Schedule paused", "ended": "Schedule ended"}
    for name, words in (corrected | {"triggered": "share one firing"}).items():
        await world.until(lambda name=name, words=words: words in old[name].content)
    await click(old, ALICE, "pending_schedule", "Approve", "Active")
    assert not {"standing", "triggered"} & set(submitted(old)), "neither a past time nor a past success fires again"
    write_run(world.axonx.workspace, "base#demo#elsewhere", "succeeded")
    write_run(world.axonx.workspace, "base#slow#nightly-new", "failed")
    await fired("triggered")

    world.advance(DAY)
    await fired("standing", "pending_schedule")
    assert "paused" not in submitted(old)
    await click(old, ALICE, "paused", "Resume", "Active")
    world.advance(DAY)
    await fired("paused", "standing", "standing", "pending_schedule", "pending_schedule")
    # The first of its three failures came before the upgrade.
    await world.shown(old["standing"], "3 firings in a row did not succeed")

    await click(old, ALICE, "triggered", "End", "Ended")
    renewal = await new_card(old, "ended", "Ask to renew")
    await world.click(ALICE, renewal, "Approve")
    await world.until(lambda: "Active" in renewal.content and "renewed it" in old["ended"].content)


async def check_alert(old, world):
    """The failure that `check_schedules` wrote shows that the bot has read AxonX's list of failures."""
    await world.until(lambda: "nightly-new" in world.slack.channel("COPS")[-1].content)
    world.model.on("Why?", "The loss was not a number.")
    await world.ask("Why?", BOB, old["alert"])
    assert [message.content for message in old.new_in("alert")] == ["Why?", "The loss was not a number."]
    asked = next(request for request in world.model.requests if "Why?" in request.prompt)
    assert stored_run(old, task_name="nightly-old")["run_id"] in asked.prompt
    assert [message for message in world.slack.channel("COPS") if "nightly-old" in message.content] == [old["alert"]]
    assert not world.told(BOB)
