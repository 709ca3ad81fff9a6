"""Works out which steps could be sent now, and which of those must wait for room on their machine."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from axonx_bot.actions import Action
from axonx_bot.actions.action import Source
from axonx_bot.gate.kinds import Kinds
from axonx_bot.store.requests import Request, Requests
from axonx_bot.store.steps import Step, StepState


@dataclass(frozen=True)
class DueStep:
    request: Request
    step: Step
    action: Action
    """This is the step's action, with each source pinned to the run that was planned."""
    failed_source: str = ""
    """This names a Task that the step needed, and that did not succeed."""


def due_steps(requests: Requests, now: float) -> Iterator[DueStep]:
    """A waiting step is due once it can be sent, and once it is clear that it never can."""
    taken: dict[int, int] = {}  # Each card has the number of its steps that are at work or due.
    for request in _oldest_part_first(requests.in_flight()):
        if (card := request.card_number) not in taken:
            sharing = requests.open_parts(card) if request.shown_on else [request]
            taken[card] = sum(one.is_active(step) for one in sharing for step in one.steps)
        for step in request.steps:
            if step.state is not StepState.WAITING:
                if not step.state.has_ended:
                    yield DueStep(request, step, step.action)
            elif request.stopped_by or request.expires_at <= now:
                yield DueStep(request, step, step.action)
            elif due := _unblocked(requests, request, step):
                taken[card] += not due.failed_source
                if due.failed_source or taken[card] <= request.max_parallel:
                    yield due


def _oldest_part_first(requests: Sequence[Request]) -> list[Request]:
    """Parts share their places, and so must always be asked in the same order."""
    return sorted(requests, key=lambda request: request.id if request.shown_on else 0)


def _unblocked(requests: Requests, request: Request, step: Step) -> DueStep | None:
    needed = [(request, request.steps[place]) for place in step.waits_for]
    for source in step.action.sources:
        if source.request_id:
            if not (other := requests.readable(source.request_id)):
                return None
            found = [one for one in other.steps if one.action.starts_task and one.action.task_id == source.task_id]
            if not found:  # An edit has taken it out.
                return DueStep(request, step, step.action, source.task_id)
            needed.append((other, found[0]))
    for owner, one in needed:
        if owner.is_over(one) and not owner.has_succeeded(one):
            run = owner.runs.get(one.id)
            name = run.short_name if run else one.name if owner is request else one.action.task_id
            return DueStep(request, step, step.action, name)
    if not all(owner.has_succeeded(one) for owner, one in needed):
        return None
    runs = {one.action.task_id: owner.runs[one.id].run_id for owner, one in needed}
    sources = [Source(source.task_id, source.run_id or runs[source.task_id]) for source in step.action.sources]
    return DueStep(request, step, replace(step.action, sources=tuple(sources)))


def without_room(ready: Iterable[DueStep], requests: Requests, kinds: Kinds) -> set[int]:
    """Gives the IDs of the steps that would pass `max_running` on their machine."""
    lines: defaultdict[str, list[DueStep]] = defaultdict(list)
    for due in ready:
        if due.action.starts_task and kinds.of(due.request).max_running:
            lines[due.action.target].append(due)
    left_out, bounded = set(), [kind.name for kind in kinds if kind.max_running]
    for target, line in lines.items():
        limit = kinds.of(line[0].request).max_running
        left_out |= _take_turns(line, requests.active_steps(bounded, target), limit)
    return left_out


def _take_turns(line: Sequence[DueStep], active: Counter[int], limit: int) -> set[int]:
    """Each free place goes to the card with the fewest Tasks there, and among equals to the one that moved first."""
    waiting: defaultdict[int, deque[int]] = defaultdict(deque)
    for due in sorted(line, key=lambda due: due.request.changed_at):
        waiting[due.request.card_number].append(due.step.id)
    while active.total() < limit and (asking := [id for id, steps in waiting.items() if steps]):
        chosen = min(asking, key=lambda id: active[id])
        waiting[chosen].popleft()
        active[chosen] += 1
    return {id for steps in waiting.values() for id in steps}
