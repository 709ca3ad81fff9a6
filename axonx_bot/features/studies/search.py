"""Gives a study's search its turns. Each is a new session apart from every thread, so a restart has none to resume."""

import asyncio
import logging
import time

from axonx_bot.agent import Broken, Failure, Prompt, Result, Role
from axonx_bot.conversation.queue import DAY
from axonx_bot.features import Context
from axonx_bot.features.studies import briefing
from axonx_bot.features.studies.costs import TurnCost
from axonx_bot.features.studies.grant import Approved
from axonx_bot.features.studies.store import Ending, Studies
from axonx_bot.features.studies.tools import FINISH_STUDY, RUN_TRIALS, SearchTools
from axonx_bot.support.text import shorten

log = logging.getLogger(__name__)

TURNS_AT_ONCE = 2
"""All studies share these, and take none of the places that people's turns have."""
LOOK_SECONDS = 0.2
FIRST_PAUSE, LONGEST_PAUSE = 1.0, 60.0
_IS_A_WHOLE_TURN = (None, Failure.OVER_BUDGET, Failure.OUT_OF_REQUESTS)


class Search:
    def __init__(self, context: Context) -> None:
        self._context, self._store, self._words = context, context.store, context.words
        self._turns = asyncio.Semaphore(TURNS_AT_ONCE)
        self._pauses: dict[int, tuple[float, float]] = {}  # After a failed turn, these are a pause's end and length.

    async def go_on(self, study: Approved) -> None:
        """Takes a turn, or ends the search if it can afford none. No trial may be running."""
        row, cap = study.row, self._context.settings.file.spending.per_day_usd
        if row.cost_usd + row.last_turn_usd >= study.max_cost:
            study.end_search(Ending.BUDGET if len(study.trials) >= study.max_trials else Ending.COST)
        elif cap and self._store.turns.cost_since(self._store.now() // DAY * DAY) >= cap:
            study.note_trouble(self._words("study.day_cap"))
        elif time.monotonic() >= self._pauses.get(study.id, (0, 0))[0]:
            await self._while_wanted(study)

    async def _while_wanted(self, study: Approved) -> None:
        """Stop and the deadline interrupt the model."""
        turn = asyncio.create_task(self._take_turn(study))
        try:
            while not (turn.done() or study.row.is_cut_short or study.is_late):
                await asyncio.wait([turn], timeout=LOOK_SECONDS)
        finally:
            turn.cancel()
            await asyncio.wait([turn])
        if not turn.cancelled():
            turn.result()

    async def _take_turn(self, study: Approved) -> None:
        before, heard, tools = study.row, len(study.trials), SearchTools(study)
        async with self._turns:
            result = await self._ask(study, tools)
        if not tools.started and not study.row.ending and (trouble := self._trouble(result, tools)):
            pause = min(max(2 * self._pauses.get(study.id, (0, 0))[1], FIRST_PAUSE), LONGEST_PAUSE)
            self._pauses[study.id] = time.monotonic() + pause, pause
            return study.note_trouble(trouble)
        self._pauses.pop(study.id, None)
        notes = shorten(self._context.redactor.output(result.text()), briefing.MAX_NOTES_CHARS, keep="end")
        with self._store.write(durable=True):
            Studies(self._store).end_turn(study.id, heard, notes or before.notes, study.row.cost_usd - before.cost_usd)
            study.note_trouble("")
            if not tools.started:
                otherwise = Ending.COST if result.failure is Failure.OVER_BUDGET else Ending.SILENT
                study.end_search(Ending.BUDGET if heard >= study.max_trials else otherwise)
        return None

    async def _ask(self, study: Approved, tools: SearchTools) -> Result:
        pool, role = self._context.pool, Role(briefing.SYSTEM_PROMPT, study.max_cost - study.row.cost_usd)
        assert pool
        message = briefing.message(study)
        cost = TurnCost(study, pool.price, len(role.system_prompt + message))
        try:
            async with (
                asyncio.timeout(self._context.settings.file.turns.timeout),
                pool.apart(role, [RUN_TRIALS, FINISH_STUDY]) as session,
            ):
                return await session.ask(Prompt(message), tools, cost.listener)
        except (Broken, TimeoutError) as error:
            log.warning("A turn of study %d broke off: %r", study.id, error)
            return Result(failure=Failure.BROKEN, error=self._words("study.broke_off"))

    def _trouble(self, result: Result, tools: SearchTools) -> str:
        if tools.is_slack_silent:
            return self._words("run.no_group")
        if result.failure in _IS_A_WHOLE_TURN:
            return ""
        return self._words("study.model_down", error=shorten(self._context.redactor.output(result.error), 300))
