"""Many lemmas' judgments as arrays of codes, so that a gold standard of any subset is one pass over them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from clusterability.analysis.correlations.ranks import Array
from clusterability.data.errors import ClusterabilityError
from clusterability.data.judgments.reader import Judgments

# Two annotators' judgments of one item are one shared judgment.
MAX_SHARED = 10_000_000
_SHARED_AT_ONCE = 1_000_000


def ratio(top: Array, bottom: Array) -> Array:
    """NaN where the bottom is 0."""
    return np.asarray(top / np.where(bottom > 0, bottom, np.nan))


@dataclass(frozen=True)
class _Tally:
    """The distinct values within each group: `cell` numbers them by group, then value."""

    cell: Array
    group: Array  # of each cell

    @classmethod
    def of(cls, group: Array, code: Array) -> "_Tally":
        width = code.max(initial=0) + 1
        cells, cell = np.unique(group * width + code, return_inverse=True)
        return cls(cell, cells // width)

    def counts(self, kept: Array) -> Array:
        return np.bincount(self.cell, kept, len(self.group))

    def ranks(self, kept: Array) -> Array:
        """Each value's mid-rank among the kept ones of its group, less their mean."""
        counts = self.counts(kept)
        sizes = np.bincount(self.group, counts)
        ranks = (counts.cumsum() - counts / 2) - (sizes.cumsum() - sizes / 2)[
            self.group
        ]
        return np.asarray(ranks[self.cell])


@dataclass(frozen=True)
class _Shared:
    """Every two judgments of one item, and the couple of annotators, within a lemma, that gave them."""

    left: Array
    right: Array
    couple: Array
    example: Array  # one shared judgment of each couple


class Panel:
    """Judgments sorted by lemma, item and annotator. Each method gives one value per lemma.

    `kept` says which judgments count.
    """

    def __init__(self, rows: pd.DataFrame, scale: tuple[float, float] | None) -> None:
        self.rows, self.scale = rows, scale
        self.lemma, self.lemmas = pd.factorize(rows["lemma"])
        self.item = pd.factorize(rows["item"])[0]
        self.who = rows["who"].to_numpy()
        self._code, self._values = pd.factorize(
            rows["value"].to_numpy(), sort=scale is not None
        )
        self._in_lemma = _Tally.of(self.lemma, self._code)
        self.everything = np.ones(len(rows), dtype=bool)

    def gold(
        self, kinds: Sequence[str], kept: Array, *, whole_annotators: bool = False
    ) -> Array:
        """A column for each kind of gold standard."""
        values = {"Umid": self.umid(kept)}
        if "Uiaa" in kinds:
            values["Uiaa"], values["Uiaa_weighted"] = self.uiaa(
                kept, whole_annotators=whole_annotators
            )
        if "alpha" in kinds:
            values["alpha"] = self.alpha(kept)
        return np.column_stack([values[kind] for kind in kinds])

    def total(self, values: Array) -> Array:
        return np.bincount(self.lemma, values)

    @cached_property
    def middle(self) -> Array:
        """Whether each rating is at neither end of the scale."""
        return np.asarray(~np.isin(self._values, self.scale or ())[self._code])

    def umid(self, kept: Array) -> Array:
        return ratio(self.total(kept & self.middle), self.total(kept))

    def alpha(self, kept: Array) -> Array:
        """Krippendorff's alpha, 1 - observed / expected disagreement, over items judged at least twice."""
        size = np.bincount(self.item, kept)[self.item]
        kept, size = kept & (size > 1), size.clip(2)
        n = self.total(kept)
        apart: Array
        expected: Array
        if self.scale:
            # The ordinal distance between two values is the difference of their mid-ranks.
            rank = np.where(kept, self._in_lemma.ranks(kept), 0)
            apart = size * (rank - np.bincount(self.item, rank)[self.item] / size) ** 2
            expected = n * self.total(rank**2)
        else:
            apart = size - self._in_item.counts(kept)[self._in_item.cell]
            expected = n**2 - np.bincount(
                self._in_lemma.group, self._in_lemma.counts(kept) ** 2
            )
        observed = self.total(np.where(kept, apart / (size - 1), 0))
        return np.asarray(1 - (n - 1) * ratio(observed, expected))

    def uiaa(
        self, kept: Array, *, whole_annotators: bool = False
    ) -> tuple[Array, Array]:
        """The mean agreement of couples of annotators: plain, and weighted by the items that they share.

        Where `kept` takes or leaves `whole_annotators`, no couple's agreement is worked out again.
        """
        first, second, agreement, shared = (
            self._all_couples if whole_annotators else self._couples(kept)
        )
        if whole_annotators:
            both = np.flatnonzero(kept[first] & kept[second])
            first, agreement, shared = first[both], agreement[both], shared[both]

        def total(values: Array | None) -> Array:
            return np.bincount(self.lemma[first], values, len(self.lemmas))

        return ratio(total(agreement), total(None)), ratio(
            total(agreement * shared), total(shared)
        )

    def item_agreement(self) -> Array:
        """For sense labels, each item's mean overlap between two annotators."""
        item, size = self.item[self._shared.left], self.item.max() + 1
        return ratio(
            np.bincount(item, self._overlaps, size), np.bincount(item, minlength=size)
        )

    def _couples(self, kept: Array) -> tuple[Array, ...]:
        """For each couple with a defined agreement: a judgment by either, that agreement, and its items."""
        shared = self._shared
        both = kept[shared.left] & kept[shared.right]

        def total(values: Array | int) -> Array:
            return np.bincount(
                shared.couple, np.where(both, values, 0), len(shared.example)
            )

        if self.scale:
            x, y = (tally.ranks(both) for tally in self._in_couple)
            agreement = ratio(total(x * y), np.sqrt(total(x * x) * total(y * y)))
        else:
            agreement = ratio(total(self._overlaps), total(1))
        defined = ~np.isnan(agreement)
        example = shared.example[defined]
        return (
            shared.left[example],
            shared.right[example],
            agreement[defined],
            total(1)[defined],
        )

    @cached_property
    def _all_couples(self) -> tuple[Array, ...]:
        return self._couples(self.everything)

    @cached_property
    def _shared(self) -> _Shared:
        index = np.arange(len(self.item))
        later = np.bincount(self.item).cumsum()[self.item] - index - 1
        left = np.repeat(index, later)
        right = (
            left + 1 + np.arange(len(left)) - np.repeat(later.cumsum() - later, later)
        )
        width = self.who.max() + 1
        keys = (self.lemma[left] * width + self.who[left]) * width + self.who[right]
        _, example, couple = np.unique(keys, return_index=True, return_inverse=True)
        return _Shared(left, right, couple, example)

    @cached_property
    def _in_item(self) -> _Tally:
        return _Tally.of(self.item, self._code)

    @cached_property
    def _in_couple(self) -> list[_Tally]:
        shared = self._shared
        return [
            _Tally.of(shared.couple, self._code[side])
            for side in (shared.left, shared.right)
        ]

    @cached_property
    def _overlaps(self) -> Array:
        width = len(self._values)
        keys = self._code[self._shared.left] * width + self._code[self._shared.right]
        distinct, which = np.unique(keys, return_inverse=True)
        sets = zip(
            self._values[distinct // width], self._values[distinct % width], strict=True
        )
        return np.asarray(
            np.array([len(a & b) / max(len(a), len(b)) for a, b in sets])[which]
        )


def panels(judgments: Judgments) -> Iterator[Panel]:
    """The judgments, as many whole lemmas at a time as bound the memory. `who` numbers the annotators."""
    table = judgments.table.assign(
        who=pd.factorize(judgments.table["annotator"], sort=True)[0]
    )
    table = table.sort_values(["lemma", "item", "who"])
    others = table.groupby("item")["who"].transform("size") - 1
    shared = others.groupby(table["lemma"]).sum() // 2
    if shared.max() > MAX_SHARED:
        raise ClusterabilityError(
            f"{shared.idxmax()}: its annotators share {shared.max():,} judgments, counted two by two, and "
            f"the limit is {MAX_SHARED:,}. Use a sample of its annotators or items."
        )
    for _, rows in table.groupby(
        table["lemma"].map(shared.cumsum() // _SHARED_AT_ONCE)
    ):
        yield Panel(rows, judgments.scale)
