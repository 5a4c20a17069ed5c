"""Correlation clustering against listing every partition, and the rules around it."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from test_exact import partitions

from clusterability import clustering, data
from clusterability.clustering.graphs import multicut, rated_usages
from clusterability.clustering.graphs.multicut import solve
from clusterability.clustering.graphs.signed_graph import SignedGraph
from clusterability.data import ClusterabilityError, ClusterabilityWarning

BANK = data.PACKAGE / "examples/bank-ratings.csv"


def random_graph(seed, n):
    random = np.random.default_rng(seed)
    pairs = np.array(list(combinations(range(n), 2)))
    pairs = pairs[random.random(len(pairs)) < random.uniform(0.5, 1.2)]
    # Equal weights make ties and fractional solutions common. Real ones rarely tie.
    levels = [[-1.0, 1.0], [-1.5, -0.5, 0, 0.5, 1.5], random.normal(size=30)][seed % 3]
    return SignedGraph(n, *pairs.T, random.choice(levels, len(pairs)))


def least_loss(graph):
    labels = np.zeros(graph.n, dtype=int)
    losses = []
    for clusters in partitions(list(range(graph.n))):
        for number, members in enumerate(clusters):
            labels[members] = number
        together = labels[graph.first] == labels[graph.second]
        losses.append(
            graph.weight[~together].clip(0).sum()
            - graph.weight[together].clip(None, 0).sum()
        )
    return min(losses)


@pytest.fixture
def ratings(write):
    """From 1 to 4, each written as two usages, a rating and perhaps an annotator."""

    def ratings(text, **options):
        rows = [f"x.n,{w[0]},{w[1]},{w[3:] or 'ann'},{w[2]}\n" for w in text.split()]
        path = write(
            "ratings.csv",
            "lemma,instance1,instance2,annotator,judgment\n" + "".join(rows),
        )
        return data.read_judgments(
            path, min_annotators=1, **{"scale": (1, 4), "cannot_decide": 0} | options
        )

    return ratings


def clusters(table):
    return table.groupby("cluster").instance.sum().tolist()


@pytest.mark.parametrize("seed", range(45))
def test_agrees_with_brute_force(seed):
    graph = random_graph(seed, 4 + seed % 5)
    found = solve(graph)
    assert found.exact and found.loss == pytest.approx(least_loss(graph)) == graph.loss(
        found.labels
    )
    # Positive edges connect each cluster, and no two that share one merge for free.
    a, b = found.labels[graph.first], found.labels[graph.second]
    assert len(set(graph.components(a == b))) == len(set(found.labels))
    for i, j in combinations(set(found.labels), 2):
        between = graph.weight[((a == i) & (b == j)) | ((a == j) & (b == i))]
        assert between.sum() < 0 or not (between > 0).any()


@pytest.mark.parametrize("seed", range(12))
def test_the_proof_finds_the_optimum_without_local_search(seed, monkeypatch):
    monkeypatch.setattr(SignedGraph, "improved", lambda graph, labels: labels)
    monkeypatch.delattr(SignedGraph, "annealed")
    graph = random_graph(seed, 7)
    assert solve(graph).loss == pytest.approx(least_loss(graph))


def test_past_the_budget_the_optimum_lies_between_bound_and_loss():
    graph = random_graph(0, 14)
    whole, none, some = solve(graph), solve(graph, 0), solve(graph, 100)
    assert whole.exact and not some.exact
    assert 0 == none.bound < some.bound < whole.loss <= some.loss
    assert (solve(graph, 100).labels == some.labels).all()


@pytest.mark.parametrize("budget", range(25, 130, 15))
def test_a_solve_that_is_cut_short_still_gives_a_true_bound(budget, monkeypatch):
    monkeypatch.setattr(multicut, "_RESTARTS", 0)
    graph = random_graph(2, 16)
    assert 0 < solve(graph, budget).bound <= solve(graph).loss + 1e-9


def test_a_weight_is_the_median_of_the_annotators_less_the_midpoint(ratings):
    table = clustering.partition(ratings("ab4 bc4 ac1p ac2q ac4r"))
    assert table[
        ["cluster", "loss", "bound", "exact"]
    ].drop_duplicates().values.tolist() == [[1, 0.5, 0.5, True]]
    assert table.conflict.tolist() == [0.25, 0, 0.25]


@pytest.mark.parametrize(("rating", "expected"), [(4, ["abc"]), (1, ["a", "b", "c"])])
def test_all_ratings_equal(ratings, rating, expected):
    assert clusters(clustering.partition(ratings(f"ab{rating} bc{rating}"))) == expected


def test_ratings_at_the_midpoint_place_no_usage(ratings):
    with pytest.raises(ClusterabilityError, match="rated only 3, the scale's midpoint"):
        clustering.partition(ratings("ab3 bc3", scale=(1, 5)))


def test_pieces_with_no_rating_between_them_stay_apart(ratings):
    with pytest.warns(ClusterabilityWarning, match="x.n falls into pieces"):
        assert clusters(clustering.partition(ratings("ab4 cd4 de4"))) == ["cde", "ab"]


def test_usages_set_aside_have_no_cluster_and_a_reason(ratings, caplog):
    with caplog.at_level("INFO", "clusterability"):
        table = clustering.partition(ratings("ab4 ac4 bc4 ad0 bd0 de4")).set_index(
            "instance"
        )
    assert table.cluster.isna().tolist() == [False, False, False, True, True]
    assert "cannot decide" in table.note["d"] and "kept usage" in table.note["e"]
    assert "set aside 2 usages" in caplog.text


def test_refusals(ratings, write, monkeypatch):
    labels = write("labels.csv", "lemma,instance,annotator,sense\nx,1,a,p\nx,1,b,q\n")
    with pytest.raises(ClusterabilityError, match="found sense labels"):
        clustering.partition(data.read_judgments(labels))
    with pytest.raises(ClusterabilityError, match="outside the scale"):
        ratings("ab5")
    monkeypatch.setattr(rated_usages, "MAX_USAGES", 2)
    with pytest.raises(ClusterabilityError, match="3 usages and 2 rated pairs"):
        clustering.partition(ratings("ab4 bc4"))


def test_ratings_are_a_view(ratings):
    words = pd.DataFrame(
        {"lemma": "x.n", "instance": list("abcde"), "substitute": list("pppqq")}
    )
    table = clustering.measure({"H": ratings("ab4 bc4 ac2 de3 ad1 ce2"), "S": words})
    human = table[table.substitute_set.str.startswith("H")].set_index("metric")
    assert human.value.to_dict() == pytest.approx(
        {"CONFLICT": 0.5 / 6, "RGAP": (13 / 4 - 3 / 2) / 3, "pF": 1, "V": 1}
    )
    assert set(human.k) == {2} and human.direction["CONFLICT"] == "low"


def test_the_command_writes_the_clusters_and_a_gold_table(run, write, tmp_path):
    header, *rows = BANK.read_text().splitlines()
    run("partition", BANK, "-o", "a.csv", "--write-gold", "gold.csv", "--name", "mine")
    run(
        "partition",
        write("turned.csv", "\n".join([header, *rows[::-1]])),
        "-o",
        "b.csv",
    )
    assert (tmp_path / "a.csv").read_text() == (tmp_path / "b.csv").read_text()
    entropy = -sum(size / 13 * np.log2(size / 13) for size in (6, 6, 1))
    assert data.read_gold(tmp_path / "gold.csv").iloc[0].to_dict() == {
        "lemma": "bank.n",
        "partition_k_mine": 3,
        "partition_entropy_mine": pytest.approx(entropy),
    }
    assert "CONFLICT" in run("measure", f"HUMAN={BANK}").out


@pytest.mark.slow
def test_no_loss_on_dwug_is_above_the_published_one(corpora):
    lemmas = ["attack_nn", "graft_nn", "heel_nn", "rally_nn"]
    judgments = data.read_judgments(
        *(corpora / "dwug_en/data" / lemma for lemma in lemmas)
    )
    table = clustering.partition(judgments, jobs=2)
    assert (
        table.exact.all() and table.to_csv() == clustering.partition(judgments).to_csv()
    )
    for lemma, rated in rated_usages.rated_lemmas(judgments, "DWUG").items():
        theirs = pd.read_csv(
            corpora / f"dwug_en/clusters/opt/{lemma}.csv", sep="\t", index_col=0
        ).cluster
        assert set(theirs.index[theirs == -1]) <= set(rated.aside)
        assert table.loss[table.lemma == lemma].iloc[0] <= rated.graph.loss(
            theirs[rated.instances].to_numpy()
        )
