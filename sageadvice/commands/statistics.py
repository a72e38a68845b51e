"""`anova`, `mixed` and `reliance`: statistics on any long table."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sageadvice.commands.printing import JsonOption, print_json, print_notes, print_table
from study.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from analysis.anova import Anova
    from analysis.mixed import MixedModel
    from analysis.reliance import Reliance

app = typer.Typer()


def _column(help: str, *names: str) -> Any:
    return typer.Option(*names, metavar="COL", help=help, show_default=False)


File = Annotated[
    Path, typer.Argument(metavar="FILE", help="A long table: CSV, TSV, Excel or Parquet.")
]
Id = Annotated[str, _column("The column that names the participant.", "--id")]
Where = Annotated[
    list[str] | None,
    typer.Option(metavar="COL=VALUE", help="Keep only the rows with this value. Repeatable."),
]


@app.command()
def anova(
    file: File,
    id: Id,
    dv: Annotated[str, _column("The outcome. A person's rows in a cell are averaged.")],
    between: Annotated[list[str] | None, _column("A between factor. Repeatable.")] = None,
    within: Annotated[list[str] | None, _column("A within factor. Repeatable.")] = None,
    contrast: Annotated[
        list[str] | None, _column("Add this factor's means and pairwise contrasts. Repeatable.")
    ] = None,
    by: Annotated[
        list[str] | None, _column("Contrast within each level of this factor. Repeatable.")
    ] = None,
    t_tests: Annotated[
        bool, typer.Option("--t-tests", help="Add plain paired or Welch tests to the contrasts.")
    ] = False,
    where: Where = None,
    json: JsonOption = False,
) -> None:
    """Type III ANOVA with any between and within factors."""
    from sageadvice.statistics import anova

    if (by or t_tests) and not contrast:
        raise InputError("--by and --t-tests need --contrast, the factor whose levels to compare.")
    result = anova(file, id=id, dv=dv, between=between, within=within, where=_filter(where))
    follow_ups = []
    for factor in contrast or []:
        others = [name for name in by or [] if name != factor]
        tables = {"means": result.means(factor, others), "pairs": result.contrasts(factor, others)}
        if t_tests:
            tables["t_tests"] = result.t_tests(factor, others)
        follow_ups.append((factor, others, tables))
    (_anova_json if json else _anova_text)(result, follow_ups)
    dropped = result.dropped.groupby("reason", sort=False)["participant"]
    named = [f"Dropped {', '.join(people)}: {reason}." for reason, people in dropped]
    print_notes([*named, *result.notes], beside_json=json)


FollowUps = list[tuple[str, list[str], dict[str, "pd.DataFrame"]]]


def _anova_json(result: "Anova", follow_ups: FollowUps) -> None:
    effects = result.effects.to_dict("records")
    for effect in effects:
        if effect["singular"]:
            effect |= {"eps_gg_by_formula": effect["eps_gg"], "p_gg_by_formula": effect["p_gg"]}
    contrasts = [
        {"factor": factor, "by": by} | {name: _nested(t, by) for name, t in tables.items()}
        for factor, by, tables in follow_ups
    ]
    print_json(
        {
            "n": result.n,
            "n_in_file": result.n + len(result.dropped),
            "dropped": result.dropped["participant"],
            "dropped_because": dict(result.dropped.to_numpy()),
            "group_sizes": result.group_sizes or None,
            "effects": effects,
            "contrasts": contrasts,
            "notes": result.notes,
        }
    )


def _nested(table: "pd.DataFrame", by: list[str]) -> list[dict[str, object]]:
    """Gather the leading columns of each row under `by`."""
    names = table.columns[len(by) :]
    return [
        {"by": dict(zip(by, row, strict=False)) or None}
        | dict(zip(names, row[len(by) :], strict=True))
        for row in table.itertuples(index=False, name=None)
    ]


def _anova_text(result: "Anova", follow_ups: FollowUps) -> None:
    effects = result.effects
    corrected = effects.dropna(subset="eps_gg")
    sizes = ", ".join(f"{name}: {size}" for name, size in result.group_sizes.items())
    shown = ["effect", "df1", "df2", "F", "p", *(["p_gg"] if len(corrected) else [])]
    print_table(
        effects[[*shown, "pes", "pes_ci_low", "pes_ci_high", "ges"]],
        f"Type III ANOVA, {result.n} participants" + (f" ({sizes})" if sizes else ""),
    )
    if len(corrected):
        shown = ["effect", "mauchly_W", "mauchly_p", "eps_gg", "p_gg", "eps_hf", "p_hf"]
        print_table(corrected[shown], "Sphericity: Mauchly, Greenhouse-Geisser and Huynh-Feldt")
    titles = {"means": "Marginal means", "pairs": "Contrasts", "t_tests": "Plain t tests"}
    for factor, _, tables in follow_ups:
        for name, table in tables.items():
            print_table(table, f"{titles[name]} of {factor}")
    print_notes(["pes and ges are partial and generalized eta squared. Intervals are 95%."])


@app.command()
def mixed(
    file: File,
    formula: Annotated[
        str, typer.Option(metavar="F", help="As in lme4: 'rt ~ a * b + (1 + b | id) + (1 | item)'.")
    ],
    family: Annotated[
        str, typer.Option(metavar="gaussian|binomial", help="Linear or logistic.")
    ] = "gaussian",
    simplify: Annotated[
        bool,
        typer.Option(
            "--simplify", help="While the fit is singular, drop correlations, then slopes."
        ),
    ] = False,
    where: Where = None,
    json: JsonOption = False,
) -> None:
    """Trial-level linear or logistic mixed model."""
    from sageadvice.statistics import mixed

    model = mixed(file, formula, family=family, simplify=simplify, where=_filter(where))
    (_mixed_json if json else _mixed_text)(model)
    print_notes(model.notes, beside_json=json)


def _mixed_json(model: "MixedModel") -> None:
    keys = ["formula", "family", "method", "n_obs", "groups", "fixed", "tests", "random", "loglik"]
    print_json(
        {"n": next(iter(model.groups.values()))}
        | {key: getattr(model, key) for key in keys}
        | {
            "coding": {"type": "sum", "levels": model.levels},
            "singular": model.singular,
            "warnings": model.notes,
        }
    )


def _mixed_text(model: "MixedModel") -> None:
    groups = ", ".join(f"{count:,} levels of {name}" for name, count in model.groups.items())
    about = f"{model.n_obs:,} rows, {groups}. Log-likelihood {model.loglik:.2f}."
    print_notes([model.method, model.formula, about, ""])
    if len(model.tests):
        print_table(model.tests, "Type III tests")
    scale = " in log odds" if model.family == "binomial" else ""
    print_table(model.fixed, f"Fixed effects{scale}, with 95% intervals")
    print_table(model.random, "Random effects")
    for name, levels in model.levels.items():
        coded = ", ".join(f"{name}{at} is {level}" for at, level in enumerate(levels[:-1], 1))
        print_notes([f"Sum coding: {coded}, against the mean of all levels ({levels[-1]} is -1)."])


@app.command()
def reliance(
    file: File,
    id: Id,
    truth: Annotated[str, _column("The right answer.")],
    advice: Annotated[str, _column("What the model advised, blank where it did not.")],
    answer: Annotated[str, _column("The participant's final answer.")],
    first_answer: Annotated[str | None, _column("Their answer before the advice.")] = None,
    by: Annotated[list[str] | None, _column("Also measure each level. Repeatable.")] = None,
    positive: Annotated[
        str | None, typer.Option(metavar="OPTION", help="The option that is the signal for d'.")
    ] = None,
    participants: Annotated[
        bool, typer.Option("--participants", help="Also print each participant's measures.")
    ] = False,
    where: Where = None,
    json: JsonOption = False,
) -> None:
    """Accuracy, agreement, and over- and under-reliance on advice."""
    from sageadvice.statistics import reliance

    result = reliance(
        file,
        id=id,
        truth=truth,
        advice=advice,
        answer=answer,
        first_answer=first_answer,
        by=by,
        positive=positive,
        where=_filter(where),
    )
    if json:
        _reliance_json(result)
    else:
        _reliance_text(result, participants)
    print_notes(result.notes, beside_json=json)


def _reliance_json(result: "Reliance") -> None:
    overall, *groups = (
        labels | {"by": labels or None} | _flat(measures, people)
        for labels, measures, people in result.each_group()
    )
    print_json(
        {
            "overall": overall,
            "groups": groups,
            "participants": result.participants,
            "notes": result.notes,
        }
    )


def _flat(measures: "pd.DataFrame", people: int) -> dict[str, object]:
    table = measures.set_index("measure")
    values = table["value"].to_dict()
    gain = table["value"].dropna().get("complementarity")
    return {
        "participants": people,
        "trials": table["n"]["accuracy"],
        **{str(name): value for name, value in values.items()},
        "complementary": None if gain is None else gain > 0,
        "measures": table.to_dict("index"),
    }


def _reliance_text(result: "Reliance", each_person: bool) -> None:
    from analysis.reliance_measures import LEGEND

    for labels, measures, people in result.each_group():
        name = ", ".join(f"{k} = {'(blank)' if v is None else v}" for k, v in labels.items())
        print_table(measures, f"{name or 'All trials'}: {people} participants")
    if each_person:
        print_table(result.participants, "Each participant")
    print_notes([LEGEND, "Intervals are 95% and treat participants as clusters."])


def _filter(conditions: list[str] | None) -> dict[str, list[str]]:
    wanted: dict[str, list[str]] = {}
    for condition in conditions or []:
        name, equals, value = condition.partition("=")
        if not equals:
            raise InputError(f"--where {condition} needs a value, as in --where kind=experimental.")
        wanted.setdefault(name.strip(), []).append(value)
    return wanted
