"""Draws a request's card around what its kind shows, and reads a button on it back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import batched
from typing import Self

from axonx_bot.actions import Action
from axonx_bot.actions.attachments import Attached, size_in_units
from axonx_bot.blockkit import blocks
from axonx_bot.blockkit.arguments import whole_entries
from axonx_bot.blockkit.blocks import Block, Drawing, code, mention, mentions, with_app_names
from axonx_bot.blockkit.interactions import Press
from axonx_bot.gate.kinds import Card, Kinds
from axonx_bot.gate.policy import Policy
from axonx_bot.store import Store
from axonx_bot.store.outbox import Kind
from axonx_bot.store.requests import Request, RequestState
from axonx_bot.store.threads import Thread
from axonx_bot.support.text import shorten, visible
from axonx_bot.wording import Words

type MessageLink = Callable[[Thread, str | None], str]
"""Gives the address of a message in a thread, or with None of its root."""

MAX_WARNINGS = 2700
"""This many characters of warnings fit in one block, beside the line that says that there are more."""
_VOTES = "votes"


class Button(StrEnum):
    APPROVE = "approve"
    REJECT = "reject"
    EDIT = "edit"
    REASON = "reason"
    DETAILS = "details"


@dataclass(frozen=True)
class Click:
    """Identifies the card that a button stands for: its thread, its request, and what it showed."""

    channel: str
    thread_ts: str | None
    request_id: int
    revision: int
    digest: str

    @classmethod
    def of(cls, press: Press) -> Self:
        number, revision, digest, *thread = press.value.split(":")
        channel, thread_ts = (thread[0], thread[1]) if thread else (press.channel, press.thread_ts)
        return cls(channel, thread_ts, int(number), int(revision), digest)


class Cards:
    def __init__(self, store: Store, kinds: Kinds, policy: Policy, link: MessageLink, words: Words) -> None:
        self._store, self._kinds, self._policy, self._link, self._words = store, kinds, policy, link, words

    def button_value(self, request: Request, is_away: bool = False) -> str:
        """A button that is away from the card's thread names that thread too."""
        value = f"{request.id}:{request.revision}:{self._kinds.digest(request)}"
        if not is_away:
            return value
        thread = self._store.threads.get(request.thread_id)
        return f"{value}:{thread.channel}:{thread.ts}"

    def draw(self, request: Request, is_copy: bool = False) -> Drawing:
        """A copy is for a direct message or Home."""
        kind, words = self._kinds.of(request), self._words
        card, warnings = kind.card(request, is_copy), self.warnings(request)
        if len(warnings) > MAX_WARNINGS:
            card = replace(card, has_details=True)
            warnings = words("card.warnings_cut") + "\n" + whole_entries(warnings.split("\n"), "\n", MAX_WARNINGS)
        body = [*card.body, *self._attachments(request)]
        drawn = [self._heading(request, card), *body, *self._notes(request, card, warnings), *card.outcome]
        is_being_edited = request.state is RequestState.PENDING and self._store.interactions.is_editing(request.id)
        if request.state is RequestState.PENDING:
            votes = words("card.being_edited") if is_being_edited else self._votes(request)
            drawn.append(blocks.small_markup(votes) | {"block_id": _VOTES})
        if is_copy:
            drawn.append(self._origin(request))
        own_value = self.button_value(request, is_copy)
        offered = {**card.buttons, **dict.fromkeys(self._buttons(request, card, is_being_edited), "")}
        # Reject moves into the place of Approve when that goes, so only then does it ask first.
        buttons = [
            blocks.button(action, value or own_value, words, may_confirm=Button.APPROVE not in offered)
            for action, value in offered.items()
        ]
        return f"{self._title(request, card)} · {code(kind.subject(request))}", drawn + blocks.actions(buttons)

    def settled(self, request: Request, shown: list[Block]) -> list[Block]:
        """Gives the blocks that a person last saw, with the outcome in place of the buttons, so that nothing moves."""
        card = self._kinds.of(request).card(request, is_copy=True)
        is_pending = request.state is RequestState.PENDING
        votes = blocks.small_markup(self._votes(request) if is_pending else self._words("card.no_more_votes"))
        body = [votes | {"block_id": _VOTES} if _VOTES in block.get("block_id", "") else block for block in shown[1:-1]]
        outcome = self._words("home.not_yours") if is_pending else self._title(request, card)
        return [self._heading(request, card), *body, blocks.markup(outcome)]

    def warnings(self, request: Request) -> str:
        """Gives lines of markup that say what approval would erase or wait for."""
        lines = [line for action in request.actions for line in self._warnings(action)] if request.is_revocable else []
        return self.with_app_names("\n".join(dict.fromkeys(lines)))

    def with_app_names(self, markup: str) -> str:
        return with_app_names(markup, self._store.inbox.app_name, self._words)

    def row(self, request: Request) -> str:
        """Gives a line of markup for a list, with a link to the card."""
        link = f"<{self._address(request)}|{self._words('card.number', number=request.id)}>"
        labels = [code(label) for label in self._kinds.of(request).labels(request) if label]
        return self.with_app_names(" · ".join([link, *labels, mention(request.requesters[0])]))

    def redraw_pending(self) -> None:
        """A card shows its terms, and the policy may have changed since the last start."""
        with self._store.write():
            for request in self._store.requests.pending():
                self._store.outbox.redraw_card(request.thread_id, request.id, urgent=False)

    def _address(self, request: Request) -> str:
        thread = self._store.threads.get(request.thread_id)
        return self._link(thread, self._store.outbox.card_ts(thread.id, Kind.REQUEST, request.id))

    def _origin(self, request: Request) -> Block:
        if self._store.threads.get(request.thread_id).is_direct:
            return blocks.small_plain(self._words("notify.from_direct"))
        return blocks.small_link(self._address(request), self._words("notify.open"))

    def _edits(self, request: Request) -> str:
        if request.revision == 1:
            return ""
        editors = request.requesters[1:] or request.requesters
        return " " + self._words("card.edited", revision=request.revision, editors=mentions(editors))

    def _title(self, request: Request, card: Card) -> str:
        by = mention(request.decided_by or request.stopped_by)
        return self._words(card.title, user=by, voters=mentions(request.votes))

    def _heading(self, request: Request, card: Card) -> Block:
        first = f"{self._title(request, card)} · {self._words('card.number', number=request.id)}"
        return blocks.markup(self.with_app_names(f"{first}\n{card.what}{self._edits(request)}"))

    def _attachments(self, request: Request) -> list[Block]:
        lines = dict.fromkeys(map(self._attachment_line, request.attachments))
        return blocks.long_markup("\n".join(lines)) if lines else []

    def _attachment_line(self, file: Attached) -> str:
        which = self._words("attachment.which", number=file.number, count=file.namesakes) if file.namesakes > 1 else ""
        name = code(shorten(visible(file.name), 60, keep="both ends"))
        return " · ".join(filter(None, [f"📎 {name}", which, size_in_units(file.size), f"SHA-256 {code(file.sha256)}"]))

    def _notes(self, request: Request, card: Card, warnings: str) -> list[Block]:
        cut = self._words("card.cut") if card.is_cut and request.is_revocable else ""
        drawn = [blocks.markup(f"{cut}\n{warnings}".strip())] if cut or warnings else []
        note = self._words("card.reason", reason=request.reason) if request.reason else card.note
        return [*drawn, blocks.plain(note)] if note else drawn

    def _warnings(self, action: Action) -> Iterator[str]:
        if action.erases_results:
            yield self._words("card.erases", task_id=code(action.task_id))
        for others in batched(map(code, action.may_erase), 10):  # A line must be short enough to fit a block.
            yield self._words("card.may_erase", task_id=code(action.task_id), others=", ".join(others))
        if owner := self._store.runs.owner(action.ref.with_run(action.affected_run)):
            yield self._words("card.owner", user=mention(owner))
        for source in action.sources:
            if source.is_awaited and (source.run_id or source.request_id):
                yield self._words("card.awaits", task_id=code(source.task_id))

    def _votes(self, request: Request) -> str:
        """There is a line for each set of terms, since a request's steps may fall under several."""
        words, quorum, lines = self._words, self._policy.quorum_of(request), []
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

    def _buttons(self, request: Request, card: Card, is_being_edited: bool) -> list[str]:
        if not self._kinds.is_available(request):
            return []
        is_pending = request.state is RequestState.PENDING and not is_being_edited
        offered = {
            Button.APPROVE: is_pending,
            Button.REJECT: request.is_revocable,
            Button.EDIT: is_pending and self._kinds.of(request).is_editable(request),
            Button.REASON: bool(request.decided_by) and not request.reason and not request.action.runs_in_turn,
            Button.DETAILS: card.has_details,
        }
        return [action for action, is_offered in offered.items() if is_offered]
