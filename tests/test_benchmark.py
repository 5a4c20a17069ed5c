"""The benchmark's stored figures, and that each is scored on a language left out."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from sklearn.metrics import roc_auc_score

from clusterability import clustering, data
from clusterability.analysis.models import verdicts
from clusterability.analysis.models.verdicts import BENCHMARK, LANGUAGES, shipped
from clusterability.clustering.standardising import CONTEXT, ENCODERS
from clusterability.data import ClusterabilityError
from clusterability.reports.experiments import (
    benchmark,
    benchmark_appendix,
    benchmark_run,
)


def stored(language):
    measurements, gold = verdicts.stored()
    return (
        measurements[measurements.dataset == language].drop(columns="dataset"),
        gold[gold.dataset == language].set_index("lemma"),
    )


@pytest.fixture(scope="module")
def lemmas():
    measurements, gold = verdicts.stored()
    statistics = verdicts.by_lemma(measurements.query("substitute_set == 'XLMR11'"))
    return statistics.reset_index().merge(gold)


@pytest.fixture(scope="module")
def report(tmp_path_factory, lemmas):
    """With two entries: Umid as a measure, and a copy of the German and Spanish."""
    folder = tmp_path_factory.mktemp("benchmark")
    data.write_csv(
        lemmas[["lemma", "Umid"]].rename(columns={"Umid": "CHEAT"}), folder / "own.csv"
    )
    copy = pd.concat(stored(language)[0] for language in ("German", "Spanish"))
    data.write_csv(
        copy.query("substitute_set == 'XLMR11' and metric.str.startswith('COS')"),
        folder / "copy.csv",
    )
    own = [
        benchmark_run.read_entry(name, folder / f"{name}.csv")
        for name in ("own", "copy")
    ]
    benchmark.benchmark_report(folder / "out", own)
    return folder / "out"


@pytest.mark.slow
def test_each_language_is_scored_by_a_fit_to_the_others(report, lemmas):
    summary = (
        pd.read_csv(report / "benchmark-summary.csv")
        .query("gold == 'alpha' and substitute_set == 'XLMR11'")
        .set_index("dataset")
    )
    for language, own in lemmas.groupby("dataset"):
        fit = smf.ols("alpha ~ COS * COSSD", lemmas[lemmas.dataset != language]).fit()
        assert summary.rho[language] == pytest.approx(
            fit.predict(own).corr(own.alpha, "spearman")
        )
    assert summary.rho["mean"] == pytest.approx(summary.rho[list(LANGUAGES)].mean())
    assert (summary.ceiling > summary.conf_high)[list(LANGUAGES)].all()


@pytest.mark.slow
def test_the_auc_is_that_of_a_logistic_fit_without_english(report, lemmas):
    lemmas = lemmas.assign(one=(lemmas.apart < 0.2).astype(int))
    english = lemmas.merge(pd.read_csv(BENCHMARK / "dwug-clusters.csv"))
    fit = smf.logit("one ~ COS + COSSD", lemmas[lemmas.dataset != "English"]).fit(
        disp=0
    )
    found = (
        pd.read_csv(report / "benchmark-one-sense.csv")
        .set_index("substitute_set")
        .auc["XLMR11"]
    )
    assert len(english) == 46 and found == pytest.approx(
        roc_auc_score(english.largest >= 0.9, fit.predict(english))
    )


@pytest.mark.slow
def test_entries_are_scored_beside_the_shipped_measures(report):
    cheat = pd.read_csv(report / "benchmark-measures.csv").query(
        "metric == 'CHEAT' and gold == 'Umid' and dataset in @LANGUAGES"
    )
    assert cheat.rho.tolist() == pytest.approx([1] * 5)
    copy = pd.read_csv(report / "benchmark-summary.csv").query(
        "substitute_set == 'copy' and gold == 'Umid'"
    )
    assert copy.dataset.tolist() == ["German", "Spanish", "mean", "pooled"]


def test_an_entry_of_other_lemmas_is_refused(tmp_path, sep):
    with pytest.raises(ClusterabilityError, match="--write-usages"):
        benchmark.benchmark_report(tmp_path, [sep.assign(lemma="x" + sep.lemma)])


def test_the_interval_covers_languages_left_out(lemmas):
    rated = lemmas.set_index("lemma")
    found = pd.concat(
        shipped(name).predict("Umid", own[["COS", "COSSD"]])
        for name, own in rated.groupby("dataset")
    )
    found = found.loc[rated.index]
    assert 0.88 < rated.Umid.between(found.pred_low, found.pred_high).mean() < 0.99
    assert benchmark.held_out_umid().set_index(
        "lemma"
    ).predicted.to_dict() == pytest.approx(found.predicted.to_dict())


@pytest.mark.slow
def test_the_stored_gold_equals_fresh_gold(with_corpora):
    fresh = benchmark_run.gold_of(benchmark_run.ratings_of("Norwegian"))
    pd.testing.assert_frame_equal(
        fresh, stored("Norwegian")[1][fresh.columns], atol=1e-6
    )
    for lemma, share in pd.read_csv(BENCHMARK / "dwug-clusters.csv").to_numpy():
        path = with_corpora / f"dwug_en/clusters/opt/{lemma}.csv"
        if path.exists():  # `fetch` leaves the published clusters out
            clusters = (
                pd.read_csv(path, sep="\t", quoting=3).query("cluster >= 0").cluster
            )
            assert share == pytest.approx(
                clusters.value_counts(normalize=True).max(), abs=1e-4
            )


@pytest.mark.slow
@pytest.mark.usefixtures("small_model", "with_corpora")
@pytest.mark.parametrize(
    ("key", "language", "held_out"),
    [("XLMR", "Chinese", "Chinese"), ("BERT", "English", None)],
)
def test_the_stored_measurements_equal_fresh_ones(tmp_path, key, language, held_out):
    usages = benchmark_run.usages_of(language)
    lemma = usages.lemma.iloc[-1]
    encoder = clustering.Encoder(
        ENCODERS[key], layer=11, max_tokens=CONTEXT, cache=tmp_path
    )
    vectors = encoder.vectors(usages[usages.lemma == lemma])
    vectors.about["held_out"] = held_out
    fresh = clustering.measure({"V": vectors}, metrics=benchmark_run.METRICS).query(
        "selected"
    )
    kept = stored(language)[0].query(f"lemma == @lemma and substitute_set == '{key}11'")
    np.testing.assert_allclose(fresh.value, kept.value, atol=1e-4)


@pytest.mark.parametrize("name", ["dwug_en", "nordiachange"])
@pytest.mark.slow
def test_the_appendixs_gold_equals_fresh_gold(corpora, run, name):
    run("gold", corpora / name, "-o", "gold.csv")
    pd.testing.assert_frame_equal(
        data.read_gold("gold.csv"),
        data.read_gold(benchmark_appendix.STORED / f"{name}-gold.csv"),
    )


@pytest.mark.slow
@pytest.mark.usefixtures("small_model")
def test_the_stored_contrasts_on_usim_equal_fresh_ones(with_corpora):
    stored = (
        data.read_measurements(benchmark_appendix.STORED / "usim.csv")
        .query("metric == 'CON'")
        .head(4)
    )
    usages = pd.concat(
        data.read_usages(with_corpora / name) for name in benchmark_appendix.USIM.usages
    )
    vectors = clustering.embed(
        usages[usages.lemma.isin(stored.lemma)],
        benchmark_appendix.stored_models()["usim"]["model"],
    )
    np.testing.assert_allclose(
        clustering.measure({"V": vectors}, metrics=["CON"]).value,
        stored.value,
        rtol=1e-4,
    )


@pytest.mark.slow
def test_the_appendix_is_of_the_stored_measurements(report, usim):
    contrast = (
        data.read_measurements(benchmark_appendix.STORED / "usim.csv")
        .query("metric == 'CON'")
        .merge(usim)
    )
    row = pd.read_csv(report / "automatic-summary.csv").query(
        "data == 'Usim' and gold == 'Umid' and metric == 'CON'"
    )
    assert row.rho.item() == pytest.approx(
        contrast.value.corr(contrast.Umid, "spearman")
    )
    assert (
        benchmark_appendix.stored_models()["usim"]["revision"][:10]
        in (report / "automatic-usim.tex").read_text()
    )


def test_the_shipped_figures_are_not_replaced_by_mistake(run, monkeypatch):
    monkeypatch.delenv("CLUSTERABILITY_REFRESH", raising=False)
    for command in ("benchmark", "discrimination"):
        assert "installed package" in run(command, "--store", status=2).err
