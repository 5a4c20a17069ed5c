"""The replications and the benchmark."""
