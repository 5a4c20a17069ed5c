from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from clusterability import analysis, data
from clusterability.analysis.gold import panel
from clusterability.data import ClusterabilityError, ClusterabilityWarning

PAIRS = "lemma,instance1,instance2,annotator,judgment\n"
USIM = "lexsub_id1,lexsub_id2,judgment,user_id,lemma\n"
# The worked example of Krippendorff's "Computing Krippendorff's Alpha-Reliability": 4 observers, 12 units.
OBSERVERS = ["12332 1412...", "12332 24125.3", ".3332 342251.", "12332 441251."]
UNITS = [
    (who, unit, value)
    for who, row in enumerate(OBSERVERS)
    for unit, value in enumerate(row.replace(" ", ""))
]


def lines(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


@pytest.fixture
def gold(write):
    return lambda content, **options: analysis.derive_gold(
        data.read_judgments(write("j.csv", content), **options)
    )


def random_ratings(annotators, lemmas=8):
    random = np.random.default_rng(0)
    truth = random.integers(1, 6, size=(lemmas, 12))
    rows = [
        (
            f"w{lemma}",
            0,
            pair + 1,
            who,
            np.clip(
                truth[lemma, pair] + round(random.normal(0, 0.3 + lemma / 4)), 1, 5
            ),
        )
        for lemma in range(lemmas)
        for pair in range(12)
        for who in range(annotators)
    ]
    return pd.DataFrame(rows, columns=PAIRS.strip().split(","))


def test_alpha_matches_the_published_example(gold):
    ordinal = gold(
        PAIRS + lines(("w", "x", unit, who, value) for who, unit, value in UNITS),
        cannot_decide=".",
    )
    labels = "lemma,instance,annotator,sense\n" + lines(
        ("w", unit, who, value) for who, unit, value in UNITS
    )
    assert round(ordinal.alpha.item(), 3) == 0.815
    assert round(gold(labels, cannot_decide=".").alpha.item(), 3) == 0.743


def test_umid_and_uiaa_against_pandas(gold):
    ratings = random_ratings(3)
    for row in gold(ratings.to_csv()).itertuples():
        wide = ratings[ratings.lemma == row.lemma].pivot(
            index="instance2", columns="annotator", values="judgment"
        )
        assert row.Umid == pytest.approx(wide.isin([2, 3, 4]).to_numpy().mean())
        assert row.Uiaa == pytest.approx(
            wide.corr("spearman").to_numpy()[np.triu_indices(3, 1)].mean()
        )


def test_any_scale_gives_the_same_gold_and_zero_can_be_a_rating(gold):
    ratings = random_ratings(3)
    moved = ratings.assign(judgment=25 * (ratings.judgment - 1))
    pd.testing.assert_frame_equal(
        gold(moved.to_csv(), scale=(0, 100)), gold(ratings.to_csv())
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


def test_undefined_agreement_is_empty(gold):
    with pytest.warns(ClusterabilityWarning, match="undefined for w"):
        found = gold(
            PAIRS + lines(("w", 0, pair, who, 5) for pair in (1, 2, 3) for who in "AB")
        )
    assert found[["Uiaa", "alpha"]].isna().all(axis=None) and found.Umid.item() == 0


def test_equal_agreement_ties(gold):
    def rows(lemma, sizes):
        """Two annotators overlap by 1 / size on each usage."""
        second = [
            (lemma, usage, "B", f"s{n}")
            for usage, size in enumerate(sizes)
            for n in range(size)
        ]
        return lines(
            [(lemma, usage, "A", "s0") for usage in range(len(sizes))] + second
        )

    found = gold(
        "lemma,instance,annotator,sense\n" + rows("v", [1, 3, 3]) + rows("w", [3, 3, 1])
    )
    assert found.Uiaa.tolist() == [round(5 / 9, 12)] * 2


def test_several_labels_overlap(gold):
    rows = [
        ("w", 1, "A", "x"),
        ("w", 1, "A", "y"),
        ("w", 1, "B", "x"),
        ("w", 2, "A", "z"),
        ("w", 2, "B", "z"),
    ]
    assert gold("lemma,instance,annotator,sense\n" + lines(rows)).Uiaa.item() == 0.75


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


def test_reliability_against_deriving_each_half(gold, write):
    ratings, rhos = random_ratings(4), []
    for half in list(combinations(range(4), 2))[:3]:
        a, b = (
            gold(part.to_csv()).Uiaa
            for _, part in ratings.groupby(ratings.annotator.isin(half))
        )
        rhos.append(a.corr(b, "spearman"))
    corrected = 2 * np.mean(rhos) / (1 + np.mean(rhos))
    found = analysis.reliability(
        data.read_judgments(write("j.csv", ratings.to_csv()))
    ).set_index("gold")
    assert found.loc["Uiaa", ["reliability", "ceiling"]].tolist() == pytest.approx(
        [corrected, corrected**0.5]
    )
    assert (
        analysis.reliability(
            data.read_judgments(write("j.csv", random_ratings(3).to_csv()))
        )
        .reliability.isna()
        .all()
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", ["dwug_en", "nordiachange"])
def test_weighted_agreement_matches_the_corpus_statistics(corpora, name):
    (path,) = (corpora / name).rglob("stats_agreement*")
    both = analysis.derive_gold(data.read_judgments(corpora / name)).merge(
        pd.read_csv(path, sep="\t"), left_on="lemma", right_on="data"
    )
    defined = both.Uiaa_weighted.notna()
    assert defined.sum() > 30
    np.testing.assert_allclose(
        both.Uiaa_weighted[defined], both.spr_mean_weighted[defined], atol=0.001
    )
    assert (both.spr_mean_weighted[~defined].fillna(0) == 0).all()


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


@pytest.mark.parametrize("seed", range(3))
def test_sparse_agreement_against_scipy_in_any_batches(gold, monkeypatch, seed):
    ratings = random_ratings(7).sample(frac=0.6, random_state=seed)
    monkeypatch.setattr(panel, "_SHARED_AT_ONCE", 10 ** (seed + 1))
    found = gold(
        ratings.rename(
            columns=lambda name: name.replace("instance", "identifier")
        ).to_csv(),
        scale=(1, 5),
    )
    assert len(found) == 8
    for row in found.itertuples():
        wide = ratings[ratings.lemma == row.lemma].pivot(
            index="instance2", columns="annotator", values="judgment"
        )
        couples = [wide[list(two)].dropna() for two in combinations(wide, 2)]
        couples = [both for both in couples if both.nunique().min() > 1]
        rhos = [spearmanr(both).statistic for both in couples]
        assert row.Uiaa == pytest.approx(np.mean(rhos))
        assert row.Uiaa_weighted == pytest.approx(
            np.average(rhos, weights=list(map(len, couples)))
        )


def test_too_many_shared_judgments_are_refused(gold):
    with pytest.raises(
        ClusterabilityError, match=r"share 12,497,500 judgments.*limit is 10,000,000"
    ):
        gold(PAIRS + lines(("w", 1, 2, who, 5) for who in range(5000)))
