"""One Slack message of a reply.

Streaming is only the quick way. After any doubt (an expired stream, a lost reply, a size cap) the stream is closed and
the whole page is written with `chat.update`, which can be repeated without harm.
"""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from axonx_bot.slack.api import Api, SlackBusy, SlackRefused, SlackSilent
from axonx_bot.slack.directory import SlackDirectory
from axonx_bot.slack.history import metadata
from axonx_bot.slack.output import blocks
from axonx_bot.slack.output.blocks import Block
from axonx_bot.slack.output.poster import Poster
from axonx_bot.store.threads import Thread

STREAM_SECONDS = 240  # Slack ends a stream at about 300
UPDATE_SHARE = 0.7  # of chat.update, for text that is still growing
UPDATE_SECONDS = 3.0
_NO_STREAMING = ("unknown_method", "feature_not_enabled", "method_deprecated", "feature_disabled")
_BAD_MARKDOWN = ("invalid_blocks", "msg_blocks_too_long", "msg_blocks_too_many", "msg_too_long")
_MARKS = {"in_progress": "…", "complete": "✓", "error": "✗"}


@dataclass(frozen=True)
class Step:
    title: str
    status: str
    offset: int
    """How much of its page's text came before it."""


@dataclass(frozen=True)
class Content:
    text: str = ""
    steps: dict[int, Step] = field(default_factory=dict)


class Streams:
    """What all replies share: whether streaming works here, and how fast each may append."""

    def __init__(self, api: Api, directory: SlackDirectory) -> None:
        self._api, self.directory = api, directory
        self.are_available = True
        self.replies = 0

    def can_start(self) -> bool:
        return self.are_available and self._api.spare("chat.startStream", 0.9)

    def pause(self) -> float:
        return 0.7 * max(self.replies, 1)


class Page:
    def __init__(self, poster: Poster, streams: Streams, thread: Thread, user: str, key: str) -> None:
        self._poster, self._api, self._streams = poster, poster.api, streams
        self._thread, self._user, self._key = thread, user, key
        self.ts: str | None = None
        self._shown: Content | None = None  # None where Slack's copy is not known
        self._stream_ends = 0.0  # 0 unless a stream may be open
        self._updated_at = 0.0

    def take_over(self, ts: str, may_be_streaming: bool) -> None:
        self.ts, self._shown, self._stream_ends = ts, None, float(may_be_streaming)

    async def draw(self, wanted: Content, is_final: bool) -> None:
        """A final draw waits for Slack. Any other does what the rate budget allows, which may be nothing."""
        if self.ts is None:
            return await self._create(wanted, is_final)
        if self._stream_ends:
            await self._stream(wanted, is_final)
        is_allowed = time.monotonic() > self._updated_at + UPDATE_SECONDS and self._api.spare(
            "chat.update", UPDATE_SHARE
        )
        if not self._stream_ends and wanted != self._shown and (is_final or is_allowed):
            await self._write(wanted, is_final)
        return None

    async def delete(self) -> None:
        await self.close_stream()
        with suppress(SlackRefused):
            await self._api.retrying("chat.delete", channel=self._thread.channel, ts=self.ts)

    async def close_stream(self) -> None:
        if self._stream_ends:
            self._shown = None
            with suppress(SlackRefused):
                await self._poster.check_in_thread(
                    self._thread, await self._api.retrying("chat.stopStream", **self._stop())
                )
            self._stream_ends = 0

    async def _create(self, wanted: Content, is_final: bool) -> None:
        if not is_final and self._streams.can_start():
            self._poster.check_not_deleted(self._thread)
            try:
                started = await self._api.call(
                    "chat.startStream",
                    wait=False,
                    channel=self._thread.channel,
                    thread_ts=self._thread.ts,
                    recipient_user_id=self._user,
                    recipient_team_id=await self._streams.directory.team(self._user),
                    chunks=_chunks(Content(), wanted),
                )
            except (SlackRefused, SlackBusy) as error:
                self._streams.are_available &= str(error) not in _NO_STREAMING
            else:
                self.ts, self._shown, self._stream_ends = started["ts"], wanted, time.monotonic() + STREAM_SECONDS
                return
        # An unfinished post commits us to an update. With none to spare, the answer waits and is posted whole.
        if is_final or self._api.spare("chat.update", UPDATE_SHARE):
            await self._write(wanted, is_final)

    async def _stream(self, wanted: Content, is_final: bool) -> None:
        shown = self._shown
        if shown is None or not wanted.text.startswith(shown.text) or time.monotonic() > self._stream_ends:
            return await self.close_stream()
        chunks = _chunks(shown, wanted)
        try:
            if is_final:
                stopped = await self._api.call("chat.stopStream", chunks=chunks or None, **self._stop())
                self._shown, self._stream_ends = wanted, 0
                await self._poster.check_in_thread(self._thread, stopped)
            elif chunks and self._api.spare("chat.appendStream", 0.95):
                self._shown = None
                await self._api.call(
                    "chat.appendStream", wait=False, channel=self._thread.channel, ts=self.ts, chunks=chunks
                )
                self._shown = wanted
        except SlackBusy:
            self._shown = shown
        except (SlackRefused, SlackSilent):
            await self.close_stream()
        return None

    async def _write(self, wanted: Content, is_final: bool) -> None:
        steps = "\n".join(f"{_MARKS[step.status]} {step.title}" for step in wanted.steps.values())
        head = [blocks.small_plain(steps)] if steps else []
        try:
            await self._send(
                wanted, head + ([{"type": "markdown", "text": wanted.text}] if wanted.text else []), is_final
            )
        except SlackRefused as refusal:
            if refusal.code == "message_not_found":
                self.ts = None
                return await self._write(wanted, is_final)
            if refusal.code not in _BAD_MARKDOWN:
                raise
            await self._send(wanted, head + [blocks.plain(piece) for piece in blocks.pieces(wanted.text)], is_final)
        return None

    async def _send(self, wanted: Content, drawn: list[Block], is_final: bool) -> None:
        text, self._shown = blocks.fallback(wanted.text), None
        if self.ts:
            await self._poster.update(self._thread, self.ts, self._key, text, drawn, wait=is_final)
        else:
            self.ts = await self._poster.post(self._thread, self._key, text, drawn, wait=is_final)
        self._shown, self._updated_at = wanted, time.monotonic()

    def _stop(self) -> dict[str, Any]:
        status = self._poster.status(self._thread)
        return {
            "channel": self._thread.channel,
            "ts": self.ts,
            "metadata": metadata(self._key),
            "session_status": status,
        }


def _chunks(shown: Content, wanted: Content) -> list[dict[str, str]]:
    chunks, at = [], len(shown.text)
    for id, step in wanted.steps.items():
        if step != shown.steps.get(id):
            if text := wanted.text[at : step.offset]:
                chunks.append({"type": "markdown_text", "text": text})
                at += len(text)
            chunks.append({"type": "task_update", "id": str(id), "title": step.title, "status": step.status})
    return [*chunks, {"type": "markdown_text", "text": wanted.text[at:]}] if wanted.text[at:] else chunks
