"""Each kind of result as a format-neutral table."""
