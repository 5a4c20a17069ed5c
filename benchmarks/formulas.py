"""`regress` with 30 formulas on 20 gold standards and every stored measure, beside the last release."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from timing import PROGRAM, RELEASE, command, released

from clusterability import data

CLUST = ["clust", "log1p(clust)", "scale(clust)", "rank(clust)", "poly(clust, 2)"]
SHAPES = [
    "{}",
    "{} + poly",
    "{} * poly",
    "{} + pos",
    "{} * log(poly)",
    "{} + I(poly > 3)",
]

formulas = [
    f"--formula=gold ~ {shape.format(clust)}" for clust in CLUST for shape in SHAPES
]
usim, random = data.read_gold(data.PACKAGE / "gold/usim.csv"), np.random.default_rng(0)
noisy = {
    f"Gold{number}": usim.Umid + random.normal(0, 0.05, len(usim))
    for number in range(20)
}
with TemporaryDirectory() as name:
    folder, seconds, tables = Path(name), [], []
    usim[["lemma"]].assign(**noisy).to_csv(folder / "gold.csv", index=False)
    inputs = [
        "--measurements",
        data.PACKAGE / "stored/measurements.csv",
        "--gold",
        folder / "gold.csv",
    ]
    for program in (PROGRAM, released()):
        output = folder / f"{len(tables)}.csv"
        seconds.append(
            command("regress", *inputs, *formulas, "-o", output, program=program)[0]
        )
        tables.append(
            pd.read_csv(output, index_col=["gold", "substitute_set", "metric", "model"])
        )
ours, theirs = (
    table[["f", "r_squared", "aic", "weight"]].sort_index() for table in tables
)
pd.testing.assert_frame_equal(ours, theirs, rtol=1e-8)
print(
    f"  {len(ours):,} models: {seconds[0]:.1f} s, {seconds[0] / seconds[1]:.2f} of {RELEASE}'s time"
)
