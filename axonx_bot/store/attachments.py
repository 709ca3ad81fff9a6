"""Lists each thread's files, what holds kept bytes on the disk, and the copies that were put into AxonX."""

from collections.abc import Iterable
from dataclasses import dataclass

from axonx_bot.store.inbox import File
from axonx_bot.store.steps import Step
from axonx_bot.store.table import Table

DRAFT_SECONDS = 3600
_IS_DRAFT = "request_id IS NULL AND holder = ''"


@dataclass(frozen=True)
class ThreadFile:
    id: int
    file: File
    position: float
    """This is when its message was sent."""


class ThreadFiles(Table[ThreadFile]):
    """Only these files can be a Task's input in their thread."""

    name = "thread_files"
    json_columns = ("file",)

    def note(self, thread_id: int, files: Iterable[File], position: float) -> None:
        for file in files:
            place = {"thread_id": thread_id, "position": position, "noted_at": self._now()}
            self._insert("DO NOTHING", file_id=file.id, file=file, **place)

    def complete(self, thread_id: int, file: File) -> None:
        """A file from another workspace comes as a stub, whose name is known only once it has been looked up."""
        self._update("thread_id = ? AND file_id = ?", [thread_id, file.id], file=file)

    def in_thread(self, thread_id: int) -> list[ThreadFile]:
        return self._select("thread_id = ? ORDER BY position, id", thread_id)

    def any_since(self, thread_id: int, time: float) -> bool:
        return self._exists("thread_id = ? AND noted_at > ?", thread_id, time)

    def erase_thread(self, thread_id: int) -> None:
        self._execute("DELETE FROM thread_files WHERE thread_id = ?", thread_id)

    def erase_before(self, time: float) -> None:
        self._execute("DELETE FROM thread_files WHERE noted_at < ?", time)


@dataclass(frozen=True)
class Hold:
    """A hold is a request's, or a feature's, or else that of a draft which may yet become a request."""

    id: int
    sha256: str
    thread_id: int | None
    request_id: int | None
    holder: str
    """A feature gives this name, and only that feature ends the hold."""
    needed_at: float
    """This is when it was last seen to be needed."""
    is_forgotten: bool
    """If true, it ends as soon as its request has."""


class Holds(Table[Hold]):
    """Kept bytes stay on the disk for as long as they have a hold. A hold is ended only once it is `due`."""

    name = "file_holds"

    def add_for_draft(self, sha256: str, thread_id: int | None) -> None:
        now = self._now()
        self._insert(sha256=sha256, thread_id=thread_id, needed_at=now, look_at=now + DRAFT_SECONDS)

    def add_for_request(self, request_id: int, thread_id: int, hashes: Iterable[str]) -> None:
        """These take the place of the request's earlier holds, and of its draft's."""
        self._let_go("request_id = ?", request_id)
        now = self._now()
        for sha256 in set(hashes):
            self._let_go(f"{_IS_DRAFT} AND coalesce(thread_id, ?) = ? AND sha256 = ?", thread_id, thread_id, sha256)
            self._insert(sha256=sha256, thread_id=thread_id, request_id=request_id, needed_at=now, look_at=now)

    def add_for_holder(self, holder: str, hashes: Iterable[str]) -> None:
        """These take the place of the holder's earlier holds."""
        with self._connection.write():
            self._let_go("holder = ?", holder)
            for sha256 in set(hashes):
                self._insert(sha256=sha256, holder=holder, needed_at=self._now())

    def _let_go(self, where: str, *parameters: object) -> None:
        self._update(where, [*parameters], request_id=None, holder="", look_at=0)

    def forget_thread(self, thread_id: int) -> None:
        self._update("thread_id = ?", [thread_id], is_forgotten=True, look_at=0)

    def look_now(self, request_id: int) -> None:
        self._update("request_id = ?", [request_id], look_at=0)

    def look_later(self, id: int, needed_at: float, look_at: float) -> None:
        self._set(id, needed_at=needed_at, look_at=look_at)

    def due(self) -> list[Hold]:
        return self._select("look_at <= ?", self._now())

    def in_thread(self, thread_id: int) -> list[Hold]:
        return self._select("thread_id = ?", thread_id)

    def of_bytes(self, sha256: str) -> list[Hold]:
        return self._select("sha256 = ?", sha256)

    def remove(self, id: int) -> None:
        self._execute("DELETE FROM file_holds WHERE id = ?", id)


@dataclass(frozen=True)
class Upload:
    id: int
    target: str
    path: str
    """Until AxonX has said where it put the copy, this is the upload's own folder, with a slash at its end."""


class Uploads(Table[Upload]):
    name = "uploads"

    def add(self, step: Step, path: str, discard_at: float | None = None) -> None:
        target = step.action.target
        self._insert(request_id=step.request_id, step_id=step.id, target=target, path=path, discard_at=discard_at)

    def arrived(self, step: Step, folder: str, path: str) -> None:
        """If its request was withdrawn meanwhile, the folder's row may be gone, and the copy has to follow."""
        if not self._update("path = ? AND discard_at IS NULL", [folder], path=path):
            self.add(step, path, discard_at=0)

    def of_request(self, request_id: int, target: str) -> list[Upload]:
        return self._select("request_id = ? AND target = ? AND discard_at IS NULL", request_id, target)

    def discard_unfinished(self, step_id: int) -> None:
        """A copy that arrived stays, as another step may be reading it."""
        self._update("step_id = ? AND path LIKE '%/' AND discard_at IS NULL", [step_id], discard_at=0)

    def discard_of_request(self, request_id: int) -> None:
        self._update("request_id = ? AND discard_at IS NULL", [request_id], discard_at=0)

    def postpone(self, target: str, seconds: float) -> None:
        self._update("target = ? AND discard_at IS NOT NULL", [target], discard_at=self._now() + seconds)

    def to_discard(self) -> list[Upload]:
        return self._select("discard_at <= ?", self._now())

    def remove(self, id: int) -> None:
        self._execute("DELETE FROM uploads WHERE id = ?", id)
