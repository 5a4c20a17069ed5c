"""The benchmark's stored figures, and that each is scored on a language left out."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from sklearn.metrics import roc_auc_score

from clusterability import clustering, data
from clusterability.clustering.text.encoders.standardising import (
    BENCHMARK,
    CONTEXT,
    ENCODERS,
)
from clusterability.data import ClusterabilityError
from clusterability.reports.experiments import benchmark, benchmark_run
from clusterability.reports.experiments.benchmark_models import (
    LANGUAGES,
    shipped,
    stored,
)


@pytest.fixture(scope="module")
def lemmas():
    return shipped().statistics.join(shipped().gold).reset_index()


@pytest.fixture(scope="module")
def report(tmp_path_factory, lemmas):
    """With two entries: Umid itself as a measure, and the stored German and Spanish under another name."""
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
        benchmark_run.read_entry(name, folder / f"{name}.csv", "utf-8", None, 1)
        for name in ("own", "copy")
    ]
    benchmark.benchmark_report(folder / "out", own)
    return lambda name: pd.read_csv(folder / f"out/benchmark-{name}.csv")


@pytest.mark.slow
def test_each_language_is_scored_by_a_fit_to_the_others(report, lemmas):
    summary = (
        report("summary")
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
    found = report("one-sense").set_index("substitute_set").auc["XLMR11"]
    assert len(english) == 46 and found == pytest.approx(
        roc_auc_score(english.largest >= 0.9, fit.predict(english))
    )


@pytest.mark.slow
def test_entries_are_scored_beside_the_shipped_measures(report):
    cheat = report("measures").query(
        "metric == 'CHEAT' and gold == 'Umid' and dataset in @LANGUAGES"
    )
    assert cheat.rho.tolist() == pytest.approx([1] * 5)
    copy = report("summary").query("substitute_set == 'copy' and gold == 'Umid'")
    assert copy.dataset.tolist() == ["German", "Spanish", "mean", "pooled"]


def test_an_entry_of_other_lemmas_is_refused(tmp_path, sep):
    with pytest.raises(ClusterabilityError, match="--write-usages"):
        benchmark.benchmark_report(tmp_path, [sep.assign(lemma="x" + sep.lemma)])


def test_the_interval_covers_languages_left_out(lemmas):
    rated = lemmas.set_index("lemma")
    found = pd.concat(
        shipped(name).predict("Umid", own) for name, own in rated.groupby("dataset")
    )
    found = found.loc[rated.index]
    assert 0.88 < rated.Umid.between(found.pred_low, found.pred_high).mean() < 0.99
    assert (
        benchmark.held_out_umid().set_index("lemma").predicted.to_dict()
        == found.predicted.to_dict()
    )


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
