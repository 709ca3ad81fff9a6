"""Reads a Task's or Job's JSON Schema: its fields, their defaults, and whether a value fits one."""

from collections.abc import Mapping
from typing import Any

from jsonschema import Draft202012Validator

from axonx_bot.plugin.formulas import FORMAT

type Schema = Mapping[str, Any]

BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def fields(schema: Schema, root: Schema | None = None) -> dict[str, dict[str, Any]]:
    """Gives an object's properties, each with its reference followed and "or null" taken off."""
    return {name: _plain(field, root or schema) for name, field in schema.get("properties", {}).items()}


def formula_names(schema: Schema) -> list[str]:
    return [name for name, field in fields(schema).items() if field.get("format") == FORMAT]


def with_defaults(values: Mapping[str, Any], schema: Schema, hidden: object = None) -> dict[str, Any]:
    """Fills in the defaults at every depth. `hidden` stands in for a default that is not published."""

    def fill(value: Any, field: Schema) -> Any:
        if not isinstance(value, list | dict):
            return value
        field = _branch(value, field, schema)
        if isinstance(value, list):
            return [fill(item, _plain(field.get("items"), schema)) for item in value]
        known, other = fields(field, schema), _plain(field.get("additionalProperties"), schema)
        whole = dict(value)
        for name, inner in known.items():
            if "default" in inner:
                whole.setdefault(name, inner["default"])
            elif hidden:
                whole.setdefault(name, hidden)
        return {name: fill(item, known.get(name, other)) for name, item in whole.items()}

    return dict(fill(dict(values), schema))


def field_of(key: str | int, field: Schema, root: Schema) -> dict[str, Any]:
    """Gives the field of one item of a list, by its index, or of one value of an object, by its name."""
    if isinstance(key, int):
        first = field.get("prefixItems", ())
        return _plain(first[key] if key < len(first) else field.get("items"), root)
    return _plain(field.get("properties", {}).get(key, field.get("additionalProperties")), root)


def fits(value: Any, field: Schema, root: Schema) -> bool:
    return Draft202012Validator({"$defs": root.get("$defs", {}), **field}).is_valid(value)


def _branch(value: Any, field: Schema, root: Schema) -> Schema:
    """Finds the member of a union that the value fits. Where several fit, their defaults count as not published."""
    fitting = [choice for choice in members(field, root) if fits(value, choice, root)]
    if len(fitting) > 1:
        return {"properties": {name: {} for choice in fitting for name in choice.get("properties", ())}}
    return fitting[0] if fitting else field


def members(field: Schema, root: Schema) -> list[Schema]:
    """Lists the members of a union and of the unions in it. Any other field has none."""
    choices = [_plain(choice, root) for choice in field.get("oneOf") or field.get("anyOf", ())]
    return [member for choice in choices for member in members(choice, root) or [choice]]


def _plain(field: Any, root: Schema) -> dict[str, Any]:
    if not isinstance(field, dict):
        return {}
    choices = [choice for choice in field.get("anyOf", ()) if choice != {"type": "null"}]
    if len(choices) == 1:
        field = {**choices[0], **field}
    return {**root.get("$defs", {}).get(field.get("$ref", "").rpartition("/")[2], {}), **field}
