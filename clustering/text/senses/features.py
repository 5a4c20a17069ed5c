"""Context vectors after Purandare and Pedersen (2004), as scikit-learn transformers.

Each takes a usages table, or strings in which the target is marked as `<head>word</head>` or `[[word]]`.
"""

from math import ceil
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd
from sklearn.utils.validation import check_is_fitted

from clusterability.clustering.arrays import Floats, Ints, Matrix
from clusterability.data.errors import ClusterabilityError, require_known

from .contexts import Contexts, StopWords, scoped_tokens
from .pairs import SIGNIFICANT, Pairs, encode, nearby, scored_pairs


class NoFeatures(ClusterabilityError):
    """No pair of words survives selection."""


class FirstOrder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Sparse counts of the selected features in each context.

    `features` is "cooccurrences" (words near the target) or "bigrams" (ordered pairs). Only `scope` words
    on either side of the target count, once `stop_words` ("english", a list of words and /patterns/, or None)
    are gone. A pair lies within a `window` of that many words, and is selected if seen `min_count` times with
    G2 above `min_g2`. `senseclusters` counts as the paper's authors' tools do: stop words keep their places
    in the scope and the window, digits are dropped, and co-occurrences are made of the bigrams kept.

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
        senseclusters: bool = False,
    ) -> None:
        self.features, self.scope, self.window = features, scope, window
        self.min_count, self.min_g2, self.stop_words = min_count, min_g2, stop_words
        self.senseclusters = senseclusters

    def fit(self, contexts: Contexts, y: object = None) -> Self:
        """Select the features. `y` is ignored."""
        pairs = _select(self, contexts)
        if not _ordered(self):
            target = np.asarray(pairs.words.str.startswith("["))
            near = np.flatnonzero(target[pairs.first] | target[pairs.second])
            other, first = np.unique(
                np.where(target[pairs.first], pairs.second, pairs.first)[near], True
            )
            pairs = Pairs(pairs.words, other, other, pairs.g2[near[first]])
        self.pairs_ = _some(pairs, self)
        return self

    def transform(self, contexts: Contexts) -> Matrix:
        check_is_fitted(self)
        pairs, scoped = self.pairs_, _scoped(self, contexts)
        row, first = encode(scoped, pairs.words)
        row, first, second = (
            nearby(row, first, self.window) if _ordered(self) else (row, first, first)
        )
        column = pd.Index(pairs.first * len(pairs.words) + pairs.second).get_indexer(
            first * len(pairs.words) + second
        )
        return _counts(row, column, (len(scoped), len(pairs.g2)))

    def get_feature_names_out(self, input_features: object = None) -> Any:
        return np.array(
            self.pairs_.names()
            if _ordered(self)
            else self.pairs_.words[self.pairs_.first],
            dtype=object,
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
        senseclusters: bool = False,
    ) -> None:
        self.features, self.scope, self.window = features, scope, window
        self.min_count, self.min_g2, self.stop_words = min_count, min_g2, stop_words
        self.senseclusters = senseclusters
        self.dimensions, self.seed = dimensions, seed

    def fit(self, contexts: Contexts, y: object = None) -> Self:
        """Build the word vectors. `y` is ignored."""
        pairs = _some(_select(self, contexts), self)
        matrix = sparse.csr_array(
            (pairs.g2, (pairs.first, pairs.second)), shape=(len(pairs.words),) * 2
        )
        matrix = matrix if _ordered(self) else matrix.maximum(matrix.T)
        rows, columns = (np.unique(places) for places in matrix.nonzero())
        size = min(
            self.dimensions or min(300, ceil(len(columns) / 10)),
            len(rows),
            len(columns),
        )
        u, s, _ = randomized_svd(matrix[rows][:, columns], size, random_state=self.seed)
        self.words_, self.word_vectors_ = pairs.words[rows], u * np.sqrt(s)
        # A word that the kept dimensions miss has only rounding error left, which cosines would blow up.
        self.word_vectors_[
            np.linalg.norm(self.word_vectors_, axis=1) < 1e-6 * np.sqrt(s[0])
        ] = 0
        return self

    def transform(self, contexts: Contexts) -> Floats:
        check_is_fitted(self)
        scoped = _scoped(self, contexts)
        counts = _counts(*encode(scoped, self.words_), (len(scoped), len(self.words_)))
        return np.asarray(normalize(counts, "l1") @ self.word_vectors_)

    def get_feature_names_out(self, input_features: object = None) -> Any:
        return np.array(
            [f"svd{index}" for index in range(self.word_vectors_.shape[1])],
            dtype=object,
        )


def _ordered(options: FirstOrder | SecondOrder) -> bool:
    return (
        require_known(options.features, ["cooccurrences", "bigrams"], "kind of feature")
        == "bigrams"
    )


def _scoped(options: FirstOrder | SecondOrder, contexts: Contexts) -> list[list[str]]:
    return scoped_tokens(
        contexts, options.scope, options.stop_words, senseclusters=options.senseclusters
    )


def _select(options: FirstOrder | SecondOrder, contexts: Contexts) -> Pairs:
    if (
        options.scope < 1
        or options.window < 2
        or options.min_count < 1
        or options.min_g2 < 0
    ):
        raise ClusterabilityError(
            "scope and min_count must be at least 1, window at least 2, and min_g2 at least 0."
        )
    pairs = scored_pairs(
        _scoped(options, contexts),
        ordered=_ordered(options),
        window=options.window,
        min_count=options.min_count,
        senseclusters=options.senseclusters,
    )
    return pairs.above(options.min_g2)


def _some(pairs: Pairs, options: FirstOrder | SecondOrder) -> Pairs:
    if not len(pairs.g2):
        remedy = "add training contexts"
        if options.min_count > 1 or options.min_g2 > 0:
            remedy += ", or lower --min-count or --min-g2"
        raise NoFeatures(
            f"no feature survives selection (seen {options.min_count} times, G2 above {options.min_g2:g}); "
            + remedy
        )
    return pairs


def _counts(row: Ints, column: Ints, shape: tuple[int, int]) -> Matrix:
    known = column >= 0
    return sparse.csr_array(
        (
            np.ones(known.sum()),
            (row[known].astype(np.int32), column[known].astype(np.int32)),
        ),
        shape,
    )
