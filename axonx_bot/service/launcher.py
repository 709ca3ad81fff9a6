"""Finds the AxonX service, or starts one on loopback. A service with a Task running outlives the bot."""

import asyncio
import json
import logging
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import aiohttp
import psutil

from axonx_bot.service.client import (
    ErrorAnswer,
    NoAnswer,
    Service,
    ServiceError,
    Unauthorized,
    Unreachable,
)
from axonx_bot.service.plugins import clash_here
from axonx_bot.settings import Settings
from axonx_bot.support import processes
from axonx_bot.support.errors import SetupError
from axonx_bot.support.redaction import Redactor, blanked
from axonx_bot.support.text import counted
from axonx_bot.support.workers import every
from axonx_bot.wording import Words

log = logging.getLogger(__name__)

HOST = "127.0.0.1"
START_SECONDS = 120
STOP_SECONDS = 20
REVIVE_SECONDS = 3
RETRY_SECONDS = 30
TOKEN_FILE = "service-token"
# Otherwise AxonX's logger adds every variable to a traceback, and so writes the token to its logs.
_NO_VARIABLES_IN_LOGS = {"LOGURU_DIAGNOSE": "NO"}


@asynccontextmanager
async def connect(settings: Settings, redactor: Redactor, is_sending: Callable[[], bool]) -> AsyncIterator[Service]:
    """`is_sending` says at the end whether AxonX may be working on a request that is no Task yet."""
    words = Words(settings.axonx.language)
    # Each call has its own connection: a kept one that had gone stale would turn "never sent" into "perhaps sent".
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(force_close=True, limit=0)) as http:
        if url := settings.environment.get("AXONX_URL"):
            yield Service(http, url, settings.axonx.token, redactor, words)
            return
        token = settings.axonx.token or _generated_token(settings.state_folder / TOKEN_FILE)
        redactor.add(token)
        service = Service(http, f"http://{HOST}:{settings.axonx.port}", token, redactor, words)
        local = _LocalService(settings, service, token)
        await local.start()
        reviving = asyncio.create_task(every(REVIVE_SECONDS, local.revive))
        try:
            yield service
        finally:
            reviving.cancel()
            await asyncio.wait([reviving])
            await local.stop_if_idle(is_sending())


class _LocalService:
    def __init__(self, settings: Settings, service: Service, token: str) -> None:
        self._settings, self._service, self._token = settings, service, token
        self._port = settings.axonx.port
        self._record = settings.state_folder / "service.pid"
        self._log = settings.state_folder / "service.log"
        self._child: subprocess.Popen[bytes] | None = None

    async def start(self) -> None:
        if await self._attach():
            return
        with socket.socket() as probe:
            if probe.connect_ex((HOST, self._port)) == 0:
                raise SetupError(
                    f"Port {self._port} is in use: set AXONX_URL if that is your AxonX, "
                    "or else another service.port in the AxonX config"
                )
        child = self._spawn()
        try:
            if not await self._answers():
                raise SetupError(clash_here() or f"The AxonX service did not start; read {self._log}")
        except BaseException as error:
            child.kill()  # It has taken no Task yet.
            child.wait()
            if isinstance(error, ErrorAnswer | Unauthorized):
                raise SetupError(f"What answers on port {self._port} refuses the bot: {error}") from None
            raise

    async def revive(self) -> None:
        if not self._process():
            log.warning("The AxonX service has died; starting it again")
            try:
                await self.start()
            except SetupError as error:
                log.error("%s", error)
                await asyncio.sleep(RETRY_SECONDS)

    async def _attach(self) -> bool:
        """Says whether a service that an earlier run left behind is there, and answers."""
        if not (process := self._process()):
            return False
        left = f"The AxonX service that was left running (pid {process.pid})"
        advice = "or end that process, which cancels its Tasks"
        if (port := json.loads(self._record.read_text())["port"]) != self._port:
            raise SetupError(f"{left} is on port {port}: set service.port back, {advice}")
        log.info("Attaching to the AxonX service that was left running on port %d", port)
        try:
            if await self._answers():
                return True
        except (ErrorAnswer, Unauthorized):
            raise SetupError(f"{left} has another token: set AXONX_SERVICE_TOKEN back, {advice}") from None
        if self._process():
            raise SetupError(f"{left} does not answer: read {self._log}, {advice}")
        return False

    async def _answers(self) -> bool:
        """Wait until the service is healthy, has exited, or has had its time."""
        deadline = time.monotonic() + START_SECONDS
        while self._process() and time.monotonic() < deadline:
            with suppress(Unreachable, NoAnswer):
                await self._service.check_health()
                return True
            await asyncio.sleep(0.1)
        return False

    async def stop_if_idle(self, is_sending: bool) -> None:
        if not (process := self._process()):
            return
        if is_sending:
            log.info("Leaving the AxonX service running (pid %d) for a request that it has not answered", process.pid)
            return
        try:
            active = len(await self._service.active(""))
        except ServiceError:
            log.warning("Leaving the AxonX service running (pid %d): it did not say whether Tasks run", process.pid)
            return
        if active:
            log.info(
                "Leaving the AxonX service running (pid %d) for its %s", process.pid, counted(active, "active Task")
            )
            return
        log.info("Stopping the AxonX service")
        with suppress(psutil.Error):
            process.terminate()
        deadline = time.monotonic() + STOP_SECONDS
        while self._process() and time.monotonic() < deadline:  # noqa: ASYNC110 - it may not be our child
            await asyncio.sleep(0.05)

    def _process(self) -> psutil.Process | None:
        if self._child:
            self._child.poll()
        try:
            record = json.loads(self._record.read_text())
        except (OSError, ValueError):
            return None
        return processes.find(record["pid"], record["started"])

    def _spawn(self) -> subprocess.Popen[bytes]:
        axonx = self._settings.axonx
        config = self._settings.state_folder / "service-config.json"
        service = {"backend": "http", "host": HOST, "port": axonx.port, "token": self._token}
        overrides = {
            "extends": axonx.source,
            "workspace_dir": str(axonx.workspace),
            "service": service,
            "environment": _NO_VARIABLES_IN_LOGS,
        }
        _write_private(config, json.dumps(overrides))
        self._log.touch(mode=0o600)
        with self._log.open("ab") as output:
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", "axonx.cli", "start", "--config", str(config)],
                env=self._environment(),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        pid = self._child.pid
        self._record.write_text(json.dumps({"pid": pid, "started": processes.started_at(pid), "port": axonx.port}))
        log.info("Starting an AxonX service on port %d (pid %d)", axonx.port, pid)
        return self._child

    def _environment(self) -> dict[str, str]:
        from axonx.utils.env import parse_env_file

        settings = self._settings
        saved = parse_env_file(settings.env_file) if settings.env_file else {}
        blanks = blanked((*saved.items(), *settings.environment.items()), settings.slack_secrets)
        return {**settings.environment, **blanks, **_NO_VARIABLES_IN_LOGS}


def _generated_token(path: Path) -> str:
    if not path.exists() or not path.read_text().strip():
        _write_private(path, f"bot-{secrets.token_urlsafe(32)}")
    return path.read_text().strip()


def _write_private(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode=0o600)
    path.chmod(0o600)
    path.write_text(text)
