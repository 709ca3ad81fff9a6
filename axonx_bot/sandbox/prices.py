"""Synthetic stock prices whose truth is known, for the demo, the tests and the benchmarks."""

from datetime import date

import numpy as np
import polars as pl
from numpy.typing import NDArray

MARKET_DRIFT, MARKET_NOISE, OWN_NOISE = 0.0005, 0.009, 0.015
BETAS = (0.7, 1.5)
WEEK, MONTH, YEAR = 5, 21, 252


def synthetic_prices(
    stocks: int = 30,
    days: int = 500,
    seed: int = 0,
    *,
    gaps: float = 0.0,
    late: float = 0.0,
    delisted: float = 0.0,
    reversal: float = 0.0,
    momentum: float = 0.0,
    start: date = date(2015, 1, 5),
) -> pl.DataFrame:
    """Gives date, symbol, open, high, low, close and volume on weekdays, in a market that gains about 13% a year.

    `gaps` is the share of quotes that are missing, and `late` and `delisted` are shares of the stocks. `reversal` is
    the daily return that a stock gains for each standard deviation by which it lagged the others over the last week.
    `momentum` is the same for leading them over the year up to a month ago. With neither, nothing predicts alpha.
    """
    chance = np.random.default_rng(seed)
    # The market's mean is fixed, so that it rises whatever the seed.
    market = chance.normal(0, MARKET_NOISE, (days, 1))
    market += MARKET_DRIFT - market.mean()
    own = chance.normal(0, OWN_NOISE, (days, stocks))
    if reversal or momentum:
        _plant(own, reversal, momentum)
    close = chance.uniform(20, 200, stocks) * np.cumprod(1 + market * chance.uniform(*BETAS, stocks) + own, axis=0)
    opening = np.vstack([close[:1], close[:-1]]) * (1 + chance.normal(0, 0.004, close.shape))
    fields = {
        "open": opening,
        "high": np.maximum(opening, close) * (1 + chance.exponential(0.005, close.shape)),
        "low": np.minimum(opening, close) / (1 + chance.exponential(0.005, close.shape)),
        "close": close,
    }
    volume = chance.lognormal(chance.uniform(12, 15, stocks), 0.4, close.shape).astype(np.int64)
    day, stock = np.nonzero(_quoted(chance, stocks, days, gaps, late, delisted))
    return pl.DataFrame(
        {
            "date": np.busday_offset([start], np.arange(days), roll="forward")[day],
            "symbol": pl.Series([f"S{number + 1:04}" for number in range(stocks)]).gather(stock),
            **{name: values[day, stock].round(4) for name, values in fields.items()},
            "volume": volume[day, stock],
        }
    )


def _plant(own: NDArray[np.float64], reversal: float, momentum: float) -> None:
    """Adds the edges to each day's own returns, from the days before it."""
    total = np.zeros((len(own) + 1, own.shape[1]))
    for day in range(len(own)):
        if day >= WEEK:
            own[day] -= reversal * _standardised(total[day] - total[day - WEEK])
        if day >= YEAR:
            own[day] += momentum * _standardised(total[day - MONTH] - total[day - YEAR])
        total[day + 1] = total[day] + own[day]


def _standardised(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return (values - values.mean()) / values.std()


def _quoted(
    chance: np.random.Generator, stocks: int, days: int, gaps: float, late: float, delisted: float
) -> NDArray[np.bool_]:
    """Late listings come in the first half of the days, and delistings in the second."""
    first, end = np.zeros(stocks), np.full(stocks, days)
    for bounds, share, (low, high) in ((first, late, (0.1, 0.45)), (end, delisted, (0.55, 0.9))):
        chosen = chance.choice(stocks, round(share * stocks), replace=False)
        bounds[chosen] = (days * chance.uniform(low, high, len(chosen))).astype(int)
    day = np.arange(days)[:, None]
    is_end = (day == first) | (day == end - 1)
    quoted: NDArray[np.bool_] = (day >= first) & (day < end) & (is_end | (chance.random((days, stocks)) >= gaps))
    return quoted
