"""`/axonx report` and `/axonx compare`. A chart cannot be shown privately, so each opens a thread in the channel."""

import asyncio
import re
from collections.abc import Mapping, Sequence

from axonx_bot.approvals.commanded import ThreadStarter
from axonx_bot.reports import Reports, post_report
from axonx_bot.reports.comparison import RANKINGS
from axonx_bot.reports.run_table import MAX_RUNS
from axonx_bot.runs.queries import TaskQueries
from axonx_bot.store import Store
from axonx_bot.support.refusals import Refusal
from axonx_bot.support.text import shorten
from axonx_bot.wording import Words

OPTIONS = {"report": ("top_n",), "compare": ("top_n", "rank_by")}


class ReportCommands:
    """Its coroutine raises ServiceError where AxonX gives no answer."""

    def __init__(
        self, store: Store, queries: TaskQueries, reports: Reports, starter: ThreadStarter, words: Words
    ) -> None:
        self._store, self._queries, self._reports, self._starter, self._words = store, queries, reports, starter, words

    async def run(
        self, user: str, channel: str, verb: str, typed: Sequence[str], machine: str | None, options: Mapping[str, str]
    ) -> Refusal | None:
        # IDs copied from a message can bring commas and backticks.
        task_ids = list(dict.fromkeys(re.findall(r"[^\s,，`]+", " ".join(typed))))
        if refusal := self._refusal(verb, task_ids, options):
            return refusal
        runs = []
        answers = await asyncio.gather(*(self._queries.find(task_id, machine) for task_id in task_ids))
        for task_id, found in zip(task_ids, answers, strict=True):
            if isinstance(found, Refusal):
                return Refusal(f"{shorten(task_id, 200)}: {found.reason}")
            runs.append((found.target, found.status))
        top_n = int(options["top_n"]) if "top_n" in options else None
        if verb == "report":
            report = await self._reports.report(runs[0], top_n)
        else:
            report = await self._reports.comparison(runs, top_n, options.get("rank_by", RANKINGS[0]).lower())
        if isinstance(report, Refusal):
            return report
        root = await self._starter.start_thread(channel, user, verb, ", ".join(task_ids))
        if isinstance(root, Refusal):
            return root
        with self._store.write(durable=True):
            thread = self._store.threads.open(*root, user, root[1])
            post_report(self._store, thread.id, "command", report)
            # Whoever asks the agent about it in that thread expects it to know what is shown there.
            self._store.inbox.add_news(thread.id, user, "This report was posted above.", quoted=report.figures)
        return None

    def _refusal(self, verb: str, task_ids: Sequence[str], options: Mapping[str, str]) -> Refusal | None:
        if options.keys() - OPTIONS[verb]:
            return Refusal(self._words("noreport.options", options=", ".join([*OPTIONS[verb], "target"])))
        if not re.fullmatch(r"\d{1,6}", options.get("top_n", "1")):
            return Refusal(self._words("noreport.top_n"))
        if verb == "report":
            return None if len(task_ids) == 1 else Refusal(self._words("noreport.one_id"))
        is_enough = 2 <= len(task_ids) <= MAX_RUNS
        return None if is_enough else Refusal(self._words("noreport.count", most=MAX_RUNS, count=len(task_ids)))
