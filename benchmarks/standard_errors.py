"""The standard errors of `gold --errors` against the spread that simulated samples of usages really have."""

import numpy as np
import pandas as pd

from clusterability.analysis.gold.agreement import gold_kinds
from clusterability.analysis.gold.uncertainty import estimates
from clusterability.data.judgments.layouts import LABELS, PAIRS
from clusterability.data.judgments.reader import Judgments

SAMPLES = 1_000
# Usages, items, annotators, and annotators per item.
DESIGNS = {
    "pilot, 10 separate pairs": (20, 10, 1, 1),
    "all pairs of 10 usages": (10, 45, 8, 8),
    "100 pairs of 22 usages": (22, 100, 3, 3),
    "300 pairs of 100 usages": (100, 300, 6, 2),
    "sense labels of 20 usages": (20, 20, 4, 4),
}


def sample(
    usages: int, items: int, annotators: int, each: int, random: np.random.Generator
) -> pd.DataFrame:
    """Usages lie about two senses on a line. Annotators see their places with noise."""
    place = random.choice([0.0, 2.5], usages, p=[0.65, 0.35]) + random.normal(
        0, 0.6, usages
    )
    who = random.permuted(np.tile(np.arange(annotators), (items, 1)), axis=1)[
        :, :each
    ].ravel()
    if items == usages:
        first = second = np.arange(usages).repeat(each)
        senses = np.digitize(
            place[first] + random.normal(0, 0.6, len(first)), [0.6, 1.9]
        )
        value = [frozenset([sense]) for sense in senses]
    else:
        pairs = np.transpose(np.triu_indices(usages, 1))
        chosen = (
            np.arange(usages).reshape(-1, 2)
            if 2 * items == usages
            else random.permutation(pairs)[:items]
        )
        first, second = chosen.repeat(each, axis=0).T
        distance = abs(place[first] - place[second]) + random.normal(
            0, 0.3, items
        ).repeat(each)
        value = list(
            4.0
            - np.digitize(distance + random.normal(0.05 * who, 0.4), [0.8, 1.5, 2.2])
        )
    return pd.DataFrame(
        {"first": first, "second": second, "annotator": who, "value": value}
    )


def calibration(design: str, samples: int = SAMPLES) -> pd.DataFrame:
    """By gold standard: the root mean squared error given over the true one, and how often 95% covers."""
    random, labels = np.random.default_rng(0), "labels" in design
    table = pd.concat(
        sample(*DESIGNS[design], random).assign(lemma=index) for index in range(samples)
    )
    table = table.reset_index(drop=True)
    table["item"] = table.groupby(["lemma", "first", "second"]).ngroup()
    judgments = Judgments(
        LABELS if labels else PAIRS,
        table,
        None if labels else (1, 4),
        "100 us" in design,
        {},
    )
    kinds = gold_kinds(judgments)
    found, rows = estimates(judgments, kinds), {}
    for kind in kinds:
        value, error = found[kind], found[f"{kind}_se"]
        low, high = (
            found.get(f"{kind}_low", value - 1.96 * error),
            found.get(f"{kind}_high", value + 1.96 * error),
        )
        covered = (low <= value.mean()) & (value.mean() <= high)
        rows[kind] = {
            "ratio": np.sqrt((error**2).mean()) / value.std(),
            "coverage": covered.mean(),
        }
    return pd.DataFrame(rows).T


if __name__ == "__main__":
    print(
        pd.concat({design: calibration(design) for design in DESIGNS})
        .round(3)
        .to_string()
    )
