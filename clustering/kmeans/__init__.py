"""k-means: exact for small lemmas, and by search for large ones."""
