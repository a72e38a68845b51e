"""A mixed model of a long table, simplified on request until the data can support it."""

from dataclasses import dataclass, replace

import pandas as pd

from analysis.mixed.fitting import NEGLIGIBLE, Fit, fit_formula
from analysis.mixed.formula import Formula, RandomTerm, Term, label, parse
from analysis.mixed.variables import Variables, is_factor, read_variables
from study.errors import InputError, suggest

FAMILIES = ("gaussian", "binomial")


@dataclass(frozen=True, repr=False)
class MixedModel:
    """A fitted model. Binomial estimates are in log odds.

    - `fixed`: `term`, `estimate`, `se`, then `df` and `t` or else `z`, `p`, `ci_low`, `ci_high`.
      The term `a2` is level 2 of `levels["a"]`, less the mean of all its levels.
    - `tests`: Type III. `effect`, then `df1`, `df2` and `F` or else `wald_chisq` and `df`, `p`.
    - `random`: `group`, `term`, `term2`, `vcov`, `sd_or_cor`, as in lme4's `VarCorr`.
    - `notes`: what a reader must know, in sentences: simplifications, singularity, lost rows.
    """

    formula: str  # as it was fitted
    family: str
    fixed: pd.DataFrame
    tests: pd.DataFrame
    random: pd.DataFrame
    loglik: float
    singular: bool
    n_obs: int
    groups: dict[str, int]  # how many levels each grouping has
    levels: dict[str, list[str]]
    notes: list[str]

    @property
    def method(self) -> str:
        if self.family == "gaussian":
            return "Linear mixed model, REML, Satterthwaite degrees of freedom"
        return "Logistic mixed model, Laplace approximation, Wald tests"

    def __repr__(self) -> str:
        table = self.fixed.to_string(index=False)
        return "\n".join([self.method, self.formula, table, *self.notes])


def mixed(
    table: pd.DataFrame, formula: str, *, family: str = "gaussian", simplify: bool = False
) -> MixedModel:
    """Fit an lme4 formula with sum coding. A fit that fails raises an `InputError` that says why.

    With `simplify`, a singular or failed fit loses its correlations, then its smallest slope, one
    at a time, and each step is noted. `(1 + a || id)` starts without correlations, which for a
    factor with many levels is also many times faster.
    """
    family = family.strip().casefold()
    if family not in FAMILIES:
        raise InputError(f"There is no family {family!r}. {suggest(family, FAMILIES)}")
    asked = parse(formula)
    if not asked.random:
        raise InputError(
            "The formula has no random term. Add one for whatever has several rows, "
            "such as + (1 | participant) + (1 | item)."
        )
    variables = read_variables(table, asked, family)
    notes = _check_uncorrelated(asked, variables)
    fit = fit_formula(_uncorrelated(asked, variables, every=False), variables, family)
    while simplify and (step := _simpler(fit)):
        problem = "was singular" if fit.estimates.converged else "did not converge"
        simpler, change = step
        notes.append(f"The fit of {fit.formula} {problem}, so {change}.")
        fit = fit_formula(simpler, variables, family)
    if not fit.estimates.converged:
        raise InputError(" ".join([_failure(fit), *fit.notes()]))
    if fit.estimates.singular:
        remedy = "" if simplify else " A simpler random part would fit as well."
        notes.append(f"The fit is singular: in these data {fit.singularity()}.{remedy}")
    return MixedModel(
        formula=str(fit.formula),
        family=family,
        fixed=fit.fixed(),
        tests=fit.tests(),
        random=fit.random(),
        loglik=fit.estimates.loglik,
        singular=fit.estimates.singular,
        n_obs=len(variables.outcome[0]),
        groups={grouping.name: grouping.members.nunique() for grouping in fit.groupings},
        levels={
            node.label: values.cat.categories.tolist()
            for node, values in variables.predictors.items()
            if is_factor(values)
        },
        notes=[*variables.notes, *notes, *fit.notes()],
    )


def _failure(fit: Fit) -> str:
    if fit.family == "binomial":
        cause = "a predictor that tells the outcome perfectly"
    else:
        cause = "predictors that fit the outcome exactly"
    return (
        f"The fit of {fit.formula} did not converge, so it has no estimates to trust. The usual "
        f"causes are too many random slopes, too few rows, or {cause}."
    )


def _only_factors(slope: Term, variables: Variables) -> bool:
    return all(is_factor(variables.predictors[node]) for node in slope)


def _check_uncorrelated(formula: Formula, variables: Variables) -> list[str]:
    notes = []
    for each in formula.random:
        if each.correlated or not each.slopes:
            continue
        if not all(_only_factors(slope, variables) for slope in each.slopes):
            raise InputError(
                f"{each} has an uncorrelated slope for a number, which glmm cannot fit. "
                f"Write {replace(each, correlated=True)}."
            )
        notes.append(f"{each} is fitted as an intercept for each {label(each.group)} and level.")
    return notes


def _uncorrelated(formula: Formula, variables: Variables, *, every: bool) -> Formula:
    """Write `(1 + a | id)` as `(1 | id) + (1 | id:a)`, in every term or in those with `||`.

    glmm always estimates the correlations within a term. This form has none, and still lets the
    effect of a factor differ between people.
    """
    random: list[RandomTerm] = []
    for each in formula.random:
        freed = [s for s in each.slopes if _only_factors(s, variables)]
        if each.correlated and not every:
            freed = []
        random.append(RandomTerm(each.group, tuple(s for s in each.slopes if s not in freed)))
        random += [RandomTerm(each.group + slope) for slope in freed]
    return replace(formula, random=tuple(dict.fromkeys(random)))


def _simpler(fit: Fit) -> tuple[Formula, str] | None:
    """Return the next model to try and what it leaves out, or None to keep this one."""
    formula, converged = fit.formula, fit.estimates.converged
    if converged and not fit.estimates.singular:
        return None
    if (uncorrelated := _uncorrelated(formula, fit.variables, every=True)) != formula:
        return uncorrelated, "the correlations were dropped"
    slopes = _slopes(formula, fit.variables)
    if converged:
        # Dropping a slope that is not at fault would only inflate the tests.
        sizes = {(each, slope): fit.slope_size(each.group, slope) for each, slope in slopes}
        slopes = [
            pair
            for pair in sorted(sizes, key=sizes.__getitem__, reverse=True)
            if sizes[pair] < NEGLIGIBLE or fit.perfectly_correlated(pair[0].group)
        ]
    if not slopes:
        return None
    # A failed fit has no variances to go by, so it loses its last and most complex slope.
    each, slope = slopes[-1]
    which = "smallest" if converged else "last"
    if slope is None:
        kept = tuple(other for other in formula.random if other != each)
        return replace(formula, random=kept), f"its {which} slope, {each}, was dropped"
    fewer = replace(each, slopes=tuple(other for other in each.slopes if other != slope))
    kept = tuple(fewer if other == each else other for other in formula.random)
    name = f"{label(slope)} by {label(each.group)}"
    return replace(formula, random=kept), f"its {which} slope, {name}, was dropped"


def _slopes(formula: Formula, variables: Variables) -> list[tuple[RandomTerm, Term | None]]:
    """List the random slopes. One that is written as `(1 | id:a)` is its term with None."""
    slopes: list[tuple[RandomTerm, Term | None]] = []
    for each in formula.random:
        slopes += [(each, slope) for slope in each.slopes]
        if not each.slopes and len(each.group) > 1 and each.group[-1] in variables.predictors:
            slopes.append((each, None))
    return slopes
