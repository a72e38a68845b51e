"""Run every benchmark, one after another. Keep the machine idle.

    python benchmarks/everything.py [OTREE]

OTREE is the `otree` program, installed as serving.py says; without it that benchmark is left out.
"""

import subprocess
import sys
from pathlib import Path

BENCHMARKS = (
    "features",
    "anova",
    "building",
    "explainers",
    "auditing",
    "deployment",
    "viewer",
    "paint",
)


def main(otree: list[str]) -> None:
    runs = [(name, []) for name in BENCHMARKS] + ([("serving", otree)] if otree else [])
    failed = []
    for name, arguments in runs:
        print(f"\n## {name}\n", flush=True)
        script = Path(__file__).with_name(f"{name}.py")
        if subprocess.run([sys.executable, script, *arguments], check=False).returncode:
            failed.append(name)
    if failed:
        sys.exit(f"These did not finish: {', '.join(failed)}")


if __name__ == "__main__":
    main(sys.argv[1:])
