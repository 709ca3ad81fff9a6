"""What the demo's model can put up for approval."""

import json
import re
from typing import Any

from axonx_bot.sandbox.demo.script_questions import Topic, newest, short_names
from axonx_bot.sandbox.model import Step, call

PERIODS = [1, 2, 5, 10]
IDEAS = {
    "momentum": "(Ref($close, 21) / Ref($close, 252) - 1) / Std($close / Ref($close, 1) - 1, 252)",
    "reversal": "Ref($close, 5) / $close",
    "low volatility": "-Std($close / Ref($close, 1) - 1, 60)",
}


def submitting(task: str, size: str) -> Topic:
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
        return proposed(f"`{task}` for **{arguments[size]:.0f} {size.replace('_', ' ')}**", results[1])

    return topic


def idea(words: str, results: list[str], file: str) -> str | Step:
    """Proposes to import the file, and to backtest the formula in the message or else the idea that it names."""
    title = next((name for name in IDEAS if name in words.lower()), "momentum")
    formula = IDEAS[title]
    if "$" in words:
        typed = re.search(r"`+([^`]*\$[^`]*)`|[-(]*(?:\w+\(|\$|\d).*", words, re.DOTALL)
        title, formula = "your formula", (typed[1] or typed[0]).strip() if typed else words
    if results:
        return proposed(f"importing these prices and backtesting {title} on them", results[0])
    steps = [
        {"name": "prices", "task": "import_prices", "inputs": {"file": file}},
        {"name": "test", "task": "formula_backtest", "sources": ["prices"], "inputs": {"formula": formula}},
    ]
    return call("submit_plan", title=title.capitalize(), steps=steps)


def experiment(words: str, results: list[str]) -> str | Step:
    """Proposes the research chain, with a backtest for each number in the message."""
    if results:
        return proposed("the whole chain, with a backtest for each holding period", results[0])
    periods = sorted({int(number) for number in re.findall(r"\d{1,9}", words)})
    return call("submit_plan", **holding_periods(periods or PERIODS))


def training_lengths(words: str, results: list[str]) -> str | Step:
    """Sweeps an input of the model, which the backtests' ranking then shows although it is not one of theirs."""
    if results:
        return proposed("a model and a backtest for each number of epochs", results[0])
    epochs = sorted({int(number) for number in re.findall(r"\d{1,9}", words)})
    steps = [
        {"name": "data", "task": "build_dataset"},
        {"name": "fit", "task": "fit_model", "sources": ["data"], "sweep": {"epochs": epochs}},
        {"name": "predict", "task": "predict_returns", "sources": ["fit"]},
        {"name": "test", "task": "backtest_model", "sources": ["predict"]},
    ]
    return call("submit_plan", title="Training lengths", steps=steps)


def holding_periods(periods: list[int]) -> dict[str, Any]:
    steps = [
        {"name": "data", "task": "build_dataset"},
        {"name": "factors", "task": "analyze_factors", "sources": ["data"]},
        {"name": "fit", "task": "fit_model", "sources": ["data"]},
        {"name": "predict", "task": "predict_returns", "sources": ["fit"]},
        {"name": "test", "task": "backtest_model", "sources": ["predict"], "sweep": {"holding_days": periods}},
    ]
    return {"title": "Holding periods", "steps": steps}


def schedule(words: str, results: list[str]) -> str | Step:
    """Proposes a standing backtest: after each slow job, which can be seen to fire at once, or at a time of day."""
    if results:
        return proposed("a standing backtest", results[0])
    if "after" in words.lower():
        title, when = "Backtest after each slow job", {"after_task": "slow"}
    else:
        time = re.search(r"\b(\d\d?)(?::(\d\d))?\b", words)
        hour, minute = map(int, time.groups("0")) if time else (8, 30)
        days = "1-5" if "weekday" in words.lower() else "*"
        title, when = "Daily backtest", {"cron": f"{minute} {hour} * * {days}"}
    return call("submit_plan", title=title, steps=[{"name": "test", "task": "stock_backtest"}], schedule=when)


def cancel(words: str, results: list[str]) -> str | Step:
    if not results:
        return call("list_task_statuses", state="running")
    if not (status := newest(results[0])):
        return "Nothing is running."
    name = next(iter(short_names(words)), status["short_name"])
    if len(results) == 1:
        return call("cancel", task_id=name)
    return proposed(f"cancelling {name}", results[1])


def proposed(what: str, result: str) -> str:
    if "waiting for approval" in result:
        return f"I have proposed {what}. Nothing happens until Bob approves the card."
    # A plan's faults come under a line that is addressed to the model.
    return f"I could not propose {what}: {result.rpartition('call again:')[2].strip()}"
