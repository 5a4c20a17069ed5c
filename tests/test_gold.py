"""Gold standards from judgments: their values, errors, shrinkage and reliability."""

import runpy
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from clusterability import analysis, data
from clusterability.analysis.gold import panel
from clusterability.data import ClusterabilityError, ClusterabilityWarning
from clusterability.data.readers.gold import auxiliary_columns

ROOT = Path(__file__).parent.parent
RATED = data.PACKAGE / "examples/pilot-rated.csv"
PAIRS = ["lemma", "instance1", "instance2", "annotator", "judgment"]
LABELS = ["lemma", "instance", "annotator", "sense"]
# The worked example of Krippendorff's "Computing Krippendorff's Alpha-Reliability".
OBSERVERS = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]


def gold(rows, columns=PAIRS, scale=None, **options):
    judgments = data.read_judgments(pd.DataFrame(rows, columns=columns), scale=scale)
    return analysis.derive_gold(judgments, **options)


def random_ratings(annotators, lemmas=8):
    """Of 12 pairs a lemma. The annotators agree less on each further lemma."""
    random = np.random.default_rng(0)
    lemma, pair, annotator = np.indices((lemmas, 12, annotators)).reshape(3, -1)
    truth = random.integers(1, 6, size=(lemmas, 12))[lemma, pair]
    rating = np.clip(truth + random.normal(0, 0.3 + lemma / 4).round(), 1, 5)
    columns = [[f"w{n}" for n in lemma], 0, pair + 1, annotator, rating]
    return pd.DataFrame(dict(zip(PAIRS, columns, strict=True)))


def by_annotator(ratings, lemma):
    rows = ratings[ratings.lemma == lemma]
    return rows.pivot(index="instance2", columns="annotator", values="judgment")


def one_annotator(shares, pairs, random):
    """Ratings of separate pairs, from 1 to 4, with these chances of mid-range."""
    lemma, pair = np.indices((len(shares), pairs)).reshape(2, -1)
    rating = np.where(random.random(len(lemma)) < shares[lemma], 2, 4)
    columns = [[f"w{n:04}" for n in lemma], 2 * pair, 2 * pair + 1, "A", rating]
    ratings = pd.DataFrame(dict(zip(PAIRS, columns, strict=True)))
    return data.read_judgments(ratings, scale=(1, 4), min_annotators=1)


def alpha_from_coincidences(wide, ordinal):
    """Krippendorff's own recipe."""
    values = np.unique(wide.stack().dropna())
    counts = np.array([(wide == value).sum(axis=1) for value in values]).T
    coincidences = sum(
        (np.outer(unit, unit) - np.diag(unit)) / (unit.sum() - 1)
        for unit in counts
        if unit.sum() > 1
    )
    totals = coincidences.sum(axis=0)
    distances = 1 - np.eye(len(values))
    if ordinal:
        for c, k in combinations(range(len(values)), 2):
            between = totals[c : k + 1].sum() - (totals[c] + totals[k]) / 2
            distances[c, k] = distances[k, c] = between**2
    expected = (np.outer(totals, totals) * distances).sum() / (totals.sum() - 1)
    return 1 - (coincidences * distances).sum() / expected


def test_alpha_matches_the_published_example():
    units = [
        (unit, observer, value)
        for observer, row in enumerate(OBSERVERS)
        for unit, value in enumerate(row)
        if value != "."
    ]
    ordinal = gold([("w", "x", *unit) for unit in units])
    nominal = gold([("w", *unit) for unit in units], LABELS)
    assert round(ordinal.alpha.item(), 3) == 0.815
    assert round(nominal.alpha.item(), 3) == 0.743


def test_alpha_against_the_matrix_of_coincidences():
    ratings = random_ratings(5).sample(frac=0.6, random_state=0)
    labels = ratings.assign(
        instance=ratings.instance2, sense="s" + ratings.judgment.astype(str)
    )
    for ordinal, table in ((True, gold(ratings)), (False, gold(labels, LABELS))):
        expected = [
            alpha_from_coincidences(by_annotator(ratings, lemma), ordinal)
            for lemma in table.lemma
        ]
        np.testing.assert_allclose(table.alpha, expected, atol=1e-11)


def test_umid_and_uiaa_against_pandas():
    ratings = random_ratings(3)
    for row in gold(ratings).itertuples():
        wide = by_annotator(ratings, row.lemma)
        rhos = wide.corr("spearman").to_numpy()[np.triu_indices(3, 1)]
        assert row.Umid == pytest.approx(wide.isin([2, 3, 4]).to_numpy().mean())
        assert row.Uiaa == pytest.approx(rhos.mean())


@pytest.mark.parametrize("seed", range(3))
def test_sparse_agreement_against_scipy_in_any_batches(monkeypatch, seed):
    ratings = random_ratings(7).sample(frac=0.6, random_state=seed)
    monkeypatch.setattr(panel, "_SHARED_JUDGMENTS_AT_ONCE", 10 ** (seed + 1))
    columns = [name.replace("instance", "identifier") for name in PAIRS]
    table = gold(ratings.to_numpy(), columns, scale=(1, 5))
    assert len(table) == 8
    for row in table.itertuples():
        wide = by_annotator(ratings, row.lemma)
        shared = [wide[list(two)].dropna() for two in combinations(wide, 2)]
        shared = [both for both in shared if both.nunique().min() > 1]
        rhos = [spearmanr(both).statistic for both in shared]
        weighted = np.average(rhos, weights=list(map(len, shared)))
        assert [row.Uiaa, row.Uiaa_weighted] == pytest.approx([np.mean(rhos), weighted])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["dwug_en", "nordiachange"])
def test_agreement_matches_the_corpus_statistics(corpora, name):
    (path,) = (corpora / name).rglob("stats_agreement*")
    published = pd.read_csv(path, sep="\t")
    both = analysis.derive_gold(corpora / name).merge(
        published, left_on="lemma", right_on="data"
    )
    defined = both.Uiaa_weighted.notna()
    assert defined.sum() > 30
    np.testing.assert_allclose(
        both.Uiaa_weighted[defined], both.spr_mean_weighted[defined], atol=0.001
    )
    assert (both.spr_mean_weighted[~defined].fillna(0) == 0).all()
    np.testing.assert_allclose(both.alpha[defined], both.kri_full[defined], atol=1e-9)


def test_any_scale_gives_the_same_gold_and_zero_can_be_a_rating():
    ratings = random_ratings(3)
    moved = ratings.assign(judgment=25 * (ratings.judgment - 1))
    pd.testing.assert_frame_equal(gold(moved, scale=(0, 100)), gold(ratings))


@pytest.mark.slow
def test_a_frame_a_path_and_judgments_give_the_same(write):
    ratings = random_ratings(4)
    path = write("ratings.csv", ratings.to_csv(index=False))
    for function in (
        analysis.derive_gold,
        analysis.reliability,
        analysis.annotator_agreement,
    ):
        expected = function(data.read_judgments(path))
        pd.testing.assert_frame_equal(function(ratings), expected)
        pd.testing.assert_frame_equal(function(path), expected)


def test_undefined_agreement_is_empty():
    rows = [("w", 0, pair, annotator, 5) for pair in range(1, 6) for annotator in "AB"]
    with pytest.warns(ClusterabilityWarning, match="undefined for w"):
        table = gold(rows)
    assert table[["Uiaa", "alpha"]].isna().all(axis=None)
    assert table.Umid.item() == 0


@pytest.mark.parametrize("shared", [2, 3, 4])
def test_agreement_takes_four_shared_items(shared):
    rows = [("w", -pair, pair, "A", pair % 5 + 1) for pair in range(1, 16)]
    rows += [("w", -pair, pair, "B", pair % 5 + 1) for pair in range(16 - shared, 30)]
    table = gold(rows, errors=True).iloc[0]
    agreement = table[["Uiaa", "Uiaa_se", "alpha", "alpha_se"]]
    assert table.shared_items == shared
    assert agreement.isna().tolist() == [shared < 4] * 4
    assert gold(rows, min_shared=2).Uiaa.item() == 1


def test_a_correlation_takes_four_items_by_the_same_two_annotators():
    rows = [
        ("w", team, rating, annotator, rating)
        for team in ("AB", "AC", "BC")
        for annotator in team
        for rating in (1, 5)
    ]
    table = gold(rows, errors=True).iloc[0]
    assert (table.shared_items, table.alpha) == (6, 1)
    assert np.isnan(table.Uiaa)


def test_equal_agreement_ties():
    def rows(lemma, sizes):
        """Two annotators overlap by 1 / size on each usage."""
        for usage, size in enumerate(sizes):
            yield lemma, usage, "A", "s0"
            yield from ((lemma, usage, "B", f"s{n}") for n in range(size))

    table = gold([*rows("v", [1, 3, 3] * 2), *rows("w", [3, 3, 1] * 2)], LABELS)
    assert table.Uiaa.tolist() == [round(5 / 9, 12)] * 2


def test_several_labels_overlap():
    rows = [("w", usage, annotator, "x") for usage in range(4) for annotator in "AB"]
    rows += [("w", 0, "A", "y"), ("w", 1, "B", "z")]
    assert gold(rows, LABELS).Uiaa.item() == 0.75


def test_too_many_shared_judgments_are_refused():
    with pytest.raises(ClusterabilityError, match=r"share 12,497,500 .*is 10,000,000"):
        gold([("w", 1, 2, annotator, 5) for annotator in range(5000)])


def test_reliability_against_deriving_each_half():
    ratings = random_ratings(4)
    rhos = []
    for partner in (1, 2, 3):
        in_half = ratings.annotator.isin([0, partner])
        first = gold(ratings[in_half]).Uiaa
        rhos.append(first.corr(gold(ratings[~in_half]).Uiaa, "spearman"))
    corrected = 2 * np.mean(rhos) / (1 + np.mean(rhos))
    row = analysis.reliability(ratings).set_index("gold").loc["Uiaa"]
    assert [row.reliability, row.ceiling] == pytest.approx([corrected, corrected**0.5])
    assert analysis.reliability(random_ratings(3)).reliability.isna().all()


@pytest.mark.slow
def test_errors_against_leaving_out_each_usage():
    random = np.random.default_rng(0)
    columns = ["lemma", "instance", "sense", "annotator", "judgment"]
    rows = [
        ("w", usage, sense, annotator, random.integers(1, 6))
        for usage in range(9)
        for sense in "xy"
        for annotator in "ABC"
    ]
    ratings = pd.DataFrame(rows, columns=columns)
    whole = analysis.derive_gold(ratings, errors=True).iloc[0]
    without = pd.concat(
        analysis.derive_gold(ratings[ratings.instance != usage]) for usage in range(9)
    )
    for kind in ("Uiaa", "alpha"):
        variance = 8 / 9 * ((without[kind] - whole[kind]) ** 2).sum()
        assert whole[f"{kind}_se"] == pytest.approx(np.sqrt(variance))
    by_usage = ratings.judgment.between(2, 4).groupby(ratings.instance).mean()
    binomial = np.sqrt(whole.Umid * (1 - whole.Umid) / 54)
    assert whole.Umid_se == pytest.approx(max(by_usage.sem(), binomial))
    assert whole.ratings == 54
    assert whole.Umid_low < whole.Umid < whole.Umid_high


@pytest.mark.parametrize("design", [(20, 10, 1, 1), (22, 100, 3, 3)])
@pytest.mark.slow
def test_errors_match_the_spread_of_simulated_samples(monkeypatch, design):
    monkeypatch.syspath_prepend(ROOT / "benchmarks/calibration")
    simulation = runpy.run_path(str(ROOT / "benchmarks/calibration/gold.py"))
    word = simulation["WORDS"]["two senses"]
    judgments = simulation["rated_words"](np.random.default_rng(0), 150, design, word)
    table = analysis.derive_gold(judgments, errors=True)
    for kind in table.columns.intersection(["Umid", "Uiaa", "alpha"]):
        stated = np.sqrt((table[f"{kind}_se"] ** 2).mean())
        assert 0.85 < stated / table[kind].std() < 1.3
    truth = table.Umid.mean()
    assert ((table.Umid_low <= truth) & (truth <= table.Umid_high)).mean() > 0.92


def test_the_interval_allows_for_a_sense_that_ten_usages_could_miss():
    rows = [
        ("w", *pair, annotator, 4 if index % 8 == annotator else 5)
        for index, pair in enumerate(combinations(range(10), 2))
        for annotator in range(8)
    ]
    row = gold(rows, errors=True).iloc[0]
    # Ten usages lack a sense with a share of 0.2 in one sample of nine.
    touched = 1 - 0.8**2
    assert row.Umid_high > touched + (1 - touched) * row.Umid


def test_errors_counts_and_shrunk_values_are_no_gold_standards(run):
    folder = ROOT / "tests/judgments/durel-flat-folder"
    run("gold", folder, "--errors", "--shrink", "--name", "x", "-o", "gold.csv")
    auxiliary = {"Umid_x_se", "Umid_x_low", "alpha_x_se", "ratings_x"}
    auxiliary |= {"shared_items_x", "Umid_shrunk_x"}
    assert auxiliary < set(pd.read_csv("gold.csv"))
    standards = ["Umid_x", "Uiaa_x", "Uiaa_weighted_x", "alpha_x"]
    table = data.read_gold("gold.csv").drop(columns="lemma")
    assert list(table.drop(columns=auxiliary_columns(table))) == standards


def test_die_rolls_shrunk_toward_a_measure_give_no_finding(sep):
    sep = sep.dropna(subset="value")[:30]
    dice = one_annotator(np.full(len(sep), 0.5), 5, np.random.default_rng(0))
    measurements = sep.assign(lemma=dice.table.lemma.unique())
    predicted = measurements.assign(predicted=measurements.value.rank(pct=True) / 2)
    table = analysis.derive_gold(dice, toward=predicted[["lemma", "predicted"]])
    assert table.Umid_shrunk.corr(pd.Series(measurements.value.to_numpy())) > 0.3
    assert set(analysis.partial_correlate(measurements, table).gold) == {"Umid"}


def test_shrinking_finds_the_true_prior_and_uses_predictions_as_far_as_they_hold():
    random = np.random.default_rng(0)
    truth = random.beta(3, 6, 600)
    judgments = one_annotator(truth, 10, random)
    plain = analysis.derive_gold(judgments, shrink=True)
    np.testing.assert_allclose(plain.Umid_shrunk, (10 * plain.Umid + 3) / 19, atol=0.04)
    error = ((plain.Umid_shrunk - truth) ** 2).mean()
    assert error < 0.6 * ((plain.Umid - truth) ** 2).mean()

    def error_toward(predicted):
        toward = pd.DataFrame({"lemma": plain.lemma, "predicted": predicted})
        shrunk = analysis.derive_gold(judgments, toward=toward).Umid_shrunk
        return ((shrunk - truth) ** 2).mean()

    assert error_toward(truth + 0.3 + random.normal(0, 0.05, 600)) < 0.4 * error
    assert error_toward(random.random(600)) < 1.02 * error


def test_three_ratings_of_separate_pairs_are_shrunk_as_three():
    random = np.random.default_rng(0)
    judgments = one_annotator(random.beta(2, 2, 1000), 3, random)
    table = analysis.derive_gold(judgments, shrink=True)
    np.testing.assert_allclose(table.Umid_shrunk, (3 * table.Umid + 2) / 7, atol=0.04)


def test_predictions_must_be_of_umid_and_of_these_lemmas(run, write):
    for text, message in [
        ("lemma,gold,predicted\nfire.v,Uiaa,0.5\n", "of Uiaa, not of Umid"),
        ("lemma,predicted\nother,0.5\n", "has none for charge.v"),
        ("lemma,predicted\nfire.v,35\n", "far outside 0 to 1"),
    ]:
        toward = write("p.csv", text)
        assert message in run("gold", RATED, "--toward", toward, status=2).err
    toward = write("p.csv", "lemma,predicted\nfire,0.1\nmatch_nn,0.6\n")
    result = run("gold", RATED, "--toward", toward, "-o", "gold.csv")
    assert "No prediction for charge.v" in result.err
    table = pd.read_csv("gold.csv", index_col="lemma")
    assert table.Umid["fire.v"] == table.Umid["match.n"]
    assert table.Umid_shrunk["fire.v"] < table.Umid_shrunk["match.n"]


def test_each_annotator_against_the_median_of_the_others():
    ratings = random_ratings(5).sample(frac=0.6, random_state=0)
    wide = ratings.pivot(index=["lemma", "instance2"], columns="annotator").judgment
    table = analysis.annotator_agreement(ratings)
    for annotator, row in zip(wide, table.itertuples(), strict=True):
        others = wide.drop(columns=annotator).median(axis=1)
        assert row.judgments == wide[annotator].count()
        assert row.shared_items == (wide[annotator] + others).count()
        assert row.agreement == pytest.approx(wide[annotator].corr(others, "spearman"))
    overall = np.average(table.agreement, weights=table.shared_items)
    assert table.overall.tolist() == pytest.approx([overall] * 5)


def test_each_annotators_labels_against_the_others():
    senses = {"A": "xxyy", "B": "xxyy", "C": "xyxz", "D": "x"}
    rows = [
        ("w", usage, annotator, sense)
        for annotator, labels in senses.items()
        for usage, sense in enumerate(labels)
    ]
    table = analysis.annotator_agreement(pd.DataFrame(rows, columns=LABELS))
    np.testing.assert_allclose(table.agreement, [2.5 / 4, 2.5 / 4, 1 / 4, np.nan])
    assert table.overall[0] == pytest.approx(0.5)


def test_a_model_among_the_annotators_is_shown_and_left_out(run, write):
    people = [4, 1, 1, 1, 1, 4]
    ratings = {"A": people, "B": people, "Model": [3, 2, 2, 2, 3, 3]}
    rows = [
        ("crane", *pair, annotator, rating)
        for annotator, values in ratings.items()
        for pair, rating in zip(combinations("abcd", 2), values, strict=True)
    ]
    path = write("ratings.csv", pd.DataFrame(rows, columns=PAIRS).to_csv(index=False))
    command = ["gold", path, "--scale", 1, 4, "-o", "out.csv"]
    for choice in (["--annotators", "A,B"], ["--without-annotators", "Model"]):
        run(*command, *choice)
        assert pd.read_csv("out.csv").values.tolist() == [["crane", 0, 1, 1]]
    assert "'Model'" in run(*command, "--without-annotators", "Modle", status=2).err
    run(*command, "--show", "annotators")
    table = pd.read_csv("out.csv", index_col="annotator")
    expected = spearmanr(people, ratings["Model"]).statistic
    assert table.agreement["Model"] == pytest.approx(expected)
    assert table.Umid.tolist() == [0, 0, 1]


def test_a_models_scores_for_some_pairs(run, write):
    ratings = random_ratings(3)
    medians = ratings.groupby(PAIRS[:3], as_index=False).judgment.median()
    scored = medians.sample(40, random_state=0)
    scored["similarity"] = scored.judgment + np.random.default_rng(0).normal(size=40)
    model = scored.drop(columns="judgment")
    reversed_distances = model.assign(
        instance1=model.instance2,
        instance2=model.instance1,
        distance=9 - model.similarity,
    ).drop(columns="similarity")
    run(
        *("gold", write("ratings.csv", ratings.to_csv(index=False)), "-o", "out.csv"),
        *("--scores", f"A={write('a.csv', model.to_csv(index=False))}"),
        *("--scores", write("b.csv", reversed_distances.to_csv(index=False))),
    )
    table = pd.read_csv("out.csv")
    assert table.iloc[:, :3].values.tolist() == [["A", 40, 56], ["b", 40, 56]]
    rho = scored.similarity.corr(scored.judgment, "spearman")
    ceiling = analysis.annotator_agreement(ratings.merge(scored[PAIRS[:3]])).overall[0]
    np.testing.assert_allclose(table[["rho", "ceiling"]], [[rho, ceiling]] * 2)

    assert np.isnan(analysis.score_pairs({"few": model[:3]}, ratings).rho.item())
    with pytest.raises(ClusterabilityError, match="none of its pairs was rated"):
        analysis.score_pairs({"other": model.assign(instance1="x")}, ratings)
