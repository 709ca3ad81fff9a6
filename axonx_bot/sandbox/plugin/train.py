"""A quick Task whose inputs have one of each kind of field that a form must draw."""

from collections.abc import Callable, Iterable
from enum import StrEnum

from axonx.enums import TaskType
from axonx.task.core import BaseInputParams, BaseOutputParams, BaseTask
from pydantic import BaseModel, ConfigDict, Field, field_validator


class Model(StrEnum):
    LINEAR = "linear"
    LIGHTGBM = "lightgbm"
    MLP = "mlp"


class Validation(BaseModel):
    model_config = ConfigDict(extra="forbid")

    folds: int = Field(default=5, ge=2, description="Number of walk-forward folds.")
    gap_days: int = Field(default=1, ge=0, description="Days left out between training and validation.")


class TrainInput(BaseInputParams):
    epochs: int = Field(default=10, ge=1, le=1000, description="Passes over the data.")
    learning_rate: float = Field(default=0.01, gt=0, description="Step size.")
    model: Model = Field(default=Model.LIGHTGBM, description="Model family.")
    early_stopping: bool = Field(default=True, description="Stop when validation stops improving.")
    features: list[str] = Field(default=["momentum", "value"], description="Feature columns.")
    comment: str | None = Field(default=None, description="Why this run was made.")
    validation: Validation = Field(default=Validation(), description="How the model is scored.")

    @field_validator("features")
    @classmethod
    def refuse_repeats(cls, features: list[str]) -> list[str]:
        """A rule that the JSON schema does not show, so only the service can apply it."""
        if len(set(features)) != len(features):
            raise ValueError("features must not repeat")
        return features


class TrainOutput(BaseOutputParams):
    model: Model
    epochs: int
    loss: float


class Train(BaseTask):
    """Pretend to train a stock-ranking model. Ends at once."""

    task_type = TaskType.TRAIN
    input_cls = TrainInput
    output_cls = TrainOutput
    input_params: TrainInput

    def build_task_steps(self) -> Iterable[Callable[[], None]]:
        yield self.fit

    def fit(self) -> None:
        inputs = self.input_params
        self.state["loss"] = round(1 / (1 + inputs.epochs * inputs.learning_rate), 4)
        self.logger.info(f"Trained {inputs.model} for {inputs.epochs} epochs, loss={self.state['loss']}")

    def build_output_params(self) -> TrainOutput:
        return TrainOutput(model=self.input_params.model, epochs=self.input_params.epochs, loss=self.state["loss"])
