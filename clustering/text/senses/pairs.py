"""Pairs of nearby words, selected by the log-likelihood ratio G2."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import xlogy

from clusterability.clustering.arrays import Floats, Ints

from .contexts import GAP

SIGNIFICANT = 3.841  # chi-squared with one degree of freedom at p = 0.05


def log_likelihood(
    both: ArrayLike, first: ArrayLike, second: ArrayLike, total: ArrayLike
) -> Floats:
    """G2 of a 2 x 2 table, given a pair's count, its two marginals and the total. NaN if there is none."""
    n11, n1p, np1, n = (
        np.asarray(value, dtype=float) for value in (both, first, second, total)
    )
    cells = sum(
        xlogy(cell, cell) for cell in (n11, n1p - n11, np1 - n11, n - n1p - np1 + n11)
    )
    margins = sum(xlogy(margin, margin) for margin in (n1p, n - n1p, np1, n - np1))
    return np.asarray(2 * (cells - margins + xlogy(n, n)))


def encode(contexts: Sequence[list[str]], words: pd.Index) -> tuple[Ints, Ints]:
    """Each token's context, and its place in `words` (-1 if it has none)."""
    row = np.repeat(np.arange(len(contexts)), [len(context) for context in contexts])
    return row, words.get_indexer(
        pd.Index([word for context in contexts for word in context], dtype=object)
    )


def nearby(row: Ints, word: Ints, window: int) -> tuple[Ints, Ints, Ints]:
    """The context, first and second word of every two known tokens fewer than `window` places apart."""
    found = []
    for gap in range(1, min(window, int(np.bincount(row).max()) + 1)):
        valid = (row[:-gap] == row[gap:]) & (word[:-gap] >= 0) & (word[gap:] >= 0)
        found.append(np.stack([row[gap:], word[:-gap], word[gap:]])[:, valid])
    rows, first, second = np.hstack(found)
    return rows, first, second


@dataclass(frozen=True)
class Pairs:
    words: pd.Index
    first: Ints
    second: Ints
    g2: Floats

    def names(self) -> list[str]:
        return [
            f"{a} {b}"
            for a, b in zip(
                self.words[self.first], self.words[self.second], strict=True
            )
        ]

    def above(self, min_g2: float) -> "Pairs":
        chosen = self.g2 > min_g2
        return Pairs(
            self.words, self.first[chosen], self.second[chosen], self.g2[chosen]
        )


def scored_pairs(
    contexts: Sequence[list[str]],
    *,
    ordered: bool,
    window: int,
    min_count: int,
    senseclusters: bool = False,
) -> Pairs:
    """The pairs seen `min_count` times, with their G2. Marginals and total count only those same pairs.

    An unordered pair is counted in either order. With `senseclusters` it is made of the ordered pairs kept.
    """
    words = pd.Index(
        sorted({word for context in contexts for word in context} - {GAP}), dtype=object
    )
    size = len(words)
    _, first, second = nearby(*encode(contexts, words), window)
    either_order = not ordered and not senseclusters
    if either_order:
        first, second = np.minimum(first, second), np.maximum(first, second)
    codes, both = np.unique(first * size + second, return_counts=True)
    first, second = np.divmod(codes[both >= min_count], size)
    both = both[both >= min_count]
    total = both.sum()
    left, right = np.bincount(first, both, size), np.bincount(second, both, size)
    if either_order:
        # A word's marginal is the number of pairs that it is in. A word with itself has no 2 x 2 table.
        same = first == second
        left = right = left + right - np.bincount(first[same], both[same], size)
        first, second, both = first[~same], second[~same], both[~same]
    counts = np.array([both, left[first], right[second]])
    if senseclusters and not ordered:
        first, second, counts = _with_reverses(first, second, counts, size)
    return Pairs(
        words,
        first,
        second,
        log_likelihood(counts[0], counts[1], counts[2], total).round(8),
    )


def _with_reverses(
    first: Ints, second: Ints, counts: Floats, size: int
) -> tuple[Ints, Ints, Floats]:
    """Each ordered pair joined with its reverse, which adds its count and its swapped marginals."""
    counts = np.where(first > second, counts[[0, 2, 1]], counts)
    codes, pair = np.unique(
        np.minimum(first, second) * size + np.maximum(first, second),
        return_inverse=True,
    )
    first, second = np.divmod(codes, size)
    return first, second, np.array([np.bincount(pair, row) for row in counts])
