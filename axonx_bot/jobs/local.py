"""Finds the AxonX service, or starts one on loopback. A service with a Task running outlives the bot."""

import asyncio
import json
import logging
import secrets
import socket
import subprocess
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import aiohttp
import psutil

from axonx_bot import processes
from axonx_bot.errors import SetupError
from axonx_bot.jobs.client import LOOK_SECONDS, Service, ServiceError
from axonx_bot.redact import Redactor
from axonx_bot.settings import Settings
from axonx_bot.workers import every

log = logging.getLogger(__name__)

START_SECONDS = 120
TOKEN_FILE = "service-token"


@asynccontextmanager
async def connect(settings: Settings, redactor: Redactor) -> AsyncIterator[Service]:
    # A connection for each call: a kept one that had gone stale would turn "never sent" into "perhaps sent".
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(force_close=True, limit=0)) as http:
        if url := settings.environment.get("AXONX_URL"):
            yield Service(http, url, settings.axonx.token, redactor)
            return
        token = settings.axonx.token or _generated_token(settings.state_folder / TOKEN_FILE)
        redactor.add(token)
        service = Service(http, f"http://127.0.0.1:{settings.axonx.port}", token, redactor)
        local = _LocalService(settings, service, token)
        await local.start()
        keeper = asyncio.create_task(every(3, local.revive))
        try:
            yield service
        finally:
            keeper.cancel()
            await asyncio.wait([keeper])
            await local.stop_if_idle()


class _LocalService:
    def __init__(self, settings: Settings, service: Service, token: str) -> None:
        self._settings, self._service, self._token = settings, service, token
        self._record = settings.state_folder / "service.pid"
        self._log = settings.state_folder / "service.log"
        self._child: subprocess.Popen[bytes] | None = None

    async def start(self) -> None:
        port = self._settings.axonx.port
        if self._process():
            log.info("Attaching to the AxonX service that was left running on port %d", port)
        else:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    raise SetupError(
                        f"Port {port} is in use: set AXONX_URL if that is your AxonX, or else service.port"
                    )
            self._spawn()
        for _ in range(START_SECONDS * 10):
            if await self._service.is_up():
                return
            if not self._process():
                break
            await asyncio.sleep(0.1)
        raise SetupError(f"The AxonX service does not answer on port {port}; read {self._log}, or set AXONX_URL")

    async def revive(self) -> None:
        if not self._process():
            log.warning("The AxonX service has died; starting it again")
            await self.start()

    async def stop_if_idle(self) -> None:
        if not (process := self._process()):
            return
        try:
            statuses = await self._service.call("list_task_statuses", timeout=LOOK_SECONDS)
        except ServiceError:
            log.warning("Leaving the AxonX service running (pid %d): it did not say whether Tasks run", process.pid)
            return
        if active := sum(status["state"] in ("queued", "running") for status in statuses):
            log.info("Leaving the AxonX service running (pid %d) for its %d active Task(s)", process.pid, active)
            return
        with suppress(psutil.Error):
            process.terminate()
            await asyncio.to_thread(process.wait, 20)

    def _process(self) -> psutil.Process | None:
        if self._child:
            self._child.poll()
        try:
            pid, started = json.loads(self._record.read_text())
        except (OSError, ValueError):
            return None
        return processes.find(pid, started)

    def _spawn(self) -> None:
        axonx = self._settings.axonx
        config = self._settings.state_folder / "service-config.json"
        service = {"backend": "http", "host": "127.0.0.1", "port": axonx.port, "token": self._token}
        overrides = {"extends": axonx.source, "workspace_dir": str(axonx.workspace), "service": service}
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
        self._record.write_text(json.dumps([self._child.pid, processes.started_at(self._child.pid)]))
        log.info("Starting an AxonX service on port %d", axonx.port)

    def _environment(self) -> dict[str, str]:
        """AxonX fills in any unset name from `.env`, so Slack's secrets are blanked under the names that it reads."""
        from axonx.utils.env import parse_env_file

        settings = self._settings
        saved = parse_env_file(settings.env_file) if settings.env_file else {}
        blanks = {
            name: ""
            for name, value in (*saved.items(), *settings.environment.items())
            if "SLACK_" in name.upper() or any(secret in value for secret in settings.slack_secrets)
        }
        return {**settings.environment, **blanks}


def _generated_token(path: Path) -> str:
    if not path.exists() or not path.read_text().strip():
        _write_private(path, f"bot-{secrets.token_urlsafe(32)}")
    return path.read_text().strip()


def _write_private(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode=0o600)
    path.write_text(text)
