"""Partitions of unit vectors that maximise I2: the summed lengths of the clusters' summed vectors."""

from collections.abc import Iterator

import numpy as np

from clusterability.clustering.arrays import Floats, Ints, Matrix, dense

TRIALS = 10
_MAX_ROUNDS = 50
_GAIN = 1e-9


def composites(unit: Matrix, labels: Ints, k: int) -> Floats:
    """Each cluster's summed vectors, one per column."""
    return np.asarray(unit.T @ (labels[:, None] == np.arange(k)).astype(float))


def criterion(unit: Matrix, labels: Ints) -> float:
    return float(
        np.linalg.norm(composites(unit, labels, int(labels.max()) + 1), axis=0).sum()
    )


def _reassign(unit: Matrix, labels: Ints, k: int) -> Ints:
    """Spherical k-means from several starts at once, one per column of `labels`. No round lowers I2."""
    labels, moving = labels.copy(), np.arange(labels.shape[1])
    for _ in range(_MAX_ROUNDS):
        sums = np.asarray(
            unit.T
            @ (labels[:, moving, None] == np.arange(k))
            .reshape(len(labels), -1)
            .astype(float)
        )
        centres = sums / np.maximum(np.linalg.norm(sums, axis=0), _GAIN)
        nearest = (
            np.asarray(unit @ centres)
            .reshape(len(labels), -1, k)
            .round(10)
            .argmax(axis=2)
        )
        changed = (nearest != labels[:, moving]).any(axis=0)
        labels[:, moving], moving = nearest, moving[changed]
        if not len(moving):
            break
    return labels


def refine(unit: Matrix, labels: Ints, k: int) -> Ints:
    """Move usages while that raises I2 itself.

    Plain k-means stalls on sparse contexts, where a usage is always nearest the centre that it is part of.
    """
    labels, rows = labels.copy(), np.arange(len(labels))
    sums = composites(unit, labels, k)
    for _ in range(3 * _MAX_ROUNDS):
        lengths, dots = np.linalg.norm(sums, axis=0), np.asarray(unit @ sums)
        own = lengths[labels]
        leaving = np.sqrt(np.maximum(own**2 - 2 * dots[rows, labels] + 1, 0)) - own
        gains = (
            np.sqrt(np.maximum(lengths**2 + 2 * dots + 1, 0))
            - lengths
            + leaving[:, None]
        )
        gains[rows, labels] = 0
        best = gains.max(axis=1).round(7)
        movers = np.argsort(-best, kind="stable")[: (best > 0).sum()]
        # Moves that each help can hurt together, so fewer are tried until they do help.
        while len(movers):
            step = np.eye(k)[gains[movers].argmax(axis=1)] - np.eye(k)[labels[movers]]
            trial = sums + np.asarray(unit[movers].T @ step)
            if np.linalg.norm(trial, axis=0).sum() > lengths.sum() + _GAIN:
                sums, labels[movers] = trial, step.argmax(axis=1)
                break
            movers = movers[: len(movers) // 2]
        if not len(movers):
            break
    return labels


def kmeans(unit: Matrix, k: int, random: np.random.Generator) -> Ints:
    """The best of ten spherical k-means runs from random usages, refined."""
    seeds = np.concatenate(
        [random.choice(unit.shape[0], k, replace=False) for _ in range(TRIALS)]
    )
    start = (
        np.asarray(unit @ dense(unit[seeds]).T)
        .reshape(-1, TRIALS, k)
        .round(10)
        .argmax(axis=2)
    )
    best = max(
        _reassign(unit, start, k).T,
        key=lambda labels: round(criterion(unit, labels), 8),
    )
    return refine(unit, best, k)


def bisections(
    unit: Matrix, largest: int, random: np.random.Generator
) -> Iterator[Ints]:
    """Partitions into 1, 2, ... clusters, each splitting the cluster that gains most; not yet refined."""
    labels: Ints = np.zeros(unit.shape[0], dtype=int)
    splits: dict[int, tuple[float, Ints]] = {}
    yield labels.copy()
    for new in range(1, largest):
        for cluster in sorted(set(range(new)) - set(splits)):
            rows = np.flatnonzero(labels == cluster)
            part = unit[rows]
            halves = (
                kmeans(part, 2, random) if len(rows) > 1 else np.zeros(1, dtype=int)
            )
            splits[cluster] = (
                round(criterion(part, halves) - criterion(part, 0 * halves), 6),
                rows[halves == 1],
            )
        gain, moved = splits.pop(max(splits, key=lambda cluster: splits[cluster][0]))
        if gain <= 0:
            return
        labels[moved] = new
        yield labels.copy()
