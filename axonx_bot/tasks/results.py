"""Posts what a Task produced: a backtest's table and chart, and any Task's log."""

import asyncio
import logging
from typing import Any

from axonx_bot.approvals import Refusal
from axonx_bot.jobs import Refused, Service, Status
from axonx_bot.redact import Redactor
from axonx_bot.store import Store
from axonx_bot.store.outbox import Notice
from axonx_bot.tasks.backtest import Backtest, NoReport, read_backtest
from axonx_bot.tasks.chart import draw_chart
from axonx_bot.text import well_formed
from axonx_bot.wording import Words

log = logging.getLogger(__name__)

MAX_LOG_BYTES = 5 * 2**20
_LOG_PAGE = 2**18


class Results:
    """Its coroutines raise ServiceError where AxonX gives no answer."""

    def __init__(self, store: Store, service: Service, redactor: Redactor, words: Words) -> None:
        self._store, self._service, self._redactor, self._words = store, service, redactor, words

    async def post_report(
        self, thread_id: int, key: str, status: Status, target: str, top_n: int | None = None
    ) -> str | Refusal:
        """Post once under `key`, and give the figures as text for the model."""

        async def preview(arguments: dict[str, Any]) -> Any:
            return await self._service.call("preview_file", arguments, target)

        try:
            backtest = await read_backtest(status, preview, top_n)
        except (NoReport, Refused) as error:
            return Refusal(str(error))
        english = Words("en")
        chart = await asyncio.to_thread(
            draw_chart, backtest, _labels(backtest, self._words), _labels(backtest, english)
        )
        heading = [self._words("report.title", task_id=backtest.task_id)]
        heading += [self._words("report.incomplete")] * backtest.incomplete
        with self._store.write():
            self._store.outbox.notice(thread_id, key, Notice("\n".join(heading), table=_table(backtest, self._words)))
            self._store.outbox.file(thread_id, key, f"{_file_stem(backtest.task_id)}.png", chart)
        figures = "; ".join(f"{name}: {value}" for name, value in _table(backtest, english)[1:])
        return f"{figures}. {english('report.incomplete')}" if backtest.incomplete else figures

    async def post_log(self, thread_id: int, key: str, task_id: str, run_id: str, target: str) -> None:
        """The whole log as a file, or its last MAX_LOG_BYTES."""

        async def read(offset: int, limit: int) -> Any:
            arguments = {"task_id": task_id, "run_id": run_id, "offset": offset, "limit": limit}
            return await self._service.call("read_task_log", arguments, target)

        size = (await read(0, 1))["file_size"]
        offset = max(size - MAX_LOG_BYTES, 0)
        pages = [self._words("log.cut", megabytes=MAX_LOG_BYTES // 2**20) + "\n"] if offset else []
        while offset < size and (page := await read(offset, _LOG_PAGE))["next_offset"] > offset:
            pages.append(page["content"])
            offset = page["next_offset"]
        text = await asyncio.to_thread(self._redactor.output, "".join(pages) or self._words("log.empty"))
        self._store.outbox.file(thread_id, key, f"{_file_stem(task_id)}.log", well_formed(text).encode())


def _file_stem(task_id: str) -> str:
    return "-".join(task_id.split("#")[1:])


def _labels(backtest: Backtest, words: Words) -> dict[str, str]:
    return {
        "title": words("chart.title", task_id=backtest.task_id, top_n=backtest.top_n),
        "equity": words("chart.equity"),
        "benchmark": words("chart.benchmark", name=backtest.benchmark_name),
        "drawdown": words("chart.drawdown"),
    }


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
