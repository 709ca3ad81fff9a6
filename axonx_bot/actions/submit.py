"""Starts a Task. Its name is chosen beforehand, so a run whose answer was lost can be found."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from axonx_bot.actions.action import Accepted, Action, Requested, Resources, Source, SourceRunning
from axonx_bot.actions.attachments import without_upload_folders
from axonx_bot.actions.faults import schema_faults, validation_faults
from axonx_bot.actions.own_tasks import own_task_faults
from axonx_bot.actions.patterns import normalised
from axonx_bot.actions.schemas import with_defaults
from axonx_bot.service import ErrorAnswer, RunRef, Service, Status
from axonx_bot.service.answers import Handle
from axonx_bot.support.refusals import Refusal, of_fields
from axonx_bot.support.text import shorten

COMPOSITE = "composite"
_TASK_NAME = re.compile(r"[A-Za-z0-9-]{1,32}")


def source_ids(inputs: Mapping[str, Any]) -> list[str]:
    return [task_id.strip() for task_id in str(inputs.get("source_tasks") or "").split(",") if task_id.strip()]


def with_pinned_sources(arguments: Mapping[str, Any], earlier: Action) -> dict[str, Any]:
    """Puts back the short names that an earlier action's sources were given by, so that they mean the same runs."""
    pinned = {source.task_id: source.short_name for source in earlier.sources if source.short_name}
    names = ",".join(pinned.get(task_id, task_id) for task_id in source_ids(arguments))
    return {**arguments, "source_tasks": names} if pinned and names else dict(arguments)


@dataclass(frozen=True, kw_only=True)
class Submit(Action):
    """Its schema is the Task's."""

    kind: str = "submit"
    job: str = "submit"
    task_type: str = ""
    is_named_by_bot: bool = False
    replaces_run: str | None = None
    """This finished run has the name, and will be erased. It is empty if there is none, and None in a draft."""
    namesakes: tuple[tuple[str, str], ...] = ()
    """A composite's children take its name, and so may erase these runs, each given as its Task ID and run ID."""

    is_in_catalog: ClassVar[bool] = True
    may_hide_defaults: ClassVar[bool] = True
    starts_task: ClassVar[bool] = True

    @property
    def task_id(self) -> str:
        name = self.arguments.get("task_name") or ""
        return RunRef.of_task(self.target, self.task_type, self.arguments["task"], name).task_id

    @property
    def affected_run(self) -> str:
        return self.replaces_run or ""

    @property
    def erases_results(self) -> bool:
        return bool(self.replaces_run)

    @property
    def may_erase(self) -> list[str]:
        return [task_id for task_id, _ in self.namesakes]

    @property
    def meaning(self) -> dict[str, Any]:
        return {key: value for key, value in super().meaning.items() if value or key != "task_name"}

    def repeats(self, earlier: Action) -> bool:
        if not isinstance(earlier, Submit) or self.replaces_run not in (None, earlier.replaces_run):
            return False
        if self.replaces_run is not None and self.namesakes != earlier.namesakes:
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
        task = await service.definition(self.arguments["task"], self.target)
        return replace(self, schema=task.input_schema, task_type=task.task_type)

    async def prepare(self, using: Resources, names: Iterator[str], requested: Requested) -> Self:
        inputs = {key: value for key, value in self._as_sent().arguments.items() if key != "task"}
        faults = schema_faults(inputs, self.schema, using.words)
        faults = faults or own_task_faults(self.arguments["task"], inputs, source_ids(inputs), using.words)
        if inputs.get("task_name") and not _TASK_NAME.fullmatch(str(inputs["task_name"])):
            faults["task_name"] = using.words("refusal.bad_name")
        sources, bad_sources = [], []
        for task_id in source_ids(inputs) if "source_tasks" not in faults else ():
            try:
                sources.append(await self._source(using, RunRef(self.target, task_id), requested))
            except Refusal as refusal:
                bad_sources.append(refusal.reason)
        if bad_sources:
            faults["source_tasks"] = " ".join(bad_sources)
        if faults:
            raise of_fields(faults)
        return await replace(self, sources=tuple(sources))._named(using, names)

    async def _source(self, using: Resources, task: RunRef, requested: Requested) -> Source:
        if task == self.ref:
            raise using.words.refusal("refusal.own_source")
        wanted = next((source for source in self.sources if source.task_id == task.task_id), Source(task.task_id))
        if task in requested and not wanted.run_id:
            return Source(task.task_id, request_id=requested[task], is_awaited=True)
        status = await using.service.status(task.task_id, self.target) if task.is_whole else None
        if status is None:
            raise using.words.refusal("refusal.no_source", task_id=shorten(task.task_id, 200), machine=task.machine)
        if wanted.run_id not in ("", status.run_id):
            raise using.words.refusal("recheck.source_replaced", task_id=task.task_id)
        if not status.is_active and status.state != "succeeded":
            raise using.words.refusal("recheck.source_failed", task_id=task.task_id)
        return Source(task.task_id, status.run_id, is_awaited=status.is_active, short_name=wanted.short_name)

    async def _named(self, using: Resources, names: Iterator[str]) -> Self:
        if not self.arguments.get("task_name"):
            while True:
                named = replace(self, arguments={**self.arguments, "task_name": next(names)})
                if not (await using.service.status(named.task_id, self.target) or await named._found_namesakes(using)):
                    return replace(named, is_named_by_bot=True, replaces_run="")
        status, others = await using.service.status(self.task_id, self.target), await self._found_namesakes(using)
        for found in filter(None, [status, *others]):
            if found.is_active:
                raise of_fields({"task_name": using.words("refusal.name_active", task_id=found.task_id)})
        namesakes = tuple(sorted((other.task_id, other.run_id) for other in others))
        return replace(self, replaces_run=status.run_id if status else "", namesakes=namesakes)

    async def _found_namesakes(self, using: Resources) -> list[Status]:
        """AxonX does not publish which Tasks a composite starts, so every other Task of its name counts."""
        ids = await using.service.task_ids(self.target) if self.task_type == COMPOSITE else []
        ending = f"#{self.ref.name}"
        others = [task_id for task_id in ids if task_id.endswith(ending) and task_id != self.task_id]
        return [status for other in others if (status := await using.service.status(other, self.target, "summary"))]

    async def recheck(self, using: Resources) -> None:
        """AxonX never waits for a source, and reads whichever run holds its name."""
        for source in self.sources:
            found = await using.service.status_of(RunRef(self.target, source.task_id, source.run_id))
            if found is None:
                raise using.words.refusal("recheck.source_replaced", task_id=source.task_id)
            if found.is_active:
                raise SourceRunning(using.words("run.source_running", task_id=source.task_id))
            if found.state != "succeeded":
                raise using.words.refusal("recheck.source_failed", task_id=source.task_id)
        status = await using.service.status(self.task_id, self.target)
        if status and not self._replaces(status):
            raise using.words.refusal("recheck.name_taken")
        for other in await self._found_namesakes(using):
            if (other.task_id, other.run_id) not in self.namesakes:
                raise using.words.refusal("recheck.erases_more", task_id=other.task_id)

    async def send(self, using: Resources) -> Accepted:
        try:
            handle = await using.service.ask(Handle, self.job, self.arguments, self.target)
        except ErrorAnswer as error:
            if faults := validation_faults(str(error)):
                raise of_fields(faults) from error
            raise
        return Accepted(started_run=handle.run_id)

    async def recover(self, using: Resources) -> Accepted | None:
        status = await using.service.status(self.task_id, self.target)
        return Accepted(started_run=status.run_id) if status and self._started(status) else None

    def replaced_inputs(self, status: Status) -> dict[str, Any]:
        shown = without_upload_folders(self._as_sent().meaning)
        ran = {name: value for name, value in without_upload_folders(status.input_params).items() if name in shown}
        return {name: value for name, value in ran.items() if normalised(value) != normalised(shown[name])}

    def _as_sent(self) -> Self:
        """Gives each attachment a path like the one that it gets, which differs only in the folder of the upload."""
        return self.with_paths({file.reference: f"{file.folder}/0/{file.upload_name}" for file in self.attachments})

    def _replaces(self, status: Status) -> bool:
        return status.ref == self.ref.with_run(self.affected_run)

    def _started(self, status: Status) -> bool:
        """A run under a name that the bot made up is its own. Under any other, it must have our arguments."""
        if self._replaces(status):
            return False
        sent = without_upload_folders(with_defaults(self._as_sent().arguments, self.schema))
        found = {"task": sent["task"], **without_upload_folders(status.input_params)}
        return self.is_named_by_bot or all(normalised(found.get(key)) == normalised(sent[key]) for key in sent)
