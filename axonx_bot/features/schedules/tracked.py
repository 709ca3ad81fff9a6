"""Ends a firing as any plan ends, except that its figures cover only the days after its schedule's `figures_after`."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from axonx_bot.features import Context
from axonx_bot.features.plans.endings import PlanEndings
from axonx_bot.features.results.posting import Report
from axonx_bot.features.results.reports import Reports
from axonx_bot.features.schedules.readings import ReportsAfter
from axonx_bot.service import RunRef
from axonx_bot.store.outbox import Notice
from axonx_bot.store.requests import Request
from axonx_bot.support.workers import Backoff
from axonx_bot.wording import Words

PATIENCE_SECONDS = 600
"""For this long after its last Task, a firing waits for results that AxonX cannot give for the moment."""


def may_wait(fired: Request, now: float) -> bool:
    return 0 <= now - max((run.ended_at or 0 for run in fired.runs.values()), default=0) < PATIENCE_SECONDS


async def report_of(context: Context, runs: Sequence[RunRef], after: date | None) -> Report:
    """The Judge button would read the whole history, so a report of the later days has none."""
    if not after:
        return await Reports(context).of_ending(runs, with_outputs=True)
    report = await ReportsAfter(context, after).of_ending(runs, with_outputs=True, is_late=True)
    if not report.messages:
        return report
    note, in_english = (words("tracked.only_after", after=after) for words in (context.words, Words("en")))
    rest = [replace(message, buttons=()) if isinstance(message, Notice) else message for message in report.messages]
    return replace(report, messages=[Notice(note), *rest], figures=f"{in_english}\n{report.figures}")


class TrackedEndings(PlanEndings):
    """The scheduler calls this in the firing's own lane."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._context = context

    async def post_result(self, fired: Request, after: date) -> None:
        """A report that is made late would cover the whole history, so none is left owing."""
        if fired.concluded_at is None:
            report = await report_of(self._context, self._succeeded(fired), after)
            if report.debt and report.debt.is_passing and may_wait(fired, self._store.now()):
                raise Backoff
            self._conclude(fired, replace(report, debt=None), await self._remarks.on(fired))

    def tell_agent(self, request_id: int) -> None:
        fired = self._store.requests.get(request_id)
        self._tell_agent(fired, fired.concluded_at or 0)
