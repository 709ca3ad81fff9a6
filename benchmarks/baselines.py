"""What the bot is compared with. Neither baseline has Slack or a database in its way.

Both use the bot's scripted model. AxonX's agent is its `agent_chat` Job, which starts a process for each turn, and is
timed from the HTTP request. Its config is AxonX's default except for `permission_mode: dontAsk`.
"""

import json
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import aiohttp
from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient, StreamEvent

from benchmarks.rig import FIRST_WORD, QUESTION, Rig


async def agent_chat(rig: Rig, session_id: str | None = None) -> tuple[float, str]:
    """One turn of AxonX's own agent: the seconds to the first word in its event stream, and the session's ID."""
    arguments = {"message": QUESTION} | ({"session_id": session_id} if session_id else {})
    words = []
    async with aiohttp.ClientSession(headers={"Authorization": f"Bearer {rig.axonx.token}"}) as http:
        began = time.perf_counter()
        async with http.post(f"{rig.axonx.url}/jobs/agent_chat/events", json={"arguments": arguments}) as response:
            response.raise_for_status()
            async for line in response.content:
                if line.startswith(b"data:") and FIRST_WORD.encode() in line:
                    words.append((time.perf_counter() - began, json.loads(line.removeprefix(b"data:"))))
    if not words:
        raise RuntimeError("agent_chat gave no answer")
    seconds, event = words[0]
    return seconds, event["session_id"]


@asynccontextmanager
async def bare_client(rig: Rig) -> AsyncIterator[ClaudeSDKClient]:
    """The floor: a connected SDK client with no tools, no session store and a one-line prompt."""
    options = ClaudeAgentOptions(
        system_prompt="Be brief.",
        tools=[],
        setting_sources=[],
        permission_mode="dontAsk",
        include_partial_messages=True,
        cwd=rig.folder,
        model=rig.model.name,
        env={"ANTHROPIC_BASE_URL": rig.model.url, "ANTHROPIC_AUTH_TOKEN": rig.model.api_key},
    )
    async with ClaudeSDKClient(options) as client:
        yield client


async def bare_turn(client: ClaudeSDKClient) -> float:
    """The seconds to the first word."""
    words, began = [], time.perf_counter()
    await client.query(QUESTION)
    async for message in client.receive_response():
        if isinstance(message, StreamEvent) and FIRST_WORD in message.event.get("delta", {}).get("text", ""):
            words.append(time.perf_counter() - began)
    return words[0]
