"""Matches a value against a rule's pattern. Two spellings that a Task would read alike are one value here."""

import posixpath
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable
from decimal import Decimal, DecimalException
from fnmatch import fnmatchcase
from typing import Any

from axonx_bot.actions.schemas import BOOLEANS
from axonx_bot.support.text import fold

ANYTHING = object()
"""Stands for a value that is not known, and so might match any pattern."""

type Quantifier = Callable[[Iterable[bool]], bool]


class Unchosen(ABC):
    """Stands for every value that an argument may be given later, within bounds that people approve now."""

    @abstractmethod
    def matches(self, pattern: Any, items: Quantifier) -> bool:
        """With `any`, it must say yes if a value could match. With `all`, it may say yes only if each one does."""


def matches(pattern: Any, value: Any, items: Quantifier = any) -> bool:
    """A list of patterns offers a choice. Of a value's items or readings, `any` or `all` must match."""
    if value is ANYTHING:
        return True
    if isinstance(value, Unchosen):
        return value.matches(pattern, items)
    if isinstance(value, list):
        if not value:
            return bool(pattern == [])
        return items(matches(pattern, item, items) for item in value)
    # Tasks often take a list as text, as AxonX's own `source_tasks` and `datasets` do.
    is_listing = isinstance(value, str) and "," in value
    if is_listing and matches(pattern, value.split(","), items):
        return True
    if isinstance(pattern, list):
        return any(matches(choice, value, items) for choice in pattern)
    if isinstance(pattern, dict):
        given = list(value.items()) if isinstance(value, dict) else []
        return all(
            any(_name(key) == _name(name) and matches(wanted, item, items) for name, item in given)
            for key, wanted in pattern.items()
        )
    if _meaning(value) == _meaning(pattern):
        return True
    if value is None or (is_listing and items is all):
        return False
    return items(fnmatchcase(read(value), read(pattern)) for read in (_as_text, _as_path))


def normalised(value: Any) -> Hashable:
    """Gives a form of the value that stays the same when a Task sorts, trims or coerces it."""
    if isinstance(value, str) and "," in value:
        value = value.split(",")
    if isinstance(value, list):
        return frozenset(map(normalised, value))
    if isinstance(value, dict):
        return frozenset((name, normalised(item)) for name, item in value.items())
    return _meaning(_as_path(value))


def _as_text(value: Any) -> str:
    if isinstance(value, float):
        return f"{Decimal(str(value)).normalize():f}"  # 100.0 as 100, and 1e-05 as 0.00001
    return fold("null" if value is None else str(value))


def _as_path(value: Any) -> str:
    text = _as_text(value)
    return posixpath.normpath(text) if "/" in text else text


def _name(key: Any) -> str:
    return _as_text(key).replace("-", "_")


def _meaning(value: Any) -> Decimal | str:
    """Reads 1, 1.0, "1", true and "yes" as one value, as a Task that coerces its inputs does."""
    text = _as_text(value)
    try:
        number = Decimal(BOOLEANS.get(text, text))
    except DecimalException:
        return text
    return number if number.is_finite() else text
