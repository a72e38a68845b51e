"""What a fitter takes and gives, whichever of the two it is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from analysis.f_tests import Floats
from analysis.intervals import t_margin


@dataclass(frozen=True)
class Grouping:
    name: str
    members: pd.Series  # a number for each row
    slopes: list[str]  # names of fixed columns
    intercept: bool
    correlated: bool

    @property
    def size(self) -> int:
        return int(self.members.max()) + 1

    @property
    def effects(self) -> int:
        return self.size * (self.intercept + len(self.slopes))


@dataclass(frozen=True)
class Estimates:
    converged: bool
    singular: bool
    loglik: float
    coefficients: pd.DataFrame  # estimate, se, df; indexed by name; NaN where redundant
    covariances: dict[str, pd.DataFrame]  # of each grouping's random effects
    residual_variance: float
    cautions: list[str]
    # From a hypothesis over all coefficients to F and its denominator's df, infinite if logistic.
    wald: Callable[[Floats], tuple[float, float]]

    def test(self, names: Sequence[str], hypothesis: Floats) -> tuple[float, float]:
        """Test that `hypothesis` times the named coefficients is zero."""
        matrix = np.zeros((len(hypothesis), len(self.coefficients)))
        matrix[:, self.coefficients.index.get_indexer(pd.Index(names))] = hypothesis
        return self.wald(matrix)


def coefficient_table(coefficients: pd.DataFrame) -> pd.DataFrame:
    """To `estimate`, `se` and `df`, indexed by term, add `t`, `p` and a 95% interval."""
    table = coefficients.rename_axis("term").reset_index()
    estimate, se, df = (table[name].to_numpy(dtype=float) for name in ("estimate", "se", "df"))
    t, margin = estimate / se, t_margin(se, df)
    p = 2 * special.stdtr(df, -np.abs(t))
    return table.assign(t=t, p=p, ci_low=estimate - margin, ci_high=estimate + margin)


def effect_table(rows: Sequence[tuple[str, float, float, float]]) -> pd.DataFrame:
    """To rows of `effect`, `df1`, `F` and `df2` add `p`, which is a χ²'s if `df2` is infinite."""
    table = pd.DataFrame(rows, columns=["effect", "df1", "F", "df2"])
    df1, F, df2 = (table[name].to_numpy(dtype=float) for name in ("df1", "F", "df2"))
    p = np.where(np.isinf(df2), special.chdtrc(df1, F * df1), special.fdtrc(df1, df2, F))
    return table[["effect", "df1", "df2", "F"]].assign(p=p)
