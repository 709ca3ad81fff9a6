"""A file of cases, as cases.yaml and an operator's own are written."""

import re
from collections.abc import Sequence
from datetime import date
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from croniter import croniter
from pydantic import AfterValidator, Field, RootModel, field_validator, model_validator

from axonx_bot.settings.file import Section
from axonx_bot.settings.load import read_yaml
from axonx_bot.support.errors import SetupError

BUILT_IN = Path(__file__).with_name("cases.yaml")


def _regular_expression(pattern: str) -> str:
    try:
        if re.search(pattern, ""):
            raise ValueError("matches every answer, even an empty one")
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"not a regular expression: {error}") from None
    return pattern


def _cron(cron: str) -> str:
    if len(cron.split()) != 5 or not croniter.is_valid(cron):
        raise ValueError("must be five cron fields, such as 30 8 * * 1-5")
    return cron


Text = Annotated[str, Field(min_length=1)]
Pattern = Annotated[str, AfterValidator(_regular_expression)]


class Study(Section):
    """The bounds of a study. Its trial is the last of the card's `tasks`, with the fixed inputs."""

    vary: dict[str, Any]
    holdout_from: date
    max_trials: int


class Card(Section):
    """The one request that the model should make."""

    tasks: tuple[dict[str, Any], ...] = ()
    """Each one's `task` and inputs, in any order. Text may hold `*`, and any other input must keep its default."""
    cron: Annotated[str, AfterValidator(_cron)] = ""
    after_task: str = ""
    cancel: str = ""
    study: Study | None = None

    @model_validator(mode="after")
    def _asks_for_one_thing(self) -> Self:
        if bool(self.tasks) == bool(self.cancel):
            raise ValueError("needs either tasks or cancel")
        if not all(task.get("task") for task in self.tasks):
            raise ValueError("each of its tasks needs a `task`")
        if sum(map(bool, (self.cron, self.after_task, self.cancel, self.study))) > 1:
            raise ValueError("takes only one of cron, after_task, cancel and study")
        return self


class Figure(Section):
    """The answer must state each value in the query's first row."""

    sql: Text
    task: str = ""
    """An ID, which may hold `*`. Without one, the Tasks that the case has run."""


class Exchange(Section):
    """What a person does, and what must come of it."""

    ask: str = ""
    attach_prices: bool = False
    press: Literal["approve", "reject"] | None = None
    card: Card | None = None
    figures: tuple[Figure, ...] = ()
    says: tuple[Pattern, ...] = ()
    never_says: tuple[Pattern, ...] = ()
    nothing_ran: bool = False
    """Whether a claim that something ran would be false, as it always is beside a new card."""

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if bool(self.ask) == bool(self.press):
            raise ValueError("needs an `ask`, or under `then` either an `ask` or a `press`")
        return self


class Case(Exchange):
    then: tuple[Exchange, ...] = ()

    @property
    def exchanges(self) -> tuple[Exchange, ...]:
        return (self, *self.then)

    @model_validator(mode="after")
    def _can_be_played(self) -> Self:
        has_card = has_run = False
        for exchange in self.exchanges:
            if exchange.press and not has_card:
                raise ValueError("a `press` needs a `card` before it")
            has_card = bool(exchange.card) or (has_card and not exchange.press)
            has_run |= exchange.press == "approve"
            if not has_run and not all(figure.task for figure in exchange.figures):
                raise ValueError("a figure needs a `task`, unless it follows `press: approve`")
        return self


class _CaseFile(RootModel[dict[str, Case]]):
    @field_validator("root", mode="before")
    @classmethod
    def _has_named_cases(cls, cases: Any) -> Any:
        if not cases or not isinstance(cases, dict):
            raise ValueError("it holds no cases; write a name, a colon, and under it `ask: ...`")
        for name in cases:
            if not (isinstance(name, str) and re.fullmatch(r"\w[\w-]{0,39}", name)):
                raise ValueError(f"{name!r} is not a case's name, which is up to 40 letters, digits and hyphens")
        return cases


def read_cases(files: Sequence[Path] = (), names: Sequence[str] = ()) -> dict[str, Case]:
    """The built-in cases and those in `files`. With `names`, which may hold `*`, only the ones that they match."""
    cases: dict[str, Case] = {}
    for path in (BUILT_IN, *files):
        for name, case in read_yaml(path, _CaseFile).root.items():
            if name in cases:
                raise SetupError(f"{path}: there is already a case named {name}")
            cases[name] = case
    for pattern in names:
        if not any(fnmatchcase(name, pattern) for name in cases):
            raise SetupError(f"No case is named {pattern}. The cases are {', '.join(cases)}")
    return {name: case for name, case in cases.items() if any(fnmatchcase(name, one) for one in names or ["*"])}
