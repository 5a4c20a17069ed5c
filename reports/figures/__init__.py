"""Each kind of result as a figure."""
