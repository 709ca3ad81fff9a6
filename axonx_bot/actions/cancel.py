"""Stop one run. A name alone would stop whichever run holds it by then, so the run's ID is always sent."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self

from axonx_bot.actions.action import Accepted, Action, Outcome, Requested, Unknown
from axonx_bot.service import Service
from axonx_bot.support.refusals import Refusal
from axonx_bot.wording import Words


@dataclass(frozen=True, kw_only=True)
class Cancel(Action):
    kind: Literal["cancel"] = "cancel"
    job: str = "cancel"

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

    async def prepare(
        self, service: Service, words: Words, names: Iterator[str], requested: Requested
    ) -> Self | Refusal:
        if self.task_id:
            status = await service.status(self.task_id, self.target)
        else:
            status = next((s for s in await service.statuses(self.target) if s.run_id == self.affected_run), None)
        if status is None or not status.is_active or self.affected_run not in ("", status.run_id):
            return Refusal(words("refusal.not_running"))
        if status.managed_run_id != status.run_id:
            return Refusal(words("refusal.child" if status.managed_run_id else "refusal.unmanaged"))
        return replace(self, arguments={"task_id": status.task_id, "run_id": status.run_id})

    async def recheck(self, service: Service, words: Words) -> Refusal | None:
        status = await service.status(self.task_id, self.target)
        if status and status.run_id != self.affected_run:
            return Refusal(words("recheck.replaced"))
        return None if status and status.is_active else Refusal(words("recheck.ended"))

    async def send(self, service: Service, words: Words) -> Accepted | Refusal:
        was_running = await service.call(self.job, self.arguments, self.target)
        return Accepted() if was_running else Refusal(words("recheck.ended"))

    async def recover(self, service: Service, words: Words) -> Outcome | None:
        status = await service.status(self.task_id, self.target)
        if status is None or status.run_id != self.affected_run:
            return Unknown()
        if status.is_active:
            return None
        return Accepted() if status.state == "cancelled" else Refusal(words("recheck.ended"))
