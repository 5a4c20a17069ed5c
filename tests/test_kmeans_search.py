"""k-means above 16 usages, against its definition and scikit-learn."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import cut_tree
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import KMeans
from test_measure import blobs, own, vectors

from clusterability.clustering import view
from clusterability.clustering.hierarchy import Ward, cut, tree
from clusterability.clustering.kmeans.search import SearchedKMeans


def searched(points):
    distances = squareform(pdist(points))
    return SearchedKMeans(distances**2, Ward(distances), 0)


def loss(points, labels):
    return sum(
        points[labels == label].var(axis=0).sum() * sum(labels == label)
        for label in set(labels)
    )


@pytest.mark.parametrize("k", [2, 5, 12])
def test_the_loss_is_that_of_the_labels_and_no_single_move_lowers_it(k):
    points = blobs(k, 2, 20)
    search = searched(points)
    labels = search.labels(k)
    assert len(set(labels)) == k and search.loss(k) == pytest.approx(
        loss(points, labels)
    )
    moved = [
        np.where(np.arange(20) == usage, to, labels)
        for usage in range(20)
        for to in range(k)
    ]
    assert min(loss(points, other) for other in moved) == pytest.approx(search.loss(k))


@pytest.mark.parametrize("dimensions", [2, 50])
def test_the_loss_is_on_average_no_worse_than_that_of_twenty_restarts(dimensions):
    ratios = []
    for seed in range(3):
        points = np.random.default_rng(seed).normal(size=(60, dimensions))
        search = searched(points)
        for k in (2, 5, 9):
            ratios.append(
                search.loss(k)
                / KMeans(k, n_init=20, random_state=0).fit(points).inertia_
            )
    assert np.mean(ratios) <= 1


def test_identical_usages_lose_exactly_nothing():
    search = searched(np.repeat(blobs(0, 1, 4), 5, axis=0))
    assert search.loss(3) > 0 == search.loss(4) == search.loss(9) == search.loss(15)


def test_a_result_does_not_depend_on_what_was_asked_before():
    first, second = searched(blobs(0, 1)), searched(blobs(0, 1))
    assert [first.loss(k) for k in (3, 7, 14)] == [second.loss(k) for k in (14, 7, 3)][
        ::-1
    ]


def test_the_restarts_for_large_lemmas_find_the_same_clear_clusters(monkeypatch):
    points, metrics = vectors(blobs(0, 12)), ["VR", "WPR", "AGREE"]
    expected = own(points, metrics=metrics).value.tolist()
    monkeypatch.setattr(view, "MAX_SEARCHED", 20)
    assert own(points, metrics=metrics).value.tolist() == pytest.approx(expected)


def test_cuts_of_a_tree_are_scipys():
    merges = tree(
        squareform(pdist(2.0 ** np.arange(20)[:, None])), "single"
    )  # as deep as a tree can be
    for each in (merges, tree(squareform(pdist(blobs(0, 1, 20))), "ward")):
        for k in range(1, 21):
            assert cut(each, k).tolist() == cut_tree(each, k).ravel().tolist()


def test_a_cut_follows_the_order_of_merges_that_tie():
    merges = tree(squareform(pdist(np.arange(9.0)[:, None] // 2)), "single")
    clusters = {usage: {usage} for usage in range(9)}
    for made, (first, second, *_) in enumerate(merges, 9):
        clusters[made] = clusters.pop(first) | clusters.pop(second)
        labels = cut(merges, len(clusters))
        ours = {frozenset(np.flatnonzero(labels == label)) for label in labels}
        assert ours == set(map(frozenset, clusters.values()))
