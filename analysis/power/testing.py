"""One planned analysis, run on every replication of a sample."""

from collections.abc import Iterator, Sequence
from math import prod

import numpy as np

from analysis.f_tests import FTest, f_tests
from analysis.power.samples import ABSENT, Sample
from study.people.latent import Bools, Floats, Ints
from study.sections.analyses import Analysis
from study.variables import TRIAL_OUTCOMES, between_factors, within_factors


class Planned:
    """As in the report, a level with no data by design is left out, and so is a lone level.

    `pilot` is a sample large enough to show which levels those are.
    """

    def __init__(self, analysis: Analysis, pilot: Sample) -> None:
        self.analysis = analysis
        self.of_people, self.of_trials = between_factors(pilot.study), within_factors(pilot.study)
        self.levels = self.of_people | self.of_trials
        people = len(pilot.arms)
        used = self.values(pilot)[1] & self.chosen_people(pilot, people)[..., None]
        codes = {name: pilot.person_levels(name, people)[..., None] for name in analysis.between}
        codes |= {name: pilot.trial_levels(name) for name in analysis.within}
        seen = {
            name: np.setdiff1d(np.broadcast_to(each, used.shape)[used], [ABSENT])
            for name, each in codes.items()
        }
        self.seen = {name: levels for name, levels in seen.items() if len(levels) > 1}
        self.between = {name: len(seen[name]) for name in analysis.between if name in self.seen}
        self.within = {name: len(seen[name]) for name in analysis.within if name in self.seen}

    def tests(self, sample: Sample, sizes: Sequence[int]) -> Iterator[tuple[dict[str, FTest], int]]:
        """Test the first people of each replication, for each size, and count those analysed."""
        means = self.cell_means(sample)
        for size in sizes:
            groups, known = self.crossed(
                {name: sample.person_levels(name, size) for name in self.between}
            )
            chosen = self.chosen_people(sample, size) & known
            some = np.where(chosen[..., None], means[:, :size], np.nan)
            groups = np.broadcast_to(groups, chosen.shape)
            analysed = int(np.isfinite(some.sum(axis=-1)).sum())
            yield f_tests(some, groups, self.between, self.within), analysed

    def values(self, sample: Sample) -> tuple[Floats | Ints | Bools, Bools]:
        """Return the outcome on each trial, and whether the trial counts. A score is one trial."""
        if self.analysis.outcome not in TRIAL_OUTCOMES:
            scores = sample.score(self.analysis.outcome)[..., None]
            return scores, np.ones(scores.shape, dtype=bool)
        values, recorded = sample.measure(self.analysis.outcome)
        used = recorded & sample.kept
        for name in self.analysis.where.keys() & self.of_trials.keys():
            used &= self.wanted(name)[sample.trial_levels(name)]
        return values, used

    def chosen_people(self, sample: Sample, size: int) -> Bools:
        chosen = np.ones((len(sample.people.reliance), size), dtype=bool)
        for name in self.analysis.where.keys() & self.of_people.keys():
            chosen &= self.wanted(name)[sample.person_levels(name, size)]
        return chosen

    def wanted(self, factor: str) -> Bools:
        """Return whether `where` keeps each level. The extra last entry is for ABSENT."""
        return np.append(np.isin(self.levels[factor], self.analysis.where[factor]), False)

    def crossed(self, levels: dict[str, Ints]) -> tuple[Ints, Bools]:
        """Number the combinations of levels, the last factor changing fastest."""
        numbers, known = np.array(0, dtype=np.int32), np.array(True)
        for name, codes in levels.items():
            ranks = np.full(len(self.levels[name]) + 1, ABSENT, dtype=np.int32)
            ranks[self.seen[name]] = range(len(self.seen[name]))
            rank = ranks[codes]
            numbers, known = numbers * len(self.seen[name]) + rank, known & (rank != ABSENT)
        return numbers, known

    def cell_means(self, sample: Sample) -> Floats:
        values, used = self.values(sample)
        cells, known = self.crossed({name: sample.trial_levels(name) for name in self.within})
        shape = (*used.shape[:2], prod(self.within.values()))
        # Trials that do not count fall into one spare bin at the end.
        spare = prod(shape)
        first = np.arange(0, spare, shape[2]).reshape(*shape[:2], 1)
        bins = np.where(used & known, first + cells, spare).ravel()
        sums = np.bincount(bins, np.broadcast_to(values, used.shape).ravel(), spare + 1)
        counts = np.bincount(bins, minlength=spare + 1)
        return (sums / np.where(counts, counts, np.nan))[:spare].reshape(shape)
