"""Options that name one file, data frames in place of paths, and ordinary layouts."""

import io
import json
import os
import random
import re
import shlex
import threading

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from clusterability import data
from clusterability.cli.options import reading_options
from clusterability.data import ClusterabilityError, ClusterabilityWarning
from clusterability.data.readers.distances import read_pair_scores
from clusterability.data.readers.gold import auxiliary_columns
from clusterability.data.readers.predictions import read_predictions
from clusterability.data.tables.reading import read_sheet

GOLD = pd.DataFrame({"lemma": ["a.n", "b.n", "c.n"], "g": [0.2, 0.5, 0.9]})
USAGES = {"lemma": list("aaabbb"), "instance": [1, 2, 3] * 2}
TABLES = {
    data.read_gold: GOLD,
    data.read_covariates: GOLD.assign(kind=["x", "y", "x"]),
    read_predictions: GOLD.rename(columns={"g": "predicted"}),
    data.read_substitutes: pd.DataFrame(USAGES).assign(substitute=list("pqpqqr")),
    data.read_vectors: pd.DataFrame(USAGES).assign(v0=np.arange(6) / 7, v1=1.5),
    data.read_distances: pd.DataFrame(
        {
            "lemma": list("aaabbb"),
            "instance1": [1, 1, 2] * 2,
            "instance2": [2, 3, 3] * 2,
            "distance": np.arange(1, 7) / 4,
        }
    ),
    data.read_measurements: GOLD.rename(columns={"g": "value"}).assign(
        substitute_set="S", metric="SEP", k=2, selected=True, n=9
    ),
}


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def follow_advice(read, *paths, encodings=(), columns=(), header=None):
    """What `read` gives once the option that its refusal advises is added."""
    options = {"encoding": list(encodings), "column": list(columns)}
    with pytest.raises(ClusterabilityError) as refusal:
        read(*paths, **reading_options(*options.values(), *paths))
    advice = re.search(r"--(\w+) ('[^']*=[^']*'|\S+=\S*\w)", str(refusal.value))
    (argument,) = shlex.split(advice[2].replace("HEADER", header or "HEADER"))
    options[advice[1]].append(argument)
    return read(*paths, **reading_options(*options.values(), *paths))


def workbook(rows, *merged, hidden=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    if hidden:
        sheet = book.create_sheet("old", 0)
        sheet.sheet_state = "hidden"
        book.active = 1
        for row in hidden:
            sheet.append(row)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


# Data frames


@pytest.mark.parametrize("read", TABLES)
def test_a_frame_reads_as_its_file(write, read):
    table = TABLES[read]
    expected = read(write("t.csv", table.to_csv(index=False)))
    before = table.copy()
    for frame in (
        table,
        table.set_index("lemma"),
        table.rename_axis("row number"),
        table.convert_dtypes(),
        table.astype(str),
        expected,
    ):
        assert_frame_equal(read(frame), expected)
    renamed = table.rename(columns={"lemma": 0})
    assert_frame_equal(read(renamed, columns={"lemma": 0}), expected)
    assert_frame_equal(table, before)


@pytest.mark.parametrize("read", TABLES)
def test_a_frame_gets_a_files_checks(read):
    table = TABLES[read]
    with pytest.raises(ClusterabilityError, match="frame, row 2: 'lemma' is empty"):
        read(table.assign(lemma=table.lemma.mask(table.index == 1)))
    with pytest.raises(ClusterabilityError, match=r'columns=."lemma": "HEADER"'):
        read(table.rename(columns={"lemma": "Wort"}))
    with pytest.raises(ClusterabilityError, match="no rows"):
        read(table[:0])
    with pytest.raises(ClusterabilityError, match="a path or a data frame, not dict"):
        read(table.to_dict())


def test_integers_name_columns_and_a_factor_keeps_its_order():
    assert list(data.read_gold(GOLD.rename(columns={"g": 2020}))) == ["lemma", "2020"]
    size = pd.Categorical([3, 1, 3], categories=[3, 1])
    covariates = data.read_covariates(GOLD.assign(size=size))
    assert covariates["size"].cat.categories.tolist() == [3, 1]


def test_a_frame_and_a_file_are_joined(write):
    path = write("h.csv", "Wort,h\na.n,7\n")
    gold = data.read_gold(GOLD, path, columns={"lemma": "Wort"})
    assert gold.iloc[0].tolist() == ["a.n", 0.2, 7]


# Settings


def test_the_advised_encoding_names_one_file(write):
    write("ann 2.csv", "lemma,g\nschön,1\n".encode("cp1252"))
    write("bo.csv", "lemma,h\nschön,2\n")
    gold = follow_advice(data.read_gold, "ann 2.csv", "bo.csv")
    assert gold.values.tolist() == [["schön", 1, 2]]
    mapping = {"*": "cp1252", "bo.csv": "utf-8"}
    assert_frame_equal(data.read_gold("ann 2.csv", "bo.csv", encoding=mapping), gold)


def test_the_advice_for_utf16_works(write):
    write("g.csv", GOLD.to_csv(index=False).encode("utf-16-le"))
    assert_frame_equal(follow_advice(data.read_gold, "g.csv"), GOLD)


@pytest.mark.parametrize("name", ["round=2/g.csv", "g.xlsx", "g.json"])
def test_the_advised_column_names_one_file(write, name):
    table = GOLD.rename(columns={"lemma": "Wort"})
    content = {
        "round=2/g.csv": table.to_csv(index=False),
        "g.xlsx": workbook([list(table), *table.values.tolist()]),
        "g.json": table.to_json(orient="records"),
    }
    write(name, content[name])
    write("h.csv", "lemma,Wort 2\na.n,1\n")
    gold = follow_advice(data.read_gold, name, "h.csv", header="Wort")
    assert_frame_equal(gold[["lemma", "g"]], GOLD)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoding": {"gg.csv": "cp1252"}}, r"'gg.csv', .* Did you mean 'g.csv'"),
        ({"encoding": "cp9999"}, "unknown encoding 'cp9999'"),
        ({"columns": {"gg.csv": {"lemma": "lemma"}}}, "none of the files to read"),
        ({"columns": {"g.csv": {"lema": "lemma"}}}, "'lema' is no role"),
        ({"columns": {"lemma": "Wrt"}}, "no header is 'Wrt'.* Did you mean 'Wort'"),
        ({"columns": {"h.csv": {"lemma": "Wort"}}}, "h.csv: no header is 'Wort'"),
        ({"columns": {"count": "n"}}, "no header is 'n'"),
        ({"columns": {"lemma": "Wort"}}, "h.csv: no header .* g.csv:lemma=Wort"),
    ],
)
def test_a_setting_that_matches_nothing_is_an_error(write, options, message):
    write("g.csv", "lemma,Wort,g\nx,a,1\n")
    write("h.csv", "lemma,h\na,1\n")
    with pytest.raises(ClusterabilityError, match=message):
        data.read_gold("g.csv", "h.csv", **options)


@pytest.mark.parametrize("name", ["g.csv", "in/g.csv", "./in/g.csv", "in"])
def test_a_file_is_named_by_its_path_its_end_or_its_folder(write, name):
    path = write("in/g.csv", "lemma,Wort,g\nx,a,1\n")
    gold = data.read_gold(path, columns={name: {"lemma": "Wort"}})
    assert gold.values.tolist() == [["a", 1]]


@pytest.mark.parametrize(
    ("content", "column"),
    [("a.n\t0.2\n", "lemma=V1"), ("Wort,V2\na.n,0.2", "lemma=Wort")],
)
def test_a_header_for_all_files_spares_those_that_lack_it(write, content, column):
    write("g.txt", content)
    write("m.csv", TABLES[data.read_measurements].to_csv(index=False))
    options = reading_options(None, [column], "m.csv", None, "g.txt")
    assert data.read_gold("g.txt", **options).values.tolist() == [["a.n", 0.2]]
    assert data.read_measurements("m.csv", **options).value.tolist() == [0.2, 0.5, 0.9]


@pytest.mark.parametrize(
    ("encodings", "columns"),
    [(["cp1252", "latin-1"], []), ([], ["lemma"]), ([], ["lemma=a", "Lemma=b"])],
)
def test_a_command_takes_each_setting_once(encodings, columns):
    with pytest.raises(ClusterabilityError, match="give each"):
        reading_options(encodings, columns)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_read_once(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    text = GOLD.to_csv(index=False).replace("lemma", "Wort")
    threading.Thread(target=(tmp_path / "pipe").write_text, args=[text]).start()
    assert_frame_equal(data.read_gold("pipe", columns={"lemma": "Wort"}), GOLD)


# Identity


@pytest.mark.parametrize("read", TABLES)
@pytest.mark.parametrize("names", [("Essen", "essen"), ("Maße", "Masse")])
def test_lemmas_that_differ_in_case_or_sharp_s_stay_apart(read, names):
    table = TABLES[read]
    new = dict(zip(table.lemma.unique(), names, strict=False))
    result = read(table.replace({"lemma": new}))
    assert len(result) == len(read(table))
    assert set(names) <= set(result.lemma)


@pytest.mark.parametrize("read", TABLES)
def test_a_pos_column_parts_lemmas(write, read):
    table = TABLES[read]
    table = table[table.lemma.isin(table.lemma.unique()[:2])]
    is_noun = table.lemma == table.lemma[0]
    parted = table.assign(lemma="fire", pos=np.where(is_noun, "NOUN", "VERB"))
    expected = read(table.assign(lemma=np.where(is_noun, "fire.n", "fire.v")))
    result = read(write("t.csv", parted.to_csv(index=False)))
    assert_frame_equal(result[list(expected)], expected)


def tenths(last):
    ids = [f"1.{number}" for number in range(1, 10)] + last
    rows = [f"{lemma},{name},a\n" for lemma in "vw" for name in ids]
    return "lemma,instance,substitute\n" + "".join(rows)


@pytest.mark.parametrize("last", [["1.1"], ["1.1", "1.11"], ["1.11", "1.1"]])
def test_a_tenth_id_that_lost_its_zero_is_refused(write, last):
    with pytest.raises(ClusterabilityError, match=r"after 1\.9 but has no 1\.10"):
        data.read_substitutes(write("s.csv", tenths(last)))


@pytest.mark.parametrize("last", [[], ["1.10"], ["1.11"]])
def test_tenths_that_cannot_have_merged_are_read(write, last):
    assert len(data.read_substitutes(write("s.csv", tenths(last)))) == 18 + 2 * len(
        last
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("read", TABLES)
def test_renaming_and_an_unused_column_change_no_number(write, read, seed):
    rng = random.Random(seed)
    table = TABLES[read]
    pool = [
        "Essen",
        "essen",
        "Maße",
        "Masse",
        "post.n",
        "post_nn",
        "null",
        "NA",
        "word",
    ]
    names = dict(zip(table.lemma.unique(), rng.sample(pool, 3), strict=False))
    remarks = ["", "a, b", 'say "x"', "two\nlines", "#REF!", "?", "ok", "=A1"]
    changed = table.assign(lemma=table.lemma.map(names)).sample(
        frac=1, random_state=seed
    )
    for header in rng.sample(["checked by", "Kommentar", "register", ""], 2):
        place = rng.randint(1, changed.shape[1])
        changed.insert(place, header, rng.choices(remarks, k=len(table)))
    name = rng.choice(["x.csv", "Judgments 2.CSV", "a=b/ü.txt", "mean.n"])
    result = read(write(name, changed.to_csv(index=False)))
    result["lemma"] = result.lemma.map({new: old for old, new in names.items()})
    expected = read(table)
    keys = list(expected)
    assert_frame_equal(result[keys].sort_values(keys, ignore_index=True), expected)


# Cells


@pytest.mark.parametrize("separator", [",", ";"])
@pytest.mark.parametrize(
    "rows",
    [
        ['a|1|"', "b|2|", 'c|3|"'],
        ['a|1|"', 'b|2|"', "c|3|"],
        ['a|"|x', "b|2|", 'c|"|x'],
        ['a|1|"', "b|2|", "c|3|"],
    ],
)
def test_a_ditto_mark_never_swallows_rows(write, rows, separator):
    text = "\n".join(["lemma|g|comment", *rows]).replace("|", separator)
    with pytest.raises(ClusterabilityError, match="line 2: a quote is misplaced"):
        data.read_gold(write("g.csv", text))
    assert len(data.read_gold(write("g.csv", text.replace('"', "")))) == 3


def test_nor_does_a_quotation_that_two_rows_share(write):
    text = 'lemma|g|comment\na|1|"so he said\nb|2|\nc|3|and left"\n'
    for separator in ",", ", ":
        with pytest.raises(ClusterabilityError, match=r"line 2: .*to line 4"):
            data.read_gold(write("g.csv", text.replace("|", separator)))
    assert len(data.read_gold(write("g.tsv", text.replace("|", "\t")))) == 3


def test_prose_may_run_over_several_lines(write):
    path = write("g.csv", 'lemma,g,comment\na,1,"well, yes\nbut, then, no"\nb,2,\n')
    assert data.read_gold(path).g.tolist() == [1, 2]


def test_a_ditto_mark_is_no_lemma_or_substitute(write):
    for row in '"\t2\tjob', 'w\t2\t"':
        path = write("s.tsv", f"lemma\tinstance\tsubstitute\nw\t1\tjob\n{row}\n")
        with pytest.raises(ClusterabilityError, match=r"line 3: .*[Ww]rit.* out"):
            data.read_substitutes(path)


@pytest.mark.parametrize(
    ("name", "value"), [("Umid", -99), ("umid", 39), ("Uiaa", 1.5), ("Umid_pilot", 9)]
)
def test_a_share_outside_its_range_is_refused(name, value):
    gold = pd.DataFrame({"lemma": list("abcdef"), name: [0, 1, 0.2, 0.3, 0.4, value]})
    with pytest.raises(ClusterabilityError, match=r"row 6: .* It must be from .* to 1"):
        data.read_gold(gold.assign(other=1.5))
    assert data.read_gold(gold.replace(value, np.nan)).iloc[:, 1].count() == 5
    assert len(data.read_gold(gold.set_axis(["lemma", "mine"], axis=1))) == 6


def test_marks_are_missing_in_a_factor_and_case_makes_no_level(write):
    kinds = ["?", "#N/A", "-", "Concrete", "concrete", "concrete", "none", "NA"]
    table = pd.DataFrame({"lemma": list("abcdefgh"), "kind": kinds})
    with pytest.warns(ClusterabilityWarning) as notices:
        kind = data.read_covariates(write("c.csv", table.to_csv(index=False))).kind
    assert kind.dropna().tolist() == ["concrete"] * 3 + ["none"]
    assert "no answer in 3 cells" in str(notices[0].message)
    assert "read 'Concrete' as 'concrete'" in str(notices[1].message)
    signs = data.read_covariates(GOLD.assign(g=["+", "-", "?"])).g
    assert signs.dropna().tolist() == ["+", "-"]


def test_a_merged_cell_holds_its_value_in_every_row(write):
    rows = [["Round 2"], ["lemma", "g", "h"], ["a", 0.2, 1], ["b", None, 2], ["c", 3]]
    path = write("g.xlsx", workbook(rows, "A1:C1", "B3:B4", "B5:C5"))
    assert data.read_gold(path).values.tolist() == [
        ["a", 0.2, 1],
        ["b", 0.2, 2],
        ["c", 3, 3],
    ]


def test_a_hidden_sheet_is_never_read(write):
    old = [["lemma", "g"], ["a", 0.9]]
    path = write("g.xlsx", workbook([["lemma", "g"], ["a", 0.2]], hidden=old))
    assert data.read_gold(path).g.tolist() == [0.2]
    write("g.xlsx", workbook([["Wort", "g"], ["a", 0.2]], hidden=old))
    assert follow_advice(data.read_gold, "g.xlsx", header="Wort").g.tolist() == [0.2]


def test_a_workbooks_escapes_are_control_characters(write):
    path = write("u.xlsx", workbook([["context"], ["a_x000B_b_x000C_c_x000D_"]]))
    assert list(read_sheet(path, ["context"]).raw("context")) == ["a\vb\fc\r"]


@pytest.mark.parametrize("index", ["__null_dask_index__", "row", None])
def test_a_parquet_index_is_no_dimension(index):
    table = TABLES[data.read_vectors]
    expected = data.read_vectors(table)
    table = table.rename(columns={"v0": "valence", "v1": "arousal"})
    table.set_index(pd.Index([0.5, 1, 2, 0, 1, 5], name=index)).to_parquet("v.parquet")
    assert_frame_equal(data.read_vectors("v.parquet"), expected)
    table.set_index(["lemma", "instance"]).to_parquet("v.parquet")
    assert_frame_equal(data.read_vectors("v.parquet"), expected)


@pytest.mark.parametrize("label", ["annotation", "rater1", "confidence"])
@pytest.mark.parametrize("names", [["d1", "d2"], ["x", "y"], [0, 1]])
def test_a_label_beside_a_series_is_no_dimension(names, label):
    table = TABLES[data.read_vectors]
    labelled = table.set_axis([*USAGES, *names], axis=1).assign(**{label: [1, 2] * 3})
    with pytest.warns(ClusterabilityWarning, match=f"{label} describes the usages"):
        assert_frame_equal(data.read_vectors(labelled), data.read_vectors(table))


@pytest.mark.parametrize("labels", [["annotation"], ["rater1", "rater2"]])
def test_a_possible_label_among_named_dimensions_is_refused(write, labels):
    table = TABLES[data.read_vectors]
    named = table.rename(columns={"v0": "valence", "v1": "arousal"})
    write("v.csv", named.assign(**dict.fromkeys(labels, 2)).to_csv(index=False))
    result = follow_advice(data.read_vectors, "v.csv")
    assert_frame_equal(result, data.read_vectors(table))


def test_a_series_of_texts_is_no_dimension():
    table = TABLES[data.read_vectors]
    noted = table.assign(note1="checked", note2="twice")
    assert_frame_equal(data.read_vectors(noted), data.read_vectors(table))


def test_one_column_of_whole_numbers_is_a_vector_only_by_its_name():
    table = pd.DataFrame(USAGES)
    assert data.read_vectors(table.assign(v0=range(6))).v0.tolist() == list(range(6))
    with pytest.raises(ClusterabilityError, match="For cluster labels, add"):
        data.read_vectors(table.assign(topic=range(6)))


def test_positions_and_references_are_no_vectors():
    usages = pd.DataFrame(USAGES).assign(start=range(6), end=range(3, 9))
    with pytest.raises(ClusterabilityError, match="If there are vectors"):
        data.read_vectors(usages)
    table = TABLES[data.read_vectors]
    named = table.rename(columns={"v0": "valence", "v1": "arousal"})
    result = data.read_vectors(named.assign(source="[1]", tokens="[7, 9]"))
    assert_frame_equal(result, data.read_vectors(table))


@pytest.mark.parametrize("header", ["Nr.", "word_id", "WordID", "level_0"])
def test_row_numbers_under_other_names_are_no_gold_standard(header):
    assert_frame_equal(data.read_gold(GOLD.assign(**{header: [1, 2, 3]})), GOLD)


def test_counts_of_words_are_all_dimensions():
    words = ["Essen", "essen", "time", "x", "y", "1990", "2000", *"abcdefghij"]
    counts = np.random.default_rng(0).integers(0, 4, (6, len(words)))
    table = pd.DataFrame(USAGES).join(pd.DataFrame(counts, columns=words))
    assert (data.read_vectors(table).iloc[:, 2:].to_numpy() == counts).all()


@pytest.mark.parametrize(
    ("standard", "auxiliary"),
    [
        ("CNC_M", ["CNC_SD", "CNC_N"]),
        ("ConcMean", ["ConcSD", "ConcN", "SampleSize", "Anzahl"]),
        ("V.Mean.Sum", ["V.SD.Sum", "V.Rat.Sum"]),
        ("mean_relatedness", ["sd_relatedness", "n_raters", "Number of ratings"]),
        ("Umid_a", ["Umid_a_se", "Umid_a_low", "Umid_shrunk_a", "ratings_a"]),
        ("Uiaa", ["Umid_high", "shared_items", "N", "count"]),
        ("n_senses", []),
        ("rating", []),
        ("Rating.SD", []),
        ("freq_low", []),
    ],
)
def test_counts_and_errors_are_known_by_their_names(standard, auxiliary):
    gold = data.read_gold(GOLD.assign(**dict.fromkeys([standard, *auxiliary], 1)))
    assert auxiliary_columns(gold) == auxiliary
    assert auxiliary_columns(gold.merge(GOLD[["lemma"]])) == auxiliary


def test_a_count_that_two_tables_have_is_left_out():
    other = GOLD.rename(columns={"g": "h"})
    gold = data.read_gold(GOLD.assign(n_raters=3), other.assign(n_raters=5))
    assert list(gold) == ["lemma", "g", "h"]


def test_a_tables_only_column_and_a_mean_rating_are_gold_standards():
    assert auxiliary_columns(GOLD[["lemma"]].assign(ratings=3)) == []
    assert auxiliary_columns(GOLD.assign(ratings=3.5)) == []
    shrunk = GOLD.rename(columns={"g": "Umid_shrunk"})
    assert auxiliary_columns(shrunk) == ["Umid_shrunk"]


@pytest.mark.parametrize("other", ["job.", "job?", "Job", "job/role"])
def test_substitutes_that_look_alike_are_reported(other):
    table = pd.DataFrame(
        {"lemma": "w", "instance": [1, 2], "substitute": ["job", other]}
    )
    with pytest.warns(ClusterabilityWarning, match="only in case or punctuation"):
        assert len(data.read_substitutes(table)) == 2


@pytest.mark.parametrize(
    ("read", "total"),
    [
        (data.read_distances, "Total,8,16,5.25"),
        (data.read_distances, "Mean,,,0.875"),
        (data.read_vectors, "Total,12,2.14,9"),
    ],
)
def test_a_row_of_totals_is_no_lemma(write, read, total):
    path = write("t.csv", f"{TABLES[read].to_csv(index=False)}{total}\n")
    with pytest.warns(ClusterabilityWarning, match="sums up the others"):
        assert_frame_equal(read(path), read(TABLES[read]))


@pytest.mark.parametrize(
    "others",
    [{"sense": 1}, {"label1": 1, "label2": 2}, {"x": 0.5, "y": 1.5, "z": 2.5}],
)
def test_labels_among_counts_and_a_second_series_are_refused(others):
    table = pd.DataFrame(USAGES).assign(money=range(6), river=2)
    if len(others) > 1:
        table = table.rename(columns={"money": "v1", "river": "v2"})
    with pytest.raises(ClusterabilityError, match=r'columns=."dimensions"'):
        data.read_vectors(table.assign(**others))
    named = {"dimensions": ",".join(table.columns[2:])}
    result = data.read_vectors(table.assign(**others), columns=named)
    assert_frame_equal(result, data.read_vectors(table))


@pytest.mark.parametrize("name", ["v.csv", "v.jsonl", "v.parquet"])
def test_a_column_of_lists_is_read_in_any_format(name):
    def saved(table):
        if name == "v.jsonl":
            table.to_json(name, orient="records", lines=True, double_precision=15)
        else:
            getattr(table, f"to_{name[2:]}")(name)
        return name

    series = TABLES[data.read_vectors]
    expected = data.read_vectors(series)
    lists = series[["v0", "v1"]].values.tolist()
    listed = pd.DataFrame(USAGES).assign(embedding=lists)
    tokens = {"tokens": [[7, 9]] * 6}
    assert_frame_equal(data.read_vectors(saved(listed)), expected)
    assert_frame_equal(data.read_vectors(saved(series.assign(**tokens))), expected)
    result = follow_advice(data.read_vectors, saved(listed.assign(**tokens)))
    assert_frame_equal(result, expected)
    with pytest.warns(ClusterabilityWarning, match="b 3 has NaN"):
        result = data.read_vectors(saved(listed.assign(embedding=[*lists[:5], None])))
    assert_frame_equal(result, expected[:3])


def test_one_id_with_two_sentences_gets_no_substitutes():
    table = TABLES[data.read_substitutes].assign(instance=[1, 1, 1, 1, 2, 3])
    sentences = ["One.", "", '"', "Two.", "Three.", "Four."]
    result = data.read_substitutes(table.assign(sentence=sentences))
    assert_frame_equal(result, data.read_substitutes(table))
    with pytest.raises(ClusterabilityError, match="row 2: a 1 has two sentences"):
        data.read_substitutes(table.assign(sentence=list("abcdef")))


def test_a_doubtful_summary_row_is_refused(write):
    text = GOLD.to_csv(index=False)
    with pytest.raises(ClusterabilityError, match=r"line 5: 'Mean' .*: Mean\.n"):
        data.read_gold(write("g.csv", f"{text}Mean,0.8\n"))
    assert len(data.read_gold(write("g.csv", f"{text}Mean.n,0.8\n"))) == 4


@pytest.mark.filterwarnings("error")
def test_a_point_between_commas_is_decimal_unless_whole_numbers_stand_by(write):
    text = "lemma,g\na,1.234\nb,12.567\n"
    assert data.read_gold(write("g.csv", text)).g.tolist() == [1.234, 12.567]
    with pytest.raises(ClusterabilityError, match=r"Write 1234 or 1\.2340"):
        data.read_gold(write("g.csv", f"{text}c,45\n"))


def test_measurements_that_a_german_spreadsheet_saved(write):
    table = TABLES[data.read_measurements].assign(exact=False)
    text = table.to_csv(index=False, sep=";", decimal=",")
    path = write("m.csv", text.replace("True", "WAHR").replace("False", "FALSCH"))
    assert_frame_equal(data.read_measurements(path), data.read_measurements(table))


def test_similarities_above_1_need_the_top_of_their_scale():
    ratings = {"instance1": [1, 1, 2], "instance2": [2, 1, 2], "similarity": [3, 5, 5]}
    table = pd.DataFrame({"lemma": "w", **ratings})
    with pytest.raises(ClusterabilityError, match="each usage's pair with itself"):
        data.read_distances(table[:1])
    assert data.read_distances(table).distance.tolist() == [0, 2, 0]


def test_a_named_similarity_is_used_and_the_advice_offers_it():
    table = TABLES[data.read_distances]
    cosines = 1 - table.distance**2 / 2
    both = table.assign(distance=9, cosine=cosines)
    result = data.read_distances(both, columns={"similarity": "cosine"})
    assert_frame_equal(result, data.read_distances(table))
    with pytest.raises(ClusterabilityError, match="`similarity` for `distance`"):
        data.read_distances(both.drop(columns="distance"))


# Proportion


@pytest.mark.parametrize("cells", [["0", "0", "Noun"], ["1", "2,5 kg", "3"]])
@pytest.mark.parametrize("read", [data.read_gold, data.read_covariates])
def test_a_bad_cell_costs_only_its_column(read, cells):
    with pytest.warns(
        ClusterabilityWarning, match=r"row \d: 'other' holds .* left out"
    ):
        assert_frame_equal(read(GOLD.assign(other=cells)), GOLD)


def test_a_bad_cell_in_a_column_that_is_asked_for_is_refused():
    gold = GOLD.assign(weight=["1", "two", "3"], kind=["x", "y", "x"])
    with pytest.raises(ClusterabilityError, match="row 2: 'weight' holds 'two'"):
        data.read_gold(gold, used=["weight"])
    with pytest.raises(ClusterabilityError, match="row 2: 'Umid' holds 'two'"):
        data.read_gold(gold.rename(columns={"weight": "Umid"}))
    with pytest.raises(ClusterabilityError, match="row 2: 'weight' holds 'two'"):
        data.read_gold(gold.assign(weight_sd=0.5))
    assert data.read_gold(gold, extra=["kind"]).kind.tolist() == ["x", "y", "x"]


def test_unused_columns_may_lack_a_header_share_one_or_hold_unsaved_formulas(write):
    rows = [
        ["lemma", "note", "note", None, "instance", "substitute", "check"],
        ["w", "a", "b", "c", 1, "job", "=E2"],
    ]
    with pytest.warns(ClusterabilityWarning, match="column 4, which has no header"):
        table = data.read_substitutes(write("s.xlsx", workbook(rows)))
    assert table.values.tolist() == [["w", "1", "job", 1]]


def test_a_missing_pair_costs_only_its_lemma():
    table = TABLES[data.read_distances]
    expected = data.read_distances(table)
    expected.loc[5, "distance"] = np.nan
    for lacking in expected[:5], expected:
        with pytest.warns(ClusterabilityWarning, match="b lacks 1 pair, such as 2, 3"):
            assert_frame_equal(data.read_distances(lacking), lacking)


def test_a_gap_in_a_vector_costs_only_its_lemma():
    table = TABLES[data.read_vectors]
    with pytest.warns(ClusterabilityWarning, match=r"a 2 has NaN.*Left out a\."):
        result = data.read_vectors(table.assign(v1=table.v1.mask(table.index == 1)))
    assert_frame_equal(result, data.read_vectors(table[3:]))


def test_scores_of_some_pairs():
    pairs = {"instance1": [1, 2, 1, 1], "instance2": [2, 1, 1, 3]}
    table = pd.DataFrame({"lemma": "w", **pairs, "distance": [1, 2, 0, None]})
    assert read_pair_scores(table).values.tolist() == [["w", "1", "2", -1.5]]


# Layouts


@pytest.mark.parametrize(
    "document",
    [
        GOLD.to_json(orient="records", indent=1),
        GOLD.to_json(),
        GOLD.set_axis([7, 3, 12]).to_json(),
        json.dumps(GOLD.to_dict("list")),
        GOLD.to_json(orient="index"),
        GOLD.to_json(orient="table", index=False),
        GOLD.to_json(orient="records", lines=True),
        json.dumps({"version": 2, "tags": ["x"], "data": GOLD.to_dict("records")}),
    ],
)
@pytest.mark.parametrize("name", ["g.json", "g.txt"])
def test_a_json_document_of_records(write, name, document):
    assert_frame_equal(data.read_gold(write(name, document)), GOLD)


def test_a_json_record_is_never_the_header(write):
    path = write("g.json", GOLD.set_axis(list("xyz")).to_json())
    with pytest.raises(ClusterabilityError, match="the headers are key, x, y, z"):
        data.read_gold(path)


def test_rows_of_substitutes_without_a_header_may_differ_in_length(write):
    path = write("s.tsv", "It rose.\tcrane\thoist\nIt flew.\tcrane\tbird\theron\n")
    columns = {"lemma": "V2", "instance": "V1", "substitute": "V3,V4"}
    table = data.read_substitutes(path, columns=columns)
    assert table.substitute.tolist() == ["bird", "heron", "hoist"]


def test_a_fault_in_a_json_document_is_located(write):
    with pytest.raises(ClusterabilityError, match=r"not valid JSON .*line 3"):
        data.read_gold(write("g.json", '[\n{"lemma": "a", "g": 1},\n{"lemma" "b"}]'))


def test_a_json_documents_keys_can_have_a_role(write):
    write("g.json", GOLD.set_index("lemma").to_json(orient="index"))
    assert_frame_equal(follow_advice(data.read_gold, "g.json", header="key"), GOLD)
    write("g.json", '{"a": {"2020": 1, "2021": 2}}')
    gold = follow_advice(data.read_gold, "g.json", header="key")
    assert gold.values.tolist() == [["a", 1, 2]]
    with pytest.raises(ClusterabilityError, match="record 2: 'g' holds 'x'"):
        data.read_gold(write("g.json", '[{"word":"a","g":1}, {"word":"b","g":"x"}]'))


@pytest.mark.parametrize("further", [1, 2])
def test_qualtrics_further_header_rows(write, further):
    rows = [
        ["Response ID", "Which word?", "How clear is it?"],
        [json.dumps({"ImportId": name}) for name in ("_recordId", "word", "QID1")],
    ]
    table = pd.DataFrame(
        [*rows[:further], ["R_1", "a", "4"]], columns=["ResponseId", "word", "Q1"]
    )
    for source in table, write("q.csv", table.to_csv(index=False)):
        assert data.read_gold(source).values.tolist() == [["a", 4]]


def test_columns_of_substitutes_are_named_with_or_without_a_header(write):
    rows = "It rose.\tcrane\thoist\thoist\nIt flew.\tcrane\tbird\theron\n"
    columns = {"lemma": "V2", "instance": "V1", "substitute": "V3,V4"}
    table = data.read_substitutes(write("s.tsv", rows), columns=columns)
    assert table.iloc[:, 2:].values.tolist() == [
        ["bird", 1],
        ["heron", 1],
        ["hoist", 2],
    ]
    write("s.tsv", f"instance\tlemma\tAnn\tBo\n{rows}")
    assert_frame_equal(follow_advice(data.read_substitutes, "s.tsv"), table)


@pytest.mark.parametrize("read", [data.read_vectors, data.read_distances])
def test_a_lemma_may_be_typed_once(read):
    table = TABLES[read]
    typed_once = table.assign(lemma=table.lemma.mask(table.lemma.duplicated()))
    assert_frame_equal(read(typed_once), read(table))


def test_the_advice_for_counts_and_for_ids_works(write):
    write("s.csv", "lemma,instance,substitute,freq\nw,1,job,2\n")
    assert follow_advice(data.read_substitutes, "s.csv")["count"].tolist() == [2]
    write("s.csv", "id,lemma,Beleg,substitute\n1,w,7,job\n2,w,7,job\n")
    table = follow_advice(data.read_substitutes, "s.csv", header="Beleg")
    assert table.values.tolist() == [["w", "7", "job", 2]]


def test_coincos_xml(write):
    path = write(
        "corpus.xml",
        """<?xml version="1.0" encoding="UTF-8"?>
        <document><sent><targetsentence>They fire at the fire.</targetsentence><tokens>
        <token id="XXX" wordform="They" lemma="they" posMASC="XXX" posTT="PP"/>
        <token id="1" wordform="fire" lemma="fire" posMASC="VBP" posTT="VVP">
          <substitutions><subst lemma="shoot" pos="VV" freq="3"/></substitutions>
        </token>
        <token id="2" wordform="fire" lemma="fire" posMASC="XXX" posTT="NN">
          <substitutions>
            <subst lemma="blaze" pos="NN" freq="2"/>
            <subst lemma="big, hot flame" pos="NN" freq="1"/>
          </substitutions>
        </token></tokens></sent></document>""",
    )
    assert data.read_substitutes(path).values.tolist() == [
        ["fire.n", "2", "big, hot flame", 1],
        ["fire.n", "2", "blaze", 2],
        ["fire.v", "1", "shoot", 3],
    ]
    with pytest.raises(ClusterabilityError, match="has no <subst>"):
        data.read_substitutes(write("x.xml", "<corpus><instance id='1'/></corpus>"))
