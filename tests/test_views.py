"""The views of distances and of cluster labels, and a user's own metrics."""

import subprocess
import sys
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform
from test_measure import bags, blobs, own, random_bags, vectors

from clusterability import analysis, clustering, data
from clusterability.analysis.frame import cluster_counts
from clusterability.clustering import Metric
from clusterability.clustering.measurement import measure_thresholds
from clusterability.data import ClusterabilityError, ClusterabilityWarning
from clusterability.data.metrics import PAPER_METRICS

ON_DISTANCES = ["VR", "SEP", "WPR", "SIL", "STAB", "NULL", "AGREE", "CON"]
WIDTH = Metric("WIDTH", lambda view: view.distances.max(), direction="low")


def pairs(matrix, column="distance", *, whole=False):
    first, second = (
        np.indices(matrix.shape).reshape(2, -1)
        if whole
        else np.triu_indices(len(matrix), 1)
    )
    ids = np.array([f"{i:03}" for i in range(len(matrix))])
    return pd.DataFrame(
        {
            "lemma": "x.n",
            "instance1": ids[first],
            "instance2": ids[second],
            column: matrix[first, second],
        }
    )


def same_values(first, second, metrics=ON_DISTANCES, **tolerance):
    tables = (
        clustering.measure({"S": source}, metrics=metrics) for source in (first, second)
    )
    pd.testing.assert_frame_equal(*tables, **tolerance)


@pytest.mark.parametrize("n", [12, 30])
def test_euclidean_distances_give_what_their_points_give(n):
    points = blobs(0, 3, n)
    same_values(
        pairs(squareform(pdist(points))).sample(frac=1, random_state=0), vectors(points)
    )


def test_rounded_distances_still_count_as_euclidean():
    points = blobs(0, 3, 14)
    same_values(
        pairs(squareform(pdist(points)).round(2)),
        vectors(points),
        ["SEP", "VR"],
        rtol=0.01,
    )


def test_cosines_give_what_the_unit_vectors_give_and_products_what_the_vectors_give():
    points = blobs(0, 3, 10)
    units = points / np.linalg.norm(points, axis=1, keepdims=True)
    same_values(pairs(units @ units.T, "similarity"), vectors(units))
    same_values(pairs(points @ points.T, "similarity", whole=True), vectors(points))
    with pytest.raises(ClusterabilityError, match="pair with itself"):
        own(pairs(squareform([5.0, 1, 2]), "similarity"))


def test_other_distances_serve_only_the_metrics_that_need_no_points():
    distances = pdist(blobs(0, 3, 12), "cityblock")
    found = own(pairs(squareform(distances)), metrics=ON_DISTANCES)
    assert found.value.dropna().index.tolist() == ["SIL", "STAB", "CON"]
    assert set(found.note[found.value.isna()]) == {"the distances are not Euclidean"}
    assert found.value["CON"] == pytest.approx(distances.std() / distances.mean())


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,b,1 a,c,2", "lacks 1 pair, such as b, c"),
        ("a,b,1 b,a,2", "a, b of x has two values"),
        ("a,b,-1", "negative distance"),
        ("a,a,1 a,b,0.5", "name the column `similarity`"),
        ("a,b,", "lacks 1 pair"),
    ],
)
def test_unsound_distances_are_refused(run, write, rows, message):
    text = "lemma,instance1,instance2,distance\n" + "".join(
        f"x,{row}\n" for row in rows.split()
    )
    assert message in run("measure", write("d.csv", text), status=2).err


@pytest.mark.parametrize(
    "shape",
    [np.copy, np.tril, lambda m: m[::-1], lambda m: np.pad(m, [(0, 0), (0, 3)])],
)
def test_a_matrix_of_distances_is_never_measured_as_vectors(shape):
    with pytest.raises(ClusterabilityError, match="square matrix of distances"):
        own(vectors(shape(squareform(pdist(blobs(0, 3, 12))))))


def test_nor_is_a_matrix_over_several_lemmas_or_one_of_similarities():
    points = blobs(0, 3, 8)
    with pytest.raises(ClusterabilityError, match="square matrix of distances"):
        own(vectors(squareform(pdist(points)), ["x", "y"] * 4))
    with pytest.raises(ClusterabilityError, match="distances or similarities"):
        own(vectors(np.corrcoef(points)))


@pytest.mark.filterwarnings("error")
def test_vectors_may_have_as_many_dimensions_as_usages():
    assert own(vectors(abs(blobs(0, 3, 8)))).value.notna().all()


def test_a_users_metric_has_its_value_direction_and_k():
    thirds = Metric(
        "THIRDS", lambda view: view.n / 3, direction="high", k=lambda view: view.n // 3
    )
    points = blobs(0, 9, 12, centres=2)
    found = own(vectors(points), metrics=[WIDTH, "sil", thirds])
    assert found[["k", "direction"]].values.tolist() == [
        [2, "high"],
        [4, "high"],
        [2, "low"],
    ]
    assert found.value["WIDTH"] == pytest.approx(pdist(points).max())


def test_a_metric_has_no_rows_for_unmet_needs_and_a_note_where_it_has_no_value():
    sets = {"S": bags("a", "a", "b"), "V": vectors(blobs(0, 3, 3))}
    length = Metric(
        "LENGTH", lambda view: view.vectors.sum(), direction="high", needs=["vectors"]
    )
    unstated = Metric("SUM", length.function, direction="high")
    table = clustering.measure(
        sets,
        metrics=[length, unstated, Metric("GAP", lambda _: np.nan, direction="low")],
    )
    assert table.query("metric == 'LENGTH'").substitute_set.tolist() == ["V"]
    assert table.query("substitute_set == 'S'").note.tolist() == [
        "the function gives nan",
        "substitutes are no vectors",
    ]
    with pytest.raises(
        ClusterabilityError,
        match=r"substitutes, which give no LENGTH \(needs vectors\)",
    ):
        clustering.measure({"S": sets["S"]}, metrics=[length])


@pytest.mark.parametrize(
    ("metrics", "message"),
    [
        (lambda: [Metric("sep", len, direction="low")], "has a metric named sep"),
        (lambda: [WIDTH, Metric("width", len, direction="low")], "Two metrics"),
        (lambda: [Metric("A", len, direction="up")], "'high' or 'low'"),
        (
            lambda: [Metric("A", len, direction="low", needs=["distance"])],
            "Did you mean 'distances'",
        ),
        (lambda: [len], "is no metric"),
        (
            lambda: [Metric("A", lambda view: view.distances, direction="low")],
            "A fails on x.n in S",
        ),
        (
            lambda: [Metric("A", lambda view: 1, direction="low", k=lambda view: 0)],
            "whole number from 1",
        ),
        (
            lambda: [Metric("A", lambda view: view.distances.fill(0), direction="low")],
            "read-only",
        ),
        (
            lambda: [Metric("A", lambda view: view.partition.sort(), direction="low")],
            "read-only",
        ),
    ],
)
def test_mistakes_in_a_metric(metrics, message):
    with pytest.raises(ClusterabilityError, match=message):
        own(bags("a", "a", "b"), metrics=metrics())


def test_the_direction_survives_a_file_and_reaches_the_analysis(tmp_path):
    sets = {"V": pd.concat(vectors(blobs(0, gap, 6), f"w{gap}") for gap in range(1, 9))}
    data.write_csv(clustering.measure(sets, metrics=[WIDTH]), tmp_path / "m.csv")
    gold = pd.DataFrame(
        {"lemma": [f"w{gap}" for gap in range(1, 9)], "Umid": np.arange(8) / 8}
    )
    found = analysis.correlate(data.read_measurements(tmp_path / "m.csv"), gold).dropna(
        subset="rho"
    )
    assert (found.rho > 0).all() and len(found) and not found.opposite.any()


def test_a_metrics_own_k_never_stands_for_its_sets_k_in_any_order_of_rows():
    sets = {
        "V": pd.concat(
            vectors(blobs(n, 9, n, 2 + n % 3), f"w{n}") for n in range(5, 13)
        )
    }
    sized = Metric(
        "SIZED",
        lambda view: view.distances.mean(),
        direction="high",
        k=lambda view: view.n,
    )
    table = clustering.measure(sets, metrics=["SIL", sized])
    for rows in (table, table[::-1]):
        frame = analysis.model_frame(rows)
        ks = cluster_counts(frame)["V"].droplevel("dataset")
        assert [ks[f"w{n}"] for n in range(5, 13)] == [2 + n % 3 for n in range(5, 13)]


def test_a_file_without_directions_gets_the_registrys_or_high(write):
    head = "lemma,substitute_set,metric,k,value,selected,n"
    with pytest.warns(ClusterabilityWarning, match="a high MINE is taken"):
        table = data.read_measurements(
            write("m.csv", f"{head}\nx,S,sep,2,1,True,5\nx,S,MINE,2,1,True,5")
        )
    assert table.direction.tolist() == ["low", "high"]
    with pytest.raises(ClusterabilityError, match="line 3: the direction of M is both"):
        data.read_measurements(
            write(
                "m.csv",
                f"{head},direction\nx,S,M,2,1,True,5,Low\ny,S,M,2,1,True,5,high",
            )
        )


def test_several_thresholds_at_once_give_the_selected_rows_of_each():
    sets = {
        name: pd.concat(random_bags(seed + i, 9, f"w{i}") for i in range(4))
        for seed, name in [(0, "A"), (9, "B")]
    }
    metrics = [*PAPER_METRICS, "SIL"]
    for threshold, rows in measure_thresholds(sets, [8, 3, 5], metrics=metrics).items():
        table = clustering.measure(sets, metrics=metrics, threshold=threshold)
        assert rows.to_csv(index=False) == table[table.selected].to_csv(index=False)


@pytest.mark.slow
def test_studies_of_substitutes_and_ratings_never_load_the_text_side(write, tmp_path):
    rows = [
        f"w{lemma},{first},{second},A,{(lemma * first + second) % 4 + 1}\n"
        for lemma in range(8)
        for first, second in combinations(range(5), 2)
    ]
    header = "lemma,identifier1,identifier2,annotator,judgment\n"
    write("r.csv", header + "".join(rows))
    words = pd.concat(random_bags(lemma, 5, f"w{lemma}") for lemma in range(8))
    words.to_csv(tmp_path / "s.csv", index=False)
    write("gold/g.csv", "lemma,G\n" + "".join(f"w{i},{i}\n" for i in range(8)))
    write("study.toml", 'sets = { H = "r.csv", S = "s.csv" }')
    program = (
        "import sys; from clusterability import clustering, reports;"
        "clustering.partition('r.csv', resamples=2);"
        "reports.tables('study.toml', 'out', formats='csv');"
        "print([name for name in sys.modules if 'clustering.text' in name])"
    )
    command = [sys.executable, "-c", program]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.stdout == "[]\n", result.stderr


@pytest.mark.parametrize(
    ("name", "text", "columns", "kind"),
    [
        ("x.csv", "lemma,id,sub1,sub2\nw,1,job,role\n", None, "substitutes"),
        (
            "x.csv",
            "lemma,id,Ann,Bo,age\nw,1,job,role,3\n",
            {"substitute": "Ann,Bo"},
            "substitutes",
        ),
        ("x.txt", "lemma\tinstance\tv1\tv2\nw\t1\t0.5\t2\n", None, "vectors"),
        (
            "x.txt",
            "lemma\tinstance1\tinstance2\tdistance\nw\t1\t2\t0.5\n",
            None,
            "distances",
        ),
    ],
)
def test_the_columns_tell_a_sets_kind(write, name, text, columns, kind):
    assert clustering.read_set(write(name, text), columns=columns).kind == kind


def test_distances_in_parquet_are_refused_with_the_cause(tmp_path):
    pairs(np.ones((2, 2))).to_parquet(tmp_path / "d.parquet")
    for read in clustering.read_set, data.read_distances:
        with pytest.raises(ClusterabilityError, match="read only as vectors"):
            read(tmp_path / "d.parquet")


def labels(*clusters):
    ids = [f"u{number}" for number in range(len(clusters))]
    return pd.DataFrame({"lemma": "crane", "instance": ids, "cluster": clusters})


def test_labels_that_are_close_as_numbers_stay_apart(run, tmp_path):
    senses = [1, 1, 1, 7, 7, 7, 8, 8, 30, 30]
    rows = [
        ("crane", f"u{a}", f"u{b}", "A", 4 if senses[a] == senses[b] else 1)
        for a, b in combinations(range(10), 2)
    ]
    columns = ["lemma", "identifier1", "identifier2", "annotator", "judgment"]
    pd.DataFrame(rows, columns=columns).to_csv(tmp_path / "r.csv", index=False)
    labels(*senses).to_csv(tmp_path / "s.csv", index=False)
    run("measure", "H=r.csv", "S=s.csv", "-o", "m.csv")
    table = pd.read_csv(tmp_path / "m.csv").query("substitute_set == 'H+S'")
    expected = [["pF", 4, 1], ["V", 4, 1], ["ARI", 4, 1]]
    assert table[["metric", "k", "value"]].values.tolist() == expected
    # The table that `partition` writes is a set too, whatever numbers it has besides.
    run("partition", "r.csv", "--resamples", "2", "-o", "p.csv")
    assert own({"P": tmp_path / "p.csv", "S": labels(*senses)}).value["ARI"] == 1


def test_noise_and_gaps_are_in_no_cluster():
    table = clustering.partition(labels(2, 2, -1, None, 5, 5, 5))
    assert table.cluster.fillna(0).tolist() == [2, 2, 0, 0, 1, 1, 1]
    assert set(table.k) == {2} and table.confidence.isna().all()


def test_a_folder_of_labels_names_its_lemmas_by_its_files(write):
    write("opt/a_nn.csv", "identifier\tcluster\nu1\t0\nu2\t1\n")
    folder = write("opt/b_nn.csv", "identifier\tcluster\nu1\t0\n").parent
    assert clustering.read_set(folder).lemmas == ["a_nn", "b_nn"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.concat([labels(1, 2), labels(1, 1)]), "crane u1 has two clusters"),
        (labels(-1, -1), "no usage has a cluster"),
        (labels(1, 2), "A comparison needs two sets"),
    ],
)
def test_unsound_labels_are_refused(table, message):
    with pytest.raises(ClusterabilityError, match=message):
        own(table)


def test_vectors_with_a_column_of_clusters_stay_vectors():
    assert clustering.read_set(vectors(blobs(0, 3)).assign(cluster=1)).kind == "vectors"


def test_a_lemma_that_lacks_a_distance_is_empty_and_spares_the_others():
    whole = pairs(squareform(pdist(blobs(0, 9, 6))))
    both = pd.concat([whole, whole[1:].assign(lemma="y.n")])
    rows = own({"A": both, "B": both}).groupby("lemma")
    assert rows.get_group("x.n").value.notna().all()
    assert set(rows.get_group("y.n").note) == {"some pairs have no distance"}
    with pytest.warns(ClusterabilityWarning, match="no distance: y.n"):
        table = clustering.partition(both, resamples=2)
    assert table.groupby("lemma").cluster.count().tolist() == [6, 0]
