import asyncio

import psutil

from axonx_bot.support import processes
from tests.world import ALICE


def row(world, root):
    return world.store.threads.at(*root.thread_key)


def transcript_path(workspace, session_id):
    return next(workspace.glob(f"agent/session-store/*/{session_id}/transcript.jsonl"))


def agents(world):
    """The agent processes that the bot has recorded and that are alive."""
    found = (processes.find(process.pid, process.started) for process in world.store.processes.all())
    return [process for process in found if process]


def agent_of(world, root):
    """The process that holds this thread's session, if one does."""
    session_id = row(world, root).session_id
    for process in agents(world):
        try:
            if session_id in " ".join(process.cmdline()):
                return process
        except psutil.NoSuchProcess:
            continue
    return None


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def job(world, name, /, **arguments):
    return await asyncio.to_thread(world.axonx.call, name, **arguments)


async def card(world, root, number):
    """The thread's card with this number, counted from 1, once it is there."""
    await world.until(lambda: len(world.cards(root)) >= number)
    return world.cards(root)[number - 1]


async def decide(world, root, number, button):
    shown = await card(world, root, number)
    await world.click(ALICE, shown, button)
    return shown


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
