"""What an audit looks at, and what it has found so far."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from stimuli.choosing import explained
from stimuli.models import Fitted
from stimuli.probing import Floats, Ints, some_of
from study.sections.trial import TrialSettings
from study.stimulus import StimulusSet


@dataclass
class Subject:
    fitted: Fitted
    stimuli: StimulusSet
    # The items' rows, in the order of `stimuli.items`.
    rows: Floats
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    # What was sampled or skipped, and why.
    limits: list[str] = field(default_factory=list)

    @property
    def seed(self) -> int:
        return self.fitted.items.study.seed

    @property
    def features(self) -> list[str]:
        return self.fitted.items.encoding.names

    @property
    def categorical(self) -> list[int]:
        return self.fitted.items.encoding.categorical

    @property
    def classes(self) -> list[str]:
        return [self.fitted.items.study.options[each] for each in self.fitted.classes]

    @cached_property
    def conditions(self) -> list[TrialSettings]:
        return explained(self.fitted.items.study)

    @property
    def explainers(self) -> list[str]:
        """The explainers that participants meet."""
        return list(dict.fromkeys(each.explainer for each in self.conditions))

    @property
    def tops(self) -> list[int]:
        """How many features participants see, fewest first."""
        counts = {each.features for each in self.conditions} or {3}
        return sorted({min(count, len(self.features)) for count in counts})

    def sample(self, count: int, most: int, what: str, things: str = "items") -> Ints:
        """Choose at most so many of `count` things, and own up to it."""
        if count > most:
            self.limits.append(f"{what}: a sample of {most:,} of {count:,} {things}.")
        return some_of(count, most, np.random.default_rng(self.seed))
