"""`partition` beside DWUG EN's published clusters, and on simulated lemmas of ten times the usages."""

from statistics import median

import numpy as np
import pandas as pd
from timing import timed

from clusterability import data
from clusterability.clustering.graphs.multicut import solve
from clusterability.clustering.graphs.rated_usages import rated_lemmas
from clusterability.clustering.graphs.signed_graph import SignedGraph
from clusterability.data.sources.corpora import corpus

folder = corpus("dwug_en")
judgments = data.read_judgments(folder)
ratings, ours = judgments.pairs.table, rated_lemmas(judgments, "DWUG EN")
weights = (
    ratings.groupby(["lemma", "first", "second"])["value"].median() - 2.5
).reset_index()

rows, differing = [], 0
for lemma, edges in weights.groupby("lemma"):
    published = pd.read_csv(
        folder / f"clusters/opt/{lemma}.csv", sep="\t", index_col=0
    )["cluster"]
    differing += len(set(published.index[published == -1]) ^ set(ours[lemma].aside))
    published = published[published != -1]
    first, second = (
        published.index.get_indexer(edges[end]) for end in ("first", "second")
    )
    kept = (first >= 0) & (second >= 0)
    graph = SignedGraph(
        len(published), first[kept], second[kept], edges["value"].to_numpy()[kept]
    )
    seconds, found = timed(solve, graph)
    rows.append(
        (lemma, found.loss, found.bound, graph.loss(published.to_numpy()), seconds)
    )
table = pd.DataFrame(rows, columns=["lemma", "loss", "bound", "published", "seconds"])
print(
    f"  usages set aside: {sum(len(each.aside) for each in ours.values())}; {differing} unlike cluster -1"
)
print(
    f"  DWUG EN outside cluster -1: {(table.loss == table.bound).sum()} of {len(table)} lemmas proven"
)
print(
    f"  loss above the published in {(table.loss > table.published).sum()}, below it in "
    f"{(table.loss < table.published).sum()}"
)
print(f"  median {table.seconds.median():.3f} s, longest {table.seconds.max():.1f} s")
for row in table.query("loss != published or loss != bound").itertuples():
    print(
        f"    {row.lemma}: {row.loss:g}, bound {row.bound:g}, published {row.published:g}"
    )


def simulated(n: int, seed: int) -> SignedGraph:
    """Four senses, five rated pairs a usage, and one rating in ten on the wrong side of the midpoint."""
    random = np.random.default_rng(seed)
    sense = random.choice(4, n, p=[0.5, 0.3, 0.15, 0.05])
    pairs = np.unique(np.sort(random.integers(n, size=(5 * n, 2))), axis=0)
    first, second = pairs[pairs[:, 0] != pairs[:, 1]].T
    side = np.where(sense[first] == sense[second], 1, -1)
    weight = random.choice([1.5, 0.5, -0.5, -1.5], len(first), p=[0.6, 0.3, 0.08, 0.02])
    return SignedGraph(n, first, second, side * weight)


for n in (200, 2_000):
    runs = [timed(solve, simulated(n, seed)) for seed in range(3)]
    print(
        f"  simulated, {n:,} usages: median {median(seconds for seconds, _ in runs):.2f} s, "
        f"{sum(found.exact for _, found in runs)} of 3 proven, largest gap "
        f"{max(1 - found.bound / found.loss for _, found in runs):.1%} of the loss"
    )
