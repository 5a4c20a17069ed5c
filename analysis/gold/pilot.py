"""Which pairs of usages to have rated, in a first round and in later ones."""

import heapq
import random
from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from statistics import NormalDist

import numpy as np
import pandas as pd

from clusterability.data.errors import ClusterabilityError, count, listing, note, warn
from clusterability.data.judgments.reader import Judgments
from clusterability.data.lemmas import rename_lemmas
from clusterability.data.usages.reader import check_usages

from .shrinkage import shrunk
from .uncertainty import estimates

MAX_PAIRS = 1_000  # per lemma
MAX_ROWS = 100_000
_POOL = 300  # the most usages of a lemma that one round draws on
_QUANTILES = np.array([NormalDist().inv_cdf((step + 0.5) / 20) for step in range(20)])

Pair = tuple[str, str]


def draw_pairs(
    usages: pd.DataFrame,
    pairs: int = 10,
    *,
    after: Judgments | None = None,
    toward: pd.DataFrame | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Draw `pairs` pairs of each lemma's usages, using a sentence again only when the others are used up.

    - `usages`: from `data.read_usages`.
    - `after`: the ratings so far, from `data.read_judgments`. Then `pairs` is an average, no rated pair is
      drawn again, and most go to the lemmas whose rank by shrunk Umid is least certain.
    - `toward`: a table from `predict` that Umid is shrunk toward, in place of the lemmas' mean.
    - `seed`: the same seed gives the same pairs, whatever the order of the usages.

    Returns a row per pair, in shuffled order, for `reports.write_sheet`: `lemma`, and `instance`, `context`,
    `start` and `end` with 1 and 2 appended.
    """
    usages = _distinct(check_usages(usages))
    ids = {
        str(lemma): list(rows) for lemma, rows in usages.groupby("lemma")["instance"]
    }
    if not 1 <= pairs <= MAX_PAIRS or pairs * len(ids) > MAX_ROWS:
        raise ClusterabilityError(
            f"Cannot draw {pairs:,} pairs for each of {count(len(ids), 'lemma')}. Ask for 1 to "
            f"{MAX_PAIRS:,} a lemma, and at most {MAX_ROWS:,} in all."
        )
    if toward is not None and after is None:
        raise ClusterabilityError(
            "Predictions guide only a later round. Name the rated sheets with --after."
        )
    names = _rated_lemmas(after, ids) if after else {}
    rated = _rated_pairs(after, names, ids) if after else {}
    room = pd.Series(
        {lemma: len(each) * (len(each) - 1) // 2 for lemma, each in ids.items()}
    )
    room = (room - [len(rated.get(lemma, ())) for lemma in ids]).clip(upper=MAX_PAIRS)
    if not room.any():
        raise ClusterabilityError(
            "No pair is left to rate: each lemma has one usage, or is fully rated."
        )
    if after:
        known = (
            estimates(after, ["Umid"])
            .loc[list(names)]
            .rename(index=names)
            .reindex(room.index)
        )
        beliefs = shrunk(known["Umid"], known["effective"].fillna(0), toward)
        wanted = allocate(beliefs, pairs * len(ids), room)
    else:
        wanted = room.clip(upper=pairs)
    if wanted.sum() < pairs * len(ids):
        short = room.index[wanted == room]
        warn(
            f"Too few usages for {pairs:,} new pairs a lemma: drew all that are left of {listing(short)}."
        )

    rows = []
    for lemma, size in zip(ids, wanted, strict=True):
        earlier = rated.get(lemma, set())
        rng = random.Random(f"{seed} {lemma} {len(earlier)}")
        used = Counter(usage for pair in earlier for usage in pair)
        candidates = _candidates(ids[lemma], size, earlier, used, rng)
        rows += [
            (lemma, *rng.sample(pair, 2))
            for pair in spread(candidates, size, used, rng)
        ]
    random.Random(seed).shuffle(rows)
    table = pd.DataFrame(rows, columns=["lemma", "instance1", "instance2"])
    for side in "12":
        table = table.merge(
            usages.set_index("lemma").add_suffix(side).reset_index(), how="left"
        )
    sizes = wanted[wanted > 0]
    each = f"{sizes.min()} to {sizes.max()}" if sizes.nunique() > 1 else sizes.max()
    note(
        f"Drew {count(len(table), 'pair')} of {count(len(sizes), 'lemma')}, {each} each."
    )
    return table


def _distinct(usages: pd.DataFrame) -> pd.DataFrame:
    """A sentence paired with its copy would be rated identical, and say nothing about the word."""
    copies = usages.duplicated(["lemma", "context", "start"])
    if copies.any():
        warn(
            f"Left out {count(int(copies.sum()), 'usage')} whose sentence another usage has too."
        )
    return usages[~copies]


def _rated_lemmas(after: Judgments, ids: dict[str, list[str]]) -> dict[str, str]:
    """The usages' name for each rated lemma that they have."""
    if after.pairs is None:
        raise ClusterabilityError(
            f"A later round follows ratings of pairs, and these are {after.kind}."
        )
    lemmas = after.table["lemma"].unique()
    names = rename_lemmas(lemmas, ids)
    if not names:
        raise ClusterabilityError(
            f"None of the rated lemmas ({listing(lemmas, 5)}) is among the usages."
        )
    if len(names) < len(lemmas):
        warn(
            f"Rated, but not among the usages: {listing(sorted(set(lemmas) - set(names)))}."
        )
    return names


def _rated_pairs(
    after: Judgments, names: dict[str, str], ids: dict[str, list[str]]
) -> dict[str, set[Pair]]:
    rated, strangers = {}, []
    for name, rows in after.table[after.table["lemma"].isin(names)].groupby("lemma"):
        lemma, pairs = (
            names[str(name)],
            set(zip(rows["first"], rows["second"], strict=True)),
        )
        known = set(ids[lemma])
        rated[lemma] = {pair for pair in pairs if known.issuperset(pair)}
        if not rated[lemma]:
            strangers.append(lemma)
    if strangers:
        warn(
            f"The rated pairs of {listing(strangers)} have other ids than the usages, so some may recur."
        )
    return rated


def _candidates(
    ids: Sequence[str],
    size: int,
    earlier: set[Pair],
    used: Counter[str],
    rng: random.Random,
) -> list[Pair]:
    """The unrated pairs of as many of the least used usages as leave a choice."""
    order = sorted(rng.sample(ids, len(ids)), key=used.__getitem__)
    width = min(2 * size, _POOL)
    while True:
        found = [
            pair
            for pair in combinations(sorted(order[:width]), 2)
            if pair not in earlier
        ]
        if len(found) >= size or width >= len(ids):
            return found
        width *= 2


def spread(
    candidates: Sequence[Pair], size: int, used: Counter[str], rng: random.Random
) -> list[Pair]:
    """`size` of the candidates at random, with their usages as evenly `used` as they come. Adds to `used`.

    Pairs that share no usage are independent, so they say most about the lemma.
    """
    left, chosen, most = rng.sample(candidates, len(candidates)), list[Pair](), 0
    while left and len(chosen) < size:
        passed = []
        for first, second in left:
            if len(chosen) < size and used[first] + used[second] <= most:
                chosen.append((first, second))
                used.update((first, second))
            else:
                passed.append((first, second))
        left, most = passed, most + 1
    return chosen


def allocate(beliefs: pd.DataFrame, total: int, room: pd.Series) -> pd.Series:
    """Share out `total` pairs, each to the lemma whose rank it should pin down most, within its `room`.

    `beliefs` comes from `shrunk`. A lemma far from all others keeps its rank even if its value is vague.
    """
    mean, weight = beliefs["mean"].to_numpy(), beliefs["weight"].to_numpy()
    plausible = (
        mean[:, None] + np.sqrt(mean * (1 - mean) / (weight + 1))[:, None] * _QUANTILES
    )
    variance = np.searchsorted(np.sort(plausible, axis=None), plausible).var(axis=1)
    given, limit = np.zeros(len(mean), dtype=int), room.to_numpy()

    def offer(lemma: int) -> tuple[float, int]:
        """The variance falls as 1 / ratings, so this is what the next one takes off it."""
        now = weight[lemma] + given[lemma]
        return -variance[lemma] * weight[lemma] / (now * (now + 1)), lemma

    offers = sorted(offer(lemma) for lemma in range(len(mean)) if limit[lemma] > 0)
    for _ in range(min(total, limit.sum())):
        _, lemma = heapq.heappop(offers)
        given[lemma] += 1
        if given[lemma] < limit[lemma]:
            heapq.heappush(offers, offer(lemma))
    return pd.Series(given, beliefs.index)
