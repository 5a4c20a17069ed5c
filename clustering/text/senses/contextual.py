"""An encoder's vectors, made ready for finding senses.

The constants were chosen on the SENSEVAL-2 training split: see benchmarks/senses.py.
"""

import numpy as np
import pandas as pd

from clusterability.clustering.arrays import Floats
from clusterability.clustering.standardising import standardise
from clusterability.clustering.text.corpus.sampling import sample_marked
from clusterability.clustering.text.corpus.targets import forms_of
from clusterability.data.errors import ClusterabilityError, count, listing
from clusterability.data.readers.vectors import IDS, Vectors

FORM_SHARE = 0.5
POOL = 300  # training usages top a word up to this many


def top_up(usages: pd.DataFrame, training: pd.DataFrame) -> pd.DataFrame:
    """The training usages to cluster with one lemma's: more show its senses better."""
    unseen = training[~training["context"].isin(usages["context"])]
    unseen = unseen.assign(lemma=usages["lemma"].iloc[0])
    return sample_marked(unseen, max(0, POOL - len(usages)))


def require_vectors(vectors: Vectors, usages: pd.DataFrame) -> None:
    """Refuse vectors that lack any of the usages."""
    matched = usages[IDS].merge(vectors.ids, how="left", indicator=True)
    missing = matched[matched["_merge"] == "left_only"]
    if len(missing):
        names = missing["lemma"] + " " + missing["instance"]
        raise ClusterabilityError(
            f"The vectors lack {count(len(names), 'usage')}: {listing(names, 3)}. "
            "Give the usages that they were made from."
        )


def raw_rows(vectors: Vectors, usages: pd.DataFrame) -> Floats:
    """The vectors of some usages of one lemma, in the usages' order."""
    instances, rows = vectors.lemma(usages["lemma"].iloc[0])
    return pd.DataFrame(rows, instances).loc[usages["instance"]].to_numpy()


def prepared_rows(*sources: tuple[Vectors, pd.DataFrame]) -> Floats:
    """The rows to cluster, from pairs of vectors and usages of one lemma.

    An encoder's vectors are standardised, and their forms moved closer. Vectors of
    unknown origin are taken as they are.
    """
    rows = np.vstack([raw_rows(*source) for source in sources])
    about = sources[0][0].about
    if "model" not in about:
        return rows
    pooled = pd.concat(usages for _, usages in sources)
    return with_forms_closer(standardise(rows, about), pooled)


def with_forms_closer(
    rows: Floats, usages: pd.DataFrame, share: float = FORM_SHARE
) -> Floats:
    """row - share * (the mean of its word form - the mean of the lemma).

    An inflection moves a vector as a sense does. Only a share of that is taken out,
    because an inflection can also mark a sense, as `arts` does.
    """
    forms = np.array([form.lower() for form in forms_of(usages)])
    form_means = pd.DataFrame(rows).groupby(forms).transform("mean").to_numpy()
    return np.asarray(rows - share * (form_means - rows.mean(axis=0)))
