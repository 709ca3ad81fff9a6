"""Plans: many Tasks under one approval. A plan becomes the steps of one request, which the executor sends."""

from axonx_bot.execution.plans.concluding import PlanEndings
from axonx_bot.execution.plans.plan_buttons import PlanButtons
from axonx_bot.execution.plans.plan_requests import PlanMaker
from axonx_bot.execution.plans.saved import SavedPlans

__all__ = ["PlanButtons", "PlanEndings", "PlanMaker", "SavedPlans"]
