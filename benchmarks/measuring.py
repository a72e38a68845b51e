"""Timing a whole Python process, and holding a figure to its goal. It needs `wait4`: no Windows."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

LEDGER = "SAGEADVICE_BENCHMARK_LEDGER"


class Measured(NamedTuple):
    seconds: float
    mebibytes: float  # the peak, which is never below that of the calling process
    printed: bytes


def python(*arguments: object, cwd: object = None) -> Measured:
    command = [sys.executable, *map(str, arguments)]
    with tempfile.TemporaryFile() as errors:
        started = time.perf_counter()
        with subprocess.Popen(command, cwd=cwd, stdout=subprocess.PIPE, stderr=errors) as process:
            printed = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            errors.seek(0)
            sys.exit(f"Failed: {' '.join(command)}\n{errors.read().decode()}")
    return Measured(
        seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), printed
    )


def sageadvice(*arguments: object, cwd: object = None) -> Measured:
    return python("-m", "sageadvice", *arguments, cwd=cwd)


def goal(job: str, measured: float, *, at_least: float = 0, at_most: float = 0) -> None:
    """Print how a figure stands to its goal, and note it for the ranking in everything.py."""
    margin = measured / at_least if at_least else at_most / measured
    wanted = f"at least {at_least:,g}" if at_least else f"at most {at_most:,g}"
    print(f"{job}: {measured:,.4g} ({wanted}: {'met' if margin >= 1 else 'MISSED'})", flush=True)
    if ledger := os.environ.get(LEDGER):
        with Path(ledger).open("a", encoding="utf-8") as file:
            print(json.dumps([margin, job, measured, wanted]), file=file)
