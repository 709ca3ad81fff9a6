"""Draws a request's card, which goes on as the live card of the Task that it started."""

from datetime import UTC, datetime

from axonx_bot.actions import Action
from axonx_bot.approvals import Policy
from axonx_bot.reports.studio import task_link
from axonx_bot.service import LOCAL
from axonx_bot.slack.output import blocks, buttons
from axonx_bot.slack.output.arguments import brief_arguments, default_lines
from axonx_bot.slack.output.blocks import Block, Drawing, code, mention, mentions
from axonx_bot.slack.output.listings import run_blocks
from axonx_bot.store import Store
from axonx_bot.store.requests import Request, RequestState
from axonx_bot.store.runs import Run, RunState
from axonx_bot.support.redaction import Redactor
from axonx_bot.support.text import shorten
from axonx_bot.wording import Words

MAX_DEFAULTS = 300
MAX_OUTPUT = 1400


class Cards:
    def __init__(self, store: Store, policy: Policy, redactor: Redactor, words: Words, studio_url: str | None) -> None:
        self._store, self._policy, self._redactor, self._words = store, policy, redactor, words
        self._studio_url = studio_url

    def request(self, number: int) -> Drawing:
        request, run = self._store.requests.get(number), self._store.runs.of_request(number)
        words, action, is_open = self._words, request.action, request.is_revocable
        title = words(f"card.{request.status}", user=mention(request.decided_by), voters=mentions(request.votes))
        arguments, is_cut = brief_arguments(action.arguments)
        defaults = ", ".join(default_lines(action, self._redactor)) if is_open else ""
        drawn = [
            blocks.markup(f"{title} · {words('card.number', number=request.id)}\n{self._what(request)}"),
            *arguments,
        ]
        if defaults:
            drawn.append(blocks.small_plain(words("card.defaults", defaults=shorten(defaults, MAX_DEFAULTS))))
        if is_open and (warnings := self._warnings(action, is_cut)):
            drawn.append(blocks.markup(warnings))
        step, reason = request.steps[0], request.reason and words("card.reason", reason=request.reason)
        if note := reason or step.delay or step.error:
            drawn.append(blocks.plain(note))
        if step.output:
            drawn.append(blocks.preformatted(shorten(step.output, MAX_OUTPUT)))
        is_being_edited = request.state is RequestState.PENDING and self._store.interactions.is_editing(request.id)
        if request.state is RequestState.PENDING:
            drawn.append(
                blocks.small_markup(words("card.being_edited") if is_being_edited else self._standing(request))
            )
        names = _buttons(request, is_being_edited, has_more=is_cut or len(defaults) > MAX_DEFAULTS)
        actions = [buttons.button(name, buttons.value_of(request), words) for name in names]
        return f"{title} · {code(action.job)}", drawn + self._task_and_buttons(run, actions)

    def watch(self, number: int) -> Drawing:
        run = self._store.runs.get(number)
        title = self._words("card.watching", user=mention(run.requester))
        return title, [blocks.markup(title), *self._task_and_buttons(run, [])]

    def _what(self, request: Request) -> str:
        action, (asker, *editors) = request.action, request.requesters
        what = self._words("card.what", job=code(action.job), machine=code(action.target or LOCAL), user=mention(asker))
        if request.revision == 1:
            return what
        return f"{what} {self._words('card.edited', revision=request.revision, editors=mentions(editors or [asker]))}"

    def _warnings(self, action: Action, is_cut: bool) -> str:
        lines = [self._words("card.cut")] if is_cut else []
        if action.erases_results:
            lines.append(self._words("card.erases", task_id=code(action.task_id)))
        if owner := self._store.runs.owner(action.target, action.task_id, action.affected_run):
            lines.append(self._words("card.owner", user=mention(owner)))
        return "\n".join(lines)

    def _standing(self, request: Request) -> str:
        words, terms = self._words, self._policy.terms(request.action)
        approvers = [
            who
            for who in terms.approvers or request.requesters[:1]
            if terms.allow_self or who not in request.requesters
        ]
        utc = datetime.fromtimestamp(request.expires_at, UTC)
        lapses = f"<!date^{int(request.expires_at)}^{{date_short_pretty}} {{time}}|{utc:%Y-%m-%d %H:%M} UTC>"
        votes = words("card.votes", have=len(request.votes), need=terms.required)
        parts = [
            f"{votes} ({mentions(request.votes)})" if request.votes else votes,
            words("card.approvers" if terms.allow_self else "card.approvers_not_self", approvers=mentions(approvers)),
            words("card.while_turn") if request.action.runs_in_turn else words("card.lapses", time=lapses),
        ]
        return " · ".join(parts)

    def _task_and_buttons(self, run: Run | None, actions: list[Block]) -> list[Block]:
        drawn = []
        if run:
            drawn = run_blocks(run.task_id, run.target, run.state, run.progress, self._words)
            if run.progress.replaced_inputs:
                drawn.insert(0, blocks.plain(self._words("card.replaced_inputs", inputs=run.progress.replaced_inputs)))
            names = [] if run.state in (RunState.REPLACED, RunState.DELETED) else [buttons.LOG]
            if names and (address := task_link(self._studio_url, run.target, run.task_id)):
                drawn.append(blocks.small_link(address, self._words("report.card_studio")))
            names.append(buttons.AGAIN if run.state.has_ended else buttons.CANCEL)
            actions = [*(buttons.button(name, str(run.id), self._words) for name in names), *actions]
        return [*drawn, {"type": "actions", "elements": actions}] if actions else drawn


def _buttons(request: Request, is_being_edited: bool, has_more: bool) -> list[str]:
    is_pending = request.state is RequestState.PENDING and not is_being_edited
    offered = {
        buttons.APPROVE: is_pending,
        buttons.REJECT: request.is_revocable,
        buttons.EDIT: is_pending and request.action.is_editable,
        buttons.REASON: bool(request.decided_by) and not request.reason and not request.action.runs_in_turn,
        buttons.CORRECT: request.can_be_corrected,
        buttons.DETAILS: has_more,
    }
    return [name for name, is_offered in offered.items() if is_offered]
