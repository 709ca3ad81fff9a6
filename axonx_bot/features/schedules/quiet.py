"""Ends the firings of a schedule that has `notify_if`. They call no model and mention nobody until there is news."""

import logging
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from axonx_bot.blockkit.blocks import pieces
from axonx_bot.features import Context
from axonx_bot.features.plans.cards import step_label
from axonx_bot.features.plans.endings import error_of
from axonx_bot.features.results.backtest import has_backtest
from axonx_bot.features.results.posting import Report, post_report
from axonx_bot.features.results.sheet import quoted
from axonx_bot.features.schedules.conditions import as_text
from axonx_bot.features.schedules.grant import owner_destination
from axonx_bot.features.schedules.readings import Reading, Trouble, WatchedBacktests, reading_of
from axonx_bot.features.schedules.requests import MAY_BACKTEST
from axonx_bot.features.schedules.settings import File, When
from axonx_bot.features.schedules.store import Schedule, Schedules
from axonx_bot.features.schedules.tracked import may_wait, report_of
from axonx_bot.service import PassingFailure, RunRef, ServiceError
from axonx_bot.store.outbox import Notice
from axonx_bot.store.requests import Request, RequestState
from axonx_bot.support.outline import one_line
from axonx_bot.support.refusals import Refusal
from axonx_bot.support.text import shorten

log = logging.getLogger(__name__)


@dataclass
class Outcome:
    """Holds what one firing showed, beside what its schedule's earlier firings did."""

    findings: dict[str, bool]
    lines: list[str] = field(default_factory=list)
    changes: dict[tuple[Trouble, bool], list[str]] = field(default_factory=lambda: defaultdict(list))
    """Each trouble that has begun or ended has the labels of the backtests that it is about."""
    error: str = ""
    report: Report = field(default_factory=Report)

    def note(self, found: Mapping[Trouble, bool], subject: str = "", label: str = "") -> None:
        for trouble, is_there in found.items():
            key = f"{trouble} {subject}".strip()
            if is_there != self.findings.get(key, False):
                self.changes[trouble, is_there].append(label)
            self.findings[key] = is_there


class QuietEndings:
    def __init__(self, context: Context) -> None:
        self._context, self._store, self._words = context, context.store, context.words
        self._backtests, self._follow_up = WatchedBacktests(context), context.file(File).tasks.follow_up

    async def outcome(self, schedule: Schedule, fired: Request, when: When) -> Outcome:
        """Each backtest is watched by itself, and a changed condition starts afresh."""
        assert when.notify_if
        outcome, runs = Outcome(dict(schedule.findings)), list[RunRef]()
        lost = [step for step in fired.steps if not fired.has_succeeded(step)]
        outcome.note({Trouble.FAILED: bool(lost)})
        if lost:
            outcome.lines.append(self._words("quiet.failed", done=fired.successes, total=len(fired.steps)))
            outcome.error = shorten(f"{step_label(fired, lost[0])}: {error_of(fired, lost[0])}", 1000)
        tests = [pair for pair in enumerate(fired.steps) if pair[1].action.ref.task_type in MAY_BACKTEST]
        for place, step in (pair for pair in tests if pair[1] not in lost):
            run, subject = fired.runs[step.id], f"{place} {step.name} {as_text(when.notify_if)}"
            was_full = f"{Trouble.HOLDS} {subject}" in schedule.findings
            if reading := await self._read(fired, run.ref, when, was_full):
                label = quoted(step_label(fired, step)) if len(tests) > 1 else ""
                outcome.note(reading.found, subject, label)
                outcome.lines.append(f"{run.short_name} {label}".strip() + f" · {reading.text}")
                runs.append(run.ref)
        if not lost:
            outcome.note({Trouble.UNREAD: not runs})
            outcome.lines += [] if runs else [self._words("quiet.no_backtest")]
        if (Trouble.HOLDS, True) in outcome.changes:
            outcome.report = replace(await report_of(self._context, runs, when.figures_after), debt=None)
            outcome.error = "\n".join(filter(None, [outcome.error, outcome.report.problem]))
        return outcome

    def post(self, schedule: Schedule, fired: Request, outcome: Outcome) -> None:
        """It joins the transaction that finishes the firing, so nothing is said twice or lost in a crash."""
        store, owner, key = self._store, fired.requesters[0], f"quiet-{fired.id}"
        Schedules(store).set_findings(schedule.id, outcome.findings, pieces("\n".join(outcome.lines))[0])
        store.requests.conclude(fired.id, "")
        store.outbox.redraw_card(fired.thread_id, fired.id)
        text = "\n".join([*self._headline(schedule, outcome), *outcome.lines])
        to, mention = (owner_destination(store, fired), [owner]) if outcome.changes else (fired.thread_id, [])
        first, *rest = pieces(text)
        for index, notice in enumerate([Notice(first, outcome.error, mention=mention), *map(Notice, rest)]):
            store.outbox.notice(to, f"{key}/{index}", notice)
        post_report(store, fired.thread_id, key, outcome.report)
        if outcome.changes or not schedule.reading:
            news = f"Request {fired.id}, a firing of the quiet schedule of request {schedule.request_id}, has ended."
            store.inbox.add_news(
                fired.thread_id,
                owner,
                f"{news} This is already posted. find_schedules gives the latest reading.",
                quoted="\n".join(filter(None, [text, outcome.error, outcome.report.figures])),
                starts_turn=self._follow_up and any(has_begun for _, has_begun in outcome.changes),
            )

    def note_missed(self, schedule: Schedule) -> bool:
        """Counts a firing that never ran as one that failed. Gives True if the one before it had not failed."""
        outcome = Outcome(dict(schedule.findings))
        outcome.note({Trouble.FAILED: True})
        Schedules(self._store).set_findings(schedule.id, outcome.findings, self._words("quiet.missed"))
        return bool(outcome.changes)

    def _headline(self, schedule: Schedule, outcome: Outcome) -> list[str]:
        words, said = self._words, []
        for (trouble, has_begun), labels in sorted(outcome.changes.items(), key=lambda change: not change[0][1]):
            sentence = words(f"troublebegan.{trouble}" if has_begun else f"troubleended.{trouble}")
            said.append(f"{sentence} {shorten(', '.join(filter(None, labels)), 500)}".strip())
        return [words("quiet.changed", number=schedule.request_id), *said] if said else []

    async def _read(self, fired: Request, run: RunRef, when: When, was_full: bool) -> Reading | None:
        """Gives None for a composite that ran no backtest. It raises only while waiting may still help."""
        assert when.notify_if
        try:
            if not (status := await self._context.service.status_of(run)):
                raise self._words.refusal("log.gone")
            engine = await self._backtests.of(status)
            if engine.unread:
                raise Refusal(engine.unread)
            if engine.task_type == "composite" and not has_backtest(engine):
                return None
            backtest = await self._backtests.read(engine)
            return reading_of(backtest, when.notify_if, when.figures_after, was_full, self._words)
        except (Refusal, ServiceError) as error:
            if isinstance(error, PassingFailure) and may_wait(fired, self._store.now()):
                raise
            reason = quoted(one_line(str(error), 300, self._context.redactor.output))
        except Exception:
            log.exception("Could not read %s for its schedule's condition", run.task_id)
            reason = self._words("report.failed")
        return Reading(self._words("quiet.unread", reason=reason), {Trouble.UNREAD: True})


def was_called_off(fired: Request) -> bool:
    return bool(fired.stopped_by) or fired.state in (RequestState.REJECTED, RequestState.WITHDRAWN)
