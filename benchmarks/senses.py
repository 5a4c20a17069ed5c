"""BERT's settings beside their alternatives, one change at a time, on the SENSEVAL-2 training split."""

import numpy as np
import pandas as pd
from sklearn.preprocessing import normalize

from clusterability import analysis
from clusterability.clustering.text.encoders.standardising import standardise
from clusterability.clustering.text.senses import contextual, overlap
from clusterability.clustering.text.senses.algorithms import cluster
from clusterability.data.sources.lexical_sample import senseval_words

CHOSEN = {
    "layer": contextual.LAYER,
    "standardised": True,
    "form share": contextual.FORM_SHARE,
    "algorithm": "bisections",
    "rule": overlap.OVERLAP,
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
vectors = {
    layer: contextual.sense_encoder(layer=layer).vectors(everything)
    for layer in (10, 11)
}


def clusters(usages: pd.DataFrame, settings: dict) -> pd.DataFrame:
    embedded = vectors[settings["layer"]]
    instances, rows = embedded.lemma(usages["lemma"].iloc[0])
    rows = rows[pd.Index(instances).get_indexer(usages["instance"])]
    if settings["standardised"]:
        rows = standardise(rows, embedded.about)
    unit = normalize(contextual.with_forms_closer(rows, usages, settings["form share"]))
    if settings["rule"] == "silhouette":
        labels = cluster(unit, settings["algorithm"], "silhouette", 0)
    else:
        fine = cluster(
            unit - unit.mean(axis=0), settings["algorithm"], overlap.START, 0
        )
        labels = overlap.merged(unit, fine, settings["rule"])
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
        f"  F {means.f:.1f}, ARI {means.ari:.2f}, {means.clusters:.1f} clusters; one sense stays whole "
        f"for {np.equal(alone, 1).sum()} of {len(alone)} words: {change or CHOSEN}"
    )
