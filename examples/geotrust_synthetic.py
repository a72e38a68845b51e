"""GeoTrust on planes, rings and normals (Tables 5-4 to 5-8), and the hull test of Figure 5-2."""

from itertools import product

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC

import sageadvice

rng = np.random.default_rng(0)


def sphere(count, width, radius=1):
    points = rng.normal(size=(count, width))
    return radius * points / np.linalg.norm(points, axis=1, keepdims=True)


def ball(count, width):
    return sphere(count, width, rng.random((count, 1)) ** (1 / width))


def at_height(points, height):
    return np.column_stack([points, np.full(len(points), height)])


def planes(width):
    corners = np.array(list(product([0, 1], repeat=width - 1)))
    classes = [at_height(np.vstack([corners, rng.random((1000, width - 1))]), z) for z in (0, 1)]
    return classes, [at_height(rng.random((100, width - 1)), z) for z in (-0.5, 0, 0.5)]


def rings(width, pluto=False):
    inner = 400 if width == 3 else 20
    classes = [sphere(inner, width, 1), sphere(2000 - inner, width, 2)]
    if pluto:
        classes.append(sphere(100 if width == 3 else 10, width, 0.5) + 12 * np.eye(width)[-1])
    return classes, [sphere(100, width, radius) for radius in (2.5, 0.5, 1.5, 1, 2)]


def normals(width, gap, spread=1, first=1000):
    def draw(a, b):
        return [
            rng.normal(size=(a, width)),
            rng.normal(gap * np.eye(width)[-1], spread, (b, width)),
        ]

    discs = [at_height(ball(100, width - 1), z) for z in (-gap / 2, 0, gap / 2)]
    return draw(first, 2000 - first), discs + draw(100, 100)


def means(classes, tests):
    training = np.vstack(classes)
    labels = np.repeat(range(len(classes)), [len(each) for each in classes])
    sets = np.repeat(["Far", "In", "Mid", "A", "B"][: len(tests)], 100)
    table = {}
    for name, model in [("SVM", SVC()), ("forest", RandomForestClassifier(random_state=0))]:
        model.fit(training, labels)
        trust = sageadvice.GeoTrust(model, training, scale=False, continuous=True)
        scores = trust.score(np.vstack(tests)).groupby(sets, sort=False).mean(numeric_only=True)
        table |= dict(scores[["proximity", "extrapolation"]])
        table[f"boundary, {name}"] = scores["boundary_distance"]
    return pd.DataFrame(table).T


def hull_test(width):
    """Train in a ball; test in the cube around it, and in the ball again."""
    training, cube = ball(1000, width), rng.uniform(-1, 1, (500, width))
    trust = sageadvice.GeoTrust(DummyClassifier().fit(training, [0] * 1000), training, scale=False)
    inside = np.linalg.norm(cube, axis=1) <= 1
    return {
        "accuracy": ((trust.score(cube)["extrapolation"] <= 0) == inside).mean(),
        "test points in the ball": inside.mean(),
        "ball called inside": (trust.score(ball(500, width))["extrapolation"] <= 0).mean(),
    }


if __name__ == "__main__":
    for width in (3, 8):
        for name, data in {
            "Planes": planes(width),
            "Rings": rings(width),
            "Rings and Pluto": rings(width, pluto=True),
            "Normals Close": normals(width, 1),
            "Normals Far": normals(width, 2),
            "Normals Wide": normals(width, 4, spread=6, first=500),
        }.items():
            table = means(*data).round(2).to_string(na_rep="no clusters")
            print(f"{name}, {width} features\n{table}\n")
    print(pd.DataFrame({width: hull_test(width) for width in (3, 5, 20, 60)}).round(2))
