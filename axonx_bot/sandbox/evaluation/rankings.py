"""Whether two formulas are one strategy. An idea has many spellings, and only its order of the stocks matters."""

import polars as pl

from axonx_bot.plugin.formulas import FormulaError, parse
from axonx_bot.plugin.formulas.panel import Panel
from axonx_bot.sandbox.evaluation import desk


def rank_alike(wanted: object, given: object) -> bool:
    """Compares the two on the desk's prices, day by day. A formula that cannot be computed there is like no other."""
    rows = desk.prices().rename({"symbol": "ts_code", "date": "trade_date"}).cast({pl.Int64: pl.Float64})
    rows = rows.sort("ts_code", "trade_date")
    try:
        first, second = (Panel(rows).scores(parse(str(text)), delay=0) for text in (wanted, given))
    except (FormulaError, pl.exceptions.ColumnNotFoundError):
        return False
    ranks = rows.with_columns(a=first, b=second).select(pl.col("a", "b").rank().over("trade_date"))
    return ranks["a"].equals(ranks["b"])
