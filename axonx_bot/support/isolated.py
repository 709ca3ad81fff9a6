"""Runs a function in a child process that has no secrets, under a cap on time and memory.

It is for work on other people's input, which could otherwise hold the event loop or use up the bot's memory.
"""

import asyncio
import math
import pickle
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE

_CHILD = str(Path(__file__).with_name("isolated_child.py"))
# A numeric library would otherwise reserve memory for a thread on every core.
_ENVIRONMENT = {"LANG": "C.UTF-8", "OMP_NUM_THREADS": "1"}


class ChildFailed(Exception):
    """The function raised, or its process died. The message is for a log, and may hold a host path."""


class OutOfTime(ChildFailed):
    pass


class OutOfMemory(ChildFailed):
    pass


class Isolated:
    """Only Linux enforces the cap on memory."""

    def __init__(self, seconds: float, megabytes: int, at_once: int = 2) -> None:
        self.seconds, self.megabytes = seconds, megabytes
        self._places = asyncio.Semaphore(at_once)

    async def run[**P, T](self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Call a module's top-level function in an empty scratch folder. Its arguments and result must pickle.

        The child skips the `__init__.py` of the module's own packages, which would load most of the bot. So the module
        should import little, and take each name from the file that defines it.
        """
        # The child's own alarm ends it even if the bot is killed meanwhile.
        setup = (sys.path, function.__module__, math.ceil(self.seconds) + 1, self.megabytes)
        request = pickle.dumps(setup) + pickle.dumps((function, args, kwargs))
        async with self._places:
            with tempfile.TemporaryDirectory(prefix="axonx-bot-") as folder:
                outcome, value = pickle.loads(await self._exchange(request, folder))
        if outcome != "returned":
            raise (OutOfMemory if outcome == "memory" else ChildFailed)(value)
        result: T = value
        return result

    async def _exchange(self, request: bytes, folder: str) -> bytes:
        env = _ENVIRONMENT | {"HOME": folder, "TMPDIR": folder}
        child = await asyncio.create_subprocess_exec(
            sys.executable, "-I", _CHILD, cwd=folder, env=env, stdin=PIPE, stdout=PIPE, stderr=DEVNULL
        )
        try:
            answer, _ = await asyncio.wait_for(child.communicate(request), self.seconds)
        except TimeoutError:
            raise OutOfTime(f"It took over {self.seconds:g} s") from None
        finally:
            if child.returncode is None:
                with suppress(ProcessLookupError):
                    child.kill()
                await child.communicate()
        if child.returncode or not answer:
            raise ChildFailed(f"Its process ended with code {child.returncode}")
        return answer
