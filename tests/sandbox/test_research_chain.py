"""The sandbox's research chain, as AxonX runs it."""

import json

from axonx_bot.sandbox.plugin.dataset import FACTORS


def test_each_step_reads_the_one_before_it(research):
    steps = [research.dataset, research.factors, research.model, research.predictions, research.backtest]
    assert [child["task_id"] for child in research.status(research.chain)["children"]] == steps
    sources = [research.status(step)["input_params"]["source_tasks"] for step in steps]
    assert sources == ["", research.dataset, research.dataset, research.model, research.predictions]


def test_the_model_learns_the_planted_factors_and_is_tested_on_days_it_has_not_seen(research):
    model = json.loads(research.path(research.model, "model").read_text())
    assert all(model["weights"][name] * FACTORS[name][0] > 0 for name in ("momentum", "reversal", "value"))
    daily = research.table(research.backtest, "all_daily")
    assert daily["trade_date"].min() > model["last_date_seen"]
    assert daily["rank_ic"].mean() > 0.03
