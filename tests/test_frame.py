"""The model frame: which column has which role, and what tables a study takes."""

import numpy as np
import pandas as pd
import pytest

from clusterability import analysis, data, reports
from clusterability.data import ClusterabilityError, ClusterabilityWarning


@pytest.fixture
def with_errors(usim):
    return usim[["lemma", "Umid"]].assign(
        Umid_se=np.linspace(0.02, 0.1, 40),
        Umid_low=usim["Umid"] / 2,
        Umid_high=usim["Umid"] ** 0.5,
        Umid_shrunk=usim["Umid"] * 0.9,
        ratings=np.arange(40) + 10,
    )


def test_errors_and_counts_stay_auxiliary_through_a_merge(sep, usim, with_errors):
    gold = with_errors.merge(usim[["lemma", "Uiaa"]])
    frame = analysis.model_frame(sep, gold)
    roles = {name: frame.variables[name].role for name in gold.columns[1:]}
    assert [name for name in roles if roles[name] == "gold"] == ["Umid", "Uiaa"]
    assert set(roles.values()) == {"gold", "auxiliary"}
    for result in (
        analysis.correlate(sep, gold),
        analysis.regress(sep, gold).glance(),
        analysis.gold_quality(sep, gold),
        reports.Study(measurements=sep, gold=gold).plain_correlations,
    ):
        assert set(result["gold"]) == {"Umid", "Uiaa"}


def test_words_and_row_numbers_are_no_gold_standards(sep, usim):
    gold = usim.reset_index().assign(genre=list("ab") * 20)
    fits = analysis.regress(sep, gold, "gold ~ clust + genre")
    assert fits.glance()[["gold", "df"]].values.tolist() == [["Umid", 2], ["Uiaa", 2]]


def test_a_frame_serves_in_place_of_its_tables(sep, usim):
    frame = analysis.model_frame(sep, usim)
    pd.testing.assert_frame_equal(
        analysis.correlate(frame), analysis.correlate(sep, usim)
    )
    assert (frame.variables["Umid"].direction, frame.variables["Uiaa"].direction) == (
        -1,
        1,
    )
    with pytest.raises(ClusterabilityError, match="has its own `directions`"):
        analysis.correlate(frame, directions={"Umid": "high"})
    with pytest.raises(ClusterabilityError, match="Give a gold table"):
        analysis.correlate(sep)


def test_integers_may_name_a_gold_standard_or_a_set(sep, usim):
    gold = usim[["lemma", "Uiaa"]].rename(columns={"Uiaa": 2016})
    numbered = sep.assign(substitute_set=7)
    expected = analysis.regress(sep, usim, "Uiaa ~ clust").glance()["f"].item()
    glance = analysis.regress(numbered, gold, "gold ~ clust").glance()
    assert glance[["gold", "substitute_set", "f"]].values.tolist() == [
        ["2016", "7", expected]
    ]
    study = reports.Study(measurements=numbered, gold=gold, formulas="gold ~ clust")
    assert study.table("regression-2016").frame["f"].item() == expected
    assert set(analysis.correlate(numbered, gold)["gold"]) == {"2016"}


def test_a_study_takes_paths_or_frames(sep, usim, write):
    gold = write("gold.csv", usim.to_csv(index=False))
    measurements = write("measurements.csv", sep.to_csv(index=False))
    expected = reports.Study(measurements=sep, gold=usim).model_frame()
    for given in (gold, str(gold), [usim[["lemma", "Umid"]], usim[["lemma", "Uiaa"]]]):
        study = reports.Study(measurements=measurements, gold=given)
        pd.testing.assert_frame_equal(study.model_frame(), expected)


def test_metrics_pick_among_measurements_that_are_given(stored):
    with pytest.warns(ClusterabilityWarning, match="left out"):
        study = reports.Study(measurements=stored, metrics=["SEP"])
        assert set(study.fits.glance()["metric"]) == {"SEP"}
    other = stored.query("metric == 'VR'").assign(metric="SIL")
    assert set(reports.Study(measurements=other).measurements["metric"]) == {"SIL"}


@pytest.mark.parametrize("command", ["regress", "correlate"])
@pytest.mark.slow
def test_a_command_writes_in_its_studys_layout(run, tmp_path, command):
    study = data.init_study(tmp_path / "mine")
    run(command, "--study", study, "--layout", "acl", "-o", "stated.tex")
    run(command, "--study", study, "-o", "article.tex")
    study.write_text('layout = "acl"\n' + study.read_text())
    run(command, "--study", study, "-o", "own.tex")
    stated, article, own = (
        (tmp_path / f"{name}.tex").read_text() for name in ("stated", "article", "own")
    )
    assert own == stated != article


def test_a_home_folder_is_guarded_like_any_other(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    path = data.init_study("~/mine")
    assert path == tmp_path / "mine/study.toml" and "\nhc3" not in path.read_text()
    path.write_text(path.read_text() + "# mine\n")
    with pytest.raises(ClusterabilityError, match="already has study"):
        data.init_study("~/mine")
    with pytest.raises(ClusterabilityError, match="read as gold standards"):
        reports.Study("~/mine").write("~/mine/gold", only="table06*")
    assert path.read_text().endswith("# mine\n")


def results(study):
    fits = study.fits
    yield from (fits.glance(), fits.tidy(), fits.terms(), fits.slopes(), fits.anova())
    yield from (fits.augment().head(), study.correlations, study.partial_correlations)
    yield from (
        study.findings,
        study.measurements.head(),
        analysis.pool(study.correlations),
    )
    yield study.compare("SEP_LEXSUB", "VR_LEXSUB")


def test_a_table_keeps_a_column_that_the_user_added_and_may_be_empty():
    for result in results(reports.Study(metrics=["SEP", "VR"])):
        assert reports.as_table(result).caption
        printed = len(reports.as_table(result).columns)
        table = reports.as_table(result.assign(power=np.arange(len(result)) + 0.5))
        assert table.columns[-1].header == "power"
        assert table.caption == "" or len(table.columns) == printed + 1
        assert {row[-1].text for row in table.cells} == {
            f"{i}.500" for i in range(len(result))
        }
        empty = reports.as_table(result.head(0))
        assert empty.cells == [] and result.columns[0] in str(empty)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('[encoding]\nfamily = "beta"', "`encoding` names 'family'"),
        ('columns = { "M.csv" = { lemma = "lemma" } }', "Did you mean 'm.csv'"),
        ('columns = { lemma = "Stichwort" }', "no header is 'Stichwort'"),
        ('[side_by_side.labels]\nfamily = "beta"', "unknown term 'family'"),
        ('featured = "NOPE_X"', "Unknown measure 'NOPE_X'"),
        ('layout = "alc"', "acl"),
        ('auxiliary = "wieght"', "Unknown auxiliary column"),
    ],
)
@pytest.mark.parametrize(
    "command", ["tables . --only table08*", "regress --study .", "correlate --study ."]
)
def test_a_setting_that_matches_nothing_stops_every_command(
    run, write, sep, usim, command, keys, message
):
    write("m.csv", sep.to_csv(index=False))
    write("gold/g.csv", usim.to_csv(index=False))
    write("study.toml", f'measurements = "m.csv"\nformulas = "gold ~ clust"\n{keys}')
    result = run(*command.split(), status=2)
    assert message in result.err and not result.out


def test_columns_may_name_any_file_of_a_list(write, sep):
    random = np.random.default_rng(0)
    pairs = pd.DataFrame(
        {"lemma": np.repeat(sep["lemma"].iloc[:8].to_numpy(), 6), "instance1": 0}
    )
    pairs["instance2"] = np.tile(np.arange(1, 7), 8)
    first, second, draft = random.integers(1, 6, (3, len(pairs)))
    write("a.csv", pairs.assign(annotator="A", judgment=first).to_csv(index=False))
    write(
        "b.csv",
        pairs.assign(annotator="B", judgment=draft, final=second).to_csv(index=False),
    )
    text = 'judgments = { path = ["a.csv", "b.csv"], scale = [1, 5] }\n'
    text += 'columns = { "b.csv" = { judgment = "final" } }'
    gold = reports.Study(write("study.toml", text), measurements=sep).gold
    mid_range = np.isin([first, second], [2, 3, 4]).mean(axis=0)
    expected = pd.Series(mid_range).groupby(pairs["lemma"]).mean()
    assert gold.set_index("lemma")["Umid"].to_dict() == pytest.approx(
        expected.to_dict()
    )
