import numpy as np
import pandas as pd
import pytest

from clusterability import analysis, data
from clusterability.analysis.correlations import ranks
from clusterability.data import ClusterabilityError, ClusterabilityWarning


@pytest.fixture
def umid(usim):
    return usim[["lemma", "Umid"]]


def test_the_common_subset_is_computed_and_its_cost_is_reported(stored, umid):
    fits = analysis.regress(stored, umid)
    assert set(fits.glance().n_aic) == {27} and set(fits.glance().n) == {27, 40}
    assert set(fits.exclusions().substitute_set) == {"CLLS"}
    assert set(
        analysis.regress(stored.query("substitute_set == 'LEXSUB'"), umid)
        .glance()
        .n_aic
    ) == {40}


def test_a_small_common_subset_warns(sep, umid):
    with pytest.warns(ClusterabilityWarning, match="below 15"):
        analysis.regress(sep, umid.head(12))


def test_identical_fits_count_once_and_responses_are_not_compared(stored, umid):
    table = stored.query(
        "substitute_set == 'LEXSUB' and metric in ['VR', 'SEP', 'WPR']"
    )
    glance = analysis.regress(
        table, umid, ["gold ~ poly", "gold ~ clust", "sqrt(gold) ~ clust"]
    ).glance()
    plain, rooted = (glance[glance.response == name] for name in ("Umid", "sqrt(Umid)"))
    assert plain.query("model == 'clust'").weight.sum() + plain.query(
        "model == 'poly'"
    ).weight.mean() == pytest.approx(1)
    assert rooted.weight.sum() == pytest.approx(1)
    assert (
        plain.delta_aic.min(),
        plain.best.sum(),
        rooted.delta_aic.min(),
        rooted.best.sum(),
    ) == (
        0,
        1,
        0,
        1,
    )


def test_aicc(sep, umid):
    row = analysis.regress(sep, umid, ["gold ~ clust"]).glance().iloc[0]
    assert row.aicc == pytest.approx(row.aic + 2 * 3 * 4 / (40 - 3 - 1))


@pytest.mark.parametrize(
    ("formula", "reason"),
    [
        ("gold ~ clust + I(2 * clust)", "singular"),
        ("gold ~ factor(clust) * poly", "saturated"),
        ("gold ~ Umid", "saturated"),
    ],
)
def test_a_degenerate_fit_is_a_row_with_gaps_that_never_wins(
    sep, umid, formula, reason
):
    good, bad = (
        analysis.regress(sep, umid, ["gold ~ clust", formula]).glance().itertuples()
    )
    assert (
        reason in bad.note
        and np.isnan([bad.aic, bad.p_value, bad.weight]).all()
        and not bad.best
    )
    assert (good.best, good.weight, good.n_aic) == (True, 1, 40)


def test_models_that_are_not_nested_are_refused(sep, umid):
    with pytest.raises(ClusterabilityError, match="not nested"):
        analysis.regress(sep, umid).anova("poly", "clust")


def test_results_are_readable_and_reach_statsmodels(sep, umid):
    fits = analysis.regress(sep, umid, {"mine": "gold ~ clust"})
    assert "mine" in repr(fits) and "<table" in fits._repr_html_()
    assert fits.fit(model="mine").aic + 2 == pytest.approx(fits.glance().aic.item())


@pytest.mark.parametrize(
    ("formula", "message", "marked"),
    [
        ("gold ~ clustr", "Did you mean 'clust'", "clustr"),
        ("gold ~ lg(clust)", "Did you mean 'log'", "lg"),
        ("gold ~ poly^2", r"Write I\(poly\^2\)", "poly^2"),
        ("gold ~ poly**2", r"Write I\(", "poly**2"),
        ("gold ~ clust + 1|pos", "in brackets", "clust + 1|pos"),
        ("gold ~ clust * 2", r"write I\(clust \* 2\)", "clust * 2"),
        ("gold ~ .", "dot is not supported", "."),
        ("gold ~ (clust + poly", "not closed", "("),
        ("gold ~ log(pos)", "column of words", "log(pos)"),
        ("clust ~ gold", "response must", "clust"),
        ("gold ~ clust-lexsub", "backticks", "clust-lexsub"),
        ('gold ~ I(__import__("os").system("true"))', "Unknown function", "__import__"),
        ("gold ~ I(clust.__class__)", "Unknown variable", "clust.__class__"),
        ("gold ~ I([x for x in clust])", "cannot stand here", "["),
    ],
)
def test_a_faulty_formula_gets_carets(sep, umid, formula, message, marked):
    with pytest.raises(ClusterabilityError, match=message) as error:
        analysis.regress(
            sep,
            umid,
            [formula],
            covariates=umid.rename(columns={"Umid": "clust-lexsub"}),
        )
    *_, text, carets = str(error.value).splitlines()
    assert text[carets.index("^") : len(carets)].strip(" ~") == marked


@pytest.mark.parametrize(
    "name",
    ["C", "I", "Q", "class", "log", "clust-lexsub", "IAA (round 2)", "fréquence"],
)
def test_a_column_may_have_any_name(sep, umid, usim, name):
    def f(column, formula):
        return (
            analysis.regress(
                sep,
                umid,
                [formula],
                covariates=usim[["lemma", "Uiaa"]].rename(columns={"Uiaa": column}),
            )
            .glance()
            .f.item()
        )

    assert f(name, f"gold ~ `{name}` + I(log(clust)^2)") == f(
        "x", "gold ~ x + I(log(clust)^2)"
    )


def test_numbers_as_text_are_not_taken_for_levels(sep, umid):
    with pytest.raises(ClusterabilityError, match="numbers as text"):
        analysis.regress(
            sep,
            umid,
            ["gold ~ x"],
            covariates=pd.DataFrame({"lemma": umid.lemma, "x": umid.Umid.astype(str)}),
        )


def test_an_undefined_term_loses_its_lemmas_aloud(sep, umid):
    with pytest.warns(ClusterabilityWarning, match="undefined for"):
        glance = analysis.regress(sep, umid, ["gold ~ log(poly - 2)"]).glance()
    assert glance.n.item() == (sep[sep.lemma.isin(umid.lemma)].k > 2).sum()


def test_the_permutation_test_holds_its_level(monkeypatch):
    monkeypatch.setattr(
        ranks, "PERMUTATIONS", 199
    )  # (1 + 199) * 0.05 is whole, so the level is exactly 5%
    random, runs = np.random.default_rng(0), 2_000
    p_values = [
        ranks.permutation_p(
            random.normal(size=14), random.normal(size=14).round(1), seed=seed
        )
        for seed in range(runs)
    ]
    assert abs(np.mean(np.array(p_values) <= 0.05) - 0.05) < 3 * np.sqrt(
        0.05 * 0.95 / runs
    )


def test_the_bootstrap_is_seeded_and_agrees_with_scipy():
    from scipy import stats

    x, noise = np.random.default_rng(0).normal(size=(2, 60))
    ours = ranks.bootstrap_interval(x, x + noise, seed=1)
    theirs = stats.bootstrap(
        (x, x + noise),
        lambda a, b: stats.spearmanr(a, b)[0],
        paired=True,
        method="percentile",
        n_resamples=1_000,
        random_state=0,
    )
    assert (
        ours
        == ranks.bootstrap_interval(x, x + noise, seed=1)
        != ranks.bootstrap_interval(x, x + noise, seed=2)
    )
    assert ours == pytest.approx(tuple(theirs.confidence_interval), abs=0.03)


@pytest.mark.slow
def test_sensitivity_equals_rerunning_the_analysis(stored, umid):
    table = stored[stored.metric == "VR"]
    found = analysis.sensitivity(table, umid).set_index("setting")
    bands = {"low": (2, 5.3), "mid": (5.3, 6.6), "high": (6.6, 9)}
    for setting, gold, options in [
        ("fire.v", umid[umid.lemma != "fire.v"], {}),
        ("4.3 to 5.3", umid, {"bands": bands}),
    ]:
        summary = analysis.summarize(analysis.correlate(table, gold, **options)).iloc[0]
        significant = (
            analysis.regress(table, gold).glance().query("model != 'poly'").p_value
            < 0.05
        ).sum()
        ours = found.loc[
            setting, ["rho", "trials", "successes", "significant"]
        ].tolist()
        assert ours == pytest.approx(
            [summary.rho, summary.trials, summary.successes, significant]
        )


def test_adding_a_gold_standard_changes_no_other_number(sep, usim):
    more = usim.assign(**{"IAA (round 2)": usim.Uiaa.where(usim.index < 20) ** 2})
    for analyse in (
        analysis.correlate,
        analysis.partial_correlate,
        lambda *tables: analysis.regress(*tables).glance(),
    ):
        before, after = analyse(sep, usim), analyse(sep, more)
        pd.testing.assert_frame_equal(
            after[after.gold != "IAA (round 2)"], before, check_exact=True
        )
        assert len(after) > len(before)


@pytest.mark.parametrize("spelling", ["Post.N", "post_nn", "post-n", "post"])
def test_spellings_of_a_lemma_match(sep, umid, spelling):
    glance = analysis.regress(
        sep, umid.replace({"lemma": {"post.n": spelling}})
    ).glance()
    assert glance.equals(analysis.regress(sep, umid).glance())


def test_decomposed_accents_match_and_an_ambiguous_bare_word_is_named(sep, umid, write):
    table = sep.replace({"lemma": {"post.n": "café.n", "call.v": "lead.v"}})
    gold = umid.replace({"lemma": {"post.n": "cafe\u0301.n", "lead.n": "lead"}}).query(
        "lemma != 'call.v'"
    )
    with pytest.warns(
        ClusterabilityWarning,
        match=r"38 of 39 lemmas matched. Not matched: lead \(could be lead.n or lead.v",
    ):
        analysis.regress(
            table, data.read_gold(write("gold.csv", gold.to_csv(index=False)))
        )


@pytest.mark.parametrize(
    ("values", "message"),
    [([1.0] * 40, "constant"), ([0.1, 0.2, 0.3] + [np.nan] * 37, "too few")],
)
def test_a_gold_standard_that_cannot_be_analysed_spares_the_others(
    sep, umid, values, message
):
    with pytest.warns(ClusterabilityWarning, match=message):
        assert set(analysis.correlate(sep, umid.assign(bad=values)).gold) == {"Umid"}
    with pytest.raises(ClusterabilityError, match=message):
        analysis.correlate(sep, umid.assign(Umid=values))


def test_directions_decide_what_is_opposite(sep, umid):
    renamed = umid.rename(columns={"Umid": "mine"})
    assert not analysis.correlate(sep, umid).opposite.any()
    assert analysis.correlate(sep, renamed).opposite.all()
    assert not analysis.correlate(
        sep, renamed, directions={"mine": "low"}
    ).opposite.any()


def test_gold_quality(sep, usim):
    row = analysis.gold_quality(sep, usim).iloc[0]
    both = usim.merge(sep)[["Umid", "Uiaa", "k"]].corr("spearman").Umid
    assert [row["rho[Uiaa]"], row["rho_k[LEXSUB]"]] == pytest.approx(
        [both.Uiaa, both.k]
    )
    assert np.isnan(row.reliability)


def test_advice_follows_the_cutoffs_and_explains_its_gaps(sep, umid):
    new = pd.DataFrame(
        {
            "lemma": list("abcd"),
            "value": [0.15, 0.6, 0.95, np.nan],
            "k": [2, 3, 12, 1],
            "n": 10,
        }
    )
    new = new.assign(metric="SEP", selected=True)
    with pytest.warns(ClusterabilityWarning, match="k 12 is outside"):
        found = analysis.predict(new, sep, umid)
    assert found.advice.tolist() == [
        "hard senses",
        "soft clustering",
        "graded representation",
        "",
    ]
    assert found["rank"][:3].tolist() == [
        1 + (umid.Umid < value).sum() for value in found.predicted[:3]
    ]
    assert "one component" in found.note[3] and np.isnan(found.predicted[3])
    assert set(analysis.predict(new, sep, umid, cutoffs=(0, 0)).advice[:3]) == {
        "hard senses"
    }


def test_a_column_of_truth_values_can_be_compared(sep, umid, write):
    flags = data.read_covariates(
        write(
            "c.csv", umid.assign(flag=umid.index % 3 == 0)[["lemma", "flag"]].to_csv()
        )
    )
    glance = analysis.regress(
        sep, umid, ["gold ~ flag", "gold ~ I(flag == TRUE)"], covariates=flags
    ).glance()
    assert glance.f[0] == pytest.approx(glance.f[1])


def test_the_f_of_a_model_without_an_intercept_earns_no_bold(sep, umid):
    row = analysis.regress(sep, umid, ["gold ~ clust - 1"]).glance().iloc[0]
    assert row.p_value < 0.001 and not row.best


def test_a_model_no_better_than_the_mean_says_so(sep, umid):
    with pytest.warns(ClusterabilityWarning, match="Ignore its advice"):
        analysis.predict(sep.head(1), sep, umid, formula="gold ~ poly")
