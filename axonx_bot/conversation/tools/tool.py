"""A tool is its schema and its code in one object."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.json_schema import GenerateJsonSchema

from axonx_bot.agent import ToolSpec
from axonx_bot.conversation.context import BYTES_PER_TOKEN, ContextUsage, tokens
from axonx_bot.conversation.protocols import Reply
from axonx_bot.settings import Route
from axonx_bot.settings.problems import problems
from axonx_bot.store.threads import Thread
from axonx_bot.store.turns import Turn
from axonx_bot.support.refusals import Refusal
from axonx_bot.support.text import shorten
from axonx_bot.wording import Words

MAX_RESULT_BYTES = 20_000
MIN_RESULT_BYTES = 2_000
FULL = "The context is full, so nothing more can be read in this turn. Answer with what you have, and say what is left."
TARGET = "A machine, never a user ID. Usually omit."

Target = Annotated[str, Field(description=TARGET)]
log = logging.getLogger(__name__)

MAX_STEPS = 100


class Trace:
    """Collects a turn's steps, which `trace` shows and the log repeats."""

    def __init__(self, words: Words) -> None:
        self._words = words
        self.steps: list[str] = []

    def add(self, kind: str, **values: object) -> None:
        step = self._words(f"trace.{kind}", **values)
        log.info("%s", step)
        self.steps = [*self.steps[-MAX_STEPS:], step]


@dataclass(frozen=True)
class Caller:
    """Describes the turn that calls a tool."""

    thread: Thread
    turn: Turn
    route: Route
    reply: Reply
    trace: Trace
    context_usage: ContextUsage
    is_follow_up: bool
    """This is true when news started the turn, and no person did."""
    depth: int = 1
    busy_sessions: set[str | None] = field(default_factory=set)
    """The nested turns share this set."""

    @property
    def result_limit(self) -> int:
        """A result may have this many bytes, which shrinks as the turn nears the context budget."""
        return max(min(MAX_RESULT_BYTES, self.context_usage.left * BYTES_PER_TOKEN // 2), MIN_RESULT_BYTES)

    def check_room(self) -> None:
        if not self.context_usage.allows_read():
            raise Refusal(FULL)

    def fit(self, text: str) -> str:
        """Cuts prose to the limit, and counts it. A tool that answers in JSON has fitted that already."""
        text = shorten(text, self.result_limit, unit="utf-8", gap="\n[Cut, with {count} bytes left out. Ask for less.]")
        self.context_usage.used += tokens(text)
        return text


class Tool(ABC):
    spec: ToolSpec
    job: str | None
    """The tool is offered only with this Job, and only a route that allows the Job can use it."""
    step_title: ClassVar[str] = "step.other"
    """This phrase names its step in a reply, unless there is a `step.NAME`."""

    @abstractmethod
    async def call(self, arguments: dict[str, Any], caller: Caller) -> str:
        """The message of a Refusal or a ServiceError goes to the model. After a PassingFailure it is called again.

        So a tool only reads from AxonX, and leaves a Job that changes something to the gate.
        """


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class OwnTool[A: BaseModel](Tool):
    """This kind of tool is no Job of AxonX's. Its schema is written from the model in `arguments`."""

    name: ClassVar[str]
    description: ClassVar[str]
    arguments: type[A]
    job: str | None = None
    unpublished: ClassVar[tuple[str, ...]] = ()
    """These keywords stay out of the schema. The SDK names only the first fault, where pydantic names them all."""

    @cached_property
    def spec(self) -> ToolSpec:  # type: ignore[override]
        schema = _schema_of(self.arguments)
        return ToolSpec(self.name, self.description, _inlined(schema, schema.get("$defs", {}), self.unpublished), False)

    async def call(self, arguments: dict[str, Any], caller: Caller) -> str:
        try:
            parsed = self.arguments.model_validate(arguments)
        except ValidationError as error:
            raise Refusal("\n".join(problems(error)[:50])) from None
        return await self.run(parsed, caller)

    @abstractmethod
    async def run(self, arguments: A, caller: Caller) -> str: ...


class _WithoutNoise(GenerateJsonSchema):
    """Every byte of a schema is in every request, so titles, empty defaults and "or null" are left out."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: Any) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> dict[str, Any]:
        return super().default_schema(schema) if schema.get("default") else self.generate_inner(schema["schema"])

    def model_schema(self, schema: Any) -> dict[str, Any]:
        return {
            key: value for key, value in super().model_schema(schema).items() if key not in ("title", "description")
        }

    def sort(self, value: dict[str, Any], parent_key: str | None = None) -> dict[str, Any]:
        return value


@cache
def _schema_of(arguments: type[BaseModel]) -> dict[str, Any]:
    return arguments.model_json_schema(schema_generator=_WithoutNoise)


def _inlined(schema: Any, definitions: Mapping[str, Any], unpublished: Collection[str]) -> Any:
    """Some models' APIs take no `$ref`, so each definition is written out where it is used."""
    if not isinstance(schema, dict):
        return schema
    whole = definitions.get(schema.get("$ref", "").rpartition("/")[2], {}) | schema
    return {
        key: {name: _inlined(one, definitions, unpublished) for name, one in value.items()}
        if key == "properties"
        else _inlined(value, definitions, unpublished)
        for key, value in whole.items()
        if key not in ("$ref", "$defs", *unpublished)
        and (key, value) not in (("additionalProperties", True), ("additionalProperties", False), ("items", {}))
    }
