"""Says in plain sentences what is wrong with each argument of a Task or a Job."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby, islice
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, ValidationError

from axonx_bot.actions.schemas import Schema
from axonx_bot.plugin import formulas
from axonx_bot.support.text import literal, literal_start, shorten, visible
from axonx_bot.wording import Words

MAX_FAULTS = 50
TYPE_PHRASES = {
    "string": "schema.text",
    "integer": "schema.whole_number",
    "number": "schema.number",
    "boolean": "schema.true_or_false",
    "array": "schema.list",
    "object": "schema.mapping",
    "null": "schema.null",
}
_LIMIT_PHRASES = {
    "minimum": "schema.minimum",
    "maximum": "schema.maximum",
    "exclusiveMinimum": "schema.above",
    "exclusiveMaximum": "schema.below",
    "multipleOf": "schema.multiple",
    "minLength": "schema.min_length",
    "maxLength": "schema.max_length",
    "pattern": "schema.pattern",
    "minItems": "schema.min_items",
    "maxItems": "schema.max_items",
    "minProperties": "schema.min_items",
    "maxProperties": "schema.max_items",
    "uniqueItems": "schema.unique",
}
_WRONG_KIND = ("type", "enum", "const")
_PYDANTIC_ERROR = re.compile(r"\n(?:(\S+)\n)?  (?:Value error, |Assertion failed, )?(\S(?:.|\n(?=\S))*?) \[type=")
_FORMATS = FormatChecker(formats=())
_FORMATS.checks(formulas.FORMAT, formulas.FormulaError)(
    lambda text: not isinstance(text, str) or bool(formulas.parse(text))
)

type _Fault = tuple[tuple[str | int, ...], str]
"""A fault is the path to a value, and a sentence about that value."""


def schema_faults(values: Mapping[str, Any], schema: Schema, words: Words) -> dict[str, str]:
    """Says what is wrong with each argument. A fault of no single argument is under the empty name."""
    errors = islice(Draft202012Validator(schema, format_checker=_FORMATS).iter_errors(dict(values)), MAX_FAULTS)
    by_path: dict[tuple[str | int, ...], str] = {}
    for path, sentence in islice(_faults(errors, words), MAX_FAULTS):
        by_path.setdefault(path, sentence)
    faults: dict[str, str] = {}
    for path, sentence in by_path.items():
        name = visible(shorten(str(path[0]), 200)) if path else ""
        places = [words("schema.item", number=at + 1) if isinstance(at, int) else visible(at) for at in path[1:]]
        faults[name] = shorten(f"{faults.get(name, '')} {': '.join([*places, sentence])}".strip(), 500)
    return faults


def validation_faults(error: str) -> dict[str, str]:
    """Reads the faults that a Task's own validators found, which AxonX passes on as pydantic prints them."""
    faults: dict[str, str] = {}
    for path, message in _PYDANTIC_ERROR.findall(error) if error.startswith("ValidationError") else ():
        name, _, inner = path.partition(".")
        text = f"{inner}: {message}" if inner else message
        faults[name] = f"{faults[name]}; {text}" if name in faults else text
    return faults


def _faults(errors: Iterable[ValidationError], words: Words) -> Iterator[_Fault]:
    for error in errors:
        path, keyword = tuple(error.absolute_path), str(error.validator)
        limit: Any = error.validator_value
        given: Any = error.instance
        if keyword == "required":
            yield from (((*path, name), words("schema.required")) for name in limit if name not in given)
        elif keyword == "additionalProperties":
            yield from _unknown_names(error, words)
        elif isinstance(error.cause, formulas.FormulaError):
            yield path, visible(error.cause.worded(words))
        elif keyword in _WRONG_KIND:
            yield path, _wrong_kind([error], words)
        elif keyword in ("anyOf", "oneOf") and error.context:
            yield from _union_faults(error, words)
        else:
            phrase = _LIMIT_PHRASES.get(keyword, "schema.other")
            yield path, words(phrase, value=literal_start(given, 100), limit=limit)


def _unknown_names(error: ValidationError, words: Words) -> Iterator[_Fault]:
    """Only the first of them lists the names that there are."""
    schema: Any = error.schema
    given: Any = error.instance
    known, patterns = schema.get("properties", ()), schema.get("patternProperties", ())
    unknown = [name for name in given if name not in known and not any(re.search(one, name) for one in patterns)]
    for at, name in enumerate(unknown):
        phrase = "schema.unknown_of" if known and not at else "schema.unknown"
        yield (*error.absolute_path, name), words(phrase, names=", ".join(known))


def _union_faults(error: ValidationError, words: Words) -> Iterator[_Fault]:
    """Gives the faults under the member that the value comes closest to, or else says what the members take."""
    branches = [list(errors) for _, errors in groupby(error.context, lambda one: one.relative_schema_path[0])]
    mismatches = [
        next((one for one in branch if one.validator in _WRONG_KIND and not one.relative_path), None)
        for branch in branches
    ]
    if near := [branch for branch, mismatch in zip(branches, mismatches, strict=True) if not mismatch]:
        # A `const` that fails is most often the tag that tells the members apart.
        closest = min(near, key=lambda branch: (any(one.validator == "const" for one in branch), len(branch)))
        yield from _faults(closest, words)
    else:
        yield tuple(error.absolute_path), _wrong_kind([one for one in mismatches if one], words)


def _wrong_kind(errors: list[ValidationError], words: Words) -> str:
    wanted: list[str] = []
    types: list[str] = []
    for error in errors:
        limit: Any = error.validator_value
        if error.validator == "type":
            types += [limit] if isinstance(limit, str) else limit
        else:
            wanted += map(literal, limit if error.validator == "enum" else [limit])
    wanted += [words(TYPE_PHRASES[kind]) for kind in types if kind != "null" or len(types) + len(wanted) == 1]
    given, path = errors[0].instance, errors[0].absolute_path
    value, takes_numbers = literal_start(given, 100), "integer" in types or "number" in types
    if takes_numbers and isinstance(given, str):
        if re.fullmatch(r"[+-]?[\d.]+[eE]\+?\d{3,}", given.strip()):
            return words("schema.too_large", value=value)
        if path and isinstance(path[-1], int) and re.search(r"\d[\s;；]+[\d.+-]", given):
            return words("schema.needs_commas", value=value, wanted=wanted[0])
    return words("schema.is_not", value=value, wanted=words("schema.or").join(dict.fromkeys(wanted)))
