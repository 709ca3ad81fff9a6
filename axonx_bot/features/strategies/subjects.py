"""Finds what a name stands for: a saved strategy, or else any run that succeeded."""

from dataclasses import dataclass, replace

from axonx_bot.features import Context
from axonx_bot.features.results.sheet import state_name
from axonx_bot.features.strategies.recipes import Recipe, RecipeReader
from axonx_bot.features.strategies.store import Strategies, Strategy
from axonx_bot.service import RunRef, Status
from axonx_bot.service.run_ref import is_short_name
from axonx_bot.support.refusals import Refusal
from axonx_bot.support.text import shorten


@dataclass(frozen=True)
class Subject:
    name: str
    results: Status
    """For a strategy this is the bot's copy, which has the figures as they were saved."""
    recipe: Recipe
    strategy: Strategy | None = None

    @property
    def run(self) -> RunRef:
        return self.recipe[-1].run


class Subjects:
    def __init__(self, context: Context) -> None:
        self._context, self._runs, self._words = context, context.runs, context.words
        self._strategies, self._recipes = Strategies(context.store), RecipeReader(context)

    def saved(self, typed: str) -> Strategy | None:
        name = typed.strip().strip("`")
        run = self._context.store.run_names.run(name) if is_short_name(name) else None
        return self._strategies.of_run(run) if run else self._strategies.called(name)

    async def find(self, typed: str, machine: str | None) -> Subject:
        if strategy := self.saved(typed):
            return self._of(strategy)
        try:
            run = await self._runs.find(typed, machine)
        except Refusal as refusal:
            raise Refusal(f"{shorten(typed, 200)}: {refusal.reason}") from None
        if strategy := self._strategies.of_run(run.ref):
            return self._of(strategy)
        if run.unread:
            raise Refusal(run.unread)
        if run.state != "succeeded":
            state = state_name(run.state, self._words)
            raise self._words.refusal("noreport.unfinished", task_id=run.task_id, state=state)
        return Subject(self._runs.short_name(run.ref), run, await self._recipes.read(run))

    def _of(self, strategy: Strategy) -> Subject:
        copy = self._strategies.copy(strategy.run)
        assert copy
        return Subject(strategy.name, copy, strategy.recipe, strategy)


def shown_in(channel: str, subject: Subject) -> Recipe:
    """Saving opened a strategy's attachments to everyone. Those of any other run stay where they were attached."""
    if not subject.strategy:
        return subject.recipe
    return [
        replace(step, attachments=tuple(replace(file, channel=channel) for file in step.attachments))
        for step in subject.recipe
    ]
