"""Posts the reports that could not be made when their runs ended. One that is given up on gets a button."""

from axonx_bot.blockkit.interactions import Press
from axonx_bot.features import Context
from axonx_bot.features.results.posting import Report, post_report
from axonx_bot.features.results.reports import Reports
from axonx_bot.features.results.store import OwedReport, OwedReports
from axonx_bot.store.outbox import Notice
from axonx_bot.support.workers import Backoff, Lanes

TRY_AGAIN = "report_again"
REPORTS_AT_ONCE = 2


class LateReports:
    def __init__(self, context: Context, reports: Reports) -> None:
        self._store, self._access, self._words = context.store, context.gate.access, context.words
        self._reports, self._owed = reports, OwedReports(context.store)
        self.lanes = Lanes(self._owed.to_try, self._try, context.store.listen(), REPORTS_AT_ONCE)

    async def try_again(self, press: Press) -> None:
        await self._access.check(press.user, press.channel, self._words)
        owed = self._owed.find(int(press.value))
        if not (owed and self._store.threads.get(owed.thread_id).is_at(press.channel, press.thread_ts)):
            raise self._words.refusal("late.not_owed")
        if not owed.is_given_up:
            raise self._words.refusal("late.being_tried")
        self._owed.try_again(owed, press.user)

    async def _try(self, id: int) -> None:
        owed = self._owed.get(id)
        report = await self._reports.of_ending(owed.runs, with_outputs=owed.with_outputs, is_late=True)
        if report.debt and report.debt.is_passing and self._store.now() < owed.give_up_at:
            raise Backoff
        with self._store.write():
            if report.debt:
                self._give_up(owed, report.problem)
            else:
                self._post(owed, report)

    def _give_up(self, owed: OwedReport, problem: str) -> None:
        button = (self._words(f"button.{TRY_AGAIN}"), TRY_AGAIN, str(owed.id))
        self._say(owed, Notice(self._words("late.given_up"), problem, mention=_owner(owed), buttons=[button]))
        self._owed.give_up(owed.id)

    def _post(self, owed: OwedReport, report: Report) -> None:
        text = self._words("late.posted" if report.messages else "late.nothing")
        self._say(owed, Notice(text, report.problem, mention=_owner(owed)))
        if report.messages:
            post_report(self._store, owed.thread_id, f"late-{owed.id}", report)
            news = "The results that could not be read earlier are now posted."
            self._store.inbox.add_news(owed.thread_id, owed.owner, news, quoted=report.figures)
        self._owed.remove(owed.id)

    def _say(self, owed: OwedReport, notice: Notice) -> None:
        self._store.outbox.notice(owed.thread_id, f"late-{owed.id}-round-{owed.round}", notice)


def _owner(owed: OwedReport) -> list[str]:
    return [owed.owner] if owed.owner else []
