"""How often a 95% prediction interval holds a new lemma, for each kind of model, on simulated shares."""

import numpy as np
import pandas as pd
from scipy.special import expit

from clusterability import analysis

SAMPLES, NEW, GROUPS, PRECISION = 500, 24, 6, 15
MODELS = {
    "gaussian": "gold ~ clust",
    "beta": {"formula": "gold ~ clust", "family": "beta"},
    "quasibinomial": {"formula": "gold ~ clust", "family": "quasibinomial"},
    "mixed": "gold ~ clust + (1 | group)",
}


def covered(random, size):
    """Each model's share of new lemmas inside their intervals."""
    clust, group = random.uniform(0.2, 0.9, size + NEW), np.arange(size + NEW) % GROUPS
    mean = expit(-2.5 + 3 * clust + random.normal(0, 0.3, GROUPS)[group])
    share = random.beta(PRECISION * mean, PRECISION * (1 - mean))
    table = pd.DataFrame(
        {"lemma": [f"w{i}" for i in range(len(clust))], "clust": clust, "group": group}
    )
    known, new = table.assign(share=share)[:size], table.assign(share=share)[size:]
    measurements = known.assign(
        value=known.clust, k=3, n=10, substitute_set="A", metric="SEP", selected=True
    )
    fits = analysis.regress(
        measurements,
        known[["lemma", "share"]],
        MODELS,
        covariates=known[["lemma", "group"]],
    )
    found = fits.predict(new).merge(new, on="lemma")
    return (
        found.share.between(found.pred_low, found.pred_high)
        .groupby(found.model, sort=False)
        .mean()
    )


for size in (12, 40):
    random = np.random.default_rng(size)
    shares = pd.DataFrame([covered(random, size) for _ in range(SAMPLES)])
    rates = ", ".join(f"{name} {rate:.1%}" for name, rate in shares.mean().items())
    print(
        f"  {size} lemmas: {rates} (standard error at most {shares.sem().max():.1%})",
        flush=True,
    )
