"""Posts a backtest's table and chart."""

import asyncio
from dataclasses import dataclass
from functools import partial

from axonx_bot.reports.backtest import Backtest, NoReport, read_backtest
from axonx_bot.reports.chart import Chart, draw_chart
from axonx_bot.service import ErrorAnswer, Service, Status
from axonx_bot.service.task_ids import file_stem
from axonx_bot.store import Store
from axonx_bot.store.outbox import Notice
from axonx_bot.support.refusals import Refusal
from axonx_bot.wording import Words

_ENGLISH = Words("en")


@dataclass(frozen=True)
class Report:
    backtest: Backtest
    chart: bytes

    @property
    def figures(self) -> str:
        """For the model."""
        figures = "; ".join(f"{name}: {value}" for name, value in _table(self.backtest, _ENGLISH)[1:])
        return f"{figures}. {_ENGLISH('report.incomplete')}" if self.backtest.incomplete else figures


class Reports:
    """Its coroutines raise ServiceError where AxonX gives no answer. A thread gets one post under each key."""

    def __init__(self, store: Store, service: Service, words: Words) -> None:
        self._store, self._service, self._words = store, service, words

    async def report(self, status: Status, target: str, top_n: int | None = None) -> Report | Refusal:
        try:
            backtest = await read_backtest(status, partial(self._service.preview, target=target), top_n)
        except (NoReport, ErrorAnswer) as error:
            return Refusal(str(error))
        chart, fallback = _chart(backtest, self._words), _chart(backtest, _ENGLISH)
        return Report(backtest, await asyncio.to_thread(draw_chart, chart, fallback))

    def post(self, thread_id: int, key: str, report: Report) -> None:
        backtest = report.backtest
        heading = self._words("report.title", task_id=backtest.task_id)
        if backtest.incomplete:
            heading += "\n" + self._words("report.incomplete")
        with self._store.write():
            self._store.outbox.notice(thread_id, key, Notice(heading, table=_table(backtest, self._words)))
            self._store.outbox.file(thread_id, key, f"{file_stem(backtest.task_id)}.png", report.chart)

    async def post_report(
        self, thread_id: int, key: str, status: Status, target: str, top_n: int | None = None
    ) -> str | Refusal:
        """Gives the figures as text for the model."""
        report = await self.report(status, target, top_n)
        if isinstance(report, Refusal):
            return report
        self.post(thread_id, key, report)
        return report.figures


def _chart(backtest: Backtest, words: Words) -> Chart:
    benchmark = words("chart.benchmark", name=backtest.benchmark_name)
    return Chart(
        words("chart.title", task_id=backtest.task_id, top_n=backtest.top_n),
        backtest.dates,
        {words("chart.equity"): backtest.equity},
        dashed={benchmark: backtest.benchmark} if backtest.benchmark else {},
        below={words("chart.drawdown"): backtest.drawdown},
    )


def _table(backtest: Backtest, words: Words) -> list[tuple[str, str]]:
    def show(value: float | None, form: str) -> str:
        return "–" if value is None else format(value, form)

    return [
        (words("report.measure"), words("report.value")),
        (words("report.window"), words("report.days", start=backtest.start, end=backtest.end, days=backtest.days)),
        (words("report.top_n"), str(backtest.top_n)),
        (words("report.net_return"), show(backtest.net_return, ".2%")),
        (words("report.annual_return"), show(backtest.annual_return, ".2%")),
        (words("report.volatility"), show(backtest.volatility, ".2%")),
        (words("report.max_drawdown"), show(backtest.max_drawdown, ".2%")),
        (words("report.net_sharpe"), show(backtest.net_sharpe, ".2f")),
        (words("report.gross_sharpe"), show(backtest.gross_sharpe, ".2f")),
        (words("report.turnover"), show(backtest.turnover, ".1%")),
    ]
