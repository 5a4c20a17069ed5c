"""The shipped figures of `make discrimination` and `make automatic`."""

import numpy as np
import pandas as pd
import pytest

from clusterability import data
from clusterability.reports.experiments import automatic, discrimination_run
from clusterability.reports.experiments import discrimination_report as report


@pytest.fixture(scope="module")
def shipped():
    return discrimination_run.stored_experiment()


def test_table_1s_counts_follow_from_the_rules(with_corpora):
    ours = pd.DataFrame(map(discrimination_run.counts, discrimination_run.senseval_words())).set_index(
        "lemma"
    )
    paper = report.published(1).query("group != 'line-hard-serve'").set_index("lemma")
    assert set(ours.index) == set(paper.index) and len(ours) == 29
    np.testing.assert_allclose(
        ours.loc[paper.index, ["TST", "S", "MAJ"]], paper[["TST", "S", "MAJ"]], atol=0.005001
    )
    words = ours[ours.group == "senseval2"]
    assert words.TRN[paper.TRN[words.index] != words.TRN].to_dict() == {"fine.a": 105, "free.a": 139}


def test_tables_2_and_4_follow_from_the_published_table_1():
    words = report.published(1).query("group == 'senseval2'")
    assert report.bigrams_against_cooccurrences(words).equals(report.published(2))
    assert sorted(report.above_majority(words).values.tolist()) == sorted(report.published(4).values.tolist())


def test_the_baselines(shipped):
    means = report.means(shipped).query("group == 'senseval2'").set_index("method").f.round(1)
    assert (means["MAJ"], means["one cluster"]) == (47.7, 51.2)


@pytest.mark.slow
def test_the_stored_scores_equal_fresh_ones(with_corpora, shipped):
    fresh = discrimination_run.experiment()
    pd.testing.assert_frame_equal(fresh.words, shipped.words)
    pd.testing.assert_frame_equal(fresh.scores, shipped.scores)
    ours, theirs = (
        e.measurements.sort_values(["lemma", "substitute_set", "metric"], ignore_index=True)
        for e in (fresh, shipped)
    )
    pd.testing.assert_frame_equal(ours, theirs)


@pytest.mark.parametrize("name", ["dwug_en", "nordiachange"])
def test_the_stored_gold_equals_fresh_gold(corpora, run, name):
    run("gold", corpora / name, "-o", "gold.csv")
    pd.testing.assert_frame_equal(
        data.read_gold("gold.csv"), data.read_gold(automatic.STORED / f"{name}-gold.csv")
    )


@pytest.mark.slow
@pytest.mark.usefixtures("small_model", "with_corpora")
def test_the_stored_contrasts_on_usim_equal_fresh_ones():
    from clusterability import clustering

    stored = data.read_measurements(automatic.STORED / "usim.csv").query("metric == 'CON'").head(4)
    usages = pd.concat(data.read_usages(automatic.corpus(name)) for name in automatic.BENCHMARKS[0].usages)
    vectors = clustering.embed(
        usages[usages.lemma.isin(stored.lemma)], automatic.stored_models()["usim"]["model"]
    )
    np.testing.assert_allclose(
        clustering.measure({"V": vectors}, metrics=["CON"]).value, stored.value, rtol=1e-4
    )


def test_both_reports_build_without_corpora(run, tmp_path, usim):
    assert "stored" in run("discrimination", "-o", "d").err and "stored" in run("automatic", "-o", "a").err
    assert len(pd.read_csv("d/table1-scores.csv")) == 32
    contrast = data.read_measurements(automatic.STORED / "usim.csv").query("metric == 'CON'").merge(usim)
    row = pd.read_csv("a/automatic-summary.csv").query(
        "data == 'Usim' and gold == 'Umid' and metric == 'CON'"
    )
    assert row.rho.item() == pytest.approx(contrast.value.corr(contrast.Umid, "spearman"))
    assert (
        automatic.stored_models()["usim"]["revision"][:10] in (tmp_path / "a/automatic-usim.tex").read_text()
    )
