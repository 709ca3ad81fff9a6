"""Adds `schedule` to a plan, and `plans.max_schedule` to the settings."""

from collections.abc import Mapping
from datetime import date
from typing import Literal

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from axonx_bot.features import plans
from axonx_bot.features.plans.settings import Plan, PlanSettings
from axonx_bot.settings.file import DurationOrOff, Section
from axonx_bot.store.requests import Content

_AFTER_TASK = "Fire on each success of this Task, by anyone. That run is no source."
_WHEN = "Only if asked to repeat. Give cron or after_task. Only {date} in a text input varies: that day, as YYYYMMDD."
_NOTIFY_IF = "Ping only if its backtest meets this. A 5% drawdown is -0.05."

Figure = Literal["net_sharpe", "net_return", "net_excess", "max_drawdown", "volatility", "rank_ic"]


def _is_none(value: object) -> bool:
    return value is None


class Condition(Section):
    """This is about one of a backtest's `Figures`, over its last so many trading days."""

    figure: Figure
    days: int
    below: float | None = Field(default=None, allow_inf_nan=False)
    above: float | None = Field(default=None, allow_inf_nan=False)

    @property
    def side(self) -> str:
        return "above" if self.below is None else "below"

    @property
    def limit(self) -> float:
        return float(getattr(self, self.side))

    def holds(self, value: float) -> bool:
        return value > self.limit if self.below is None else value < self.limit


class When(Section):
    """A stored request always has the zone and the last day filled in."""

    cron: str = Field(default="", max_length=200, description="Five fields.")
    after_task: str = Field(default="", max_length=200, description=_AFTER_TASK)
    timezone: str = Field(default="", max_length=100, description="Default: the speaker's.")
    until: date | None = Field(default=None, description="Last day, YYYY-MM-DD. Default: 30 days on.")
    # A schedule without these two is stored as it was before they existed, so that it still equals one from then.
    notify_if: Condition | None = Field(default=None, description=_NOTIFY_IF, exclude_if=_is_none)
    figures_after: SkipJsonSchema[date | None] = Field(default=None, exclude_if=_is_none)
    """If this is set, the condition and each firing's report use only the days after it."""


class ScheduledPlan(Plan):
    schedule: When | None = Field(default=None, description=_WHEN)


class ScheduleSettings(PlanSettings):
    saved: Mapping[str, ScheduledPlan] = {}
    max_schedule: DurationOrOff = 90 * 86400


class File(plans.File):
    plans: ScheduleSettings = ScheduleSettings()


def plan_of(request: Content) -> tuple[ScheduledPlan, When]:
    plan = ScheduledPlan.model_validate(request.spec)
    assert plan.schedule
    return plan, plan.schedule


def without_schedule(plan: Plan) -> Plan:
    return Plan(title=plan.title, max_parallel=plan.max_parallel, steps=plan.steps)
