"""What the items and the model must offer for the trials that a study declares."""

from collections.abc import Iterator

from study.definition import Study, named
from study.sections.trial import TrialSettings


def problems(study: Study) -> Iterator[tuple[str, str]]:
    assert study.items
    conditions = {
        f"condition {named(arm | cell)}" if arm | cell else "trial": settings
        for arm, in_arm in zip(study.arms, study.conditions, strict=True)
        for cell, settings in zip(study.cells, in_arm, strict=True)
    }
    text = study.features.get(study.items.text or "")
    for place, each in conditions.items():
        if not each.features:
            continue
        if each.display == "words" and study.items.text and (not text or text.kind != "words"):
            remedy = f'Add `{study.items.text} = {{ kind = "words" }}` under [features].'
            yield place, f"the model reads no words of the text. {remedy}"
        agreeing = each.wrong_advice == "flipped_agreeing" and each.advice_accuracy < 1
        if agreeing and each.explainer == "boundary" and each.display != "changes":
            remedy = 'Use `display = "changes"`, or another kind of wrong advice.'
            yield place, f"boundary weights never agree with a flipped verdict. {remedy}"
    if study.model.family == "columns":
        yield from _beyond_columns(study, list(conditions.values()))


def _beyond_columns(study: Study, conditions: list[TrialSettings]) -> Iterator[tuple[str, str]]:
    assert study.items
    model, explained = study.model, [each for each in conditions if each.features]
    needing = {
        "the rules display": any(each.display == "rules" for each in explained),
        "the changes display": any(each.display == "changes" for each in explained),
        "`show_geotrust`": any(each.show_geotrust for each in conditions),
        '`choose = "hardest"`': study.items.choose == "hardest",
    }
    for name in filter(needing.get, needing):
        yield "model.family", f"{name} needs the model itself. Fit a family, or pass an estimator."
    if not model.confidence and any(each.show_confidence for each in conditions):
        yield "model.confidence", "a condition shows the confidence. Name the column that holds it."
    if not explained:
        return
    if "{feature}" not in model.weights:
        yield "model.weights", 'this must hold {feature}, as in "weight_{feature}".'
    if len({each.explainer for each in explained}) > 1 and "{explainer}" not in model.weights:
        yield "model.weights", 'each explainer needs its columns, as in "{explainer}_{feature}".'
    sides = ["prediction", *(study.options if len(study.options) == 2 else [])]
    if "{option}" not in model.weights and model.weights_toward not in sides:
        choices = ", ".join(f'"{side}"' for side in sides)
        yield (
            "model.weights_toward",
            f"say what a positive weight supports. Choose from: {choices}.",
        )
