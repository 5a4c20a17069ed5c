"""From substitutes and vectors to the measurements table."""

import heapq
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations, groupby
from math import nan
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from clusterability.clustering.hierarchy import MAX_TREE
from clusterability.clustering.parallel import run_each
from clusterability.data.errors import ClusterabilityError, count, listing, warn
from clusterability.data.lemmas import rename_lemmas
from clusterability.data.metrics import PAPER_METRICS, metric_names
from clusterability.data.readers.measurements import measurements_frame
from clusterability.data.readers.substitutes import check_substitutes, is_substitutes
from clusterability.data.readers.vectors import Vectors, as_vectors

from .kmeans_exact import MAX_EXACT
from .metrics import BETWEEN, EVERY_K, ON_GRAPH, ON_KMEANS, OWN_K
from .view import Undefined, View, substitute_views

MAX_USAGES = 20_000

Source: TypeAlias = pd.DataFrame | Vectors
Row = tuple[Any, ...]


def measure(
    sets: Mapping[str, Source],
    *,
    metrics: Iterable[str] | None = None,
    threshold: int = 7,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Measure every lemma's clusterability in every view of its usages.

    `sets` maps a name to substitutes (`data.read_substitutes`) or vectors (`data.read_vectors`, or
    `data.open_vectors` for a file too large to hold). `metrics` defaults to the paper's six, and `SIL`
    too for vectors. `threshold` bounds the distance of linked usages. `jobs` and `scheduler` (a Dask
    address) spread the lemmas over processes and never change a result.

    Returns one row per lemma, set, metric and k, with `value` (empty where undefined, and `note` says
    why), `selected` (the lemma's own k), `n` (usages) and `exact` (k-means proven optimal).

    >>> from clusterability import data
    >>> table = measure({"LEXSUB": data.read_substitutes(data.PACKAGE / "examples/post-lexsub.csv")})
    >>> table.loc[table.selected, ["metric", "k", "value"]].round(2).values.tolist()
    [['VR', 4.0, 3.19], ['SEP', 4.0, 0.6], ['WPR', 4.0, 0.97], ['ncs', 5.0, 1.1]]
    """
    names = None if metrics is None else metric_names(metrics)
    sources = check_sets(sets, threshold, seed)
    total = len({lemma for source in sources.values() for lemma in _sizes(source).index})
    tasks = ((lemma, views, names) for lemma, views in lemma_views(sources, threshold, seed))
    results = run_each(measure_lemma, tasks, total=total, label="Measuring", jobs=jobs, scheduler=scheduler)
    table = measurements_frame(row for rows in results for row in rows)
    if table.empty:
        raise ClusterabilityError(
            "None of these metrics applies: pF and V need two sets that share a lemma, and ncs substitutes."
        )
    if names is None or set(names) & set(BETWEEN):
        _report_unshared(sources)
    return table


def check_sets(sets: Mapping[str, Source], threshold: int, seed: int) -> dict[str, Source]:
    """Refuse, before any work is done, what cannot be measured."""
    if not isinstance(sets, Mapping) or not sets:
        raise ClusterabilityError("Give at least one named set, as in {'LEXSUB': substitutes}.")
    if threshold < 1 or not 0 <= seed < 2**32:
        raise ClusterabilityError("The threshold must be at least 1, and the seed from 0 to 2^32 - 1.")
    sources: dict[str, Source] = {}
    for name, source in sets.items():
        if not name.strip() or "+" in name:
            raise ClusterabilityError(f"'{name}' cannot name a set: it is empty or has a +, which joins two.")
        words = is_substitutes(source)
        sources[name] = check_substitutes(source, name) if words else as_vectors(source, name)
        sizes, limit = _sizes(sources[name]), MAX_USAGES if words else MAX_TREE
        if sizes.max() > limit:
            raise ClusterabilityError(
                f"{name}: {sizes.idxmax()} has {sizes.max():,} usages, and the limit is {limit:,}. "
                "Measure a sample of them."
            )
    return spelled_alike(sources)


def spelled_alike(sources: Mapping[str, Source]) -> dict[str, Source]:
    """Each set with its lemmas spelled as the earlier sets spell them."""
    known: set[str] = set()
    respelled = {}
    for name, source in sources.items():
        own = set(_usages(source)["lemma"].unique())
        names = rename_lemmas(sorted(own - known), sorted(known - own))
        respelled[name] = _renamed(source, names) if names else source
        known |= {names.get(lemma, lemma) for lemma in own}
    return respelled


def _renamed(source: Source, names: dict[str, str]) -> Source:
    if isinstance(source, Vectors):
        return Vectors(
            ((ids.replace({"lemma": names}), rows) for ids, rows in source.blocks()), "The vectors"
        )
    return source.assign(lemma=source["lemma"].map(lambda lemma: names.get(lemma, lemma)))


def lemma_views(
    sources: Mapping[str, Source], threshold: int, seed: int
) -> Iterator[tuple[str, dict[str, View]]]:
    """Each lemma, in order, with its view in every set that has it."""

    def stream(name: str, source: Source) -> Iterator[tuple[str, str, View]]:
        if isinstance(source, Vectors):
            return ((lemma, name, View(ids, rows, None, seed=seed)) for lemma, ids, rows in source.by_lemma())
        return ((lemma, name, view) for lemma, view in substitute_views(source, threshold, seed))

    merged = heapq.merge(*(stream(*item) for item in sources.items()), key=lambda entry: entry[0])
    for lemma, entries in groupby(merged, key=lambda entry: entry[0]):
        yield lemma, {name: view for _, name, view in entries}


def measure_lemma(lemma: str, views: Mapping[str, View], metrics: list[str] | None) -> list[Row]:
    rows: list[Row] = []
    for name, view in views.items():
        for metric in metrics or [*PAPER_METRICS, *["SIL"] * (view.bags is None)]:
            rows += [(lemma, name, metric, *score) for score in _within(view, metric)]
    for (a, first), (b, second) in combinations(views.items(), 2):
        for metric in metrics or PAPER_METRICS:
            if metric in BETWEEN:
                rows.append((lemma, f"{a}+{b}", metric, *_between(first, second, metric)))
    # Values that are equal but for rounding error must tie when they are ranked.
    return [(*row[:4], float(f"{row[4]:.13g}"), *row[5:]) for row in rows]


def _within(view: View, metric: str) -> Iterator[Row]:
    """Rows of (k, value, selected, n, exact, note)."""
    if metric in ON_GRAPH and view.bags is not None:
        try:
            yield *ON_GRAPH[metric](view), True, view.n, True, ""
        except Undefined as reason:
            yield nan, nan, True, view.n, True, str(reason)
    if function := EVERY_K.get(metric) or OWN_K.get(metric):
        exact = metric not in ON_KMEANS or view.n <= MAX_EXACT
        for k in view.ks if metric in EVERY_K else [view.k]:
            try:
                yield k, function(view, k), k == view.k, view.n, exact, ""
            except Undefined as reason:
                yield k, nan, k == view.k, view.n, True, str(reason)


def _between(first: View, second: View, metric: str) -> Row:
    k = (first.k + second.k) / 2
    shared, i, j = np.intersect1d(first.instances, second.instances, return_indices=True)
    if len(shared) < 2:
        return k, nan, True, len(shared), True, "the two sets share fewer than two usages"
    return k, BETWEEN[metric](first.partition[i], second.partition[j]), True, len(shared), True, ""


def _usages(source: Source) -> pd.DataFrame:
    return source.ids if isinstance(source, Vectors) else source[["lemma", "instance"]].drop_duplicates()


def _sizes(source: Source) -> pd.Series:
    return _usages(source)["lemma"].value_counts()


def _report_unshared(sources: Mapping[str, Source]) -> None:
    for a, b in combinations(sources, 2):
        first, second = _usages(sources[a]), _usages(sources[b])
        lemmas = set(first["lemma"]), set(second["lemma"])
        both = first.merge(second, how="outer", indicator=True)
        alone = both[(both["_merge"] != "both") & both["lemma"].isin(lemmas[0] & lemmas[1])]
        if (lone := lemmas[0] ^ lemmas[1]) or len(alone):
            usages = f" ({listing(alone['lemma'] + ' ' + alone['instance'], 3)})" if len(alone) else ""
            warn(
                f"{a}+{b}: pF and V leave out {count(len(lone), 'lemma')} and, of the others, "
                f"{count(len(alone), 'usage')}{usages} found in only one of the two sets."
            )
