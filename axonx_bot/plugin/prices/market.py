"""Adjusts quotes, and makes from them the tables that formulas and AxonX's stock engine read.

Every table here is sorted by stock and day, so a stock's previous quote is the row above.
"""

import polars as pl

from axonx_bot.plugin.prices.problems import PricesError
from axonx_bot.plugin.prices.quotes import KEYS, Quotes

TRADE_TIME = "1500"
MAX_STOCK_DAYS = 50_000_000
PRICES = ("open", "high", "low", "close", "vwap", "pre_close")
_NOT_FIELDS = (*KEYS, "adj_close", "adj_factor", "up_limit", "down_limit", "_factor")
_HALF_A_TICK = 1e-4
SAME_STOCK_ABOVE = (pl.col("ts_code") == pl.col("ts_code").shift()).fill_null(False)
SAME_STOCK_BELOW = (pl.col("ts_code") == pl.col("ts_code").shift(-1)).fill_null(False)


def traded(quotes: Quotes) -> pl.DataFrame:
    """Drops the rows by which vendors mark a suspension: a close of 0, or the last close again with no volume."""
    table = quotes.table.filter(pl.col("close") > 0)
    quotes.skipped_rows["no_price"] += quotes.table.height - (priced := table.height)
    if "volume" in table.columns:
        is_stale = SAME_STOCK_ABOVE & (pl.col("close") == pl.col("close").shift()) & (pl.col("volume") == 0)
        table = table.filter(~(is_stale & (pl.col("volume").max().over("ts_code") > 0)).fill_null(False))
        quotes.skipped_rows["no_trade"] = priced - table.height
    if table["trade_date"].n_unique() < 2:
        raise PricesError("There are prices for fewer than two days. A backtest needs a history.")
    return table


def given_factor(table: pl.DataFrame) -> pl.Expr | None:
    if "adj_close" in table.columns:
        factor = pl.col("adj_close") / pl.col("close")
    elif "adj_factor" in table.columns:
        factor = pl.col("adj_factor")
    else:
        return None
    return pl.when(factor > 0).then(factor)


def with_factor(table: pl.DataFrame) -> pl.DataFrame:
    """Each stock's factor starts at 1. Adjusted back from the last day, an early price would betray later splits."""
    if (given := given_factor(table)) is None:
        return table.with_columns(_factor=1.0)
    factor = pl.col("_factor")
    rebased = (factor / factor.drop_nulls().first()).forward_fill().over("ts_code").fill_null(1.0)
    return table.with_columns(_factor=given).with_columns(_factor=rebased)


def prices_table(table: pl.DataFrame) -> pl.DataFrame:
    """A price of 0 stands for none."""
    factor = pl.col("_factor")
    adjusted: dict[str, pl.Expr] = {name: pl.when(pl.col(name) > 0).then(pl.col(name) * factor) for name in PRICES}
    adjusted["volume"] = pl.col("volume") / factor
    fields = sorted(set(table.columns) - set(_NOT_FIELDS), key=[*adjusted, *table.columns].index)
    return table.select("trade_date", "ts_code", *(adjusted.get(name, pl.col(name)).alias(name) for name in fields))


def calendar_table(table: pl.DataFrame) -> pl.DataFrame:
    return table.select(pl.col("trade_date").unique().sort())


def market_table(table: pl.DataFrame, calendar: pl.DataFrame) -> pl.DataFrame:
    """A day without a quote, between a stock's first and last, is a suspension: it keeps its last price, untraded."""
    days, close = calendar["trade_date"], pl.col("close")
    limits = {
        "can_buy": close < pl.col("up_limit") - _HALF_A_TICK if "up_limit" in table.columns else pl.lit(True),
        "can_sell": close > pl.col("down_limit") + _HALF_A_TICK if "down_limit" in table.columns else pl.lit(True),
    }
    if "up_limit" in table.columns:
        limits["can_buy"] |= pl.col("up_limit") <= 0
    day = pl.col("day")
    quoted = table.select(
        "ts_code",
        price=close,
        adjustment_factor="_factor",
        day=pl.col("trade_date").replace_strict(days, range(len(days)), return_dtype=pl.Int32),
        **{name: allowed.fill_null(True) for name, allowed in limits.items()},
    ).with_columns(until=pl.when(SAME_STOCK_BELOW).then(day.shift(-1)).otherwise(day + 1))
    if (size := quoted.select((pl.col("until") - day).cast(pl.Int64).sum()).item()) > MAX_STOCK_DAYS:
        raise PricesError(f"That is {size:,} stock-days, and the limit is {MAX_STOCK_DAYS:,}. Import fewer.")
    is_quoted = pl.col("each") == day
    return (
        quoted.with_columns(each=pl.int_ranges(day, "until", dtype=pl.Int32))
        .explode("each")
        .select(
            trade_date=pl.lit(days).gather("each"),
            trade_time=pl.lit(TRADE_TIME),
            ts_code="ts_code",
            price="price",
            adjustment_factor="adjustment_factor",
            can_buy=pl.col("can_buy") & is_quoted,
            can_sell=pl.col("can_sell") & is_quoted,
            market_status=pl.when(is_quoted).then(pl.lit("quoted")).otherwise(pl.lit("suspended")),
        )
    )


def labels_table(market: pl.DataFrame) -> pl.DataFrame:
    """A label is the next day's return to a holder: none during a suspension, and the whole move when it ends.

    The engine's benchmark is the mean label. AxonX's `fixed_labels` drops that move, which a portfolio still earns.
    """
    value, has_next = pl.col("price") * pl.col("adjustment_factor"), SAME_STOCK_BELOW
    no_next = pl.when(pl.col("trade_date") == pl.col("trade_date").max()).then(pl.lit("pending"))
    return market.select(
        "trade_date",
        "trade_time",
        "ts_code",
        label_target_date=pl.when(has_next).then(pl.col("trade_date").shift(-1)),
        label_return=pl.when(has_next).then(value.shift(-1) / value - 1),
        label_valid=has_next,
        label_status=pl.when(has_next).then(pl.lit("valid")).otherwise(no_next.otherwise(pl.lit("missing_data"))),
    )
