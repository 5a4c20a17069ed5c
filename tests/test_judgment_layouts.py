"""The same judgments give the same gold standards in every layout, or a refusal."""

import gzip
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from clusterability import analysis, data
from clusterability.data import ClusterabilityError, ClusterabilityWarning
from clusterability.data.judgments.reader import holds_pair_ratings

CASES = Path(__file__).parent / "judgments"
CRANE, SEAL = [0.222, 0.725, 0.732], [0.556, 0.351, 0.387]
SENSES = {"crane.n": [0.125, 0.908, 0.892], "seal.n": [0.792, -0.12, -0.076]}
BOTH = {"crane": CRANE, "seal": SEAL}


def gold(*paths, **options):
    table = analysis.derive_gold(
        data.read_judgments(*paths, **options), min_shared=1
    ).set_index("lemma")
    return (
        table.drop(columns="Uiaa_weighted", errors="ignore").round(3).T.to_dict("list")
    )


def flat(kind):
    return pd.concat(
        pd.read_csv(path, sep="\t")
        for path in sorted(CASES.glob(f"durel*/*_{kind}.csv"))
    )


@pytest.fixture
def save(write):
    return lambda name, frame: write(name, frame.to_csv(sep="\t", index=False))


@pytest.mark.parametrize(
    ("path", "kind", "expected"),
    [
        ("durel-flat-folder", "usage-pair ratings", BOTH),
        ("identifier-system", "usage-pair ratings", {"crane": CRANE}),
        ("phitag-usage-pairs", "usage-pair ratings", {"crane.n": CRANE}),
        (
            "lists-of-ratings.tsv",
            "usage-pair ratings",
            {"crane": CRANE[::2], "seal": SEAL[::2]},
        ),
        ("judgements-file-name", "graded sense ratings", SENSES),
        ("pooled-judgments-one-lemma", "graded sense ratings", SENSES),
        ("pooled-judgments-one-lemma/judgments.tsv", "graded sense ratings", SENSES),
        ("usage-sense-graph", "graded sense ratings", {"crane": [0.25, 0.789, 0.798]}),
        ("sense-comma-usage-ids", "sense labels", {"crane.n": [0.667, 0.389]}),
    ],
)
def test_published_layouts(path, kind, expected):
    assert gold(CASES / path) == expected
    assert data.read_judgments(CASES / path).kind == kind
    if path != "usage-sense-graph":
        assert holds_pair_ratings(CASES / path) == (kind == "usage-pair ratings")


@pytest.mark.parametrize(
    "pattern",
    [
        "{}/{}.tsv",
        "{}_{}.csv",
        "{1}/{0}.csv",
        "{1}-{0}.TSV",
        "part-{0}/x/{1}.csv",
        "{}/{}.tsv.gz",
    ],
)
def test_lemmas_come_from_the_uses_wherever_they_lie(write, tmp_path, pattern):
    for name, lemma in (("one", "crane"), ("two", "seal")):
        for kind in ("uses", "judgments"):
            rows = flat(kind)[lambda frame: frame.lemma == lemma]  # noqa: B023
            text = rows.drop(columns="lemma" if kind == "judgments" else []).to_csv(
                sep="\t", index=False
            )
            write(
                pattern.format(name, kind),
                gzip.compress(text.encode()) if "gz" in pattern else text,
            )
    assert gold(tmp_path) == BOTH


def test_a_lemma_is_never_guessed(save, tmp_path):
    judgments, uses = flat("judgments").drop(columns="lemma"), flat("uses")
    path = save("crane/judgments.csv", judgments)
    with pytest.raises(ClusterabilityError, match="nothing says which lemma"):
        gold(path)
    save("crane/uses.csv", uses)
    assert gold(path) == BOTH
    save("crane/uses.csv", uses.replace(r"\w+_", "", regex=True))
    save("crane/judgments.csv", judgments.replace(r"\w+_", "", regex=True))
    with pytest.raises(ClusterabilityError, match="'1' could belong to crane, seal"):
        gold(path)
    save("crane/judgments.csv", flat("judgments").replace(r"\w+_", "", regex=True))
    assert gold(path) == BOTH


def test_the_uses_decide_the_lemma(save, tmp_path):
    judgments, uses = flat("judgments"), flat("uses").reset_index()
    save("usages.csv", uses.assign(lemma=uses.lemma.mask(uses.index == 0, "Crane")))
    save("judgement.csv", judgments.assign(lemma="data"))
    with pytest.warns(ClusterabilityWarning, match="crane for data, seal for data"):
        assert gold(tmp_path) == BOTH
    # Ids that are unique only within a lemma must not lend it another's judgments.
    save("usages.csv", uses.query("lemma == 'crane'").replace(r"\w+_", "", regex=True))
    save("judgement.csv", judgments.replace(r"\w+_", "", regex=True))
    with pytest.warns(
        ClusterabilityWarning, match="18 judgments name ids that match no usage"
    ):
        assert gold(tmp_path) == {"crane": CRANE}


def test_a_word_that_nobody_has_annotated_yet(save, tmp_path):
    shutil.copytree(CASES / "phitag-usage-pairs", tmp_path, dirs_exist_ok=True)
    (tmp_path / "crane.n/senses.tsv").touch()
    empty = save(
        "ant.n/judgments.tsv",
        pd.DataFrame(columns=["instanceID", "label", "annotator"]),
    )
    with pytest.warns(ClusterabilityWarning, match="Skipped 1 table with no judgments"):
        assert gold(tmp_path) == {"crane.n": CRANE}
    assert holds_pair_ratings(tmp_path)
    with pytest.raises(ClusterabilityError, match="no rows"):
        gold(empty)


def test_sense_labels_beside_a_graph(write, tmp_path):
    write("w/uses.csv", "identifier,lemma\na,w\nb,w\nc,w\n")
    write("w/senses.csv", "identifier_sense,description_sense\nx,bird\ny,machine\n")
    rows = "a,A,x\na,B,x\nb,A,x\nb,B,y\nc,A,None\nc,B,None\n"
    write("w/judgments_senses.csv", "identifier,annotator,identifier_sense\n" + rows)
    assert gold(tmp_path)["w"][0] == 0.5


def test_zero_may_be_a_rating_in_a_graph(save):
    path = save("j.tsv", flat("judgments").eval("judgment = judgment - 1"))
    with pytest.raises(ClusterabilityError, match="the scale may not be 1 to 4"):
        data.read_judgments(path)
    assert gold(path, scale=(0, 3)) == BOTH


def test_an_id_is_never_split(tmp_path):
    shutil.copytree(CASES / "pooled-judgments-one-lemma", tmp_path, dirs_exist_ok=True)
    (tmp_path / "instances.tsv").unlink()
    with pytest.raises(ClusterabilityError, match="`instances` table is missing"):
        gold(tmp_path)


def test_copies_count_once_and_data_sets_stay_apart(tmp_path, write):
    shutil.copytree(CASES / "pooled-judgments-one-lemma", tmp_path / "a")
    shutil.copytree(
        CASES / "judgements-file-name", tmp_path / "a/data", dirs_exist_ok=True
    )
    assert gold(tmp_path / "a") == SENSES
    assert data.read_judgments(tmp_path / "a").counts["copies in another table"] == 48
    shutil.copytree(CASES / "judgements-file-name", tmp_path / "b")
    with pytest.raises(ClusterabilityError, match="several data sets"):
        gold(tmp_path)
    lists = CASES / "lists-of-ratings.tsv"
    part = write("part.tsv", "".join(lists.read_text().splitlines(keepends=True)[:4]))
    assert gold(part, lists) == gold(lists)


def test_a_later_round_is_no_copy(write):
    header = "lemma,instance1,instance2,annotator,judgment\n"
    rounds = ["w,1,2,A,5\nw,1,2,B,1\n", "w,1,2,A,5\nw,1,3,B,1\n", "w,1,2,A,1\n"]
    paths = [write(f"{index}.csv", header + rows) for index, rows in enumerate(rounds)]
    assert data.read_judgments(*paths).table.query(
        "annotator == 'A'"
    ).value.tolist() == [5]


def test_lists_of_one_pair_are_all_kept(write):
    text = "identifier1\tidentifier2\tlemma\tjudgments\n"
    text += "a\tb\tw\t[4, 0, 2]\nb\ta\tw\t4.0 1\na\tc\tw\t[]\n"
    assert sorted(data.read_judgments(write("labels.tsv", text)).table.value) == [
        1,
        2,
        4,
        4,
    ]
    with pytest.raises(ClusterabilityError, match="could hold single numbers"):
        gold(write("labels.tsv", "identifier1;identifier2;lemma;ratings\na;b;w;2,5\n"))


def test_pairs_keep_the_ids_of_the_uses(write):
    pairs = data.read_judgments(CASES / "identifier-system").pairs
    assert set(pairs.table["first"]) == {"crane_1", "crane_2", "crane_3"}
    write("w/uses.csv", "identifier,lemma\na,w\nb,w\nc,w\nd,w\n")
    path = write(
        "w/judgments.csv",
        "identifier1,identifier2,annotator,judgment\na,b,A,1\nb,a,A,2\na,c,A,0\na,b,B,3\n",
    )
    pairs = data.read_judgments(path, scale=(1, 4), min_annotators=1).pairs
    assert pairs.table.value.tolist() == [1.5, 3]
    assert pairs.usages[["rated", "undecided"]].values.tolist() == [
        [3, 1],
        [3, 0],
        [0, 1],
        [0, 0],
    ]


def test_one_annotator_needs_no_name(save):
    rows = flat("judgments")
    path = save("mine.tsv", rows.query("annotator == 'A'").drop(columns="annotator"))
    assert (
        data.read_judgments(path, min_annotators=1).table.annotator.tolist()
        == ["mine"] * 12
    )
    with pytest.raises(ClusterabilityError, match="lacks annotator"):
        data.read_judgments(
            save("all.tsv", rows.rename(columns={"annotator": "who"})), min_annotators=1
        )


def wide(*names):
    table = flat("judgments").pivot(
        index=["lemma", "identifier1", "identifier2"],
        columns="annotator",
        values="judgment",
    )
    return table.set_axis(names, axis=1).reset_index()


@pytest.mark.parametrize(
    "names",
    [
        "ABC",
        ["annotator1", "annotator2", "annotator3"],
        ["Rater A", "Rater B", "Rater C"],
    ],
)
def test_a_column_per_annotator(save, names):
    table = wide(*names)
    assert gold(save("wide.tsv", table)) == BOTH
    sentences = table.set_axis(["word", "sent1", "sent2", *names], axis=1).assign(
        mean=2.5
    )
    with pytest.warns(ClusterabilityWarning, match="for annotators, and not mean"):
        assert gold(save("wide.tsv", sentences), scale=(1, 4)) == BOTH
    assert gold(save("wide.tsv", table[["lemma", *names]]), scale=(1, 4)) == BOTH


def test_a_wide_table_as_it_is_typed(save):
    table = wide(*"ABC").drop(columns=["identifier1", "identifier2"])
    mean = table[list("ABC")].mean().round(2).to_frame().T.assign(lemma="Mean")
    typed = pd.concat(
        [table.assign(lemma=table.lemma.mask(table.lemma.duplicated())), mean]
    )
    with pytest.warns(ClusterabilityWarning, match="'Mean', which sums up"):
        assert gold(save("wide.tsv", typed), scale=(1, 4)) == BOTH


@pytest.mark.parametrize(
    "cell", ["[1, 2.5, 4]", "c(1, 2.5, 4)", "1; 2,5; 4", "[np.int64(1), 2.5, 4, None]"]
)
def test_lists_as_programs_write_them(write, cell):
    header = "judgment" if cell.startswith("[") else "ratings"
    path = write(
        "j.tsv", f"identifier1\tidentifier2\tlemma\t{header}\na\tb\tw\t{cell}\n"
    )
    assert data.read_judgments(path).table.value.tolist() == [1, 2.5, 4]


def test_annotators_with_names_are_asked_for(save, run):
    path = save("wide.tsv", wide("Ann", "Bo", "Cem"))
    assert "wide.tsv:annotator=Ann,Bo,Cem" in run("gold", path, status=2).err
    assert "0.556" in run("gold", path, "--column", "annotator=Ann,Bo,Cem").out
    assert (
        "no header is 'Ann,Bo,Cen'"
        in run("gold", path, "--column", "annotator=Ann,Bo,Cen", status=2).err
    )


def test_labels_in_a_column_per_annotator(write):
    text = "lemma,instance,A,B\nw,1,x,x\nw,2,x,y\nw,3,-,-\n"
    assert gold(write("j.csv", text))["w"][0] == 0.5
    numbered = write("j.csv", text.replace("x", "1").replace("y", "2"))
    assert gold(numbered, columns={"sense": "A,B"})["w"][0] == 0.5


@pytest.mark.parametrize("header", ["judgment", "label", "rating"])
def test_numbers_are_ratings_or_senses_as_the_user_says(write, header):
    path = write(
        "j.csv", (CASES / "ratings.csv").read_text().replace("judgment", header)
    )
    with pytest.raises(
        ClusterabilityError,
        match=f"--scale LOW HIGH; for senses, --column .*:sense={header}",
    ):
        gold(path)
    assert gold(path, scale=(1, 5)) == {"crane": [0.611, 0.725, 0.738]}
    assert gold(path, columns={"sense": header}) == {"crane": [0.278, 0.137]}
    with pytest.raises(ClusterabilityError, match=r"line 20: .* holds 'unsure'"):
        gold(write("j.csv", path.read_text() + "crane,U9,A,unsure\n"))


def test_a_confidence_is_no_rating(write):
    with pytest.warns(ClusterabilityWarning, match="did not use score"):
        found = gold(
            write(
                "j.csv", "lemma,instance,annotator,sense,score\nw,1,A,x,5\nw,1,B,y,3\n"
            )
        )
    assert found["w"][0] == 0


def test_unknown_columns_are_named_and_mended():
    with pytest.raises(
        ClusterabilityError,
        match=r"lemma, instance1, instance2, annotator, judgment.*version",
    ):
        gold(CASES / "trials.csv", scale=(1, 4))
    assert (
        gold(CASES / "trials.csv", scale=(1, 4), columns={"instance": "version"})
        == BOTH
    )


@pytest.mark.slow
def test_comedi_as_published(corpora):
    labels = pd.concat(
        pd.read_csv(path, sep="\t")
        for path in (corpora / "comedi").glob("*/*/labels.tsv")
    )
    labels = labels[labels.identifier1 != labels.identifier2]
    ratings = labels.groupby("lemma").judgments.sum()
    with pytest.warns(ClusterabilityWarning, match="undefined"):
        found = analysis.derive_gold(data.read_judgments(corpora / "comedi")).set_index(
            "lemma"
        )
    assert list(found) == ["Umid", "alpha"] and len(found) == 434
    np.testing.assert_allclose(
        found.Umid, ratings.str.count("[23]") / ratings.str.count("[1-4]")
    )


def test_instances_of_one_usage_or_of_too_many(write):
    write("uses.tsv", "dataID\tlemma\na\tw\nb\tw\nc\tw\n")
    path = write(
        "export.tsv",
        "instanceID\tlabel\tannotator\n1\tw%1:04\tA\n1\tw%1:04\tB\n2\tw%1:04\tA\n2\tw%2:31\tB\n",
    )
    header = "instanceID\tdataIDs\tlabel_set\n"
    write("instances.tsv", header + "1\ta\tw%1:04,w%2:31\n2\tb\tw%1:04\n")
    assert gold(path)["w"][0] == 0.5
    for rows, message in (
        ("1\ta\t\n2\tb\t\n", "holds substitutes"),
        ("1\ta,b,c\t1,2\n", "more than two usages"),
    ):
        write("instances.tsv", header + rows)
        with pytest.raises(ClusterabilityError, match=message):
            gold(path)
