"""`/axonx tasks` on a machine with more ended runs than AxonX can list in time."""

from axonx_bot.features.tasks import commands
from axonx_bot.runs.watcher import ENDED_STATES
from tests.features.alerts.conftest import records as records
from tests.features.tasks.helpers import command, job

NOTE = "\n`local` has so many Tasks that a very short one, or a deletion, can take minutes to show here."


async def test_the_index_gives_the_same_pages_as_axonx_and_says_that_it_can_be_behind(world, records, monkeypatch):
    monkeypatch.setattr(commands, "MAX_TASKS", 2)
    records.write("cut-off", "failed", error="Task manager stopped")
    for number, state in enumerate(["running", "succeeded", "failed", "succeeded", "failed"]):
        records.write(f"listed-{number}", state)
    await records.listed()
    await world.start()
    ended = sum(run["state"] in ENDED_STATES for run in await job(records.service, "list_task_statuses"))
    await world.until(lambda: world.store.ended_runs.count_listed("") == ended)
    asked = ["tasks", "tasks page=2", "tasks failed", "tasks failed page=2", "tasks page=999"]
    from_axonx = [await command(world, text) for text in asked]

    monkeypatch.setattr(commands, "LONGEST_LISTING", 0)

    assert [await command(world, text) for text in asked] == [page + NOTE for page in from_axonx]
    assert f"Running · `{records.id('listed-0')}`" in from_axonx[0]
    assert f"restart of AxonX · `{records.id('cut-off')}`" in from_axonx[3]
