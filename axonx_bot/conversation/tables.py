"""Shows the model a long table by its columns and first rows. It runs in a child process, so this imports little."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from itertools import chain, islice
from pathlib import Path

from axonx_bot.support.text import shorten

WHOLE_BYTES = 4096
"""A table up to this size is shown whole."""
FIRST_LINES = 11
LAST_LINES = 2
LINE_BYTES = 300
HEADER_BYTES = 1000
SAMPLE_LINES = 200
_NUMBER = re.compile(r"[-+$€£¥(]*\d[\d.,/:eE+T -]*[%)]?")


def is_table(lines: Sequence[str]) -> bool:
    """Nearly all lines have the same number of cells, and most cells are numbers or dates, unlike a log's."""
    sample = [line[:10_000] for line in lines[:SAMPLE_LINES] if line.strip()]
    for separator in ",;\t|":
        try:
            rows = list(csv.reader(sample, delimiter=separator))
        except csv.Error:
            continue
        [(width, count)] = Counter(map(len, rows)).most_common(1) or [(0, 0)]
        if width > 1 and count >= 0.9 * len(rows) and _share_of_numbers(chain(*rows)) > 0.5:
            return True
    return False


def first_rows(lines: Sequence[str], is_whole: bool = True) -> str:
    """Gives the first lines and, of a whole table, also the last, which show where its dates end."""
    lines = [line for line in lines if line.strip()]
    first, rest = _narrowed(lines[:FIRST_LINES]), lines[FIRST_LINES:]
    if not is_whole:
        return "\n".join([*first, "[the other lines are left out, so no figure of the whole table can be stated]"])
    gap = [f"[{len(rest) - LAST_LINES:,} of {len(lines):,} lines left out]"] if len(rest) > LAST_LINES else []
    return "\n".join([*first, *gap, *(_cut(line, LINE_BYTES) for line in rest[-LAST_LINES:])])


def abridged_sheet(lines: Iterator[str]) -> Iterator[str]:
    """Ends a sheet after its first rows if it is a long table of numbers. Its lines are CSV."""
    sample = list(islice(lines, SAMPLE_LINES))
    is_long = len(sample) == SAMPLE_LINES or (len(sample) > FIRST_LINES and sum(map(len, sample)) > WHOLE_BYTES)
    # A row of a sheet ends at its last filled cell, so the rows need not be equally wide.
    if is_long and _share_of_numbers(",".join(sample).split(",")) > 0.25:
        yield first_rows([line.rstrip("\n") for line in sample], is_whole=False) + "\n"
    else:
        yield from sample
        yield from lines


def parquet_rows(path: Path) -> str:
    import duckdb

    with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as db:
        table = db.read_parquet(str(path))
        [(count,)] = table.count("*").fetchall()
        rows = table.limit(FIRST_LINES - 1).select("COLUMNS(*)::VARCHAR").fetchall()
        header = [f"{name} ({kind})" for name, kind in zip(table.columns, table.types, strict=True)]
    lines = []
    for row in (header, *rows):
        csv.writer(line := StringIO(), lineterminator="").writerow(row)
        lines.append(line.getvalue())
    return "\n".join([*_narrowed(lines), f"[{count:,} rows in all, of {len(header):,} columns]"])


def _share_of_numbers(cells: Iterable[str]) -> float:
    filled = [text for cell in cells if (text := cell.strip(' "\n'))]
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in filled) / max(len(filled), 1)


def _narrowed(lines: Sequence[str]) -> list[str]:
    """A title may stand above the header, so each of the first three lines gets a header's room."""
    return [_cut(line, HEADER_BYTES if at < 3 else LINE_BYTES) for at, line in enumerate(lines)]


def _cut(line: str, limit: int) -> str:
    return shorten(line, limit, unit="utf-8", keep="both ends", gap=" [{count} bytes left out] ")
