"""Reads the few columns that a report needs from a Task's table, through `preview_file`."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from axonx_bot.reports.sheet import NoReport
from axonx_bot.service import Service, Status

# A preview cannot choose columns, and each row of a backtest's daily table carries thirty holdings.
PAGE_ROWS = 500
MAX_ROWS = 20_000

type Row = Mapping[str, Any]
type TaskRun = tuple[str, Status]
"""A target, and the status of a run on it."""


async def read_rows(
    service: Service, run: TaskRun, artifact: str, required: Sequence[str], optional: Sequence[str] = ()
) -> list[Row]:
    """Every row, cut down to the named columns. The values of a missing optional column are None."""
    target, status = run
    path = f"{status.task_type}/{status.task_id}/{status.output_params['artifacts'][artifact]['path']}"
    rows: list[Row] = []
    while len(rows) < MAX_ROWS:
        page = await service.preview(path, len(rows), PAGE_ROWS, target)
        if missing := [name for name in required if name not in page.columns]:
            raise NoReport("noreport.columns", task_id=status.task_id, columns=", ".join(missing))
        for values in page.rows:
            row = dict(zip(page.columns, values, strict=False))
            rows.append({name: row.get(name) for name in (*required, *optional)})
        if not (page.has_more and page.rows):
            return rows
    raise NoReport("noreport.too_long", task_id=status.task_id, rows=MAX_ROWS)


def artifact_named(status: Status, file_name: str) -> str | None:
    """Plugins agree on the names of some files, but not on the keys under which they publish them."""
    artifacts = status.output_params.get("artifacts", {})
    return next((key for key, record in artifacts.items() if record["path"].rpartition("/")[2] == file_name), None)


def finite(value: object) -> float | None:
    """A CSV's cells come as text."""
    try:
        as_float = float(value) if isinstance(value, int | float | str) else math.nan
    except (ValueError, OverflowError):
        return None
    return as_float if math.isfinite(as_float) else None
