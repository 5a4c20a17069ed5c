"""Context vectors after Purandare and Pedersen (2004), as scikit-learn transformers."""

from dataclasses import KW_ONLY, dataclass
from math import ceil
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd
from sklearn.utils.validation import check_is_fitted

from clusterability.clustering.arrays import Floats, Matrix
from clusterability.data.errors import ClusterabilityError, require_known

from .contexts import Contexts, StopWords, scoped_tokens
from .pairs import SIGNIFICANT, nearby_pairs, scored_pairs

FEATURES = ("cooccurrences", "bigrams")


class NoFeatures(ClusterabilityError):
    """No pair of words survives selection."""


@dataclass(eq=False, repr=False)
class _Selection(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """The choice of pairs of words, which both kinds of vector start from."""

    features: str = "cooccurrences"
    _: KW_ONLY
    scope: int = 20
    window: int = 5
    min_count: int = 2
    min_g2: float = SIGNIFICANT
    stop_words: StopWords = "english"
    senseclusters: bool = False

    def _ordered(self) -> bool:
        return require_known(self.features, FEATURES, "kind of feature") == "bigrams"

    def _tokens(self, contexts: Contexts) -> list[list[str]]:
        return scoped_tokens(
            contexts, self.scope, self.stop_words, senseclusters=self.senseclusters
        )

    def _significant_pairs(self, contexts: Contexts) -> pd.DataFrame:
        """An unordered pair is there in both orders."""
        if self.scope < 1 or self.window < 2 or self.min_count < 1 or self.min_g2 < 0:
            raise ClusterabilityError(
                "scope and min_count must be at least 1, window at least 2, and "
                "min_g2 at least 0."
            )
        pairs = scored_pairs(
            self._tokens(contexts),
            ordered=self._ordered(),
            window=self.window,
            min_count=self.min_count,
            senseclusters=self.senseclusters,
        )
        pairs = pairs[pairs["g2"] > self.min_g2]
        self._require_some(pairs)
        if self._ordered():
            return pairs
        reverses = pairs.rename(columns={"word1": "word2", "word2": "word1"})
        return pd.concat([pairs, reverses]).drop_duplicates()

    def _require_some(self, pairs: pd.DataFrame) -> None:
        if pairs.empty:
            remedy = "add training contexts"
            if self.min_count > 1 or self.min_g2 > 0:
                remedy += ", or lower --min-count or --min-g2"
            raise NoFeatures(
                f"no feature survives selection (seen {self.min_count} times, G2 "
                f"above {self.min_g2:g}); {remedy}"
            )


class FirstOrder(_Selection):
    """First-order context vectors: how often each feature is in a context.

    A context is a row of a usages table, or a string in which the target is marked
    as ``<head>word</head>`` or ``[[word]]``.

    Parameters
    ----------
    features : {"cooccurrences", "bigrams"}
        Words near the target, or ordered pairs of any words.
    scope : int
        The number of words on either side of the target that count.
    window : int
        The two words of a pair lie within this many words.
    min_count : int
        A pair is selected only if it is seen this often.
    min_g2 : float
        A pair is selected only if its log-likelihood ratio G2 is above this.
    stop_words : "english", collection of str, or None
        Words and ``/patterns/`` that are removed first.
    senseclusters : bool
        Count as the paper's authors' tools do: stop words keep their places in the
        scope and the window, digits are dropped, and co-occurrences are made of the
        bigrams that were kept.

    References
    ----------
    Purandare and Pedersen (2004). Word sense discrimination by clustering contexts
    in vector and similarity spaces. CoNLL.

    Examples
    --------
    >>> texts = ["river [[bank]] mud", "[[bank]] loan rate"] * 3 + ["tax form [[bank]]"]
    >>> FirstOrder(min_g2=0).fit(texts).get_feature_names_out().tolist()
    ['loan', 'mud', 'rate', 'river']
    """

    def fit(self, contexts: Contexts, y: object = None) -> Self:
        """Select the features.

        Parameters
        ----------
        contexts : DataFrame or list of str
            The training contexts.
        y : None
            Ignored, as scikit-learn's pipelines require.

        Returns
        -------
        FirstOrder
            This transformer.
        """
        pairs = self._significant_pairs(contexts)
        if self._ordered():
            self.vocabulary_ = list(pairs["word1"] + " " + pairs["word2"])
        else:
            with_target = pairs[pairs["word1"].str.startswith("[")]
            self._require_some(with_target)
            self.vocabulary_ = sorted(set(with_target["word2"]))
        return self

    def transform(self, contexts: Contexts) -> Matrix:
        """Count the features.

        Parameters
        ----------
        contexts : DataFrame or list of str
            Any contexts.

        Returns
        -------
        scipy.sparse.csr_array
            A row per context, and a column per feature.
        """
        check_is_fitted(self)
        terms = self._tokens(contexts)
        if self._ordered():
            terms = [
                list(map(" ".join, nearby_pairs(tokens, self.window)))
                for tokens in terms
            ]
        return _count(terms, self.vocabulary_)

    def get_feature_names_out(self, input_features: object = None) -> Any:
        """The word or bigram of each column, as an array."""
        return np.array(self.vocabulary_, dtype=object)


@dataclass(eq=False, repr=False, kw_only=True)
class SecondOrder(_Selection):
    """Second-order context vectors: the mean of the vectors of a context's words.

    A matrix of words by words holds the G2 of every significant pair, not only the
    target's. With its singular value decomposition U S V', the words' vectors are
    the rows of U sqrt(S).

    Parameters
    ----------
    features, scope, window, min_count, min_g2, stop_words, senseclusters
        As in `FirstOrder`.
    dimensions : int, optional
        How many to keep. The default is a tenth of the columns, and at most 300.
    seed : int
        Seeds the randomised SVD.

    References
    ----------
    Schütze (1998). Automatic word sense discrimination. Computational Linguistics.

    Examples
    --------
    >>> texts = ["river [[bank]] mud", "[[bank]] loan rate"] * 3
    >>> SecondOrder(min_g2=0, dimensions=2).fit_transform(texts).shape
    (6, 2)
    """

    dimensions: int | None = None
    seed: int = 0

    def fit(self, contexts: Contexts, y: object = None) -> Self:
        """Build the words' vectors.

        Parameters
        ----------
        contexts : DataFrame or list of str
            The training contexts.
        y : None
            Ignored, as scikit-learn's pipelines require.

        Returns
        -------
        SecondOrder
            This transformer.
        """
        pairs = self._significant_pairs(contexts)
        rows, words = pairs["word1"].factorize(sort=True)
        columns, _ = pairs["word2"].factorize(sort=True)
        matrix = sparse.csr_array((pairs["g2"], (rows, columns)))
        wanted = self.dimensions or min(300, ceil(matrix.shape[1] / 10))
        size = min(wanted, *matrix.shape)
        u, s, _ = randomized_svd(matrix, size, random_state=self.seed)
        vectors = u * np.sqrt(s)
        # A word that the kept dimensions miss has only rounding error left, which
        # cosines would blow up.
        vectors[np.linalg.norm(vectors, axis=1) < 1e-6 * np.sqrt(s[0])] = 0
        self.words_ = words
        self.word_vectors_ = vectors
        return self

    def transform(self, contexts: Contexts) -> Floats:
        """Average the vectors of each context's words.

        Parameters
        ----------
        contexts : DataFrame or list of str
            Any contexts.

        Returns
        -------
        ndarray
            A row per context. It is all zeros if none of its words has a vector.
        """
        check_is_fitted(self)
        counts = _count(self._tokens(contexts), self.words_)
        return np.asarray(normalize(counts, "l1") @ self.word_vectors_)

    def get_feature_names_out(self, input_features: object = None) -> Any:
        """The columns' names, as an array: svd0, svd1 and so on."""
        size = self.word_vectors_.shape[1]
        return np.array([f"svd{index}" for index in range(size)], dtype=object)


def _count(terms: list[list[str]], vocabulary: Any) -> Matrix:
    counter = CountVectorizer(analyzer=list, vocabulary=vocabulary, dtype=float)
    return sparse.csr_array(counter.transform(terms))
