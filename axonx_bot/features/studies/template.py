"""Makes each of a study's Tasks from the step that its card was drawn from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, ClassVar

from axonx_bot.actions import Action
from axonx_bot.actions.action import Source
from axonx_bot.actions.schemas import Schema, fields
from axonx_bot.features.studies.bounds import Bounds, Choices
from axonx_bot.features.studies.settings import AS_OF_DATE, STUDY, Terms
from axonx_bot.store.requests import Content


@dataclass(frozen=True, kw_only=True)
class Studying(Action):
    """This is a study as the policy and the audit trail see it. It is never a step, and so is never sent."""

    job: str = STUDY

    needs_named_rule: ClassVar[bool] = True


def as_input(day: date, schema: Schema) -> str:
    """Writes a day as the Task's `as_of_date` takes it."""
    return day.isoformat() if fields(schema)[AS_OF_DATE].get("format") == "date" else f"{day:%Y%m%d}"


class Template:
    def __init__(self, study: Content) -> None:
        self.terms, self.action = Terms.of(study), study.steps[-1].action
        self.bounds = Bounds(self.terms.trial, self.action.schema)

    @property
    def studying(self) -> Studying:
        shown = {"holdout_from", "max_trials", "max_parallel", "deadline", "max_cost"}
        arguments = {"task": self.terms.trial.task, **self.terms.model_dump(mode="json", include=shown)}
        return Studying(target=self.action.target, arguments=arguments)

    @property
    def every_run(self) -> Action:
        """Stands for each trial within the bounds, and for the run that opens the holdout."""
        ends = Choices((self.action.arguments[AS_OF_DATE], self._whole_period))
        return replace(self.action, arguments={**self.action.arguments, **self.bounds.each, AS_OF_DATE: ends})

    def trial(self, number: int, chosen: Mapping[str, Any], runs: Mapping[str, str]) -> Action:
        """`runs` has the run ID of each source, so that every trial reads the very same data."""
        return self._filled(f"t{number}", {**self.action.arguments, **chosen}, runs)

    def holdout(self, chosen: Mapping[str, Any], runs: Mapping[str, str]) -> Action:
        arguments = {**self.action.arguments, **chosen, AS_OF_DATE: self._whole_period}
        if not self._whole_period:
            del arguments[AS_OF_DATE]
        return self._filled("holdout", arguments, runs)

    @property
    def _whole_period(self) -> str | None:
        """Most Tasks read to the end of their data when `as_of_date` is left out. Any other gets the day of asking."""
        schema = self.action.schema
        needs_one = AS_OF_DATE in schema.get("required", ()) or fields(schema)[AS_OF_DATE].get("default")
        return as_input(self.terms.asked_on, schema) if needs_one else None

    def _filled(self, suffix: str, arguments: dict[str, Any], runs: Mapping[str, str]) -> Action:
        """The executor never sends a Task whose name is taken, which is a second guard against running one twice."""
        sources = tuple(Source(source.task_id, runs[source.task_id]) for source in self.action.sources)
        named = arguments | {"task_name": f"{arguments['task_name']}-{suffix}"}
        return replace(self.action, arguments=named, sources=sources)
