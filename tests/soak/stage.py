"""The processes under test. The bot runs from a scratch copy of the package, which a test may have broken."""

import asyncio
import compileall
import json
import resource
import shutil
import signal
import struct
import time
from collections import defaultdict
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from pathlib import Path

import aiohttp
import psutil
from aiohttp import web

import axonx_bot
from axonx_bot.sandbox.bot import BotProcess, set_up
from axonx_bot.sandbox.model import ScriptedModel
from axonx_bot.sandbox.service import ScratchService
from axonx_bot.sandbox.slack import LocalSlack
from axonx_bot.store import Store
from axonx_bot.store.held_clicks import RESERVED_BYTES
from tests.gate.proxy import Proxy
from tests.soak.studies import sees_holdout

EXIT_SECONDS = 5
START_ATTEMPTS = 10
# The bot's copy reads the host's clock through a file that the soak can change. It writes no bytecode, which a full
# disk would cut short.
LEAPING_CLOCK = """
import mmap, struct, sys, time

sys.dont_write_bytecode = True
with open({path!r}, "rb") as _file:
    _leap = mmap.mmap(_file.fileno(), 0, access=mmap.ACCESS_READ)
time.time = lambda true_time=time.time: true_time() + struct.unpack_from("d", _leap)[0]
"""
EVERY_MINUTE = "LEAST_MINUTES = 1"


class Gateway(Proxy):
    """It stands before AxonX, and goes down with it, so that the bot meets what it would without a gateway."""

    def __init__(self, axonx):
        super().__init__(axonx)
        self.trial_sent_at = {}
        """For each study's mark, when the bot last submitted a trial."""
        self.on_opening = lambda: None
        self.on_call = self._note_probe

    def _note_probe(self, job, arguments):
        if job == "submit" and arguments["task"] == "probe":
            if sees_holdout(arguments):
                self.on_opening()
            else:
                self.trial_sent_at[arguments["mark"]] = time.time()

    @asynccontextmanager
    async def closed(self):
        await self.down()
        try:
            yield
        finally:
            await self.up()

    async def _handle(self, request):
        try:
            return await super()._handle(request)
        except (aiohttp.ClientError, ConnectionError):
            if request.transport:
                request.transport.abort()
            return web.Response()


class Stage:
    def __init__(self, folder, breakages, saved_plans):
        """`breakages` maps a file of the package to code that is added at its end."""
        self._folder, self._breakages = folder.resolve(), breakages
        self._saved_plans = saved_plans
        self._leap_file, self._leap = self._folder / "leap", 0
        self._is_up, self._restarting = asyncio.Event(), asyncio.Lock()
        self._home = self._folder / "bot"
        self.database = self._home / ".axonx" / "agent" / "slack-bot.sqlite3"
        self.leftovers = []
        self.crashes = []
        self._stack = AsyncExitStack()

    async def __aenter__(self):
        async with AsyncExitStack() as stack:
            self.slack = await stack.enter_async_context(LocalSlack())
            self.model = await stack.enter_async_context(ScriptedModel())
            # An hour's traffic in minutes: Slack's retries come sooner, and its 429s come as faults.
            self.slack.retry_delays, self.slack.rate_limits = (0, 3, 10), False
            self.axonx = stack.enter_context(ScratchService(self._folder / "axonx", plugins=[self._install_plugin()]))
            # Fewer warm processes than live threads, so that sessions are resumed all the time.
            config = {"turns": {"warm_threads": 8}, "plans": {"saved": self._saved_plans}}
            self.gateway = await stack.enter_async_context(Gateway(self.axonx))
            set_up(self._home, self.slack, self.model, self.axonx, config, {"AXONX_URL": self.gateway.url})
            self.bot = BotProcess(self._home, env={"PYTHONPATH": str(self._copy_package())})
            stack.push_async_callback(self._end_everything)
            await self._start_bot()
            self.store = stack.enter_context(Store.read_only(self.database))
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_):
        await self._stack.aclose()

    def runs(self, file_name="tally.txt"):
        """The mark of each Task run, from the Task's own side effect."""
        tally = self.axonx.workspace / file_name
        return tally.read_text().split() if tally.exists() else []

    def records(self, file_name):
        """What Tasks wrote down of themselves, by their mark."""
        path, by_mark = self.axonx.workspace / file_name, defaultdict(list)
        for record in map(json.loads, path.read_text().splitlines() if path.exists() else ()):
            by_mark[record["mark"]].append(record)
        return dict(by_mark)

    def agents(self):
        with suppress(psutil.NoSuchProcess):
            return psutil.Process(self.bot.process.pid).children()
        return []

    @contextmanager
    def axonx_frozen(self):
        service = psutil.Process(self.axonx.process.pid)
        service.suspend()
        try:
            yield
        finally:
            service.resume()

    @contextmanager
    def clock_wrong_by(self, seconds):
        self._move_clock(seconds)
        try:
            yield
        finally:
            self._move_clock(-seconds)

    async def fill_disk(self, seconds):
        """The bot's writes fail beyond the first pages of any file. A bot that is started meanwhile has room."""
        await self._is_up.wait()
        with suppress(ProcessLookupError):
            resource.prlimit(self.bot.process.pid, resource.RLIMIT_FSIZE, (RESERVED_BYTES, resource.RLIM_INFINITY))
        await asyncio.sleep(seconds)
        for process in self._in_bots_folder():
            with suppress(ProcessLookupError):
                resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))

    async def restart_bot(self, how):
        async with self._restarting:
            self._is_up.clear()
            await self.bot.stop(how)
            orphans = self._in_bots_folder()
            await self._start_bot()
            await self._expect_gone(orphans, f"the start after {how.name}")

    async def stop_bot(self):
        await self.bot.stop(signal.SIGTERM)
        await self._expect_gone(self._in_bots_folder(), "SIGTERM")

    async def revive_bot(self):
        """If it has died by itself."""
        if self.bot.process.returncode is not None and not self._restarting.locked():
            self.crashes.append(self.bot.log[-1500:])
            await self.restart_bot(signal.SIGKILL)

    async def _start_bot(self):
        """As a supervisor would, since a bot may refuse to start while Slack or its database is failing."""
        for _ in range(START_ATTEMPTS - 1):
            with suppress(RuntimeError):
                await self.bot.start()
                break
        else:
            await self.bot.start()
        self._is_up.set()

    def _move_clock(self, seconds):
        self._leap += seconds
        with self._leap_file.open("r+b") as file:
            file.write(struct.pack("d", self._leap))

    async def _expect_gone(self, processes, after):
        with suppress(TimeoutError):
            async with asyncio.timeout(EXIT_SECONDS):
                while any(map(_is_alive, processes)):  # noqa: ASYNC110 - they are not our children to wait for
                    await asyncio.sleep(0.05)
        for process in filter(_is_alive, processes):
            self.leftovers.append(f"process {process.pid} outlived {after}")
            _kill(process)

    async def _end_everything(self):
        await self.bot.kill()
        for process in self._in_bots_folder():
            _kill(process)

    def _in_bots_folder(self):
        """An orphan has no parent to be found by, but it keeps its working directory."""
        return [p for p in psutil.process_iter(["cwd"]) if Path(p.info["cwd"] or "/").is_relative_to(self._home)]

    def _copy_package(self):
        package = shutil.copytree(Path(axonx_bot.__file__).parent, self._folder / "code" / "axonx_bot")
        self._leap_file.write_bytes(struct.pack("d", 0))
        clock = LEAPING_CLOCK.format(path=str(self._leap_file))
        for name, code in [
            ("__init__.py", clock),
            ("features/schedules/times.py", EVERY_MINUTE),
            *self._breakages.items(),
        ]:
            path = package / name
            path.write_text(f"{path.read_text()}\n{code}")
        compileall.compile_dir(package, quiet=1)
        return package.parent

    def _install_plugin(self):
        site = shutil.copytree(Path(__file__).parent / "plugin", self._folder / "site" / "soak_plugin").parent
        info = site / "soak_plugin-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: soak-plugin\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text("[axonx.plugins]\nsoak = soak_plugin\n")
        return site


def _is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _kill(process):
    with suppress(psutil.NoSuchProcess):
        process.kill()
