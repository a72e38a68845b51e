"""Global importance: how much each feature matters over a whole table."""

from collections.abc import Callable, Sequence
from functools import partial
from types import SimpleNamespace

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import sobol_indices
from sklearn.base import clone

from stimuli.explainers.dependent import ORDERS, gains, orders
from stimuli.probing import (
    Classifier,
    Floats,
    Ints,
    batches,
    embed,
    probabilities,
    ranges,
    some_of,
    verdicts,
)
from stimuli.sampling import Sampler

# Takes rows and their labels (class positions, or a regression's targets); more is better.
Score = Callable[[Classifier, Floats, Floats], float]
# Takes rows and a feature; gives new values for that feature.
Redraw = Callable[[Floats, int, np.random.Generator], Floats]

RELIEF_ROWS = 500


def true_class_probability(model: Classifier, rows: Floats, labels: Floats) -> float:
    return float(probabilities(model, rows)[np.arange(len(rows)), labels.astype(int)].mean())


def accuracy(model: Classifier, rows: Floats, labels: Floats) -> float:
    return float((verdicts(model, rows) == labels).mean())


def negative_squared_error(model: Classifier, rows: Floats, labels: Floats) -> float:
    return -float(((probabilities(model, rows)[:, 0] - labels) ** 2).mean())


def independently(rows: Floats, feature: int, rng: np.random.Generator) -> Floats:
    return rng.permutation(rows[:, feature])


def given_the_rest(sampler: Sampler) -> Redraw:
    def redraw(rows: Floats, feature: int, rng: np.random.Generator) -> Floats:
        order = np.roll(np.arange(rows.shape[1]), -feature - 1)
        return sampler.given(rows, order, np.array([len(order) - 1]), rng)[:, 0, feature]

    return redraw


def within_class(redraws: dict[float, Redraw], labels: Floats) -> Redraw:
    """Redraw each row from its own class. Whatever tells the classes apart then survives."""

    def redraw(rows: Floats, feature: int, rng: np.random.Generator) -> Floats:
        values = rows[:, feature].copy()
        for label in np.intersect1d(list(redraws), labels):
            values[labels == label] = redraws[label](rows[labels == label], feature, rng)
        return values

    return redraw


def permutation(
    model: Classifier, rows: Floats, labels: Floats, redraw: Redraw, score: Score, seed: int
) -> Floats:
    """Return the score that is lost when each feature is redrawn."""
    rng = np.random.default_rng(seed)
    repeats = max(1, 1000 // len(rows))
    losses = np.full(rows.shape[1], score(model, rows, labels))
    for feature in range(rows.shape[1]):
        changed = np.tile(rows, (repeats, 1))
        changed[:, feature] = np.concatenate([redraw(rows, feature, rng) for _ in range(repeats)])
        losses[feature] -= score(model, changed, np.tile(labels, repeats))
    return losses.round(12)


def refit(
    model: Classifier, training: Floats, targets: Floats, rows: Floats, labels: Floats, score: Score
) -> Floats:
    """Return the score that is lost when the model is fitted anew without each feature."""
    targets = model.classes_[targets.astype(int)] if hasattr(model, "classes_") else targets

    def without(feature: int | None) -> float:
        # A constant column tells nothing, and keeps the width that a pipeline expects.
        blank = np.arange(rows.shape[1]) == feature
        fitted = clone(model).fit(np.where(blank, training[0], training), targets)
        return score(fitted, np.where(blank, training[0], rows), labels)

    return without(None) - np.array([without(feature) for feature in range(rows.shape[1])])


def relief(training: Floats, labels: Ints, categorical: Sequence[int], seed: int) -> Floats:
    """Kira and Rendell's Relief: squared standard differences from one of 40 near neighbours."""
    rng = np.random.default_rng(seed)
    units = np.where(np.ptp(training, axis=0) > 0, training.std(axis=0), 1)

    def summary(gaps: Floats) -> Floats:
        return gaps[np.arange(len(gaps)), rng.integers(gaps.shape[1], size=len(gaps))] ** 2

    return _misses_less_hits(training, labels, categorical, units, 40, summary, rng)


def relief_f(training: Floats, labels: Ints, categorical: Sequence[int], seed: int) -> Floats:
    """Kononenko's ReliefF: differences, as shares of the range, from all of 20 near neighbours."""
    rng, summary = np.random.default_rng(seed), partial(np.mean, axis=1)
    return _misses_less_hits(training, labels, categorical, ranges(training), 20, summary, rng)


def _misses_less_hits(
    training: Floats,
    labels: Ints,
    categorical: Sequence[int],
    units: Floats,
    neighbours: int,
    summary: Callable[[Floats], Floats],
    rng: np.random.Generator,
) -> Floats:
    space = embed(training, training, categorical)
    chosen = some_of(len(training), RELIEF_ROWS, rng)
    priors = np.bincount(labels) / len(labels)
    total = np.zeros(training.shape[1])
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        count = max(1, min(neighbours, len(members) - 1))
        for run in batches(len(chosen), len(members)):
            rows = chosen[run]
            distances = cdist(space[rows], space[members])
            distances[rows[:, None] == members] = np.inf
            near = members[distances.argpartition(count - 1, axis=1)[:, :count]]
            gaps = np.abs(training[near] - training[rows, None]) / units
            gaps[..., list(categorical)] = gaps[..., list(categorical)] > 0
            miss_share = priors[label] / np.maximum(1 - priors[labels[rows]], 1e-12)
            total += np.where(labels[rows] == label, -1, miss_share) @ summary(gaps)
    return total / len(chosen)


def sobol_draws(features: int) -> int:
    """Return a power of two that keeps the whole design to about 20 million numbers."""
    return int(2 ** np.clip(np.log2(2e7 / features**2) // 1, 4, 12))


def sobol(model: Classifier, training: Floats, seed: int) -> tuple[Floats, Floats]:
    """Return the first-order and total indices, with the features drawn independently."""
    features = training.shape[1]
    margins = [
        SimpleNamespace(ppf=partial(np.quantile, column, method="inverted_cdf"))
        for column in training.T
    ]
    # scipy mishandles a single output of a single feature, so there are always two.
    indices = sobol_indices(
        func=lambda points: np.tile(probabilities(model, points.T).T, (2, 1)),
        n=sobol_draws(features),
        dists=margins,
        rng=np.random.default_rng(seed),
    )
    first, total = (
        np.reshape(each, (-1, features)).mean(axis=0)
        for each in (indices.first_order, indices.total_order)
    )
    return first, total


def effect_draws(features: int) -> int:
    """Return how many rows keep Shapley effects to about 200,000 predictions."""
    return ORDERS * max(4, 200_000 // (ORDERS * (features + 1)))


def shapley_effects(model: Classifier, sampler: Sampler, features: int, seed: int) -> Floats:
    """Share out the prediction's variance, allowing for dependence. The shares sum to 1.

    A feature's effect is the covariance of its dependence-aware SHAP value with the prediction.
    A model that never varies gives zeros.
    """
    rng = np.random.default_rng(seed)
    predict = partial(probabilities, model)
    rows = sampler.draw(effect_draws(features), rng)
    predicted = predict(rows)
    parts = zip(np.split(rows, ORDERS), orders(features, rng), strict=True)
    gained = np.concatenate([gains(predict, sampler, part, order, rng) for part, order in parts])
    effects: Floats = np.einsum("rfc,rc->f", gained, predicted - predicted.mean(axis=0))
    return effects / effects.sum() if np.ptp(predicted, axis=0).any() else np.zeros(features)
