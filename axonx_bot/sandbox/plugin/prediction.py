"""The research chain's prediction."""

import json
from collections.abc import Callable, Iterable

import polars as pl
from axonx.enums import TaskType
from axonx.task.builtins.stock.data import SIGNAL_COLUMNS
from axonx.task.contracts import BasePredictOutputParams, BasePredictTask
from axonx.task.storage.artifacts import prediction_protocol
from axonx.task.storage.inputs import artifacts, source_artifact


class PredictReturns(BasePredictTask):
    """Score every stock on the days that a model has not seen. `source_tasks` needs a `fit_model` Task."""

    def build_task_steps(self) -> Iterable[Callable[[], None]]:
        yield self.predict

    def predict(self) -> None:
        training = self.input_params.source_task(TaskType.TRAIN)
        model = json.loads(source_artifact(self, training, "model")[0].read_text(encoding="utf-8"))
        features = pl.read_parquet(source_artifact(self, model["dataset"], "features")[0])
        predictions = features.filter(pl.col("trade_date") > model["last_date_seen"]).with_columns(
            pred=pl.sum_horizontal(pl.col(factor) * weight for factor, weight in model["weights"].items()),
            is_model_candidate=True,
            is_buyable_at_signal=True,
        )
        predictions.select(SIGNAL_COLUMNS).write_parquet(self.task_dir / "predictions.parquet")
        self.state.update(training=training, dataset=model["dataset"], dates=predictions["trade_date"].to_list())

    def build_output_params(self) -> BasePredictOutputParams:
        path, dates = self.task_dir / "predictions.parquet", self.state["dates"]
        return BasePredictOutputParams(
            rows=len(dates),
            date_range={"start": min(dates), "end": max(dates)},
            output_columns=list(SIGNAL_COLUMNS),
            # AxonX's stock engine finds the prices and the labels through `market_source_task`.
            protocol=prediction_protocol(
                TaskType.PREDICT,
                {"task_id": self.state["training"]},
                path,
                dates,
                {"ridge": "pred"},
                market_source_task=self.state["dataset"],
            ),
            artifacts=artifacts(self.task_dir, predictions=path),
        )
