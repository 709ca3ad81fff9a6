"""Stops one run. A name alone would stop whichever run holds it by then, so the run's ID is always sent."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Self

from axonx_bot.actions.action import Accepted, Action, Requested, Resources, Unknown
from axonx_bot.service import RunRef, Status
from axonx_bot.support.refusals import Refusal


class NotRunning(Refusal):
    """The run has ended, or never was."""


@dataclass(frozen=True, kw_only=True)
class Cancel(Action):
    kind: str = "cancel"
    job: str = "cancel"

    is_in_catalog: ClassVar[bool] = True
    can_become_obsolete: ClassVar[bool] = True

    @property
    def task_id(self) -> str:
        return str(self.arguments.get("task_id") or "")

    @property
    def affected_run(self) -> str:
        return str(self.arguments.get("run_id") or "")

    @property
    def is_editable(self) -> bool:
        return False

    def repeats(self, earlier: Action) -> bool:
        """A draft may name the run by either of its IDs."""
        is_same_run = all(self.arguments.get(key, value) == value for key, value in earlier.arguments.items())
        return isinstance(earlier, Cancel) and self.target == earlier.target and is_same_run

    async def prepare(self, using: Resources, names: Iterator[str], requested: Requested) -> Self:
        if self.task_id:
            status = await using.service.status(self.task_id, self.target)
        else:
            status = next((one for one in await using.service.active(self.target) if self._names(one)), None)
        if status is None or not status.is_active or not self._names(status):
            raise NotRunning(using.words("refusal.not_running"))
        if not status.is_managed:
            raise using.words.refusal("refusal.child" if status.managed_run_id else "refusal.unmanaged")
        return replace(self, arguments=cancel_arguments(status.ref))

    async def recheck(self, using: Resources) -> None:
        status = await using.service.status(self.task_id, self.target)
        if status and not self._names(status):
            raise using.words.refusal("recheck.replaced")
        if not (status and status.is_active):
            raise using.words.refusal("recheck.ended")

    async def send(self, using: Resources) -> Accepted:
        if not await using.service.call(self.job, self.arguments, self.target):
            raise using.words.refusal("recheck.ended")
        return Accepted()

    async def recover(self, using: Resources) -> Accepted | Unknown | None:
        status = await using.service.status_of(self.ref.with_run(self.affected_run))
        if status is None:
            return Unknown()
        if status.is_active:
            return None
        if status.state != "cancelled":
            raise using.words.refusal("recheck.ended")
        return Accepted()

    def _names(self, status: Status) -> bool:
        """A draft may give only one of the two IDs."""
        return status.ref == RunRef(self.target, self.task_id or status.task_id, self.affected_run or status.run_id)


def cancel_arguments(run: RunRef) -> dict[str, str]:
    return {"task_id": run.task_id, "run_id": run.run_id}
