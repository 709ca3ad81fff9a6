"""Runs `/axonx report`, `judge` and `compare`. A chart cannot be shown privately, so each opens a thread."""

import asyncio
import re
from collections.abc import Sequence

from axonx_bot.blockkit.blocks import code, mention
from axonx_bot.blockkit.interactions import Command
from axonx_bot.features import Context
from axonx_bot.features.results.comparison import RANKINGS
from axonx_bot.features.results.posting import Report, post_report
from axonx_bot.features.results.reports import Reports
from axonx_bot.features.results.run_table import MAX_RUNS
from axonx_bot.service import Status, read_patiently
from axonx_bot.store.threads import Thread
from axonx_bot.support.refusals import Refusal
from axonx_bot.support.text import shorten

OPTIONS = {
    "report": ("top_n", "benchmark"),
    "judge": ("top_n", "benchmark"),
    "compare": ("top_n", "rank_by", "benchmark"),
}


class ReportCommands:
    def __init__(self, context: Context, reports: Reports) -> None:
        self._context, self._reports, self._words = context, reports, context.words

    async def run(self, command: Command) -> None:
        # IDs copied from a message can bring commas and backticks.
        task_ids = list(dict.fromkeys(re.findall(r"[^\s,，`]+", " ".join(command.words))))
        self._check(command, task_ids)
        report = await read_patiently(lambda: self._read(command, task_ids))

        def fill(thread: Thread) -> None:
            store = self._context.store
            post_report(store, thread.id, "command", report)
            # Whoever asks the agent about it in that thread expects it to know what is shown there.
            store.inbox.add_news(thread.id, command.user, "This report was posted above.", quoted=report.figures)

        used = {"user": mention(command.user), "job": code(command.verb), "task": code(", ".join(task_ids))}
        await self._context.threads.open(command.channel, command.user, self._words("command.used", **used), fill)

    async def _read(self, command: Command, task_ids: Sequence[str]) -> Report:
        runs = await asyncio.gather(*(self._find(task_id, command.machine) for task_id in task_ids))
        top_n = int(command.options["top_n"]) if "top_n" in command.options else None
        benchmark = command.options.get("benchmark", "")
        if command.verb == "report":
            return await self._reports.report(runs[0], top_n, benchmark)
        if command.verb == "judge":
            return await self._reports.verdict(runs[0], top_n, benchmark)
        rank_by = command.options.get("rank_by", RANKINGS[0]).lower()
        return await self._reports.comparison(runs, top_n, rank_by, benchmark)

    async def _find(self, task_id: str, machine: str | None) -> Status:
        try:
            return await self._context.runs.kept(task_id) or await self._context.runs.find(task_id, machine)
        except Refusal as refusal:
            raise Refusal(f"{shorten(task_id, 200)}: {refusal.reason}") from None

    def _check(self, command: Command, task_ids: Sequence[str]) -> None:
        if command.options.keys() - OPTIONS[command.verb]:
            raise self._words.refusal("noreport.options", options=", ".join([*OPTIONS[command.verb], "target"]))
        if not re.fullmatch(r"\d{1,6}", command.options.get("top_n", "1")):
            raise self._words.refusal("noreport.top_n")
        if command.verb != "compare" and len(task_ids) != 1:
            raise self._words.refusal("noreport.one_id")
        if command.verb == "compare" and not 2 <= len(task_ids) <= MAX_RUNS:
            raise self._words.refusal("noreport.count", most=MAX_RUNS, count=len(task_ids))
