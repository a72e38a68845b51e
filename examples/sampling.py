"""What each way of sampling does to the iris petals (Figures 3-2 and 3-3). Writes sampling.png."""

import pandas as pd
from matplotlib.figure import Figure
from sklearn.datasets import load_iris

import sageadvice

iris, species = load_iris(return_X_y=True, as_frame=True)
length, width = "petal length (cm)", "petal width (cm)"
tables = {"iris": iris} | {
    method: sageadvice.sample(iris, 6000, method, labels=species)
    for method in ("bootstrap", "kde", "kde_per_class", "trv")
}
tables["rejection"] = sageadvice.sample(iris, 6000, "rejection", redraw=[width])

figure = Figure((9, 6), layout="constrained")
panels = figure.subplots(2, 3, sharex=True, sharey=True).flat
summary = {}
for axes, (name, table) in zip(panels, tables.items(), strict=True):
    r = table[length].corr(table[width])
    summary[name] = {
        "correlation": r,
        "variance ratio": table[length].var() / iris[length].var(),
        "in the gap": table[length].between(2.1, 2.8).mean(),
        "accepted": table.attrs.get("accepted", 1),
    }
    axes.scatter(table[length][:1500], table[width][:1500], s=5, alpha=0.4)
    axes.set(title=f"{name}: r = {r:.3f}", xlabel=length, ylabel=width)
    axes.label_outer()
figure.savefig("sampling.png", dpi=110)
print(pd.DataFrame(summary).T.round(3))
