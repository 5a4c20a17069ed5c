"""Pairs of nearby words, scored by the log-likelihood ratio G2."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd
from scipy.special import xlogy

from .contexts import GAP

SIGNIFICANT = 3.841  # chi-squared with one degree of freedom at p = 0.05


def log_likelihood(n11: Any, n1p: Any, np1: Any, n: Any) -> Any:
    """G2 = 2 sum(observed log(observed / expected)) of a 2 x 2 table (Dunning 1993).

    `n11` counts a pair, `n1p` and `np1` are its two marginals, and `n` is the total.
    Each is a number or an array. Counts that make no table give NaN.
    """
    cells = (n11, n1p - n11, np1 - n11, n - n1p - np1 + n11)
    margins = (n1p, n - n1p, np1, n - np1)
    return 2 * (
        sum(map(xlogy, cells, cells)) - sum(map(xlogy, margins, margins)) + xlogy(n, n)
    )


def nearby_pairs(tokens: list[str], window: int) -> Iterator[tuple[str, str]]:
    """Every two words that are fewer than `window` places apart, in their order."""
    for place, first in enumerate(tokens):
        for second in tokens[place + 1 : place + window]:
            if GAP not in (first, second):
                yield first, second


def scored_pairs(
    contexts: Iterable[list[str]],
    *,
    ordered: bool,
    window: int,
    min_count: int,
    senseclusters: bool = False,
) -> pd.DataFrame:
    """`word1`, `word2` and `g2` of the pairs seen `min_count` times, alphabetically.

    The marginals and the total count only those same pairs. An unordered pair is
    counted in either order or, with `senseclusters`, made of the ordered pairs kept.
    """
    either_order = not ordered and not senseclusters
    counts: Counter[tuple[str, ...]] = Counter()
    for tokens in contexts:
        for pair in nearby_pairs(tokens, window):
            counts[tuple(sorted(pair)) if either_order else pair] += 1
    kept = {pair: n11 for pair, n11 in counts.items() if n11 >= min_count}

    as_first: Counter[str] = Counter()
    # In either order, a word's marginal is the number of pairs that it is in.
    as_second = as_first if either_order else Counter()
    tabled = []
    for (first, second), n11 in kept.items():
        as_first[first] += n11
        if not (either_order and first == second):  # which has no 2 x 2 table
            as_second[second] += n11
            tabled.append((first, second, n11))

    rows = []
    for first, second, n11 in tabled:
        if ordered or first <= second:
            rows.append((first, second, n11, as_first[first], as_second[second]))
        else:  # it adds its count and its swapped marginals to those of its reverse
            rows.append((second, first, n11, as_second[second], as_first[first]))
    pairs = pd.DataFrame(rows, columns=["word1", "word2", "n11", "n1p", "np1"])
    pairs = pairs.groupby(["word1", "word2"]).sum()
    n11s, n1ps, np1s = pairs.to_numpy(float).T
    pairs["g2"] = log_likelihood(n11s, n1ps, np1s, sum(kept.values())).round(8)
    return pairs["g2"].reset_index()
