"""Keeps a connected process for each recently active session, and spares for the next new ones.

A session is either lent out or warm here, never both. Every process is recorded until it has ended.
"""

import asyncio
import logging
import shutil
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from axonx_bot.agent.bridge import ToolSpec
from axonx_bot.agent.component import AgentComponent, Role
from axonx_bot.agent.config import WHERE
from axonx_bot.agent.prices import cost_usd
from axonx_bot.agent.session import Broken, Session
from axonx_bot.settings import BotFile
from axonx_bot.store import Store
from axonx_bot.support import processes
from axonx_bot.support.errors import SetupError
from axonx_bot.support.workers import retried, wait

log = logging.getLogger(__name__)

# The CLI's spending limit is for a process, not a turn. So the limit is the turn's cap, and a process that has spent
# this share of it is replaced.
REPLACE_AFTER_SHARE = 0.2
QUIET_SECONDS = 2.0


class CannotResume(Exception):
    """The transcript is missing, or the CLI cannot load it."""


class Pool:
    def __init__(self, component: AgentComponent, store: Store, settings: BotFile) -> None:
        self.tools: Sequence[ToolSpec] | None = None
        """This is None until AxonX has given its catalog. No process starts before then."""
        self._component, self._store, self._turns = component, store, settings.turns
        self.turn_cap_usd, self.max_requests = component.turn_cap_usd, component.max_requests
        self._warm: dict[str, tuple[Session, float]] = {}  # The session that has been idle longest comes first.
        self._spares: list[Session] = []
        self._last_lent = time.monotonic()
        self._closing: dict[Session, asyncio.Task[None]] = {}
        self._alive: set[Session] = set()  # A session is here from before its process starts until it has ended.
        self._wake = asyncio.Event()

    def price(self, input_tokens: int, output_tokens: int) -> float:
        return cost_usd(self._component.model, self._component.prices, input_tokens, output_tokens)

    def end_survivors(self) -> None:
        for process in self._store.processes.all():
            processes.kill_tree(process.pid, process.started)
            if process.scratch:
                shutil.rmtree(process.scratch, ignore_errors=True)
            self._store.processes.remove(process)

    async def start(self, tools: Sequence[ToolSpec]) -> None:
        """Connect the first spare, which shows whether the CLI accepts the operator's options."""
        try:
            self._spares.append(await retried(lambda: self._connect(None, tools), after=Broken, pauses=[0]))
        except Broken as error:
            raise SetupError(f"{WHERE}: the agent's process does not start: {error}") from error
        self.tools, self._last_lent = tools, time.monotonic()

    @asynccontextmanager
    async def lease(self, session_id: str | None) -> AsyncIterator[Session]:
        """Lends the session with this ID, or a new one."""
        self._last_lent = time.monotonic()
        session = await (self._resume(session_id) if session_id else self._new())
        try:
            yield session
        finally:
            self._warm[session.id] = (session, time.monotonic())
            self._wake.set()

    @asynccontextmanager
    async def apart(self, role: Role, tools: Sequence[ToolSpec]) -> AsyncIterator[Session]:
        """Lends a new session that belongs to no thread and has only these tools. It ends when it is given back."""
        session = await self._connect(None, tools, role)
        try:
            yield session
        finally:
            self._retire(session)

    @asynccontextmanager
    async def warming(self, session_id: str | None) -> AsyncIterator[None]:
        """Start the session's process, if it has none, while the caller waits for other things."""
        if session_id is None or session_id in self._warm:
            yield
            return
        starting = asyncio.create_task(self._warm_up(session_id))
        try:
            yield
            await starting
        finally:
            starting.cancel()
            await asyncio.wait([starting])

    async def delete(self, session_id: str) -> None:
        await self._end(session_id)
        await asyncio.to_thread(self._component.delete, session_id)

    async def rewind(self, session_id: str, transcript_size: int) -> None:
        await self._end(session_id)
        self._component.rewind(session_id, transcript_size)

    async def delete_logs_before(self, time: float) -> None:
        await asyncio.to_thread(self._component.delete_logs_before, time)

    async def run(self) -> None:
        """Evict and refill between turns, so that neither competes with a turn's first words."""
        while True:
            self._wake.clear()
            try:
                self._retire_idle()
                await self._refill()
            except Exception as error:
                log.warning("Could not start an agent process: %s", error)
                await asyncio.sleep(5)
            await wait(self._wake, QUIET_SECONDS)

    async def close(self) -> None:
        for session in self._alive - self._closing.keys():
            self._retire(session)
        await asyncio.gather(*self._closing.values())
        self.end_survivors()

    async def _new(self) -> Session:
        while self._spares:
            if (spare := self._spares.pop(0)).is_usable:
                return spare
            self._retire(spare)
        return await self._connect(None)

    async def _resume(self, session_id: str) -> Session:
        if session_id in self._warm and self._is_reusable(self._warm[session_id][0]):
            return self._warm.pop(session_id)[0]
        await self._end(session_id)
        if not self._component.transcript(session_id).path.exists():
            raise CannotResume("its transcript is missing")
        try:
            return await self._connect(session_id)
        except Broken as error:
            log.warning("Session %s did not resume: %s", session_id, error)
        # Give up on a session only if a new one does start, and it still does not: the fault may be the machine's.
        self._retire(await self._connect(None))
        try:
            return await self._connect(session_id)
        except Broken as error:
            raise CannotResume(str(error)) from error

    async def _warm_up(self, session_id: str) -> None:
        await self._end(session_id)
        if self._component.transcript(session_id).path.exists():
            with suppress(Broken):  # The lease tries again, and finds out why.
                self._warm[session_id] = (await self._connect(session_id), time.monotonic())

    def _is_reusable(self, session: Session) -> bool:
        has_spent_its_share = (
            self.turn_cap_usd is not None and session.spent_usd > REPLACE_AFTER_SHARE * self.turn_cap_usd
        )
        return session.is_usable and not has_spent_its_share

    async def _connect(
        self, session_id: str | None, tools: Sequence[ToolSpec] = (), role: Role | None = None
    ) -> Session:
        await self._make_room()
        session = Session(self._component, session_id, tools or self.tools or (), self._turns.timeout, role)
        self._alive.add(session)
        try:
            self._store.processes.add(await session.connect())
        except BaseException:
            await self._close(session)
            raise
        return session

    async def _make_room(self) -> None:
        """Wait for processes that are closing. Never for one in use, which may be waiting for this nested session."""
        turns = self._turns
        while len(self._alive) >= turns.max_concurrent + turns.warm_threads + turns.spares:
            self._retire_idle()
            if not self._closing:
                return
            await asyncio.wait(self._closing.values(), return_when=asyncio.FIRST_COMPLETED)

    def _retire_idle(self) -> None:
        too_many = len(self._warm) - self._turns.warm_threads
        for at, (session, since) in enumerate(list(self._warm.values())):
            if at < too_many or time.monotonic() - since > self._turns.warm_for or not self._is_reusable(session):
                self._retire(self._warm.pop(session.id)[0])

    async def _refill(self) -> None:
        """A start takes a core for a while, so all but the first spare wait until no turn is beginning."""
        for spare in [spare for spare in self._spares if not spare.is_usable]:
            self._spares.remove(spare)
            self._retire(spare)
        while self.tools is not None and len(self._spares) < self._turns.spares:
            if self._spares and time.monotonic() - self._last_lent < QUIET_SECONDS:
                return
            self._spares.append(await self._connect(None))

    async def _end(self, session_id: str) -> None:
        """A process writes to its transcript as it exits, so it has to end before anything else uses that file."""
        if warm := self._warm.pop(session_id, None):
            self._retire(warm[0])
        if closing := [task for session, task in self._closing.items() if session.id == session_id]:
            await asyncio.wait(closing)

    def _retire(self, session: Session) -> None:
        self._closing[session] = asyncio.create_task(self._close(session))

    async def _close(self, session: Session) -> None:
        try:
            await session.close()
        finally:
            self._alive.discard(session)
            self._closing.pop(session, None)
        if session.process:
            self._store.processes.remove(session.process)
