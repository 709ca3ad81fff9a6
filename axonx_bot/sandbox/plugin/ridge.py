"""The research chain's training: a ridge regression, fitted by gradient descent so that it has a curve."""

import json
from collections.abc import Callable, Iterable

import numpy as np
import polars as pl
from axonx.enums import TaskType
from axonx.task.builtins.stock.data import stock_protocol
from axonx.task.contracts import BaseTrainOutputParams, BaseTrainTask, TrainingCurve
from axonx.task.core import BaseInputParams
from axonx.task.schemas.model import ModelCollection, ModelMember
from axonx.task.storage.inputs import artifacts
from pydantic import Field

from axonx_bot.sandbox.plugin.dataset import FACTORS, TRADE_TIME, labelled_rows

# Shares of the dataset's days, from its start. The rest is left unseen for the backtest.
TRAINING_ENDS, VALIDATION_ENDS = 0.3, 0.4


class FitInput(BaseInputParams):
    epochs: int = Field(default=60, ge=1, le=1000, description="Passes over the data.")
    learning_rate: float = Field(default=0.05, gt=0, le=0.5, description="Step size.")
    l2: float = Field(default=0.1, ge=0, le=1, description="Penalty on large weights.")


class FitModel(BaseTrainTask):
    """Fit a ridge regression on the first 40% of a dataset's days. `source_tasks` needs a `build_dataset` Task."""

    input_cls = FitInput
    input_params: FitInput

    def build_task_steps(self) -> Iterable[Callable[[], None]]:
        return self.split, self.fit, self.save

    def split(self) -> None:
        returns = pl.col("label_return")
        rows = labelled_rows(self).with_columns(target=((returns - returns.mean()) / returns.std()).over("trade_date"))
        day = pl.col("trade_date").rank("dense")
        share = day / day.max()
        self.state["training"] = rows.filter(share <= TRAINING_ENDS)
        self.state["validation"] = rows.filter(share > TRAINING_ENDS, share <= VALIDATION_ENDS)

    def fit(self) -> None:
        inputs, training, validation = self.input_params, self.state["training"], self.state["validation"]
        x, y = training.select(list(FACTORS)).to_numpy(), training["target"].to_numpy()
        unseen_x, unseen_y = validation.select(list(FACTORS)).to_numpy(), validation["target"].to_numpy()
        weights = np.zeros(len(FACTORS))
        history = []
        for _ in range(inputs.epochs):
            weights -= inputs.learning_rate * (x.T @ (x @ weights - y) / len(y) + inputs.l2 * weights)
            predicted = unseen_x @ weights
            history.append(
                {
                    "train_mse": float(np.mean((x @ weights - y) ** 2)),
                    "valid_mse": float(np.mean((predicted - unseen_y) ** 2)),
                    "valid_ic": float(np.corrcoef(predicted, unseen_y)[0, 1]),
                }
            )
        self.state.update(weights=dict(zip(FACTORS, weights.tolist(), strict=True)), history=history)
        self.logger.info(f"Fitted {len(y)} rows in {inputs.epochs} epochs: {history[-1]}")

    def save(self) -> None:
        weights = self.state["weights"]
        model = {
            "weights": weights,
            "dataset": self.input_params.source_task(TaskType.ETL),
            "last_date_seen": self.state["validation"]["label_target_date"].max(),
        }
        (self.task_dir / "model.json").write_text(json.dumps(model), encoding="utf-8")
        manifest = ModelCollection(
            version=1,
            task_type=TaskType.TRAIN,
            feature_protocol=stock_protocol(trade_time=TRADE_TIME),
            members={"ridge": ModelMember(model_artifact="model", model={"family": "ridge"})},
            artifacts=artifacts(self.task_dir, model=self.task_dir / "model.json"),
        )
        (self.task_dir / "models.json").write_text(manifest.model_dump_json(), encoding="utf-8")
        # The factors have unit variance, so a squared weight is the variance that its factor explains.
        importance = pl.DataFrame({"feature": list(weights), "importance_gain": [w**2 for w in weights.values()]})
        importance.write_csv(self.task_dir / "feature_importance.csv")

    def build_output_params(self) -> BaseTrainOutputParams:
        history = self.state["history"]
        series = {name: [epoch[name] for epoch in history] for name in history[0]}
        return BaseTrainOutputParams(
            train_rows=self.state["training"].height,
            model_name="ridge",
            feature_columns=list(FACTORS),
            target_columns=["label_return"],
            metrics=history[-1],
            parameters=self.input_params.model_dump(exclude={"task_name", "source_tasks"}),
            training_curve=TrainingCurve(
                x=[str(epoch + 1) for epoch in range(len(history))],
                y_left={name: series[name] for name in ("train_mse", "valid_mse")},
                y_right={"valid_ic": series["valid_ic"]},
            ),
            artifacts=artifacts(
                self.task_dir,
                model=self.task_dir / "model.json",
                model_manifest=self.task_dir / "models.json",
                feature_importance=self.task_dir / "feature_importance.csv",
            ),
        )
