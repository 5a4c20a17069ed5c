"""Single correlations, their means, their differences and their pooled means.

The variables are normal. Their Spearman correlation is then 6 / pi * asin(r / 2).
"""

from functools import partial

import numpy as np
import pandas as pd
from scenario import Scenario
from scipy.special import ndtri

from clusterability import analysis
from clusterability.analysis.correlations.comparison import paired_test
from clusterability.analysis.correlations.correlation import rank_test
from clusterability.analysis.correlations.pooling import pooled_rho
from clusterability.analysis.correlations.ranks import permutation_p, spearman

EFFECT = 0.5  # Pearson's r


def true_rho(r):
    return 6 / np.pi * np.arcsin(np.asarray(r) / 2)


def covers(results, truth):
    return ((results["conf_low"] <= truth) & (truth <= results["conf_high"])).to_numpy()


def normal(random, correlations, shape):
    return random.multivariate_normal(np.zeros(len(correlations)), correlations, shape)


def one_rho(n, n_controls, random, samples, effect):
    """Each control correlates at 0.4 with both the measure and the gold standard."""
    r = np.eye(2 + n_controls)
    r[:2, 2:] = r[2:, :2] = 0.4
    shared = n_controls * 0.4**2
    r[0, 1] = r[1, 0] = shared + effect * EFFECT * (1 - shared)
    precision = np.linalg.inv(true_rho(r))
    truth = -precision[0, 1] / np.sqrt(precision[0, 0] * precision[1, 1])

    draws = normal(random, r, (samples, n))
    results = pd.DataFrame(
        rank_test(pd.DataFrame(draw), seed) for seed, draw in enumerate(draws)
    )
    outcomes = {"p": results["p_value"].to_numpy()}
    if results["conf_low"].notna().any():
        outcomes["interval"] = covers(results, truth)
    if n == 10 and not n_controls:
        outcomes["permutation"] = np.array([permutation_p(*draw.T) for draw in draws])
    return outcomes


def tied(n, random, samples, effect):
    """Two variables that are 1 for a fifth of the lemmas, and 0 for the rest."""
    r = 0.8 * effect
    draws = normal(random, [[1, r], [r, 1]], (samples, n)) > ndtri(0.8)
    return {
        "p": np.array([rank_test(pd.DataFrame(draw), 0)["p_value"] for draw in draws])
    }


def banded_mean(sizes, random, samples, effect):
    """Two sets whose measures correlate at 0.8, on the same bands of lemmas."""
    r = effect * EFFECT
    correlations = [[1, r, r], [r, 1, 0.8], [r, 0.8, 1]]
    rows = []
    for n in sizes:
        gold, *measures = np.moveaxis(normal(random, correlations, (samples, n)), 2, 0)
        for name, measure in zip("AB", measures, strict=True):
            columns = {"gold": np.arange(samples), "substitute_set": name, "n": n}
            rows.append(pd.DataFrame(columns).assign(rho=spearman(measure, gold)))
    trials = pd.concat(rows).assign(metric="VR", p_value=1.0, expected=1)
    return {"interval": covers(analysis.summarize(trials), true_rho(r))}


def lead(n, random, samples, effect):
    """Two measures that correlate at 0.5."""
    first, second = (0.6, 0.2) if effect else (0.4, 0.4)
    correlations = [[1, first, second], [first, 1, 0.5], [second, 0.5, 1]]
    rows = []
    for seed, draw in enumerate(normal(random, correlations, (samples, n))):
        gold, one, other = draw.T
        rows.append(paired_test([one, gold], [other, gold], seed))
    results = pd.DataFrame(rows)
    truth = true_rho(first) - true_rho(second)
    return {"p": results["p_value"].to_numpy(), "interval": covers(results, truth)}


def pooled(n_datasets, tau, random, samples, effect):
    """Data sets of 25 to 99 lemmas, whose true Fisher's z have the deviation tau."""
    mean = 0.4 * effect
    rows = []
    for _ in range(samples):
        sizes = random.integers(25, 100, n_datasets)
        rhos = []
        for n, z in zip(sizes, random.normal(mean, tau, n_datasets), strict=True):
            r = 2 * np.sin(np.pi * np.tanh(z) / 6)
            x, noise = random.normal(size=(2, n))
            rhos.append(spearman(x, r * x + np.sqrt(1 - r**2) * noise))
        rows.append(pooled_rho(np.array(rhos), sizes, sizes - 3.0))
    results = pd.DataFrame(rows)
    return {
        "p": results["p_value"].to_numpy(),
        "interval": covers(results, np.tanh(mean)),
    }


def scenarios():
    every = []
    for name, n_controls, sizes in (
        ("ρ", 0, (5, 8, 10, 40)),
        ("partial ρ, one control", 1, (5, 7, 10, 40)),
        ("partial ρ, two controls", 2, (7, 10, 40)),
    ):
        every += [
            Scenario(name, f"{n} lemmas", partial(one_rho, n, n_controls))
            for n in sizes
        ]
    every.append(Scenario("ρ, most values tied", "12 lemmas", partial(tied, 12)))
    for sizes in ((5, 6), (29, 10)):
        label = f"bands of {sizes[0]} and {sizes[1]}"
        every.append(Scenario("mean banded ρ", label, partial(banded_mean, sizes)))
    every += [
        Scenario("lead of a measure", f"{n} lemmas", partial(lead, n)) for n in (10, 40)
    ]
    for n_datasets, tau in ((2, 0.15), (2, 0.3), (5, 0), (5, 0.3)):
        simulate = partial(pooled, n_datasets, tau)
        every.append(
            Scenario(f"pooled ρ, τ = {tau}", f"{n_datasets} data sets", simulate)
        )
    return every
