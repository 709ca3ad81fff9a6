"""What the demo's model does. A keyword picks the topic, and every fact comes from a tool's result."""

import asyncio
import json
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal

from axonx_bot.sandbox.model import Request, Step, call

UNDERSTOOD = (
    "“what can I run”, “what has run”, “machines”, “backtest [N days]”, “research chain [holding N days]”, "
    "“worst month”, “best month”, “compare”, “best factors”, “train [N epochs]”, "
    "“slow job [N seconds] [that fails]”, “why did it fail” and “cancel”"
)
SUGGESTIONS = (
    "What can I run here?",
    "Backtest the signal over 250 days",
    "Run the research chain, holding 5 days",
    "Which was the worst month?",
    "Compare the backtests",
    "Run a slow job for 30 seconds",
    "What has run so far?",
)
WORD_SECONDS = 0.03
_LAST_TAG = re.compile(r".*^<(message|news)\b[^\n]*\n(.*)\n</\w+>", re.DOTALL | re.MULTILINE)
_FIGURE = re.compile(r"(Net return|Benchmark return|Net maximum drawdown|Net Sharpe)(?: \(.*?\))?: (-?[\d.]+\d%?)")

type Topic = Callable[[str, list[str]], str | Step]
"""From the person's words and the results so far, the next reply."""


class _Typing(asyncio.Event):
    """A hold that lets one word through at a time."""

    async def wait(self) -> Literal[True]:
        await asyncio.sleep(WORD_SECONDS)
        return True


def respond(request: Request) -> Step:
    if request.is_summary:
        return Step("<summary>A demonstration.</summary>")
    last = _LAST_TAG.match(request.prompt)
    kind, words = last.groups() if last else ("message", "")
    reply = _news(words) if kind == "news" else answer(words, request.results)
    step = Step(reply) if isinstance(reply, str) else reply
    return replace(step, text=re.findall(r"\S+\s*", "".join(step.text)), hold=_Typing())


def answer(words: str, results: list[str]) -> str | Step:
    topic = next((topic for pattern, topic in _TOPICS if re.search(pattern, words, re.IGNORECASE)), None)
    if topic is None:
        return f"I am a script, not a model, and I understand only {UNDERSTOOD}. `--real-model` gives you a real one."
    try:
        return topic(words, results)
    except json.JSONDecodeError:
        return f"That did not work. The tool said: {results[-1][:300]}"


def _definitions(words: str, results: list[str]) -> str | Step:
    if not results:
        return call("list_installed_task_definitions", include_schemas=False)
    tasks = json.loads(results[0])
    ours = [task for task in tasks if task["source"] == "plugin"]
    rows = [(f"`{task['name']}`", task["description"].partition(". ")[0].rstrip(".")) for task in ours]
    return (
        f"This workspace has {len(tasks)} Tasks. These {len(ours)} are here for you to try:\n\n"
        f"{_table(('Task', 'What it does'), rows)}\n\nAsk me for one, and I will put it up for approval."
    )


def _statuses(words: str, results: list[str]) -> str | Step:
    if not results:
        return call("list_task_statuses")
    rows = [(f"`{status['task_id']}`", status["state"]) for status in _listed(results[0])]
    return f"So far:\n\n{_table(('Task', 'State'), rows)}" if rows else "Nothing has run yet. Ask me for a backtest."


def _machine(words: str, results: list[str]) -> str | Step:
    if not results:
        return call("machine_status")
    machine = json.loads(results[0])
    return (
        f"This machine has **{machine['cpu']['total_cores']} cores** and {len(machine['gpus'])} GPUs. "
        f"The CPU is at {machine['cpu']['usage_percent']:.0f}% and memory at {machine['memory']['usage_percent']:.0f}%."
    )


def _submitting(task: str, size: str) -> Topic:
    """Proposes the Task, with the first number in the message as its `size` input."""

    def topic(words: str, results: list[str]) -> str | Step:
        if not results:
            return call("get_task_definition", task=task)
        inputs = json.loads(results[0])["input_schema"]["properties"]
        number = re.search(r"\d{1,9}", words.replace(",", ""))
        arguments: dict[str, Any] = {size: int(number[0]) if number else inputs[size]["default"]}
        if "fail" in inputs and "fail" in words.lower():
            arguments["fail"] = True
        if len(results) == 1:
            return call("submit", task=task, **arguments)
        return _proposed(f"`{task}` for **{arguments[size]:.0f} {size.replace('_', ' ')}**", results[1])

    return topic


def _cancel(words: str, results: list[str]) -> str | Step:
    if not results:
        return call("list_task_statuses", state="running")
    if not (status := _newest(results[0])):
        return "Nothing is running."
    if len(results) == 1:
        return call("cancel", task_id=status["task_id"])
    return _proposed(f"cancelling `{status['task_id']}`", results[1])


def _failure(words: str, results: list[str]) -> str | Step:
    if not results:
        return call("list_task_statuses", state="failed")
    if not (status := _newest(results[0])):
        return "Nothing has failed. To see a failure, ask for a slow job of 3 seconds that fails."
    if len(results) == 1:
        return call("read_task_log", task_id=status["task_id"], limit=2000)
    tail = "\n".join(json.loads(results[1])["content"].strip().splitlines()[-4:])
    return f"`{status['task_id']}` failed with **{status['error']}** Its log ends:\n\n```\n{tail}\n```"


def _month(words: str, results: list[str]) -> str | Step:
    """Looks up the newest backtest's columns before it writes the query, as a model would."""
    if not results:
        return call("list_task_statuses", state="succeeded", task_type="backtest")
    if not (status := _newest(results[0])):
        return "No backtest has finished yet. Ask me for one first."
    tables = {"summary": {"task_id": status["task_id"], "artifact": "summary"}}
    if len(results) == 1:
        return call("query_tables", tables=tables)
    sizes = re.findall(r"top(\d+)_net_cumulative_return", json.dumps(json.loads(results[1])))
    top_n = min(map(int, sizes), key=lambda size: abs(size - 10))
    if len(results) == 2:
        sql = f"SELECT period AS month, 100 * top{top_n}_net_cumulative_return AS net_return_percent\n"
        return call(
            "query_tables", tables=tables, sql=f"{sql}FROM summary WHERE period_type = 'month' ORDER BY 1", post="bar"
        )
    which, pick = ("best", max) if "best" in words.lower() else ("worst", min)
    month, percent = pick(json.loads(results[2])["rows"], key=lambda row: row[1])
    return f"The {which} month of `{status['task_id']}` was **{month}**, at **{percent:.2f}%** net for Top {top_n}."


def _compare(words: str, results: list[str]) -> str | Step:
    if not results:
        return call("list_task_statuses", state="succeeded", task_type="backtest")
    task_ids = [status["task_id"] for status in _listed(results[0])]
    if len(task_ids) < 2:
        return "I need two finished backtests. Run the research chain holding 1 day, and then holding 5 days."
    if len(results) == 1:
        return call("compare_backtests", task_ids=task_ids)
    if not (best := _first_row(results[1])):
        return f"I could not compare them: {results[1]}"
    return (
        f"Of {len(task_ids)} backtests, `{best['Run']}` has the best net Sharpe ratio, **{best['Net Sharpe']}**. "
        f"It made {best['Net return']} after costs, an excess of {best['Net excess']} over its benchmark."
    )


def _factors(words: str, results: list[str]) -> str | Step:
    if not results:
        return call("list_task_statuses", state="succeeded", task_type="analysis")
    if not (status := _newest(results[0])):
        return "No factors have been analysed yet. Ask me to run the research chain."
    if len(results) == 1:
        return call("post_report", task_id=status["task_id"])
    if not (best := _first_row(results[1])):
        return f"I could not report on it: {results[1]}"
    return f"The strongest factor is **{best['Factor']}**, with a mean RankIC of {best['rankic_mean']}."


def _first_row(report: str) -> dict[str, str]:
    rows = [line.split(" | ") for line in report.splitlines() if " | " in line]
    return dict(zip(*rows[:2], strict=True)) if rows else {}


def _proposed(what: str, result: str) -> str:
    if "waiting for approval" in result:
        return f"I have proposed {what}. Nothing happens until Bob approves the card."
    return f"I could not propose {what}: {result}"


def _news(news: str) -> str:
    """A Task has ended, or a request has been decided."""
    figures = dict(_FIGURE.findall(news))
    if len(figures) == 4:
        return (
            f"After costs it returned **{figures['Net return']}**, and its benchmark {figures['Benchmark return']}. "
            f"Its Sharpe ratio was **{figures['Net Sharpe']}** and its worst drawdown "
            f"{figures['Net maximum drawdown']}. The market is synthetic, so do not trade it."
        )
    if ending := re.match(r"Task \S+ on \S+ (\w+)", news):
        return "Ask me why, and I will read its log." if ending[1] == "failed" else "What would you like to run next?"
    return "Noted. Tell me what to change, and I will propose it again."


def _listed(statuses: str) -> list[dict[str, Any]]:
    """A long list ends with a note of how many more there are."""
    return [status for status in json.loads(statuses) if isinstance(status, dict)]


def _newest(statuses: str) -> dict[str, Any] | None:
    return max(_listed(statuses), key=lambda status: status["created_at"], default=None)


def _table(heading: tuple[str, str], rows: list[tuple[str, str]]) -> str:
    return "\n".join(f"| {left} | {right} |" for left, right in [heading, ("---", "---"), *rows])


_TOPICS: list[tuple[str, Topic]] = [
    (r"\bcancel", _cancel),
    (r"\bcompar", _compare),
    (r"\b(?:worst|best) month", _month),
    (r"\bfactors?\b", _factors),
    (r"\bwhy\b|\blogs?\b", _failure),
    (r"\bhas run\b|\bso far\b|\bstatus\b|\brunning\b", _statuses),
    (r"\bchain\b|\bhold", _submitting("research_chain", "holding_days")),
    (r"\bback-?test", _submitting("stock_backtest", "days")),
    (r"\btrain", _submitting("train", "epochs")),
    (r"\bslow\b", _submitting("slow", "seconds")),
    (r"\bmachines?\b|\b[cg]pus?\b", _machine),
    (r"\bcan (?:i|you|we)\b|\btasks\b", _definitions),
]
