"""Our numbers against R's, which tests/r/expected.R wrote."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from clusterability import analysis, data

R = Path(__file__).parent / "r"
FORMULAS = (R / "formulas.txt").read_text().splitlines()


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
    mine = ours[theirs.columns].to_numpy(float)
    np.testing.assert_allclose(
        mine, theirs.to_numpy(float), 1e-8, 1e-12, err_msg=str(list(theirs))
    )


@pytest.fixture(scope="module")
def regress(stored, usim):
    # R's `clust` is LEXSUB's SEP. The other measures are covariates here, under their names as measures.
    table = stored[
        stored.selected & (stored.substitute_set == "LEXSUB") & (stored.metric == "SEP")
    ]
    others = stored[stored.selected & (stored.metric == "VR")].pivot(
        index="lemma", columns="substitute_set"
    )
    covariates = data.read_covariates(R / "covariates.csv").join(
        others["value"].add_prefix("VR_"), on="lemma"
    )
    covariates = covariates.merge(usim[["lemma", "Uiaa"]])
    return lambda formulas, **options: analysis.regress(
        table, usim[["lemma", "Umid"]], formulas, covariates=covariates, **options
    )


@pytest.fixture(scope="module")
def fitted(regress):
    """glance and tidy, plain and with HC3. Formulas with the same gaps run together, for AIC's sake."""
    lemmas = expected("glance").groupby("lemmas").formula
    plain, robust = (
        [regress({text: text for text in texts}, hc3=hc3) for _, texts in lemmas]
        for hc3 in (False, True)
    )
    wanted = [(plain, "glance"), (plain, "tidy"), (robust, "tidy")]
    tables = [pd.concat(getattr(fits, verb)() for fits in run) for run, verb in wanted]
    return [dict(iter(table.groupby("model"))) for table in tables]


def test_there_are_many_formulas():
    assert expected("glance").formula.tolist() == FORMULAS and len(FORMULAS) >= 120


@pytest.mark.parametrize("formula", FORMULAS)
def test_lm_summary_aic_and_bic(fitted, formula):
    glance, tidy, robust = (table[formula] for table in fitted)
    terms = expected("tidy", formula)
    agree(glance, expected("glance", formula))
    assert list(map(bare, tidy.term)) == list(map(bare, terms.term))
    agree(tidy, terms.drop(columns="hc3"))
    np.testing.assert_allclose(robust.std_error, terms.hc3, 1e-8)


def bare(term):
    """A term is named as it was typed, where R respells it."""
    return (
        term.replace(" ", "")
        .replace("'", '"')
        .replace("1e-2", "0.01")
        .replace("2L", "2")
    )


def test_measures_by_name(stored, usim):
    formula = "Umid ~ SEP_LEXSUB + VR_CLLS + pos"
    agree(
        analysis.regress(stored, usim, [formula]).glance(), expected("glance", formula)
    )


@pytest.mark.parametrize("formula", expected("augment").formula.unique())
def test_influence_and_leaving_one_out(regress, formula):
    fits, theirs = regress([formula]), expected("augment", formula).sort_values("lemma")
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
def test_predict(stored, usim, formula):
    theirs = expected("predict", formula)
    new = theirs.rename(columns={"clust": "value", "poly": "k"})[
        ["lemma", "value", "k"]
    ]
    ours = analysis.predict(
        new.assign(metric="SEP", selected=True, n=10), stored, usim, formula=formula
    )
    agree(ours.sort_values("lemma"), theirs[["predicted", "pred_low", "pred_high"]])
