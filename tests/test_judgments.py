"""The rules by which judgments are read."""

import pytest

from clusterability import analysis, data
from clusterability.data import ClusterabilityError, ClusterabilityWarning

PAIRS = "lemma,instance1,instance2,annotator,judgment\n"
USIM = "lexsub_id1,lexsub_id2,judgment,user_id,lemma\n"


def lines(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


@pytest.fixture
def gold(write):
    return lambda content, **options: analysis.derive_gold(
        data.read_judgments(write("j.csv", content), **options)
    )


def test_the_rules_are_applied_and_counted(write):
    rows = [
        (1, 2, 1, "A"),
        (2, 1, 3, "A"),
        (1, 3, 4, "A"),
        (1, 3, 5, "A"),
        (1, 2, 5, "B"),
        (1, 3, "?", "B"),
        (1, 2, 3.5, "avg"),
    ]
    judgments = data.read_judgments(
        write("j.csv", USIM + lines((*row, "w") for row in rows)), cannot_decide="?"
    )
    assert judgments.table[["annotator", "value"]].values.tolist() == [
        ["A", 2],
        ["B", 5],
    ]
    assert judgments.counts == {
        "judgments read": 7,
        "'avg' rows": 1,
        "empty or 'cannot decide'": 1,
        "reversed pairs put in order": 1,
        "repeats merged by their median": 2,
        "medians not whole and so in no gold standard": 1,
    }


def test_usims_second_round_is_preferred_in_either_order(write):
    def round_(name, annotators, rating, lemmas):
        return write(
            name,
            USIM
            + lines(
                (1, 2, rating, who, lemma) for who in annotators for lemma in lemmas
            ),
        )

    files = (
        round_("one.csv", "ABC", 3, ["both", "old"]),
        round_("two.csv", "DEFGHIJK", 5, ["both"]),
    )
    for paths in (files, files[::-1]):
        assert analysis.derive_gold(data.read_judgments(*paths)).Umid.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("w,1,2,A,5\nw,1,2,B,0\n", "line 3: the rating 0 is outside the scale 1 to 5"),
        ("w,1,2,A,5\nw,1,3,A,1\n", "only one annotator"),
        ("w,1,2,A,4\nw,1,2,B,1\n", "the scale may not be 1 to 5"),
    ],
)
def test_bad_judgments(gold, rows, message):
    with pytest.raises(ClusterabilityError, match=message):
        gold(PAIRS + rows)


def test_ids_that_match_no_usage(write):
    write("w/uses.csv", "identifier\tlemma\na\tw\nb\tw\n")
    path = write(
        "w/judgments.csv",
        "identifier1\tidentifier2\tannotator\tjudgment\na\tb\tA\t1\na\tb\tB\t2\na\tz\tB\t4\n",
    )
    with pytest.warns(ClusterabilityWarning, match="line 4: .*match no usage"):
        assert len(data.read_judgments(path.parent).table) == 2


def test_ratings_are_never_taken_for_labels(gold):
    rows = lines(("w", 1, sense, who, 1 + sense) for sense in (1, 2) for who in "AB")
    with pytest.raises(ClusterabilityError, match="if 'grade' rates the senses"):
        gold("lemma,instance,sense,annotator,grade\n" + rows)
    with pytest.raises(ClusterabilityError, match="labels, which have no scale"):
        gold("lemma,instance,annotator,sense\nw,1,A,2\nw,1,B,3\n", scale=(1, 5))


def test_who_counts_as_an_annotator(gold):
    rows = PAIRS.replace("judgment", "Judgement") + "w,1,2,A,5\nw,1,2,B,1\n"
    assert gold(rows + "w,1,2,Average,3\n").Umid.item() == 0
    with pytest.raises(ClusterabilityError, match="A, a differ only in case"):
        gold(rows + "w,1,3,a,2\n")
    with pytest.warns(
        ClusterabilityWarning, match="no other annotator judged the items of C"
    ):
        gold(rows + "w,7,8,C,2\n")
    with pytest.raises(ClusterabilityError, match="It lacks annotator"):
        gold(rows.replace("annotator", "who"))
