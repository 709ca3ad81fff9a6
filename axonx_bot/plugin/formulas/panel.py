"""Computes formulas for every stock and day."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import polars as pl

from axonx_bot.plugin.formulas.operators import ACROSS_STOCKS, OVER_DAYS, ROW_BY_ROW
from axonx_bot.plugin.formulas.syntax import Call, Field, Formula, Number

PARTS_AT_ONCE = 4
"""Polars spreads only some of an operator's work over the cores."""


class Panel:
    """`rows` has `ts_code`, `trade_date` and fields, sorted by stock and day.

    A stock has a row on each of the market's days from its first quote on. Its `close` is null where it has no quote.
    """

    def __init__(self, rows: pl.DataFrame) -> None:
        self._fields = rows = rows.rechunk()
        stock = pl.col("ts_code").rle_id().set_sorted()
        self._frame = rows.select(stock=stock, day="trade_date", is_quoted=pl.col("close").is_not_null()).with_columns(
            age=pl.int_range(pl.len()).over("stock")
        )

    def scores(self, formula: Formula, delay: int) -> pl.Series:
        """Gives each row the formula's value of `delay` days before, if that was finite and the stock was quoted."""
        [values] = self.values([formula])
        score = pl.when(pl.col("is_quoted") & pl.col("x").is_finite()).then("x")
        return self._frame.with_columns(x=values).select(ROW_BY_ROW["Ref"](score, delay)).to_series()

    def values(self, formulas: Sequence[Formula]) -> list[pl.Series]:
        """Computes each part once, however often it occurs. Operands start first, so none waits for a thread."""
        parts: dict[Formula, Future[pl.Expr]] = {}

        def start(formula: Formula) -> Future[pl.Expr]:
            if formula not in parts:
                operands = [start(each) for each in formula.operands] if isinstance(formula, Call) else []
                parts[formula] = pool.submit(self._value, formula, operands)
            return parts[formula]

        with ThreadPoolExecutor(PARTS_AT_ONCE) as pool:
            started = [start(formula) for formula in formulas]
            parts.clear()  # Each part is then freed after its last use.
        return [self._frame.with_columns(x=each.result())["x"] for each in started]

    def _value(self, formula: Formula, operands: Sequence[Future[pl.Expr]]) -> pl.Expr:
        if isinstance(formula, Number):
            return pl.lit(formula.value, pl.Float64)
        if isinstance(formula, Field):
            return pl.lit(self._fields[formula.name])
        return pl.lit(self._apply(formula, [each.result() for each in operands]))

    def _apply(self, call: Call, operands: Sequence[pl.Expr]) -> pl.Series:
        named = dict(zip("xyz", operands, strict=False))
        frame, columns = self._frame.with_columns(**named), [pl.col(name) for name in named]
        if call.operator in ROW_BY_ROW:
            result = ROW_BY_ROW[call.operator](*columns, *call.numbers)
        elif call.operator in OVER_DAYS:
            frame = frame.with_columns(pl.when(each.is_finite()).then(each) for each in columns)
            window, *others = call.numbers
            result = OVER_DAYS[call.operator](*columns, window or self._longest(), *others).over("stock")
        else:
            frame = frame.with_columns(pl.when(each.is_finite() & pl.col("is_quoted")).then(each) for each in columns)
            result = ACROSS_STOCKS[call.operator](*columns).over("day")
        return frame.select(result.cast(pl.Float64)).to_series().fill_nan(None)

    def _longest(self) -> int:
        """This window holds all of any stock's past, and is long enough for every operator."""
        return int(self._frame.select(pl.col("age").max()).item()) + 4
