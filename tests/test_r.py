"""Our least-squares fits against R's, which tests/r/expected.R wrote."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from clusterability import analysis, data

R = Path(__file__).parent / "r"
FORMULAS = (R / "formulas.txt").read_text().splitlines()
WITH_GAPS = (R / "gaps.txt").read_text().splitlines()


@cache
def read(name):
    return pd.read_csv(R / f"{name}.csv")


@cache
def by_formula(name):
    return dict(iter(read(name).groupby("formula")))


def expected(name, formula=None):
    return read(name) if formula is None else by_formula(name)[formula]


def agree(ours, theirs):
    theirs = theirs.select_dtypes("number")
    np.testing.assert_allclose(
        ours[theirs.columns].to_numpy(float),
        theirs.to_numpy(float),
        rtol=1e-8,
        atol=1e-12,
        err_msg=str(list(theirs)),
    )


def bare(terms):
    """A term is named as it was typed, where R respells it."""
    for typed, respelt in {" ": "", "'": '"', "1e-2": "0.01", "2L": "2"}.items():
        terms = terms.str.replace(typed, respelt)
    return terms.tolist()


@pytest.fixture(scope="module")
def regress(stored, sep, usim):
    """R's `clust` is LEXSUB's SEP. The other measures are covariates here."""
    ratios = stored.query("selected and metric == 'VR'")
    ratios = ratios.pivot(index="lemma", columns="substitute_set", values="value")
    covariates = (
        data.read_covariates(R / "covariates.csv")
        .merge(data.read_covariates(R / "gaps.csv"))
        .merge(usim[["lemma", "Uiaa"]])
        .join(ratios.add_prefix("VR_"), on="lemma")
    )
    # R was given only the lemmas of the gold standard.
    measurements = sep[sep.lemma.isin(usim.lemma)]
    frame = analysis.model_frame(
        measurements, usim[["lemma", "Umid"]], covariates=covariates
    )

    def regress(formulas, **options):
        named = {text: text for text in formulas}
        return analysis.regress(frame, formulas=named, **options)

    return regress


def by_model(tables):
    return dict(iter(pd.concat(tables).groupby("model")))


@pytest.fixture(scope="module")
def fitted(regress):
    """glance, tidy and robust tidy. For AIC, each batch has the same lemmas."""
    batches = [texts for _, texts in expected("glance").groupby("lemmas").formula]
    plain = [regress(texts, hc3=False) for texts in batches]
    return (
        by_model(fits.glance() for fits in plain),
        by_model(fits.tidy() for fits in plain),
        by_model(regress(texts, hc3=True).tidy() for texts in batches),
    )


def test_there_are_many_formulas():
    assert expected("glance").formula.tolist() == FORMULAS
    assert len(FORMULAS) >= 120


@pytest.mark.parametrize("formula", FORMULAS)
def test_lm_summary_aic_and_bic(fitted, formula):
    glance, tidy, robust = (table[formula] for table in fitted)
    terms = expected("tidy", formula)
    agree(glance, expected("glance", formula))
    assert bare(tidy.term) == bare(terms.term)
    agree(tidy, terms.drop(columns="hc3"))
    np.testing.assert_allclose(robust.std_error, terms.hc3, 1e-8)


@pytest.fixture(scope="module")
def fitted_with_gaps(regress):
    fits = regress(WITH_GAPS)
    return [by_model([table]) for table in (fits.glance(), fits.tidy(), fits.augment())]


@pytest.mark.parametrize("formula", WITH_GAPS)
def test_missing_values_and_rounding(fitted_with_gaps, usim, formula):
    glance, tidy, augment = (table[formula] for table in fitted_with_gaps)
    theirs = expected("gaps-tidy", formula)
    dropped = theirs.dropped.fillna("").iloc[0].split()
    assert set(augment.lemma) == set(usim.lemma) - set(dropped)
    assert bare(tidy.term) == bare(theirs.term)
    agree(tidy, theirs[["estimate", "std_error"]])
    note = glance.note.item()
    assert ("R would use all 40" not in note) == theirs.same_on_all.all()
    assert "undefined" not in note


def test_a_new_lemma_may_lack_what_a_fitted_one_may(regress):
    fits = regress(["gold ~ ifelse(is.na(conc), mean(conc, na.rm = TRUE), conc)"])
    new = pd.DataFrame({"conc": [np.nan, read("gaps").conc.mean()]})
    imputed, at_the_mean = fits.predict(new).predicted
    assert imputed == pytest.approx(at_the_mean)


def test_measures_by_name(stored, usim):
    formula = "Umid ~ SEP_LEXSUB + VR_CLLS + pos"
    agree(
        analysis.regress(stored, usim, [formula]).glance(), expected("glance", formula)
    )


@pytest.mark.parametrize("formula", expected("augment").formula.unique())
def test_influence_and_leaving_one_out(regress, formula):
    fits = regress([formula])
    theirs = expected("augment", formula).sort_values("lemma")
    agree(fits.augment(), theirs)
    observed = (theirs.fitted + theirs.residual).to_numpy()
    press = ((observed - theirs.loo_fitted) ** 2).sum()
    assert fits.glance().loo_r_squared.item() == pytest.approx(
        1 - press / (len(observed) * observed.var())
    )


@pytest.mark.parametrize("row", range(4))
def test_anova(regress, row):
    theirs = expected("anova").iloc[[row]]
    agree(regress([theirs.smaller.item(), theirs.larger.item()]).anova(), theirs)


@pytest.mark.parametrize("formula", expected("predict").formula.unique())
def test_predict(regress, formula):
    theirs = expected("predict", formula)
    ours = regress([formula]).predict(theirs[["lemma", "clust", "poly", "pos"]])
    agree(ours.sort_values("lemma"), theirs[["predicted", "pred_low", "pred_high"]])
