"""Reports as they arrive in a thread."""

from urllib.parse import quote

import polars as pl
import pytest

from axonx_bot.runs.studio import results_link, task_link
from axonx_bot.service import RunRef
from axonx_bot.settings.file import BotFile
from tests.features.results.sheets import PNG, table
from tests.features.tasks.helpers import approve, endings, files, unique
from tests.world import ALICE

STUDIO = "https://studio.example.com"


@pytest.mark.slow
async def test_a_chain_posts_its_children_and_its_backtest_and_the_agent_can_post_any_report(world, research):
    await world.start(studio_url=STUDIO)
    name = unique("chain")
    chain, backtest = f"composite#research_chain#{name}", f"backtest#backtest_model#{name}"
    root, card = await approve(world, task="research_chain", task_name=name, days=100, holding_days=3)
    await world.quiet(tasks=True)

    ending, children, report, chart, follow_up = world.slack.thread(root)[-5:]
    assert ending.content == f"@Alice R1 `{chain}` succeeded."
    assert children.content.startswith(f"R1 · Composite `{chain}` · `days=100` `holding_days=3`")
    assert table(children)[f"R6 {backtest}"] == "✅ Succeeded"
    overall = research.table(backtest, "all_summary").row(0, named=True)
    figures = table(report)
    assert figures["Net return"] == f"{overall['top10_net_cumulative_return']:.2%}"
    assert chart.files[0].data.startswith(PNG)
    assert follow_up.content == "OK."
    for measure in ("Net return", "Benchmark return (universe)", "Net excess, annualised", "RankIC, daily mean"):
        assert f"{measure}: {figures[measure]}" in world.model.requests[-1].prompt
    assert f"<{STUDIO}/#local/runtime/task/{quote(chain)}|" in str(card.blocks)
    assert f"<{STUDIO}/#local/backtest/runs/{quote(backtest)}|" in str(report.blocks)

    other, result = await world.use("post_backtest_report", task_id=backtest, top_n=5)
    assert f"Net return: {overall['top5_net_cumulative_return']:.2%}" in result
    assert table(await world.shown(other, "Backtest `"))["Top N"] == "5"
    _, result = await world.use("post_backtest_report", thread=other, task_id=backtest, top_n=7)
    assert result == f"{backtest} has no Top 7. It has Top 5, 10."
    _, result = await world.use("post_report", thread=other, task_id=research.factors)
    assert "factor | rankic_mean | rankicir | quantile_spread\nmomentum | 0.04" in result.lower()
    assert len(files(world, other)) == 2


async def test_a_report_in_chinese_gives_the_model_english(world, research):
    await world.start(axonx_config={"language": "zh"})

    root, result = await world.use("post_report", task_id=research.backtest)
    report = await world.shown(root, "回测 `")
    assert table(report)["区间"] == "2024-10-08 至 2025-12-01，300 天"
    assert "Window: 2024-10-08 to 2025-12-01, 300 days" in result
    assert "Studio" not in report.content

    await world.slack.command(ALICE, "/axonx", f"report {research.model}")
    opened = await world.until(lambda: next((m for m in world.slack.channel("CRESEARCH") if m.is_bot), None))
    assert "momentum" in (await world.shown(opened, "按增益排序的特征")).content
    assert files(world, opened)[0].data.startswith(PNG)


@pytest.mark.slow
async def test_a_chain_that_fails_shows_how_far_it_got(bot):
    root, _ = await approve(bot, task="research_chain", days=50, holding_days=0)
    await bot.quiet(tasks=True)

    rows = (await bot.shown(root, "Composite `")).content.splitlines()
    assert ["Succeeded" in row for row in rows[-5:]] == [True, True, True, True, False]
    assert "holding_days" in rows[-1]
    await bot.shown(root, "Training `")


@pytest.mark.slow
async def test_a_backtest_whose_tables_are_damaged_still_ends(bot, research):
    task_id = research.run("stock_backtest")
    daily = research.path(task_id, "all_daily")
    pl.read_parquet(daily).with_columns(trade_date=pl.lit("soon")).write_parquet(daily)

    root = await bot.ask("Hello")
    thread, run_id = bot.store.threads.at(root.channel, root.ts), research.status(task_id)["run_id"]
    bot.store.runs.add(thread.id, None, RunRef("", task_id, run_id), root.user)
    await bot.quiet(tasks=True)

    reason = f"The results of {task_id} have a trade_date that is not a date."
    assert endings(bot, root) == [f"@Alice `{task_id}` succeeded.\n{reason}"]
    assert f"No report: {reason}" in bot.model.requests[-1].prompt


def test_a_link_names_another_machine_as_studio_does():
    assert task_link(f"{STUDIO}/", RunRef("http://gpu:1024", "a#b#c")) == f"{STUDIO}/#gpu:1024/runtime/task/a%23b%23c"
    link = results_link(STUDIO, RunRef("https://gpu:1024", "analysis#b#c"))
    assert link == f"{STUDIO}/#https:%2F%2Fgpu:1024/factors/runs/analysis%23b%23c"


@pytest.mark.parametrize("address", ["studio:1024", "https://me:secret@studio", "https://studio/#local", "https://a|b"])
def test_an_address_that_cannot_be_linked_is_refused(address):
    with pytest.raises(ValueError, match="an address such as"):
        BotFile.model_validate({"studio_url": address})
