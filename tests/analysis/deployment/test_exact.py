"""SciPy and statsmodels supply every expected value."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.duration.survfunc import SurvfuncRight

from analysis.deployment import exact

shares = st.integers(1, 3000).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))


@given(shares)
def test_clopper_pearson(share):
    assert exact.proportion(*share)[1:] == pytest.approx(stats.binomtest(*share).proportion_ci())


@given(shares, shares)
def test_fisher(first, second):
    table = [[count, total - count] for count, total in (first, second)]
    assert exact.fisher(*first, *second) == pytest.approx(stats.fisher_exact(table).pvalue)


@pytest.mark.parametrize("size", [5, 6, 9, 200])
def test_median_interval(size):
    values = np.random.default_rng(size).random(size)
    expected = stats.quantile_test(values).confidence_interval()
    assert exact.median(values)[1:] == pytest.approx(tuple(expected), nan_ok=True)


def sample(first, second):
    rng = np.random.default_rng(first)
    group = np.arange(first + second) >= first
    return rng.poisson(4 + group).astype(float), rng.random(len(group)) < 0.8, group


def permuted(scores, group):
    def distance(part, _, axis):
        return abs(part.sum(axis))

    groups = scores[group], scores[~group]
    return stats.permutation_test(groups, distance, alternative="greater", n_resamples=1e6).pvalue


@pytest.mark.parametrize("sizes", [(1, 2), (2, 2), (9, 8), (3, 20), (11, 2)])
def test_small_groups_get_the_exact_permutation_tests(sizes):
    values, closed, group = sample(*sizes)
    if min(sizes) == 1:
        assert exact.rank_test(np.array([1.0, 2, 3]), group) == (pytest.approx(2 / 3), True)
        return
    ranks = stats.rankdata(values) - (len(values) + 1) / 2
    assert exact.rank_test(values, group) == (pytest.approx(permuted(ranks, group)), True)
    hazard = [
        sum(1 / (values >= each).sum() for each in values[closed] if each <= t) for t in values
    ]
    expected = permuted(closed - np.array(hazard), group)
    assert exact.log_rank(values, closed, group) == (pytest.approx(expected), True)


def test_large_groups_get_the_usual_approximations():
    values, closed, group = sample(70, 50)
    expected = stats.mannwhitneyu(values[group], values[~group], use_continuity=False).pvalue
    assert exact.rank_test(values, group) == (pytest.approx(expected), False)
    parts = [stats.CensoredData.right_censored(values[g], ~closed[g]) for g in (group, ~group)]
    expected = stats.logrank(*parts).pvalue
    assert exact.log_rank(values, closed, group) == (pytest.approx(expected), False)


def test_kaplan_meier():
    rng = np.random.default_rng(3)
    minutes, closed = rng.exponential(30, 60).round(), rng.random(60) < 0.7
    closed[minutes.argmax()] = False
    curve = exact.kaplan_meier(minutes, closed)
    expected = stats.ecdf(stats.CensoredData.right_censored(minutes, ~closed)).sf
    band = expected.confidence_interval(method="log-log")
    np.testing.assert_allclose(curve["still_open"], expected.probabilities)
    np.testing.assert_allclose(curve["low"], band.low.probabilities)
    np.testing.assert_allclose(curve["high"], band.high.probabilities)
    peer = SurvfuncRight(minutes, closed)
    assert exact.survival_median(curve) == (peer.quantile(0.5), *peer.quantile_ci(0.5))
