"""Keeps a connected process for each recently active session, and a spare for the next new one.

A session is either lent out or warm here, never both. Every process is recorded until it has ended.
"""

import asyncio
import logging
import shutil
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from axonx_bot.agent.bridge import ToolSpec
from axonx_bot.agent.component import AgentComponent
from axonx_bot.agent.config import WHERE
from axonx_bot.agent.session import Broken, Session
from axonx_bot.settings import BotFile
from axonx_bot.store import Store
from axonx_bot.support import processes
from axonx_bot.support.errors import SetupError
from axonx_bot.support.workers import wait

log = logging.getLogger(__name__)

# The CLI's spending limit is for a process, not a turn. So the limit is the turn's cap, and a process that has spent
# this share of it is replaced.
REPLACE_AFTER_SHARE = 0.2


class CannotResume(Exception):
    """The transcript is missing, or the CLI cannot load it."""


class Pool:
    def __init__(self, component: AgentComponent, store: Store, settings: BotFile) -> None:
        self.tools: Sequence[ToolSpec] | None = None
        """None until AxonX has given its catalog. No process starts before then."""
        self._component, self._store, self._turns = component, store, settings.turns
        self.turn_cap_usd = component.turn_cap_usd
        self._warm: dict[str, tuple[Session, float]] = {}  # the longest idle comes first
        self._spare: Session | None = None
        self._retired: list[Session] = []
        self._wake = asyncio.Event()

    def end_survivors(self) -> None:
        for process in self._store.processes.all():
            processes.kill_tree(process.pid, process.started)
            if process.scratch:
                shutil.rmtree(process.scratch, ignore_errors=True)
            self._store.processes.remove(process)

    async def start(self, tools: Sequence[ToolSpec]) -> None:
        """Connect the first spare, which shows whether the CLI accepts the operator's options."""
        for is_last_try in (False, True):
            try:
                self._spare = await self._connect(None, tools)
                break
            except Broken as error:
                if is_last_try:
                    raise SetupError(f"{WHERE}: the agent's process does not start: {error}") from error
        self.tools = tools

    @asynccontextmanager
    async def lease(self, session_id: str | None) -> AsyncIterator[Session]:
        """The session with this ID, or a new one."""
        session = await (self._resume(session_id) if session_id else self._new())
        try:
            yield session
        finally:
            self._warm[session.id] = (session, time.monotonic())
            self._wake.set()

    async def delete(self, session_id: str) -> None:
        if warm := self._warm.pop(session_id, None):
            self._retired.append(warm[0])
        # A process writes to its transcript as it exits, so it has to end first.
        await self._close_retired(session_id)
        await asyncio.to_thread(self._component.delete, session_id)

    async def run(self) -> None:
        """Evict and refill between turns, so that neither competes with a turn's first words."""
        while True:
            self._wake.clear()
            try:
                await self._evict()
                await self._refill()
            except Exception as error:
                log.warning("Could not start or end an agent process: %s", error)
                await asyncio.sleep(5)
            await wait(self._wake, 2)

    async def close(self) -> None:
        sessions = [*(session for session, _ in self._warm.values()), *self._retired, *filter(None, [self._spare])]
        await asyncio.gather(*map(self._close, sessions))
        self.end_survivors()

    async def _new(self) -> Session:
        spare, self._spare = self._spare, None
        if spare and spare.is_usable:
            return spare
        self._retired.extend(filter(None, [spare]))
        return await self._connect(None)

    async def _resume(self, session_id: str) -> Session:
        if warm := self._warm.pop(session_id, None):
            if self._is_reusable(warm[0]):
                return warm[0]
            self._retired.append(warm[0])
        await self._close_retired(session_id)
        if not self._component.transcript(session_id).path.exists():
            raise CannotResume("its transcript is missing")
        try:
            return await self._connect(session_id)
        except Broken as error:
            log.warning("Session %s did not resume: %s", session_id, error)
        # Give up on a session only if a new one does start, and it still does not: the fault may be the machine's.
        self._retired.append(await self._connect(None))
        try:
            return await self._connect(session_id)
        except Broken as error:
            raise CannotResume(str(error)) from error

    def _is_reusable(self, session: Session) -> bool:
        has_spent_its_share = (
            self.turn_cap_usd is not None and session.spent_usd > REPLACE_AFTER_SHARE * self.turn_cap_usd
        )
        return session.is_usable and not has_spent_its_share

    async def _connect(self, session_id: str | None, tools: Sequence[ToolSpec] = ()) -> Session:
        session = Session(self._component, session_id, self.tools or tools, self._turns.timeout)
        try:
            self._store.processes.add(await session.connect())
        except BaseException:
            await session.close()
            raise
        return session

    async def _evict(self) -> None:
        too_many = len(self._warm) - self._turns.warm_threads
        for at, (session, since) in enumerate(list(self._warm.values())):
            if at < too_many or time.monotonic() - since > self._turns.warm_for or not self._is_reusable(session):
                self._retired.append(self._warm.pop(session.id)[0])
        await asyncio.gather(*map(self._close, self._retired))

    async def _refill(self) -> None:
        if self._spare and not self._spare.is_usable:
            self._retired.append(self._spare)
            self._spare = None
        if self._spare is None and self.tools is not None:
            self._spare = await self._connect(None)

    async def _close_retired(self, session_id: str) -> None:
        await asyncio.gather(*(self._close(session) for session in self._retired if session.id == session_id))

    async def _close(self, session: Session) -> None:
        await session.close()
        if session in self._retired:
            self._retired.remove(session)
        if session.process:
            self._store.processes.remove(session.process)
