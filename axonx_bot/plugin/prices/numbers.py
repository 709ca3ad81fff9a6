"""Reads columns of numbers, with one decimal mark for the whole file."""

from typing import Literal

import polars as pl

from axonx_bot.plugin.prices.problems import PricesError, shown

type DecimalMark = Literal[".", ","]
_NO_VALUE = r"(?i)^(?:|[-–—.]+|na|n/a|n\.a\.|<na>|#n/a.*|nan|null|none|\\n|停牌)$"
_DECORATION = r"""[\s'’"=$€£¥￥元]|\b(?:USD|EUR|GBP|CNY|RMB|HKD|CHF|JPY)\b"""
_SCALES = {"%": 0.01, "K": 1e3, "M": 1e6, "B": 1e9, "万": 1e4, "亿": 1e8}
_EITHER_MARK = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_NUMBER = {
    ".": r"^[-+]?(?:\d*|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.\d*)?(?:[eE][-+]?\d+)?$",
    ",": r"^[-+]?(?:\d*|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d*)?(?:[eE][-+]?\d+)?$",
}


def _is_blank(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.String:
        return cells.str.strip_chars().str.contains(_NO_VALUE).fill_null(True)
    return cells.is_nan().fill_null(True) if cells.dtype.is_float() else cells.is_null()


def decimal_mark(columns: list[pl.Series], rows: pl.Series, separator: str) -> DecimalMark:
    """The first cell that can be read only one way decides. 1,234 cannot, nor can 1.234 between semicolons."""
    texts = [cells for cells in columns if cells.dtype == pl.String]
    if separator != ";" and not any(cells.str.contains(",", literal=True).any() for cells in texts):
        return "."
    doubt = ""
    for cells in texts:
        digits = _digits(cells)
        unclear = digits.str.contains(_EITHER_MARK)
        point, comma = (digits.str.contains(_NUMBER[mark]) & digits.str.contains(r"\d") for mark in ".,")
        if len(clear := point.filter((point != comma) & ~unclear)):
            return "." if clear[0] else ","
        if not doubt and unclear.any():
            doubt = f"Row {rows.filter(unclear)[0]} has {shown(cells.filter(unclear)[0])}"
    if doubt:
        raise PricesError(f'{doubt}, and no row shows whether that is over a thousand. Set `decimal` to "." or ",".')
    return "."


def numbers(cells: pl.Series, mark: DecimalMark) -> tuple[pl.Series, pl.Series]:
    """Gives the values, and which cells are neither blank nor a finite number."""
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        values = cells.cast(pl.Float64)
    else:
        cells = cells.cast(pl.String)
        values = cells.cast(pl.Float64, strict=False)
        if mark == "," or values.null_count() > cells.null_count():
            values = _spelled(cells, mark)
    values = values.set(~values.is_finite().fill_null(True), None)
    missing = values.is_null()
    return values, missing & ~_is_blank(cells) if missing.any() else missing


def _spelled(cells: pl.Series, mark: DecimalMark) -> pl.Series:
    digits = _digits(cells)
    plain = digits.str.replace_all("," if mark == "." else ".", "", literal=True).str.replace(",", ".", literal=True)
    scale = cells.str.strip_chars().str.tail(1).replace_strict(_SCALES, default=1.0, return_dtype=pl.Float64)
    values = plain.cast(pl.Float64, strict=False) * scale
    return values.set(~digits.str.contains(_NUMBER[mark]).fill_null(True), None)


def _digits(cells: pl.Series) -> pl.Series:
    bare = cells.str.normalize("NFKC").str.replace_all(_DECORATION, "").str.strip_chars_end("".join(_SCALES))
    return bare.str.replace(r"^(?:\((.*)\)|−(.*))$", "-${1}${2}")
