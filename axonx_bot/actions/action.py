"""Defines what every action has. Other code asks an action these questions, and never which kind it is.

An action begins as a draft, which is enough to find its rule. `prepare` pins it to what is in AxonX, and the card
shows that. Coroutines raise Refusal to say no, and ServiceError where AxonX gives no answer.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from hashlib import sha256
from typing import Any, ClassVar, Self

from axonx_bot.actions.attachments import Attached, StoredFiles, with_texts
from axonx_bot.actions.schemas import fields, formula_names, with_defaults
from axonx_bot.blockkit.arguments import argument_lines, brief_arguments, whole_arguments
from axonx_bot.blockkit.blocks import Block
from axonx_bot.service import RunRef, Service, Status
from axonx_bot.support.redaction import Redactor
from axonx_bot.wording import Words


@dataclass(frozen=True)
class Accepted:
    started_run: str = ""
    output: str = ""


class Unknown:
    """It was sent, and nothing will ever show whether it ran."""


class SourceRunning(Exception):
    """It cannot be sent yet. The message says why, in words fit to show."""


@dataclass(frozen=True)
class Source:
    """A source is a Task whose results another one reads."""

    task_id: str
    run_id: str = ""
    """This is empty while the bot has yet to start the source, or to see it end."""
    request_id: int | None = None
    """This is the request that starts the source, if that is another one."""
    is_awaited: bool = False
    short_name: str = ""
    """This is set if it was asked for as one particular run, and not as whichever run has the Task ID."""


@dataclass(frozen=True)
class Resources:
    service: Service
    files: StoredFiles
    words: Words


@dataclass(frozen=True)
class Resolved:
    """Holds a Job's machine and arguments, with a Task ID in place of each other name of a run."""

    machine: object
    arguments: dict[str, Any]
    sources: tuple[Source, ...] = ()
    """These were given by their short names, so no other run of the same Task ID will do."""


type Requested = Mapping[RunRef, int | None]
"""This maps each Task that the bot is to run, or is running, to its request's number. None is the request in hand."""

ACTION_TYPES: dict[str, type["Action"]] = {}
"""A stored step is read back as the subclass whose `kind` it has."""


@dataclass(frozen=True, kw_only=True)
class Action:
    kind: str = ""
    job: str
    target: str = ""
    """This is empty for the service's own machine."""
    arguments: dict[str, Any]
    schema: dict[str, Any] = field(default_factory=dict)
    sources: tuple[Source, ...] = ()
    attachments: tuple[Attached, ...] = ()
    """These are the bytes for which each `attachment:NAME` in its arguments stands."""

    is_in_catalog: ClassVar[bool] = False
    """If true, it is a Job of AxonX's, and is checked against the catalog once more before it is sent."""
    runs_in_turn: ClassVar[bool] = False
    """If true, the agent's process runs it, inside the turn that waits for it."""
    may_hide_defaults: ClassVar[bool] = False
    """If true, an argument that is left out can get a value that the schema does not give."""
    has_output: ClassVar[bool] = False
    """If true, its answer is the result that was wanted, which the agent should then pass on."""
    can_become_obsolete: ClassVar[bool] = False
    """If true, `recheck` can come to refuse it for good while it is still pending."""
    starts_task: ClassVar[bool] = False
    needs_named_rule: ClassVar[bool] = False
    """If true, only a rule that names its `job` applies to it, and no default terms do."""

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            ACTION_TYPES[cls.kind] = cls

    @property
    def task_id(self) -> str:
        return ""

    @property
    def ref(self) -> RunRef:
        """Names the Task that the action is about, without a run ID."""
        return RunRef(self.target, self.task_id)

    @property
    def affected_run(self) -> str:
        """Gives the ID of the existing run that the action would stop or erase."""
        return ""

    @property
    def erases_results(self) -> bool:
        return False

    @property
    def may_erase(self) -> list[str]:
        """Gives the IDs of other Tasks that it may erase, which cannot be known for sure until it runs."""
        return []

    @property
    def is_editable(self) -> bool:
        return bool(fields(self.schema))

    @property
    def meaning(self) -> dict[str, Any]:
        """Gives what the arguments ask for, which is the same whether a default is stated or not."""
        return with_defaults(self.arguments, self.schema)

    @property
    def fingerprint(self) -> str:
        return sha256(json.dumps([self.job, self.target, self.meaning], sort_keys=True).encode()).hexdigest()

    def repeats(self, earlier: "Action") -> bool:
        """Tells whether this asks for the same as an earlier action, apart from what the bot filled in."""
        return (self.job, self.target, self.meaning) == (earlier.job, earlier.target, earlier.meaning)

    @property
    def audited_arguments(self) -> dict[str, Any]:
        """Gives the arguments with each attachment's hash after its name."""
        hashed = {file.reference: f"{file.reference} sha256:{file.sha256}" for file in self.attachments}
        return self.with_paths(hashed).arguments

    def with_paths(self, paths: Mapping[str, str]) -> Self:
        """Puts a path in place of each reference to an attachment."""
        return (
            replace(self, arguments=with_texts(self.arguments, lambda text: paths.get(text, text))) if paths else self
        )

    def without_chosen_name(self) -> Self:
        """Removes a Task name that the bot made up."""
        return self

    def as_edit_of(self, old: "Action") -> Self:
        return self

    def replaced_inputs(self, status: Status) -> dict[str, Any]:
        """Gives the values that its run has in place of those that the card showed."""
        return {}

    def draw(self) -> tuple[list[Block], bool]:
        """Gives its blocks on a card, and whether they leave out anything that `draw_whole` has."""
        return brief_arguments(self.arguments, uncut=formula_names(self.schema))

    def draw_whole(self) -> list[Block]:
        return whole_arguments(self.arguments)

    def default_lines(self, redactor: Redactor) -> list[str]:
        """Lists the defaults that will apply, except empty ones. Nobody chose to show them, so they are redacted."""
        unstated = dict(_added("", self.arguments, with_defaults(self.arguments, self.schema)))
        return [redactor.log(line) for line in argument_lines(unstated)]

    async def with_schema(self, service: Service) -> Self:
        """Adds the schema that describes its arguments, where that is not the Job's own."""
        return self

    async def prepare(self, using: Resources, names: Iterator[str], requested: Requested) -> Self:
        """`names` offers names for a Task that has none."""
        return self

    async def recheck(self, using: Resources) -> None:
        """Refuses if sending it now would do something that the card did not show."""

    async def send(self, using: Resources) -> Accepted:
        raise NotImplementedError

    async def recover(self, using: Resources) -> Accepted | Unknown | None:
        """Finds what a send with no answer did. It gives None while that may yet show."""
        return Unknown()


def _added(path: str, stated: Any, whole: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(stated, list):
        stated, whole = dict(enumerate(stated)), dict(enumerate(whole))
    for name, value in whole.items() if isinstance(stated, dict) else ():
        if name in stated:
            yield from _added(f"{path}{name}.", stated[name], value)
        elif value not in (None, "", {}):
            yield f"{path}{name}", value
