"""The questions that the demo's model can answer, from tools that change nothing."""

import json
import re
from collections.abc import Callable
from typing import Any

from axonx_bot.sandbox.model import Step, call
from axonx_bot.support.text import counted

MONTHS = 12

type Topic = Callable[[str, list[str]], str | Step]
"""From the person's words and the results so far, the next reply."""


def definitions(words: str, results: list[str]) -> str | Step:
    if not results:
        return call("list_installed_task_definitions", include_schemas=False)
    tasks = json.loads(results[0])
    ours = [task for task in tasks if task["source"] == "plugin"]
    rows = [(f"`{task['name']}`", task["description"].partition(". ")[0].rstrip(".")) for task in ours]
    return (
        f"This workspace has {len(tasks)} Tasks. These {len(ours)} are here for you to try:\n\n"
        f"{_table(('Task', 'What it does'), rows)}\n\nAsk me for one, and I will put it up for approval."
    )


def statuses(words: str, results: list[str]) -> str | Step:
    if not results:
        return call("list_task_statuses")
    rows = [(f"{status['short_name']} `{status['task_id']}`", status["state"]) for status in _listed(results[0])]
    return f"So far:\n\n{_table(('Task', 'State'), rows)}" if rows else "Nothing has run yet. Ask me for a backtest."


def machine(words: str, results: list[str]) -> str | Step:
    if not results:
        return call("machine_status")
    status = json.loads(results[0])
    return (
        f"This machine has **{status['cpu']['total_cores']} cores** and {len(status['gpus'])} GPUs. "
        f"The CPU is at {status['cpu']['usage_percent']:.0f}% and memory at {status['memory']['usage_percent']:.0f}%."
    )


def failure(words: str, results: list[str]) -> str | Step:
    if not results:
        return call("list_task_statuses", state="failed")
    if not (status := newest(results[0])):
        return "Nothing has failed. To see a failure, ask for a slow job of 3 seconds that fails."
    if len(results) == 1:
        return call("read_task_log", task_id=status["short_name"], limit=2000)
    tail = "\n".join(json.loads(results[1])["content"].strip().splitlines()[-4:])
    return f"{status['short_name']} failed with **{status['error']}** Its log ends:\n\n```\n{tail}\n```"


def month(words: str, results: list[str]) -> str | Step:
    """Looks up the columns of the named or newest backtest before it writes the query, as a model would."""
    if not results:
        return call("list_task_statuses", state="succeeded", task_type="backtest")
    if not (status := newest(results[0])):
        return "No backtest has finished yet. Ask me for one first."
    name = next(iter(short_names(words)), status["short_name"])
    tables = {"summary": {"task_id": name, "artifact": "summary"}}
    if len(results) == 1:
        return call("query_tables", tables=tables)
    sizes = re.findall(r"top(\d+)_net_cumulative_return", json.dumps(json.loads(results[1])))
    top_n = min(map(int, sizes), key=lambda size: abs(size - 10))
    which, order = ("best", "DESC") if "best" in words.lower() else ("worst", "ASC")
    if len(results) == 2:
        sql = f"SELECT period AS month, 100 * top{top_n}_net_cumulative_return AS net_return_percent\n"
        sql += f"FROM summary WHERE period_type = 'month' ORDER BY 2 {order} LIMIT {MONTHS}"
        return call("query_tables", tables=tables, sql=sql, post="bar")
    period, percent = json.loads(results[2])["rows"][0]
    return f"The {which} month of {name} was **{period}**, at **{percent:.2f}%** net for Top {top_n}."


def report(words: str, results: list[str]) -> str | Step:
    """Posts the report or the verdict of the run that the message names."""
    name = short_names(words)[0]
    if not results:
        return call("judge_backtest" if "judge" in words.lower() else "post_report", task_id=name)
    return f"Here is {name}." if results[0].startswith("Posted") else f"I could not show {name}: {results[0]}"


def compare(words: str, results: list[str]) -> str | Step:
    if not results:
        return call("list_task_statuses", state="succeeded", task_type="backtest")
    task_ids = short_names(words) or [status["short_name"] for status in _listed(results[0])]
    if len(task_ids) < 2:
        return "I need two finished backtests. Ask me to rank holding periods of 1 and 5 days."
    if len(results) == 1:
        return call("compare_backtests", task_ids=task_ids)
    if not (best := first_row(results[1])):
        return f"I could not compare them: {results[1]}"
    if list(best)[:3] != ["#", "Run", "Net Sharpe"]:
        return "These backtests cannot be ranked by their Sharpe ratios. The table above has each one's figures."
    return (
        f"Of {len(task_ids)} backtests, `{best['Run']}` has the best net Sharpe ratio, **{best['Net Sharpe']}**. "
        f"It made {best['Net return']} after costs, an excess of {best['Net excess']} over its benchmark."
        f"{verdict_sentence(results[1])}"
    )


def factors(words: str, results: list[str]) -> str | Step:
    if not results:
        return call("list_task_statuses", state="succeeded", task_type="analysis")
    if not (status := newest(results[0])):
        return "No factors have been analysed yet. Ask me to run the research chain."
    if len(results) == 1:
        return call("post_report", task_id=status["short_name"])
    if not (best := first_row(results[1])):
        return f"I could not report on it: {results[1]}"
    return f"The strongest factor is **{best['Factor']}**, with a mean RankIC of {best['rankic_mean']}."


def short_names(words: str) -> list[str]:
    return re.findall(r"\bR\d+\b", words.upper())


def verdict_sentence(report: str) -> str:
    """Quotes the report's verdict, after a space, so that no return is praised without it."""
    found = re.search(r"^verdict: (\w+)\ntries: (\d+)", report, re.MULTILINE)
    return f" Its verdict is **{found[1]}**, after {counted(int(found[2]), 'try', 'tries')}." if found else ""


def first_row(report: str) -> dict[str, str]:
    rows = [line.split(" | ") for line in report.splitlines() if " | " in line]
    return dict(zip(*rows[:2], strict=False)) if len(rows) > 1 else {}


def _listed(result: str) -> list[dict[str, Any]]:
    """A long list ends with a note of how many more there are."""
    return [status for status in json.loads(result) if isinstance(status, dict)]


def newest(result: str) -> dict[str, Any] | None:
    return max(_listed(result), key=lambda status: status["created_at"], default=None)


def _table(heading: tuple[str, str], rows: list[tuple[str, str]]) -> str:
    return "\n".join(f"| {left} | {right} |" for left, right in [heading, ("---", "---"), *rows])
