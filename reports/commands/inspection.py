"""One lemma up close: its usages, components, cliques and graph."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from clusterability.clustering.measures.measurement import Source, check_settings, lemma_views, measure
from clusterability.clustering.measures.sets import UsageSet, check_sets
from clusterability.clustering.measures.view import View
from clusterability.data.errors import ClusterabilityError, listing, require_known, suggest, warn
from clusterability.data.io.files import AnyPath, replacing
from clusterability.data.lemmas import match_lemmas
from clusterability.reports.render.table import Table, numbers, spread, text

from .measurement_tables import measurements

MAX_DRAWN = 300
PICTURES = (".png", ".pdf", ".svg")
_MAX_LISTED = 200


def _only(sources: Mapping[str, Source], lemma: str) -> dict[str, UsageSet]:
    """The sets that have the lemma, cut down to it and under one spelling."""
    sets = check_sets(sources)
    known = sorted({name for each in sets.values() for name in each.lemmas})
    found = match_lemmas([lemma], known)[lemma]
    if len(found) != 1:
        hint = f"It could be {' or '.join(found)}." if found else suggest(lemma, known)
        raise ClusterabilityError(f"'{lemma}' is not one lemma of {listing(sets)}. {hint}")
    for name, each in sets.items():
        if found[0] not in each.parts:
            warn(f"{name} has no lemma {found[0]}.")
    return {name: each.only(found) for name, each in sets.items() if found[0] in each.parts}


def _views(sets: Mapping[str, UsageSet], threshold: int) -> tuple[str, dict[str, View]]:
    check_settings(threshold, 0)
    return next(lemma_views(sets, threshold, 0))


def partitions(sets: Mapping[str, Source], lemmas: Sequence[str], threshold: int) -> pd.DataFrame:
    """One row per cluster of each view's own partition, and per clique, with its usages and substitutes."""
    rows, checked = [], check_sets(sets)
    for wanted in lemmas:
        lemma, views = _views(_only(checked, wanted), threshold)
        for name, view in views.items():
            groups = {
                view.partition_name: [np.flatnonzero(view.partition == c).tolist() for c in range(view.k)]
            }
            if "graph" in view.abilities:
                cliques = view.graph.cliques
                if cliques and len(cliques) <= _MAX_LISTED:
                    groups["CLIQUES"] = sorted(view.graph.usages(clique).tolist() for clique in cliques)
                else:
                    warn(f"{name}: {lemma} has more than {_MAX_LISTED} cliques, so they are not listed.")
            for kind, clusters in groups.items():
                for number, members in enumerate(clusters, 1):
                    ids = ", ".join(view.instances[member] for member in members)
                    rows.append((lemma, name, kind, number, ids, ", ".join(view.substitutes(members))))
    return pd.DataFrame(
        rows, columns=["lemma", "substitute_set", "partition", "cluster", "usages", "substitutes"]
    )


def inspection_tables(sets: Mapping[str, Source], lemma: str, threshold: int) -> list[Table]:
    """The paper's Tables 2 and 4 for one lemma, and its measures."""
    sets = _only(sets, lemma)
    clusters = partitions(sets, [lemma], threshold)
    lemma = clusters["lemma"].iloc[0]
    rows = [
        (instance, name, "; ".join(f"{word} {times:g}" for word, times in view.substitutes([usage]).items()))
        for name, view in _views(_only(sets, lemma), threshold)[1].items()
        if "substitutes" in view.abilities
        for usage, instance in enumerate(view.instances)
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
    import networkx as nx

    from clusterability.reports.render.document import save_figure
    from clusterability.reports.render.drawing import canvas, series, short, style

    require_known(Path(path).suffix, PICTURES, "format for a picture")
    lemma, views = _views(_only(sets, lemma), threshold)
    views = {name: view for name, view in views.items() if "graph" in view.abilities}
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
