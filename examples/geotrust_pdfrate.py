"""GeoTrust on PDFrate features (Table 5-9).

    python examples/geotrust_pdfrate.py TRAINING.csv OTHER.csv...

The tables are those of the Mimicus extractor: a `class` column and 135 features.
"""

import sys
from pathlib import Path

import pandas as pd
from sklearn.ensemble import RandomForestClassifier

import sageadvice

if len(sys.argv) < 3:
    sys.exit(__doc__)
tables = {Path(path).name: pd.read_csv(path) for path in sys.argv[1:]}
first = next(iter(tables.values()))
training = first.drop(columns=["class", "filename"], errors="ignore")
model = RandomForestClassifier(random_state=0).fit(training, first["class"])
trust = sageadvice.GeoTrust(model, training)

for name, table in tables.items():
    scores = trust.score(table.sample(min(len(table), 1000), random_state=0))
    measures = scores[["proximity", "extrapolation", "boundary_distance", "confidence"]]
    print(f"{name}: {(scores['extrapolation'] > 0).mean():.0%} of {len(scores)} rows extrapolate")
    print(measures.agg(["mean", "min", "max"]).round(3), end="\n\n")
