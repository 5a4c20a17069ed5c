"""BERT's settings, with one change at a time, on the SENSEVAL-2 training split."""

import numpy as np
import pandas as pd
from sklearn.preprocessing import normalize

from clusterability import analysis
from clusterability.clustering.standardising import BEST_LAYER, standardise
from clusterability.clustering.text.encoders.embedding import fitted_encoder
from clusterability.clustering.text.senses import contextual, stopping
from clusterability.clustering.text.senses.algorithms import cluster
from clusterability.data.sources.lexical_sample import senseval_words

CHOSEN = {
    "layer": BEST_LAYER,
    "standardised": True,
    "form share": contextual.FORM_SHARE,
    "algorithm": "bisections",
    "rule": stopping.OVERLAP,
}
CHANGES = [
    {},
    {"layer": 10},
    {"form share": 0},
    {"form share": 1},
    {"algorithm": "ward"},
    {"rule": 0.7},
    {"rule": 0.8},
    {"rule": "silhouette"},
    {"layer": 10, "standardised": False, "form share": 0, "rule": "silhouette"},
]

splits = [word.train for word in senseval_words() if word.group == "senseval2"]
everything = pd.concat(split.usages for split in splits)
vectors = {layer: fitted_encoder(layer=layer).vectors(everything) for layer in (10, 11)}


def clusters(usages: pd.DataFrame, settings: dict) -> pd.DataFrame:
    embedded = vectors[settings["layer"]]
    rows = contextual.raw_rows(embedded, usages)
    if settings["standardised"]:
        rows = standardise(rows, embedded.about)
    unit = normalize(contextual.with_forms_closer(rows, usages, settings["form share"]))
    if settings["rule"] == "silhouette":
        labels = cluster(unit, settings["algorithm"], "silhouette", 0)
    else:
        fine = cluster(
            unit - unit.mean(axis=0), settings["algorithm"], stopping.START, 0
        )
        labels = stopping.merge_overlapping(unit, fine, settings["rule"])
    return usages.assign(method="BERT", cluster=labels)


for change in CHANGES:
    found = pd.concat(clusters(split.usages, CHOSEN | change) for split in splits)
    means = analysis.score(found, pd.concat(split.tags for split in splits)).mean(
        numeric_only=True
    )
    alone = [
        clusters(split.commonest_sense().usages, CHOSEN | change)["cluster"].nunique()
        for split in splits
    ]
    print(
        f"  F {means.f:.1f}, ARI {means.ari:.2f}, {means.clusters:.1f} clusters; "
        f"one sense stays whole for {np.equal(alone, 1).sum()} of {len(alone)} words: "
        f"{change or CHOSEN}"
    )
