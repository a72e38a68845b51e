"""Running one planned analysis: the numbers, with nothing yet of how they are shown."""

from dataclasses import dataclass, field
from itertools import product

import numpy as np
import pandas as pd

from analysis.anova import Anova, anova
from analysis.cells import CellMeans, cell_means, level_codes
from analysis.cleaning import Cleaned
from analysis.intervals import t_margin
from analysis.report.evidence import ALPHA, MAX_DIFFERENCES, equivalence, null_bayes_factors, slope
from analysis.report.selection import Selection, select
from analysis.report.trial_model import TrialModel, trial_model
from study.definition import Study
from study.errors import InputError, listed
from study.sections.analyses import Analysis, FollowUp


@dataclass
class Result:
    """Whatever could not be computed stays empty, and `skipped` or `no_model` says why."""

    name: str
    analysis: Analysis
    skipped: str = ""
    selection: Selection | None = None
    cells: CellMeans | None = None
    anova: Anova | None = None
    dropped: pd.DataFrame = field(default_factory=pd.DataFrame)  # participant, reason
    follow_ups: list[tuple[FollowUp, pd.DataFrame]] = field(default_factory=list)
    equivalence: pd.DataFrame = field(default_factory=pd.DataFrame)
    slopes: dict[str, dict[str, float]] = field(default_factory=dict)  # by scale
    not_run: list[str] = field(default_factory=list)  # planned tests that were too many
    model: TrialModel | None = None
    no_model: str = ""

    @property
    def effects(self) -> pd.DataFrame:
        """The ANOVA's effects, with `p_used`: Greenhouse-Geisser's wherever it applies."""
        if self.anova is None:
            return pd.DataFrame(columns=["effect", "p_used"])
        effects = self.anova.effects
        return effects.assign(p_used=effects["p_gg"].fillna(effects["p"]))


def run(study: Study, data: Cleaned, name: str, analysis: Analysis) -> Result:
    """Run the tests on people's means."""
    result = Result(name, analysis)
    try:
        chosen = result.selection = select(study, data, analysis)
        if chosen.factors:
            result.anova = anova(
                chosen.table,
                id="participant",
                dv=chosen.dv,
                between=chosen.between,
                within=chosen.within,
            )
            cells = result.cells = result.anova.cells
        else:
            cells = result.cells = cell_means(chosen.table, id="participant", dv=chosen.dv)
    except InputError as error:
        result.skipped = str(error)
        return result
    absent = pd.DataFrame({"participant": chosen.absent, "reason": "no usable rows"}, dtype="str")
    result.dropped = pd.concat([cells.dropped, absent], ignore_index=True)
    if found := result.anova:
        for planned in analysis.follow_ups:
            if planned.compare in chosen.factors:
                by = [factor for factor in planned.by if factor in chosen.factors]
                follow_up = planned.model_copy(update={"by": by})
                try:
                    result.follow_ups.append((follow_up, _comparisons(found, follow_up)))
                except InputError as error:
                    result.not_run.append(f"A follow-up was skipped. {error}")
        if analysis.equivalence:
            tested = found.effects.loc[found.effects["F"].notna(), "effect"]
            result.equivalence = equivalence(cells, list(tested), analysis.equivalence)
            if rest := tested[~tested.isin(result.equivalence["effect"])].tolist():
                result.not_run.append(
                    f"Equivalence was not tested for {listed(rest)}: "
                    f"there are over {MAX_DIFFERENCES:,} differences."
                )
    for factor, scale in chosen.scales.items():
        groups = np.zeros_like(cells.groups)
        for other, codes in level_codes(cells.between).items():
            if other != factor:
                groups = groups * len(cells.between[other]) + codes[cells.groups]
        if line := slope(cells.means.mean(axis=1), scores_of(chosen, cells, scale), groups):
            result.slopes[scale] = line
    return result


def add_model(result: Result) -> None:
    """Fit the trial-level model, which can stand even where empty cells stopped the ANOVA."""
    chosen = result.selection
    if chosen and chosen.outcome.kind != "score" and result.analysis.trial_model:
        try:
            result.model = trial_model(chosen)
        except InputError as error:
            result.no_model = str(error)


def scores_of(chosen: Selection, cells: CellMeans, scale: str) -> np.ndarray:
    by_person = chosen.table.groupby("participant")[scale].first()
    return by_person.loc[cells.people].to_numpy()


def _comparisons(found: Anova, follow_up: FollowUp) -> pd.DataFrame:
    """Return the pairs, with `by` as one column of text and `p_adjusted` as it was planned."""
    if follow_up.test == "t":
        table = found.t_tests(follow_up.compare, follow_up.by)
        table["bf01"] = null_bayes_factors(table)
    else:
        table = found.contrasts(follow_up.compare, follow_up.by)
    context, table = table.iloc[:, : len(follow_up.by)], table.iloc[:, len(follow_up.by) :]
    table.insert(0, "by", [tuple(row) for row in context.to_numpy()])
    return table.assign(p_adjusted=table[f"p_{follow_up.adjust}"])


def descriptives(cells: CellMeans) -> pd.DataFrame:
    """Return `levels`, `n`, `mean`, `sd` and a 95% interval for each cell of the design."""
    rows = []
    for group, arm in enumerate(product(*cells.between.values())):
        values = pd.DataFrame(cells.means[cells.groups == group])
        for cell, mean, sd in zip(
            product(*cells.within.values()), values.mean(), values.std(), strict=True
        ):
            rows.append((arm + cell, len(values), mean, sd))
    table = pd.DataFrame(rows, columns=["levels", "n", "mean", "sd"])
    margin = t_margin((table["sd"] / table["n"] ** 0.5).to_numpy(), table["n"].to_numpy() - 1)
    return table.assign(ci_low=table["mean"] - margin, ci_high=table["mean"] + margin)


def conclusions(result: Result) -> pd.DataFrame:
    """List each test that a conclusion rests on: `kind`, `test`, `p` and the `verdict`."""
    rows: list[tuple[str, object, float, str]] = []
    for effect, p in result.effects[["effect", "p_used"]].dropna().to_numpy():
        rows.append(("effect", effect, p, "significant" if p < ALPHA else "not significant"))
    for follow_up, pairs in result.follow_ups:
        for pair in pairs.dropna(subset="p_adjusted").to_dict("records"):
            direction = "higher" if pair["estimate"] > 0 else "lower"
            verdict = direction if pair["p_adjusted"] < ALPHA else "not significant"
            where = "".join(f", {level}" for level in pair["by"])
            test = f"{follow_up.compare}: {pair['a']} against {pair['b']}{where}"
            rows.append(("comparison", test, pair["p_adjusted"], verdict))
    for row in result.equivalence.to_dict("records"):
        verdict = "equivalent" if row["p"] < ALPHA else "not shown equivalent"
        rows.append(("equivalence", row["effect"], row["p"], verdict))
    for scale, line in result.slopes.items():
        verdict = "significant" if line["p"] < ALPHA else "not significant"
        rows.append(("slope", scale, line["p"], verdict))
    table = pd.DataFrame(rows, columns=["kind", "test", "p", "verdict"])
    return table.drop_duplicates(["kind", "test"])


def survival(trimmed: Result, untrimmed: Result) -> pd.DataFrame:
    """Set each conclusion beside the one from untrimmed data, and say whether it `survives`."""
    both = conclusions(trimmed).merge(
        conclusions(untrimmed), "left", on=["kind", "test"], suffixes=("", "_untrimmed")
    )
    return both.assign(survives=both["verdict"] == both["verdict_untrimmed"])
