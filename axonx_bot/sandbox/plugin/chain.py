"""The research chain's backtest, and a composite that runs the whole chain."""

from collections.abc import Callable, Iterable

from axonx.task.builtins.stock.backtest import BaseStockBacktestTask, StockBacktestInput
from axonx.task.core import BaseInputParams
from axonx.task.core.composite import BaseCompositeTask
from pydantic import Field


class ModelBacktestInput(StockBacktestInput):
    top_ns: list[int] = Field(default=[5, 10], description="Portfolio sizes to evaluate.")


class BacktestModel(BaseStockBacktestTask):
    """Backtest a model's predictions with AxonX's stock engine. `source_tasks` needs a `predict_returns` Task."""

    input_cls = ModelBacktestInput


class ChainInput(BaseInputParams):
    days: int = Field(default=500, description="Trading days to simulate. The backtest covers the last 60%.")
    seed: int = Field(default=7, description="The same seed gives the same market.")
    epochs: int = Field(default=60, description="Passes over the training data.")
    holding_days: int = Field(default=1, description="Trading days for which the backtest holds each stock.")


class ResearchChain(BaseCompositeTask):
    """Build a dataset, analyse its factors, fit a model, predict and backtest. Each step is a Task of its own."""

    input_cls = ChainInput
    input_params: ChainInput

    def build_task_steps(self) -> Iterable[Callable[[], None]]:
        yield self.run_chain

    def run_chain(self) -> None:
        inputs = self.input_params
        dataset = self.run_task("build_dataset", days=inputs.days, seed=inputs.seed)
        self.run_task("analyze_factors", source_tasks=dataset.task_id)
        model = self.run_task("fit_model", source_tasks=dataset.task_id, epochs=inputs.epochs)
        predictions = self.run_task("predict_returns", source_tasks=model.task_id)
        self.run_task("backtest_model", source_tasks=predictions.task_id, holding_days=inputs.holding_days)
