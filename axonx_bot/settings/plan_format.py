"""A plan as it is written: by the model for `submit_plan`, or in axonx-bot.yaml."""

from datetime import date
from typing import Annotated, Any

from pydantic import Field

from axonx_bot.settings.values import Count, Section


class PlanStep(Section):
    name: Annotated[str, Field(pattern=r"^[\w-]{1,40}$")]
    task: Annotated[str, Field(min_length=1, max_length=200)]
    inputs: dict[str, Any] = {}
    sweep: dict[str, list[Any]] = {}
    sources: tuple[str, ...] = ()
    """Names of steps, or IDs of Tasks outside the plan."""
    after: tuple[str, ...] = ()
    target: str = ""


class PlanSchedule(Section):
    cron: Annotated[str, Field(max_length=200)] = ""
    after_task: Annotated[str, Field(max_length=200)] = ""
    timezone: Annotated[str, Field(max_length=100)] = ""
    until: date | None = None
    """The last day on which it fires. A request always has this and the zone filled in."""


class Plan(Section):
    title: Annotated[str, Field(max_length=200)] = ""
    max_parallel: Count = 2
    steps: tuple[PlanStep, ...]
    schedule: PlanSchedule | None = None
