"""Our correlations against R's, which tests/r/correlations.R wrote."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from clusterability import analysis


def expected(name):
    return pd.read_csv(Path(__file__).parent / "r" / f"{name}.csv")


def agree(ours, theirs):
    theirs = theirs.select_dtypes("number")
    np.testing.assert_allclose(
        ours[theirs.columns].to_numpy(float), theirs.to_numpy(float), 1e-8, 1e-12
    )


def test_cor_test(stored, usim):
    keys = ["gold", "substitute_set", "metric", "band"]
    ours, theirs = (
        t.sort_values(keys, ignore_index=True)
        for t in (analysis.correlate(stored, usim), expected("correlations"))
    )
    assert ours[keys].equals(theirs[keys])
    agree(ours, theirs.drop(columns="p_exact"))
    exact = theirs.p_exact.notna()
    assert exact.any()
    np.testing.assert_allclose(ours.p_permutation[exact], theirs.p_exact[exact], 1e-8)


def test_partial_correlations(stored, usim):
    keys = ["gold", "substitute_set", "metric"]
    agree(
        analysis.partial_correlate(stored, usim).sort_values(keys),
        expected("partial").sort_values(keys),
    )


def test_exact_p_values():
    for ranks, p_value in expected("exact").to_numpy():
        y = np.array(ranks.split(), dtype=float)
        lemmas = [f"w{place}.n" for place in range(len(y))]
        table = pd.DataFrame(
            {"lemma": lemmas, "value": np.arange(len(y)), "k": 2, "n": 10}
        )
        table = table.assign(substitute_set="S", metric="VR", selected=True)
        result = analysis.correlate(table, pd.DataFrame({"lemma": lemmas, "mine": y}))
        assert result["p_value"].item() == pytest.approx(p_value, rel=1e-8)
