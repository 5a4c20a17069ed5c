"""What enters the benchmark: its data sets' usages, their measurements and gold, and a user's own entries."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from clusterability.analysis.correlations.ranks import spearman
from clusterability.analysis.gold.agreement import derive_gold
from clusterability.clustering.measurement import measure
from clusterability.clustering.sets import read_set
from clusterability.clustering.text.corpus.sampling import sample_marked
from clusterability.clustering.text.encoders.cosines import STATISTICS
from clusterability.clustering.text.encoders.embedding import Encoder
from clusterability.clustering.text.encoders.standardising import (
    BENCHMARK,
    CONTEXT,
    ENCODERS,
    LAYERS,
    REFERENCES,
    references,
)
from clusterability.data.errors import ClusterabilityError, quietly
from clusterability.data.judgments.reader import Judgments, read_judgments
from clusterability.data.readers.gold import read_covariates
from clusterability.data.readers.measurements import read_measurements
from clusterability.data.readers.vectors import Vectors
from clusterability.data.sources.corpora import corpus
from clusterability.data.tables.headers import Columns
from clusterability.data.tables.sheet import has_header, is_table
from clusterability.data.usages.reader import read_usages
from clusterability.data.writing import write_csv, write_text

from .automatic import BENCHMARKS
from .benchmark_models import FAMILIES, LANGUAGES

SIZE = 40  # usages a lemma
METRICS = [*STATISTICS, "CON", "SIL"]
OTHER_TASKS = {"Usim": BENCHMARKS[0], "WSsim2": BENCHMARKS[1]}
# The data sets of each encoder, by the language that they count for in its reference.
ENCODED = {
    "XLMR": {name: [name] for name in LANGUAGES},
    "BERT": {"English": ["English", *OTHER_TASKS]},
}
_REFERENCE_SIZE = 20
_SPLITS = 20


def _comedi(language: str) -> list[Path]:
    return [
        corpus(f"comedi/{split}/{language.lower()}")
        for split in ("train", "dev", "test_hidden2")
    ]


def usages_of(dataset: str, size: int = SIZE) -> pd.DataFrame:
    with quietly():
        if dataset in LANGUAGES:
            return sample_marked(pd.concat(map(read_usages, _comedi(dataset))), size)
        return sample_marked(OTHER_TASKS[dataset].rated_usages()[0], size)


def all_usages() -> pd.DataFrame:
    """No two languages have a lemma of one spelling. Usim and WSsim-2 share lemmas and their sentences."""
    names = [*LANGUAGES, *OTHER_TASKS]
    usages = pd.concat(
        [usages_of(name).assign(dataset=name) for name in names], ignore_index=True
    )
    return usages[
        usages["dataset"] == usages.groupby("lemma")["dataset"].transform("first")
    ]


def measure_afresh(jobs: int, *, store: bool) -> pd.DataFrame:
    """Every data set's measurements. `store` also replaces the references and the stored figures."""
    vectors: dict[tuple[str, str], Vectors] = {}
    moments, models = {}, {}
    for key, languages in ENCODED.items():
        for layer in LAYERS:
            encoder, name = (
                Encoder(ENCODERS[key], layer=layer, max_tokens=CONTEXT),
                f"{key}{layer}",
            )
            models[name] = encoder.about
            for language, datasets in languages.items():
                frames = []
                for dataset in datasets:
                    vectors[dataset, name] = encoder.vectors(
                        usages_of(dataset), jobs=jobs
                    )
                    if len(languages) > 1:
                        vectors[dataset, name].about["held_out"] = language
                    frames.append(
                        sample_marked(vectors[dataset, name].frame(), _REFERENCE_SIZE)
                    )
                rows = pd.concat(frames).select_dtypes("number").to_numpy(float)
                moments[f"{name} {language} mean"], moments[f"{name} {language} sd"] = (
                    rows.mean(0),
                    rows.std(0),
                )
    if store:
        write_csv(pd.DataFrame(moments).round(4), REFERENCES)
        write_text(BENCHMARK / "models.json", json.dumps(models, indent=2) + "\n")
        references.cache_clear()
    tables = []
    for (dataset, name), source in vectors.items():
        metrics = METRICS if source.about["layer"] == LAYERS[-1] else STATISTICS
        tables.append(
            measure({name: source}, metrics=metrics, jobs=jobs).assign(dataset=dataset)
        )
    table = pd.concat(tables, ignore_index=True).query("selected").round({"value": 6})
    if store:
        _store(table)
    return table


def _store(table: pd.DataFrame) -> None:
    for dataset, rows in table.groupby("dataset"):
        write_csv(
            rows.drop(columns="dataset"),
            BENCHMARK / str(dataset).lower() / "measurements.csv",
        )
    limits = []
    for language in LANGUAGES:
        judgments = ratings_of(language)
        gold = (
            gold_of(judgments)
            .round(6)
            .assign(ratings=judgments.table.groupby("lemma").size())
        )
        write_csv(gold.reset_index(), BENCHMARK / language.lower() / "gold.csv")
        limits += [
            (language, name, value)
            for name, value in ceilings(judgments).round(3).items()
        ]
    write_csv(
        pd.DataFrame(limits, columns=["dataset", "gold", "ceiling"]),
        BENCHMARK / "ceilings.csv",
    )


def ratings_of(language: str) -> Judgments:
    with quietly():
        return read_judgments(*_comedi(language))


def gold_of(judgments: Judgments) -> pd.DataFrame:
    """Umid, alpha, and `apart`: the share of ratings below the middle of the scale."""
    with quietly():
        gold = derive_gold(judgments).set_index("lemma")
    ratings = judgments.table
    below = ratings["value"] < np.mean(judgments.scale or ())
    return gold.assign(apart=below.groupby(ratings["lemma"]).mean())[list(FAMILIES)]


def ceilings(judgments: Judgments) -> pd.Series:
    """The root of each gold standard's reliability between random halves of the usages.

    CoMeDi does not name its annotators, so they cannot be split as in `analysis.reliability`.
    """
    table, random, rhos = judgments.table, np.random.default_rng(0), []
    numbers, usages = pd.factorize(
        pd.concat([table["first"], table["second"]]), sort=True
    )
    for _ in range(_SPLITS):
        first, second = random.integers(2, size=len(usages))[numbers].reshape(2, -1)
        one, other = (
            gold_of(replace(judgments, table=table[first + second == side]))
            for side in (0, 2)
        )
        pairs = {
            name: pd.concat([one[name], other[name]], axis=1).dropna()
            for name in FAMILIES
        }
        rhos.append(
            {name: float(spearman(*both.to_numpy().T)) for name, both in pairs.items()}
        )
    rho = pd.DataFrame(rhos).mean()
    return (2 * rho / (1 + rho)) ** 0.5


def read_entry(
    name: str, path: Path, encoding: str, columns: Columns | None, jobs: int
) -> pd.DataFrame:
    """A user's measurements: from a table of them, from a table with a row per lemma, or of any set."""

    def has(*layouts: list[str]) -> bool:
        return is_table(path) and has_header(
            path, *layouts, encoding=encoding, columns=columns
        )

    if has(["lemma", "metric", "value"]):
        table = read_measurements(path, encoding=encoding, columns=columns)
        sets = table["substitute_set"]
        return table.assign(
            substitute_set=name if sets.nunique() == 1 else f"{name} " + sets
        )
    if has(["lemma"]) and not has(["instance"], ["instance1"]):
        values = read_covariates(path, encoding=encoding, columns=columns).set_index(
            "lemma"
        )
        table = (
            values.select_dtypes("number")
            .reset_index()
            .melt("lemma", var_name="metric")
            .dropna()
        )
        if table.empty:
            raise ClusterabilityError(
                f"{path}: has no column of numbers beside its lemmas."
            )
        return table.assign(substitute_set=name, k=1, selected=True, n=SIZE)
    source = read_set(path, encoding=encoding, columns=columns)
    return measure(
        {name: source}, metrics=METRICS if source.has("vectors") else None, jobs=jobs
    )
