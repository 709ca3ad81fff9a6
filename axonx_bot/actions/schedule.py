"""A plan's schedule, as rules and the audit trail see it. It is never a step, and so is never sent."""

from dataclasses import dataclass
from typing import ClassVar

from axonx_bot.actions.action import Action


@dataclass(frozen=True, kw_only=True)
class Scheduling(Action):
    job: str = "schedule"

    needs_named_rule: ClassVar[bool] = True
