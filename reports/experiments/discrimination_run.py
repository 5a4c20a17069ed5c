"""The experiment of Purandare and Pedersen (2004): afresh with the corpora, else as stored."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clusterability.analysis.scoring import score
from clusterability.clustering.language_models.embedding import Encoder
from clusterability.clustering.measures.measurement import Source, measure
from clusterability.clustering.senses.discrimination import context_vectors, discriminate
from clusterability.clustering.senses.methods import METHODS, PAPER_METHODS
from clusterability.data.errors import note, quietly
from clusterability.data.io.files import PACKAGE, read_text, write_csv, write_text
from clusterability.data.progress import track
from clusterability.data.readers.measurements import read_measurements
from clusterability.data.sources.corpora import corpora_folder
from clusterability.data.sources.lexical_sample import Word, large_words, senseval_words

STORED = PACKAGE / "experiments/discrimination"
RANDOM, DRAWS = "random", 20
METRICS = ["SIL", "CON"]


@dataclass(frozen=True)
class Experiment:
    words: pd.DataFrame  # Table 1's counts
    scores: pd.DataFrame
    measurements: pd.DataFrame  # of the 24 words; each method's context vectors are a set under its name
    model: dict[str, Any]


def stored_experiment() -> Experiment:
    words, scores = (pd.read_csv(STORED / name) for name in ("words.csv", "scores.csv"))
    model = json.loads(read_text(STORED / "model.json"))
    return Experiment(words, scores, read_measurements(STORED / "measurements.csv"), model)


def counts(word: Word) -> dict[str, Any]:
    """S and MAJ are taken over tags, as the paper's are; a usage may have several."""
    shares = word.test.tags["sense"].value_counts(normalize=True)
    sizes = {"TRN": len(word.train.usages), "TST": len(word.test.usages), "S": len(shares)}
    return {"lemma": word.name, "group": word.group, **sizes, "MAJ": 100 * shares.max()}


def run_word(
    word: Word, encoder: Encoder | None = None, jobs: int = 1
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """The word's scores and, for one of the 24, its clusterability. BERT runs only with an `encoder`."""
    test, train = word.test.usages, word.train.usages
    methods = list(METHODS if encoder else PAPER_METHODS)
    clusters = discriminate(test, methods, train=train, encoder=encoder, jobs=jobs)
    scores = score(clusters, word.test.tags, test=True)
    scores["featureless"] = scores["method"].map(
        clusters["centrality"].isna().groupby(clusters["method"]).mean()
    )
    random = np.random.default_rng(0)
    draws = (
        test.assign(method=str(draw), cluster=random.integers(7, size=len(test))) for draw in range(DRAWS)
    )
    chance = score(pd.concat(draws), word.test.tags).mean(numeric_only=True)
    scores.loc[len(scores)] = {**chance, "lemma": word.name, "method": RANDOM}
    if word.group != "senseval2":
        return scores, None
    sets: dict[str, Source] = {name: context_vectors(test, name, train=train) for name in PAPER_METHODS}
    table = measure(sets | ({"BERT": encoder.vectors(test)} if encoder else {}), metrics=METRICS)
    return scores, table[table["selected"]]


def experiment(*, embed: bool = False, store: bool = False, jobs: int = 1) -> Experiment:
    if not (
        embed or store or all((corpora_folder() / name).exists() for name in ("senseval2", "line-hard-serve"))
    ):
        note("Discrimination: used the stored scores, as the corpora are absent.")
        return stored_experiment()
    with quietly():
        words, encoder = [*senseval_words(), *large_words()], Encoder() if embed or store else None
        results = [run_word(word, encoder, jobs) for word in track(words, "Words", len(words))]
    scores, measurements = (pd.concat(tables, ignore_index=True) for tables in zip(*results, strict=True))
    if encoder:
        model = encoder.about
    else:
        stored = stored_experiment()
        scores = pd.concat([scores, stored.scores.query("method == 'BERT'")], ignore_index=True)
        measurements = pd.concat([measurements, stored.measurements.query("substitute_set == 'BERT'")])
        model = stored.model
    scores = scores.astype({"n": int, "senses": int}).sort_values(["lemma", "method"], ignore_index=True)
    found = Experiment(pd.DataFrame(map(counts, words)), scores, measurements, model)
    if store:
        for name in ("words", "scores", "measurements"):
            write_csv(getattr(found, name), STORED / f"{name}.csv")
        write_text(STORED / "model.json", json.dumps(model, indent=2) + "\n")
    note(
        f"Discrimination: ran {'every method' if encoder else 'the six methods'} "
        f"afresh{'' if encoder else '; used the stored scores of BERT'}."
    )
    return found
