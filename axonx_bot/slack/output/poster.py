"""Posts and updates messages in a thread, and nowhere else."""

from contextlib import suppress
from typing import Any

from axonx_bot.slack.api import Api, SlackRefused
from axonx_bot.slack.history import History, OwnMessage, metadata
from axonx_bot.slack.output.blocks import NO_UNFURLING, Block
from axonx_bot.store import Store
from axonx_bot.store.proposals import State
from axonx_bot.store.threads import Thread
from axonx_bot.store.turns import TurnState


class ThreadDeleted(Exception):
    pass


class Poster:
    def __init__(self, api: Api, history: History, store: Store) -> None:
        self.api, self.history, self._store = api, history, store

    async def post(self, thread: Thread, key: str, text: str, blocks: list[Block], **how: bool) -> str:
        self.check_not_deleted(thread)
        content = _content(key, text, blocks)
        posted = await self.api.call("chat.postMessage", channel=thread.channel, thread_ts=thread.ts, **content, **how)
        # Slack puts a reply to a deleted message in the channel, and this is the only sign. It is no sign after a
        # stream, whose documented reply never has a `thread_ts`.
        if "thread_ts" not in posted["message"]:
            self._store.threads.update(thread.id, deleted=True)
            await self.delete(thread, posted["ts"])
            raise ThreadDeleted
        return str(posted["ts"])

    async def update(self, thread: Thread, ts: str, key: str, text: str, blocks: list[Block], **how: bool) -> None:
        await self.api.retrying("chat.update", channel=thread.channel, ts=ts, **_content(key, text, blocks), **how)

    async def delete(self, thread: Thread, ts: str) -> None:
        with suppress(SlackRefused):
            await self.api.retrying("chat.delete", channel=thread.channel, ts=ts)

    async def unfinished_answer(self, thread: Thread, key: str) -> list[OwnMessage]:
        """Our messages since the last answer that have this key, or none yet. A card is never one, key or no key."""
        ours = await self.history.ours_after(thread, thread.answered_ts)
        cards = self._store.outbox.timestamps(thread.id)
        return [
            message for message in ours if message.key in ("", key) and not (message.file_name or message.ts in cards)
        ]

    def check_not_deleted(self, thread: Thread) -> None:
        if self._store.threads.get(thread.id).deleted:
            raise ThreadDeleted

    def status(self, thread: Thread) -> str:
        """The thread's status in Slack's words, from the database."""
        turn = self._store.turns.open_in(thread.id)
        pending = [proposal for proposal in self._store.proposals.open_in(thread.id) if proposal.state is State.PENDING]
        if turn and turn.state is TurnState.RUNNING and not any(proposal.plan.is_tool for proposal in pending):
            return "processing"
        return "suspended" if pending else "active"


def _content(key: str, text: str, blocks: list[Block]) -> dict[str, Any]:
    return {"text": text, "blocks": blocks, "metadata": metadata(key), **NO_UNFURLING}
