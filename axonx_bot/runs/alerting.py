"""Posts the endings that `alerts` asks for. It calls no model: the agent's news waits for a person's question.

An ending is first a row. A channel's rows gather for a moment and become messages, and once Slack has a message, its
thread gets the report and the news.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace

from axonx_bot.actions.matching import matches
from axonx_bot.reports import Report, Reports, has_report, post_report
from axonx_bot.reports.studio import task_link
from axonx_bot.runs import alert_messages
from axonx_bot.runs.endings import LOG_LINES
from axonx_bot.runs.progress import progress_of, state_of
from axonx_bot.runs.task_log import TaskLogs
from axonx_bot.service import LOCAL, ErrorAnswer, Service, ServiceError, Status
from axonx_bot.settings import BotFile
from axonx_bot.settings.alert_rules import AlertRule
from axonx_bot.store import Store
from axonx_bot.store.alerts import Alert
from axonx_bot.store.opening import NoThread, thread_under
from axonx_bot.store.outbox import Notice
from axonx_bot.store.runs import Progress, RunState
from axonx_bot.store.steps import StepState
from axonx_bot.support.outline import one_line
from axonx_bot.support.redaction import Redactor
from axonx_bot.support.refusals import Refusal
from axonx_bot.support.workers import Lanes, RetryAfter
from axonx_bot.wording import Words

log = logging.getLogger(__name__)

QUIET_SECONDS = 5.0
"""A channel's endings gather until none has come for this long, or the first has waited LONGEST_GATHERING."""
LONGEST_GATHERING = 60.0
MAX_SINGLES = 3
"""More successes than this share one message, and so do more of the other endings."""


def covers(rule: AlertRule, target: str, status: Status) -> bool:
    """A Task that a stop of AxonX cut off counts as failed too, though AxonX calls it cancelled."""
    states = {status.state, "failed"} if state_of(status) is RunState.INTERRUPTED else {status.state}
    _, task, task_name = status.task_id.split("#")
    spellings = [target, target.partition("://")[2]] if target else [LOCAL]
    return (
        not states.isdisjoint(rule.states)
        and matches(list(rule.match.task), task)
        and matches(list(rule.match.task_name), task_name)
        and matches([machine.rstrip("/") for machine in rule.match.target], spellings)
    )


class Alerting:
    def __init__(
        self,
        store: Store,
        service: Service,
        reports: Reports,
        logs: TaskLogs,
        settings: BotFile,
        redactor: Redactor,
        words: Words,
    ) -> None:
        self._store, self._service, self._reports, self._logs = store, service, reports, logs
        self._rules, self._studio_url, self._redactor, self._words = (
            settings.alerts,
            settings.studio_url,
            redactor,
            words,
        )
        self.lanes = Lanes(self._due, self._work, store.listen())

    def is_wanted(self) -> bool:
        return bool(self._rules)

    def on_ended(self, target: str, status: Status) -> None:
        if status.parent_run_id:  # the composite's own alert names its children
            return
        mentions: dict[str, list[str]] = {}
        for rule in self._rules:
            if covers(rule, target, status):
                mentions.setdefault(rule.channel, []).extend(rule.mention)
        for channel, mention in mentions.items():
            error = " ".join(progress_of(status, self._store.now(), self._redactor).error.split())
            self._store.alerts.add(channel, target, status, state_of(status), one_line(error, 300, str), mention)

    def _due(self) -> list[str | int]:
        """The channels in which endings gather, and the messages that Slack has taken or refused."""
        store = self._store
        answered = [
            id
            for id, channel in store.alerts.messages()
            if thread_under(store, channel, _key(id)) is not NoThread.NOT_YET
        ]
        return [*store.alerts.channels_waiting(), *answered]

    async def _work(self, key: str | int) -> None:
        await (self._post(key) if isinstance(key, str) else self._fill_thread(key))

    async def _post(self, channel: str) -> None:
        alerts = self._gathered(channel)
        successes = [alert for alert in alerts if alert.state is RunState.SUCCEEDED]
        others = [alert for alert in alerts if alert.state is not RunState.SUCCEEDED]
        for group in (others, successes):
            if len(group) > MAX_SINGLES:
                self._write(group, alert_messages.summary_notice(group, self._words))
                continue
            for alert in group:
                progress, problem = await self._details(alert)
                link = task_link(self._studio_url, alert.target, alert.task_id)
                notice = alert_messages.single_notice(alert, progress, problem, link, self._words)
                self._write([alert], notice, alert_messages.facts_of(progress, problem))

    def _gathered(self, channel: str) -> list[Alert]:
        """A submit that has no answer yet may turn out to be one of these runs, so its Task's alert waits for it."""
        store, now = self._store, self._store.now()
        store.alerts.drop_followed(channel)
        unanswered = {
            step.action.task_id
            for request in store.requests.in_flight()
            for step in request.steps
            if step.state in (StepState.SENDING, StepState.UNCONFIRMED)
        }
        alerts = [alert for alert in store.alerts.waiting_in(channel) if alert.task_id not in unanswered]
        waits = [abs(now - alert.seen_at) for alert in alerts]  # the clock may have been set back
        if not alerts or (min(waits) < QUIET_SECONDS and max(waits) < LONGEST_GATHERING):
            raise RetryAfter(QUIET_SECONDS / 5)
        return alerts

    async def _details(self, alert: Alert) -> tuple[Progress, str]:
        """What can be read of the run now, and why the rest cannot. Nothing here holds back the alert itself."""
        progress = Progress(error=alert.error)
        try:
            status = await self._status(alert)
            progress = progress_of(status, self._store.now(), self._redactor)
            if has_report(status):
                progress = replace(progress, outputs="")
            if alert.state is not RunState.SUCCEEDED:
                log_tail = await self._logs.tail(alert.target, status, LOG_LINES, with_bookkeeping=False)
                progress = replace(progress, log_tail=log_tail)
        except ServiceError as error:
            return progress, str(error)
        return progress, ""

    async def _status(self, alert: Alert) -> Status:
        status = await self._service.status(alert.task_id, alert.target)
        if status is None or status.run_id != alert.run_id:
            raise ErrorAnswer(self._words("log.gone"))
        return status

    def _write(self, alerts: Sequence[Alert], notice: Notice, facts: str = "") -> None:
        first = alerts[0]
        with self._store.write():
            self._store.outbox.notice(first.channel, _key(first.id), notice)
            for alert in alerts:
                self._store.alerts.put_in_message(alert.id, first.id, facts)
        log.info("Alert in %s: %d ending(s), the first of %s", first.channel, len(alerts), first.task_id)

    async def _fill_thread(self, message_id: int) -> None:
        """The news comes first, since a person can ask while the report is being made."""
        store, key = self._store, _key(message_id)
        alerts = store.alerts.in_message(message_id)
        thread = thread_under(store, alerts[0].channel, key)
        if isinstance(thread, NoThread):
            store.alerts.remove_message(message_id)
            return
        with store.write():
            if store.alerts.mark_told(message_id):
                text, quoted = alert_messages.news_of(alerts)
                store.inbox.add_news(thread.id, "", text, quoted=quoted)
        report = await self._report(alerts[0]) if len(alerts) == 1 else None
        with store.write():
            if isinstance(report, Report):
                post_report(store, thread.id, key, report)
                store.inbox.add_news(thread.id, "", "Its report is already posted.", quoted=report.figures)
            elif report:
                store.outbox.notice(thread.id, key, Notice(self._words("report.failed"), report.reason))
            if len(alerts) > alert_messages.MAX_ROWS:
                store.outbox.file(thread.id, key, "tasks.txt", alert_messages.whole_list(alerts))
            store.alerts.remove_message(message_id)

    async def _report(self, alert: Alert) -> Report | Refusal | None:
        if not (alert.state is RunState.SUCCEEDED or alert.task_id.startswith("composite#")):
            return None
        try:
            status = await self._status(alert)
            return await self._reports.report((alert.target, status)) if has_report(status) else None
        except ServiceError as error:
            return Refusal(str(error))
        except Exception:
            log.exception("Could not make the report of %s", alert.task_id)
            return Refusal("")


def _key(message_id: int) -> str:
    return f"alert-{message_id}"
