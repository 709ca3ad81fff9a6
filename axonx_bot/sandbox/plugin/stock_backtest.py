"""AxonX's own stock backtest engine, run on a seeded synthetic market."""

import random
from collections.abc import Callable, Iterable
from datetime import date, timedelta
from itertools import count, islice

import polars as pl
from axonx.task.builtins.stock.backtest import BaseStockBacktestTask, StockBacktestInput
from axonx.task.builtins.stock.data import KEYS, LABEL_COLUMNS, fixed_labels
from pydantic import Field

FIRST_DAY = date(2024, 1, 2)
STOCKS = 20
SEED = 7


class SyntheticInput(StockBacktestInput):
    days: int = Field(default=120, ge=2, le=5000, description="Trading days to simulate.")
    gaps: bool = Field(default=False, description="Leave one day's quotes out of the market data.")
    top_ns: list[int] = Field(default=[5, 10], description="Portfolio sizes to evaluate.")


class StockBacktest(BaseStockBacktestTask):
    """Backtest a stock-ranking signal on a synthetic market. Needs no input files: it writes its own."""

    input_cls = SyntheticInput
    input_params: SyntheticInput

    def build_task_steps(self) -> Iterable[Callable[[], None]]:
        yield self.write_market
        yield from super().build_task_steps()

    def write_market(self) -> None:
        days = trading_days(self.input_params.days)
        quotes = _simulate(days)
        calendar = pl.DataFrame({"trade_date": days})
        signals = quotes.select(
            *KEYS,
            "pred",
            is_model_candidate=True,
            is_buyable_at_signal=True,
            signal_price="price",
            signal_adjustment_factor=1.0,
        )
        market = quotes.select(
            *KEYS, "price", adjustment_factor=1.0, can_buy=True, can_sell=True, market_status=pl.lit("quoted")
        )
        if self.input_params.gaps:
            market = market.filter(pl.col("trade_date") != days[len(days) // 2])
        # The engine derives its benchmark from the labels.
        labels = fixed_labels(signals, market, calendar).select(LABEL_COLUMNS)
        for name, frame in {"input": signals, "market": market, "calendar": calendar, "labels": labels}.items():
            path = self.task_dir / f"{name}.parquet"
            frame.write_parquet(path)
            setattr(self.input_params, f"{name}_file", path)
        self.logger.info(f"Simulated {STOCKS} stocks for {len(days)} days")


def trading_days(number: int) -> list[str]:
    days = (FIRST_DAY + timedelta(offset) for offset in count())
    return list(islice((f"{day:%Y%m%d}" for day in days if day.weekday() < 5), number))


def _simulate(days: list[str]) -> pl.DataFrame:
    """Prices that follow the market and their own noise, and a prediction with an edge a little above the fees."""
    chance = random.Random(SEED)
    prices = {f"{600000 + number}.SH": chance.uniform(10, 80) for number in range(STOCKS)}
    rows = []
    for day in days:
        market_move = chance.gauss(0.0003, 0.008)
        for code, price in prices.items():
            prediction = chance.gauss(0, 1)
            rows.append((day, "1500", code, price, prediction))
            prices[code] = price * (1 + market_move + 0.003 * prediction + chance.gauss(0, 0.014))
    return pl.DataFrame(rows, schema=[*KEYS, "price", "pred"], orient="row")
