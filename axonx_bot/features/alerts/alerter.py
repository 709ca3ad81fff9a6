"""Posts the endings that `alerts` asks for. It calls no model: the agent's news waits for a person's question.

An ending is first a row. A channel's rows gather for a moment and become messages, and once Slack has a message, its
thread gets the report and the news.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from axonx_bot.actions.patterns import matches
from axonx_bot.features import Context
from axonx_bot.features.alerts import messages
from axonx_bot.features.alerts.settings import AlertRule, File
from axonx_bot.features.alerts.silent_machines import covers_machine
from axonx_bot.features.alerts.store import Alert, Alerts
from axonx_bot.features.results.posting import post_report
from axonx_bot.features.results.reports import Reports, has_report
from axonx_bot.features.results.verdicts.suspects import suspect_lines
from axonx_bot.runs.progress import facts_of, progress_of, state_of
from axonx_bot.runs.studio import task_link
from axonx_bot.service import ServiceError, Status, read_patiently
from axonx_bot.slack.threads import NoThread, thread_under
from axonx_bot.store.outbox import Notice
from axonx_bot.store.runs import Progress, RunState
from axonx_bot.store.steps import StepState
from axonx_bot.support.outline import one_line
from axonx_bot.support.text import counted
from axonx_bot.support.workers import Lanes, RetryAfter

log = logging.getLogger(__name__)

QUIET_SECONDS = 5.0
"""A channel's endings gather until none has come for this long, or the first has waited LONGEST_GATHERING."""
LONGEST_GATHERING = 60.0
MAX_SINGLES = 3
"""More successes than this share one message, and so do more of the other endings."""


def covers(rule: AlertRule, status: Status) -> bool:
    """A Task that a stop of AxonX cut off counts as failed too, though AxonX calls it cancelled."""
    states = {status.state, "failed"} if state_of(status) is RunState.INTERRUPTED else {status.state}
    return (
        not states.isdisjoint(rule.states)
        and matches(list(rule.match.task), status.ref.task)
        and matches(list(rule.match.task_name), status.ref.name)
        and covers_machine(rule, status.target)
    )


class Alerter:
    def __init__(self, context: Context) -> None:
        self._store, self._alerts, self._service = context.store, Alerts(context.store), context.service
        self._reports, self._logs = Reports(context), context.runs.logs
        self._runs = context.runs
        self._rules, self._studio_url = context.file(File).alerts, context.settings.file.studio_url
        self._context, self._redactor, self._words = context, context.redactor, context.words
        self.lanes = Lanes(self._due, self._work, context.store.listen())

    def is_wanted(self) -> bool:
        return bool(self._rules)

    def on_ended(self, status: Status) -> None:
        if status.parent_run_id:  # The composite's own alert names its children.
            return
        mentions: dict[str, list[str]] = {}
        for rule in self._rules:
            if covers(rule, status):
                mentions.setdefault(rule.channel, []).extend(rule.mention)
        for channel, mention in mentions.items():
            error = " ".join(progress_of(status, self._store.now(), self._redactor).error.split())
            self._alerts.add(channel, status, state_of(status), one_line(error, 300, str), mention)

    def _due(self) -> list[str | int]:
        """Gives the channels in which endings gather, and the messages that Slack has taken or refused."""
        store = self._store
        answered = [
            id
            for id, channel in self._alerts.messages()
            if thread_under(store, channel, _key(id)) is not NoThread.NOT_YET
        ]
        return [*self._alerts.channels_waiting(), *answered]

    async def _work(self, key: str | int) -> None:
        await (self._post(key) if isinstance(key, str) else self._fill_thread(key))

    async def _post(self, channel: str) -> None:
        alerts = self._named(self._gathered(channel))
        successes = [alert for alert in alerts if alert.state is RunState.SUCCEEDED]
        others = [alert for alert in alerts if alert.state is not RunState.SUCCEEDED]
        for group in (await self._with_inputs(others), await self._with_inputs(successes)):
            if len(group) > MAX_SINGLES:
                self._write(group, messages.summary_notice(group, await self._warnings(group), self._words))
                continue
            for alert in group:
                progress, problem = await self._details(alert)
                link = task_link(self._studio_url, alert.ref)
                notice = messages.single_notice(
                    alert, progress, problem, link, await self._warnings([alert]), self._words
                )
                self._write([alert], notice, facts_of(progress, {"Could not be read": problem}))

    def _named(self, alerts: Sequence[Alert]) -> list[Alert]:
        with self._store.write():
            return [replace(alert, short_name=self._runs.short_name(alert.ref)) for alert in alerts]

    async def _with_inputs(self, alerts: Sequence[Alert]) -> list[Alert]:
        found = await self._runs.details([alert.ref for alert in messages.shown_rows(alerts)])
        return [replace(alert, inputs=found[alert.ref].inputs) if alert.ref in found else alert for alert in alerts]

    async def _warnings(self, alerts: Sequence[Alert]) -> list[str]:
        succeeded = [alert.ref for alert in alerts if alert.state is RunState.SUCCEEDED]
        return await suspect_lines(self._context, succeeded)

    def _gathered(self, channel: str) -> list[Alert]:
        """A submit that has no answer yet may turn out to be one of these runs, so its Task's alert waits for it."""
        store, now = self._store, self._store.now()
        self._alerts.drop_followed(channel)
        unanswered = {
            step.action.task_id
            for request in store.requests.in_flight()
            for step in request.steps
            if step.state in (StepState.SENDING, StepState.UNCONFIRMED)
        }
        alerts = [alert for alert in self._alerts.waiting_in(channel) if alert.task_id not in unanswered]
        waits = [abs(now - alert.seen_at) for alert in alerts]  # The clock may have been set back.
        if not alerts or (min(waits) < QUIET_SECONDS and max(waits) < LONGEST_GATHERING):
            raise RetryAfter(QUIET_SECONDS / 5)
        return alerts

    async def _details(self, alert: Alert) -> tuple[Progress, str]:
        """Gives what can be read of the run now, and why the rest cannot. A failure never holds back the alert."""
        progress = Progress(error=alert.error)
        try:
            if not (status := await read_patiently(partial(self._service.status_of, alert.ref))):
                return progress, self._words("log.gone")
            progress = progress_of(status, self._store.now(), self._redactor)
            if has_report(status):
                progress = replace(progress, outputs="")
            if alert.state is not RunState.SUCCEEDED:
                log_tail = await read_patiently(partial(self._logs.before_failure, alert.ref))
                progress = replace(progress, log_tail=log_tail)
        except ServiceError as error:
            return progress, str(error)
        return progress, ""

    def _write(self, alerts: Sequence[Alert], notice: Notice, facts: str = "") -> None:
        first = alerts[0]
        with self._store.write():
            self._store.outbox.notice(first.channel, _key(first.id), notice)
            for alert in alerts:
                self._alerts.put_in_message(alert.id, first.id, facts)
        log.info("Alert in %s: %s, the first of %s", first.channel, counted(len(alerts), "ending"), first.task_id)

    async def _fill_thread(self, message_id: int) -> None:
        """The news comes first, since a person can ask while the report is being made."""
        store, key = self._store, _key(message_id)
        alerts = self._named(self._alerts.in_message(message_id))
        thread = thread_under(store, alerts[0].channel, key)
        if isinstance(thread, NoThread):
            self._alerts.remove_message(message_id)
            return
        with store.write():
            if self._alerts.mark_told(message_id):
                text, quoted = messages.news_of(alerts)
                store.inbox.add_news(thread.id, "", text, quoted=quoted)
        first = alerts[0]
        may_have_report = len(alerts) == 1 and (first.state is RunState.SUCCEEDED or first.ref.task_type == "composite")
        report = await self._reports.of_ending([first.ref] if may_have_report else [])
        with store.write():
            post_report(store, thread.id, key, report)
            if report.messages:
                store.inbox.add_news(thread.id, "", "Its report is already posted.", quoted=report.figures)
            elif report.problem:
                store.outbox.notice(thread.id, key, Notice(self._words("report.failed"), report.problem))
            if len(alerts) > messages.MAX_ROWS:
                store.outbox.file(thread.id, key, "tasks.txt", messages.whole_list(alerts))
            self._alerts.remove_message(message_id)


def _key(message_id: int) -> str:
    return f"alert-{message_id}"
