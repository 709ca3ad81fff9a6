"""A quiet schedule's condition, on days whose figures are known."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pytest

from axonx_bot.features.plans.settings import Plan
from axonx_bot.features.results.backtest import Backtest
from axonx_bot.features.results.figures import Day
from axonx_bot.features.schedules.conditions import as_text, check_condition, condition_from_text, noise_caution, shown
from axonx_bot.features.schedules.quiet import Outcome
from axonx_bot.features.schedules.readings import Trouble, reading_of
from axonx_bot.features.schedules.requests import tracking
from axonx_bot.features.schedules.settings import Condition, When
from axonx_bot.support.refusals import Refusal
from axonx_bot.wording import Words

WORDS, FIRST = Words("en"), date(2025, 1, 1)
SHARPE = Condition(figure="net_sharpe", days=60, below=0.8)
GOOD, BAD = [0.012, -0.008] * 30, [0.008, -0.012] * 30  # The Sharpe ratio is ±0.002 / 0.010084 × √252, or ±3.15.


def backtest(returns, **changes):
    days = tuple(Day(FIRST + timedelta(at), value) for at, value in enumerate(returns))
    return replace(Backtest(10, days, 0, None, ("All", {}), (0, 0), 252, 0.0, False), **changes)


def read(returns, condition=SHARPE, after=None, was_full=False, **changes):
    return reading_of(backtest(returns, **changes), condition, after, was_full, WORDS)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("net_sharpe 60 below 0.8", SHARPE),
        ("  60-day  Sharpe<.8 ", SHARPE),
        ("Net Sharpe, 60 days, under ０.８", SHARPE),
        ("最近 60 个交易日的净夏普比率低于 0.8", SHARPE),
        ("20日超额收益高于5%", Condition(figure="net_excess", days=20, above=0.05)),
        ("20-day drawdown below −7%", Condition(figure="max_drawdown", days=20, below=-0.07)),
        ("5 RankIC > 0.00001", Condition(figure="rank_ic", days=5, above=0.00001)),
        ("1-day return below 0", Condition(figure="net_return", days=1, below=0)),
    ],
)
def test_a_condition_is_read_as_people_type_it_and_as_the_form_shows_it(text, meant):
    assert condition_from_text(text, WORDS) == meant == condition_from_text(as_text(meant), WORDS)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("sharpe below 0.8", "Write it like this"),
        ("60-day sortino below 1", "The figures are net_sharpe"),
        ("60-day sharpe below 0,8", "Write it like this"),
        ("20-day sharpe below 1", "60 to 5000 days"),
        ("0-day return below 0", "1 to 5000 days"),
        ("20-day drawdown above 10%", "a drawdown of over 10% is below -0.1"),
        ("20-day return below -5", "always or never"),
    ],
)
def test_a_condition_that_could_never_tell_anything_is_refused(text, reason):
    with pytest.raises(Refusal, match=reason):
        condition_from_text(text, WORDS)


@pytest.mark.parametrize("sides", [{}, {"below": 0, "above": 1}])
def test_a_condition_has_one_side(sides):
    with pytest.raises(Refusal, match="exactly one"):
        check_condition(Condition(figure="net_sharpe", days=60, **sides), WORDS)


def test_only_the_window_counts():
    fallen, risen = read(GOOD * 5 + BAD), read(BAD * 5 + GOOD)
    assert fallen.found[Trouble.HOLDS] and "is *-3.15*, which is below 0.8" in fallen.text
    assert not risen.found[Trouble.HOLDS] and "is 3.15, which is not below 0.8" in risen.text
    above = read([0.5, 0.1, 0.1], Condition(figure="net_return", days=2, above=0.2))
    assert above.found[Trouble.HOLDS] and "is *21.00%*, which is above 20%" in above.text
    assert shown(0.7996, SHARPE) == "0.7996"


def test_too_few_days_are_neither_fine_nor_a_recovery():
    last_seen = FIRST + timedelta(60)
    short = read(BAD + GOOD, after=last_seen)
    assert "too few days" in short.text and "needs 60 after 2025-03-02, and has 59" in short.text
    assert Trouble.HOLDS in read(BAD + GOOD, after=last_seen - timedelta(1)).found

    outcome = Outcome({"holds": True})
    outcome.note(short.found)
    assert outcome.findings["holds"] and not outcome.changes
    assert read(GOOD[:59], was_full=True).found[Trouble.UNREAD]


def test_a_figure_that_cannot_be_computed_is_a_trouble():
    for reading in (read([0.0] * 70), read(GOOD, Condition(figure="net_excess", days=20, below=0))):
        assert reading.found == {Trouble.STALE: False, Trouble.UNREAD: True} and "Not checked" in reading.text


def test_old_prices_and_signals_that_stop_are_stale_but_a_long_weekend_and_cash_are_not():
    last, whole = FIRST + timedelta(59), backtest(GOOD)
    assert not read(GOOD, repeated_on=last + timedelta(4)).found[Trouble.STALE]
    assert read(GOOD, after=last, repeated_on=last + timedelta(5)).found[Trouble.STALE]
    assert not read(GOOD, days=[replace(day, is_invested=False) for day in whole.days]).found[Trouble.STALE]
    assert read(GOOD, days=[replace(day, has_signal=day.date.month == 1) for day in whole.days]).found[Trouble.STALE]


def test_tracking_fires_on_weekdays_unless_told_otherwise():
    plan = Plan(steps=())
    assert tracking(plan, FIRST).schedule == When(cron="0 19 * * 1-5", figures_after=FIRST)
    assert tracking(plan, FIRST, When(after_task="etl")).schedule == When(after_task="etl", figures_after=FIRST)


def test_a_schedule_without_a_condition_is_stored_as_it_always_was():
    assert When().model_dump().keys() == {"cron", "after_task", "timezone", "until"}


def test_the_card_says_how_far_luck_moves_a_sharpe_ratio():
    windows = np.random.default_rng(0).normal(0.0005, 0.01, (4000, 60))
    spread = (windows.mean(axis=1) / windows.std(axis=1, ddof=1) * 252**0.5).std()
    [caution] = noise_caution(SHARPE, WORDS)
    assert "±2.0" in caution and spread == pytest.approx(2.0, abs=0.15)
