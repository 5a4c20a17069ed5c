"""`measure` on 100 and 1,000 lemmas, each with 100 random vectors of BERT's size, beside the last release."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from timing import RELEASE, command, released

from clusterability.data.readers.vectors import Block, Vectors, write_vectors

random = np.random.default_rng(0)


def lemma(number: int) -> Block:
    senses = random.normal(size=(random.integers(1, 6), 768))
    rows = senses[random.integers(len(senses), size=100)] + random.normal(
        size=(100, 768)
    )
    return pd.DataFrame({"lemma": f"w{number}", "instance": range(100)}), rows.astype(
        np.float32
    )


def measured(
    path: Path, *options: str, **program: Path
) -> tuple[float, float, pd.Series]:
    """The seconds, the megabytes, and the share of each lemma's variance that k-means leaves at each k."""
    output = path.with_name("out.csv")
    seconds, megabytes = command(
        "measure", f"V={path}", "-o", output, *options, **program
    )
    ratios = (
        pd.read_csv(output).query("metric == 'VR'").set_index(["lemma", "k"])["value"]
    )
    return seconds, megabytes, 1 / (1 + ratios)


with TemporaryDirectory() as folder:
    path = Path(folder, "vectors.npz")
    for size in (100, 1_000):
        write_vectors(Vectors(map(lemma, range(size)), "random"), path)
        for label, options in (
            ("CON alone", ["--metric", "CON"]),
            ("default metrics", []),
        ):
            seconds, megabytes, losses = measured(path, *options)
            print(
                f"  {size:,} lemmas, {label}: {seconds:.1f} s, {megabytes:.0f} MB",
                flush=True,
            )
    before, _, earlier = measured(path, program=released())
    change = losses / earlier - 1
    print(
        f"  {RELEASE}, default metrics: {before:.0f} s, {before / seconds:.1f} times as long"
    )
    print(
        f"  our k-means loss: {change.mean():+.2%} on average, and higher in {(change > 1e-9).mean():.1%}"
    )
