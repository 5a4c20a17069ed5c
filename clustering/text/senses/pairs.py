"""Pairs of nearby words, scored by the log-likelihood ratio G2."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd
from scipy.special import xlogy

from .contexts import GAP

SIGNIFICANT = 3.841  # chi-squared with one degree of freedom at p = 0.05

_WORDS = ["word1", "word2"]
_SWAPPED = {"word1": "word2", "word2": "word1", "n1p": "np1", "np1": "n1p"}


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
    rows = [(*pair, n11) for pair, n11 in counts.items() if n11 >= min_count]
    pairs = pd.DataFrame(sorted(rows), columns=[*_WORDS, "n11"]).astype({"n11": int})
    total = pairs["n11"].sum()
    as_first = pairs.groupby("word1")["n11"].sum()
    if either_order:
        # A word's marginal is the number of pairs that it is in, on either side.
        # A word paired with itself has no 2 x 2 table.
        pairs = pairs[pairs["word1"] != pairs["word2"]]
    as_second = pairs.groupby("word2")["n11"].sum()
    if either_order:
        as_first = as_second = as_first.add(as_second, fill_value=0)
    pairs["n1p"] = pairs["word1"].map(as_first).astype(float)
    pairs["np1"] = pairs["word2"].map(as_second).astype(float)
    if senseclusters and not ordered:
        pairs = _joined_with_reverses(pairs)
    g2 = log_likelihood(pairs["n11"], pairs["n1p"], pairs["np1"], total)
    return pairs[_WORDS].assign(g2=g2.round(8))


def reversed_pairs(pairs: pd.DataFrame) -> pd.DataFrame:
    """The same pairs with their words, and any marginals, in the other order."""
    return pairs.rename(columns=_SWAPPED)


def _joined_with_reverses(pairs: pd.DataFrame) -> pd.DataFrame:
    """A reversed pair adds its count and its swapped marginals to the pair's own."""
    backward = pairs["word1"] > pairs["word2"]
    forward = pd.concat([pairs[~backward], reversed_pairs(pairs[backward])])
    return forward.groupby(_WORDS, as_index=False).sum()
