"""Families, weights and random effects against lm, glm, glmmTMB and lme4, as tests/r/models.R ran them."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from clusterability import analysis

R = Path(__file__).parent / "r"
MODELS = pd.read_csv(R / "models.txt", sep=";", keep_default_na=False).to_dict(
    "records"
)
CASES = pytest.mark.parametrize(
    "case",
    range(1, len(MODELS) + 1),
    ids=[" ".join(model.values()).strip() for model in MODELS],
)
# lm is in closed form and glm converges quadratically. glmmTMB and lme4 stop on a change in the likelihood,
# which fixes the estimates to about half as many digits.
TOLERANCES = {"gaussian": 1e-8, "quasibinomial": 1e-8, "beta": 2e-5, "mixed": 2e-5}


@cache
def read(name):
    return pd.read_csv(R / f"{name}.csv")


def expected(name, case):
    table = read(f"models-{name}")
    return table[table.case == case].drop(columns="case")


def measurements(table):
    rows = table.rename(columns={"clust": "value", "poly": "k"})[
        ["dataset", "lemma", "value", "k"]
    ]
    return rows.assign(substitute_set="A", metric="SEP", selected=True, n=10)


def covariates(table):
    return table[["dataset", "lemma", "ratings", "se", "batch"]]


@cache
def fit(*formulas, family, weights, hc3=False):
    # R fitted all 96 lemmas. Naming `dataset`, if only to remove it, puts the data sets together.
    texts = {text: text.replace("gold", "share") for text in formulas}
    stacked = {
        name: text if "dataset" in text else f"{text} - dataset"
        for name, text in texts.items()
    }
    options = {"family": family, "weights": weights or None, "hc3": hc3}
    table = read("simulated")
    gold = table[["dataset", "lemma", "share", "coarse"]]
    return analysis.regress(
        measurements(table), gold, stacked, covariates=covariates(table), **options
    )


def model(case, **options):
    formula, family, weights = MODELS[case - 1].values()
    return fit(formula, family=family, weights=weights, **options), TOLERANCES[
        "mixed" if "|" in formula else family
    ]


def agree(ours, theirs, tolerance):
    """Where R gave a value. A p-value is compared by its logarithm, and a small number as if 0.1."""
    for column in theirs:
        a, b = (table[column].to_numpy(float) for table in (ours, theirs))
        a, b = a[~np.isnan(b)], b[~np.isnan(b)]
        if column == "p_value":
            a, b = np.log(a), np.log(b)
        np.testing.assert_allclose(a, b, tolerance, tolerance / 10, err_msg=column)


@CASES
def test_glance(case):
    (fits, tolerance), theirs = model(case), expected("glance", case)
    ours = fits.glance().reindex(columns=[*theirs, "note"])
    agree(ours, theirs.drop(columns=["hc3_f", "hc3_p", "singular"]), tolerance)
    assert ours.aic.isna().item() == theirs.aic.isna().item()
    assert ("singular fit" in ours.note.item()) == theirs.singular.item()


@CASES
def test_tidy(case):
    (fits, tolerance), theirs = model(case), expected("tidy", case)
    ours = fits.tidy().set_index("term")
    assert sorted(ours.index) == sorted(theirs.term)
    agree(ours.loc[theirs.term], theirs.drop(columns=["term", "hc3"]), tolerance)


@CASES
def test_augment_and_predict(case):
    (fits, tolerance), new = model(case), read("simulated-new")
    agree(fits.augment().iloc[[0, 29, 59, 95]], expected("augment", case), tolerance)
    agree(fits.predict(new), expected("predict", case), tolerance)


def test_predicting_from_measurements_and_covariates():
    case, new = len(MODELS), read("simulated-new")
    fits, tolerance = model(case)
    agree(
        fits.predict(measurements(new), covariates=covariates(new)),
        expected("predict", case),
        tolerance,
    )


@pytest.mark.parametrize("case", read("models-glance").dropna(subset="hc3_f").case)
def test_hc3_is_in_the_errors_and_the_overall_test(case):
    fits, theirs = model(case, hc3=True)[0], expected("glance", case)
    np.testing.assert_allclose(fits.tidy().std_error, expected("tidy", case).hc3, 1e-8)
    np.testing.assert_allclose(
        fits.glance()[["f", "p_value"]], theirs[["hc3_f", "hc3_p"]], 1e-7
    )
    assert set(fits.glance().errors) == set(fits.tidy().errors) == {"HC3"}
    if "offset" not in MODELS[case - 1]["formula"]:
        np.testing.assert_allclose(fits.fit().bse, expected("tidy", case).hc3, 1e-8)


@pytest.mark.parametrize("row", range(len(read("models-anova"))))
def test_anova(row):
    theirs = read("models-anova").fillna({"weights": ""}).iloc[[row]]
    smaller, larger, family, weights = theirs.iloc[0, :4]
    ours = fit(smaller, larger, family=family, weights=weights).anova()
    agree(
        ours,
        theirs[["statistic", "df", "p_value"]],
        TOLERANCES["mixed" if "|" in larger else family],
    )
    assert ours.test.item() == ("χ²" if theirs.hc3_f.isna().item() else "F")
    if ours.test.item() == "F":
        robust = fit(smaller, larger, family=family, weights=weights, hc3=True).anova()
        np.testing.assert_allclose(
            robust[["f", "p_value"]], theirs[["hc3_f", "hc3_p"]], 1e-8
        )


@pytest.mark.parametrize("family", ["gaussian", "quasibinomial", "beta"])
def test_slopes(family):
    ours = fit("gold ~ clust * poly + pos", family=family, weights="ratings").slopes()
    assert ours.level.tolist() == ["low", "middle", "high"]
    agree(
        ours,
        read("models-slopes").query("family == @family").drop(columns="family"),
        TOLERANCES[family],
    )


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
    own = table[table.dataset == "c"]
    assert fits.fit(dataset="c").params["clust"] == pytest.approx(
        np.polyfit(own.clust, own.share, 1)[0]
    )
    stacked = fits.augment().query("dataset == 'all'")
    assert stacked[["lemma_dataset", "lemma", "observed"]].values.tolist() == (
        table[["dataset", "lemma", "share"]].values.tolist()
    )
    for verb in ("tidy", "anova", "slopes", "exclusions"):
        assert getattr(fits, verb)().columns[0] == "dataset"
    predicted = fits.predict(measurements(read("simulated-new")))
    assert predicted.dataset.tolist() == ["a", "c", "f", "all", "all", "all"]
