"""`measure` on 100 and 1,000 lemmas, each with 100 random vectors of BERT's size."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from timing import command

from clusterability.data.readers.vectors import Block, Vectors, write_vectors

OPTIONS = {"CON alone": ["--metric", "CON"], "default metrics": []}

random = np.random.default_rng(0)


def lemma(number: int) -> Block:
    senses = random.normal(size=(random.integers(1, 6), 768))
    centres = senses[random.integers(len(senses), size=100)]
    rows = centres + random.normal(size=(100, 768))
    ids = pd.DataFrame({"lemma": f"w{number}", "instance": range(100)})
    return ids, rows.astype(np.float32)


with TemporaryDirectory() as folder:
    path = Path(folder, "vectors.npz")
    output = Path(folder, "out.csv")
    for size in (100, 1_000):
        write_vectors(Vectors(map(lemma, range(size)), "random"), path)
        for label, options in OPTIONS.items():
            seconds, megabytes = command("measure", f"V={path}", "-o", output, *options)
            print(f"  {size:,} lemmas, {label}: {seconds:.1f} s, {megabytes:.0f} MB")
