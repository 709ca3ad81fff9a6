"""Labels runs that are shown together by what sets each apart, as in `R41 lookback=126`."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from axonx_bot.actions.submit import source_ids
from axonx_bot.runs.changed_inputs import differing_inputs, given_inputs, shown_input
from axonx_bot.service import RunRef, Status
from axonx_bot.store.ended_runs import EndedRun
from axonx_bot.support.outline import Clean, one_line

MAX_INPUTS = 3
LONGEST = 60
_MADE_UP = re.compile(r"slack-([0-9a-f]{8}-\d+|[0-9a-f]{10})")


@dataclass(frozen=True)
class Lineage:
    run: Status
    short_name: str
    upstream: Sequence[EndedRun] = ()
    """These are its sources, their sources and so on, as they were when it ran."""
    lasting_name: str = ""

    @property
    def is_whole(self) -> bool:
        return set(source_ids(self.run.input_params)) <= {source.task_id for source in self.upstream}

    @property
    def own_inputs(self) -> dict[str, Any]:
        """Leaves out paths in a source's folder, which only repeat what the source is."""
        folders = [f"/{source.task_id}/" for source in self.upstream]
        return {k: v for k, v in given_inputs(self.run).items() if not any(folder in str(v) for folder in folders)}


@dataclass(frozen=True)
class Labels:
    of: Mapping[RunRef, str]
    inputs: Mapping[RunRef, Mapping[str, Any]]
    """These are the inputs that differ, among the runs' own and their sources'. Each run has all of them."""
    explain_sources: bool
    """This is true if the runs' sources differ in nothing but those inputs."""


def labels_of(lineages: Sequence[Lineage], clean: Clean) -> Labels:
    runs, own = [one.run.ref for one in lineages], [one.own_inputs for one in lineages]
    # The inputs of a Task that only some of the runs read say little, so `source_tasks` shows that difference.
    shared = set.intersection(*({source.ref.task for source in one.upstream} for one in lineages))
    of_sources = differing_inputs(
        [source_inputs([(s, s.inputs) for s in one.upstream if s.ref.task in shared]) for one in lineages]
    )
    is_explained = bool(of_sources) and _differ_only_in_inputs(lineages)
    differing = differing_inputs(own)
    sources = differing.pop("source_tasks", None)
    differing |= without_task_names(of_sources, taken={name for inputs in own for name in inputs})
    columns = differing | ({"source_tasks": sources} if sources and not is_explained else {})
    labels, shown = {}, {name: _cut_values(values, clean) for name, values in differing.items()}
    for place, one in enumerate(lineages):
        pairs = [f"{one_line(name, 30, clean)}={texts[place]}" for name, texts in shown.items() if texts[place]]
        labels[one.run.ref] = _label(one, runs, pairs[:MAX_INPUTS])
    inputs = {run: {name: values[place] for name, values in columns.items()} for place, run in enumerate(runs)}
    return Labels(labels, inputs, is_explained)


def _cut_values(values: Sequence[Any], clean: Clean) -> list[str]:
    """Leaves out a value that would read as another run's once both are cut, as two long formulas may."""
    texts = ["" if value is None else shown_input(value, 20, clean) for value in values]
    meanings = Counter(text for text, _ in set(zip(texts, map(repr, values), strict=True)))
    return [text if meanings[text] == 1 or "…" not in text else "" for text in texts]


def source_inputs(sources: Sequence[tuple[EndedRun, Mapping[str, Any]]]) -> dict[str, Any]:
    """Names each input as `task.input`. Where two runs of one Task disagree, it has a list of their values."""
    values = defaultdict[str, list[Any]](list)
    folders = [f"/{source.task_id}/" for source, _ in sources]
    for source, inputs in sources:
        for name, value in inputs.items():
            if value not in (found := values[f"{source.ref.task}.{name}"]):
                found += [] if any(folder in str(value) for folder in folders) else [value]
    return {name: found[0] if len(found) == 1 else sorted(found, key=str) for name, found in values.items() if found}


def without_task_names[T](inputs: Mapping[str, T], taken: set[str]) -> dict[str, T]:
    """Shortens `signal.lookback` to `lookback`, unless another input has that name."""
    short = {name: name.partition(".")[2] for name in inputs}
    counts = Counter([*short.values(), *taken])
    return {short[name] if counts[short[name]] == 1 else name: value for name, value in inputs.items()}


def _label(one: Lineage, runs: Sequence[RunRef], pairs: Sequence[str]) -> str:
    run, label = one.run.ref, f"{one.short_name} {one.lasting_name}".strip()
    is_telling = run.name != one.lasting_name and not _MADE_UP.fullmatch(run.name)
    is_own_name = is_telling and any(other.name != run.name for other in runs)
    is_own_task = any(other.task != run.task for other in runs)
    machine = f" @ {run.machine.removeprefix('http://')}" if any(other.target != run.target for other in runs) else ""
    for part in [*[run.name] * is_own_name, *[run.task] * is_own_task, *pairs]:
        if len(f"{label} {part}{machine}") <= LONGEST:
            label += f" {part}"
    return label + machine


def _differ_only_in_inputs(lineages: Sequence[Lineage]) -> bool:
    """Two runs of a source with the same inputs may have read other data, which no input would show."""
    shapes = {
        (
            one.run.target,
            *sorted(source.ref.task for source in one.upstream),
            str({name: value for name, value in one.own_inputs.items() if name.endswith("_file")}),
        )
        for one in lineages
    }
    sources = {source.id: source for one in lineages for source in one.upstream}
    # Runs that differ in their dates alone share a strategy, so the inputs of everything before them count too.
    recipes = {
        (source.strategy, str([sources[id].inputs for id in (source.id, *source.upstream) if id in sources]))
        for source in sources.values()
    }
    return len(shapes) == 1 and len(recipes) == len(sources) and all(one.is_whole for one in lineages)
