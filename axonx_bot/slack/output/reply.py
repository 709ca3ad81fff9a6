"""Keeps Slack showing a turn's answer as it grows. The model never waits for Slack; `finish` waits for all of it."""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import replace
from typing import Self

from axonx_bot import metrics
from axonx_bot.conversation import Undeliverable
from axonx_bot.redact import Redactor
from axonx_bot.slack.api import SlackBusy, SlackError, SlackRefused, SlackSilent
from axonx_bot.slack.output import blocks
from axonx_bot.slack.output.defuse import defuse
from axonx_bot.slack.output.page import Content, Page, Step, Streams
from axonx_bot.slack.output.poster import Poster, ThreadDeleted
from axonx_bot.slack.output.split import split
from axonx_bot.store.threads import Thread
from axonx_bot.store.turns import Turn
from axonx_bot.workers import wait

log = logging.getLogger(__name__)

MAX_STEPS = 12
"""On one page, where they count towards its size. Later steps take the last one's place."""


class SlackReply:
    def __init__(
        self, poster: Poster, streams: Streams, redactor: Redactor, thread: Thread, turn: Turn, asked_at: float | None
    ) -> None:
        self._poster, self._streams, self._redactor = poster, streams, redactor
        self._thread, self._turn, self._asked_at = thread, turn, asked_at
        self._key = f"turn-{turn.id}-{turn.started_at:.0f}"
        self._text = ""
        self._steps: dict[int, tuple[int, Step]] = {}  # each with its page's number
        self._pages: list[Page] = []
        self._may_have_strays = asked_at is None
        self._has_content, self._has_begun, self._is_finishing = asyncio.Event(), asyncio.Event(), asyncio.Event()

    async def __aenter__(self) -> Self:
        self._streams.replies += 1
        self._pump = asyncio.create_task(self._keep_drawing())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._streams.replies -= 1
        self._pump.cancel()
        await asyncio.wait([self._pump])
        with suppress(SlackError, ThreadDeleted, TimeoutError):
            async with asyncio.timeout(2):
                for page in self._pages:
                    await page.close_stream()

    def show(self, text: str) -> None:
        self._text = text
        if not self._has_content.is_set() and self._texts(is_whole=False):
            self._has_content.set()

    async def begin_step(self, title: str) -> int:
        texts = self._texts(is_whole=False) or [""]
        here = [id for id, (page, _) in self._steps.items() if page == len(texts) - 1]
        id = here[-1] if len(here) >= MAX_STEPS else len(self._steps)
        self._steps[id] = (len(texts) - 1, Step(blocks.clip(title, 50), "in_progress", len(texts[-1])))
        self._has_content.set()
        await wait(self._has_begun, 1)  # so that a card comes below the reply that announces it
        return id

    def end_step(self, step: int, succeeded: bool) -> None:
        page, begun = self._steps[step]
        self._steps[step] = (page, replace(begun, status="complete" if succeeded else "error"))

    async def finish(self, text: str) -> str | None:
        self._text = text
        self._is_finishing.set()
        self._has_content.set()
        await self._pump
        for id, (_, step) in self._steps.items():
            self.end_step(id, step.status == "complete")
        try:
            try:
                await self._draw(is_final=True)
            except SlackSilent:
                await self._draw(is_final=True)
        except ThreadDeleted:
            return None
        except SlackRefused as refusal:
            raise Undeliverable(refusal.code) from refusal
        return self._pages[-1].ts if self._pages else None

    async def _keep_drawing(self) -> None:
        await self._has_content.wait()
        while not self._is_finishing.is_set():
            pause = self._streams.pause()
            try:
                await self._draw(is_final=False)
            except SlackBusy:
                pass
            except SlackSilent as error:
                log.warning("Slack did not answer while the reply was growing: %s", error)
                pause += 2
            except (SlackRefused, ThreadDeleted):
                return  # `finish` meets the same refusal, and deals with it
            finally:
                self._has_begun.set()
            await wait(self._is_finishing, pause)

    async def _draw(self, is_final: bool) -> None:
        if self._may_have_strays:
            await self._take_over_strays()
        texts = self._texts(is_whole=is_final) or [""] * bool(self._steps)
        for number, text in enumerate(texts):
            steps = {id: step for id, (page, step) in self._steps.items() if page == number}
            page = self._page(number)
            try:
                await page.draw(Content(text, steps), is_final or number < len(texts) - 1)
            except SlackSilent:
                self._may_have_strays |= page.ts is None
                raise
            if self._asked_at and page.ts and text:
                metrics.first_word.observe(time.time() - self._asked_at)
                self._asked_at = None
        while is_final and len(self._pages) > len(texts):
            if self._pages[-1].ts:
                await self._pages[-1].delete()
            self._pages.pop()

    async def _take_over_strays(self) -> None:
        """Messages of this turn that we do not know: from before a crash, or from a call whose reply was lost."""
        known = {page.ts for page in self._pages}
        for message in await self._poster.history.ours_after(self._thread, self._thread.answered_ts):
            if message.ts not in known and not message.file_name and message.key in ("", self._key):
                self._page(sum(bool(page.ts) for page in self._pages)).take_over(message.ts, not message.key)
        self._may_have_strays = False

    def _page(self, number: int) -> Page:
        if number == len(self._pages):
            self._pages.append(Page(self._poster, self._streams, self._thread, self._turn.user, self._key))
        return self._pages[number]

    def _texts(self, is_whole: bool) -> list[str]:
        return split(defuse(self._text, self._redactor, is_whole=is_whole))
