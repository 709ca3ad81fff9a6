"""Which rule a plan falls under, and whose approval counts. None of this is ever in a prompt."""

from collections.abc import Iterable, Sequence
from typing import Any

from axonx_bot.access import Access
from axonx_bot.approvals.matching import ANYTHING, Quantifier, matches
from axonx_bot.approvals.schemas import with_defaults
from axonx_bot.jobs import LOCAL
from axonx_bot.settings import BotFile, Rule, Terms
from axonx_bot.store.proposals import Plan

# Short enough that leaving a group takes effect at once, long enough that a click and its run share one look-up.
GROUP_SECONDS = 2.0


class Policy:
    """Its coroutines raise LookupFailed where Slack does not say who a person is, or who is in a group."""

    def __init__(self, settings: BotFile, access: Access) -> None:
        self._settings, self._access = settings, access

    def denial(self, plan: Plan) -> str:
        rule = self._rule(plan)
        return rule.deny if rule else ""

    def terms(self, plan: Plan) -> Terms:
        return self._settings.approvals.terms_under(self._rule(plan))

    def must_be_stated(self, plan: Plan) -> list[str]:
        """The arguments of a rule that may or may not apply, because the Task's schema does not give a default."""
        possible = self._rule(plan, hidden=ANYTHING) if plan.job == "submit" else None
        return list(possible.match.arguments) if possible and possible is not self._rule(plan) else []

    def can_be_met(self, plan: Plan, requesters: Sequence[str]) -> bool:
        return self.terms(plan).can_be_met(tuple(requesters), self._settings.access)

    async def is_approver(self, user: str, plan: Plan, requesters: Sequence[str]) -> bool:
        return await self._access.is_listed(user, self.terms(plan).approvers or requesters[:1], GROUP_SECONDS)

    async def vote_counts(self, user: str, plan: Plan, requesters: Sequence[str]) -> bool:
        if user in requesters and not self.terms(plan).allow_self:
            return False
        return await self.is_approver(user, plan, requesters) and await self._access.admits(user)

    async def counted(self, votes: Iterable[str], plan: Plan, requesters: Sequence[str]) -> set[str]:
        """The votes that hold today."""
        return {user for user in votes if await self.vote_counts(user, plan, requesters)}

    async def is_enough_alone(self, user: str, plan: Plan) -> bool:
        return self.terms(plan).required == 1 and await self.vote_counts(user, plan, [user])

    def _rule(self, plan: Plan, hidden: object = None) -> Rule | None:
        """The first match. One that covers only some items of a list does not shield the others from a later deny."""
        arguments = with_defaults(plan.arguments, plan.schema, hidden)
        if plan.job == "submit" and isinstance(sources := arguments.get("source_tasks"), str):
            arguments["source_tasks"] = [sources, *sources.split(",")]  # AxonX's one list that is written as text
        first = None
        for rule in self._settings.approvals.rules:
            if not _covers(rule, plan, arguments, any):
                continue
            if rule.deny:
                return rule
            first = first or rule
            if _covers(rule, plan, arguments, all):
                break
        return first


def _covers(rule: Rule, plan: Plan, arguments: dict[str, Any], items: Quantifier) -> bool:
    match = rule.match
    spellings = [plan.target, plan.target.partition("://")[2]] if plan.target else [LOCAL]
    return (
        matches(match.job, plan.job)
        and matches(match.target.rstrip("/"), spellings)
        and matches(match.arguments, arguments, items)
    )
