"""The demo's study: its proposal, and a search of two batches that goes only by the results that it is told."""

import json
import re

from axonx_bot.sandbox.demo.script_proposals import IDEAS, proposed
from axonx_bot.sandbox.model import Request, Step, call

HOLDOUT_FROM = "2018-01-01"
"""This leaves the last two of the sample's five years."""
FIRST_HOLDING, OTHER_HOLDINGS = 5, (10, 21)


def study(words: str, results: list[str], file: str) -> str | Step:
    """Proposes to import the file and search it. A date or a year in the message is where the holdout begins."""
    if results:
        return proposed("a short study of these prices", results[0])
    named = re.search(r"\b((?:19|20)\d\d)(-\d\d-\d\d)?\b", words)
    vary = {"formula": "any", "holding_days": {"min": 1, "max": 21}}
    return call(
        "submit_study",
        title="Which idea is real?",
        goal="Try momentum, reversal and low volatility, then find how long to hold the best.",
        steps=[{"name": "prices", "task": "import_prices", "inputs": {"file": file}}],
        trial={"task": "formula_backtest", "sources": ["prices"], "vary": vary},
        holdout_from=named[1] + (named[2] or "-01-01") if named else HOLDOUT_FROM,
        max_trials=len(IDEAS) + len(OTHER_HOLDINGS),
    )


def search(request: Request) -> Step:
    """Tries each idea, then longer holdings of the best one, and then leaves the choice to the highest t-value."""
    if request.position:
        return Step("I compared the ideas, and then longer holdings of the best one.")
    if "Trials used: 0 " in request.prompt:
        return call("run_trials", trials=[{"formula": one, "holding_days": FIRST_HOLDING} for one in IDEAS.values()])
    leader = re.search(r"^Best so far: (trial \d+)", request.prompt, re.MULTILINE)
    inputs = leader and re.search(rf"^{leader[1]} (\{{.*?\}}):", request.prompt, re.MULTILINE)
    if inputs and f"Trials used: {len(IDEAS)} " in request.prompt:
        return call("run_trials", trials=[json.loads(inputs[1]) | {"holding_days": days} for days in OTHER_HOLDINGS])
    return call("finish_study")
