"""The only two tools of a study's own session."""

import asyncio
from pathlib import Path
from typing import Any

from axonx_bot.agent import ToolResult, ToolSpec
from axonx_bot.features.studies.briefing import MAX_NEW_TRIALS, Results
from axonx_bot.features.studies.grant import Approved, Batch
from axonx_bot.features.studies.store import Ending, StudyState
from axonx_bot.gate.access import LookupFailed
from axonx_bot.support.refusals import Refusal
from axonx_bot.support.text import literal_start, shorten

MAX_ASKED = 200
MAX_RESULT_CHARS = 20_000
_TRIALS = {
    "type": "array",
    "items": {"type": "object"},
    "description": "For each trial, {input: value} of your choice.",
}
_TRIAL = {"type": "integer", "description": "Its number. Default: the trial with the highest t."}
RUN_TRIALS = ToolSpec(
    "run_trials",
    "Start a batch of backtests. It returns at once, and their results come in your next turn.",
    {"type": "object", "properties": {"trials": _TRIALS}, "required": ["trials"]},
    is_job=False,
)
FINISH_STUDY = ToolSpec(
    "finish_study",
    "End the search for good, and choose the one trial that is judged on the holdout.",
    {"type": "object", "properties": {"trial": _TRIAL}},
    is_job=False,
)


class SearchTools:
    """Serves one turn. Neither tool asks AxonX, so they answer at once even while it is down."""

    def __init__(self, study: Approved) -> None:
        self._study, self._lock = study, asyncio.Lock()
        self.started = 0
        self.is_slack_silent = False

    async def objection(self, name: str, arguments: dict[str, Any], cwd: Path) -> str:
        return f"Your only tools are {RUN_TRIALS.name} and {FINISH_STUDY.name}."

    async def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        try:
            async with self._lock:
                self._check_open()
                if name == FINISH_STUDY.name:
                    return ToolResult(self._finish(arguments.get("trial")))
                return await self._run(arguments["trials"])
        except Refusal as refusal:
            return ToolResult(refusal.reason, is_error=True)
        except LookupFailed:
            self.is_slack_silent = True
            return ToolResult("Nothing can be started just now. End your turn, and you will get another.", True)

    def _check_open(self) -> None:
        if self._study.row.state is not StudyState.SEARCHING or self._study.is_late:
            raise Refusal("The search has ended. End your turn.")

    def _finish(self, number: int | None) -> str:
        if number is not None and not any(one.number == number and one.figures for one in self._study.trials):
            raise Refusal(f"Trial {number} has no figures, so it cannot be chosen. The search goes on.")
        self._study.end_search(Ending.FINISHED, None if number is None else int(number))
        return "The search has ended. Say in a sentence or two why you chose as you did."

    async def _run(self, asked: list[dict[str, Any]]) -> ToolResult:
        if not 0 < len(asked) <= MAX_ASKED:
            raise Refusal(f"Give 1 to {MAX_NEW_TRIALS} trials.")
        study, bounds, results = self._study, self._study.template.bounds, Results(self._study)
        earlier = {bounds.key(trial.inputs): trial for trial in study.trials}
        new: dict[str, dict[str, Any]] = {}
        lines, refused = [], 0
        for entry in asked:
            try:
                study.context.gate.preparer.check_arguments(RUN_TRIALS.name, entry)
                key = bounds.key(chosen := bounds.admit(entry))
                if key in earlier:
                    lines.append(f"repeat of {results.line(earlier[key])}")
                elif key in new:
                    lines.append(f"repeat of trial {len(earlier) + list(new).index(key) + 1}, in this batch")
                else:
                    await self._check_one(chosen, len(earlier), len(new))
                    new[key] = chosen
                    lines.append(f"trial {len(earlier) + len(new)} {literal_start(chosen, 200)}: started")
            except Refusal as refusal:
                refused += 1
                lines.append(f"refused {literal_start(entry, 200)}: {' '.join(refusal.reason.splitlines())}")
        if new:
            self._check_open()
            await study.store.patiently(Batch(study, list(new.values())).spend)
            self.started += len(new)
        used = f"Trials used: {len(earlier) + len(new)} of {study.max_trials}."
        text = shorten("\n".join(lines), MAX_RESULT_CHARS)
        return ToolResult(f"{text}\n{used} {self._next_step()}", is_error=refused == len(asked))

    async def _check_one(self, chosen: dict[str, Any], earlier: int, new: int) -> None:
        if earlier + new >= self._study.max_trials:
            raise Refusal("The budget of trials is spent.")
        if self.started + new >= MAX_NEW_TRIALS:
            raise Refusal(f"One turn may start {MAX_NEW_TRIALS} trials. Ask again in the next.")
        await Batch(self._study, [chosen]).check()

    def _next_step(self) -> str:
        if self.started:
            return "End your turn with your notes, and the results come in the next."
        return "No new trial has started in this turn. If it ends so, the search ends."
