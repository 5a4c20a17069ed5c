"""How often the 95% intervals of `compare` and `pool` cover the truth."""

import numpy as np

from clusterability.analysis.correlations.comparison import paired_test
from clusterability.analysis.correlations.pooling import random_effects
from clusterability.analysis.correlations.ranks import spearman

RUNS = 2_000
random = np.random.default_rng(0)


def pearson(rho):
    """The correlation of normal data that have this Spearman's rho."""
    return 2 * np.sin(np.pi * np.asarray(rho) / 6)


for n in (20, 40):
    for first, second in ((0.4, 0.4), (0.5, 0.2)):
        covariance = pearson([[1, first, second], [first, 1, 0.5], [second, 0.5, 1]])
        samples = random.multivariate_normal(np.zeros(3), covariance, (RUNS, n))
        tests = [
            paired_test(*sample.T, seed=seed) for seed, sample in enumerate(samples)
        ]
        covered = np.mean(
            [test["conf_low"] <= first - second <= test["conf_high"] for test in tests]
        )
        print(
            f"  compare, n = {n}, rho = {first} and {second}: covers {covered:.1%}",
            flush=True,
        )

for datasets in (2, 3, 5, 10):
    for tau in (0, 0.15, 0.3):
        covered = 0
        for _ in range(RUNS):
            sizes, rhos = random.integers(25, 100, datasets), []
            for n in sizes:
                r = pearson(np.tanh(random.normal(np.arctanh(0.4), tau)))
                x, noise = random.normal(size=(2, n))
                rhos.append(spearman(x, r * x + np.sqrt(1 - r**2) * noise))
            pooled = random_effects(np.arctanh(rhos), 1 / (sizes - 3))
            covered += pooled["conf_low"] <= 0.4 <= pooled["conf_high"]
        print(
            f"  pool, {datasets} data sets, tau = {tau}: covers {covered / RUNS:.1%}",
            flush=True,
        )
