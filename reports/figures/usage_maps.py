"""Where each usage of a lemma is drawn: in its set's graph, or on a map of its distances."""

from dataclasses import dataclass
from math import sqrt

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from scipy import sparse
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import pdist, squareform

from clusterability.clustering.arrays import Floats, Ints, by_size
from clusterability.clustering.graphs.signed_graph import SignedGraph
from clusterability.clustering.view import Undefined, View
from clusterability.data.errors import ClusterabilityError
from clusterability.data.files import AnyPath
from clusterability.data.writing import replacing
from clusterability.reports.render.drawing import SMALL, canvas, series, short, style
from clusterability.reports.render.labels import label_points
from clusterability.reports.tabular.inspection import Inspection

MAX_USAGES = 1_000
MAX_LINKS = 50_000
COLOURED = 6  # the largest clusters; the palette has no more colours
GREY = "#777777"

_ACROSS = 3  # the length of a link between clusters, where one within is 1
_STEPS = 150
_MOST_NAMED = 30


@dataclass(frozen=True)
class UsageMap:
    places: Floats  # from 0 to at most 1 on both axes
    dot: float  # the diameter that each usage has to itself
    links: SignedGraph | None
    rank: Ints  # of each usage's cluster, by size, from 0
    caption: str

    def colour(self, usage: int) -> str:
        return (
            str(series(self.rank[usage])["color"])
            if self.rank[usage] < COLOURED
            else GREY
        )


def usage_map(view: View) -> UsageMap:
    """Raises Undefined for a lemma that is too large to draw."""
    if view.n > MAX_USAGES:
        raise Undefined(f"more than {MAX_USAGES:,} usages")
    links = view.links
    if links is None:
        lengths, axes = view.principal_axes
        places = axes[:, :2] * np.sqrt(lengths[:2].clip(0))
        shown = lengths[:2].clip(0).sum() / abs(lengths).sum() if view.varied else 1
        caption = f"The map is by classical scaling of the distances, and shows {shown:.0%} of their variance."
    elif len(links.weight) > MAX_LINKS:
        raise Undefined(f"more than {MAX_LINKS:,} links")
    else:
        places = _graph_layout(links, view.partition)
        caption = "Lines join linked usages. The clusters are drawn apart, so distances are no measure."
    dot = min(0.035, 0.33 / sqrt(view.n))
    return UsageMap(_apart(places, dot), dot, links, by_size(view.partition), caption)


def _graph_layout(links: SignedGraph, clusters: Ints) -> Floats:
    """Places whose distances are near the lengths of the paths along positive links."""
    first, second = links.first[links.weight > 0], links.second[links.weight > 0]
    lengths = np.where(clusters[first] == clusters[second], 1.0, _ACROSS)
    wanted = shortest_path(
        sparse.csr_array((lengths, (first, second)), (links.n,) * 2), directed=False
    )
    apart = clusters[:, None] != clusters
    furthest = wanted[~apart].max() / 2 + _ACROSS
    wanted = np.where(apart, wanted.clip(max=furthest), wanted)
    # Stress majorisation, in which near pairs count most. Each cluster starts at a place of its own.
    weight = np.divide(1, wanted**2, out=np.zeros_like(wanted), where=wanted > 0)
    inverse = np.linalg.pinv(np.diag(weight.sum(axis=1)) - weight, hermitian=True)
    angle = 2.4 * by_size(clusters)
    places = furthest * np.column_stack([np.cos(angle), np.sin(angle)]) + _jitter(
        links.n
    )
    for _ in range(_STEPS):
        pull = weight * wanted / squareform(pdist(places)).clip(1e-9)
        places = inverse @ (pull.sum(axis=1)[:, None] * places - pull @ places)
    return np.asarray(places @ np.linalg.eigh(places.T @ places)[1][:, ::-1])


def _apart(places: Floats, dot: float) -> Floats:
    """The places scaled to a unit square, with usages that would hide each other moved side by side."""
    places = np.pad(places, [(0, 0), (0, 2 - places.shape[1])])
    places = places / (np.ptp(places, axis=0).max() or 1) + 1e-4 * _jitter(len(places))
    for _ in range(_STEPS):
        distances = squareform(pdist(places)) + np.eye(len(places))
        if distances.min() >= dot:
            break
        push = (1.1 * dot / distances - 1).clip(0) / 2
        places += push.sum(axis=1)[:, None] * places - push @ places
    places -= places.min(axis=0)
    return np.asarray(places / max(places.max(), 1))


def _jitter(n: int) -> Floats:
    return np.random.default_rng(0).normal(size=(n, 2))


def write_picture(found: Inspection, path: AnyPath) -> None:
    """A panel for each set."""
    maps = {}
    for name, view in found.views.items():
        try:
            maps[name] = usage_map(view)
        except Undefined as reason:
            raise ClusterabilityError(
                f"{name}: {found.lemma} has {reason}, too many to draw. Inspect a sample of its usages."
            ) from None
    with style():
        figure, panels = canvas(3.4 * len(maps), len(maps))
        for axes, (name, drawn) in zip(panels, maps.items(), strict=True):
            _draw(axes, found, name, drawn)
        for axes, (name, drawn) in zip(panels, maps.items(), strict=True):
            instances = found.views[name].instances
            if len(instances) <= _MOST_NAMED:
                names = [short(instance, 5) for instance in instances]
                label_points(axes, drawn.places[:, 0], drawn.places[:, 1], names)
    with replacing(path) as scratch:
        figure.savefig(scratch)


def _draw(axes: Axes, found: Inspection, name: str, drawn: UsageMap) -> None:
    view, between = found.views[name], found.standings[name].between
    if drawn.links is not None:
        ends = np.column_stack([drawn.links.first, drawn.links.second])[
            drawn.links.weight > 0
        ]
        grey = "0.6" if len(ends) < 100 else "0.8"
        axes.add_collection(
            LineCollection(
                list(drawn.places[ends]), colors=grey, linewidths=0.4, zorder=1
            )
        )
    legend, ranks = [], drawn.rank.clip(max=COLOURED)
    for rank in range(ranks.max() + 1):
        members = np.flatnonzero(ranks == rank)
        colour, marker = drawn.colour(members[0]), series(rank)["marker"]
        fill = np.where(between[members], "white", colour)
        size = min(4.5, 200 * drawn.dot) ** 2
        across, up = drawn.places[members].T
        axes.scatter(
            across,
            up,
            size,
            fill,
            marker=marker,
            edgecolors=colour,
            linewidths=0.7,
            zorder=3,
        )
        others = len(set(view.partition[members]))
        label = (
            f"cluster {view.partition[members[0]] + 1}"
            if others == 1
            else f"{others} other clusters"
        )
        legend.append(
            Line2D(
                [],
                [],
                color=colour,
                marker=marker,
                ls="",
                label=f"{label} ({len(members)})",
            )
        )
    if between.any():
        label = f"hollow: in between ({between.sum()})"
        legend.append(
            Line2D([], [], color=GREY, marker="o", mfc="white", ls="", label=label)
        )
    axes.legend(
        handles=legend, loc="center left", bbox_to_anchor=(1, 0.5), fontsize=SMALL
    )
    axes.set_title(f"{short(found.lemma, 14)} in {short(name, 14)}: k = {view.k}")
    axes.margins(0.08)
    axes.set_aspect("equal", "datalim")
    axes.set_axis_off()
