"""A firing is a plan. This takes over the plan's kind, to draw the cards of firings that the scheduler ends itself."""

from dataclasses import replace

from axonx_bot.features import Context
from axonx_bot.features.plans.kind import PlanButton, PlanKind
from axonx_bot.features.plans.requests import PlanMaker
from axonx_bot.features.schedules.requests import SCHEDULE
from axonx_bot.features.schedules.settings import plan_of
from axonx_bot.gate.kinds import Card
from axonx_bot.store.requests import Request, RequestState


class FiringKind(PlanKind):
    def __init__(self, context: Context) -> None:
        super().__init__(context, PlanMaker(context))

    def card(self, request: Request, is_copy: bool) -> Card:
        """A quiet firing's card names neither its owner nor the voters, since Slack would notify them."""
        card = super().card(request, is_copy)
        approval = self._requests.readable(request.granted_by) if request.granted_by else None
        if not (approval and approval.kind == SCHEDULE):
            return card
        _, when = plan_of(approval)
        if when.figures_after:  # The rest would be a plan of its own, whose figures cover the whole history.
            card = replace(
                card, buttons={name: value for name, value in card.buttons.items() if name != PlanButton.REST}
            )
        if when.notify_if and request.state is RequestState.APPROVED:
            card = replace(card, title=_title(request))
        if when.notify_if:
            card = replace(card, what=self._words("quiet.what", count=len(request.steps), number=approval.id))
        return card


def _title(fired: Request) -> str:
    if fired.stopped_by:
        return "quiet.title_stopped"
    if not fired.is_all_over:
        return "quiet.title_running"
    return "quiet.title_succeeded" if fired.successes == len(fired.steps) else "quiet.title_ended"
