"""The 2004 methods, partitions and their descriptions."""
