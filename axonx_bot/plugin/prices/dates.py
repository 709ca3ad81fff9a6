"""Reads a column of dates, however they are spelled, and refuses to guess whether the day or the month is first."""

import re
from contextlib import suppress
from datetime import date, timedelta
from typing import Literal
from unicodedata import normalize

import polars as pl

from axonx_bot.plugin.prices.problems import PricesError, shown

type DateOrder = Literal["ymd", "dmy", "mdy"]
ORDERS: tuple[DateOrder, ...] = ("ymd", "dmy", "mdy")
EXCEL_DAY_ZERO = date(1899, 12, 30)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_TIME = re.compile(r"(?:t|\s)\s*\d{1,2}:\d\d.*")
_WEEKDAY = re.compile(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?:星期|周).")


def readings(text: str) -> dict[DateOrder, date]:
    """Gives the day that the text means in each order. A plain one, such as 2020-03-04, means the same in all."""
    text = _WEEKDAY.sub("", _TIME.sub("", normalize("NFKC", text[:80]).casefold())).strip("'=\" ")
    if serial := re.fullmatch(r"([1-6]\d{4})(?:\.\d+)?", text):
        return dict.fromkeys(ORDERS, EXCEL_DAY_ZERO + timedelta(int(serial[1])))
    if compact := re.fullmatch(r"(\d{4})(\d\d)(\d\d)(?:\.0+)?", text):
        parts = list(compact.groups())
    else:
        parts = re.findall(r"[0-9]+|[a-z]+", re.sub(r"(?<=\d)(?:st|nd|rd|th)\b", "", text))
    if len(parts) != 3:
        return {}
    if len(parts[0]) == 4 and parts[0].isdigit():
        plain = _day(parts, "ymd")
    elif parts[0].isalpha() or parts[1].isalpha():
        plain = _day(parts, "mdy" if parts[0].isalpha() else "dmy")
    else:
        return {order: day for order in ORDERS if (day := _day(parts, order))}
    return dict.fromkeys(ORDERS, plain) if plain else {}


def _day(parts: list[str], order: DateOrder) -> date | None:
    year, month, day = (parts[order.index(letter)] for letter in "ymd")
    with suppress(ValueError):
        number = _MONTHS.index(month[:3]) + 1 if month.isalpha() else int(month)
        century = (1900 if int(year) > 68 else 2000) if len(year) == 2 else 0
        if 1800 <= century + int(year) < 2200:
            return date(century + int(year), number, int(day))
    return None


def trade_dates(cells: pl.Series, rows: pl.Series, order: DateOrder | None) -> pl.Series:
    """Gives YYYYMMDD for each cell."""
    texts = cells.cast(pl.String).fill_null("")
    read = {text: readings(text) for text in texts.unique(maintain_order=True)}

    def where(text: str) -> str:
        return f"Row {rows.filter(texts == text)[0]} has {shown(text) if text else 'nothing'} for its date"

    possible = [order] if order else list(ORDERS)
    for text, days in read.items():
        if not days:
            raise PricesError(f"{where(text)}. Write a day such as 2020-03-04, or remove the row.")
        if not any(each in days for each in possible):
            source = "`date_order`" if order else "the rows above"
            raise PricesError(
                f"{where(text)}, which does not fit the order {possible[-1]} of {source}. Write every date alike."
            )
        possible = [each for each in possible if each in days]
    if len(possible) > 1 and "ymd" in possible:
        possible = _with_likely_year(possible, list(read.values()))
    for text, days in read.items():
        if len({days[each] for each in possible}) > 1:
            choices = " or ".join(f'"{each}" for {days[each]}' for each in possible)
            raise PricesError(f"{where(text)}, and no row settles the order. Set `date_order` to {choices}.")
    return texts.replace_strict({text: f"{days[possible[0]]:%Y%m%d}" for text, days in read.items()})


def _with_likely_year(possible: list[DateOrder], read: list[dict[DateOrder, date]]) -> list[DateOrder]:
    """15.03.20 could start with its year, but daily prices read in the wrong order are strewn over many more years."""
    years = {order: len({days[order].year for days in read}) for order in possible}
    return [order for order in possible if years[order] < 2 * min(years.values())]
