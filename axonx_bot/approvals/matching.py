"""Whether a value falls under a rule's pattern. Two spellings that a Task would read alike are one value here."""

import posixpath
from collections.abc import Callable, Hashable, Iterable
from decimal import Decimal, DecimalException
from fnmatch import fnmatchcase
from typing import Any
from unicodedata import category, normalize

from axonx_bot.approvals.schemas import BOOLEANS

ANYTHING = object()
"""Stands for a value that is not known, and so might match any pattern."""

type Quantifier = Callable[[Iterable[bool]], bool]


def matches(pattern: Any, value: Any, items: Quantifier = any) -> bool:
    """A list of patterns offers a choice. Of a value's items or readings, `any` or `all` must match."""
    if value is ANYTHING:
        return True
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
    return items(fnmatchcase(read(value), read(pattern)) for read in (_fold, _as_path))


def essence(value: Any) -> Hashable:
    """What is left of a value however a Task sorts, trims or coerces it."""
    if isinstance(value, str) and "," in value:
        value = value.split(",")
    if isinstance(value, list):
        return frozenset(map(essence, value))
    if isinstance(value, dict):
        return frozenset((name, essence(item)) for name, item in value.items())
    return _meaning(_as_path(value))


def _fold(value: Any) -> str:
    if isinstance(value, float):
        return f"{Decimal(str(value)).normalize():f}"  # 100.0 as 100, and 1e-05 as 0.00001
    text = normalize("NFKC", "null" if value is None else str(value))
    return "".join(char for char in text if category(char) != "Cf").strip().casefold()


def _as_path(value: Any) -> str:
    text = _fold(value)
    return posixpath.normpath(text) if "/" in text else text


def _name(key: Any) -> str:
    return _fold(key).replace("-", "_")


def _meaning(value: Any) -> Decimal | str:
    """So that 1, 1.0, "1", true and "yes" are one value, as they are to a Task that coerces its inputs."""
    text = _fold(value)
    try:
        number = Decimal(BOOLEANS.get(text, text))
    except DecimalException:
        return text
    return number if number.is_finite() else text
