"""scikit-learn's k-means, for lemmas too large to search through their distances."""

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_chunked
from threadpoolctl import threadpool_limits

from clusterability.clustering.arrays import Floats, Ints, Matrix

RESTARTS = 20


class RestartedKMeans:
    """The best of several k-means runs, solved for each k when first asked."""

    exact = False

    def __init__(self, points: Matrix, seed: int) -> None:
        self._points = points
        self._seed = seed
        self._twins = _identical_rows(points)
        self._labels: dict[int, Ints] = {1: np.zeros(points.shape[0], dtype=int)}

    def labels(self, k: int) -> Ints:
        if k > self._twins.max():
            return self._twins
        if k not in self._labels:
            # OpenMP may have been loaded after `run_each` limited the threads.
            with threadpool_limits(1):
                search = KMeans(k, n_init=RESTARTS, random_state=self._seed)
                self._labels[k] = search.fit_predict(self._points)
        return self._labels[k]

    def loss(self, k: int) -> float:
        if k > self._twins.max():
            return 0.0
        labels = self.labels(k)
        return sum(_scatter(self._points[labels == label]) for label in set(labels))

    def worst_pair_ratio(self, k: int) -> float:
        labels = self.labels(k)

        def extremes(distances: Floats, start: int) -> Floats:
            together = labels[start : start + len(distances), None] == labels
            split = np.where(together, np.inf, distances).min(axis=1)
            width = np.where(together, distances, 0).max(axis=1)
            return np.column_stack([split, width])

        chunks = pairwise_distances_chunked(
            self._points, reduce_func=extremes, working_memory=64
        )
        split, width = np.vstack(list(chunks)).T
        return float(split.min() / width.max())


def _identical_rows(points: Matrix) -> Ints:
    """A label for each row, which identical rows share."""
    if sparse.issparse(points):
        lists = points.tolil()
        keys = map(str, zip(lists.rows, lists.data, strict=True))
    else:
        keys = map(bytes, points + 0.0)  # type: ignore[arg-type]
    labels: dict[object, int] = {}
    return np.array([labels.setdefault(key, len(labels)) for key in keys])


def _scatter(points: Matrix) -> float:
    """The sum of squares around the mean."""
    if sparse.issparse(points):
        squared_sum = (points.sum(axis=0) ** 2).sum()
        return float(points.power(2).sum() - squared_sum / points.shape[0])
    return float(((points - points.mean(axis=0)) ** 2).sum())
