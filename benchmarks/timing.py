"""Clocks and memory, for the benchmarks."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

RELEASE = "14711ec"
PROGRAM = Path(sys.executable).with_name("clusterability")
_ROOT = Path(__file__).resolve().parent.parent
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


def released() -> Path:
    """The last release's program, installed from the git history into build/release on first use."""
    folder = _ROOT / "build/release"
    if not (folder / "bin/clusterability").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        source = f"git+{_ROOT.as_uri()}@{RELEASE}"
        subprocess.run(
            [folder / "bin/pip", "install", "--quiet", source],
            check=True,
            capture_output=True,
        )
    return folder / "bin/clusterability"


def command(*arguments: object, program: Path = PROGRAM) -> tuple[float, float]:
    """The seconds and peak megabytes of one `clusterability` command, start-up included."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [program, *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: clusterability {' '.join(map(str, arguments))}")
    return time.perf_counter() - start, usage.ru_maxrss / _PER_MB
