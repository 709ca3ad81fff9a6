"""Writes what `replay` reads: JSON Lines of what people did and what the model said, with secrets removed.

The format is in sandbox/replay/lines.py. A fault in writing it never costs anyone an answer.
"""

import json
import logging
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from axonx_bot.settings import Settings
from axonx_bot.store import Store
from axonx_bot.support.errors import SetupError
from axonx_bot.support.redaction import Redactor

log = logging.getLogger(__name__)

VERSION = 1
POLICY = {"access", "approvals", "routes", "plans", "tasks", "turns", "context"}
"""A recording carries these keys of axonx-bot.yaml. The others name the host's files, ports or model."""
_LONG = 100
_OF_AN_APP = ("bot_id", "app_id", "workflow_id", "username", "bot_profile", "blocks")
_RUN_BUTTONS = ("log", "cancel", "again")

type Line = dict[str, Any]


class Recorder:
    """Does nothing without a path."""

    def __init__(self, path: Path | None, redactor: Redactor) -> None:
        self._path, self._redactor = path, redactor
        self._known: dict[str, Line] = {}

    def start(self, settings: Settings, bot_user: str, store: Store, job_tools: Sequence[str]) -> None:
        """A file that already holds a recording goes on after a restart."""
        self._store = store
        if not self._path:
            return
        policy = settings.file.model_dump(mode="json", include=POLICY, exclude_unset=True)
        for route in policy.get("routes", {}).values():
            route.pop("knowledge", None)
        setup = {"language": settings.axonx.language, "settings": policy, "job_tools": job_tools}
        header = {"recording": VERSION, "bot_user": bot_user, "last_request": store.requests.last_id()}
        try:
            self._path.touch(mode=0o600)
            with self._path.open("rb") as file:
                first = file.readline()
            if first and not first.startswith(b'{"recording": %d,' % VERSION):
                raise SetupError(f"--record: {self._path} holds something else; name a new file")
            self._append(({"type": "restart"} if first else header) | setup)
        except OSError as error:
            raise SetupError(f"--record: cannot write {self._path}: {error.strerror}") from error

    def write(self, type: str, **fields: Any) -> None:
        """Records an `event` that brings a message, or a person's `edit`, `click`, `form` or `command`."""
        if not self._path:
            return
        if type == "event":
            type, fields = "say", self._said(fields["event"])
        elif type == "click":
            fields |= self._card(fields["button"], fields.pop("number"))
        if any(map(self._store.runs.active_on, self._store.runs.targets())):
            fields["while_running"] = True
        self._add({"type": type, **fields})

    def model(self, when: str, replies: Sequence[Mapping[str, Any]], error: str = "", stopped: bool = False) -> None:
        # Text that was cut short may end in the first half of a secret.
        if len(when) >= _LONG:
            when = self._redactor.settled(self._redactor.secrets(when))
        if replies and (error or stopped):
            replies = [*replies[:-1], {**replies[-1], "text": self._redactor.settled(replies[-1]["text"])}]
        said = [_without_blanks(text=reply["text"], calls=list(map(_call, reply["calls"]))) for reply in replies]
        self._add({"type": "model", **_without_blanks(when=when, replies=said, error=error, stopped=stopped)})

    def label(self, route: str | None) -> None:
        self._add({"type": "label", "route": route})

    def person(self, id: str, name: str, is_member: bool, is_bot: bool = False, timezone: str = "") -> None:
        facts = _without_blanks(guest=not is_member, bot=is_bot, timezone=timezone != "UTC" and timezone)
        self._add_once({"type": "person", "id": id, "name": name, **facts})

    def group(self, id: str, members: Collection[str]) -> None:
        self._add_once({"type": "group", "id": id, "members": sorted(members)})

    def channel(self, id: str, name: str) -> None:
        self._add_once({"type": "channel", "id": id, "name": name})

    def _said(self, event: Mapping[str, Any]) -> Line:
        root = event.get("thread_ts") or event["ts"]
        place = {"channel": event["channel"], "thread": root, "ts": event["ts"]}
        # A slash command's thread starts with the bot's own message, whose timestamp a replay cannot repeat.
        thread = self._store.threads.at(event["channel"], root)
        is_bots = thread and thread.since_ts == root and not self._store.inbox.has(thread.id, root)
        if thread and is_bots and (card := self._store.requests.first_in(thread.id)):
            place = {"request": card.id}
        files = {file.get("name", "file"): "(not recorded)" for file in event.get("files") or ()}
        extras = _without_blanks(attachments=event.get("attachments"), files=files)
        if event.get("bot_id"):
            extras["app"] = {key: event[key] for key in _OF_AN_APP if key in event}
        return {**_without_blanks(user=event.get("user")), "text": event.get("text") or "", **place, **extras}

    def _card(self, button: str, number: int) -> Line:
        if button == "reopen":  # This button is on a private notice, and a replay takes the newest of those.
            return {}
        if button == "judge" and (ended := self._store.ended_runs.find(number)):
            return {"task": ended.ref.name}  # A ranking shows only this part of its winner's Task ID.
        if button in _RUN_BUTTONS and (run := self._store.runs.find(number)):
            return {"request": run.request_id} if run.request_id else {"task": run.task_id}
        return {"request": number}

    def _add_once(self, line: Line) -> None:
        if self._path and self._known.get(line["id"]) != line:
            self._known[line["id"]] = line
            self._add(line)

    def _add(self, line: Line) -> None:
        try:
            self._append(line)
        except OSError as error:
            log.error("A line is missing from the recording: %s", error.strerror)

    def _append(self, line: Line) -> None:
        if self._path:
            with self._path.open("a", encoding="utf-8", errors="replace") as file:
                file.write(json.dumps(self._clean(line), ensure_ascii=False) + "\n")

    def _clean(self, value: Any) -> Any:
        """Cleans each string by itself, since JSON spells a secret with a quote or a backslash in another way."""
        if isinstance(value, dict):
            return {self._clean(key): self._clean(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return list(map(self._clean, value))
        return self._redactor.secrets(value) if isinstance(value, str) else value


def _call(call: tuple[str, Mapping[str, Any]]) -> Line:
    name, arguments = call
    return {"tool": name.split("__", 2)[-1], "arguments": arguments}


def _without_blanks(**fields: Any) -> Line:
    return {name: value for name, value in fields.items() if value}
