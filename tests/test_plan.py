"""Plans, against the analysis of variance and simulations with a known truth."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from clusterability import analysis, data, reports
from clusterability.analysis.gold.planning import DWUG_EN, TESTS_PER_MEASURE
from clusterability.analysis.gold.variance import components
from clusterability.data import ClusterabilityError, ClusterabilityWarning

CALIBRATION = Path(__file__).parent.parent / "benchmarks/calibration"
VARIANCES = ["var_lemma", "var_item", "var_annotator", "var_residual"]


@pytest.fixture
def simulation(monkeypatch):
    monkeypatch.syspath_prepend(CALIBRATION)
    return runpy.run_path(str(CALIBRATION / "gold.py"))


def ratings(is_mid_range):
    """From an array by lemma, pair and annotator."""
    lemma, pair, annotator = np.indices(is_mid_range.shape).reshape(3, -1)
    return pd.DataFrame(
        {
            "lemma": [f"w{n}" for n in lemma],
            "instance1": 2 * pair,
            "instance2": 2 * pair + 1,
            "annotator": annotator,
            "judgment": np.where(is_mid_range.ravel(), 2, 5),
        }
    )


def test_the_variances_against_the_analysis_of_variance():
    random = np.random.default_rng(0)
    lemmas, pairs, annotators = shape = (30, 12, 3)
    effects = [(30, 1, 1), (30, 12, 1), (30, 1, 3), (1, 1, 3)]
    y = random.random(shape) < 0.5 + sum(random.normal(0, 0.15, s) for s in effects)
    cell = y.mean(1, keepdims=True)
    item = y.mean(2, keepdims=True)
    lemma = y.mean((1, 2), keepdims=True)
    interaction = cell - lemma - y.mean((0, 1)) + y.mean()

    within_df = lemmas * (pairs - 1)
    residual = ((y - cell - item + lemma) ** 2).sum() / (within_df * (annotators - 1))
    of_items = annotators * ((item - lemma) ** 2).sum() / within_df
    of_leanings = pairs * (interaction**2).sum() / ((lemmas - 1) * (annotators - 1))
    of_lemmas = pairs * annotators * lemma.var(ddof=1)
    expected = [
        (of_lemmas - of_items - of_leanings + residual) / (pairs * annotators),
        (of_items - residual) / annotators,
        (of_leanings - residual) / pairs,
        residual,
    ]
    np.testing.assert_allclose(analysis.plan(ratings(y))[VARIANCES].iloc[0], expected)


@pytest.mark.slow
def test_a_plan_against_repeating_the_design_and_searching_all_designs(simulation):
    random = np.random.default_rng(0)
    population = simulation["POPULATIONS"]["usual"]
    mean, lemma_sd, pair_sd, annotator_sd = population
    lemma = random.normal(mean, lemma_sd, (20_000, 1, 1))

    def umid():
        pair = random.normal(0, pair_sd, (len(lemma), 5, 1))
        leaning = random.normal(0, annotator_sd, (len(lemma), 1, 3))
        noise = random.normal(size=(len(lemma), 5, 3))
        return (lemma + pair + leaning + noise > 0).mean((1, 2))

    repeated = np.corrcoef(umid(), umid())[0, 1]
    truth = simulation["true_reliability"](population, 5, 3)
    assert truth == pytest.approx(repeated, abs=0.015)

    pilot = simulation["pilot"](random, (3000, 10, 2), population)
    plan = analysis.plan(
        pilot, pairs=range(1, 31), annotators=range(1, 9), reliability=0.7
    )
    row = plan.query("pairs == 5 and annotators == 3").iloc[0]
    assert row.reliability == pytest.approx(repeated, abs=0.04)
    assert row.conf_low < row.reliability < row.conf_high
    assert plan[plan.cheapest].ratings.item() == plan[plan.meets].ratings.min()
    assert plan[plan.cheapest].meets.item()


@pytest.mark.slow
def test_the_recommended_design_reaches_the_goal_after_most_pilots(simulation):
    random = np.random.default_rng(0)
    population = simulation["POPULATIONS"]["usual"]
    truths = simulation["recommended_designs"](random, 200, (40, 10, 2), population)
    assert len(truths) > 150
    assert 0.7 < np.mean(truths >= 0.8) < 0.9


def test_one_annotator_says_nothing_of_others(run, write):
    random = np.random.default_rng(0)
    pilot = ratings(random.random((20, 10, 1)) < random.beta(2, 2, (20, 1, 1)))
    plan = analysis.plan(pilot)
    assert set(plan.repeated_by) == {"the same annotator"}
    assert plan.reliability.max() > 0.9
    assert not plan[["meets", "cheapest"]].any(axis=None)
    assert plan[["assurance", "lemmas", "total"]].isna().all(axis=None)
    (axes,) = reports.plan_figure(plan).axes
    assert "the same annotator" in axes.get_ylabel()

    run("plan", write("pilot.csv", pilot.to_csv(index=False)), "-o", "plan.md")
    saved = Path("plan.md").read_text("utf-8")
    assert "Umid with the same annotator" in saved
    assert "**" not in saved


def test_unnamed_annotators_say_nothing_of_others():
    random = np.random.default_rng(0)
    pilot = ratings(random.random((20, 10, 2)) < random.beta(2, 2, (20, 1, 1)))
    lists = pilot.groupby(["lemma", "instance1", "instance2"]).judgment.agg(
        lambda values: str(values.tolist())
    )
    unnamed = analysis.plan(lists.reset_index(name="judgments"))
    assert set(unnamed.repeated_by) == {"the same annotators"}
    assert set(analysis.plan(pilot).repeated_by) == {"other annotators"}


@pytest.mark.parametrize("measures", [1, 10])
@pytest.mark.slow
def test_so_many_lemmas_have_that_power_in_a_joint_test(measures):
    row = analysis.plan(rho=0.6, measures=measures).iloc[-1]
    n = row.lemmas
    random = np.random.default_rng(0)
    # Pearson's r for that Spearman's rho.
    r = 2 * np.sin(np.pi * row.observed_rho / 6)
    k, measure, noise = random.normal(size=(3, 2000, n))
    gold = r * measure + np.sqrt(1 - r**2) * noise

    def residuals(values):
        ranks = stats.zscore(stats.rankdata(values, axis=1), axis=1)
        control = stats.zscore(stats.rankdata(k, axis=1), axis=1)
        slope = (ranks * control).mean(axis=1, keepdims=True)
        return stats.zscore(ranks - slope * control, axis=1)

    partial = (residuals(gold) * residuals(measure + 0.3 * k)).mean(axis=1)
    # The largest |rho| of shuffled gold, over so many independent tests.
    unrelated = residuals(random.normal(size=(2000, n)))[: TESTS_PER_MEASURE * measures]
    shuffled = abs(residuals(random.permuted(gold, axis=1)) @ unrelated.T) / n
    critical = np.quantile(shuffled.max(axis=1), 0.95)
    assert (abs(partial) > critical).mean() == pytest.approx(0.8, abs=0.04)


@pytest.mark.slow
def test_the_papers_joint_test_is_as_strict_as_a_plan_assumes():
    findings = reports.Study("paper").findings
    claim = findings.query("substitute_set == 'LEXSUB' and metric == 'SEP'").iloc[0]
    df = 40 - 3
    p_value = 2 * stats.t.sf(claim.rho * np.sqrt(df / (1 - claim.rho**2)), df)
    sidak = 1 - (1 - p_value) ** (TESTS_PER_MEASURE * 10)
    assert claim.p_adjusted == pytest.approx(sidak, rel=0.2)


def test_plans_that_cannot_be_made(run):
    with pytest.raises(ClusterabilityError, match="no more than chance"):
        analysis.plan(ratings(np.zeros((9, 10, 2), dtype=bool)))
    with pytest.raises(ClusterabilityError, match="4 lemmas"):
        analysis.plan(ratings(np.random.default_rng(0).random((4, 10, 2)) < 0.5))
    assert "No design" in run("plan", "--reliability", 0.999).err
    assert "The rho is 2" in run("plan", "--rho", 2, status=2).err
    assert "whole numbers of pairs" in run("plan", "--pairs", 0, status=2).err
    assert "whole numbers of measures" in run("plan", "--measures", 0, status=2).err


@pytest.mark.slow
def test_plans_from_the_corpora(corpora):
    derived = components(data.read_judgments(corpora / "dwug_en"))
    for name, digits in (
        ("estimates", 5),
        ("mean_square_weights", 5),
        ("degrees_of_freedom", 0),
    ):
        stored = getattr(DWUG_EN, name)
        np.testing.assert_allclose(getattr(derived, name).round(digits), stored)
    with pytest.warns(ClusterabilityWarning, match="as many annotators as now, 8"):
        assert set(analysis.plan(corpora / "wssim2/wsbest").gold) == {"Uiaa"}
