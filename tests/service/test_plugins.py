"""A machine that lacks the bot's own Tasks, or has another plugin with one of their names."""

import pytest

from axonx_bot.service.plugins import PACKAGE, TASKS
from axonx_bot.support.errors import SetupError
from tests.doctor.test_doctor import check_up, failures
from tests.gate.proxy import Proxy

CLASH = "The plugin desk has a Task named import_prices, and so has axonx-bot, so AxonX can run no Task. Rename it"
DESK = {"distribution": "desk", "tasks": {"import_prices": "desk:Import"}}


async def test_a_clash_beside_the_bot_stops_start_up_with_its_cure(world, tmp_path, monkeypatch):
    files = {
        "desk-1.dist-info/METADATA": "Name: desk\nVersion: 1\n",
        "desk-1.dist-info/entry_points.txt": "[axonx.plugins]\ndesk = desk\n",
        "desk/plugin.yaml": "tasks: {import_prices: 'desk:Import'}\n",
    }
    for name, text in files.items():
        (path := tmp_path / "site" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    monkeypatch.syspath_prepend(tmp_path / "site")
    with pytest.raises(SetupError, match=f"^{CLASH}"):
        await world.start()
    assert CLASH in failures(await check_up(world))[0]


async def test_doctor_names_a_service_with_a_clash_or_without_the_tasks(world, axonx, caplog):
    async with Proxy(axonx) as proxy:
        proxy.rewrite = lambda job, answer: [*answer, DESK] if job == "list_plugins" else answer
        await world.start(env={"AXONX_URL": proxy.url})
        [failure] = failures(await check_up(world, env={"AXONX_URL": proxy.url}))
        assert CLASH in failure and CLASH in caplog.text

        proxy.rewrite = lambda job, answer: [DESK] if job == "list_plugins" else answer
        lines = await check_up(world, env={"AXONX_URL": proxy.url})
    assert not failures(lines)
    assert (
        f"note AxonX: lacks the bot's {' and '.join(TASKS)}; install this version of {PACKAGE} beside its AxonX. "
        "The plugin desk has a Task named import_prices, so first rename that in its plugin.yaml"
    ) in lines
