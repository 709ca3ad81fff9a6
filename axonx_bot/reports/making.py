"""Makes reports and comparisons from what AxonX holds. Posting one is a step of its own, in posting.py."""

import asyncio
from collections.abc import Awaitable, Sequence
from dataclasses import replace
from functools import partial
from itertools import batched
from pathlib import Path

from axonx_bot.reports.backtest import Backtest, read_backtest, sizes_of, usual_size
from axonx_bot.reports.backtest_sheet import backtest_sheets
from axonx_bot.reports.chart import draw_chart
from axonx_bot.reports.comparison import RANKINGS, compare
from axonx_bot.reports.comparison_sheet import comparison_sheets
from axonx_bot.reports.posting import Picture, Report
from axonx_bot.reports.result_rows import ResultRows, TaskRun
from axonx_bot.reports.run_inputs import set_inputs, shown_input
from axonx_bot.reports.run_table import MAX_RUNS, metrics_sheets
from axonx_bot.reports.sheet import NoReport, Sheet, Sheets, quoted, state_name
from axonx_bot.reports.studio import results_link
from axonx_bot.reports.task_sheets import (
    analysis_sheets,
    children_sheets,
    is_analysis,
    is_training,
    outputs_sheets,
    training_sheets,
)
from axonx_bot.service import ErrorAnswer, Service, Status
from axonx_bot.service.answers import TaskDefinition
from axonx_bot.service.task_ids import file_stem
from axonx_bot.store.outbox import Notice
from axonx_bot.support.outline import one_line
from axonx_bot.support.redaction import Redactor
from axonx_bot.support.refusals import Refusal
from axonx_bot.wording import Words

MAX_HEADING_INPUTS = 10
READS_AT_ONCE = 2  # each page from AxonX is megabytes, and is parsed on the event loop
_ENGLISH = Words("en")


def has_report(status: Status) -> bool:
    """Whether its report says more than the outputs on its card."""
    if status.children:
        return True
    return status.state == "succeeded" and (
        status.task_type == "backtest" or is_training(status) or is_analysis(status)
    )


class Reports:
    """A refusal is in the thread's language. Its coroutines raise ServiceError where AxonX gives no answer."""

    def __init__(
        self, service: Service, redactor: Redactor, words: Words, workspace: Path, studio_url: str | None
    ) -> None:
        self._service, self._clean, self._words, self._studio_url = service, redactor.output, words, studio_url
        self._reader = ResultRows(service, workspace)

    async def report(self, run: TaskRun, top_n: int | None = None) -> Report | Refusal:
        """Of any Task that succeeded, and of a composite in any state."""
        return await self._finish(self._report(run, top_n))

    async def comparison(
        self, runs: Sequence[TaskRun], top_n: int | None = None, rank_by: str = RANKINGS[0]
    ) -> Report | Refusal:
        """A composite stands for its last backtest. Runs that did not succeed are left out, and named."""
        return await self._finish(self._comparison(runs, top_n, rank_by))

    async def metrics(self, runs: Sequence[TaskRun]) -> Report | Refusal:
        """For runs of other Tasks than backtests, in any state."""

        async def read() -> Sheets:
            return metrics_sheets(_distinct(runs), self._clean)

        return await self._finish(read())

    async def _report(self, run: TaskRun, top_n: int | None) -> Sheets:
        reader, clean, status = self._reader, self._clean, run[1]
        if status.unread:
            raise ErrorAnswer(status.unread)
        if status.children:
            sheets = await self._composite(run, top_n)
        elif status.state != "succeeded":
            raise NoReport("noreport.unfinished", task_id=status.task_id, state=state_name(status.state, self._words))
        elif status.task_type == "backtest":
            sheets = await backtest_sheets(reader, run, clean, top_n)
        elif is_training(status):
            sheets = await training_sheets(reader, run, clean)
        elif is_analysis(status):
            sheets = await analysis_sheets(reader, run, clean)
        else:
            sheets = outputs_sheets(run, clean)
        inputs = await self._set_inputs(run)

        def with_inputs(words: Words) -> list[Sheet]:
            first, *rest = sheets(words)
            heading, *notes = first.lines
            return [replace(first, lines=[f"{heading} · {inputs or words('report.defaults')}", *notes]), *rest]

        return with_inputs

    async def _composite(self, run: TaskRun, top_n: int | None) -> Sheets:
        """The children's states are shown even if the last report cannot be made."""
        children = children_sheets(run, self._clean)
        try:
            child = await self._last_child(run, ("backtest", "train", "analysis", "composite"))
            last = await self._report(child, top_n) if child else None
        except (NoReport, ErrorAnswer) as error:
            return partial(self._without_last, children, error)
        return lambda words: children(words) + (last(words) if last else [])

    def _without_last(self, children: Sheets, error: NoReport | ErrorAnswer, words: Words) -> list[Sheet]:
        note = words("report.no_last", reason=quoted(one_line(_reason(error, words), 300, self._clean)))
        return [replace(sheet, lines=[*sheet.lines, note]) for sheet in children(words)]

    async def _last_child(self, run: TaskRun, types: Sequence[str]) -> TaskRun | None:
        """The last child of one of these types that succeeded and has a report."""
        target, parent = run
        for child in reversed(parent.children):
            if child.state == "succeeded" and child.task_id and child.task_id.partition("#")[0] in types:
                status = await self._service.status(child.task_id, target)
                # Anyone can run a Task again under the child's name, and its results are then not this composite's.
                if status is None or status.run_id != child.run_id:
                    raise NoReport("noreport.child_gone", task_id=child.task_id)
                if has_report(status):
                    return target, status
        return None

    async def _set_inputs(self, run: TaskRun) -> str:
        target, status = run
        try:
            definition = await self._service.ask(
                TaskDefinition, "get_task_definition", {"task": status.reg_name}, target
            )
        except ErrorAnswer:
            definition = TaskDefinition(
                name=status.reg_name
            )  # the Task is no longer installed, so every input is named
        inputs = list(set_inputs(status.input_params, definition.input_schema).items())
        shown = [
            quoted(f"{one_line(name, 40, self._clean)}={shown_input(value, 100, self._clean)}")
            for name, value in inputs[:MAX_HEADING_INPUTS]
        ]
        return " ".join([*shown, f"+{len(inputs) - len(shown)}"] if len(inputs) > len(shown) else shown)

    async def _comparison(self, runs: Sequence[TaskRun], top_n: int | None, rank_by: str) -> Sheets:
        if rank_by not in RANKINGS:
            raise NoReport("noreport.rank_by", choices=", ".join(RANKINGS))
        runs = _distinct(runs)
        left_out = [run for run in runs if run[1].state != "succeeded"]
        runs = [run for run in runs if run[1].state == "succeeded"]
        if len(runs) < 2:
            raise NoReport("noreport.few_succeeded", task_ids=", ".join(status.task_id for _, status in left_out[:5]))
        engines = [await self._last_child(run, ("backtest",)) or run for run in runs]
        shared = set.intersection(*(set(sizes_of(status)) for _, status in engines))
        if top_n is None and shared:
            top_n = usual_size(list(shared))
        comparison = await asyncio.to_thread(compare, await self._read_all(engines, top_n), rank_by)
        sources_differ = any(_sources(run) != _sources(engines[0]) for run in engines)
        return comparison_sheets(comparison, rank_by, runs, left_out, sources_differ, self._clean)

    async def _read_all(self, runs: Sequence[TaskRun], top_n: int | None) -> list[Backtest]:
        backtests: list[Backtest] = []
        for batch in batched(runs, READS_AT_ONCE):
            backtests += await asyncio.gather(*(read_backtest(self._reader, run, top_n) for run in batch))
        return backtests

    async def _finish(self, reading: Awaitable[Sheets]) -> Report | Refusal:
        try:
            sheets = await reading
        except (NoReport, ErrorAnswer) as error:
            return Refusal(_reason(error, self._words))
        return await asyncio.to_thread(self._draw, sheets)

    def _draw(self, sheets: Sheets) -> Report:
        in_english = sheets(_ENGLISH)
        messages: list[Notice | Picture] = []
        for sheet, english in zip(sheets(self._words), in_english, strict=True):
            address = results_link(self._studio_url, sheet.target, sheet.task_id) if sheet.task_id else ""
            link = (address, self._words("report.studio", task_id=sheet.task_id)) if address else ()
            messages.append(Notice("\n".join(sheet.lines), table=sheet.table, link=link))
            if sheet.chart:
                stem = sheet.file_stem or file_stem(sheet.task_id)
                messages.append(Picture(f"{stem}.png", draw_chart(sheet.chart, english.chart)))
        return Report(messages, "\n\n".join(sheet.text for sheet in in_english))


def _reason(error: NoReport | ErrorAnswer, words: Words) -> str:
    return error.reason(words) if isinstance(error, NoReport) else words("noreport.refused", error=error)


def _distinct(runs: Sequence[TaskRun]) -> list[TaskRun]:
    distinct = list({(target, status.task_id): (target, status) for target, status in runs}.values())
    if not 2 <= len(distinct) <= MAX_RUNS:
        raise NoReport("noreport.count", most=MAX_RUNS, count=len(distinct))
    return distinct


def _sources(run: TaskRun) -> object:
    """The revisions show a source that was run again under the same ID. A run that makes its own data has none."""
    target, status = run
    named = {
        name: value
        for name, value in status.input_params.items()
        if value and (name == "source_tasks" or name.endswith("_file"))
    }
    return (target, named, status.output_params.get("protocol", {}).get("input_revisions")) if named else None
