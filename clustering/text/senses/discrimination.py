"""Word sense discrimination: from usages in context to clusters."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import normalize

from clusterability.clustering.arrays import Floats, Ints, Matrix, dense
from clusterability.clustering.hierarchy import MAX_TREE
from clusterability.clustering.parallel import run_each
from clusterability.clustering.text.encoders.embedding import Encoder
from clusterability.clustering.text.encoders.standardising import reference
from clusterability.data.errors import ClusterabilityError, listing, warn
from clusterability.data.lemmas import rename_lemmas
from clusterability.data.readers.vectors import IDS, Vectors, as_vectors, vectors_frame
from clusterability.data.usages.reader import check_usages

from .algorithms import QUADRATIC, by_size, cluster, has_direction, silhouettes
from .bisections import composites
from .contextual import lemma_rows, require_vectors, sense_encoder, top_up
from .features import NoFeatures
from .methods import Method, method_named


def discriminate(
    usages: pd.DataFrame,
    methods: Iterable[str | Method] = ("SC1",),
    *,
    train: pd.DataFrame | None = None,
    encoder: Encoder | None = None,
    vectors: pd.DataFrame | Vectors | None = None,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Cluster each lemma's usages with each method: PB1 to PB3, SC1 to SC3, BERT, or a `Method`.

    Features come from the same lemma's usages in `train`, or else from `usages` themselves. BERT
    clusters both together, up to 300 usages. `encoder`
    replaces BERT's own (the default model at layer 11, on 40 word pieces), and so do ready `vectors`, as from
    `embed`. Only the contexts are read, never a sense tag.

    Returns `lemma`, `instance`, `method`, `cluster` (from 1, largest first) and

    - `centrality`: the cosine with the cluster's centroid;
    - `second_cluster`: the other cluster whose usages are nearest on average;
    - `silhouette`: from 1, well inside its cluster, through 0, as near to the second, to -1.

    These three are empty for a context without features, and the last two for a lemma with one cluster. A
    lemma for which no feature survives selection has no rows, and a warning says so.

    >>> from clusterability import data
    >>> usages = data.read_usages(data.PACKAGE / "examples/bank.csv")
    >>> found = discriminate(usages, [Method("two", clusters=2)])
    >>> sorted(set(found.cluster))
    [1, 2]
    """
    chosen = [
        method_named(method)
        for method in ([methods] if isinstance(methods, str | Method) else methods)
    ]
    if not chosen or len({method.name for method in chosen}) < len(chosen):
        raise ClusterabilityError(
            "Give one or more methods, each with a name of its own."
        )
    usages = check_usages(usages)
    sizes = usages["lemma"].value_counts()
    slow = [method.name for method in chosen if method.algorithm in QUADRATIC]
    if slow and sizes.max() > MAX_TREE:
        raise ClusterabilityError(
            f"{sizes.idxmax()} has {sizes.max():,} usages. Average link ({listing(slow)}) needs quadratic "
            f"memory and takes at most {MAX_TREE:,}. Repeated bisections scale: use PB2, SC1, SC3 or "
            "--algorithm bisections."
        )
    words = list(_words(usages, train))
    embedded, extra = None, None
    if any(method.vectors == "contextual" for method in chosen):
        if vectors is None:
            encoder = encoder or sense_encoder()
            vectors = encoder.vectors(usages, jobs=jobs, scheduler=scheduler)
            more = (
                usages[:0]
                if train is None
                else pd.concat(top_up(*word) for word in words)
            )
            extra = (
                encoder.vectors(more, jobs=jobs, scheduler=scheduler)
                if len(more)
                else None
            )
        elif train is not None:
            warn("Saved vectors are clustered without the training usages.")
        embedded = as_vectors(vectors, "The vectors")
        require_vectors(embedded, usages)
    groups = _sharing_vectors(
        [_with_usable_rule(method, embedded) for method in chosen]
    )

    def tasks() -> Iterator[tuple[object, ...]]:
        for test, training in words:
            rows = None
            if embedded and extra and len(added := top_up(test, training)):
                rows = lemma_rows((embedded, test), (extra, added))
            elif embedded:
                rows = lemma_rows((embedded, test))
            for group in groups:
                yield (
                    test,
                    training,
                    group,
                    rows if group[0].vectors == "contextual" else None,
                    seed,
                )

    total = len(sizes) * len(groups)
    results = run_each(
        _cluster,
        tasks(),
        total=total,
        label="Clustering",
        jobs=jobs,
        scheduler=scheduler,
    )
    found = [pair for pairs in results for pair in pairs]
    names = [method.name for method in chosen]
    found.sort(key=lambda pair: names.index(pair[0]))
    table = _gather([result for _, result in found]).sort_values(
        "lemma", kind="stable", ignore_index=True
    )
    _warn_of_sparseness(table, chosen)
    return table


def _with_usable_rule(method: Method, vectors: Vectors | None) -> Method:
    standardised = (
        method.vectors == "contextual" and vectors and reference(vectors.about)
    )
    if method.clusters != "overlap" or standardised:
        return method
    warn(
        f"{method.name} chooses the number of clusters by silhouette here, so it finds at least two. The "
        "rule `overlap` holds only for the default models' vectors, at layer 10 or 11."
    )
    return replace(method, clusters="silhouette")


def _sharing_vectors(methods: Sequence[Method]) -> list[list[Method]]:
    """The methods in groups that differ only in how they cluster, so that vectors are made once."""
    keys = [
        replace(method, name="", algorithm="kmeans", clusters=1) for method in methods
    ]
    groups: dict[int, list[Method]] = {}
    for method, key in zip(methods, keys, strict=True):
        groups.setdefault(keys.index(key), []).append(method)
    return list(groups.values())


def _warn_of_sparseness(table: pd.DataFrame, methods: Sequence[Method]) -> None:
    few = set()
    blanks = defaultdict(list)
    for method in methods:
        rows = table[table["method"] == method.name]
        sizes = rows["lemma"].value_counts()
        if isinstance(method.clusters, int):
            few |= set(sizes.index[sizes < method.clusters])
        blank = rows["centrality"].isna().sum()
        if blank:
            fate = (
                "form one cluster per lemma"
                if _blanks_apart(method)
                else "fall into clusters arbitrarily"
            )
            blanks[fate].append(f"{blank:,} for {method.name}")
    if few:
        warn(
            f"Fewer usages than clusters for {listing(sorted(few))}: each distinct context is a cluster."
        )
    for fate, counts in blanks.items():
        warn(
            f"Contexts with no feature have all-zero vectors and {fate}: {listing(counts)}."
        )


def _blanks_apart(method: Method) -> bool:
    return not (method.senseclusters and method.algorithm in ("upgma", "wpgma"))


def _words(
    usages: pd.DataFrame, train: pd.DataFrame | None
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    training: dict[str, pd.DataFrame] = {}
    if train is not None:
        training = {
            str(lemma): rows for lemma, rows in check_usages(train).groupby("lemma")
        }
    spelling = rename_lemmas(usages["lemma"].unique(), training)
    if train is not None and (
        untrained := sorted(set(usages["lemma"]) - set(spelling))
    ):
        if not spelling:
            raise ClusterabilityError(
                f"The training data has {listing(training, 3)}, and not {listing(untrained, 3)}."
            )
        warn(
            f"No training data for {listing(untrained)}: features come from the contexts themselves."
        )
    for lemma, test in usages.groupby("lemma"):
        yield test, training[spelling[str(lemma)]] if lemma in spelling else test


def _gather(results: list[pd.DataFrame | str]) -> pd.DataFrame:
    """The lemmas that worked; the others' reasons are reported."""
    tables = [result for result in results if not isinstance(result, str)]
    failures = [result for result in results if isinstance(result, str)]
    if not tables:
        raise ClusterabilityError(f"{listing(failures, 2)}.")
    for failure in failures:
        warn(f"Left out {failure}.")
    return pd.concat(tables, ignore_index=True)


def _vectors(
    test: pd.DataFrame, training: pd.DataFrame, method: Method, seed: int
) -> Matrix | str:
    """The vectors, or the reason that there are none."""
    try:
        return method.transformer(seed).fit(training).transform(test)
    except NoFeatures as reason:
        usage = "usage" if len(test) == 1 else "training usage"
        return (
            f"it has one {usage}, so no feature survives selection"
            if len(training) == 1
            else str(reason)
        )


def _cluster(
    test: pd.DataFrame,
    training: pd.DataFrame,
    methods: Sequence[Method],
    rows: Floats | None,
    seed: int,
) -> list[tuple[str, pd.DataFrame | str]]:
    """Each method's name, with its clusters or why it has none. Training rows follow the test's."""
    vectors = _vectors(test, training, methods[0], seed) if rows is None else rows

    def outcome(method: Method) -> pd.DataFrame | str:
        if isinstance(vectors, str):
            return f"{test['lemma'].iloc[0]} with {method.name}: {vectors}"
        labels = cluster(
            vectors,
            method.algorithm,
            method.clusters,
            seed,
            blanks_apart=_blanks_apart(method),
        )
        labels, unit = by_size(labels[: len(test)]), normalize(vectors[: len(test)])
        return _placed(
            test[IDS].assign(method=method.name, cluster=labels + 1), unit, labels
        )

    return [(method.name, outcome(method)) for method in methods]


def _placed(rows: pd.DataFrame, unit: Matrix, labels: Ints) -> pd.DataFrame:
    """The rows with where each usage lies in its cluster. A context without features lies nowhere."""
    live = has_direction(unit)
    sums = normalize(composites(unit, labels, int(labels.max()) + 1), axis=0)
    centrality = dense(unit @ sums)[np.arange(len(labels)), labels]
    second, silhouette = np.full((2, len(labels)), np.nan)
    clusters, among_live = np.unique(labels[live], return_inverse=True)
    if len(clusters) > 1:
        silhouette[live], nearest = silhouettes(unit[np.flatnonzero(live)], among_live)
        second[live] = clusters[nearest] + 1
    return rows.assign(
        centrality=np.where(live, centrality, np.nan).round(10),
        second_cluster=pd.array(second, dtype="Int64"),
        silhouette=silhouette.round(10),
    )


def context_vectors(
    usages: pd.DataFrame,
    method: str | Method = "SC1",
    *,
    train: pd.DataFrame | None = None,
    seed: int = 0,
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
            return f"{test['lemma'].iloc[0]} with {method.name}: {vectors}"
        used = (
            vectors[:, np.unique(np.append(vectors.indices, 0))]
            if sparse.issparse(vectors)
            else vectors
        )
        return vectors_frame(test, dense(normalize(used)))

    words = _words(check_usages(usages), train)
    return _gather(
        list(run_each(view, words, total=usages["lemma"].nunique(), label="Vectors"))
    ).fillna(0.0)
