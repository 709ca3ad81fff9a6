"""Makes reports and comparisons from what AxonX holds."""

import asyncio
import logging
from collections.abc import Awaitable, Sequence
from dataclasses import replace
from functools import partial
from itertools import batched

from axonx_bot.actions.attachments import without_upload_folders
from axonx_bot.blockkit.blocks import pieces
from axonx_bot.features import Context
from axonx_bot.features.results.backtest import Backtest, Backtests, usual_size
from axonx_bot.features.results.backtest_sheet import backtest_sheets
from axonx_bot.features.results.chart import DRAWING_TURNS, draw_chart
from axonx_bot.features.results.comparison import RANKINGS, Candidate, compare
from axonx_bot.features.results.comparison_sheet import ComparisonSheet
from axonx_bot.features.results.posting import File, Report
from axonx_bot.features.results.prices_sheet import is_import, prices_sheets
from axonx_bot.features.results.run_table import MAX_RUNS, metrics_sheets
from axonx_bot.features.results.sheet import Sheet, Sheets, quoted, state_name
from axonx_bot.features.results.store import Debt
from axonx_bot.features.results.task_sheets import (
    analysis_sheets,
    children_sheets,
    is_analysis,
    is_training,
    outputs_sheets,
    training_sheets,
)
from axonx_bot.features.results.verdicts.judgement import judge_run
from axonx_bot.features.results.verdicts.sheet import verdict_sheets
from axonx_bot.runs.changed_inputs import set_inputs, shown_input
from axonx_bot.runs.runs import Runs
from axonx_bot.runs.studio import results_link
from axonx_bot.service import ErrorAnswer, PassingFailure, RunRef, ServiceError, Status, read_patiently
from axonx_bot.service.answers import TaskDefinition
from axonx_bot.store.outbox import Notice
from axonx_bot.support.outline import one_line
from axonx_bot.support.refusals import Refusal
from axonx_bot.wording import Words

log = logging.getLogger(__name__)

MAX_HEADING_INPUTS = 10
READS_AT_ONCE = 2  # Each page from AxonX is megabytes, and is parsed on the event loop.
_ENGLISH = Words("en")


def has_report(status: Status) -> bool:
    """Says whether its report says more than the outputs on its card."""
    if status.children:
        return True
    return status.state == "succeeded" and (
        status.task_type == "backtest" or is_training(status) or is_analysis(status) or is_import(status)
    )


class Reports:
    """Its coroutines raise Refusal in the thread's language, and ServiceError where AxonX gives no answer."""

    def __init__(self, context: Context) -> None:
        self._service, self._clean, self._words = context.service, context.redactor.output, context.words
        self._context, self._studio_url = context, context.settings.file.studio_url
        self._runs, self._backtests = context.runs, Backtests(context)

    async def report(self, run: Status, top_n: int | None = None, benchmark: str = "") -> Report:
        """Any Task that succeeded has one, and so has a composite in any state."""
        return await self._finish(self._report(run, top_n, benchmark))

    async def comparison(
        self, runs: Sequence[Status], top_n: int | None = None, rank_by: str = RANKINGS[0], benchmark: str = ""
    ) -> Report:
        """A composite stands for its last backtest. Runs that did not succeed are left out, and named."""
        return await self._finish(self._comparison(runs, top_n, rank_by, benchmark))

    async def verdict(self, run: Status, top_n: int | None = None, benchmark: str = "") -> Report:
        """A composite stands for its last backtest."""

        async def read() -> Sheets:
            engine = await self._backtests.of(run)
            if engine.unread:
                raise ErrorAnswer(engine.unread)
            if engine.state != "succeeded":
                state = state_name(engine.state, self._words)
                raise self._words.refusal("noreport.unfinished", task_id=engine.task_id, state=state)
            backtest = await self._backtests.read(engine, top_n, benchmark)
            judgement = await judge_run(self._context, engine, backtest)
            sheets = verdict_sheets(judgement, self._clean, await self._context.remarks.on(judgement))
            return _headed(sheets, self._runs.short_name(engine.ref))

        return await self._finish(read())

    async def metrics(self, runs: Sequence[Status]) -> Report:
        """This compares runs of other Tasks than backtests, in any state."""

        async def read() -> Sheets:
            distinct = self._distinct(runs)
            return metrics_sheets(distinct, await self._runs.labels(distinct), self._clean)

        return await self._finish(read())

    async def of_ending(self, runs: Sequence[RunRef], *, with_outputs: bool = False, is_late: bool = False) -> Report:
        """Gives what is posted when these runs have ended. It never raises, so it cannot hold back the ending for long.

        That is a ranking of the backtests, or else a table of the runs that are like the last one, or else its report.
        Without `with_outputs`, a run whose report would only repeat its outputs gets none.
        """
        read = partial(self._of_ending, runs, with_outputs)
        try:
            return await (read() if is_late else read_patiently(read))
        except Refusal as refusal:
            return Report(problem=refusal.reason)
        except ServiceError as error:
            is_passing = isinstance(error, PassingFailure)
            key = "late.promised" if is_passing and not is_late else "report.no_result"
            return Report(problem=self._words(key, error=error), debt=Debt(runs, with_outputs, is_passing))
        except Exception:
            log.exception("Could not make the report of %s", runs[-1].task_id)
            return Report(problem=self._words("report.failed"), debt=Debt(runs, with_outputs, is_passing=False))

    async def _of_ending(self, runs: Sequence[RunRef], with_outputs: bool) -> Report:
        found = [status for run in runs if (status := await self._service.status_of(run))]
        if not found:
            return Report(problem=self._words("log.gone") if runs else "")
        # A warning about the prices belongs above any result that rests on them.
        reports = [await self.report(status) for status in found if is_import(status)]
        if others := [status for status in found if not is_import(status)]:
            reports.append(await self._result(others, with_outputs))
        messages = [message for report in reports for message in report.messages]
        return Report(messages, "\n\n".join(report.figures for report in reports if report.figures))

    async def _result(self, found: Sequence[Status], with_outputs: bool) -> Report:
        if len(backtests := list(filter(_is_backtest, found))) > 1:
            return await self.comparison(backtests)
        if len(alike := [status for status in found if status.reg_name == found[-1].reg_name]) > 1:
            return await self.metrics(alike)
        return await self.report(found[-1]) if with_outputs or has_report(found[-1]) else Report()

    async def _report(self, status: Status, top_n: int | None, benchmark: str) -> Sheets:
        reader, clean, name = self._runs.tables, self._clean, self._runs.short_name(status.ref)
        shown_below: list[str] = []
        if status.unread:
            raise ErrorAnswer(status.unread)
        if status.children:
            sheets = await self._composite(status, top_n, benchmark)
        elif status.state != "succeeded":
            raise self._words.refusal(
                "noreport.unfinished", task_id=status.task_id, state=state_name(status.state, self._words)
            )
        elif status.task_type == "backtest":
            backtest = await self._backtests.read(status, top_n, benchmark)
            shown_below = ["formula"] if backtest.formula else []
            judgement = await judge_run(self._context, status, backtest)
            sheets = backtest_sheets(judgement, await self._backtests.bought_back(status, backtest), clean)
        elif is_training(status):
            sheets = await training_sheets(reader, status, clean)
        elif is_analysis(status):
            sheets = await analysis_sheets(reader, status, clean)
        elif is_import(status):
            sheets = prices_sheets(status, clean)
        else:
            sheets = outputs_sheets(status, clean)
        inputs = await self._set_inputs(status, shown_below)

        def with_inputs(words: Words) -> list[Sheet]:
            first, *rest = sheets(words)
            heading, *notes = first.lines
            return [replace(first, lines=[f"{heading} · {inputs or words('report.defaults')}", *notes]), *rest]

        return _headed(with_inputs, name)

    async def _composite(self, run: Status, top_n: int | None, benchmark: str) -> Sheets:
        """The children's states are shown even if the last report cannot be made."""
        children = children_sheets(run, self._runs.short_name, self._clean)
        try:
            child = await self._runs.last_child(run, ("backtest", "train", "analysis", "composite"), has_report)
            last = await self._report(child, top_n, benchmark) if child else None
        except (Refusal, ErrorAnswer) as error:
            return partial(self._without_last, children, error)
        return lambda words: children(words) + (last(words) if last else [])

    def _without_last(self, children: Sheets, error: Refusal | ErrorAnswer, words: Words) -> list[Sheet]:
        note = words("report.no_last", reason=quoted(one_line(_reason(error, words), 300, self._clean)))
        return [replace(sheet, lines=[*sheet.lines, note]) for sheet in children(words)]

    async def _set_inputs(self, status: Status, shown_below: Sequence[str]) -> str:
        try:
            definition = await self._service.definition(status.reg_name, status.target)
        except ErrorAnswer:
            # The Task is no longer installed, so every input is named.
            definition = TaskDefinition(name=status.reg_name)
        given = set_inputs(without_upload_folders(status.input_params), definition.input_schema)
        inputs = [(name, value) for name, value in given.items() if name not in shown_below]
        shown = [
            quoted(f"{one_line(name, 40, self._clean)}={shown_input(value, 100, self._clean)}")
            for name, value in inputs[:MAX_HEADING_INPUTS]
        ]
        return " ".join([*shown, f"+{len(inputs) - len(shown)}"] if len(inputs) > len(shown) else shown)

    async def _comparison(self, runs: Sequence[Status], top_n: int | None, rank_by: str, benchmark: str) -> Sheets:
        if rank_by not in RANKINGS:
            raise self._words.refusal("noreport.rank_by", choices=", ".join(RANKINGS))
        runs = self._distinct(runs)
        left_out = [run for run in runs if run.state != "succeeded"]
        runs = [run for run in runs if run.state == "succeeded"]
        if len(runs) < 2:
            raise self._words.refusal(
                "noreport.few_succeeded", task_ids=", ".join(status.task_id for status in left_out[:5])
            )
        # A composite and its own child are one backtest.
        engines = self._distinct([await self._backtests.of(run) for run in runs])
        shared = set.intersection(*(set(self._backtests.sizes(engine)) for engine in engines))
        if top_n is None and shared:
            top_n = usual_size(list(shared))
        # Composites of one Task are told apart by their own inputs. Beside anything else, a composite is its backtest.
        is_one_task = len({run.ref.type_and_task for run in runs}) == 1 and len(runs) == len(engines)
        backtests = await self._read_all(engines, top_n, benchmark)
        engine_of = dict(zip(map(Candidate, runs if is_one_task else engines, backtests), engines, strict=True))
        comparison = await asyncio.to_thread(compare, list(engine_of), rank_by, self._words)
        labels = await self._runs.labels([candidate.run for candidate in engine_of])
        sources = [Runs.source_data(engine_of[entry.candidate]) for entry in comparison.ranked]
        first = comparison.entries[0].candidate
        winner = await judge_run(self._context, engine_of[first], first.backtest) if comparison.ranked else None
        return await asyncio.to_thread(
            ComparisonSheet,
            comparison,
            labels,
            self._clean,
            winner=winner,
            left_out=[f"{self._runs.short_name(run.ref)} {run.task_id}" for run in left_out],
            sources_differ=not labels.explain_sources and any(each != sources[0] for each in sources),
            bought_back=await self._backtests.bought_back(engine_of[first], first.backtest),
        )

    def _distinct(self, runs: Sequence[Status]) -> list[Status]:
        distinct = list({run.ref: run for run in runs}.values())
        if not 2 <= len(distinct) <= MAX_RUNS:
            raise self._words.refusal("noreport.count", most=MAX_RUNS, count=len(distinct))
        return distinct

    async def _read_all(self, runs: Sequence[Status], top_n: int | None, benchmark: str) -> list[Backtest]:
        backtests: list[Backtest] = []
        for batch in batched(runs, READS_AT_ONCE):
            backtests += await asyncio.gather(*(self._backtests.read(run, top_n, benchmark) for run in batch))
        return backtests

    async def _finish(self, reading: Awaitable[Sheets]) -> Report:
        try:
            sheets = await reading
        except ErrorAnswer as error:
            raise Refusal(_reason(error, self._words)) from error
        async with DRAWING_TURNS.slot():
            return await asyncio.to_thread(self._draw, sheets)

    def _draw(self, sheets: Sheets) -> Report:
        in_english = sheets(_ENGLISH)
        messages: list[Notice | File] = []
        for sheet, english in zip(sheets(self._words), in_english, strict=True):
            address = results_link(self._studio_url, sheet.run) if sheet.run else ""
            link = (address, self._words("report.studio", task_id=sheet.run.task_id)) if sheet.run and address else ()
            # Notes that pass one block's limit follow the table, so that none is cut.
            text, *rest = pieces("\n".join(sheet.lines))
            messages += [Notice(text, table=sheet.table, link=link, buttons=sheet.buttons), *map(Notice, rest)]
            stem = sheet.file_stem or (sheet.run.file_stem if sheet.run else "")
            if sheet.chart:
                messages.append(File(f"{stem}.png", draw_chart(sheet.chart, english.chart)))
            if sheet.csv:
                messages.append(File(f"{stem}.csv", sheet.csv))
        return Report(messages, "\n\n".join(sheet.text for sheet in in_english))


def _headed(sheets: Sheets, short_name: str) -> Sheets:
    def headed(words: Words) -> list[Sheet]:
        first, *rest = sheets(words)
        return [replace(first, lines=[f"{short_name} · {first.lines[0]}", *first.lines[1:]]), *rest]

    return headed


def _is_backtest(status: Status) -> bool:
    return any(run.task_type == "backtest" for run in (status.ref, *map(status.child_ref, status.children)))


def _reason(error: Refusal | ErrorAnswer, words: Words) -> str:
    return error.reason if isinstance(error, Refusal) else words("noreport.refused", error=error)
