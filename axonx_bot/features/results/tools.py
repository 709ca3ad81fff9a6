"""The tools that post a report or a comparison in the thread."""

from pydantic import Field

from axonx_bot.conversation.tools.tool import Arguments, Caller, OwnTool, Target
from axonx_bot.features import Context
from axonx_bot.features.results.comparison import RANKINGS
from axonx_bot.features.results.posting import Report, post_report
from axonx_bot.features.results.reports import Reports
from axonx_bot.features.results.run_table import MAX_RUNS


class _Run(Arguments):
    task_id: str
    target: Target = ""


class _Backtest(_Run):
    top_n: int | None = None
    benchmark: str = ""


class _Backtests(Arguments):
    task_ids: list[str] = Field(min_length=2, max_length=MAX_RUNS)
    top_n: int | None = Field(None, description="Stocks in the portfolio, not runs to show.")
    rank_by: str = Field(RANKINGS[0], json_schema_extra={"enum": list(RANKINGS)})
    benchmark: str = ""
    target: Target = ""


class _Posting[A: Arguments](OwnTool[A]):
    job = "preview_file"

    def __init__(self, context: Context, reports: Reports) -> None:
        self._store, self._runs, self._reports = context.store, context.runs, reports

    def _post(self, report: Report, caller: Caller) -> str:
        post_report(self._store, caller.thread.id, f"turn-{caller.turn.id}", report)
        return f"Posted. {report.figures}"


class PostReport(_Posting[_Run]):
    name = "post_report"
    description = (
        "Post a finished Task's report in the thread, and get its figures: a backtest against its benchmark, "
        "training's metrics and top features, the top factors of an analysis, or a composite's children."
    )
    arguments = _Run

    async def run(self, arguments: _Run, caller: Caller) -> str:
        [run] = await self._runs.with_results([arguments.task_id], arguments.target)
        return self._post(await self._reports.report(run), caller)


class PostBacktestReport(_Posting[_Backtest]):
    name = "post_backtest_report"
    description = "As post_report, for a backtest's Top N portfolio or benchmark of your choice."
    arguments = _Backtest

    async def run(self, arguments: _Backtest, caller: Caller) -> str:
        [run] = await self._runs.with_results([arguments.task_id], arguments.target)
        return self._post(await self._reports.report(run, arguments.top_n, arguments.benchmark), caller)


class JudgeBacktest(_Posting[_Backtest]):
    name = "judge_backtest"
    description = "Post and get the verdict on a backtest: whether its net alpha is more than the luck of all tries."
    arguments = _Backtest

    async def run(self, arguments: _Backtest, caller: Caller) -> str:
        [run] = await self._runs.with_results([arguments.task_id], arguments.target)
        return self._post(await self._reports.verdict(run, arguments.top_n, arguments.benchmark), caller)


class CompareBacktests(_Posting[_Backtests]):
    name = "compare_backtests"
    description = (
        "Rank finished backtests on the days they share, post a table and chart, and get figures and differences."
    )
    arguments = _Backtests

    async def run(self, arguments: _Backtests, caller: Caller) -> str:
        runs = await self._runs.with_results(arguments.task_ids, arguments.target)
        return self._post(
            await self._reports.comparison(runs, arguments.top_n, arguments.rank_by, arguments.benchmark), caller
        )
