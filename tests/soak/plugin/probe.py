"""The trial of a study, and the run that opens its holdout."""

from axonx_bot.sandbox.plugin.stock_backtest import StockBacktest, SyntheticInput

from . import note

FAILING_KNOB = 3


class ProbeInput(SyntheticInput):
    mark: str
    knob: int = 1


class Probe(StockBacktest):
    """A backtest that writes down when it starts and when it has its figures. It takes values out of bounds too."""

    input_cls = ProbeInput

    def build_task_steps(self):
        yield self.note_start
        yield from super().build_task_steps()
        yield self.note_end

    def note_start(self):
        note(self, "probes.jsonl", "start")
        if self.input_params.knob == FAILING_KNOB:
            raise RuntimeError("This knob always fails")

    def note_end(self):
        note(self, "probes.jsonl", "end")
