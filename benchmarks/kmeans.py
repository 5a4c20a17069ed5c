"""Exact k-means beside scikit-learn's, on every LEXSUB and CLLS lemma and every k."""

import numpy as np
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import KMeans
from timing import timed

from clusterability import clustering, data
from clusterability.clustering.kmeans.exact import ExactKMeans
from clusterability.clustering.sets import check_sets
from clusterability.data.sources.corpora import corpus

files = {"LEXSUB": "lexsub/lst_all.gold", "CLLS": "clls/clls.test.gold"}
sets = {name: data.read_substitutes(corpus(file)) for name, file in files.items()}
views = [
    each.view(lemma) for each in check_sets(sets).values() for lemma in each.lemmas
]
problems = [
    (view.points, range(2, min(view.n - 1, 10) + 1)) for view in views if view.n > 2
]


def exact() -> list[float]:
    solvers = (
        (ExactKMeans(squareform(pdist(points, "sqeuclidean"))), ks)
        for points, ks in problems
    )
    return [solver.loss(k) for solver, ks in solvers for k in ks]


def restarted() -> list[float]:
    return [
        KMeans(k, n_init=100, random_state=0).fit(points).inertia_
        for points, ks in problems
        for k in ks
    ]


ours, best = timed(exact, runs=5)
whole, _ = timed(clustering.measure, sets, runs=5)
theirs, found = timed(restarted)
gaps = np.subtract(found, best)
print(f"  {len(best):,} problems in {len(problems)} lemma views")
print(
    f"  KMeans(n_init=100): {theirs:.1f} s; misses the optimum in {(gaps > 1e-9).sum()}, beats it "
    f"in {(gaps < -1e-9).sum()}"
)
print(f"  exact solver: {ours:.2f} s, {theirs / ours:.0f} times faster")
print(f"  all of measure: {whole:.2f} s, {theirs / whole:.0f} times faster")
