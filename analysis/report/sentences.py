"""What one analysis found, in sentences that a paper could quote."""

import numpy as np
import pandas as pd
from markupsafe import Markup

from analysis.anova import Anova
from analysis.cells import CellMeans
from analysis.report import wording as say
from analysis.report.evidence import ALPHA, null_bayes_factors
from analysis.report.results import Result, descriptives
from analysis.report.selection import Selection
from analysis.report.wording import BF01
from study.analysis_plan import follow_up_in_words

MAX_SENTENCES = 8
MAX_BAYES_LEVELS = 20


def result_sentences(result: Result, chosen: Selection, cells: CellMeans) -> list[str]:
    outcome = chosen.outcome
    if result.anova is None:
        row = descriptives(cells).to_dict("records")[0]
        text = Markup("Mean {} was {} (<i>SD</i> = {}), 95% CI {}.")
        values = say.with_unit(row["mean"], outcome), say.amount(row["sd"], outcome)
        return [text.format(outcome.label, *values, say.interval_of(row, outcome))]
    found: list[str] = []
    bounds = {row["effect"]: row for row in result.equivalence.to_dict("records")}
    for row in result.effects.to_dict("records"):
        effect = row["effect"]
        parts: list[str] = [say.effect_sentence(row)]
        if ":" not in effect and row["p_used"] < ALPHA:
            means = result.anova.means(effect).to_dict("records")
            parts += [say.means_sentence(effect, means, outcome)] * (len(means) <= MAX_SENTENCES)
        elif ":" not in effect and row["p_used"] >= ALPHA:
            parts += _bayes_sentence(result.anova, effect)
        if effect in bounds and (row["p_used"] >= ALPHA or bounds[effect]["p"] < ALPHA):
            parts.append(say.equivalence_sentence(bounds[effect], outcome))
        found.append(say.sentences(parts))
    for follow_up, pairs in result.follow_ups:
        hits = pairs[pairs["p_adjusted"] < ALPHA]
        count = f"{len(hits) or 'none'} of {len(pairs)}"
        parts = [Markup("{}: {} significant.").format(follow_up_in_words(follow_up), count)]
        if len(pairs) == 1:  # there is nothing to count or correct
            parts = [] if len(hits) else [say.null_pair_sentence(pairs.iloc[0].to_dict(), outcome)]
        parts += [
            say.pair_sentence(pair, follow_up.compare, follow_up.by, outcome)
            for pair in hits.head(MAX_SENTENCES).to_dict("records")
        ]
        found.append(
            say.sentences(parts + ["The table has the rest."] * (len(hits) > MAX_SENTENCES))
        )
    return found + [
        say.slope_sentence(scale, line, outcome) for scale, line in result.slopes.items()
    ]


def model_sentence(result: Result, chosen: Selection) -> list[str]:
    """Say where the trial-level model and the ANOVA disagree, which their tables leave unsaid."""
    if result.model is None:
        return []
    tests = {
        frozenset(row["effect"].split(":")): row for row in result.model.tests.to_dict("records")
    }
    compared, differing = 0, []
    for effect, p in result.effects[["effect", "p_used"]].dropna().to_numpy():
        row = tests[frozenset(chosen.scales.get(name, name) for name in effect.split(":"))]
        compared += 1
        if (row["p"] < ALPHA) != (p < ALPHA):
            verdict = "significant" if row["p"] < ALPHA else "not significant"
            name = say.effect_name(row["effect"])
            differing.append(Markup("{} was {} ({})").format(name, verdict, say.p_is(row["p"])))
    if not differing:
        return ["The trial-level model agrees on which effects are significant."] * bool(compared)
    adjusted = ", which allows for whether the advice was right," * result.model.adjusted
    return [Markup("In the trial-level model{} {}.").format(adjusted or ",", say.series(differing))]


def _bayes_sentence(anova: Anova, factor: str) -> list[Markup]:
    if len((anova.cells.between | anova.cells.within)[factor]) > MAX_BAYES_LEVELS:
        return []
    factors = null_bayes_factors(anova.t_tests(factor))
    if np.isnan(factors).any():
        return []
    low, high = map(say.bayes_factor, (factors.min(), factors.max()))
    if len(factors) == 1:
        return [Markup("For no difference, {}\xa0=\xa0{}.").format(BF01, low)]
    return [Markup("Over the pairs of levels, {} ran from {} to {}.").format(BF01, low, high)]


def survival_sentence(survival: pd.DataFrame) -> str:
    turned = survival[~survival["survives"]]
    if turned.empty:
        return "The tests on participants' means conclude the same without response-time trimming."
    return Markup(
        '<b>Without response-time trimming, {} would change</b>; see <a href="{}">below</a>.'
    ).format(say.counted(len(turned), "conclusion"), "#without-trimming")
