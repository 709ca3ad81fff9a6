"""Opens the database: one bot at a time, and only if this version knows its whole layout."""

import fcntl
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Self

from sqlite_utils import Database

from axonx_bot.errors import SetupError
from axonx_bot.store.audit import Audit, AuditRow
from axonx_bot.store.inbox import Inbox, Item
from axonx_bot.store.migrations import steps
from axonx_bot.store.outbox import Outbox, Post
from axonx_bot.store.processes import Process, Processes
from axonx_bot.store.proposals import Proposal, Proposals
from axonx_bot.store.runs import Run, Runs
from axonx_bot.store.sessions import OtherSession, OtherSessions
from axonx_bot.store.table import Connection
from axonx_bot.store.threads import Thread, Threads
from axonx_bot.store.turns import Turn, Turns


class Store(Connection):
    def __init__(self, db: Database) -> None:
        super().__init__(db)
        self.threads = Threads(self, Thread)
        self.inbox = Inbox(self, Item)
        self.turns = Turns(self, Turn)
        self.proposals = Proposals(self, Proposal)
        self.audit = Audit(self, AuditRow)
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
            steps.apply(db)
            yield cls(db)

    @classmethod
    @contextmanager
    def read_only(cls, path: Path) -> Iterator[Self]:
        """For reading beside a running bot."""
        if not path.is_file():
            raise SetupError(f"No database at {path}; check AXONX_WORKSPACE_DIR and the working directory")
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as connection:
            yield cls(_checked(connection, path))

    @staticmethod
    def is_held(path: Path) -> bool:
        """Whether a bot is running on this database."""
        try:
            with path.with_suffix(".lock").open() as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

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
        applied = {step.name for step in steps.applied(db)}
    except sqlite3.DatabaseError as error:
        raise SetupError(f"{path} cannot be read ({error}); restore it from a backup") from error
    if applied - {step.name for step in steps.pending(Database(memory=True))}:
        raise SetupError(f"{path} was written by a newer axonx-bot; upgrade, or restore an older backup")
    return db
