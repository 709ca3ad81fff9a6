"""A Task that runs for as long as its caller wants, and reports progress meanwhile."""

import time
from collections.abc import Callable, Iterable

from axonx.task.core import BaseInputParams, BaseOutputParams, BaseTask
from pydantic import Field


class SlowInput(BaseInputParams):
    seconds: float = Field(default=60, ge=0, description="How long to run.")
    until_file: str = Field(default="", description="End as soon as this workspace-relative file exists.")
    fail: bool = Field(default=False, description="Fail at the end.")
    note: str = Field(default="", description="Text to repeat in the log, the error and the outputs.")


class SlowOutput(BaseOutputParams):
    epochs: int
    note: str


class Slow(BaseTask):
    """Pretend to fit a model, one epoch a second."""

    input_cls = SlowInput
    output_cls = SlowOutput
    input_params: SlowInput

    def build_task_steps(self) -> Iterable[Callable[[], None]]:
        return self.load_data, self.fit, self.evaluate

    def load_data(self) -> None:
        self.logger.info("Loaded 1000 rows")
        if self.input_params.note:
            self.logger.info(f"Note: {self.input_params.note}")

    def fit(self) -> None:
        started = time.monotonic()
        epoch = 0
        while (elapsed := time.monotonic() - started) < self.input_params.seconds and not self._released():
            if elapsed >= epoch:
                epoch += 1
                percentage = round(100 * elapsed / self.input_params.seconds, 1)
                loss = round(1 / (1 + epoch), 4)
                self.logger.info(f"epoch={epoch} loss={loss}")
                self.report_progress(percentage)
                # AxonX takes metrics only on a named substep.
                self.report_progress(percentage, name="epochs", state="running", metrics={"epoch": epoch, "loss": loss})
            time.sleep(0.05)
        self.report_progress(100, name="epochs", state="done")
        self.state["epochs"] = epoch

    def evaluate(self) -> None:
        if self.input_params.fail:
            self.logger.warning("The validation loss is not a number")
            raise RuntimeError(f"The model diverged. {self.input_params.note}".strip())
        self.logger.info("The model passed validation")

    def build_output_params(self) -> SlowOutput:
        return SlowOutput(epochs=self.state["epochs"], note=self.input_params.note)

    def _released(self) -> bool:
        name = self.input_params.until_file
        return bool(name) and (self.workspace_path / name).exists()
