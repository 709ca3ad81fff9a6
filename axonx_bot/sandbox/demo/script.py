"""What the demo's model does. A keyword picks the topic, and every fact comes from a tool's result."""

import asyncio
import json
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal

from axonx_bot.sandbox.model import Request, Step, call

UNDERSTOOD = (
    "“what can I run”, “what has run”, “machines”, “backtest [N days]”, “train [N epochs]”, "
    "“slow job [N seconds] [that fails]”, “why did it fail” and “cancel”"
)
SUGGESTIONS = (
    "What can I run here?",
    "Backtest the signal over 250 days",
    "Run a slow job for 30 seconds",
    "What has run so far?",
)
WORD_SECONDS = 0.03
_LAST_TAG = re.compile(r".*^<(message|news)\b[^\n]*\n(.*)\n</\w+>", re.DOTALL | re.MULTILINE)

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
    rows = [(f"`{status['task_id']}`", status["state"]) for status in json.loads(results[0])]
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
        return _proposed(f"`{task}` for **{arguments[size]:.0f} {size}**", results[1])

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


def _proposed(what: str, result: str) -> str:
    if "waiting for approval" in result:
        return f"I have proposed {what}. Nothing happens until Bob approves the card."
    return f"I could not propose {what}: {result}"


def _news(news: str) -> str:
    """A Task has ended, or a request has been decided."""
    figures = dict(re.findall(r"(Net return|Net maximum drawdown|Net Sharpe)(?: \(.*?\))?: (-?[\d.]+\d%?)", news))
    if len(figures) == 3:
        return (
            f"After costs it returned **{figures['Net return']}**, with a Sharpe ratio of **{figures['Net Sharpe']}** "
            f"and a worst drawdown of {figures['Net maximum drawdown']}. The market is synthetic, so do not trade it."
        )
    if ending := re.match(r"Task \S+ on \S+ (\w+)", news):
        return "Ask me why, and I will read its log." if ending[1] == "failed" else "What would you like to run next?"
    return "Noted. Tell me what to change, and I will propose it again."


def _newest(statuses: str) -> dict[str, Any] | None:
    return max(json.loads(statuses), key=lambda status: status["created_at"], default=None)


def _table(heading: tuple[str, str], rows: list[tuple[str, str]]) -> str:
    return "\n".join(f"| {left} | {right} |" for left, right in [heading, ("---", "---"), *rows])


_TOPICS: list[tuple[str, Topic]] = [
    (r"\bcancel", _cancel),
    (r"\bwhy\b|\blogs?\b", _failure),
    (r"\bhas run\b|\bso far\b|\bstatus\b|\brunning\b", _statuses),
    (r"\bback-?test", _submitting("stock_backtest", "days")),
    (r"\btrain", _submitting("train", "epochs")),
    (r"\bslow\b", _submitting("slow", "seconds")),
    (r"\bmachines?\b|\b[cg]pus?\b", _machine),
    (r"\bcan (?:i|you|we)\b|\btasks\b", _definitions),
]
