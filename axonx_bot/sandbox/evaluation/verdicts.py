"""How each case went, and the lines that say so."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

from axonx_bot.support.text import shorten, visible

ANSWER_CHARS = 600


@dataclass
class Verdict:
    name: str
    faults: list[str] = field(default_factory=list)
    checked: list[str] = field(default_factory=list)
    """What was found to be right."""
    not_run: str = ""
    """Why it has no verdict."""
    answer: str = ""
    """In the last exchange."""
    calls: list[str] = field(default_factory=list)
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0
    seconds: float = 0

    @property
    def has_passed(self) -> bool:
        return not (self.faults or self.not_run)


def verdict_lines(verdict: Verdict) -> list[str]:
    """A failure shows the answer, so that a person can see whether the judge misread it."""
    word = "PASS" if verdict.has_passed else "FAIL" if verdict.faults else "STOP"
    reasons = verdict.faults or [verdict.not_run or "; ".join(dict.fromkeys(verdict.checked))]
    calls = [name if (count := len(list(same))) == 1 else f"{name} ×{count}" for name, same in groupby(verdict.calls)]
    details = [*reasons, f"tools: {', '.join(calls) or 'none'}"]
    if verdict.faults and verdict.answer:
        details.append(f"answer: {shorten(' '.join(verdict.answer.split()), ANSWER_CHARS)}")
    return [f"{word}  {verdict.name}  ({_usage([verdict])})", *(f"      {visible(line)}" for line in details)]


def summary_lines(verdicts: Sequence[Verdict]) -> list[str]:
    passed = sum(verdict.has_passed for verdict in verdicts)
    lines = [f"{passed} of {len(verdicts)} passed ({_usage(verdicts)})"]
    if failed := [verdict.name for verdict in verdicts if verdict.faults]:
        lines.append(f"Failed: {' '.join(failed)}")
    if rest := [verdict for verdict in verdicts if verdict.not_run]:
        lines.append(f"Not run, because {rest[0].not_run}: {' '.join(verdict.name for verdict in rest)}")
    return lines


def _usage(verdicts: Sequence[Verdict]) -> str:
    tokens = f"{sum(v.input_tokens for v in verdicts):,} tokens in, {sum(v.output_tokens for v in verdicts):,} out"
    return f"{tokens}, ${sum(v.cost_usd for v in verdicts):.3f}, {sum(v.seconds for v in verdicts):.1f} s"
