"""`regress` with 30 formulas on 20 gold standards and every stored measure."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from timing import command

from clusterability import data

CLUST = ["clust", "log1p(clust)", "scale(clust)", "rank(clust)", "poly(clust, 2)"]
OTHERS = ["", " + poly", " * poly", " + pos", " * log(poly)", " + I(poly > 3)"]

formulas = [f"--formula=gold ~ {clust}{other}" for clust in CLUST for other in OTHERS]
usim = data.read_gold(data.PACKAGE / "gold/usim.csv")
random = np.random.default_rng(0)
gold = usim[["lemma"]].copy()
for number in range(20):
    gold[f"Gold{number}"] = usim.Umid + random.normal(0, 0.05, len(usim))

with TemporaryDirectory() as name:
    folder = Path(name)
    gold.to_csv(folder / "gold.csv", index=False)
    seconds, _ = command(
        "regress",
        f"--measurements={data.PACKAGE / 'stored/measurements.csv'}",
        f"--gold={folder / 'gold.csv'}",
        f"--output={folder / 'models.csv'}",
        *formulas,
    )
    models = len(pd.read_csv(folder / "models.csv"))
print(f"  {models:,} models: {seconds:.1f} s")
