"""The default study as a command: whole, one table, and one table under --watch."""

import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from timing import PROGRAM, command, timed

from clusterability import data

RUNS = 5


def seconds(*arguments, **options):
    return median(command(*arguments, **options)[0] for _ in range(RUNS))


def watched(folder):
    """From saving a new formula to the table that has it."""
    study, table = (
        data.init_study(folder / "study"),
        folder / "watched/table08-regression-Umid.md",
    )
    arguments = [
        PROGRAM,
        "tables",
        study,
        "-o",
        table.parent,
        "--watch",
        "--only",
        "table08*",
    ]
    times = []
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        for power in range(2, RUNS + 2):
            next(line for line in process.stderr if line.startswith("Watching"))
            start = time.perf_counter()
            study.write_text(
                study.read_text().replace(
                    "= [\n", f'= [\n"gold ~ I(clust^{power})",\n', 1
                )
            )
            while f"clust^{power}" not in table.read_text():
                time.sleep(0.005)
            times.append(time.perf_counter() - start)
        process.terminate()
    return median(times)


print(f"  --help: {seconds('--help'):.2f} s")
unit = timed(
    subprocess.run, [sys.executable, "-c", "import statsmodels.formula.api"], runs=5
)[0]
print(f"  import statsmodels.formula.api: {unit:.2f} s")
for source in ("the corpora if present", "stored measurements"):
    with TemporaryDirectory() as name:
        folder = Path(name)
        if source == "stored measurements":
            os.environ["CLUSTERABILITY_CORPORA"] = name
        memory = command("tables", "-o", folder / "all")[1]
        whole = seconds("tables", "-o", folder / "all")
        one = seconds("tables", "-o", folder / "all", "--only", "table08*")
        again = watched(folder)
        print(f"  from {source}")
        print(f"    tables: {whole:.1f} s, {memory:.0f} MB")
        print(f"    --only 'table08*': {one:.2f} s, {one / unit:.2f} of the import")
        print(f"    under --watch: {again:.2f} s, {again / unit:.2f} of the import")
