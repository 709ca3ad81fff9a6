"""Reads AxonX's status of a run into what a card shows. There is no overall percentage, so none is made up."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from axonx_bot.jobs import Status
from axonx_bot.redact import Redactor
from axonx_bot.store.runs import Progress, RunState
from axonx_bot.text import literal, shorten

LOG_LINES = 8
_SERVICE_STOPPED = ("Task manager stopped", "Task process interrupted")
_LOG_PREFIX = re.compile(r"^\d{4}-\d\d-\d\d (\S+) \S+ \| (\w+) *\|(?:[^|]*\|){3} ")
_BULKY_OUTPUTS = ("artifacts", "protocol", "universes")


def state_of(status: Status) -> RunState:
    return RunState.INTERRUPTED if status["error"].startswith(_SERVICE_STOPPED) else RunState(status["state"])


def progress_of(status: Status, now: float, redactor: Redactor) -> Progress:
    state = state_of(status)
    step, metrics = ("", "") if state is RunState.SUCCEEDED else _current_step(status["steps"])
    outputs = {key: value for key, value in status["output_params"].items() if key not in _BULKY_OUTPUTS}
    lines = [f"{key}: {shorten(redactor.output(literal(value)), 200)}" for key, value in list(outputs.items())[:10]]
    return Progress(
        step=shorten(redactor.output(step), 200),
        metrics=shorten(redactor.output(metrics), 500),
        seconds=_seconds(status, now),
        error=shorten(redactor.output(status["error"]), 1000) if state is RunState.FAILED else "",
        outputs="\n".join(lines),
    )


def useful_lines(tail: Mapping[str, Any], redactor: Redactor) -> str:
    """The last records of a log, without tracebacks, the logger's prefix or a first line that was cut."""
    lines = tail["content"].splitlines()[bool(tail["has_more_before"]) :]
    records = [_LOG_PREFIX.sub(r"\2 ", line) for line in lines if _LOG_PREFIX.match(line)]
    plain = [line for line in lines if line.strip() and not line.startswith((" ", "Traceback"))]
    return "\n".join(shorten(redactor.output(line), 200) for line in (records or plain)[-LOG_LINES:])


def _current_step(steps: list[dict[str, Any]]) -> tuple[str, str]:
    main = [step for step in steps if step["parent"] is None]
    if not main:
        return "", ""
    step = next((step for step in main if step["state"] in ("running", "waiting", "failed")), main[-1])
    parts = [step, *(part for part in steps if part["parent"] == step["name"])]
    metrics = {key: value for part in parts for key, value in part["metrics"].items()}
    shown = (f"{key} {value:.4g}" if isinstance(value, float) else f"{key} {value}" for key, value in metrics.items())
    return " · ".join(map(_step_progress, parts)), ", ".join(shown)


def _step_progress(step: dict[str, Any]) -> str:
    name = step["label"] or step["name"]
    if step["total"] and step["completed"] is not None:
        return f"{name} {step['completed']}/{step['total']} {step['unit']}".strip()
    return f"{name} {step['percentage']:.0f}%" if step["percentage"] else str(name)


def _seconds(status: Status, now: float) -> int | None:
    """Whole minutes while it runs, so that the clock alone redraws a card at most once a minute."""
    if not status["started_at"]:
        return None
    started = datetime.fromisoformat(status["started_at"]).timestamp()
    if status["finished_at"]:
        return max(round(datetime.fromisoformat(status["finished_at"]).timestamp() - started), 0)
    return max(int(now - started) // 60 * 60, 0)
