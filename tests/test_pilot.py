"""Standard errors, pilots and plans."""

import re
import runpy
import shlex
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import stats

from clusterability import analysis, data
from clusterability.analysis import draw_pairs
from clusterability.analysis.gold import planning
from clusterability.analysis.gold.pilot import allocate
from clusterability.analysis.gold.shrinkage import shrunk
from clusterability.analysis.gold.variance import components
from clusterability.data import ClusterabilityError, ClusterabilityWarning
from clusterability.data.judgments.layouts import PAIRS
from clusterability.data.judgments.reader import Judgments
from clusterability.reports import write_sheet

ROOT = Path(__file__).parent.parent
SENTENCES, RATED = (
    data.PACKAGE / "examples" / name for name in ("sentences.csv", "pilot-rated.csv")
)


@pytest.fixture(scope="module")
def usages():
    return data.read_usages(SENTENCES)


def benchmark(name):
    return runpy.run_path(str(ROOT / f"benchmarks/{name}.py"))


def fill(path, rate, to=None, name=None):
    """Enter `rate(row)` in each row of a workbook, as an annotator would."""
    book = openpyxl.load_workbook(path, rich_text=True)
    header, *rows = book.active.rows
    for cells in rows:
        row = {title.value: cell for title, cell in zip(header, cells, strict=True)}
        row["judgment"].value = rate(
            {title: str(cell.value) for title, cell in row.items()}
        )
    row["annotator"].value = name
    book.save(to or path)
    return to or path


def simulated(share, items, annotators, seed=0):
    """Judgments whose chance of being mid-range is `share`, by lemma, item and annotator."""
    middle = np.random.default_rng(seed).random((len(share), items, annotators)) < share
    lemma, item, who = np.indices(middle.shape).reshape(3, -1)
    table = pd.DataFrame(
        {
            "lemma": [f"w{n:03}" for n in lemma],
            "item": lemma * items + item,
            "annotator": who,
        }
    )
    table = table.assign(
        value=np.where(middle.ravel(), 2.0, 4.0), first=2 * item, second=2 * item + 1
    )
    return Judgments(PAIRS, table, (1, 4), False, {})


def test_errors_against_leaving_out_each_usage(write):
    random = np.random.default_rng(0)
    rows = [
        ("w", usage, sense, who, random.integers(1, 6))
        for usage in range(9)
        for sense in "xy"
        for who in "ABC"
    ]
    ratings = pd.DataFrame(
        rows, columns=["lemma", "instance", "sense", "annotator", "judgment"]
    )

    def gold(table, **options):
        return analysis.derive_gold(
            data.read_judgments(write("j.csv", table.to_csv())), **options
        ).iloc[0]

    found = gold(ratings, errors=True)
    for kind in ("Uiaa", "alpha"):
        without = np.array(
            [gold(ratings[ratings.instance != usage])[kind] for usage in range(9)]
        )
        assert found[f"{kind}_se"] == pytest.approx(
            np.sqrt(8 / 9 * ((without - found[kind]) ** 2).sum())
        )
    by_usage = ratings.judgment.between(2, 4).groupby(ratings.instance).mean()
    assert found.Umid_se == pytest.approx(
        max(by_usage.sem(), np.sqrt(found.Umid * (1 - found.Umid) / 54))
    )
    assert found.ratings == 54 and found.Umid_low < found.Umid < found.Umid_high


@pytest.mark.parametrize(
    "design", ["pilot, 10 separate pairs", "100 pairs of 22 usages"]
)
def test_errors_are_calibrated(design):
    found = benchmark("standard_errors")["calibration"](design, 150)
    assert (
        found.ratio.between(0.85, 1.3).all()
        and found.coverage.between(0.88, 0.99).all()
    )


def test_errors_are_not_taken_for_gold_standards(run):
    run(
        "gold",
        ROOT / "tests/judgments/durel-flat-folder",
        "--errors",
        "--name",
        "x",
        "-o",
        "gold.csv",
    )
    assert {"Umid_x_se", "Umid_x_low", "alpha_x_se", "ratings_x"} < set(
        pd.read_csv("gold.csv")
    )
    assert list(data.read_gold("gold.csv")) == [
        "lemma",
        "Umid_x",
        "Uiaa_x",
        "Uiaa_weighted_x",
        "alpha_x",
    ]


def test_shrinking_finds_the_true_prior_and_uses_predictions_as_far_as_they_hold():
    random = np.random.default_rng(0)
    truth = pd.Series(random.beta(3, 6, 600), [f"w{n}" for n in range(600)])
    share, n = (
        pd.Series(random.binomial(10, truth) / 10, truth.index),
        pd.Series(10, truth.index),
    )

    def error(predicted=None):
        toward = (
            None
            if predicted is None
            else pd.DataFrame({"lemma": truth.index, "predicted": predicted})
        )
        return ((shrunk(share, n, toward)["mean"] - truth) ** 2).mean()

    np.testing.assert_allclose(
        shrunk(share, n)["mean"], (10 * share + 3) / 19, atol=0.04
    )
    assert error() < 0.6 * ((share - truth) ** 2).mean()
    assert error(truth + 0.3 + random.normal(0, 0.05, 600)) < 0.4 * error()
    assert error(random.random(600)) < 1.02 * error()


def test_three_ratings_of_separate_pairs_are_shrunk_as_three():
    judgments = simulated(np.random.default_rng(0).beta(2, 2, (1000, 1, 1)), 3, 1)
    gold = analysis.derive_gold(judgments, shrink=True)
    np.testing.assert_allclose(gold.Umid_shrunk, (3 * gold.Umid + 2) / 7, atol=0.04)


def test_predictions_must_be_of_umid_and_of_these_lemmas(run, write):
    for text, message in [
        ("lemma,gold,predicted\nfire.v,Uiaa,0.5\n", "of Uiaa, not of Umid"),
        ("lemma,predicted\nother,0.5\n", "has none for charge.v"),
        ("lemma,predicted\nfire.v,35\n", "far outside 0 to 1"),
    ]:
        assert (
            message
            in run("gold", RATED, "--toward", write("p.csv", text), status=2).err
        )
    toward = write("p.csv", "lemma,predicted\nfire,0.1\nmatch_nn,0.6\n")
    assert (
        "No prediction for charge.v"
        in run("gold", RATED, "--toward", toward, "-o", "gold.csv").err
    )
    gold = pd.read_csv("gold.csv", index_col="lemma")
    assert (
        gold.Umid["fire.v"] == gold.Umid["match.n"]
        and gold.Umid_shrunk["fire.v"] < gold.Umid_shrunk["match.n"]
    )


def test_pairs_are_seeded_shuffled_and_spread(usages):
    drawn = draw_pairs(usages, 3)
    pd.testing.assert_frame_equal(drawn, draw_pairs(usages[::-1], 3))
    assert (
        not drawn.equals(draw_pairs(usages, 3, seed=1))
        and not drawn.lemma.is_monotonic_increasing
    )
    assert (
        not drawn.melt("lemma", ["instance1", "instance2"])
        .duplicated(["lemma", "value"])
        .any()
    )
    with pytest.warns(ClusterabilityWarning, match="Too few usages"):
        everything = draw_pairs(usages, 20)
    pairs = Counter(
        frozenset(pair)
        for pair in zip(everything.instance1, everything.instance2, strict=True)
    )
    assert len(pairs) == 15 and set(pairs.values()) == {8}
    for pairs, message in ((0, "Cannot draw 0"), (10**9, "at most 100,000")):
        with pytest.raises(ClusterabilityError, match=message):
            draw_pairs(usages, pairs)


def test_a_second_round_draws_new_pairs_where_the_rank_is_open(usages):
    rated = data.read_judgments(RATED)
    drawn = draw_pairs(usages, 3, after=rated)
    seen = set(
        zip(rated.table.lemma, rated.table["first"], rated.table.second, strict=True)
    )
    assert len(drawn) == 24 and not any(
        (w, *sorted(two)) in seen for w, *two in drawn.to_numpy()[:, :3]
    )
    beliefs = pd.DataFrame(
        {"mean": [0.3, 0.3, 0.3, 0.3, 0.98], "weight": [10, 10, 10, 500, 10]}
    )
    given = allocate(beliefs, 30, pd.Series([99, 99, 2, 99, 99])).tolist()
    assert sum(given) == 30 and given[2:] == [2, 0, 0]


def test_the_sheet_is_ready_to_fill_and_keeps_text_as_text(tmp_path):
    contexts = [
        "=1+1 <b>bank</b>\n& \x01so on",
        "bank",
        "word " * 9000 + "bank" + " word" * 9000,
    ]
    usages = pd.DataFrame(
        {"lemma": "=bank", "instance": ["007", "=A1", "1e5"], "context": contexts}
    )
    usages["start"] = usages.context.str.find("bank")
    drawn = draw_pairs(usages.assign(end=usages.start + 4), 3)
    for name in ("a.xlsx", "b.xlsx", "c.csv"):
        write_sheet(drawn, tmp_path / name, scale=(1, 5))
    assert (tmp_path / "a.xlsx").read_bytes() == (tmp_path / "b.xlsx").read_bytes()
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx", rich_text=True).active
    assert "f" not in {cell.data_type for row in sheet.rows for cell in row}
    sentences = [cell.value for row in sheet["B2:C4"] for cell in row]
    assert all(
        [part.text for part in text if part.font.b] == ["bank"]
        for text in map(blocks, sentences)
    )
    assert (
        "=1+1 <b>bank</b> & so on" in map(str, sentences)
        and max(len(str(s)) for s in sentences) < 620
    )
    (rule,) = sheet.data_validations.dataValidation
    assert (str(rule.sqref), rule.formula1, rule.showErrorMessage) == (
        "D2:D4",
        '"5,4,3,2,1,0"',
        True,
    )
    assert (
        ",=" not in (tmp_path / "c.csv").read_text()
        and "\n=" not in (tmp_path / "c.csv").read_text()
    )
    judgments = data.read_judgments(fill(tmp_path / "a.xlsx", lambda row: 4))
    assert judgments.scale == (1, 5) and set(judgments.table["first"]) == {"007", "1e5"}
    assert analysis.derive_gold(judgments)[["lemma", "Umid"]].values.tolist() == [
        ["=bank", 1]
    ]


def blocks(text):
    return [part for part in text if not isinstance(part, str)]


def test_sheets_by_one_annotator_or_several(run, tmp_path):
    run("pilot", SENTENCES, "--pairs", 6, "-o", "blank.xlsx")
    assert "no judgment is left" in run("gold", "blank.xlsx", status=2).err

    def rate(row):
        return 1 + (int(row["instance1"]) + int(row["instance2"])) % 4

    for folder in "ab":
        (tmp_path / folder).mkdir()
        fill("blank.xlsx", rate, f"{folder}/sheet.xlsx")
    one = analysis.derive_gold(data.read_judgments("a/sheet.xlsx"))
    assert list(one) == [
        "lemma",
        "Umid",
        "Umid_se",
        "Umid_low",
        "Umid_high",
        "Umid_shrunk",
        "ratings",
    ]
    two = analysis.derive_gold(data.read_judgments("a/sheet.xlsx", "b/sheet.xlsx"))
    assert (
        two.Umid.equals(one.Umid)
        and two.Uiaa.tolist() == pytest.approx([1] * 8)
        and set(two.ratings) == {12}
    )

    fill(
        "blank.xlsx",
        lambda row: {"fire.v": None, "work.v": 0}.get(row["lemma"], 4),
        "half.xlsx",
        "B",
    )
    said = run("gold", "half.xlsx").err
    assert (
        "no judgment is left for fire.v, work.v" in said
        and "1 annotator (B)" in said
        and "12 empty" in said
    )
    fill("blank.xlsx", lambda row: 5, "wrong.xlsx")
    assert (
        "line 2: the rating 5 is outside the scale 1 to 4"
        in run("gold", "wrong.xlsx", status=2).err
    )


def test_what_annotators_do_to_a_sheet(run, write):
    sheet = pd.read_csv(RATED)
    assert (
        "annotator=judgment,Bo"
        in run("gold", write("j.csv", sheet.assign(Bo=2).to_csv())).err
    )
    assert (
        "2 annotators" in run("gold", "j.csv", "--column", "annotator=judgment,Bo").err
    )
    assert (
        "ids are gone" in run("gold", write("j.csv", sheet.iloc[:, :-2].to_csv())).err
    )


def test_only_a_blank_sheet_is_replaced(run, write):
    run("pilot", SENTENCES, "-o", "sheet.xlsx")
    run("pilot", SENTENCES, "-o", "sheet.xlsx", "--seed", 1)
    fill("sheet.xlsx", lambda row: 0 if row["lemma"] == "fire.v" else None)
    for path in (
        Path("sheet.xlsx"),
        write("rated.csv", RATED.read_bytes()),
        write("notes.csv", "mine\n"),
    ):
        before = path.read_bytes()
        assert "Name another" in run("pilot", SENTENCES, "-o", path, status=2).err
        assert path.read_bytes() == before


def test_components_against_the_analysis_of_variance():
    random = np.random.default_rng(0)
    lemmas, items, raters = shape = 30, 12, 3
    effects = [(lemmas, 1, 1), (lemmas, items, 1), (lemmas, 1, raters), (1, 1, raters)]
    judgments = simulated(
        0.5 + sum(random.normal(0, 0.15, each) for each in effects), items, raters
    )
    y = (judgments.table.value == 2).to_numpy(float).reshape(shape)
    cell, item, lemma = (
        y.mean(1, keepdims=True),
        y.mean(2, keepdims=True),
        y.mean((1, 2), keepdims=True),
    )
    residual = ((y - cell - item + lemma) ** 2).sum() / (
        lemmas * (items - 1) * (raters - 1)
    )
    of_items = raters * ((item - lemma) ** 2).sum() / (lemmas * (items - 1))
    leaning = (
        items
        * ((cell - lemma - y.mean((0, 1)) + y.mean()) ** 2).sum()
        / ((lemmas - 1) * (raters - 1))
    )
    of_lemmas = items * raters * lemma.var(ddof=1)
    expected = [
        (of_lemmas - of_items - leaning + residual) / (items * raters),
        (of_items - residual) / raters,
        (leaning - residual) / items,
        residual,
    ]
    np.testing.assert_allclose(components(judgments).sources.mean(axis=0), expected)


def test_a_plan_against_repeating_the_design_and_searching_all_designs():
    share = np.random.default_rng(0).beta(3, 4, (3000, 1, 1))
    plan = planning.plan(
        simulated(share, 10, 2),
        pairs=range(1, 41),
        annotators=range(1, 5),
        reliability=0.75,
    )
    row = plan.query("pairs == 5 and annotators == 3").iloc[0]
    one, other = (
        (simulated(share, 5, 3, seed).table.value == 2)
        .to_numpy()
        .reshape(3000, -1)
        .mean(1)
        for seed in (1, 2)
    )
    assert row.reliability == pytest.approx(np.corrcoef(one, other)[0, 1], abs=0.04)
    assert row.conf_low < row.reliability < row.conf_high
    assert (
        plan[plan.cheapest].ratings.item()
        == plan[plan.reliability >= 0.75].ratings.min()
    )


def test_so_many_lemmas_have_that_power():
    n = int(np.ceil(planning.Goal(rho=0.5).lemmas(0.64)))
    r = 2 * np.sin(
        np.pi * 0.4 / 6
    )  # Pearson's r for a Spearman's rho of 0.5 * sqrt(0.64)
    x, y = (
        np.random.default_rng(0)
        .multivariate_normal([0, 0], [[1, r], [r, 1]], (n, 4000))
        .T
    )
    p = stats.pearsonr(
        stats.rankdata(x, axis=1), stats.rankdata(y, axis=1), axis=1
    ).pvalue
    assert (p < 0.05).mean() == pytest.approx(0.8, abs=0.035)


def test_plans_that_cannot_be_made(run):
    for share, message in (
        (np.zeros((9, 1, 1)), "no more than chance"),
        (np.full((4, 1, 1), 0.5), "4 lemmas"),
    ):
        with pytest.raises(ClusterabilityError, match=message):
            planning.plan(simulated(share, 10, 2))
    assert "No design" in run("plan", "--reliability", 0.999).err
    assert "The rho is 2" in run("plan", "--rho", 2, status=2).err
    assert "whole numbers" in run("plan", "--pairs", 0, status=2).err


@pytest.mark.slow
def test_plans_from_the_corpora(corpora):
    found = components(data.read_judgments(corpora / "dwug_en")).sources.mean(axis=0)
    np.testing.assert_allclose(found, planning.DWUG_EN.sources[0], atol=1e-5)
    with pytest.warns(ClusterabilityWarning, match="as many annotators as now, 8"):
        assert set(
            planning.plan(data.read_judgments(corpora / "wssim2/wsbest")).gold
        ) == {"Uiaa"}


@pytest.mark.slow
def test_a_sample_of_the_replay_and_the_thinning(with_corpora):
    replays = benchmark("pilot")
    sets, toward = (
        list(map(replays["comedi"], replays["LANGUAGES"])),
        replays["held_out_umid"](),
    )
    runs = [
        replay.run(10, seed, toward)
        for replay in map(replays["Replay"], sets)
        for seed in range(4)
    ]
    assert np.mean([scores["toward predictions"][0] for scores in runs]) > 0.75
    projected, found = np.mean(
        [replays["thinned"](sets[0], 20, 1, seed) for seed in range(20)], axis=0
    )
    assert projected == pytest.approx(found, abs=0.06)


@pytest.mark.slow
def test_the_page_leads_from_sentences_to_tables(run, tmp_path):
    shutil.copytree(data.PACKAGE / "examples", tmp_path / "data/examples")
    rated = pd.read_csv(RATED, dtype=str)
    known, usual = (
        rated.set_index(["lemma", "instance1", "instance2"]).judgment,
        rated.groupby("lemma").judgment.first(),
    )

    def rate(row):
        return int(
            known.get(
                (row["lemma"], row["instance1"], row["instance2"]), usual[row["lemma"]]
            )
        )

    page = "".join(
        re.findall(
            r"```sh\n(.*?)```", (ROOT / "docs/pilot.md").read_text("utf-8"), re.DOTALL
        )
    )
    for program, *words in (
        shlex.split(line, comments=True) for line in page.splitlines()
    ):
        if program == "make":
            words = [words[0], words[1].removeprefix("STUDY="), "-o", "build/tables"]
        run(*words)
        if words[0] == "pilot":
            fill(words[-1], rate)
    exec(
        *re.findall(
            r"```python\n(.*?)```",
            (ROOT / "docs/pilot.md").read_text("utf-8"),
            re.DOTALL,
        ),
        {},
    )
    assert Path("plan.png").exists()
    ours, shipped = (
        analysis.derive_gold(data.read_judgments(path))
        for path in ("pilot.xlsx", RATED)
    )
    pd.testing.assert_frame_equal(ours, shipped)
    table = pd.read_csv("build/tables/table07-correlations.csv")
    assert set(table.gold) == {"Umid", "Uiaa", "Umid_pilot", "Umid_shrunk_pilot"}
    assert (
        Path("plan.pdf").read_bytes().startswith(b"%PDF")
        and "reliability" in Path("plan.tex").read_text()
    )
