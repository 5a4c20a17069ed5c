"""Any bytes give a result or our error, and input past a limit is refused."""

import gzip
import io
import random
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from clusterability import data
from clusterability.data import ClusterabilityError, files, writing
from clusterability.data.tables.reading import read_sheet

LAYOUTS = Path(__file__).parent / "layouts"
ROUNDS = [
    pytest.param(range(25), id="few"),
    pytest.param(range(25, 500), id="many", marks=pytest.mark.slow),
]
PIECES = [
    *",;\t|\n\r\"' -=#[]{}:.<>&\0\ufeff\u2028\x85²٣é",
    *(
        "\r\n",
        '""',
        "NA",
        "1e999",
        "1.200",
        "9" * 5000,
        "-1",
        "#N/A",
        "lemma",
        "count",
        "<b>",
        "**",
        "\\ud83d",
    ),
]


def workbook(*formatted, sheets=1):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in ["lemma", "g"], ["a", 1], ["b", 2.5]:
        book.active.append(row)
    for sheet in [book.active, *(book.create_sheet() for _ in range(sheets - 1))]:
        for cell in formatted:
            sheet[cell].number_format = "0.00"
    book.save(file)
    return file.getvalue()


def damaged(content, rng):
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(min(len(content), rng.choice([80, 10_000])) + 1)
        piece = (
            rng.choice(PIECES).encode()
            if rng.random() < 0.9
            else rng.randbytes(rng.randint(0, 4))
        )
        content = (
            content[:start] + piece + content[start + rng.choice([0, 0, 1, 3, 40]) :]
        )
    return content


def cranes(path):
    return data.read_usages(path, target="crane")


@pytest.mark.parametrize("seeds", ROUNDS)
@pytest.mark.parametrize(
    ("read", "name", "content"),
    [
        (data.read_gold, "x.csv", b"lemma,g,n\na,0.5,3\nb,1.5,4\nMean,1,3.5\n"),
        (data.read_gold, "x.csv.gz", gzip.compress(b"lemma,g\na,1\n", mtime=0)),
        (data.read_covariates, "x.tsv", b'lemma\tsize\tkind\n"a"\t1,5\tx\nb\t870\ty\n'),
        (data.read_vectors, "x.csv", b"lemma;instance;x;y\na;1;0,5;2\na;2;1;3\n"),
        (
            data.read_measurements,
            "x.csv",
            b"lemma,substitute_set,metric,k,value,selected,n\na,A,VR,2,1,True,5\n",
        ),
        (
            data.read_substitutes,
            "x.csv",
            b"lemma,instance,substitute,count\na,1,b,2\na,2,c,1\n",
        ),
        (
            data.read_substitutes,
            "x.jsonl",
            b'{"word":"a","id":1,"substitutes":[["b",2],["c",1]]}\n',
        ),
        (data.read_substitutes, "x.gold", b"a.n 1 :: b 2;c 1;\na.n 2 :: b 1;\n"),
        (data.read_substitutes, "substitutes-by-annotator.csv", None),
        (data.read_gold, "x.json", b'{"1": {"lemma": "a", "g": 1}, "2": {"lemma": 2}}'),
        (data.read_distances, "x.csv", b"lemma,id1,id2,distance\na,1,2,1\nb,1,2,3\n"),
        (
            data.read_substitutes,
            "x.xml",
            b'<a><token id="1" lemma="w"><subst lemma="b" freq="2"/></token></a>',
        ),
        (data.read_senses, "twsi.csv", None),
        (data.read_usages, "russe.csv", None),
        (cranes, "concordance.csv", None),
        (cranes, "corpus.conllu", None),
        (cranes, "semeval2013.xml", None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_any_bytes_give_a_result_or_our_error(write, read, name, content, seeds):
    content = content or (LAYOUTS / name).read_bytes()
    assert len(read(write(name, content)))
    for seed in seeds:
        try:
            assert isinstance(
                read(write(name, damaged(content, random.Random(seed)))), pd.DataFrame
            )
        except ClusterabilityError as error:
            assert name in str(error), seed


@pytest.mark.parametrize("seeds", ROUNDS)
def test_a_damaged_workbook_gives_a_result_or_our_error(write, seeds):
    source = zipfile.ZipFile(io.BytesIO(workbook()))
    for seed in seeds:
        rng, file = random.Random(seed), io.BytesIO()
        victim = rng.choice(["xl/worksheets/sheet1.xml", *source.namelist()])
        with zipfile.ZipFile(file, "w") as archive:
            for name in source.namelist():
                archive.writestr(
                    name,
                    damaged(source.read(name), rng)
                    if name == victim
                    else source.read(name),
                )
        try:
            assert len(data.read_gold(write("x.xlsx", file.getvalue())))
        except ClusterabilityError as error:
            assert "x.xlsx" in str(error), seed


@pytest.mark.parametrize("separator", [",", "\t"])
def test_written_cells_come_back_unchanged(write, separator):
    rng = random.Random(0)
    pieces = [piece for piece in PIECES if piece not in ("\0", "\r")]
    for _ in range(100):
        cells = ["".join(rng.choices(pieces, k=rng.randint(0, 4))) for _ in range(3)]
        text = writing.csv_text(
            pd.DataFrame({"lemma": "w", "context": cells, "n": 1}), separator
        )
        sheet = read_sheet(write("x.csv", text), ["lemma", "context"])
        assert list(map(writing.unguard, sheet.raw("context"))) == cells


def test_a_lone_carriage_return_does_not_end_a_written_row(tmp_path):
    data.write_csv(
        pd.DataFrame({"lemma": ["w"], "context": "a\rw", "n": 1}), tmp_path / "x.csv"
    )
    assert data.read_usages(tmp_path / "x.csv").context.tolist() == ["a\nw"]


def test_a_long_cell_is_read(write):
    usages = data.read_usages(
        write("x.csv", f"lemma,context\nbank,the bank {'word ' * 30_000}\n")
    )
    assert len(usages.context[0]) > 150_000


def test_a_formatted_last_row_is_no_part_of_the_table(write):
    assert data.read_gold(write("x.xlsx", workbook("Z1048576"))).g.tolist() == [1, 2.5]


def test_the_cells_of_all_sheets_count_towards_the_limit(write, monkeypatch):
    monkeypatch.setattr("clusterability.data.tables.workbook.MAX_CELLS", 1_000)
    assert len(data.read_gold(write("x.xlsx", workbook("Z200")))) == 2
    with pytest.raises(ClusterabilityError, match="over 1,000 cells"):
        data.read_gold(write("x.xlsx", workbook("Z200", sheets=2)))


@pytest.mark.parametrize(
    ("read", "name", "content", "message"),
    [
        (
            data.read_usages,
            "x.xml",
            f"<corpus>{'<![CDATA[ x ' * 40_000}</corpus>",
            "never closed",
        ),
        (data.read_gold, "x.csv", "lemma,g" + "\n" * 5_000_001, "5,000,000 lines"),
        (
            data.read_gold,
            "x.csv",
            "lemma,g\n" + "".join(f"w{i},1\nMean,1\n" for i in range(3_000)),
            "twice",
        ),
        (
            data.read_gold,
            "x.jsonl",
            "".join(f'{{"f{i}":1}}\n' for i in range(9_000)),
            "is no table",
        ),
        (data.read_gold, "x.jsonl", '{"lemma":' + "[" * 100_000, "JSON Lines"),
        (
            data.read_gold,
            "x.csv.gz",
            gzip.compress(b"lemma,g\na,1\n")[:-9],
            "cut short",
        ),
        (
            data.read_gold,
            "x.csv",
            gzip.compress(b"lemma,g\na,1\n"),
            "needs its extension",
        ),
    ],
    ids=["cdata", "lines", "summaries", "fields", "depth", "cut", "misnamed"],
)
def test_refusals_name_the_cause(write, read, name, content, message):
    with pytest.raises(ClusterabilityError, match=message):
        read(write(name, content))


def test_a_compressed_file_may_not_unpack_without_end(write, monkeypatch):
    monkeypatch.setattr(files, "MAX_UNPACKED", 1_000)
    with pytest.raises(ClusterabilityError, match="unpacks to over 1,000 bytes"):
        data.read_gold(write("x.csv.gz", gzip.compress(b"a" * 1_001)))


def test_an_array_that_claims_to_be_huge_takes_no_memory(tmp_path):
    with (
        zipfile.ZipFile(tmp_path / "x.npz", "w") as archive,
        archive.open("a.npy", "w") as file,
    ):
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**5)}
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(ClusterabilityError, match="past the limit"):
        data.read_vectors(tmp_path / "x.npz")
