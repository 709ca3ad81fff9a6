"""Post a backtest's report in the thread."""

from dataclasses import dataclass
from typing import Any, ClassVar

from axonx_bot.conversation.tools.tool import TARGET, Caller, OwnTool
from axonx_bot.reports import Reports
from axonx_bot.service import Service
from axonx_bot.support.refusals import Refusal


@dataclass(frozen=True)
class PostBacktestReport(OwnTool):
    service: Service
    reports: Reports

    name = "post_backtest_report"
    description = "Post the equity chart and the table of figures of a finished backtest in the thread."
    properties: ClassVar = {"task_id": {"type": "string"}, "top_n": {"type": "integer"}, "target": TARGET}
    required = ("task_id",)
    needs = "preview_file"

    async def run(self, arguments: dict[str, Any], caller: Caller) -> str | Refusal:
        task_id, top_n = arguments["task_id"], arguments.get("top_n")
        target = await self.service.resolve_target(arguments.get("target"))
        if not (status := await self.service.status(task_id, target)):
            return Refusal(f"No Task has the ID {task_id}")
        key = f"turn-{caller.turn.id}-{status.run_id}-{top_n}"
        figures = await self.reports.post_report(caller.thread.id, key, status, target, top_n)
        return figures if isinstance(figures, Refusal) else f"Posted. {figures}"
