"""Starts the demo's parts, and ends them all at Ctrl-C."""

import asyncio
import socket
from collections.abc import Callable
from pathlib import Path

from axonx_bot.sandbox import stage
from axonx_bot.sandbox.bot import BotProcess, set_up
from axonx_bot.sandbox.demo import script
from axonx_bot.sandbox.demo.page_server import Page
from axonx_bot.sandbox.demo.script_proposals import PERIODS, holding_periods
from axonx_bot.sandbox.model import ScriptedModel
from axonx_bot.sandbox.service import HOST, ScratchService
from axonx_bot.sandbox.slack import LocalSlack
from axonx_bot.settings.environment import nearest_env_file, read_environment
from axonx_bot.support.errors import SetupError

SETTINGS = {"approvals": {"approvers": ["UBOB"]}, "plans": {"saved": {"periods": holding_periods(PERIODS)}}}
_MODEL_SETTINGS = ("CLAUDE_CODE_API_KEY", "CLAUDE_CODE_BASE_URL", "CLAUDE_CODE_MODEL_NAME")


def run_demo(port: int, real_model: bool, announce: Callable[[str], None]) -> None:
    """Until KeyboardInterrupt. `announce` gets the page's address once the bot is ready."""
    model_settings = _configured_model() if real_model else {}
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise SetupError(f"--port: {port} is taken or not allowed; choose another, or leave it out") from error
    with listener, stage.scratch() as (folder, axonx):
        asyncio.run(_serve(listener, folder, axonx, model_settings, announce))


def _configured_model() -> dict[str, str]:
    environment = read_environment(nearest_env_file(Path.cwd()))
    if "CLAUDE_CODE_API_KEY" not in environment:
        raise SetupError("--real-model needs CLAUDE_CODE_API_KEY, in .env or the environment")
    return {name: environment[name] for name in _MODEL_SETTINGS if name in environment}


async def _serve(
    listener: socket.socket,
    folder: Path,
    axonx: ScratchService,
    model_settings: dict[str, str],
    announce: Callable[[str], None],
) -> None:
    async with LocalSlack() as slack, ScriptedModel() as model:
        slack.ack_deadline = slack.trigger_lifetime = 30  # a laptop may be busy with the backtest
        model.respond = script.respond
        # A real key goes to the bot in its environment, and is never written to the scratch folder.
        unset = dict.fromkeys(_MODEL_SETTINGS, "") if model_settings else {}
        set_up(folder, slack, model, axonx, SETTINGS, {**unset, "AXONX_WORKSPACE_DIR": str(axonx.workspace)})
        bot = BotProcess(folder, env=model_settings)
        try:
            await stage.start(bot)
            async with Page(slack, listener, is_scripted=not model_settings) as page:
                announce(page.url)
                assert bot.process
                await bot.process.wait()
            raise SetupError(f"The bot exited: {stage.last_line(bot.log)}")
        finally:
            await bot.stop()
