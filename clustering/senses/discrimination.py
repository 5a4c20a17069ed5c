"""Word sense discrimination: from usages in context to clusters, with labels."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import normalize

from clusterability.clustering.arrays import Ints, Matrix, dense
from clusterability.clustering.hierarchy import MAX_TREE
from clusterability.clustering.language_models.embedding import Encoder
from clusterability.clustering.parallel import run_each
from clusterability.data.errors import ClusterabilityError, listing, warn
from clusterability.data.lemmas import rename_lemmas
from clusterability.data.readers.usages import check_usages
from clusterability.data.readers.vectors import IDS, vectors_frame

from .algorithms import QUADRATIC, cluster
from .bisections import composites
from .features import (
    NoFeatures,
    StopWords,
    scoped_tokens,
    select_pairs,
)
from .methods import Method, method_named

_LABELS, _CENTRAL = 5, 3


def discriminate(
    usages: pd.DataFrame,
    methods: Iterable[str | Method] = ("SC1",),
    *,
    train: pd.DataFrame | None = None,
    encoder: Encoder | None = None,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Cluster each lemma's usages with each method: PB1 to PB3, SC1 to SC3, BERT, or a `Method`.

    Features come from the same lemma's usages in `train`, or else from `usages` themselves. `encoder`
    replaces BERT's default model. Only the contexts are read, never a sense tag.

    Returns `lemma`, `instance`, `method`, `cluster` (from 1, largest first) and `centrality`, the cosine
    with the cluster's centroid (empty for a context without features). A lemma for which no feature
    survives selection has no rows, and a warning says so.

    >>> from clusterability import data
    >>> usages = data.read_usages(data.PACKAGE / "examples/bank.csv")
    >>> found = discriminate(usages, [Method("two", clusters=2)])
    >>> sorted(set(found.cluster))
    [1, 2]
    """
    chosen = [
        method_named(method) for method in ([methods] if isinstance(methods, str | Method) else methods)
    ]
    if not chosen or len({method.name for method in chosen}) < len(chosen):
        raise ClusterabilityError("Give one or more methods, each with a name of its own.")
    usages = check_usages(usages)
    sizes = usages["lemma"].value_counts()
    if sizes.max() > MAX_TREE and (
        slow := [method.name for method in chosen if method.algorithm in QUADRATIC]
    ):
        raise ClusterabilityError(
            f"{sizes.idxmax()} has {sizes.max():,} usages. Average link ({listing(slow)}) needs "
            "quadratic memory "
            f"and takes at most {MAX_TREE:,}. Repeated bisections scale: use PB2, SC1, SC3 or "
            "--algorithm bisections."
        )
    contextual = any(method.vectors == "contextual" for method in chosen)
    embedded = (encoder or Encoder()).vectors(usages).by_lemma() if contextual else None

    def tasks() -> Iterator[tuple[Any, ...]]:
        for test, training in _words(usages, train):
            rows = next(embedded)[2] if embedded else None
            yield from ((test, training, method, rows, seed) for method in chosen)

    total = len(sizes) * len(chosen)
    results = list(
        run_each(_cluster, tasks(), total=total, label="Clustering", jobs=jobs, scheduler=scheduler)
    )
    table = _gather(results)
    sizes = sizes[table["lemma"].unique()]
    if few := sorted(
        {x for m in chosen if isinstance(m.clusters, int) for x in sizes.index[sizes < m.clusters]}
    ):
        warn(f"Fewer usages than clusters for {listing(few)}: there, each distinct context is a cluster.")
    blank = table[table["centrality"].isna()].groupby("method", sort=False).size()
    if len(blank):
        warn(
            "Contexts with no feature have all-zero vectors and form one cluster per lemma: "
            f"{listing(f'{size:,} for {method}' for method, size in blank.items())}."
        )
    return table


def _words(usages: pd.DataFrame, train: pd.DataFrame | None) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    training = {} if train is None else dict(list(check_usages(train).groupby("lemma")))
    spelling = rename_lemmas(usages["lemma"].unique(), training)
    if train is not None and (untrained := sorted(set(usages["lemma"]) - set(spelling))):
        if not spelling:
            raise ClusterabilityError(
                f"The training data has {listing(training, 3)}, and not {listing(untrained, 3)}."
            )
        warn(f"No training data for {listing(untrained)}: features come from the contexts themselves.")
    for lemma, test in usages.groupby("lemma"):
        yield test, training[spelling[lemma]] if lemma in spelling else test


def _gather(results: list[pd.DataFrame | str]) -> pd.DataFrame:
    """The lemmas that worked; the others' reasons are reported."""
    tables = [result for result in results if not isinstance(result, str)]
    failures = [result for result in results if isinstance(result, str)]
    if not tables:
        raise ClusterabilityError(f"{listing(failures, 2)}.")
    for failure in failures:
        warn(f"Left out {failure}.")
    return pd.concat(tables, ignore_index=True)


def _vectors(test: pd.DataFrame, training: pd.DataFrame, method: Method, seed: int) -> Matrix | str:
    try:
        return method.transformer(seed).fit(training).transform(test)
    except NoFeatures as reason:
        return f"{test['lemma'].iloc[0]} with {method.name}: {reason}"


def _cluster(
    test: pd.DataFrame, training: pd.DataFrame, method: Method, rows: Matrix, seed: int
) -> pd.DataFrame | str:
    vectors = rows if method.vectors == "contextual" else _vectors(test, training, method, seed)
    if isinstance(vectors, str):
        return vectors
    labels = cluster(vectors, method.algorithm, method.clusters, seed)
    return test[IDS].assign(method=method.name, cluster=labels + 1, centrality=_centrality(vectors, labels))


def _centrality(vectors: Matrix, labels: Ints) -> Matrix:
    unit = normalize(vectors)
    sums = composites(unit, labels, int(labels.max()) + 1)
    lengths = np.linalg.norm(sums, axis=0)[labels]
    return (
        dense(unit @ sums)[np.arange(len(labels)), labels] / np.where(lengths > 0, lengths, np.nan)
    ).round(10)


def context_vectors(
    usages: pd.DataFrame, method: str | Method = "SC1", *, train: pd.DataFrame | None = None, seed: int = 0
) -> pd.DataFrame:
    """A method's first- or second-order vectors, scaled to length 1, as a view for `measure`.

    Each lemma has a space of its own; narrower ones are padded with zeros, which changes no distance.
    """
    method = method_named(method)
    if method.vectors == "contextual":
        raise ClusterabilityError(f"{method.name}'s vectors come from `embed`.")

    def view(test: pd.DataFrame, training: pd.DataFrame) -> pd.DataFrame | str:
        vectors = _vectors(test, training, method, seed)
        if isinstance(vectors, str):
            return vectors
        used = vectors[:, np.unique(np.append(vectors.indices, 0))] if sparse.issparse(vectors) else vectors
        return vectors_frame(test, dense(normalize(used)))

    words = _words(check_usages(usages), train)
    return _gather(list(run_each(view, words, total=usages["lemma"].nunique(), label="Vectors"))).fillna(0.0)


def describe(
    usages: pd.DataFrame, clusters: pd.DataFrame, *, stop_words: StopWords = "english"
) -> pd.DataFrame:
    """One row per cluster of `discriminate`: its `size`, labels and `central` contexts, each as a list.

    `descriptive` labels are the cluster's best bigrams by G2; `discriminating` ones are in no other
    cluster's list.
    """
    rows = []
    for (lemma, method), word in clusters.merge(check_usages(usages), on=IDS).groupby(
        ["lemma", "method"], sort=False
    ):
        groups = dict(list(word.groupby("cluster")))
        labels = {number: _labels(members, stop_words) for number, members in groups.items()}
        for number, members in groups.items():
            elsewhere = {label for other, names in labels.items() if other != number for label in names}
            own = [label for label in labels[number] if label not in elsewhere]
            central = members.sort_values("centrality", ascending=False, kind="stable").head(_CENTRAL)
            rows.append(
                (
                    lemma,
                    method,
                    number,
                    len(members),
                    labels[number],
                    own,
                    list(map(_excerpt, central.itertuples())),
                )
            )
    return pd.DataFrame(
        rows, columns=["lemma", "method", "cluster", "size", "descriptive", "discriminating", "central"]
    )


def _labels(members: pd.DataFrame, stop_words: StopWords) -> list[str]:
    pairs = select_pairs(
        scoped_tokens(members, 20, stop_words), ordered=True, window=5, min_count=2, min_g2=-1
    )
    names = pairs.names()
    return [names[index] for index in np.argsort(-pairs.g2, kind="stable")[:_LABELS]]


def _excerpt(usage: Any, reach: int = 70) -> str:
    before, after = usage.context[: usage.start], usage.context[usage.end :]
    before = before if len(before) <= reach else "… " + before[-reach:].split(" ", 1)[-1]
    after = after if len(after) <= reach else after[:reach].rsplit(" ", 1)[0] + " …"
    return f"{before}[{usage.context[usage.start : usage.end]}]{after}"
