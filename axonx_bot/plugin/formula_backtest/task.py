"""Joins the formula's signals to AxonX's stock backtest."""

from collections.abc import Iterable
from typing import Any

import polars as pl
from axonx.enums import TaskType
from axonx.task.builtins.stock import BaseStockBacktestTask, StockBacktestOutput
from axonx.task.builtins.stock.engine import BacktestResult, run_backtest
from axonx.task.core import TaskStep, parse_source_tasks, task_type_from_id
from axonx.task.storage import read_metadata
from axonx.task.storage.inputs import pin_source_artifacts
from axonx.utils.fs import file_revision

from axonx_bot.plugin.formula_backtest.holdings import Delistings, KeepWhileInTop
from axonx_bot.plugin.formula_backtest.inputs import FormulaInput
from axonx_bot.plugin.formula_backtest.signals import market_until, signals_of, tied_shares, unfilled_days
from axonx_bot.plugin.prices.market import labels_table

ARTIFACTS = ("prices", "market", "calendar")
NEEDS_PRICES = "source_tasks must name one finished import_prices Task, which gives the prices."


class FormulaOutput(StockBacktestOutput):
    """Each mapping has a value for each Top N."""

    prices_id: str | None = None
    """This is the `digest` of the source, which is the same for the same prices."""
    survivors_only: bool = False
    unfilled_days: int = 0
    delisted_holdings: dict[str, int] = {}  # noqa: RUF012
    largest_weights: dict[str, float] = {}  # noqa: RUF012
    tied_shares: dict[str, float] = {}  # noqa: RUF012


class FormulaBacktest(BaseStockBacktestTask):
    """Backtest a stock-ranking idea that is written as a formula, long only. Its source is an import_prices Task."""

    input_cls = FormulaInput  # type: ignore[assignment]
    output_cls = FormulaOutput
    input_params: FormulaInput  # type: ignore[assignment]

    def build_task_steps(self) -> Iterable[TaskStep]:
        yield self.resolve_inputs
        yield self.score
        yield self.calculate
        yield self.write_outputs

    def resolve_inputs(self) -> None:
        sources = parse_source_tasks(self.input_params.source_tasks)
        if [task_type_from_id(source) for source in sources] != [TaskType.ETL]:
            raise ValueError(NEEDS_PRICES)
        metadata = read_metadata(self.source_task_dir(sources[0]) / "metadata.json")
        if not metadata["output_params"]["artifacts"].keys() >= set(ARTIFACTS):
            raise ValueError(NEEDS_PRICES)
        self.state["prices_id"] = metadata["output_params"].get("digest")
        paths = dict(zip(ARTIFACTS, pin_source_artifacts(self, sources[0], *ARTIFACTS), strict=True))
        self.state.update(input_paths=paths, input_revisions={key: file_revision(path) for key, path in paths.items()})

    def score(self) -> None:
        paths = self.state["input_paths"]
        self.state["market"] = market = market_until(pl.scan_parquet(paths["market"]), self.input_params.last_day)
        self.state["signals"] = signals_of(self.input_params, market, pl.scan_parquet(paths["prices"]))

    def market_data(self) -> pl.DataFrame:
        market: pl.DataFrame = self.state.pop("market")
        return market

    def fixed_holding_days(self) -> None:
        return None

    def run_universe(
        self, universe: object, market: pl.DataFrame, calendar: pl.DataFrame, labels: None
    ) -> BacktestResult:
        """The source's own labels know of days after `as_of_date`, so they are made again from the days before."""
        self.state["cutoff"] = cutoff = str(market["trade_date"].max())
        inputs, delistings = self.input_params, Delistings(market)
        policy = KeepWhileInTop(inputs.holding_days)
        signals, config = self.state.pop("signals"), self.engine_config()
        result = run_backtest(
            signals, market, calendar, labels_table(market), config, as_of_date=cutoff, policy=policy, events=delistings
        )
        # The rows without a score were there only for the benchmark.
        result.frames["signals"] = scored = result.frames["signals"].filter("is_model_candidate")
        weights = dict(result.frames["positions"].group_by("top_n").agg(pl.max("weight")).rows())
        self.state["findings"] = {
            "prices_id": self.state["prices_id"],
            "largest_weights": {str(top_n): weights.get(top_n, 0.0) for top_n in inputs.top_ns},
            "unfilled_days": unfilled_days(inputs, market, scored),
            "survivors_only": delistings.are_absent,
            "delisted_holdings": {str(top_n): delistings.counts[top_n] for top_n in inputs.top_ns},
            "tied_shares": {str(top_n): share for top_n, share in tied_shares(scored, inputs.top_ns).items()},
        }
        return result

    def build_output_params(self) -> StockBacktestOutput:
        findings: dict[str, Any] = self.state["findings"]
        return super().build_output_params().model_copy(update=findings)
