"""Usages in every layout have their target on the right word, or are refused."""

import gzip
import json
import os
from pathlib import Path
from threading import Thread

import pandas as pd
import pytest

from clusterability import data
from clusterability.data import ClusterabilityError, ClusterabilityWarning

LAYOUTS = Path(__file__).parent / "layouts"
TEXT = "A crane flew past the cranes today."
SECOND = "A crane flew past the [cranes] today."


def marked(path, **options):
    usages = data.read_usages(path, **options).itertuples()
    return [
        f"{u.context[: u.start]}[{u.context[u.start : u.end]}]{u.context[u.end :]}"
        for u in usages
    ]


@pytest.mark.parametrize(
    ("name", "twin", "target", "size"),
    [
        ("markdown.txt", "plain.txt", "crane", 8),
        ("corpus.conllu", "plain.txt", "crane", 8),
        ("corpus.jsonl", "plain.txt", "crane", 8),
        ("concordance.csv", "spans.csv", "crane", 12),
        ("bold-italic.csv", "spans.csv", None, 12),
        ("lookalike-uses.csv", "spans.csv", None, 12),
        ("lexsub.preprocessed", "lexsub-clean.csv", "crane.n", 12),
        ("twsi.csv", "twsi-clean.csv", None, 12),
        ("russe.csv", "russe-clean.csv", None, 12),
        ("semeval2013.xml", "semeval2013-clean.csv", None, 12),
        ("two-documents.xml", "one-document.xml", None, 12),
    ],
)
def test_a_published_layout_reads_as_its_twin_also_from_windows_and_gzip(
    write, name, twin, target, size
):
    def read(path):
        usages = data.read_usages(path, target=target)
        return usages.assign(context=usages.context.str.strip())

    expected = read(LAYOUTS / twin)
    assert len(expected) == size
    content = (LAYOUTS / name).read_text("utf-8")
    windows = write(name, "\ufeff" + content.replace("\n", "\r\n"))
    for path in (
        LAYOUTS / name,
        windows,
        write(f"{name}.gz", gzip.compress(content.encode())),
    ):
        pd.testing.assert_frame_equal(read(path), expected)


def test_spans_on_lookalikes_are_named():
    with pytest.warns(
        ClusterabilityWarning, match="Left out 2 usages.*'crate'.*'cane'"
    ):
        data.read_usages(LAYOUTS / "lookalike-uses.csv")


@pytest.mark.parametrize(
    ("headers", "cells"),
    [
        ("Target Position", '"22,28"'),
        ("char_span", '"[22, 28]"'),
        ("positions", "22-28"),
        ("span", "22:28:00"),  # as a spreadsheet saves it
        ("Stelle", "22:28"),
        ("tokenStart,tokenEnd", "22,28"),
        ("pos_begin,pos_end", "22.0,28.0"),
        ("from,to", "23,28"),  # as R counts
        ("offset,length", "22,6"),
        ("token_index", "5"),
        ("rating,loc", "4,6"),
    ],
)
def test_a_position_wins_over_a_search(write, headers, cells):
    assert marked(
        write("x.csv", f"lemma,context,{headers}\ncrane,{TEXT},{cells}\n")
    ) == [SECOND]


def test_numbers_that_point_nowhere_are_no_positions(write):
    with pytest.warns(ClusterabilityWarning, match="'position' is not used"):
        found = marked(
            write("x.csv", f"lemma,context,position,rating\ncrane,{TEXT},99,4\n")
        )
    assert found == ["A [crane] flew past the cranes today."]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (f'crane,"   {TEXT}",25,31', f"   {SECOND}"),
        (f"crane,   {TEXT},25,31", f"   {SECOND}"),
        (f'crane,"Hi\r\n{TEXT}",26,32', f"Hi\n{SECOND}"),
        (
            f'crane,"Hi\r\n{TEXT}",25,31',
            f"Hi\n{SECOND}",
        ),  # counted before Windows saved it
        (f"crane,'- {TEXT},24,30", f"- {SECOND}"),
        ("go,She went to go,4,8\ngo,He went,3,7", "She [went] to go"),
    ],
)
def test_spans_survive_saving(write, row, expected):
    assert (
        marked(write("x.csv", f"lemma,context,start,end\r\n{row}\r\n"))[0] == expected
    )


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("银行,银行旁的银行关门了,4", "银行旁的[银行]关门了"),
        ("ice cap,An ice cap and ice cap,15", "and [ice cap]"),
    ],
)
def test_a_start_alone_ends_with_its_word(write, row, expected):
    assert marked(write("x.csv", f"lemma,context,start\n{row}\n"))[0].endswith(expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The <b>bankruptcy</b> of a bank", "The bankruptcy of a [bank]"),
        ("A bank and two **banks**", "A bank and two [banks]"),
        ("A bank and a <u>bank</u>", "A bank and a [bank]"),
        ("<i>The Times</i> has a bank", "The Times has a [bank]"),
    ],
)
def test_the_stated_target_wins_over_stray_markup(write, text, expected):
    assert marked(write("x.csv", f"context\n{text}\n"), target="bank") == [expected]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "antconc.txt",
            "File\tLeft Context\tHit\tRight Context\n"
            "a.txt\tA crane flew past the\tcranes\ttoday.\n",
        ),
        (
            "quanteda.csv",
            "docname,from,to,pre,keyword,post\n"
            "t,6,6,A crane flew past the,cranes,today.\n",
        ),
        ("form.csv", f"lemma,word,context\ncrane,cranes,{TEXT}\n"),
        (
            "tokens.jsonl",
            json.dumps({"word": "crane", "text": TEXT.split(), "index": 5}),
        ),
        ("document.txt", json.dumps([{"text": TEXT, "span": "22:28"}], indent=1)),
        ("tokens.csv", f'context,token_index\n"{TEXT.split()}",5\n'),
    ],
)
def test_other_tools_exports(write, name, content):
    assert marked(write(name, content), target="crane") == [SECOND]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("crane\tN\t2-1\tthe tall crane\ta crane flew\n", "no header.*V1, V2"),
        ('crane.n,bird,"a crane flew"\ncrane.n,machine,"a tall crane"\n', "no header"),
        ("1,a crane flew\n2,a tall crane\n", "no header"),
        ("crane;a crane flew\n", "no header"),
        ("crane | 1 | a crane flew\n", "no header"),
        ("A DT B-NP O\ncrane NN I-NP O\n. . O O\n", "a word on each line"),
        ("1  crane  crane  NOUN  _  _  0  root  _  _\n", "ten fields, with tabs"),
        (json.dumps([TEXT, TEXT]), "JSON Lines"),
        ('<!DOCTYPE html><p class="crane">A crane</p>', "markup"),
        (r"{\rtf1\ansi A crane \par}", "markup"),
    ],
)
def test_structured_text_is_never_prose(write, content, message):
    with pytest.raises(ClusterabilityError, match=message):
        data.read_usages(write("x.txt", content), target="crane")


@pytest.mark.parametrize(
    "line",
    [
        '"Look," she said, "a crane; no, two."',
        "The crane lifted 1,200 tons, or 2,5 million",
        "[[crane]] is a word",
        '["Yes"] said the crane',
        "\tAn indented crane.",
        "他看到crane,然后走了",
    ],
)
def test_prose_stays_prose(write, line):
    assert (
        marked(write("x.txt", f"{line}\n" * 3), target="crane")[0].count("[crane]") == 1
    )


def conllu(*rows):
    return "".join("\t".join([*row.split(), *["_"] * 6]) + "\n" for row in rows) + "\n"


def test_conllu_finds_a_lemma_by_its_tag_and_inside_a_contraction(write):
    verb = conllu(
        "1 Vino venir VERB",
        "2-3 del _ _",
        "2 de de ADP",
        "3 el el DET",
        "4 mar mar NOUN",
    )
    noun = "# sent_id = s2\n# text = El vino.\n" + conllu(
        "1 El el DET", "2 vino vino NOUN", "3 . . PUNCT"
    )
    path = write("x.conllu", verb + noun)
    assert marked(path, target="venir.v") == ["[Vino] del mar"]
    assert marked(path, target="de") == ["Vino [del] mar"]
    assert data.read_usages(path, target="vino.n").values.tolist() == [
        ["vino.n", "s2", "El vino.", 3, 7]
    ]


def test_positions_in_bytes(write):
    assert marked(write("x.csv", "lemma,context,span\nключ,Вот ключ,7:15\n")) == [
        "Вот [ключ]"
    ]


def test_a_usage_graphs_pooled_copy_counts_once_and_its_clusters_are_senses(
    write, tmp_path
):
    uses = "lemma\tidentifier\tcontext\tindexes_target_token\n"
    uses += f"crane\ta\t{TEXT}\t22:28\ncrane\tb\t{TEXT}\t2:7\n"
    write("graph/data/uses.csv", uses)
    write("graph/data/crane/uses.csv", uses)
    write("graph/clusters/opt/crane.csv", "identifier\tcluster\na\t0\nb\t-1\n")
    graph = tmp_path / "graph"
    assert data.read_usages(graph).instance.tolist() == ["a", "b"]
    assert data.read_senses(graph, key=graph).values.tolist() == [["crane", "a", "0"]]
    write("graph/data/uses.csv", uses.replace("22:28", "2:7"))
    with pytest.raises(ClusterabilityError, match="instance a of crane is repeated"):
        data.read_usages(graph)


def test_the_advised_columns_mend_a_refusal(write):
    named = write("a.csv", "Stichwort;Beleg\nKran;Ein Kran\n")
    with pytest.raises(
        ClusterabilityError,
        match=r"lacks context.*Stichwort, Beleg.*--column .*context=HEADER",
    ):
        data.read_usages(named)
    assert marked(named, columns={"lemma": "Stichwort", "context": "Beleg"}) == [
        "Ein [Kran]"
    ]
    assert marked(
        write("b.txt", "Kran;Ein Kran\n"), columns={"lemma": "V1", "context": "V2"}
    ) == ["Ein [Kran]"]


@pytest.mark.parametrize(
    "saved", ["utf-16", "utf-16-le", "utf-16-be", "utf-8", "utf-8-sig"]
)
def test_xml_that_declares_utf_16(write, saved):
    instance = '<instance id="1"><context>Un <head>café</head></context></instance>'
    text = '<?xml version="1.0" encoding="UTF-16"?>'
    text += f'<corpus><lexelt item="café">{instance}</lexelt></corpus>'
    assert marked(write("x.xml", text.encode(saved))) == ["Un [café]"]


def test_xml_that_was_saved_as_utf_8_and_says_latin_1(write):
    context = "<p>Voilà</p><p>un<br/>bon <head>café</head></p>"
    instance = f'<instance id="1"><context>{context}</context></instance>'
    text = '<?xml version="1.0" encoding="ISO-8859-1"?>'
    text += f'<lexelt item="café">{instance}</lexelt>'
    for saved in "latin-1", "utf-8-sig":
        assert marked(write("x.xml", text.encode(saved))) == ["Voilà un bon [café]"]
    with pytest.warns(
        ClusterabilityWarning, match="'Ã©' suggests that it was saved as UTF-8"
    ):
        data.read_usages(write("x.xml", text))


def test_a_table_with_only_its_lemma_known_is_no_concordance(write):
    with pytest.raises(ClusterabilityError, match=r"add --column .*context=HEADER"):
        data.read_usages(write("x.csv", "lemma,Beleg\nBank,eine Bank\n"))


def test_tagged_text_is_no_prose(write):
    with pytest.raises(ClusterabilityError, match="a tag on each word, as in 'The/at'"):
        data.read_usages(write("x.txt", "The/at bank/nn shut/vbd ./.\n"), target="bank")


def test_a_position_wins_on_a_form_that_drops_a_vowel(write):
    path = write("x.csv", "word,positions,context\nзамок,2-7,в замке замок\n")
    assert marked(path) == ["в [замке] замок"]


def test_a_key_with_gaps_and_twins(write):
    usages = write("x.csv", "lemma,context\n" + "w,a w\n" * 3)
    with pytest.warns(ClusterabilityWarning) as caught:
        tags = data.read_senses(
            usages, key=write("x.key", "w 1 Cash\nw 2 cash\nw 3 -\n")
        )
    assert tags.sense.tolist() == ["Cash", "cash"]
    assert "1 tag with no answer" in str(caught[0].message)
    assert "Cash / cash" in str(caught[1].message)


def test_xml_that_is_cut_short_is_refused(write):
    text = (LAYOUTS / "one-document.xml").read_text()
    with pytest.raises(ClusterabilityError, match="Is a tag missing"):
        data.read_usages(write("x.xml", text[: text.rindex("<instance")]))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs pipes")
def test_a_pipe_is_not_read_in_part(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    lines = f"{TEXT}\n" * 5_000
    Thread(target=(tmp_path / "pipe").write_text, args=[lines], daemon=True).start()
    assert len(data.read_usages(tmp_path / "pipe", target="crane")) == 5_000


@pytest.mark.slow
def test_comedi_loads_as_published(corpora):
    with pytest.warns(ClusterabilityWarning, match="Left out 13 usages"):
        usages = data.read_usages(corpora / "comedi")
    rows = sum(
        path.read_bytes().count(b"\n") - 1
        for path in (corpora / "comedi").rglob("uses.tsv")
    )
    assert (len(usages), usages.lemma.nunique()) == (rows - 13, 434)
