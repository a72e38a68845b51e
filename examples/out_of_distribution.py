"""GeoTrust beside three ways of spotting unfamiliar rows (sections 5.5 to 5.7).

    python examples/out_of_distribution.py [KNOWN.csv EXPOSURE.csv UNSEEN.csv]

Without tables, digits 0-5 are known, 6-7 serve for outlier exposure and 8-9 are unseen.
Tables need a `class` column and the same features.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import MinMaxScaler

import sageadvice

warnings.simplefilter("ignore", ConvergenceWarning)


def network():
    return MLPClassifier((64, 32), max_iter=200, random_state=0)


def outlier_exposure(training, labels, outliers):
    """Add half the cross-entropy to a uniform answer on outliers: each is given every class."""
    classes = np.unique(labels)
    rows = np.vstack([training, np.repeat(outliers, len(classes), axis=0)])
    weights = np.full(len(rows), 0.5 * len(training) / (len(outliers) * len(classes)))
    weights[: len(training)] = 1
    return network().fit(rows, [*labels, *np.tile(classes, len(outliers))], sample_weight=weights)


def deep_mcdd(training, labels, hidden=64, latent=32, steps=3000):
    """Embed each class as a Gaussian ball; return a function for the distance to the nearest."""
    rng = np.random.default_rng(0)
    truth = np.eye(labels.max() + 1)[labels]
    width, classes = training.shape[1], truth.shape[1]
    first = rng.normal(0, (2 / width) ** 0.5, (width, hidden))
    second = rng.normal(0, hidden**-0.5, (hidden, latent))
    centres = rng.normal(0, 0.5, (classes, latent))
    shift, log_spread, bias = np.zeros(hidden), np.zeros(classes), np.zeros(classes)
    parameters = [first, shift, second, centres, log_spread, bias]

    def forward(rows):
        units = np.maximum(rows @ first + shift, 0)
        gaps = (units @ second)[:, None] - centres
        squares = (gaps**2).sum(axis=2) / np.exp(2 * log_spread)
        return units, gaps, squares, squares / 2 + latent * log_spread

    moments = [np.zeros((2, *each.shape)) for each in parameters]
    for step in range(1, steps + 1):
        batch = rng.integers(len(training), size=64)
        units, gaps, squares, distances = forward(training[batch])
        # The loss is the true class's distance plus the cross-entropy of bias less distance.
        error = softmax(bias - distances, axis=1) - truth[batch]
        pull = truth[batch] - error
        by_gap = (pull / np.exp(2 * log_spread))[..., None] * gaps
        by_unit = by_gap.sum(axis=1) @ second.T * (units > 0)
        slopes = [training[batch].T @ by_unit, by_unit.sum(0), units.T @ by_gap.sum(1)]
        slopes += [-by_gap.sum(0), (pull * (latent - squares)).sum(0), error.sum(0)]
        for parameter, slope, moment in zip(parameters, slopes, moments, strict=True):
            moment[:] = 0.9 * moment[0] + 0.1 * slope, 0.999 * moment[1] + 0.001 * slope**2
            scale = np.sqrt(moment[1] / (1 - 0.999**step)) + 1e-8
            parameter -= 1e-3 * moment[0] / (1 - 0.9**step) / scale
        # Without a floor, the balls would shrink without end.
        np.maximum(log_spread, 0, out=log_spread)
    return lambda rows: forward(rows)[-1].min(axis=1)


def compare(known, labels, exposure, unseen):
    """Return how well each method ranks unseen rows above held-out known ones, as AUROC."""
    training, test, labels, _ = train_test_split(known, labels, test_size=0.3, random_state=0)
    scale = MinMaxScaler().fit(training).transform
    training, exposure, rows = scale(training), scale(exposure), scale(np.vstack([test, unseen]))
    model = network().fit(training, labels)
    trust = sageadvice.GeoTrust(model, training).score(rows)
    exposed = outlier_exposure(training, labels, exposure)
    strangeness = {
        "maximum softmax probability": -trust["confidence"],
        "outlier exposure": -exposed.predict_proba(rows).max(axis=1),
        "DeepMCDD": deep_mcdd(training, labels)(rows),
        "GeoTrust proximity": -trust["proximity"].fillna(0),
        "GeoTrust extrapolation": trust["extrapolation"],
        "GeoTrust boundary distance": -trust["boundary_distance"],
    }
    is_unseen = np.arange(len(rows)) >= len(test)
    return pd.Series({name: roc_auc_score(is_unseen, each) for name, each in strangeness.items()})


def digits():
    pixels, digit = load_digits(return_X_y=True)
    return pixels[digit < 6], digit[digit < 6], pixels[digit // 2 == 3], pixels[digit > 7]


def from_files(paths):
    known, *others = map(pd.read_csv, paths)
    features = known.columns.drop(["class", "filename"], errors="ignore")
    rows = [table[features].to_numpy(float) for table in (known, *others)]
    return rows[0], pd.factorize(known["class"])[0], *rows[1:]


if __name__ == "__main__":
    if len(sys.argv) not in (1, 4):
        sys.exit(__doc__)
    print(compare(*(from_files(sys.argv[1:]) if sys.argv[1:] else digits())).round(3).to_string())
