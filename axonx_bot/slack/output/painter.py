"""Brings Slack in line with the outbox. A post whose reply was lost is looked for before it is made again."""

import json
import logging
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import aiohttp

from axonx_bot.slack.api import SlackBusy, SlackError, SlackRefused, SlackSilent
from axonx_bot.slack.output import blocks
from axonx_bot.slack.output.cards import Cards, Drawing
from axonx_bot.slack.output.poster import Poster, ThreadDeleted
from axonx_bot.store import Store
from axonx_bot.store.outbox import Kind, Notice, Post
from axonx_bot.store.threads import Thread
from axonx_bot.workers import Lanes

log = logging.getLogger(__name__)

PROGRESS_SHARE = 0.4  # of chat.update, however many Tasks run
PROGRESS_SECONDS = 3.0
CLOCK_SKEW = 300.0
MAX_FAILURES = 2400  # about a week
_GONE = ("channel_not_found", "is_archived", "user_not_in_channel", "user_not_found", "file_uploads_disabled")
_NO_AGENT_FEATURE = ("feature_disabled", "unknown_method", "missing_scope", "not_allowed_token_type")

type Lane = tuple[bool, int]
"""New messages share their thread's lane, so they keep their order. Anything else has a lane to itself."""


class _CardGone(Exception):
    """Somebody deleted the card, or it can no longer be edited."""


class Painter:
    def __init__(self, poster: Poster, store: Store, cards: Cards, has_agent_feature: bool) -> None:
        self._poster, self._api, self._store, self._cards = poster, poster.api, store, cards
        self._has_agent_feature = has_agent_feature
        self.lanes = Lanes(self._due, self._paint, store.listen())

    def _due(self) -> Iterator[Lane]:
        progress = []
        for row in self._store.outbox.due():
            if row.is_new_message or row.urgent:
                yield (row.is_new_message, row.thread_id if row.is_new_message else row.id)
            elif row.tried_at + PROGRESS_SECONDS < self._store.now():
                progress.append((row.tried_at, row.id))
        if progress and self._api.spare("chat.update", PROGRESS_SHARE):
            yield (False, min(progress)[1])

    async def _paint(self, lane: Lane) -> None:
        outbox, (is_new_message, id) = self._store.outbox, lane
        post = outbox.next_message(id) if is_new_message else outbox.get(id)
        thread, ts = self._store.threads.get(post.thread_id), post.ts
        try:
            self._poster.check_not_deleted(thread)
            ts = await self._draw(thread, post)
        except ThreadDeleted:
            pass
        except _CardGone:
            outbox.update(post.id, ts=None, tried=False)  # it is a new message again, in its thread's lane
            return
        except Exception as error:
            is_slacks = isinstance(error, SlackError)
            log.warning("Could not show a %s in %s: %s", post.kind, thread.channel, error, exc_info=not is_slacks)
            if str(error) not in _GONE and post.failures < MAX_FAILURES:
                outbox.fail(post)
                return
        outbox.settle(post, ts)

    async def _draw(self, thread: Thread, post: Post) -> str | None:
        match post.kind:
            case Kind.PROPOSAL:
                proposal = self._store.proposals.get(int(post.key))
                run = self._store.runs.of_proposal(proposal.id)
                return await self._show(thread, post, self._cards.proposal(proposal, run))
            case Kind.WATCH:
                return await self._show(thread, post, self._cards.watch(self._store.runs.get(int(post.key))))
            case Kind.NOTICE:
                return await self._notice(thread, post, Notice(**post.body))
            case Kind.FILE:
                await self._upload(thread, post)
            case Kind.REACTION:
                await self._react(thread, post.key)
            case Kind.STATUS | Kind.TITLE if self._has_agent_feature:
                await self._status(thread, post.kind)
        return None

    async def _show(self, thread: Thread, post: Post, drawing: Drawing) -> str:
        key = f"post-{post.id}-{post.created_at:.0f}"
        ts = post.ts or await self._find(thread, post, key=key)
        if ts and post.kind is not Kind.NOTICE:
            try:
                await self._poster.update(thread, ts, key, *drawing, urgent=post.urgent)
            except SlackRefused as refusal:
                if refusal.code in ("message_not_found", "edit_window_closed"):
                    raise _CardGone from refusal
                raise
        if ts:
            return ts
        self._store.outbox.update(post.id, tried=True)
        return await self._poster.post(thread, key, *drawing, urgent=True)

    async def _find(self, thread: Thread, post: Post, key: str = "", file_name: str = "") -> str | None:
        if not post.tried:
            return None
        # Files carry no key, and an earlier one may have had the same name.
        since = post.created_at - (1 if file_name else CLOCK_SKEW)
        ours = await self._poster.history.ours_after(thread, f"{since:.6f}")
        found = [message.ts for message in ours if (message.key, message.file_name) == (key, file_name)]
        return found[-1] if found else None

    async def _notice(self, thread: Thread, post: Post, notice: Notice) -> str | None:
        text = " ".join([*map(blocks.mention, notice.mention), blocks.escape(notice.text)])
        drawn = [blocks.markup(text)]
        if notice.detail:
            drawn += [blocks.preformatted(piece) for piece in blocks.pieces(notice.detail)[:3]]
        if notice.table:
            drawn.append(blocks.table(notice.table))
        if not notice.only_for:
            return await self._show(thread, post, (text, drawn))
        thread_ts = None if notice.in_channel else thread.ts
        await self._api.call(
            "chat.postEphemeral",
            channel=thread.channel,
            thread_ts=thread_ts,
            user=notice.only_for,
            text=text,
            blocks=drawn,
        )
        return None

    async def _upload(self, thread: Thread, post: Post) -> None:
        name, data = post.body["name"], post.data or b""
        if await self._find(thread, post, file_name=name):
            return
        slot = await self._api.retrying("files.getUploadURLExternal", filename=name, length=len(data))
        try:
            async with self._api.http.post(
                slot["upload_url"], data=data, proxy=self._api.proxy, timeout=aiohttp.ClientTimeout(120)
            ) as response:
                response.raise_for_status()
        except (aiohttp.ClientError, TimeoutError) as error:
            raise SlackSilent(type(error).__name__) from None
        self._store.outbox.update(post.id, tried=True)
        files = json.dumps([{"id": slot["file_id"], "title": name}])
        await self._api.call(
            "files.completeUploadExternal", files=files, channel_id=thread.channel, thread_ts=thread.ts
        )

    async def _react(self, thread: Thread, ts: str) -> None:
        """With the budget spent it is tried again later, for as long as its message still waits."""
        if self._api.spare("reactions.add", 1):
            with suppress(SlackRefused):
                await self._api.call("reactions.add", wait=False, channel=thread.channel, timestamp=ts, name="eyes")
        elif self._store.inbox.is_waiting(thread.id, ts):
            raise SlackBusy("reactions.add")

    async def _status(self, thread: Thread, kind: Kind) -> None:
        """A title and "working" can be skipped. The status that ends "working" cannot, or the thread would spin."""
        where: dict[str, Any] = {"channel_id": thread.channel, "thread_ts": thread.ts}
        status, title = self._poster.status(thread), blocks.clip(thread.title, 200)
        try:
            if kind is Kind.TITLE:
                if title and self._api.spare("agents.sessions.rename", 1):
                    await self._api.call("agents.sessions.rename", title=title, **where)
            elif status != "processing" or self._api.spare("agents.sessions.setStatus", 0.4):
                await self._api.call("agents.sessions.setStatus", status=status, title=title or None, **where)
        except SlackRefused as refusal:
            if refusal.code in _NO_AGENT_FEATURE:
                log.info("Threads get no status or title: Slack says %s", refusal)
                self._has_agent_feature = False
