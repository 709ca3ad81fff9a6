"""Draws a study: its bounds and its holdout until it is approved, and then a board."""

import math
from collections.abc import Sequence
from datetime import date, timedelta

from axonx_bot.actions.patterns import matches
from axonx_bot.actions.schemas import formula_names
from axonx_bot.blockkit import blocks
from axonx_bot.blockkit.arguments import argument_lines
from axonx_bot.blockkit.blocks import Block, code
from axonx_bot.features.plans.cards import outline
from axonx_bot.features.plans.settings import Plan
from axonx_bot.features.results.sheet import decimal, percent, quoted
from axonx_bot.features.results.verdicts.holdouts import Holdouts
from axonx_bot.features.results.verdicts.verdict import LEAST_DAYS, required_t
from axonx_bot.features.studies.grant import Approved
from axonx_bot.features.studies.settings import Terms
from axonx_bot.features.studies.store import Data, StudyState, Trial, TrialState
from axonx_bot.features.studies.template import Template
from axonx_bot.store import Store
from axonx_bot.store.requests import Request
from axonx_bot.store.steps import StepState
from axonx_bot.support.text import shorten, visible
from axonx_bot.wording import Words

MAX_INPUT_CHARS = 1400
MAX_CAUTIONS = 3
RARE_RATIO = 1.5
"""A holdout is called short if only an information ratio above this would be supported there."""
_STATES = {
    StudyState.PREPARING: "study.preparing",
    StudyState.SEARCHING: "study.searching",
    StudyState.CLOSING: "study.closing",
    StudyState.OPENING: "study.opening",
}


def has_opened(holdout: Request | None) -> bool:
    """Tells whether the run on the whole period may have reached AxonX."""
    return holdout is not None and holdout.steps[0].state not in (
        StepState.WAITING,
        StepState.SKIPPED,
        StepState.FAILED,
    )


def ran(trials: Sequence[Trial]) -> int:
    return sum(trial.state is not TrialState.SKIPPED for trial in trials)


def duration(seconds: float) -> str:
    """Writes a length of time as a setting would have it."""
    size, unit = next((one for one in ((3600, "h"), (60, "m")) if seconds % one[0] == 0), (1, "s"))
    return f"{seconds / size:g}{unit}"


def goal_blocks(terms: Terms, words: Words) -> list[Block]:
    goal = " ".join(map(visible, terms.goal.split()))
    return [*([blocks.plain(terms.title)] if terms.title else []), blocks.plain(words("study.goal", goal=goal))]


def trial_texts(template: Template, words: Words) -> dict[str, str]:
    """Gives the phrase and the whole text of what is fixed, and of what may vary."""
    varied = [f"{visible(name)}: {bound.worded(words)}" for name, bound in template.bounds.each.items()]
    return {"study.fixed": "\n".join(argument_lines(template.terms.trial.inputs)), "study.varied": "\n".join(varied)}


def trial_heading(request: Request, template: Template, words: Words) -> Block:
    action, trial = template.action, template.terms.trial
    parts = [words("study.each_trial", task=code(trial.task), machine=code(action.ref.machine))]
    planned = {step.action.task_id for step in request.steps}
    outside = [source.task_id for source in action.sources if source.task_id not in planned]
    if sources := list(dict.fromkeys([*trial.sources, *outside])):
        parts.append(words("board.sources", names=", ".join(map(code, sources))))
    return blocks.markup(" · ".join(parts))


def proposal(store: Store, request: Request, words: Words) -> tuple[list[Block], bool]:
    """Draws all that people decide on, and says whether anything had to be left out."""
    terms = (template := Template(request)).terms
    steps, is_cut = outline(request, Plan(steps=terms.steps), words)
    drawn = [*goal_blocks(terms, words), *steps, trial_heading(request, template, words)]
    for phrase, text in trial_texts(template, words).items():
        if text:
            drawn += [blocks.small_plain(words(phrase)), blocks.preformatted(shorten(text, MAX_INPUT_CHARS))]
            is_cut |= len(text) > MAX_INPUT_CHARS
    holdouts, dates = Holdouts(store), (terms.holdout_from, terms.data_until)
    openings, others = holdouts.count_openings(*dates), holdouts.count_other_backtests(*dates)
    tries = openings + 1
    lines = [
        words("study.limits", deadline=duration(terms.deadline), cost=terms.max_cost),
        f"{_dates(terms, terms.data_until, words)} {words('study.sealed')}",
        words("study.seen", openings=openings, others=others),
        *([words("study.not_blind")] if others else []),
    ]
    warnings = shortness(terms.holdout_from, terms.data_until or terms.asked_on, tries, words)
    lines += warnings or ([] if terms.data_until else [_needed_end(terms.holdout_from, tries, words)])
    if formula_names(template.action.schema) and matches(0, template.every_run.meaning.get("delay")):
        lines.append(words("report.no_delay"))
    return [*drawn, blocks.markup("\n".join(lines))], is_cut


def shortness(first_day: date, last_day: date, tries: int, words: Words) -> list[str]:
    years = ((last_day - first_day).days + 1) / 365.25
    if (days := round(252 * years)) < LEAST_DAYS:
        return [words("study.too_short", days=LEAST_DAYS)]
    ratio = required_t(tries, days) / math.sqrt(years)
    return [words("study.short", ratio=ratio)] if ratio > RARE_RATIO else []


def _needed_end(first_day: date, tries: int, words: Words) -> str:
    """Data that has yet to be read may end anywhere, but the person who approves knows where."""
    years = (required_t(tries, 252) / RARE_RATIO) ** 2
    return words("study.needs_data_until", last=first_day + timedelta(days=365.25 * years))


def source_cautions(data: Data, words: Words) -> list[str]:
    """Those whose dates are known to reach into the holdout come first."""
    fitted = sorted(data.fitted_until.items(), key=lambda pair: pair[1] is None)
    lines = [
        words("study.source_reaches" if last else "study.source_undated", task_id=quoted(task_id), last=last)
        for task_id, last in fitted[:MAX_CAUTIONS]
    ]
    if len(fitted) > len(lines):
        lines.append(words("list.more", count=len(fitted) - len(lines)))
    return [*lines, *data.warnings]


def progress(study: Approved, words: Words) -> str:
    """Gives one line of markup."""
    row, trials = study.row, study.trials
    parts = [words(_STATES[row.state])] if row.state in _STATES and not row.is_cut_short else []
    parts.append(words("study.trials_used", count=ran(trials), most=study.max_trials))
    for state, phrase in ((TrialState.RUNNING, "study.under_way"), (TrialState.FAILED, "study.failed")):
        if count := sum(trial.state is state for trial in trials):
            parts.append(words(phrase, count=count))
    return " · ".join([*parts, words("study.cost", cost=row.cost_usd, most=study.max_cost)])


def board(study: Approved, words: Words) -> list[Block]:
    row, terms, leader = study.row, study.terms, study.candidate
    drawn = [*goal_blocks(terms, words), blocks.markup(progress(study, words))]
    if leader and leader.figures:
        key = "study.candidate" if row.chosen or row.state is StudyState.ENDED else "study.best"
        figures = {"alpha": percent(leader.figures.alpha, 1), "t": decimal(leader.figures.t_value, 2)}
        drawn.append(blocks.markup(words(key, number=leader.number, **figures)))
        drawn.append(blocks.preformatted(shorten("\n".join(argument_lines(leader.inputs)), MAX_INPUT_CHARS)))
    last_day = row.data.last_day or terms.data_until
    lines = [_dates(terms, last_day, words)]
    if row.verdict:
        lines[0] += " " + words(f"judged.{row.verdict}")
    elif not has_opened(study.holdout):
        lines[0] += " " + words("study.still_sealed")
    if row.stopped_by:
        lines.append(words("study.stopped_by", user=blocks.mention(row.stopped_by)))
    if not row.ending:
        tries = Holdouts(study.store).count_openings(terms.holdout_from, last_day) + 1
        lines += shortness(terms.holdout_from, last_day or terms.asked_on, tries, words)
        lines += [*source_cautions(row.data, words), words("study.until", time=blocks.date(row.ends_at))]
    return [*drawn, *blocks.long_markup("\n".join(lines))]


def _dates(terms: Terms, last_day: date | None, words: Words) -> str:
    return words("study.dates" if last_day else "study.dates_open", first=terms.holdout_from, last=last_day)
