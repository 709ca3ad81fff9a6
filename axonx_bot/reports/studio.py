"""Addresses in AxonX Studio. `studio_url` is where people open it; with none, every link is empty."""

from urllib.parse import quote

_RESULT_PAGES = {"backtest": "backtest", "train": "train", "analysis": "factors", "etl": "etl", "predict": "predict"}


def task_link(studio_url: str | None, target: str, task_id: str) -> str:
    """The page of a Task in any state: its steps, inputs and log."""
    return _link(studio_url, target, "runtime/task", task_id)


def results_link(studio_url: str | None, target: str, task_id: str) -> str:
    """The page of a Task's results, for a type that has one. It lists only Tasks that succeeded."""
    page = _RESULT_PAGES.get(task_id.partition("#")[0])
    return _link(studio_url, target, f"{page}/runs", task_id) if page else task_link(studio_url, target, task_id)


def _link(studio_url: str | None, target: str, page: str, task_id: str) -> str:
    if not studio_url:
        return ""
    # Studio names a machine by its address, less the scheme if that is plain HTTP.
    machine = quote(target.removeprefix("http://"), safe=":") or "local"
    return f"{studio_url.rstrip('/')}/#{machine}/{page}/{quote(task_id, safe='')}"
