"""The research chain's ETL: a seeded synthetic market in which some factors really do predict returns."""

from collections.abc import Callable, Iterable

import numpy as np
import polars as pl
from axonx.enums import TaskType
from axonx.task.builtins.stock.data import KEYS, fixed_labels
from axonx.task.contracts import BaseETLOutputParams, BaseETLTask
from axonx.task.core import BaseInputParams, BaseTask
from axonx.task.storage.inputs import artifacts, source_artifact
from pydantic import Field

from axonx_bot.sandbox.plugin.stock_backtest import trading_days

# For each factor: the next day's return for one standard deviation of it, and how much of it lasts a day.
FACTORS = {
    "momentum": (0.0010, 0.95),
    "reversal": (-0.0008, 0.30),
    "value": (0.0006, 0.98),
    "quality": (0.0004, 0.98),
    "volatility": (-0.0003, 0.90),
    "size": (0.0, 0.99),
    "liquidity": (0.0, 0.80),
    "sentiment": (0.0, 0.50),
}
TRADE_TIME = "1500"


class DatasetInput(BaseInputParams):
    days: int = Field(default=500, ge=40, le=5000, description="Trading days to simulate.")
    stocks: int = Field(default=30, ge=10, le=500, description="Stocks in the market.")
    seed: int = Field(default=7, ge=0, description="The same seed gives the same market.")


class BuildDataset(BaseETLTask):
    """Simulate prices, eight factors and next-day returns. The first step of the research chain."""

    # The contract's own inputs ask for a folder of source data, and a simulation reads none.
    input_cls = DatasetInput  # type: ignore[assignment]
    input_params: DatasetInput

    def build_task_steps(self) -> Iterable[Callable[[], None]]:
        yield self.simulate

    def simulate(self) -> None:
        days = trading_days(self.input_params.days)
        quotes = _simulate(days, self.input_params.stocks, self.input_params.seed)
        features = quotes.select(*KEYS, *FACTORS, signal_price="price", signal_adjustment_factor=1.0)
        market = quotes.select(
            *KEYS, "price", adjustment_factor=1.0, can_buy=True, can_sell=True, market_status=pl.lit("quoted")
        )
        calendar = pl.DataFrame({"trade_date": days})
        labels = fixed_labels(features, market, calendar)
        for name, frame in {"features": features, "market": market, "calendar": calendar, "labels": labels}.items():
            frame.write_parquet(self.task_dir / f"{name}.parquet")
        self.state["days"] = days
        self.logger.info(f"Simulated {self.input_params.stocks} stocks for {len(days)} days")

    def build_output_params(self) -> BaseETLOutputParams:
        days = self.state["days"]
        return BaseETLOutputParams(
            rows=len(days) * self.input_params.stocks,
            date_range={"start": days[0], "end": days[-1]},
            feature_columns=list(FACTORS),
            label_columns=["label_return"],
            artifacts=artifacts(self.task_dir, **{path.stem: path for path in self.task_dir.glob("*.parquet")}),
        )


def labelled_rows(task: BaseTask) -> pl.DataFrame:
    """The factors of the Task's ETL source, each row with its next day's return, by date."""
    source = task.input_params.source_task(TaskType.ETL)
    features, labels = (pl.read_parquet(source_artifact(task, source, name)[0]) for name in ("features", "labels"))
    return features.join(labels.filter("label_valid"), on=list(KEYS)).sort(KEYS)


def _simulate(days: list[str], stocks: int, seed: int) -> pl.DataFrame:
    chance = np.random.default_rng(seed)
    premium, persistence = np.array(list(FACTORS.values())).T
    exposures = chance.normal(size=(len(days), stocks, len(FACTORS)))
    for day in range(1, len(days)):
        exposures[day] = persistence * exposures[day - 1] + np.sqrt(1 - persistence**2) * exposures[day]
    market = chance.normal(0.0005, 0.008, (len(days), 1))
    next_returns = market + exposures @ premium + chance.normal(0, 0.018, (len(days), stocks))
    prices = np.cumprod(np.vstack([chance.uniform(10, 80, stocks), 1 + next_returns[:-1]]), axis=0)
    return pl.DataFrame(
        {
            "trade_date": np.repeat(days, stocks),
            "ts_code": [f"{600000 + number}.SH" for number in range(stocks)] * len(days),
            "price": prices.ravel(),
            **{name: exposures[:, :, index].ravel() for index, name in enumerate(FACTORS)},
        }
    ).with_columns(trade_time=pl.lit(TRADE_TIME))
