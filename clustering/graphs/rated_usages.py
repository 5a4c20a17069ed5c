"""From rated pairs of usages to each lemma's graph, and to its partition into senses."""

from dataclasses import dataclass
from math import nan

import numpy as np
import pandas as pd

from clusterability.clustering.parallel import run_each
from clusterability.data.errors import ClusterabilityError, count, listing, note, warn
from clusterability.data.judgments.reader import Judgments

from .multicut import BUDGET, solve
from .signed_graph import SignedGraph

MAX_USAGES = 5_000
MAX_PAIRS = 100_000
COLUMNS = ["lemma", "instance", "cluster", "loss", "bound", "exact", "conflict", "note"]

_UNRATED = "never rated"
_UNDECIDED = "half or more of its judgments are 'cannot decide'"
_UNPLACED = "no pair with a kept usage is rated off the scale's midpoint"


@dataclass(frozen=True)
class RatedUsages:
    """One lemma. An edge's weight is the median of the annotators' ratings, less the scale's midpoint."""

    instances: list[str]
    graph: SignedGraph
    aside: dict[str, str]  # the usages that are not in the graph, and why
    span: float  # the length of the scale


def rated_lemmas(judgments: Judgments, source: str) -> dict[str, RatedUsages]:
    """Each lemma's graph, with a notice of what it leaves out or cannot tell."""
    if not isinstance(judgments, Judgments) or judgments.pairs is None:
        found = (
            judgments.kind
            if isinstance(judgments, Judgments)
            else type(judgments).__name__
        )
        raise ClusterabilityError(
            f"{source}: found {found}, and a partition needs ratings of pairs of usages, as "
            "data.read_judgments reads them."
        )
    low, high = judgments.pairs.scale
    medians = judgments.pairs.table.groupby(["lemma", "first", "second"])[
        "value"
    ].median()
    edges = (medians - (low + high) / 2).rename("weight").reset_index()
    rows = edges.groupby("lemma").indices
    lemmas = {
        str(lemma): _rated(usages, edges.take(list(rows.get(lemma, []))), high - low)
        for lemma, usages in judgments.pairs.usages.groupby("lemma")
    }
    for lemma, rated in lemmas.items():
        if rated.graph.n > MAX_USAGES or len(rated.graph.weight) > MAX_PAIRS:
            raise ClusterabilityError(
                f"{source}: {lemma} has {rated.graph.n:,} usages and {len(rated.graph.weight):,} rated "
                f"pairs, and the limits are {MAX_USAGES:,} and {MAX_PAIRS:,}. Partition a sample of them."
            )
    _report(lemmas, source, (low + high) / 2)
    return lemmas


def _rated(usages: pd.DataFrame, edges: pd.DataFrame, span: float) -> RatedUsages:
    aside = {
        instance: _UNDECIDED if undecided else _UNRATED
        for instance, rated, undecided in usages[
            ["instance", "rated", "undecided"]
        ].to_numpy()
        if undecided >= rated
    }
    edges = edges[~edges["first"].isin(aside) & ~edges["second"].isin(aside)]
    placed = pd.Index(
        np.unique(edges.loc[edges["weight"] != 0, ["first", "second"]].to_numpy())
    )
    aside |= dict.fromkeys(
        set(usages["instance"]) - set(placed) - set(aside), _UNPLACED
    )
    first, second = (
        placed.get_indexer(pd.Index(edges[end])) for end in ("first", "second")
    )
    kept = (first >= 0) & (second >= 0)
    graph = SignedGraph(
        len(placed),
        first[kept],
        second[kept],
        edges["weight"].to_numpy(dtype=float)[kept],
    )
    return RatedUsages(placed.tolist(), graph, aside, span)


def _report(lemmas: dict[str, RatedUsages], source: str, midpoint: float) -> None:
    empty = [lemma for lemma, rated in lemmas.items() if not rated.instances]
    if len(empty) == len(lemmas):
        raise ClusterabilityError(
            f"{source}: no usage can be placed. Each is rated only {midpoint:g}, the scale's midpoint, or is "
            "mostly 'cannot decide'. If the scale is another, give --scale LOW HIGH."
        )
    reasons = pd.Series(
        [reason for rated in lemmas.values() for reason in rated.aside.values()],
        dtype=str,
    )
    if len(reasons):
        counts = "; ".join(
            f"{number:,}: {reason}"
            for reason, number in reasons.groupby(reasons).size().items()
        )
        note(f"{source}: set aside {count(len(reasons), 'usage')} ({counts}).")
    if empty:
        warn(
            f"{source}: no usage of {listing(empty)} can be placed, so there is no partition."
        )
    if pieces := [lemma for lemma, rated in lemmas.items() if rated.graph.pieces > 1]:
        warn(
            f"{source}: the graph of {listing(pieces)} falls into pieces with no rating between them. They "
            "stay apart, so k may be too high. Rate pairs across the pieces."
        )


def partition(
    judgments: Judgments,
    *,
    budget: int = BUDGET,
    jobs: int = 1,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Split each lemma's usages into the senses that conflict least with the ratings of their pairs.

    `judgments` are pair ratings from `data.read_judgments`; give it `min_annotators=1` for one annotator.
    `budget` bounds the search for a proof, in simplex iterations a lemma. `jobs` and `scheduler` (a Dask
    address) spread the lemmas over processes and never change a result.

    Returns one row per usage: `lemma`, `instance` and `cluster` (from 1, the largest first); the lemma's
    `loss`, a proven lower `bound` on the loss of any partition, and `exact` (the two are equal); and
    `conflict`, the share of the usage's own weight that the partition contradicts. A usage that is set
    aside has no cluster, and `note` says why. docs/graphs.md has the rules.

    >>> from clusterability import data
    >>> table = partition(data.read_judgments(data.PACKAGE / "examples/bank-ratings.csv", min_annotators=1))
    >>> table.groupby("cluster").size().tolist(), bool(table.exact.all())
    ([6, 6, 1], True)
    """
    if budget < 0:
        raise ClusterabilityError(
            f"The budget is {budget}. Give a number of simplex iterations, from 0 up."
        )
    lemmas = rated_lemmas(judgments, "The ratings")
    tasks = ((lemma, rated, budget) for lemma, rated in lemmas.items())
    found = run_each(
        _rows,
        tasks,
        total=len(lemmas),
        label="Partitioning",
        jobs=jobs,
        scheduler=scheduler,
    )
    table = pd.DataFrame([row for rows in found for row in rows], columns=COLUMNS)
    if len(unproven := table.loc[table["bound"] < table["loss"], "lemma"].unique()):
        warn(
            f"The budget ran out for {listing(unproven)}: a better partition may exist."
        )
    return table.astype({"cluster": "Int64"}).sort_values(
        COLUMNS[:2], ignore_index=True
    )


def _rows(lemma: str, rated: RatedUsages, budget: int) -> list[tuple[object, ...]]:
    if not rated.instances:
        return [
            (lemma, usage, None, nan, nan, False, nan, why)
            for usage, why in rated.aside.items()
        ]
    solution = solve(rated.graph, budget)
    whole = (solution.loss, solution.bound, solution.exact)
    placed = zip(
        rated.instances,
        solution.labels + 1,
        rated.graph.usage_conflict(solution.labels),
        strict=True,
    )
    return [
        *(
            (lemma, usage, cluster, *whole, conflict, "")
            for usage, cluster, conflict in placed
        ),
        *((lemma, usage, None, *whole, nan, why) for usage, why in rated.aside.items()),
    ]


def summarize_partition(table: pd.DataFrame) -> pd.DataFrame:
    """A row per lemma of `partition`'s table: `n`, `aside`, `k`, `entropy`, loss and proof."""
    rows = []
    for lemma, usages in table.groupby("lemma"):
        sizes = usages["cluster"].value_counts().to_numpy(dtype=float)
        n, first = int(sizes.sum()), usages.iloc[0]
        k, entropy = (
            (len(sizes), float(sizes @ np.log2(n / sizes)) / n) if n else (nan, nan)
        )
        proof = (
            first["loss"],
            first["bound"],
            first["loss"] - first["bound"],
            first["exact"],
        )
        rows.append((lemma, n, len(usages) - n, k, entropy, *proof))
    return pd.DataFrame(
        rows,
        columns=[
            "lemma",
            "n",
            "aside",
            "k",
            "entropy",
            "loss",
            "bound",
            "gap",
            "exact",
        ],
    )


def partition_gold(table: pd.DataFrame, *, name: str = "") -> pd.DataFrame:
    """A gold table from `partition`'s: `partition_k`, and `partition_entropy` of the clusters' sizes in bits.

    `name` is appended to both columns' names.
    """
    gold = (
        summarize_partition(table)
        .set_index("lemma")[["k", "entropy"]]
        .add_prefix("partition_")
    )
    return gold.add_suffix(f"_{name}" if name else "").reset_index()
