"""The benchmark's appendix."""

import numpy as np
import pandas as pd
import pytest

from clusterability import data
from clusterability.reports.experiments import automatic


@pytest.mark.parametrize("name", ["dwug_en", "nordiachange"])
@pytest.mark.slow
def test_the_stored_gold_equals_fresh_gold(corpora, run, name):
    run("gold", corpora / name, "-o", "gold.csv")
    pd.testing.assert_frame_equal(
        data.read_gold("gold.csv"),
        data.read_gold(automatic.STORED / f"{name}-gold.csv"),
    )


@pytest.mark.slow
@pytest.mark.usefixtures("small_model", "with_corpora")
def test_the_stored_contrasts_on_usim_equal_fresh_ones():
    from clusterability import clustering

    stored = (
        data.read_measurements(automatic.STORED / "usim.csv")
        .query("metric == 'CON'")
        .head(4)
    )
    usages = pd.concat(
        data.read_usages(automatic.corpus(name))
        for name in automatic.BENCHMARKS[0].usages
    )
    vectors = clustering.embed(
        usages[usages.lemma.isin(stored.lemma)],
        automatic.stored_models()["usim"]["model"],
    )
    np.testing.assert_allclose(
        clustering.measure({"V": vectors}, metrics=["CON"]).value,
        stored.value,
        rtol=1e-4,
    )


@pytest.mark.slow
def test_the_report_builds_without_corpora(run, tmp_path, usim):
    assert "stored" in run("benchmark", "-o", "a").err
    contrast = (
        data.read_measurements(automatic.STORED / "usim.csv")
        .query("metric == 'CON'")
        .merge(usim)
    )
    row = pd.read_csv("a/automatic-summary.csv").query(
        "data == 'Usim' and gold == 'Umid' and metric == 'CON'"
    )
    assert row.rho.item() == pytest.approx(
        contrast.value.corr(contrast.Umid, "spearman")
    )
    assert (
        automatic.stored_models()["usim"]["revision"][:10]
        in (tmp_path / "a/automatic-usim.tex").read_text()
    )
