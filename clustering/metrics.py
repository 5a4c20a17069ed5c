"""The package's own metrics. Each is one function here, named and given a direction in `data.METRICS`."""

from collections import Counter
from collections.abc import Callable, Iterable
from math import fsum, log
from typing import TypeVar

import numpy as np
from scipy.spatial.distance import pdist, squareform

from clusterability.clustering.graphs.substitutes import MAX_CLIQUES, MAX_LINKS
from clusterability.clustering.text.encoders.cosines import Cosines
from clusterability.data.errors import ClusterabilityError, require_known
from clusterability.data.metrics import DIRECTIONS, metric_direction, metric_order

from .arrays import Ints, dense
from .hierarchy import cut, tree, ward_silhouettes
from .metric import Comparison, Metric, MetricAtEveryK
from .view import Undefined, View

MAX_KMEANS_WORK = 500_000  # usages times clusters
RESAMPLES = 20

BUILT_IN: dict[str, Metric] = {}

Function = TypeVar("Function", bound=Callable[..., float])


def choose_metrics(wanted: Iterable[str | Metric] | str | Metric) -> list[Metric]:
    """The metrics that these name or are: the package's in their usual order, then the user's."""
    ours = {name.casefold() for name in BUILT_IN}
    chosen: dict[str, Metric] = {}
    for each in [wanted] if isinstance(wanted, str | Metric) else wanted:
        if isinstance(each, str):
            metric = BUILT_IN[require_known(each, BUILT_IN, "metric")]
        elif not isinstance(each, Metric):
            raise ClusterabilityError(
                f"{each!r} is no metric. Give a name, or clustering.Metric(name, function, direction='high')."
            )
        elif each.name.casefold() in ours:
            raise ClusterabilityError(
                f"This package has a metric named {each.name}. Give yours another name."
            )
        else:
            metric = each
        if chosen.setdefault(metric.name.casefold(), metric) != metric:
            raise ClusterabilityError(
                f"Two metrics are named {metric.name}. Give each a name of its own."
            )
    return sorted(chosen.values(), key=lambda metric: metric_order(metric.name))


def _metric(
    name: str,
    *needs: str,
    kind: type[Metric] = Metric,
    k: Callable[[View], int] | None = None,
) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        BUILT_IN[name] = kind(
            name,
            function,
            direction=DIRECTIONS[metric_direction(name)],
            needs=needs,
            k=k,
        )
        return function

    return register


def _require_variety(view: View) -> None:
    if view.n < 3:
        raise Undefined("fewer than three usages")
    if not view.varied:
        raise Undefined("all usages are identical")


def _require_clusters(view: View, k: int) -> None:
    _require_variety(view)
    if k == 1:
        raise Undefined("one component (k = 1)")
    if k == view.n:
        raise Undefined("no two usages are linked (k = n)")


def _loss(view: View, k: int) -> float:
    if view.n * k > MAX_KMEANS_WORK:
        raise Undefined(f"usages times clusters is above {MAX_KMEANS_WORK:,}")
    return view.kmeans.loss(k)


def _nonzero_loss(view: View, k: int) -> float:
    if (loss := _loss(view, k)) == 0:
        raise Undefined(f"no variance is left within {k} clusters")
    return loss


@_metric("VR", "kmeans", kind=MetricAtEveryK)
def variance_ratio(view: View, k: int) -> float:
    """Variance between clusters over variance within; from 0 up, higher is more clusterable."""
    _require_clusters(view, k)
    within = _nonzero_loss(view, k)
    return (_loss(view, 1) - within) / within


@_metric("SEP", "kmeans", kind=MetricAtEveryK)
def separability(view: View, k: int) -> float:
    """Share of the (k - 1)-means loss left at k clusters; 0 to 1, lower is more clusterable."""
    _require_clusters(view, k)
    return _loss(view, k) / _nonzero_loss(view, k - 1)


@_metric("WPR", "kmeans", kind=MetricAtEveryK)
def worst_pair_ratio(view: View, k: int) -> float:
    """Smallest distance between clusters over largest within one; higher is more clusterable."""
    _require_clusters(view, k)
    _nonzero_loss(view, k)
    return view.kmeans.worst_pair_ratio(k)


def _sizes(
    first: Ints, second: Ints
) -> tuple[Counter[int], Counter[int], Counter[tuple[int, int]]]:
    a, b = first.tolist(), second.tolist()
    return Counter(a), Counter(b), Counter(zip(a, b, strict=True))


@_metric("pF", kind=Comparison)
def paired_f(first: Ints, second: Ints) -> float:
    """F-score of the pairs that two partitions put together; 0 to 1, symmetric."""
    a, b, cells = _sizes(first, second)
    # A singleton counts as one pair, with itself, as in the SemEval-2010 scorer.
    shared = sum(
        size * (size - 1) // 2 + (a[i] == b[j] == 1) for (i, j), size in cells.items()
    )
    return (
        2
        * shared
        / sum(max(size * (size - 1) // 2, 1) for size in (*a.values(), *b.values()))
    )


@_metric("V", kind=Comparison)
def v_measure(first: Ints, second: Ints) -> float:
    """Harmonic mean of homogeneity and completeness; 0 to 1, symmetric, and 1 for two single clusters."""
    # scikit-learn's gives the same number, but its input checks take longer than a lemma's exact k-means.
    (a, b, cells), n = _sizes(first, second), len(first)
    information = fsum(
        size * log(n * size / (a[i] * b[j])) for (i, j), size in cells.items()
    )
    entropies = fsum(size * log(n / size) for size in (*a.values(), *b.values()))
    return 2 * information / entropies if entropies else 1.0


def _cliques(view: View) -> list[list[int]]:
    if view.graph.cliques is None:
        raise Undefined(
            f"more than {MAX_CLIQUES:,} maximal cliques or {MAX_LINKS:,} links"
        )
    return view.graph.cliques


@_metric("ncs", "graph", k=lambda view: len(_cliques(view)))
def clique_overlap(view: View) -> float:
    """The mean number of cliques that a usage is in; from 1 up, lower is more clusterable."""
    usages: list[int] = np.bincount(view.graph.node_of).tolist()
    return sum(usages[node] for clique in _cliques(view) for node in clique) / view.n


@_metric("SIL", "distances", kind=MetricAtEveryK)
def ward_silhouette(view: View, k: int) -> float:
    """Mean silhouette of Ward's partition; -1 to 1, higher is more clusterable."""
    _require_clusters(view, k)
    return view.silhouette(k)


def _adjusted_rand(first: Ints, second: Ints) -> float:
    from sklearn.metrics import adjusted_rand_score

    return float(adjusted_rand_score(first, second))


@_metric("STAB", "distances")
def stability(view: View) -> float:
    """Mean adjusted Rand index between Ward's partition and that of four fifths of the usages; at most 1."""
    _require_clusters(view, view.k)
    whole, random = cut(view.ward, view.k), np.random.default_rng(view.seed)
    scores = []
    for _ in range(RESAMPLES):
        kept = np.sort(random.permutation(view.n)[: 4 * view.n // 5])
        # A resample that forces the answer (one cluster, or only singletons) says nothing.
        if 1 < (present := len(set(whole[kept]))) < len(kept):
            again = cut(tree(view.distances[np.ix_(kept, kept)], "ward"), present)
            scores.append(_adjusted_rand(whole[kept], again))
    if not scores:
        raise Undefined("too few usages to resample")
    return float(np.mean(scores))


@_metric("NULL", "points")
def calibrated_silhouette(view: View) -> float:
    """(SIL - null) / (1 - null): about 0 without clusters, whatever n and k, and at most 1.

    The null is the mean silhouette of single Gaussian clouds with exactly the usages' size and covariance.
    """
    _require_clusters(view, view.k)
    if view.n > 2_000:
        raise Undefined("more than 2,000 usages")
    points = dense(view.coordinates)
    spread = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)[: view.n - 1]
    # Where k was chosen for its silhouette, the null gets the same choice.
    ks, random = view.candidate_ks, np.random.default_rng(view.seed)
    scores = []
    for _ in range(RESAMPLES):
        noise = random.normal(size=(view.n, len(spread)))
        cloud = np.linalg.qr(noise - noise.mean(axis=0))[0] * spread
        scores.append(max(ward_silhouettes(squareform(pdist(cloud)), ks).values()))
    null = float(np.mean(scores))
    return (view.silhouette(view.k) - null) / (1 - null)


@_metric("AGREE", "kmeans")
def algorithm_agreement(view: View) -> float:
    """Adjusted Rand index between k-means and average link on one view; at most 1."""
    _require_clusters(view, view.k)
    _nonzero_loss(view, view.k - 1)
    return _adjusted_rand(
        view.kmeans.labels(view.k), cut(tree(view.distances, "average"), view.k)
    )


@_metric("CON", "distances")
def distance_contrast(view: View) -> float:
    """Standard deviation of the distances between usages over their mean; higher is more clusterable.

    Clean senses make pairs either close or far. It needs no partition, so k plays no part.
    """
    _require_variety(view)
    distances = squareform(view.distances, checks=False)
    return float(distances.std() / distances.mean())


@_metric("CONFLICT", "ratings")
def conflict_share(view: View) -> float:
    """Share of the ratings' weight against their partition; 0 to 0.5, lower is more clusterable."""
    graph = view.ratings.graph
    return graph.loss(view.partition) / float(abs(graph.weight).sum())


@_metric("RGAP", "ratings")
def rating_gap(view: View) -> float:
    """Mean rating within clusters less that between them, over the scale's length; at most 1."""
    graph = view.ratings.graph
    within = view.partition[graph.first] == view.partition[graph.second]
    if within.all() or not within.any():
        raise Undefined(
            f"no rated pair lies {'between clusters' if within.all() else 'within a cluster'}"
        )
    return (
        float(graph.weight[within].mean() - graph.weight[~within].mean())
        / view.ratings.span
    )


@_metric("COS", "vectors")
def mean_cosine(view: View) -> float:
    """Mean cosine between the standardised vectors; high where the usages hardly vary in meaning."""
    return Cosines.of(view).statistics()["COS"]


@_metric("COSSD", "vectors")
def cosine_spread(view: View) -> float:
    """Standard deviation of the same cosines; high where pairs are either close or far."""
    return Cosines.of(view).statistics()["COSSD"]
