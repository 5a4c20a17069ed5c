"""Gold standards from raw judgments, and their split-half reliability."""

from collections.abc import Sequence
from itertools import combinations
from math import comb, nan

import numpy as np
import pandas as pd

from clusterability.analysis.correlations.ranks import Array, spearman
from clusterability.analysis.frame import MIN_LEMMAS
from clusterability.data.errors import ClusterabilityError, listing, warn
from clusterability.data.judgments.reader import Judgments

from .panel import panels
from .shrinkage import shrunk
from .uncertainty import estimates

MIN_ANNOTATORS = 4  # two to agree in each half
SPLITS = 100


def gold_kinds(judgments: Judgments) -> list[str]:
    """The gold standards that these judgments can give."""
    kinds = ["Umid"] if judgments.scale else []
    table = judgments.table
    alone = table["annotator"].nunique() == 1 or (
        judgments.pilot and not table["item"].duplicated().any()
    )
    if alone and kinds:
        return kinds
    if not judgments.anonymous:
        kinds += ["Uiaa", "Uiaa_weighted"] if judgments.sparse else ["Uiaa"]
    return [*kinds, "alpha"]


def _named(kind: str, name: str) -> str:
    return f"{kind}_{name}" if name else kind


def derive_gold(
    judgments: Judgments,
    *,
    name: str = "",
    errors: bool = False,
    shrink: bool = False,
    toward: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """A gold table from `data.read_judgments`. `name` is appended to each gold standard's name.

    - `Umid` (ratings): the share at neither end of the scale; low is partitionable.
    - `Uiaa`: the mean over pairs of annotators of Spearman's rho or, for labels, of the overlap of their
      senses, |A and B| / max(|A|, |B|).
    - `Uiaa_weighted` (Word Usage Graphs): the same, each pair weighted by the items it shares.
    - `alpha`: Krippendorff's, ordinal for ratings and nominal for labels.

    Undefined agreement is empty. `errors` adds each lemma's number of `ratings`, each gold standard's
    standard error (`Umid_se`, ...), and the 95% interval `Umid_low` to `Umid_high`. `shrink` adds
    `Umid_shrunk`, which is drawn toward the other lemmas, or `toward` a table from `predict`.
    A pilot always gets both. `attrs["extra"]` lists the columns that are no gold standards.
    """
    kinds = gold_kinds(judgments)
    errors = errors or judgments.pilot
    shrink = shrink or toward is not None or (judgments.pilot and "Umid" in kinds)
    if shrink and "Umid" not in kinds:
        raise ClusterabilityError("Only Umid is shrunk, and sense labels have none.")
    if errors or shrink:
        table = estimates(judgments, kinds)
    else:
        table = pd.concat(
            pd.DataFrame(panel.gold(kinds, panel.everything), panel.lemmas, kinds)
            for panel in panels(judgments)
        )
    undefined = table.index[table[kinds].isna().any(axis=1)]
    if len(undefined):
        warn(
            f"Agreement is undefined for {listing(undefined)}: no two annotators share items and "
            "vary on them."
        )
    if shrink:
        table["Umid_shrunk"] = shrunk(table["Umid"], table["effective"], toward)["mean"]
        kinds.insert(1, "Umid_shrunk")
    suffixes = ["", "_se", "_low", "_high"] if errors else [""]
    columns = {
        kind + end: _named(kind, name) + end
        for kind in kinds
        for end in suffixes
        if kind + end in table
    }
    if errors:
        columns["ratings"] = _named("ratings", name)
    # Rounded, so that equal values tie in a ranking.
    gold = (
        table[list(columns)]
        .round(12)
        .rename(columns=columns)
        .rename_axis("lemma")
        .reset_index()
    )
    gold.attrs["extra"] = [
        named for column, named in columns.items() if column not in kinds
    ]
    return gold


def reliability(judgments: Judgments, *, name: str = "", seed: int = 0) -> pd.DataFrame:
    """How far each gold standard's ranking of lemmas repeats with other annotators.

    The annotators are split in halves (every way, or 100 seeded ways), and the halves' gold standards are
    correlated over lemmas. `reliability` is the mean rho r after the Spearman-Brown correction
    2r / (1 + r), and `ceiling`, its square root, bounds any correlation with the gold standard.
    Both are empty below four named annotators or five lemmas; the ceiling also where r is not positive.
    """
    kinds = gold_kinds(judgments)
    annotators = judgments.table["annotator"].nunique()
    rhos: list[list[float]] = [[] for _ in kinds]
    if annotators >= MIN_ANNOTATORS and not judgments.anonymous:
        for halves in _gold_of_halves(judgments, kinds, _halves(annotators, seed)):
            for index, found in enumerate(rhos):
                both = halves[:, :, index]
                both = both[:, ~np.isnan(both).any(axis=0)]
                rho = float(spearman(*both)) if both.shape[1] >= MIN_LEMMAS else nan
                if not np.isnan(rho):
                    found.append(rho)
    rows = []
    for kind, found in zip(kinds, rhos, strict=True):
        r = float(np.mean(found)) if found else nan
        corrected = 2 * r / (1 + r) if r > -1 else nan
        raters = nan if judgments.anonymous else annotators
        rows.append(
            (
                _named(kind, name),
                raters,
                corrected,
                np.sqrt(corrected) if r > 0 else nan,
            )
        )
    return pd.DataFrame(rows, columns=["gold", "annotators", "reliability", "ceiling"])


def _gold_of_halves(
    judgments: Judgments, kinds: Sequence[str], halves: Sequence[Array]
) -> Array:
    """By split, half, lemma and kind. Rounded, so that equal values tie."""
    batches = [
        [
            [
                panel.gold(kinds, side[panel.who], whole_annotators=True)
                for side in (half, ~half)
            ]
            for half in halves
        ]
        for panel in panels(judgments)
    ]
    return np.concatenate(batches, axis=2).round(12)


def _halves(n: int, seed: int) -> list[Array]:
    if comb(n, n // 2) // (2 - n % 2) <= SPLITS:
        ways = (way for way in combinations(range(n), n // 2) if n % 2 or 0 in way)
        return [np.isin(np.arange(n), way) for way in ways]
    random = np.random.default_rng(seed)
    return [random.permutation(n) < n // 2 for _ in range(SPLITS)]
