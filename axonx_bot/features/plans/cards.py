"""Draws a plan as an outline of its steps until it begins, and then as a board with a live line for each Task."""

from collections import Counter
from collections.abc import Mapping

from axonx_bot.actions.schemas import formula_names
from axonx_bot.blockkit import blocks, forms
from axonx_bot.blockkit.arguments import argument_lines, whole_arguments
from axonx_bot.blockkit.blocks import Block, code
from axonx_bot.features.plans.settings import Plan, PlanStep
from axonx_bot.features.plans.sweep import without_number
from axonx_bot.gate.one_action import default_blocks
from axonx_bot.store.requests import Request, RequestState
from axonx_bot.store.runs import RunState
from axonx_bot.store.steps import Step, StepState
from axonx_bot.support.redaction import Redactor
from axonx_bot.support.text import literal, shorten
from axonx_bot.wording import Words

MAX_STEPS = 10
MAX_STEP_CHARS = 600
MAX_INPUT_CHARS = MAX_STEPS * MAX_STEP_CHARS
"""Steps with formulas take what the others leave of this, since a formula is what a person approves."""
MAX_BOARD_CHARS = 8000  # Slack refuses a message of about 13,000 characters.

type Targets = Mapping[int, RunState]
"""For each step of a request to cancel, this is the state of the run that it is to cancel."""


def has_begun(request: Request) -> bool:
    return request.state is RequestState.APPROVED and request.status not in (RequestState.APPROVED, StepState.STANDING)


def step_outcome(request: Request, step: Step) -> str:
    return request.runs[step.id].state if step.id in request.runs else step.state


def written_name(request: Request, step: Step) -> str:
    return without_number(step.name) if request.continues and step.swept else step.name


def step_label(request: Request, step: Step) -> str:
    values = (f"{name}={literal(value)}" for name, value in step.swept.items())
    return shorten(" ".join([written_name(request, step), *values]), 100)


def outline(request: Request, plan: Plan, words: Words) -> tuple[list[Block], bool]:
    """Draws each step's inputs and sweep, and says whether anything had to be left out."""
    drawn, steps = [], _in_order(request, plan)
    texts = ["\n".join([*argument_lines(step.inputs), *_sweep_lines(step, words)]) for step in steps[:MAX_STEPS]]
    is_cut, spare = len(steps) > MAX_STEPS, MAX_INPUT_CHARS - sum(min(len(text), MAX_STEP_CHARS) for text in texts)
    with_formulas = {one.name for one in request.steps if formula_names(one.action.schema)}
    for number, (step, text) in enumerate(zip(steps, texts, strict=False), start=1):
        drawn.append(blocks.markup(_heading(request, number, step, words)))
        if text:
            room = min(len(text), MAX_STEP_CHARS + (spare if step.name in with_formulas else 0))
            spare -= max(room - MAX_STEP_CHARS, 0)
            drawn += blocks.long_preformatted(shorten(text, room))
            is_cut |= len(text) > room
    if len(steps) > MAX_STEPS:
        drawn.append(blocks.small_plain(words("list.more", count=len(steps) - MAX_STEPS)))
    return drawn, is_cut


def board(request: Request, targets: Targets, words: Words) -> list[Block]:
    """Draws a line for each Task. If not all fit, those that wait, were skipped or succeeded are left out first."""
    states = {step.id: _state(request, step, targets, words) for step in request.steps}
    lines = {step.id: _line(request, step, states[step.id], words) for step in request.steps}
    by_interest = sorted(
        request.steps, key=lambda step: (step.state in ("waiting", "skipped"), request.has_succeeded(step))
    )
    while sum(map(len, lines.values())) > MAX_BOARD_CHARS:
        del lines[by_interest.pop().id]
    text = "\n".join(lines.values())
    if hidden := len(request.steps) - len(lines):
        text += "\n" + words("list.more", count=hidden)
    drawn = blocks.long_markup(text)
    if has_begun(request):
        counts = Counter(states.values())
        drawn.append(blocks.small_markup(" · ".join(f"{state} {count}" for state, count in counts.items())))
    return drawn


def every_argument(request: Request, plan: Plan, redactor: Redactor, words: Words) -> list[Block]:
    """Draws the modal of Show all. A plan with too many steps for a modal's blocks is shown as one long text."""
    drawn, texts, defaults = [], [], {}
    for number, step in enumerate(_in_order(request, plan), start=1):
        tasks = [one for one in request.steps if one.name == step.name]
        first = tasks[0].action
        shared = {
            name: value
            for name, value in first.arguments.items()
            if all(literal(one.action.arguments.get(name)) == literal(value) for one in tasks)
        }
        own = [{name: value for name, value in one.action.arguments.items() if name not in shared} for one in tasks]
        varying = "\n\n".join("\n".join(argument_lines(values)) for values in own if values)
        drawn += [blocks.markup(_heading(request, number, step, words)), *whole_arguments(shared)]
        if varying:
            drawn += [blocks.small_plain(words("board.varying")), *blocks.long_preformatted(varying)]
        waits = ", ".join(step.after)
        texts += [
            f"[{number}. {step.name} · {first.ref.machine}{waits and ' ← ' + waits}]",
            *argument_lines(shared),
            varying,
        ]
        defaults[step.name] = ", ".join(first.default_lines(redactor))
    if not plan.steps:
        texts = [line for step in request.steps for line in (*argument_lines(step.action.arguments), "")]
    if not plan.steps or len(drawn) > forms.MAX_BLOCKS - 20:
        drawn = blocks.long_preformatted("\n".join(texts))
    return drawn + default_blocks("\n".join(f"[{name}] {lines}" for name, lines in defaults.items() if lines), words)


def _in_order(request: Request, plan: Plan) -> list[PlanStep]:
    written = {step.name: step for step in plan.steps}
    return [written[name] for name in dict.fromkeys(step.name for step in request.steps) if name in written]


def _heading(request: Request, number: int, step: PlanStep, words: Words) -> str:
    tasks = [one for one in request.steps if one.name == step.name]
    machine = code(tasks[0].action.ref.machine)
    is_numbered = written_name(request, tasks[0]) != step.name and not step.sweep
    label = f" ({code(step_label(request, tasks[0]))})" if is_numbered else ""
    parts = [
        f"*{number}.* {code(step.name)}{label}",
        words("board.step", count=len(tasks), task=code(step.task), machine=machine),
    ]
    # The card shows the Task ID of each run that was given by its short name, since that is what is approved.
    planned = {one.action.task_id for one in request.steps}
    outside = [source.task_id for task in tasks for source in task.action.sources if source.task_id not in planned]
    if sources := list(dict.fromkeys([*step.sources, *outside])):
        parts.append(words("board.sources", names=", ".join(map(code, sources))))
    if step.after:
        parts.append(words("board.after", names=", ".join(map(code, step.after))))
    return shorten(" · ".join(parts), MAX_STEP_CHARS)


def _sweep_lines(step: PlanStep, words: Words) -> list[str]:
    each = words("board.each_of")
    return [line.replace(": ", f": {each} ", 1) for line in argument_lines(step.sweep)]


def _line(request: Request, step: Step, state: str, words: Words) -> str:
    run = request.runs.get(step.id)
    label = code(step_label(request, step))
    parts = [run.short_name, state, label] if run else [state, label]
    if not run and (not step.action.starts_task or step.state in ("unconfirmed", "unknown")):
        parts.append(code(step.action.task_id))
    if step.action.target:
        parts.append(code(step.action.target))
    notes = [step.delay, step.error]
    if run:
        replaced = run.progress.replaced_inputs and words("card.replaced_inputs", inputs=run.progress.replaced_inputs)
        notes = [run.progress.error or (run.progress.step if request.is_active(step) else ""), replaced]
    return " · ".join([*parts, *(code(shorten(note, 120)) for note in notes if note)])


def _state(request: Request, step: Step, targets: Targets, words: Words) -> str:
    """A cancel that has not been carried out shows how its Task is doing, and not how the cancel is."""
    if not step.action.starts_task:
        if step.state is StepState.DONE:
            return words("state.cancelled")
        if step.state in (StepState.WAITING, StepState.SKIPPED, StepState.FAILED):
            return words(f"state.{targets[step.id]}") if step.id in targets else words("board.not_cancelled")
    if step.is_queued:
        return words("board.queued")
    outcome = step_outcome(request, step)
    return words(f"state.{outcome}" if step.id in request.runs else f"stepstate.{outcome}")
