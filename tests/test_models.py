"""Fits as a user meets them: statsmodels' results, prediction, what is compared, and bad input."""

import pickle

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.multitest import multipletests

from clusterability import analysis, data, reports
from clusterability.data import ClusterabilityError, ClusterabilityWarning

pytestmark = pytest.mark.filterwarnings(
    "error", "ignore::clusterability.data.ClusterabilityWarning"
)

NEW = pd.DataFrame({"clust": [0.5, 0.7], "poly": [4, 2], "pos": ["n", "v"]})
FAMILIES = ["gaussian", "beta", "quasibinomial"]


@pytest.fixture(scope="module")
def umid(usim):
    return usim[["lemma", "Umid"]]


@pytest.fixture(scope="module")
def regress(sep, umid):
    covariates = umid[["lemma"]].assign(
        ratings=40 + 7 * (umid.index % 9), gappy=umid.Umid.where(umid.index > 0)
    )
    return lambda *formulas, **options: analysis.regress(
        sep, umid, formulas, covariates=covariates, **options
    )


def test_statsmodels_predicts_through_the_formula(regress):
    results = regress("Umid ~ log(clust) + poly").fit()
    expected = results.params @ [1, np.log(0.5), 4]
    assert expected == pytest.approx(0.405, abs=5e-4)
    for new in (NEW, NEW.assign(Intercept=1), NEW[["poly", "clust"]]):
        assert results.predict(new)[0] == pytest.approx(expected)
    design = pd.DataFrame(results.model.exog, columns=results.params.index)
    assert results.predict(design).tolist() == pytest.approx(
        results.fittedvalues.tolist()
    )
    with pytest.raises(ClusterabilityError, match="needs the column poly"):
        results.predict(NEW[["clust"]])


@pytest.mark.parametrize("family", FAMILIES)
def test_both_ways_to_predict_agree_and_survive_a_pickle(regress, family):
    fits = regress("gold ~ scale(clust) + poly(poly, 2) + pos", family=family)
    expected = fits.predict(NEW).predicted.tolist()
    restored, results = pickle.loads(pickle.dumps((fits, fits.fit())))
    assert restored.predict(NEW).predicted.tolist() == expected
    assert results.predict(NEW).tolist() == pytest.approx(expected)


@pytest.mark.parametrize("options", [{}, {"weights": "ratings"}, {"hc3": True}])
def test_anova_lm_tests_whole_terms(regress, options):
    fits = regress("small = gold ~ clust", "large = gold ~ clust + pos", **options)
    table = anova_lm(fits.fit(model="large"), typ=2)
    assert table.loc["pos", ["df", "F"]].tolist() == pytest.approx(
        [3, fits.anova().f.item()]
    )
    if "hc3" not in options:
        assert anova_lm(fits.fit(model="large")).F["pos"] == pytest.approx(
            table.F["pos"]
        )


def test_crossed_factors_are_coded_as_in_r(regress):
    assert regress(
        "Umid ~ clust:poly + pos:poly"
    ).glance().r_squared.item() == pytest.approx(0.185, abs=5e-4)


@pytest.mark.parametrize("family", FAMILIES[1:])
def test_a_share_is_predicted_within_0_and_1(regress, family):
    new = pd.DataFrame({"clust": [-50, -2, 0.5, 3, 50]})
    limits = regress("gold ~ clust", family=family).predict(new)[
        ["pred_low", "predicted", "pred_high"]
    ]
    assert (np.diff(np.column_stack([np.zeros(5), limits, np.ones(5)])) >= 0).all()


def test_least_squares_warns_when_it_predicts_an_impossible_share(sep, umid):
    new = sep.dropna(subset="value").head(1).assign(value=-1.0)
    with pytest.warns(
        ClusterabilityWarning, match="outside 0 to 1|extrapolates"
    ) as caught:
        assert analysis.predict(new, sep, umid).predicted.item() < 0
    assert any("family beta" in str(warning.message) for warning in caught)
    assert 0 < analysis.predict(new, sep, umid, family="beta").predicted.item() < 0.1


def test_a_lemma_that_cannot_be_predicted_says_why(regress):
    new = pd.DataFrame({"clust": [0.5, np.nan, -1, 0.5], "pos": ["n", "n", "n", "x"]})
    found = regress("gold ~ log(clust) + pos").predict(new)
    assert found.predicted.isna().tolist() == [False, True, True, True]
    assert (
        "no clust" in found.note[1]
        and "undefined" in found.note[2]
        and "level is new" in found.note[3]
    )


@pytest.mark.parametrize("family", FAMILIES[1:])
def test_leaving_one_out_is_close_to_refitting(sep, umid, family):
    formulas = ["gold ~ clust * poly"]
    rows = analysis.regress(sep, umid, formulas, family=family).augment()
    # Each gold standard lacks one of the lemmas.
    without = {lemma: umid.Umid.mask(umid.lemma == lemma) for lemma in rows.lemma}
    gold = umid[["lemma"]].assign(**without)
    refits = analysis.regress(sep, gold, formulas, family=family)
    exact = refits.predict(sep).query("gold == lemma").predicted
    np.testing.assert_allclose(rows.loo_fitted, exact, atol=2e-3)


def test_aic_compares_only_models_of_one_response_family_and_weighting(regress):
    kinds = [
        {},
        {"family": "beta"},
        {"weights": "ratings"},
        {"family": "beta", "weights": "ratings"},
    ]
    formulas = [
        {"formula": text, **kind}
        for kind in kinds
        for text in ("gold ~ clust", "gold ~ clust + poly")
    ]
    fits = regress(*formulas, {"formula": "gold ~ clust", "family": "quasibinomial"})
    glance = fits.glance()
    assert glance.groupby(
        ["family", "weighted_by"]
    ).weight.sum().tolist() == pytest.approx([1, 1, 1, 1, 0])
    assert glance.aic.isna().tolist() == [False] * 8 + [True] and len(fits.anova()) == 4
    assert "scaled to a mean of 1" in glance.note[7]


def test_a_model_without_an_aic_costs_the_others_no_lemma(regress):
    fits = regress(
        "gold ~ clust", {"formula": "gold ~ log(poly - 2)", "family": "quasibinomial"}
    )
    assert (
        fits.glance()[["n", "n_aic"]].values.tolist() == [[40, 40], [27, 0]]
        and fits.exclusions().empty
    )


def test_weights_that_differ_by_measure_keep_the_measures_apart(stored, umid):
    table = stored.query("metric == 'SEP'")
    assert (
        analysis.regress(table, umid, ["gold ~ clust"], weights="poly")
        .glance()
        .delta_aic
        == 0
    ).all()


@pytest.mark.parametrize(
    ("named", "wins"), [("Umid ~ SEP_CLLS + Uiaa", True), ("Umid ~ SEP_LEXSUB", False)]
)
def test_a_model_of_named_variables_competes_for_bold_with_every_set(
    stored, usim, named, wins
):
    table = stored.query("metric in ['SEP', 'VR']")
    glance = analysis.regress(table, usim, ["Umid ~ clust * poly", named]).glance()
    own, others = glance.iloc[-1], glance[:-1]
    assert own.p_value < 0.05 and (own.aic < others.aic.min()) == wins
    assert own.best == wins and others.best.any() != wins


def test_holm_adjusts_within_each_gold_standard(sep, usim):
    for _, rows in analysis.regress(sep, usim).glance().groupby("gold"):
        np.testing.assert_allclose(
            rows.p_holm, multipletests(rows.p_value, method="holm")[1]
        )


@pytest.mark.parametrize(
    ("formula", "options", "reason"),
    [
        ("I(10 * gold) ~ clust", {"family": "beta"}, "runs from 1.7 to 7.3"),
        ("gold - 0.5 ~ clust", {"family": "quasibinomial"}, "needs 0 to 1"),
        (
            "gold ~ clust",
            {"weights": "ratings - 50"},
            "weight is negative for account.n",
        ),
        ("gold ~ clust", {"weights": "gappy"}, "weight is missing for account.n"),
        ("gold ~ clust", {"weights": "1 / (poly - 2)"}, "weight is infinite"),
        ("I(gold > 0.45) ~ Umid", {"family": "quasibinomial"}, "does not converge"),
        ("gold ~ qlogis(Umid)", {"family": "beta"}, "does not converge"),
        (
            "gold ~ factor(clust) * pos",
            {"family": "beta"},
            "160 coefficients for 40 lemmas",
        ),
        ("gold ~ (1 | clust)", {}, "40 random effects for 40 lemmas"),
        ("gold ~ pos + (1 | pos)", {}, "already account for the groups"),
        ("gold ~ clust + (1 | I(poly > 1))", {}, "one level"),
    ],
)
def test_bad_input_gives_a_row_of_gaps_in_every_verb(regress, formula, options, reason):
    with pytest.warns(ClusterabilityWarning, match=reason):
        fits = regress(formula, **options)
    assert fits.glance()[["statistic", "aic", "r_squared"]].isna().all(axis=None)
    assert fits.augment().empty and fits.anova().empty
    for table in (fits.glance(), fits.tidy(), fits.predict(NEW.assign(Umid=0.5))):
        assert reason in table.note[0]


def test_a_mixed_model_reports_few_groups_and_a_variance_of_0(regress):
    tidy = regress("gold ~ clust + (1 | I(rank(Umid - clust / 2) %% 2))").tidy()
    assert "too few groups" in tidy.note[0] and "singular fit" in tidy.note[0]
    assert tidy.estimate.iloc[-1] == 0
    assert tidy.estimate[:2].tolist() == pytest.approx(
        regress("gold ~ clust").tidy().estimate.tolist()
    )
    with pytest.raises(ClusterabilityError, match="no random effects"):
        regress("gold ~ clust + (1 | pos)", family="beta")


def test_auxiliary_columns_are_variables_and_never_responses(sep, umid, write):
    table = umid.assign(se=0.02 + umid.index % 5 / 100)[["lemma", "se", "Umid"]]
    gold = data.read_gold(write("gold.csv", table.to_csv(index=False)), extra=["se"])
    fits = analysis.regress(sep, gold, ["gold ~ clust"], weights="1 / se^2")
    both = table.merge(sep)
    line = np.polyfit(both.value, both.Umid, 1, w=1 / both.se)
    assert fits.tidy().estimate.tolist() == pytest.approx(line[::-1])
    found = analysis.predict(
        sep[sep.lemma == "call.v"], sep, gold, weights="1 / se^2"
    ).iloc[0]
    assert (found.gold, found.predicted) == (
        "Umid",
        pytest.approx(np.polyval(line, found.value)),
    )
    assert set(analysis.sensitivity(sep, gold, ["gold ~ clust + se"]).gold) == {"Umid"}


def test_a_gold_standard_may_have_any_name_that_we_use(sep, umid, regress):
    names = [
        "gold",
        "clust",
        "poly",
        "n",
        "pos",
        "value",
        "k",
        "SEP",
        "SEP_LEXSUB",
        "k_SEP_LEXSUB",
        "metric",
    ]
    names += [
        "substitute_set",
        "dataset",
        "model",
        "term",
        "weight",
        "offset",
        "Intercept",
        "(Intercept)",
    ]
    names += [
        "y",
        "index",
        "note",
        "all",
        "T",
        "TRUE",
        "NA",
        "log",
        "I",
        "family",
        "best",
        "lemma_dataset",
    ]
    gold = umid[["lemma"]].assign(
        **{name: umid.Umid + place for place, name in enumerate(names)}
    )
    tidy = analysis.regress(sep, gold, ["gold ~ clust + poly"]).tidy()
    expected = regress("gold ~ clust + poly").tidy().estimate.to_numpy()
    assert tidy.gold.unique().tolist() == names
    for place, name in enumerate(names):
        assert tidy.estimate[tidy.gold == name].tolist() == pytest.approx(
            np.add(expected, [place, 0, 0])
        )


def test_a_column_with_one_of_our_names_is_renamed_aloud_or_refused(sep, umid):
    with pytest.warns(ClusterabilityWarning, match="called n_gold"):
        gold = umid.rename(columns={"Umid": "n"})
        frame = reports.Study(measurements=sep, gold=gold).model_frame()
    assert frame.n_gold.dropna().tolist() == umid.Umid.tolist() and frame.n.max() == 10
    with pytest.raises(ClusterabilityError, match="poly_covariate"):
        analysis.regress(sep, umid, covariates=umid.rename(columns={"Umid": "poly"}))
