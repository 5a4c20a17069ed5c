"""Cells that are not what they seem are read rightly, or refused with the cause."""

import io
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from clusterability import data
from clusterability.data import ClusterabilityError, ClusterabilityWarning

LAYOUTS = Path(__file__).parent / "layouts"
GOLD = "lemma,g\na.n,0.2\nb.n,0.5\nc.n,0.8\n"


@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
@pytest.mark.parametrize("number", ["1.200", '"1,200"', "1 200", "1'200", "1.200.000"])
def test_thousands_are_refused_under_any_separator(write, separator, number):
    text = "lemma freq\na 870\nb {}\n".replace(" ", separator).format(number)
    with pytest.raises(ClusterabilityError, match=r"line 3: .*thousands separator"):
        data.read_covariates(write("c.txt", text))


@pytest.mark.parametrize("other", ["0.5", "12.25"])
def test_other_numbers_show_the_decimal_mark(write, other):
    assert (
        data.read_gold(write("g.tsv", f"lemma\tg\na\t1.200\nb\t{other}\n")).g[0] == 1.2
    )


def with_ids(write, ids):
    rows = "".join(f'w,"{name}",word{number}\n' for number, name in enumerate(ids))
    return data.read_substitutes(write("s.csv", f"lemma,instance,substitute\n{rows}"))


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        (["1", "2", "1,000", "2,000"], ["1", "1000", "2", "2000"]),
        (["1", "1.000"], ["1", "1000"]),
        (["1.1", "1.10"], ["1.1", "1.10"]),
        (["007", "7"], ["007", "7"]),
        (["1.200E+03"], ["1200"]),
    ],
)
def test_different_ids_stay_different(write, ids, expected):
    assert with_ids(write, ids).instance.tolist() == expected


@pytest.mark.parametrize(
    "name", ["1.23457E+11", "1,23E+05", "1.23456789012345e+17", "1234567890123450000"]
)
def test_rounded_ids_are_refused(write, name):
    with pytest.raises(
        ClusterabilityError, match=r"line 2: .*a spreadsheet has rounded"
    ):
        with_ids(write, [name, name])


def test_formulas_with_no_saved_value_are_refused(write):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in ["lemma", "g"], ["a", 1], ["b", "=B2*2"]:
        book.active.append(row)
    book.save(file)
    with pytest.raises(
        ClusterabilityError,
        match=r"line 3: 'g' has formulas with no saved value \(1 of 2",
    ):
        data.read_gold(write("g.xlsx", file.getvalue()))


def test_error_values_are_gaps_and_counted(write):
    with pytest.warns(ClusterabilityWarning, match="no answer in 3 cells"):
        gold = data.read_gold(write("g.csv", f"{GOLD}d,#DIV/0!\ne,-\nf,#WERT!\n"))
    assert gold.g.dropna().tolist() == [0.2, 0.5, 0.8]


@pytest.mark.parametrize(
    "rows",
    [
        "Range,0.6",
        "Mean,0.5\nSD,0.3\nRange,0.6",
        "max,0.8",
        "Mean (all words),0.5",
        "Subtotal,1.5",
    ],
)
def test_summary_rows_are_no_lemmas(write, rows):
    with pytest.warns(ClusterabilityWarning, match="sums up the others"):
        assert data.read_gold(write("g.csv", f"{GOLD}{rows}\n")).lemma.tolist() == [
            "a.n",
            "b.n",
            "c.n",
        ]


def test_a_row_of_data_is_no_header(write):
    assert data.read_gold(
        write("g.csv", "word,g\nword,0.5\nlemma,0.3\n")
    ).g.tolist() == [0.3, 0.5]
    with pytest.raises(
        ClusterabilityError, match="lacks lemma; the headers are Wort, g"
    ):
        data.read_gold(write("g.csv", "Wort,g\nbank,0.5\nlemma,0.3\nword,0.1\n"))


@pytest.mark.parametrize(
    ("header", "values"), [("year", (1850, 1990)), ("gold_sense", (1, 2))]
)
@pytest.mark.parametrize("names", ["x,y", "v0,v1", "valence,arousal"])
def test_a_description_is_no_dimension(write, names, header, values):
    text = f"lemma,instance,{names},{header}\n"
    text += f"w,1,0.1,0.2,{values[0]}\nw,2,0.3,0.4,{values[1]}\n"
    with pytest.warns(ClusterabilityWarning, match=f"{header} describes the usages"):
        vectors = data.read_vectors(write("v.csv", text))
    assert vectors.iloc[:, 2:].values.tolist() == [[0.1, 0.2], [0.3, 0.4]]


@pytest.mark.parametrize("name", ["in-lists", "by-annotator", "with-marks"])
def test_typed_substitutes_read_as_their_twin(name):
    typed = data.read_substitutes(LAYOUTS / f"substitutes-{name}.csv")
    pd.testing.assert_frame_equal(
        typed, data.read_substitutes(LAYOUTS / "substitutes.csv")
    )


@pytest.mark.parametrize(
    "cell",
    [
        "job, role, job",
        "job; role; job;",
        "job / role / job",
        "job、role、job",
        "job\nrole\njob\n-",
        "[job, role, job]",
        "['job', 'role', 'job']",
        "['job' 'role'\n 'job']",
        "[nan, 'job', 'role', 'job']",
        '["job", null, "role", "job"]',
        "job\u200b, role, \ufeffjob",
        'c("job", "role", "job")',
        "job 2;role 1",
        "job: 2, role: 1",
        "job (2), role",
        '{"job": 2, "role": 1}',
        '[["job", 2], ["role", 1]]',
    ],
)
def test_lists_in_a_cell(write, cell):
    text = pd.DataFrame({"lemma": ["w"], "instance": 1, "substitutes": cell}).to_csv(
        index=False
    )
    table = data.read_substitutes(write("s.csv", text))
    assert table[["substitute", "count"]].values.tolist() == [["job", 2], ["role", 1]]


def test_a_number_in_a_phrase_is_no_count_and_a_score_is_refused(write):
    path = write("s.csv", "lemma,instance,substitutes\nw,1,best; top 10; elite\n")
    assert data.read_substitutes(path).substitute.tolist() == [
        "best",
        "elite",
        "top 10",
    ]
    with pytest.raises(ClusterabilityError, match=r"line 1: .*whole counts"):
        data.read_substitutes(
            write("s.jsonl", '{"lemma": "w", "instance": 1, "substitutes": {"a": 0.7}}')
        )


def test_spaces_in_a_phrase_count_as_one(write):
    path = write("s.csv", "lemma,instance,substitute\nw,1,odd  job\nw,1,odd job\n")
    assert data.read_substitutes(path).values.tolist() == [["w", "1", "odd job", 2]]


def test_stated_columns_of_annotators(write):
    path = write("s.csv", "Wort;Nr;Ann;Bo;Glosse\nw;1;a;a;x\nw;2;b;;y\n")
    table = data.read_substitutes(
        path, columns={"lemma": "Wort", "instance": "Nr", "substitute": "Ann,Bo"}
    )
    assert table.values.tolist() == [["w", "1", "a", 2], ["w", "2", "b", 1]]
    with pytest.raises(
        ClusterabilityError, match=r"'lema' is no role. Did you mean 'lemma'"
    ):
        data.read_substitutes(path, columns={"lema": "Wort"})


def test_a_phitag_folder_of_substitutes(write, tmp_path):
    write("set/w/uses.tsv", "dataID\tlemma\tcontext\nu-1\tbank.n\tA bank\n")
    write(
        "set/w/instances.tsv",
        "instanceID\tdataIDs\tlabel_set\tnon_label\ni\tu-1\t\t-\n",
    )
    write(
        "set/w/judgments.tsv",
        "instanceID\tlabel\tannotator\ni\tshore\tA\ni\tshore\tB\ni\t-\tC\n",
    )
    assert data.read_substitutes(tmp_path / "set").values.tolist() == [
        ["bank.n", "u-1", "shore", 2]
    ]


def test_numbered_columns_are_all_read_however_sparse(write):
    path = write("s.csv", "word,id,substitute,substitute 2\nw,1,a,1st\nw,2,a,\n")
    assert data.read_substitutes(path).substitute.tolist() == ["1st", "a", "a"]


@pytest.mark.parametrize(
    "mark", ["-", "—", "NIL", "N/A", "#NAME?", "Err:502", "???", "(none)", "no answer"]
)
def test_a_mark_for_no_answer_is_shared_by_no_usages(write, mark):
    table = f"lemma,instance,substitute\nw,1,a\nw,1,{mark}\nw,2,{mark}\nw,2,nil\n"
    for path in (
        write("s.csv", table),
        write("s.gold", f"w 1 :: a 1;{mark} 1;\nw 2 :: {mark} 1;nil 1;\n"),
    ):
        with pytest.warns(ClusterabilityWarning, match="left out 2 answers"):
            assert data.read_substitutes(path).substitute.tolist() == ["a", "nil"]


@pytest.mark.parametrize(
    ("answers", "message", "kept"),
    [
        ("a 1;; 1;", r"left out 1 answer \(blank\)", ["a"]),
        ("a 1;x 1;", "x counts as a substitute", ["a", "x"]),
        ("a 1;A 1;", "differ only in case.*A / a", ["A", "a"]),
    ],
)
def test_doubtful_substitutes_are_reported(write, answers, message, kept):
    with pytest.warns(ClusterabilityWarning, match=message):
        assert (
            data.read_substitutes(
                write("s.gold", f"w 1 :: {answers}\n")
            ).substitute.tolist()
            == kept
        )
