"""Says which column of a price file holds what."""

import re
from collections.abc import Mapping
from unicodedata import normalize

from axonx_bot.plugin.prices.problems import PricesError, listed, shown

# Where a file has two headers of one field, the earlier one here wins.
USUAL_HEADERS = {
    "date": "tradedate date tradingdate tradingday tradeday datetime timestamp dates datadate pricedate trddt datum "
    "交易日期 日期 交易日 交易时间 时间",
    "symbol": "tscode symbol ticker code stockcode stocksymbol tickersymbol instrument stock security asset secid "
    "orderbookid windcode stkcd permno isin 股票代码 证券代码 代码 股票 证券 标的 "
    "name 股票名称 证券简称 股票简称 名称",
    "close": "close closeprice closingprice closelast pxlast last lastprice clsprc price 收盘价 收盘 今收 价格",
    "open": "open openprice openingprice pxopen opnprc 开盘价 开盘 今开",
    "high": "high highprice pxhigh hiprc 最高价 最高",
    "low": "low lowprice pxlow loprc 最低价 最低",
    "vwap": "vwap avgprice averageprice 成交均价 均价",
    "pre_close": "preclose prevclose previousclose 前收盘价 前收盘 昨收价 昨收",
    "volume": "volume vol pxvolume 成交量 成交股数",
    "amount": "amount money dollarvolume 成交额 成交金额",
    "adj_close": "adjclose adjustedclose closeadj closeadjusted adjcloseprice adjustedcloseprice adjprice adjusted "
    "closehfq closeqfq 后复权收盘价 收盘价后复权 复权收盘价 前复权收盘价 收盘价前复权 后复权价 前复权价 复权价",
    "adj_factor": "adjfactor adjustmentfactor adjustfactor factor 复权因子 后复权因子 前复权因子",
    "up_limit": "uplimit highlimit limitup 涨停价",
    "down_limit": "downlimit lowlimit limitdown 跌停价",
}
_FIELD_OF = {
    header: (field, rank) for field, headers in USUAL_HEADERS.items() for rank, header in enumerate(headers.split())
}
_UNIT = re.compile(r"\(.*?\)|\[.*?\]")


def folded(header: str) -> str:
    return normalize("NFKC", header).casefold().strip()


def usual_field(header: str) -> tuple[str, int] | None:
    """Gives the field, and the header's rank among its names. A unit, as in "Close (USD)", is ignored."""
    spellings = (re.sub(r"[\W_]", "", text) for text in (folded(header), _UNIT.sub("", folded(header))))
    return next((_FIELD_OF[spelling] for spelling in spellings if spelling in _FIELD_OF), None)


def field_name(header: str) -> str:
    """Gives the name by which a formula can read a further column."""
    name = re.sub(r"\W+", "_", folded(header)).strip("_")
    return f"x{name}" if name[:1].isdigit() else name


def is_row_counter(header: str) -> bool:
    """pandas and R write their row numbers under no name, and pandas names such a column when it reads it back."""
    return bool(re.fullmatch(r"|unnamed: \d+|__index_level_\d+__|index|#|序号", folded(header)))


def find_fields(headers: Mapping[str, str], given: Mapping[str, str]) -> dict[str, str]:
    """Gives the column of each field. `headers` has each column's header, and `given` is the input `columns`."""
    by_header = {folded(header): column for column, header in headers.items()}
    fields = {}
    for field, header in given.items():
        if folded(header) not in by_header and folded(field) in by_header and header in USUAL_HEADERS:
            field, header = header, field
        if folded(header) not in by_header:
            raise PricesError(f"`columns` names {shown(header)}, but the headers are {listed([*headers.values()])}.")
        fields[usual[0] if (usual := usual_field(field)) else field_name(field)] = by_header[folded(header)]
    known = sorted((usual, column) for column, header in headers.items() if (usual := usual_field(header)))
    for (field, _), column in known:
        if column not in fields.values():
            fields.setdefault(field, column)
    return fields
