"""Verdicts on real runs of AxonX's stock engine, as they arrive in a thread."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from axonx.task.builtins.stock.data import KEYS, LABEL_COLUMNS, fixed_labels

from axonx_bot.features.alerts import alerter
from axonx_bot.sandbox.plugin.stock_backtest import trading_days
from axonx_bot.sandbox.service import ScratchService
from tests.features.alerts.conftest import _quick_polls  # noqa: F401
from tests.features.results.sheets import PNG, notices, reports_of, run_of, table
from tests.world import ALICE, BOB

STOCKS, DAYS, SIGNALS = 20, 500, 12
FREE = {"buy_cost_rate": 0, "sell_cost_rate": 0}


class Market:
    """Its stocks rise by 50% a year, and nothing but tomorrow's return says which will rise most."""

    def __init__(self, service):
        self.service, self.chance = service, np.random.default_rng(1)
        returns = self.chance.normal(0.002, 0.008, (DAYS, 1)) + self.chance.normal(0, 0.014, (DAYS, STOCKS))
        self.tomorrow = np.roll(returns, -1, axis=0).ravel()
        days, codes = trading_days(DAYS), [f"{600000 + number}.SH" for number in range(STOCKS)]
        keys = [(day, "1500", code) for day in days for code in codes]
        self.quotes = pl.DataFrame(keys, schema=list(KEYS), orient="row").with_columns(
            price=20 * (1 + returns).cumprod(axis=0).ravel()
        )
        calendar = pl.DataFrame({"trade_date": days})
        market = self.quotes.with_columns(
            adjustment_factor=1.0, can_buy=True, can_sell=True, market_status=pl.lit("quoted")
        )
        labels = fixed_labels(self._signals(self.tomorrow), market, calendar).select(LABEL_COLUMNS)
        frames = {"market": market, "calendar": calendar, "labels": labels}
        self.files = {f"{name}_file": self._write(name, frame) for name, frame in frames.items()}

    def backtest(self, name, scores, **inputs):
        inputs |= {**self.files, "input_file": self._write(name, self._signals(scores))}
        run = self.service.call("submit", task="backtest_model", task_name=name, top_ns=[5], **inputs)
        return self.service.call("wait_task", task_id=run["task_id"], run_id=run["run_id"])["task_id"]

    def status(self, task_id):
        return self.service.call("status", task_id=task_id)

    def _signals(self, scores):
        flags = {"is_model_candidate": True, "is_buyable_at_signal": True}
        return self.quotes.rename({"price": "signal_price"}).with_columns(
            pred=scores, signal_adjustment_factor=1.0, **flags
        )

    def _write(self, name, frame):
        frame.write_parquet(self.service.workspace / f"{name}.parquet")
        return f"{name}.parquet"


@pytest.fixture(scope="module")
def axonx(tmp_path_factory):
    """Any other backtest on the service would count as a try."""
    with ScratchService(tmp_path_factory.mktemp("judging")) as service:
        yield service


@pytest.fixture(scope="module")
def market(axonx):
    market = Market(axonx)
    market.leak = market.backtest("leak", market.tomorrow)
    return market


def facts(text):
    return dict(re.findall(r"^(verdict|tries): (\w+)$", text, re.MULTILINE))


@pytest.mark.slow
async def test_no_random_signal_passes_in_a_rising_market_and_a_true_edge_does(axonx, market):
    scores = {f"random-{number}": market.chance.normal(size=DAYS * STOCKS) for number in range(SIGNALS)}
    scores["edge"] = market.tomorrow + market.chance.normal(0, 0.165, DAYS * STOCKS)  # Its information ratio is 4.
    with ThreadPoolExecutor(2) as pool:
        task_ids = list(pool.map(lambda name: market.backtest(name, scores[name], **FREE), scores))
    async with reports_of(axonx) as reports:
        verdicts = [await reports.verdict(run_of(market, task_id)) for task_id in task_ids]
        ranking = await reports.comparison([run_of(market, task_id) for task_id in task_ids[:-1]])

    tries = str(SIGNALS + 2)
    assert [facts(verdict.figures) for verdict in verdicts] == [
        *[{"verdict": "unproven", "tries": tries}] * SIGNALS,
        {"verdict": "supported", "tries": tries},
    ]
    assert facts(ranking.figures) == {"verdict": "unproven", "tries": tries}
    assert re.match(r"The best, `R\d+ random-", notices(ranking)[0].text.splitlines()[1])
    assert all("It would need" in notices(verdict)[0].text for verdict in verdicts[:-1])


@pytest.mark.slow
async def test_a_signal_that_has_seen_tomorrow_is_suspect_in_any_language(world, market):
    await world.start(axonx_config={"language": "zh"})

    root, result = await world.use("judge_backtest", task_id=market.leak)
    assert facts(result)["verdict"] == "suspect"
    assert "RankIC of 1.00" in result
    sheet = await world.shown(root, "可疑")
    assert "verdict:" not in sheet.content
    assert table(sheet)["同期的尝试次数（每个 Top N 算一次）"] == facts(result)["tries"]
    await world.until(lambda: [m for m in world.slack.thread(root) if m.files and m.files[0].data.startswith(PNG)])

    await world.slack.command(ALICE, "/axonx", f"judge {market.leak} top_n=5")
    opened = await world.until(lambda: next((m for m in world.slack.channel("CRESEARCH") if m.is_bot), None))
    await world.shown(opened, "可疑")


async def test_a_report_leads_with_its_verdict_and_its_button_outlives_a_restart_and_posts_once(world, market):
    await world.start()
    root, result = await world.use("post_report", task_id=market.leak)
    report = await world.shown(root, "Backtest `")
    assert facts(result)["verdict"] == "suspect"
    assert "Suspect." in report.content.splitlines()[1]
    assert "Suspect." in (await world.use("find_runs", task="leak"))[1]

    await world.restart()
    await asyncio.gather(*(world.slack.click(BOB, report, "Judge") for _ in range(2)))
    await world.until(lambda: world.told(BOB))
    await world.quiet()
    assert sum(" · Verdict on `" in message.content for message in world.slack.thread(root)) == 1
    assert "already in this thread" in world.told(BOB)[0]


@pytest.mark.slow
async def test_an_alert_names_a_suspect_and_a_sweep_of_costs_has_no_winner_to_judge(world, axonx, market, monkeypatch):
    monkeypatch.setattr(alerter, "MAX_SINGLES", 0)
    await world.start(alerts=[{"channel": "COPS", "states": ["succeeded"]}])
    await world.until(world.store.seen_runs.watched_targets)
    inputs = market.status(market.leak)["input_params"] | FREE | {"task_name": "leak-free"}
    free = (await asyncio.to_thread(axonx.call, "submit", task="backtest_model", **inputs))["task_id"]

    [alert] = await world.until(lambda: world.slack.channel("COPS"))
    assert re.search(r"Suspect.*RankIC of 1.00.*\(R1\)", alert.content) and f"R1 {free}" in alert.content
    _, result = await world.use("compare_backtests", task_ids=[market.leak, free])
    assert facts(result) == {} and result.count("Suspect.") == 2
