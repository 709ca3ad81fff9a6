"""Qlib's notation for scoring stocks. A formula is data: it is parsed into a closed set of operators, and never run.

The bot checks formulas with the names below, which load neither Polars nor AxonX.
"""

from axonx_bot.plugin.formulas.errors import FormulaError
from axonx_bot.plugin.formulas.parser import canonical, parse

FORMAT = "formula"
"""An input is a formula if its JSON Schema has this `format`."""

__all__ = ["FORMAT", "FormulaError", "canonical", "parse"]
