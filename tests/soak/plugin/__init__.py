"""A Task that leaves a line for each run. AxonX's own records cannot count runs: a name's next run erases them."""

import time

from axonx.task.core import BaseInputParams, BaseOutputParams, BaseTask


class TallyInput(BaseInputParams):
    mark: str
    seconds: float = 0


class Tally(BaseTask):
    """Write the mark down, then wait."""

    input_cls = TallyInput
    output_cls = BaseOutputParams

    def build_task_steps(self):
        yield self.tally

    def tally(self):
        with (self.workspace_path / "tally.txt").open("a") as file:
            file.write(f"{self.input_params.mark}\n")
        time.sleep(self.input_params.seconds)

    def build_output_params(self):
        return BaseOutputParams()
