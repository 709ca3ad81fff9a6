"""Draws Tasks and machines. A listing names each machine that did not answer."""

from collections.abc import Mapping
from typing import Any

from axonx_bot.runs.progress import state_of
from axonx_bot.runs.queries import ByTarget
from axonx_bot.service import LOCAL, ServiceError, Status
from axonx_bot.service.answers import MachineStatus
from axonx_bot.slack.output import blocks
from axonx_bot.slack.output.blocks import Block, code
from axonx_bot.store.runs import Progress, RunState
from axonx_bot.wording import Words

MAX_TASKS = 30


def run_blocks(task_id: str, target: str, state: RunState, progress: Progress, words: Words) -> list[Block]:
    line = run_line(task_id, target, state, words)
    if progress.seconds is not None and (progress.seconds or state.has_ended):
        line += f" · {_duration(progress.seconds, words)}"
    drawn = [blocks.markup(line)]
    if progress.step:
        step = words("card.step", step=progress.step)
        drawn.append(blocks.small_plain(f"{step} · {progress.metrics}" if progress.metrics else step))
    return drawn + [blocks.preformatted(text) for text in (progress.error, progress.log_tail, progress.outputs) if text]


def run_line(task_id: str, machine: str, state: RunState, words: Words) -> str:
    line = f"{words(f'state.{state}')} · {code(task_id)}"
    return f"{line} · {code(machine)}" if machine else line


def with_inputs(line: str, inputs: str) -> str:
    return f"{line} · {code(inputs)}" if inputs else line


def shown_tasks(answers: ByTarget[list[Status]]) -> list[tuple[str, Status]]:
    """Those that have not ended come first, then the newest."""
    found = [(target, status) for target, statuses in _heard(answers).items() for status in statuses]
    found.sort(key=lambda pair: (state_of(pair[1]).has_ended, -_created(pair[1])))
    return found[:MAX_TASKS]


def tasks(answers: ByTarget[list[Status]], inputs: Mapping[str, str], words: Words) -> list[Block]:
    """`inputs` has a line for each run ID."""
    heard, lines = _heard(answers), []
    for target, status in shown_tasks(answers):
        line = run_line(status.task_id, (target or LOCAL) if len(answers) > 1 else target, state_of(status), words)
        lines.append(with_inputs(line, inputs.get(status.run_id, "")))
    if (total := sum(map(len, heard.values()))) > MAX_TASKS:
        lines.append(words("list.more", count=total - MAX_TASKS))
    if heard and not total:
        lines.append(words("list.no_tasks"))
    return _listing(lines, answers, words)


def machines(answers: ByTarget[MachineStatus], words: Words) -> list[Block]:
    lines = [
        words(
            "list.machine",
            machine=code(target or LOCAL),
            cores=answer.cpu.total_cores,
            cpu=answer.cpu.usage_percent,
            memory=answer.memory.usage_percent,
            gpus=len(answer.gpus),
        )
        for target, answer in _heard(answers).items()
    ]
    return _listing(lines, answers, words)


def _heard[T](answers: ByTarget[T]) -> dict[str, T]:
    return {target: answer for target, answer in answers.items() if not isinstance(answer, ServiceError)}


def _listing(lines: list[str], answers: Mapping[str, Any], words: Words) -> list[Block]:
    silent = [target or LOCAL for target, answer in answers.items() if isinstance(answer, ServiceError)]
    text = "\n".join([*lines, *(words("list.silent", machine=code(machine)) for machine in silent)])
    return [blocks.markup(piece) for piece in blocks.pieces(text)]


def _created(status: Status) -> float:
    """Each machine writes this in its own time zone."""
    return status.created_at.timestamp() if status.created_at else 0.0


def _duration(seconds: int, words: Words) -> str:
    if seconds < 60:
        return words("time.seconds", seconds=seconds)
    hours, minutes = divmod(seconds // 60, 60)
    return words("time.hours" if hours else "time.minutes", hours=hours, minutes=minutes)
