"""Exact k-means beside scikit-learn's, on every LEXSUB and CLLS lemma and every k."""

import numpy as np
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import KMeans
from timing import timed

from clusterability import clustering
from clusterability.clustering.hierarchy import k_range
from clusterability.clustering.kmeans.exact import ExactKMeans
from clusterability.data.sources.corpora import corpus

sets = {
    "LEXSUB": clustering.read_set(corpus("lexsub/lst_all.gold")),
    "CLLS": clustering.read_set(corpus("clls/clls.test.gold")),
}
views = [usages.view(lemma) for usages in sets.values() for lemma in usages.lemmas]
problems = [(view.points, k_range(view.n)) for view in views if view.n > 2]


def exact() -> list[float]:
    losses = []
    for points, ks in problems:
        solver = ExactKMeans(squareform(pdist(points, "sqeuclidean")))
        losses += map(solver.loss, ks)
    return losses


def restarted() -> list[float]:
    return [
        KMeans(k, n_init=100, random_state=0).fit(points).inertia_
        for points, ks in problems
        for k in ks
    ]


ours, optimal_losses = timed(exact, runs=5)
whole, _ = timed(clustering.measure, sets, runs=5)
theirs, their_losses = timed(restarted)
gaps = np.subtract(their_losses, optimal_losses)
print(f"  {len(gaps):,} problems in {len(problems)} lemma views")
print(
    f"  KMeans(n_init=100): {theirs:.1f} s; misses the optimum in "
    f"{(gaps > 1e-9).sum()}, beats it in {(gaps < -1e-9).sum()}"
)
print(f"  exact solver: {ours:.2f} s, {theirs / ours:.0f} times faster")
print(f"  all of measure: {whole:.2f} s, {theirs / whole:.0f} times faster")
