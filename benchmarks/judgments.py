"""Reading judgments and deriving gold standards: two sizes of crowd, and DWUG EN."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from timing import timed

from clusterability import analysis, data
from clusterability.data.sources.corpora import corpus

ANNOTATORS = 77


def crowd(path: Path, n_lemmas: int) -> Path:
    """Each annotator rates one of six pairs of every lemma."""
    random = np.random.default_rng(0)
    lemma, annotator = np.indices((n_lemmas, ANNOTATORS)).reshape(2, -1)
    pair = random.integers(6, size=len(lemma))
    ratings = {
        "lemma": lemma,
        "instance1": pair,
        "instance2": pair + 1,
        "annotator": annotator,
        "judgment": random.integers(1, 6, len(lemma)),
    }
    pd.DataFrame(ratings).to_csv(path, index=False)
    return path


def derive(judgments) -> None:
    analysis.derive_gold(judgments)
    analysis.reliability(judgments)


with TemporaryDirectory() as folder:
    small = crowd(Path(folder, "crowd.csv"), 112)
    large = crowd(Path(folder, "larger.csv"), 1_120)
    for path in (small, large, corpus("dwug_en")):
        reading, judgments = timed(data.read_judgments, path, runs=3)
        deriving, _ = timed(derive, judgments, runs=3)
        size = judgments.counts["judgments read"]
        print(
            f"  {path.name}, {size:,} judgments: read in {reading:.2f} s, "
            f"gold standards and reliability in {deriving:.2f} s"
        )
