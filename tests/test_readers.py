"""Files as people save them give the clean file's result, or name the cause."""

import io

import openpyxl
import pandas as pd
import pytest

from clusterability import analysis, clustering, data
from clusterability.data import ClusterabilityError, ClusterabilityWarning
from clusterability.data.readers.gold import gold_directions


def derived(path, **options):
    return analysis.derive_gold(data.read_judgments(path, **options))


RATINGS = [[1, 2, 5, 4], [2, 1, 5, 3], [1, 3, 4, 5]]
SAMPLES = {
    data.read_gold: [
        ["lemma", "Umid", "mine"],
        ["null", 0.25, 4],
        ["nan", None, 2],
        ["café.n", 0.5, 7],
    ],
    data.read_covariates: [
        ["lemma", "size", "kind"],
        ["null", 1.5, "null"],
        ["nan", None, "b"],
        ["café.n", 3, "c"],
    ],
    data.read_substitutes: [
        ["lemma", "instance", "substitute", "count"],
        ["null", 1, "nan", 2],
        ["null", 2, "None", 1],
        ["café.n", 1, "NA", 3],
    ],
    derived: [["lemma", "instance1", "instance2", "annotator", "judgment"]]
    + [
        ["café.n", 1, pair + 2, who, rating]
        for who, row in zip("ABC", RATINGS, strict=True)
        for pair, rating in enumerate(row)
    ]
    + [["café.n", 2, 3, "A", None]],
    data.read_vectors: [
        ["lemma", "instance", "x", "y"],
        ["null", 1, 0.5, 2],
        ["café.n", 2, -1.25, 3],
    ],
}


def text(rows, separator=",", end="\n", spell=str, gap=""):
    return "".join(
        separator.join(gap if cell is None else spell(cell) for cell in row) + end
        for row in rows
    )


def workbook(rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def headers(change):
    return lambda rows: text([list(map(change, rows[0])), *rows[1:]])


VARIANTS = {
    "semicolons.csv": lambda rows: text(
        rows, ";", spell=lambda c: c if isinstance(c, str) else str(c).replace(".", ",")
    ),
    "tabs.tsv": lambda rows: text(rows, "\t"),
    "tabs.txt": lambda rows: text(rows, "\t"),
    "book.xlsx": workbook,
    "titled-book.XLSX": lambda rows: workbook([["Round 2"], [], *rows]),
    "bom.csv": lambda rows: "\ufeff" + text(rows),
    "crlf.csv": lambda rows: text(rows, end="\r\n"),
    "cr.csv": lambda rows: text(rows, end="\r"),
    "upper.csv": headers(
        lambda name: name if name in ("mine", "size", "kind") else name.upper()
    ),
    "spaced.csv": lambda rows: text(rows, " , "),
    "title.csv": lambda rows: "My study, round 2\n\n" + text(rows),
    "blank-rows.csv": lambda rows: text(rows, end="\n\n,,\n"),
    "empty-columns.csv": lambda rows: text(rows, end=",,\n"),
    "na.csv": lambda rows: text(rows, gap="NA"),
    "r-row-names.csv": lambda rows: text(
        [[i or "", *row] for i, row in enumerate(rows)], spell=lambda c: f'"{c}"'
    ),
    "r-write-table.tsv": lambda rows: text(
        [[i] * bool(i) + row for i, row in enumerate(rows)], "\t", gap="NA"
    ),
    "floats.csv": lambda rows: text(
        rows, spell=lambda c: c if isinstance(c, str) else str(float(c))
    ),
    "decomposed.csv": lambda rows: text(rows).replace("é", "e\u0301"),
    "shuffled.csv": lambda rows: text([rows[0], *rows[:0:-1]]),
}


@pytest.mark.parametrize("name", VARIANTS)
@pytest.mark.parametrize("read", SAMPLES)
def test_a_variant_reads_as_the_clean_file(write, read, name):
    clean = read(write("clean.csv", text(SAMPLES[read])))
    pd.testing.assert_frame_equal(
        read(write(name, VARIANTS[name](SAMPLES[read]))), clean
    )
    assert "café.n" in set(clean.lemma)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize("read", SAMPLES)
def test_another_encoding_must_be_named(write, read, encoding):
    path = write("other.csv", text(SAMPLES[read]).encode(encoding))
    with pytest.raises(ClusterabilityError, match="UTF-8 unless --encoding"):
        read(path)
    assert "café.n" in set(read(path, encoding=encoding).lemma)


def test_words_that_look_missing_stay_words(write):
    table = data.read_substitutes(write("s.csv", text(SAMPLES[data.read_substitutes])))
    assert table.values.tolist() == [
        ["café.n", "1", "NA", 3],
        ["null", "1", "nan", 2],
        ["null", "2", "None", 1],
    ]


def test_ids_and_spaces_in_other_spellings(write):
    rows = "w,100000,a b\nw,1e+05,a\u00a0b\nw,100000.0,a b\nw,１０００００,a b\n"
    assert data.read_substitutes(
        write("s.csv", "lemma,instance,substitute\n" + rows)
    ).values.tolist() == [["w", "100000", "a b", 4]]
    with pytest.raises(ClusterabilityError, match="line 6: 'instance' is 'NA'"):
        data.read_substitutes(
            write("s.csv", f"lemma,instance,substitute\n{rows}w,NA,c\n")
        )


def test_the_semeval_format(write):
    path = write(
        "x.gold",
        "\nbar.n.v 7 :: pub 2;public house 1;pub  1\tPub 1;pn 1;\r\n"
        "bar.n.v 8 :: pn 3;\n",
    )
    with pytest.warns(ClusterabilityWarning, match=r"1 usage left empty \(bar.n.v 8\)"):
        table = data.read_substitutes(path)
    assert table[["substitute", "count"]].values.tolist() == [
        ["Pub", 1],
        ["pub", 3],
        ["public house", 1],
    ]


@pytest.mark.parametrize(
    ("read", "name", "content", "message"),
    [
        (
            data.read_substitutes,
            "x.gold",
            "a.n 1 :: b 1;\nnonsense\n",
            "line 2: found 'nonsense'",
        ),
        (data.read_substitutes, "x.gold", "a.n 1 :: b -1;\n", "line 1: .*not negative"),
        (
            data.read_substitutes,
            "x.gold",
            "a.n 1 :: b 1;\na.n 1 :: c 1;\n",
            "line 2: instance 1 of a.n is repeated",
        ),
        (data.read_substitutes, "x.gold", "", "line 1: the file is empty"),
        (
            data.read_substitutes,
            "x.csv",
            "lemma,instance,substitute,count\na,1,b,-2\n",
            "line 2: .*not negative",
        ),
        (
            data.read_substitutes,
            "x.csv",
            "lemma,instance,substitute,freq\na,1,b,2\n",
            "line 2: .*name it 'count'",
        ),
        (data.read_gold, "x.csv", "", "line 1: the file is empty"),
        (data.read_gold, "x.csv", "lemma,g\na,1\nb,high\n", "line 3: 'g' holds 'high'"),
        (
            data.read_gold,
            "x.csv",
            "lemma,g\npost.n,1\n\npost.n,2\n",
            "line 4: .* twice .first on line 2",
        ),
        (
            data.read_gold,
            "x.csv",
            "lemma,g\na,0,5\n",
            "line 2: found 3 cells under 2 headers",
        ),
        (
            data.read_gold,
            "x.csv",
            "lemma;g\na;1,200\n",
            "line 2: .*thousands separator",
        ),
        (
            data.read_gold,
            "x.csv",
            "item,g\na,1\n",
            "line 1: found no header with the column lemma",
        ),
        (
            data.read_gold,
            "x.csv",
            "lemma,g,g\na,1,2\n",
            "line 1: the header 'g' appears twice",
        ),
        (data.read_gold, "x.xlsx", "lemma,g\na,1\n", "cannot be read as an xlsx"),
        (
            data.read_vectors,
            "x.csv",
            "lemma,instance,a,b\nx,1,1,2\nx,2,1,\n",
            "x 2 has NaN",
        ),
        (data.read_vectors, "x.npz", "not a zip", "cannot be read as vectors"),
    ],
)
def test_bad_input_names_the_file_and_line(write, read, name, content, message):
    with pytest.raises(ClusterabilityError, match=f"{name}.*{message}"):
        read(write(name, content))


def test_a_row_of_means_is_no_lemma(write):
    with pytest.warns(ClusterabilityWarning, match="line 4: left out this row"):
        assert (
            len(data.read_gold(write("g.csv", "lemma,g\na,0.2\nb,0.5\nMean,0.35\n")))
            == 2
        )
    assert len(data.read_gold(write("g.csv", "lemma,g\na,0.2\nb,0.5\nmean,0.9\n"))) == 3


def test_two_files_may_not_define_one_gold_standard(write):
    with pytest.raises(ClusterabilityError, match=r"a\.csv and .*b\.csv both define"):
        data.read_gold(
            write("a.csv", "lemma,Umid\nx,1\n"), write("b.csv", "lemma,UMID\ny,1\n")
        )


def test_no_shared_lemma_names_the_gold_standard(write, sep):
    with pytest.raises(ClusterabilityError, match="g: no lemma is shared"):
        analysis.correlate(sep, data.read_gold(write("g.csv", "lemma,g\nxyz,1\n")))


def test_measurements_read_back_unchanged_and_run_no_formula(tmp_path):
    post = data.read_substitutes(data.PACKAGE / "examples/post-lexsub.csv")
    table = clustering.measure(
        {"@S": pd.concat(post.assign(lemma=x) for x in ("=1+1", "'=x", "-ing", "NA"))}
    )
    data.write_csv(table, path := tmp_path / "m.csv")
    assert (
        not pd.read_csv(path, keep_default_na=False)[["lemma", "substitute_set"]]
        .stack()
        .str.match("[=@+-]")
        .any()
    )
    pd.testing.assert_frame_equal(data.read_measurements(path), table, check_exact=True)


def test_remarks_and_row_numbers_are_no_gold_standards(write):
    with pytest.warns(ClusterabilityWarning, match="left out .*: ID, notes"):
        assert list(
            data.read_gold(
                write("g.csv", "ID,lemma,g,notes\n1,a,0.2,checked\n2,b,0.5,\n")
            )
        ) == [
            "lemma",
            "g",
        ]


def test_only_mid_range_shares_run_the_other_way():
    signs = {
        "Umid": -1,
        "Umid (round 2)": -1,
        "pilot_Umid": -1,
        "Umidity": 1,
        "humid": 1,
    }
    assert gold_directions(pd.DataFrame(columns=list(signs))) == signs


def test_lists_and_gaps_in_the_substitute_column(write):
    with pytest.raises(ClusterabilityError, match=r"line 2: .*give each its own row"):
        data.read_substitutes(
            write("s.csv", "lemma,instance,substitute,count\nw,1,job; role,2\n")
        )
    with pytest.warns(ClusterabilityWarning, match="NA counts as a substitute"):
        data.read_substitutes(write("s.csv", "lemma,instance,substitute\nw,1,NA\n"))
