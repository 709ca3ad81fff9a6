"""Quiet and tracking schedules, on price files that the tests rewrite between firings."""

import re
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from axonx_bot.features.schedules.store import Firings
from axonx_bot.sandbox.model import call
from tests.features.plans.common import propose, refusal, step
from tests.features.results.engine import market
from tests.features.schedules.test_conditions import BAD, GOOD
from tests.features.schedules.test_schedules import DAY, FAILING, daily, firings
from tests.features.tasks.helpers import command, files, unique
from tests.gate.common import EVE, click, edit, open_form, typed
from tests.world import ALICE, BOB

SHARPE = {"figure": "net_sharpe", "days": 60, "below": 0.8}
REFUSED_BACKTEST = step("test", "stock_backtest", inputs={"as_of_date": "never"})
TODAY = datetime.now(UTC).date()


class Prices:
    """Both stocks have the given returns, and trading is free, so they are the backtest's too."""

    def __init__(self, axonx):
        stem = unique("prices")
        names = {f"{name}_file": f"{stem}-{name}.parquet" for name in ("input", "market", "calendar")}
        self.paths = [axonx.workspace / name for name in names.values()]
        free = {"buy_cost_rate": 0, "sell_cost_rate": 0, "annual_risk_free_rate": 0}
        self.step = step("test", "backtest_model", inputs={**names, **free, "top_ns": [1]})

    def write(self, returns, age=0):
        first = (TODAY - datetime(2020, 1, 1, tzinfo=UTC).date()).days - len(returns) - age
        quotes = market([[value, value] for value in returns], first)
        flags = {"is_model_candidate": True, "is_buyable_at_signal": True, "signal_adjustment_factor": 1.0}
        signals = quotes.rename({"price": "signal_price"}).with_columns(**flags)
        quoted = quotes.with_columns(adjustment_factor=1.0, can_buy=True, can_sell=True, market_status=pl.lit("quoted"))
        calendar = quotes.select("trade_date").unique().sort("trade_date")
        for frame, path in zip((signals, quoted, calendar), self.paths, strict=True):
            frame.write_parquet(path)


async def fire(world):
    """Gives the messages that the next firing adds to its thread."""
    before, seen = Firings(world.store).last_id(), [m for root in firings(world) for m in world.slack.thread(root)]
    world.advance(DAY)
    await world.until(lambda: Firings(world.store).last_id() > before and not Firings(world.store).unfinished(), 180)
    await world.quiet(tasks=True)
    return [m for m in world.slack.thread(firings(world)[-1]) if m not in seen]


async def quietly(world):
    calls, messages = len(world.model.requests), await fire(world)
    assert not any(m.pinged for m in messages) and len(world.model.requests) == calls
    return messages[-1].content


async def told_once(world):
    [message] = [m for m in await fire(world) if m.pinged]
    assert message.pinged == {ALICE}
    return message.content


@pytest.mark.slow
async def test_it_speaks_once_when_its_condition_holds_or_its_data_is_stale_and_once_on_recovery(bot, axonx, proxy):
    prices = Prices(axonx)
    _, card = await propose(bot, prices.step, schedule=daily(bot) | {"notify_if": SHARPE})
    await click(bot, ALICE, card, "Approve")

    prices.write(GOOD[:30])
    assert "Not checked: too few days. The net Sharpe needs 60, and the backtest has 31" in await quietly(bot)

    prices.write(GOOD + BAD)
    calls, alert = len(bot.model.requests), await told_once(bot)
    assert "Its condition now holds" in alert and "is *-3.15*, which is below 0.8" in alert
    [thread] = firings(bot)
    assert len(files(bot, thread)) == 1 and len(bot.model.requests) == calls + 1

    await bot.restart()
    assert "which is below 0.8" in await quietly(bot)
    assert "is *-3.15*" in card.content and "is *-3.15*" in (await bot.use("find_schedules"))[1]

    prices.paths[0].unlink()
    failure = await told_once(bot)
    assert "A Task failed" in failure and "Recovered" not in failure

    prices.write(BAD + GOOD, age=9)
    mixed = await told_once(bot)
    assert all(part in mixed for part in ("data is stale", "no longer holds", "succeed again", "is 3.15"))

    prices.write(BAD + GOOD)
    calls = len(bot.model.requests)
    assert "fresh again" in await told_once(bot)
    assert firings(bot) == [thread] and len(bot.model.requests) == calls


@pytest.mark.slow
async def test_a_tracking_schedule_reports_only_the_days_after_its_date(bot, axonx):
    prices, after = Prices(axonx), TODAY - timedelta(9)
    prices.step["inputs"]["as_of_date"] = "{date}"
    _, card = await propose(bot, prices.step, schedule=daily(bot) | {"figures_after": str(after)})
    assert f"only the days after {after}" in card.content
    await click(bot, ALICE, card, "Approve")

    prices.write(GOOD, age=9)
    [ending] = [m for m in await fire(bot) if "has ended" in m.content]
    assert f"no figures yet: they cover only the days after {after}" in ending.content and ending.pinged == {ALICE}

    prices.write([*GOOD, -0.1, -0.1], age=7)
    messages = await fire(bot)
    report = next(m for m in messages if "Net return" in m.content)
    assert f"{after + timedelta(1)} to {after + timedelta(2)}, 2 days" in report.content
    assert "-19.00%" in report.content and "7 days before this scheduled run" in report.content
    assert not report.buttons and "-19.00%" in bot.model.requests[-1].text
    assert len(firings(bot)) == 2 and sum("has ended" in m.content for m in messages) == 1


@pytest.mark.slow
async def test_failures_are_told_once_in_one_thread_which_is_replaced_if_it_is_deleted(bot, proxy):
    root, card = await propose(bot, REFUSED_BACKTEST, schedule=daily(bot) | {"notify_if": SHARPE})
    await click(bot, ALICE, card, "Approve")
    assert "A Task failed" in await told_once(bot)
    await bot.restart()
    assert "0 of 1 Task succeeded" in await quietly(bot)

    [first] = firings(bot)
    bot.store.threads.mark_deleted(bot.store.threads.at("CRESEARCH", first.ts).id)
    await fire(bot)
    assert firings(bot)[-1] is not first and len(bot.cards(firings(bot)[-1])) == 1
    assert (await bot.shown(root, "is paused")).pinged == {ALICE}


@pytest.mark.slow
async def test_firings_that_an_outage_keeps_from_running_mention_their_owner_once(bot, proxy):
    _, card = await propose(bot, REFUSED_BACKTEST, schedule=daily(bot) | {"notify_if": SHARPE})
    await click(bot, ALICE, card, "Approve")
    await proxy.down()

    def said(text):
        return [m for root in firings(bot) for m in bot.slack.thread(root) if text in m.content]

    for count in (1, 2, 3):
        bot.advance(DAY)
        await bot.until(lambda count=count: len(said("This firing cannot be checked yet")) == count)
    assert [m.pinged for m in said("nothing ran this time")] == [{ALICE}, set()] and len(firings(bot)) == 1


async def test_the_condition_is_checked_shown_and_edited(bot):
    when = daily(bot)
    assert "no step is a backtest" in await refusal(bot, FAILING, schedule=when | {"notify_if": SHARPE})
    assert "60 to 5000" in await refusal(bot, REFUSED_BACKTEST, schedule=when | {"notify_if": SHARPE | {"days": 5}})
    root, card = await propose(bot, REFUSED_BACKTEST, schedule=when | {"notify_if": SHARPE})
    assert "*Notify if:* the net Sharpe of the last 60 trading days is below 0.8" in card.content

    await open_form(bot, ALICE, card, "Edit")
    assert typed(bot, ALICE)[":notify_if"] == "60-day net_sharpe below 0.8"
    assert "Write it like this" in (await edit(bot, ALICE, card, **{":notify_if": "if bad"}))[":notify_if"]
    await edit(bot, ALICE, card, test="as_of_date: later")
    assert "is below 0.8" in card.content and "later" in card.content
    await edit(bot, ALICE, card, **{":notify_if": ""})
    assert "Notify if" not in card.content
    await edit(bot, ALICE, card, **{":notify_if": "20-day drawdown below -10%"})
    await click(bot, ALICE, card, "Approve")
    assert "drawdown of the last 20 trading days is below -10%" in await command(bot, "schedules")

    same = step("test", "stock_backtest", inputs={"as_of_date": "later"})
    soon = {"notify_if": SHARPE, "figures_after": str(TODAY), "until": str(TODAY + timedelta(30))}
    _, second = await propose(bot, same, schedule=when | soon, thread=root)
    assert "with another condition. Both would run" in second.content and "only if it is renewed" in second.content


async def test_the_agent_lists_only_the_schedules_that_all_its_readers_may_see(bot):
    bot.slack.add_channel("CDESK", "desk", "group").members = [ALICE, BOB]
    for channel in ("CRESEARCH", "CDESK", "DALICE"):
        bot.model.on(f"plan in {channel}", call("submit_plan", title=channel, steps=[FAILING], schedule=daily(bot)))
        await click(bot, ALICE, bot.cards(await bot.ask(f"plan in {channel}", channel=channel))[0], "Approve")

    async def listed(user, channel):
        bot.model.on(words := f"list {user} {channel}", call("find_schedules"))
        await bot.ask(words, user, channel=channel)
        return set(re.findall(r'"title": "(\w+)"', bot.model.requests[-1].results[-1]))

    assert await listed(ALICE, "CRESEARCH") == await listed(EVE, "DEVE") == {"CRESEARCH"}
    assert await listed(ALICE, "DALICE") == {"CRESEARCH", "CDESK", "DALICE"}
    assert await listed(BOB, "DBOB") == {"CRESEARCH", "CDESK"}
