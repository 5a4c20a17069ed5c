"""An encoder's vectors, made ready for finding senses.

The constants were chosen on the SENSEVAL-2 training split: see benchmarks/senses.py.
"""

import numpy as np
import pandas as pd

from clusterability.clustering.arrays import Floats
from clusterability.clustering.text.corpus.sampling import sample_marked
from clusterability.clustering.text.encoders.embedding import Encoder, model_for
from clusterability.clustering.text.encoders.standardising import (
    CONTEXT,
    encoder_name,
    standardise,
)
from clusterability.data.errors import ClusterabilityError, count, listing
from clusterability.data.files import AnyPath
from clusterability.data.readers.vectors import IDS, Vectors

LAYER = 11
FORM_SHARE = 0.5
POOL = 300  # training usages top a word up to this many


def sense_encoder(
    model: str | None = None,
    *,
    language: str | None = None,
    layer: int | None = None,
    cache: AnyPath | None = None,
) -> Encoder:
    """An encoder with the settings that find senses best. Another model keeps its own default layer."""
    model = model or model_for(language)
    if layer is None and encoder_name({"model": model}):
        layer = LAYER
    return Encoder(model, layer=layer, max_tokens=CONTEXT, cache=cache)


def top_up(test: pd.DataFrame, training: pd.DataFrame) -> pd.DataFrame:
    """The training usages that are clustered with a lemma's own, because more usages show senses better."""
    unseen = training[~training["context"].isin(test["context"])].assign(
        lemma=test["lemma"].iloc[0]
    )
    return sample_marked(unseen, max(0, POOL - len(test)))


def require_vectors(vectors: Vectors, usages: pd.DataFrame) -> None:
    found = usages[IDS].merge(vectors.ids, how="left", indicator=True)
    missing = [
        " ".join(names)
        for names in found.loc[found["_merge"] == "left_only", IDS].to_numpy()
    ]
    if missing:
        raise ClusterabilityError(
            f"The vectors lack {count(len(missing), 'usage')}: {listing(missing, 3)}. Give the usages that "
            "they were made from."
        )


def lemma_rows(*sources: tuple[Vectors, pd.DataFrame]) -> Floats:
    """The vectors of some tables of one lemma's usages. Those of no known encoder are taken as they are."""
    parts = []
    for vectors, usages in sources:
        instances, rows = vectors.lemma(usages["lemma"].iloc[0])
        parts.append(
            rows[pd.Index(instances).get_indexer(pd.Index(usages["instance"]))]
        )
    about = sources[0][0].about
    if "model" not in about:
        return np.vstack(parts)
    pooled = pd.concat(usages for _, usages in sources)
    return with_forms_closer(standardise(np.vstack(parts), about), pooled)


def with_forms_closer(
    rows: Floats, usages: pd.DataFrame, share: float = FORM_SHARE
) -> Floats:
    """One lemma's vectors, with each form of the word moved part of the way to the lemma's mean.

    An inflection moves a vector as a sense does, and yet it can mark a sense (`arts`).
    """
    spans = usages[["context", "start", "end"]].to_numpy()
    forms = np.array([context[start:end].lower() for context, start, end in spans])
    form_means = pd.DataFrame(rows).groupby(forms).transform("mean").to_numpy()
    return np.asarray(rows - share * (form_means - rows.mean(axis=0)))
