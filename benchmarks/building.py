"""Building stimuli for Spambase against a bare script, and importing ten times the mail.

Everything runs as whole processes. The data is not bundled: name the folder that holds
tables/spambase/spambase.csv.gz, mail/spam and mail/ham, or set SAGEADVICE_REFERENCE_DATA.

    python benchmarks/building.py [DATA]
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from measuring import goal, python, sageadvice

ROUNDS = 3
# The same forest on as many rows, and SHAP for as many items as the study shows.
BARE = """
import sys, pandas as pd, shap
from sklearn.ensemble import RandomForestClassifier
table = pd.read_csv(sys.argv[1]).sample(frac=1, random_state=1)
rows, labels, cut = table.drop(columns="spam"), table["spam"], len(table) * 2 // 3
forest = RandomForestClassifier(random_state=1, n_jobs=-1).fit(rows[:cut], labels[:cut])
shap.TreeExplainer(forest).shap_values(rows[cut : cut + 49])
"""


def seconds(*arguments: object, remove: Path | None = None) -> float:
    """Return the best of a few runs, each with `remove` gone."""
    times = []
    for _ in range(ROUNDS):
        if remove:
            shutil.rmtree(remove, ignore_errors=True)
        times.append(python(*arguments).seconds)
    return min(times)


def spambase(data: Path, scratch: Path) -> tuple[float, float]:
    table, study = data / "tables/spambase/spambase.csv.gz", scratch / "spambase"
    sageadvice("init", study, "--table", table, "--label", "spam")
    ours = seconds("-m", "sageadvice", "check", study, remove=study / "build")
    return ours, seconds("-c", BARE, table)


def mail(data: Path, scratch: Path, copies: int) -> float:
    folder, study = scratch / f"mail-{copies}", scratch / "study"
    for kind in ("spam", "ham"):
        (folder / kind).mkdir(parents=True)
        for file in (data / "mail" / kind).iterdir():
            for copy in range(copies):
                content = file.read_bytes().replace(b"\nSubject:", b"\nSubject: %d" % copy, 1)
                (folder / kind / f"{copy}-{file.name}").write_bytes(content)
    sources = "--spam", folder / "spam", "--ham", folder / "ham"
    return seconds("-m", "sageadvice", "init", study, *sources, remove=study)


def main() -> None:
    data = Path(sys.argv[1] if sys.argv[1:] else os.environ.get("SAGEADVICE_REFERENCE_DATA", ""))
    if not (data / "mail").is_dir():
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        results = [
            ("Spambase stimuli, times a bare script's time", *spambase(data, scratch), 1.5),
            (
                "Importing 10x the mail, times as long",
                mail(data, scratch, 10),
                mail(data, scratch, 1),
                12,
            ),
        ]
    for title, ours, other, most in results:
        print(f"{ours:.1f} s against {other:.1f} s")
        goal(title, ours / other, at_most=most)


if __name__ == "__main__":
    main()
