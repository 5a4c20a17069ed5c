"""What a calibration scenario is. `run.py` simulates them, and stores the figures."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

# By the name of a test, its p-values; by the name of an interval, whether it covered.
Outcomes = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Scenario:
    """One way to make data, and the tests and intervals that are run on them.

    `simulate(random, samples, effect)` draws that many samples, with a true effect or
    under the null hypothesis. It returns an array for each test or interval, with an
    entry per sample: a test's p-values as floats, and whether an interval covered the
    truth as booleans. A sample that gave a gap has NaN, or is left out.
    """

    name: str  # such as "beta, poly*clust"
    size: str  # such as "10 lemmas"
    simulate: Callable[[np.random.Generator, int, bool], Outcomes]
