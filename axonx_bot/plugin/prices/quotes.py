"""Turns the cells of a long or a wide file into quotes: one row for each stock and day."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from axonx_bot.plugin.prices.cells import Cells
from axonx_bot.plugin.prices.dates import DateOrder, readings, trade_dates
from axonx_bot.plugin.prices.headers import USUAL_HEADERS, field_name, find_fields, folded, is_row_counter, usual_field
from axonx_bot.plugin.prices.numbers import DecimalMark, decimal_mark, numbers
from axonx_bot.plugin.prices.problems import PricesError, listed, shown

KEYS = ("ts_code", "trade_date")
ROW = "_row"
_TWO_LEVELS = re.compile(r"\('(.+)', '(.+)'\)")
_NAME_THEM = 'Name the columns, as in `columns`: {"date": "…", "symbol": "…", "close": "…"}.'


@dataclass
class Quotes:
    table: pl.DataFrame
    """It has KEYS, by which it is sorted, and Float64 fields as the source gave them."""
    skipped_rows: Counter[str] = field(default_factory=Counter)
    ignored_columns: list[str] = field(default_factory=list)


class QuoteReader:
    def __init__(self, cells: Cells, columns: Mapping[str, str], order: DateOrder | None, mark: DecimalMark | None):
        self._cells, self._table, self._rows, self._order, self._mark = cells, cells.table, cells.rows, order, mark
        self._fields = find_fields(cells.headers, columns)
        self._quotes = Quotes(pl.DataFrame())

    def read(self) -> Quotes:
        fields, headers = self._fields, self._cells.headers
        if self._table.is_empty():
            raise PricesError("The file has no rows.")
        fields["date"] = fields.get("date") or self._column_of_dates()
        self._drop_rows_of_words()
        has_close = "close" in fields or "adj_close" in fields
        if has_close != ("symbol" in fields):
            missing = "the symbol. A backtest ranks stocks, so one file must hold several" if has_close else "the close"
            raise PricesError(f"None of {listed([*headers.values()])} is known as {missing}. {_NAME_THEM}")
        table = self._long() if has_close else self._wide()
        self._quotes.table = self._without_repeats(table.sort(KEYS, maintain_order=True), is_wide=not has_close)
        return self._quotes

    def _column_of_dates(self) -> str:
        for cells in self._table:
            if not cells.dtype.is_float():
                first = cells.drop_nulls().head(3).cast(pl.String)
                if len(first) and all(readings(text) and not re.fullmatch(r"\d{5}(\.\d+)?", text) for text in first):
                    return cells.name
        raise PricesError(f"None of {listed([*self._cells.headers.values()])} is known as the date. {_NAME_THEM}")

    def _drop_rows_of_words(self) -> None:
        """Empty rows, a footer and a repeated header have no date, and nothing that looks like a price."""
        dates = self._table[self._fields["date"]].cast(pl.String).fill_null("")
        undated = dates.is_in([text for text in dates.unique() if not readings(text)])
        if not undated.any():
            return
        cells, headers = self._table.filter(undated).cast(pl.String), self._cells.headers
        is_price = (
            (pl.col(column).str.contains(r"^\W*\d[\d.,\s]*\W*$") & (pl.col(column) != header)).fill_null(False)
            for column, header in headers.items()
            if column != self._fields["date"]
        )
        words = ~cells.select(pl.any_horizontal(False, *is_price)).to_series()
        has_text = pl.any_horizontal(pl.all().str.strip_chars() != "")
        self._quotes.skipped_rows["text"] = cells.filter(words).filter(has_text).height
        kept = ~self._rows.is_in(self._rows.filter(undated).filter(words).implode())
        self._table, self._rows = self._table.filter(kept), self._rows.filter(kept)

    def _long(self) -> pl.DataFrame:
        fields, headers = self._fields, self._cells.headers
        priced = {name: column for name, column in fields.items() if name not in ("date", "symbol")}
        further = [column for column in headers if column not in fields.values()]
        self._check_distinct([*fields.values(), *further])
        mark = self._decimal_mark([*priced.values(), *further])
        values = {name: self._numbers(column, mark) for name, column in priced.items()}
        for column in further:
            name, (read, unread) = field_name(headers[column]), numbers(self._table[column], mark)
            is_key = (usual_field(headers[column]) or "?")[0] in ("date", "symbol")
            if is_row_counter(headers[column]) or (read.is_null().all() and not unread.any()):
                continue
            if unread.any() or is_key or not name or name in (*values, *USUAL_HEADERS):
                self._quotes.ignored_columns.append(headers[column])
            else:
                values[name] = read
        symbols = _symbols(self._table[fields["symbol"]])
        close = values.get("close", values.get("adj_close"))
        assert close is not None
        if (nameless := symbols.is_null() & close.is_not_null()).any():
            raise PricesError(
                f"Row {self._rows.filter(nameless)[0]} has a price but no symbol. Fill it in, or remove the row."
            )
        return pl.DataFrame({ROW: self._rows, "ts_code": symbols, "trade_date": self._dates(), **values})

    def _wide(self) -> pl.DataFrame:
        """Each column is a stock's close or, under a header of two levels, one field of a stock."""
        headers = self._cells.headers
        stocks: dict[str, dict[str, pl.Series]] = {}
        columns = [column for column in headers if column != self._fields["date"]]
        self._check_distinct(columns)
        mark, dates = self._decimal_mark(columns), self._dates()
        for column in columns:
            header, (values, unread) = headers[column], numbers(self._table[column], mark)
            if is_row_counter(header) or values.is_null().all():
                if header or unread.any() or values.is_not_null().any():
                    self._quotes.ignored_columns.append(header or f"#{int(column) + 1}")
                continue
            name, symbol = _field_and_symbol(header)
            stock = stocks.setdefault(symbol, {ROW: self._rows, "trade_date": dates})
            stock[name] = self._numbers(column, mark) if unread.any() else values
        if not any("close" in stock or "adj_close" in stock for stock in stocks.values()):
            raise PricesError(f"None of {listed([*headers.values()])} is known as the close. {_NAME_THEM}")
        symbols = _symbols(pl.Series(list(stocks)))
        tables = [
            pl.DataFrame(stock).with_columns(ts_code=pl.lit(symbol))
            for symbol, stock in zip(symbols, stocks.values(), strict=True)
        ]
        table = pl.concat(tables, how="diagonal")
        return table.filter(pl.any_horizontal(pl.exclude(ROW, *KEYS).is_not_null()))

    def _check_distinct(self, columns: list[str]) -> None:
        headers = [self._cells.headers[column] for column in columns]
        counts = Counter(folded(header) for header in headers if header)
        if twice := [header for header in headers if counts[folded(header)] > 1]:
            raise PricesError(f"Two columns have the header {shown(twice[0])}. Remove or rename one.")

    def _dates(self) -> pl.Series:
        return trade_dates(self._table[self._fields["date"]], self._rows, self._order)

    def _decimal_mark(self, columns: list[str]) -> DecimalMark:
        return self._mark or decimal_mark([self._table[each] for each in columns], self._rows, self._cells.separator)

    def _numbers(self, column: str, mark: DecimalMark) -> pl.Series:
        values, unread = numbers(cells := self._table[column], mark)
        if unread.any():
            raise PricesError(
                f"Row {self._rows.filter(unread)[0]} has {shown(cells.filter(unread)[0])} under "
                f"{shown(self._cells.headers[column])}. Write a number such as 12{mark}5, or leave it empty."
            )
        return values

    def _without_repeats(self, table: pl.DataFrame, *, is_wide: bool) -> pl.DataFrame:
        """The same row twice, as where two downloads overlap, counts once."""
        if "close" not in table.columns:
            table = table.rename({"adj_close": "close"})
        if not is_wide:
            self._quotes.skipped_rows["no_price"] = table["close"].null_count()
        table = table.drop_nulls("close")
        if not (negative := table.filter(pl.col("close") < 0)).is_empty():
            row = negative.sort(ROW).row(0, named=True)
            raise PricesError(
                f"Row {row[ROW]} gives {shown(row['ts_code'])} a close of {row['close']:g}. "
                "Give prices, not returns, and adjust them by a factor, not by subtraction."
            )
        is_repeat = pl.all_horizontal(pl.col(key) == pl.col(key).shift() for key in KEYS).fill_null(False)
        differs = pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift()) for name in table.drop(ROW).columns)
        if not (clashes := table.with_columns(_other=pl.col(ROW).shift()).filter(is_repeat & differs)).is_empty():
            row = clashes.sort(ROW).row(0, named=True)
            raise PricesError(
                f"Rows {row['_other']} and {row[ROW]} give {shown(row['ts_code'])} different values on "
                f"{row['trade_date']}. Keep one row for each stock and day."
                + (f" If each row is one stock's: {_NAME_THEM}" if is_wide else "")
            )
        distinct = table.filter(~is_repeat)
        self._quotes.skipped_rows["repeated"] = table.filter(is_repeat)[ROW].n_unique()
        return distinct.drop(ROW)


def _field_and_symbol(header: str) -> tuple[str, str]:
    if not (levels := _TWO_LEVELS.fullmatch(header)):
        return "close", header
    # LOW and OPEN are symbols as well, but a field is seldom written in capitals.
    name, symbol = sorted(levels.groups(), key=lambda level: (not usual_field(level), level.isupper()))
    return (usual[0] if (usual := usual_field(name)) else field_name(name)), symbol


def _symbols(cells: pl.Series) -> pl.Series:
    """People write ="000001" or '000001 to keep a spreadsheet from dropping the zeros."""
    texts = (cells.cast(pl.Int64) if cells.dtype.is_float() else cells).cast(pl.String)
    return texts.str.strip_chars().str.strip_chars("=\"'").replace("", None)
