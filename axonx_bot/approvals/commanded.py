"""Requests that a person makes with the slash command or its form. They need no model, and start a new thread."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Protocol
from weakref import WeakValueDictionary

from axonx_bot.actions import Action, Preparer, Submit
from axonx_bot.actions.schemas import fields, from_text, with_edits
from axonx_bot.approvals.requesting import RequestMaker
from axonx_bot.store import Store
from axonx_bot.store.requests import Content, Request
from axonx_bot.store.steps import NewStep
from axonx_bot.support.refusals import Refusal
from axonx_bot.wording import Words


class ThreadStarter(Protocol):
    async def start_thread(self, channel: str, user: str, verb: str, subject: str) -> tuple[str, str] | Refusal:
        """Say at the top of the channel who asks for what. Gives that message's channel and timestamp."""


class CommandRequests:
    """Its coroutines raise ServiceError where AxonX gives no answer."""

    def __init__(
        self, store: Store, preparer: Preparer, maker: RequestMaker, starter: ThreadStarter, words: Words
    ) -> None:
        self._store, self._preparer, self._maker, self._starter, self._words = store, preparer, maker, starter, words
        self._locks: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()

    async def blank_submit(self, task: str, machine: object) -> Action | Refusal:
        return await self._preparer.draft(Submit.job, machine, {"task": task})

    async def submit_typed(
        self, user: str, channel: str, task: str, machine: object, typed: Mapping[str, str]
    ) -> Refusal | None:
        draft = await self.blank_submit(task, machine)
        if isinstance(draft, Refusal):
            return draft
        known = fields(draft.schema)
        inputs = {name: from_text(text, known.get(name, {})) for name, text in typed.items()}
        return await self.propose(user, channel, draft.job, draft.target, {**draft.arguments, **inputs})

    async def submit_form(
        self, user: str, channel: str, task: str, machine: object, boxes: Mapping[str, str]
    ) -> Refusal | None:
        draft = await self.blank_submit(task, machine)
        if isinstance(draft, Refusal):
            return draft
        return await self.propose(
            user, channel, draft.job, draft.target, with_edits(draft.arguments, draft.schema, boxes)
        )

    async def propose(
        self, user: str, channel: str, job: str, machine: object, arguments: Mapping[str, Any]
    ) -> Refusal | None:
        async def content() -> Content | Refusal:
            action = await self._maker.checked_action(channel, None, (user,), job, machine, arguments)
            return action if isinstance(action, Refusal) else Content([NewStep(action)])

        task = arguments.get("task") or arguments["task_id"]  # not a submit's ID, which an edit can change
        return await self.in_new_thread(user, channel, job, task, content)

    async def in_new_thread(
        self, user: str, channel: str, verb: str, subject: str, prepare: Callable[[], Awaitable[Content | Refusal]]
    ) -> Refusal | None:
        """One at a time for a person in a channel, so that a repeated command finds the first one's request."""
        async with self._locks.setdefault((user, channel), asyncio.Lock()):
            content = await prepare()
            if isinstance(content, Refusal):
                return content
            if earlier := self._already_pending(channel, user, content):
                return Refusal(self._words("click.already_pending", number=earlier.id))
            root = await self._starter.start_thread(channel, user, verb, subject)
            if isinstance(root, Refusal):
                return root
            with self._store.write(durable=True):
                thread = self._store.threads.open(*root, user, root[1])
                self._store.threads.set_title(thread.id, f"/axonx {verb} {subject}")
                self._maker.add(thread, None, user, content)
        return None

    def _already_pending(self, channel: str, user: str, content: Content) -> Request | None:
        """This person's request for the same thing, in any of the channel's threads."""
        for earlier in self._store.requests.pending():
            is_same = earlier.plan == content.plan if content.plan else earlier.is_for(content.actions[0])
            is_theirs = earlier.requesters[0] == user
            if is_same and is_theirs and self._store.threads.get(earlier.thread_id).channel == channel:
                return earlier
        return None
