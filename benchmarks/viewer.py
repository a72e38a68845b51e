"""How long the viewer's pages and what-if take over HTTP, on a real server. The goal is 200 ms.

The cases are made up, by default with the shape of the PDFrate table. Each request logs its events.

    python benchmarks/viewer.py [CASES [FEATURES]]
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import pandas as pd

import sageadvice
from sageadvice.inviting import invite

GOAL_MS = 200
ROUNDS = 40


def made_up(cases: int, features: int) -> pd.DataFrame:
    """Counts with long tails, of which the first ten tell the label."""
    rng = np.random.default_rng(1)
    malicious = rng.random(cases) < 0.5
    logs = rng.normal(1, 1, (cases, features))
    logs[malicious, :10] += 1.6
    table = pd.DataFrame(np.exp(logs).round(), columns=[f"count_{n}" for n in range(features)])
    return table.assign(label=np.where(malicious, "malicious", "benign"))


def requests(case: int) -> dict[str, tuple[str, object]]:
    changes = {"count_0": str(case % 50), "count_1": "0"}
    return {
        "a case": (f"/viewer/case/{case}", None),
        "what-if": ("/viewer/what-if", {"case": str(case), "changes": changes}),
        "GeoTrust": ("/viewer/geotrust", {"case": str(case)}),  # fetched after the page is shown
        "a label": ("/viewer/label", {"case": str(case), "label": "benign"}),
        "the list": (f"/viewer/?view=all&search={case % 9}&feature=count_2&test=ge&value=3", None),
        "the features": ("/viewer/features", None),
    }


def measure(port: int, link: str, cases: int) -> dict[str, list[float]]:
    connection = HTTPConnection("127.0.0.1", port)
    connection.request("GET", link)
    door = connection.getresponse()
    door.read()
    cookie = door.headers["Set-Cookie"].partition(";")[0]
    headers = {"Cookie": cookie, "Content-Type": "application/json"}
    times: dict[str, list[float]] = {}
    for case in np.random.default_rng(2).integers(1, cases, ROUNDS).tolist():
        for name, (path, body) in requests(case).items():
            began = time.perf_counter()
            connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
            reply = connection.getresponse()
            said = reply.read()
            times.setdefault(name, []).append(1000 * (time.perf_counter() - began))
            assert reply.status == 200, said
    return times


def main(cases: int = 5000, features: int = 135) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        table = made_up(cases, features)
        folder = sageadvice.init(Path(scratch, "cases"), "deployment", table=table, label="label")
        link = invite(folder, "analyst", url="")["viewer_link"][0]
        command = [sys.executable, "-m", "sageadvice", "serve", str(folder), "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                found = (re.search(r"127\.0\.0\.1:(\d+)", line) for line in server.stdout)
                times = measure(int(next(filter(None, found))[1]), link, cases)
            finally:
                server.terminate()
    print(f"{cases:,} cases of {features} features, and a forest of 100 trees")
    print(f"{'':14}{'first':>9}{'median':>10}{'slowest':>10}{'of goal':>10}  (goal: {GOAL_MS} ms)")
    for name, each in times.items():
        spread = f"{each[0]:6.0f} ms{np.median(each):7.0f} ms{max(each):7.0f} ms"
        print(f"{name:14}{spread}{max(each) / GOAL_MS:9.2f}x")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
