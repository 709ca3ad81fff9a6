"""The Judge button under a report. Its value is the run's row in the index, the Top N and the benchmark."""

from axonx_bot.blockkit.interactions import Press
from axonx_bot.features import Context
from axonx_bot.features.results.posting import post_report
from axonx_bot.features.results.reports import Reports


class JudgeButton:
    def __init__(self, context: Context, reports: Reports) -> None:
        self._context, self._reports = context, reports

    async def press(self, press: Press) -> None:
        context, store, words = self._context, self._context.store, self._context.words
        await context.gate.access.check(press.user, press.channel, words)
        row_id, top_n, benchmark = press.value.split(":", 2)
        thread, row = store.threads.at(press.channel, press.thread_ts or ""), store.ended_runs.find(int(row_id))
        if not (thread and row):
            raise words.refusal("click.unknown")
        if not (run := await context.service.status_of(row.ref) or context.runs.keeper.copy(row.ref)):
            raise words.refusal("verdict.run_gone")
        report = await self._reports.verdict(run, int(top_n), benchmark)
        with store.write():
            if is_new := post_report(store, thread.id, "judge", report):
                store.inbox.add_news(thread.id, press.user, "This verdict was posted above.", quoted=report.figures)
        if not is_new:
            raise words.refusal("verdict.already_posted")
