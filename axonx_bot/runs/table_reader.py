"""Reads a Task's table from the original file where the bot shares the workspace, and otherwise from a kept copy."""

import asyncio
import csv
import json
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from hashlib import sha256
from pathlib import Path

import polars as pl
from polars.selectors import by_name

from axonx_bot.runs.kept import KeptRun
from axonx_bot.runs.parquet_copy import write_parquet
from axonx_bot.runs.table_cache import TableCache
from axonx_bot.runs.tables import TaskTable
from axonx_bot.service import Service
from axonx_bot.service.answers import TablePage
from axonx_bot.settings import Settings
from axonx_bot.support.isolated import ChildFailed, Isolated, OutOfMemory, OutOfTime, scratch_folder
from axonx_bot.wording import Words

log = logging.getLogger(__name__)

CHILD_SECONDS, CHILD_MEGABYTES = 20, 2048
COPY_FORMAT = 2
"""A copy in an older format is made again, since it lacks its time zones."""
MAX_READ_ROWS = 20_000
MAX_COPIED_ROWS = 500_000
MAX_COPIED_BYTES = 100_000_000
FIRST_PAGE_ROWS = 100
MAX_PAGE_ROWS = 5_000  # This is AxonX's limit.
PAGE_BYTES = 2_000_000  # A page is parsed on the event loop.


class TableReader:
    """Its coroutines raise Refusal for a table that cannot be read, and ServiceError where AxonX gives no answer."""

    def __init__(self, service: Service, settings: Settings, words: Words) -> None:
        self._service, self._words = service, words
        self._workspace, self._scratch = settings.axonx.workspace, settings.scratch_folder
        self.cache = TableCache(settings.state_folder / "tables")
        self.isolated = Isolated(CHILD_SECONDS, CHILD_MEGABYTES, self._scratch)

    async def read(
        self,
        table: TaskTable,
        required: Sequence[str],
        optional: Sequence[str] = (),
        most: int = MAX_READ_ROWS,
        most_copied: int | None = None,
    ) -> pl.DataFrame:
        """Gives the named columns of every row. A missing optional column is all null, and a CSV's cells are text."""
        task_id, wanted = table.status.task_id, list(dict.fromkeys([*required, *optional]))
        try:
            if isinstance(table.status, KeptRun):
                found = pl.read_parquet(table.status.daily).select(by_name(wanted, require_all=False))
            else:
                async with self.local_file(table, most_copied or most) as file:
                    found = await asyncio.to_thread(_columns, file, wanted, most + 1)
        except (OSError, pl.exceptions.PolarsError, ChildFailed) as error:
            log.warning("Could not read %s: %s", table, error)
            raise self._words.refusal("table.unreadable", name=table.name, task_id=task_id) from None
        if missing := [name for name in required if name not in found.columns]:
            raise self._words.refusal("table.columns", task_id=task_id, columns=", ".join(missing))
        if len(found) > most:
            raise self._words.refusal("table.too_long", task_id=task_id, rows=most)
        return found.with_columns(pl.lit(None).alias(name) for name in wanted if name not in found.columns)

    @asynccontextmanager
    async def local_file(self, table: TaskTable, most_copied: int | None = None) -> AsyncIterator[Path]:
        """Gives a file that stays until the block ends. A copy has a limit on its rows, which `most_copied` lowers."""
        run = table.status.ref
        if not run.target and (original := await asyncio.to_thread(self._in_place, table)):
            yield original
            return
        identity = [COPY_FORMAT, run.target, run.task_id, run.run_id, str(table.inside), table.revision]
        name = sha256(json.dumps(identity).encode()).hexdigest()[:32] + table.inside.suffix.lower()
        async with self.cache.hold(name) as copy:
            if not await asyncio.to_thread(copy.exists):
                await self._copy(table, copy, most_copied or MAX_COPIED_ROWS)
                await self.cache.trim()
            yield copy

    def _in_place(self, table: TaskTable) -> Path | None:
        """A folder of the same name may be another workspace's, so it must hold the same run."""
        folder = (self._workspace / table.folder).resolve()
        try:
            if json.loads((folder / "metadata.json").read_bytes())["run_id"] != table.status.run_id:
                return None
        except (OSError, ValueError, KeyError):
            return None
        path = folder / table.inside
        if not path.resolve().is_relative_to(folder):
            raise self._words.refusal("table.link", name=table.name, task_id=table.status.task_id)
        return path if path.is_file() else None

    async def _copy(self, table: TaskTable, copy: Path, most: int) -> None:
        with scratch_folder(self._scratch) as folder:
            file = folder / "rows"
            columns = await self._fetch(table, file, most)
            if table.inside.suffix.lower() == ".parquet":
                file = await self._as_parquet(table, file, columns)
            # Running a name again replaces its files, and the pages could then be from two runs.
            if not await self._service.status_of(table.status.ref):
                raise self._words.refusal("table.replaced", task_id=table.status.task_id)
            file.replace(copy)

    async def _as_parquet(self, table: TaskTable, rows: Path, columns: list[tuple[str, str]]) -> Path:
        parquet, names = rows.with_suffix(".parquet"), {"name": table.name, "task_id": table.status.task_id}
        try:
            await self.isolated.run(write_parquet, str(rows), columns, str(parquet))
        except OutOfTime:
            raise self._words.refusal("table.copy_too_slow", seconds=CHILD_SECONDS, **names) from None
        except OutOfMemory:
            raise self._words.refusal("table.copy_out_of_memory", megabytes=CHILD_MEGABYTES, **names) from None
        return parquet

    async def _fetch(self, table: TaskTable, file: Path, most: int) -> list[tuple[str, str]]:
        """Writes every row to the file, and gives the names and types of a Parquet table's columns."""
        count, limit = 0, FIRST_PAGE_ROWS
        self._check_size(table, 0, table.size, most)
        while True:
            page = await self._service.preview(str(table.folder / table.inside), count, limit, table.status.target)
            size = await asyncio.to_thread(_append, file, page, is_first=not count)
            count += len(page.rows)
            row_bytes, rows = size / max(count, 1), max(count, page.row_count)
            self._check_size(table, rows, rows * row_bytes, most)
            if not (page.has_more and page.rows):
                return [(column.name, column.type) for column in page.column_schema]
            limit = max(min(int(PAGE_BYTES / row_bytes), MAX_PAGE_ROWS), 1)

    def _check_size(self, table: TaskTable, rows: int, size: float, most: int) -> None:
        if rows > most or size > MAX_COPIED_BYTES:
            limits = {"rows": most, "megabytes": MAX_COPIED_BYTES // 10**6}
            raise self._words.refusal("table.too_large", name=table.name, task_id=table.status.task_id, **limits)


def _append(file: Path, page: TablePage, is_first: bool) -> int:
    """Gives the file's new size. A CSV file is written back as it was, so that DuckDB finds the same types in it."""
    with file.open("a", encoding="utf-8", newline="") as out:
        if page.kind == "csv":
            csv.writer(out).writerows([page.columns, *page.rows] if is_first else page.rows)
        else:
            out.writelines(json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n" for row in page.rows)
        return out.tell()


def _columns(file: Path, names: Sequence[str], rows: int) -> pl.DataFrame:
    if file.suffix.lower() == ".csv":
        table = pl.scan_csv(file, glob=False, infer_schema=False, truncate_ragged_lines=True, raise_if_empty=False)
    else:
        table = pl.scan_parquet(file, glob=False)
    return table.select(by_name(names, require_all=False)).head(rows).collect()
