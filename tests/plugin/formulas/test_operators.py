"""Each operator against its definition, and the promise that none reads a later day.

benchmarks/formulas.py compares the same operators with Qlib itself.
"""

import random

import numpy as np
import polars as pl
import pytest

from axonx_bot.plugin.formulas import parse
from axonx_bot.plugin.formulas.panel import Panel
from axonx_bot.plugin.formulas.syntax import LEAST_WINDOW, PARAMETERS, SHARE, WINDOW

DAYS, NAN = 40, np.nan


def panel_rows(seed):
    """Of five stocks, one lists late and one delists. Quotes have gaps, and volumes have ties and zeros."""
    chance, stocks = np.random.default_rng(seed), []
    for number, days in enumerate([range(DAYS)] * 3 + [range(12, DAYS), range(25)]):
        fields = {
            "close": 50 + chance.normal(size=len(days)).cumsum(),
            "volume": chance.integers(0, 4, len(days)) * 1.0,
        }
        gap = np.where(chance.random(len(days)) < 0.15, NAN, 1)
        keys = {"ts_code": f"S{number}", "trade_date": [f"{day:02}" for day in days]}
        stocks.append(pl.DataFrame(keys | {name: values * gap for name, values in fields.items()}))
    return pl.concat(stocks).fill_nan(None)


def computed(rows, text):
    [values] = Panel(rows).values([parse(text)])
    return values.to_numpy()


def known(x):
    return x[~np.isnan(x)]


def line(x):
    return np.polyfit(np.flatnonzero(~np.isnan(x)), known(x), 1)


def paired(x, y):
    both = ~np.isnan(x + y)
    return x[both], y[both]


def skew(x):
    n, z = len(x), (x - x.mean()) / x.std(ddof=1)
    return n / ((n - 1) * (n - 2)) * (z**3).sum()


def kurt(x):
    n, z = len(x), (x - x.mean()) / x.std(ddof=1)
    return (n * (n + 1) / (n - 1) * (z**4).sum() - 3 * (n - 1) ** 2) / ((n - 2) * (n - 3))


# Each takes a window of closes and of volumes, with NaN for a gap.
DEFINITIONS = {
    "Mean($close, 6)": lambda x, y: np.nanmean(x),
    "Sum($close, 6)": lambda x, y: np.nansum(x),
    "Count($close, 6)": lambda x, y: len(known(x)),
    "Std($close, 6)": lambda x, y: known(x).std(ddof=1),
    "Var($close, 6)": lambda x, y: known(x).var(ddof=1),
    "Skew($close, 6)": lambda x, y: skew(known(x)),
    "Kurt($close, 6)": lambda x, y: kurt(known(x)),
    "Max($close, 6)": lambda x, y: np.nanmax(x),
    "Min($close, 6)": lambda x, y: np.nanmin(x),
    "Med($close, 6)": lambda x, y: np.nanmedian(x),
    "Quantile($close, 6, 0.8)": lambda x, y: np.nanquantile(x, 0.8),
    "IdxMax($volume, 6)": lambda x, y: y.argmax() + 1,
    "IdxMin($volume, 6)": lambda x, y: y.argmin() + 1,
    "Rank($volume, 6)": lambda x, y: ((y < y[-1]).sum() + (y <= y[-1]).sum() + 1) / 2 / len(known(y)) + 0 * y[-1],
    "Slope($close, 6)": lambda x, y: line(x)[0],
    "Resi($close, 6)": lambda x, y: x[-1] - np.polyval(line(x), len(x) - 1),
    "Rsquare($close, 6)": lambda x, y: np.corrcoef(paired(x, np.arange(len(x))))[0, 1] ** 2,
    "WMA($close, 6)": lambda x, y: np.nanmean(x * np.arange(1, len(x) + 1) / sum(range(len(x) + 1))),
    "Cov($close, $volume, 6)": lambda x, y: np.cov(paired(x, y))[0, 1],
    "Corr($close, $volume, 6)": lambda x, y: np.corrcoef(paired(x, y))[0, 1] if known(y).std() else NAN,
    "Ref($close, 5)": lambda x, y: x[0] if len(x) == 6 else NAN,
    "Delta($close, 5)": lambda x, y: x[-1] - x[0] if len(x) == 6 else NAN,
}


@pytest.mark.parametrize("text", DEFINITIONS)
def test_an_operator_over_days_sees_only_its_own_stocks_window(text):
    rows, expected = panel_rows(0), []
    least = LEAST_WINDOW.get(parse(text).operator, 0 if text.startswith("Count") else 1)
    for stock in rows.partition_by("ts_code"):
        for end in range(1, stock.height + 1):
            x, y = (stock[name].to_numpy()[:end][-6:] for name in ("close", "volume"))
            expected.append(DEFINITIONS[text](x, y) if len(known(x)) >= least else NAN)
    np.testing.assert_allclose(computed(rows, text), expected, rtol=1e-6, atol=1e-8)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("EMA($close, 3)", [1, 3, 3, 61 / 11]),
        ("Mean($close, 0)", [1, 2.5, 2.5, 11.5 / 3]),
        ("If($close > 2, $close, -1)", [-1, 4, -1, 6.5]),
        ("Greater($close, 2) + Less($close, 2)", [3, 6, NAN, 8.5]),
        ("Sign($close - 4) * Abs(-2) ** 2", [-4, 0, NAN, 4]),
        ("Not($close >= 4) + ($close == 4 | $close < 2)", [2, 1, 1, 0]),
        ("Mean(1 / ($close - 4), 2)", [-1 / 3, -1 / 3, NAN, 0.4]),
        ("Log($close - 3)", [NAN, 0, NAN, np.log(3.5)]),
    ],
)
def test_values_that_can_be_worked_out_by_hand(text, expected):
    rows = pl.DataFrame({"ts_code": "A", "trade_date": list("1234"), "close": [1.0, 4, None, 6.5]})
    np.testing.assert_allclose(computed(rows, text), expected)


def test_an_operator_across_stocks_sees_only_that_days_quoted_stocks():
    closes = [1, 5, 2, 5, 6, 5, None, 5]
    rows = pl.DataFrame({"ts_code": list("AABBCCDD"), "trade_date": list("12") * 4, "close": closes})
    rows = rows.cast({"close": pl.Float64})
    np.testing.assert_allclose(computed(rows, "CSRank($close)")[::2], [1 / 3, 2 / 3, 1, NAN])
    np.testing.assert_allclose(computed(rows, "CSDemean(Greater($close, 0))"), [-2, 0, -1, 0, 3, 0, NAN, 0])
    np.testing.assert_allclose(computed(rows, "CSDemean($close > 1)")[::2], [-2 / 3, 1 / 3, 1 / 3, NAN])
    np.testing.assert_allclose(computed(rows, "CSZScore($close)") * 7**0.5, [-2, NAN, -1, NAN, 3, NAN, NAN, NAN])


def random_formula(chance, operator, depth):
    def argument(parameter, is_first):
        if parameter == WINDOW:
            windows = [days for days in (1, 2, 5, 13, 60) if days >= LEAST_WINDOW.get(operator, 1)]
            return chance.choice(windows + ([] if operator in ("Ref", "Delta", "EMA") else [0]))
        if parameter == SHARE:
            return chance.choice([0, 0.3, 1])
        if depth and chance.random() < 0.6:
            return random_formula(chance, chance.choice(list(PARAMETERS)), depth - 1)
        return chance.choice(["$close", "$volume", *([] if is_first else [0, -2])])

    return f"{operator}({', '.join(str(argument(each, not at)) for at, each in enumerate(PARAMETERS[operator]))})"


def test_cutting_off_later_days_changes_no_earlier_score(pick_seed):
    """Not even in the last bit, since that could break a tie."""
    seed = pick_seed()
    chance, rows, scored = random.Random(seed), panel_rows(seed), 0
    for operator in [*PARAMETERS] * 4:
        text, delay = random_formula(chance, operator, depth=2), chance.randrange(3)
        is_early = rows["trade_date"] <= f"{chance.randrange(DAYS - 1):02}"
        early = Panel(rows.filter(is_early)).scores(parse(text), delay)
        assert early.to_list() == Panel(rows).scores(parse(text), delay).filter(is_early).to_list(), text
        scored += early.drop_nulls().n_unique() > 1
    assert scored > len(PARAMETERS)
