"""Does stability in half of a lemma's pairs foretell agreement with the other half?

The resampling and the count of senses were settled on CoMeDi's `dev` lemmas. They are
scored here on all its other lemmas. The figures are stored in stability.csv.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import rand_score

from clusterability import clustering, data
from clusterability.clustering.partitions import summarize_partition
from clusterability.data.sources.corpora import corpus

LANGUAGES = ["Chinese", "English", "German", "Norwegian", "Spanish"]
RESAMPLES = 100
DRAWS = 2_000
STORED = Path(__file__).with_suffix(".csv")


def median_ratings(language: str) -> pd.DataFrame:
    """A row per rated pair, in the layout of a table of judgments."""
    folders = [
        corpus(f"comedi/{split}/{language.lower()}")
        for split in ("train", "test_hidden2")
    ]
    ratings = data.read_judgments(*folders).pairs.table
    medians = ratings.groupby(["lemma", "first", "second"])["value"].median()
    names = ["lemma", "instance1", "instance2"]
    return medians.rename_axis(names).reset_index(name="judgment").assign(annotator="A")


def partition(pairs: pd.DataFrame, resamples: int) -> pd.DataFrame:
    judgments = data.read_judgments(pairs, scale=(1, 4), min_annotators=1)
    return clustering.partition(judgments, resamples=resamples)


def lemma_figures(language: str) -> pd.DataFrame:
    pairs = median_ratings(language).sample(frac=1, random_state=0)
    in_first = pairs.groupby("lemma").cumcount() % 2 == 0
    first = partition(pairs[in_first], RESAMPLES)
    second = partition(pairs[~in_first], 0)
    shared = first.merge(second, on=["lemma", "instance"])
    shared = shared.dropna(subset=["cluster_x", "cluster_y"])

    lemmas = summarize_partition(first).set_index("lemma")
    lemmas["agreement"] = shared.groupby("lemma").apply(
        lambda usages: rand_score(usages["cluster_x"], usages["cluster_y"])
    )
    weights = (pairs["judgment"] - 2.5).abs()[in_first]
    lemmas["conflict"] = lemmas["loss"] / weights.groupby(pairs["lemma"]).sum()
    whole = summarize_partition(partition(pairs, 0)).set_index("lemma")
    return lemmas.join(whole, rsuffix="_all").dropna(subset=["agreement", "stability"])


def rho(lemmas: pd.DataFrame, name: str) -> float:
    return lemmas[name].corr(lemmas["agreement"], method="spearman")


random = np.random.default_rng(0)
rows = {}
draws = {}
for language in LANGUAGES:
    lemmas = lemma_figures(language)
    draws[language] = [
        rho(lemmas.sample(frac=1, replace=True, random_state=random), "stability")
        for _ in range(DRAWS)
    ]
    means = ["stability", "agreement", "clusters", "clusters_all", "k", "k_all"]
    rows[language] = {
        "lemmas": len(lemmas),
        "rho": rho(lemmas, "stability"),
        "rho_conflict": -rho(lemmas, "conflict"),
        **lemmas[[*means, "entropy", "entropy_all"]].mean(),
    }
table = pd.DataFrame(rows).T
table.loc["Mean"] = table.mean()
draws["Mean"] = pd.DataFrame(draws).mean(axis=1)
table["conf_low"] = pd.DataFrame(draws).quantile(0.025)
table["conf_high"] = pd.DataFrame(draws).quantile(0.975)
table.round(3).to_csv(STORED, index_label="language")
print(table.round(2).to_string())
