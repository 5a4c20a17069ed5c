import os
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy
from sklearn import metrics
from sklearn.cluster import AgglomerativeClustering

from clusterability import clustering, data
from clusterability.clustering.graphs import substitutes as graph
from clusterability.data import ClusterabilityError
from clusterability.data.metrics import METRICS


def bags(*usages, lemma="x.n"):
    rows = [
        (lemma, index, word) for index, words in enumerate(usages) for word in words
    ]
    return pd.DataFrame(rows, columns=["lemma", "instance", "substitute"])


def random_bags(seed, n=9, lemma="x.n"):
    random = np.random.default_rng(seed)
    frame = bags(
        *(
            random.choice(24, random.integers(1, 6), replace=False).astype(str)
            for _ in range(n)
        ),
        lemma=lemma,
    )
    return frame.assign(count=random.integers(1, 4, len(frame)))


def vectors(points, lemma="x.n"):
    return (
        pd.DataFrame(points)
        .add_prefix("d")
        .assign(lemma=lemma, instance=[f"{i:03}" for i in range(len(points))])
    )


def blobs(seed, gap, n=30, centres=3):
    random = np.random.default_rng(seed)
    return random.normal(size=(n, 8)) + gap * np.eye(8)[np.arange(n) % centres]


def own(sets, **options):
    table = clustering.measure(
        sets if isinstance(sets, dict) else {"S": sets}, **options
    )
    return table[table.selected].set_index("metric")


def test_the_table_is_tidy():
    table = clustering.measure({"A": random_bags(1, 13), "B": random_bags(2, 13)})
    assert list(table) == [
        "lemma",
        "substitute_set",
        "metric",
        "k",
        "value",
        "selected",
        "n",
        "exact",
        "note",
        "direction",
    ]
    assert (table.groupby(["substitute_set", "metric"]).selected.sum() == 1).all()
    assert set(range(2, 11)) <= set(
        table.query("substitute_set == 'A' and metric == 'VR'").k
    )
    assert set(table.query("substitute_set == 'A+B'").metric) == {"pF", "V"}
    assert (table.value.isna() == (table.note != "")).all()


def test_a_link_needs_a_difference_strictly_below_the_threshold():
    assert own(bags("abcd", "aefg", "z")).k["VR"] == 2
    assert own(bags("abcd", "aefgh", "z")).k["VR"] == 3
    assert own(bags("abcd", "aefgh", "z"), threshold=8).k["VR"] == 2


@pytest.mark.parametrize("seed", range(15))
def test_components_and_cliques_against_their_definitions(seed, monkeypatch):
    frame = random_bags(seed, 8)
    frame = pd.concat([frame, frame[frame.instance == 0].assign(instance=8)])
    sets = frame.groupby("instance").substitute.agg(set)
    linked = {
        (a, b)
        for a, b in combinations(range(9), 2)
        if sets[a] & sets[b] and len(sets[a] ^ sets[b]) < 7
    }
    cliques = [
        set(c)
        for size in range(1, 10)
        for c in combinations(range(9), size)
        if set(combinations(c, 2)) <= linked
    ]
    maximal = [
        clique for clique in cliques if not any(clique < other for other in cliques)
    ]
    network = nx.Graph([*linked, *((a, a) for a in range(9))])
    found = own(frame)
    assert found.k["VR"] == nx.number_connected_components(network)
    assert (found.k["ncs"], found.value["ncs"]) == (
        len(maximal),
        pytest.approx(sum(map(len, maximal)) / 9),
    )
    # Past the limit on links, the components are still those of the whole graph.
    monkeypatch.setattr(graph, "MAX_LINKS", 0)
    labels = clustering.partition(frame, resamples=0)
    ours = labels.groupby("cluster").instance.agg(lambda ids: set(map(int, ids)))
    assert sorted(ours, key=min) == sorted(nx.connected_components(network), key=min)


@pytest.mark.parametrize("seed", range(20))
def test_comparisons_of_partitions(seed):
    a, b = np.random.default_rng(seed).integers(
        0, [[1 + seed % 5], [1 + seed % 4]], size=(2, 9)
    )

    def pairs(labels):
        together = {
            (i, j) for i, j in combinations(range(9), 2) if labels[i] == labels[j]
        }
        return together | {(i, i) for i in range(9) if (labels == labels[i]).sum() == 1}

    usages = pd.DataFrame({"lemma": "x", "instance": range(9)})
    values = own({"A": usages.assign(cluster=a), "B": usages.assign(cluster=b)}).value
    first, second = pairs(a), pairs(b)
    paired_f = 2 * len(first & second) / (len(first) + len(second))
    assert values["pF"] == pytest.approx(paired_f)
    apart = entropy(np.bincount(a)) + entropy(np.bincount(b))
    joint = entropy(np.bincount(9 * a + b))
    assert values["V"] == pytest.approx(2 * (apart - joint) / apart if apart else 1)
    assert values["ARI"] == pytest.approx(metrics.adjusted_rand_score(a, b))


def test_two_views_are_compared_on_the_usages_that_they_share():
    with pytest.warns(data.ClusterabilityWarning, match="1 usage"):
        found = own({"A": bags("a", "a", "b", "b", "c"), "B": bags("p", "p", "q", "q")})
    assert found.loc["V", ["k", "n", "value"]].tolist() == [2.5, 4, 1]


@pytest.mark.parametrize(
    ("usages", "note"),
    [
        (["a"], "fewer than three"),
        (["a", "b"], "fewer than three"),
        (["ab"] * 4, "identical"),
        (["a", "b", "c"], "k = n"),
        (["ab", "bc", "cd"], "k = 1"),
        (["a", "a", "b", "b"], "no variance"),
    ],
)
def test_a_degenerate_lemma_is_empty_with_a_note_and_spares_the_others(usages, note):
    found = (
        own(pd.concat([bags(*usages), bags("ab", "a", "cd", "c", lemma="y.n")]))
        .loc["VR"]
        .set_index("lemma")
    )
    assert np.isnan(found.value["x.n"]) and note in found.note["x.n"]
    assert found.value["y.n"] == 2.5


def test_past_the_cap_on_cliques_only_ncs_is_empty(monkeypatch):
    monkeypatch.setattr(graph, "MAX_CLIQUES", 2)
    found = own(bags("ab", "bc", "cd", "x", "xy"))
    assert found.value.isna().to_dict() == {
        "VR": False,
        "SEP": False,
        "WPR": False,
        "ncs": True,
    }
    assert "maximal cliques" in found.note["ncs"]


@pytest.mark.parametrize(
    ("sets", "message"),
    [
        ({"S": bags(*["a"] * 20_001)}, "20,001 usages, and the limit is 20,000"),
        ({"A+B": bags("a")}, "cannot name a set"),
        ({}, "at least one"),
        ({"S": bags("a").assign(count=-1)}, "'count' is '-1'"),
        ({"S": vectors([[1.0], [np.nan]])}, "x.n 001 has NaN"),
    ],
)
def test_refusals(sets, message):
    with pytest.raises(ClusterabilityError, match=message):
        clustering.measure(sets)


@pytest.mark.parametrize("jobs", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_row_order_and_jobs_change_nothing(jobs):
    frame = pd.concat(
        random_bags(seed, n, f"w{seed}") for seed, n in enumerate([6, 9, 19])
    )
    sets = {"S": frame, "V": vectors(blobs(0, 3, 20), "w1")}
    shuffled = {
        name: frame.sample(frac=1, random_state=0) for name, frame in sets.items()
    }
    every = [
        *METRICS,
        clustering.Metric("WIDTH", lambda view: view.distances.max(), direction="low"),
    ]
    first, second = (
        clustering.measure(sets, metrics=every),
        clustering.measure(shuffled, metrics=every, jobs=jobs),
    )
    assert first.to_csv() == second.to_csv()


@pytest.mark.parametrize(
    "metric", ["VR", "SEP", "WPR", "SIL", "STAB", "NULL", "CON", "AGREE"]
)
def test_each_metric_runs_in_its_direction_and_ignores_scale_and_rotation(metric):
    def value(points):
        return own(vectors(points), metrics=[metric]).value[metric]

    clean = blobs(0, 12)
    assert METRICS[metric].direction * (value(clean) - value(blobs(0, 0))) > 0
    rotation = np.linalg.qr(np.random.default_rng(1).normal(size=(8, 8)))[0]
    assert value(7 * clean @ rotation + 3) == pytest.approx(value(clean))


def test_vectors_get_the_k_with_the_best_silhouette():
    points = blobs(1, 6, centres=4)
    table = clustering.measure({"V": vectors(points)}).query("metric == 'SIL'")
    theirs = [
        metrics.silhouette_score(points, AgglomerativeClustering(k).fit_predict(points))
        for k in range(2, 11)
    ]
    np.testing.assert_allclose(table.value, theirs)
    assert table.k[table.selected].item() == 4


def test_the_null_calibration_is_near_zero_without_clusters_at_any_size():
    for n in (10, 80):
        clouds = pd.concat(vectors(blobs(seed, 0, n), f"w{seed}") for seed in range(6))
        assert abs(own(clouds, metrics=["NULL"]).value.mean()) < 0.03


def test_contrast_of_a_square():
    distances = np.array([1, 1, 1, 1, 2**0.5, 2**0.5])
    found = own(vectors([[0, 0], [0, 1], [1, 0], [1, 1]]), metrics=["CON"])
    assert found.value["CON"] == pytest.approx(distances.std() / distances.mean())


@pytest.mark.slow
def test_a_dask_cluster_of_one_thread_gets_the_tasks_and_gives_the_same_table():
    from distributed import LocalCluster

    sets = {"V": pd.concat(vectors(blobs(seed, 3), f"w{seed}") for seed in range(12))}
    metrics = [
        "SEP",
        clustering.Metric("PROCESS", lambda view: os.getpid(), direction="low"),
    ]
    ratings = data.read_judgments(
        data.PACKAGE / "examples/bank-ratings.csv", min_annotators=1
    )
    with LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        there = clustering.measure(
            sets, metrics=metrics, scheduler=cluster.scheduler_address
        )
        senses = clustering.partition(ratings, scheduler=cluster.scheduler_address)
    assert senses.equals(clustering.partition(ratings))
    assert os.getpid() not in set(there.value)
    assert there.query("metric == 'SEP'").to_csv(index=False) == clustering.measure(
        sets, metrics=["SEP"]
    ).to_csv(index=False)


def test_a_number_may_name_a_set():
    table = clustering.measure({1990: random_bags(0), 2020: random_bags(1)})
    assert set(table.substitute_set) == {"1990", "2020", "1990+2020"}
    with pytest.raises(ClusterabilityError, match="cannot name a set"):
        clustering.measure({1: random_bags(0), "1": random_bags(1)})


def test_sets_may_spell_a_lemma_differently():
    points = vectors(blobs(0, 9, 9), "X_nn").assign(instance=range(9))
    table = clustering.measure(
        {"A": random_bags(0), "B": random_bags(0, lemma="X.N"), "C": points},
        metrics=["pF"],
    )
    assert (
        table[["lemma", "n"]].values.tolist() == [["x.n", 9]] * 3
        and table.value[0] == 1
    )
