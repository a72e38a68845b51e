"""Freeze what this version stores, for later ones to open: `python tests/stored/make.py NAME`."""

import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from random import Random

import sageadvice

STUDY = """\
name = "stored"
title = "Ripe or not?"

[items]
file = "fruit.csv"
id = "id"
options = ["Ripe", "Unripe"]
per_option = 4
show = { weight = "Weight" }

[features]
weight = { name = "Weight" }
softness = { name = "Softness", definition = "How far it gives, from 0 to 9." }
fragrant = { name = "Fragrant" }

[trial]
advice_accuracy = "1/2"
ask_confidence = true
bonus = 0.05

[between.timing]
on_request = { advice = "on_request" }
decide_first = { advice = "after_first_answer" }

[within.explanation]
None = { features = 0 }
graph = { features = 2 }

[procedure]
practice_trials = 1
catch_trials = 2
break_every = 5

[comprehension.task]
text = "What do you judge?"
options = ["Fruit", "Wine"]
correct = "Fruit"

[questionnaires.trust]
scale = "trust"

[questionnaires.closing.questions]
remarks = { text = "Anything else?", kind = "text", required = false }

[simulation]
dropout_rate = 0.2
"""


def make(out):
    folder, rng = out / "study", Random(1)
    folder.mkdir(parents=True)
    rows = ["id,label,weight,softness,fragrant"]
    for n in range(30):
        ripe = n % 2
        cells = (
            rng.randint(90, 150) + 20 * ripe,
            rng.randint(0, 5) + 4 * ripe,
            rng.choice(["yes", "no"]),
        )
        rows.append(",".join(map(str, [f"f{n:02}", "Ripe" if ripe else "Unripe", *cells])))
    files = {"fruit.csv": "\n".join(rows) + "\n", "study.toml": STUDY}
    files |= {f"{name}.md": f"The {name}.\n" for name in ("consent", "instructions", "debrief")}
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    sageadvice.simulate(folder, 8)
    reworded = STUDY.replace("Ripe or not?", "Mûr ou pas ?")
    (folder / "study.toml").write_text(reworded, encoding="utf-8")
    sageadvice.simulate(folder, 4)
    sageadvice.erase(folder, "S0002")
    sageadvice.export(folder, out / "export", simulated=True)
    shutil.rmtree(folder / "build")
    with closing(sqlite3.connect(folder / "data/study.sqlite")) as database:
        database.execute("VACUUM")


if __name__ == "__main__":
    make(Path(__file__).parent / sys.argv[1])
