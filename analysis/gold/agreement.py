"""Gold standards from raw judgments, and their split-half reliability."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from math import comb, nan

import numpy as np
import pandas as pd

from clusterability.analysis.alignment import MIN_LEMMAS
from clusterability.analysis.correlations.ranks import Array, spearman
from clusterability.data.errors import listing, warn
from clusterability.data.readers.judgments import Judgments

MIN_ANNOTATORS = 4  # two to agree in each half
SPLITS = 100


@dataclass(frozen=True)
class _Lemma:
    """One lemma's judgments, with what every subset of its annotators needs worked out once."""

    annotators: Array
    item: Array
    who: Array
    code: Array  # each judgment's place among the lemma's distinct values
    middle: Array | None  # whether each rating is at neither end of the scale; None for labels
    agreement: Array  # annotator by annotator, above the diagonal; NaN where undefined
    shared: Array

    def gold(self, chosen: Array) -> dict[str, float]:
        rows, pairs = chosen[self.who], np.outer(chosen, chosen) & ~np.isnan(self.agreement)
        values = {"Umid": self.middle[rows].mean() if self.middle is not None and rows.any() else nan}
        for name, weights in (("Uiaa", None), ("Uiaa_weighted", self.shared[pairs])):
            values[name] = np.average(self.agreement[pairs], weights=weights) if pairs.any() else nan
        return {**values, "alpha": alpha(self.item[rows], self.code[rows], ordinal=self.middle is not None)}


def alpha(item: Array, code: Array, *, ordinal: bool) -> float:
    """Krippendorff's alpha, 1 - observed / expected disagreement, over the items judged at least twice."""
    pairable = np.bincount(item)[item] > 1
    item, code = item[pairable], code[pairable]
    if not len(code) or not np.ptp(code):
        return nan
    size, totals, n = np.bincount(item)[item], np.bincount(code), len(code)
    if ordinal:
        # The ordinal distance between two values is the difference of their mid-ranks.
        rank = (totals.cumsum() - totals / 2)[code]
        apart = size * (rank - np.bincount(item, rank)[item] / size) ** 2
        expected = n * ((rank - rank.mean()) ** 2).sum()
    else:
        _, cell, alike = np.unique(item * len(totals) + code, return_inverse=True, return_counts=True)
        apart, expected = size - alike[cell], n**2 - (totals**2).sum()
    return float(1 - (n - 1) * (apart / (size - 1)).sum() / expected)


def _lemmas(judgments: Judgments) -> Iterator[tuple[str, _Lemma]]:
    for lemma, rows in judgments.table.groupby("lemma"):
        who, annotators = pd.factorize(rows["annotator"], sort=True)
        item, values = pd.factorize(rows["item"])[0], rows["value"].to_numpy()
        agreement, shared = np.full((2, len(annotators), len(annotators)), nan)
        judged = np.full((len(annotators), item.max() + 1), -1, dtype=np.int32)
        judged[who, item] = np.arange(len(rows))
        for a, b in combinations(range(len(annotators)), 2):
            first, second = values[judged[[a, b]][:, (judged[[a, b]] >= 0).all(axis=0)]]
            shared[a, b] = len(first)
            if len(first) and judgments.scale:
                agreement[a, b] = spearman(first, second)
            elif len(first):
                agreement[a, b] = np.mean(
                    [len(x & y) / max(len(x), len(y)) for x, y in zip(first, second, strict=True)]
                )
        middle = ~np.isin(values, judgments.scale) if judgments.scale else None
        code = pd.factorize(values, sort=judgments.scale is not None)[0]
        yield lemma, _Lemma(annotators.to_numpy(), item, who, code, middle, agreement, shared)


def _columns(judgments: Judgments, name: str) -> dict[str, str]:
    kinds = ["Umid"] * bool(judgments.scale) + ["Uiaa"] + ["Uiaa_weighted"] * judgments.sparse + ["alpha"]
    return {kind: f"{kind}_{name}" if name else kind for kind in kinds}


def derive_gold(judgments: Judgments, *, name: str = "") -> pd.DataFrame:
    """A gold table from `data.read_judgments`. `name` is appended to each column's name.

    - `Umid` (ratings): the share at neither end of the scale; low is partitionable.
    - `Uiaa`: the mean over pairs of annotators of Spearman's rho or, for labels, of the overlap of their
      senses, |A and B| / max(|A|, |B|).
    - `Uiaa_weighted` (Word Usage Graphs): the same, each pair weighted by the items it shares.
    - `alpha`: Krippendorff's, ordinal for ratings and nominal for labels.

    Undefined agreement is empty.
    """
    rows = {lemma: each.gold(np.ones(len(each.annotators), dtype=bool)) for lemma, each in _lemmas(judgments)}
    columns = _columns(judgments, name)
    gold = pd.DataFrame.from_dict(rows, orient="index")[list(columns)].rename(columns=columns)
    if len(undefined := gold.index[gold.isna().any(axis=1)]):
        warn(
            f"Agreement is undefined for {listing(undefined)}: no two annotators share items and "
            "vary on them."
        )
    return gold.rename_axis("lemma").reset_index()


def reliability(judgments: Judgments, *, name: str = "", seed: int = 0) -> pd.DataFrame:
    """How far each gold standard's ranking of lemmas repeats with other annotators.

    The annotators are split in halves (every way, or 100 seeded ways), and the halves' gold standards are
    correlated over lemmas. `reliability` is the mean rho r after the Spearman-Brown correction
    2r / (1 + r), and `ceiling`, its square root, bounds any correlation with the gold standard.
    Both are empty below four annotators or five lemmas; the ceiling also where r is not positive.
    """
    lemmas, columns = [each for _, each in _lemmas(judgments)], _columns(judgments, name)
    everyone = np.array(sorted(set(judgments.table["annotator"])), dtype=object)
    places = [np.searchsorted(everyone, each.annotators) for each in lemmas]
    rhos: dict[str, list[float]] = {kind: [] for kind in columns}
    for half in _halves(len(everyone), seed) if len(everyone) >= MIN_ANNOTATORS else []:
        a, b = (
            [each.gold(side[at]) for each, at in zip(lemmas, places, strict=True)] for side in (half, ~half)
        )
        for kind, found in rhos.items():
            both = np.array([(x[kind], y[kind]) for x, y in zip(a, b, strict=True)])
            both = both[~np.isnan(both).any(axis=1)]
            if len(both) >= MIN_LEMMAS and not np.isnan(rho := float(spearman(*both.T))):
                found.append(rho)
    rows = []
    for kind, found in rhos.items():
        r = float(np.mean(found)) if found else nan
        corrected = 2 * r / (1 + r) if r > -1 else nan
        rows.append((columns[kind], len(everyone), corrected, np.sqrt(corrected) if r > 0 else nan))
    return pd.DataFrame(rows, columns=["gold", "annotators", "reliability", "ceiling"])


def _halves(n: int, seed: int) -> list[Array]:
    if comb(n, n // 2) // (2 - n % 2) <= SPLITS:
        ways = (way for way in combinations(range(n), n // 2) if n % 2 or 0 in way)
        return [np.isin(np.arange(n), way) for way in ways]
    random = np.random.default_rng(seed)
    return [random.permutation(n) < n // 2 for _ in range(SPLITS)]
