"""How two groups' shares of the clusters differ.

`counts` has a row for each of the two groups, and a column for each cluster.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import chndtr, chndtrinc, ndtri, rel_entr

from clusterability.analysis.correlations.ranks import Array, batch_sizes
from clusterability.analysis.correlations.shuffles import share_as_large

TAIL = 0.025


class Graded(NamedTuple):
    graded: float
    conf_low: float
    conf_high: float
    p_value: float


def distance(counts: Array) -> Array:
    """The Jensen-Shannon distance sqrt(KL(p, m) / 2 + KL(q, m) / 2), in base 2.

    It takes a stack of tables too. SciPy's gives NaN where the sum rounds below 0.
    """
    shares = counts / counts.sum(axis=-1, keepdims=True)
    mixture = shares.mean(axis=-2, keepdims=True)
    divergence = rel_entr(shares, mixture).sum(axis=(-2, -1)) / np.log(4)
    return np.asarray(np.sqrt(divergence.clip(0, 1)))


def gain_and_loss(counts: Array) -> Array:
    """Whether some cluster goes from rare to frequent, and whether one goes back."""
    sizes = counts.sum(axis=1, keepdims=True)
    rare = counts <= np.round(sizes / 100).clip(1, 3)
    frequent = counts >= np.round(sizes / 10).clip(3, 5)
    return np.asarray((rare & frequent[::-1]).any(axis=1))


def graded_change(
    counts: Array, resampled: list[Array], shuffles: int, seed: int
) -> Graded:
    """The distance d, its 95% interval, and its permutation p.

    With v = (1/n1 + 1/n2) / (8 ln 2), d^2 / v is close to Pearson's chi-square, with
    the true d^2 / v as its noncentrality. Rare clusters add nearly a constant to it, so
    the distribution is shifted to have the shuffles' mean and variance. The lower limit
    inverts that distribution, and is 0 unless the test rejects. The upper limit is
    d + 1.96 sqrt(v), and at least the distance due to a sense that the smaller group
    could have missed.

    Each margin is then combined with that of the distances of the `resampled` counts,
    as the root of their sum of squares.
    """
    observed = float(distance(counts))
    null = _shuffled_distances(counts, shuffles, seed)
    p_value = float(share_as_large(null, observed))

    sizes = counts.sum(axis=1)
    variance = np.sum(1 / sizes) / (8 * np.log(2))
    df = np.var(null**2 / variance) / 2
    chi_square = df + (observed**2 - np.mean(null**2)) / variance
    low = 0.0
    if p_value < 2 * TAIL and chndtr(chi_square, df, 0) > 1 - TAIL:
        low = np.sqrt(variance * chndtrinc(chi_square, df, 1 - TAIL))
    missed = 1 - TAIL ** (1 / sizes.min())  # the exact upper limit of 0 in n
    high = max(
        observed + ndtri(1 - TAIL) * np.sqrt(variance),
        distance(np.array([[1, 0], [1 - missed, missed]])),
    )

    if resampled:
        least, most = np.quantile(list(map(distance, resampled)), [TAIL, 1 - TAIL])
        low = observed - np.hypot(observed - low, max(observed - least, 0))
        high = observed + np.hypot(high - observed, max(most - observed, 0))
    return Graded(observed, max(low, 0), min(float(high), 1), p_value)


def _shuffled_distances(counts: Array, shuffles: int, seed: int) -> Array:
    """The distances once the usages are dealt to the two groups at random."""
    random = np.random.default_rng(seed)
    totals = np.sort(counts.sum(axis=0))  # whatever the clusters are called
    distances = []
    for size in batch_sizes(shuffles, counts.size):
        first = random.multivariate_hypergeometric(totals, counts[0].sum(), size)
        distances.append(distance(np.stack([first, totals - first], axis=1)))
    return np.concatenate(distances)
