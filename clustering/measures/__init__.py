"""Views, metrics, k-means and graphs, which give the measurements table."""
