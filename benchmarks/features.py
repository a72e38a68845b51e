"""Each feature as a command and from Python, on a usual input and on one ten times the size.

The usual inputs are 230 arrivals at the spam study (about 200 are analysed), a table of 1,000 rows
and 20 features, and a log of 100,000 rows. A command is timed as a whole process. A Python call is
timed after `sageadvice` has loaded its twin. The worst growth comes first.
"""

import multiprocessing
import shlex
import sys
import tempfile
from pathlib import Path

from deployment import LAUNCH, write_log
from measuring import python, sageadvice

COLUMNS = "--id participant --truth truth --advice advice --answer answer"
FORMULA = "correct ~ model_accuracy * visualization + (1 | participant) + (1 | item)"
# In order: later ones use what earlier ones made. Commands and calls work in folders of their own.
FEATURES = {
    "init, template": ("init spam", "init('spam')"),
    "check, first": ("check spam", "check('spam')"),
    "check, unchanged": ("check spam", "check('spam')"),
    "check --out": ("check spam --out protocol", "check('spam', out='protocol')"),
    "simulate": ("simulate spam --participants {people}", "simulate('spam', {people})"),
    "export": ("export spam --out out --simulated", "export('spam', 'out', simulated=True)"),
    "export, Excel": (
        "export spam --out excel --simulated --format excel",
        "export('spam', 'excel', simulated=True, format='excel')",
    ),
    "backup": ("backup spam --out copy.sqlite", "backup('spam', 'copy.sqlite')"),
    "analyze": (
        "analyze spam --out report --simulated",
        "analyze('spam', 'report', simulated=True)",
    ),
    "anova": (
        "anova out/trials.csv --id participant --dv rt_ms --between model_accuracy "
        "--within visualization --where kind=experimental",
        "anova('out/trials.csv', id='participant', dv='rt_ms', between='model_accuracy', "
        "within='visualization', where=dict(kind='experimental'))",
    ),
    "mixed": (
        f"mixed out/trials.csv --formula '{FORMULA}' --family binomial --where kind=experimental",
        f"mixed('out/trials.csv', formula='{FORMULA}', family='binomial', "
        "where=dict(kind='experimental'))",
    ),
    "reliance": (
        f"reliance out/trials.csv {COLUMNS} --by visualization --where kind=experimental",
        "reliance('out/trials.csv', id='participant', truth='truth', advice='advice', "
        "answer='answer', by='visualization', where=dict(kind='experimental'))",
    ),
    "power, one size": ("power spam --sizes {people}", "power('spam', sizes=[{people}])"),
    "init, table": (
        "init own --table ../items.csv --label label",
        "init('own', table='../items.csv', label='label')",
    ),
    "audit, table": ("audit own --out audit", "audit('own', 'audit')"),
    "deployment, report": (
        f"deployment ../log.csv --launch {LAUNCH} --out summary",
        f"deployment('../log.csv', launch='{LAUNCH}', out='summary')",
    ),
}
TIMED_CALL = """
import sageadvice, time
sageadvice.{name}
started = time.perf_counter()
sageadvice.{call}
print(time.perf_counter() - started)
"""


def write_inputs(folder: Path, scale: int) -> None:
    import pandas as pd
    from sklearn.datasets import make_classification

    rows, labels = make_classification(1000 * scale, 20, n_informative=8, random_state=scale)
    items = pd.DataFrame(rows.round(3)).add_prefix("measure_").assign(label=labels)
    items.to_csv(folder / "items.csv", index=False)
    write_log(folder / "log.csv", 100_000 * scale, 0.02)


def measure(folder: Path, scale: int) -> dict[str, tuple[float, float, float]]:
    writer = multiprocessing.Process(target=write_inputs, args=(folder, scale))
    writer.start()
    writer.join()
    for interface in ("commands", "calls"):
        (folder / interface).mkdir()
    results = {}
    for name in FEATURES:
        line, call = (each.format(people=230 * scale) for each in FEATURES[name])
        command = sageadvice(*shlex.split(line), cwd=folder / "commands")
        script = TIMED_CALL.format(name=call.partition("(")[0], call=call)
        called = float(python("-c", script, cwd=folder / "calls").printed)
        results[name] = command.seconds, called, command.mebibytes
        print(f"{name}, {scale}x: {command.seconds:.1f} s", file=sys.stderr)
    return results


def main() -> None:
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        usual, tenfold = measure(Path(small), 1), measure(Path(large), 10)
    print(f"--help: {min(sageadvice('--help').seconds for _ in range(3)):.2f} s\n")
    print("| Feature | Command, s | 10x | Growth | Python, s | 10x | Peak MiB | 10x |")
    print("|---" * 8 + "|")
    for name in sorted(FEATURES, key=lambda name: usual[name][0] / tenfold[name][0]):
        (a, b, c), (x, y, z) = usual[name], tenfold[name]
        print(
            f"| {name} | {a:.1f} | {x:.1f} | {x / a:.1f}x | {b:.1f} | {y:.1f} | {c:.0f} | {z:.0f} |"
        )


if __name__ == "__main__":
    main()
