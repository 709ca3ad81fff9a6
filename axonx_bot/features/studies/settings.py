"""Defines a study, as the model writes it and as people approve it, and the `studies` key of axonx-bot.yaml."""

from datetime import date, timedelta
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field

from axonx_bot.features.plans.settings import Plan, PlanStep
from axonx_bot.settings import BotFile
from axonx_bot.settings.file import Count, Dollars, Duration, Section
from axonx_bot.store.requests import Content

STUDY, PART = "study", "study_part"
"""These are the kinds of request: the one that people approve, and each one that rests on it."""
TRIAL = "trial"
"""This names the last step of a study's request, which is never sent and is the template of every trial."""
AS_OF_DATE = "as_of_date"
MAX_GOAL_CHARS = 2000


def _day(value: object) -> date:
    try:
        return date.fromisoformat(str(value).strip())
    except ValueError:
        raise ValueError("write a date such as 2022-01-01") from None


class TrialSpec(Section):
    task: str = Field(min_length=1, max_length=200)
    sources: tuple[str, ...] = ()
    inputs: dict[str, Any] = {}
    vary: dict[str, Any] = Field(min_length=1, max_length=20)
    target: str = ""


class StudySpec(Section):
    title: str = Field(max_length=200)
    goal: str = Field(min_length=1, max_length=MAX_GOAL_CHARS)
    steps: tuple[PlanStep, ...] = ()
    trial: TrialSpec
    holdout_from: Annotated[date, BeforeValidator(_day), Field(gt=date(1900, 1, 1))]
    max_trials: Count
    max_parallel: Count = 2
    deadline: Duration = 12 * 3600

    @property
    def last_search_day(self) -> date:
        return self.holdout_from - timedelta(days=1)

    def as_plan(self, chosen: dict[str, Any]) -> Plan:
        """Gives the steps and then one trial, which has these inputs beside the fixed ones."""
        trial, after = self.trial, tuple(step.name for step in self.steps if step.name not in self.trial.sources)
        where: dict[str, Any] = {"task": trial.task, "target": trial.target}
        last = PlanStep(name=TRIAL, inputs=trial.inputs | chosen, sources=trial.sources, after=after, **where)
        return Plan(title=self.title, max_parallel=self.max_parallel, steps=(*self.steps, last))

    def with_plan(self, plan: Plan) -> Self:
        """Takes back the steps, and the trial's sources, machine and inputs."""
        *steps, last = plan.steps
        trial = self.trial.model_copy(update=last.model_dump(include={"sources", "inputs", "target"}))
        return self.model_copy(update={"steps": tuple(steps), "trial": trial})


class Terms(StudySpec):
    """This is all that a card shows: the study, and what the bot added when it was proposed."""

    max_cost: float
    asked_on: date
    data_until: date | None = None
    """This is None where the sources have yet to run, or state no dates."""

    @classmethod
    def of(cls, request: Content) -> Self:
        return cls.model_validate(request.spec)


class StudySettings(Section):
    max_trials: Annotated[int, Field(ge=0, le=1000)] = 100
    max_cost: Annotated[Dollars, Field(allow_inf_nan=False)] = 10


class File(BotFile):
    studies: StudySettings = StudySettings()
