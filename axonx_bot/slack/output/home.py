"""App Home: what waits for my approval, my running Tasks and my recent threads."""

from axonx_bot.access import Access, LookupFailed
from axonx_bot.approvals import Policy
from axonx_bot.slack.api import Api, Identity
from axonx_bot.slack.output import blocks
from axonx_bot.slack.output.blocks import Block, code
from axonx_bot.store import Store
from axonx_bot.store.outbox import Kind
from axonx_bot.store.proposals import Proposal
from axonx_bot.wording import Words

MAX_ROWS = 20


class Home:
    def __init__(self, api: Api, me: Identity, store: Store, policy: Policy, access: Access, words: Words) -> None:
        self._api, self._me, self._store, self._policy, self._access, self._words = (
            api,
            me,
            store,
            policy,
            access,
            words,
        )

    async def publish(self, user: str) -> None:
        if refused := await self._access.refusal(user, None):
            drawn = [blocks.plain(self._words(refused))]
        else:
            drawn = [*await self.approvals(user, with_own=False), *self._tasks(user), *self._threads(user)]
        await self._api.retrying("views.publish", user_id=user, view={"type": "home", "blocks": drawn})

    async def approvals(self, user: str, with_own: bool) -> list[Block]:
        rows = [
            self._row(
                self._link(proposal.thread_id, self._words("card.number", number=proposal.id), proposal.id),
                code(proposal.plan.job),
                *([code(proposal.plan.task_id)] if proposal.plan.task_id else []),
                blocks.mention(proposal.requesters[0]),
            )
            for proposal in self._store.proposals.pending()
            if (with_own and user in proposal.requesters) or await self._waits_for(user, proposal)
        ]
        return self._section("home.pending" if with_own else "home.approvals", rows)

    async def _waits_for(self, user: str, proposal: Proposal) -> bool:
        try:
            return user not in proposal.votes and await self._policy.vote_counts(
                user, proposal.plan, proposal.requesters
            )
        except LookupFailed:
            return False

    def _tasks(self, user: str) -> list[Block]:
        rows = [
            self._row(
                self._words(f"state.{run.state}"),
                code(run.task_id),
                self._link(run.thread_id, self._words("home.open")),
            )
            for run in self._store.runs.active_of(user)
        ]
        return self._section("home.tasks", rows)

    def _threads(self, user: str) -> list[Block]:
        rows = [
            self._row(code(thread.title), self._link(thread.id, self._words("home.open")))
            for thread in self._store.threads.recent_of(user, 10)
        ]
        return self._section("home.threads", rows)

    @staticmethod
    def _row(*cells: str) -> Block:
        return blocks.markup(" · ".join(cells))

    def _section(self, title: str, rows: list[Block]) -> list[Block]:
        header = {"type": "header", "text": blocks.plain_text(self._words(title), 150)}
        rest = self._words("list.more", count=len(rows) - MAX_ROWS) if rows else self._words("home.none")
        return [header, *rows[:MAX_ROWS], *([] if 0 < len(rows) <= MAX_ROWS else [blocks.small_plain(rest)])]

    def _link(self, thread_id: int, label: str, proposal_id: int = 0) -> str:
        """Built here, since `chat.getPermalink` would cost a call for each row."""
        thread = self._store.threads.get(thread_id)
        ts = self._store.outbox.card_ts(thread_id, Kind.PROPOSAL, proposal_id) or thread.ts
        return f"<{self._me.url}archives/{thread.channel}/p{ts.replace('.', '')}?thread_ts={thread.ts}|{label}>"
