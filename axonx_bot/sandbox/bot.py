"""The real `axonx-bot run` as a child process, in a scratch folder, with an environment built from nothing."""

import asyncio
import signal
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from axonx_bot.sandbox.model import ScriptedModel
from axonx_bot.sandbox.service import ScratchService, clean_environment
from axonx_bot.sandbox.slack import LocalSlack

START_SECONDS = 120


def set_up(
    folder: Path,
    slack: LocalSlack,
    model: ScriptedModel | None,
    axonx: ScratchService | None,
    config: Mapping[str, Any] | None = None,
    env: Mapping[str, str] | None = None,
) -> None:
    """Write the `.env` and axonx-bot.yaml that an operator would. An empty value in `env` unsets a variable."""
    variables = {
        "SLACK_BOT_TOKEN": slack.bot_token,
        "SLACK_APP_TOKEN": slack.app_token,
        "SLACK_API_URL": slack.api_url,
        **(model.environment if model else {}),
        **({"AXONX_URL": axonx.url, "AXONX_SERVICE_TOKEN": axonx.token} if axonx else {}),
        **(env or {}),
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()), encoding="utf-8")
    chosen = {"monitor": {"port": 0}, **(config or {})}
    chosen["turns"] = {"spares": 1, **(chosen.get("turns") or {})}  # each further spare costs a process start
    settings = yaml.safe_dump(chosen, allow_unicode=True, sort_keys=False)
    (folder / "axonx-bot.yaml").write_text(settings, encoding="utf-8")


class BotProcess:
    def __init__(self, folder: Path, *arguments: str, env: Mapping[str, str] | None = None) -> None:
        self._folder, self._arguments = folder, arguments
        self._environment = clean_environment(folder / "home", **(env or {}))
        self._log = folder / "bot.log"
        self.process: asyncio.subprocess.Process | None = None

    @property
    def log(self) -> str:
        return self._log.read_text("utf-8", "replace") if self._log.exists() else ""

    async def start(self) -> None:
        """Return once the bot is receiving. Raises RuntimeError, with its log, if it exits first."""
        before = len(self.log)
        with self._log.open("ab") as log:
            self.process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-m", "axonx_bot", "run", *self._arguments),
                cwd=self._folder,
                env=self._environment,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        async with asyncio.timeout(START_SECONDS):
            while "Ready" not in self.log[before:]:
                if self.process.returncode is not None:
                    raise RuntimeError(self.log[before:])
                await asyncio.sleep(0.02)

    async def stop(self, how: signal.Signals = signal.SIGTERM) -> int | None:
        """The exit status."""
        if self.process is None:
            return None
        if self.process.returncode is None:
            self.process.send_signal(how)
        return await self.process.wait()

    async def kill(self) -> None:
        await self.stop(signal.SIGKILL)
