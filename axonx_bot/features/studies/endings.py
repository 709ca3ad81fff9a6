"""Ends a study in one message: the verdict on its holdout, or why there is none, with a chart and every trial."""

import asyncio
import csv
import io
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date

import numpy as np

from axonx_bot.blockkit.arguments import argument_lines
from axonx_bot.blockkit.blocks import pieces
from axonx_bot.features import Context, Lines
from axonx_bot.features.results.backtest import Backtests
from axonx_bot.features.results.cautions import buying_back, cautions, staleness
from axonx_bot.features.results.chart import DRAWING_TURNS, Chart, draw_chart
from axonx_bot.features.results.posting import File, Report, post_report
from axonx_bot.features.results.sheet import NONE, Sheet, decimal, percent, quoted
from axonx_bot.features.results.verdicts.holdouts import Holdouts
from axonx_bot.features.results.verdicts.judgement import Judgement, judge_run, returns_of
from axonx_bot.features.results.verdicts.likeness import daily_alphas
from axonx_bot.features.results.verdicts.sheet import led_by_verdict, what_is_needed
from axonx_bot.features.results.verdicts.verdict import Reason, Word, judge
from axonx_bot.features.studies.briefing import Results
from axonx_bot.features.studies.cards import has_opened, ran, source_cautions
from axonx_bot.features.studies.figures import best, ranked, score_of
from axonx_bot.features.studies.grant import Approved
from axonx_bot.features.studies.scoring import leave_unfinished, read_backtest
from axonx_bot.features.studies.store import Ending, Score, Studies, Study, Trial
from axonx_bot.store.outbox import Notice
from axonx_bot.store.requests import Request
from axonx_bot.support.text import csv_cell, literal
from axonx_bot.wording import Words

MAX_TOLD = 10
"""The thread's agent is given the figures of this many trials."""
_ENGLISH = Words("en")
_WHY = {
    Ending.FINISHED: "study.why_finished",
    Ending.BUDGET: "study.why_budget",
    Ending.DEADLINE: "study.why_deadline",
    Ending.COST: "study.why_cost",
    Ending.SILENT: "study.why_silent",
}
_HEADINGS = {Word.SUPPORTED: "study.found", Word.UNPROVEN: "study.nothing_found"}
_ROWS: dict[str, Callable[[Score], str]] = {
    "study.row_from": lambda score: str(score.first_day),
    "study.row_to": lambda score: str(score.last_day),
    "study.row_alpha": lambda score: percent(score.alpha, 1),
    "verdict.row_t": lambda score: decimal(score.t_value, 2),
    "verdict.row_ratio": lambda score: decimal(score.information_ratio, 2),
    "study.row_rank_ic": lambda score: decimal(score.rank_ic, 3),
    "study.row_turnover": lambda score: percent(score.turnover, 1),
}
_CSV_FIGURES = ("alpha", "t_value", "information_ratio", "rank_ic", "turnover", "top_n", "days")


class Endings:
    def __init__(self, context: Context) -> None:
        self._context, self._store, self._words = context, context.store, context.words

    async def remarks(self, judgement: Judgement) -> Lines:
        """Whoever judges a holdout later is given the same cautions as the study's ending."""
        holdout = Holdouts(self._store).of_run(judgement.run.ref) if judgement.holdout_from else None
        study = Studies(self._store).of_holdout(holdout.request_id) if holdout else None
        formula = judgement.backtest.formula
        said = self._words("prices.survivors") if formula and formula.survivors_only else ""  # The run says so itself.
        return lambda words: [line for line in source_cautions(study.data, words) if line != said] if study else []

    async def with_verdict(self, study: Approved, holdout: Request) -> None:
        row, chosen, context = study.row, study.candidate, self._context
        assert chosen and chosen.figures
        portfolio = chosen.figures.top_n, chosen.figures.benchmark
        run, backtest = await read_backtest(context, holdout, holdout.steps[0], *portfolio)
        if opened := Holdouts(self._store).of_run(run.ref):
            Holdouts(self._store).set_last_day(opened.id, backtest.days[-1].date)
        if backtest.days[-1].date < study.terms.holdout_from:
            raise self._words.refusal("study.empty_holdout", last=backtest.days[-1].date)
        judgement = await judge_run(context, run, backtest)
        remarks, bought_back = await context.remarks.on(judgement), await Backtests(context).bought_back(run, backtest)
        sheet, english = (
            self._sheet(study, chosen, judgement, [*buying_back(bought_back, words), *remarks(words)], words)
            for words in (self._words, _ENGLISH)
        )
        assert sheet.chart
        async with DRAWING_TURNS.slot():
            picture = await asyncio.to_thread(draw_chart, sheet.chart, english.chart)
        inputs = "\n".join(argument_lines(chosen.inputs))
        text, *rest = pieces("\n".join(sheet.lines))  # What passes one block's limit follows, so that none is cut.
        notice = Notice(text, inputs, sheet.table, buttons=sheet.buttons)
        after: list[Notice | File] = [*map(Notice, rest), File(f"study-{study.id}.png", picture)]
        self._post(study, row, notice, f"{english.text}\n{inputs}", after, judgement.verdict.word)

    async def without_verdict(self, study: Approved) -> None:
        leave_unfinished(study)
        row, trials = study.row, study.trials
        shown, errors = study.candidate, [trial.error for trial in trials if trial.error]
        inputs = "\n".join(argument_lines(shown.inputs)) if shown else ""
        detail = "\n\n".join(filter(None, [row.reason, inputs])) or (errors[-1] if errors else "")

        def text(words: Words) -> str:
            otherwise = "study.halted" if row.reason else "study.nothing_found"
            lines = [words("study.stopped" if row.stopped_by else otherwise, number=study.id), _summary(study, words)]
            if not shown and not row.is_cut_short:
                lines.append(words("study.none_scored"))
            lines.append(words(_why_no_verdict(study.holdout)))
            if any(map(_is_running, self._store.requests.open_parts(study.id))):
                lines.append(words("study.run_on"))
            if shown:
                lines.append(words("study.unjudged", number=shown.number))
            return "\n".join(lines)

        self._post(study, row, Notice(text(self._words), detail), f"{text(_ENGLISH)}\n{detail}".strip())

    def _sheet(self, study: Approved, chosen: Trial, judgement: Judgement, notes: list[str], words: Words) -> Sheet:
        """It has every caution that a report of the same run would, since this is the message that people act on."""
        verdict, run, holdout = judgement.verdict, judgement.run.ref, judgement.judged
        lines = [words(_HEADINGS.get(verdict.word, "study.ended"), number=study.id)]
        if verdict.reason in (Reason.WITHIN_LUCK, Reason.NO_ALPHA):
            lines.append(what_is_needed(verdict, words))
        lines += [*staleness(holdout, words), *cautions(holdout, words), *notes]
        others = Holdouts(self._store).count_other_backtests(holdout.days[0].date, holdout.days[-1].date)
        if others and not judgement.was_seen:
            lines.append(words("study.seen_by_others", count=others))
        key = "study.chosen_best" if chosen == best(study.trials) else "study.chosen_by_agent"
        name = f"{self._context.runs.short_name(run)} {quoted(run.task_id)}"
        lines += [_summary(study, words), words(key, number=chosen.number, top_n=judgement.backtest.top_n, run=name)]
        scores = chosen.figures, score_of(holdout, verdict)
        table = [[words("report.measure"), words("study.search"), words("study.holdout")]]
        table += [[words(key), *(cell(one) if one else NONE for one in scores)] for key, cell in _ROWS.items()]
        return led_by_verdict(Sheet(run, lines, table, _chart(study, judgement, words)), judgement, words)

    def _post(
        self,
        study: Approved,
        seen: Study,
        notice: Notice,
        news: str,
        after: Sequence[Notice | File] = (),
        verdict: str = "",
    ) -> None:
        store, thread_id, owner = self._store, study.approval.thread_id, study.approval.requesters[0]
        table = [File(f"study-{study.id}-trials.csv", self._csv(study))] if study.trials else []
        with store.write(durable=True):
            if not Studies(store).end(seen, verdict or None):
                return
            study.audit("study_ended", detail=verdict or str(seen.ending))
            study.redraw()
            if store.threads.get(thread_id).deleted:
                store.outbox.notice(owner, f"study-{study.id}", replace(notice, mention=[owner], buttons=()))
                return
            store.outbox.notice(thread_id, f"study-{study.id}", replace(notice, mention=[owner]))
            post_report(store, thread_id, f"study-{study.id}", Report([*after, *table]))
            told = f"The study of request {study.id} has ended, and its result is posted, with a CSV of its trials."
            notes = f"The search's last notes: {seen.notes}" if seen.notes else ""
            heard = "\n".join(filter(None, [news, *self._best_trials(study), notes]))
            store.inbox.add_news(thread_id, owner, told, quoted=heard)

    def _best_trials(self, study: Approved) -> list[str]:
        trials, results, names = ranked(study.trials)[:MAX_TOLD], Results(study), self._run_names(study)
        lines = [f"{names[trial.id]} {results.line(trial, 300)}".lstrip() for trial in trials]
        return [f"The best {len(trials)} of {len(study.trials)} trials, on the search period:", *lines] if lines else []

    def _run_names(self, study: Approved) -> dict[int, str]:
        """Each trial's ID has the short name of its run, which is empty if it had none."""
        trials, names = study.trials, {}
        requests = {id: self._store.requests.get(id) for id in {trial.request_id for trial in trials}}
        for trial in trials:
            request = requests[trial.request_id]
            run = request.runs.get(request.steps[trial.place].id)
            names[trial.id] = run.short_name if run else ""
        return names

    def _csv(self, study: Approved) -> bytes:
        """Its figures are those of the search period. A byte order mark keeps Excel from misreading Chinese."""
        names, trials, chosen = list(study.terms.trial.vary), study.trials, study.row.chosen
        runs = self._run_names(study)
        rows: list[list[object]] = [["trial", "run", "state", "chosen", *names, *_CSV_FIGURES, "error"]]
        for trial in trials:
            start = [trial.number, runs[trial.id], trial.state, "yes" if trial.number == chosen else ""]
            inputs = [literal(one) if isinstance(one, list | dict) else one for one in map(trial.inputs.get, names)]
            rows.append([*start, *inputs, *(getattr(trial.figures, name, None) for name in _CSV_FIGURES), trial.error])
        text = io.StringIO()
        csv.writer(text).writerows(map(csv_cell, row) for row in rows)
        return text.getvalue().encode("utf-8-sig")


def _why_no_verdict(holdout: Request | None) -> str:
    if not (holdout and has_opened(holdout)):
        return "study.unopened"
    return "study.no_verdict" if holdout.runs else "study.maybe_opened"


def _is_running(request: Request) -> bool:
    return any(map(request.is_active, request.steps))


def _summary(study: Approved, words: Words) -> str:
    row = study.row
    used = words("study.used", count=ran(study.trials), most=study.max_trials, cost=row.cost_usd)
    return f"{used} {words(_WHY[row.ending])}" if row.ending in _WHY else used


def _chart(study: Approved, judgement: Judgement, words: Words) -> Chart:
    """Each part is measured on its own days, as in the table. A part that cannot be measured is left blank."""
    whole, holdout = judgement.backtest, judgement.judged
    search = replace(whole, days=whole.days[: -len(holdout.days)])
    parts = [daily_alphas(holdout, judgement.verdict)]
    if search.days:
        parts.insert(0, daily_alphas(search, judge(returns_of(search), tries=1)))
    daily = np.concatenate(parts)
    earned = dict(zip(map(date.fromordinal, daily["day"]), (100 * daily["alpha"].cumsum()).tolist(), strict=True))
    return Chart(
        words("study.chart_title", number=study.id, trial=study.row.chosen),
        [day.date for day in whole.days],
        {words("verdict.chart_alpha"): [earned.get(day.date) for day in whole.days]},
        shaded_from=(holdout.days[0].date, words("study.holdout")),
    )
