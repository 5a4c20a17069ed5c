"""The examples of docs/development.md print what it says, and reach every command."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.genmod.families import Poisson
from test_docs import blocks

from clusterability import data
from clusterability.analysis.models.families import FAMILIES
from clusterability.clustering.view_kinds import KINDS
from clusterability.reports.render.formats import FORMATS

PAGE = "docs/development.md"


@pytest.fixture
def examples(run, capsys):
    """The names that the examples define. What they register is removed afterwards."""
    kinds, names = list(KINDS), {"__name__": "examples"}
    try:
        for code, printed in zip(
            blocks(PAGE, "python"), blocks(PAGE, "text"), strict=True
        ):
            exec(code, names)
            assert capsys.readouterr().out == printed
        yield names
    finally:
        KINDS[:] = kinds
        FAMILIES.pop("poisson", None)
        FORMATS.pop("json", None)


def test_the_new_view_and_format_reach_the_commands(examples, run, tmp_path):
    run("measure", "S=frames.csv", "-o", "m.json")
    rows = json.loads((tmp_path / "m.json").read_text())["measurements"]
    assert [row[2] for row in rows] == ["VR", "SEP", "WPR", "SIL"] and rows[-1][
        -1
    ] == "0.750"
    run("inspect", "run", "S=frames.csv", "-o", "page.html")
    assert "S: 4 usages in 2 clusters" in (tmp_path / "page.html").read_text()


def test_the_new_family_gets_its_tests_influence_and_predictions(examples, run):
    fits, lexsub = (
        examples["fits"],
        examples["stored"].query("substitute_set == 'LEXSUB'"),
    )
    frame = lexsub.dropna(subset="value").merge(examples["senses"])
    theirs = smf.poisson("senses ~ k", frame).fit(disp=False)
    null = smf.glm("senses ~ 1", frame, family=Poisson()).fit()
    score_p = null.score_test(exog_extra=frame[["k"]].to_numpy(float))[1].item()
    np.testing.assert_allclose(
        fits.tidy()[["estimate", "std_error"]].T, [theirs.params, theirs.bse], rtol=1e-4
    )
    np.testing.assert_allclose(
        fits.glance()[["aic", "p_value"]].T,
        [[theirs.aic], [score_p]],
        rtol=1e-4,
    )
    influence = smf.glm("senses ~ k", frame, family=Poisson()).fit().get_influence()
    np.testing.assert_allclose(
        fits.augment()[["leverage", "cooks_distance"]].T,
        [influence.hat_matrix_diag, influence.cooks_distance[0]],
        rtol=1e-4,
    )
    np.testing.assert_allclose(
        fits.predict(frame.drop(columns="senses")).predicted,
        theirs.predict(),
        rtol=1e-4,
    )
    data.write_csv(examples["senses"], "senses.csv")
    data.write_csv(lexsub, "m.csv")
    run(
        "regress",
        "--measurements",
        "m.csv",
        "--gold",
        "senses.csv",
        "--family",
        "poisson",
        "-o",
        "fits.csv",
    )
    assert set(pd.read_csv("fits.csv").family) == {"poisson"}
