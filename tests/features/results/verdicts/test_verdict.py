"""The verdict on returns whose truth is known."""

import math

import numpy as np
import pytest

from axonx_bot.features.results.verdicts.alpha import regress
from axonx_bot.features.results.verdicts.verdict import Returns, judge, required_t
from benchmarks import calibration

DAYS = 1764


def market(days=DAYS, drift=0.0006):
    return np.random.default_rng(1).normal(drift, 0.012, days)


def noise(days=DAYS, ratio=0.0):
    """Its information ratio is exactly `ratio`, and the market explains none of it."""
    values, moves = np.random.default_rng(2).normal(size=days), market(days) - market(days).mean()
    values -= values.mean() + moves * (moves @ values) / (moves @ moves)
    return 0.006 * (values / values.std(ddof=2) + ratio / math.sqrt(252))


def outcome(net, benchmark, tries=1, **more):
    verdict = judge(Returns(net, benchmark, **more), tries)
    return verdict.word, verdict.reason


@pytest.mark.parametrize(("echoes", "larger"), [([1, 0.3], "ar1"), ([1, 0, 0.3], "newey_west")])
@pytest.mark.slow
def test_alpha_and_its_error_agree_with_statsmodels(echoes, larger):
    from statsmodels.regression.linear_model import OLS
    from statsmodels.tsa.stattools import acf

    rate, benchmark = 0.0001, market()
    net = 0.7 * benchmark + np.convolve(noise(ratio=1), echoes)[:DAYS]
    model = OLS(net - rate, np.column_stack([np.ones(DAYS), benchmark - rate]))
    plain, robust = model.fit(), model.fit(cov_type="HAC", cov_kwds={"maxlags": 7})
    rho = acf(plain.resid, nlags=1)[1]
    errors = {"newey_west": robust.bse[0], "ar1": plain.bse[0] * math.sqrt((1 + rho) / (1 - rho))}

    ours = regress(net, benchmark, rate)

    assert max(errors, key=errors.get) == larger
    assert (ours.alpha, ours.beta, ours.error) == pytest.approx((*plain.params, errors[larger]), rel=1e-9)
    assert ours.information_ratio == pytest.approx(plain.params[0] / math.sqrt(plain.scale))


@pytest.mark.parametrize("days", [59, 250, DAYS])
@pytest.mark.parametrize("tries", [1, 40, 10_000])
def test_the_required_t_value_is_students_with_bonferronis_correction(tries, days):
    from scipy.stats import t

    assert required_t(tries, days) == pytest.approx(t.isf(0.05 / tries, days - 2), abs=0.01)


def test_the_same_alpha_passes_as_one_try_and_not_as_the_best_of_forty():
    returns = Returns(market() + noise(ratio=0.9), market())
    alone, searched = judge(returns, 1), judge(returns, 40)

    assert (alone.word, searched.word, searched.reason) == ("supported", "unproven", "within_luck")
    assert searched.evidence.information_ratio == pytest.approx(0.9)
    assert searched.required_years == pytest.approx((3.03 / 0.9) ** 2, rel=0.1)
    lift = (searched.required_alpha - searched.evidence.alpha) / 252
    assert outcome(returns.net + 1.01 * lift, market(), 40)[0] == "supported"
    assert outcome(returns.net + 0.99 * lift, market(), 40)[0] == "unproven"


@pytest.mark.parametrize(
    ("beta", "interest", "rate", "drift"),
    [
        pytest.param(1.5, 0, 0, 0.002, id="a high beta in a boom"),
        pytest.param(0.2, 0.05, 0.05, 0.0006, id="a low beta that earns interest"),
        pytest.param(0.2, 0, 0.012, -0.002, id="mostly cash in a crash"),
        pytest.param(0.2, 0, -0.05, 0.0006, id="mostly cash, with a negative rate as its setting"),
        pytest.param(1.5, 0, 0.5, 0.0006, id="a high beta, with a huge rate as its setting"),
    ],
)
def test_beta_cash_and_the_risk_free_rate_make_no_alpha(beta, interest, rate, drift):
    benchmark, daily = market(drift=drift), (1 + interest) ** (1 / 252) - 1
    verdict = judge(Returns(daily + beta * (benchmark - daily) + noise() / 10, benchmark, risk_free_rate=rate), 1)

    assert verdict.word == "unproven"
    assert verdict.evidence.alpha < 1e-9


def test_a_day_without_a_benchmark_hides_no_loss_and_adds_no_gain():
    def alpha(on_the_gap):
        net, benchmark = np.append(market() + noise(), on_the_gap), np.append(market(), np.nan)
        return judge(Returns(net, benchmark), 1).evidence.alpha

    assert (alpha(0.35), alpha(-0.35)) == pytest.approx((0, -0.05), abs=1e-9)


def test_what_cannot_be_judged_says_why():
    sparse = np.where(np.arange(DAYS) % 21, np.nan, market())
    assert outcome(market() + noise(ratio=2), sparse) == ("cannot_judge", "no_benchmark")
    assert outcome(market(), np.full(DAYS, np.nan)) == ("cannot_judge", "no_benchmark")
    for days in (1, 3, 59):
        assert outcome(market(days) + noise()[:days], market(days)) == ("cannot_judge", "few_days")
    steady = np.append(0, np.full(29, 0.0001))
    assert outcome(steady, steady) == ("cannot_judge", "few_days")
    for net, benchmark in [(np.full(DAYS, 0.0001), market()), (market(), market()), (market(), np.zeros(DAYS))]:
        assert outcome(net, benchmark) == ("cannot_judge", "no_variance")


def test_a_result_that_is_too_good_is_suspect_with_or_without_a_benchmark():
    seen, nothing = market() + noise(ratio=30), np.full(DAYS, np.nan)
    verdict = judge(Returns(seen, market()), 1)
    assert (verdict.word, verdict.reason, verdict.figure) == ("suspect", "information_ratio", pytest.approx(30))
    assert outcome(seen, nothing) == ("suspect", "sharpe")
    assert outcome(market() + noise(), market(), rank_ic=np.full(DAYS, 0.9)) == ("suspect", "rank_ic")
    assert outcome(market() + noise(ratio=3), market(), rank_ic=np.full(DAYS, 0.1))[0] == "supported"
    assert outcome(market(60) + noise(60, ratio=6), market(60), 1000)[0] == "unproven", "a lucky quarter is no leak"


def test_alpha_by_year_without_its_best_days_and_at_a_higher_cost():
    windfall = np.zeros(DAYS)
    windfall[300:310] = 0.05
    net = market() + noise() / 100 + windfall
    evidence = judge(Returns(net, market()), 1).evidence

    by_year = evidence.alpha_by_year([2010 + day // 252 for day in range(DAYS)])
    assert by_year == pytest.approx({year: 0.5 * (year == 2011) for year in range(2010, 2017)}, abs=0.01)
    assert (evidence.alpha, evidence.alpha_without_best_days) == pytest.approx((0.5 / 7, 0), abs=0.005)
    extra = evidence.break_even_cost(paid=0.001, turnover=0.4) - 0.001
    assert judge(Returns(net - 0.4 * extra, market()), 1).evidence.alpha == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("simulated", calibration.MARKETS, ids=lambda simulated: simulated.name)
def test_luck_seldom_passes_and_an_edge_does(simulated):
    """Of 40 searches at a true rate of 5%, more than 6 pass three times in a thousand."""
    share = calibration.supported_share(simulated, 40)
    assert share >= 0.9 if simulated.information_ratio else share <= 6 / 40


def test_a_climb_that_fits_noise_passes_on_its_own_days_and_seldom_on_a_holdout():
    sealed, unsealed = calibration.study_shares(calibration.MARKETS[0], 40)["a greedy climb"]
    assert sealed <= 6 / 40 and unsealed > 0.5
