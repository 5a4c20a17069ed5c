"""`partition` beside DWUG EN's published clusters, and on larger simulated lemmas."""

from statistics import median

import numpy as np
import pandas as pd
from timing import timed

from clusterability import clustering
from clusterability.clustering.graphs.multicut import solve
from clusterability.clustering.graphs.signed_graph import SignedGraph
from clusterability.clustering.partitions import usage_rows
from clusterability.clustering.resamples import Resamples
from clusterability.data.sources.corpora import corpus

folder = corpus("dwug_en")
ratings = clustering.read_set(folder)
published = clustering.read_set(folder / "clusters/opt")

rows = []
for lemma in ratings.lemmas:
    view = ratings.view(lemma)
    theirs = published.view(lemma)
    if view.instances != theirs.instances:
        raise SystemExit(f"{lemma}: the usages set aside are not those of cluster -1")
    solving, solution = timed(getattr, view.ratings, "solution")
    resampling, resamples = timed(Resamples.of, view)
    row = usage_rows(view, resamples).iloc[0].to_dict()
    row["published"] = view.ratings.graph.loss(theirs.partition)
    rows.append(row | {"lemma": lemma, "solving": solving, "resampling": resampling})
table = pd.DataFrame(rows).set_index("lemma")
print(f"  usages set aside: {sum(len(part.aside) for part in ratings.parts.values())}")
print(f"  {table.exact.sum()} of {len(table)} proven, {table['unique'].sum()} unique")
print(f"  loss above the published in {(table.loss > table.published).sum()}")
print(f"  loss below the published in {(table.loss < table.published).sum()}")
figures = table[["solving", "resampling", "stability", "k"]]
print(figures.agg(["min", "median", "max", "sum"]).round(2))
print(table.query("loss != published or not exact")[["loss", "bound", "published"]])


def simulated(n: int, seed: int) -> SignedGraph:
    """Four senses, five rated pairs a usage, and one rating in ten misleading."""
    random = np.random.default_rng(seed)
    sense = random.choice(4, n, p=[0.5, 0.3, 0.15, 0.05])
    pairs = np.unique(np.sort(random.integers(n, size=(5 * n, 2))), axis=0)
    first, second = pairs[pairs[:, 0] != pairs[:, 1]].T
    side = np.where(sense[first] == sense[second], 1, -1)
    weight = random.choice([1.5, 0.5, -0.5, -1.5], len(first), p=[0.6, 0.3, 0.08, 0.02])
    return SignedGraph(n, first, second, side * weight)


for n in (200, 2_000):
    runs = [timed(solve, simulated(n, seed)) for seed in range(3)]
    seconds, solutions = zip(*runs, strict=True)
    proven = sum(solution.exact for solution in solutions)
    gap = max(1 - solution.bound / solution.loss for solution in solutions)
    print(
        f"  simulated, {n:,} usages: median {median(seconds):.2f} s, {proven} of 3 "
        f"proven, largest gap {gap:.1%} of the loss"
    )
