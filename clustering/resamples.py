"""How much of a view's partition survives when its data are resampled."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from clusterability.data.errors import ClusterabilityError

from .arrays import Floats, Ints
from .view import View

RESAMPLES = 100


@dataclass(frozen=True)
class Resamples:
    """A partition, and those of its resamples. Without any, every figure is NaN."""

    partition: Ints
    labels: Ints  # a row per resample, with -1 for a usage that it does not place

    @classmethod
    def of(cls, view: View, resamples: int = RESAMPLES) -> "Resamples":
        if resamples < 0:
            raise ClusterabilityError(
                f"The number of resamples is {resamples}. Give a number from 0 up."
            )
        random = np.random.default_rng(view.seed)
        times = resamples if "resampling" in view.abilities else 0
        labels = np.array([view.resample(random) for _ in range(times)], dtype=int)
        return cls(view.partition, labels.reshape(times, view.n))

    @cached_property
    def _overlaps(self) -> pd.DataFrame:
        """A row per resample and usage in it, which compares the usage's two clusters.

        `both` and `either` count the resample's usages that are in both clusters and in
        either, and `placed` all its usages.
        """
        resample, usage = np.nonzero(self.labels >= 0)
        table = pd.DataFrame({"resample": resample, "usage": usage})
        table["cluster"] = self.partition[usage]
        table["new_cluster"] = self.labels[resample, usage]

        def size(*keys: str) -> pd.Series:
            return table.groupby(["resample", *keys])["usage"].transform("size")

        table["placed"] = size()
        table["both"] = size("cluster", "new_cluster")
        table["either"] = size("cluster") + size("new_cluster") - table["both"]
        table["jaccard"] = table["both"] / table["either"]
        return table

    def stability(self) -> float:
        """The mean Rand index: the share of pairs that stay together or stay apart."""
        table = self._overlaps
        changed = (table["either"] - table["both"]) / (table["placed"] - 1)
        return float(1 - changed.groupby(table["resample"]).mean().mean())

    def confidence(self) -> Floats:
        """For each usage, the share of resamples in which it stays in its cluster.

        Two clusters are the same if their Jaccard index is above a half.
        """
        table = self._overlaps
        staying = table["usage"][table["jaccard"] > 0.5]
        times = np.bincount(staying, minlength=len(self.partition))
        return times / (len(self.labels) or np.nan)

    def cluster_stability(self) -> Floats:
        """Each cluster's mean Jaccard index with its best match (Hennig 2007)."""
        best = self._overlaps.groupby(["cluster", "resample"])["jaccard"].max()
        means = best.groupby("cluster").mean()
        return means.reindex(np.unique(self.partition)).to_numpy(dtype=float)

    def merged(self) -> Floats:
        """For each two clusters, the share of resamples that put their cores together.

        A cluster's core is the largest part of it that a resample keeps in one cluster.
        """
        largest_last = self._overlaps.sort_values("both", kind="stable")
        cores = largest_last.groupby(["resample", "cluster"])["new_cluster"].last()
        k = self.partition.max() + 1
        times = np.zeros((k, k))
        for _, homes in cores.groupby("resample"):
            home = homes.droplevel("resample").reindex(range(k)).to_numpy()
            times += home[:, None] == home
        return np.asarray(times / (len(self.labels) or np.nan))
