"""What a tool is: its schema and its code in one object."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from axonx_bot.agent import ToolSpec
from axonx_bot.conversation.context import Gauge
from axonx_bot.conversation.protocols import Reply
from axonx_bot.conversation.tools import descriptions
from axonx_bot.conversation.trace import Trace
from axonx_bot.service import Job
from axonx_bot.settings import Route, Settings
from axonx_bot.store.threads import Thread
from axonx_bot.store.turns import Turn
from axonx_bot.support.refusals import Refusal

TARGET = {"type": "string", "description": "Machine address, never a user ID. Usually omit."}


@dataclass(frozen=True)
class Caller:
    """The turn that calls a tool."""

    thread: Thread
    turn: Turn
    route: Route
    reply: Reply
    trace: Trace
    gauge: Gauge
    is_follow_up: bool
    """Whether news started the turn, and no person."""
    depth: int = 1
    busy_sessions: set[str | None] = field(default_factory=set)
    """Shared with the nested turns."""


@dataclass(frozen=True)
class Tool(ABC):
    """A subclass lists what it works with as fields, and is given the bot's object of each field's type."""

    spec: ToolSpec

    step_title: ClassVar[str] = "step.other"
    """The wording of its step in a reply, unless there is a `step.NAME`."""

    @classmethod
    @abstractmethod
    def specs(cls, jobs: Mapping[str, Job], settings: Settings) -> list[ToolSpec]:
        """The tools that this class offers, given the Jobs in `job_tools`."""

    @property
    def job(self) -> str | None:
        """The Job that a route must allow."""
        return self.spec.name

    @abstractmethod
    async def run(self, arguments: dict[str, Any], caller: Caller) -> str | Refusal:
        """It may raise ServiceError, whose message then goes to the model."""


class OwnTool(Tool):
    """A tool that is no Job of AxonX's."""

    name: ClassVar[str]
    description: ClassVar[str]
    properties: ClassVar[dict[str, Any]]
    required: ClassVar[tuple[str, ...]] = ()
    needs: ClassVar[str | None] = None
    """The Job that it works through. It is offered only where that Job is."""

    @classmethod
    def specs(cls, jobs: Mapping[str, Job], settings: Settings) -> list[ToolSpec]:
        schema = {"type": "object", "properties": cls.properties, "required": list(cls.required)}
        spec = ToolSpec(cls.name, cls.description, schema | {"additionalProperties": False}, is_job=False)
        return [spec] if (cls.needs is None or cls.needs in jobs) and cls.is_enabled(settings) else []

    @classmethod
    def is_enabled(cls, settings: Settings) -> bool:
        return True

    @property
    def job(self) -> str | None:
        return self.needs


def job_spec(job: Job, note: str = "", target: Mapping[str, str] = TARGET) -> ToolSpec:
    properties = dict(job.input_schema.get("properties", {}))
    if job.name in descriptions.JOBS:
        for name in properties.keys() & descriptions.ARGUMENTS.keys():
            properties[name] = {**properties[name], "description": descriptions.ARGUMENTS[name]}
    if job.name != "list_machines":
        properties["target"] = target
    description = descriptions.JOBS.get(job.name, job.description) + note
    return ToolSpec(job.name, description, {**job.input_schema, "properties": properties})
