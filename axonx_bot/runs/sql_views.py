"""Opens files as views in DuckDB, with their values as a person reads them. It runs in a child process.

DuckDB sorts NaN above every number, so a value that is not finite becomes null, as it does in `preview_file`. A time
with a zone becomes the local time of that zone, so that it falls on the day and in the month where it was written.

To match times across zones, a query converts one with `timezone(ZONE, column)`.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection

SUFFIXES = (".parquet", ".csv")
ZONES_KEY = "time_zones"
"""DuckDB writes no zone into a Parquet file, so a copy keeps its columns' zones under this key of its metadata."""
_CONFIG: dict[str, Any] = {
    "threads": 4,
    # This makes DuckDB frugal, but it does not count every allocation. The cap on the process does.
    "memory_limit": "1500MB",
    "temp_directory": "",
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
}
# A CSV file is read as `preview_file` reads it. Types come from every row, since the first ones can mislead.
_CSV = """header=true, skip=0, delim=',', quote='"', escape='"', comment='', sample_size=-1"""
# A short row is padded with nulls, which DuckDB can do only on one thread.
_CSV += ", null_padding=true, parallel=false"
_MISSING = "'', 'N/A', '#N/A', '<NA>', 'NaN', 'nan'"
_ZONED = "timestamp with time zone"
_OFFSET = r"(Z|UTC|[+-]\d\d:?(?:\d\d)?)$"

type Zones = dict[str, dict[str, str]]
"""Each table has the time zone of each of its columns that has one."""


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def connect() -> Connection:
    import duckdb  # It is imported here so that the bot's own process never loads it.

    db = duckdb.connect(config=_CONFIG)
    db.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
    return db


def open_views(files: Mapping[str, str]) -> tuple[Connection, Zones]:
    """The connection can read these files and no others."""
    db, links, zones = connect(), [], {}
    for name, path in files.items():
        # Through a link, an error names no host path, and no character of a path is taken for a wildcard.
        link = Path(name + Path(path).suffix.lower())
        link.unlink(missing_ok=True)
        link.symlink_to(path)
        zones[name] = _create_view(db, name, link)
        links.append(f"'{link}'")
    db.execute(f"SET allowed_paths = [{', '.join(links)}]")
    db.execute("SET enable_external_access = false; SET lock_configuration = true")
    return db, zones


def _create_view(db: Connection, name: str, file: Path) -> dict[str, str]:
    is_csv = file.suffix == ".csv"
    source = f"read_csv('{file}', {_CSV}, nullstr=[{_MISSING}, 'NA'])" if is_csv else f"read_parquet('{file}')"
    table = db.sql(f"FROM {source}")
    types = dict(zip(table.columns, table.types, strict=True))
    values = {column: _finite(f"typed.{quoted(column)}", kind) for column, kind in types.items()}
    zoned, zones, source = [column for column, kind in types.items() if kind.id == _ZONED], {}, f"{source} AS typed"
    # Some columns are read a second time, as text. There `NA` is a ticker or a country, and a time keeps its offset.
    if is_csv and (texts := [column for column, kind in types.items() if kind.id in ("varchar", _ZONED)]):
        all_text = ", ".join(f"{_text(column)}: 'VARCHAR'" for column in types)
        written = f"read_csv('{file}', {_CSV}, nullstr=[{_MISSING}], auto_detect=false, columns={{{all_text}}}) written"
        source += f" POSITIONAL JOIN {written}"
        values |= {column: f"written.{quoted(column)}" for column in texts}
        for column in zoned:
            time = f"nullif({values[column]}, 'NA')"
            offset = f"regexp_extract({time}, ':\\d\\d(?:\\.\\d+)? ?{_OFFSET}', 1)"
            offsets = db.execute(f"SELECT DISTINCT {offset} FROM {written} WHERE {offset} != '' ORDER BY 1").fetchall()
            zones[column] = ", ".join(found for (found,) in offsets)
            values[column] = f"trim(left({time}, len({time}) - len({offset})))::TIMESTAMP"
    elif zoned:
        zones = dict.fromkeys(zoned, "UTC") | {c: zone for c, zone in _parquet_zones(file).items() if c in zoned}
        values |= {column: _local_time(quoted(column), zone) for column, zone in zones.items()}
    columns = ", ".join(f"{value} AS {quoted(column)}" for column, value in values.items())
    db.execute(f"CREATE VIEW {quoted(name)} AS SELECT {columns} FROM {source}")
    return zones


def _finite(value: str, kind: Any, depth: int = 0) -> str:
    """Gives an expression for the value in which every NaN and infinity is null, inside lists and structs too."""
    if kind.id in ("float", "double"):
        return f"CASE WHEN isfinite({value}) THEN {value} END"
    if kind.id == "list":
        item = f"item{depth}"
        return f"list_transform({value}, lambda {item}: {_finite(item, kind.children[0][1], depth + 1)})"
    if kind.id == "struct":
        fields = (f"{_text(n)}: {_finite(f'struct_extract({value}, {_text(n)})', k, depth)}" for n, k in kind.children)
        return f"CASE WHEN {value} IS NOT NULL THEN {{{', '.join(fields)}}} END"
    return value


def _parquet_zones(file: Path) -> dict[str, str]:
    from pyarrow.parquet import read_schema  # type: ignore[import-untyped]

    schema = read_schema(file)
    kept = json.loads((schema.metadata or {}).get(ZONES_KEY.encode(), "{}"))
    return {field.name: kept.get(field.name, field.type.tz) for field in schema if getattr(field.type, "tz", None)}


def _local_time(column: str, zone: str) -> str:
    if offset := re.fullmatch(r"([+-])(\d\d):?(\d\d)", zone):
        return f"timezone('UTC', {column}) {offset[1]} INTERVAL {int(offset[2]) * 60 + int(offset[3])} MINUTE"
    return f"timezone({_text(zone)}, {column})"


def _text(value: str) -> str:
    return "'" + value.replace("'", "''") + "'"
