"""A feature is one folder and one entry in the list. The bot works without it, and nothing else knows of it."""

import re
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import pytest

import axonx_bot
from axonx_bot import app
from axonx_bot.actions import Accepted, Action
from axonx_bot.blockkit import blocks
from axonx_bot.blockkit.interactions import Verb
from axonx_bot.features import Feature, alerts, schedules
from axonx_bot.settings import BotFile
from axonx_bot.store.requests import Content
from axonx_bot.store.steps import NewStep
from axonx_bot.support.errors import SetupError
from tests.features.tasks.helpers import command_card
from tests.gate.common import button_value
from tests.gate.conftest import proxy, world  # noqa: F401
from tests.world import ALICE

PACKAGE = Path(axonx_bot.__file__).parent
DEMO = {"name": "sum", "task": "demo", "inputs": {"x": 1, "y": 2}}


def leave_out(monkeypatch, feature):
    monkeypatch.setattr(app, "FEATURES", [one for one in app.FEATURES if one is not feature])


@pytest.mark.parametrize(
    ("feature", "setting"), [(schedules, {"plans": {"max_schedule": "1d"}}), (alerts, {"alerts": []})]
)
async def test_an_approved_task_runs_without_a_feature(world, monkeypatch, feature, setting):  # noqa: F811
    leave_out(monkeypatch, feature)
    with pytest.raises(SetupError, match="unknown key"):
        await world.start(**setting)
    await world.start(plans={"max_tasks": 5})

    root, card = await world.propose(task="demo", x=1, y=2)
    await world.click(ALICE, card, "Approve")
    await world.shown(root, "result: 3")
    [submit_plan] = {tool.name: tool for tool in world.bot.features.tools if tool.name == "submit_plan"}.values()
    assert ("schedule" in submit_plan.spec.schema["properties"]) is (feature is not schedules)


async def test_the_requests_of_a_missing_feature_never_run(world, proxy, monkeypatch):  # noqa: F811
    await world.start()
    root, pending = await world.propose("submit_plan", title="a", steps=[DEMO], schedule={"cron": "0 9 * * *"})
    _, standing = await world.propose("submit_plan", title="b", steps=[DEMO], schedule={"cron": "0 8 * * *"})
    fired_root, _ = await world.propose("submit_plan", title="c", steps=[DEMO])
    await world.click(ALICE, standing, "Approve")
    await world.quiet()
    value, database = button_value(pending), world.bot.settings.database
    await world.stop()
    with closing(sqlite3.connect(database)) as db, db:  # The third request is now a firing that was not yet sent.
        db.execute("UPDATE requests SET state = 'approved', votes = requesters, granted_by = 2 WHERE id = 3")

    leave_out(monkeypatch, schedules)
    await world.start()
    await world.shown(root, "Cannot run")
    await world.slack.press(ALICE, pending, "approve", value)
    await world.click(ALICE, standing, "Pause")
    await world.shown(fired_root, "needs a feature that this bot does not have")
    await world.quiet()

    assert world.told(ALICE) == ["This needs a feature that this bot does not have."] * 2
    assert [world.store.requests.get(number).status for number in (1, 2, 3)] == ["pending", "scheduled", "skipped"]
    assert not proxy.received["submit"]


@pytest.mark.parametrize(
    ("name", "words", "others"),
    [
        # The others are AxonX's and the SDK's own names, and the value under which a grant's steps were released.
        (
            "schedules",
            r"schedul|firing|cron",
            r'list_schedules|ScheduleWakeup|DISABLE_CRON|\.reschedule\(|"schedule"\)|= "scheduled"',
        ),
        ("alerts", r"alert", r"$^"),
        ("studies", r"stud(y|ies)", r"$^"),
    ],
)
def test_only_its_folder_the_list_and_its_migrations_know_a_feature(name, words, others):
    knowing = {
        str(path.relative_to(PACKAGE))
        for path in PACKAGE.rglob("*.py")
        if not {name, "sandbox"} & set(path.relative_to(PACKAGE).parts)
        and re.search(words, re.sub(others, "", path.read_text()), re.IGNORECASE)
    }
    assert knowing == {"app.py", *(["features/strategies/tracking.py"] if name == "schedules" else [])}


SENT = []


@dataclass(frozen=True, kw_only=True)
class Deliver(Action):
    """It is no Job of AxonX's, draws itself, and sends what was stored when it was asked for."""

    kind: str = "deliver"
    job: str = "deliver"

    def draw(self):
        return [blocks.plain(f"The note {self.arguments['text']}")], False

    async def send(self, using):
        SENT.append(self.arguments["text"])
        return Accepted()


def setup_delivery(context):
    async def deliver(command):
        async def prepare(asking):
            draft = Deliver(arguments={"text": command.words[0]})
            return Content([NewStep(await context.gate.maker.prepared(draft, asking))])

        await context.threads.ask(command.channel, command.user, "deliver", "a file", prepare)

    return Feature(verbs={"deliver": Verb(deliver, 1, 1)})


async def test_a_new_feature_brings_its_own_command_and_action(world, monkeypatch):  # noqa: F811
    monkeypatch.setattr(app, "FEATURES", [*app.FEATURES, SimpleNamespace(File=BotFile, setup=setup_delivery)])
    await world.start()
    _, card = await command_card(world, "deliver hello")
    assert "The note hello" in card.content
    await world.restart()
    assert not SENT

    await world.click(ALICE, card, "Approve")
    await world.quiet()
    assert SENT == ["hello"]
