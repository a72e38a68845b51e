"""A methods section, written from the study as it was run."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from importlib.metadata import version as installed
from typing import Any

from analysis.cleaning import Cleaned
from analysis.report.page import Page
from analysis.report.results import Result
from analysis.report.wording import counted
from analysis.scope import Scope
from study.analysis_plan import capitalized, cleaning_in_words, joined
from study.definition import Study
from study.sections.trial import CONFIDENCE_POINTS, TrialSettings
from study.variables import outcomes, spoken
from study.version import Version

_RECRUITERS = {
    "open": "an open link",
    "prolific": "Prolific",
    "sona": "Sona",
    "connect": "CloudResearch Connect",
}
_ADVICE = {
    "at_once": "the model's verdict was shown with the item",
    "withheld": "the model's verdict was withheld",
    "on_request": "the model's verdict was shown on request",
    "after_first_answer": "the model's verdict was shown after a first answer",
}
_WRONG_ADVICE = {
    "flipped": "wrong advice reversed the verdict and kept the explanation's weights",
    "flipped_agreeing": "wrong advice reversed the verdict, with an explanation that agreed",
    "real_errors": "wrong advice was the model's own errors",
}
_DISPLAYS = {
    "graph": "drawn as a bar graph",
    "table": "listed in a table",
    "words": "shown as highlighted words",
    "rules": "written as a rule",
    "changes": "written as changes that would turn the verdict",
}
_EXPLAINERS = {
    "shap": "SHAP",
    "dependent_shap": "SHAP for dependent features",
    "lime": "LIME",
    "rules": "decision rules",
    "boundary": "the nearest decision boundary",
    "placebo": "a placebo",
}
# What is said of a setting that is on, and of a level that turns it off.
_SWITCHES = {
    "show_confidence": ("the model's confidence was shown", "the model's confidence was hidden"),
    "show_geotrust": ("the item's nearness to the training data was shown", "no trust score"),
    "ask_confidence": (f"people rated their confidence from 1 to {CONFIDENCE_POINTS}", "no rating"),
    "feedback": ("the right answer followed each trial", "no feedback"),
}
_ACCURACIES = {
    "training_accuracy": "on its training data",
    "cross_validated_accuracy": "in cross-validation",
    "held_out_accuracy": "on held-out rows",
    "supplied_accuracy": "on the table's rows",
}


def write_methods(
    page: Page, scope: Scope, data: Cleaned, results: list[Result], caveats: Sequence[str]
) -> None:
    study = scope.study
    page.heading("Method")
    page.heading("Participants", 2)
    page.paragraph(" ".join(_participants(scope, data)))
    if study.items:
        page.heading("Materials", 2)
        page.paragraph(" ".join([*_materials(scope.version), *caveats]))
    if study.items or study.between:
        page.heading("Design", 2)
        page.paragraph(" ".join(_design(scope.version)))
    if study.items:
        page.bullets(
            f"{capitalized(spoken(factor))} {level}: {'; '.join(said)}."
            for factor, levels in (study.between | study.within).items()
            for level in levels
            if (said := _settings(study, study.settings({factor: level}), _varied(study, factor)))
        )
    page.heading("Procedure", 2)
    page.paragraph(" ".join(_procedure(study)))
    page.heading("Analysis", 2)
    page.paragraph("The data were cleaned by these rules, in this order.")
    page.bullets(cleaning_in_words(study, scope.cleaning))
    page.paragraph(" ".join(_analysis(scope, results)))


def _participants(scope: Scope, data: Cleaned) -> Iterator[str]:
    everyone, kept = scope.dataset.participants, data.participants
    source = f"recruited through {_RECRUITERS[scope.study.recruiting.recruiter]}"
    if scope.dataset.mode == "simulated":
        source = "all of them simulated"
    days = everyone["started_at"].dropna().str[:10]
    when = ""
    if len(days) and scope.dataset.mode != "simulated":
        first, last = days.min(), days.max()
        when = f" on {first}" if first == last else f" between {first} and {last}"
    yield f"In all, {counted(len(everyone), 'participant')} consented{when}, {source}."
    reasons = data.excluded["reason"].value_counts(sort=False)
    if lost := [f"{str(why).lower()}: {n:,}" for why, n in reasons.items() if n]:
        yield f"We excluded {len(data.excluded):,} ({'; '.join(lost)}), which left {len(kept):,}."
    yield f"The target was {scope.study.recruiting.target:,}."
    minutes = kept["duration_s"].dropna() / 60
    if len(minutes):
        low, median, high = minutes.quantile([0.25, 0.5, 0.75])
        yield f"The median time taken was {median:.1f} minutes (IQR {low:.1f}–{high:.1f})."


def _materials(version: Version) -> Iterator[str]:
    study = version.study
    made: dict[str, Any] = version.stimuli.provenance
    each = joined([f"{study.per_option} “{option}”" for option in study.options])
    yield f"Each participant judged {study.per_option * len(study.options)} items: {each}."
    if study.items and study.items.show:
        yield f"Every trial showed these fields: {joined(list(study.items.show.values()))}."
    supplied = study.model.family in ("columns", "estimator")
    model = "a model that we supplied" if supplied else f"a {spoken(study.model.family)} model"
    if "training_rows" in made:
        model += f", trained on {made['training_rows']:,} rows with {made['features']:,} features"
    yield f"The advice came from {model}."
    if scores := [f"{made[key]:.1%} {where}" for key, where in _ACCURACIES.items() if key in made]:
        yield f"Its accuracy was {joined(scores)}."
    if "training_rows" in made and "held_out_accuracy" not in made and not supplied:
        yield "The items were among the rows that it was trained on."
    if any(
        each.show_confidence and each.advice_accuracy < 1 and each.wrong_advice != "real_errors"
        for each in study.every_condition
    ):
        yield "With a reversed verdict, the confidence shown was that in the real prediction."
    for name, variant in made.get("explainers", {}).items():
        yield f"Explanations came from {_EXPLAINERS.get(name, name)}: {variant.rstrip('.')}."
    if libraries := [f"{name} {number}" for name, number in made.get("libraries", {}).items()]:
        yield f"The stimuli were built with {joined(libraries)}, from seed {study.seed}."


def _varied(study: Study, factor: str) -> set[str]:
    levels = (study.between | study.within)[factor].values()
    return {name for level in levels for name in level.overrides()}


def _design(version: Version) -> Iterator[str]:
    study = version.study
    for role, factors in ("between", study.between), ("within", study.within):
        for name, levels in factors.items():
            yield f"{capitalized(spoken(name))} ({', '.join(levels)}) varied {role} participants."
    if study.between:
        yield "After consent, each person joined the emptiest arm, with ties broken at random."
    if not study.items:
        return
    lists = list(dict.fromkeys(str(design.lists) for design in version.designs))
    if lists != ["1"]:
        arms = ", depending on the arm" if lists[1:] else ""
        yield f"Items rotated through the conditions in {joined(lists, 'or')} lists{arms}."
    if blocks := [spoken(name) for name in study.procedure.blocks]:
        yield f"Trials were blocked by {joined(blocks)}, in orders balanced by a Williams square."
    yield "The order of trials was shuffled for each person."
    varied = {name for factor in study.between | study.within for name in _varied(study, factor)}
    # The materials name the explainer.
    fixed = set(TrialSettings.model_fields) - varied - {"explainer"}
    said = [_settings(study, each, fixed, off=False) for each in study.every_condition]
    if shared := list(dict.fromkeys(clause for clauses in said for clause in clauses)):
        yield f"{capitalized('; '.join(shared))}."


def _settings(study: Study, each: TrialSettings, names: set[str], *, off: bool = True) -> list[str]:
    """Put the named settings in words. With `off`, also say which of them are not in use."""
    said = {"advice": _ADVICE[each.advice]}
    unused = {name: words[1] for name, words in _SWITCHES.items()} | {
        "features": "no explanation",
        "stated_accuracy": "no accuracy was stated",
        "time_limit_s": "no time limit",
        "bonus": "no bonus",
    }
    said |= {name: words[0] for name, words in _SWITCHES.items() if getattr(each, name)}
    if each.advice != "withheld":
        said["advice_accuracy"] = (
            f"the advice was right on {_percent(each.advice_accuracy)} of trials"
        )
        if each.advice_accuracy < 1 or off:
            said["wrong_advice"] = _WRONG_ADVICE[each.wrong_advice]
    if each.features:
        said["features"] = f"explanations had up to {counted(each.features, 'feature')}"
    if each.features or (off and "features" not in names):
        said["display"] = f"they were {_DISPLAYS[each.display]}"
        said["explainer"] = f"explanations came from {_EXPLAINERS[each.explainer]}"
    if each.stated_accuracy is not None:
        said["stated_accuracy"] = (
            f"the model was said to be {_percent(each.stated_accuracy)} accurate"
        )
    if each.time_limit_s:
        said["time_limit_s"] = f"each answer was due within {each.time_limit_s:g} s"
    if each.bonus:
        said["bonus"] = f"a correct answer earned {each.bonus} {study.recruiting.currency}"
    said = unused | said if off else said
    return [said[name] for name in TrialSettings.model_fields if name in names and name in said]


def _percent(share: Fraction) -> str:
    return f"{float(share) * 100:.3g}%"


def _procedure(study: Study) -> Iterator[str]:
    procedure = study.procedure
    yield "Participants took the study in their own browser, and began by giving consent."
    if study.comprehension:
        questions = counted(len(study.comprehension), "question")
        yield f"They had two tries to answer {questions} on the instructions."
    if procedure.practice_trials:
        feedback = "with" if procedure.practice_feedback else "without"
        practice = counted(procedure.practice_trials, "practice trial")
        yield f"They began with {practice}, {feedback} feedback."
    if procedure.catch_trials:
        catch = counted(procedure.catch_trials, "catch trial")
        yield f"The trials included {catch}, which said what to answer."
    if study.items and procedure.break_every:
        yield f"An untimed break came every {counted(procedure.break_every, 'trial')}."
    if study.items:
        yield "Response times ran from the frame in which a trial was painted to the answer."
    if "first_rt_ms" in outcomes(study):
        yield (
            "Where people answered first, the final answer was timed from the advice, and the "
            "total response time is the sum of the two."
        )
    for name, page in study.questionnaires.items():
        when = f"{page.when.capitalize()} the trials they" if study.items else "They"
        credit = f"; {page.credit}" if page.credit else ""
        size = counted(len(page.questions), "question")
        yield f"{when} answered the {spoken(name)} questionnaire ({size}{credit})."
    yield "The study ended with a debrief and the chance to withdraw."


def _analysis(scope: Scope, results: list[Result]) -> Iterator[str]:
    if scope.changes or scope.cleaning_changes or scope.removed:
        yield "The plan was changed after data arrived, as marked in this report."
    elif scope.study.analyses:
        yield "The rules and analyses were fixed in the study file before data arrived."
    else:
        yield "The study file declared no analyses, so they follow from its design."
    yield (
        "ANOVAs were run on each participant's cell means, with Type III sums of squares and, "
        "for within effects of more than one degree of freedom, the Greenhouse–Geisser "
        "correction. Tests were two-sided at α = .05, with no correction across analyses. "
        "t tests were paired within participants and Welch's between them. Bayes factors "
        "compare no difference with a Cauchy prior of scale 0.707 on the standardized difference; "
        "values of BF₀₁ above 1 favour no difference."
    )
    if any(len(result.equivalence) for result in results):
        yield (
            "An effect counted as equivalent to none if two one-sided tests placed every one of "
            "its differences within the declared bounds."
        )
    if any(result.model for result in results):
        yield (
            "Trial-level models had sum-coded factors, whether the advice was right (where every "
            "trial had advice), and random intercepts for participants and items. Every within "
            "effect had by-participant slopes, uncorrelated and with one variance for each; "
            "a variance estimated as zero was dropped. "
            "Yes-or-no outcomes were modelled logistically (Laplace approximation, Wald F "
            "tests on between-within degrees of freedom), and log times and ratings linearly "
            "(REML, Satterthwaite's degrees of freedom)."
        )
    yield f"The analyses were run with sageadvice {installed('sageadvice')}."
