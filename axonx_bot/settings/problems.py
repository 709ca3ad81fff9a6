"""Turns a parser's error into one line that names the key or the line, and quotes no value that might be secret."""

import yaml
from pydantic import ValidationError

_PLAIN = {
    "extra_forbidden": "unknown key",
    "tuple_type": "must be a list, such as [a, b]",
    "model_type": "must hold `key: value` pairs",
    "dict_type": "must hold `key: value` pairs",
}


def first_problem(error: ValidationError) -> str:
    return problems(error)[0]


def problems(error: ValidationError) -> list[str]:
    lines = []
    for problem in error.errors():
        key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"]).lstrip(".")
        message = _PLAIN.get(problem["type"], problem["msg"].removeprefix("Value error, "))
        lines.append(f"{key}: {message}" if key else message)
    return lines


def yaml_problem(error: yaml.YAMLError) -> str:
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        hint = "; put a value that starts with * in quotes" if "alias" in f"{error.context} {error.problem}" else ""
        return f"line {error.problem_mark.line + 1}: {error.problem}{hint}"
    return "not valid YAML; it may hold a control character"
