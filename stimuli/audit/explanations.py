"""Do the explainers agree with each other, with exact Shapley values, and with themselves?"""

import logging
from itertools import combinations

import numpy as np
import pandas as pd

from stimuli.agreement import expert_overlap, fidelity, long_weights, top_overlap
from stimuli.audit.subject import Subject
from stimuli.explainers import EXPLAINERS, Explanation
from stimuli.explainers.shap import can_enumerate, exact_shap
from stimuli.probing import Floats, Grid, verdicts
from study.advice import reasons_shown

# Rules are left out: they rank features by their SHAP weights.
COMPARED = ["shap", "dependent_shap", "lime", "boundary", "placebo"]
# An explanation's cost grows with the features, so the wider the table, the fewer the items.
ITEM_FEATURES = 4000
OTHER_SEEDS = 2


def check_explainers(subject: Subject) -> None:
    most = int(np.clip(ITEM_FEATURES // len(subject.features), 10, 100))
    chosen = subject.sample(len(subject.rows), most, "Agreement and rule precision")
    rows = subject.rows[chosen]
    found = {}
    for name in (*COMPARED, "rules"):
        logging.getLogger("sageadvice").info("Explaining %s items with %s.", len(rows), name)
        found[name] = _explain(subject, name, rows)
    weights = {name: _toward_verdict(subject, found[name], rows) for name in COMPARED}
    items = [subject.stimuli.items[each].id for each in chosen]
    index = pd.MultiIndex.from_product([items, subject.features], names=["item", "feature"])
    flat = {name: each.ravel() for name, each in weights.items()}
    subject.tables["weights"] = pd.DataFrame(flat, index).reset_index()
    subject.tables["agreement"] = pd.DataFrame(
        (first, second, top, top_overlap(weights[first], weights[second], top).mean())
        for first, second in combinations(COMPARED, 2)
        for top in subject.tops
    ).set_axis(["explainer", "other", "top", "overlap"], axis=1)
    subject.tables["stability"] = _stability(subject, rows, found)
    subject.tables["rules"] = _rules(subject, found["rules"])
    if can_enumerate(subject.fitted.training, rows):
        subject.tables["fidelity"] = _fidelity(subject, rows, weights)
    else:
        subject.limits.append(
            f"Fidelity: skipped, since exact Shapley values of {len(subject.features)} features "
            "cannot be enumerated."
        )


def _explain(subject: Subject, name: str, rows: Floats, later_seed: int = 0) -> Explanation:
    model, training, seed = subject.fitted.model, subject.fitted.training, subject.seed + later_seed
    return EXPLAINERS[name](model, training, rows, seed=seed, categorical=subject.categorical)


def _toward_verdict(subject: Subject, found: Explanation, rows: Floats) -> Floats:
    return found.weights[np.arange(len(rows)), :, verdicts(subject.fitted.model, rows)]


def _stability(subject: Subject, rows: Floats, found: dict[str, Explanation]) -> pd.DataFrame:
    logging.getLogger("sageadvice").info("Explaining again with other seeds.")
    most = max(5, ITEM_FEATURES // (3 * len(subject.features)))
    chosen = subject.sample(len(rows), most, "Stability", "explained items")
    lines = []
    for name in COMPARED:
        again = (_explain(subject, name, rows[chosen], 1 + n) for n in range(OTHER_SEEDS))
        runs = [_toward_verdict(subject, found[name], rows)[chosen]]
        runs += [_toward_verdict(subject, each, rows[chosen]) for each in again]
        for top in subject.tops:
            overlap = np.mean([top_overlap(a, b, top) for a, b in combinations(runs, 2)])
            lines.append((name, top, overlap, found[name].variant))
    return pd.DataFrame(lines, columns=["explainer", "top", "overlap", "variant"])


def _fidelity(subject: Subject, rows: Floats, weights: dict[str, Floats]) -> pd.DataFrame:
    model, training = subject.fitted.model, subject.fitted.training
    most = len(rows) if Grid.if_small(training, rows) else max(10, 10_000 >> rows.shape[1])
    chosen = subject.sample(len(rows), most, "Fidelity", "explained items")
    found = exact_shap(model, training, rows[chosen], seed=subject.seed)
    exact = _toward_verdict(subject, found, rows[chosen])
    return pd.DataFrame(
        {
            "explainer": name,
            "top": top,
            "overlap": top_overlap(exact, each[chosen], top).mean(),
            "mean_fidelity": fidelity(exact, each[chosen]).mean(),
            "worst_feature_fidelity": fidelity(exact, each[chosen]).min(axis=1).mean(),
            "reference": found.variant,
        }
        for name, each in weights.items()
        for top in subject.tops
    )


def _rules(subject: Subject, found: Explanation) -> pd.DataFrame:
    lines = []
    for top in subject.tops:
        # An empty rule means that nothing bears on the verdict, so it always holds.
        kept = np.array([rule[:top][-1].precision if rule else 1 for rule in found.rules or []])
        lines.append((top, kept.mean(), kept.min(), (kept == 1).mean()))
    return pd.DataFrame(lines, columns=["top", "mean_precision", "least_precision", "never_failed"])


def check_wrong_advice(subject: Subject) -> None:
    """Count how often the weights on screen sum against the verdict on screen."""
    lines = {}
    for settings in subject.conditions:
        flips = settings.advice_accuracy < 1 and settings.wrong_advice != "real_errors"
        if flips and settings.display in ("graph", "table", "words"):
            against = [
                [
                    sum(reason.weight for reason in reasons_shown(item, verdict, settings)) < 0
                    for verdict in (item.prediction, item.rival)
                ]
                for item in subject.stimuli.items
                if item.prediction == item.truth
            ]
            key = settings.explainer, settings.features, settings.wrong_advice
            lines[key] = (*key, *np.mean(against, axis=0))
    if lines:
        columns = ["explainer", "top", "wrong_advice", "against_when_right", "against_when_flipped"]
        subject.tables["wrong_advice"] = pd.DataFrame(list(lines.values()), columns=columns)


def check_experts(subject: Subject, experts: pd.DataFrame) -> None:
    """Compare the study's explainers with experts, on whichever rows of the table they judged."""
    items = subject.fitted.items
    named = set(experts["item"].dropna().str.casefold())
    # With no known item, one row is explained all the same, so that the mistake gets named.
    judged = [row for row, name in enumerate(items.ids) if name.casefold() in named] or [0]
    ids, tables = [items.ids[row] for row in judged], []
    for name in subject.explainers or ["shap"]:
        weights = _explain(subject, name, items.matrix[judged]).weights
        counts = expert_overlap(
            long_weights(weights, ids, subject.features, subject.classes), experts
        )
        tables.append(counts.assign(explainer=name)[["explainer", *counts.columns]])
    subject.tables["experts"] = pd.concat(tables, ignore_index=True)
