"""What is made of a search's results afterwards, in rising markets whose truth is known."""

import math

import numpy as np
import pytest

from axonx_bot.features.results.verdicts.likeness import DAILY, searched_days
from axonx_bot.features.results.verdicts.verdict import Reason, Returns, Word, after_search, judge

SEARCHED, DAYS, TRIALS, RISK = 7 * 252, 10 * 252, 40, 0.1 / math.sqrt(252)


class Searched:
    """A greedy climb on noise has made these trials. `edge` is an information ratio that they all share."""

    def __init__(self, seed, edge=0):
        self.chance = np.random.default_rng(seed)
        self.market, self.trials, self.best = self.chance.normal(0.0006, 0.012, DAYS), [], -math.inf
        self.signals, total, count = [self.own_moves() for _ in range(TRIALS)], 0, 0
        for signal in self.signals:
            blend = (total + signal) / math.sqrt(count + 1) + edge * RISK / math.sqrt(252)
            verdict = judge(self.returns(blend).between(0, SEARCHED), 1)
            self.trials.append(self.alphas(verdict))
            if (t_value := verdict.evidence.regression.t_value) > self.best:
                total, count, self.best, self.winner = total + signal, count + 1, t_value, blend

    def own_moves(self, edge=0):
        return self.chance.normal(edge * RISK / math.sqrt(252), RISK, DAYS)

    def returns(self, own):
        return Returns(self.market + own, self.market)

    def alphas(self, verdict):
        alphas = np.zeros(verdict.evidence.days, DAILY)
        alphas["day"], alphas["alpha"] = np.arange(len(alphas)), verdict.evidence.regression.daily_alphas
        return alphas.tobytes()

    def variant(self, correlation):
        return correlation * self.winner + math.sqrt(1 - correlation**2) * self.own_moves()

    def verdicts(self, own, days=DAYS):
        """Gives the verdict by the count of tries alone, and the one that knows of the search."""
        returns = self.returns(own).between(0, days)
        counted = judge(returns, TRIALS + 1)
        searched = searched_days(self.alphas(counted), self.trials) if counted.word is Word.SUPPORTED else ()
        return counted, after_search(counted, returns, np.isin(np.arange(days), list(searched)))


@pytest.fixture(scope="module")
def searches():
    return [Searched(seed) for seed in range(40)]


def passes(pairs):
    return [sum(verdict.word is Word.SUPPORTED for verdict in column) for column in zip(*pairs, strict=True)]


@pytest.mark.parametrize("days", [SEARCHED, DAYS])
def test_a_variant_of_what_a_search_fitted_to_noise_is_not_supported(searches, days):
    counted, guarded = passes(one.verdicts(one.variant(0.9), days) for one in searches)
    assert counted >= 8 and guarded <= 2


def test_nor_is_the_opposite_of_a_trial(searches):
    one = searches[0]
    assert searched_days(one.alphas(judge(one.returns(-one.winner), 1)), one.trials) == set(range(SEARCHED))


def test_an_unrelated_edge_keeps_all_its_days(searches):
    pairs = [one.verdicts(one.own_moves(edge=2)) for one in searches]
    assert all(counted is guarded for counted, guarded in pairs) and passes(pairs)[1] >= 36


def test_a_related_edge_is_supported_by_the_days_that_no_search_saw():
    one = Searched(0, edge=3.5)
    assert one.verdicts(one.variant(0.95))[1].reason is Reason.BEYOND_SEARCH
    assert one.verdicts(one.variant(0.95), SEARCHED)[1].reason is Reason.SEARCHED
