"""Power curves, and the sample size at which each reaches the goal."""

import logging
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from math import ceil

import numpy as np
import pandas as pd
from joblib import Parallel, cpu_count, delayed
from scipy import special
from threadpoolctl import threadpool_limits

from analysis.power.samples import Sample, Sampler
from analysis.power.targets import Targets, targets
from analysis.power.testing import Planned
from study.errors import InputError
from study.people.effects import described
from study.people.latent import Floats
from study.version import Version

LADDER = [10, 15, 20, 30, 40, 60, 80, 100, 150, 200, 300, 400, 600, 800, 1000, 1500, 2000]
RUNGS = 8
MOST_THREADS = 4  # each holds a batch of about 60 MB
PILOT_REPLICATIONS, PILOT_PEOPLE_PER_ARM = 40, 200
MAX_TRIALS = 5_000_000_000
PROGRESS_EVERY_S = 3

log = logging.getLogger("sageadvice")


@dataclass(frozen=True)
class Power:
    """`n` counts usable people over all arms; `recruit` adds those who will be lost or excluded.

    `curves` has a row for each `analysis`, `effect` and `n`: `power` with its 95% Monte Carlo
    interval, the mean number `analysed` (who have no empty cell), and the share of replications
    that were `testable` at all.

    `needed` has a row for each `analysis` and `effect`: the `n` at which power reaches the goal,
    its Monte Carlo interval and `recruit`, all missing if that lies beyond the sizes tried.
    `planted` marks the tests aimed at the planted effects.
    """

    effects: list[str]
    example: bool  # nobody stated an effect, so this one is an example
    goal: float
    alpha: float
    replications: int
    usable_share: float
    needed: pd.DataFrame
    curves: pd.DataFrame
    notes: list[str]

    def to_dict(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


def power_curves(
    version: Version,
    *,
    sizes: Sequence[int] = (),
    analyses: Sequence[str] = (),
    replications: int = 1000,
    goal: float = 0.8,
    alpha: float = 0.05,
    seed: int = 1,
    example: bool = False,
) -> Power:
    study, sampler = version.study, Sampler(version, seed)
    found = targets(study, analyses)
    pilot = next(sampler.samples(PILOT_PEOPLE_PER_ARM * len(study.arms), 1))
    planned = {name: Planned(analysis, pilot) for name, analysis in found.analyses.items()}
    planned = {name: each for name, each in planned.items() if each.seen}
    if not planned:
        raise InputError("No analysis compares two levels of a factor, so there is no test to run.")
    sizes = sorted(set(sizes)) or usual_sizes(sampler, planned, found, goal, alpha)
    trials = max(study.per_option * len(study.options), 50)
    if sizes[-1] * replications * trials > MAX_TRIALS:
        raise InputError(
            f"{replications:,} replications of {sizes[-1]:,} people is over {MAX_TRIALS:,} trials. "
            "Ask for fewer replications or smaller sizes."
        )
    log.info("Simulating %s studies of up to %s people", f"{replications:,}", f"{sizes[-1]:,}")
    curves = rejections(sampler, planned, sizes, replications, alpha)
    needed = needed_sizes(curves, found, goal, len(study.arms))
    for table in (curves, needed):
        table.insert(3, "recruit", np.ceil(table["n"] / sampler.usable_share))
    needed = needed.astype(dict.fromkeys(["n", "recruit", "n_ci_low", "n_ci_high"], "Int64"))
    return Power(
        effects=[described(effect) for effect in study.simulation.effects],
        example=example,
        goal=goal,
        alpha=alpha,
        replications=replications,
        usable_share=sampler.usable_share,
        needed=needed,
        curves=curves.astype({"recruit": int}),
        notes=found.notes + losses(curves),
    )


def usual_sizes(
    sampler: Sampler, planned: Mapping[str, Planned], found: Targets, goal: float, alpha: float
) -> list[int]:
    """Return sizes that span the study's target and, by a quick look, the size that is needed."""
    arms, target = len(sampler.study.arms), sampler.study.recruiting.target
    fewest = 3 * arms
    ladder = sorted({max(evenly(size, arms), fewest) for size in LADDER})
    top = target = max(min(target, ladder[-1]), fewest)
    if aimed := {name: planned[name] for name, _ in found.aimed if name in planned}:
        rough = rejections(sampler, aimed, ladder, PILOT_REPLICATIONS, alpha)
        needed = needed_sizes(rough, found, (1 + goal) / 2, arms).query("planted")["n"]
        largest = needed.fillna(ladder[-1]).max() * 1.2 if len(needed) else 0
        top = max(top, next((size for size in ladder if size >= largest), ladder[-1]))
    return sorted({*[size for size in ladder if size <= top][-RUNGS:], target})


def evenly(size: float, arms: int) -> int:
    return ceil(round(size / arms, 9)) * arms


def rejections(
    sampler: Sampler, planned: Mapping[str, Planned], sizes: Sequence[int], count: int, alpha: float
) -> pd.DataFrame:
    """Return a row for each test and size, from `count` replications."""

    def tally(sample: Sample) -> tuple[int, dict[tuple[str, str], Floats]]:
        found: dict[tuple[str, str], Floats] = defaultdict(lambda: np.zeros((len(sizes), 3)))
        for name, analysis in planned.items():
            for place, (tests, people) in enumerate(analysis.tests(sample, sizes)):
                for effect, test in tests.items():
                    p = test.p_corrected
                    found[name, effect][place] = (p < alpha).sum(), np.isfinite(p).sum(), people
        return len(sample.people.reliance), found

    # Batches are drawn in order, each with its own generator, and only whole numbers are added
    # up. So the result is the same on any number of threads.
    threads = Parallel(min(cpu_count(), MOST_THREADS), backend="threading", return_as="generator")
    sums: dict[tuple[str, str], Floats] = {}
    done, reported = 0, time.monotonic()
    with threadpool_limits(1):  # NumPy's own threads would take the cores from ours
        for replications, found in threads(map(delayed(tally), sampler.samples(sizes[-1], count))):
            sums = {test: sums.get(test, 0) + each for test, each in found.items()}
            done += replications
            if time.monotonic() - reported > PROGRESS_EVERY_S and done < count:
                log.info("Simulated %s of %s", f"{done:,}", f"{count:,}")
                reported = time.monotonic()
    keys = [(*key, size) for key in sums for size in sizes]
    curves = pd.DataFrame(keys, columns=["analysis", "effect", "n"])
    hits, testable, analysed = np.concatenate(list(sums.values())).T
    # Clopper and Pearson's interval.
    curves["power"] = hits / count
    curves["ci_low"] = np.nan_to_num(special.betaincinv(hits, count - hits + 1, 0.025), nan=0)
    curves["ci_high"] = np.nan_to_num(special.betaincinv(hits + 1, count - hits, 0.975), nan=1)
    curves["analysed"], curves["testable"] = analysed / count, testable / count
    return curves


def needed_sizes(curves: pd.DataFrame, found: Targets, goal: float, arms: int) -> pd.DataFrame:
    rows = []
    for (analysis, effect), curve in curves.groupby(["analysis", "effect"], sort=False):
        n, low, high = (
            crossing(curve["n"].to_numpy(), curve[column].to_numpy(), goal, arms)
            for column in ("power", "ci_high", "ci_low")
        )
        planted = (analysis, frozenset(str(effect).split(":"))) in found.aimed
        rows.append((analysis, effect, n, low, high, planted))
    return pd.DataFrame(
        rows, columns=["analysis", "effect", "n", "n_ci_low", "n_ci_high", "planted"]
    )


def crossing(sizes: Floats, power: Floats, goal: float, arms: int) -> float:
    """Return the size from which power stays at the goal or above, or NaN."""
    short = np.flatnonzero(power < goal)
    if not len(short):
        return float(sizes[0])
    if short[-1] == len(sizes) - 1:
        return np.nan
    pair = slice(short[-1], short[-1] + 2)
    # On these scales a power curve is nearly straight.
    heights = special.ndtri(np.clip(power[pair], 1e-4, 1 - 1e-4))
    return evenly(np.interp(special.ndtri(goal), heights, np.sqrt(sizes[pair])) ** 2, arms)


def losses(curves: pd.DataFrame) -> list[str]:
    """Name the analyses whose power suffers from empty cells."""
    notes = []
    largest = curves[curves["n"] == curves["n"].max()]
    for name, rows in largest.groupby("analysis", sort=False):
        n, analysed = rows["n"].max(), rows["analysed"].max()
        if rows["testable"].max() < 0.95:
            notes.append(
                f"{name} could be run in only {rows['testable'].max():.0%} of the studies with "
                f"{n:,} people: a group was empty, or nobody varied. The rest count as misses."
            )
        elif analysed < 0.9 * n:
            notes.append(
                f"{name} analyses about {analysed:,.0f} of {n:,} people: it does not apply to the "
                "others, or they have an empty cell. Its power allows for that."
            )
    return notes
