"""Overlap is tried on portfolios whose truth is known."""

from datetime import date, timedelta

import numpy as np
import pytest

from axonx_bot.features.results.backtest import Backtest
from axonx_bot.features.results.figures import Day
from axonx_bot.features.strategies.overlap import alphas_of, most_alike

CHANCE = np.random.default_rng(0)
MARKET = CHANCE.normal(0.0006, 0.012, 1000)


def own_moves():
    return CHANCE.normal(0, 0.004, len(MARKET))


def alphas(returns, days=slice(None), benchmark=MARKET):
    rows = [
        Day(date(2020, 1, 1) + timedelta(at), *pair) for at, pair in enumerate(zip(returns, benchmark, strict=True))
    ]
    return alphas_of(Backtest(10, tuple(rows[days]), 0, "market", ("All", {}), (0, 0), 252, 0, False))


def test_unrelated_ideas_in_one_rising_market_do_not_look_alike():
    new, saved = 1.4 * MARKET + own_moves(), [beta * MARKET + own_moves() for beta in np.linspace(0.7, 1.5, 20)]
    assert min(np.corrcoef(new, other)[0, 1] for other in saved) > 0.8
    assert most_alike(alphas(new), [(str(at), alphas(one)) for at, one in enumerate(saved)]).correlation < 0.15


def test_an_old_idea_is_found_at_another_beta_on_the_days_that_both_have():
    idea = own_moves()
    saved = {"other": alphas(MARKET + own_moves()), "old": alphas(0.7 * MARKET + idea, slice(700))}
    saved["opposite"] = alphas(MARKET - idea)
    found = most_alike(alphas(1.5 * MARKET + 0.8 * idea + 0.6 * own_moves(), slice(200, None)), list(saved.items()))
    assert (found.name, found.days, found.correlation) == ("old", 500, pytest.approx(0.8, abs=0.05))


def test_too_few_shared_days_or_no_benchmark_give_no_figure():
    returns = MARKET + own_moves()
    saved = [("early", alphas(returns, slice(259))), ("bare", alphas(returns, benchmark=[None] * len(MARKET)))]
    assert most_alike(alphas(returns, slice(200, None)), saved) is None
