"""Finds the rule that an action falls under, and whose votes it then needs. None of this is ever in a prompt."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from axonx_bot.actions import Action
from axonx_bot.actions.patterns import ANYTHING, Quantifier, Unchosen, matches
from axonx_bot.actions.schemas import with_defaults
from axonx_bot.gate.access import Access
from axonx_bot.service.run_ref import machine_spellings
from axonx_bot.settings import BotFile, Rule, Terms
from axonx_bot.store.requests import Content, Request
from axonx_bot.wording import Words

log = logging.getLogger(__name__)

# Leaving a group must take effect at once, and yet a click and its run should share one look-up.
GROUP_SECONDS = 2.0

MAX_NOTIFIED = 20
"""At most this many people get a copy of one card. Slack lets the bot update about fifty messages a minute."""

type Tally = Mapping[str, tuple[str, ...]]
"""A tally gives, for each vote that holds, the keys of the terms that it counts for."""


class Quorum:
    """Votes must meet the terms of every action in a request. Coroutines raise LookupFailed if Slack is silent."""

    def __init__(self, access: Access, terms: Iterable[Terms], requesters: Sequence[str]) -> None:
        terms = list(terms)
        self._access, self._requesters = access, requesters
        self.expires_after = min(each.expires_after for each in terms)
        self.terms = {f"{','.join(each.approvers)}/{each.required}/{each.allow_self}": each for each in terms}

    @property
    def named_approvers(self) -> list[str]:
        """The list is empty where the requester alone decides."""
        return list(dict.fromkeys(who for terms in self.terms.values() for who in terms.approvers))

    def approvers(self, terms: Terms) -> Sequence[str]:
        return terms.approvers or self._requesters[:1]

    async def people_to_notify(self) -> list[str] | None:
        """Gives the named approvers whose vote would count, less the requester, or None if there are too many."""
        people = await self._access.people_among(self.named_approvers)
        if len(people) > MAX_NOTIFIED:
            return None
        return [user for user in people if user != self._requesters[0] and await self.counts_for(user)]

    async def is_approver(self, user: str) -> bool:
        everyone = dict.fromkeys(who for terms in self.terms.values() for who in self.approvers(terms))
        return await self._access.is_listed(user, everyone, GROUP_SECONDS)

    async def counts_for(self, user: str) -> tuple[str, ...]:
        keys = [
            key
            for key, terms in self.terms.items()
            if (terms.allow_self or user not in self._requesters)
            and await self._access.is_listed(user, self.approvers(terms), GROUP_SECONDS)
        ]
        return tuple(keys) if keys and await self._access.admits(user) else ()

    async def tally(self, votes: Iterable[str]) -> dict[str, tuple[str, ...]]:
        """Gives the votes that hold today."""
        return {user: keys for user in votes if (keys := await self.counts_for(user))}

    def voters(self, key: str, tally: Tally) -> list[str]:
        return [user for user, keys in tally.items() if key in keys]

    async def check(self, votes: Iterable[str], words: Words) -> None:
        """Refuses if these votes are no longer enough."""
        if not self.is_met(await self.tally(votes)):
            raise words.refusal("recheck.no_quorum")

    def is_met(self, tally: Tally) -> bool:
        return all(len(self.voters(key, tally)) >= terms.required for key, terms in self.terms.items())


class Policy:
    def __init__(self, settings: BotFile, access: Access, judged: Callable[[Content], list[Action]]) -> None:
        """`judged` gives all that the policy has a say in, for one request."""
        self._settings, self._access, self._judged = settings, access, judged
        _warn_of_late_denials(settings.approvals.rules)

    def check(self, action: Action, words: Words) -> None:
        """Refuses an action that a rule denies, or whose terms cannot be known."""
        if reason := self.denial(action):
            raise words.refusal("refusal.denied", reason=reason)
        rules = self._rules(action)
        # A rule may or may not apply where the Task's schema does not give a default.
        for rule in self._rules(action, hidden=ANYTHING) if action.may_hide_defaults else ():
            if rule and rule not in rules:
                raise words.refusal("refusal.state_it", names=", ".join(rule.match.arguments))
        if not (_is_unchosen(action) or _strictest(self._offered(rules))):
            raise words.refusal("refusal.mixed")

    def denial(self, action: Action) -> str:
        rule = self._rules(action)[-1]
        return rule.deny if rule else ""

    def terms(self, action: Action) -> Terms:
        """Gives the strictest terms that any part of the action falls under."""
        offered = self._offered(self._rules(action))
        return _strictest(offered) or offered[0]

    def can_be_met(self, action: Action, requesters: Sequence[str]) -> bool:
        return all(terms.can_be_met(tuple(requesters), self._settings.access) for terms in self._all_terms(action))

    def applies_to(self, action: Action) -> bool:
        return not action.needs_named_rule or self._rules(action) != [None]

    def quorum(self, actions: Iterable[Action], requesters: Sequence[str]) -> Quorum:
        terms = [each for action in filter(self.applies_to, actions) for each in self._all_terms(action)]
        return Quorum(self._access, terms, requesters)

    def quorum_of(self, request: Request) -> Quorum:
        return self.quorum(self._judged(request), request.requesters)

    def _all_terms(self, action: Action) -> list[Terms]:
        """An action whose values are yet to be chosen could come to fall under any of its rules, so all must be met."""
        return self._offered(self._rules(action)) if _is_unchosen(action) else [self.terms(action)]

    def _offered(self, rules: Sequence[Rule | None]) -> list[Terms]:
        return [self._settings.approvals.terms_under(rule) for rule in rules]

    def _rules(self, action: Action, hidden: object = None) -> list[Rule | None]:
        """Gives the first match, and the next while a match covers only some items of a list. None means no rule."""
        arguments = with_defaults(action.arguments, action.schema, hidden)
        found: list[Rule | None] = []
        for rule in self._settings.approvals.rules:
            if _covers(rule, action, arguments, any):
                found.append(rule)
                if rule.deny or _covers(rule, action, arguments, all):
                    return found
        return [*found, None]


def _is_unchosen(action: Action) -> bool:
    return any(isinstance(value, Unchosen) for value in action.arguments.values())


def _strictest(offered: Sequence[Terms]) -> Terms | None:
    return next((terms for terms in offered if all(terms.satisfy(other) for other in offered)), None)


def _warn_of_late_denials(rules: Sequence[Rule]) -> None:
    """A rule above a deny is an exception to it, which is hardly meant if it does not look at the same things."""
    for at, rule in enumerate(rules):
        if rule.deny and any(not (above.deny or above.match.stated >= rule.match.stated) for above in rules[:at]):
            log.warning("approvals.rules[%d] does not deny what a rule above it matches. Put deny rules first", at)


def _covers(rule: Rule, action: Action, arguments: dict[str, Any], items: Quantifier) -> bool:
    match = rule.match
    return (
        not (action.needs_named_rule and match.job == "*")
        and matches(match.job, action.job)
        and matches(match.target.rstrip("/"), machine_spellings(action.target))
        and matches(match.arguments, arguments, items)
    )
