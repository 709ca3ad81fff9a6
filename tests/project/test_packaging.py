"""The bot as pip installs it, run from outside the checkout. Its dependencies are this environment's."""

import asyncio
import json
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import aiohttp
import pytest

from axonx_bot.sandbox.service import clean_environment
from tests.cli import axonx_bot
from tests.world import ALICE

pytestmark = [pytest.mark.slow, pytest.mark.timeout(400)]
ROOT = Path(__file__).parents[2]


def run(*command, cwd=None):
    return subprocess.run(list(map(str, command)), cwd=cwd, check=True, capture_output=True, text=True).stdout


def install(folder, *, from_git):
    """Gives a folder for PYTHONPATH, which comes before the checkout's editable install."""
    source, site = folder / "source", folder / "site"
    shutil.copytree(ROOT / "axonx_bot", source / "axonx_bot")
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, source)
    pip, offline = (sys.executable, "-m", "pip"), ("--no-deps", "--no-index", "--no-build-isolation")
    if from_git:
        run("git", "init", cwd=source)
        run("git", "add", ".", cwd=source)
        run("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-m", "All", cwd=source)
        requirement = f"git+{source.as_uri()}"
    else:
        run(*pip, "wheel", *offline, "--wheel-dir", folder, source)
        [requirement] = folder.glob("*.whl")
    run(*pip, "install", *offline, "--no-compile", "--target", site, requirement)
    shutil.rmtree(source)
    return site


def contents(site):
    """Gives every installed file but bytecode, and pip's notes of where the package came from."""
    files = [path for path in site.rglob("*") if path.is_file() and path.suffix != ".pyc"]
    notes = ("direct_url.json", "RECORD")
    return {path.relative_to(site): path.read_bytes() for path in files if path.name not in notes}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return install(tmp_path_factory.mktemp("installed"), from_git=False)


def test_git_installs_the_same_files_as_the_wheel(tmp_path, installed):
    from_git = contents(install(tmp_path, from_git=True))
    assert Path("bin/axonx-bot") in from_git
    assert from_git == contents(installed)


LIST_TASKS = """
import json, sys
from importlib.metadata import entry_points
from axonx.components.registry import ProviderRegistry
from axonx.task.catalog.resolver import installed_tasks

ProviderRegistry.from_builtins()
before = set(sys.modules)
tasks = list(installed_tasks())
files = [entry_points(group="axonx.plugins")["axonx_bot"].dist.locate_file(""), sys.modules["axonx_bot"].__file__]
print(json.dumps([tasks, list(map(str, files)), list(set(sys.modules) - before)]))
"""


def test_axonx_finds_the_wheel_s_tasks_and_loads_nothing_else_of_the_bot(tmp_path, installed):
    env = clean_environment(tmp_path, PYTHONPATH=str(installed))
    tasks, files, loaded = json.loads(
        subprocess.check_output([sys.executable, "-c", LIST_TASKS], env=env, cwd=tmp_path)
    )
    assert {"import_prices", "formula_backtest"} <= set(tasks)
    assert all(Path(file).is_relative_to(installed) for file in files)
    unwanted = ("axonx_bot.", "slack", "anthropic", "claude", "openpyxl", "chardet")
    assert not [name for name in loaded if name.startswith(unwanted) and not name.startswith("axonx_bot.plugin")]


async def test_run_demo_and_replay_work_when_installed(world, installed):
    program, env = (sys.executable, installed / "bin" / "axonx-bot"), {"PYTHONPATH": str(installed)}
    where = await axonx_bot(world.folder, "import axonx_bot; print(axonx_bot)", program=(sys.executable, "-c"), **env)
    assert str(installed) in where.out

    await world.spawn("--record", "talk.jsonl", process_env=env)
    _, card = await world.propose(task="demo", x=20, y=22)
    await world.click(ALICE, card, "Approve")
    await world.quiet(tasks=True)
    assert await world.stop() == 0

    replayed = await axonx_bot(world.folder, "replay", "talk.jsonl", program=program, **env)
    assert (replayed.status, replayed.err) == (0, "")
    assert "result: 42" in replayed.out

    demo = await asyncio.create_subprocess_exec(
        *program, "demo", "--port", "0", env=clean_environment(world.folder / "home", **env), stdout=subprocess.PIPE
    )
    try:
        async for line in demo.stdout:
            if url := re.search(r"http://127\.0\.0\.1:\S+", line.decode()):
                break
        async with aiohttp.ClientSession() as http, http.get(url[0]) as page:
            assert page.status == 200 and "<title>axonx-bot demo</title>" in await page.text()
    finally:
        demo.send_signal(signal.SIGINT)
    assert await demo.wait() == 0
