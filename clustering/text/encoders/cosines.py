"""Moved to the core of the clustering side."""

from clusterability.clustering.cosines import Cosines as Cosines
