"""What each operator computes, as Qlib does, written as a Polars expression.

A missing value is null. A window counts the market's days, skips what is missing, and starts at one value.
"""

import math
import operator
from collections.abc import Callable
from functools import partial

import polars as pl
from polars import Expr

AGE = pl.col("age")
"""A stock's age is the number of the market's days since its first quote."""
FLAT = 2e-05
"""Qlib gives no correlation for a window whose standard deviation is at most this."""
AGES = 2**32
"""No stock is this old, so one whole number can hold a rank and an age."""

type Operator = Callable[..., Expr]


def _comparison(compare: Callable[[Expr, Expr], Expr]) -> Operator:
    """A comparison with a missing value is false."""
    return lambda x, y: compare(x, y).fill_null(False)


def _differs(x: Expr, y: Expr | int = 0) -> Expr:
    return (x != y).fill_null(True)


def _earlier(x: Expr, days: int) -> Expr:
    return pl.when(days <= AGE).then(x.shift(days))


def _rolling(function: Operator, **options: object) -> Operator:
    return partial(function, min_samples=1, **options)


_sum, _mean = _rolling(Expr.rolling_sum), _rolling(Expr.rolling_mean)
_std, _var = _rolling(Expr.rolling_std), _rolling(Expr.rolling_var)
_min, _max = _rolling(Expr.rolling_min), _rolling(Expr.rolling_max)


def _count(x: Expr, days: int) -> Expr:
    return _sum(x.is_not_null().cast(pl.Int32), days)


def _quantile(x: Expr, days: int, share: float) -> Expr:
    return x.rolling_quantile(share, "linear", days, min_samples=1)


def _rank(x: Expr, days: int) -> Expr:
    """Polars ranks faster without nulls, and a gap that stands above every value changes no value's rank."""
    return pl.when(x.is_not_null()).then(x.fill_null(math.inf).rolling_rank(days, min_samples=1) / _count(x, days))


def _cov(x: Expr, y: Expr, days: int) -> Expr:
    return pl.rolling_cov(x, y, window_size=days, min_samples=2)


def _corr(x: Expr, y: Expr, days: int) -> Expr:
    varies = (_std(x, days) > FLAT) & (_std(y, days) > FLAT)
    return pl.when(varies).then(pl.rolling_corr(x, y, window_size=days, min_samples=2))


def _time(x: Expr) -> Expr:
    return pl.when(x.is_not_null()).then(AGE.cast(pl.Float64))


def _slope(x: Expr, days: int) -> Expr:
    return _cov(x, _time(x), days) / _var(_time(x), days)


def _rsquare(x: Expr, days: int) -> Expr:
    return pl.when(_std(x, days) > FLAT).then(pl.rolling_corr(x, _time(x), window_size=days, min_samples=2) ** 2)


def _residual(x: Expr, days: int) -> Expr:
    return x - _mean(x, days) - _slope(x, days) * (AGE - _mean(_time(x), days))


def _ema(x: Expr, days: float) -> Expr:
    """A number under 1 is the weight of the newest day."""
    return x.ewm_mean(alpha=days if days < 1 else 2 / (days + 1)).forward_fill()


def _length(days: int) -> Expr:
    """A window is shorter than `days` while its stock is young."""
    return (AGE + 1).clip(upper_bound=days)


def _wma(x: Expr, days: int) -> Expr:
    """Qlib divides the weighted mean once more by the number of values."""
    length = _length(days)
    weighted = _sum(x * AGE, days) - (AGE - length) * _sum(x, days)
    return weighted / (length * (length + 1) / 2) / _count(x, days)


def _place_of_min(x: Expr, days: int) -> Expr:
    """Counts from 1 at the window's oldest day. As in Qlib, the first of equals wins, and a gap beats any value."""
    order = x.rank("ordinal").cast(pl.Int64).fill_null(0)
    age_of_min = _min(order * AGES + AGE, days) & (AGES - 1)
    return pl.when(_count(x, days) > 0).then(age_of_min - AGE + _length(days))


ROW_BY_ROW: dict[str, Operator] = {
    "Abs": Expr.abs,
    "Sign": Expr.sign,
    "Log": Expr.log,
    "Add": operator.add,
    "Sub": operator.sub,
    "Mul": operator.mul,
    "Div": operator.truediv,
    "Power": operator.pow,
    "Greater": lambda x, y: pl.when(x >= y).then(x).when(x < y).then(y),
    "Less": lambda x, y: pl.when(x <= y).then(x).when(x > y).then(y),
    "Gt": _comparison(operator.gt),
    "Ge": _comparison(operator.ge),
    "Lt": _comparison(operator.lt),
    "Le": _comparison(operator.le),
    "Eq": _comparison(operator.eq),
    "Ne": _differs,
    "And": lambda x, y: _differs(x) & _differs(y),
    "Or": lambda x, y: _differs(x) | _differs(y),
    "Not": lambda x: ~_differs(x),
    "If": lambda condition, x, y: pl.when(_differs(condition)).then(x).otherwise(y),
    "Ref": _earlier,
    "Delta": lambda x, days: x - _earlier(x, days),
}
OVER_DAYS: dict[str, Operator] = {
    "Mean": _mean,
    "Sum": _sum,
    "Count": _count,
    "Std": _std,
    "Var": _var,
    "Skew": _rolling(Expr.rolling_skew, bias=False),
    "Kurt": _rolling(Expr.rolling_kurtosis, bias=False),
    "Max": _max,
    "Min": _min,
    "Med": _rolling(Expr.rolling_median),
    "Quantile": _quantile,
    "IdxMax": lambda x, days: _place_of_min(-x, days),
    "IdxMin": _place_of_min,
    "Rank": _rank,
    "Slope": _slope,
    "Rsquare": _rsquare,
    "Resi": _residual,
    "EMA": _ema,
    "WMA": _wma,
    "Corr": _corr,
    "Cov": _cov,
}
"""Each of these sees one stock's days, in order. An infinite value counts as missing."""
ACROSS_STOCKS: dict[str, Operator] = {
    "CSRank": lambda x: x.rank() / x.count(),
    "CSZScore": lambda x: pl.when(x.max() > x.min()).then((x - x.mean()) / x.std()),
    "CSDemean": lambda x: x - x.mean(),
}
"""Each of these sees one day's quoted stocks. An infinite value counts as missing."""
