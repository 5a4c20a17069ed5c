"""k-means by seeded restarts, for lemmas too large to search through their distances."""

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_chunked
from threadpoolctl import threadpool_limits

from clusterability.clustering.arrays import Floats, Ints, Matrix, dense

RESTARTS = 20


class RestartedKMeans:
    """The best of several k-means runs, solved for each k when first asked."""

    exact = False

    def __init__(self, points: Matrix, seed: int) -> None:
        self._points, self._seed = points, seed
        rows = points.tolil() if sparse.issparse(points) else None
        keys = (
            map(bytes, points + 0.0)
            if rows is None
            else map(str, zip(rows.rows, rows.data, strict=True))
        )
        seen: dict[object, int] = {}
        self._twins = np.array([seen.setdefault(key, len(seen)) for key in keys])
        self._labels: dict[int, Ints] = {1: np.zeros(points.shape[0], dtype=int)}

    def labels(self, k: int) -> Ints:
        if k > self._twins.max():
            return self._twins
        if k not in self._labels:
            # This module may have been imported, and OpenMP with it, after `run_each` limited the threads.
            with threadpool_limits(1):
                search = KMeans(k, n_init=RESTARTS, random_state=self._seed)
                self._labels[k] = search.fit_predict(self._points)
        return self._labels[k]

    def loss(self, k: int) -> float:
        if k > self._twins.max():
            return 0.0
        labels = self.labels(k)
        return sum(
            _scatter(self._points[labels == label]) for label in np.unique(labels)
        )

    def worst_pair_ratio(self, k: int) -> float:
        labels = self.labels(k)

        def extremes(distances: Floats, start: int) -> Floats:
            together = labels[start : start + len(distances), None] == labels
            split, width = (
                np.where(together, np.inf, distances),
                np.where(together, distances, 0),
            )
            return np.column_stack([split.min(axis=1), width.max(axis=1)])

        rows = np.vstack(
            list(
                pairwise_distances_chunked(
                    self._points, reduce_func=extremes, working_memory=64
                )
            )
        )
        return float(rows[:, 0].min() / rows[:, 1].max())


def _scatter(points: Matrix) -> float:
    if sparse.issparse(points):
        return float(
            points.power(2).sum() - (points.sum(axis=0) ** 2).sum() / points.shape[0]
        )
    return float(((dense(points) - points.mean(axis=0)) ** 2).sum())
