"""`gold` on DWUG EN, and on ten copies of each of its lemmas."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import timed

from clusterability import analysis, data
from clusterability.data.sources.corpora import corpus


def gold(folder: Path) -> int:
    judgments = data.read_judgments(folder)
    analysis.derive_gold(judgments)
    analysis.reliability(judgments)
    return judgments.counts["judgments read"]


with TemporaryDirectory() as larger:
    for path in corpus("dwug_en").rglob("judgments.*"):
        for copy in range(10):
            target = Path(larger, f"{copy}{path.parent.name}")
            shutil.copytree(path.parent, target, copy_function=shutil.copyfile)
            target.chmod(0o755)
    for folder in (corpus("dwug_en"), Path(larger)):
        print("  {1:,} judgments: {0:.1f} s".format(*timed(gold, folder)))
