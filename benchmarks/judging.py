"""How long `judge_backtest` takes beside many finished Tasks. It has an AxonX of its own.

The judged run has seven years, among 10,000 Tasks of which a quarter are backtests. The time runs from the model's call
to its next request, and includes the chart. Slack's rate limits are off.
"""

import time
from statistics import median

from axonx_bot.features.results.verdicts.tries import known_tries
from axonx_bot.sandbox.model import Request, Step, call
from axonx_bot.sandbox.run_records import backtest_outputs, write_run
from axonx_bot.sandbox.service import ScratchService
from axonx_bot.store import Store
from benchmarks.report import Row, timing
from benchmarks.rig import Bot, Rig, answer, settle

DAYS = 1764
TOP_NS = (5, 10)
INDEX_SECONDS = 600


async def measure(rig: Rig) -> list[Row]:
    strategies, axonx = 100 if rig.is_quick else 2500, ScratchService(rig.folder / "judging")
    for number in range(strategies):
        _write_chain(axonx, number)
    tasks, tries, samples = 4 * strategies, (strategies + 1) * len(TOP_NS), 3 if rig.is_quick else 10
    with axonx:
        run = axonx.call("submit", task="stock_backtest", days=DAYS, top_ns=TOP_NS)
        task_id = axonx.call("wait_task", task_id=run["task_id"], run_id=run["run_id"])["task_id"]
        async with Rig(rig.folder / "judging", rig.model, axonx, rig.is_quick).bot(rate_limits=False) as bot:
            with Store.read_only(bot.database) as store:
                runs = store.ended_runs
                await bot.slack.until(lambda: runs.last_id() > tasks and not runs.count_untraced("", 1), INDEX_SECONDS)
                judged = runs.holder("", task_id)
                began = time.perf_counter()
                known_tries(runs, judged.first_day, judged.last_day)
                counting = time.perf_counter() - began
            # The first call also loads Matplotlib.
            first, *seconds = [await _sample(rig, bot, task_id, tries) for _ in range(samples + 1)]
    rig.model.respond = answer
    among = f"among {tasks:,} Tasks"
    return [
        Row(f"Judging a run {among}, with its chart", timing(seconds), "–", "≤ 1 s", median(seconds) <= 1),
        Row(f"Judging a run {among}: a bot's first time", f"{first:.1f} s"),
        Row(f"Counting {tries:,} tries in the index", f"{1000 * counting:.0f} ms"),
    ]


def _write_chain(axonx: ScratchService, number: int) -> None:
    """Writes the four Tasks of one strategy, each the source of the next."""
    source = ""
    for task in ("etl#build_dataset", "train#fit_model", "predict#predict_returns", "backtest#backtest_model"):
        outputs = backtest_outputs(TOP_NS, "20240101", "20301231", "1:1") if task.startswith("backtest") else {}
        inputs, source = {"source_tasks": source, "seed": number}, f"{task}#run-{number}"
        write_run(axonx.workspace, source, "succeeded", input_params=inputs, output_params=outputs)


async def _sample(rig: Rig, bot: Bot, task_id: str, tries: int) -> float:
    """Times the model's call until its result, which includes asking AxonX for any backtest that has just ended."""
    heard: list[tuple[float, Request]] = []

    def respond(request: Request) -> Step:
        heard.append((time.perf_counter(), request))
        return answer(request) if request.position else call("judge_backtest", task_id=task_id)

    rig.model.respond = respond
    await settle()
    await bot.deliver(await bot.say("UALICE"))
    await bot.slack.until(lambda: len(heard) == 2, INDEX_SECONDS)
    await bot.quiet()
    (called, _), (returned, request) = heard
    assert f"\ntries: {tries}\n" in request.results[0], request.results
    return returned - called
