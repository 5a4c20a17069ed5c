"""Clocks and memory, for the benchmarks."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

PROGRAM = Path(sys.executable).with_name("clusterability")
_PER_MB = 2**20 if sys.platform == "darwin" else 2**10


def timed(
    work: Callable[..., Any], *arguments: Any, runs: int = 1
) -> tuple[float, Any]:
    """The median seconds of `runs` calls, and the last result."""
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        result = work(*arguments)
        seconds.append(time.perf_counter() - start)
    return sorted(seconds)[runs // 2], result


def peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / _PER_MB


def command(*arguments: object) -> tuple[float, float]:
    """The seconds and peak megabytes of one command, start-up included."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [PROGRAM, *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: clusterability {' '.join(map(str, arguments))}")
    return time.perf_counter() - start, usage.ru_maxrss / _PER_MB
