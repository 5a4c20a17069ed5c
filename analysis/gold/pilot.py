"""Which pairs of usages to have rated, in a first round and in later ones."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from math import comb
from random import Random

import numpy as np
import pandas as pd
from scipy.special import ndtri

from clusterability.data.errors import ClusterabilityError, count, listing, note, warn
from clusterability.data.judgments.reader import Judgments, as_judgments
from clusterability.data.lemmas import rename_lemmas
from clusterability.data.tables.reading import Source
from clusterability.data.usages.reader import check_usages

from .agreement import estimates
from .shrinkage import posterior

MAX_PAIRS = 1_000  # per lemma
MAX_ROWS = 100_000
_MAX_POOL = 300  # the most usages of a lemma that one round draws on
_NORMAL_QUANTILES = ndtri((np.arange(20) + 0.5) / 20)

Pair = tuple[str, str]


def draw_pairs(
    usages: pd.DataFrame,
    pairs: int = 10,
    *,
    after: Judgments | Source | None = None,
    toward: Source | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Draw pairs of each lemma's usages, for annotators to rate.

    A sentence is used again only when the lemma's others are used up.

    Parameters
    ----------
    usages : DataFrame
        From `data.read_usages`.
    pairs : int
        Pairs per lemma. In a later round, this is their average.
    after : Judgments, DataFrame or path, optional
        The ratings so far. No rated pair is drawn again, and most new pairs go to the
        lemmas whose rank by shrunk Umid is least certain.
    toward : DataFrame or path, optional
        Predictions of Umid from `predict`, to shrink toward in a later round.
    seed : int
        The same seed gives the same pairs, whatever the order of the usages.

    Returns
    -------
    DataFrame
        A row per pair, in shuffled order, for `reports.write_sheet`. It has `lemma`,
        and the usages' `instance`, `context`, `start` and `end` with 1 or 2 appended.

    Examples
    --------
    >>> from clusterability import data
    >>> usages = data.read_usages(data.PACKAGE / "examples/sentences.csv")
    >>> draw_pairs(usages, 3)["lemma"].value_counts().tolist()
    [3, 3, 3, 3, 3, 3, 3, 3]
    """
    usages = _without_copies(check_usages(usages))
    instances = usages.groupby("lemma")["instance"].agg(list)
    total = pairs * len(instances)
    if not 1 <= pairs <= MAX_PAIRS or total > MAX_ROWS:
        raise ClusterabilityError(
            f"Cannot draw {pairs:,} pairs for each of {count(len(instances), 'lemma')}."
            f" Ask for 1 to {MAX_PAIRS:,} a lemma, and at most {MAX_ROWS:,} in all."
        )
    if toward is not None and after is None:
        raise ClusterabilityError(
            "Predictions guide only a later round. Name the rated sheets with --after."
        )

    rated: dict[str, set[Pair]] = defaultdict(set)
    if after is not None:
        after = as_judgments(after, min_annotators=1)
        names = _rated_lemmas(after, instances.index)
        rated.update(_rated_pairs(after, names, instances))
    unrated = {
        lemma: min(comb(len(instances[lemma]), 2) - len(rated[lemma]), MAX_PAIRS)
        for lemma in instances.index
    }
    available = pd.Series(unrated)
    if not available.any():
        raise ClusterabilityError(
            "No pair is left to rate: each lemma has one usage, or is fully rated."
        )

    sizes = available.clip(upper=pairs)
    if after is not None:
        so_far = estimates(after, ["Umid"]).loc[list(names)].rename(index=names)
        so_far = so_far.reindex(available.index)
        ratings = so_far["effective_ratings"].fillna(0)
        sizes = allocate(posterior(so_far["Umid"], ratings, toward), total, available)
    if sizes.sum() < total:
        warn(
            f"Too few usages for {pairs:,} new pairs a lemma: drew all that are left "
            f"of {listing(sizes.index[sizes == available])}."
        )
    return _sheet(usages, sizes[sizes > 0], rated, seed)


def _without_copies(usages: pd.DataFrame) -> pd.DataFrame:
    """A sentence paired with its copy is rated identical, whatever the word."""
    is_copy = usages.duplicated(["lemma", "context", "start"])
    if is_copy.any():
        copies = count(is_copy.sum(), "usage")
        warn(f"Left out {copies} whose sentence another usage has too.")
    return usages[~is_copy]


def _rated_lemmas(after: Judgments, lemmas: pd.Index) -> dict[str, str]:
    """For each rated lemma that the usages have, its name among them."""
    if after.pairs is None:
        raise ClusterabilityError(
            f"A later round follows ratings of pairs, and these are {after.kind}."
        )
    rated = after.table["lemma"].unique()
    names = rename_lemmas(rated, lemmas)
    if not names:
        raise ClusterabilityError(
            f"None of the rated lemmas ({listing(rated, 5)}) is among the usages."
        )
    unmatched = sorted(set(rated) - set(names))
    if unmatched:
        warn(f"Rated, but not among the usages: {listing(unmatched)}.")
    return names


def _rated_pairs(
    after: Judgments, names: dict[str, str], instances: pd.Series
) -> dict[str, set[Pair]]:
    """Each lemma's rated pairs, as far as both usages are among its `instances`."""
    rated = {}
    for lemma, rows in after.table.groupby(after.table["lemma"].map(names)):
        known = set(instances.loc[str(lemma)])
        pairs = zip(rows["first"], rows["second"], strict=True)
        rated[str(lemma)] = set(filter(known.issuperset, pairs))
    unmatched = [lemma for lemma, pairs in rated.items() if not pairs]
    if unmatched:
        warn(
            f"The rated pairs of {listing(unmatched)} have other ids than the usages, "
            "so some may recur."
        )
    return rated


def _sheet(
    usages: pd.DataFrame, sizes: pd.Series, rated: dict[str, set[Pair]], seed: int
) -> pd.DataFrame:
    """So many new pairs of each lemma, shuffled and with their sentences."""
    instances = usages.groupby("lemma")["instance"].agg(list)
    rows = []
    for lemma in sizes.index:
        random = Random(f"{seed} {lemma} {len(rated[lemma])}")
        uses = Counter(usage for pair in rated[lemma] for usage in pair)
        shuffled = random.sample(instances[lemma], len(instances[lemma]))
        least_used_first = sorted(shuffled, key=uses.__getitem__)
        candidates = _unrated_pairs(least_used_first, sizes[lemma], rated[lemma])
        for pair in balanced_sample(candidates, sizes[lemma], uses, random):
            rows.append((lemma, *random.sample(pair, 2)))
    Random(seed).shuffle(rows)

    table = pd.DataFrame(rows, columns=["lemma", "instance1", "instance2"])
    for side in "12":
        sentences = usages.set_index("lemma").add_suffix(side).reset_index()
        table = table.merge(sentences, how="left")
    size = f"{sizes.min()} to {sizes.max()}" if sizes.nunique() > 1 else sizes.max()
    lemmas = count(len(sizes), "lemma")
    note(f"Drew {count(len(table), 'pair')} of {lemmas}, {size} each.")
    return table


def _unrated_pairs(instances: list[str], size: int, rated: set[Pair]) -> list[Pair]:
    """The unrated pairs among as many of the first usages as give `size` of them."""
    pool = min(2 * size, _MAX_POOL)
    while True:
        pairs = combinations(sorted(instances[:pool]), 2)
        unrated = [pair for pair in pairs if pair not in rated]
        if len(unrated) >= size or pool >= len(instances):
            return unrated
        pool *= 2


def balanced_sample(
    candidates: Sequence[Pair], size: int, uses: Counter[str], random: Random
) -> list[Pair]:
    """A random sample of pairs that uses the usages evenly. It adds to their `uses`.

    Pairs that share no usage are independent, so they say most about the lemma.
    """
    remaining = random.sample(candidates, len(candidates))
    chosen: list[Pair] = []
    max_uses = 0
    while remaining and len(chosen) < size:
        passed_over = []
        for pair in remaining:
            if len(chosen) < size and uses[pair[0]] + uses[pair[1]] <= max_uses:
                chosen.append(pair)
                uses.update(pair)
            else:
                passed_over.append(pair)
        remaining = passed_over
        max_uses += 1
    return chosen


def allocate(beliefs: pd.DataFrame, total: int, available: pd.Series) -> pd.Series:
    """Give `total` pairs, one by one, to the lemma whose rank's variance falls most.

    `beliefs` is the `posterior` of Umid. A lemma far from all others keeps its rank
    even if its value is vague. No lemma gets more pairs than are `available`.
    """
    mean = beliefs["mean"].to_numpy()
    concentration = beliefs["concentration"].to_numpy()
    deviation = np.sqrt(mean * (1 - mean) / (concentration + 1))
    quantiles = mean[:, None] + np.outer(deviation, _NORMAL_QUANTILES)
    ranks = np.searchsorted(np.sort(quantiles, axis=None), quantiles)
    rank_variance = ranks.var(axis=1)

    # A row for every pair that a lemma could get. The variance falls as 1 / n.
    lemma = np.repeat(np.arange(len(beliefs)), available)
    n = concentration[lemma] + pd.Series(lemma).groupby(lemma).cumcount().to_numpy()
    change = -rank_variance[lemma] * concentration[lemma] / (n * (n + 1))
    best = np.argsort(change, kind="stable")[:total]
    return pd.Series(np.bincount(lemma[best], minlength=len(beliefs)), beliefs.index)
