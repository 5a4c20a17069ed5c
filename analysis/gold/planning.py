"""How much to annotate: the reliability of a design, the cheapest one, and the lemmas that a study takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from math import ceil, nan, prod
from statistics import NormalDist

import numpy as np
import pandas as pd

from clusterability.analysis.correlations.ranks import Array
from clusterability.data.errors import ClusterabilityError, note, warn
from clusterability.data.judgments.reader import Judgments

from .pilot import MAX_PAIRS
from .variance import SOURCES, Components, components

PAIRS, ANNOTATORS = (10, 20, 50), (1, 2, 3)
MAX_ANNOTATORS = 20  # in the search for the cheapest design
RESAMPLES = 1_000
# What `components` gives for DWUG EN 3.0.0 (Schlechtweg et al. 2021).
DWUG_EN = Components("Umid", np.array([[0.02924, 0.04292, 0.01638, 0.13383]]))


@dataclass(frozen=True)
class Goal:
    """A wanted reliability, and a true correlation to be detected with some power."""

    reliability: float = 0.8
    rho: float = 0.4
    power: float = 0.8

    def __post_init__(self) -> None:
        for name, value, least in (
            ("reliability", self.reliability, 0.01),
            ("rho", abs(self.rho), 0.01),
            ("power", self.power, 0.5),
        ):
            if not least <= value < 1:
                raise ClusterabilityError(
                    f"The {name} is {value:g}. Give a value from {least} to below 1."
                )

    def lemmas(self, reliability: Array | float) -> Array:
        """For a two-sided test at 0.05. Fisher's z of Spearman's rho has a variance of 1.06 / (n - 3)."""
        distance = NormalDist().inv_cdf(0.975) + NormalDist().inv_cdf(self.power)
        return np.asarray(
            3 + 1.06 * (distance / np.arctanh(self.rho * reliability**0.5)) ** 2
        )


def plan(
    judgments: Judgments | None = None,
    *,
    pairs: int | Sequence[int] = PAIRS,
    annotators: int | Sequence[int] = ANNOTATORS,
    reliability: float = 0.8,
    rho: float = 0.4,
    power: float = 0.8,
    seed: int = 0,
) -> pd.DataFrame:
    """Project from judgments (default: DWUG EN's) what other designs would give. One row per design.

    In a design, each of so many `annotators` judges the same `pairs` of a lemma; where judgments are not of
    pairs, that counts their items. To the designs asked for are added those with the fewest pairs that reach
    the wanted `reliability`. `rho` is a true correlation with some measure, to be detected with this `power`
    at p < 0.05. `seed` seeds the intervals. The columns:

    - `gold`: what is planned for: Umid, or Uiaa for sense labels.
    - `annotators`, `pairs`, and their product, the `ratings` of a lemma.
    - `reliability`: the correlation over lemmas with a repetition by other annotators on other pairs.
      `conf_low` and `conf_high` bound it at 95%, by resampling lemmas.
    - `meets`: whether it reaches the wanted one. `cheapest`: whether it does so with the fewest ratings.
    - `observed_rho`: what `rho` would be seen as. So many `lemmas`, with `total` ratings, would detect it.
    - `wanted`, `rho` and `power`, as given.
    - `var_lemma`, `var_item`, `var_annotator`, `var_residual`: the variances that the plan rests on.

    >>> plan(reliability=0.7).query("cheapest")[["annotators", "pairs", "lemmas"]].to_dict("records")
    [{'annotators': 3, 'pairs': 13, 'lemmas': 72}]
    """
    goal, sizes, teams = (
        Goal(reliability, rho, power),
        _whole(pairs),
        _whole(annotators),
    )
    return _designs(_basis(judgments), sizes, teams, goal, seed)


def _whole(numbers: int | Sequence[int]) -> list[int]:
    given = np.ravel(numbers)
    if not len(given) or not all(
        1 <= number <= 1_000_000 and number % 1 == 0 for number in given
    ):
        raise ClusterabilityError(
            "Give whole numbers of pairs and of annotators, from 1 to 1,000,000."
        )
    return [int(number) for number in given]


def _basis(judgments: Judgments | None) -> Components:
    """What a plan rests on."""
    if judgments is None:
        note(
            "With no judgments named, this plan is for words like those of DWUG EN, rated from 1 to 4."
        )
        return DWUG_EN
    known = components(judgments)
    if not known.reliability(MAX_PAIRS, known.only or 1) > 0:
        raise ClusterabilityError(
            f"The lemmas differ in {known.gold} no more than chance would make them, so nothing can be "
            "projected. Rate more pairs, or more varied lemmas."
        )
    if known.gold != "Umid":
        warn(
            f"For sense labels, the plan holds only for as many annotators as now, {known.only}."
        )
    elif known.only:
        warn(
            "Too few pairs have two ratings to tell what more annotators would add. The plan is for one."
        )
    if known.gold == "Umid" and not known.sources[:, 2].any():
        warn(
            "Nothing shows how annotators differ, so other annotators would agree less than projected."
        )
    return known


def _designs(
    known: Components,
    pairs: Sequence[int],
    annotators: Sequence[int],
    goal: Goal,
    seed: int,
) -> pd.DataFrame:
    annotators = [known.only] if known.only else annotators
    fewest = _fewest_pairs(
        known, goal.reliability, {*annotators, *range(1, MAX_ANNOTATORS + 1)}
    )
    cheapest = min(
        fewest.items(), key=lambda design: (prod(design), design), default=None
    )
    if cheapest is None:
        warn(
            f"No design of up to {MAX_PAIRS:,} pairs reaches a reliability of {goal.reliability:g}."
        )
    chosen = set(product(annotators, pairs))
    chosen |= {
        design
        for design in fewest.items()
        if design[0] in annotators or design == cheapest
    }
    resampled, rows = known.resampled(RESAMPLES, seed), []
    for raters, size in sorted(chosen):
        reliability = float(known.reliability(size, raters))
        bounds = np.quantile(resampled.reliability(size, raters), [0.025, 0.975])
        low, high = bounds if len(known.sources) > 1 else (nan, nan)
        lemmas = ceil(goal.lemmas(reliability))
        rows.append(
            {
                "gold": known.gold,
                "annotators": raters,
                "pairs": size,
                "ratings": raters * size,
            }
            | {"reliability": reliability, "conf_low": low, "conf_high": high}
            | {
                "meets": reliability >= goal.reliability,
                "cheapest": (raters, size) == cheapest,
            }
            | {
                "observed_rho": goal.rho * reliability**0.5,
                "lemmas": lemmas,
                "total": lemmas * raters * size,
            }
        )
    variances = dict(zip(SOURCES, known.variances, strict=True))
    return pd.DataFrame(rows).assign(
        wanted=goal.reliability, rho=goal.rho, power=goal.power, **variances
    )


def _fewest_pairs(
    known: Components, wanted: float, annotators: set[int]
) -> dict[int, int]:
    """For each number of annotators that can reach the wanted reliability."""
    sizes = np.arange(1, MAX_PAIRS + 1)
    enough = {
        raters: sizes[known.reliability(sizes, raters) >= wanted]
        for raters in annotators
    }
    return {raters: int(found[0]) for raters, found in enough.items() if len(found)}
