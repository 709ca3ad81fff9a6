"""Which rule a plan falls under, and whose approval counts. None of this is ever in a prompt."""

from collections.abc import Sequence
from decimal import Decimal, DecimalException
from fnmatch import fnmatchcase
from typing import Any
from unicodedata import normalize

from axonx_bot.access import Access, LookupFailed
from axonx_bot.approvals.schemas import BOOLEANS, with_defaults
from axonx_bot.jobs import LOCAL
from axonx_bot.settings import BotFile, Rule, Terms
from axonx_bot.store.proposals import Plan

# Short enough that leaving a group takes effect at once, long enough that a click and its run share one look-up.
GROUP_SECONDS = 2.0


class Policy:
    def __init__(self, settings: BotFile, access: Access) -> None:
        self._settings, self._access = settings, access

    def denial(self, plan: Plan) -> str:
        rule = self._rule(plan)
        return rule.deny if rule else ""

    def terms(self, plan: Plan) -> Terms:
        return self._settings.approvals.terms_under(self._rule(plan))

    def can_be_met(self, plan: Plan, requesters: Sequence[str]) -> bool:
        return self.terms(plan).can_be_met(tuple(requesters), self._settings.access)

    async def is_approver(self, user: str, plan: Plan, requesters: Sequence[str]) -> bool:
        """Raises LookupFailed if a group cannot be read."""
        return await self._access.is_listed(user, self.terms(plan).approvers or requesters[:1], GROUP_SECONDS)

    async def vote_counts(self, user: str, plan: Plan, requesters: Sequence[str]) -> bool:
        is_barred = user in requesters and not self.terms(plan).allow_self
        return not is_barred and await self.is_approver(user, plan, requesters)

    async def is_enough_alone(self, user: str, plan: Plan) -> bool:
        try:
            return self.terms(plan).required == 1 and await self.vote_counts(user, plan, [user])
        except LookupFailed:
            return False

    def _rule(self, plan: Plan) -> Rule | None:
        arguments = with_defaults(plan.arguments, plan.schema)
        machine = [plan.target, plan.target.partition("://")[2]] if plan.target else LOCAL
        for rule in self._settings.approvals.rules:
            match = rule.match
            target = match.target.rstrip("/")
            if _matches(match.job, plan.job) and _matches(target, machine) and _matches(match.arguments, arguments):
                return rule
        return None


def _matches(pattern: Any, value: Any) -> bool:
    """A list on either side matches if any of its items does."""
    if isinstance(pattern, list):
        return any(_matches(choice, value) for choice in pattern)
    if isinstance(value, list):
        return any(_matches(pattern, item) for item in value)
    if isinstance(pattern, dict):
        given = list(value.items()) if isinstance(value, dict) else []
        return all(
            any(_name(key) == _name(name) and _matches(wanted, item) for name, item in given)
            for key, wanted in pattern.items()
        )
    return fnmatchcase(_fold(value), _fold(pattern)) or _meaning(value) == _meaning(pattern)


def _fold(value: Any) -> str:
    return normalize("NFKC", "null" if value is None else str(value)).strip().casefold()


def _name(key: Any) -> str:
    return _fold(key).replace("-", "_")


def _meaning(value: Any) -> Decimal | str:
    """So that 1, 1.0, "1", true and "yes" are one value, as they are to a Task that coerces its inputs."""
    text = _fold(value)
    try:
        number = Decimal(BOOLEANS.get(text, text))
    except DecimalException:
        return text
    return number if number.is_finite() else text
