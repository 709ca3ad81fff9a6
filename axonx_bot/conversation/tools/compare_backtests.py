"""Post a ranked comparison of backtests in the thread."""

import asyncio
from dataclasses import dataclass
from typing import Any, ClassVar

from axonx_bot.conversation.tools.result_size import cut_to_fit
from axonx_bot.conversation.tools.tool import TARGET, Caller, OwnTool
from axonx_bot.reports import Reports, post_report
from axonx_bot.reports.comparison import RANKINGS
from axonx_bot.reports.run_table import MAX_RUNS
from axonx_bot.service import Service
from axonx_bot.store import Store
from axonx_bot.support.refusals import Refusal


@dataclass(frozen=True)
class CompareBacktests(OwnTool):
    store: Store
    service: Service
    reports: Reports

    name = "compare_backtests"
    description = (
        "Rank finished backtests on the days they share, post one table and chart, and get the figures. "
        "Pass every try, the poor ones too: the winner is judged by how many there were."
    )
    properties: ClassVar = {
        "task_ids": {"type": "array", "items": {"type": "string"}, "minItems": 2, "maxItems": MAX_RUNS},
        "top_n": {"type": "integer", "description": "Stocks in the portfolio, not runs to show."},
        "rank_by": {"enum": list(RANKINGS), "default": RANKINGS[0]},
        "target": TARGET,
    }
    required = ("task_ids",)
    needs = "preview_file"

    async def run(self, arguments: dict[str, Any], caller: Caller) -> str | Refusal:
        task_ids, target = arguments["task_ids"], await self.service.resolve_target(arguments.get("target"))
        statuses = await asyncio.gather(*(self.service.status(task_id, target) for task_id in task_ids))
        if unknown := [task_id for task_id, status in zip(task_ids, statuses, strict=True) if not status]:
            return Refusal(f"No Task has the ID {', '.join(unknown)}")
        runs = [(target, status) for status in statuses if status]
        report = await self.reports.comparison(runs, arguments.get("top_n"), arguments.get("rank_by", RANKINGS[0]))
        if isinstance(report, Refusal):
            return report
        post_report(self.store, caller.thread.id, f"turn-{caller.turn.id}", report)
        return cut_to_fit(f"Posted. {report.figures}", caller.gauge)
