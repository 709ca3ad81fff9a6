"""Runs `axonx-bot` as a person would, in a process of its own."""

import asyncio
import sys
from dataclasses import dataclass

from axonx_bot.sandbox.service import clean_environment


@dataclass
class Finished:
    status: int
    out: str
    err: str


async def axonx_bot(folder, *arguments, program=(sys.executable, "-m", "axonx_bot"), **env):
    process = await asyncio.create_subprocess_exec(
        *program,
        *map(str, arguments),
        cwd=folder,
        env=clean_environment(folder / "home", **env),
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
    )
    try:
        out, err = await process.communicate()
    finally:
        if process.returncode is None:
            process.kill()
    return Finished(process.returncode, out.decode(), err.decode())
