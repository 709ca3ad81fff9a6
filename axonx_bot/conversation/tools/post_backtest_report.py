"""Post a backtest's report, for a chosen portfolio size."""

from dataclasses import dataclass
from typing import Any, ClassVar

from axonx_bot.conversation.tools.post_report import PostReport


@dataclass(frozen=True)
class PostBacktestReport(PostReport):
    name = "post_backtest_report"
    description = "As post_report, for a backtest's Top N portfolio of your choice."
    properties: ClassVar[dict[str, Any]] = {**PostReport.properties, "top_n": {"type": "integer"}}
