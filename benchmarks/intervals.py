"""How often the 95% bootstrap interval covers the true rho, and how often the permutation test errs."""

import numpy as np

from clusterability.analysis.correlations.ranks import bootstrap_interval, permutation_p

RUNS = 2_000
random = np.random.default_rng(0)

for n in (10, 30):
    for rho in (0, 0.5, 0.8):
        r = 2 * np.sin(
            np.pi * rho / 6
        )  # the Pearson correlation of normal data with this Spearman's rho
        samples = random.multivariate_normal([0, 0], [[1, r], [r, 1]], (RUNS, n))
        limits = np.array(
            [
                bootstrap_interval(*sample.T, seed=seed)
                for seed, sample in enumerate(samples)
            ]
        )
        print(
            f"  n = {n}, rho = {rho}: covers {np.mean((limits[:, 0] <= rho) & (rho <= limits[:, 1])):.1%}"
        )
    p_values = np.array(
        [permutation_p(*random.normal(size=(2, n)), seed=seed) for seed in range(RUNS)]
    )
    print(
        f"  n = {n}: the permutation test rejects a true null in {np.mean(p_values < 0.05):.1%}",
        flush=True,
    )
