"""Finds what a researcher should know about prices before trusting a backtest on them."""

from typing import Literal

import polars as pl
from pydantic import BaseModel, Field

from axonx_bot.plugin.prices.market import SAME_STOCK_ABOVE, SAME_STOCK_BELOW, given_factor
from axonx_bot.plugin.prices.quotes import Quotes

# A three-for-two split takes a third off the price, and a one-for-two reverse split doubles it.
SPLIT_FALL, SPLIT_RISE = -0.3, 0.8
MAX_LISTED = 5
LAST_DAYS = 5
"""A stock that was quoted on one of the last few days has lasted to the end."""


class Jump(BaseModel):
    symbol: str
    date: str
    change: float


class Findings(BaseModel):
    first_symbols: list[str]
    adjusted_by: Literal["adj_close", "adj_factor"] | None
    quotes_without_factor: int
    late_listings: int
    delistings: int = Field(description="With none, the prices may hold only survivors.")
    gaps: int = Field(description="Days without a quote between a stock's first and last, over all stocks.")
    stocks_with_gaps: int
    jumps: int = Field(description="Moves as large as an unadjusted split.")
    largest_jumps: list[Jump]
    jumps_before_adjusting: int
    limit_ups: int
    limit_downs: int
    quotes_without_limits: int
    usual_step_days: int = Field(description="The median number of days from one date to the next.")
    longest_step_days: int
    longest_step_ends: str
    skipped_rows: dict[str, int]
    ignored_columns: list[str]


def examine(quotes: Quotes, table: pl.DataFrame, market: pl.DataFrame, calendar: pl.DataFrame) -> Findings:
    """`table` has the quotes that were traded, with their factors."""
    days, factor = calendar["trade_date"], given_factor(table)
    steps = days.str.to_date("%Y%m%d").diff().dt.total_days().drop_nulls()
    is_quoted, date = pl.col("market_status") == "quoted", pl.col("trade_date")
    end = days[-min(LAST_DAYS, len(days) // 2)]
    counts = market.select(
        late_listings=(~SAME_STOCK_ABOVE & (date > days[0])).sum(),
        delistings=(~SAME_STOCK_BELOW & (date < end)).sum(),
        gaps=(~is_quoted).sum(),
        stocks_with_gaps=pl.col("ts_code").filter(~is_quoted).n_unique(),
        limit_ups=(is_quoted & ~pl.col("can_buy")).sum(),
        limit_downs=(is_quoted & ~pl.col("can_sell")).sum(),
    )
    jumps = _jumps(table, pl.col("close") * pl.col("_factor"))
    return Findings(
        **counts.row(0, named=True),
        first_symbols=table["ts_code"].unique(maintain_order=True).head(3).to_list(),
        adjusted_by=None if factor is None else "adj_close" if "adj_close" in table.columns else "adj_factor",
        quotes_without_factor=0 if factor is None else table.select(factor.null_count()).item(),
        jumps=jumps.height,
        largest_jumps=[Jump(**row) for row in jumps.head(MAX_LISTED).to_dicts()],
        jumps_before_adjusting=_jumps(table, pl.col("close")).height,
        quotes_without_limits=table["up_limit"].null_count() if "up_limit" in table.columns else 0,
        usual_step_days=steps.sort()[len(steps) // 2],
        longest_step_days=steps.sort()[-1],
        longest_step_ends=days[(steps.arg_max() or 0) + 1],
        skipped_rows=dict(+quotes.skipped_rows),
        ignored_columns=quotes.ignored_columns,
    )


def _jumps(table: pl.DataFrame, close: pl.Expr) -> pl.DataFrame:
    """Gives the largest first."""
    change = pl.col("change")
    moves = table.select(
        symbol="ts_code", date="trade_date", change=pl.when(SAME_STOCK_ABOVE).then(close / close.shift() - 1)
    )
    jumps = moves.filter((change <= SPLIT_FALL) | (change >= SPLIT_RISE))
    return jumps.sort(change.log1p().abs(), descending=True, maintain_order=True)
