"""An estimator's advice, kept as JSON so that later commands need no pickle."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import JsonValue, ValidationError

from stimuli.advisers import Measures, ModelAdviser, ReasonsByVerdict, Verdict
from stimuli.build import ESTIMATOR_FILE
from stimuli.choosing import Chooser, explained
from stimuli.items import ItemTable
from stimuli.models import Fitted, share
from stimuli.paths import inside
from study.design import items_needed
from study.errors import InputError
from study.stimulus import Frozen, Reason
from study.version import fingerprint

AGAIN = "Call sageadvice.use_model(folder, model) from Python to record its advice again."
# Recorded beyond the design's needs, so that it can grow without the estimator at hand.
SPARE_ITEMS = 24


class Advice(Frozen):
    verdict: Verdict
    reasons: dict[str, tuple[list[Reason], list[Reason]]]  # for the prediction and for its rival
    geotrust: Measures | None = None


class Record(Frozen):
    labels: list[str]  # as the table spells them, in the order that verdicts count in
    provenance: dict[str, JsonValue]
    advice: dict[str, Advice]  # by `row_keys`


def row_keys(items: ItemTable) -> list[str]:
    """Name rows by their features, so that a corrected row never keeps its old advice."""
    columns = [
        [
            f"{column.name}={f'{x:.9g}' if column.kind == 'number' else column.describe(x)}"
            for x in values
        ]
        for column, values in zip(items.encoding.columns, items.values.T.tolist(), strict=True)
    ]
    return [fingerprint(sorted(row)) for row in zip(*columns, strict=True)]


def estimator_adviser(fitted: Fitted, name: str) -> ModelAdviser:
    right = fitted.predict(fitted.items.matrix) == fitted.items.truths
    return ModelAdviser(fitted, {"estimator": name, "supplied_accuracy": share(right)})


def uses_geotrust(items: ItemTable) -> bool:
    shown = any(each.show_geotrust for arm in items.study.conditions for each in arm)
    return shown or items.settings.choose == "hardest"


def record(items: ItemTable, adviser: ModelAdviser, explainers: Sequence[str] = ()) -> bytes:
    """Return the advice on the rows that the design will choose, and on some more."""
    study, chooser = items.study, Chooser(items, adviser)
    chooser.choose()
    for truth in study.options:
        for errors, needed in zip((False, True), items_needed(study), strict=True):
            chooser.supply(truth, needed + SPARE_ITEMS, errors=errors)
    rows = [row for pool in chooser.pools.values() for row in pool.rows[: pool.tried]]
    names = sorted({each.explainer for each in explained(study)} | set(explainers))
    reasons = {name: adviser.explain(name, rows) for name in names}
    scores = adviser.geotrust(rows) if uses_geotrust(items) else [{}] * len(rows)
    keys = row_keys(items)
    advice = {
        keys[row]: {
            "verdict": adviser.verdicts[row],
            "reasons": {name: tuple(reasons[name][at].values()) for name in names},
            "geotrust": scores[at],
        }
        for at, row in enumerate(rows)
    }
    labels = items.settings.label_values or study.options
    found = Record.model_validate(
        {"labels": labels, "provenance": adviser.provenance(), "advice": advice}
    )
    return found.model_dump_json(exclude_defaults=True).encode()


class RecordedAdviser:
    def __init__(self, folder: Path, items: ItemTable) -> None:
        self.options = items.study.options
        try:
            path = inside(folder, ESTIMATOR_FILE, "model.family")
            self.record = Record.model_validate_json(path.read_bytes())
        except (FileNotFoundError, ValidationError):
            raise InputError(f"{ESTIMATOR_FILE} is missing or damaged. {AGAIN}") from None
        if self.record.labels != (items.settings.label_values or self.options):
            raise InputError(f"The options have changed since {ESTIMATOR_FILE} was made. {AGAIN}")
        known = self.record.advice
        self.advice = {row: known[key] for row, key in enumerate(row_keys(items)) if key in known}
        if not self.advice:
            raise InputError(f"The features have changed since {ESTIMATOR_FILE} was made. {AGAIN}")
        self.verdicts = {row: advice.verdict for row, advice in self.advice.items()}

    def explain(self, explainer: str, rows: list[int]) -> list[ReasonsByVerdict]:
        found = []
        for advice in (self.advice[row] for row in rows):
            if explainer not in advice.reasons:
                raise InputError(f"{ESTIMATOR_FILE} holds no {explainer} explanations. {AGAIN}")
            verdicts = [self.options[at] for at in advice.verdict[:2]]
            found.append(dict(zip(verdicts, advice.reasons[explainer], strict=True)))
        return found

    def geotrust(self, rows: list[int]) -> list[Measures]:
        if not all(scores := [self.advice[row].geotrust or {} for row in rows]):
            raise InputError(f"{ESTIMATOR_FILE} holds no GeoTrust measures. {AGAIN}")
        return scores

    def boundary_distances(self, rows: list[int]) -> list[float | None]:
        return [scores["boundary_distance"] for scores in self.geotrust(rows)]

    def provenance(self) -> dict[str, JsonValue]:
        return self.record.provenance
