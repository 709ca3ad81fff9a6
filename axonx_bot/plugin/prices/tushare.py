"""Reads the quotes that AxonX's `download_tushare_task` wrote."""

from pathlib import Path

import polars as pl

from axonx_bot.plugin.prices.problems import PricesError
from axonx_bot.plugin.prices.quotes import KEYS, Quotes

_DOWNLOAD = "Run download_tushare_task"


def read_tushare(folder: Path) -> Quotes:
    daily = _dataset(folder, "daily", "open", "high", "low", "close", "vol", "amount")
    if daily.is_empty():
        raise PricesError(f"This workspace has no daily prices from Tushare. {_DOWNLOAD} first.")
    factors = _dataset(folder, "adj_factor", "adj_factor")
    limits = _dataset(folder, "stk_limit", "up_limit", "down_limit")
    if days := sorted(set(daily["trade_date"].unique()) - set(factors["trade_date"].unique())):
        raise PricesError(
            f"{len(days)} days from {days[0]} to {days[-1]} have no adjustment factors, so a split would look like a "
            f"crash. {_DOWNLOAD} for those dates, with adj_factor in `datasets`."
        )
    # Tushare counts volume in lots of 100 shares, and amounts in thousands of yuan.
    table = daily.with_columns(volume=pl.col("vol") * 100, amount=pl.col("amount") * 1000).drop("vol")
    table = table.with_columns(vwap=pl.when(pl.col("volume") > 0).then(pl.col("amount") / pl.col("volume")))
    table = table.join(factors, on=KEYS, how="left").join(limits, on=KEYS, how="left")
    quotes = Quotes(table.drop_nulls("close").sort(KEYS))
    quotes.skipped_rows["no_price"] = table["close"].null_count()
    return quotes


def _dataset(folder: Path, name: str, *fields: str) -> pl.DataFrame:
    """pandas gave each day's file its own types, so each is cast by itself."""
    schema = pl.Schema({**dict.fromkeys(KEYS, pl.String()), **dict.fromkeys(fields, pl.Float64())})
    days = [schema.to_frame()]
    for path in sorted(folder.glob(f"*/*/{name}.parquet")):
        try:
            days.append(pl.read_parquet(path, columns=list(schema), glob=False).select(list(schema)).cast(schema))
        except (pl.exceptions.PolarsError, OSError) as error:
            raise PricesError(f"{path.relative_to(folder.parent)} is damaged. {_DOWNLOAD} for that day.") from error
    return pl.concat(days).fill_nan(None).unique(KEYS, keep="last")
