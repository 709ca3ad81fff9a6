"""What the tables share: rows come out as frozen dataclasses, and change only through a table's named methods."""

import asyncio
import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python
from sqlite_utils import Database

from axonx_bot.support.text import well_formed


class Connection:
    def __init__(self, db: Database) -> None:
        self.db = db
        self.now: Callable[[], float] = time.time
        self._listeners: list[asyncio.Event] = []
        self._is_durable = False

    def listen(self) -> asyncio.Event:
        """An event that is set after every commit."""
        self._listeners.append(asyncio.Event())
        return self._listeners[-1]

    @contextmanager
    def write(self, *, durable: bool = False) -> Iterator[None]:
        """One transaction. Any commit outlives `kill -9`; a durable one waits for the disk, and outlives the power.

        SQLite fixes that when a transaction begins, so a durable write inside a plain one is a bug.
        """
        if self.db.conn.in_transaction:
            if durable and not self._is_durable:
                raise RuntimeError("A durable write needs the transaction around it to be durable too")
            yield
            return
        self._is_durable = durable
        self.db.conn.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        with self.db.atomic():
            yield
        for listener in self._listeners:
            listener.set()


class Table[Row]:
    name: ClassVar[str]
    json_columns: ClassVar[tuple[str, ...]] = ()

    def __init__(self, connection: Connection, row: type[Row]) -> None:
        self._connection = connection
        self._row = TypeAdapter(row)

    def get(self, id: int) -> Row:
        return self._select("id = ?", id)[0]

    def find(self, id: int) -> Row | None:
        return self._first("id = ?", id)

    def last_id(self) -> int:
        return int(self._column(f"SELECT coalesce(max(id), 0) FROM {self.name}")[0])

    def _set(self, id: int, **values: Any) -> None:
        self._update("id = ?", [id], **values)

    def _now(self) -> float:
        return self._connection.now()

    def _select(self, where: str, *parameters: Any) -> list[Row]:
        return list(self._each(where, *parameters))

    def _each(self, where: str, *parameters: Any) -> Iterator[Row]:
        cursor = self._connection.db.execute(f"SELECT * FROM {self.name} WHERE {where}", parameters)
        columns = [column[0] for column in cursor.description]
        for values in cursor:
            row = dict(zip(columns, values, strict=True))
            row |= {column: json.loads(row[column]) for column in self.json_columns}
            yield self._row.validate_python(self._with_related(row))

    def _with_related(self, row: dict[str, Any]) -> dict[str, Any]:
        """For a value that also holds rows of another table."""
        return row

    def _first(self, where: str, *parameters: Any) -> Row | None:
        return next(iter(self._select(f"{where} LIMIT 1", *parameters)), None)

    def _column(self, sql: str, *parameters: Any) -> list[Any]:
        return [row[0] for row in self._connection.db.execute(sql, parameters)]

    def _exists(self, where: str, *parameters: Any) -> bool:
        return bool(self._column(f"SELECT EXISTS (SELECT 1 FROM {self.name} WHERE {where})", *parameters)[0])

    def _count(self, where: str, *parameters: Any) -> int:
        return int(self._column(f"SELECT count(*) FROM {self.name} WHERE {where}", *parameters)[0])

    def _insert(self, on_conflict: str = "", /, **values: Any) -> int:
        """The new row's ID, or 0 if `on_conflict` did nothing."""
        sql = f"INSERT INTO {self.name} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
        with self._connection.write():
            cursor = self._connection.db.execute(
                f"{sql} ON CONFLICT {on_conflict}" if on_conflict else sql, self._encode(values)
            )
        return (cursor.lastrowid or 0) if cursor.rowcount else 0

    def _update(self, where: str, parameters: list[Any], /, **values: Any) -> int:
        assignments = ", ".join(f"{column} = ?" for column in values)
        return self._execute(f"UPDATE {self.name} SET {assignments} WHERE {where}", *self._encode(values), *parameters)

    def _execute(self, sql: str, *parameters: Any) -> int:
        with self._connection.write():
            return self._connection.db.execute(sql, parameters).rowcount

    def _encode(self, values: dict[str, Any]) -> list[Any]:
        return [
            json.dumps(value, default=to_jsonable_python) if column in self.json_columns else _storable(value)
            for column, value in values.items()
        ]


def _storable(value: Any) -> Any:
    return well_formed(value) if isinstance(value, str) else value
