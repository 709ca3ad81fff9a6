"""A measure's result, and the Markdown that shows it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from tabulate import tabulate


@dataclass(frozen=True)
class Row:
    measure: str
    bot: str
    baseline: str = "–"
    target: str = "–"
    is_met: bool | None = None


def percentile(values: Sequence[float], share: float) -> float:
    """By nearest rank, so it is always a value that was seen."""
    return sorted(values)[math.ceil(share * len(values)) - 1]


def timing(seconds: Sequence[float]) -> str:
    return f"{1000 * median(seconds):.1f} ms (p95 {1000 * percentile(seconds, 0.95):.1f}, n={len(seconds)})"


def compared(measure: str, ours: Sequence[float], baseline: Sequence[float], name: str, at_most: float) -> Row:
    """Median against median."""
    ratio = median(ours) / median(baseline)
    limit = f"1/{1 / at_most:g}" if at_most < 1 else f"{at_most:g}×"
    shown = f"1/{1 / ratio:.1f}" if at_most < 1 else f"{ratio:.2f}×"
    return Row(measure, f"{timing(ours)}: {shown}", f"{name}: {timing(baseline)}", f"≤ {limit}", ratio <= at_most)


def table(rows: Sequence[Row]) -> str:
    verdicts = {True: "met", False: "**missed**", None: "–"}
    cells = [(row.measure, row.bot, row.baseline, row.target, verdicts[row.is_met]) for row in rows]
    return tabulate(cells, ("Measure", "axonx-bot", "Baseline", "Target", "Result"), "github")
