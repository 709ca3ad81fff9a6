"""Which rule a plan falls under, and whose approval counts. None of this is ever in a prompt."""

import logging
from collections.abc import Iterable, Sequence
from typing import Any

from axonx_bot.access import Access
from axonx_bot.approvals.matching import ANYTHING, Quantifier, matches
from axonx_bot.approvals.schemas import with_defaults
from axonx_bot.approvals.states import Refusal
from axonx_bot.jobs import LOCAL
from axonx_bot.settings import BotFile, Rule, Terms
from axonx_bot.store.proposals import Plan
from axonx_bot.wording import Words

log = logging.getLogger(__name__)

# Short enough that leaving a group takes effect at once, long enough that a click and its run share one look-up.
GROUP_SECONDS = 2.0


class Policy:
    """Its coroutines raise LookupFailed where Slack does not say who a person is, or who is in a group."""

    def __init__(self, settings: BotFile, access: Access) -> None:
        self._settings, self._access = settings, access
        _warn_of_late_denials(settings.approvals.rules)

    def denial(self, plan: Plan) -> str:
        rule = self._rules(plan)[-1]
        return rule.deny if rule else ""

    def terms(self, plan: Plan) -> Terms:
        """The strictest that any part of the plan falls under."""
        offered = self._offered(self._rules(plan))
        return _strictest(offered) or offered[0]

    def doubt(self, plan: Plan, words: Words) -> Refusal | None:
        """Why it cannot be said which terms apply."""
        rules = self._rules(plan)
        # A rule may or may not apply where the Task's schema does not give a default.
        for rule in self._rules(plan, hidden=ANYTHING) if plan.job == "submit" else ():
            if rule and rule not in rules:
                return Refusal(words("plan.state_it", names=", ".join(rule.match.arguments)))
        return None if _strictest(self._offered(rules)) else Refusal(words("plan.mixed"))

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

    def _offered(self, rules: Sequence[Rule | None]) -> list[Terms]:
        return [self._settings.approvals.terms_under(rule) for rule in rules]

    def _rules(self, plan: Plan, hidden: object = None) -> list[Rule | None]:
        """The first match and, while a match covers only some items of a list, the next. None stands for no rule."""
        arguments = with_defaults(plan.arguments, plan.schema, hidden)
        found: list[Rule | None] = []
        for rule in self._settings.approvals.rules:
            if _covers(rule, plan, arguments, any):
                found.append(rule)
                if rule.deny or _covers(rule, plan, arguments, all):
                    return found
        return [*found, None]


def _strictest(offered: Sequence[Terms]) -> Terms | None:
    return next((terms for terms in offered if all(terms.satisfy(other) for other in offered)), None)


def _warn_of_late_denials(rules: Sequence[Rule]) -> None:
    """A rule above a deny is an exception to it, which is hardly meant if it does not look at the same things."""
    for at, rule in enumerate(rules):
        if rule.deny and any(not (above.deny or above.match.stated >= rule.match.stated) for above in rules[:at]):
            log.warning("approvals.rules[%d] does not deny what a rule above it matches. Put deny rules first", at)


def _covers(rule: Rule, plan: Plan, arguments: dict[str, Any], items: Quantifier) -> bool:
    match = rule.match
    spellings = [plan.target, plan.target.partition("://")[2]] if plan.target else [LOCAL]
    return (
        matches(match.job, plan.job)
        and matches(match.target.rstrip("/"), spellings)
        and matches(match.arguments, arguments, items)
    )
