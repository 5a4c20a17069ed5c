"""The experiment of Purandare and Pedersen (2004): afresh with the corpora, else as stored."""

import json
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clusterability.analysis.scoring import score
from clusterability.clustering.measurement import measure
from clusterability.clustering.text.encoders.embedding import Encoder
from clusterability.clustering.text.senses.contexts import read_stop_words
from clusterability.clustering.text.senses.contextual import lemma_rows, sense_encoder
from clusterability.clustering.text.senses.discrimination import (
    context_vectors,
    discriminate,
)
from clusterability.clustering.text.senses.methods import METHODS, PAPER_METHODS, Method
from clusterability.data.errors import note, quietly
from clusterability.data.files import PACKAGE, read_text
from clusterability.data.progress import track
from clusterability.data.readers.measurements import read_measurements
from clusterability.data.readers.vectors import vectors_frame
from clusterability.data.sources.corpora import at_hand, corpus
from clusterability.data.sources.lexical_sample import Word, large_words, senseval_words
from clusterability.data.writing import write_csv, write_text

STORED = PACKAGE / "experiments/discrimination"
RANDOM, DRAWS = "random", 20
TEN = " ten"  # ends the name of a method that makes ten clusters, not seven
SILHOUETTE = "BERT, silhouette"
ONE_SENSE = "BERT, one sense"  # on the usages of a word's commonest sense alone
METRICS = ["SIL", "CON"]
GROUPS = {
    "senseval2": "24 words",
    "line-hard-serve": "Line, Hard, Serve",
    "mixed": "mixed pairs",
}
_CORPORA = ("senseval2", "line-hard-serve", "senseclusters")


@dataclass(frozen=True)
class Experiment:
    words: pd.DataFrame  # Table 1's counts
    scores: pd.DataFrame
    measurements: (
        pd.DataFrame
    )  # of the 24 words; each method's context vectors are a set under its name
    model: dict[str, object]


def stored_experiment() -> Experiment:
    words, scores = (pd.read_csv(STORED / name) for name in ("words.csv", "scores.csv"))
    model = json.loads(read_text(STORED / "model.json"))
    return Experiment(
        words, scores, read_measurements(STORED / "measurements.csv"), model
    )


def published(number: int) -> pd.DataFrame:
    """One of the paper's tables."""
    table = pd.read_csv(PACKAGE / f"published/purandare2004-table{number}.csv")
    return table.rename(columns={"word": "lemma"})


def counts(word: Word) -> dict[str, object]:
    """S and MAJ are taken over tags, as the paper's are; a usage may have several."""
    shares = word.test.tags["sense"].value_counts(normalize=True)
    sizes = {
        "TRN": len(word.train.usages),
        "TST": len(word.test.usages),
        "S": len(shares),
    }
    return {"lemma": word.name, "group": word.group, **sizes, "MAJ": 100 * shares.max()}


def paper_methods() -> list[Method]:
    """The six methods, with their authors' stop list."""
    stop_words = read_stop_words(corpus("senseclusters/stoplist-nsp.regex"))
    return [replace(METHODS[name], stop_words=stop_words) for name in PAPER_METHODS]


def score_word(
    word: Word, encoder: Encoder | None = None, jobs: int = 1
) -> pd.DataFrame:
    """The scores of each method and of random clusters. BERT runs only with an `encoder`."""
    test, tags = word.test.usages, word.test.tags
    methods = paper_methods()
    methods += [
        replace(method, name=method.name + TEN, clusters=10) for method in methods
    ]
    if encoder:
        methods += [
            METHODS["BERT"],
            replace(METHODS["BERT"], name=SILHOUETTE, clusters="silhouette"),
        ]
    clusters = discriminate(
        test, methods, train=word.train.usages, encoder=encoder, jobs=jobs
    )
    if encoder and word.group == "senseval2":
        alone = discriminate(
            word.test.commonest_sense().usages, "BERT", encoder=encoder
        )
        clusters = pd.concat(
            [clusters, alone.assign(method=ONE_SENSE)], ignore_index=True
        )
    scores = score(clusters, tags, test=True)
    scores["featureless"] = scores["method"].map(
        clusters["centrality"].isna().groupby(clusters["method"]).mean()
    )
    random = np.random.default_rng(0)
    draws = (
        test.assign(method=str(draw), cluster=random.integers(7, size=len(test)))
        for draw in range(DRAWS)
    )
    chance = score(pd.concat(draws), tags).mean(numeric_only=True).to_frame().T
    scores = pd.concat(
        [scores, chance.assign(lemma=word.name, method=RANDOM)], ignore_index=True
    )
    return scores.astype({"n": int, "senses": int})


def measure_word(word: Word, encoder: Encoder | None = None) -> pd.DataFrame:
    """The clusterability of each method's context vectors."""
    test, train = word.test.usages, word.train.usages
    sets = {
        method.name: context_vectors(test, method, train=train)
        for method in paper_methods()
    }
    if encoder:
        sets["BERT"] = vectors_frame(test, lemma_rows((encoder.vectors(test), test)))
    table = measure(sets, metrics=METRICS)
    return table[table["selected"]]


def experiment(
    *, embed: bool = False, store: bool = False, jobs: int = 1
) -> Experiment:
    if not (embed or store or all(map(at_hand, _CORPORA))):
        note(
            "Discrimination: used the stored scores, as `make corpora` has not fetched all that it needs."
        )
        return stored_experiment()
    encoder = sense_encoder() if embed or store else None
    # The corpora's odd entities and the featureless contexts are known, and the tables count the latter.
    with quietly():
        words = [*senseval_words(), *large_words()]
        scores = [
            score_word(word, encoder, jobs)
            for word in track(words, "Words", len(words))
        ]
        measurements = [
            measure_word(word, encoder) for word in words if word.group == "senseval2"
        ]
    if encoder:
        model = dict(encoder.about)
        note("Discrimination: ran every method afresh.")
    else:
        stored = stored_experiment()
        scores.append(stored.scores[stored.scores["method"].str.startswith("BERT")])
        measurements.append(stored.measurements.query("substitute_set == 'BERT'"))
        model = stored.model
        note(
            "Discrimination: ran the six methods afresh; used the stored scores of BERT."
        )
    found = Experiment(
        pd.DataFrame(map(counts, words)),
        pd.concat(scores).sort_values(["lemma", "method"], ignore_index=True),
        pd.concat(measurements, ignore_index=True),
        model,
    )
    if store:
        for name in ("words", "scores", "measurements"):
            write_csv(getattr(found, name), STORED / f"{name}.csv")
        write_text(STORED / "model.json", json.dumps(model, indent=2) + "\n")
    return found
