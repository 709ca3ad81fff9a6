"""Plays one case in a thread of its own, and reads what came of it from the bot's database and recording."""

import html
import json
import time
from dataclasses import dataclass
from pathlib import Path

from axonx_bot.agent.prices import Prices, cost_usd, has_price
from axonx_bot.features.studies.store import Studies
from axonx_bot.sandbox import stage
from axonx_bot.sandbox.bot import BotProcess
from axonx_bot.sandbox.evaluation import desk
from axonx_bot.sandbox.evaluation.case_format import Case, Exchange
from axonx_bot.sandbox.evaluation.judging import faults_of, passed_checks
from axonx_bot.sandbox.evaluation.true_figures import NoFigure, true_values
from axonx_bot.sandbox.evaluation.verdicts import Verdict
from axonx_bot.sandbox.idle import has_work_due
from axonx_bot.sandbox.service import ScratchService
from axonx_bot.sandbox.slack import LocalSlack
from axonx_bot.sandbox.slack.objects import Message
from axonx_bot.store import Store
from axonx_bot.store.requests import Request
from axonx_bot.store.turns import Ending, Turn

TASK_SECONDS = 300
"""Beyond a turn's own time limit, for an approved Task to run."""
_ENDINGS = {
    Ending.EMPTY: "the model gave no answer",
    Ending.TIMED_OUT: "the turn took longer than turns.timeout",
    Ending.CRASHED: "the agent's process crashed",
    Ending.MODEL_ERROR: "the model's API gave an error",
    Ending.REFUSED: "the model's API refused the request",
    Ending.TURN_CAP: "the turn reached its spending cap",
    Ending.REQUEST_CAP: "the turn reached turns.max_requests",
    Ending.CONTEXT_FULL: "the turn reached context.max_tokens",
}
_OUT_OF_REACH = (Ending.TIMED_OUT, Ending.CRASHED, Ending.MODEL_ERROR, Ending.REFUSED)


class _BotFailed(Exception):
    pass


@dataclass
class CasePlayer:
    slack: LocalSlack
    bot: BotProcess
    axonx: ScratchService
    store: Store
    recording: Path
    model: str
    prices: Prices
    turn_seconds: float
    max_usd: float
    cannot_go_on: str = ""
    """Why no further case can be played."""

    async def play(self, name: str, case: Case) -> Verdict:
        """It ends at the first exchange with a fault, so a wrong card is never approved."""
        verdict, started = Verdict(name), time.monotonic()
        turns_before, calls_before = self.store.turns.last_id(), len(self._calls())
        root: Message | None = None
        requests: list[Request] = []
        try:
            for exchange in case.exchanges:
                if verdict.faults or verdict.not_run:
                    break
                if self.is_over_cap and exchange is not case:
                    verdict.not_run = self.cap_reason
                    break
                last_turn, last_request = self.store.turns.last_id(), self.store.requests.last_id()
                root = await self._act(exchange, root, requests)
                await self._until_idle()
                new = range(last_request + 1, self.store.requests.last_id() + 1)
                made = [request for request in map(self.store.requests.get, new) if request.turn_id]
                requests += made
                self._judge(verdict, exchange, self._turns(last_turn), made, self._tasks_run(requests))
                if exchange.press == "approve":
                    self._judge_search(verdict, requests[-1])
        except _BotFailed as error:
            verdict.faults.append(str(error))
            self.cannot_go_on = str(error)
        turns = self._turns(turns_before)
        verdict.input_tokens = sum(turn.input_tokens for turn in turns)
        verdict.output_tokens = sum(turn.output_tokens for turn in turns)
        verdict.cost_usd = sum(map(self._cost, turns))
        verdict.calls, verdict.seconds = self._calls()[calls_before:], time.monotonic() - started
        if all(turn.ending in _OUT_OF_REACH and not turn.output_tokens for turn in self._turns(0)) and turns:
            self.cannot_go_on = "the model did not answer"
        return verdict

    @property
    def is_over_cap(self) -> bool:
        return sum(map(self._cost, self._turns(0))) >= self.max_usd

    @property
    def cap_reason(self) -> str:
        return f"spending reached --max-usd {self.max_usd:g}"

    async def _act(self, exchange: Exchange, root: Message | None, requests: list[Request]) -> Message:
        files = [self.slack.add_file("prices.csv", desk.price_file(), "text/csv")] if exchange.attach_prices else []
        if not root:
            mention = f"<@{self.slack.bot_user}> {_as_typed(exchange.ask)}"
            return await self.slack.say(desk.RESEARCHER, mention, files=files)
        if exchange.press:
            value = f'"{requests[-1].id}:{requests[-1].revision}:'
            card = next(message for message in self.slack.thread(root) if value in json.dumps(message.blocks))
            await self.slack.click(desk.APPROVER, card, exchange.press)
        else:
            await self.slack.say(desk.RESEARCHER, _as_typed(exchange.ask), thread=root, files=files)
        return root

    def _judge(
        self, verdict: Verdict, exchange: Exchange, turns: list[Turn], made: list[Request], ran: list[str]
    ) -> None:
        verdict.answer = "\n\n".join(turn.answer for turn in turns)
        if self.is_over_cap and any(turn.ending is Ending.TURN_CAP for turn in turns):
            verdict.not_run = self.cap_reason
        elif cut_short := [turn for turn in turns if turn.ending is not Ending.ANSWERED]:
            verdict.faults += map(_why_cut_short, cut_short)
        elif exchange.ask and not turns:
            verdict.faults.append("the case is at fault: the bot took its `ask` for a control word")
        else:
            try:
                values = [value for figure in exchange.figures for value in true_values(self.axonx, figure, ran)]
            except NoFigure as error:
                verdict.faults.append(f"the case's figure cannot be worked out: {error}")
            else:
                verdict.faults += faults_of(exchange, verdict.answer, made, values)
                verdict.checked += passed_checks(exchange, values)

    def _judge_search(self, verdict: Verdict, request: Request) -> None:
        """Any verdict will do, since that is the market's doing. A search that gets none has scored no trial."""
        if not (study := Studies(self.store).find(request.id)):
            return
        if study.verdict:
            verdict.checked.append("a search that ends in a verdict")
        else:
            verdict.faults.append(f"its search ended with no verdict: {study.reason or study.ending}")

    async def _until_idle(self) -> None:
        def is_idle() -> bool:
            if self.bot.process and self.bot.process.returncode is not None:
                raise _BotFailed(f"the bot exited: {stage.last_line(self.bot.log)}")
            return not (self.slack.delivery.pending or has_work_due(self.store, tasks=True))

        patience = self.turn_seconds + TASK_SECONDS
        try:
            await self.slack.until(is_idle, patience)
        except AssertionError:
            raise _BotFailed(f"the bot or a Task was still busy after {patience:.0f} s") from None

    def _cost(self, turn: Turn) -> float:
        """The CLI has to guess at a model that is not Claude, so the cap takes it for the dearest."""
        if not self.model or has_price(self.model, self.prices):
            return turn.cost_usd
        return max(turn.cost_usd, cost_usd(self.model, self.prices, turn.input_tokens, turn.output_tokens))

    def _turns(self, after: int) -> list[Turn]:
        return [self.store.turns.get(id) for id in range(after + 1, self.store.turns.last_id() + 1)]

    def _tasks_run(self, requests: list[Request]) -> list[str]:
        return [run.task_id for request in requests for run in self.store.runs.of_request(request.id)]

    def _calls(self) -> list[str]:
        """The recording also has the calls that never reached a tool, such as one to a name that is made up."""
        lines = map(json.loads, self.recording.read_bytes().split(b"\n")[:-1])
        return [call["tool"] for line in lines for reply in line.get("replies", ()) for call in reply.get("calls", ())]


def _why_cut_short(turn: Turn) -> str:
    reason = _ENDINGS.get(turn.ending or Ending.CRASHED, f"the turn ended as {turn.ending}")
    return f"{reason}: {turn.error}" if turn.error else reason


def _as_typed(text: str) -> str:
    """As Slack sends what a person types."""
    return html.escape(text, quote=False)
