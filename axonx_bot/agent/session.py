"""A Session is one connected CLI process, which holds one session and answers one prompt at a time."""

import asyncio
import base64
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from uuid import uuid4

from claude_agent_sdk import ClaudeSDKClient, ResultMessage, rename_session_via_store

from axonx_bot.agent import bridge
from axonx_bot.agent.component import AgentComponent, Role, process_of
from axonx_bot.agent.prices import repriced
from axonx_bot.agent.result import Failure, Listener, Result, ResultReader, Usage, input_tokens
from axonx_bot.store.agent_processes import Process
from axonx_bot.support import processes
from axonx_bot.support.text import well_formed

log = logging.getLogger(__name__)

PROBE_EVERY = 5.0
PROBE_SECONDS = 10.0
INTERRUPT_SECONDS = 3.0


class Broken(Exception):
    """The process died, hung or could not be read. The session can go on in a new one."""


@dataclass(frozen=True)
class Prompt:
    text: str
    images: Sequence[tuple[str, bytes]] = ()
    """Each image comes after its media type."""


class Session:
    def __init__(
        self,
        component: AgentComponent,
        session_id: str | None,
        tools: Sequence[bridge.ToolSpec],
        hold_seconds: float,
        role: Role | None = None,
    ) -> None:
        self.id = session_id or str(uuid4())
        self.transcript = component.transcript(self.id)
        self.process: Process | None = None
        self.spent_usd = 0.0
        """At the CLI's own prices, by which it stops a turn."""
        self._prices, self._counted_usd = component.prices, 0.0
        self._reader = ResultReader("", Listener())
        self._last_stderr = ""
        self._cwd = str(component.cwd)
        self._is_broken = False
        self._closing = asyncio.Lock()
        self._turn: bridge.Tools | None = None
        if role:
            options = component.options_apart(self.id, role)
        else:
            options = component.options(self.id, self.transcript, resume=session_id is not None)
        options = replace(options, stderr=self._log_stderr)
        self._client = ClaudeSDKClient(bridge.attach(options, tools, lambda: self._turn, hold_seconds))

    @property
    def result(self) -> Result:
        """Gives the result of the latest prompt, as far as it has got."""
        return self._reader.result

    @property
    def is_usable(self) -> bool:
        is_alive = self.process and processes.find(self.process.pid, self.process.started)
        return bool(is_alive) and not self._is_broken and not self.transcript.changed_elsewhere()

    async def connect(self) -> Process:
        try:
            await self._client.connect()
            pid, scratch = process_of(self._client)
            self.process = Process(pid, processes.started_at(pid), scratch)
        except Exception as error:
            raise Broken(self._last_stderr or str(error)) from error
        return self.process

    async def close(self) -> None:
        async with self._closing:
            if self._is_broken:
                self._kill()
            # The SDK's own wait for a stuck process outlasts a cancellation.
            deadline = asyncio.get_running_loop().call_later(INTERRUPT_SECONDS, self._kill)
            with suppress(Exception):
                async with asyncio.timeout(INTERRUPT_SECONDS):
                    await self._client.disconnect()
            deadline.cancel()
            self._kill()

    async def ask(self, prompt: Prompt, tools: bridge.Tools | None, listener: Listener) -> Result:
        """Cancelling this interrupts the model, and leaves the session ready for the next prompt."""
        images = [
            {"type": "image", "source": {"type": "base64", "media_type": kind, "data": base64.b64encode(data).decode()}}
            for kind, data in prompt.images
        ]
        content = [*images, {"type": "text", "text": well_formed(prompt.text)}]
        self._turn = tools
        try:
            # `client_composed` keeps the CLI from reading `@path` as a file to attach and `/word` as a command.
            return await self._exchange(content, listener, client_composed=True)
        finally:
            self._turn = None

    async def compact(self, listener: Listener) -> bool:
        return (await self._exchange("/compact", Listener(on_usage=listener.on_usage))).compacted

    async def set_title(self, title: str) -> None:
        await rename_session_via_store(self.transcript.for_sdk, self.id, title, directory=self._cwd)

    def _log_stderr(self, line: str) -> None:
        self._last_stderr = line
        log.warning("claude: %s", line)

    async def _exchange(self, content: Any, listener: Listener, **flags: bool) -> Result:
        uuid = str(uuid4())
        reader = self._reader = ResultReader(uuid, listener)

        async def message() -> AsyncIterator[dict[str, Any]]:
            yield {"type": "user", "uuid": uuid, "message": {"role": "user", "content": content}, **flags}

        watchdog = asyncio.create_task(self._kill_if_hung())
        try:
            await self._client.query(message())
            await self._read(reader, listener.on_usage)
        except asyncio.CancelledError:
            await self._interrupt(uuid, listener)
            raise
        except Exception as error:
            self._is_broken = True
            raise Broken(str(error)) from error
        finally:
            watchdog.cancel()
        if reader.must_interrupt:
            await self._interrupt(uuid, listener)
            reader.result.failure = Failure.OUT_OF_REQUESTS
        elif reader.result.failure not in (None, Failure.OUT_OF_REQUESTS, Failure.OVER_BUDGET):
            log.warning("The model failed: %s", reader.result.error)
        return reader.result

    async def _interrupt(self, uuid: str, listener: Listener) -> None:
        self._turn, self._is_broken = None, True
        with suppress(Exception):
            async with asyncio.timeout(INTERRUPT_SECONDS):
                await self._client.interrupt()
                await self._read(ResultReader(uuid, Listener()), listener.on_usage)
                self._is_broken = False

    async def _read(self, reader: ResultReader, on_usage: Callable[[Usage], None]) -> None:
        async for message in self._client.receive_messages():
            if isinstance(message, ResultMessage):
                on_usage(self._usage(message))
            if reader.take(message) or reader.must_interrupt:
                return
        raise Broken("the process ended in the middle of a turn")

    def _usage(self, message: ResultMessage) -> Usage:
        """The CLI reports cost as its process's running total."""
        usage, total, before = message.usage or {}, message.total_cost_usd or 0, self._counted_usd
        self.spent_usd = max(total, self.spent_usd)
        self._counted_usd = max(repriced(total, message.model_usage or {}, self._prices), before)
        return Usage(input_tokens(usage), usage.get("output_tokens", 0), self._counted_usd - before)

    async def _kill_if_hung(self) -> None:
        """A slow model and a stuck process are equally silent, but only the first still answers a question."""
        while True:
            await asyncio.sleep(PROBE_EVERY)
            try:
                async with asyncio.timeout(PROBE_SECONDS):
                    await self._client.get_mcp_status()
            except Exception:
                log.warning("The agent process of session %s does not answer; ending it", self.id)
                return self._kill()

    def _kill(self) -> None:
        if self.process:
            processes.kill_tree(self.process.pid, self.process.started)
