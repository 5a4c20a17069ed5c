"""Judgments and usages: nothing is merged or guessed, and a refusal's advice works."""

import json
import re
import shlex
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from clusterability import analysis, data
from clusterability.data import ClusterabilityError, ClusterabilityWarning

SENTENCES = [
    "The [[crane]] lifted a beam.",
    "A [[crane]] waded by.",
    "The [[crane]] swung round.",
    "One [[crane]] flew south.",
]
LISTS = [[1, 2, 1], [5, 4, 5], [1, 1, 2], [2, 1, 1], [5, 5, 4], [1, 3, 2]]
PAIRS = pd.DataFrame(combinations(range(4), 2), columns=["instance1", "instance2"])
PAIRS = PAIRS.assign(lemma="crane")
RATINGS = pd.concat(
    PAIRS.assign(annotator=name, judgment=[ratings[slot] for ratings in LISTS])
    for slot, name in enumerate(["Ann", "Bo", "Cem"])
).reset_index(drop=True)
UMID = 7 / 18


def gold(*sources, **options):
    table = analysis.derive_gold(data.read_judgments(*sources, **options), min_shared=1)
    return table.set_index("lemma")


@cache
def plain_gold():
    return gold(RATINGS)


def with_sentences(table, sentences=SENTENCES):
    return table.assign(
        sentence1=[sentences[number] for number in table["instance1"]],
        sentence2=[sentences[number] for number in table["instance2"]],
    )


def targets(usages):
    return [row.context[row.start : row.end] for row in usages.itertuples()]


@pytest.fixture
def save(write):
    return lambda name, frame: write(name, frame.to_csv(index=False))


@pytest.fixture
def follow(run):
    """Run `gold`, which must refuse, and then again with the options it advises."""

    def follow(*arguments, after):
        message = run("gold", *arguments, status=2).err.partition(after)[2]
        options = re.findall(r"--column ('[^']+'|\S+[^\s.,;])", message)
        assert options
        advice = shlex.split(" ".join(f"--column {option}" for option in options))
        run("gold", *arguments, *advice, "-o", "gold.csv")
        return pd.read_csv("gold.csv", index_col="lemma")

    return follow


@pytest.mark.slow
def test_a_frame_is_read_as_its_file(save):
    expected = gold(save("r.csv", RATINGS))
    assert expected.Umid.item() == pytest.approx(UMID)
    typed = RATINGS.astype({"instance1": float, "annotator": "category"})
    for frame in RATINGS, typed, RATINGS.set_index(["lemma", "annotator"]):
        pd.testing.assert_frame_equal(gold(frame), expected)
    pd.testing.assert_frame_equal(gold(RATINGS[:6], RATINGS[6:]), expected)
    with pytest.raises(ClusterabilityError, match="row 2: the rating 9 is outside"):
        gold(RATINGS.replace({"judgment": {5: 9}}))


def test_usages_and_senses_from_frames():
    frame = pd.DataFrame({"lemma": "crane", "id": range(4), "sentence": SENTENCES})
    usages = data.read_usages(frame)
    assert targets(usages) == ["crane"] * 4
    pd.testing.assert_frame_equal(data.read_usages(usages), usages)
    senses = ["machine", "bird", "machine", None]
    own = data.read_senses(frame.assign(sense=senses))
    key = pd.DataFrame({"instance": range(4), "sense": senses})
    assert own.sense.tolist() == senses[:3]
    pd.testing.assert_frame_equal(data.read_senses(frame, key=key), own)


@pytest.mark.parametrize(
    "names", [("Essen", "essen"), ("Masse", "Maße"), ("word_a", "word_j")]
)
@pytest.mark.slow
def test_lemmas_that_are_spelled_differently_stay_apart(save, tmp_path, names):
    first = RATINGS.assign(lemma=names[0])
    second = RATINGS.assign(lemma=names[1], judgment=3)
    assert gold(pd.concat([first, second])).Umid.tolist() == pytest.approx([UMID, 1])
    for number, table in enumerate([first, second]):
        uses = pd.DataFrame({"lemma": names[number], "identifier": range(4)})
        save(f"graph/{number}/uses.csv", uses.assign(context=f"A [[{names[number]}]]"))
        save(f"graph/{number}/judgments.csv", table.drop(columns="lemma"))
    assert gold(tmp_path / "graph").Umid.tolist() == pytest.approx([UMID, 1])
    assert tuple(data.read_usages(tmp_path / "graph").lemma.unique()) == names
    words = pd.DataFrame({"word": names, "context": "Mehr [[Essen]]"})
    assert tuple(data.read_usages(words).lemma) == names


@pytest.mark.parametrize("tags", [("n", "v"), ("NOUN", "VERB"), ("NNS", "VBD")])
@pytest.mark.slow
def test_a_pos_column_parts_lemmas(save, tmp_path, tags):
    noun = RATINGS.assign(pos=tags[0])
    verb = RATINGS.assign(pos=tags[1], judgment=3)
    expected = pytest.approx({"crane.n": UMID, "crane.v": 1})
    assert gold(pd.concat([noun, verb])).Umid.to_dict() == expected
    assert gold(noun, verb).Umid.to_dict() == expected
    uses = pd.DataFrame({"lemma": "crane", "pos": np.repeat(tags, 4), "id": range(8)})
    save("uses.csv", uses.assign(context=SENTENCES * 2, sense="x"))
    verb[["instance1", "instance2"]] += 4
    save("judgments.csv", pd.concat([noun, verb]).drop(columns=["lemma", "pos"]))
    assert gold(tmp_path).Umid.to_dict() == expected
    for read in data.read_usages, data.read_senses:
        assert read(tmp_path).lemma.tolist() == ["crane.n"] * 4 + ["crane.v"] * 4
    with pytest.raises(ClusterabilityError, match="part of speech on every row"):
        gold(noun, verb, RATINGS)


def test_a_taggers_tags_do_not_part_a_usage_graph(save, tmp_path):
    uses = pd.DataFrame({"identifier": range(4), "pos": ["NN", "NN", "NNS", "VB"]})
    uses = uses.assign(lemma="crane", context="A crane", indexes_target_token="2:7")
    save("judgments.csv", RATINGS)
    save("uses.csv", uses)
    assert set(data.read_usages(tmp_path).lemma) == {"crane"}
    assert gold(tmp_path).Umid.to_dict() == pytest.approx({"crane": UMID})
    save("uses.csv", uses.assign(pos=list("nnnv")))
    assert gold(tmp_path).Umid.to_dict() == pytest.approx({"crane": UMID})


def test_a_capital_at_the_start_of_a_sentence_makes_no_lemma():
    contexts = ["Essen wir?", "Wir essen."]
    table = pd.DataFrame({"target": ["Essen", "essen"], "context": contexts})
    assert data.read_usages(table).lemma.tolist() == ["essen", "essen"]
    with pytest.warns(ClusterabilityWarning, match="Essen / essen"):
        usages = data.read_usages(table.replace("Essen wir?", "Das Essen."))
    assert usages.lemma.tolist() == ["Essen", "essen"]


@pytest.mark.parametrize(
    "pattern", ["{}/ratings.csv", "{}.csv", "{}/x/mean.csv", "ratings.{}.csv"]
)
@pytest.mark.slow
def test_each_file_without_names_is_an_annotator(save, pattern):
    paths = [
        save(pattern.format(name), rows.drop(columns="annotator"))
        for name, rows in RATINGS.groupby("annotator")
    ]
    pd.testing.assert_frame_equal(gold(*paths), plain_gold())
    pd.testing.assert_frame_equal(gold(*paths, paths[0]), plain_gold())
    with pytest.raises(ClusterabilityError, match="lacks annotator"):
        gold(paths[0], RATINGS)


def shuffled_slots():
    """Each pair's ratings, and who gave them, in another order on every row."""
    order = np.random.default_rng(1).permuted(np.tile([0, 1, 2], (6, 1)), axis=1)
    names = np.array(["Ann", "Bo", "Cem"])
    return np.take_along_axis(np.array(LISTS), order, axis=1), names[order]


@pytest.mark.parametrize(
    ("rating", "who"),
    [
        ("annotator{}", "annotator{}_id"),
        ("judgment_{}", "annotator_{}"),
        ("rating{}", "worker_id_{}"),
        ("score{}", "rater{}"),
        ("annotator{}", "id_annotator{}"),
        ("annotator{}", "annotator{}_uid"),
        ("rating{}", "rating{}_worker"),
    ],
)
def test_id_columns_say_who_filled_a_slot(rating, who):
    ratings, names = shuffled_slots()
    table = PAIRS.copy()
    table[[rating.format(slot) for slot in "123"]] = ratings
    table[[who.format(slot) for slot in "123"]] = names
    pd.testing.assert_frame_equal(gold(table), plain_gold())
    with pytest.raises(ClusterabilityError, match="Give each of them such a column"):
        gold(table.drop(columns=who.format(2)))


@pytest.mark.slow
def test_ids_in_other_forms():
    ratings, names = shuffled_slots()
    wide = PAIRS.copy()
    wide[["x", "y", "z"]] = ratings
    wide[["p", "q", "r"]] = names
    lists = PAIRS.assign(judgments=ratings.tolist(), annotators=names.tolist())
    slots = PAIRS.assign(annotator=[[1, 2, 3]] * 6, judgment=ratings.tolist())
    slots = slots.assign(worker_id=names.tolist())
    for table in (
        gold(wide, columns={"judgment": "x,y,z", "annotator": "p,q,r"}),
        gold(lists),
        gold(slots.explode(["annotator", "judgment", "worker_id"])),
    ):
        pd.testing.assert_frame_equal(table, plain_gold())


def test_one_id_with_two_sentences_is_refused(save, follow):
    news = save("news.csv", with_sentences(RATINGS))
    others = [f"Once {sentence}" for sentence in SENTENCES]
    novels = save("novels.csv", with_sentences(RATINGS.assign(judgment=5), others))
    table = follow(news, novels, after="has two sentences")
    assert table.Umid.item() == pytest.approx(UMID / 2)


def test_ids_that_a_spreadsheet_has_merged():
    pairs = np.random.default_rng(0).permutation(list(combinations(range(1, 11), 2)))
    ids = np.char.add("1.", pairs.astype(str))
    typed = pd.DataFrame(ids, columns=["instance1", "instance2"])
    options = {"lemma": "crane", "annotator": "Ann", "judgment": 5}
    judgments = data.read_judgments(typed.assign(**options), min_annotators=1)
    assert len(judgments.pairs.usages) == 10
    with pytest.raises(ClusterabilityError, match=r"merged it with 1\.10"):
        data.read_judgments(typed.astype(float).assign(**options), min_annotators=1)


def test_a_sentence_that_is_only_saved_otherwise_is_the_same():
    retyped = [re.sub(r"\[\[(.*)]]", r" <b>\1</b>", text) for text in SENTENCES]
    parts = with_sentences(RATINGS[:6]), with_sentences(RATINGS[6:], retyped)
    pd.testing.assert_frame_equal(gold(*parts), plain_gold())


def test_one_id_with_two_sentences_in_uses(save, tmp_path):
    uses = pd.DataFrame({"lemma": "crane", "id": range(4), "context": SENTENCES})
    for folder, contexts in (("a", SENTENCES), ("b", SENTENCES[::-1])):
        save(f"{folder}/uses.csv", uses.assign(context=contexts))
        save(f"{folder}/judgments.csv", RATINGS)
    with pytest.raises(ClusterabilityError, match="usage 0 of crane has two sentences"):
        gold(tmp_path / "a", tmp_path / "b")
    with pytest.raises(ClusterabilityError, match="0 of crane is repeated"):
        data.read_usages(uses.assign(id=0))


def test_one_lemma_never_gets_the_judgments_of_another(save, tmp_path):
    save("uses.csv", pd.DataFrame({"lemma": "seal", "identifier": range(4)}))
    save("judgments.csv", RATINGS)
    with pytest.raises(ClusterabilityError, match="is crane, but `uses` has seal"):
        gold(tmp_path)


@pytest.mark.parametrize("typed", [str.upper, "{}.".format, " ".join])
def test_a_name_that_is_typed_carelessly_is_pointed_out(typed):
    table = RATINGS.copy()
    table.loc[0, "lemma"] = typed("crane")
    with pytest.warns(ClusterabilityWarning, match="kept apart: .* / "):
        data.read_judgments(table)
    table.loc[0, "annotator"] = typed("Ann")
    with pytest.raises(ClusterabilityError, match="Spell each one way"):
        data.read_judgments(table)


@pytest.mark.slow
def test_a_pilot_sheet_that_lost_its_ids(save, follow):
    sheet = with_sentences(RATINGS).assign(scale="5=same, 1=not, 0=cannot decide")
    whole = save("a.csv", sheet[:6])
    cut = save("b.csv", sheet[6:].drop(columns=["instance1", "instance2"]))
    table = follow(whole, cut, after="its ids are gone, so its pairs")
    assert table.Uiaa.item() == pytest.approx(plain_gold().Uiaa.item())


def test_rows_without_ids_in_files_of_one_name_stay_apart(save):
    wide = pd.DataFrame(LISTS, columns=list("ABC")).assign(lemma="crane")
    paths = save("a/r.csv", wide[:3]), save("b/r.csv", wide[3:])
    pd.testing.assert_frame_equal(gold(*paths, scale=(1, 5)), plain_gold())


@pytest.mark.parametrize(
    ("repeats", "scale", "expected"),
    [
        ([1, 5], (1, 5), []),
        ([5, 1, 1, 5], (1, 5), []),
        ([0, 100], (0, 100), []),
        ([1, 5, 5], (1, 5), [5]),
        ([2, 4], (1, 5), [3]),
    ],
)
def test_repeats_at_opposite_ends_are_no_mid_range_rating(repeats, scale, expected):
    again = RATINGS.loc[[0] * len(repeats)].assign(annotator="Dee", judgment=repeats)
    judgments = data.read_judgments(pd.concat([RATINGS, again]), scale=scale)
    for table in judgments.table, judgments.pairs.table:
        assert table.query("annotator == 'Dee'").value.tolist() == expected


@pytest.mark.parametrize("header", ["identifier", "lexsub_id", "instance"])
def test_a_scale_is_assumed_only_if_a_rating_reaches_its_top(header):
    table = RATINGS.assign(judgment=RATINGS.judgment.clip(upper=3))
    table = table.rename(columns=lambda name: name.replace("instance", header))
    with pytest.raises(ClusterabilityError, match=r"no rating is above 3.*--scale"):
        gold(table)
    assert gold(table, scale=(1, 3)).Umid.item() == pytest.approx(4 / 18)


@pytest.mark.parametrize("joiner", ["\n", "\r\n", " \n", ",\n"])
@pytest.mark.slow
def test_sentences_are_no_annotators_and_ratings_may_fill_lines(save, follow, joiner):
    table = with_sentences(PAIRS).rename(columns={"sentence1": "a", "sentence2": "b"})
    cells = [joiner.join(map(str, ratings)) for ratings in LISTS]
    path = save("crowd.csv", table.assign(unit=range(6), sim_score=cells))
    derived = follow(path, after="lists each item's ratings")
    expected = plain_gold().drop(columns="Uiaa")
    pd.testing.assert_frame_equal(derived, expected)


@pytest.mark.parametrize("header", ["label", "sense", "judgment"])
@pytest.mark.slow
def test_free_text_and_json_are_no_labels(header):
    table = pd.DataFrame({"instance": [1, 1, 2, 2], "annotator": list("ABAB")})
    remarks = ["It is a bird", "I think it flies", "hard to say", "some big machine"]
    table = table.assign(lemma="crane", **{header: remarks})
    with pytest.raises(ClusterabilityError, match=r"holds free text.*sense"):
        gold(table)
    assert gold(table, columns={"sense": header}).Uiaa.item() == 0
    for cell in json.dumps({"sense": "bird"}), json.dumps(["bird", "machine"]):
        with pytest.raises(ClusterabilityError, match=r"JSON|a name for each"):
            gold(table.assign(**{header: cell}))


def test_columns_of_labels_and_of_short_sentences():
    table = pd.DataFrame({"lemma": "crane", "id": [1, 2], "score": 3})
    labels = table.assign(a=["x", "x"], b=["x", "y"])
    assert gold(labels, columns={"sense": "a,b"}).Uiaa.item() == 0.5
    with pytest.raises(ClusterabilityError, match="found no header"):
        gold(labels.replace({"x": "Cranes fly.", "y": "Cranes lift."}))


def test_definitions_that_annotators_share_are_labels():
    senses = ["a tall wading bird"] * 3 + ["a machine that lifts loads"]
    table = pd.DataFrame({"instance": [1, 1, 2, 2], "annotator": list("ABAB")})
    assert gold(table.assign(lemma="crane", sense=senses)).Uiaa.item() == 0.5


def test_the_ratings_of_senses_are_asked_for(save, follow):
    table = RATINGS.drop(columns="instance2").assign(instance1=[0, 0, 0, 1, 1, 1] * 3)
    table = table.rename(columns={"instance1": "instance", "judgment": "grade"})
    path = save("r.csv", table.assign(sense=list("xyz") * 6))
    with pytest.raises(ClusterabilityError, match="judgment=grade"):
        gold(path)
    assert gold(path, columns={"judgment": "grade"}).Umid.item() == pytest.approx(UMID)
    assert gold(path, columns={"sense": "sense"}).Uiaa.item() == 1


@pytest.mark.slow
def test_a_column_for_each_annotator_is_asked_for(save, follow):
    path = save("r.csv", PAIRS.join(pd.DataFrame(LISTS, columns=["Ann", "Bo", "Cem"])))
    pd.testing.assert_frame_equal(follow(path, after="has a column"), plain_gold())


def test_pair_means_beside_their_statistics():
    means = with_sentences(PAIRS).drop(columns=["instance1", "instance2"])
    means = means.assign(mean=np.mean(LISTS, 1), sd=np.std(LISTS, 1), ratings=3)
    options = {"columns": {"judgment": "mean"}, "scale": (1, 5)}
    pairs = data.read_judgments(means, min_annotators=1, **options).pairs
    assert sorted(pairs.table.value) == pytest.approx(sorted(means["mean"]))
    assert set(pairs.usages.instance) == set(data.read_usages(means).instance)
    with pytest.raises(ClusterabilityError, match="lacks annotator"):
        data.read_judgments(means, **options)
    with pytest.raises(ClusterabilityError, match=r'pair means.*"judgment": "mean"'):
        data.read_judgments(means.drop(columns="ratings"), min_annotators=1)


@pytest.mark.parametrize(
    ("header", "average"), [("judgment", np.mean), ("median_rating", np.median)]
)
def test_pair_means_give_no_umid(header, average):
    means = PAIRS.assign(**{header: average(LISTS, axis=1)})
    options = {"columns": {"judgment": header}, "scale": (1, 5), "min_annotators": 1}
    judgments = data.read_judgments(means, **options)
    with pytest.raises(ClusterabilityError, match="Umid counts single ratings"):
        analysis.derive_gold(judgments, shrink=True)
    with pytest.raises(ClusterabilityError, match="Umid counts single ratings"):
        analysis.plan(judgments)


def test_an_id_column_parts_namesakes():
    table = RATINGS.assign(annotator="Ann", participant_id=RATINGS.annotator)
    pd.testing.assert_frame_equal(gold(table), plain_gold())
    pd.testing.assert_frame_equal(gold(table[:6], table[6:]), plain_gold())
    pd.testing.assert_frame_equal(gold(RATINGS.assign(user_id="owner")), plain_gold())


def test_usage_ids_and_counts_of_raters_are_no_annotators():
    pairs = PAIRS.set_axis(["a", "b", "lemma"], axis=1).assign(score=3)
    counts = {f"rating{n}": np.equal(LISTS, n).sum(axis=1) for n in range(1, 6)}
    for table in pairs, PAIRS.assign(**counts):
        with pytest.raises(ClusterabilityError, match="found no header"):
            gold(table, scale=(0, 5))


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["1 - Unrelated", "4 (Identical)"], "may hold ratings"),
        (["bird", "machine; bird"], "several labels in a cell"),
    ],
)
def test_named_ratings_and_lists_are_no_labels(labels, message):
    table = pd.DataFrame({"instance": [1, 2, 1, 2], "annotator": list("AABB")})
    table = table.assign(lemma="crane", label=labels * 2)
    with pytest.raises(ClusterabilityError, match=f"{message}.*sense"):
        gold(table)
    assert gold(table, columns={"sense": "label"}).Uiaa.item() == 1


def test_an_unknown_export_is_told_the_plain_layout():
    table = RATINGS.add_prefix("Input.").rename(columns={"Input.annotator": "WorkerId"})
    with pytest.raises(ClusterabilityError, match="lacks lemma, instance1, instance2"):
        gold(table)


def test_a_qualtrics_export_and_a_json_document(write):
    table = RATINGS.rename(columns={"annotator": "ResponseId", "judgment": "Q1"})
    questions = [*table.columns[:3], "Response ID", "How alike are they?"]
    ids = [json.dumps({"ImportId": name}) for name in table]
    survey = pd.concat([pd.DataFrame([questions, ids], columns=table.columns), table])
    path = write("survey.csv", survey.to_csv(index=False))
    derived = gold(path, columns={"annotator": "ResponseId", "judgment": "Q1"})
    pd.testing.assert_frame_equal(derived, plain_gold())
    stories = {n: {"word": "crane", "id": n, "ratings": LISTS[n]} for n in range(6)}
    derived = gold(write("dev.json", json.dumps(stories, indent=1)), scale=(1, 5))
    pd.testing.assert_frame_equal(derived, plain_gold().drop(columns="Uiaa"))


def test_a_table_of_pairs_as_usages():
    usages = data.read_usages(with_sentences(RATINGS))
    assert usages.instance.tolist() == list("0123")
    assert usages.context[1] == "A crane waded by."
    table = pd.DataFrame({"lemma": ["crane"], "sentence1": "A crane saw cranes."})
    table = table.assign(start1=12, end1=18, sentence2="One crane", start2=4, end2=9)
    assert targets(data.read_usages(table)) == ["cranes", "crane"]
    table = table[["lemma", "sentence1", "sentence2"]].assign(index1=3, index2=1)
    assert targets(data.read_usages(table)) == ["cranes", "crane"]


@pytest.mark.parametrize(
    "positions",
    [
        {"indices": "3-1"},
        {"ranges1": "12-18", "ranges2": "4-9"},
        {"word1_loc": 3, "word2_loc": 1, "rating1": 1, "rating2": 0},
        {"sentence1_start": 12, "sentence2_start": 4},
    ],
)
def test_each_side_of_a_pair_has_its_position(positions):
    table = pd.DataFrame({"lemma": ["crane"], "sentence1": "A crane saw cranes."})
    table = table.assign(sentence2="One crane", **positions)
    assert targets(data.read_usages(table)) == ["cranes", "crane"]


def test_a_key_never_tags_another_lemma():
    usages = pd.DataFrame({"lemma": ["crane", "seal"], "id": ["a", "b"]})
    usages["context"] = usages["lemma"]
    key = pd.DataFrame({"lemma": "seal", "instance": ["a", "b"], "sense": "animal"})
    with pytest.warns(ClusterabilityWarning, match="1 unknown instance: seal a"):
        assert data.read_senses(usages, key=key).lemma.tolist() == ["seal"]


def test_a_usage_with_a_row_for_each_of_its_senses():
    table = pd.DataFrame({"id": [1, 2, 1], "sense": list("xxy"), "lemma": "crane"})
    table["context"] = [SENTENCES[0], SENTENCES[1], SENTENCES[0]]
    assert data.read_usages(table).instance.tolist() == ["1", "2"]
    assert data.read_senses(table).sense.tolist() == list("xyx")


@pytest.mark.slow
def test_annotators_are_chosen_or_left_out():
    model = PAIRS.assign(annotator="model", judgment=0.25, instance2=9)
    table = pd.concat([RATINGS, model])
    pd.testing.assert_frame_equal(gold(table, without_annotators="model"), plain_gold())
    expected = data.read_judgments(RATINGS[:12])
    everyone = table.replace(0.25, 2.5)
    for judgments in (
        data.read_judgments(table, annotators="Ann, Bo"),
        data.read_judgments(table, annotators="Ann,Bo,Cem", without_annotators="Cem"),
        data.read_judgments(everyone, without_annotators=["Cem", "model"]),
    ):
        pd.testing.assert_frame_equal(judgments.table, expected.table)
        pd.testing.assert_frame_equal(judgments.pairs.usages, expected.pairs.usages)
    with pytest.raises(ClusterabilityError, match=r"annotator 'modl'.*mean 'model'"):
        gold(table, without_annotators=["modl"])
    with pytest.raises(ClusterabilityError, match="Every annotator is left out"):
        gold(everyone, annotators="Ann", without_annotators="Ann")
    with pytest.raises(ClusterabilityError, match="name no annotators"):
        gold(PAIRS.assign(judgments=LISTS), annotators="1")
    assert gold(PAIRS.assign(judgments=LISTS), annotators=[]).Umid.item() > 0


def test_each_usage_has_its_grouping(save, tmp_path):
    periods = np.array(["1900", "1900", "2000", "NA"])
    expected = ["1900", "1900", "2000", ""]
    table = RATINGS.assign(
        grouping1=periods[RATINGS.instance1], grouping2=periods[RATINGS.instance2]
    )
    assert data.read_judgments(table).pairs.usages.grouping.tolist() == expected
    save("judgments.csv", RATINGS)
    save("uses.csv", pd.DataFrame({"identifier": range(4), "grouping": periods}))
    assert data.read_judgments(tmp_path).pairs.usages.grouping.tolist() == expected
    save("judgments.csv", pd.concat([RATINGS, RATINGS.assign(lemma="seal")]))
    assert data.read_judgments(tmp_path).pairs.usages.grouping.tolist() == expected * 2
    table.loc[0, "grouping1"] = "2000"
    with pytest.warns(ClusterabilityWarning, match="put in none: crane 0"):
        assert data.read_judgments(table).pairs.usages.grouping[0] == ""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("They bank on the *bank* to lend.", "They bank on the "),
        ("<b>A bank that [[banks]] on it all.</b>", "A bank that "),
        ("**She [[banked]] all of it today.**", "She "),
        ("The bank is in [[London]].", "The "),
        ("A *very* big bank", "A *very* big "),
    ],
)
def test_marks_that_are_the_texts_own(text, expected):
    usages = data.read_usages(pd.DataFrame({"lemma": ["bank.n"], "context": text}))
    assert usages.context[0][: usages.start[0]] == expected
    assert targets(usages)[0] in ("bank", "banks", "banked")


@pytest.mark.parametrize(("lemma", "form"), [("bank", "bank"), ("go", "went")])
def test_a_sentence_that_is_written_with_an_apostrophe(tmp_path, write, lemma, form):
    table = pd.DataFrame({"lemma": [lemma], "context": f"- We {form} it"})
    usages = data.read_usages(table.assign(start=5, end=9))
    data.write_csv(usages, tmp_path / "written.csv")
    unmoved = write("x.csv", f"lemma,context,start,end\n{lemma},'- We {form} it,5,9\n")
    for path in tmp_path / "written.csv", unmoved:
        pd.testing.assert_frame_equal(data.read_usages(path), usages)


# Names that a careless reader would merge, or take for something else.
LEMMAS = ["Essen", "essen", "Maße", "Masse", "a.n", "a_nn", "A.N", "null", "1", "Total"]
PEOPLE = ["w_1_1", "w_11", "01", "1", "Zoë", "Zoe", "judgment", "x y"]
FILES = ["a/r.csv", "b/r.csv", "a/R2.csv", "mean.csv", "a/b/r.csv", "a/r.tsv"]
UNUSED = [
    ["1", "2", "3.5"],
    ["a long remark, in several words", "two\nlines", ""],
    ['{"seconds": 3}', "[1, 2]", "#DIV/0!", '"'],
]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.slow
def test_renaming_and_unused_columns_change_no_number(save, seed):
    random = np.random.default_rng(seed)
    table = pd.concat([RATINGS.assign(lemma=f"w{n}") for n in range(len(LEMMAS))])
    table["judgment"] = random.integers(1, 6, len(table))
    if seed % 3 == 2:
        table["instance"] = table.pop("instance1") * 4 + table.pop("instance2")
        table["sense"] = table.pop("judgment").map("s{}".format)
    expected = gold(table)
    lemmas = dict(zip(expected.index, random.permutation(LEMMAS), strict=True))
    people = dict(zip(["Ann", "Bo", "Cem"], random.permutation(PEOPLE), strict=False))
    renamed = table.replace({"lemma": lemmas, "annotator": people})
    for number, cells in enumerate(UNUSED):
        renamed.insert(number, f"extra{number}", random.choice(cells, len(table)))
    paths = []
    by_annotator = renamed.groupby("annotator")
    for name, (_, rows) in zip(random.permutation(FILES), by_annotator, strict=False):
        paths.append(save(name, rows.drop(columns=[] if seed % 3 else "annotator")))
    derived = gold(*paths).loc[list(lemmas.values())]
    np.testing.assert_allclose(derived, expected, atol=1e-12)


@pytest.mark.parametrize("seed", range(3))
def test_renaming_and_unused_columns_change_no_usage(save, seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"lemma": LEMMAS, "id": 1, "sense": range(len(LEMMAS))})
    table["context"] = random.choice(SENTENCES, len(table))
    plain = table.assign(lemma=[f"w{n}" for n in range(len(table))])
    for number, cells in enumerate(UNUSED):
        table.insert(number, f"extra{number}", random.choice(cells, len(table)))
    for read in data.read_usages, data.read_senses:
        renamed = read(save("x.csv", table)).set_index("lemma").loc[LEMMAS]
        assert renamed.values.tolist() == read(plain).iloc[:, 1:].values.tolist()
