"""Formulas whose random effects are all uncorrelated, which glmm cannot fit, on our own fitter."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from analysis.cells import Codes
from analysis.f_tests import Floats
from analysis.mixed.crossed import MAX_CELLS, MAX_ITEMS, MAX_SIZE, Crossed, Effects
from analysis.mixed.design import INTERCEPT, independent
from analysis.mixed.estimates import Estimates, Grouping
from analysis.mixed.scoring import NoFitError, fit_crossed
from study.errors import InputError

_TOO_LARGE = (
    "The model has too many rows or random effects for uncorrelated slopes. "
    "Write each random term as (1 + x | group), which the glmm package fits."
)


class _Term(NamedTuple):
    """One variance: an intercept or a slope, and the grouping that it varies by."""

    group: str
    column: str
    members: Codes


def estimate(
    outcome: Sequence[pd.Series],
    columns: dict[str, Floats],
    groupings: Sequence[Grouping],
    *,
    intercept: bool,
    family: str,
) -> Estimates:
    """Fit by REML if the family is gaussian, and by Laplace's approximation if binomial."""
    names = [INTERCEPT] * intercept + list(columns)
    rows, y, constant = _trials(outcome, len(names))
    columns = {INTERCEPT: np.ones(len(outcome[0]))} | columns
    # On one scale, so that the search is the same whatever the predictors' units.
    size = {name: np.sqrt(np.mean(values**2)) or 1 for name, values in columns.items()}
    scaled = {name: values[rows] / size[name] for name, values in columns.items()}
    X, sizes = np.column_stack([scaled[name] for name in names]), np.array([size[n] for n in names])
    if not independent(X):
        raise InputError(
            "Some fixed terms cannot be told apart: a combination of levels has no rows, or a "
            "predictor repeats others. Take one of them out."
        )
    terms = [
        _Term(grouping.name, column, pd.factorize(grouping.members.to_numpy()[rows])[0])
        for grouping in groupings
        for column in [INTERCEPT] * grouping.intercept + grouping.slopes
    ]
    ordered, crossed = _crossed(terms, scaled)
    try:
        fit = fit_crossed(y, X, crossed, logistic=family == "binomial", exact=True)
    except NoFitError:
        return _failed(names)
    found = {t[:2]: v / size[t.column] ** 2 for t, v in zip(ordered, fit.variances, strict=False)}
    covariances = {}
    for grouping in groupings:
        effects = [term.column for term in terms if term.group == grouping.name]
        matrix = np.diag([found[grouping.name, column] for column in effects])
        covariances[grouping.name] = pd.DataFrame(matrix, effects, pd.Index(effects))
    coefficients = fit.table(names)
    coefficients[["estimate", "se"]] /= sizes[:, None]
    return Estimates(
        converged=True,
        singular=not fit.variances.all(),
        # REML's determinant is the one part of a likelihood that depends on those units.
        loglik=constant - fit.deviance / 2 - np.log(sizes).sum() * (family == "gaussian"),
        coefficients=coefficients,
        covariances=covariances,
        residual_variance=fit.variances[-1] if family == "gaussian" else 1,
        cautions=[],
        wald=lambda hypothesis: fit.wald(hypothesis / sizes),
    )


def _failed(names: list[str]) -> Estimates:
    """Fail as glmm does, so that the model can be simplified and the cause be named."""
    return Estimates(
        converged=False,
        singular=False,
        loglik=np.nan,
        coefficients=pd.DataFrame({"estimate": 0.0}, names),  # NaN would mean redundant
        covariances={},
        residual_variance=np.nan,
        cautions=[],
        wald=lambda hypothesis: (np.nan, np.nan),
    )


def _trials(outcome: Sequence[pd.Series], width: int) -> tuple[Codes, Floats, float]:
    """Spell counts out as trials: each one's row, its outcome, and what counting adds to loglik."""
    counts = np.column_stack(outcome)
    if (counts.sum() if len(outcome) == 2 else len(counts)) * width > MAX_SIZE:
        raise InputError(_TOO_LARGE)
    if len(outcome) == 1:
        return np.arange(len(counts)), counts[:, 0], 0
    rows, failed = np.divmod(np.repeat(np.arange(counts.size), counts.ravel().astype(int)), 2)
    orders = special.gammaln(counts.sum(axis=1) + 1).sum() - special.gammaln(counts + 1).sum()
    return rows, 1.0 - failed, orders


def _crossed(terms: list[_Term], columns: dict[str, Floats]) -> tuple[list[_Term], Crossed]:
    """Take as people the grouping that leaves the fewest other effects. Reorder terms to match."""
    choices = []
    for person in {term.group: term.members for term in terms}.values():
        places = [_place_within(person, term.members) for term in terms]
        own = [(t, place) for t, place in zip(terms, places, strict=True) if place is not None]
        others = [(t, t.members) for t, place in zip(terms, places, strict=True) if place is None]
        cells, items = (sum(int(codes.max()) + 1 for _, codes in part) for part in (own, others))
        size = prod([int(person.max()) + 1, cells, max(cells, items)])
        if cells <= MAX_CELLS and items <= MAX_ITEMS and size <= MAX_SIZE:
            choices.append((items, person, own, others))
    if not choices:
        raise InputError(_TOO_LARGE)
    _, person, own, others = min(choices, key=lambda choice: choice[0])
    cell, item = (_side_by_side(part, columns) for part in (own, others))
    every = np.arange(cell.codes.max() + 1)
    patterns = [np.diag(np.isin(every, codes)).astype(float) for codes in cell.codes.T]
    return [term for term, _ in own + others], Crossed(person, cell, item, patterns)


def _place_within(person: Codes, members: Codes) -> Codes | None:
    """Number each person's members from 0, or return None if people share any."""
    owner = np.zeros(members.max() + 1, dtype=np.intp)
    owner[members] = person
    if (owner[members] != person).any():
        return None
    return np.asarray(pd.Series(owner).groupby(owner).cumcount(), dtype=np.intp)[members]


def _side_by_side(terms: list[tuple[_Term, Codes]], columns: dict[str, Floats]) -> Effects:
    shape, start = (len(columns[INTERCEPT]), len(terms)), 0
    effects = Effects(np.zeros(shape, dtype=np.intp), np.zeros(shape))
    for at, (term, codes) in enumerate(terms):
        effects.codes[:, at], effects.values[:, at] = start + codes, columns[term.column]
        start += int(codes.max()) + 1
    return effects
