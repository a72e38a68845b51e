"""Time `sageadvice analyze` as a whole process, on about 200 and about 2,000 participants."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

ARRIVALS = (230, 2300)  # about 13% of arrivals are excluded
GOAL_SECONDS, GOAL_RATIO, GOAL_MIB = 10, 5, 1024


def run(*arguments: object) -> tuple[float, float]:
    """Return a command's seconds and its peak memory in MiB."""
    command = [sys.executable, "-m", "sageadvice", *map(str, arguments)]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {' '.join(command)}")
    per_mib = 2**20 if sys.platform == "darwin" else 2**10
    return time.perf_counter() - start, usage.ru_maxrss / per_mib


def main() -> None:
    print(f"{'arrivals':>8}  {'seconds':>7}  {'MiB':>5}")
    measured = []
    with TemporaryDirectory() as scratch:
        for arrivals in ARRIVALS:
            folder = Path(scratch, f"spam{arrivals}")
            run("init", folder)
            run("simulate", folder, "--participants", arrivals)
            measured.append(run("analyze", folder, "--simulated", "--out", folder / "report"))
            print(f"{arrivals:>8,}  {measured[-1][0]:>7.1f}  {measured[-1][1]:>5.0f}", flush=True)
    (small, _), (large, memory) = measured
    print(f"Small study: {small:.1f} s (goal: {GOAL_SECONDS} or less)")
    print(f"Large over small: {large / small:.1f}x (goal: {GOAL_RATIO} or less)")
    print(f"Large study's memory: {memory:.0f} MiB (goal: under {GOAL_MIB})")


if __name__ == "__main__":
    main()
