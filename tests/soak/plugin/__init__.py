"""A Task that leaves a line for each run. AxonX's own records cannot count runs: a name's next run erases them."""

import json
import time

from axonx.task.core import BaseInputParams, BaseOutputParams, BaseTask


def note(task, file_name, event, **more):
    record = {"event": event, "at": time.time(), **task.input_params.model_dump(mode="json"), **more}
    with (task.workspace_path / file_name).open("a") as file:
        file.write(json.dumps(record) + "\n")


class TallyInput(BaseInputParams):
    mark: str
    seconds: float = 0
    file: str = ""


class Tally(BaseTask):
    """Write the mark down, then wait."""

    input_cls = TallyInput
    output_cls = BaseOutputParams
    file_name = "tally.txt"

    def build_task_steps(self):
        yield self.tally

    def tally(self):
        with (self.workspace_path / self.file_name).open("a") as file:
            file.write(f"{self.input_params.mark}\n")
        if self.input_params.file:
            path = self.resolve_workspace_path(self.input_params.file)
            note(self, "files.jsonl", "read", text=path.read_text() if path.exists() else None)
        time.sleep(self.input_params.seconds)

    def build_output_params(self):
        return BaseOutputParams()


class Tick(Tally):
    """The Task of a schedule, whose mark is the same in each run."""

    file_name = "ticks.txt"


class PartInput(BaseInputParams):
    mark: str
    part: str
    seconds: float = 0
    fail: bool = False


class Part(Tally):
    """A step of a plan, which writes down when it starts and when it succeeds."""

    input_cls = PartInput

    def tally(self):
        note(self, "parts.jsonl", "start")
        time.sleep(self.input_params.seconds)
        if self.input_params.fail:
            raise RuntimeError("As it was asked to")
        note(self, "parts.jsonl", "end")
