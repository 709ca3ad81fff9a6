"""A request in words, for the model."""

from collections import Counter

from axonx_bot.service import LOCAL
from axonx_bot.settings.plan_format import Plan
from axonx_bot.store.requests import Request, RequestState
from axonx_bot.store.steps import Step, StepState
from axonx_bot.support.text import literal, shorten

_STATUSES = {
    RequestState.PENDING: "is waiting for approval, and has not run",
    RequestState.APPROVED: "is approved, and about to be sent",
    RequestState.REJECTED: "was rejected, and did not run",
    RequestState.WITHDRAWN: "was withdrawn, and did not run",
    RequestState.EXPIRED: "expired, and did not run",
    StepState.SENDING: "is approved, and being sent",
    StepState.UNCONFIRMED: "was sent, and AxonX has not yet confirmed it",
    StepState.DONE: "was approved, and AxonX accepted it",
    StepState.FAILED: "was approved, but AxonX refused it",
    StepState.UNKNOWN: "was approved and sent, but whether it ran cannot be known",
    StepState.SKIPPED: "did not run",
    StepState.SCHEDULED: "was approved. Each firing gets a thread of its own, and /axonx schedules shows its state",
}


def describe(request: Request) -> str:
    if request.plan:
        return _describe_plan(request, request.plan)
    step, action = request.steps[0], request.action
    what = f"{action.job} {shorten(literal(action.arguments), 1000)} on {action.target or LOCAL}"
    sentences = [f"Request {request.id} ({what}) {_STATUSES[request.status]}."]
    if request.decided_by:
        sentences.append(f"Decided by {request.decided_by}.")
    elif request.votes:
        sentences.append(f"Approvals: {', '.join(request.votes)}.")
    if request.is_revocable and (awaited := [source.task_id for source in action.sources if source.is_awaited]):
        sentences.append(f"It is sent only after {', '.join(awaited)} has succeeded.")
    if action.task_id and request.state in (RequestState.PENDING, RequestState.APPROVED):
        sentences.append(f"Task ID: {action.task_id}.")
    return " ".join(filter(None, [*sentences, step.delay]))


def _describe_plan(request: Request, plan: Plan) -> str:
    if request.schedule:
        when = literal(request.schedule.model_dump(mode="json", exclude_defaults=True))
        what = f"a plan of {len(request.steps)} Task(s), {literal(plan.title)}, on the schedule {when}"
        return f"Request {request.id} ({what}) {_STATUSES[request.status]}."
    if request.state is RequestState.APPROVED and not request.is_revocable:
        counts = Counter(step_outcome(request, step) for step in request.steps)
        status = "was approved. Steps: " + ", ".join(f"{count} {outcome}" for outcome, count in counts.items())
    else:
        status = _STATUSES[request.state]
    sentences = [f"Request {request.id} (a plan of {len(request.steps)} Task(s), {literal(plan.title)}) {status}."]
    if person := request.decided_by or request.stopped_by:
        sentences.append(f"{'Decided' if request.decided_by else 'Stopped'} by {person}.")
    lines = [
        " ".join(
            filter(None, [step.name, shorten(literal(step.swept), 200) if step.swept else "", step.action.task_id])
        )
        + ("" if request.is_revocable else f": {step_outcome(request, step)}")
        for step in request.steps
    ]
    return "\n".join([" ".join(sentences), *lines])


def step_outcome(request: Request, step: Step) -> str:
    return request.runs[step.id].state if step.id in request.runs else step.state


def remarks(request: Request) -> str:
    """What a person, a Task or a Job said of it, which the model must take as quoted."""
    reason = f"Reason: {request.reason}" if request.reason else ""
    return "\n".join(filter(None, [reason, request.steps[0].error, request.steps[0].output]))


def describe_with_remarks(request: Request) -> str:
    """For a tool's result, of which the model trusts nothing."""
    return f"{describe(request)} {remarks(request)}".strip()
