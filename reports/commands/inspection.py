"""One lemma up close: its usages, components, cliques and graph."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

from clusterability.clustering.arrays import Ints
from clusterability.clustering.measures.measurement import (
    Source,
    check_sets,
    lemma_views,
    measure,
    spelled_alike,
)
from clusterability.clustering.measures.view import View
from clusterability.data.errors import ClusterabilityError, listing, require_known, suggest, warn
from clusterability.data.io.files import AnyPath, replacing
from clusterability.data.lemmas import match_lemmas
from clusterability.data.readers.vectors import Vectors
from clusterability.reports.render.table import Table, numbers, spread, text

from .measurement_tables import measurements

MAX_DRAWN = 300
PICTURES = (".png", ".pdf", ".svg")
_MAX_LISTED = 200


def _only(sets: Mapping[str, Source], lemma: str) -> dict[str, Source]:
    """The sets that have the lemma, cut down to it and under one spelling."""
    sets = spelled_alike(sets)
    frames = {name: source.ids if isinstance(source, Vectors) else source for name, source in sets.items()}
    known = sorted({each for frame in frames.values() for each in frame["lemma"].unique()})
    found = match_lemmas([lemma], known)[lemma]
    if len(found) != 1:
        hint = f"It could be {' or '.join(found)}." if found else suggest(lemma, known)
        raise ClusterabilityError(f"'{lemma}' is not one lemma of {listing(sets)}. {hint}")
    kept: dict[str, Source] = {}
    for name, source in sets.items():
        if not (frames[name]["lemma"] == found[0]).any():
            warn(f"{name} has no lemma {found[0]}.")
        elif isinstance(source, Vectors):
            kept[name] = Vectors(
                (block for block in source.blocks() if block[0]["lemma"].iloc[0] == found[0]), name
            )
        else:
            kept[name] = source[source["lemma"] == found[0]]
    return kept


def _views(sets: Mapping[str, Source], threshold: int) -> tuple[str, dict[str, View]]:
    return next(lemma_views(check_sets(sets, threshold, 0), threshold, 0))


def _bag(rows: pd.DataFrame) -> pd.Series:
    return rows.groupby("substitute")["count"].sum().sort_values(ascending=False, kind="stable")


def partitions(sets: Mapping[str, Source], lemmas: Sequence[str], threshold: int) -> pd.DataFrame:
    """One row per component and clique (for vectors, per Ward cluster), with its usages and substitutes."""
    rows = []
    for wanted in lemmas:
        mine = _only(sets, wanted)
        lemma, views = _views(mine, threshold)
        for name, view in views.items():
            groups: dict[str, list[Ints]] = {
                "COMPS" if view.bags else "Ward": [np.flatnonzero(view.partition == c) for c in range(view.k)]
            }
            if view.bags and (cliques := view.graph.cliques) and len(cliques) <= _MAX_LISTED:
                groups["CLIQUES"] = sorted(
                    (view.graph.usages(clique) for clique in cliques), key=lambda ids: ids.tolist()
                )
            elif view.bags:
                warn(f"{name}: {lemma} has more than {_MAX_LISTED} cliques, so they are not listed.")
            source = mine[name]
            for kind, clusters in groups.items():
                for number, members in enumerate(clusters, 1):
                    ids = [view.instances[member] for member in members]
                    words = (
                        []
                        if isinstance(source, Vectors)
                        else _bag(source[source["instance"].isin(ids)]).index
                    )
                    rows.append((lemma, name, kind, number, ", ".join(ids), ", ".join(words)))
    return pd.DataFrame(
        rows, columns=["lemma", "substitute_set", "partition", "cluster", "usages", "substitutes"]
    )


def inspection_tables(sets: Mapping[str, Source], lemma: str, threshold: int) -> list[Table]:
    """The paper's Tables 2 and 4 for one lemma, and its measures."""
    sets = _only(sets, lemma)
    clusters = partitions(sets, [lemma], threshold)
    lemma = clusters["lemma"].iloc[0]
    rows = [
        (instance, name, "; ".join(f"{word} {times:g}" for word, times in _bag(usage).items()))
        for name, source in sets.items()
        if isinstance(source, pd.DataFrame)
        for instance, usage in source.groupby("instance")
    ]
    usages = pd.DataFrame(rows, columns=["instance", "substitute_set", "substitutes"])
    shown, columns = spread(usages, ["instance"], "substitute_set", text("substitutes"))
    parts = [*text("substitute_set", "partition"), *numbers(0, "cluster"), *text("usages", "substitutes")]
    return [
        *[Table("usages", f"The usages of {lemma}.", usages, text("instance") + columns, shown)] * bool(rows),
        Table("partitions", f"The components and cliques of {lemma}.", clusters, parts, stub=3),
        measurements(measure(sets, threshold=threshold)),
    ]


def draw_graph(sets: Mapping[str, Source], lemma: str, threshold: int, path: AnyPath) -> None:
    from clusterability.reports.render.document import save_figure
    from clusterability.reports.render.drawing import canvas, series, short, style

    require_known(Path(path).suffix, PICTURES, "format for a picture")
    lemma, views = _views(_only(sets, lemma), threshold)
    views = {name: view for name, view in views.items() if view.bags}
    if not views or max(view.n for view in views.values()) > MAX_DRAWN:
        raise ClusterabilityError(f"A graph is drawn for substitutes, and for at most {MAX_DRAWN} usages.")
    with style():
        figure, panels = canvas(3.0 * len(views), len(views))
        for axes, (name, view) in zip(panels, views.items(), strict=True):
            graph, network = view.graph, nx.empty_graph(view.n)
            twins = [[node, node] for node in set(graph.node_of)]
            for a, b in twins + ([] if graph.links is None else graph.links.tolist()):
                network.add_edges_from((i, j) for i in graph.usages([a]) for j in graph.usages([b]) if i != j)
            # Each component is a ring of its own, on a grid.
            across = int(np.ceil(np.sqrt(2 * view.k)))
            places: dict[int, object] = {}
            for part in range(view.k):
                centre = (2.8 * (part % across), -2.8 * (part // across))
                places |= nx.circular_layout(np.flatnonzero(view.partition == part).tolist(), center=centre)
            colours = [series(part)["color"] for part in view.partition]
            labels = dict(enumerate(short(instance, 8) for instance in view.instances))
            look = {"node_color": "white", "edgecolors": colours, "edge_color": "0.4", "font_size": 7}
            nx.draw(network, places, axes, labels=labels, node_size=min(420, 8_000 / view.n), **look)
            axes.set_title(f"{short(lemma)} in {short(name)}: k = {view.k}")
            axes.margins(0.08)
    with replacing(path) as scratch:
        save_figure(figure, scratch)
