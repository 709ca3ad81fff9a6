"""Attachments as a Task's inputs. Most submits here are refused by AxonX, which costs no Task run."""

import threading
from hashlib import sha256

import pytest

from axonx_bot.actions import attachments as stored
from axonx_bot.gate.kinds import Asker
from axonx_bot.sandbox.model import call
from axonx_bot.sandbox.service import ScratchService
from axonx_bot.store.steps import StepState
from axonx_bot.support.refusals import Refusal
from tests.features.plans.common import step
from tests.features.schedules.test_schedules import DAY, daily, next_firing
from tests.gate.common import REFUSED, click, edit, events, told
from tests.gate.test_kills import kill
from tests.world import ALICE, BOB

FIRST, SECOND = b"date,A\n2020-01-02,10\n", b"date,A\n2020-01-02,11\n"
PRICES = "attachment:prices.csv"


def hashed(data):
    return sha256(data).hexdigest()


async def attach(world, name, data, thread=None, **where):
    """Gives the thread's root, and the file as Slack has it."""
    file = world.slack.add_file(name, data, "text/csv")
    message = await world.ask("here", thread=thread, files=[file], **where)
    return thread or message, world.slack.files[file["id"]]


def kept(world):
    return {path.name for folder in (world.folder, world.axonx.workspace) for path in folder.rglob("agent/files/*")}


def sent(world, proxy):
    """Gives the bytes at the path that each submit had as its comment."""
    return [(world.axonx.workspace / one["comment"]).read_bytes() for one in proxy.received["submit"]]


def copies(service, data):
    return list(service.workspace.glob(f"tmp/attachments/{hashed(data)}/*/*/*"))


def fetches(world):
    return sum(call.method == "download" for call in world.slack.calls)


async def test_a_task_gets_the_approved_bytes_and_runs_again_for_as_long_as_they_are_kept(bot, proxy, name):
    data = name.encode()
    root, file = await attach(bot, "行情 Q1.csv", data)
    assert '<file name="行情 Q1.csv" size="14 B" input="attachment:行情 Q1.csv"' in bot.model.requests[-1].prompt
    _, card = await bot.propose(thread=root, task="train", comment="Attachment: 行情_q1.CSV")
    assert f"📎 `行情 Q1.csv` · 14 B · SHA-256 `{hashed(data)}`" in card.content
    assert not proxy.received["/files"]

    file.data = b"changed in Slack"
    proxy.spoil("submit", then="drop")  # The run is found although its input is a path, and not what the card showed.
    await bot.click(ALICE, card, "Approve")
    await bot.until(lambda: "Run again" in card.buttons)
    [path] = [one["comment"] for one in proxy.received["submit"]]
    assert sent(bot, proxy) == [data] and path.endswith("/行情 Q1.csv")
    assert "adopted" in events(bot) and "tmp/" not in card.content
    rows = [row for row in bot.store.audit.between(0, float("inf")) if row.event in ("proposed", "approved", "sending")]
    assert [row.arguments["comment"].rpartition("sha256:")[2] for row in rows] == [hashed(data)] * 3

    # Another thread gets the file neither by its name nor by the path of its copy.
    other, answer = await bot.use("submit", task="train", comment="attachment:行情 Q1.csv")
    assert "is no file of this thread" in answer and "Attach it in a reply here" in answer
    for tool, arguments in (("submit", {"task": "train", "comment": path}), ("preview_file", {"path": path})):
        _, answer = await bot.use(tool, thread=other, **arguments)
        assert name not in answer and not bot.cards(other)

    del bot.slack.files[file.id]
    bot.advance(6 * DAY)
    await click(bot, ALICE, card, "Run again")
    await bot.click(ALICE, again := bot.cards(root)[1], "Approve")
    await bot.until(lambda: "Run again" in again.buttons)
    assert sent(bot, proxy) == [data, data]
    await bot.quiet()

    await bot.until(lambda: not bot.store.holds.due())
    bot.advance(8 * DAY)
    await bot.until(lambda: hashed(data) not in kept(bot) and not copies(bot.axonx, data))
    await bot.click(ALICE, card, "Run again")
    await told(bot, ALICE, 'I no longer have the bytes of "行情 Q1.csv"')


@pytest.mark.slow
async def test_a_file_that_is_sent_again_is_another_request_and_edit_keeps_or_changes_the_bytes(bot, proxy):
    root, file = await attach(bot, "prices.csv", FIRST)
    _, first = await bot.propose(thread=root, **REFUSED, comment=PRICES)
    await attach(bot, "Prices.csv", SECOND, root)
    assert 'input="attachment:Prices.csv#2"' in bot.model.requests[-1].prompt
    _, second = await bot.propose(thread=root, **REFUSED, comment=PRICES)
    assert hashed(FIRST) in first.content and "file 2 of 2 with this name" in second.content
    assert hashed(SECOND) in second.content

    assert await edit(bot, ALICE, first, epochs="2") is None
    assert hashed(FIRST) in first.content
    faults = await edit(bot, ALICE, second, comment="attachment:price.csv")
    assert '"attachment:prices.csv#1", "attachment:Prices.csv#2"' in faults["comment"]
    assert await edit(bot, ALICE, second, comment=f"{PRICES}#1") is None
    assert hashed(FIRST) in second.content and hashed(SECOND) not in second.content
    await bot.until(lambda: hashed(SECOND) not in kept(bot))

    del bot.slack.files[file.id]
    await click(bot, ALICE, first, "Approve")
    assert sent(bot, proxy) == [FIRST]

    notice = await bot.shown((await bot.ask("forget", thread=root)) and root, "I have deleted")
    assert "attachments that I kept are deleted too" in notice.content and hashed(FIRST) not in kept(bot)
    assert "deleted by `forget`" in second.content and "Approve" not in second.buttons
    await bot.until(lambda: not copies(bot.axonx, FIRST))
    assert "is no file of this thread" in (await bot.use("submit", thread=root, **REFUSED, comment=PRICES))[1]


@pytest.mark.slow
async def test_a_sweep_and_a_schedule_go_on_with_the_bytes_that_their_card_showed(bot, proxy, name):
    one, two = f"{name},1".encode(), f"{name},2".encode()
    files = [bot.slack.add_file("a.csv", one, "text/csv"), bot.slack.add_file("b.csv", two, "text/csv")]
    root = await bot.slack.say(BOB, "before the bot was asked", files=files)
    await bot.ask("<@UBOT> look", thread=root)
    before, refused = fetches(bot), {"features": REFUSED["features"]}
    sweep = step("fit", inputs=refused, sweep={"comment": ["attachment:a.csv", "attachment:b.csv"], "epochs": [1, 2]})
    _, plan = await bot.propose("submit_plan", thread=root, title="Both", steps=[sweep], max_parallel=1)
    assert [plan.content.count(hashed(data)) for data in (one, two)] == [1, 1] and fetches(bot) == before + 2
    fixed = step("fit", inputs=refused | {"comment": "attachment:a.csv"})
    _, schedule = await bot.propose("submit_plan", thread=root, title="Daily", steps=[fixed], schedule=daily(bot))
    bot.slack.files.clear()

    await click(bot, ALICE, plan, "Approve")
    await bot.until(lambda: "Run the rest" in plan.buttons)
    assert sorted(sent(bot, proxy)) == [one, one, two, two]
    await click(bot, ALICE, plan, "Run the rest")
    assert hashed(two) in (rest := bot.cards(root)[-1]).content and "Approve" in rest.buttons

    await click(bot, ALICE, schedule, "Approve")
    await bot.ask("forget", thread=root)
    await bot.shown(root, "Request 2 is approved and still needs its attachments")
    assert kept(bot) & {hashed(one), hashed(two)} == {hashed(one)}
    proxy.received["submit"].clear()
    firing = await next_firing(bot, 9 * DAY)
    assert sent(bot, proxy) == [one] and hashed(one) in bot.cards(firing)[0].content

    await click(bot, ALICE, schedule, "End")
    bot.advance(60)
    await bot.until(lambda: not bot.store.holds.in_thread(1))


@pytest.mark.slow
async def test_steps_share_one_copy_until_a_task_changes_it(bot, proxy, name):
    root, _ = await attach(bot, "prices.csv", data := name.encode())
    sweep = step("fit", inputs={"features": REFUSED["features"], "comment": PRICES}, sweep={"epochs": [1, 2, 3, 4]})
    _, plan = await bot.propose("submit_plan", thread=root, title="Together", steps=[sweep])
    await click(bot, ALICE, plan, "Approve")
    await bot.until(lambda: "Run the rest" in plan.buttons)
    assert sent(bot, proxy) == [data] * 4 and len(copies(bot.axonx, data)) == 1

    proxy.received["submit"].clear()
    _, plan = await bot.propose("submit_plan", thread=root, title="In turn", steps=[sweep], max_parallel=1)
    first = proxy.spoil("submit", hold=True)
    await bot.click(ALICE, plan, "Approve")
    await first.reached.wait()
    (bot.axonx.workspace / proxy.received["submit"][0]["comment"]).write_bytes(changed := b"x" * len(data))
    first.release.set()
    await bot.until(lambda: "Run the rest" in plan.buttons)
    assert sent(bot, proxy) == [changed, data, data, data] and len(copies(bot.axonx, data)) == 3


async def test_what_cannot_be_sent_is_refused_with_the_reason_and_runs_nothing(bot, proxy, name):
    root, _ = await attach(bot, "prices.csv", data := name.encode())
    cards = [(await bot.propose(thread=root, task="train", comment=PRICES, epochs=n))[1] for n in (1, 2)]
    proxy.spoil("/files", forward=False, then=413)
    await click(bot, ALICE, cards[0], "Approve")
    assert "it is over the size that the machine, or a gateway before it, allows" in cards[0].content

    bot.bot._gate.preparer.resources.files.path(hashed(data)).write_bytes(b"damaged on the disk")
    await click(bot, ALICE, cards[1], "Approve")
    assert "I no longer have the bytes" in cards[1].content
    assert not proxy.received["submit"] and len(proxy.received["/files"]) == 1

    huge = bot.slack.add_file("huge.csv", b"", "text/csv")
    bot.slack.files[huge["id"]].data, before = bytes(201 * 2**20), fetches(bot)
    await bot.ask("and this", thread=root, files=[huge])
    await bot.shown(root, "huge.csv: skipped, because it is over 200 MB")
    _, answer = await bot.use("submit", thread=root, task="train", comment="attachment:huge.csv")
    assert "over 200 MB" in answer and fetches(bot) == before


@pytest.mark.slow
async def test_a_slow_upload_holds_up_no_other_thread_and_one_whose_answer_is_lost_leaves_no_copy(bot, proxy, name):
    root, _ = await attach(bot, "prices.csv", data := name.encode())
    _, card = await bot.propose(thread=root, **REFUSED, comment=PRICES)
    _, other = await bot.propose(**REFUSED, comment="meanwhile")
    uploading = proxy.spoil("/files", hold=True, then="drop")
    await bot.click(ALICE, card, "Approve")
    await uploading.reached.wait()
    [lost] = copies(bot.axonx, data)

    await bot.shown(await bot.mention("hello"), "OK.")
    await bot.click(ALICE, other, "Approve")
    await bot.until(lambda: proxy.received["submit"])
    assert [one["comment"] for one in proxy.received.pop("submit")] == ["meanwhile"]

    uploading.release.set()
    await bot.until(lambda: proxy.received["submit"] and not lost.exists())
    assert sent(bot, proxy) == [data] and len(copies(bot.axonx, data)) == 1


@pytest.mark.slow
async def test_a_request_that_is_rejected_during_its_upload_runs_nothing_and_leaves_no_copy(bot, proxy, name):
    root, _ = await attach(bot, "prices.csv", data := name.encode())
    _, card = await bot.propose(thread=root, task="train", comment=PRICES)
    uploading = proxy.spoil("/files", hold=True)
    await bot.click(ALICE, card, "Approve")
    await uploading.reached.wait()
    await bot.until(lambda: "not sent yet" in card.content)
    await bot.click(ALICE, card, "Reject")
    await bot.until(lambda: not copies(bot.axonx, data) and not bot.store.uploads.to_discard())

    uploading.release.set()
    # The path that the late answer names is deleted too, as the copy might only now have arrived.
    await bot.until(lambda: proxy.received["/files"] == ["POST", "DELETE", "DELETE"])
    assert not proxy.received["submit"] and hashed(data) not in kept(bot)


async def test_kept_bytes_go_to_another_thread_only_where_they_may_be_seen_and_last_while_they_are_held(bot, name):
    gate, threads = bot.bot._gate, bot.store.threads
    root, _ = await attach(bot, "prices.csv", data := name.encode())
    _, card = await bot.propose(thread=root, **REFUSED, comment=PRICES)
    [file] = bot.store.requests.get(1).attachments
    assert gate.attachments.hold("strategy:one", [file]) == []
    await click(bot, ALICE, card, "Reject")
    await bot.until(lambda: not bot.store.holds.in_thread(1))

    draft = await gate.preparer.draft("submit", None, {**REFUSED, "comment": PRICES})
    action = await gate.maker.prepared(draft, Asker("DBOB", None, (BOB,), attachments=[file]))
    assert action.attachments == (file,)
    private = stored.Attached(PRICES, file.name, file.size, file.sha256, "DALICE")
    with pytest.raises(Refusal, match="not everyone here can see it"):
        await gate.maker.prepared(draft, Asker.in_thread(threads.get(1), ALICE, attachments=[private]))

    gate.attachments.release("strategy:one")
    bot.advance(DAY)
    await bot.until(lambda: hashed(data) not in kept(bot))
    assert gate.attachments.hold("strategy:one", [file]) == [file]


@pytest.mark.slow
async def test_kills_during_the_download_the_upload_and_the_submit_run_the_task_once(world, proxy, name):
    await world.spawn()
    root, _ = await attach(world, "prices.csv", data := name.encode())
    world.slack.fail("download", "hang")
    world.model.on("train it", call("submit", task="train", comment=PRICES), "Asked.")
    await world.mention("train it", thread=root)
    await world.until(lambda: fetches(world) == 2)
    await world.process.kill()
    assert not world.cards(root) and hashed(data) not in kept(world)

    world.slack.heal()
    await world.spawn()
    await world.shown(root, "Asked.")
    await world.quiet()
    [card] = world.cards(root)
    uploading = proxy.spoil("/files", hold=True)
    await world.click(ALICE, card, "Approve")
    await uploading.reached.wait()
    await world.process.kill()
    assert not proxy.received["submit"]

    sending = proxy.spoil("submit", hold=True)
    await world.spawn()
    await sending.reached.wait()
    await kill(world, StepState.SENDING)

    await world.start()
    await world.until(lambda: "Succeeded" in card.content)
    assert sent(world, proxy) == [data] and len(proxy.runs) == 1
    await world.until(lambda: len(copies(world.axonx, data)) == 1)


@pytest.mark.slow
async def test_a_large_file_goes_straight_to_another_machine_without_holding_the_loop(world, tmp_path, monkeypatch):
    with ScratchService(tmp_path / "far") as far, ScratchService(tmp_path / "front", targets=[far]) as front:
        world.axonx, data = front, b"date,A\n" + b"2020-01-02,10.5\n" * (200 * 2**16 - 1)
        await world.start(env={})
        root, _ = await attach(world, "prices.csv", data)
        prompt = world.model.requests[-1].prompt
        assert 'size="200.0 MB"' in prompt and "date,A\n2020-01-02,10.5" in prompt and len(prompt) < 2000
        arguments = {"thread": root, "task": "train", "comment": PRICES, "target": far.url}
        assert "AxonX passes on no files" in (await world.use("submit", **arguments))[1]

        await world.restart(env={}, axonx_config={"targets": [{"address": far.url, "token": far.token}]})
        hashing, digest = [], stored.hashlib.file_digest
        monkeypatch.setattr(
            stored.hashlib, "file_digest", lambda *given: hashing.append(threading.current_thread()) or digest(*given)
        )
        _, card = await world.propose(**arguments)
        await world.click(ALICE, card, "Approve")
        await world.until(lambda: "Succeeded" in card.content)
        [copy] = copies(far, data)
        assert copy.read_bytes() == data and not copies(front, data)
        assert hashing and threading.main_thread() not in hashing
        await world.stop()
