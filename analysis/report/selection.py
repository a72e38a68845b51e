"""The rows that one analysis reads."""

from dataclasses import dataclass

import pandas as pd

from analysis.cleaning import Cleaned, as_factor
from study.analysis_plan import analysis_problems
from study.definition import Study
from study.errors import InputError
from study.sections.analyses import Analysis
from study.variables import Outcome, outcomes, split_scale, spoken

MIN_PEOPLE = 3


@dataclass(frozen=True)
class Selection:
    """`table` has `participant`, the outcome and the factors, and what a trial model adds."""

    table: pd.DataFrame
    dv: str
    outcome: Outcome
    between: list[str]
    within: list[str]
    scales: dict[str, str]  # the scale behind each median split
    notes: list[str]
    absent: list[str]  # people who should have rows, and have none

    @property
    def factors(self) -> list[str]:
        return self.between + self.within


def select(study: Study, data: Cleaned, analysis: Analysis) -> Selection:
    for _, problem in analysis_problems(study, analysis):
        raise InputError(f"It does not fit the version that these people took: {problem}")
    dv, outcome = analysis.outcome, outcomes(study)[analysis.outcome]
    source = data.participants if outcome.kind == "score" else data.trials
    used = source[dv].notna()
    for name, levels in analysis.where.items():
        used &= as_factor(source, name).isin(levels)
    factors = {name: as_factor(source, name) for name in analysis.factors}
    for values in factors.values():
        used &= values.notna()
    scales = {name: scale for name in analysis.between if (scale := split_scale(study, name))}
    columns = {name: source[name] for name in ("participant", *scales.values())}
    if outcome.kind != "score":
        columns |= {"item": source["item"], "advice_correct": as_factor(source, "advice_correct")}
    table = pd.DataFrame(columns | factors | {dv: source[dv].astype(float)})[used]
    table["participant"] = table["participant"].astype("category")
    if (people := table["participant"].nunique()) < MIN_PEOPLE:
        have = "1 participant has" if people == 1 else f"{people} participants have"
        raise InputError(f"It needs {MIN_PEOPLE} or more participants, and {have} data for it.")
    notes = []
    if dv == "rt_ms" and "first_answer" in source and source["first_answer"][used].notna().any():
        notes.append(
            "Where people answered first, this time starts when the advice appears. "
            "The outcome total_rt_ms has the whole trial."
        )
    for name in analysis.factors:
        table[name] = table[name].cat.remove_unused_categories()
        present = list(table[name].cat.categories)
        absent = [level for level in factors[name].cat.categories if level not in present]
        absent = [level for level in absent if level in analysis.where.get(name, absent)]
        if len(present) == 1:
            notes.append(f"{_only(name, present[0])}, so that factor is left out.")
        elif absent:
            notes.append(f"There are no data where {spoken(name)} is {' or '.join(absent)}.")
    varying = [name for name in analysis.factors if len(table[name].cat.categories) > 1]
    if analysis.factors and not varying:
        name = analysis.factors[0]
        raise InputError(f"{_only(name, table[name].iloc[0])}, so there is nothing to compare.")
    return Selection(
        table=table,
        dv=dv,
        outcome=outcome,
        between=[name for name in analysis.between if name in varying],
        within=[name for name in analysis.within if name in varying],
        scales={name: scale for name, scale in scales.items() if name in varying},
        notes=notes,
        absent=_absent(study, data.participants, analysis, table),
    )


def _absent(
    study: Study, people: pd.DataFrame, analysis: Analysis, table: pd.DataFrame
) -> list[str]:
    missing = ~people["participant"].isin(table["participant"].cat.categories)
    for name, levels in analysis.where.items():
        if name in people:
            missing &= people[name].isin(levels)
    recorded = outcomes(study)[analysis.outcome].recorded
    for arm, conditions in zip(study.arms, study.conditions, strict=True):
        if not any(map(recorded, conditions)):
            missing &= ~people[list(arm)].eq(pd.Series(arm)).all(axis=1)
    return list(people["participant"][missing])


def _only(factor: str, level: str) -> str:
    return f"There are data only where {spoken(factor)} is {level}"
