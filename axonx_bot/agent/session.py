"""One connected CLI process, which holds one session and answers one prompt at a time."""

import asyncio
import base64
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from http import HTTPStatus
from typing import Any
from uuid import uuid4

from claude_agent_sdk import (
    AssistantMessage,
    ClaudeSDKClient,
    ResultMessage,
    StreamEvent,
    SystemMessage,
    TextBlock,
    ToolUseBlock,
    rename_session_via_store,
)

from axonx_bot.agent import bridge
from axonx_bot.agent.component import AgentComponent, process_of
from axonx_bot.store.agent_processes import Process
from axonx_bot.support import processes
from axonx_bot.support.text import well_formed

log = logging.getLogger(__name__)

PROBE_EVERY = 5.0
PROBE_SECONDS = 10.0
INTERRUPT_SECONDS = 3.0


class Broken(Exception):
    """The process died, hung or could not be read. The session can go on in a new one."""


class Failure(Enum):
    MODEL = auto()
    BAD_KEY = auto()
    TOO_LONG = auto()
    OVER_BUDGET = auto()
    BROKEN = auto()
    CANNOT_RESUME = auto()


@dataclass(frozen=True)
class Prompt:
    text: str
    images: Sequence[tuple[str, bytes]] = ()
    """Each with its media type."""


@dataclass(frozen=True)
class Usage:
    input_tokens: int
    output_tokens: int
    cost_usd: float


@dataclass(frozen=True)
class Listener:
    on_text: Callable[[str], None] = lambda _: None
    """Given the whole answer so far, which shrinks when the CLI retries a reply that broke off."""
    on_usage: Callable[[Usage], None] = lambda _: None
    on_request: Callable[[int], None] = lambda _: None
    """Given the size of each request to the model, in tokens."""


@dataclass
class Result:
    replies: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Each reply's `text` and tool `calls`, by the reply's ID."""
    unfinished: str = ""
    """The text of the reply that is still arriving."""
    request_tokens: int = 0
    compacted: bool = False
    failure: Failure | None = None
    error: str = ""

    def text(self) -> str:
        return "\n\n".join(filter(None, [*(reply["text"] for reply in self.replies.values()), self.unfinished]))


class Session:
    def __init__(
        self,
        component: AgentComponent,
        session_id: str | None,
        tools: Sequence[bridge.ToolSpec],
        hold_seconds: float,
    ) -> None:
        self.id = session_id or str(uuid4())
        self.transcript = component.transcript(self.id)
        self.process: Process | None = None
        self.spent_usd = 0.0
        self.result = Result()
        """Of the latest prompt, as far as it has got."""
        self._last_stderr = ""
        self._cwd = str(component.cwd)
        self._is_broken = False
        self._closing = asyncio.Lock()
        self._turn: bridge.Tools | None = None
        options = component.options(self.id, self.transcript, resume=session_id is not None)
        options = replace(options, stderr=self._log_stderr)
        self._client = ClaudeSDKClient(bridge.attach(options, tools, lambda: self._turn, hold_seconds))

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
            with suppress(Exception):
                async with asyncio.timeout(INTERRUPT_SECONDS):
                    await self._client.disconnect()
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
        uuid, self.result = str(uuid4()), Result()

        async def message() -> AsyncIterator[dict[str, Any]]:
            yield {"type": "user", "uuid": uuid, "message": {"role": "user", "content": content}, **flags}

        watchdog = asyncio.create_task(self._kill_if_hung())
        try:
            await self._client.query(message())
            return await self._read(uuid, listener, self.result)
        except asyncio.CancelledError:
            self._turn = None
            await self._interrupt(uuid, listener)
            raise
        except Exception as error:
            self._is_broken = True
            raise Broken(str(error)) from error
        finally:
            watchdog.cancel()

    async def _interrupt(self, uuid: str, listener: Listener) -> None:
        self._is_broken = True
        with suppress(Exception):
            async with asyncio.timeout(INTERRUPT_SECONDS):
                await self._client.interrupt()
                await self._read(uuid, Listener(on_usage=listener.on_usage), Result())
                self._is_broken = False

    async def _read(self, uuid: str, listener: Listener, result: Result) -> Result:
        async for message in self._client.receive_messages():
            match message:
                case StreamEvent(parent_tool_use_id=None):
                    _follow_stream(message.event, result, listener)
                case AssistantMessage(parent_tool_use_id=None) if message.model != "<synthetic>":
                    _add_reply(result, message)
                    listener.on_text(result.text())
                case SystemMessage(subtype="compact_boundary"):
                    result.compacted = True
                case ResultMessage():
                    listener.on_usage(self._usage(message))
                    if message.user_message_uuid in (uuid, None) or uuid in (message.user_message_uuids or ()):
                        return _conclude(result, message)
        raise Broken("the process ended in the middle of a turn")

    def _usage(self, message: ResultMessage) -> Usage:
        """The CLI reports cost as its process's running total."""
        usage, before = message.usage or {}, self.spent_usd
        self.spent_usd = max(message.total_cost_usd or 0, before)
        return Usage(_input_tokens(usage), usage.get("output_tokens", 0), self.spent_usd - before)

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


def _follow_stream(event: dict[str, Any], result: Result, listener: Listener) -> None:
    match event:
        case {"type": "message_start", "message": message}:
            result.unfinished = ""
            result.request_tokens = _input_tokens(message.get("usage") or {})
            listener.on_request(result.request_tokens)
        # Some providers count the input only here, and others leave the cached part out of it.
        case {"type": "message_delta", "usage": dict(usage)}:
            listener.on_request(max(result.request_tokens, _input_tokens(usage)))
        case {"delta": {"type": "text_delta", "text": delta}}:
            result.unfinished += delta
            listener.on_text(result.text())


def _add_reply(result: Result, message: AssistantMessage) -> None:
    result.unfinished = ""
    reply = result.replies.setdefault(message.message_id or "", {"text": "", "calls": []})
    for block in message.content:
        if isinstance(block, TextBlock):
            reply["text"] = "\n\n".join(filter(None, (reply["text"], block.text)))
        elif isinstance(block, ToolUseBlock):
            reply["calls"].append((block.name, block.input))


def _conclude(result: Result, message: ResultMessage) -> Result:
    replies = list(result.replies.values())
    is_whole = bool(replies) and not replies[-1]["calls"]
    # The CLI also reports a spent budget when it was the answer's last words that spent it.
    if message.is_error and not (is_whole and message.terminal_reason == "budget_exhausted"):
        reasons = {"prompt_too_long": Failure.TOO_LONG, "budget_exhausted": Failure.OVER_BUDGET}
        result.failure = reasons.get(message.terminal_reason or "", Failure.MODEL)
        result.error = message.result or "; ".join(message.errors or ())
        # The CLI's own words for this ask the reader to run its /login.
        if message.api_error_status == HTTPStatus.UNAUTHORIZED:
            result.failure, result.error = Failure.BAD_KEY, "the model's API refused the key"
        log.warning("The model failed: %s", result.error)
    return result


def _input_tokens(usage: dict[str, Any]) -> int:
    return sum(
        usage.get(key) or 0 for key in ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
    )
