"""A backtest's report, as it arrives in the thread."""

import re

import polars as pl
import pytest

from tests.runs.helpers import approve, endings, files, finish, job, unique

PNG = b"\x89PNG"


def table(message):
    return dict(re.split(r"  +", line) for line in message.content.splitlines() if "  " in line)


async def test_a_backtest_posts_its_report_and_the_agent_can_post_another(bot, axonx):
    name = unique("bt")
    task_id = f"backtest#stock_backtest#{name}"
    root, _ = await approve(bot, task="stock_backtest", task_name=name)
    await bot.quiet(tasks=True)

    folder = axonx.workspace / "backtest" / task_id / "universes" / "all"
    overall = pl.read_parquet(folder / "summary.parquet").filter(period_type="overall").row(0, named=True)
    ending, report, chart, follow_up = bot.slack.thread(root)[-4:]
    assert ending.content == f"@Alice `{task_id}` succeeded."
    figures = table(report)
    assert 0 < float(figures.pop("Net Sharpe (computed by the bot)")) < overall["top10_gross_sharpe"]
    assert figures == {
        "Measure": "Value",
        "Window": "2024-01-02 to 2024-06-17, 120 days",
        "Top N": "10",
        "Net return": f"{overall['top10_net_cumulative_return']:.2%}",
        "Net return, annualised": f"{overall['top10_net_annualized_return']:.2%}",
        "Net volatility, annualised": f"{overall['top10_net_annualized_volatility']:.2%}",
        "Net maximum drawdown": f"{overall['top10_net_max_drawdown']:.2%}",
        "Gross Sharpe (before costs)": f"{overall['top10_gross_sharpe']:.2f}",
        "Daily turnover, two-way": f"{overall['top10_average_turnover']:.1%}",
    }
    assert "incomplete" not in report.content
    assert chart.files[0].data.startswith(PNG)
    assert follow_up.content == "OK."
    assert f"Net return: {figures['Net return']}" in bot.model.requests[-1].prompt

    other, result = await bot.use("post_backtest_report", task_id=task_id, top_n=5)
    assert f"Top N: 5; Net return: {overall['top5_net_cumulative_return']:.2%}" in result
    assert table(await bot.shown(other, "Backtest `"))["Top N"] == "5"
    assert len(files(bot, other)) == 1
    _, result = await bot.use("post_backtest_report", thread=other, task_id=task_id, top_n=7)
    assert result == "The backtest has no Top 7. It has Top 5, 10."
    assert len(files(bot, other)) == 1


async def test_a_report_in_chinese_flags_incomplete_market_data(world, axonx):
    await world.start(axonx_config={"language": "zh"})
    task_id = (await job(axonx, "submit", task="stock_backtest", gaps=True))["task_id"]
    await finish(axonx, task_id)

    root, result = await world.use("post_backtest_report", task_id=task_id)

    report = await world.shown(root, "行情数据不完整")
    assert table(report)["区间"] == "2024-01-02 至 2024-06-17，120 天"
    assert "The market data was incomplete" in result
    assert files(world, root)[0].data.startswith(PNG)


@pytest.mark.slow
async def test_a_backtest_whose_tables_are_damaged_still_ends(bot, axonx):
    handle = await job(axonx, "submit", task="stock_backtest")
    task_id = handle["task_id"]
    await finish(axonx, task_id)
    daily = axonx.workspace / "backtest" / task_id / "universes" / "all" / "daily.parquet"
    pl.read_parquet(daily).with_columns(trade_date=pl.lit("soon")).write_parquet(daily)
    root = await bot.ask("Hello")

    bot.store.runs.add(bot.store.threads.at(root.channel, root.ts).id, None, "", task_id, handle["run_id"], root.user)
    await bot.quiet(tasks=True)

    assert endings(bot, root) == [f"@Alice `{task_id}` succeeded.\nI could not make the report. Ask me to try again."]
    assert "No report" in bot.model.requests[-1].prompt
