"""Draws a request's card, which goes on as the live card of the Task that it started."""

from collections.abc import Callable, Iterator

from axonx_bot.actions import Action
from axonx_bot.approvals import Policy
from axonx_bot.reports.studio import task_link
from axonx_bot.service import LOCAL
from axonx_bot.settings.plan_format import Plan
from axonx_bot.slack.output import blocks, buttons
from axonx_bot.slack.output.arguments import brief_arguments, default_lines, whole_entries
from axonx_bot.slack.output.blocks import Block, Drawing, code, mention, mentions
from axonx_bot.slack.output.board import board, board_buttons, has_begun, outline
from axonx_bot.slack.output.listings import run_blocks
from axonx_bot.slack.output.schedule_cards import schedule_blocks, schedule_buttons
from axonx_bot.store import Store
from axonx_bot.store.outbox import Kind
from axonx_bot.store.requests import Request, RequestState
from axonx_bot.store.runs import Run, RunState
from axonx_bot.store.threads import Thread
from axonx_bot.support.redaction import Redactor
from axonx_bot.support.text import shorten
from axonx_bot.wording import Words

MAX_DEFAULTS = 300
MAX_OUTPUT = 1400


class Cards:
    def __init__(
        self,
        store: Store,
        policy: Policy,
        redactor: Redactor,
        words: Words,
        studio_url: str | None,
        link: Callable[[Thread, str | None], str],
    ) -> None:
        self._store, self._policy, self._redactor, self._words = store, policy, redactor, words
        self._studio_url, self._link = studio_url, link

    def request(self, number: int) -> Drawing:
        request = self._store.requests.get(number)
        text, drawn, names = self._parts(request, is_copy=False)
        actions = [buttons.button(name, buttons.value_of(request), self._words) for name in names]
        run = None if request.plan else request.runs.get(request.steps[0].id)
        return text, [*drawn, *self._task_and_buttons(run, actions)]

    def copy(self, number: int) -> Drawing:
        """For a direct message or Home. It has the decision and its buttons, and leaves the Tasks to the thread."""
        request = self._store.requests.get(number)
        thread, words = self._store.threads.get(request.thread_id), self._words
        text, drawn, names = self._parts(request, is_copy=True)
        if thread.is_direct:
            drawn.append(blocks.small_plain(words("notify.from_direct")))
        else:
            address = self._link(thread, self._store.outbox.card_ts(thread.id, Kind.REQUEST, number))
            drawn.append(blocks.small_link(address, words("notify.open")))
        actions = [buttons.button(name, buttons.value_of(request, thread), words) for name in names]
        return text, [*drawn, *self._task_and_buttons(None, actions)]

    def _parts(self, request: Request, is_copy: bool) -> tuple[str, list[Block], list[str]]:
        """The notification, the blocks and the buttons."""
        words, by = self._words, mention(request.decided_by or request.stopped_by)
        title = words(_title(request), user=by, voters=mentions(request.votes))
        heading = blocks.markup(f"{title} · {words('card.number', number=request.id)}\n{self._what(request)}")
        body, has_more = self._plan(request, request.plan, is_copy) if request.plan else self._action(request, is_copy)
        is_being_edited = request.state is RequestState.PENDING and self._store.interactions.is_editing(request.id)
        if request.state is RequestState.PENDING:
            body.append(blocks.small_markup(words("card.being_edited") if is_being_edited else self._standing(request)))
        names = _buttons(request, is_being_edited, has_more)
        if request.schedule:
            names = [*schedule_buttons(self._store.schedules.of_request(request.id)), *names]
        elif request.plan:
            names = [*board_buttons(request), *names]
        if is_copy:  # these make a new card in a thread that its reader may not be in
            names = [
                name
                for name in names
                if name not in (buttons.CORRECT, buttons.REST, buttons.CANCEL_RUNNING, buttons.RENEW)
            ]
        subject = (request.plan.title or words("board.plan")) if request.plan else request.action.job
        return f"{title} · {code(subject)}", [heading, *body], names

    def _action(self, request: Request, is_copy: bool) -> tuple[list[Block], bool]:
        """The middle of the card, and whether Show all has more."""
        step, action = request.steps[0], request.action
        drawn, is_cut = brief_arguments(action.arguments)
        unstated = default_lines(action, self._redactor) if request.is_revocable else []
        defaults = whole_entries(unstated, ", ", MAX_DEFAULTS)
        if defaults:
            drawn.append(blocks.small_plain(self._words("card.defaults", defaults=defaults)))
        drawn += self._notes(request, is_cut, step.delay or step.error)
        if step.output and not is_copy:
            drawn.append(blocks.preformatted(shorten(step.output, MAX_OUTPUT)))
        return drawn, is_cut or defaults != ", ".join(unstated)

    def _plan(self, request: Request, plan: Plan, is_copy: bool) -> tuple[list[Block], bool]:
        title = [blocks.plain(plan.title)] if plan.title else []
        if has_begun(request) and not is_copy:
            return [*title, *board(request, self._words)], True
        drawn, is_cut = outline(request, plan, self._words)
        if plan.schedule:
            drawn += schedule_blocks(self._store, request, plan.schedule, self._words)
        return [*title, *drawn, *self._notes(request, is_cut, request.steps[0].delay or request.steps[0].error)], True

    def _notes(self, request: Request, is_cut: bool, note: str) -> list[Block]:
        warnings = [self._words("card.cut")] * is_cut + [
            line for one in request.actions for line in self._warnings(one)
        ]
        drawn = [blocks.markup("\n".join(dict.fromkeys(warnings)))] if warnings and request.is_revocable else []
        note = self._words("card.reason", reason=request.reason) if request.reason else note
        return [*drawn, blocks.plain(note)] if note else drawn

    def watch(self, number: int) -> Drawing:
        run = self._store.runs.get(number)
        title = self._words("card.watching", user=mention(run.requester))
        return title, [blocks.markup(title), *self._task_and_buttons(run, [])]

    def _what(self, request: Request) -> str:
        action, (asker, *editors) = request.action, request.requesters
        what = self._words("card.what", job=code(action.job), machine=code(action.target or LOCAL), user=mention(asker))
        if request.plan:
            size = {"count": len(request.steps), "parallel": request.plan.max_parallel}
            what = self._words("board.what" if action.starts_task else "board.what_cancel", user=mention(asker), **size)
        if request.revision == 1:
            return what
        return f"{what} {self._words('card.edited', revision=request.revision, editors=mentions(editors or [asker]))}"

    def _warnings(self, action: Action) -> Iterator[str]:
        if action.erases_results:
            yield self._words("card.erases", task_id=code(action.task_id))
        if owner := self._store.runs.owner(action.target, action.task_id, action.affected_run):
            yield self._words("card.owner", user=mention(owner))
        for source in action.sources:
            if source.is_awaited and (source.run_id or source.request_id):
                yield self._words("card.awaits", task_id=code(source.task_id))

    def _standing(self, request: Request) -> str:
        """A line for each set of terms, since a plan's steps may fall under several."""
        words, quorum, lines = self._words, self._policy.quorum(request.actions, request.requesters), []
        for key, terms in quorum.terms.items():
            voters = quorum.voters(key, request.counted_for) if len(quorum.terms) > 1 else request.votes
            votes = words("card.votes", have=len(voters), need=terms.required)
            who = [who for who in quorum.approvers(terms) if terms.allow_self or who not in request.requesters]
            approvers = words(
                "card.approvers" if terms.allow_self else "card.approvers_not_self", approvers=mentions(who)
            )
            mark = "" if len(quorum.terms) == 1 else "✅ " if len(voters) >= terms.required else words("card.lacking")
            lines.append(f"{mark}{votes}{f' ({mentions(voters)})' if voters else ''} · {approvers}")
        lapses = (
            words("card.while_turn")
            if request.action.runs_in_turn
            else words("card.lapses", time=blocks.date(request.expires_at))
        )
        return (" · " if len(lines) == 1 else "\n").join([*lines, lapses])

    def _task_and_buttons(self, run: Run | None, actions: list[Block]) -> list[Block]:
        drawn = []
        if run:
            drawn = run_blocks(run.task_id, run.target, run.state, run.progress, self._words)
            if run.progress.replaced_inputs:
                drawn.insert(0, blocks.plain(self._words("card.replaced_inputs", inputs=run.progress.replaced_inputs)))
            names = [] if run.state in (RunState.REPLACED, RunState.DELETED) else [buttons.LOG]
            if names and (address := task_link(self._studio_url, run.target, run.task_id)):
                drawn.append(blocks.small_link(address, self._words("report.card_studio")))
            if run.state.has_ended or run.progress.can_cancel:
                names.append(buttons.AGAIN if run.state.has_ended else buttons.CANCEL)
            actions = [*(buttons.button(name, str(run.id), self._words) for name in names), *actions]
        return [*drawn, {"type": "actions", "elements": actions}] if actions else drawn


def _title(request: Request) -> str:
    if not (request.plan and has_begun(request)):
        return f"card.{request.status}"
    if request.stopped_by:
        return "board.stopped"
    if not all(map(request.is_over, request.steps)):
        return "board.running"
    return "board.succeeded" if all(map(request.has_succeeded, request.steps)) else "board.ended"


def _buttons(request: Request, is_being_edited: bool, has_more: bool) -> list[str]:
    is_pending = request.state is RequestState.PENDING and not is_being_edited
    offered = {
        buttons.APPROVE: is_pending,
        buttons.REJECT: request.is_revocable,
        buttons.EDIT: is_pending and request.is_editable,
        buttons.REASON: bool(request.decided_by) and not request.reason and not request.action.runs_in_turn,
        buttons.CORRECT: request.can_be_corrected,
        buttons.DETAILS: has_more,
    }
    return [name for name, is_offered in offered.items() if is_offered]
