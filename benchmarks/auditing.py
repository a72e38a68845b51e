"""`audit` as a whole process: on the spam study, on PDFrate's 135 features, and with a slow model.

The tables are not bundled. Name the folder that holds tables/spambase/spambase.csv.gz,
tables/pdfrate_contagio/contagio_sample.csv.gz and tables/pdfrate_evademl/ood_evademl_best.csv.gz,
or set SAGEADVICE_REFERENCE_DATA; otherwise only the spam study runs. Stimuli are built first.

    python benchmarks/auditing.py [DATA]
"""

import os
import sys
import tempfile
from pathlib import Path

from measuring import goal, sageadvice

MOST_MEBIBYTES = 2048


def report(title: str, most_seconds: int, init: list[object], audit: list[object]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        sageadvice("init", "study", *init, cwd=scratch)
        sageadvice("check", "study", cwd=scratch)
        done = sageadvice("audit", "study", "--out", "audit", *audit, cwd=scratch)
    goal(f"audit of {title}, s", done.seconds, at_most=most_seconds)
    goal(f"audit of {title}, MiB", done.mebibytes, at_most=MOST_MEBIBYTES)


def main(data: str | None) -> None:
    report("the spam study", 30, [], [])
    if not data:
        print("PDFrate and Spambase were left out: name a data folder.")
        return
    tables = Path(data).resolve() / "tables"
    pdfs = ["--table", tables / "pdfrate_contagio/contagio_sample.csv.gz", "--label", "class"]
    report("PDFrate", 120, pdfs, ["--new", tables / "pdfrate_evademl/ood_evademl_best.csv.gz"])
    mail = ["--table", tables / "spambase/spambase.csv.gz", "--label", "spam"]
    report("Spambase with support vectors", 120, [*mail, "--model", "support_vector_machine"], [])


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else os.environ.get("SAGEADVICE_REFERENCE_DATA"))
