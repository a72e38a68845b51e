"""The mixed model that stands beside an ANOVA: its terms, its fit and its tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from math import prod

import numpy as np
import pandas as pd
from scipy import linalg

from analysis.cells import Codes
from analysis.f_tests import Floats
from analysis.mixed.crossed import MAX_CELLS, MAX_ITEMS, MAX_SIZE, Crossed, Effects
from analysis.mixed.design import INTERCEPT, MAX_COEFFICIENTS, code_terms, independent
from analysis.mixed.estimates import coefficient_table, effect_table
from analysis.mixed.formula import Node, label
from analysis.mixed.scoring import Fitted, fit_crossed
from analysis.report.selection import Selection
from analysis.report.wording import level_name
from study.errors import InputError, listed
from study.variables import spoken

ADVICE = "advice_correct"
MIN_PEOPLE = 6


@dataclass(frozen=True)
class TrialModel:
    formula: str
    logistic: bool
    adjusted: bool  # for whether the advice was right, which the ANOVA is not
    tests: pd.DataFrame  # effect, df1, df2, F, p
    coefficients: pd.DataFrame  # term, estimate, se, df, p, ci_low, ci_high
    variances: pd.DataFrame  # term, sd
    people: int
    trials: int
    notes: list[str]


def trial_model(selection: Selection) -> TrialModel:
    """Fit the ANOVA's effects to single trials, with scores in place of their median splits."""
    table, logistic = selection.table, selection.outcome.kind == "share"
    y, response = table[selection.dv].to_numpy(), selection.dv
    if selection.outcome.kind == "time":
        y, response = np.log(np.maximum(y, 1)), f"log({response})"
    person = pd.factorize(table["participant"])[0]
    if person.max() + 1 < MIN_PEOPLE:
        raise InputError(f"It needs {MIN_PEOPLE} or more participants.")
    _check_cells(selection, y, logistic=logistic)
    X, names, hypotheses, fixed = _fixed_part(selection, person)
    cell, terms = _random_part(selection, person)
    item = pd.factorize(table["item"], use_na_sentinel=False)[0]
    if prod(c.max() + 1 for c in (person, cell, item)) > MAX_SIZE or item.max() >= MAX_ITEMS:
        raise InputError(
            f"It is too large: the limits are {MAX_ITEMS:,} items, and {MAX_SIZE:,} for people × "
            "within cells × items."
        )
    crossed = Crossed(person, Effects.intercepts(cell), Effects.intercepts(item), [*terms.values()])
    fit = fit_crossed(y, X, crossed, logistic=logistic)
    tests, coefficients = _estimates(fit, hypotheses, names, selection)
    sizes = dict(zip(terms, fit.variances, strict=False))
    random = {f"{name} | participant": size for name, size in sizes.items()}
    random |= zip(["1 | item", "residual"], fit.variances[len(terms) :], strict=False)
    kept = ["1" if sizes["1"] else "0", *(name for name in list(sizes)[1:] if sizes[name])]
    parts = [*fixed, f"({' + '.join(kept)} {'||' if kept[1:] else '|'} participant)"]
    parts = parts[: -1 if kept == ["0"] else None] + ["(1 | item)"] * bool(random["1 | item"])
    notes = []
    if vanished := [f"({name})" for name, size in random.items() if not size]:
        notes.append(f"Dropped from a singular fit, with no variance: {listed(vanished)}.")
    if selection.table[ADVICE].notna().any() and not _always_advised(selection):
        notes.append("Some trials had no advice, so whether it was right is not in this model.")
    return TrialModel(
        formula=f"{response} ~ {' + '.join(parts)}",
        logistic=logistic,
        adjusted=ADVICE in hypotheses and ADVICE not in selection.factors,
        tests=tests,
        coefficients=coefficients,
        variances=pd.DataFrame({"term": list(random), "sd": np.sqrt(list(random.values()))}),
        people=int(person.max()) + 1,
        trials=len(y),
        notes=notes,
    )


def _check_cells(selection: Selection, y: Floats, *, logistic: bool) -> None:
    factors = [name for name in selection.factors if name not in selection.scales]
    if not np.ptp(y):
        raise InputError("The outcome never varies.")
    if not factors:
        return
    columns = [selection.table[name].array for name in factors]
    means = pd.Series(y).groupby(columns, observed=False).mean().rename_axis(factors)
    for faulty, problem in (
        (means.isna(), "There are no trials"),
        (means.isin([0, 1]) & logistic, "The outcome never varies"),
    ):
        for cell in means[faulty].index.to_frame().head(1).to_dict("records"):
            where = ", ".join(
                f"{spoken(str(name))} is {level_name(at)}" for name, at in cell.items()
            )
            raise InputError(f"{problem} where {where}.")


def _always_advised(selection: Selection) -> bool:
    # Odds that are adjusted for the advice cannot be compared with the odds without any.
    return bool(selection.table[ADVICE].notna().all())


def _subsets(names: list[str]) -> Iterator[tuple[str, ...]]:
    for size in range(1, len(names) + 1):
        yield from combinations(names, size)


def _fixed_part(
    selection: Selection, person: Codes
) -> tuple[Floats, list[str], dict[str, Floats], list[str]]:
    """Return the design matrix, its columns' names, each effect's test, and the formula's terms."""
    table, predictors = selection.table, {}
    for factor in selection.factors:
        if scale := selection.scales.get(factor):
            each = table[scale].groupby(person).first()
            predictors[scale] = (table[scale] - each.mean()) / each.std()
        else:
            predictors[factor] = table[factor]
    conditions = prod(table[name].nunique() for name in selection.factors)
    if conditions > MAX_COEFFICIENTS:
        raise InputError(f"It has {conditions:,} conditions, and the limit is {MAX_COEFFICIENTS}.")
    if len(table) * conditions > MAX_SIZE:
        raise InputError(f"It is too large: the limit for trials × conditions is {MAX_SIZE:,}.")
    # Names of our own, since the coefficients of `a` and `a1` would clash.
    nodes = {name: Node("name", f"{name}[") for name in predictors}
    coded = code_terms(
        [tuple(map(nodes.__getitem__, names)) for names in _subsets(list(predictors))],
        {nodes[name]: values for name, values in predictors.items()},
        intercept=True,
    )
    columns = {INTERCEPT: np.ones(len(table))}
    for term in coded:
        columns |= {_term_name(name, predictors): values for name, values in term.columns.items()}
    blocks = {label(term.term).replace("[", ""): term.hypothesis for term in coded}
    X = np.column_stack(list(columns.values()))
    names, fixed = list(columns), [" * ".join(predictors) or "1"]
    if not independent(X):
        raise InputError("Its factors overlap too much to be told apart in these data.")
    wider = np.column_stack([X, np.where(table[ADVICE] == "yes", 1.0, -1.0)])
    if _always_advised(selection) and independent(wider):
        X, names, fixed = wider, [*names, f"{ADVICE}[yes]"], [*fixed, ADVICE]
        blocks[ADVICE] = np.ones((1, 1))
    rows = linalg.block_diag(1, *blocks.values())
    ends = np.cumsum([1, *map(len, blocks.values())])[:-1]
    return X, names, dict(zip(blocks, np.split(rows, ends)[1:], strict=True)), fixed


def _term_name(coded: str, predictors: dict[str, pd.Series]) -> str:
    parts = (part.split("[") for part in coded.split(":"))
    return ":".join(
        f"{name}[{predictors[name].cat.categories[int(at) - 1]}]" if at else name
        for name, at in parts
    )


def _random_part(selection: Selection, person: Codes) -> tuple[Codes, dict[str, Floats]]:
    """Return each trial's cell, and how the intercept and each slope make a person's cells covary.

    An effect's slopes share one variance, so the model is the same however its levels are coded.
    """
    names = list(dict.fromkeys(selection.within + [ADVICE] * _always_advised(selection)))
    if not names:
        return np.zeros_like(person), {"1": np.ones((1, 1))}
    codes = pd.DataFrame({name: selection.table[name].cat.codes for name in names})
    cell = np.asarray(codes.groupby(names).ngroup(), dtype=np.intp)
    cells = codes.iloc[np.unique(cell, return_index=True)[1]]
    if len(cells) > MAX_CELLS:
        raise InputError(f"It has {len(cells):,} within cells, and the limit is {MAX_CELLS}.")
    contrasts = {}
    for name in names:
        levels = cells[name].to_numpy()
        contrasts[name] = (levels[:, None] == levels) - 1 / len(set(levels))
    terms = {"1": np.ones((len(cells), len(cells)))}
    for effect in _subsets(names):
        if ADVICE in effect and "model_outcome" in effect:
            continue  # an outcome already says whether the advice was right
        pattern = np.prod([contrasts[name] for name in effect], axis=0)
        new = independent(np.column_stack([each.ravel() for each in [*terms.values(), pattern]]))
        level = cells.groupby(list(effect)).ngroup().to_numpy()
        met = np.count_nonzero(np.bincount(person * len(cells) + level[cell]))
        # With one level a person, or one trial a level, it cannot be told from the other terms.
        if new and person.max() + 1 < met < len(cell):
            terms[":".join(effect)] = pattern / pattern.max()
    return cell, terms


def _estimates(
    fit: Fitted, hypotheses: dict[str, Floats], names: list[str], selection: Selection
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the tests and the coefficients."""
    tests = [(name, len(rows), *fit.wald(rows)) for name, rows in hypotheses.items()]
    coefficients = fit.table(names)
    if selection.outcome.kind == "share":
        # Wald's χ² takes the variances as known, and maximum likelihood makes them too small: with
        # 6 people it finds a fifth of null differences between arms. So count as an ANOVA does.
        table, people = selection.table, selection.table["participant"].nunique()
        left = people - prod(table[name].nunique() for name in selection.between)
        if left < 1:
            raise InputError("It needs more participants than groups.")
        within = {name: table[name].nunique() - 1 for name in selection.within}
        tests = [
            (name, df1, F * left / people, left * prod(within.get(n, 1) for n in name.split(":")))
            for name, df1, F, _ in tests
        ]
        coefficients = coefficients.assign(se=coefficients["se"] * (people / left) ** 0.5, df=left)
    return effect_table(tests), coefficient_table(coefficients).drop(columns="t")
