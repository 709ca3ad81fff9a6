"""What a feature is given, and what it gives back. Each folder here is one feature, with a `setup(context)`."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol, Self

from axonx_bot.agent import Pool
from axonx_bot.blockkit.interactions import Form, Handler, Press, Verb
from axonx_bot.conversation.tools.tool import Tool
from axonx_bot.gate import Gate
from axonx_bot.gate.kinds import RequestKind
from axonx_bot.ops.waits import WaitSource
from axonx_bot.runs.index import RunIndex
from axonx_bot.runs.runs import Runs
from axonx_bot.runs.watcher import Subscriber
from axonx_bot.service import Service
from axonx_bot.settings import BotFile, Settings
from axonx_bot.slack.chat import SlackChat
from axonx_bot.slack.home import HomeSection
from axonx_bot.slack.output.sender import CardDrawers
from axonx_bot.slack.threads import CommandThreads
from axonx_bot.store import Store
from axonx_bot.support.redaction import Redactor
from axonx_bot.support.workers import Lanes
from axonx_bot.wording import Words

type Lines = Callable[[Words], list[str]]
"""This gives lines of markup, in the thread's language or in English for the model."""


class Remarks:
    """Lets a feature add lines to what one below it posts: a verdict's `Judgement`, or a plan's ended `Request`."""

    def __init__(self) -> None:
        self._makers: list[tuple[type, Callable[[Any], Awaitable[Lines]]]] = []

    def add[T](self, about: type[T], make: Callable[[T], Awaitable[Lines]]) -> None:
        self._makers.append((about, make))

    async def on(self, subject: object) -> Lines:
        made = [await make(subject) for about, make in self._makers if isinstance(subject, about)]
        return lambda words: [line for lines in made for line in lines(words)]


@dataclass(frozen=True)
class Context:
    settings: Settings
    store: Store
    service: Service
    runs: Runs
    index: RunIndex
    gate: Gate
    slack: SlackChat
    threads: CommandThreads
    redactor: Redactor
    words: Words
    remarks: Remarks = field(default_factory=Remarks)
    pool: Pool | None = None
    """This lends sessions of the model. It is None where no worker runs, as in `doctor`."""

    def file[F: BotFile](self, model: type[F]) -> F:
        """Gives axonx-bot.yaml as a feature's own model of it, which has that feature's keys."""
        assert isinstance(self.settings.file, model)
        return self.settings.file


type Finding = tuple[Literal["FAIL", "note"], str, str]
"""This is a line for `doctor`: its verdict, the setting that it is about, and a sentence."""


@dataclass(frozen=True, kw_only=True)
class Feature:
    """Where two features use one name for a kind, a tool, a verb or a check, the later in the list has it."""

    kinds: Sequence[RequestKind] = ()
    tools: Sequence[Tool] = ()
    buttons: Mapping[str, Handler[Press]] = field(default_factory=dict)
    forms: Mapping[str, Handler[Form]] = field(default_factory=dict)
    verbs: Mapping[str, Verb] = field(default_factory=dict)
    workers: Sequence[Lanes[Any]] = ()
    home: Sequence[HomeSection] = ()
    cards: CardDrawers = field(default_factory=dict)
    subscribers: Sequence[Subscriber] = ()
    """These hear of every run that ends, whoever started it."""
    waits: Sequence[WaitSource] = ()
    """The owner of each wait that these list is told if it lasts."""
    checks: Mapping[str, Callable[[], Awaitable[list[Finding]]]] = field(default_factory=dict)

    def __or__(self, later: Self) -> Self:
        def joined(ours: Any, theirs: Any) -> Any:
            return {**ours, **theirs} if isinstance(ours, Mapping) else [*ours, *theirs]

        return replace(self, **{name: joined(ours, getattr(later, name)) for name, ours in vars(self).items()})


class FeatureModule(Protocol):
    """A feature's `__init__.py` has these two names."""

    @property
    def File(self) -> type[BotFile]:
        """Its model of axonx-bot.yaml, which is BotFile itself if it has no settings."""

    def setup(self, context: Context) -> Feature: ...
