"""AxonX's own schedules. It calls one a success once the submit is, so the outcome is read from the Task."""

from dataclasses import dataclass

from axonx_bot.runs.progress import state_of
from axonx_bot.service import Service, ServiceError
from axonx_bot.service.answers import ServiceSchedule
from axonx_bot.service.client import LOOK_SECONDS
from axonx_bot.store.runs import RunState


@dataclass(frozen=True)
class OwnSchedule:
    schedule: ServiceSchedule
    task_id: str = ""
    state: RunState | None = None
    """Of the Task that it last started, if it started one."""


async def axonx_schedules(service: Service) -> dict[str, list[OwnSchedule] | ServiceError]:
    async def on(target: str) -> list[OwnSchedule]:
        query = {"include_history": True, "history_limit": 1}
        found = await service.ask(list[ServiceSchedule], "list_schedules", query, target, LOOK_SECONDS)
        return [await _with_last_task(service, target, schedule) for schedule in found]

    return await service.on_every_machine(on)


async def _with_last_task(service: Service, target: str, schedule: ServiceSchedule) -> OwnSchedule:
    result = schedule.last_trigger.result if schedule.last_trigger else None
    if not (isinstance(result, dict) and result.keys() >= {"task_id", "run_id"}):
        return OwnSchedule(schedule)
    status = await service.status(result["task_id"], target)
    if status and status.run_id == result["run_id"]:
        return OwnSchedule(schedule, status.task_id, state_of(status))
    return OwnSchedule(schedule, result["task_id"], RunState.REPLACED if status else RunState.DELETED)
