"""Context vectors after Purandare and Pedersen (2004), as scikit-learn transformers.

Each takes a usages table, or strings in which the target is marked as `<head>word</head>` or `[[word]]`.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import xlogy
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd
from sklearn.utils.validation import check_is_fitted

from clusterability.clustering.arrays import Floats, Ints, Matrix
from clusterability.data.errors import ClusterabilityError, require_known
from clusterability.data.readers.usages import marked_usages
from clusterability.data.words import tokens

SIGNIFICANT = 3.841  # chi-squared with one degree of freedom at p = 0.05

Contexts: TypeAlias = pd.DataFrame | Iterable[str]
StopWords = str | Collection[str] | None


class NoFeatures(ClusterabilityError):
    """No pair of words survives selection."""


def log_likelihood(both: Any, first: Any, second: Any, total: Any) -> Floats:
    """G2 of a 2 x 2 table, given a pair's count, its two marginals and the total."""
    cells = np.array([both, first - both, second - both, total - first - second + both], dtype=float)
    margins = np.array([first, total - first, second, total - second], dtype=float)
    return np.asarray(
        2 * (xlogy(cells, cells).sum(axis=0) - xlogy(margins, margins).sum(axis=0) + xlogy(total, total))
    )


def scoped_tokens(contexts: Contexts, scope: int, stop_words: StopWords) -> list[list[str]]:
    """Each context without its stop words, cut to `scope` words on either side of the target."""
    if isinstance(stop_words, str):
        require_known(stop_words, ["english"], "stop list")
    stop = (
        ENGLISH_STOP_WORDS
        if isinstance(stop_words, str)
        else {t for word in stop_words or () for t in tokens(word)}
    )
    usages = contexts if isinstance(contexts, pd.DataFrame) else marked_usages(contexts)
    if not {"context", "start", "end"} <= set(usages):
        raise ClusterabilityError(
            "A table of contexts needs context, start and end, as from data.read_usages."
        )
    kept = []
    for text, start, end in zip(usages["context"], usages["start"], usages["end"], strict=True):
        before, after = (
            [word for word in tokens(side) if word not in stop] for side in (text[:start], text[end:])
        )
        # No token of a text has brackets. The target is not stemmed either: each of its forms is a word.
        kept.append([*before[-scope:], f"[{' '.join(tokens(text[start:end]))}]", *after[:scope]])
    return kept


def _encode(contexts: Sequence[list[str]], words: pd.Index) -> tuple[Ints, Ints]:
    """Each token's context, and its place in `words` (-1 if it has none)."""
    row = np.repeat(np.arange(len(contexts)), [len(context) for context in contexts])
    return row, words.get_indexer(pd.Index([word for context in contexts for word in context], dtype=object))


def _nearby(row: Ints, word: Ints, window: int) -> tuple[Ints, Ints, Ints]:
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
        return [f"{a} {b}" for a, b in zip(self.words[self.first], self.words[self.second], strict=True)]


def select_pairs(
    contexts: Sequence[list[str]], *, ordered: bool, window: int, min_count: int, min_g2: float
) -> Pairs:
    """Pairs seen `min_count` times whose G2, with marginals from those same pairs, is above `min_g2`."""
    words = pd.Index(sorted({word for context in contexts for word in context}), dtype=object)
    _, first, second = _nearby(*_encode(contexts, words), window)
    if not ordered:
        first, second = np.minimum(first, second), np.maximum(first, second)
    codes, both = np.unique(first * len(words) + second, return_counts=True)
    (first, second), both = np.divmod(codes[both >= min_count], len(words)), both[both >= min_count]
    left, right, total = (
        np.bincount(first, both, len(words)),
        np.bincount(second, both, len(words)),
        both.sum(),
    )
    if not ordered:
        # A word's marginal is the number of pairs that it is in, on either side.
        left = right = left + right - np.bincount(first, both * (first == second), len(words))
        # A word with itself has no 2 x 2 table.
        first, second, both = (values[first != second] for values in (first, second, both))
    g2 = log_likelihood(both, left[first], right[second], total).round(8)
    return Pairs(words, first[g2 > min_g2], second[g2 > min_g2], g2[g2 > min_g2])


class FirstOrder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Sparse counts of the selected features in each context.

    `features` is "cooccurrences" (words near the target) or "bigrams" (ordered pairs). Only `scope` words
    on either side of the target count, once `stop_words` ("english", a list or None) are gone. A pair lies
    within a `window` of that many words, and is selected if seen `min_count` times with G2 above `min_g2`.

    >>> texts = ["river [[bank]] mud", "[[bank]] loan rate"] * 3 + ["tax form [[bank]]"]
    >>> FirstOrder(min_g2=0).fit(texts).get_feature_names_out().tolist()
    ['loan', 'mud', 'rate', 'river']
    """

    def __init__(
        self,
        features: str = "cooccurrences",
        *,
        scope: int = 20,
        window: int = 5,
        min_count: int = 2,
        min_g2: float = SIGNIFICANT,
        stop_words: StopWords = "english",
    ) -> None:
        self.features, self.scope, self.window = features, scope, window
        self.min_count, self.min_g2, self.stop_words = min_count, min_g2, stop_words

    def fit(self, contexts: Contexts, y: object = None) -> Self:
        """Select the features. `y` is ignored."""
        pairs = _select(self, contexts)
        if not _ordered(self):
            target = np.asarray(pairs.words.str.startswith("["))
            near = np.flatnonzero(target[pairs.first] | target[pairs.second])
            other, first = np.unique(np.where(target[pairs.first], pairs.second, pairs.first)[near], True)
            pairs = Pairs(pairs.words, other, other, pairs.g2[near[first]])
        self.pairs_ = _some(pairs, self)
        return self

    def transform(self, contexts: Contexts) -> Matrix:
        check_is_fitted(self)
        pairs, scoped = self.pairs_, scoped_tokens(contexts, self.scope, self.stop_words)
        row, first = _encode(scoped, pairs.words)
        row, first, second = _nearby(row, first, self.window) if _ordered(self) else (row, first, first)
        column = pd.Index(pairs.first * len(pairs.words) + pairs.second).get_indexer(
            first * len(pairs.words) + second
        )
        return _counts(row, column, (len(scoped), len(pairs.g2)))

    def get_feature_names_out(self, input_features: object = None) -> Any:
        return np.array(
            self.pairs_.names() if _ordered(self) else self.pairs_.words[self.pairs_.first], dtype=object
        )


class SecondOrder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """The mean of a context's word vectors: rows of the sparse matrix of G2 scores, reduced by SVD.

    The matrix keeps `dimensions` (default: a tenth of its columns, at most 300), as U times the root of S.
    The other options are those of `FirstOrder`; here every significant pair counts, not only the target's.
    """

    def __init__(
        self,
        features: str = "cooccurrences",
        *,
        scope: int = 20,
        window: int = 5,
        min_count: int = 2,
        min_g2: float = SIGNIFICANT,
        stop_words: StopWords = "english",
        dimensions: int | None = None,
        seed: int = 0,
    ) -> None:
        self.features, self.scope, self.window = features, scope, window
        self.min_count, self.min_g2, self.stop_words = min_count, min_g2, stop_words
        self.dimensions, self.seed = dimensions, seed

    def fit(self, contexts: Contexts, y: object = None) -> Self:
        """Build the word vectors. `y` is ignored."""
        pairs = _some(_select(self, contexts), self)
        matrix = sparse.csr_array((pairs.g2, (pairs.first, pairs.second)), shape=(len(pairs.words),) * 2)
        matrix = matrix if _ordered(self) else matrix + matrix.T
        rows, columns = (np.unique(places) for places in matrix.nonzero())
        size = min(self.dimensions or min(300, ceil(len(columns) / 10)), len(rows), len(columns))
        u, s, _ = randomized_svd(matrix[rows][:, columns], size, random_state=self.seed)
        self.words_, self.word_vectors_ = pairs.words[rows], u * np.sqrt(s)
        # A word that the kept dimensions miss has only rounding error left, which cosines would blow up.
        self.word_vectors_[np.linalg.norm(self.word_vectors_, axis=1) < 1e-6 * np.sqrt(s[0])] = 0
        return self

    def transform(self, contexts: Contexts) -> Floats:
        check_is_fitted(self)
        scoped = scoped_tokens(contexts, self.scope, self.stop_words)
        counts = _counts(*_encode(scoped, self.words_), (len(scoped), len(self.words_)))
        return np.asarray(normalize(counts, "l1") @ self.word_vectors_)

    def get_feature_names_out(self, input_features: object = None) -> Any:
        return np.array([f"svd{index}" for index in range(self.word_vectors_.shape[1])], dtype=object)


def _ordered(options: FirstOrder | SecondOrder) -> bool:
    return require_known(options.features, ["cooccurrences", "bigrams"], "kind of feature") == "bigrams"


def _select(options: FirstOrder | SecondOrder, contexts: Contexts) -> Pairs:
    if options.scope < 1 or options.window < 2 or options.min_count < 1 or options.min_g2 < 0:
        raise ClusterabilityError(
            "scope and min_count must be at least 1, window at least 2, and min_g2 at least 0."
        )
    scoped = scoped_tokens(contexts, options.scope, options.stop_words)
    return select_pairs(
        scoped,
        ordered=_ordered(options),
        window=options.window,
        min_count=options.min_count,
        min_g2=options.min_g2,
    )


def _some(pairs: Pairs, options: FirstOrder | SecondOrder) -> Pairs:
    if not len(pairs.g2):
        raise NoFeatures(
            f"no feature survives selection (seen {options.min_count} times, G2 above {options.min_g2:g}); "
            "add training contexts"
            + ", or lower --min-count or --min-g2"
            * (options.min_count > 1 or options.min_g2 > 0)
        )
    return pairs


def _counts(row: Ints, column: Ints, shape: tuple[int, int]) -> Matrix:
    known = column >= 0
    return sparse.csr_array(
        (np.ones(known.sum()), (row[known].astype(np.int32), column[known].astype(np.int32))), shape
    )
