"""Graded change on made-up usage graphs, and on senses that are known without error.

The test takes 999 shuffles here, since their number does not change its level. The
partitions are not resampled, which could only widen the intervals.
"""

from collections import defaultdict
from functools import partial

import numpy as np
from scenario import Scenario
from scipy.spatial.distance import jensenshannon

from clusterability.analysis.gold.change import MIN_USAGES
from clusterability.analysis.gold.shares import graded_change
from clusterability.clustering.graphs.multicut import solve
from clusterability.clustering.graphs.signed_graph import SignedGraph

SHUFFLES = 999

SENSES = np.array([0.35, 0.25, 0.15, 0.15, 0.05, 0.05])  # over both groups
RISING = np.array([1, -1, 1, -1, -1, -1])
TILTS = [0.25, 0.5, 0.8, 1]  # true distances of 0.21, 0.43, 0.73 and 1
PAIRS_PER_USAGE = 12
RATINGS_OF_ONE_SENSE = [0.01, 0.04, 0.25, 0.7]  # the reverse for two senses

LONG_TAIL = 1 / np.arange(1, 31) ** 2
GAINS = [0.1, 0.3, 0.6, 0.9]  # true distances of 0.23, 0.41, 0.63 and 0.87


def record(outcomes, random, counts, truth, has_test):
    result = graded_change(counts, [], SHUFFLES, random.integers(2**32))
    covers = result.conf_low - 1e-9 <= truth <= result.conf_high + 1e-9
    outcomes[f"interval at {truth:.1f}"].append(covers)
    if has_test:
        outcomes["permutation p"].append(result.p_value)


def rated_clusters(random, senses):
    """The partition of random pairs' ratings, 5% of which are on the wrong side."""
    n = len(senses)
    first, second = np.triu_indices(n, 1)
    rated = random.random(len(first)) < PAIRS_PER_USAGE / (n - 1)
    first = first[rated]
    second = second[rated]
    weight = random.choice([-1.5, -0.5, 0.5, 1.5], len(first), p=RATINGS_OF_ONE_SENSE)
    weight *= np.where(senses[first] == senses[second], 1, -1)
    return solve(SignedGraph(n, first, second, weight)).labels


def graphs(n, random, samples, effect):
    """A usage's group is drawn given its sense, so one graph serves every distance.

    Without an effect the groups are shuffled, and a graph serves ten samples.
    """
    outcomes = defaultdict(list)
    for sample in range(samples):
        if effect or sample % 10 == 0:
            senses = random.choice(len(SENSES), n, p=SENSES)
            clusters = rated_clusters(random, senses)
        for tilt in TILTS if effect else [0]:
            later = (1 + tilt * RISING) / 2
            truth = jensenshannon(SENSES * (1 - later), SENSES * later, 2)
            counts = np.zeros((2, clusters.max() + 1), dtype=int)
            np.add.at(counts, (random.binomial(1, later[senses]), clusters), 1)
            if counts.sum(axis=1).min() >= MIN_USAGES:
                record(outcomes, random, counts, truth, tilt in (0, 0.5))
    return outcomes


def new_sense(sizes, random, samples, effect):
    """Thirty senses, most of them rare, and one more in the later group."""
    outcomes = defaultdict(list)
    earlier = np.append(LONG_TAIL / LONG_TAIL.sum(), 0)
    for gain in GAINS if effect else [0]:
        later = np.append((1 - gain) * earlier[:-1], gain)
        truth = jensenshannon(earlier, later, 2)
        for _ in range(samples):
            counts = random.multinomial(sizes, [earlier, later])
            counts = counts[:, counts.any(axis=0)]
            record(outcomes, random, counts, truth, gain in (0, 0.3))
    return outcomes


def scenarios():
    for n in (22, 50, 100, 200):
        yield Scenario("change, usage graphs", f"{n} usages", partial(graphs, n))
    for sizes in ((11, 11), (100, 5), (100, 100)):
        size = "{} and {} usages".format(*sizes)
        yield Scenario("change, a new sense", size, partial(new_sense, sizes))
