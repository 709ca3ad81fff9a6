"""Splits Markdown into pages that Slack accepts.

A code fence or table stays on one page if it fits one. If not, each page gets the fence's markers or the table's
header, so that every page renders by itself.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

PAGE_BYTES = 8000  # Slack is reported to refuse a stream at about 10,500 bytes, steps included
PAGE_BREAKERS = 20  # Slack makes up to two blocks of each heading, rule, table or fence, and allows 50
_FENCE = re.compile(r"( *(?:`{3,}(?=[^`]*$)|~{3,}))")
_TABLE_RULE = re.compile(r" *\|? *:?-+:? *(?:\| *:?-+:? *)*\|? *$")
_BREAKER = re.compile(r" {0,3}(?:#{1,6} |(?:[-*_=] *){3,}$)")


@dataclass
class _Unit:
    lines: list[str]
    head: list[str] = field(default_factory=list)
    """What each of its pages must begin with."""
    tail: list[str] = field(default_factory=list)


def split(text: str, limit: int = PAGE_BYTES) -> list[str]:
    pages: list[list[str]] = [[]]
    size = breakers = 0
    for unit in _units(text.split("\n")):
        for at, part in enumerate(_parts(unit, limit)):
            weight = bool(unit.head or _BREAKER.match(part))
            if at or size + _size(part) > limit + 1 or breakers + weight > PAGE_BREAKERS:
                pages.append([])
                size = breakers = 0
            pages[-1].append(part)
            size, breakers = size + _size(part), breakers + weight
    return [page for page in ("\n".join(lines).lstrip("\n") for lines in pages) if page.strip()]


def _size(*lines: str) -> int:
    return sum(len(line.encode()) + 1 for line in lines)


def _units(lines: list[str]) -> Iterator[_Unit]:
    at = 0
    while at < len(lines):
        line, end = lines[at], at + 1
        if fence := _FENCE.match(line):
            marker = fence[1].strip()
            while end < len(lines) and not (
                lines[end].strip().startswith(marker) and not lines[end].strip().strip(marker[0])
            ):
                end += 1
            end += 1
            yield _Unit(lines[at:end], [line], [fence[1]])
        elif "|" in line and end < len(lines) and "|" in lines[end] and _TABLE_RULE.match(lines[end]):
            while end < len(lines) and "|" in lines[end] and not _FENCE.match(lines[end]):
                end += 1
            yield _Unit(lines[at:end], lines[at : at + 2])
        else:
            yield _Unit([line])
        at = end


def _parts(unit: _Unit, limit: int) -> Iterator[str]:
    if _size(*unit.lines) <= limit + 1:
        yield "\n".join(unit.lines)
        return
    head, tail = (unit.head, unit.tail) if _size(*unit.head, *unit.tail) < limit // 2 else ([], [])
    room, part, size = limit - _size(*head, *tail), list(head), 0
    body = [piece for line in unit.lines[len(head) :] for piece in _cut(line, room)]
    for at, line in enumerate(body):
        is_closing = bool(tail) and at == len(body) - 1 and line.strip() == tail[0].strip()
        if size and size + _size(line) > room + 1 and not is_closing:
            yield "\n".join([*part, *tail])
            part, size = list(head), 0
        part.append(line)
        size += _size(line)
    yield "\n".join(part)


def _cut(line: str, room: int) -> Iterator[str]:
    """A line that is too long for a page, at the end of a sentence or word where there is one."""
    while len(line) * 4 > room and len(line[: room + 1].encode()) > room:
        fits = line[:room].encode()[:room].decode(errors="ignore")
        end = max(fits.rfind(mark, len(fits) * 3 // 4) for mark in " 。，；") + 1 or len(fits)
        yield line[:end]
        line = line[end:]
    yield line
