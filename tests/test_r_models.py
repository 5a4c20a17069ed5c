"""Every family against lm, glm, glmmTMB, lme4, pbkrtest, metafor, sandwich and car.

tests/r/models.R wrote their results.
"""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from clusterability import analysis
from clusterability.analysis.frame import model_frame

R = Path(__file__).parent / "r"
MODELS = pd.read_csv(R / "models.txt", sep=";", keep_default_na=False)
CASES = pytest.mark.parametrize(
    "case",
    range(1, len(MODELS) + 1),
    ids=[" ".join(model).strip() for model in MODELS.to_numpy()],
)
HC3 = {"classical": False, "HC3": True, "default": None}
TEST = ["statistic", "df", "df_residual", "p_value"]


@cache
def read(name):
    return pd.read_csv(R / f"{name}.csv")


def expected(name, case):
    table = read(f"models-{name}")
    return table[table.case == case].drop(columns="case")


def measurements(table):
    rows = table.rename(columns={"clust": "value", "poly": "k"})
    rows = rows[["dataset", "lemma", "value", "k"]]
    return rows.assign(substitute_set="A", metric="SEP", selected=True, n=10)


def covariates(table):
    return table[["dataset", "lemma", "ratings", "se", "batch"]]


@cache
def frame():
    table = read("simulated")
    gold = table[["dataset", "lemma", "share", "coarse"]]
    return model_frame(measurements(table), gold, covariates=covariates(table))


@cache
def fit(*formulas, family, weights, se="", errors="classical"):
    # R fitted all 96 lemmas. To name `dataset`, if only to remove it, joins them.
    stacked = {}
    for formula in formulas:
        text = formula.replace("gold", "share")
        stacked[formula] = text if "dataset" in text else f"{text} - dataset"
    options = {"family": family, "weights": weights, "se": se, "hc3": HC3[errors]}
    return analysis.regress(frame(), formulas=stacked, **options)


def tolerance(formula, family, se=""):
    """lm is in closed form, and glm converges quadratically.

    The other fits stop on a change in the likelihood, which fixes the estimates to
    about half as many digits.
    """
    return 2e-5 if "|" in formula or family == "beta" or se else 1e-8


def model(case, errors="classical"):
    formula, family, weights, se = MODELS.iloc[case - 1]
    fits = fit(formula, family=family, weights=weights, se=se, errors=errors)
    return fits, tolerance(formula, family, se)


def agree(ours, theirs, rtol):
    """Where R gave a value, and with a small number counting as 0.1.

    A p is compared by its log. An F or χ² squares the estimates, so its root is.
    """
    for column in theirs:
        known = theirs[column].notna().to_numpy()
        a = ours[column].to_numpy(float)[known]
        b = theirs[column].to_numpy(float)[known]
        if column == "p_value":
            a = np.log(a)
            b = np.log(b)
        if column == "statistic":
            a = np.sqrt(a)
            b = np.sqrt(b)
        np.testing.assert_allclose(a, b, rtol, rtol / 10, err_msg=column)


@CASES
def test_glance(case):
    fits, rtol = model(case)
    theirs = expected("glance", case)
    ours = fits.glance().reindex(columns=[*theirs, "note"])
    agree(ours, theirs.drop(columns="singular"), rtol)
    assert ours.aic.isna().item() == theirs.aic.isna().item()
    assert ("singular fit" in ours.note.item()) == theirs.singular.item()


@CASES
def test_coefficients(case):
    for errors, theirs in expected("tidy", case).groupby("errors"):
        fits, rtol = model(case, errors)
        ours = fits.tidy().set_index("term")
        assert sorted(ours.index) == sorted(theirs.term)
        assert (set(ours.errors) == {"HC3"}) == (errors != "classical")
        agree(ours.loc[theirs.term], theirs.drop(columns=["term", "errors"]), rtol)
        formula, family = MODELS.iloc[case - 1, :2]
        if family != "beta" and "|" not in formula and "offset" not in formula:
            np.testing.assert_allclose(fits.fit().bse, theirs.std_error, rtol)


@CASES
def test_the_overall_test_and_that_of_each_term(case):
    for errors, theirs in expected("tests", case).groupby("errors"):
        fits, rtol = model(case, errors)
        terms = fits.terms()
        assert terms.term.tolist() == theirs.term[1:].tolist()
        ours = pd.concat([fits.glance()[["test", *TEST]], terms[["test", *TEST]]])
        agree(ours, theirs[TEST], rtol)
        assert (ours.test == "χ²").tolist() == theirs.df_residual.isna().tolist()


@CASES
def test_augment_and_predict(case):
    fits, rtol = model(case)
    agree(fits.augment().iloc[[0, 29, 59, 95]], expected("augment", case), rtol)
    agree(fits.predict(read("simulated-new")), expected("predict", case), rtol)


@pytest.mark.parametrize("case", [31, 36])
def test_predicting_from_measurements_and_covariates(case):
    new = read("simulated-new")
    fits, rtol = model(case)
    ours = fits.predict(measurements(new), covariates=covariates(new))
    agree(ours, expected("predict", case), rtol)


@pytest.mark.parametrize("row", range(len(read("models-anova"))))
def test_anova(row):
    theirs = read("models-anova").fillna({"weights": "", "se": ""}).iloc[[row]]
    smaller, larger, family, weights, se, errors = theirs.iloc[0, :6]
    fits = fit(smaller, larger, family=family, weights=weights, se=se, errors=errors)
    ours = fits.anova()
    agree(ours, theirs[TEST], tolerance(larger, family, se))
    assert ours.test.item() == ("χ²" if theirs.df_residual.isna().item() else "F")


@pytest.mark.parametrize("errors", HC3)
@pytest.mark.parametrize("family", ["gaussian", "quasibinomial", "beta"])
def test_slopes(family, errors):
    formula = "gold ~ clust * poly + pos"
    ours = fit(formula, family=family, weights="ratings", errors=errors).slopes()
    assert ours.level.tolist() == ["low", "middle", "high"]
    theirs = read("models-slopes").query("family == @family and errors == @errors")
    agree(ours, theirs.drop(columns=["family", "errors"]), tolerance(formula, family))


def test_the_rows_of_several_data_sets_say_whose_they_are():
    table = read("simulated")
    fits = analysis.regress(
        measurements(table),
        table[["dataset", "lemma", "share"]],
        ["gold ~ clust", "gold ~ clust + dataset"],
    )
    glance = fits.glance()
    assert glance[["dataset", "n"]].values.tolist() == [
        *([name, 16] for name in "abcdef"),
        ["all", 96],
    ]
    assert (glance.delta_aic == 0).all()
    rows = table[table.dataset == "c"]
    slope, _ = np.polyfit(rows.clust, rows.share, 1)
    assert fits.fit(dataset="c").params["clust"] == pytest.approx(slope)
    stacked = fits.augment().query("dataset == 'all'")
    assert stacked[["lemma_dataset", "lemma", "observed"]].values.tolist() == (
        table[["dataset", "lemma", "share"]].values.tolist()
    )
    for verb in ("tidy", "terms", "anova", "slopes", "exclusions"):
        assert getattr(fits, verb)().columns[0] == "dataset"
    predicted = fits.predict(measurements(read("simulated-new")))
    assert predicted.dataset.tolist() == ["a", "c", "f", "all", "all", "all"]
