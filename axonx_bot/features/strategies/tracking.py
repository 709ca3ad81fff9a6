"""Proposes a schedule that runs a strategy on fresh data. No other file here knows of the schedules feature."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from pydantic import Field, ValidationError

from axonx_bot.conversation.tools.tool import Arguments
from axonx_bot.features import Context
from axonx_bot.features.results.backtest import Backtests, usual_size
from axonx_bot.features.schedules.conditions import condition_from_text
from axonx_bot.features.schedules.requests import SCHEDULE, ScheduleMaker, tracking
from axonx_bot.features.schedules.settings import When
from axonx_bot.features.schedules.times import DATE, day_at
from axonx_bot.features.strategies.proposals import Proposal
from axonx_bot.features.strategies.recipes import Recipe, RecipeStep, attachments_of, plan_of
from axonx_bot.features.strategies.subjects import Subject, Subjects
from axonx_bot.runs.recipes import WINDOWED_TYPES
from axonx_bot.settings.problems import problems
from axonx_bot.support.refusals import Refusal
from axonx_bot.support.text import literal, shorten

OPTIONS = ("notify_if", "cron", "after_task", "timezone", "until")
END_DATES = ("end_date", "as_of_date")


class TrackArguments(Arguments):
    """The agent's tool has only these, since every byte of its schema is in every request."""

    notify_if: str = Field("", description="As: 60-day sharpe below 0.8")
    cron: str = ""


class Tracker:
    def __init__(self, context: Context) -> None:
        self._context, self._words = context, context.words
        self._subjects, self._backtests = Subjects(context), Backtests(context)

    async def proposal(self, typed: str, machine: str | None, options: Mapping[str, str], user: str) -> Proposal:
        context, words = self._context, self._words
        if all(kind.name != SCHEDULE for kind in context.gate.kinds):
            raise words.refusal("track.unavailable")
        when, subject = self._when(options), await self._subjects.find(typed, machine)
        if not (strategy := subject.strategy):
            raise words.refusal("track.not_saved", name=subject.name)
        if not can_grow(subject.recipe):
            files = ", ".join(literal(file.name) for file in attachments_of(subject.recipe))
            raise words.refusal("track.attached", name=strategy.name, files=files)
        maker, last_day = ScheduleMaker(context), strategy.summary.last_day
        blanks = await maker.blanks(plan_of(subject.recipe, ""), [])
        required = {name: blank.schema.get("required", ()) for name, blank in blanks.items()}
        *sources, last = [open_ended(step, required.get(step.name, ())) for step in subject.recipe]
        recipe = [*sources, self._of_saved_size(last, subject, strategy.summary.top_n)]
        saved_on = day_at(strategy.saved_at, await context.slack.directory.timezone(strategy.owner) or "UTC")
        plan = tracking(plan_of(recipe, words("track.title", name=strategy.name)), max(saved_on, last_day), when)
        files = ", ".join(literal(shorten(path, 100)) for step in recipe for path in step.workspace_files)
        note = words("track.fresh_files" if files else "track.fresh_data", end=last_day, files=files)
        return Proposal(context, subject, plan, maker, literal([strategy.id, dict(options)]), note)

    def _when(self, options: Mapping[str, str]) -> When:
        if options.keys() - OPTIONS:
            raise self._words.refusal("noreport.options", options=", ".join(OPTIONS))
        given: dict[str, object] = {name: value for name, value in options.items() if value}
        if text := options.get("notify_if"):
            given["notify_if"] = condition_from_text(text, self._words)
        try:
            return When.model_validate(given)
        except ValidationError as error:
            raise Refusal("\n".join(problems(error))) from None

    def _of_saved_size(self, step: RecipeStep, subject: Subject, top_n: int) -> RecipeStep:
        """A firing is read at its usual Top N, which must be the one that was saved."""
        if "top_ns" in step.inputs:
            return replace(step, inputs=step.inputs | {"top_ns": [top_n]})
        if top_n != usual_size(self._backtests.sizes(subject.results)):
            raise self._words.refusal("track.no_size", task=step.run.task, top_n=top_n)
        return step


def can_grow(recipe: Recipe) -> bool:
    """An attachment never changes. A Task with no source and no attachment may read anything, so it gets the doubt."""
    return any(step.workspace_files or not (step.sources or step.attachments) for step in recipe)


def open_ended(step: RecipeStep, required: Collection[str]) -> RecipeStep:
    """A training keeps its dates, since others would give another model."""
    if step.run.task_type not in (*WINDOWED_TYPES, "composite"):
        return step
    inputs = {name: value for name, value in step.inputs.items() if name not in END_DATES}
    return replace(step, inputs=inputs | {name: DATE for name in END_DATES if name in required})
