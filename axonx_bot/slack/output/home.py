"""App Home, and the lists that `/axonx` shares with it: requests, schedules, running Tasks and recent threads."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from axonx_bot.approvals import Access, LookupFailed, Policy
from axonx_bot.runs.telling_inputs import inputs_line, telling_inputs
from axonx_bot.slack.api import Api
from axonx_bot.slack.output import blocks, buttons
from axonx_bot.slack.output.blocks import Block, code
from axonx_bot.slack.output.cards import Cards
from axonx_bot.slack.output.listings import run_line, with_inputs
from axonx_bot.slack.output.schedule_cards import schedule_blocks, schedule_buttons
from axonx_bot.store import Store
from axonx_bot.store.outbox import Kind
from axonx_bot.store.requests import Request
from axonx_bot.store.runs import Run
from axonx_bot.store.threads import Thread
from axonx_bot.support.redaction import Redactor
from axonx_bot.support.workers import Lanes
from axonx_bot.wording import Words

MAX_ROWS = 20
MAX_THREADS = 10
MAX_SCHEDULES = 8
CARD_BLOCKS = 50
"""Of Home's hundred, for one page of waiting requests."""
OPEN_SECONDS = 3600
"""Slack does not say when Home is closed, so it is kept up to date for this long."""


@dataclass(frozen=True)
class _Open:
    since: float
    offset: int
    showing: object


class Home:
    def __init__(
        self,
        api: Api,
        store: Store,
        policy: Policy,
        access: Access,
        cards: Cards,
        link: Callable[[Thread, str | None], str],
        redactor: Redactor,
        words: Words,
    ) -> None:
        self._api, self._store, self._policy, self._access = api, store, policy, access
        self._cards, self._address, self._redactor, self._words = cards, link, redactor, words
        self._open: dict[str, _Open] = {}
        self._changes = asyncio.Event()
        self.lanes = Lanes(self._outdated, self._draw, self._changes, limit=2)

    async def publish(self, user: str, offset: int = 0) -> None:
        """`offset` is how many waiting requests to pass over."""
        self._open[user] = _Open(time.monotonic(), offset, None)
        self._changes.set()

    async def approvals(self, user: str) -> list[Block]:
        requests = [one for one in self._pending() if user in one.requesters or await self._waits_for(user, one)]
        return self._section("home.pending", requests, self._request_row)

    async def schedules(self, user: str, channel: str = "") -> list[Block]:
        """Those that the person asked for or approved, and in a channel that channel's too."""
        found = []
        for schedule in self._store.schedules.standing():
            if not (request := self._store.requests.readable(schedule.request_id)):
                continue
            thread = self._store.threads.get(request.thread_id)
            if user in (*request.requesters, *request.votes) or thread.channel == channel:
                found.append((schedule, request, thread))
        drawn = [blocks.header(self._words("schedule.heading" if channel else "home.schedules"))]
        for schedule, request, thread in found[: MAX_SCHEDULES if channel else MAX_SCHEDULES // 2]:
            value = buttons.value_of(request, thread)
            drawn.append(blocks.markup(self._request_row(request)))
            drawn += schedule_blocks(self._store, request, request.schedule, self._words) if request.schedule else []
            actions = [buttons.button(name, value, self._words) for name in schedule_buttons(schedule)]
            drawn.append({"type": "actions", "elements": actions})
        rest = [
            self._request_row(request) for _, request, _ in found[MAX_SCHEDULES if channel else MAX_SCHEDULES // 2 :]
        ]
        return drawn + (self._lines(rest) if rest or not found else [])

    def _outdated(self) -> list[str]:
        self._open = {user: view for user, view in self._open.items() if time.monotonic() - view.since < OPEN_SECONDS}
        showing = self._showing() if self._open else None
        return [user for user, view in self._open.items() if view.showing != showing]

    def _showing(self) -> object:
        """What changes with every decision."""
        return (
            self._store.requests.pending_versions(),
            self._store.schedules.standing(),
            self._store.interactions.edited(),
        )

    async def _draw(self, user: str) -> None:
        view, showing = self._open[user], self._showing()
        if refused := await self._access.refusal(user, None):
            drawn = [blocks.plain(self._words(refused))]
        else:
            drawn = [
                *await self._waiting_cards(user, view.offset),
                *self._section("home.tasks", self._store.runs.active_of(user), self._run_row),
                *await self.schedules(user),
                *self._section("home.threads", self._store.threads.recent_of(user, MAX_THREADS), self._thread_row),
            ]
        try:
            await self._api.retrying("views.publish", user_id=user, view={"type": "home", "blocks": drawn})
        finally:
            if self._open.get(user) is view:
                self._open[user] = _Open(view.since, view.offset, showing)

    async def _waiting_cards(self, user: str, offset: int) -> list[Block]:
        """The newest first, as many as fit, and a button to the rest."""
        waiting = [request for request in self._pending() if await self._waits_for(user, request)]
        offset = offset if offset < len(waiting) else 0
        drawn, end = [blocks.header(self._words("home.approvals"))], offset
        for request in waiting[offset:]:
            _, card = self._cards.copy(request.id)
            if end > offset and len(drawn) + len(card) > CARD_BLOCKS:
                break
            drawn, end = [*drawn, *card, {"type": "divider"}], end + 1
        if end < len(waiting) or offset:
            label = (
                self._words("button.more", count=len(waiting) - end)
                if end < len(waiting)
                else self._words("home.newest")
            )
            drawn.append({"type": "actions", "elements": [buttons.labelled(label, buttons.MORE, str(end))]})
        return drawn if waiting else [*drawn, *self._lines([])]

    def _pending(self) -> list[Request]:
        pending = sorted(self._store.requests.pending(), key=lambda request: -request.id)
        return [request for request in pending if not self._store.threads.get(request.thread_id).deleted]

    async def _waits_for(self, user: str, request: Request) -> bool:
        """A request in somebody's direct messages waits only for them, and for those who were sent a copy."""
        is_private = self._store.threads.get(request.thread_id).is_direct and user not in request.requesters
        if user in request.votes or (is_private and user not in self._store.outbox.holders_of_copy(request.id)):
            return False
        try:
            return bool(await self._policy.quorum(request.actions, request.requesters).counts_for(user))
        except LookupFailed:
            return False

    def _section[T](self, title: str, items: Sequence[T], row: Callable[[T], str]) -> list[Block]:
        return [blocks.header(self._words(title)), *self._lines([row(item) for item in items[:MAX_ROWS]], len(items))]

    def _lines(self, rows: Sequence[str], total: int = 0) -> list[Block]:
        if not rows:
            return [blocks.small_plain(self._words("home.none"))]
        drawn = [blocks.markup(piece) for piece in blocks.pieces("\n".join(rows[:MAX_ROWS]))]
        more = max(total, len(rows)) - MAX_ROWS
        return [*drawn, blocks.small_plain(self._words("list.more", count=more))] if more > 0 else drawn

    def _request_row(self, request: Request) -> str:
        action, label = request.action, self._words("card.number", number=request.id)
        card = self._store.outbox.card_ts(request.thread_id, Kind.REQUEST, request.id)
        lone = (action.job, action.task_id, action.target)
        names = [
            code(name) for name in ((self._words("board.plan"), request.plan.title) if request.plan else lone) if name
        ]
        return " · ".join([self._link(request.thread_id, card, label), *names, blocks.mention(request.requesters[0])])

    def _run_row(self, run: Run) -> str:
        link = self._link(run.thread_id, self._store.outbox.card_ts(run.thread_id, *run.card), self._words("home.open"))
        action = self._store.steps.get(run.step_id).action if run.step_id else None
        inputs = inputs_line(telling_inputs(action.arguments, action.schema), self._redactor) if action else ""
        return f"{with_inputs(run_line(run.task_id, run.target, run.state, self._words), inputs)} · {link}"

    def _thread_row(self, thread: Thread) -> str:
        return f"{code(thread.title)} · {self._link(thread.id, None, self._words('home.open'))}"

    def _link(self, thread_id: int, ts: str | None, label: str) -> str:
        return f"<{self._address(self._store.threads.get(thread_id), ts)}|{label}>"
