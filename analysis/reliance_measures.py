"""The reliance measures, each a function of trial counts, and their intervals."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import special

from analysis.f_tests import Floats
from analysis.intervals import t_margin

LEGEND = "y is the truth, a the advice, h the first answer and f the final one."
FORMULAS = {
    "accuracy": "P(f = y)",
    "advice_accuracy": "P(a = y)",
    "agreement": "P(f = a)",
    "over_reliance": "P(f = a | a ≠ y)",
    "under_reliance": "P(f ≠ a | a = y)",
    "first_accuracy": "P(h = y)",
    "switch_fraction": "P(f = a | h ≠ a)",
    "rair": "P(f = y | h ≠ y, a = y)",
    "rsr": "P(f = y | h = y, a ≠ y)",
    "team_accuracy": "P(f = y | advice)",
    "unaided_accuracy": "P(f = y | no advice)",
    "gain_over_model": "team - model alone",
    "gain_over_person": "team - person alone",
    "complementarity": "team - the better alone",
    "hit_rate": "H = P(f = + | y = +)",
    "false_alarm_rate": "F = P(f = + | y ≠ +)",
    "d_prime": "z(H) - z(F)",
    "criterion": "-(z(H) + z(F)) / 2",
}
# For each share, how many trials count towards it and out of how many.
Counts = Mapping[str, tuple[Floats, Floats]]


def mark_trials(trials: pd.DataFrame, positive: int | None) -> Counts:
    """Say which trials count for each share. The columns are option numbers, -1 where blank."""
    y, a, f = (trials[role].to_numpy() for role in ("truth", "advice", "answer"))
    advised, every = a >= 0, np.ones(len(y), dtype=bool)
    right, wrong = a == y, advised & (a != y)
    shares = {
        "accuracy": (f == y, every),
        "advice_accuracy": (right, advised),
        "agreement": (f == a, advised),
        "over_reliance": (f == a, wrong),
        "under_reliance": (f != a, right),
    }
    if "first_answer" in trials:
        h = trials["first_answer"].to_numpy()
        asked = h >= 0
        shares["first_accuracy"] = (h == y, asked)
        shares["switch_fraction"] = (f == a, asked & advised & (h != a))
        shares["rair"] = (f == y, asked & (h != y) & right)
        shares["rsr"] = (f == y, (h == y) & wrong)
    if not advised.all():
        shares["team_accuracy"] = (f == y, advised)
        shares["unaided_accuracy"] = (f == y, ~advised)
    if positive is not None:
        shares["hit_rate"] = (f == positive, y == positive)
        shares["false_alarm_rate"] = (f == positive, y != positive)
    return {name: (event & among, among) for name, (event, among) in shares.items()}


def measures(counts: Counts) -> dict[str, Floats]:
    """Return each measure that the counts allow, NaN where its denominator is empty."""
    found = {name: count / np.where(n > 0, n, np.nan) for name, (count, n) in counts.items()}
    team = found.get("team_accuracy", found["accuracy"])
    found["gain_over_model"] = team - found["advice_accuracy"]
    alone = found.get("first_accuracy", found.get("unaided_accuracy"))
    if alone is not None:
        found["gain_over_person"] = team - alone
        found["complementarity"] = np.minimum(found["gain_over_model"], team - alone)
    if "hit_rate" in counts:
        hit, false_alarm = (
            special.ndtri((count + 0.5) / np.where(n > 0, n + 1, np.nan))
            for count, n in (counts["hit_rate"], counts["false_alarm_rate"])
        )
        found["d_prime"] = hit - false_alarm
        found["criterion"] = -(hit + false_alarm) / 2
    return {name: found[name] for name in FORMULAS if name in found}


def pooled(people: Counts) -> list[dict[str, object]]:
    """Pool people's counts: a row for each measure, with an interval that treats them as clusters.

    The variance is the jackknife's, leaving out one person at a time.
    """
    totals = {name: (count.sum(), n.sum()) for name, (count, n) in people.items()}
    without_each = measures(
        {name: (count.sum() - count, n.sum() - n) for name, (count, n) in people.items()}
    )
    rows: list[dict[str, object]] = []
    limits: dict[str, tuple[float, float]] = {}
    for name, value in measures(totals).items():
        count, n = totals.get(name, (None, None))
        others = without_each[name] if n is None else without_each[name][people[name][1] > 0]
        low, high = _interval(float(value), others, n)
        if name == "complementarity":
            # The team must beat both, so each limit is the lesser of the two gains' limits.
            low, high = np.minimum(limits["gain_over_model"], limits["gain_over_person"])
        limits[name] = low, high
        row = {"measure": name, "formula": FORMULAS[name], "count": count, "n": n}
        rows.append(row | {"value": float(value), "ci_low": low, "ci_high": high})
    return rows


def _interval(value: float, without_each: Floats, trials: float | None) -> tuple[float, float]:
    people = len(without_each)
    if people < 2 or np.isnan(without_each).any():
        return np.nan, np.nan
    variance = (people - 1) * without_each.var()
    t = float(t_margin(np.ones(()), np.array(people - 1.0)))
    if trials is None:
        return value - t * variance**0.5, value + t * variance**0.5
    # Wilson's interval stays between 0 and 1. It takes the number of independent trials that
    # would give this variance. A share of 0 or 1 has none, so there each person counts once.
    spread = value * (1 - value)
    n = spread / max(variance, spread / trials) if spread else people
    middle, reach = value + t**2 / (2 * n), t * np.sqrt(spread / n + t**2 / (4 * n**2))
    low, high = np.clip(np.array([middle - reach, middle + reach]) / (1 + t**2 / n), 0, 1)
    return min(low, value), max(high, value)
