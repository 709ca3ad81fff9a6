"""What the demo's model does. A keyword picks the topic, and every fact comes from a tool's result."""

import asyncio
import json
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Literal

from axonx_bot.sandbox.demo import sample, script_study
from axonx_bot.sandbox.demo import script_proposals as proposals
from axonx_bot.sandbox.demo import script_questions as questions
from axonx_bot.sandbox.model import Request, Step

UNDERSTOOD = (
    "“momentum”, “reversal”, “low volatility”, “try FORMULA” or “search [holdout from DATE]” with a price file, "
    "“what can I run”, “what has run”, “machines”, “backtest [N days]”, “research chain [holding N days]”, "
    "“holding periods [N, N…]”, “worst month”, “best month”, “compare [R1 R2…]”, “report R1”, “judge R1”, "
    "“best factors”, “train [N epochs]”, “N, N and N epochs”, "
    "“every weekday at 8:30”, “after each slow job”, “slow job [N seconds] [that fails]”, "
    "“why did it fail” and “cancel”"
)
ABOUT_PRICES = (
    "Try 12-1 momentum scaled by volatility on these prices",
    "Try short-term reversal on these prices",
    f"Search these prices for a signal, with a holdout from {script_study.HOLDOUT_FROM}",
)
"""The page sends these with the file that is attached, or else with the sample."""
SUGGESTIONS = (
    *ABOUT_PRICES,
    "Train a model and rank holding periods of 1, 2, 5 and 10 days",
    "Rank models trained for 1, 5 and 60 epochs",
    "What can I run here?",
    "Backtest the signal over 250 days",
    "Backtest every weekday at 8:30",
    "Which was the worst month?",
    "Run a slow job for 30 seconds",
    "What has run so far?",
)
WORD_SECONDS = 0.03
_LAST_TAG = re.compile(r".*^<(message|news)\b[^\n]*\n(.*)\n</\w+>", re.DOTALL | re.MULTILINE)
_INPUT = re.compile(r'^<file .* input=("attachment:(?:[^"\\]|\\.)*")', re.MULTILINE)
_FIGURE = re.compile(
    r"(Net return|Benchmark return|Net maximum drawdown|Net Sharpe)(?: \(.*?\)|, over \S+ risk-free)?: (-?[\d.]+\d%?)"
)


class _Typing(asyncio.Event):
    """A hold that lets one word through at a time."""

    async def wait(self) -> Literal[True]:
        await asyncio.sleep(WORD_SECONDS)
        return True


def respond(request: Request) -> Step:
    if request.is_summary:
        return Step("<summary>A demonstration.</summary>")
    if request.is_search:
        return script_study.search(request)
    last = _LAST_TAG.match(request.prompt)
    kind, words = last.groups() if last else ("message", "")
    file = next((json.loads(name) for prompt in request.prompts[::-1] for name in _INPUT.findall(prompt)), "")
    reply = _news(words, file) if kind == "news" else answer(words, request.results, file)
    step = Step(reply) if isinstance(reply, str) else reply
    return replace(step, text=re.findall(r"\S+\s*", "".join(step.text)), hold=_Typing())


def answer(words: str, results: list[str], file: str) -> str | Step:
    """`file` names the thread's newest attachment, if it has one."""
    for pattern, about_prices in _PRICE_TOPICS:
        if re.search(pattern, words, re.IGNORECASE) and not re.search(r"\bcancel", words, re.IGNORECASE):
            return about_prices(words, results, file) if file else "Attach a price file, or the sample, and ask again."
    topic = next((topic for pattern, topic in _TOPICS if re.search(pattern, words, re.IGNORECASE)), None)
    if topic is None:
        return f"I am a script, not a model, and I understand only {UNDERSTOOD}. `--real-model` gives you a real one."
    try:
        return topic(words, results)
    except json.JSONDecodeError:
        return f"That did not work. The tool said: {results[-1][:300]}"


def _news(news: str, file: str) -> str:
    """A Task or a plan has ended, or a request has been decided."""
    verdict = questions.verdict_sentence(news)
    if (best := questions.first_row(news)).keys() >= {"#", "holding_days", "Net excess"}:
        days = f"{best['holding_days']} day" + "s" * (best["holding_days"] != "1")
        return (
            f"Holding for **{days}** did best: {best['Net return']} after costs, an excess of "
            f"**{best['Net excess']}** over the benchmark. It is {best['Run'].split()[0]}.{verdict} "
            "The market is synthetic, so do not trade it."
        )
    if best.keys() >= {"#", "Run", "Net return"}:
        return f"**{best['Run']}** did best, with {best['Net return']} after costs.{verdict}"
    figures = dict(_FIGURE.findall(news))
    if len(figures) == 4:
        is_their_own = "formula_backtest" in news and file != f"attachment:{sample.NAME}"
        return (
            f"After costs it returned **{figures['Net return']}**, and its benchmark {figures['Benchmark return']}. "
            f"Its Sharpe ratio was **{figures['Net Sharpe']}** and its worst drawdown "
            f"{figures['Net maximum drawdown']}.{verdict}"
        ) + ("" if is_their_own else " The prices are made up, so do not trade it.")
    if re.match(r"Task \S+ on \S+ failed|The plan has ended.* \d+ failed", news):
        return "Ask me why, and I will read its log."
    if news.startswith(("Task ", "The plan has ended")):
        return "What would you like to run next?"
    return "Noted. Tell me what to change, and I will propose it again."


_PRICE_TOPICS: list[tuple[str, Callable[[str, list[str], str], str | Step]]] = [
    (r"\b(?:search|study|holdout)\b", script_study.study),
    (rf"\$[a-z]|\b(?:{'|'.join(proposals.IDEAS)}|prices|(?:try|back-?test) these)\b", proposals.idea),
]
_TOPICS: list[tuple[str, questions.Topic]] = [
    (r"\bcancel", proposals.cancel),
    (r"\bschedule|\b(?:every|each) (?:weekday|day|morning|slow)", proposals.schedule),
    (r"\d\s*(?:,|and|or)\s+\d+ epochs", proposals.training_lengths),
    (r"\bperiods\b|\bsweep|\bexperiment", proposals.experiment),
    (r"\bcompar", questions.compare),
    (r"\b(?:worst|best) month", questions.month),
    (r"\b(?:report|judge|show)\b.*\bR\d+\b", questions.report),
    (r"\bfactors?\b", questions.factors),
    (r"\bwhy\b|\blogs?\b", questions.failure),
    (r"\bhas run\b|\bso far\b|\bstatus\b|\brunning\b", questions.statuses),
    (r"\bchain\b|\bhold", proposals.submitting("research_chain", "holding_days")),
    (r"\bback-?test", proposals.submitting("stock_backtest", "days")),
    (r"\btrain", proposals.submitting("train", "epochs")),
    (r"\bslow\b", proposals.submitting("slow", "seconds")),
    (r"\bmachines?\b|\b[cg]pus?\b", questions.machine),
    (r"\bcan (?:i|you|we)\b|\btasks\b", questions.definitions),
]
