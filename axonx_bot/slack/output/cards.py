"""Draws a proposal's card, which goes on as the live card of the Task that it started."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from axonx_bot.approvals import Policy
from axonx_bot.approvals.decisions import can_be_edited
from axonx_bot.approvals.schemas import with_defaults
from axonx_bot.approvals.states import is_open_to_clicks
from axonx_bot.jobs import LOCAL
from axonx_bot.redact import Redactor
from axonx_bot.slack.output import blocks, buttons
from axonx_bot.slack.output.blocks import Block, code, mention, mentions
from axonx_bot.slack.output.listings import run_blocks
from axonx_bot.store.proposals import Plan, Proposal, State
from axonx_bot.store.runs import Run, RunState
from axonx_bot.text import literal, shorten
from axonx_bot.wording import Words

MAX_LINE = 300
MAX_ARGUMENTS = 1400  # characters, so at most 2,800 of Slack's units
MAX_DEFAULTS = 300
_PLAIN_NAME = re.compile(r"[A-Za-z0-9_.-]+")

type Drawing = tuple[str, list[Block]]
"""A notification's text, and the blocks."""


def argument_lines(arguments: Mapping[str, Any]) -> list[str]:
    """`task` comes first, where no cut can hide it. An odd name is quoted, so that it cannot pass for a value."""
    names = sorted(arguments, key=lambda name: name != "task")
    return [f"{name if _PLAIN_NAME.fullmatch(name) else literal(name)}: {literal(arguments[name])}" for name in names]


def default_lines(plan: Plan, redactor: Redactor) -> list[str]:
    """The defaults that will apply, apart from empty ones. They are the Task's text, which nobody chose to show."""
    unstated = dict(_added("", plan.arguments, with_defaults(plan.arguments, plan.schema)))
    return [redactor.log(line) for line in argument_lines(unstated)]


def _added(path: str, stated: Any, whole: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(stated, list):
        stated, whole = dict(enumerate(stated)), dict(enumerate(whole))
    for name, value in whole.items() if isinstance(stated, dict) else ():
        if name in stated:
            yield from _added(f"{path}{name}.", stated[name], value)
        elif value not in (None, "", {}):
            yield f"{path}{name}", value


class Cards:
    def __init__(self, policy: Policy, redactor: Redactor, words: Words) -> None:
        self._policy, self._redactor, self._words = policy, redactor, words

    def proposal(self, proposal: Proposal, run: Run | None) -> Drawing:
        words, plan, is_open = self._words, proposal.plan, is_open_to_clicks(proposal.state)
        title = words(f"card.{proposal.state}", user=mention(proposal.decided_by), voters=mentions(proposal.votes))
        lines = argument_lines(plan.arguments)
        shown = shorten("\n".join(shorten(line, MAX_LINE) for line in lines), MAX_ARGUMENTS)
        defaults = ", ".join(default_lines(plan, self._redactor)) if is_open else ""
        is_cut = shown != "\n".join(lines) or len(defaults) > MAX_DEFAULTS

        drawn = [blocks.markup(f"{title} · {words('card.number', number=proposal.id)}\n{self._what(proposal)}")]
        if shown:
            drawn.append(blocks.preformatted(shown))
        if defaults:
            drawn.append(blocks.small_plain(words("card.defaults", defaults=shorten(defaults, MAX_DEFAULTS))))
        if is_open and (warnings := self._warnings(plan, is_cut)):
            drawn.append(blocks.markup(warnings))
        if proposal.detail:
            drawn.append(blocks.plain(proposal.detail))
        if proposal.state is State.PENDING:
            drawn.append(blocks.small_markup(self._standing(proposal)))
        actions = [buttons.button(action, buttons.value_of(proposal), words) for action in _actions(proposal, is_cut)]
        return f"{title} · {code(plan.job)}", drawn + self._task_and_buttons(run, actions)

    def watch(self, run: Run) -> Drawing:
        title = self._words("card.watching", user=mention(run.requester))
        return title, [blocks.markup(title), *self._task_and_buttons(run, [])]

    def _what(self, proposal: Proposal) -> str:
        plan, (asker, *editors) = proposal.plan, proposal.requesters
        what = self._words("card.what", job=code(plan.job), machine=code(plan.target or LOCAL), user=mention(asker))
        if proposal.revision == 1:
            return what
        return f"{what} {self._words('card.edited', revision=proposal.revision, editors=mentions(editors or [asker]))}"

    def _warnings(self, plan: Plan, is_cut: bool) -> str:
        lines = [self._words("card.cut")] if is_cut else []
        if plan.job == "submit" and plan.run_id:
            lines.append(self._words("card.erases", task_id=code(plan.task_id)))
        if plan.owner:
            lines.append(self._words("card.owner", user=mention(plan.owner)))
        return "\n".join(lines)

    def _standing(self, proposal: Proposal) -> str:
        words, terms = self._words, self._policy.terms(proposal.plan)
        approvers = [
            who
            for who in terms.approvers or proposal.requesters[:1]
            if terms.allow_self or who not in proposal.requesters
        ]
        utc = datetime.fromtimestamp(proposal.expires_at, UTC)
        lapses = f"<!date^{int(proposal.expires_at)}^{{date_short_pretty}} {{time}}|{utc:%Y-%m-%d %H:%M} UTC>"
        votes = words("card.votes", have=len(proposal.votes), need=terms.required)
        parts = [
            f"{votes} ({mentions(proposal.votes)})" if proposal.votes else votes,
            words("card.approvers" if terms.allow_self else "card.approvers_not_self", approvers=mentions(approvers)),
            words("card.while_turn") if proposal.plan.is_tool else words("card.lapses", time=lapses),
        ]
        return " · ".join(parts)

    def _task_and_buttons(self, run: Run | None, actions: list[Block]) -> list[Block]:
        drawn = []
        if run:
            drawn = run_blocks(run.task_id, run.target, run.state, run.progress, self._words)
            names = [] if run.state in (RunState.REPLACED, RunState.DELETED) else [buttons.LOG]
            names.append(buttons.AGAIN if run.state.has_ended else buttons.CANCEL)
            actions = [*(buttons.button(name, str(run.id), self._words) for name in names), *actions]
        return [*drawn, {"type": "actions", "elements": actions}] if actions else drawn


def _actions(proposal: Proposal, is_cut: bool) -> list[str]:
    offered = {
        buttons.APPROVE: proposal.state is State.PENDING,
        buttons.REJECT: is_open_to_clicks(proposal.state),
        buttons.EDIT: proposal.state is State.PENDING and can_be_edited(proposal.plan),
        buttons.REASON: bool(proposal.decided_by) and not proposal.detail and not proposal.plan.is_tool,
        buttons.DETAILS: is_cut,
    }
    return [action for action, is_offered in offered.items() if is_offered]
