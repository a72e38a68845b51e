"""Timing a whole Python process. It needs `wait4`, so not Windows."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple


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
