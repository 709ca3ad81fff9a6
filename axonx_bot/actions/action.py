"""What every action has. Other code asks an action these questions, and never which kind it is.

An action begins as a draft, which is enough to find its rule. `prepare` pins it to what is in AxonX, and the card
shows that. Coroutines raise ServiceError where AxonX gives no answer.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, ClassVar, Self

from axonx_bot.actions.schemas import fields, with_defaults
from axonx_bot.service import Service, Status
from axonx_bot.support.refusals import Refusal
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
    """A Task whose results another one reads."""

    task_id: str
    run_id: str = ""
    """Empty while the bot has yet to start it, or to see it end."""
    request_id: int | None = None
    """The request that starts it, where that is another one."""
    is_awaited: bool = False


type Requested = Mapping[tuple[str, str], int | None]
"""The Tasks that the bot is to run or is running, by target and ID, each with its request or None for this one."""
type Outcome = Accepted | Refusal | Unknown


@dataclass(frozen=True, kw_only=True)
class Action:
    job: str
    target: str = ""
    """Empty for the service's own machine."""
    arguments: dict[str, Any]
    schema: dict[str, Any] = field(default_factory=dict)
    sources: tuple[Source, ...] = ()

    runs_in_turn: ClassVar[bool] = False
    """Whether the agent's process runs it, inside the turn that waits for it."""
    may_hide_defaults: ClassVar[bool] = False
    """Whether an argument that is left out can get a value that the schema does not give."""
    has_output: ClassVar[bool] = False
    """Whether its answer is the result that was wanted, which the agent should then pass on."""
    can_become_obsolete: ClassVar[bool] = False
    """Whether `recheck` can come to refuse it for good while it is still pending."""
    starts_task: ClassVar[bool] = False
    needs_named_rule: ClassVar[bool] = False
    """Whether only a rule that names its `job` applies to it, and no default terms."""

    @property
    def task_id(self) -> str:
        return ""

    @property
    def affected_run(self) -> str:
        """The existing run that it would stop or erase."""
        return ""

    @property
    def erases_results(self) -> bool:
        return False

    @property
    def is_editable(self) -> bool:
        return bool(fields(self.schema))

    @property
    def meaning(self) -> dict[str, Any]:
        """What the arguments ask for, which is the same whether a default is stated or not."""
        return with_defaults(self.arguments, self.schema)

    @property
    def fingerprint(self) -> str:
        return sha256(json.dumps([self.job, self.target, self.meaning], sort_keys=True).encode()).hexdigest()

    def repeats(self, earlier: "Action") -> bool:
        """Whether this draft or action asks for what an earlier action does, apart from what the bot filled in."""
        return (self.job, self.target, self.meaning) == (earlier.job, earlier.target, earlier.meaning)

    def without_chosen_name(self) -> Self:
        """Without a name that the bot made up for it."""
        return self

    def as_edit_of(self, old: "Action") -> Self:
        return self

    def replaced_inputs(self, status: Status) -> dict[str, Any]:
        """The values that its run has in place of those that the card showed."""
        return {}

    async def with_schema(self, service: Service) -> Self:
        """With the schema that describes its arguments, where that is not the Job's own."""
        return self

    async def prepare(
        self, service: Service, words: Words, names: Iterator[str], requested: Requested
    ) -> Self | Refusal:
        """`names` offers names for a Task that has none."""
        return self

    async def recheck(self, service: Service, words: Words) -> Refusal | None:
        """Whether sending it now would do something that the card did not show."""
        return None

    async def send(self, service: Service, words: Words) -> Accepted | Refusal:
        raise NotImplementedError

    async def recover(self, service: Service, words: Words) -> Outcome | None:
        """What a send with no answer did, or None while that may yet show."""
        return Unknown()
