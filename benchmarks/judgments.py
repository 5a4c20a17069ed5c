"""`gold` on a crowd against the last release, on more and more shared judgments, and on DWUG EN."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from timing import command, released, timed

from clusterability import analysis, data
from clusterability.data.sources.corpora import corpus


def crowd(path: Path, lemmas: int) -> Path:
    """Each of 77 annotators rates one of six pairs of every lemma."""
    random, (lemma, annotator) = (
        np.random.default_rng(0),
        np.indices((lemmas, 77)).reshape(2, -1),
    )
    pair, rating = (
        random.integers(6, size=len(lemma)),
        random.integers(1, 6, len(lemma)),
    )
    rows = {
        "lemma": lemma,
        "instance1": pair,
        "instance2": pair + 1,
        "annotator": annotator,
    }
    pd.DataFrame(rows | {"judgment": rating}).to_csv(path, index=False)
    return path


def gold(path: Path) -> int:
    judgments = data.read_judgments(path)
    analysis.derive_gold(judgments)
    analysis.reliability(judgments)
    return judgments.counts["judgments read"]


with TemporaryDirectory() as folder:
    small = crowd(Path(folder, "crowd.csv"), 112)
    now, before = (
        command("gold", small)[0],
        command("gold", small, program=released())[0],
    )
    print(
        f"  the command on 77 annotators: {now:.2f} s, {before / now:.1f} times as fast as the release"
    )
    for path in (small, crowd(Path(folder, "larger.csv"), 1_120), corpus("dwug_en")):
        print(
            "  {0}, {2:,} judgments: {1:.2f} s".format(
                path.name, *timed(gold, path, runs=3)
            )
        )
