"""Intervals and tests that hold for a handful of events.

Importing SciPy would take as long as summarising a million rows, so these use NumPy alone. The
tests hold each of them to SciPy's or statsmodels' answer.
"""

from math import comb, erfc, exp, log, sqrt
from statistics import NormalDist

import numpy as np
import pandas as pd
from numpy.typing import NDArray

ALPHA = 0.05
MOST_SUBSETS = 300_000

Numbers = NDArray[np.float64]
Flags = NDArray[np.bool_]
Estimate = tuple[float, float, float]  # the value, and its 95% interval; NaN where unknown


def proportion(count: int, total: int) -> Estimate:
    """Return a share with its Clopper-Pearson interval."""
    if not total:
        return np.nan, np.nan, np.nan
    return count / total, _least_share(count, total), 1 - _least_share(total - count, total)


def _least_share(count: int, total: int) -> float:
    """Find the share under which `count` or more would be just rare enough."""
    if not count:
        return 0.0
    # Near the answer, counts beyond this reach have no weight.
    reach = 40 + int(12 * sqrt(count))
    counts = np.arange(max(0, count - reach), min(total, count + reach))
    steps = np.log((total - counts) / (counts + 1))
    at = count - counts[0]
    log_odds = log((count - 0.5) / (total - count + 0.5))
    # Newton's method, which cannot go astray here: the log of the tail is concave in the log odds.
    step = 1.0
    while abs(step) > 1e-9:
        chances = _distribution(steps + log_odds)
        tail, offsets = chances[at:].sum(), np.arange(len(chances)) - at
        slope = chances[at:] @ offsets[at:] / tail - chances @ offsets
        step = log(tail / (ALPHA / 2)) / slope
        log_odds -= step
    return 1 / (1 + exp(-log_odds))


def _distribution(steps: Numbers) -> Numbers:
    """Return probabilities, given the log of each one's ratio to the one before it."""
    logs = np.append(0, np.cumsum(steps))
    weights = np.exp(logs - logs.max())
    return np.asarray(weights / weights.sum())


def median(values: Numbers) -> Estimate:
    """Return a median with the interval between order statistics, which needs six values."""
    if not len(values):
        return np.nan, np.nan, np.nan
    ordered = np.sort(values)
    below = np.arange(len(values))
    chances = _distribution(np.log((len(values) - below) / (below + 1)))
    outside = int(np.sum(chances.cumsum() <= ALPHA / 2))
    low, high = (ordered[outside - 1], ordered[-outside]) if outside else (np.nan, np.nan)
    return float(np.median(ordered)), float(low), float(high)


def fisher(count: int, total: int, other_count: int, other_total: int) -> float:
    """Return the two-sided p of Fisher's exact test."""
    both = count + other_count
    least = max(0, both - other_total)
    first = np.arange(least, min(total, both), dtype=float)
    ratios = (total - first) * (both - first) / ((first + 1) * (other_total - both + first + 1))
    chances = _distribution(np.log(ratios))
    return min(1.0, float(chances[chances <= chances[count - least] * (1 + 1e-7)].sum()))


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
        return (erfc(observed / sqrt(2 * variance)) if variance else 1.0), False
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
        stretch = np.exp(NormalDist().inv_cdf(1 - ALPHA / 2) * spread)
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
