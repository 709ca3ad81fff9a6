"""App Home: what waits for my approval, my running Tasks and my recent threads."""

from collections.abc import Callable, Sequence

from axonx_bot.approvals import Policy
from axonx_bot.approvals.access import Access, LookupFailed
from axonx_bot.runs.telling_inputs import inputs_line, telling_inputs
from axonx_bot.slack.api import Api, Identity
from axonx_bot.slack.links import message_link
from axonx_bot.slack.output import blocks
from axonx_bot.slack.output.blocks import Block, code
from axonx_bot.slack.output.listings import run_line, with_inputs
from axonx_bot.store import Store
from axonx_bot.store.outbox import Kind
from axonx_bot.store.requests import Request
from axonx_bot.store.runs import Run
from axonx_bot.store.threads import Thread
from axonx_bot.support.redaction import Redactor
from axonx_bot.wording import Words

MAX_ROWS = 20
MAX_THREADS = 10


class Home:
    def __init__(
        self, api: Api, me: Identity, store: Store, policy: Policy, access: Access, redactor: Redactor, words: Words
    ) -> None:
        self._api, self._me, self._store = api, me, store
        self._policy, self._access, self._redactor, self._words = policy, access, redactor, words

    async def publish(self, user: str) -> None:
        if refused := await self._access.refusal(user, None):
            drawn = [blocks.plain(self._words(refused))]
        else:
            drawn = [
                *await self.approvals(user, with_own=False),
                *self._section("home.tasks", self._store.runs.active_of(user), self._run_row),
                *self._section("home.threads", self._store.threads.recent_of(user, MAX_THREADS), self._thread_row),
            ]
        await self._api.retrying("views.publish", user_id=user, view={"type": "home", "blocks": drawn})

    async def approvals(self, user: str, with_own: bool) -> list[Block]:
        requests = [
            request
            for request in self._store.requests.pending()
            if self._can_open(user, request)
            and ((with_own and user in request.requesters) or await self._waits_for(user, request))
        ]
        return self._section("home.pending" if with_own else "home.approvals", requests, self._request_row)

    def _can_open(self, user: str, request: Request) -> bool:
        thread = self._store.threads.get(request.thread_id)
        return not thread.deleted and (not thread.is_direct or user in request.requesters)

    async def _waits_for(self, user: str, request: Request) -> bool:
        if user in request.votes:
            return False
        try:
            return bool(await self._policy.quorum(request.actions, request.requesters).counts_for(user))
        except LookupFailed:
            return False

    def _section[T](self, title: str, items: Sequence[T], row: Callable[[T], str]) -> list[Block]:
        drawn = [{"type": "header", "text": blocks.plain_text(self._words(title), 150)}]
        drawn += [blocks.markup(row(item)) for item in items[:MAX_ROWS]]
        if not items:
            drawn.append(blocks.small_plain(self._words("home.none")))
        if len(items) > MAX_ROWS:
            drawn.append(blocks.small_plain(self._words("list.more", count=len(items) - MAX_ROWS)))
        return drawn

    def _request_row(self, request: Request) -> str:
        action, label = request.action, self._words("card.number", number=request.id)
        card = self._store.outbox.card_ts(request.thread_id, Kind.REQUEST, request.id)
        about = (
            (self._words("board.plan"), request.plan.title)
            if request.plan
            else (action.job, action.task_id, action.target)
        )
        names = [code(name) for name in about if name]
        return " · ".join([self._link(request.thread_id, card, label), *names, blocks.mention(request.requesters[0])])

    def _run_row(self, run: Run) -> str:
        link = self._link(run.thread_id, self._store.outbox.card_ts(run.thread_id, *run.card), self._words("home.open"))
        action = self._store.steps.get(run.step_id).action if run.step_id else None
        inputs = inputs_line(telling_inputs(action.arguments, action.schema), self._redactor) if action else ""
        return f"{with_inputs(run_line(run.task_id, run.target, run.state, self._words), inputs)} · {link}"

    def _thread_row(self, thread: Thread) -> str:
        return f"{code(thread.title)} · {self._link(thread.id, None, self._words('home.open'))}"

    def _link(self, thread_id: int, ts: str | None, label: str) -> str:
        return f"<{message_link(self._me, self._store.threads.get(thread_id), ts)}|{label}>"
