"""Says which values each varied input may take, to the search and to the policy. Nothing here asks AxonX."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from axonx_bot.actions.attachments import references
from axonx_bot.actions.faults import schema_faults
from axonx_bot.actions.patterns import Quantifier, Unchosen, matches, normalised
from axonx_bot.actions.schemas import Schema, fields, formula_names
from axonx_bot.features.plans.sweep import RESERVED
from axonx_bot.features.studies.settings import AS_OF_DATE, TrialSpec
from axonx_bot.plugin import formulas
from axonx_bot.support.refusals import Refusal, of_fields
from axonx_bot.support.text import literal, literal_start
from axonx_bot.wording import Words

ANY = "any"
MAX_CHOICES = 200
_ENGLISH = Words("en")


class Bound(Unchosen):
    @property
    @abstractmethod
    def examples(self) -> list[Any]:
        """The Task's schema must take each of these."""

    @abstractmethod
    def admit(self, value: Any) -> list[Any]:
        """Gives the value as it would be sent, or nothing if it is out of bounds."""

    @abstractmethod
    def worded(self, words: Words) -> str: ...


@dataclass(frozen=True)
class Choices(Bound):
    values: tuple[Any, ...]

    @property
    def examples(self) -> list[Any]:
        return list(self.values)

    def admit(self, value: Any) -> list[Any]:
        return [one for one in self.values if _spelling(one) == _spelling(value)][:1]

    def worded(self, words: Words) -> str:
        return words("study.one_of", values=literal(list(self.values)))

    def matches(self, pattern: Any, items: Quantifier) -> bool:
        return items(matches(pattern, value, items) for value in self.values)


@dataclass(frozen=True)
class Range(Bound):
    least: float
    most: float
    is_whole: bool

    @property
    def examples(self) -> list[Any]:
        return [self.least, self.most]

    def admit(self, value: Any) -> list[Any]:
        is_within = _is_number(value) and self.least <= value <= self.most
        return [_plain(value)] if is_within and not (self.is_whole and value % 1) else []

    def worded(self, words: Words) -> str:
        return words("study.whole_range" if self.is_whole else "study.range", least=self.least, most=self.most)

    def matches(self, pattern: Any, items: Quantifier) -> bool:
        """A long range cannot be tried value by value, so a pattern that is no plain number might match any of it."""
        if self.is_whole and self.most - self.least < MAX_CHOICES:
            return Choices(tuple(range(int(self.least), int(self.most) + 1))).matches(pattern, items)
        if isinstance(pattern, list):
            return any(self.matches(one, items) for one in pattern)
        if items is all:
            return bool(pattern == "*")
        number = normalised(pattern)
        return self.least <= float(number) <= self.most if isinstance(number, Decimal) else True


@dataclass(frozen=True)
class AnyFormula(Bound):
    @property
    def examples(self) -> list[Any]:
        return ["$close"]

    def admit(self, value: Any) -> list[Any]:
        return [value] if isinstance(value, str) else []

    def worded(self, words: Words) -> str:
        return words("study.any_formula")

    def matches(self, pattern: Any, items: Quantifier) -> bool:
        return items is any or bool(pattern == "*")


class Bounds:
    """Raises Refusal, with a fault for each input, if `vary` does not fit the Task's schema."""

    def __init__(self, trial: TrialSpec, schema: Schema, words: Words = _ENGLISH) -> None:
        self._schema, self._formulas, self._words = schema, formula_names(schema), words
        self.each: dict[str, Bound] = {}
        faults = {}
        for name, written in trial.vary.items():
            try:
                if name in (*RESERVED, "source_tasks", AS_OF_DATE) or any(references(written)):
                    raise words.refusal("study.cannot_vary")
                if name in trial.inputs:
                    raise words.refusal("study.also_fixed")
                self.each[name] = self._read(name, written)
            except Refusal as refusal:
                faults[name] = refusal.reason
        if faults:
            raise of_fields(faults)

    @property
    def example(self) -> dict[str, Any]:
        return {name: bound.examples[0] for name, bound in self.each.items()}

    def check_examples(self) -> None:
        """Refuses bounds that reach past what the Task takes."""
        faults = {
            name: fault
            for name, bound in self.each.items()
            for value in bound.examples
            if (fault := self._fault(name, value))
        }
        if faults:
            raise of_fields(faults)

    def admit(self, asked: Mapping[str, Any]) -> dict[str, Any]:
        """Gives a value for every varied input, or refuses. One that is left out gets the Task's default."""
        words, known, chosen = self._words, fields(self._schema), {}
        faults = {name: words("study.not_varied") for name in asked if name not in self.each}
        for name, bound in self.each.items():
            value = asked.get(name, known.get(name, {}).get("default"))
            if not (admitted := bound.admit(value)):
                key = "study.out_of_bounds" if name in asked else "study.missing"
                faults[name] = words(key, value=literal_start(value, 100), bound=bound.worded(words))
            elif fault := self._fault(name, admitted[0]):
                faults[name] = fault
            else:
                chosen[name] = admitted[0]
        if faults:
            raise of_fields(faults)
        return chosen

    def key(self, chosen: Mapping[str, Any]) -> str:
        """This is the same for two trials that differ only in how they are written."""
        return _spelling(
            {name: formulas.canonical(str(one)) if name in self._formulas else one for name, one in chosen.items()}
        )

    def _fault(self, name: str, value: Any) -> str:
        return schema_faults({name: value}, self._schema, self._words).get(name, "")

    def _read(self, name: str, written: Any) -> Bound:
        match written:
            case str() if written.strip().lower() == ANY:
                if name not in self._formulas:
                    raise self._words.refusal("study.only_formula")
                return AnyFormula()
            case list() if 0 < len(written) <= MAX_CHOICES:
                return Choices(tuple(written))
            case {"min": least, "max": most, **rest} if (
                not rest and _is_number(least) and _is_number(most) and least <= most
            ):
                return Range(_plain(least), _plain(most), fields(self._schema).get(name, {}).get("type") == "integer")
        raise self._words.refusal("study.bad_bound", most=MAX_CHOICES)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _plain(value: Any) -> Any:
    """Writes 2.0 as 2, and puts the keys of a mapping in order."""
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {name: _plain(value[name]) for name in sorted(value)}
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _spelling(value: Any) -> str:
    """Values are compared as JSON, because 1 and true are equal in Python."""
    return literal(_plain(value))
