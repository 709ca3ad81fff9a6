"""Reads each trial that has ended. Its dates are checked against the boundary before any figure is kept."""

import logging

from axonx_bot.features import Context
from axonx_bot.features.results.backtest import Backtest, Backtests
from axonx_bot.features.results.verdicts.judgement import returns_of
from axonx_bot.features.results.verdicts.likeness import daily_alphas
from axonx_bot.features.results.verdicts.sheet import with_reason
from axonx_bot.features.results.verdicts.verdict import judge
from axonx_bot.features.studies.figures import score_of
from axonx_bot.features.studies.grant import Approved
from axonx_bot.features.studies.store import Trial, Trials, TrialState
from axonx_bot.service import ErrorAnswer, ServiceError, Status, TooLarge
from axonx_bot.store.requests import Request
from axonx_bot.store.steps import Step, StepState
from axonx_bot.support.refusals import Refusal
from axonx_bot.support.text import shorten
from axonx_bot.wording import Words

log = logging.getLogger(__name__)


def failure_of(request: Request, step: Step, words: Words) -> str:
    """Says why a step did not succeed. A log could hold anything, so it is left out."""
    if run := request.runs.get(step.id):
        return run.progress.error or words(f"state.{run.state}")
    return step.error or words(f"stepstate.{step.state}")


async def read_backtest(
    context: Context, request: Request, step: Step, top_n: int | None = None, benchmark: str = ""
) -> tuple[Status, Backtest]:
    """Refuses if the step has no result that can be read. It raises ServiceError where a later try may do."""
    words = context.words
    if not request.has_succeeded(step):
        raise Refusal(failure_of(request, step, words))
    try:
        if not (status := await context.service.status_of(request.runs[step.id].ref)):
            raise words.refusal("log.gone")
        if status.unread:
            raise Refusal(status.unread)
        return status, await Backtests(context).read(status, top_n, benchmark)
    except (ErrorAnswer, TooLarge) as error:
        raise Refusal(str(error)) from error
    except (Refusal, ServiceError):
        raise
    except Exception as error:
        log.exception("Could not read the backtest %s", step.action.task_id)
        raise words.refusal("report.failed") from error


async def score_ended(study: Approved) -> bool:
    """Gives True once no trial is running."""
    running = [trial for trial in study.trials if trial.state is TrialState.RUNNING]
    requests = {id: study.store.requests.get(id) for id in {trial.request_id for trial in running}}
    steps = [(trial, requests[trial.request_id], requests[trial.request_id].steps[trial.place]) for trial in running]
    ended = [(trial, request, step) for trial, request, step in steps if request.is_over(step)]
    for trial, request, step in ended:
        if study.row.is_cut_short:
            return False
        await _score(study, trial, request, step)
        study.note_trouble("")
        study.redraw(urgent=False)
    return len(ended) == len(running) and not study.row.is_cut_short


def leave_unfinished(study: Approved) -> None:
    """Closes the trials that the search will not wait for."""
    for trial in study.trials:
        if trial.state is TrialState.RUNNING:
            step = study.store.requests.get(trial.request_id).steps[trial.place]
            is_unsent = step.state in (StepState.WAITING, StepState.SKIPPED)
            Trials(study.store).settle(trial.id, TrialState.SKIPPED if is_unsent else TrialState.UNFINISHED)


async def _score(study: Approved, trial: Trial, request: Request, step: Step) -> None:
    trials, words = Trials(study.store), study.context.words
    try:
        _, backtest = await read_backtest(study.context, request, step)
    except Refusal as refusal:
        state = TrialState.SKIPPED if step.state is StepState.SKIPPED else TrialState.FAILED
        return trials.settle(trial.id, state, shorten(study.context.redactor.output(refusal.reason), 1000))
    if backtest.days[-1].date >= study.terms.holdout_from:
        reason = words("study.ignores_date", number=trial.number, last=backtest.days[-1].date)
        with study.store.write(durable=True):
            trials.settle(trial.id, TrialState.FAILED, reason)
            study.cut_short(reason=reason)
    elif score := score_of(backtest, verdict := judge(returns_of(backtest), tries=1)):
        trials.score(trial.id, score, daily_alphas(backtest, verdict).tobytes())
    else:
        trials.settle(trial.id, TrialState.FAILED, with_reason(verdict, words))
    return None
