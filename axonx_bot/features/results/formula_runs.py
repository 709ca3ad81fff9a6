"""Reads what a run of `formula_backtest` says of itself, beyond what any stock backtest does."""

from dataclasses import dataclass

from axonx_bot.service import Status

_OF_EACH_TOP_N = ("tied_shares", "delisted_holdings", "largest_weights")


@dataclass(frozen=True)
class FormulaRun:
    text: str
    delay: int
    tied_share: float
    """On this share of the days, equal scores reached across the edge of the Top N."""
    delisted_holdings: int
    survivors_only: bool
    largest_weight: float
    unfilled_days: int


def formula_run(run: Status, top_n: int) -> FormulaRun | None:
    """Gives None for any other Task, even one with inputs of the same names."""
    inputs, outputs = run.input_params, run.output_params
    try:
        tied, delisted, weight = (outputs[name][str(top_n)] for name in _OF_EACH_TOP_N)
        survivors, unfilled = bool(outputs.get("survivors_only")), int(outputs.get("unfilled_days", 0))
        return FormulaRun(
            str(inputs["formula"]), int(inputs["delay"]), float(tied), int(delisted), survivors, float(weight), unfilled
        )
    except (KeyError, TypeError, ValueError):
        return None
