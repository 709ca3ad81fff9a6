"""Turns a formula and imported prices into the signals that AxonX's engine reads."""

import polars as pl
from axonx.task.builtins.stock.data import KEYS

from axonx_bot.plugin.formula_backtest.inputs import FormulaInput
from axonx_bot.plugin.formulas import FormulaError, parse
from axonx_bot.plugin.formulas.panel import Panel
from axonx_bot.plugin.formulas.syntax import Field, lookback, parts

STOCK_AND_DAY = ["ts_code", "trade_date"]


def market_until(market: pl.LazyFrame, last_day: str) -> pl.DataFrame:
    """Gives the market as a file that ended on that day would: a suspension's rows betray that the quotes return."""
    rows = market.filter(pl.col("trade_date") <= last_day).collect()
    is_quoted = pl.col("market_status") == "quoted"
    is_known = rows.select(pl.when(is_quoted).then("ts_code").backward_fill().eq_missing(pl.col("ts_code"))).to_series()
    return rows if is_known.all() else rows.filter(is_known)


def signals_of(inputs: FormulaInput, market: pl.DataFrame, prices: pl.LazyFrame) -> pl.DataFrame:
    """Every listed stock has a row, scored or not, because the engine's benchmark is the mean of all rows."""
    formula = parse(inputs.formula)
    known = [name for name in prices.collect_schema() if name not in STOCK_AND_DAY]
    fields = [part for part in parts(formula) if isinstance(part, Field)]
    for field in fields:
        if field.name not in known:
            names = ", ".join(f"${name}" for name in known)
            raise FormulaError("formula.unknown_field", inputs.formula, field.position, names=names)
    used = prices.select(*STOCK_AND_DAY, *{"close", *(field.name for field in fields)})
    rows = market.lazy().select(STOCK_AND_DAY).join(used, on=STOCK_AND_DAY, how="left", maintain_order="left")
    scores = Panel(rows.collect()).scores(formula, inputs.delay)
    signals = market.with_columns(pred=scores).select(
        *KEYS,
        pl.col("pred").fill_null(0.0),
        is_model_candidate=pl.col("pred").is_not_null() & (pl.col("market_status") == "quoted"),
        # The market's own can_buy stops a purchase. A holding that lost its rank at a limit-up would be sold.
        is_buyable_at_signal=pl.col("market_status") == "quoted",
        signal_price="price",
        signal_adjustment_factor="adjustment_factor",
    )
    day = pl.col("trade_date")
    first = signals.select(day.filter(pl.col("is_model_candidate") & (day >= inputs.first_day)).min()).item()
    if first is None:
        raise ValueError(_why_no_score(inputs, market))
    return signals.filter(day >= first)


def unfilled_days(inputs: FormulaInput, market: pl.DataFrame, signals: pl.DataFrame) -> int:
    """Counts the days that are traded before the prices are long enough to fill the formula's windows."""
    too_early = market["trade_date"].unique().sort().head(lookback(parse(inputs.formula)) + inputs.delay)
    return int((too_early >= signals["trade_date"].min()).sum())


def tied_shares(signals: pl.DataFrame, top_ns: list[int]) -> dict[int, float]:
    """Gives the share of days on which the last stock in each Top N has the same score as the first one outside."""
    rank, shares = pl.col("target_rank"), {}
    for top_n in top_ns:
        edges = signals.filter(rank.is_in([top_n, top_n + 1])).group_by("trade_date")
        is_tied = edges.agg(tied=(pl.len() == 2) & (pl.col("pred").n_unique() == 1))["tied"]
        shares[top_n] = int(is_tied.sum()) / max(len(is_tied), 1)
    return shares


def _why_no_score(inputs: FormulaInput, market: pl.DataFrame) -> str:
    days = market["trade_date"].unique().sort()
    if days.is_empty():
        return "The prices begin after as_of_date. Choose a later one."
    if days[-1] < inputs.first_day:
        return f"The prices end on {days[-1]}, before start_date. Choose an earlier one."
    return (
        f"The formula gives no stock a score to trade on, with prices for {len(days):,} days up to {days[-1]}. "
        "Shorten its windows, and look for a division by zero or the Log of a negative value."
    )
