"""Wraps AxonX's Claude component, which turns the config into SDK options and says where sessions live.

Every use of a protected part of AxonX or the SDK is in this file, and tests/agent/test_contracts.py holds each to
what we rely on.
"""

import asyncio
import json
import os
import shutil
import sys
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, cast

from axonx import Application
from axonx.components.agent.claude import ClaudeAgentComponent
from axonx.components.agent.claude.session_store import ClaudeSessionStoreAdapter
from axonx.components.agent.local_session_store import LocalAgentSessionStore
from axonx.components.agent.session_store import AgentSessionEntry, AgentSessionKey
from claude_agent_sdk import (
    AgentDefinition,
    ClaudeAgentOptions,
    ClaudeSDKClient,
    SessionStore,
    project_key_for_directory,
)

from axonx_bot.agent.config import WHERE, AgentConfig
from axonx_bot.agent.prices import Prices
from axonx_bot.service.plugins import clash_here
from axonx_bot.settings import Settings
from axonx_bot.support.errors import SetupError
from axonx_bot.support.text import well_formed

_LINE_BREAKS = ("\x85", "\u2028", "\u2029")
_LONGEST_NAME = 200
_MODEL_OPTIONS = (
    "model",
    "fallback_model",
    "thinking",
    "max_thinking_tokens",
    "effort",
    "betas",
    "env",
    "cwd",
    "cli_path",
    "user",
    "max_buffer_size",
    "include_partial_messages",
)
_NOT_BARE = {"CLAUDE_CODE_SIMPLE": "0"}  # In bare mode the CLI calls no hook, and reads files unasked.


@dataclass(frozen=True)
class Role:
    """Describes a session apart. It knows only this prompt, has no tool of the operator's, and leaves no transcript."""

    system_prompt: str
    max_cost_usd: float


class Transcript(LocalAgentSessionStore):
    """This is one session's view of AxonX's store, whose caches then go when the session does."""

    def __init__(self, root: Path, key: AgentSessionKey) -> None:
        super().__init__(root)
        self.path = self._path(key)
        self._size = self.size()
        self._has_other_writer = False
        self._writing = asyncio.Lock()

    @property
    def for_sdk(self) -> SessionStore:
        return cast(SessionStore, _WellFormed(self))

    def changed_elsewhere(self) -> bool:
        """Says whether Studio, or anyone else, has written to or deleted this session."""
        return self._has_other_writer or (not self._writing.locked() and self.size() != self._size)

    async def append(self, key: AgentSessionKey, entries: list[AgentSessionEntry]) -> None:
        async with self._writing:
            self._has_other_writer |= self.size() != self._size
            raw = json.dumps(entries, ensure_ascii=False)
            if any(char in raw for char in _LINE_BREAKS):
                # AxonX would write these raw and then split lines at them, which ruins the session for good.
                await asyncio.to_thread(_append_escaped, self._path(key), entries)
            else:
                await super().append(key, entries)
            self._size = self.size()

    def size(self) -> int:
        try:
            return self.path.stat().st_size
        except FileNotFoundError:
            return 0


class _WellFormed(ClaudeSessionStoreAdapter):
    async def append(self, key: Any, entries: Any) -> None:
        await super().append(key, json.loads(well_formed(json.dumps(entries, ensure_ascii=False))))


def _append_escaped(path: Path, entries: list[AgentSessionEntry]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.write("".join(json.dumps(entry) + "\n" for entry in entries))


class AgentComponent:
    def __init__(self, settings: Settings, config: AgentConfig) -> None:
        self._settings, self._config = settings, config

    async def __aenter__(self) -> Self:
        try:
            self._application = Application(
                workspace_dir=str(self._settings.axonx.workspace),
                language=self._settings.axonx.language,
                log_to_console=False,
                log_to_file=False,
                components={"agent": {"default": self._config.component}},
            )
            await self._application.start()
            self._component = cast(ClaudeAgentComponent, self._application.context.components["agent"]["default"])
            self._options = _completed(self._component._build_options(session_id="", resume=False, depth=0), self.cwd)
        except (TypeError, ValueError, OSError, KeyError, RecursionError) as error:
            raise SetupError(clash_here() or f"{WHERE}: {error}") from error
        if max(map(ord, str(self.cwd))) > 0xFFFF:
            # The SDK and the CLI would file this folder's sessions under different names.
            await self._application.close()
            raise SetupError(f"{WHERE}: sessions cannot be resumed in {self.cwd}; use a path without emoji")
        self._root = cast(LocalAgentSessionStore, self._component.sdk_store.store).root
        self._project = project_key_for_directory(self.cwd)
        self._cli_folder = Path(self._options.env.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._application.close()

    @property
    def cwd(self) -> Path:
        return self._component.cwd

    @property
    def turn_cap_usd(self) -> float | None:
        """AxonX starts a process for each turn, so its `max_budget_usd` is a turn's cap too. The lower one holds."""
        return min(
            filter(None, (self._settings.file.spending.per_turn_usd, self._options.max_budget_usd)), default=None
        )

    @property
    def prices(self) -> Prices:
        return self._settings.file.spending.prices

    @property
    def model(self) -> str:
        """This is empty where the CLI chooses."""
        return self._options.model or self._options.env.get("ANTHROPIC_MODEL", "")

    @property
    def max_requests(self) -> int:
        """Limits one turn's requests. The SDK's `max_turns` counts the same thing, and the lower one holds."""
        ours = self._settings.file.turns.max_requests
        return min(ours, int(self._options.max_turns or ours))

    @property
    def private_folders(self) -> tuple[Path, ...]:
        """Gives the folders where transcripts, the database and tokens are kept."""
        state = self._settings.axonx.workspace / self._component.state_dir
        store = (self._root, self._root / self._project)  # The root may be the workspace itself.
        folders = {self._settings.state_folder, *store, self.cwd / self._cli_folder, state.resolve(), self._log_folder}
        return tuple(folders - {self._settings.axonx.workspace})

    def transcript(self, session_id: str) -> Transcript:
        return Transcript(self._root, {"project_key": self._project, "session_id": session_id})

    def options(self, session_id: str, transcript: Transcript, resume: bool) -> ClaudeAgentOptions:
        return replace(
            self._options,
            session_id=None if resume else session_id,
            resume=session_id if resume else None,
            session_store=transcript.for_sdk,
            max_budget_usd=self.turn_cap_usd,
            max_turns=self.max_requests,
        )

    def options_apart(self, session_id: str, role: Role) -> ClaudeAgentOptions:
        """Of the operator's options, only those that reach and tune the model are kept."""
        ours = self._options
        return ClaudeAgentOptions(
            session_id=session_id,
            system_prompt=role.system_prompt,
            tools=[],
            setting_sources=[],
            strict_mcp_config=True,
            permission_mode="dontAsk",
            extra_args={"no-session-persistence": None},
            settings=json.dumps({"disableAllHooks": True, "env": json.loads(str(ours.settings))["env"]}),
            max_budget_usd=min(role.max_cost_usd, self.turn_cap_usd or role.max_cost_usd),
            max_turns=self.max_requests,
            **{name: getattr(ours, name) for name in _MODEL_OPTIONS},
        )

    def delete(self, session_id: str) -> None:
        """Deletes the session from AxonX's store, with the CLI's copy of it, its images and its logs."""
        own_copy = self.cwd / self._cli_folder / "projects" / self._project / session_id
        own_copy.with_suffix(".jsonl").unlink(missing_ok=True)
        images = (self.cwd / self._options.env["CLAUDE_CODE_TMPDIR"]).glob(f"*/{self._project}/{session_id}")
        for folder in (own_copy, *images, self.transcript(session_id).path.parent):
            shutil.rmtree(folder, ignore_errors=True)
        for log in self._logs():
            with suppress(FileNotFoundError):
                if session_id.encode() in log.read_bytes():
                    log.unlink()

    def delete_logs_before(self, time: float) -> None:
        for log in self._logs():
            with suppress(FileNotFoundError):
                if log.stat().st_mtime < time:
                    log.unlink()

    def rewind(self, session_id: str, size: int) -> None:
        """A transcript only grows, so its first `size` bytes are the session as it was at that size."""
        transcript = self.transcript(session_id)
        if transcript.size() > size:
            os.truncate(transcript.path, size)

    @property
    def _log_folder(self) -> Path:
        """The CLI logs failed tool calls and their words here, in a file for each process."""
        env = {**os.environ, **self._options.env}
        home = Path(env.get("HOME") or Path.home())
        cache = home / "Library/Caches" if sys.platform == "darwin" else env.get("XDG_CACHE_HOME") or home / ".cache"
        return Path(cache, "claude-cli-nodejs")

    def _logs(self) -> list[Path]:
        # The CLI cuts a longer name here, and ends it with a hash that is not the project key's.
        name = self._project if len(self._project) <= _LONGEST_NAME else f"{self._project[:_LONGEST_NAME]}*"
        return list(self._log_folder.glob(f"{name}/*/*.jsonl"))


def _completed(options: ClaudeAgentOptions, cwd: Path) -> ClaudeAgentOptions:
    """Shuts the CLI's own ways around our hook, in the settings that outrank a user's and a project's."""
    given = str(options.settings or "{}").strip()
    settings = {**json.loads(given if given.startswith("{") else (cwd / given).read_bytes())}
    settings["disableSkillShellExecution"] = True  # This turns off the !`commands` in a skill's text.
    settings["env"] = {**settings.get("env", {}), **_NOT_BARE}
    return replace(
        options,
        settings=json.dumps(settings),
        env={**options.env, **_NOT_BARE},
        agents={name: AgentDefinition(**cast(Any, keys)) for name, keys in (options.agents or {}).items()} or None,
    )


def process_of(client: ClaudeSDKClient) -> tuple[int, str]:
    """Gives a connected client's process ID, and the temporary folder of a resumed transcript."""
    resumed = client._materialized
    return cast(Any, client._transport)._process.pid, str(resumed.config_dir) if resumed else ""
