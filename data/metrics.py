"""What the analysis knows of each of the package's metrics, without measuring."""

from collections.abc import Iterable
from dataclasses import dataclass

from .errors import require_known


@dataclass(frozen=True)
class MetricEntry:
    name: str
    direction: int  # +1 if a high value means clusterable, -1 if a low one does
    family: str
    description: str
    view_k: bool = True  # whether a row's k is its set's own k


METRICS = {
    metric.name: metric
    for metric in [
        MetricEntry("VR", +1, "intra-clust", "variance ratio"),
        MetricEntry("SEP", -1, "intra-clust", "separability"),
        MetricEntry("WPR", +1, "intra-clust", "worst pair ratio"),
        MetricEntry(
            "pF", +1, "inter-clust", "paired F-score between two views", view_k=False
        ),
        MetricEntry(
            "V", +1, "inter-clust", "V-measure between two views", view_k=False
        ),
        MetricEntry(
            "ARI",
            +1,
            "inter-clust",
            "adjusted Rand index between two views",
            view_k=False,
        ),
        MetricEntry(
            "ncs", -1, "baseline", "mean number of cliques per usage", view_k=False
        ),
        MetricEntry("SIL", +1, "validity", "silhouette of Ward's clustering"),
        MetricEntry("STAB", +1, "validity", "stability under resampling"),
        MetricEntry("NULL", +1, "validity", "silhouette above a structureless null"),
        MetricEntry("AGREE", +1, "validity", "agreement of k-means and average link"),
        MetricEntry("CON", +1, "validity", "contrast of the distances between usages"),
        MetricEntry(
            "CONFLICT",
            -1,
            "ratings",
            "share of the ratings' weight against their best partition",
        ),
        MetricEntry(
            "RGAP", +1, "ratings", "mean rating within clusters less that between them"
        ),
        MetricEntry("COS", -1, "cosines", "mean standardised cosine between usages"),
        MetricEntry("COSSD", +1, "cosines", "standard deviation of those cosines"),
    ]
}
DIRECTIONS = {+1: "high", -1: "low"}
PAPER_METRICS = ("VR", "SEP", "WPR", "pF", "V", "ncs")


def metric_names(names: Iterable[str]) -> list[str]:
    """The registry's spelling of each name, in the registry's order."""
    names = [names] if isinstance(names, str) else names
    chosen = {require_known(name, METRICS, "metric") for name in names}
    return [name for name in METRICS if name in chosen]


def metric_order(name: str) -> tuple[int, str]:
    """Sort key: the registry's order, then users' own metrics."""
    return (list(METRICS).index(name) if name in METRICS else len(METRICS), name)


def metric_direction(name: str) -> int:
    """A metric from outside the registry is taken to be high when clusterable."""
    return METRICS[name].direction if name in METRICS else 1
