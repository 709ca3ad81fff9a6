"""Reads the labelled messages that `routes check` scores."""

import csv
import io
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from axonx_bot.support.errors import SetupError
from axonx_bot.support.nesting import TooDeep, load_json
from axonx_bot.support.text import fold

MAX_MESSAGES = 10_000
COLUMNS = {"text", "route"}


@dataclass(frozen=True)
class Labelled:
    line: int
    text: str
    route: str


def read_labelled(path: Path, routes: Collection[str]) -> list[Labelled]:
    known = {fold(name): name for name in routes}
    messages = []
    try:
        content = path.read_text(encoding="utf-8-sig")
        for line, row in (_json_rows if path.suffix.lower() in (".jsonl", ".ndjson") else _csv_rows)(content):
            text, route = str(row.get("text") or "").strip(), fold(str(row.get("route") or ""))
            if not text or not route:
                raise ValueError(f"line {line} needs both a text and a route")
            if route not in known:
                raise ValueError(f"line {line}: no route is named {route!r}; the routes are {', '.join(routes)}")
            messages.append(Labelled(line, text, known[route]))
    except UnicodeError as error:
        raise SetupError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except (ValueError, csv.Error) as error:
        raise SetupError(f"{path}: {error}") from error
    if not 0 < len(messages) <= MAX_MESSAGES:
        raise SetupError(f"{path}: it has {len(messages)} messages, and needs 1 to {MAX_MESSAGES}")
    return messages


def _json_rows(content: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(content.split("\n"), start=1):
        if line.strip():
            try:
                yield number, {fold(key): value for key, value in load_json(line).items()}
            except TooDeep as error:
                raise ValueError(f"line {number} is {error}") from None
            except (ValueError, AttributeError):
                raise ValueError(f"line {number} is not a JSON object") from None


def _csv_rows(content: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """The header is the first row that names both columns, and it shows which separator the spreadsheet used."""
    for separator in ",;\t":
        reader = csv.reader(io.StringIO(content), delimiter=separator, skipinitialspace=True, strict=True)
        first_lines = content.split("\n", 20)[:20]
        if not any({fold(cell).strip('"') for cell in line.split(separator)} >= COLUMNS for line in first_lines):
            continue
        header = next((names for row in reader if set(names := list(map(fold, row))) >= COLUMNS), [])
        for row in reader:
            if any(cell.strip() for cell in row[len(header) :]):
                raise ValueError(f"line {reader.line_num} has more cells than the header; put its text in quotes")
            if any(cell.strip() for cell in row):
                yield reader.line_num, dict(zip(header, row, strict=False))
        return
    raise ValueError("it needs a header row with the columns text and route")
