"""Opens the database: one bot at a time, and only if this version knows its whole layout."""

import fcntl
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Self

from sqlite_utils import Database

from axonx_bot.store.agent_processes import Process, Processes
from axonx_bot.store.audit_trail import Audit
from axonx_bot.store.inbox import Inbox, Item, ItemState
from axonx_bot.store.interactions import Interaction, Interactions
from axonx_bot.store.migrations import migrations
from axonx_bot.store.other_sessions import OtherSession, OtherSessions
from axonx_bot.store.outbox import Outbox, Post
from axonx_bot.store.requests import Requests
from axonx_bot.store.runs import Run, Runs
from axonx_bot.store.steps import Step, Steps
from axonx_bot.store.table import Connection
from axonx_bot.store.threads import Thread, Threads
from axonx_bot.store.turns import Turn, Turns
from axonx_bot.support.errors import SetupError


class Store(Connection):
    def __init__(self, db: Database) -> None:
        super().__init__(db)
        self.threads = Threads(self, Thread)
        self.inbox = Inbox(self, Item)
        self.interactions = Interactions(self, Interaction)
        self.turns = Turns(self, Turn)
        self.steps = Steps(self, Step)
        self.requests = Requests(self, self.steps)
        self.audit = Audit(self)
        self.runs = Runs(self, Run)
        self.outbox = Outbox(self, Post)
        self.sessions = OtherSessions(self, OtherSession)
        self.processes = Processes(self, Process)

    @classmethod
    @contextmanager
    def open(cls, path: Path) -> Iterator[Self]:
        """Create or migrate the database, and hold it against a second bot."""
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)
            lock = path.with_suffix(".lock").open("w")
        except OSError as error:
            raise SetupError(f"AXONX_WORKSPACE_DIR: cannot write {path}: {error.strerror}") from error
        with lock, closing(sqlite3.connect(path, timeout=2)) as connection:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise SetupError(f"Another axonx-bot is running on {path}; stop it first") from None
            db = _checked(connection, path)
            db.enable_wal()
            db.execute("PRAGMA foreign_keys = ON")
            db.execute("PRAGMA secure_delete = ON")
            migrations.apply(db)
            yield cls(db)

    @classmethod
    @contextmanager
    def read_only(cls, path: Path) -> Iterator[Self]:
        """For reading beside a running bot. An older layout is migrated in a temporary copy."""
        if not path.is_file():
            raise SetupError(f"No database at {path}; check AXONX_WORKSPACE_DIR and the working directory")
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as connection:
            db = _checked(connection, path)
            if not migrations.pending(db):
                yield cls(db)
                return
            with closing(sqlite3.connect("")) as copy:
                connection.backup(copy)
                migrations.apply(db := Database(copy))
                yield cls(db)

    @staticmethod
    def is_held(path: Path) -> bool:
        """Whether a bot is running on this database."""
        try:
            with path.with_suffix(".lock").open() as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def has_work_due(self, *, tasks: bool, held_turns: int = 0) -> bool:
        """Whether any worker has something to do, apart from `held_turns` open turns and what waits behind them.

        With `tasks`, following each run to its end and drawing its progress count too.
        """
        with self._snapshot():
            answering = self.turns.threads_with_open_turn()
            return bool(
                len(answering) != held_turns
                or self.inbox.threads_with(ItemState.NEW)
                or set(self.inbox.threads_with(ItemState.WAITING)) - set(answering)
                or self.interactions.unhandled()
                or self.requests.in_flight()
                or self.outbox.is_behind(urgent_only=not tasks)
                or (tasks and self.runs.targets())
            )

    @contextmanager
    def _snapshot(self) -> Iterator[None]:
        """Several reads as of one moment, though another process writes between them."""
        self.db.conn.execute("BEGIN")
        try:
            yield
        finally:
            self.db.conn.rollback()

    def is_sound(self) -> bool:
        try:
            return bool(self.db.execute("PRAGMA quick_check").fetchall() == [("ok",)])
        except sqlite3.DatabaseError:
            return False

    def purge(self) -> None:
        """Empty the write-ahead log, which still holds the text that was just deleted."""
        self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()


def _checked(connection: sqlite3.Connection, path: Path) -> Database:
    try:
        db = Database(connection)
        applied = {step.name for step in migrations.applied(db)}
    except sqlite3.DatabaseError as error:
        raise SetupError(f"{path} cannot be read ({error}); restore it from a backup") from error
    if applied - {step.name for step in migrations.pending(Database(memory=True))}:
        raise SetupError(f"{path} was written by a newer axonx-bot; upgrade, or restore an older backup")
    return db
