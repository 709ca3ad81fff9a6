"""A Task whose output and log are as large as its caller wants."""

from typing import Any, Literal

from axonx.task.core import BaseInputParams, BaseOutputParams, BaseTask


class BulkyInput(BaseInputParams):
    megabytes: int
    shape: Literal["text", "numbers"]


class BulkyOutput(BaseOutputParams):
    scores: Any


class Bulky(BaseTask):
    """Write 5 MB of log, and return the output."""

    input_cls = BulkyInput
    output_cls = BulkyOutput

    def build_task_steps(self):
        yield self.write_log

    def write_log(self):
        self.logger.info("read /srv/data/prices.csv, 1000 rows\n" * 140_000)

    def build_output_params(self):
        size = self.input_params.megabytes * 2**20
        if self.input_params.shape == "text":
            return BulkyOutput(scores="a b/c 0.25, " * (size // 12))
        return BulkyOutput(scores=[0.12345678901234567] * (size // 20))
