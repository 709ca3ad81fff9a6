"""The sandbox's research chain, run once on the shared service for every test that reads results."""

import time
from dataclasses import dataclass

import polars as pl
import pytest

from axonx_bot.sandbox.service import ScratchService

NAME = "shared"


@dataclass(frozen=True)
class Research:
    """The IDs of finished Tasks, which tests only read. The backtest has Top 5 and Top 10, over 300 days."""

    service: ScratchService
    chain = f"composite#research_chain#{NAME}"
    dataset = f"etl#build_dataset#{NAME}"
    factors = f"analysis#analyze_factors#{NAME}"
    model = f"train#fit_model#{NAME}"
    predictions = f"predict#predict_returns#{NAME}"
    backtest = f"backtest#backtest_model#{NAME}"

    def status(self, task_id):
        return self.service.call("status", task_id=task_id)

    def path(self, task_id, artifact):
        status = self.status(task_id)
        inside = status["output_params"]["artifacts"][artifact]["path"]
        return self.service.workspace / status["task_type"] / task_id / inside

    def table(self, task_id, artifact):
        """Read from the file itself, to check a figure another way than the bot computes it."""
        path = self.path(task_id, artifact)
        return pl.read_csv(path) if path.suffix == ".csv" else pl.read_parquet(path)

    def run(self, task, **inputs):
        """Run a Task to its end, whichever way, and give its ID."""
        task_id = self.service.call("submit", task=task, **inputs)["task_id"]
        while self.status(task_id)["state"] in ("queued", "running"):
            time.sleep(0.1)
        return task_id


@pytest.fixture(scope="session")
def research(axonx):
    research = Research(axonx)
    status = research.status(research.run("research_chain", task_name=NAME))
    assert status["state"] == "succeeded", status["error"]
    return research
