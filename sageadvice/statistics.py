"""Statistics on any long table: a DataFrame, or the path of a CSV, TSV, Excel or Parquet file."""

import logging
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd
from pandas.api.types import is_list_like

from study.errors import InputError, suggest
from study.tables import identifiers, read_table, spelling_key

if TYPE_CHECKING:
    from analysis.anova import Anova
    from analysis.mixed import MixedModel
    from analysis.reliance import Reliance

Table = pd.DataFrame | str | os.PathLike[str]
Columns = str | Sequence[str] | None
Filter = Mapping[str, Any] | None

_EXPORTED = {"participant", "version", "position", "kind", "item", "reloaded"}


def anova(
    data: Table,
    *,
    id: str,
    dv: str,
    between: Columns = None,
    within: Columns = None,
    where: Filter = None,
) -> "Anova":
    """Run a Type III ANOVA with any number of between and within factors.

    Each person's rows are averaged in each within cell. `where={"correct": 1}` keeps
    only some rows. The result has `effects`, `n`, `dropped` and `notes`, and the follow-up tests
    `means(factor, by)`, `contrasts(factor, by)` and `t_tests(factor, by)`.
    """
    from analysis.anova import anova

    return anova(_rows(data, where), id=id, dv=dv, between=_names(between), within=_names(within))


def mixed(
    data: Table,
    formula: str,
    *,
    family: str = "gaussian",
    simplify: bool = False,
    where: Filter = None,
) -> "MixedModel":
    """Fit a linear (`gaussian`) or logistic (`binomial`) mixed model from an lme4 formula.

    Factors are sum-coded. `simplify` drops correlations, then slopes, while the fit is singular.
    The result has `fixed`, `tests`, `random`, `loglik`, `singular` and `notes`.
    """
    from analysis.mixed import mixed

    return mixed(_rows(data, where), formula, family=family, simplify=simplify)


def reliance(
    data: Table,
    *,
    id: str,
    truth: str,
    advice: str,
    answer: str,
    first_answer: str | None = None,
    by: Columns = None,
    positive: str | None = None,
    where: Filter = None,
) -> "Reliance":
    """Measure accuracy, agreement, over- and under-reliance and their relatives.

    `positive` is the option that d′ takes as the signal. The result has `overall`, `groups`,
    `participants` and `notes`.
    """
    from analysis.reliance import reliance

    return reliance(
        _rows(data, where),
        id=id,
        truth=truth,
        advice=advice,
        answer=answer,
        first_answer=first_answer,
        by=_names(by),
        positive=positive,
    )


def _names(columns: Columns) -> list[str]:
    if columns is None:
        return []
    return [columns] if isinstance(columns, str) else list(columns)


def _rows(data: Table, where: Filter) -> pd.DataFrame:
    table = data if isinstance(data, pd.DataFrame) else read_table(data)
    if table.empty:
        raise InputError("The table has no rows.")
    if _EXPORTED.issubset(table.columns) and "timed_out" not in table:
        logging.getLogger("sageadvice").warning(
            "This looks like a raw export, which keeps catch trials and the people whom the study "
            "excludes. The trials that the report uses are in its tables/cleaned_trials.csv."
        )
    for name, wanted in (where or {}).items():
        column = identifiers(table, name)
        known = column.cat.categories.tolist()
        kept = []
        for value in wanted if is_list_like(wanted) else [wanted]:
            found = [text for text in known if spelling_key(text) == spelling_key(str(value))]
            if not found:
                raise InputError(f"No row has {name} = {value}. {suggest(str(value), known)}")
            kept += found
        table = table[column.isin(kept).to_numpy()]
    return table
