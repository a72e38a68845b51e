"""Can a classifier tell two classes apart by a correlation alone? (Chapter 2 and Table 3-1.)

Eight standard normal features; F1 and F2 are correlated in one class only.
"""

import warnings

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

import sageadvice

# Table 3-1 is matched only by a network that stops early.
warnings.simplefilter("ignore", ConvergenceWarning)


def make_data(correlation, shifted):
    labels = np.repeat([0, 1], 1000)
    rows = np.random.default_rng(0).normal(size=(2000, 8))
    rows[1000:, 1] = correlation * rows[1000:, 0] + np.sqrt(1 - correlation**2) * rows[1000:, 1]
    if shifted:
        rows[:, 7] += 0.25 - 0.5 * labels
    return pd.DataFrame(rows, columns=[f"F{number}" for number in range(1, 9)]), labels


def classifiers(iterations=2000):
    return {
        "Forest": RandomForestClassifier(max_depth=5, random_state=0),
        "MLP": MLPClassifier((5,), max_iter=iterations, random_state=0),
        "SVM": SVC(gamma="auto"),
        "3-NN": KNeighborsClassifier(3),
        "LR": LogisticRegression(),
        "NB": GaussianNB(),
    }


def split(rows, labels):
    return train_test_split(rows, labels, test_size=0.3, random_state=0)


def held_out(correlation, shifted):
    training, test, labels, answers = split(*make_data(correlation, shifted))
    return {name: m.fit(training, labels).score(test, answers) for name, m in classifiers().items()}


def on_training_rows(shifted):
    data = make_data(1, shifted)
    return {name: model.fit(*data).score(*data) for name, model in classifiers(200).items()}


def accuracies():
    return pd.DataFrame(
        {
            "held out": held_out(1, False),
            "held out, shifted": held_out(1, True),
            "training": on_training_rows(False),
            "training, shifted": on_training_rows(True),
        }
    ).T


def importances():
    training, test, labels, answers = split(*make_data(0.99, True))
    model = classifiers()["MLP"].fit(training, labels)
    methods = ["refit", "permutation", "conditional_permutation", "within_class_permutation"]
    return sageadvice.importance(
        model, training, labels, methods, held_out=(test, answers), score="accuracy"
    )


if __name__ == "__main__":
    print("Accuracy at a correlation of 1", accuracies().round(3), sep="\n")
    weaker = pd.DataFrame({each: held_out(each, False) for each in (0, 0.5, 0.9)}).T
    print("\nHeld-out accuracy at weaker correlations", weaker.round(3), sep="\n")
    data = make_data(1, False)
    weights = sageadvice.importance(GaussianNB().fit(*data), *data, ["relief", "relief_f"])
    print("\nRelief and ReliefF", weights.round(3), sep="\n")
    print("\nThe MLP's loss of accuracy", importances().round(2).to_string(), sep="\n")
