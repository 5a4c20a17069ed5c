"""`measure` on 100 and 1,000 lemmas, each with 100 random vectors of BERT's size."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from timing import command

from clusterability.data.readers.vectors import Block, Vectors, write_vectors

random = np.random.default_rng(0)


def lemma(number: int) -> Block:
    senses = random.normal(size=(random.integers(1, 6), 768))
    rows = senses[random.integers(len(senses), size=100)] + random.normal(size=(100, 768))
    return pd.DataFrame({"lemma": f"w{number}", "instance": range(100)}), rows.astype(np.float32)


with TemporaryDirectory() as folder:
    for size in (100, 1_000):
        write_vectors(Vectors(map(lemma, range(size)), "random"), path := Path(folder, "vectors.npz"))
        for label, options in (("default metrics", []), ("CON alone", ["--metric", "CON"])):
            seconds, megabytes = command("measure", f"V={path}", "-o", Path(folder, "out.csv"), *options)
            print(f"  {size:,} lemmas, {label}: {seconds:.1f} s, {megabytes:.0f} MB", flush=True)
