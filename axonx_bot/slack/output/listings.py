"""Draws Tasks and machines. A listing names each machine that did not answer."""

from collections.abc import Mapping
from typing import Any

from axonx_bot.jobs import LOCAL, ServiceError
from axonx_bot.slack.output import blocks
from axonx_bot.slack.output.blocks import Block, code
from axonx_bot.store.runs import Progress, RunState
from axonx_bot.tasks.status import state_of
from axonx_bot.wording import Words

MAX_TASKS = 30


def run_blocks(task_id: str, target: str, state: RunState, progress: Progress, words: Words) -> list[Block]:
    line = [words(f"state.{state}"), code(task_id), *([code(target)] if target else [])]
    if progress.seconds or (progress.seconds == 0 and state.has_ended):
        line.append(_duration(progress.seconds, words))
    drawn = [blocks.markup(" · ".join(line))]
    if progress.step:
        drawn.append(
            blocks.small_plain(" · ".join(filter(None, [words("card.step", step=progress.step), progress.metrics])))
        )
    return drawn + [blocks.preformatted(text) for text in (progress.error, progress.log_tail, progress.outputs) if text]


def tasks(answers: Mapping[str, Any], words: Words) -> list[Block]:
    found = [
        (target, status)
        for target, answer in answers.items()
        if not isinstance(answer, ServiceError)
        for status in answer
    ]
    found.sort(key=lambda pair: (not state_of(pair[1]).has_ended, pair[1]["created_at"] or ""), reverse=True)
    lines = [
        " · ".join(
            [words(f"state.{state_of(status)}"), code(status["task_id"]), *[code(target or LOCAL)] * (len(answers) > 1)]
        )
        for target, status in found[:MAX_TASKS]
    ]
    if len(found) > MAX_TASKS:
        lines.append(words("list.more", count=len(found) - MAX_TASKS))
    return _listing(lines or [words("list.no_tasks")], answers, words)


def machines(answers: Mapping[str, Any], words: Words) -> list[Block]:
    lines = [
        words(
            "list.machine",
            machine=code(target or LOCAL),
            cores=answer["cpu"]["total_cores"],
            cpu=answer["cpu"]["usage_percent"],
            memory=answer["memory"]["usage_percent"],
            gpus=len(answer["gpus"]),
        )
        for target, answer in answers.items()
        if not isinstance(answer, ServiceError)
    ]
    return _listing(lines, answers, words)


def _listing(lines: list[str], answers: Mapping[str, Any], words: Words) -> list[Block]:
    silent = [target or LOCAL for target, answer in answers.items() if isinstance(answer, ServiceError)]
    text = "\n".join([*lines, *(words("list.silent", machine=code(machine)) for machine in silent)])
    return [blocks.markup(piece) for piece in blocks.pieces(text)]


def _duration(seconds: int, words: Words) -> str:
    if seconds < 60:
        return words("time.seconds", seconds=seconds)
    hours, minutes = divmod(seconds // 60, 60)
    return words("time.hours" if hours else "time.minutes", hours=hours, minutes=minutes)
