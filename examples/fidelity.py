"""Do explainers recover importances that are known exactly? (Chapter 4 and appendix B.)"""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor

import sageadvice

FEATURES = ["x1", "x2", "x3", "x4"]


def explained_variance(known, product, correlated, covariance):
    """Var(E[y | known]) for y = 2 x1 + 3 x2 + (x3 + x4, or x3 x4), with deviations 1, 2, 3, 4.

    Correlated means x2 = 2 x1. Appendix B then adds 4 and 36 and leaves out their covariance.
    """
    if correlated:
        first_pair = (64 if covariance else 40) * bool(known & {"x1", "x2"})
    else:
        first_pair = 4 * ("x1" in known) + 36 * ("x2" in known)
    if product:
        return first_pair + 144 * ({"x3", "x4"} <= known)
    return first_pair + 9 * ("x3" in known) + 16 * ("x4" in known)


def closed_form(product, correlated, covariance):
    settings = {"product": product, "correlated": correlated, "covariance": covariance}
    return sageadvice.shapley_values(partial(explained_variance, **settings), FEATURES)


def estimates(product, correlated):
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 4)) * [1, 2, 3, 4], None, FEATURES)
    if correlated:
        x["x2"] = 2 * x["x1"]
    y = 2 * x["x1"] + 3 * x["x2"] + (x["x3"] * x["x4"] if product else x["x3"] + x["x4"])
    forest = RandomForestRegressor(50, random_state=0).fit(x, y)
    methods = ["gini", "permutation", "sobol_first", "shapley_effects"]
    found = sageadvice.importance(forest, x, y, methods)
    for method, rows in [("shap", x[:300]), ("lime", x[:300]), ("dependent_shap", x[:60])]:
        found[f"mean |{method}|"] = sageadvice.explain(forest, x, rows, method).weights.abs().mean()
    return found


if __name__ == "__main__":
    truths, worst = {}, {}
    for product in (False, True):
        for correlated in (False, True):
            case = (
                "product" if product else "linear",
                "correlated" if correlated else "independent",
            )
            found = estimates(product, correlated)
            for name, covariance in [("appendix B", False), ("true", True)][not correlated :]:
                truth = truths[*case, name] = closed_form(product, correlated, covariance)
                worst[*case, name] = found.apply(partial(sageadvice.fidelity, truth)).min()
    print("Shapley values in closed form", pd.DataFrame(truths).T.round(6), sep="\n")
    print("\nFidelity of the worst feature", pd.DataFrame(worst).T.round(2).to_string(), sep="\n")
