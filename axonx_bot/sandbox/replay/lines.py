"""Reads a recording. The whole file is checked before anything starts, and a fault names its line.

A recording is JSON Lines, which can also be written by hand. Any line may have a `note`.

    {"recording": 1, "settings": {"approvals": {"approvers": ["UBOB"]}}}
    {"type": "say", "thread": "a", "text": "<@UBOT> train for 5 epochs"}
    {"type": "model", "replies": [{"tool": "submit", "arguments": {"task": "train", "epochs": 5}}, "It waits for Bob."]}
    {"type": "click", "user": "UBOB", "button": "Approve"}
    {"type": "model", "replies": ["It has finished."]}

The first line is the Header. Each later line's `type` names one of the classes below, whose fields are its keys. The
people UALICE, UBOB and UCAROL, the channel CRESEARCH and the sandbox's Tasks already exist. A channel whose ID starts
with D is a direct message.

Each line waits until the bot is idle and every Task has ended. A `restart`, or a line with `"while_running": true`,
does not wait for Tasks. The first `person`, `group` or `channel` line about an ID holds from the start. A later one
takes effect just before the last thing that a person did, because the bot looks people up after they act.

Adding a kind of line or a key keeps the version, so an older release may refuse a newer recording. Changing what an
existing line means needs a new version, and a reader for the old one.
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, field_validator

from axonx_bot.app import bot_file
from axonx_bot.ops.recording import POLICY, VERSION
from axonx_bot.settings.problems import first_problem
from axonx_bot.support.errors import SetupError
from axonx_bot.support.nesting import load_json

TIMESTAMP = r"^[0-9]{10}\.[0-9]{6}$"


def _like(pattern: str, example: str) -> AfterValidator:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, value):
            raise ValueError(f"must be {example}")
        return value

    return AfterValidator(check)


UserId = Annotated[str, _like("[UW][A-Z0-9]+", "an ID, such as UALICE")]
ChannelId = Annotated[str, _like("[CGD][A-Z0-9]+", "an ID, such as CRESEARCH")]
Timestamp = Annotated[str, _like(TIMESTAMP, 'a timestamp, such as "1700000000.000100"')]


class Fields(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class Line(Fields):
    number: int = 0


class Setup(Line):
    """What the bot starts with. A restart keeps whatever it does not state."""

    language: Literal["en", "zh"] | None = None
    settings: dict[str, Any] | None = None
    job_tools: list[str] | None = None

    @field_validator("settings")
    @classmethod
    def _only_policy(cls, settings: dict[str, Any] | None) -> dict[str, Any] | None:
        if others := sorted(set(settings or ()) - POLICY):
            raise ValueError(f"{others[0]} is not one of {', '.join(sorted(POLICY))}")
        if any(route.knowledge for route in bot_file().model_validate(settings).routes.values()):
            raise ValueError("a route's knowledge can only come from --config")
        return settings


class Header(Setup):
    """`recording` is the format's version, and `last_request` the last request's number before the recording began."""

    recording: int
    bot_user: UserId = "UBOT"
    last_request: int = 0


class Act(Line):
    user: UserId = "UALICE"
    while_running: bool = False


class Restart(Setup):
    """The bot is killed with `kill -9`, and started again."""


class Say(Act):
    """A message, in the thread of a `request` or in a `thread` of any name. `files` maps names to text."""

    text: str
    channel: ChannelId = "CRESEARCH"
    thread: str | None = None
    request: int | None = None
    ts: Timestamp | None = None
    files: dict[str, str] = {}
    attachments: list[dict[str, Any]] = []
    app: dict[str, Any] = {}


class Edit(Act):
    """Gives an earlier `say` new text."""

    text: str
    ts: Timestamp
    channel: ChannelId = "CRESEARCH"


class Click(Act):
    """A press, by default on the newest card that has that button."""

    button: str
    request: int | None = None
    task: str | None = None


class Form(Act):
    """Submits the open form."""

    values: dict[str, str] = {}


class Command(Act):
    """`text` is what follows `/axonx`."""

    text: str = ""
    channel: ChannelId = "CRESEARCH"


class Event(Line):
    """A raw Slack event."""

    event: dict[str, Any]
    while_running: bool = False


class Call(Fields):
    tool: str
    arguments: dict[str, Any] = {}


class Reply(Fields):
    text: str = ""
    calls: list[Call] = []


class Model(Line):
    """One turn. `when` holds words of the message that it answers, by default the one before.

    The line stands where its turn ends, so any line between it and its message happens in the middle of the turn.
    """

    when: str = ""
    replies: list[Reply] = []
    error: str = ""
    stopped: bool = False

    @field_validator("replies", mode="before")
    @classmethod
    def _spelled_out(cls, replies: Any) -> Any:
        """A reply may be just its text, or just one call."""

        def whole(reply: Any) -> Any:
            if isinstance(reply, str):
                return {"text": reply}
            return {"calls": [reply]} if isinstance(reply, dict) and "tool" in reply else reply

        return list(map(whole, replies)) if isinstance(replies, list) else replies


class Label(Line):
    """The classifier's answer."""

    route: str | None


class Person(Line):
    id: UserId
    name: str
    guest: bool = False
    bot: bool = False
    timezone: str = "UTC"


class Group(Line):
    id: str
    members: list[UserId]


class Channel(Line):
    id: ChannelId
    name: str


KINDS: dict[str, type[Line]] = {
    kind.__name__.lower(): kind
    for kind in (Say, Edit, Click, Form, Command, Event, Restart, Model, Label, Person, Group, Channel)
}


@dataclass(frozen=True)
class Recording:
    header: Header
    lines: list[Line]


def read_recording(path: Path) -> Recording:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SetupError(f"{path}: {error.strerror}") from error
    except UnicodeError as error:
        raise SetupError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    lines: list[Line] = []
    # Not splitlines(), which would also cut a message at U+2028.
    for number, raw in enumerate(text.split("\n"), start=1):
        try:
            if raw.strip():
                lines.append(_parse(raw, is_first=not lines).model_copy(update={"number": number}))
        except json.JSONDecodeError as error:
            raise SetupError(f"{path}, line {number}: not JSON at column {error.colno}: {error.msg}") from error
        except ValidationError as error:
            raise SetupError(f"{path}, line {number}: {first_problem(error)}") from error
        except ValueError as error:
            raise SetupError(f"{path}, line {number}: {error}") from error
    if not lines or not isinstance(header := lines[0], Header):
        raise SetupError(f"{path}: the file is empty")
    return Recording(header, lines[1:])


def _parse(raw: str, is_first: bool) -> Line:
    fields = load_json(raw)
    if not isinstance(fields, dict):
        raise ValueError("each line must be one JSON object")
    fields.pop("note", None)
    if is_first:
        if "recording" not in fields:
            raise ValueError(f'a recording starts with {{"recording": {VERSION}}}')
        if fields["recording"] != VERSION:
            version = json.dumps(fields["recording"])
            raise ValueError(f"this is a version {version} recording, and this axonx-bot reads version {VERSION}")
        return Header.model_validate(fields)
    if (kind := str(fields.pop("type", ""))) not in KINDS:
        raise ValueError(f"type must be one of {', '.join(KINDS)}")
    return KINDS[kind].model_validate(fields)
