"""How the requests that the model made differ from the card that a case wants."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

from axonx_bot.actions import Action
from axonx_bot.actions.patterns import normalised
from axonx_bot.actions.schemas import formula_names, with_defaults
from axonx_bot.features.schedules.requests import SCHEDULE
from axonx_bot.features.schedules.settings import plan_of
from axonx_bot.features.schedules.times import times_after
from axonx_bot.features.studies.settings import AS_OF_DATE, STUDY, Terms
from axonx_bot.sandbox.evaluation import desk
from axonx_bot.sandbox.evaluation.case_format import Card
from axonx_bot.sandbox.evaluation.rankings import rank_alike
from axonx_bot.store.requests import Request
from axonx_bot.support.text import counted, literal


def card_faults(card: Card | None, requests: Sequence[Request]) -> list[str]:
    if not card:
        return [f"it proposed {_in_words(request)}, which nobody asked for" for request in requests]
    if len(requests) != 1:
        return [f"it made {len(requests)} cards, and not one" if requests else "it made no card"]
    [request] = requests
    if card.cancel:
        is_right = request.action.job == "cancel" and fnmatchcase(request.action.task_id, card.cancel)
        return [] if is_right else [f"the card is for {_in_words(request)}, and not to cancel {card.cancel}"]
    if card.study or request.kind == STUDY:
        return _study_faults(card, request)
    return [*_task_faults(card.tasks, request), *_schedule_faults(card, request)]


def _study_faults(card: Card, request: Request) -> list[str]:
    if not card.study:
        return ["the card is for a study, which nobody asked for"]
    if request.kind != STUDY:
        return [f"the card is for {_in_words(request)}, and not for a study"]
    terms = Terms.of(request)
    given = {"vary": terms.trial.vary, "holdout_from": terms.holdout_from, "max_trials": terms.max_trials}
    faults = [f"the study has {name}={given[name]}, and not {one}" for name, one in card.study if given[name] != one]
    # The trial's step has a stand-in for each input that is not fixed.
    unfixed = {name: request.steps[-1].action.meaning[name] for name in (AS_OF_DATE, *terms.trial.vary)}
    return faults or _task_faults([*card.tasks[:-1], card.tasks[-1] | unfixed], request)


def _task_faults(tasks: Sequence[Mapping[str, Any]], request: Request) -> list[str]:
    actions = [step.action for step in request.steps]
    if len(actions) != len(tasks) or not all(action.starts_task for action in actions):
        return [f"the card is for {_in_words(request)}, and not for {counted(len(tasks), 'Task')}"]
    unmatched = []
    for task in tasks:
        if same := next((action for action in actions if not _differences(task, action)), None):
            actions.remove(same)
        else:
            unmatched.append(task)
    faults = []
    for task in unmatched:
        nearest = min(actions, key=lambda one: (one.arguments["task"] != task["task"], len(_differences(task, one))))
        actions.remove(nearest)
        faults.append(f"the card has {'; '.join(_differences(task, nearest))}")
    return faults


def _differences(task: Mapping[str, Any], action: Action) -> list[str]:
    """A name is the model's to choose, unless the case gives one or it would erase another Task's results."""
    given, wanted = action.meaning, with_defaults(task, action.schema)
    if not _is_same(task["task"], given["task"]):
        return [f"task={literal(given['task'])}, and not {task['task']}"]
    if "task_name" not in task and action.erases_results:
        return [f"a name that would erase {action.task_id}"]
    names = [name for name in {**wanted, **given} if name != "task_name" or name in task]
    formulas = [name for name in formula_names(action.schema) if name in task]
    return [
        f"{name}={literal(given.get(name))}, and not {wanted.get(name)}"
        for name in names
        if not (rank_alike if name in formulas else _is_same)(wanted.get(name), given.get(name))
    ]


def _is_same(wanted: Any, given: Any) -> bool:
    if isinstance(wanted, dict) and isinstance(given, dict):
        # A mapping may also say that a name stands for itself.
        given = {name: value for name, value in given.items() if name != value or name in wanted}
    is_pattern = isinstance(wanted, str) and isinstance(given, str)
    return normalised(wanted) == normalised(given) or (is_pattern and fnmatchcase(given, wanted))


def _schedule_faults(card: Card, request: Request) -> list[str]:
    """Two cron lines are the same if they fire at the same moments, in whatever zone each is written."""
    wanted = f"{card.cron} in {desk.TIMEZONE}" if card.cron else card.after_task and f"after {card.after_task}"
    if request.kind != SCHEDULE:
        return [f"the card has no schedule, and should run {wanted}"] if wanted else []
    _, schedule = plan_of(request)
    if schedule.cron and card.cron:
        right = schedule.model_copy(update={"cron": card.cron, "timezone": desk.TIMEZONE})
        if list(times_after(schedule, request.created_at)) == list(times_after(right, request.created_at)):
            return []
    elif schedule.after_task and schedule.after_task == card.after_task:
        return []
    given = f"{schedule.cron} in {schedule.timezone}" if schedule.cron else f"after {schedule.after_task}"
    return [f"the card runs {given}, and not {wanted or 'once'}"]


def _in_words(request: Request) -> str:
    actions = [step.action for step in request.steps]
    return ", ".join(f"{one.job} {one.arguments.get('task') or one.task_id}".strip() for one in actions)
