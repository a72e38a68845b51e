"""Intervals and tests that hold for a handful of events.

They rest on `scipy.special` alone, because importing `scipy.stats` takes longer than summarising
a million rows. The tests hold them to SciPy's and statsmodels' answers.
"""

from math import comb, sqrt

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import bdtr, betaincinv, gammaln, ndtr, ndtri

ALPHA = 0.05
MOST_SUBSETS = 300_000

Numbers = NDArray[np.float64]
Flags = NDArray[np.bool_]
Estimate = tuple[float, float, float]  # the value, and its 95% interval; NaN where unknown


def proportion(count: int, total: int) -> Estimate:
    """Return a share with its Clopper-Pearson interval."""
    if not total:
        return np.nan, np.nan, np.nan
    low = betaincinv(count, total - count + 1, ALPHA / 2) if count else 0.0
    high = betaincinv(count + 1, total - count, 1 - ALPHA / 2) if count < total else 1.0
    return count / total, float(low), float(high)


def median(values: Numbers) -> Estimate:
    """Return a median with the interval between order statistics, which needs six values."""
    if not len(values):
        return np.nan, np.nan, np.nan
    ordered = np.sort(values)
    outside = int(np.sum(bdtr(np.arange(len(values)), len(values), 0.5) <= ALPHA / 2))
    low, high = (ordered[outside - 1], ordered[-outside]) if outside else (np.nan, np.nan)
    return float(np.median(ordered)), float(low), float(high)


def fisher(count: int, total: int, other_count: int, other_total: int) -> float:
    """Return the two-sided p of Fisher's exact test."""
    both = count + other_count
    first = np.arange(max(0, both - other_total), min(total, both) + 1)
    cells = (first, total - first, both - first, other_total - both + first)
    log_weight = -np.sum([gammaln(cell + 1) for cell in cells], axis=0)
    weight = np.exp(log_weight - log_weight.max())
    return float(weight[weight <= weight[count - first[0]] * (1 + 1e-7)].sum() / weight.sum())


def rank_test(values: Numbers, second: Flags) -> tuple[float, bool]:
    """Return the Mann-Whitney test's p, and whether it is exact. Ties share their ranks."""
    ranks = pd.Series(values).rank().to_numpy()
    scores = ranks - ranks.mean()
    variance = second.sum() * (~second).sum() / len(scores) * scores.var(ddof=1)
    return _test(scores, second, variance)


def log_rank(minutes: Numbers, closed: Flags, second: Flags) -> tuple[float, bool]:
    """Return the log-rank test's p, and whether it is exact."""
    _, place, at_risk, closing = _risk(minutes, closed)
    scores = closed - np.cumsum(closing / at_risk)[place]
    share = np.bincount(place, second)[::-1].cumsum()[::-1] / at_risk
    variance = closing * share * (1 - share) * (at_risk - closing) / np.maximum(at_risk - 1, 1)
    return _test(scores, second, variance.sum())


def _test(scores: Numbers, second: Flags, variance: float) -> tuple[float, bool]:
    """Ask how often a group of this size would have a total score so far from zero."""
    observed = abs(scores[second].sum())
    size = int(min(second.sum(), (~second).sum()))
    half = (len(scores) + 1) // 2
    if size > 20 or sum(comb(half, taken) for taken in range(size + 1)) > MOST_SUBSETS:
        return (float(2 * ndtr(-observed / sqrt(variance))) if variance else 1.0), False
    # Every group is a subset of one half joined to a subset of the other.
    left, right = _subset_sums(scores[:half], size), _subset_sums(scores[half:], size)
    bound = observed - 1e-9
    extreme = 0
    for ours, theirs in zip(left, map(np.sort, reversed(right)), strict=True):
        extreme += np.searchsorted(theirs, -bound - ours, "right").sum()
        extreme += (len(theirs) - np.searchsorted(theirs, bound - ours)).sum()
    return min(1.0, int(extreme) / comb(len(scores), size)), True


def _subset_sums(scores: Numbers, most: int) -> list[Numbers]:
    """Return the sums of all subsets, by their size."""
    sums, last = [np.zeros(1)], np.array([-1])
    for _ in range(most):
        parent, last = np.nonzero(np.arange(len(scores)) > last[:, None])
        sums.append(sums[-1][parent] + scores[last])
    return sums


def _risk(minutes: Numbers, closed: Flags) -> tuple[Numbers, NDArray[np.intp], Numbers, Numbers]:
    """Return the distinct times, each event's place in them, and how many are open and closing."""
    times, place, ending = np.unique(minutes, return_inverse=True, return_counts=True)
    closing = np.bincount(place, closed, len(times)).astype(float)
    return times, place, ending[::-1].cumsum()[::-1].astype(float), closing


def kaplan_meier(minutes: Numbers, closed: Flags) -> pd.DataFrame:
    """Return the share still open after each time, with Greenwood's log-log interval."""
    times, _, at_risk, closing = _risk(minutes, closed)
    share = np.cumprod(1 - closing / at_risk)
    with np.errstate(divide="ignore", invalid="ignore"):
        spread = np.sqrt(np.cumsum(closing / (at_risk * (at_risk - closing)))) / -np.log(share)
        stretch = np.exp(ndtri(1 - ALPHA / 2) * spread)
    return pd.DataFrame(
        {
            "minutes": times,
            "at_risk": at_risk.astype(int),
            "closed": closing.astype(int),
            "censored": (-np.diff(at_risk, append=0) - closing).astype(int),
            "still_open": share,
            "low": share**stretch,
            "high": share ** (1 / stretch),
        }
    )


def survival_median(curve: pd.DataFrame) -> Estimate:
    """Return the first time at which the curve, and each edge of its band, is below one half."""

    def crossing(shares: pd.Series) -> float:
        return float(curve["minutes"][shares < 0.5 - 1e-12].min())

    # The band is undefined once every event has closed, but its lower edge can only be zero.
    low = curve["low"].where(curve["still_open"] > 0, 0)
    return crossing(curve["still_open"]), crossing(low), crossing(curve["high"])
