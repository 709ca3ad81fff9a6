"""Whether a value falls under a rule's pattern. Two spellings that a Task would read alike are one value here."""

from collections.abc import Callable, Iterable
from decimal import Decimal, DecimalException
from fnmatch import fnmatchcase
from typing import Any
from unicodedata import category, normalize

from axonx_bot.approvals.schemas import BOOLEANS

ANYTHING = object()
"""Stands for a value that is not known, and so might match any pattern."""

type Quantifier = Callable[[Iterable[bool]], bool]


def matches(pattern: Any, value: Any, items: Quantifier = any) -> bool:
    """A list of patterns offers a choice. Of a list of values, `any` or `all` of the items must match."""
    if value is ANYTHING:
        return True
    if isinstance(value, list):
        if not value:
            return bool(pattern == [])
        return items(matches(pattern, item, items) for item in value)
    if isinstance(pattern, list):
        return any(matches(choice, value, items) for choice in pattern)
    if isinstance(pattern, dict):
        given = list(value.items()) if isinstance(value, dict) else []
        return all(
            any(_name(key) == _name(name) and matches(wanted, item, items) for name, item in given)
            for key, wanted in pattern.items()
        )
    return fnmatchcase(_fold(value), _fold(pattern)) or _meaning(value) == _meaning(pattern)


def _fold(value: Any) -> str:
    if isinstance(value, float):
        return f"{Decimal(str(value)).normalize():f}"  # 100.0 as 100, and 1e-05 as 0.00001
    text = normalize("NFKC", "null" if value is None else str(value))
    return "".join(char for char in text if category(char) != "Cf").strip().casefold()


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
