"""Post any finished Task's report in the thread."""

from dataclasses import dataclass
from typing import Any, ClassVar

from axonx_bot.conversation.tools.result_size import cut_to_fit
from axonx_bot.conversation.tools.tool import TARGET, Caller, OwnTool
from axonx_bot.reports import Reports, post_report
from axonx_bot.service import Service
from axonx_bot.store import Store
from axonx_bot.support.refusals import Refusal


@dataclass(frozen=True)
class PostReport(OwnTool):
    store: Store
    service: Service
    reports: Reports

    name = "post_report"
    description = (
        "Post a finished Task's report in the thread, and get its figures: a backtest against its benchmark, "
        "training's metrics and top features, the top factors of an analysis, or a composite's children."
    )
    properties: ClassVar[dict[str, Any]] = {"task_id": {"type": "string"}, "target": TARGET}
    required = ("task_id",)
    needs = "preview_file"

    async def run(self, arguments: dict[str, Any], caller: Caller) -> str | Refusal:
        task_id, top_n = arguments["task_id"], arguments.get("top_n")
        target = await self.service.resolve_target(arguments.get("target"))
        if not (status := await self.service.status(task_id, target)):
            return Refusal(f"No Task has the ID {task_id}")
        report = await self.reports.report((target, status), top_n)
        if isinstance(report, Refusal):
            return report
        post_report(self.store, caller.thread.id, f"turn-{caller.turn.id}", report)
        return cut_to_fit(f"Posted. {report.figures}", caller.gauge)
