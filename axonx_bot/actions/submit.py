"""Start a Task. Its name is chosen beforehand, so a run whose answer was lost can be found."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self

from axonx_bot.actions.action import Accepted, Action, Outcome, Requested, Source, SourceRunning
from axonx_bot.actions.matching import normalised
from axonx_bot.actions.schemas import schema_faults, validation_faults, with_defaults
from axonx_bot.service import LOCAL, ErrorAnswer, Service, Status
from axonx_bot.service.answers import Handle, TaskDefinition
from axonx_bot.support.refusals import Refusal, of_fields
from axonx_bot.support.text import shorten
from axonx_bot.wording import Words

_TASK_NAME = re.compile(r"[A-Za-z0-9-]{1,32}")


def source_ids(inputs: Mapping[str, Any]) -> list[str]:
    return [task_id.strip() for task_id in str(inputs.get("source_tasks") or "").split(",") if task_id.strip()]


@dataclass(frozen=True, kw_only=True)
class Submit(Action):
    """Its schema is the Task's."""

    kind: Literal["submit"] = "submit"
    job: str = "submit"
    task_type: str = ""
    is_named_by_bot: bool = False
    replaces_run: str | None = None
    """The finished run that has this name, and will be erased. Empty if there is none, and None in a draft."""

    may_hide_defaults: ClassVar[bool] = True
    starts_task: ClassVar[bool] = True

    @property
    def task_id(self) -> str:
        return f"{self.task_type}#{self.arguments['task']}#{self.arguments.get('task_name') or ''}"

    @property
    def affected_run(self) -> str:
        return self.replaces_run or ""

    @property
    def erases_results(self) -> bool:
        return bool(self.replaces_run)

    @property
    def meaning(self) -> dict[str, Any]:
        return {key: value for key, value in super().meaning.items() if value or key != "task_name"}

    def repeats(self, earlier: Action) -> bool:
        if not isinstance(earlier, Submit) or self.replaces_run not in (None, earlier.replaces_run):
            return False
        asked, known = self.meaning, earlier.meaning
        if self.is_named_by_bot:
            del asked["task_name"]
        if earlier.is_named_by_bot and "task_name" not in asked:
            del known["task_name"]
        return (self.target, asked) == (earlier.target, known)

    def without_chosen_name(self) -> Self:
        arguments = {key: value for key, value in self.arguments.items() if key != "task_name"}
        return replace(self, arguments=arguments, is_named_by_bot=False) if self.is_named_by_bot else self

    def as_edit_of(self, old: Action) -> Self:
        """The form hands back the name that the bot made up as though the person had typed it."""
        keeps_name = isinstance(old, Submit) and old.is_named_by_bot and old.task_id == self.task_id
        return replace(self, is_named_by_bot=True) if keeps_name and not self.replaces_run else self

    async def with_schema(self, service: Service) -> Self:
        task = await service.ask(TaskDefinition, "get_task_definition", {"task": self.arguments["task"]}, self.target)
        return replace(self, schema=task.input_schema, task_type=task.task_type)

    async def prepare(
        self, service: Service, words: Words, names: Iterator[str], requested: Requested
    ) -> Self | Refusal:
        inputs = {key: value for key, value in self.arguments.items() if key != "task"}
        faults = schema_faults(inputs, self.schema)
        if inputs.get("task_name") and not _TASK_NAME.fullmatch(str(inputs["task_name"])):
            faults["task_name"] = words("refusal.bad_name")
        ids = source_ids(inputs) if "source_tasks" not in faults else []
        sources = [await self._source(service, words, task_id, requested) for task_id in ids]
        if bad := [source.reason for source in sources if isinstance(source, Refusal)]:
            faults["source_tasks"] = " ".join(bad)
        if faults:
            return of_fields(faults)
        pinned = replace(self, sources=tuple(source for source in sources if isinstance(source, Source)))
        return await pinned._named(service, words, names)

    async def _source(self, service: Service, words: Words, task_id: str, requested: Requested) -> Source | Refusal:
        if task_id == self.task_id:
            return Refusal(words("refusal.own_source"))
        if (self.target, task_id) in requested:
            return Source(task_id, request_id=requested[self.target, task_id], is_awaited=True)
        status = await service.status(task_id, self.target) if task_id.count("#") == 2 else None
        if status is None:
            return Refusal(words("refusal.no_source", task_id=shorten(task_id, 200), machine=self.target or LOCAL))
        if not status.is_active and status.state != "succeeded":
            return Refusal(words("recheck.source_failed", task_id=task_id))
        return Source(task_id, status.run_id, is_awaited=status.is_active)

    async def _named(self, service: Service, words: Words, names: Iterator[str]) -> Self | Refusal:
        if not self.arguments.get("task_name"):
            name = next(names)
            while await service.status(self.task_id + name, self.target):
                name = next(names)
            return replace(self, arguments={**self.arguments, "task_name": name}, is_named_by_bot=True, replaces_run="")
        status = await service.status(self.task_id, self.target)
        if status and status.is_active:
            return of_fields({"task_name": words("refusal.name_active", task_id=self.task_id)})
        return replace(self, replaces_run=status.run_id if status else "")

    async def recheck(self, service: Service, words: Words) -> Refusal | None:
        """AxonX never waits for a source, and reads whichever run holds its name."""
        for source in self.sources:
            found = await service.status(source.task_id, self.target)
            if found is None or found.run_id != source.run_id:
                return Refusal(words("recheck.source_replaced", task_id=source.task_id))
            if found.is_active:
                raise SourceRunning(words("run.source_running", task_id=source.task_id))
            if found.state != "succeeded":
                return Refusal(words("recheck.source_failed", task_id=source.task_id))
        status = await service.status(self.task_id, self.target)
        return Refusal(words("recheck.name_taken")) if status and status.run_id != self.replaces_run else None

    async def send(self, service: Service, words: Words) -> Accepted | Refusal:
        try:
            return Accepted(started_run=(await service.ask(Handle, self.job, self.arguments, self.target)).run_id)
        except ErrorAnswer as error:
            if faults := validation_faults(str(error)):
                return of_fields(faults)
            raise

    async def recover(self, service: Service, words: Words) -> Outcome | None:
        status = await service.status(self.task_id, self.target)
        return Accepted(started_run=status.run_id) if status and self._started(status) else None

    def replaced_inputs(self, status: Status) -> dict[str, Any]:
        shown = self.meaning
        ran = {name: value for name, value in status.input_params.items() if name in shown}
        return {name: value for name, value in ran.items() if normalised(value) != normalised(shown[name])}

    def _started(self, status: Status) -> bool:
        """A run under a name that the bot made up is its own. Under any other, it must have our arguments."""
        if status.run_id == self.replaces_run:
            return False
        sent = with_defaults(self.arguments, self.schema)
        found = {"task": sent["task"], **status.input_params}
        return self.is_named_by_bot or all(normalised(found.get(key)) == normalised(sent[key]) for key in sent)
