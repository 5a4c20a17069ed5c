"""Fits as a user meets them: statsmodels, prediction, comparisons and bad input."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_1samp
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.multitest import multipletests

from clusterability import analysis, data, reports
from clusterability.analysis.frame import model_frame
from clusterability.analysis.models.regression import overall_tests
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
    frame = model_frame(sep, umid, covariates=covariates)
    return lambda *formulas, **options: analysis.regress(
        frame, formulas=formulas, **options
    )


def test_statsmodels_predicts_through_the_formula(regress):
    results = regress("Umid ~ log(clust) + poly").fit()
    expected = results.params @ [1, np.log(0.5), 4]
    assert expected == pytest.approx(0.405, abs=5e-4)
    for new in (NEW, NEW.assign(Intercept=1), NEW[["poly", "clust"]]):
        assert results.predict(new)[0] == pytest.approx(expected)
    design = pd.DataFrame(results.model.exog, columns=results.params.index)
    fitted = results.predict(design, transform=False)
    assert fitted.tolist() == pytest.approx(results.fittedvalues.tolist())
    with pytest.raises(ClusterabilityError, match="needs the column poly"):
        results.predict(NEW[["clust"]])


@pytest.mark.parametrize("family", FAMILIES)
def test_both_ways_to_predict_agree_and_survive_a_pickle(regress, family):
    fits = regress("gold ~ scale(clust) + poly(poly, 2) + pos", family=family)
    expected = fits.predict(NEW).predicted.tolist()
    restored, results = pickle.loads(pickle.dumps((fits, fits.fit())))
    assert restored.predict(NEW).predicted.tolist() == expected
    assert results.predict(NEW).tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    "options", [{}, {"weights": "ratings", "hc3": False}, {"hc3": True}]
)
def test_anova_lm_tests_whole_terms(regress, options):
    fits = regress("small = gold ~ clust", "large = gold ~ clust + pos", **options)
    table = anova_lm(fits.fit(model="large"), typ=2)
    assert table.loc["pos", ["df", "F"]].tolist() == pytest.approx(
        [3, fits.anova().f.item()]
    )
    if not options.get("hc3"):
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
    result = regress("gold ~ log(clust) + pos").predict(new)
    assert result.predicted.isna().tolist() == [False, True, True, True]
    assert (
        "no clust" in result.note[1]
        and "undefined" in result.note[2]
        and "level is new" in result.note[3]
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
    row = glance.iloc[-1]
    others = glance[:-1]
    assert row.p_value < 0.05 and (row.aic < others.aic.min()) == wins
    assert row.best == wins and others.best.any() != wins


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
        ("gold ~ clust", {"family": "binomial"}, "use quasibinomial or beta"),
        ("I(gold > 0.45) ~ Umid", {"family": "binomial"}, "does not converge"),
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
    predicted = fits.predict(NEW.assign(Umid=0.5))
    for table in (fits.glance(), fits.tidy(), fits.terms(), predicted):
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
    result = analysis.predict(
        sep[sep.lemma == "call.v"], sep, gold, weights="1 / se^2"
    ).iloc[0]
    assert (result.gold, result.predicted) == (
        "Umid",
        pytest.approx(np.polyval(line, result.value)),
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
    gold = umid.rename(columns={"Umid": "n"})
    with pytest.warns(ClusterabilityWarning, match="called n_gold"):
        analysis.regress(sep, gold, ["gold ~ clust + n"])
    frame = reports.Study(measurements=sep, gold=gold).model_frame()
    assert frame.n_gold.dropna().tolist() == umid.Umid.tolist() and frame.n.max() == 10
    with pytest.raises(ClusterabilityError, match="poly_covariate"):
        analysis.regress(sep, umid, covariates=umid.rename(columns={"Umid": "poly"}))


def test_fit_is_the_object_that_holds_the_model(regress):
    for family in ("gaussian", "quasibinomial"):
        fits = regress("gold ~ clust + pos", family=family)
        before = fits.terms()
        assert fits.fit() is fits.fit()
        assert fits.fit().params.tolist() == fits.tidy().estimate.tolist()
        assert fits.fit().fittedvalues.index.tolist() == fits.augment().lemma.tolist()
        assert "clust" in str(fits.fit().summary())
        assert fits.terms().equals(before)


def test_a_changed_table_does_not_change_the_next(regress):
    fits = regress("gold ~ clust")
    table = fits.glance()
    table["n"] = 0
    assert fits.glance().n.item() == 40


def test_a_gold_standard_is_no_response_where_it_explains_or_weighs(sep, usim):
    glance = analysis.regress(sep, usim, ["gold ~ clust", "gold ~ Uiaa"]).glance()
    assert glance[["gold", "model"]].values.tolist() == [
        ["Umid", "clust"],
        ["Umid", "Uiaa"],
        ["Uiaa", "clust"],
    ]
    for options in ({"weights": "Uiaa"}, {"weights": "1 / Uiaa^2"}, {"se": "Uiaa"}):
        assert set(analysis.regress(sep, usim, **options).glance().gold) == {"Umid"}


@pytest.mark.parametrize("family", FAMILIES)
def test_weighted_fits_are_robust_unless_told_otherwise(regress, family):
    options = {"family": family, "weights": "ratings"}
    default = regress("gold ~ clust", **options).tidy()
    as_in_r = regress("gold ~ clust", hc3=True, **options).tidy()
    with pytest.warns(ClusterabilityWarning, match="exact precisions"):
        classical = regress("gold ~ clust", hc3=False, **options).tidy()
    assert default.std_error.equals(as_in_r.std_error)
    assert (default.p_value > as_in_r.p_value).all()
    assert [table.errors[0] for table in (default, classical)] == ["HC3", ""]
    assert "too small unless" in reports.as_table(classical).footnote()
    assert "effective" in reports.as_table(default).footnote()
    assert regress("gold ~ clust", family=family).tidy().errors[0] == ""


def test_a_large_weight_does_not_narrow_a_prediction_past_the_evidence(regress):
    new = pd.DataFrame({"clust": 0.6, "ratings": [5, 10_000, 1_000_000]})
    predicted = regress("gold ~ clust", weights="ratings").predict(new)
    plain = regress("gold ~ clust").predict(new)
    ratios = (predicted.pred_high - predicted.pred_low) / (
        plain.pred_high - plain.pred_low
    )
    assert ratios[0] > 2
    assert ratios[1:].tolist() == pytest.approx([1, 1], abs=0.02)


@pytest.mark.parametrize("hc3", [None, True])
@pytest.mark.parametrize("formula", ["gold ~ clust * poly", "gold ~ clust + (1 | pos)"])
def test_sensitivity_leaves_each_lemma_out_as_a_refit_would(sep, umid, formula, hc3):
    gold = umid.head(14)
    frame = model_frame(sep, gold)
    tests = overall_tests(frame, [formula], leave_out=True, hc3=hc3).set_index("lemma")
    for lemma in ("", "call.v", "field.n"):
        fits = analysis.regress(sep, gold[gold.lemma != lemma], [formula], hc3=hc3)
        assert tests.p_value[lemma] == pytest.approx(fits.glance().p_value.item(), 1e-5)


@pytest.mark.parametrize(
    ("error", "reason"), [(0, "is 0"), (np.nan, "is missing"), (-1, "is negative")]
)
def test_a_faulty_standard_error_gives_a_gap(sep, umid, error, reason):
    gold = umid.assign(Umid_se=np.where(umid.lemma == "call.v", error, 0.05))
    with pytest.warns(ClusterabilityWarning, match=f"error {reason} for call.v"):
        fits = analysis.regress(sep, gold, ["gold ~ clust"], se="Umid_se")
    for table in (fits.glance(), fits.tidy(), fits.terms(), fits.slopes()):
        assert np.isnan(table.p_value.item()) and reason in table.note.item()


def test_standard_errors_serve_only_their_own_gold_standard(sep, usim):
    gold = usim.assign(Umid_se=0.01)
    fits = analysis.regress(sep, gold, ["gold ~ clust"], se="Umid_se")
    plain = analysis.regress(sep, gold, ["Umid ~ clust"]).glance()
    row = fits.glance().squeeze()
    assert (row.gold, row.errors) == ("Umid", "Knapp-Hartung")
    # With equal errors, a meta-regression is least squares.
    assert row.p_value == pytest.approx(plain.p_value.item())
    assert row.tau2 == pytest.approx(plain.sigma.item() ** 2 - 0.01**2)
    with pytest.raises(ClusterabilityError, match="errors of Umid"):
        analysis.regress(sep, gold, ["Uiaa ~ clust"], se="Umid_se")


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("gold ~ clust", {"se": "gappy", "weights": "n"}, "Give one of them"),
        ("gold ~ clust", {"se": "gappy", "family": "beta"}, "family gaussian"),
        ("gold ~ clust + (1 | pos)", {"se": "gappy"}, "no random effects"),
        ("gold ~ clust", {"se": "gapy"}, "Did you mean 'gappy'"),
        ("gold ~ clust", {"se": "pos"}, "must be numbers"),
        ("I(gold > 0.45) ~ clust", {"family": "beta"}, "family binomial"),
    ],
)
def test_settings_that_do_not_go_together_are_refused(
    regress, formula, options, message
):
    with pytest.raises(ClusterabilityError, match=message):
        regress(formula, **options)


def test_a_formula_may_replace_the_usual_weights_by_standard_errors(regress):
    fits = regress("gold ~ clust", {"formula": "gold ~ clust", "se": "n"}, weights="n")
    assert fits.glance().errors.tolist() == ["HC3", "Knapp-Hartung"]
    assert fits.anova().empty


def test_a_true_or_false_gold_standard_costs_a_beta_run_only_its_own_rows(sep, umid):
    gold = umid.assign(graded=1.0 * (umid.Umid > 0.45))
    glance = analysis.regress(sep, gold, ["gold ~ clust"], family="beta").glance()
    assert glance.p_value.isna().tolist() == [False, True]
    assert "family binomial" in glance.note[1]


def test_five_balanced_groups_give_a_random_slope_four_degrees_of_freedom():
    random = np.random.default_rng(1)
    group = np.repeat(list("abcde"), 8)
    clust = np.tile(np.linspace(-1, 1, 8), 5)
    levels, slopes = random.normal(0.5, 1, (2, 5)).repeat(8, axis=1)
    y = levels + slopes * clust + random.normal(0, 0.2, 40)
    table = pd.DataFrame({"lemma": [f"w{n:02}" for n in range(40)], "group": group})
    measured = table.assign(
        substitute_set="A", metric="SEP", k=2, n=10, selected=True, value=clust
    )
    fits = analysis.regress(
        measured,
        table[["lemma"]].assign(y=y),
        ["y ~ clust + (clust | group)"],
        covariates=table,
    )
    # The test is then that of the five groups' own slopes.
    by_group = np.polyfit(clust[:8], y.reshape(5, 8).T, 1)[0]
    row = fits.tidy().iloc[1]
    assert row.df == pytest.approx(4)
    assert row.p_value == pytest.approx(ttest_1samp(by_group, 0).pvalue, 1e-5)


def test_a_small_sample_blames_a_model_only_if_it_lost_lemmas(sep, umid):
    few = umid.head(12)
    with pytest.warns(ClusterabilityWarning, match="Umid has 12 lemmas; below 15"):
        analysis.regress(sep, few)
    with pytest.warns(ClusterabilityWarning, match=r"Fewest lemmas: log\(poly - 2\)"):
        analysis.regress(sep, few, ["gold ~ clust", "gold ~ log(poly - 2)"])
