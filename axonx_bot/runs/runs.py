"""The one place that resolves what a person or the model typed to a run, labels it, and reads its lineage.

A run has three names. Its Task ID and its `task_name` pass to whichever run is next started under them. Its short
name, such as R41, is its own for good, and also says which machine it is on. A `Keeper` can give it a fourth.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from typing import Any

from axonx_bot.actions import Cancel, Submit
from axonx_bot.actions.action import Resolved, Source
from axonx_bot.actions.attachments import without_upload_folders
from axonx_bot.actions.submit import source_ids
from axonx_bot.runs.changed_inputs import Detail, changed_inputs, inputs_line, set_inputs
from axonx_bot.runs.index import RunIndex
from axonx_bot.runs.kept import Keeper, KeptRun
from axonx_bot.runs.labels import Labels, Lineage, labels_of, source_inputs, without_task_names
from axonx_bot.runs.logs import TaskLogs
from axonx_bot.runs.table_reader import TableReader
from axonx_bot.runs.tables import TaskTable, table_named
from axonx_bot.service import ByTarget, RunRef, Service, ServiceError, Status, machine_name
from axonx_bot.service.client import CALL_SECONDS, LOOK_SECONDS
from axonx_bot.service.run_ref import is_short_name, is_task_id
from axonx_bot.settings import Settings
from axonx_bot.store import Store
from axonx_bot.support.redaction import Redactor
from axonx_bot.support.refusals import Refusal, of_fields
from axonx_bot.support.text import fold, shorten
from axonx_bot.wording import Words

STATES = ("queued", "running", "succeeded", "failed", "cancelled")
MAX_CANDIDATES = 10
_TAKE_RUN_ID = (Cancel.job, "wait_task")


class NoSuchRun(Refusal):
    """No run has this name, on any machine that was asked."""


class Runs:
    """Its coroutines raise Refusal where there is no such run, and ServiceError where AxonX gives no answer."""

    def __init__(
        self, store: Store, service: Service, index: RunIndex, settings: Settings, redactor: Redactor, words: Words
    ) -> None:
        self._store, self._service, self._words = store, service, words
        self._index, self._redactor = index, redactor
        self.keeper = Keeper()
        self.logs = TaskLogs(service, redactor, words)
        self.tables = TableReader(service, settings, words)

    def short_name(self, run: RunRef) -> str:
        """A run gets its name when this is first asked for, so ask only for a run that is about to be shown."""
        return self._store.run_names.of(run)

    async def find(self, typed: str, machine: str | None) -> Status:
        """Looks on every machine, unless one is named. None is chosen while another machine has not answered."""
        if not is_task_id(typed := _bare(typed)):
            return await self._status(await self.named(typed, machine))
        answers = await self.ask(lambda target, _: self._service.status(typed, target), machine)
        found = [answer for answer in answers.values() if isinstance(answer, Status)]
        if len(found) > 1:
            raise self._words.refusal("command.ambiguous", machines=", ".join(one.ref.machine for one in found))
        self._check_all_answered(answers, [status.ref for status in found])
        if not found:
            raise self._words.refusal("command.no_task")
        return found[0]

    async def on_machine(self, typed: Sequence[str], machine: str | None) -> list[Status]:
        """In a tool's call, a Task ID is on the machine that is named, or else on the service's own."""
        runs = await self.resolve(typed, machine)
        statuses = await asyncio.gather(*(self._service.status(run.task_id, run.target) for run in runs))
        if unknown := [run.task_id for run, status in zip(runs, statuses, strict=True) if not status]:
            raise Refusal(f"No Task has the ID {', '.join(unknown)}")
        return [self._same(run, status) for run, status in zip(runs, statuses, strict=True)]

    async def kept(self, typed: str) -> KeptRun | None:
        """Gives the bot's copy of the backtest that has this short or lasting name, if AxonX no longer has it."""
        lasting = self.keeper.named(name := _bare(typed))
        run = self._store.run_names.run(name) if is_short_name(name) else lasting and lasting.run
        if not (run and (copy := self.keeper.copy(run))):
            return None
        return None if all(await asyncio.gather(*map(self._service.status_of, {run, copy.ref}))) else copy

    async def with_results(self, typed: Sequence[str], machine: str | None) -> list[Status]:
        """Does as `on_machine`, and gives the bot's copy in place of a backtest that is gone."""
        copies = [await self.kept(name) for name in typed]
        others = iter(await self.on_machine([n for n, copy in zip(typed, copies, strict=True) if not copy], machine))
        return [copy or next(others) for copy in copies]

    async def table(self, typed: str, artifact: str, machine: str | None) -> TaskTable:
        """Finds a table for the model, which is told the nearest IDs or names if it gave a wrong one."""
        try:
            [run] = await self.resolve([typed], machine)
        except NoSuchRun:
            run = RunRef(await self._service.resolve_target(machine), typed.strip())
        if run.is_whole and (status := await self._service.status(run.task_id, run.target)):
            return table_named(self._same(run, status), artifact)
        ids, typed = await self._service.task_ids(run.target), run.task_id
        # Whole IDs are much alike, so those that hold the given text come first.
        nearest = [known for known in ids if fold(typed) in fold(known)][:5] or get_close_matches(typed, ids[:2000], 5)
        advice = f"Nearest: {', '.join(nearest)}" if nearest else "find_runs lists them."
        raise Refusal(f"No Task on this machine has the ID {typed}. {advice}")

    async def resolve(self, typed: Sequence[str], machine: object) -> list[RunRef]:
        """Takes a Task ID as it is, and looks up any other name. Only a short name gives a `run_id`."""
        target = await self._service.resolve_target(machine)
        where = None if machine is None or machine == "" else machine_name(target)
        return [
            RunRef(target, name) if is_task_id(name) else await self.named(name, where) for name in map(_bare, typed)
        ]

    async def named(self, name: str, machine: str | None, planned: Iterable[RunRef] = ()) -> RunRef:
        """Resolves any name but a Task ID. The Tasks in `planned` count although they have yet to start."""
        lasting = self.keeper.named(name)
        if run := self._store.run_names.run(name) if is_short_name(name) else lasting and lasting.run:
            since = lasting.given_at if lasting else 0
            others = {one.ref for one in self._store.ended_runs.called(name) if (one.finished_at or 0) >= since}
            others |= {one.ref for one in self._store.runs.active() if fold(one.ref.name) == fold(name)}
            if others := others - {run}:
                raise await self._ambiguity(name, [run, *sorted(others, key=str)])
            await self._status(run)
            return run
        answers = await self.ask(self._service.task_ids, machine)
        ending = f"#{fold(name)}"
        found = {task for task in planned if task.target in answers and task.task_id.lower().endswith(ending)}
        for target, ids in answers.items():
            if not isinstance(ids, ServiceError):
                found |= {RunRef(target, task_id) for task_id in ids if task_id.lower().endswith(ending)}
        if len(found) > 1:
            raise await self._ambiguity(name, sorted(found, key=str))
        self._check_all_answered(answers, list(found))
        if not found:
            raise NoSuchRun(self._words("run.no_name", name=shorten(name, 100)))
        return found.pop()

    async def source(self, name: str, machine: object) -> RunRef:
        """A source may be a Task that is still only requested. It must be on the machine, unless that is None."""
        where = None if machine is None else machine_name(await self._service.resolve_target(machine))
        run = await self.named(_bare(name), where, self._store.requests.requested_tasks())
        if where not in (None, run.machine):
            raise self._words.refusal("run.other_machine", name=name, machine=run.machine, wanted=where)
        return run

    async def resolve_arguments(self, job: str, machine: object, arguments: Mapping[str, Any]) -> Resolved:
        """Puts Task IDs in place of the other names of runs in the arguments of one of AxonX's Jobs."""
        if job == Submit.job:
            return await self._resolve_sources(machine, arguments)
        key = "task_ids" if isinstance(arguments.get("task_ids"), list) else "task_id"
        typed: list[Any] = arguments[key] if key == "task_ids" else [arguments.get(key)]
        if not all(name and isinstance(name, str) for name in typed) or all(map(is_task_id, typed)):
            return Resolved(machine, dict(arguments))
        runs = await self.resolve(typed, machine)
        if other := next((run for run in runs if run.target != runs[0].target), None):
            raise self._words.refusal(
                "run.other_machine", name=other.task_id, machine=other.machine, wanted=runs[0].machine
            )
        ids = [run.task_id for run in runs]
        resolved = {**arguments, key: ids if key == "task_ids" else ids[0]}
        if runs[0].run_id and job in _TAKE_RUN_ID:
            resolved["run_id"] = runs[0].run_id
        return Resolved(runs[0].machine, resolved)

    async def _resolve_sources(self, machine: object, arguments: Mapping[str, Any]) -> Resolved:
        typed = source_ids(arguments) if isinstance(arguments.get("source_tasks"), str) else []
        runs: dict[str, RunRef] = {}
        for name in typed:
            try:
                if not is_task_id(name):
                    runs[name] = await self.source(name, machine)
                    machine = runs[name].machine
            except Refusal as refusal:
                raise of_fields({"source_tasks": refusal.reason}) from None
        if not runs:
            return Resolved(machine, dict(arguments))
        ids = dict.fromkeys(runs[name].task_id if name in runs else name for name in typed)
        sources = tuple(
            Source(run.task_id, run.run_id, short_name=self.short_name(run)) for run in runs.values() if run.run_id
        )
        return Resolved(machine, {**arguments, "source_tasks": ",".join(ids)}, sources)

    async def _status(self, run: RunRef) -> Status:
        return self._same(run, await self._service.status(run.task_id, run.target))

    def _same(self, run: RunRef, holder: Status | None) -> Status:
        """Refuses the run that holds a Task ID now, if another one was meant."""
        if holder and run.run_id in ("", holder.run_id):
            return holder
        if not run.run_id:
            raise self._words.refusal("command.no_task")
        names = {"name": self.short_name(run), "task_id": run.task_id}
        if holder:
            raise self._words.refusal("run.replaced", successor=self.short_name(holder.ref), **names)
        raise self._words.refusal("run.deleted", **names)

    def _check_all_answered(self, answers: ByTarget[Any], found: Sequence[RunRef]) -> None:
        silent = {target: answer for target, answer in answers.items() if isinstance(answer, ServiceError)}
        if len(answers) == 1 and silent:
            raise silent.popitem()[1]
        if unheard := ", ".join(map(machine_name, silent)):
            if found:
                raise self._words.refusal("command.maybe_twin", machine=found[0].machine, silent=unheard)
            raise self._words.refusal("command.maybe_there", silent=unheard)

    async def _ambiguity(self, name: str, candidates: Sequence[RunRef]) -> Refusal:
        lines = []
        for run in candidates[:MAX_CANDIDATES]:
            holder = None if run.run_id else await self._service.status(run.task_id, run.target, "summary")
            run = holder.ref if holder else run
            parts = [self.short_name(run) if run.run_id else "", run.task_id, run.target and f"@ {run.target}"]
            lines.append(" ".join(filter(None, parts)))
        more = [f"+{len(candidates) - len(lines)}"] if len(candidates) > len(lines) else []
        return self._words.refusal("run.ambiguous", name=name, candidates=", ".join([*lines, *more]))

    async def last_child(
        self, parent: Status, types: Sequence[str], is_wanted: Callable[[Status], bool] = lambda _: True
    ) -> Status | None:
        """Gives a composite's last wanted child of one of these types that succeeded."""
        for child in reversed(parent.children):
            if child.state == "succeeded" and child.task_id and parent.child_ref(child).task_type in types:
                # Anyone can run a Task again under the child's name, and its results are then not this composite's.
                if not (status := await self._service.status_of(parent.child_ref(child))):
                    raise self._words.refusal("run.child_gone", task_id=child.task_id)
                if is_wanted(status):
                    return status
        return None

    async def ask[T](self, ask: Callable[[str, float], Awaitable[T]], machine: str | None) -> ByTarget[T]:
        """Calls `ask` with a target and a time-out, for the machine that is named or else for each."""
        if not machine:
            return await self._service.on_every_machine(lambda target: ask(target, LOOK_SECONDS))
        target = await self._service.resolve_target(machine)
        return {target: await ask(target, CALL_SECONDS)}

    async def labels(self, runs: Sequence[Status]) -> Labels:
        """Labels runs that are shown together. Each status must have its inputs."""
        return labels_of([await self._lineage(run) for run in runs], self._redactor.output)

    async def details(self, runs: Sequence[RunRef]) -> dict[RunRef, Detail]:
        """Reads the runs of a listing. One that was replaced, or whose machine is silent, is left out."""
        schemas: dict[tuple[str, str], Mapping[str, Any]] = {}

        async def schema(run: RunRef) -> Mapping[str, Any]:
            if (key := (run.target, run.task)) not in schemas:
                schemas[key] = {}
                with suppress(ServiceError):  # The Task may have been uninstalled since.
                    schemas[key] = (await self._service.definition(run.task, run.target, LOOK_SECONDS)).input_schema
            return schemas[key]

        found = {}
        for status in filter(None, await asyncio.gather(*map(self._status_if_heard, runs))):
            lineage = await self._lineage(status)
            own = changed_inputs(lineage.own_inputs, await schema(status.ref))
            theirs = source_inputs([(one, set_inputs(one.inputs, await schema(one.ref))) for one in lineage.upstream])
            own.pop("source_tasks", None)
            inputs = own | without_task_names(theirs, set(status.input_params))
            if sources := source_ids(status.input_params):
                known = {one.task_id: self.short_name(one.ref) for one in lineage.upstream if one.task_id in sources}
                inputs["source_tasks"] = ",".join(known.get(task_id, task_id) for task_id in sources)
            found[status.ref] = Detail(status, inputs_line(inputs, self._redactor))
        return found

    async def _status_if_heard(self, run: RunRef) -> Status | None:
        with suppress(ServiceError):
            return await self._service.status_of(run)
        return None

    async def _lineage(self, run: Status) -> Lineage:
        name, rows, ids = self.short_name(run.ref), self._store.ended_runs, set[int]()
        if (sources := source_ids(run.input_params)) and run.is_active:
            holders = filter(None, (rows.holder(run.target, task_id) for task_id in sources))
            ids = {id for holder in holders for id in (holder.id, *holder.upstream)}
        elif sources:
            with suppress(ServiceError):
                await self._index.add(run)
            ids = set(row.upstream if (row := rows.of(run.ref)) else ())
        return Lineage(run, name, [rows.get(id) for id in sorted(ids, reverse=True)], self.keeper.name_of(run.ref))

    @staticmethod
    def similar_ids(typed: str, runs: Sequence[RunRef]) -> list[str]:
        """Gives the Task IDs whose names come nearest to the typed text, unless some ID holds that text."""
        if not typed or any(fold(typed) in fold(run.task_id) for run in runs):
            return []
        by_name = {fold(run.name): run.task_id for run in runs}
        return [by_name[name] for name in get_close_matches(RunRef("", fold(typed)).name[:100], by_name, n=5)]

    @staticmethod
    def source_data(status: Status) -> object:
        """Is equal for two runs that read the same sources and files. A run that makes its own data has None."""
        if digest := status.output_params.get("prices_id"):
            return digest
        named = {
            name: value
            for name, value in without_upload_folders(status.input_params).items()
            if value and (name == "source_tasks" or name.endswith("_file"))
        }
        # The revisions show a source that was run again under the same ID.
        revisions = status.output_params.get("protocol", {}).get("input_revisions")
        return (status.target, named, revisions) if named else None


def _bare(typed: str) -> str:
    """A name that was copied from a message can bring its backticks."""
    return typed.strip().strip("`")
