"""Umid, Uiaa and Krippendorff's alpha of many lemmas at once.

The jackknife and the split halves need these on hundreds of subsets of the judgments.
So the judgments are coded as arrays once, and each subset takes one pass over them.
That is why alpha is computed here: the `krippendorff` package gives the same values,
about 30 times more slowly.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from clusterability.analysis.correlations.ranks import Array
from clusterability.data.errors import ClusterabilityError
from clusterability.data.judgments.reader import Judgments

# Two annotators' judgments of one item are one shared judgment.
MAX_SHARED_JUDGMENTS = 10_000_000
_SHARED_JUDGMENTS_AT_ONCE = 1_000_000


def ratio(numerator: Array, denominator: Array) -> Array:
    """The quotient, or NaN where the denominator is not positive."""
    return np.asarray(numerator / np.where(denominator > 0, denominator, np.nan))


def group_totals(groups: Array, values: Array) -> Array:
    """For each row, the sum of the values in its group."""
    return np.asarray(np.bincount(groups, values)[groups])


def pairs_within_groups(groups: Array) -> tuple[Array, Array]:
    """The positions i < j of every two rows in one group. The groups are sorted."""
    rows = np.arange(len(groups))
    later_rows = np.bincount(groups).cumsum()[groups] - rows - 1
    first = np.repeat(rows, later_rows)
    earlier_pairs = later_rows.cumsum() - later_rows
    second = first + 1 + np.arange(len(first)) - earlier_pairs[first]
    return first, second


class FrequencyTable:
    """How often each value occurs in each group, among the rows that are kept."""

    def __init__(self, groups: Array, codes: Array) -> None:
        n_codes = codes.max(initial=0) + 1
        cells, self.cell = np.unique(groups * n_codes + codes, return_inverse=True)
        self.group_of_cell = cells // n_codes

    def frequencies(self, kept: Array) -> Array:
        """For each row, how many rows of its group have its value."""
        return group_totals(self.cell, kept)

    def centred_ranks(self, kept: Array) -> Array:
        """For each row, its value's mid-rank in its group, less the mean rank."""
        counts = np.bincount(self.cell, kept)
        sizes = np.bincount(self.group_of_cell, counts)
        mid_ranks = counts.cumsum() - counts / 2
        mean_ranks = sizes.cumsum() - sizes / 2
        return np.asarray((mid_ranks - mean_ranks[self.group_of_cell])[self.cell])


class AnnotatorPairs(NamedTuple):
    """An entry for each lemma and two annotators whose agreement on it is defined."""

    lemma: Array
    first: Array
    second: Array
    agreement: Array
    shared_items: Array

    def among(self, is_member: Array) -> "AnnotatorPairs":
        """The pairs within a team, which is a mask over all annotators."""
        within = np.flatnonzero(is_member[self.first] & is_member[self.second])
        return AnnotatorPairs(*(column[within] for column in self))


class Panel:
    """Judgments, sorted by lemma, item and annotator.

    Each gold standard is a method that gives one value per lemma. Its argument `kept`
    is a mask of the judgments that count.
    """

    def __init__(self, rows: pd.DataFrame, scale: tuple[float, float] | None) -> None:
        self.rows = rows
        self.scale = scale
        self.everything = np.ones(len(rows), dtype=bool)
        self.lemma, self.lemmas = pd.factorize(rows["lemma"])
        self.item, _ = pd.factorize(rows["item"])
        self.annotator = rows["annotator_number"].to_numpy()
        self.code, self.values = pd.factorize(
            rows["value"].to_numpy(), sort=scale is not None
        )
        self.is_mid_range = ~np.isin(self.values, scale or ())[self.code]
        self._values_by_lemma = FrequencyTable(self.lemma, self.code)

    def gold(
        self, kinds: Sequence[str], kept: Array, pairs: AnnotatorPairs | None = None
    ) -> Array:
        """A column for each kind. `pairs` saves computing those of `kept` again."""
        columns = {"Umid": self.umid(kept)}
        if "Uiaa" in kinds:
            pairs = pairs or self.annotator_pairs(kept)
            columns["Uiaa"] = self.uiaa(pairs, np.ones(len(pairs.lemma)))
            columns["Uiaa_weighted"] = self.uiaa(pairs, pairs.shared_items)
        if "alpha" in kinds:
            columns["alpha"] = self.alpha(kept)
        return np.column_stack([columns[kind] for kind in kinds])

    def total(self, values: Array) -> Array:
        """The sum over each lemma's judgments."""
        return np.bincount(self.lemma, values)

    def umid(self, kept: Array) -> Array:
        """The share of ratings at neither end of the scale (McCarthy et al. 2016)."""
        return ratio(self.total(kept & self.is_mid_range), self.total(kept))

    def uiaa(self, pairs: AnnotatorPairs, weights: Array) -> Array:
        """The weighted mean agreement of two annotators (McCarthy et al. 2016)."""
        n_lemmas = len(self.lemmas)
        return ratio(
            np.bincount(pairs.lemma, weights * pairs.agreement, n_lemmas),
            np.bincount(pairs.lemma, weights, n_lemmas),
        )

    def alpha(self, kept: Array) -> Array:
        """Krippendorff's alpha, 1 - (n - 1) sum_u [D_u / (m_u - 1)] / D.

        It uses the n judgments of the items u that have m_u >= 2. D_u sums the squared
        distances between the judgments of u, and D those between all n. For ratings
        the distance is the difference of the mid-ranks. For labels it is 0 or 1.
        """
        item_size = group_totals(self.item, kept)
        kept = kept & (item_size > 1)
        item_size = item_size.clip(2)
        n = self.total(kept)
        if self.scale:
            # The squared differences of m values sum to m times their sum of squares.
            ranks = kept * self._values_by_lemma.centred_ranks(kept)
            deviations = ranks - group_totals(self.item, ranks) / item_size
            within_item = item_size * deviations**2
            within_lemma = n[self.lemma] * ranks**2
        else:
            within_item = item_size - self._values_by_item.frequencies(kept)
            within_lemma = n[self.lemma] - self._values_by_lemma.frequencies(kept)
        observed = self.total(kept * within_item / (item_size - 1))
        expected = self.total(kept * within_lemma)
        return np.asarray(1 - (n - 1) * ratio(observed, expected))

    def annotator_pairs(self, kept: Array) -> AnnotatorPairs:
        """Spearman's rho of every two annotators or, for labels, their mean overlap."""
        first, second = self._shared_judgments
        pair, example = self._pair_of_shared_judgment
        both_kept = kept[first] & kept[second]
        shared_items = np.bincount(pair, both_kept)
        if self.scale:
            x, y = (table.centred_ranks(both_kept) for table in self._values_by_pair)
            x *= both_kept
            y *= both_kept
            squares = np.bincount(pair, x * x) * np.bincount(pair, y * y)
            agreement = ratio(np.bincount(pair, x * y), np.sqrt(squares))
        else:
            overlap = np.bincount(pair, both_kept * self._overlaps)
            agreement = ratio(overlap, shared_items)
        defined = ~np.isnan(agreement)
        example = example[defined]
        return AnnotatorPairs(
            lemma=self.lemma[first[example]],
            first=self.annotator[first[example]],
            second=self.annotator[second[example]],
            agreement=agreement[defined],
            shared_items=shared_items[defined],
        )

    @cached_property
    def all_pairs(self) -> AnnotatorPairs:
        return self.annotator_pairs(self.everything)

    def shared_items(self) -> Array:
        """How many of each lemma's items have two judgments or more."""
        item_size = group_totals(self.item, self.everything)
        return self.total((item_size > 1) / item_size).round().astype(int)

    def overlap_with_others(self) -> Array:
        """For each sense label, its mean overlap with the others of its item."""
        judgments = np.concatenate(self._shared_judgments)
        overlaps = np.bincount(judgments, np.tile(self._overlaps, 2), len(self.item))
        return ratio(overlaps, group_totals(self.item, self.everything) - 1)

    @cached_property
    def _shared_judgments(self) -> tuple[Array, Array]:
        return pairs_within_groups(self.item)

    @cached_property
    def _pair_of_shared_judgment(self) -> tuple[Array, Array]:
        """A number for its lemma and annotators; and an example of each number."""
        first, second = self._shared_judgments
        n_annotators = self.annotator.max() + 1
        keys = np.ravel_multi_index(
            (self.lemma[first], self.annotator[first], self.annotator[second]),
            (len(self.lemmas), n_annotators, n_annotators),
        )
        _, example, pair = np.unique(keys, return_index=True, return_inverse=True)
        return pair, example

    @cached_property
    def _values_by_item(self) -> FrequencyTable:
        return FrequencyTable(self.item, self.code)

    @cached_property
    def _values_by_pair(self) -> list[FrequencyTable]:
        pair, _ = self._pair_of_shared_judgment
        return [
            FrequencyTable(pair, self.code[side]) for side in self._shared_judgments
        ]

    @cached_property
    def _overlaps(self) -> Array:
        """|A and B| / max(|A|, |B|), for the two sets of each shared judgment."""
        first, second = self._shared_judgments
        n_codes = len(self.values)
        keys = self.code[first] * n_codes + self.code[second]
        distinct_keys, key_index = np.unique(keys, return_inverse=True)
        overlaps = []
        for key in distinct_keys:
            a = self.values[key // n_codes]
            b = self.values[key % n_codes]
            overlaps.append(len(a & b) / max(len(a), len(b)))
        return np.asarray(np.array(overlaps)[key_index])


def panels(judgments: Judgments) -> Iterator[Panel]:
    """The judgments in batches of whole lemmas, small enough to bound the memory."""
    numbers, _ = pd.factorize(judgments.table["annotator"], sort=True)
    table = judgments.table.assign(annotator_number=numbers)
    table = table.sort_values(["lemma", "item", "annotator_number"])
    other_judgments = table.groupby("item")["item"].transform("size") - 1
    shared = other_judgments.groupby(table["lemma"]).sum() // 2
    if shared.max() > MAX_SHARED_JUDGMENTS:
        raise ClusterabilityError(
            f"{shared.idxmax()}: its annotators share {shared.max():,} judgments, "
            f"counted two by two, and the limit is {MAX_SHARED_JUDGMENTS:,}. Use a "
            "sample of its annotators or items."
        )
    batch = shared.cumsum() // _SHARED_JUDGMENTS_AT_ONCE
    for _, rows in table.groupby(table["lemma"].map(batch)):
        yield Panel(rows, judgments.scale)
