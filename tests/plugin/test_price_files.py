"""Price files as people save them give the same prices as a clean one, or a message with the row and the cure."""

import gzip
import re
from datetime import date, datetime
from io import BytesIO

import polars as pl
import pytest
from openpyxl import Workbook

from axonx_bot.plugin.prices.cells import read_cells
from axonx_bot.plugin.prices.problems import PricesError
from axonx_bot.plugin.prices.quotes import QuoteReader

CLEAN = """date,symbol,close
2020-03-12,000001,1234.5
2020-03-12,600000,9.25
2020-03-13,000001,1240
2020-03-13,600000,9.5
"""
WIDE = "Date,000001,600000\n2020-03-12,1234.5,9.25\n2020-03-13,1240,9.5\n"
PRICES = [
    ("000001", "20200312", 1234.5),
    ("000001", "20200313", 1240.0),
    ("600000", "20200312", 9.25),
    ("600000", "20200313", 9.5),
]
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
CHINESE = CLEAN.replace(HEADER, "交易日期,股票代码,收盘价（元）\n")
TABLE = pl.read_csv(CLEAN.encode(), schema={"date": pl.Date, "symbol": pl.String, "close": pl.Float64})


def dated(spelling, text=CLEAN):
    return re.sub(r"2020-03-(\d\d)", spelling, text)


def parquet(table):
    table.write_parquet(data := BytesIO())
    return data.getvalue()


def workbook(*titles):
    """Excel holds 000001 as a number with a format, and the first sheet holds no prices."""
    book = Workbook()
    book.active.append(["Read me", "Closing prices"])
    for title in titles:
        sheet = book.create_sheet(title)
        for row in (["Prices"], [], ["Date", "Code", "Close"]):
            sheet.append(row)
        for symbol, day, close in PRICES:
            sheet.append([datetime.strptime(day, "%Y%m%d"), int(symbol), close])
            sheet.cell(sheet.max_row, 2).number_format = "000000"
    book.save(data := BytesIO())
    return data.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, columns=None, date_order=None, decimal=None, sheet=None):
        (path := tmp_path / "prices").write_bytes(content.encode() if isinstance(content, str) else content)
        cells = read_cells(path, (columns or {}).values(), sheet)
        return QuoteReader(cells, columns or {}, date_order, decimal).read()

    return read


def closes(quotes):
    return quotes.table.select("ts_code", "trade_date", "close").rows()


SAME = {
    "clean": CLEAN,
    "tabs in UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "a BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "a decimal comma": CLEAN.replace(",", ";")
    .replace("1234.5", "1.234,5")
    .replace("9.", "9,")
    .replace("1240", "1.240"),
    "thousands and dollars": CLEAN.replace("1234.5", '"$1,234.50"').replace("1240", '"1,240"'),
    "GBK": CHINESE.encode("gbk"),
    "GBK with little Chinese": (CHINESE + "".join(ROWS) * 3000).encode("gbk"),
    "newest first": HEADER + "".join(reversed(ROWS)),
    "a title and a footer": f"Prices, daily\nDate:,2020-03-14\n\n{CLEAN}\n,,\nSource: a vendor\n",
    "two files joined": CLEAN + CLEAN,
    "spaces and capitals": CLEAN.replace(HEADER, "TRADE_DATE,Ticker,Close Price\n").replace(",", " , "),
    "guarded symbols": CLEAN.replace("000001", '="000001"').replace("600000", "'600000"),
    "compact dates": dated(r"202003\1"),
    "day first": dated(r"\1/03/2020"),
    "month first": dated(r"3/\1/20"),
    "a short year last": dated(r"\1.03.20"),
    "a short year first": dated(r"20/03/\1"),
    "named months": dated(r'"Mar \1, 2020"'),
    "Chinese dates": dated(r"2020年3月\1日"),
    "a time and a zone": dated(r"2020-03-\1 00:00:00+08:00"),
    "Excel's day numbers": CLEAN.replace("2020-03-12", "43902").replace("2020-03-13", "43903"),
    "wide": WIDE,
    "wide from pandas": WIDE.removeprefix("Date") + "2020-03-16,,NaN\n",
    "wide from yfinance": "Price,Close,Close\nTicker,000001,600000\nDate,,\n" + WIDE.partition("\n")[2],
    "wide with remarks": WIDE.replace("\n", ",seen\n"),
    "gzip": gzip.compress(CLEAN.encode()),
    "xlsx": workbook("Prices"),
    "Parquet": parquet(TABLE.with_columns(tags=[1, 2])),
    "Parquet with a zone": parquet(
        TABLE.with_columns(pl.col("date").cast(pl.Datetime).dt.replace_time_zone("Asia/Shanghai"))
    ),
    "wide Parquet from pandas": parquet(
        pl.DataFrame({"000001": [1234.5, 1240], "600000": [9.25, 9.5]}).with_columns(
            __index_level_0__=pl.date_range(date(2020, 3, 12), date(2020, 3, 13))
        )
    ),
}


@pytest.mark.parametrize("name", SAME)
def test_a_file_gives_the_same_prices_however_it_was_saved(read, name):
    assert closes(read(SAME[name])) == PRICES


AMBIGUOUS_DATES = CLEAN.replace("2020-03-12", "03/04/2020").replace("2020-03-13", "03/05/2020")
AMBIGUOUS_NUMBERS = 'date,A\n2020-03-12,"1,234"\n2020-03-13,"1,240"\n'
UNUSUAL = CLEAN.replace(HEADER, "when,what,px\n")
REFUSED = [
    (AMBIGUOUS_DATES, r'Row 2 has "03/04/2020".*`date_order` to "dmy" for 2020-04-03 or "mdy" for 2020-03-04'),
    (dated(r"\1/03/2020") + "03/16/2020,600000,9\n", r'Row 6 has "03/16/2020".*Write every date alike'),
    (CLEAN + "2020-02-30,600000,9\n", r'Row 6 has "2020-02-30" for its date'),
    (AMBIGUOUS_NUMBERS, r'Row 2 has "1,234".*Set `decimal`'),
    ("Title\n\n" + CLEAN + "\n2020-03-12,600000,9.3\n", r'Rows 5 and 9 give "600000" different values on 20200312'),
    (CLEAN.replace("9.5", "9,5"), r"Row 5 has more cells than the header's 3"),
    (CLEAN.replace("9.5", "#DIV/0!"), r'Row 5 has "#DIV/0!" under "close"'),
    (CLEAN.replace("9.5", '"9,5"'), r'Row 5 has "9,5" under "close". Write a number such as 12.5'),
    (CLEAN.replace("9.5", "-0.02"), r'Row 5 gives "600000" a close of -0.02'),
    (CLEAN.replace("9.25", '"9.25'), r"Row 3 has"),
    (CLEAN + "2020-03-16,,9\n", r"Row 6 has a price but no symbol"),
    ("Date,Open,Close\n2020-03-12,1,2\n2020-03-13,2,3\n", r"known as the symbol.*must hold several.*`columns`"),
    (UNUSUAL, r"Rows 2 and 3 .*`columns`"),
    (WIDE.replace("600000", "000001"), r'Two columns have the header "000001"'),
    ("".join(ROWS), "no header"),
    ("", "no header"),
    (workbook("2019", "2020"), r'"2019", "2020" all hold dates. Set `sheet`'),
    (workbook("Prices")[:900], "damaged workbook"),
    (gzip.compress(CLEAN.encode())[:40], "gzip file is damaged"),
    (parquet(TABLE)[:200], "damaged or cut short"),
    (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "not CSV"),
]


@pytest.mark.parametrize(("content", "message"), REFUSED, ids=[message[:30] for _, message in REFUSED])
def test_what_cannot_be_read_for_certain_is_refused_with_the_row_and_the_cure(read, content, message):
    with pytest.raises(PricesError, match=message):
        read(content)


def test_each_cure_works(read):
    assert [day for _, day, _ in closes(read(AMBIGUOUS_DATES, date_order="dmy"))][:2] == ["20200403", "20200503"]
    assert [closes(read(AMBIGUOUS_NUMBERS, decimal=mark))[0][2] for mark in ".,"] == [1234, 1.234]
    assert closes(read(workbook("2019", "2020"), sheet="2020")) == PRICES
    assert closes(read(UNUSUAL, {"date": "When", "symbol": "what", "close": "px"})) == PRICES
    assert closes(read(UNUSUAL, {"what": "symbol", "px": "close"})) == PRICES


def test_further_numbers_become_fields_and_the_rest_is_named(read):
    quotes = read(
        ",date,symbol,name,close,P/E Ratio,换手率,52w high,sector\n"
        "0,2020-03-12,NA,National,10,n/a,1.5%,12,Banks\n"
        "1,2020-03-13,NA,National,,8,2%,12,Banks\n"
    )
    assert quotes.table.to_dicts() == [
        {"ts_code": "NA", "trade_date": "20200312", "close": 10, "p_e_ratio": None, "换手率": 0.015, "x52w_high": 12}
    ]
    assert (quotes.ignored_columns, +quotes.skipped_rows) == (["name", "sector"], {"no_price": 1})


def test_symbols_that_read_like_headers_are_stocks_in_a_wide_file(read):
    quotes = read(",LOW,OPEN,DAY\n2020-03-12,1,2,3\n2020-03-13,1,2,3\n")
    assert quotes.table["ts_code"].unique().sort().to_list() == ["DAY", "LOW", "OPEN"]
