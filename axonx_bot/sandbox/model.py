"""A scripted Messages API, for the real SDK to call.

A script is found by words in the turn's message, and its place by the replies already in the request. The server
keeps no position of its own, so a turn that runs again after a crash hears the same script from the start.
"""

import asyncio
import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Self
from uuid import uuid4

from aiohttp import web

BYTES_PER_TOKEN = 4


@dataclass(frozen=True)
class Step:
    """One reply of the model."""

    text: str | Sequence[str] = ""
    """A sequence is sent as exactly those deltas."""
    calls: Sequence[tuple[str, Mapping[str, Any]]] = ()
    hold: asyncio.Event | None = None
    """Waited for after the first delta, or before the reply if it has no text."""
    error: tuple[int, str] | None = None
    thinking: str = "Let me consider what is being asked."
    """Sent first, in a block of its own, if the request turns thinking on."""
    stop_reason: str = ""
    """Such as `max_tokens`, in place of the usual one."""


def call(tool: str, /, **arguments: Any) -> Step:
    """A call to one of the bot's tools, or to a built-in or MCP tool by its full name."""
    return Step(calls=[(tool, arguments)])


@dataclass(frozen=True)
class Request:
    body: Mapping[str, Any]
    size: int
    headers: Mapping[str, str] = field(repr=False)
    path: str = "/v1/messages"

    @property
    def system(self) -> str:
        return "\n".join(_texts(self.body.get("system", "")))

    @property
    def tools(self) -> list[str]:
        return [tool["name"] for tool in self.body.get("tools", ())]

    @property
    def text(self) -> str:
        """The whole conversation."""
        return json.dumps(self.body["messages"], ensure_ascii=False)

    @property
    def prompt(self) -> str:
        """The message that began this turn."""
        return _own_words(self._turn[0])[-1]

    @property
    def prompts(self) -> list[str]:
        """The messages that began each turn so far."""
        return [words[-1] for message in self.body["messages"] if (words := _own_words(message))]

    @property
    def results(self) -> list[str]:
        """What this turn's tools have returned so far."""
        blocks = [block for message in self._turn[1:] for block in _blocks(message["content"])]
        texts = ["\n".join(_texts(block.get("content", ""))) for block in blocks if block["type"] == "tool_result"]
        return [text.partition("\n\n<system-reminder>")[0] for text in texts]

    @property
    def position(self) -> int:
        return sum(message["role"] == "assistant" for message in self._turn)

    @property
    def has_image(self) -> bool:
        return any(
            block["type"] == "image" for message in self.body["messages"] for block in _blocks(message["content"])
        )

    @property
    def allows_thinking(self) -> bool:
        return bool(self.body.get("thinking", {}).get("type", "disabled") != "disabled")

    @property
    def is_label(self) -> bool:
        return self.system.startswith("Label the message")

    @property
    def is_search(self) -> bool:
        """Whether this is a turn of a study's own session."""
        return any(tool.endswith("__run_trials") for tool in self.tools)

    @property
    def is_probe(self) -> bool:
        """Whether the bot is finding out, after a refusal, if the API takes anything at all."""
        return self.prompt.startswith("This is a check of the connection.")

    @property
    def is_summary(self) -> bool:
        return "create a detailed summary of the conversation" in self.prompt

    @property
    def _turn(self) -> list[Mapping[str, Any]]:
        messages: list[Mapping[str, Any]] = self.body["messages"]
        return messages[max(index for index, message in enumerate(messages) if _own_words(message)) :]


type Script = Sequence[str | Step | Callable[[Request], str | Step]]


class ScriptedModel:
    api_key = "sk-ant-scripted-model"
    name = "claude-sonnet-4-5"

    def __init__(self) -> None:
        self.url = ""
        self.requests: list[Request] = []
        self.respond: Callable[[Request], Step] = self.follow_script
        self.label: Script = ["other"]
        self.summary: Script = ["<summary>The earlier turns, in short.</summary>"]
        self.otherwise: Script = ["OK."]
        self._scripts: list[tuple[str, Script]] = []

    def on(self, words: str, *script: str | Step | Callable[[Request], str | Step]) -> None:
        """Follow `script` in a turn whose message holds `words`. Of several, the words that stand last win."""
        self._scripts.insert(0, (words, script))

    def follow_script(self, request: Request) -> Step:
        if request.is_label or request.is_summary:
            script = self.label if request.is_label else self.summary
        else:
            prompt = request.prompt
            found = [(prompt.rfind(words) + len(words), script) for words, script in self._scripts if words in prompt]
            script = max(found, key=lambda pair: pair[0])[1] if found else self.otherwise
        item = script[request.position] if request.position < len(script) else "Done."
        step = item(request) if callable(item) else item
        return Step(step) if isinstance(step, str) else step

    @property
    def environment(self) -> dict[str, str]:
        return {
            "CLAUDE_CODE_API_KEY": self.api_key,
            "CLAUDE_CODE_BASE_URL": self.url,
            "CLAUDE_CODE_MODEL_NAME": self.name,
        }

    async def __aenter__(self) -> Self:
        app = web.Application(client_max_size=64 * 2**20)
        for path in ("/v1/messages", "/model/{model}/invoke", "/projects/{model:.+}:rawPredict"):
            app.router.add_post(path, self._messages)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.01, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._runner.cleanup()

    async def _messages(self, http: web.Request) -> web.StreamResponse:
        raw = await http.read()
        request = Request(json.loads(raw), len(raw), dict(http.headers), http.path)
        self.requests.append(request)
        step = self.respond(request)
        if step.hold and not (step.text and request.body.get("stream")):
            await step.hold.wait()
        if step.error:
            status, message = step.error
            kind = {401: "authentication_error", 529: "overloaded_error"}.get(status, "invalid_request_error")
            return web.json_response({"type": "error", "error": {"type": kind, "message": message}}, status=status)
        if not request.body.get("stream"):
            content = [{"type": "text", "text": "".join(step.text)}]
            return web.json_response(
                _message(request) | {"content": content, "stop_reason": step.stop_reason or "end_turn"}
            )
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        with suppress(ConnectionError):
            await response.prepare(http)
            await _stream(response, request, step)
        return response


async def _stream(response: web.StreamResponse, request: Request, step: Step) -> None:
    async def send(kind: str, **fields: Any) -> None:
        await response.write(f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode())

    async def block(start: dict[str, Any], *deltas: dict[str, Any], hold: asyncio.Event | None = None) -> None:
        await send("content_block_start", index=(index := next(indexes)), content_block=start)
        for delta in deltas:
            await send("content_block_delta", index=index, delta=delta)
            if hold:
                await hold.wait()
        await send("content_block_stop", index=index)

    indexes, text = count(), step.text
    await send("message_start", message=_message(request))
    if step.thinking and request.allows_thinking:
        thought = {"type": "thinking_delta", "thinking": step.thinking}
        await block({"type": "thinking", "thinking": ""}, thought, {"type": "signature_delta", "signature": "c2ln"})
    if parts := [text[at : at + 40] for at in range(0, len(text), 40)] if isinstance(text, str) else text:
        await block({"type": "text", "text": ""}, *({"type": "text_delta", "text": p} for p in parts), hold=step.hold)
    for tool, arguments in step.calls:
        name = next((name for name in request.tools if name.endswith(f"__{tool}")), tool)
        start = {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": name, "input": {}}
        await block(start, {"type": "input_json_delta", "partial_json": json.dumps(arguments)})
    reason = step.stop_reason or ("tool_use" if step.calls else "end_turn")
    stop = {"stop_reason": reason, "stop_sequence": None}
    await send("message_delta", delta=stop, usage={"output_tokens": 1 + len("".join(text)) // BYTES_PER_TOKEN})
    await send("message_stop")


def _message(request: Request) -> dict[str, Any]:
    return {
        "id": f"msg_{uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": request.body.get("model", request.path),
        "content": [],
        "stop_reason": None,
        "usage": {"input_tokens": request.size // BYTES_PER_TOKEN, "output_tokens": 1},
    }


def _blocks(content: str | list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _texts(content: str | list[dict[str, Any]]) -> list[str]:
    return [block["text"] for block in _blocks(content) if block["type"] == "text"]


def _own_words(message: Mapping[str, Any]) -> list[str]:
    """A user message's text, without what the CLI adds by itself."""
    texts = _texts(message["content"]) if message["role"] == "user" else []
    return [text for text in texts if not text.startswith(("<system-reminder>", "[Image: source:"))]
