"""The substitute graph, and partitions of rated pairs."""
