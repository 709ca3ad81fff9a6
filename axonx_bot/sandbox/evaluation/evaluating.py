"""Starts a scratch bot on the operator's model, and plays the cases one after another until the spending cap."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack
from pathlib import Path

import yaml

from axonx_bot.agent.prices import has_price
from axonx_bot.sandbox import stage
from axonx_bot.sandbox.bot import BotProcess, set_up
from axonx_bot.sandbox.evaluation import desk
from axonx_bot.sandbox.evaluation.case_format import Case
from axonx_bot.sandbox.evaluation.case_player import CasePlayer
from axonx_bot.sandbox.evaluation.operator_model import OperatorModel
from axonx_bot.sandbox.evaluation.true_figures import NoFigure, true_values
from axonx_bot.sandbox.evaluation.verdicts import Verdict, summary_lines, verdict_lines
from axonx_bot.sandbox.service import ScratchService
from axonx_bot.sandbox.slack import LocalSlack
from axonx_bot.store import Store
from axonx_bot.support.errors import SetupError
from axonx_bot.support.text import counted

RECORDING = "eval.jsonl"

type Say = Callable[[str], None]


def evaluate(model: OperatorModel, cases: Mapping[str, Case], max_usd: float, say: Say) -> bool:
    """Whether every case passed."""
    say(f"Putting {counted(len(cases), 'case')} to {model.name or 'the default model'}, for up to ${max_usd:g}.")
    if model.name and not has_price(model.name, model.prices):
        say("Its price is not known, so its tokens are counted at the dearest model's. Set spending.prices.")
    with stage.scratch() as (folder, axonx):
        if left_out := model.left_out(axonx.jobs()):
            say(f"Left out of your settings: {', '.join(left_out)}.")
        desk.fill(axonx)
        check_figures(axonx, cases)
        return asyncio.run(play_all(model, cases, max_usd, say, folder, axonx))


def check_figures(axonx: ScratchService, cases: Mapping[str, Case]) -> None:
    """A mistake in a case's query is found before any money is spent."""
    for name, case in cases.items():
        try:
            for exchange in case.exchanges:
                for figure in (figure for figure in exchange.figures if figure.task):
                    true_values(axonx, figure)
        except NoFigure as error:
            raise SetupError(f"{name}.figures: {error}") from None


async def play_all(
    model: OperatorModel, cases: Mapping[str, Case], max_usd: float, say: Say, folder: Path, axonx: ScratchService
) -> bool:
    redactor, verdicts = model.settings.redactor(), []
    async with LocalSlack() as slack, AsyncExitStack() as stack:
        slack.ack_deadline, slack.rate_limits = 60, False
        slack.users[desk.RESEARCHER].timezone = desk.TIMEZONE
        bot = _bot(model, max_usd, folder, slack, axonx)
        stack.push_async_callback(bot.stop)
        await stage.start(bot)
        store = stack.enter_context(Store.read_only(axonx.workspace / "agent" / "slack-bot.sqlite3"))
        timeout = model.settings.file.turns.timeout
        player = CasePlayer(slack, bot, axonx, store, folder / RECORDING, model.name, model.prices, timeout, max_usd)
        say("")
        for name, case in cases.items():
            if why := player.cannot_go_on or (player.cap_reason if player.is_over_cap else ""):
                verdicts.append(Verdict(name, not_run=why))
                continue
            verdicts.append(verdict := await player.play(name, case))
            verdict.answer = redactor.credentials(verdict.answer)  # before it is cut short, which could halve a key
            say(redactor.credentials("\n".join(verdict_lines(verdict))))
            if len(verdicts) == 1 and verdict.answer and not verdict.input_tokens:
                say("      The provider reports no input tokens, so the cost is too low and --max-usd may not hold.")
    say(redactor.credentials("\n".join(["", *summary_lines(verdicts)])))
    return all(verdict.has_passed for verdict in verdicts)


def _bot(model: OperatorModel, max_usd: float, folder: Path, slack: LocalSlack, axonx: ScratchService) -> BotProcess:
    config, variables = model.for_scratch(axonx.jobs())
    (folder / "axonx.yaml").write_text(yaml.safe_dump(config.axonx), encoding="utf-8")
    # A turn's cost is known only when it ends, so the CLI must stop one that would go on and on.
    spending = {
        **config.bot["spending"],
        "per_turn_usd": min(max_usd, model.settings.file.spending.per_turn_usd or max_usd),
    }
    settings = {**config.bot, "approvals": desk.APPROVALS, "spending": spending, "axonx_config": "axonx.yaml"}
    settings["studies"] = {"max_cost": max_usd}
    set_up(folder, slack, None, axonx, settings, {"AXONX_WORKSPACE_DIR": str(axonx.workspace)})
    model.link_sign_in(folder / "home")
    return BotProcess(folder, "--record", RECORDING, env=variables)
