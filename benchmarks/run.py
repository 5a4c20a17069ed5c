"""Runs the named benchmarks, or all, each in a process of its own: `make bench ONLY="kmeans scale"`."""

import importlib.util
import os
import platform
import subprocess
import sys
from pathlib import Path

from clusterability.data.sources.corpora import corpora_folder

NAMES = [
    "tables",
    "kmeans",
    "partition",
    "judgments",
    "discrimination",
    "senses",
    "embedding",
    "scale",
    "intervals",
    "formulas",
    "predictions",
    "pooling",
    "standard_errors",
    "pilot",
]
NEED_CORPORA = {
    "kmeans",
    "partition",
    "judgments",
    "discrimination",
    "senses",
    "embedding",
    "pilot",
}

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(
        f"Unknown benchmark: {', '.join(sorted(unknown))}. Choose from: {', '.join(NAMES)}."
    )
print(
    f"Python {platform.python_version()} on {platform.machine()}, {os.cpu_count()} cores"
)
for name in sys.argv[1:] or NAMES:
    print(f"\n{name}", flush=True)
    if name in NEED_CORPORA and not corpora_folder().exists():
        print("  left out: run `make corpora`")
    elif name in ("embedding", "senses") and not importlib.util.find_spec("torch"):
        print("  left out: run `make embeddings`")
    else:
        subprocess.run(
            [sys.executable, "-W", "ignore", Path(__file__).with_name(f"{name}.py")],
            check=True,
        )
