"""One analysis's section: its sentences and figure first, and its tables after them."""

import numpy as np
import pandas as pd
from markupsafe import Markup

from analysis.anova import Anova
from analysis.cells import CellMeans, level_codes
from analysis.document import number, p_value
from analysis.report import wording as say
from analysis.report.evidence import ALPHA, null_bayes_factors
from analysis.report.figures import collapsed, means_figure, scatter_figure
from analysis.report.page import ANOVA_COLUMNS, Page, as_cell
from analysis.report.results import Result, descriptives, scores_of
from analysis.report.selection import Selection
from analysis.report.trial_model import ADVICE, TrialModel
from analysis.report.wording import BF01, ETA, italic
from analysis.scope import Scope
from study.analysis_plan import (
    analysis_in_words,
    analysis_title,
    capitalized,
    follow_up_in_words,
    joined,
    selection,
)
from study.errors import listed
from study.sections.analyses import FollowUp
from study.variables import Outcome, spoken

MAX_SENTENCES = 8
MAX_ROWS = 300
P = italic("p")


def write_finding(page: Page, scope: Scope, result: Result, survival: pd.DataFrame | None) -> None:
    changes = scope.changes.get(result.name)
    tag = "changed after data arrived" if changes else ""
    page.heading(analysis_title(scope.study, result.analysis), 2, tag=tag)
    if changes:
        since = f"This analysis differs from the plan frozen with version {scope.frozen_with}."
        page.note(" ".join([since, *changes]), warning=True)
    if result.skipped:
        page.note(f"Skipped. {result.skipped}", warning=True)
    chosen, cells = result.selection, result.cells
    if chosen and cells:
        plan = analysis_in_words(scope.study, result.analysis)
        included = f"It includes {say.counted(len(cells.people), 'participant')}."
        page.paragraph(" ".join([plan, included, *chosen.notes]))
        _write_dropped(page, result)
        page.bullets(_sentences(result, chosen, cells) + _model_sentence(result, chosen))
        if survival is not None and len(survival):
            page.paragraph(_survival_sentence(survival))
        _draw(page, result, chosen, cells)
        if result.anova:
            _write_anova(page, result, result.anova)
        _write_means(page, result, chosen, cells)
        for follow_up, pairs in result.follow_ups:
            _write_pairs(page, result, follow_up, pairs, chosen.outcome)
        page.keep("equivalence", result.equivalence, analysis=result.name)
        for scale, line in result.slopes.items():
            page.keep("slopes", pd.DataFrame([line]), analysis=result.name, scale=scale)
    if chosen and result.model:
        _write_model(page, result, chosen, result.model)
    elif result.no_model and not result.skipped:
        page.note(f"The trial-level model was skipped. {result.no_model}")


def _write_dropped(page: Page, result: Result) -> None:
    page.keep("dropped", result.dropped, analysis=result.name)
    if count := len(result.dropped):
        who = listed(result.dropped["participant"], 40)
        page.note(
            f"Left out for an empty cell or no data, and named with the reason in "
            f"tables/dropped.csv: {say.counted(count, 'participant')} ({who})."
        )


def _sentences(result: Result, chosen: Selection, cells: CellMeans) -> list[str]:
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


def _model_sentence(result: Result, chosen: Selection) -> list[str]:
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
    adjusted = ", which allows for whether the advice was right," * _adjusted(result.model, chosen)
    return [Markup("In the trial-level model{} {}.").format(adjusted or ",", say.series(differing))]


def _adjusted(model: TrialModel, chosen: Selection) -> bool:
    return ADVICE in set(model.tests["effect"]) - set(chosen.factors)


def _bayes_sentence(anova: Anova, factor: str) -> list[Markup]:
    factors = null_bayes_factors(anova.t_tests(factor))
    if np.isnan(factors).any():
        return []
    low, high = map(say.bayes_factor, (factors.min(), factors.max()))
    if len(factors) == 1:
        return [Markup("For no difference, {}\xa0=\xa0{}.").format(BF01, low)]
    return [Markup("Over the pairs of levels, {} ran from {} to {}.").format(BF01, low, high)]


def _survival_sentence(survival: pd.DataFrame) -> str:
    turned = survival[~survival["survives"]]
    if turned.empty:
        return "The tests on participants' means conclude the same without response-time trimming."
    return Markup(
        '<b>Without response-time trimming, {} would change</b>; see <a href="{}">below</a>.'
    ).format(say.counted(len(turned), "conclusion"), "#without-trimming")


def _draw(page: Page, result: Result, chosen: Selection, cells: CellMeans) -> None:
    outcome, analysis = chosen.outcome, result.analysis
    only = f" ({selection(analysis)})" if analysis.where else ""
    alone = [name for name in analysis.also_plot if name in chosen.factors and chosen.factors[1:]]
    views = {result.name: cells} if chosen.factors else {}
    views |= {f"{result.name}-by-{name}": collapsed(cells, name) for name in alone}
    for name, view in views.items():
        if figure := means_figure(view, outcome, close_up=view is not cells):
            by = joined([spoken(factor) for factor in view.between | view.within])
            bars = "95% confidence intervals."
            if view.within:
                bars = "within-subject 95% intervals (Cousineau–Morey)."
                bars += " They do not compare groups." * bool(view.between)
            note = f"Dots are participants, nudged where they tie. Bars are {bars}"
            page.plot(figure, name, f"{capitalized(outcome.label)} by {by}{only}", note)
    for factor, scale in chosen.scales.items():
        other = next((name for name in cells.between if name != factor), "")
        groups = level_codes(cells.between)[other][cells.groups] if other else 0 * cells.groups
        figure = scatter_figure(
            scores_of(chosen, cells, scale),
            cells.means.mean(axis=1),
            groups,
            cells.between.get(other, [""]),
            legend=other,
            axis_names=(f"{say.heading(scale)} score", say.measure(outcome)),
            lines=True,
        )
        caption = f"{capitalized(outcome.label)} against the {spoken(scale)} score{only}"
        note = (
            "Each dot is one participant, nudged so that ties show. Lines are least-squares fits."
        )
        page.plot(figure, f"{result.name}-against-{scale}", caption, note)


def _write_anova(page: Page, result: Result, anova: Anova) -> None:
    effects = anova.effects.assign(analysis=result.name, n=anova.n)
    page.keep("anova", effects[list(dict.fromkeys([*ANOVA_COLUMNS, *effects]))])
    corrected, ges = Markup("<i>p</i><sub>GG</sub>"), Markup("η<sub>G</sub><sup>2</sup>")
    columns: dict[str, pd.Series] = {
        "Effect": effects["effect"].map(say.heading),
        italic("df"): effects["df1"].astype("str") + ", " + effects["df2"].astype("str"),
        italic("F"): effects["F"],
        P: effects["p"],
        "ε": effects["eps_gg"],
        corrected: effects["p_gg"],
        ETA: effects["pes"],
        ges: effects["ges"],
    }
    table = {name: values for name, values in columns.items() if values.notna().any()}
    formats = dict.fromkeys(["ε", ETA, ges], lambda value: say.bounded(value, 3))
    note = ["Type III sums of squares."]
    if corrected in table:
        note.append(
            Markup(
                "<i>df</i> and <i>p</i> are uncorrected; the text uses {}, which is "
                "Greenhouse–Geisser's."
            ).format(corrected)
        )
    page.table(
        table,
        f"ANOVA: {result.name}",
        formats={**formats, P: p_value, corrected: p_value, italic("F"): ".2f"},
        note=say.sentences(note + anova.notes),
    )


def _write_means(page: Page, result: Result, chosen: Selection, cells: CellMeans) -> None:
    means, outcome = descriptives(cells), chosen.outcome
    levels = [dict(zip(chosen.factors, each, strict=True)) for each in means.pop("levels")]
    page.keep("means", means, analysis=result.name, cell=list(map(as_cell, levels)))
    if not chosen.factors:
        return
    rows = [
        {say.heading(name) + " ": say.level_name(level) for name, level in cell.items()}
        | {italic("n"): row["n"], italic("M"): row["mean"], italic("SD"): row["sd"]}
        | {"95% CI": say.interval_of(row, outcome)}
        for cell, row in zip(levels, means.to_dict("records"), strict=True)
    ]
    with page.folded("Means and standard deviations"):
        page.table(
            rows,
            f"{say.measure(outcome)} in each cell, over participants' means",
            formats=dict.fromkeys([italic("M"), italic("SD")], lambda v: say.amount(v, outcome)),
            most=MAX_ROWS,
        )


def _write_pairs(
    page: Page, result: Result, follow_up: FollowUp, pairs: pd.DataFrame, outcome: Outcome
) -> None:
    by = [dict(zip(follow_up.by, levels, strict=True)) for levels in pairs["by"]]
    kept = pairs.assign(by=list(map(as_cell, by)))
    page.keep("follow_ups", kept, analysis=result.name, factor=follow_up.compare)
    adjusted = Markup("<i>p</i><sub>adj</sub>")
    rows = [
        {say.heading(name) + " ": say.level_name(level) for name, level in levels.items()}
        | {
            "Pair": f"{say.level_name(pair['a'])} − {say.level_name(pair['b'])}",
            "Difference": pair["estimate"],
            "95% CI": say.interval_of(pair, outcome),
            italic("t"): pair["t"],
            italic("df"): pair["df"],
            P: pair["p"],
            adjusted: pair["p_adjusted"],
        }
        | ({italic("d"): pair["d"], BF01: pair["bf01"]} if "d" in pair else {})
        for levels, pair in zip(by, pairs.head(MAX_ROWS + 1).to_dict("records"), strict=False)
    ]
    with page.folded(f"Pairwise comparisons of {spoken(follow_up.compare)}"):
        page.table(
            rows[:MAX_ROWS],
            follow_up_in_words(follow_up),
            formats={
                "Difference": lambda value: say.amount(value, outcome),
                italic("t"): ".2f",
                italic("df"): say.degrees,
                P: p_value,
                adjusted: p_value,
                italic("d"): ".2f",
                BF01: say.bayes_factor,
            },
            note="Intervals are not adjusted."
            + " The rest are in tables/follow_ups.csv." * (len(rows) > MAX_ROWS),
        )


def _write_model(page: Page, result: Result, chosen: Selection, model: TrialModel) -> None:
    labels = {"analysis": result.name}
    page.keep("model_tests", model.tests, **labels, formula=model.formula, n=model.people)
    page.keep("model_coefficients", model.coefficients, **labels)
    page.keep("model_variances", model.variances, **labels)
    tests = model.tests
    table = {
        "Effect": tests["effect"].map(say.heading),
        italic("df"): tests["df1"].map(say.degrees) + ", " + tests["df2"].map(say.degrees),
        italic("F"): tests["F"],
        P: tests["p"],
    }
    kind = "Logistic" if model.logistic else "Linear"
    notes = [Markup("<code>{}</code><br>").format(model.formula), *model.notes]
    notes += [
        f"{say.heading(scale)} is continuous here, in SD units." for scale in chosen.scales.values()
    ]
    if _adjusted(model, chosen):
        notes.append(
            "Effects are adjusted for whether the advice was right, so one that comes only from "
            "better advice shows in the ANOVA and not here."
        )
    if len(tests):
        page.table(
            table,
            f"{kind} mixed model of {model.trials:,} trials from {model.people:,} participants",
            formats={P: p_value, italic("F"): ".2f"},
            note=say.sentences(notes),
        )
    with page.folded("The mixed model's estimates"):
        scale = "log odds" if model.logistic else model.formula.partition(" ~")[0]
        rows = [
            {
                "Term": row["term"].replace(":", " × "),
                italic("b"): row["estimate"],
                italic("SE"): row["se"],
                "95% CI": say.interval(*(number(row[end], ".3f") for end in ("ci_low", "ci_high"))),
                P: row["p"],
            }
            for row in model.coefficients.to_dict("records")
        ]
        page.table(
            rows,
            f"Fixed effects, in {scale}",
            formats={italic("b"): ".3f", italic("SE"): ".3f", P: p_value},
            note="A level's coefficient is its distance from the mean of all levels.",
        )
        variances = {"Term": model.variances["term"], italic("SD"): model.variances["sd"]}
        page.table(variances, "Random effects", formats={italic("SD"): ".3f"})
