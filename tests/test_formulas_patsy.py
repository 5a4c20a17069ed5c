"""patsy's spellings against plain patsy, and patsy's part in our own designs."""

import builtins
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.anova import anova_lm

from clusterability import analysis, data
from clusterability.analysis.frame import model_frame
from clusterability.data import ClusterabilityError

CONTRASTS = [
    'C(pos, Treatment("v"))',
    "C(pos, Treatment(reference='v')) * clust",
    "C(pos, Treatment)",
    "C(pos, Treatment(1))",
    "C(pos, contrast=Treatment(-1))",
    "C(pos, Sum)",
    "C(pos, Sum()) + clust",
    'C(pos, Sum(omit="n"))',
    'C(pos, Sum("n"), levels=["v", "n", "a", "r"])',
    "C(pos, Sum) - 1",
    "C(group, Sum) * clust",
    "C(pos, Helmert)",
    "C(pos, Poly)",
    "C(group, Poly(scores=[1, 2, 10]))",
    "C(pos, Diff)",
    "0 + C(pos, Diff)",
]
OTHERS = [
    "C(pos)",
    "C(poly, Treatment(3))",
    "C(poly > 3, Treatment(True))",
    'C(pos, levels=["v", "n", "a", "r"])',
    "C(group, Sum, ('west', 'east', 'north'))",
    "center(clust) * center(poly)",
    "standardize(clust)",
    "standardize(clust, ddof=1) + standardize(poly, center=False)",
    "standardize(clust, rescale=False)",
    'Q("age (years)") + I(clust**2)',
    "(clust + poly + count)**2",
    "I((poly > 3) == True) + I(clust * (pos == 'n'))",
    "I((poly > 2) & (clust < 0.7))",
    "I(3 * poly % 4) + I(3 * poly // 4)",
    "np.log(clust) + np.log2(poly) + np.log10(count) + np.log1p(poly)",
    "np.sqrt(poly) + np.exp(clust) + np.expm1(-poly) + np.abs(clust - 0.6)",
    "np.floor(9 * clust) + np.ceil(poly / 2) + np.trunc(poly / 3) + np.sign(poly - 3)",
    "np.sin(np.pi * clust) + np.arctan(poly) + np.arcsinh(count) + np.tanh(clust)",
    "np.round(poly / 20 + 0.05, 1) + np.around(clust, decimals=2)",
    "np.power(clust, 3) + np.square(poly) + np.clip(count, 100, 700)",
    "np.minimum(poly, 4) + np.maximum(clust, 0.6)",
    "np.where(poly > 3, clust, 0) + np.isin(pos, ['n', 'v'])",
    "np.isnan(conc) + np.fmin(conc, 4)",
    "pos.isin(['n']) + register.isna()",
    "bs(clust, df=4)",
    "bs(clust, df=5, include_intercept=True) - 1",
    "bs(clust, knots=(0.55, 0.65), degree=2)",
    "bs(clust, knots=[0.6], degree=1, lower_bound=0, upper_bound=1)",
    "cr(clust, df=4) - 1",
    "cr(clust, df=3, constraints='center') + poly",
    "cr(clust, knots=[0.6], lower_bound=0, upper_bound=1) - 1",
    "cc(clust, df=3, constraints='center')",
]
# Plain patsy computes these summaries afresh on new lemmas, so only the fits compare.
SUMMARIES = [
    "I((clust - np.mean(clust)) / np.std(clust)) + I(poly / np.var(poly))",
    "I((clust - clust.mean()) / clust.std()) + I(poly / poly.max())",
    "I(clust > np.median(clust)) + I(count > np.quantile(count, q=0.8))",
    "np.where(np.isnan(conc), np.nanmean(conc), conc)",
    "np.where(conc.isna(), conc.median(), conc)",
]


@pytest.fixture(scope="module")
def covariates():
    folder = Path(__file__).parent / "r"
    table = data.read_covariates(folder / "covariates.csv")
    return table.merge(data.read_covariates(folder / "gaps.csv"))


@pytest.fixture(scope="module")
def frame(sep, usim, covariates):
    measured = sep.rename(columns={"value": "clust", "k": "poly"})
    table = usim.merge(covariates).merge(measured[["lemma", "clust", "poly"]])
    return table.assign(pos=table.lemma.str[-1], poly=table.poly.astype(float))


@pytest.fixture(scope="module")
def regress(sep, usim, covariates):
    frame = model_frame(sep, usim[["lemma", "Umid"]], covariates=covariates)

    def regress(*terms):
        formulas = {text: f"Umid ~ {text}" for text in terms}
        return analysis.regress(frame, formulas=formulas)

    return regress


@pytest.fixture(scope="module")
def fits(regress):
    return regress(*CONTRASTS, *OTHERS, *SUMMARIES)


@pytest.mark.parametrize("terms", CONTRASTS + OTHERS + SUMMARIES)
def test_a_spelling_has_patsys_meaning(fits, frame, terms):
    ours = fits.fit(model=terms)
    theirs = smf.ols(f"Umid ~ {terms}", frame).fit()
    # patsy puts factors before numbers, and R keeps the formula's order.
    assert sorted(ours.params) == pytest.approx(sorted(theirs.params), rel=1e-7)
    if terms in CONTRASTS:
        names = ours.params.index.str.replace("(Intercept)", "Intercept")
        assert set(names) == set(theirs.params.index)
    rows = frame if terms in SUMMARIES else frame.iloc[3:8]
    pd.testing.assert_series_equal(ours.predict(rows), theirs.predict(rows), rtol=1e-7)


def test_a_cubic_regression_spline_gives_way_to_the_intercept(regress, frame):
    row = regress("cr(clust, df=4)").glance().iloc[0]
    theirs = smf.ols("Umid ~ cr(clust, df=3, constraints='center')", frame).fit()
    assert row.f == pytest.approx(theirs.fvalue)
    assert "no coefficient for cr(clust, df=4)4" in row.note


def test_both_spellings_of_a_response_are_one_response(sep, usim):
    formulas = ["log(Umid) ~ clust", "np.log(Umid) ~ clust + poly"]
    assert len(analysis.regress(sep, usim, formulas).anova()) == 1


def test_an_absent_reference_level_is_a_gap_with_its_reason(regress):
    row = regress('C(pos, Treatment("verb"))').glance().iloc[0]
    assert np.isnan(row.f)
    assert "'verb' not found; the lemmas have a, n, r, v" in row.note


def test_an_empty_cell_has_no_coefficient_and_no_prediction(regress, frame):
    results = regress("pos * group").fit()
    means = frame.groupby(["pos", "group"]).Umid.mean()
    new = pd.DataFrame({"pos": ["r", "r", "x"], "group": ["west", "east", "west"]})
    expected = [means["r", "west"], np.nan, np.nan]
    assert results.predict(new).tolist() == pytest.approx(expected, nan_ok=True)
    additive = smf.ols("Umid ~ pos + group", frame).fit()
    for kind in (1, 2):
        table = anova_lm(results, typ=kind)
        assert table.df.to_dict() == {
            "pos": 3,
            "group": 2,
            "pos:group": 5,
            "Residual": 29,
        }
        assert table.sum_sq["group"] == pytest.approx(
            anova_lm(additive).sum_sq["group"]
        )


def test_two_columns_of_one_name_are_a_gap(sep, usim, covariates):
    clashing = covariates.assign(posn=covariates["count"])
    fits = analysis.regress(sep, usim, ["Umid ~ pos + posn"], covariates=clashing)
    assert "rename a variable" in fits.glance().note.item()


@pytest.mark.parametrize(
    "terms",
    [
        "I(open(PATH, 'w').write('x') + clust)",
        "np.save(PATH, clust)",
        "I(clust.to_csv(PATH))",
        "I(np.log(clust).to_csv(PATH))",
        "C(pos, open(PATH, 'w'))",
        "C(pos, Treatment(open(PATH, 'w')))",
        "C(pos, levels=[open(PATH, 'w')])",
        "C(pos, dmatrix)",
        "Q(open(PATH, 'w'))",
        "I((lambda: open(PATH, 'w'))())",
        "I(f\"{open(PATH, 'w')}\")",
        "I(eval(\"open(PATH, 'w')\"))",
    ],
)
def test_python_is_refused_and_not_run(regress, tmp_path, monkeypatch, terms):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ClusterabilityError):
        regress(terms.replace("PATH", "'written'"))
    assert not list(tmp_path.iterdir())


def test_no_part_of_a_formula_is_compiled(regress, frame, monkeypatch):
    sources = []
    original = builtins.compile

    def recording(source, *arguments, **options):
        sources.append(str(source))
        return original(source, *arguments, **options)

    monkeypatch.setattr(builtins, "compile", recording)
    terms = "np.log(clust + 0.125) + C(pos, Sum)"
    results = pickle.loads(pickle.dumps(regress(terms).fit()))
    assert results.predict(frame).notna().all()
    assert not any("clust + 0.125" in source for source in sources)
    # Plain patsy does compile it, so this test would notice.
    smf.ols(f"Umid ~ {terms}", frame)
    assert any("clust + 0.125" in source for source in sources)
