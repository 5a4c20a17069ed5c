"""Plain, compared and pooled correlations. tests/r/pooling.R wrote R's figures."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from clusterability import analysis
from clusterability.data import ClusterabilityError, ClusterabilityWarning

R = Path(__file__).parent / "r"


def test_plain_correlations_equal_rs(stored, usim):
    keys, theirs = ["gold", "substitute_set", "metric"], pd.read_csv(R / "plain.csv")
    ours = theirs[keys].merge(analysis.partial_correlate(stored, usim, control=False))
    pd.testing.assert_frame_equal(ours[theirs.columns], theirs, rtol=1e-8)


@pytest.mark.parametrize(
    "theirs",
    pd.read_csv(R / "pooled.csv").to_dict("records"),
    ids=lambda row: row["name"],
)
def test_pooling_equals_metafor(theirs):
    rows = pd.DataFrame(
        {"rho": theirs["rhos"].split(), "n": theirs["ns"].split()}
    ).astype(float)
    ours = analysis.pool(rows).iloc[0]
    for key in ("rho", "conf_low", "conf_high", "p_value", "tau2", "i2"):
        assert ours[key] == pytest.approx(theirs[key], rel=1e-8, abs=1e-12), key


def test_a_control_costs_a_lemma_and_a_perfect_rho_stays_finite():
    rows = pd.DataFrame({"rho": [0.2, 0.6, 1], "n": [20, 30, 5]})
    with pytest.warns(ClusterabilityWarning, match="halfway"):
        assert analysis.pool(rows).rho.item() == pytest.approx(
            analysis.pool(rows.replace(1.0, 0.95)).rho.item()
        )
    partial, smaller = rows.head(2).assign(controls=1), rows.head(2).assign(n=[19, 29])
    assert (
        analysis.pool(partial).conf_low.item() == analysis.pool(smaller).conf_low.item()
    )


def test_sets_are_pooled_across_data_sets_but_never_within_one():
    rows = pd.DataFrame(
        {
            "dataset": ["a", "b"],
            "substitute_set": ["A", "B"],
            "rho": [0.2, 0.4],
            "n": 30,
        }
    )
    assert analysis.pool(rows).samples.tolist() == [2]
    assert analysis.pool(
        pd.concat([rows, rows.assign(substitute_set="C")])
    ).samples.tolist() == [1, 1, 2]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"band": ["low", "low"]}, "count twice"),
        ({"band": ["low", "all"]}, "count twice"),
        ({"expected": [1, -1]}, "opposite signs"),
        ({"rho": [0.2, 1.4]}, "from -1 to 1"),
        ({"n": [3, 2]}, "at least 4"),
    ],
)
def test_what_cannot_be_pooled_is_refused(columns, message):
    with pytest.raises(ClusterabilityError, match=message):
        analysis.pool(pd.DataFrame({"rho": [0.2, 0.4], "n": 30} | columns))


def test_a_lead_is_signed_paired_and_on_the_shared_lemmas(stored, usim):
    ours = analysis.compare(stored, usim, "sep_lexsub", "VR_CLLS").iloc[0]
    wide = stored[stored.selected].pivot(
        index="lemma", columns=["metric", "substitute_set"], values="value"
    )
    both = pd.concat(
        [usim.set_index("lemma").Umid, wide["SEP", "LEXSUB"], wide["VR", "CLLS"]],
        axis=1,
    ).dropna()

    def lead(umid, sep, vr, axis):
        umid, sep, vr = (
            stats.rankdata(values, axis=axis) for values in (umid, sep, vr)
        )
        return (
            stats.pearsonr(sep, umid, axis=axis)[0]
            + stats.pearsonr(vr, umid, axis=axis)[0]
        )

    columns = tuple(both.to_numpy().T)
    theirs = stats.bootstrap(columns, lead, paired=True, method="percentile", rng=0)
    assert (ours.n, ours.difference) == (27, pytest.approx(lead(*columns, -1)))
    assert (ours.conf_low, ours.conf_high) == pytest.approx(
        tuple(theirs.confidence_interval), abs=0.04
    )
    assert ours.p_value == pytest.approx(
        2 * np.mean(theirs.bootstrap_distribution <= 0), abs=0.04
    )


def test_a_lead_with_k_controlled_is_that_of_the_partial_correlations(stored, usim):
    partial = analysis.partial_correlate(stored, usim).query(
        "substitute_set == 'LEXSUB'"
    )
    signed = (
        (partial.rho * partial.expected)
        .groupby([partial.metric, partial.gold], sort=False)
        .first()
    )
    ours = analysis.compare(stored, usim, "SEP_LEXSUB", "VR_LEXSUB", control=True)
    assert ours.difference.tolist() == pytest.approx(
        (signed["SEP"] - signed["VR"]).tolist()
    )


def test_measures_that_rank_alike_do_not_differ(sep, usim):
    mirrored = sep.assign(metric="MINE", value=-np.exp(sep.value), direction="high")
    found = analysis.compare(
        pd.concat([sep, mirrored]), usim, "SEP_LEXSUB", "MINE_LEXSUB"
    )
    assert (
        found[["difference", "conf_low", "conf_high", "p_value"]].values.tolist()
        == [[0, 0, 0, 1]] * 2
    )


def test_a_users_metric_has_its_direction_and_leaves_the_sets_k_alone(sep, usim):
    mine = sep.assign(metric="AAA", k=sep.k.to_numpy()[::-1], direction="low")
    table = pd.concat([mine, sep])
    assert not analysis.partial_correlate(table, usim, control=False).opposite.any()
    expected = analysis.gold_quality(sep, usim)
    for rows in (table, table[::-1], table.sample(frac=1, random_state=0)):
        pd.testing.assert_frame_equal(analysis.gold_quality(rows, usim), expected)
    with pytest.warns(ClusterabilityWarning, match="AAA has no `direction`"):
        assert analysis.partial_correlate(
            mine.drop(columns="direction"), usim, control=False
        ).opposite.all()


def test_equal_spellings_in_two_data_sets_are_two_lemmas(sep, usim):
    flipped = usim.assign(Umid=1 - usim.Umid)
    table = pd.concat([sep.assign(dataset="a"), sep.assign(dataset="b")])
    with pytest.warns(ClusterabilityWarning, match="a and b share 40 lemmas"):
        found = analysis.correlate(
            table, pd.concat([usim.assign(dataset="a"), flipped.assign(dataset="b")])
        )
    for name, gold in (("a", usim), ("b", flipped)):
        own = (
            found[found.dataset == name].drop(columns="dataset").reset_index(drop=True)
        )
        pd.testing.assert_frame_equal(own, analysis.correlate(sep, gold))
