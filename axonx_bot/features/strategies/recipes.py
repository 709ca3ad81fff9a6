"""A recipe is every Task in a run's lineage, sources first, with the inputs that really ran."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from axonx_bot.actions import Action
from axonx_bot.actions.attachments import PREFIX, Attached, references, with_texts
from axonx_bot.actions.schemas import with_defaults
from axonx_bot.features import Context
from axonx_bot.features.plans.settings import Plan, PlanStep
from axonx_bot.features.results.prices_sheet import is_import
from axonx_bot.runs.changed_inputs import given_inputs
from axonx_bot.runs.recipes import KEPT_CHARACTERS, cleaned_input
from axonx_bot.service import ErrorAnswer, RunRef, Status
from axonx_bot.store.ended_runs import EndedRun
from axonx_bot.store.requests import Request
from axonx_bot.support.redaction import HIDDEN
from axonx_bot.support.text import fold, literal

_HASH = re.compile(r"[0-9a-f]{32,128}")


@dataclass(frozen=True)
class Origin:
    """This says who asked the bot for a run, and where."""

    channel: str
    requester: str
    approvers: tuple[str, ...]


@dataclass(frozen=True)
class RecipeStep:
    name: str
    run: RunRef
    inputs: dict[str, Any]
    sources: tuple[str, ...]
    """These are the names of earlier steps."""
    withheld: tuple[str, ...]
    """These inputs held a secret or a host's path, so `inputs` has only a trace of them."""
    attachments: tuple[Attached, ...]
    hashes: dict[str, str]
    """These are the hashes that the Task reported, such as those of the prices that it read."""
    prices: dict[str, Any]
    """An `import_prices` has its outputs here, which say what may mislead in its data."""
    origin: Origin | None

    @property
    def workspace_files(self) -> list[str]:
        named = (value for name, value in self.inputs.items() if name == "file" or name.endswith("_file"))
        return [value for value in named if value and isinstance(value, str) and not any(references(value))]


type Recipe = Sequence[RecipeStep]


def attachments_of(recipe: Recipe) -> list[Attached]:
    return list(dict.fromkeys(file for step in recipe for file in step.attachments))


def hashes_of(recipe: Recipe) -> dict[str, str]:
    reported = {f"{step.name}.{name}": value for step in recipe for name, value in step.hashes.items()}
    return {file.reference: file.sha256 for file in attachments_of(recipe)} | reported


def plan_of(recipe: Recipe, title: str) -> Plan:
    steps = [
        PlanStep(name=step.name, task=step.run.task, target=step.run.target, inputs=step.inputs, sources=step.sources)
        for step in recipe
    ]
    return Plan(title=title, steps=tuple(steps))


class RecipeReader:
    """A source that AxonX has lost since is read from the index of runs, and from the request that started it."""

    def __init__(self, context: Context) -> None:
        self._context, self._store, self._service = context, context.store, context.service

    async def read(self, run: Status) -> list[RecipeStep]:
        """A composite is one step, since running it again runs its children."""
        await self._context.index.add(run)
        row = self._store.ended_runs.of(run.ref)
        assert row
        steps: dict[int, RecipeStep] = {}
        await self._add(row, steps)
        return list(steps.values())

    async def _add(self, row: EndedRun, steps: dict[int, RecipeStep]) -> None:
        sources = self._sources(row)
        for source in sources:
            if source.id not in steps:
                await self._add(source, steps)
        status = await self._service.status_of(row.ref)
        action, request = self._submit_of(row.ref) or self._submit_of_parent(row) or (None, None)
        files = _with_own_references(action.attachments if action else (), attachments_of(list(steps.values())))
        asked = action.arguments if action and action.ref == row.ref.with_run("") else {}
        inputs, withheld = await self._inputs(row, status, asked, files)
        stem = re.sub(r"[^\w-]", "_", row.ref.task)[:32]
        is_taken = any(step.name == stem for step in steps.values())
        outputs = status.output_params if status else {}
        steps[row.id] = RecipeStep(
            name=f"{stem}_{len(steps) + 1}" if is_taken else stem,
            run=row.ref,
            inputs=inputs,
            sources=tuple(steps[source.id].name for source in sources),
            withheld=tuple(withheld),
            attachments=tuple(file for file in files if file.reference in references(inputs)),
            hashes={name: value for name, value in outputs.items() if _is_hash(name, value)},
            prices=cleaned_input("", outputs, self._context.redactor) if status and is_import(status) else {},
            origin=self._origin(request) if request else None,
        )

    def _sources(self, row: EndedRun) -> list[EndedRun]:
        """Gives the very runs that it read, whichever runs have their Task IDs now."""
        upstream = sorted(map(self._store.ended_runs.get, row.upstream), key=lambda one: one.finished_at or 0)
        known = {one.task_id: one for one in upstream if one.recipe}
        if lost := [task_id for task_id in row.sources if task_id not in known]:
            raise self._context.words.refusal("strategy.lost_source", task_id=row.task_id, source=lost[0])
        return [known[task_id] for task_id in row.sources]

    async def _inputs(
        self, row: EndedRun, status: Status | None, asked: dict[str, Any], files: Sequence[Attached]
    ) -> tuple[dict[str, Any], list[str]]:
        """What was `asked` has been on a card, so only that may hold what would otherwise be hidden."""
        is_whole = bool(status and not status.unread)
        ran, defaults = given_inputs(status) if status and is_whole else row.inputs, await self._defaults(row.ref)
        folders = [f"/{self._store.ended_runs.get(id).task_id}/" for id in row.upstream]
        workspace = f"{self._context.settings.axonx.workspace}/"

        def portable(text: str) -> str:
            uploaded = (file.reference for file in files if file.sha256[:12] in text)
            return next(uploaded, text if row.target else text.removeprefix(workspace))

        inputs, withheld = {}, []
        for name, value in ran.items():
            is_unset = value in (None, "", [], {}) and defaults.get(name) in (None, value)
            is_filled_in = name not in asked and any(folder in str(value) for folder in folders)
            if name in ("task_name", "source_tasks") or is_unset or is_filled_in:
                continue
            value = with_texts(value, portable)
            inputs[name] = cleaned_input(name, value, self._context.redactor)
            if inputs[name] != value or (not is_whole and _was_cut(value)):
                if name in asked and HIDDEN not in literal(inputs[name]):
                    inputs[name] = asked[name]
                else:
                    withheld.append(name)
        return inputs, withheld

    async def _defaults(self, run: RunRef) -> dict[str, Any]:
        with suppress(ErrorAnswer):  # The Task may have been uninstalled since.
            return with_defaults({}, (await self._service.definition(run.task, run.target)).input_schema)
        return {}

    def _submit_of(self, run: RunRef) -> tuple[Action, Request] | None:
        if not (step_id := self._store.runs.step_of(run)):
            return None
        step = self._store.steps.get(step_id)
        return step.action, self._store.requests.get(step.request_id)

    def _submit_of_parent(self, row: EndedRun) -> tuple[Action, Request] | None:
        parents = self._store.runs.named_or_latest([row.parent_run_id], 0) if row.parent_run_id else []
        return self._submit_of(parents[0].ref) if parents else None

    def _origin(self, request: Request) -> Origin:
        approval = self._store.requests.get(request.granted_by) if request.granted_by else request
        return Origin(self._store.threads.get(request.thread_id).channel, request.requesters[0], approval.votes)


def _with_own_references(files: Sequence[Attached], earlier: Sequence[Attached]) -> list[Attached]:
    """Steps from several threads may have given one name to different bytes, which one plan could not tell apart."""
    known = {file.sha256: file for file in earlier}
    for file in files:
        is_taken = any(fold(other.name) == fold(file.name) for other in known.values())
        reference = f"{PREFIX}{file.sha256[:8]}-{file.name}" if is_taken else f"{PREFIX}{file.name}"
        known.setdefault(file.sha256, replace(file, reference=reference, number=1, namesakes=1))
    return [known[file.sha256] for file in files]


def _was_cut(value: object) -> bool:
    """The index hides secrets and paths, and shortens what is long."""
    return HIDDEN in (text := str(value)) or "…/" in text or len(text) >= KEPT_CHARACTERS


def _is_hash(name: str, value: object) -> bool:
    return name.endswith(("sha256", "digest")) and isinstance(value, str) and bool(_HASH.fullmatch(value))
