"""Each feature as a command and from Python, on a usual input and on one ten times the size.

The usual inputs are 230 arrivals at the spam study (about 200 are analysed), a table of 1,000 rows
and 20 features, a log of 100,000 rows and a team of 50. A command is timed as a whole process. A
Python call is timed after `sageadvice` has loaded its twin. The slowest at ten times comes first.
"""

import shlex
import shutil
import sys
import tempfile
from pathlib import Path

from inputs import LAUNCH, PEOPLE, apart, write_log, write_paid_study, write_table
from measuring import goal, python, sageadvice

INSTANT_S = 0.5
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
    "restore": (
        "restore spam copy.sqlite --database sqlite:///restored.sqlite",
        "restore('spam', 'copy.sqlite', database='sqlite:///restored.sqlite')",
    ),
    "reconcile": (
        "reconcile paid paid/prolific.csv --out checked",
        "reconcile('paid', 'paid/prolific.csv', 'checked')",
    ),
    "pay": ("pay paid --out payments", "pay('paid', 'payments')"),
    "erase": ("erase paid P0007 --yes", "erase('paid', 'P0007')"),
    "sign-in": ("sign-in paid", "sign_in('paid')"),
    "schema": ("schema", "schema()"),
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
    "init, deployment": ("init team --template deployment", "init('team', 'deployment')"),
    "invite": ("invite team --file ../roster.csv", "invite('team', file='../roster.csv')"),
    "token": ("token team tickets", "token('team', 'tickets')"),
}
# These have no command. They get a fitted forest, its training rows, and 20 or 200 rows to judge.
ONLY_IN_PYTHON = {
    "explain, SHAP": "explain(model, training, rows, 'shap')",
    "explain, LIME": "explain(model, training, rows, 'lime')",
    "explain, rules": "explain(model, training, rows, 'rules')",
    "GeoTrust": "GeoTrust(model, training).score(rows)",
    "importance": "importance(model, training, labels)",
    "sample": "sample(training, len(training))",
}
FITTING = """
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
table = pd.read_csv("../items.csv")
training, labels = table.drop(columns="label"), table["label"]
model = RandomForestClassifier(random_state=0, n_jobs=-1).fit(training, labels)
rows = training[::50] + 0.1
"""
TIMED_CALL = """
import sageadvice, time
{before}
sageadvice.{name}
started = time.perf_counter()
sageadvice.{call}
print(time.perf_counter() - started)
"""


def write_inputs(folder: Path, scale: int) -> None:
    write_table(folder / "items.csv", 1000 * scale)
    write_log(folder / "log.csv", 100_000 * scale, 0.02)
    roster = ["analyst", *(f"analyst{number}" for number in range(50 * scale))]
    (folder / "roster.csv").write_text("\n".join(roster), "utf-8")
    write_paid_study(folder / "commands" / "paid", PEOPLE * scale)
    shutil.copytree(folder / "commands", folder / "calls")


def called(call: str, folder: Path, before: str = "") -> tuple[float, float]:
    script = TIMED_CALL.format(before=before, name=call.partition("(")[0], call=call)
    done = python("-c", script, cwd=folder / "calls")
    return float(done.printed), done.mebibytes


def measure(folder: Path, scale: int) -> dict[str, tuple[float | None, float, float]]:
    """Return each feature's seconds as a command and as a call, and its peak memory."""
    apart(write_inputs, folder, scale)
    results = {}
    for name in FEATURES:
        print(f"{name}, {scale}x", file=sys.stderr)
        line, call = (each.format(people=PEOPLE * scale) for each in FEATURES[name])
        command = sageadvice(*shlex.split(line), cwd=folder / "commands")
        results[name] = command.seconds, called(call, folder)[0], command.mebibytes
    for name, call in ONLY_IN_PYTHON.items():
        print(f"{name}, {scale}x", file=sys.stderr)
        results[name] = None, *called(call, folder, FITTING)
    return results


def main() -> None:
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        usual, tenfold = measure(Path(small), 1), measure(Path(large), 10)
    print("| Feature | Command, s | 10x | Python, s | 10x | Peak MiB | 10x |")
    print("|---" * 7 + "|")
    for name in sorted(usual, key=lambda name: -(tenfold[name][0] or tenfold[name][1])):
        (a, b, c), (x, y, z) = usual[name], tenfold[name]
        commands = f"{a:.1f} | {x:.1f}" if a else " | "
        print(f"| {name} | {commands} | {b:.2f} | {y:.2f} | {c:.0f} | {z:.0f} |")
    print()
    growth = {name: tenfold[name][0] / usual[name][0] for name in FEATURES}
    worst = max(growth, key=growth.get)
    goal(
        f"The worst growth of a command at ten times the size ({worst})", growth[worst], at_most=12
    )
    goal("--help, s", min(sageadvice("--help").seconds for _ in range(3)), at_most=INSTANT_S)
    goal("check on an unchanged study, s", usual["check, unchanged"][0], at_most=INSTANT_S)
    goal("analyze, 200 people, s", usual["analyze"][0], at_most=10)
    goal("analyze, 2,000 people, time over that for 200", growth["analyze"], at_most=5)
    goal("analyze, 2,000 people, MiB", tenfold["analyze"][2], at_most=1024)


if __name__ == "__main__":
    main()
