"""A million log rows: `sageadvice deployment --json` against pandas reading them and their times.

Both run as whole processes. The goal is at most twice the time of pandas, in under 1 GiB.

    python benchmarks/deployment.py [ROWS]
"""

import json
import multiprocessing
import sys
import tempfile
from pathlib import Path

from measuring import python, sageadvice

LAUNCH = "2021-07-01T00:00:00Z"
ROUNDS = 3
MOST_RATIO, MOST_MIB = 2, 1024
READ_CSV = "pd.to_datetime(pd.read_csv(sys.argv[1])['time'], format='ISO8601', utc=True)"
READ_JSON = (
    "pd.to_datetime(pd.read_json(sys.argv[1], lines=True, convert_dates=False)['@timestamp'], "
    "format='ISO8601', utc=True)"
)
# The file, the share of alerts that are promoted, our mapping and what pandas does.
LOGS = [
    ("few-promoted.csv", 0.006, "plain", READ_CSV),
    ("many-promoted-shuffled.csv", 0.2, "plain", READ_CSV),
    ("nested.jsonl", 0.006, "ecs", READ_JSON),
]


def write_log(path: Path, rows: int, promoted_share: float) -> None:
    """Write a year of alerts. Each is closed, and a promoted one is worked on first."""
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(1)
    work = ["promoted", *["viewed"] * 20, "entry", "entry", "tool_opened", "explanation_opened"]
    story = np.array(["alerted", *work, "decided", "closed"])
    alerts = round(rows / (2 + promoted_share * (len(story) - 2)))
    happens = np.ones((alerts, len(story)), dtype=bool)
    happens[:, 1:-1] = (rng.random(alerts) < promoted_share)[:, None]
    happens[:, -3] &= rng.random(alerts) < 0.8
    case, step = np.nonzero(happens)
    milliseconds = rng.integers(365 * 86_400_000, size=alerts)[case]
    milliseconds += step * rng.integers(1_000, 600_000, size=alerts)[case]
    action = pd.Series(story[step])
    log = pd.DataFrame(
        {
            "time": np.datetime_as_string(np.datetime64("2021-01-01", "ms") + milliseconds),
            "case": "A" + pd.Series(case).astype("str"),
            "analyst": "analyst" + pd.Series(rng.integers(40, size=len(case))).astype("str"),
            "action": action,
            "value": rng.choice(["benign", "malicious", "uncertain"], len(case)),
        }
    )
    log["time"] += "+00:00"
    log["analyst"] = log["analyst"].mask(action == "alerted")
    log["value"] = log["value"].where(action.isin(["alerted", "decided"]))
    order = rng.permutation(len(log)) if "shuffled" in path.name else np.argsort(milliseconds)
    if path.suffix == ".csv":
        log.take(order).to_csv(path, index=False)
        return
    log = log.take(order).fillna("")
    with path.open("w", encoding="utf-8") as file:
        file.writelines(
            f'{{"@timestamp":"{when}","event":{{"action":"{what}"}},"user":{{"name":"{who}"}},'
            f'"labels":{{"case":"{name}","value":"{value}"}}}}\n'
            for when, name, who, what, value in log.to_numpy()
        )


def main(rows: int) -> None:
    print(
        f"{'log':<28}{'rows':>10}{'events':>8}{'ours s':>8}{'pandas s':>10}{'ratio':>7}{'MiB':>6}"
    )
    with tempfile.TemporaryDirectory() as folder:
        for name, promoted_share, mapping, reading in LOGS:
            path = Path(folder, name)
            # In a process of its own: a child's peak memory starts from its parent's.
            writer = multiprocessing.Process(target=write_log, args=(path, rows, promoted_share))
            writer.start()
            writer.join()
            options = "--launch", LAUNCH, "--mapping", mapping, "--json"
            ours, theirs = [], []
            for _ in range(ROUNDS):
                ours.append(sageadvice("deployment", path, *options))
                theirs.append(python("-c", f"import sys, pandas as pd; {reading}", path))
            seconds, peer, memory = min(ours)[0], min(theirs)[0], max(each[1] for each in ours)
            summary = json.loads(ours[0][2])
            met = seconds <= MOST_RATIO * peer and memory < MOST_MIB
            print(
                f"{name:<28}{summary['logs'][0]['rows']:>10,}{len(summary['events']):>8,}"
                f"{seconds:>8.2f}{peer:>10.2f}{seconds / peer:>7.2f}{memory:>6.0f}"
                f"  {'met' if met else 'MISSED'}"
            )
    print(f"Goal: a ratio of at most {MOST_RATIO}, in under {MOST_MIB} MiB.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
