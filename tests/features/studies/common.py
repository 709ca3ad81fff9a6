import csv
import io

from axonx_bot.features.studies.store import Studies, Trials
from axonx_bot.sandbox.model import Step, call
from tests.features.tasks.helpers import files
from tests.world import ALICE

TRIAL = {
    "task": "stock_backtest",
    "inputs": {"days": 160, "top_ns": [5]},
    "vary": {"holding_days": {"min": 1, "max": 5}},
}
STUDY = {
    "title": "Holding",
    "goal": "Find how long to hold.",
    "trial": TRIAL,
    "holdout_from": "2024-05-01",
    "max_trials": 3,
}


def study(**changes):
    trial = {name: changes.pop(name) for name in ("task", "inputs", "vary", "sources") if name in changes}
    return STUDY | {"trial": TRIAL | trial} | changes


def holding(*days):
    return call("run_trials", trials=[{"holding_days": one} for one in days])


def is_search(request):
    return any(tool.endswith("__run_trials") for tool in request.tools)


def searches(world):
    """The first request of each turn of a search."""
    return [request for request in world.model.requests if is_search(request) and not request.position]


def answers(world):
    """What the search's tools returned, in order."""
    return [request.results[-1] for request in world.model.requests if is_search(request) and request.results]


def on_turn(world, used, *script):
    world.model.on(f"Trials used: {used} of", *script)


def keep_busy(world, used, hold):
    on_turn(world, used, Step(hold=hold))


async def begin(world, **changes):
    root, card = await world.propose("submit_study", **study(**changes))
    await world.click(ALICE, card, "Approve")
    return root, card


async def ending(world, root):
    """The study's last message, once all that goes with it is in Slack."""

    def found():
        notices = [m for m in world.slack.thread(root) if world.has_key(m, "notice")]
        return [m for m in notices if "has ended" in m.text or "was stopped" in m.text]

    await world.until(found)
    await world.quiet(tasks=True)
    [message] = found()
    return message


def row(world, number=1):
    return Studies(world.store).get(number)


def states(world, number=1):
    return [trial.state for trial in Trials(world.store).of_study(number)]


def table(world, root):
    [file] = [file for file in files(world, root) if file.name.endswith(".csv") and file.name.startswith("study")]
    return list(csv.DictReader(io.StringIO(file.data.decode("utf-8-sig"))))


def openings(proxy):
    return [sent for sent in proxy.received["submit"] if "backtest" in sent["task"] and not sent.get("as_of_date")]
