"""What enters the benchmark: usages, measurements, gold standards and users' own."""

import json
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from clusterability import analysis, clustering, data
from clusterability.analysis.models.verdicts import (
    BENCHMARK,
    FAMILIES,
    LANGUAGES,
    STATISTICS,
)
from clusterability.clustering.standardising import (
    BEST_LAYER,
    CONTEXT,
    ENCODERS,
    LAYERS,
    REFERENCES,
    references,
)
from clusterability.clustering.text.corpus.sampling import sample_marked
from clusterability.data.errors import ClusterabilityError
from clusterability.data.judgments.reader import Judgments
from clusterability.data.sources.corpora import corpus
from clusterability.data.tables.reading import open_input
from clusterability.data.writing import write_file

from .benchmark_appendix import USIM, WSSIM

SIZE = 40  # usages of a lemma
METRICS = [*STATISTICS, "CON", "SIL"]
_OTHER_TASKS = {"Usim": USIM, "WSsim2": WSSIM}
_DATASETS = {"XLMR": LANGUAGES, "BERT": ("English", "Usim", "WSsim2")}  # by encoder
_REFERENCE_SIZE = 20  # usages of a lemma that count in an encoder's reference
_SPLITS = 20


def language_of(dataset: str) -> str:
    return dataset if dataset in LANGUAGES else "English"


def _comedi(language: str) -> list[Path]:
    splits = ("train", "dev", "test_hidden2")
    return [corpus(f"comedi/{split}/{language.lower()}") for split in splits]


@cache
def usages_of(dataset: str) -> pd.DataFrame:
    """The benchmark's sample of one data set."""
    if dataset in LANGUAGES:
        usages = pd.concat(map(data.read_usages, _comedi(dataset)))
    else:
        usages = _OTHER_TASKS[dataset].rated_usages()
    return sample_marked(usages, SIZE)


def all_usages() -> pd.DataFrame:
    """Every lemma's sample, once: Usim and WSsim-2 share lemmas and their sentences."""
    names = [*LANGUAGES, *_OTHER_TASKS]
    usages = pd.concat(
        [usages_of(name).assign(dataset=name) for name in names], ignore_index=True
    )
    first_dataset = usages.groupby("lemma")["dataset"].transform("first")
    return usages[usages["dataset"] == first_dataset]


def measure_afresh(jobs: int, *, store: bool) -> pd.DataFrame:
    """Every data set's measurements. `store` also replaces the stored figures."""
    sets = []
    models = {}
    for model, layer in product(ENCODERS, LAYERS):
        name = f"{model}{layer}"
        encoder = clustering.Encoder(ENCODERS[model], layer=layer, max_tokens=CONTEXT)
        models[name] = encoder.about
        for dataset in _DATASETS[model]:
            vectors = encoder.vectors(usages_of(dataset), jobs=jobs)
            if model == "XLMR":  # BERT's reference has only one language
                vectors.about["held_out"] = dataset
            sets.append((name, dataset, vectors))
    if store:
        write_file(BENCHMARK / "models.json", json.dumps(models, indent=2) + "\n")
        _store_references(sets)
        _store_gold()
    tables = []
    for name, dataset, vectors in sorted(sets, key=lambda entry: "BERT" in entry[0]):
        metrics = METRICS if vectors.about["layer"] == BEST_LAYER else STATISTICS
        measured = clustering.measure({name: vectors}, metrics=metrics, jobs=jobs)
        tables.append(measured.assign(dataset=dataset))
    table = pd.concat(tables, ignore_index=True).query("selected").round({"value": 6})
    if store:
        for folder, rows in table.groupby(table["dataset"].str.lower()):
            data.write_csv(
                rows.drop(columns="dataset"), BENCHMARK / f"{folder}/measurements.csv"
            )
    return table


def _store_references(sets: list[tuple[str, str, Any]]) -> None:
    """Each dimension's mean and SD, for each set and language."""
    samples: dict[str, list[pd.DataFrame]] = {}
    for name, dataset, vectors in sets:
        sample = sample_marked(vectors.frame(), _REFERENCE_SIZE)
        samples.setdefault(f"{name} {language_of(dataset)}", []).append(sample)
    moments = {}
    for name, frames in samples.items():
        rows = pd.concat(frames).select_dtypes("number").astype(float)
        moments[f"{name} mean"] = rows.mean()
        moments[f"{name} sd"] = rows.std(ddof=0)
    data.write_csv(pd.DataFrame(moments).round(4), REFERENCES)
    references.cache_clear()


def _store_gold() -> None:
    limits = {}
    for language in LANGUAGES:
        judgments = ratings_of(language)
        gold = gold_of(judgments).round(6)
        gold["ratings"] = judgments.table.groupby("lemma").size()
        data.write_csv(gold.reset_index(), BENCHMARK / language.lower() / "gold.csv")
        limits[language] = ceilings(judgments).round(3)
    table = pd.concat(limits, names=["dataset", "gold"]).reset_index(name="ceiling")
    data.write_csv(table, BENCHMARK / "ceilings.csv")


def ratings_of(language: str) -> Judgments:
    return data.read_judgments(*_comedi(language))


def gold_of(judgments: Judgments) -> pd.DataFrame:
    """Umid, alpha, and `apart`: the share of ratings below the middle of the scale."""
    gold = analysis.derive_gold(judgments, min_shared=1).set_index("lemma")
    ratings = judgments.table
    below = ratings["value"] < np.mean(judgments.scale or ())
    gold["apart"] = below.groupby(ratings["lemma"]).mean()
    return gold[list(FAMILIES)]


def ceilings(judgments: Judgments) -> pd.Series:
    """The highest rho that each gold standard's reliability allows.

    It is sqrt(2 r / (1 + r)), by Spearman and Brown, where r is the mean rho between
    random halves of the usages. CoMeDi does not name its annotators, so they cannot
    be split as in `analysis.reliability`.
    """
    ratings = judgments.table
    random = np.random.default_rng(0)
    codes, usages = pd.concat([ratings["first"], ratings["second"]]).factorize(
        sort=True
    )
    rhos = []
    for _ in range(_SPLITS):
        # The half, 0 or 1, of each rating's first and second usage.
        halves = random.integers(2, size=len(usages))[codes].reshape(2, -1)
        one = gold_of(replace(judgments, table=ratings[~halves.any(axis=0)]))
        other = gold_of(replace(judgments, table=ratings[halves.all(axis=0)]))
        rhos.append(one.corrwith(other, method="spearman"))
    r = pd.DataFrame(rhos).mean()
    return (2 * r / (1 + r)) ** 0.5


def read_entry(name: str, path: Path, jobs: int = 1, **reading: Any) -> pd.DataFrame:
    """A user's measurements: a table of them, a table of lemmas, or any set's."""
    file = open_input(path, **reading)
    is_table = file.kind == "table"
    if is_table and file.has_header(["lemma", "metric", "value"]):
        table = data.read_measurements(path, **reading)
        sets = table["substitute_set"]
        return table.assign(
            substitute_set=name if sets.nunique() == 1 else f"{name} " + sets
        )
    if is_table and not file.has_header(["instance"], ["instance1"]):
        values = data.read_covariates(path, **reading).set_index("lemma")
        values = values.select_dtypes("number").reset_index()
        table = values.melt("lemma", var_name="metric").dropna()
        if table.empty:
            raise ClusterabilityError(
                f"{path}: has no column of numbers beside its lemmas."
            )
        return table.assign(substitute_set=name, k=1, selected=True, n=SIZE)
    source = clustering.read_set(path, **reading)
    metrics = METRICS if source.has("vectors") else None
    return clustering.measure({name: source}, metrics=metrics, jobs=jobs)
