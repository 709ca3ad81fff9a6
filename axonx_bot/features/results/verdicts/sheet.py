"""Words a verdict: in one line for a report or a ranking, and as a sheet that fits a phone's screen."""

import math
from dataclasses import replace

import numpy as np

from axonx_bot.features import Lines
from axonx_bot.features.results.backtest import Backtest
from axonx_bot.features.results.cautions import of_formula, staleness
from axonx_bot.features.results.chart import Chart
from axonx_bot.features.results.figures import mean
from axonx_bot.features.results.sheet import NONE, Sheet, Sheets, decimal, percent, quoted
from axonx_bot.features.results.verdicts.judgement import Judgement, returns_of
from axonx_bot.features.results.verdicts.verdict import (
    BEST_DAYS,
    LEAST_COVERAGE,
    LEAST_DAYS,
    Evidence,
    Reason,
    Verdict,
    Word,
    judge,
)
from axonx_bot.support.outline import Clean, one_line
from axonx_bot.wording import Words

WHAT_TRIES_ARE = "(A try is one Top N of a strategy that anyone has backtested on most of these dates, on any data.)"
MOST_YEARS = 100
BUTTON_CHARACTERS = 2000
"""Slack would refuse the whole report for a longer value, which only a huge name of a benchmark can make."""


def led_by_verdict(sheet: Sheet, judgement: Judgement, words: Words, about: str = "") -> Sheet:
    """Gives a report or a ranking its verdict in one line, and the button for the whole sheet."""
    value = f"{judgement.row_id}:{judgement.backtest.top_n}:{judgement.backtest.benchmark_name or ''}"
    led = sheet.led_by(f"{about} {verdict_line(judgement, words)}".lstrip())
    buttons = [(words("button.judge"), "judge", value)] if len(value) <= BUTTON_CHARACTERS else []
    return replace(led, facts=_facts(judgement), buttons=buttons)


def suspicion(backtest: Backtest, words: Words) -> list[str]:
    """Gives the verdict only if it is `suspect`, which does not depend on the tries."""
    verdict = judge(returns_of(backtest), tries=1)
    return [with_reason(verdict, words)] if verdict.word is Word.SUSPECT else []


def verdict_sheets(judgement: Judgement, clean: Clean, remarks: Lines = lambda _: []) -> Sheets:
    run, backtest, tries, verdict = judgement.run, judgement.judged, judgement.tries, judgement.verdict
    days, evidence = backtest.days, verdict.evidence

    def sheets(words: Words) -> list[Sheet]:
        window = words("report.days", start=days[0].date, end=days[-1].date, days=len(days))
        lines = [
            words("verdict.title", task_id=run.task_id, top_n=backtest.top_n, window=window),
            *staleness(backtest, words),
            verdict_line(judgement, words),
        ]
        if verdict.reason in (Reason.WITHIN_LUCK, Reason.NO_ALPHA):
            lines.append(what_is_needed(verdict, words))
        if tries.partial:
            lines.append(words("verdict.partial", count=tries.partial))
        if backtest.incomplete:
            lines.append(words("report.incomplete"))
        if backtest.formula:
            lines += of_formula(backtest.formula, backtest.top_n, days[-1].date, words)
        lines += remarks(words)
        if not evidence:
            return [Sheet(run.ref, lines, facts=_facts(judgement))]
        by_year = evidence.alpha_by_year([day.date.year for day in days])
        earned = " · ".join(f"{year}\N{NO-BREAK SPACE}{alpha:+z.1%}" for year, alpha in by_year.items())
        lines.append(words("verdict.by_year", years=earned))
        table, chart = _table(judgement, evidence, words, clean), _chart(judgement, evidence, words)
        return [Sheet(run.ref, lines, table, chart, f"{run.ref.file_stem}-verdict", facts=_facts(judgement))]

    return sheets


def verdict_line(judgement: Judgement, words: Words) -> str:
    """It also says if the count of tries may be too low, or if a pass came free of costs."""
    verdict, tries = judgement.verdict, judgement.tries
    sentences = [with_reason(verdict, words)]
    if judgement.holdout_from:
        key = "verdict.on_seen_holdout" if judgement.was_seen else "verdict.on_holdout"
        sentences.append(words(key, start=judgement.judged.days[0].date))
    if verdict.word is Word.SUPPORTED and judgement.backtest.costs == (0, 0):
        sentences.append(words("verdict.free"))
    if tries.behind:
        sentences.append(words("verdict.behind", machines=", ".join(map(quoted, tries.behind))))
    if tries.unread:
        sentences.append(words("verdict.unread", count=tries.unread))
    if tries.changed:
        sentences.append(words("verdict.changed", count=tries.changed))
    return " ".join(sentences)


def with_reason(verdict: Verdict, words: Words) -> str:
    values: dict[str, object] = {"figure": verdict.figure, "days": LEAST_DAYS, "coverage": LEAST_COVERAGE}
    if evidence := verdict.evidence:
        values |= {
            "alpha": percent(evidence.alpha, 1),
            "t": decimal(evidence.regression.t_value, 2),
            "required": decimal(verdict.required_t, 2),
            "tries": words("verdict.one_try" if verdict.tries == 1 else "verdict.tries", count=verdict.tries),
        }
    return f"{words(f'judged.{verdict.word}')} {words(f'because.{verdict.reason}', **values)}"


def _facts(judgement: Judgement) -> list[str]:
    """Programs read the first two lines in a tool's result, so they are never translated or reworded."""
    meaning = [] if judgement.is_blind or judgement.tries.count == 1 else [WHAT_TRIES_ARE]
    return [f"verdict: {judgement.verdict.word}", f"tries: {judgement.tries.count}", *meaning]


def what_is_needed(verdict: Verdict, words: Words) -> str:
    alpha = percent(verdict.required_alpha, 1)
    if verdict.reason is Reason.NO_ALPHA or verdict.required_years > MOST_YEARS:
        return words("verdict.needs_alpha", alpha=alpha)
    return words("verdict.needs_alpha_or_years", alpha=alpha, years=math.ceil(10 * verdict.required_years) / 10)


def _table(judgement: Judgement, evidence: Evidence, words: Words, clean: Clean) -> list[tuple[str, str]]:
    verdict, benchmark = judgement.verdict, one_line(judgement.backtest.benchmark_name or NONE, 40, clean)
    return [
        (words("report.measure"), words("report.value")),
        (words("verdict.row_alpha", name=benchmark), percent(evidence.alpha)),
        (words("verdict.row_t"), decimal(evidence.regression.t_value, 2)),
        (words("verdict.row_openings" if judgement.is_blind else "verdict.row_tries"), str(verdict.tries)),
        (words("verdict.row_required"), decimal(verdict.required_t, 2)),
        (words("verdict.row_beta"), decimal(evidence.regression.beta, 2)),
        (words("verdict.row_ratio"), decimal(evidence.information_ratio, 2)),
        (words("verdict.row_without_best", count=BEST_DAYS), percent(evidence.alpha_without_best_days)),
        (words("verdict.row_cost"), _break_even(judgement, evidence, words)),
    ]


def _break_even(judgement: Judgement, evidence: Evidence, words: Words) -> str:
    (buy, sell), turnover = judgement.backtest.costs, mean(day.turnover for day in judgement.judged.days)
    if buy is None or sell is None or not turnover:
        return words("verdict.cost_unknown")
    paid = (buy + sell) / 2
    if (cost := evidence.break_even_cost(paid, turnover)) <= 0:
        return words("verdict.cost_none")
    return words("verdict.cost", cost=percent(cost, 3), paid=percent(paid, 3))


def _chart(judgement: Judgement, evidence: Evidence, words: Words) -> Chart:
    """The verdict is supported if alpha ends above the dashed line."""
    dates = [day.date for day, is_in in zip(judgement.judged.days, evidence.has_benchmark, strict=True) if is_in]
    years = np.arange(1, evidence.days + 1) / evidence.days_a_year
    required = (100 * judgement.verdict.required_alpha * years).tolist()
    return Chart(
        words("chart.title", task_id=judgement.run.task_id, top_n=judgement.backtest.top_n),
        dates,
        {words("verdict.chart_alpha"): (100 * evidence.regression.daily_alphas.cumsum()).tolist()},
        dashed={words("verdict.chart_required", count=judgement.tries.count): required},
    )
