"""The same answers as scikit-learn's, sooner, from the two kinds of model that keep us waiting.

Each function gives None for any other model, and for rows that the model should refuse itself.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# Trees work in single precision.
LARGEST = 1e38
MOST_KERNEL_VALUES = 1_000_000


def forest_probabilities(model: Any, rows: NDArray[Any]) -> NDArray[Any] | None:
    """Ask the trees directly. For a few rows, a forest spends 95% of a call on setting it up."""
    from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

    if type(model) not in (RandomForestClassifier, ExtraTreesClassifier):
        return None
    if model.n_outputs_ > 1 or not _readable(model, rows):
        return None
    single = np.ascontiguousarray(rows, np.float32)
    total = np.zeros((len(rows), model.n_classes_))
    for tree in model.estimators_:
        total += tree.tree_.predict(single)
    return total / len(model.estimators_)


def support_vector_scores(model: Any, rows: NDArray[Any]) -> NDArray[Any] | None:
    """Score a two-class radial machine by matrix products. libsvm takes one pair at a time."""
    from sklearn.metrics.pairwise import rbf_kernel
    from sklearn.pipeline import Pipeline
    from sklearn.svm import SVC

    piped = type(model) is Pipeline and len(model) > 1
    machine = model[-1] if piped else model
    if type(machine) is not SVC or machine.kernel != "rbf" or len(machine.classes_) != 2:
        return None
    if hasattr(model, "feature_names_in_") or not isinstance(machine.dual_coef_, np.ndarray):
        return None
    rows = model[:-1].transform(rows) if piped else rows
    if not isinstance(rows, np.ndarray) or not _readable(machine, rows):
        return None
    # Distances come from products, which lose their digits far from zero.
    centre = machine.support_vectors_.mean(axis=0)
    vectors, size = machine.support_vectors_ - centre, MOST_KERNEL_VALUES // len(machine.support_)
    scores: NDArray[Any] = machine.intercept_ + np.concatenate(
        [
            rbf_kernel(part - centre, vectors, gamma=machine._gamma) @ machine.dual_coef_[0]
            for part in np.split(rows, range(size + 1, len(rows), size + 1))
        ]
    )
    # On the boundary itself, the last digit decides the verdict.
    if (close := np.abs(scores) < 1e-9).any():
        scores[close] = machine.decision_function(rows[close])
    return scores


def _readable(model: Any, rows: NDArray[Any]) -> bool:
    finite = rows.min() > -LARGEST and rows.max() < LARGEST
    return bool(finite and rows.shape[1] == model.n_features_in_)
