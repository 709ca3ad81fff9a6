"""Opens the database: one bot at a time, and only if this version knows its whole layout."""

import asyncio
import fcntl
import logging
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Self

from sqlite_utils import Database

from axonx_bot.store.agent_processes import Processes
from axonx_bot.store.attachments import Holds, ThreadFiles, Uploads
from axonx_bot.store.audit_trail import Audit
from axonx_bot.store.ended_runs import EndedRuns
from axonx_bot.store.faults import explained
from axonx_bot.store.held_clicks import HeldClicks
from axonx_bot.store.inbox import Inbox
from axonx_bot.store.interactions import Interactions
from axonx_bot.store.migrations import migrations
from axonx_bot.store.outbox import Outbox
from axonx_bot.store.requests import Requests
from axonx_bot.store.run_names import RunNames
from axonx_bot.store.runs import FollowedRuns, SeenRuns
from axonx_bot.store.steps import Steps
from axonx_bot.store.table import Connection
from axonx_bot.store.threads import OtherSessions, Threads
from axonx_bot.store.turns import Turns
from axonx_bot.store.waits import SilentMachines, Waits
from axonx_bot.support.errors import SetupError

log = logging.getLogger(__name__)

OLDEST_SQLITE = (3, 24)  # This is the first version with upserts.
SPARE_BYTES = 256 * 1024  # A disk with less room counts as full.
CHECKPOINT_ROWS = 400  # Their pages stay well under the 1,000 at which SQLite checkpoints by itself.
_LAST_KNOWN_TIME = """SELECT max(at) FROM (
    SELECT max(active_at) AS at FROM threads UNION ALL SELECT at FROM audit WHERE id = (SELECT max(id) FROM audit)
) WHERE typeof(at) = 'real' GROUP BY NULL"""


class Store(Connection):
    def __init__(self, db: Database, path: Path) -> None:
        super().__init__(db)
        self._path, self._changes_checkpointed = path, 0
        self.threads = Threads(self)
        self.inbox = Inbox(self)
        self.interactions = Interactions(self)
        self.held_clicks = HeldClicks(path.with_suffix(".clicks"))
        self.turns = Turns(self)
        self.steps = Steps(self)
        self.audit = Audit(self)
        self.run_names = RunNames(self)
        self.runs = FollowedRuns(self, self.run_names)
        self.requests = Requests(self, self.steps, self.runs)
        self.thread_files = ThreadFiles(self)
        self.holds = Holds(self)
        self.uploads = Uploads(self)
        self.seen_runs = SeenRuns(self)
        self.ended_runs = EndedRuns(self)
        self.waits = Waits(self)
        self.silent_machines = SilentMachines(self)
        self.outbox = Outbox(self)
        self.sessions = OtherSessions(self)
        self.processes = Processes(self)

    @classmethod
    @contextmanager
    def open(cls, path: Path) -> Iterator[Self]:
        """Creates or migrates the database, and holds it against a second bot."""
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)
            lock = path.with_suffix(".lock").open("w")
        except OSError as error:
            raise SetupError(f"AXONX_WORKSPACE_DIR: cannot write {path}: {error.strerror}") from error
        with lock, explained(path), closing(sqlite3.connect(path, timeout=2)) as connection:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise SetupError(f"Another axonx-bot is running on {path}; stop it first") from None
            db = _checked(connection, path)
            db.enable_wal()
            db.execute("PRAGMA foreign_keys = ON")
            db.execute("PRAGMA secure_delete = ON")
            migrations.apply(db)
            store = cls(db, path)
            store.held_clicks.load()
            yield store

    @classmethod
    @contextmanager
    def read_only(cls, path: Path) -> Iterator[Self]:
        """Opens the database for reading beside a running bot. An older layout is migrated in a temporary copy."""
        if not path.is_file():
            raise SetupError(f"No database at {path}; check AXONX_WORKSPACE_DIR and the working directory")
        with explained(path), closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as connection:
            db = _checked(connection, path)
            if not migrations.pending(db):
                yield cls(db, path)
                return
            with closing(sqlite3.connect("")) as copy:
                connection.backup(copy)
                migrations.apply(db := Database(copy))
                yield cls(db, path)

    @staticmethod
    def is_held(path: Path) -> bool:
        """Tells whether a bot is running on this database."""
        try:
            with path.with_suffix(".lock").open() as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Makes several reads see one moment, though another process writes between them."""
        self.db.conn.execute("BEGIN")
        try:
            yield
        finally:
            self.db.conn.rollback()

    def resume_clock(self) -> None:
        """Gives the clock the last time that was stored, so that it notices a leap across a restart."""
        for (last_known,) in self.db.execute(_LAST_KNOWN_TIME).fetchall():
            self.clock.resume_from(last_known)

    def must_wait(self, request_id: int) -> bool:
        """Tells whether it is too soon to act on a request's approval.

        It is while the time is in doubt, and while a click on the request, which may be a Stop, has yet to be handled.
        """
        values = [click.value for click in self.held_clicks.clicks] + self.interactions.unhandled_values()
        return not self.clock.is_trusted() or any(value.startswith(f"{request_id}:") for value in values)

    def is_sound(self) -> bool:
        return bool(self.db.execute("PRAGMA quick_check").fetchall() == [("ok",)])

    async def check_integrity(self) -> None:
        """Finds damage in pages that no query has needed yet. It reads the whole file, so it has its own thread."""
        if await asyncio.to_thread(_is_corrupt, self._path):
            self.faults.note_corruption()

    async def between_batches(self) -> None:
        """Lets other work in, and checkpoints in a thread. A commit that did so would hold the loop for the disk."""
        if self.db.conn.total_changes - self._changes_checkpointed >= CHECKPOINT_ROWS:
            self._changes_checkpointed = self.db.conn.total_changes
            await asyncio.to_thread(_checkpoint, self._path)
        await asyncio.sleep(0)

    def is_disk_full(self) -> bool:
        return shutil.disk_usage(self._path.parent).free < SPARE_BYTES

    def try_disk(self) -> None:
        """Raises CannotWrite unless there is room again. A small write proves nothing: it may fit in a used page."""
        with self.write():
            self.db.execute(f"CREATE TABLE disk_probe AS SELECT zeroblob({SPARE_BYTES})")
            self.db.execute("DROP TABLE disk_probe")
        self.faults.disk_error = ""
        log.info("The database can be written again")

    def purge(self) -> bool:
        """Empties the write-ahead log, which still holds deleted text. Gives False at once if a reader blocks it."""
        (patience,) = self.db.execute("PRAGMA busy_timeout").fetchone()
        self.db.execute("PRAGMA busy_timeout = 0").fetchall()
        try:
            return not self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()[0][0]
        finally:
            self.db.execute(f"PRAGMA busy_timeout = {patience}").fetchall()


def _checkpoint(path: Path) -> None:
    """The next commit meets any fault again, and reports it."""
    with (
        suppress(sqlite3.DatabaseError),
        closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", uri=True)) as db,
    ):
        db.execute("PRAGMA wal_checkpoint(PASSIVE)")


def _is_corrupt(path: Path) -> bool:
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as connection:
            return bool(connection.execute("PRAGMA quick_check(1)").fetchall() != [("ok",)])
    except sqlite3.DatabaseError as error:
        return not isinstance(error, sqlite3.OperationalError)


def _check_sqlite() -> None:
    needed = f"SQLite {'.'.join(map(str, OLDEST_SQLITE))} or later, with its JSON functions"
    problem = SetupError(f"Python here has SQLite {sqlite3.sqlite_version}; use a Python that has {needed}")
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise problem
    try:
        with closing(sqlite3.connect(":memory:")) as connection:
            connection.execute("SELECT json('1')")
    except sqlite3.OperationalError:
        raise problem from None


def _checked(connection: sqlite3.Connection, path: Path) -> Database:
    _check_sqlite()
    db = Database(connection)
    applied = {step.name for step in migrations.applied(db)}
    if applied - {step.name for step in migrations.pending(Database(memory=True))}:
        raise SetupError(f"{path} was written by a newer axonx-bot; upgrade, or restore an older backup")
    return db
